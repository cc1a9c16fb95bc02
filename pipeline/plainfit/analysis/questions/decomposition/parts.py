"""Splits a fit's linear predictor into one part for each variable and each product."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import INDICATOR
from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.core.terms import Factor
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import OFFSET
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.linear_predictor import compute_linear_predictor, get_outcome_values


@dataclass(frozen=True)
class Part:
    kind: Literal["variable", "product", "panel", "exposure"]
    variables: tuple[str, ...]
    columns: tuple[int, ...] = ()  # of the design


@dataclass(frozen=True)
class PartRows:
    matrix: BlockMatrix
    values: np.ndarray  # (parts, rows). They sum to `baseline`, up to a constant.
    baseline: np.ndarray  # the linear predictor with the indicator at 0
    panel_columns: np.ndarray | None  # the derivative of the fixed effects in the coefficients


@dataclass(frozen=True)
class PartModel:
    """Parts are defined on the unshifted columns, since centering moves a product's share."""

    fit: FittedModel

    @lazy_property
    def parts(self) -> list[Part]:
        fit, config = self.fit, self.fit.config
        columns: dict[frozenset[str], list[int]] = {}
        for index, column in enumerate(fit.design.columns):
            if column and index != self.indicator_index:
                columns.setdefault(frozenset(f.variable for f in column), []).append(index)
        parts = []
        for indices in columns.values():
            names = tuple(dict.fromkeys(f.variable for f in fit.design.columns[indices[0]]))
            if fit.get_parameter_indices(indices):
                parts.append(Part("product" if names[1:] else "variable", names, tuple(indices)))
        if config.exposure:
            parts.append(Part("exposure", (config.exposure,)))
        return [*parts, Part("panel", config.panel)] if fit.has_fixed_effects else parts

    @property
    def indicator_index(self) -> int:
        return self.fit.design.columns_by_variable[INDICATOR][0]

    @property
    def indicator_step(self) -> float:
        """The difference between the groups in the indicator's scaled column."""
        return 1 / self.fit.design.basis.shifts[Factor(INDICATOR)][1]

    @property
    def group_effect(self) -> float:
        """The difference that the indicator makes to the linear predictor."""
        return float(self.fit.coefficients[0, self.indicator_index]) * self.indicator_step

    @lazy_property
    def _unit_transform(self) -> np.ndarray:
        return self.fit.design.compute_unit_transform({})

    @lazy_property
    def _masks(self) -> np.ndarray:
        indices = np.arange(self.fit.column_count)
        return np.array([np.isin(indices, part.columns) for part in self.parts])

    def split_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the (parts, columns) loadings, whose product with the design gives the parts."""
        raw_coefficients = self._masks * (self._unit_transform @ coefficients)
        return (raw_coefficients @ self.fit.design.raw_column_transform.T).astype(float)

    def project_gradients(self, gradients: np.ndarray) -> np.ndarray:
        """Convert each part's gradient in its loadings to that in the coefficients."""
        raw_gradients = self._masks * (gradients @ self.fit.design.raw_column_transform)
        return (raw_gradients @ self._unit_transform).astype(float)

    @lazy_property
    def _loadings(self) -> np.ndarray:
        return self.split_coefficients(self.fit.coefficients[0])

    def evaluate_block(self, block: Block) -> PartRows:
        fit, panel_columns = self.fit, None
        matrix = fit.design.build_matrix(block)
        values = matrix.multiply(self._loadings)
        linear_predictor = compute_linear_predictor(fit.coefficients, matrix, block)[0]
        if fit.config.exposure:
            values[-1] = block[OFFSET]
        if fit.has_fixed_effects:
            rows = fit.evaluate_block(block)
            fitted = get_outcome_values(fit.design.formula.outcome, block) - rows.working_residuals
            values[-1], linear_predictor = fitted - linear_predictor, fitted
            panel_columns = rows.x - matrix.to_dense()
        baseline = linear_predictor - self.group_effect * block[INDICATOR]
        return PartRows(matrix, values, baseline, panel_columns)
