"""Average predictions with some variables fixed, and their gradients in the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.core.terms import Factor
from plainfit.design.basis import Values
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import CELLS_PER_SLICE, WEIGHT
from plainfit.estimators.fitted_model import Fit, compute_linear_predictor
from plainfit.methods.links import IDENTITY, Link

Settings = Mapping[str, float]  # a categorical variable's value is its level index
MIN_BATCH_SCENARIOS = 32


@dataclass(frozen=True, slots=True)
class Margin:
    """`column_means` is the average design row, which gives the average linear predictor."""

    value: float
    gradient: np.ndarray
    column_means: np.ndarray

    def __add__(self, other: "Margin") -> "Margin":
        return Margin(
            self.value + other.value,
            self.gradient + other.gradient,
            self.column_means + other.column_means,
        )

    def __sub__(self, other: "Margin") -> "Margin":
        return Margin(
            self.value - other.value,
            self.gradient - other.gradient,
            self.column_means - other.column_means,
        )


class MarginEstimator:
    """Weighted sums over a block, divided by `total`; by default, averages over it."""

    def __init__(self, fit: Fit, block: Block, total: float | None = None) -> None:
        self.fit, self.block, self.design = fit, block, fit.design
        self.weights = block[WEIGHT] / (total or block[WEIGHT].sum())
        self.matrix = self.design.build_matrix(block)
        self.linear_predictor = compute_linear_predictor(fit.coefficients, self.matrix, block)

    @lazy_property
    def _column_means(self) -> np.ndarray:
        return self.matrix.multiply_transposed(self.weights)

    def compute_margins(self, link: Link, scenarios: Sequence[Settings]) -> list[Margin]:
        """Return one margin per scenario. All `scenarios` must set the same variables."""
        affected_indices = sorted(
            {i for name in scenarios[0] for i in self.design.columns_by_variable[name]}
        )
        coefficients, unaffected_means = self.fit.coefficients, self._column_means.copy()
        unaffected_means[affected_indices] = 0
        scenario_columns = self._build_scenario_columns(affected_indices, scenarios)
        means = np.tile(unaffected_means, (len(scenarios), 1))
        for row, (active, columns) in zip(means, scenario_columns, strict=True):
            row[active] = _sum_products(self.weights, columns)
        if link is IDENTITY:
            return [
                Margin(float(coefficients[0] @ row), self._pad_gradient(row), row) for row in means
            ]
        unaffected_predictor = self.linear_predictor - self.matrix.select_columns(
            affected_indices
        ).multiply(coefficients[:, affected_indices])
        values, row_count = [], len(self.block)
        gradients = np.empty((len(scenarios), *coefficients.shape))
        # The scenarios of a batch share one product with the matrix, and fit the CPU cache.
        batch_size = max(CELLS_PER_SLICE // unaffected_predictor.size, MIN_BATCH_SCENARIOS)
        for start in range(0, len(scenarios), batch_size):
            batch = scenario_columns[start : start + batch_size]
            weighted_gradients = np.empty((len(batch), *unaffected_predictor.shape))
            for weighted_gradient, (active, columns) in zip(weighted_gradients, batch, strict=True):
                linear_predictor = unaffected_predictor + columns.multiply(coefficients[:, active])
                values.append(float(link.compute_mean(linear_predictor) @ self.weights))
                np.multiply(
                    link.compute_gradient(linear_predictor), self.weights, out=weighted_gradient
                )
            batch_gradients = gradients[start : start + batch_size]
            batch_gradients[:] = self.matrix.multiply_transposed(
                weighted_gradients.reshape(-1, row_count)
            ).reshape(batch_gradients.shape)
            batch_gradients[:, :, affected_indices] = 0
            for gradient, weighted_gradient, (active, columns) in zip(
                batch_gradients, weighted_gradients, batch, strict=True
            ):
                gradient[:, active] = _sum_products(weighted_gradient, columns)
        return list(map(Margin, values, map(self._pad_gradient, gradients), means))

    def compute_average_slopes(self, link: Link, variables: Sequence[str]) -> list[Margin]:
        """Return the average derivative in each of `variables`, at the observed values."""
        weighted_gradient, margins = link.compute_gradient(self.linear_predictor) * self.weights, []
        # The Hessian product is linear in its direction, so unit directions suffice.
        axes = np.eye(self.fit.linear_predictor_count)[:, :, None]
        curvatures = np.array(
            [
                link.compute_hessian_product(self.linear_predictor, axis) * self.weights
                for axis in axes
            ]
        )
        column_curvatures = self.matrix.multiply_transposed(curvatures)
        for variable in variables:
            affected_indices = self.design.columns_by_variable[variable]
            terms = [self.design.columns[i] for i in affected_indices]
            row_count = 1 if terms == [(Factor(variable),)] else len(self.block)
            rows = self.block.take(slice(1)) if row_count == 1 else self.block
            derivatives = self.design.basis.build_matrix(terms, rows.columns, row_count, variable)
            coefficients = self.fit.coefficients[:, affected_indices]
            direction = derivatives.multiply(coefficients)
            column_gradients = _sum_products(weighted_gradient, derivatives)
            if row_count == 1:
                gradient = (direction[:, :, None] * column_curvatures).sum(axis=0)
            else:
                gradient = self.matrix.multiply_transposed(
                    (direction[:, None] * curvatures).sum(axis=0)
                )
            gradient[:, affected_indices] += column_gradients
            means = np.zeros(self.fit.column_count)
            means[affected_indices] = _sum_products(self.weights, derivatives)
            value = float((coefficients * column_gradients).sum())
            margins.append(Margin(value, self._pad_gradient(gradient), means))
        return margins

    def _build_scenario_columns(
        self, affected_indices: list[int], scenarios: Sequence[Settings]
    ) -> list[tuple[list[int], BlockMatrix]]:
        """Return each scenario's columns, in one batch if they need only numeric settings."""
        terms, names = [self.design.columns[i] for i in affected_indices], scenarios[0].keys()
        if any(f.level is not None or f.variable not in names for term in terms for f in term):
            return [
                self._build_active_columns(affected_indices, settings) for settings in scenarios
            ]
        values = {name: np.array([settings[name] for settings in scenarios]) for name in names}
        matrix = self.design.basis.build_matrix(terms, values, len(scenarios)).to_dense()
        return [(affected_indices, BlockMatrix.from_dense(column[:, None])) for column in matrix.T]

    def _build_active_columns(
        self, affected_indices: list[int], settings: Settings
    ) -> tuple[list[int], BlockMatrix]:
        """Return the indices and values of the affected columns that `settings` leave nonzero.

        If `settings` fully determine those columns, the values have a single row.
        """
        design, active_indices = self.design, set(affected_indices)
        for name in settings.keys() & design.basis.levels.keys():
            level = design.basis.levels[name][int(settings[name])]
            active_indices -= set(design.columns_by_variable[name]).difference(
                design.columns_by_level.get((name, level), ())
            )
        active = sorted(active_indices)
        terms = [design.columns[i] for i in active]
        if all(factor.variable in settings for term in terms for factor in term):
            return active, design.basis.build_matrix(terms, settings, 1)
        values: Values = {**self.block.columns, **settings}
        return active, design.basis.build_matrix(terms, values, len(self.block))

    def _pad_gradient(self, gradient: np.ndarray) -> np.ndarray:
        return np.concatenate([gradient.ravel(), np.zeros(len(self.fit.auxiliary_parameters))])


def _sum_products(row_values: np.ndarray, columns: BlockMatrix) -> np.ndarray:
    """Return `row_values` times the transpose of `columns`, broadcasting a single row."""
    if columns.row_count == 1:
        row_values = row_values.sum(axis=-1, keepdims=True)
    return columns.multiply_transposed(row_values)
