"""Applies a stored fit to the encoded rows of a `ModelFrame`, possibly from a later run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.core.table import Block
from plainfit.core.terms import DAYS_PER_YEAR
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.estimators.stored_model import StoredModel
from plainfit.results.variables import Variable
from plainfit.results.variants import StoredFit

MIN_VARIANCE = 1e-9


@dataclass(frozen=True)
class Residuals:
    """One view of the outcome: its mean, or the share of some levels. Arrays are by row."""

    actual: np.ndarray
    expected: np.ndarray
    values: np.ndarray  # on the log scale if the formula logs the outcome
    gradient: np.ndarray  # of the prediction on that scale: (indices, rows)
    model_sd: np.ndarray  # from the family's variance function, up to a constant factor


@dataclass(frozen=True)
class Prediction:
    block: Block  # the rows that the fit can predict
    x: np.ndarray  # (columns, rows)
    linear_predictor: np.ndarray  # (indices, rows)
    views: list[Residuals]


class StoredPredictor:
    """`outcome` and `variables` are those of the run that stored `fit`."""

    def __init__(
        self, frame: ModelFrame, fit: StoredFit, outcome: Variable, variables: tuple[Variable, ...]
    ) -> None:
        self.frame, self.fit, self.variables = frame, fit, variables
        self.model = StoredModel(fit, frame.family, outcome, variables)
        self.has_frequencies = bool(frame.spec.model.frequency)

    @property
    def is_applicable(self) -> bool:
        """Whether the frame has the fit's outcome and predictors, each of the same type."""
        frame = self.frame
        levels = frame.outcome.levels if frame.family.has_levels else ()
        kinds = {name: profile.is_categorical for name, profile in frame.predictors.items()}
        return (
            self.fit.outcome == frame.spec.formula.outcome
            and set(levels) == set(self.model.outcome_levels)
            and all(
                kinds.get(variable.name) == (not variable.distribution)
                for variable in self.variables
            )
        )

    def get_outcome_levels(self, view_index: int) -> tuple[str, ...]:
        return tuple(self.model.outcome_levels[i] for i in self.model.views[view_index].levels)

    def predict_rows(self, block: Block) -> Prediction:
        """Rows with an unseen level, or an inestimable combination of values, are left out."""
        frame, values = self.frame, dict(block.columns)
        is_predictable = np.ones(len(block), bool)
        for variable in self.variables:
            name, profile = variable.name, frame.predictors[variable.name]
            if profile.is_categorical:
                values[name] = _recode_levels(
                    block[name], profile.levels, self.model.basis.levels[name]
                )
                is_predictable &= values[name] >= 0
            elif variable.origin is not None and profile.column.origin is not None:
                values[name] = (
                    block[name] + (profile.column.origin - variable.origin) / DAYS_PER_YEAR
                )
        x = self.model.build_columns(Block(block.rows, values))
        is_predictable &= ~self.model.find_inestimable_rows(x)
        is_predictable &= np.isfinite(x).all(axis=0)
        if not is_predictable.all():
            block, x = block.take(is_predictable), x[:, is_predictable]
        linear_predictor = self.model.compute_linear_predictor(x, block)
        return Prediction(
            block, x, linear_predictor, self._compute_residuals(block, linear_predictor)
        )

    def _compute_residuals(self, block: Block, linear_predictor: np.ndarray) -> list[Residuals]:
        family, outcome = self.frame.family, self.fit.outcome
        y = get_outcome_values(outcome, block)
        if family.has_levels:
            y = _recode_levels(
                y.astype(np.intp), self.frame.outcome.levels, self.model.outcome_levels
            )
        residuals = []
        for view_index, view in enumerate(self.model.views):
            observed, mean = (
                view.compute_observed_values(y),
                view.link.compute_mean(linear_predictor),
            )
            variance = family.compute_variance(mean)
            residuals.append(
                Residuals(
                    actual=block[outcome.variable] if outcome.log else observed,
                    expected=self.model.predict_view(linear_predictor, view_index)
                    if outcome.log
                    else mean,
                    values=observed - mean,
                    gradient=view.link.compute_gradient(linear_predictor),
                    model_sd=np.sqrt(np.maximum(variance, MIN_VARIANCE)),
                )
            )
        return residuals


def _recode_levels(codes: np.ndarray, levels: Sequence[str], stored: Sequence[str]) -> np.ndarray:
    """Convert indices in `levels` to indices in `stored`, with -1 for a level that it lacks."""
    indices = {name: index for index, name in enumerate(stored)}
    return np.array([indices.get(name, -1) for name in levels])[codes]
