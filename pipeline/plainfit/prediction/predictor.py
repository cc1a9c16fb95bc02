"""One stored fit, applied to a block of new rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.core.table import Block, Column
from plainfit.design.model_frame import CELLS_PER_SLICE, OFFSET
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.estimators.stored_model import StoredModel
from plainfit.prediction.inputs import MISSING, UNSEEN, encode_levels
from plainfit.prediction.message_codes import PredictionNote
from plainfit.results.models import Model
from plainfit.results.variables import Variable
from plainfit.results.variants import Variant


@dataclass
class BlockPrediction:
    """`outputs` is (columns, rows), NaN if blank. A blank row counts under its first reason."""

    outputs: np.ndarray
    is_valid: np.ndarray
    blank_counts: Counter[CodedMessage] = field(default_factory=Counter)
    warning_counts: Counter[CodedMessage] = field(default_factory=Counter)
    encoded: Block | None = None  # the rows, as `StoredModel` takes them

    def mark_blank(self, rows: np.ndarray, reason: CodedMessage) -> None:
        self.blank_counts[reason] += int((rows & self.is_valid).sum())
        self.is_valid &= ~rows


class Predictor:
    def __init__(self, model: Model, variant: Variant) -> None:
        assert variant.stored
        self.model, self.variant, self.stored = model, variant, variant.stored
        self.fit = StoredModel.from_result(model, variant.stored)
        self.capabilities = self.fit.family.capabilities
        self.levels = self.fit.outcome_levels if self.fit.family.outcome != "two_levels" else []
        self.covariance = (
            self.fit.covariance if self.stored.covariance and not self.levels else None
        )

    @property
    def output_names(self) -> list[str]:
        names = ["prediction", *(f"probability_{level}" for level in self.levels)]
        if self.covariance is not None:
            names += ["ci_low", "ci_high"] + [
                "pi_low",
                "pi_high",
            ] * self.capabilities.has_residual_variance
        return names

    @property
    def is_clipped_at_zero(self) -> bool:
        outcome = self.model.outcome
        is_linear = self.capabilities.has_identity_link
        return bool(is_linear and outcome and outcome.summary_statistics.minimum >= 0)

    def label_outputs(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """Return `outputs` by name. With outcome levels, `prediction` is the most probable one."""
        by_name = dict(zip(self.output_names, outputs, strict=True))
        if self.levels:
            level_indices = np.nan_to_num(outputs[0], nan=-1).astype(int)
            by_name["prediction"] = np.array([*self.levels, ""])[level_indices]
        return by_name

    def predict_block(self, columns: Mapping[str, Column], block: Block) -> BlockPrediction:
        result = BlockPrediction(
            np.empty((len(self.output_names), len(block))), np.ones(len(block), bool)
        )
        values = {
            variable.name: self._encode_values(
                variable, columns[variable.name], block[variable.name], result
            )
            for variable in filter(None, (*self.model.variables, self.model.exposure))
        }
        encoded, is_inestimable = Block(block.rows, values), np.zeros(len(block), bool)
        chunk_size = CELLS_PER_SLICE // len(self.stored.columns) + 1
        with np.errstate(all="ignore"):
            if self.model.exposure:
                encoded = Block(
                    block.rows, values | {OFFSET: np.log(values[self.model.exposure.name])}
                )
            for start in range(0, len(block), chunk_size):
                rows = slice(start, start + chunk_size)
                result.outputs[:, rows], is_inestimable[rows] = self._compute_outputs(
                    encoded.take(rows)
                )
        result.encoded = encoded
        result.mark_blank(is_inestimable, PredictionNote.INESTIMABLE())
        result.mark_blank(~np.isfinite(result.outputs).all(axis=0), PredictionNote.OVERFLOW())
        result.outputs[:, ~result.is_valid] = np.nan
        if self.is_clipped_at_zero:
            warning = PredictionNote.CLIPPED_AT_ZERO(name=self.stored.outcome.variable)
            result.warning_counts[warning] += int((result.outputs[0] < 0).sum())
            np.maximum(result.outputs, 0, out=result.outputs)
        for variable in self.model.variables:
            if distribution := variable.distribution:
                is_outside = (block[variable.name] < distribution.minimum) | (
                    block[variable.name] > distribution.maximum
                )
                warning = PredictionNote.EXTRAPOLATED(name=variable.name)
                result.warning_counts[warning] += int((is_outside & result.is_valid).sum())
        return result

    def _encode_values(
        self, variable: Variable, column: Column, values: np.ndarray, result: BlockPrediction
    ) -> np.ndarray:
        name = variable.name
        if name in self.fit.basis.levels:
            codes = encode_levels(variable, column, values)
            result.mark_blank(codes == MISSING, PredictionNote.MISSING_INPUT(name=name))
            result.mark_blank(codes == UNSEEN, PredictionNote.UNSEEN_LEVEL(name=name))
            return codes
        result.mark_blank(~column.is_present(values), PredictionNote.MISSING_INPUT(name=name))
        is_logged = any(base.log for base in self.fit.basis.shifts if base.variable == name)
        if is_logged or variable is self.model.exposure:
            result.mark_blank(values <= 0, PredictionNote.NONPOSITIVE_INPUT(name=name))
        return values

    def _compute_outputs(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Return the outputs, and a mask of the rows that aliasing makes inestimable."""
        x = self.fit.build_columns(block)
        linear_predictor = self.fit.compute_linear_predictor(x, block)
        is_inestimable = self.fit.find_inestimable_rows(x)
        if not self.levels:
            return self._compute_intervals(linear_predictor, x), is_inestimable
        probabilities = self.fit.predict_probabilities(linear_predictor)
        return np.vstack([probabilities.argmax(axis=0), probabilities]), is_inestimable

    def _compute_intervals(self, linear_predictor: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Compute the bounds on the link scale, and transform them to the original scale."""
        if self.covariance is None:
            return self._to_original_scale(linear_predictor)
        signs = np.array([[-1], [1]])
        variance = self._compute_mean_variance(x)
        half_width = self._get_critical_value(self.stored.df) * np.sqrt(variance)
        means = self._to_original_scale(
            np.vstack([linear_predictor, linear_predictor + signs * half_width])
        )
        if not self.capabilities.has_residual_variance:
            return means
        sd, df = self.compute_case_error(x, variance)
        bounds = linear_predictor + signs * self._get_critical_value(df) * sd
        return np.vstack([means, self.fit.invert_outcome(bounds)])

    def compute_case_error(
        self, x: np.ndarray, mean_variance: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """Return the SD of one case's error on the link scale, and its degrees of freedom."""
        variance = self._compute_mean_variance(x) if mean_variance is None else mean_variance
        # Clusters limit the degrees of freedom of the mean, but not of the residual variance.
        noise_df = df = self.stored.df
        if self.model.errors.kind == "cluster":
            noise_df = self.variant.fit.get("df_residual") or noise_df
        ratio = self._get_critical_value(noise_df) / self._get_critical_value(df)
        return np.sqrt(variance + self._compute_noise_variance(x) * ratio**2), df or np.inf

    def _get_critical_value(self, df: float | None) -> float:
        return compute_critical_value(self.model.confidence, df or np.inf)

    def _compute_mean_variance(self, x: np.ndarray) -> np.ndarray:
        if self.covariance is None:
            return np.zeros(x.shape[1])
        return np.maximum(np.einsum("ij,ij->j", self.covariance @ x, x), 0)

    def _compute_noise_variance(self, x: np.ndarray) -> np.ndarray | float:
        stored, scale = self.stored, self.stored.noise_scale
        if scale is None:
            return stored.noise_variance + stored.unseen_variance
        constant, *slopes = scale.coefficients
        return (
            np.maximum(constant + np.array(slopes) @ x, scale.floor) ** 2 + stored.unseen_variance
        )

    def _to_original_scale(self, linear_predictors: np.ndarray) -> np.ndarray:
        return np.array([self.fit.predict_view(row[None]) for row in linear_predictors])
