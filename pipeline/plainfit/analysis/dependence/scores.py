"""A fit's residual scores for the dependence tests, and the test for any grouping."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from plainfit.analysis import thresholds
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.estimators.group_sums import sum_by_group


@dataclass(frozen=True)
class Evidence:
    """`inflation` is the largest factor by which the dependence multiplies a slope's variance."""

    p_value: float = 1.0
    inflation: float = 1.0

    def is_material(self, level: float) -> bool:
        return self.p_value < level and self.inflation > thresholds.INFLATION


@dataclass(frozen=True)
class UnitScores:
    """Sums over units that are assumed independent: the subsample's rows, or groups of them."""

    residuals: np.ndarray  # weighted, on the scale of the first linear predictor
    weights: np.ndarray
    influence: np.ndarray  # (slopes, units): change in each slope due to each unit's residuals
    exposure: np.ndarray  # (slopes, units): change per shift of 1 in a unit's linear predictor
    fraction: float  # of the cases that the subsample holds

    @staticmethod
    def from_rows(rows: EvaluatedBlock) -> "UnitScores":
        fit, weights = rows.fit, rows.working_weights
        covariance_factor, residuals = (
            fit.covariance_factor[: fit.column_count],
            rows.working_residuals * weights,
        )
        slopes = [index for index in fit.slope_indices if index < fit.column_count] or [0]
        sensitivities = covariance_factor[slopes] @ covariance_factor.T @ rows.x
        fraction = min(len(weights) / fit.frame.case_count, 1)
        return UnitScores(
            residuals, weights, sensitivities * residuals, sensitivities * weights, fraction
        )

    def aggregate_groups(self, codes: np.ndarray) -> "UnitScores":
        return replace(
            self,
            residuals=np.bincount(codes, self.residuals),
            weights=np.bincount(codes, self.weights),
            influence=sum_by_group(self.influence, codes),
            exposure=sum_by_group(self.exposure, codes),
        )

    @property
    def variances(self) -> np.ndarray:
        """Each slope's variance if the units are independent."""
        return (self.influence**2).sum(axis=1) + 1e-300


def encode_values(values: np.ndarray) -> np.ndarray:
    """Return codes from 0 in sorted order. Each NaN gets a code of its own, after the others."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def map_groups(inner: np.ndarray, outer: np.ndarray) -> np.ndarray | None:
    """Return the value of `outer` in each `inner` group, or None if it varies within one."""
    mapping = np.zeros(inner.max() + 1, outer.dtype)
    mapping[inner] = outer
    return mapping if np.array_equal(mapping[inner], outer, equal_nan=True) else None


def measure_grouping(units: UnitScores, codes: np.ndarray) -> Evidence:
    """Test whether units in one group share a residual (a random intercept) or a slope."""
    values = np.vstack([units.residuals, units.influence])
    squares = sum_by_group(values**2, codes)
    totals, products = squares.sum(axis=1) + 1e-300, _sum_pair_products(values, codes)
    # Satterthwaite's approximation to the squared group sums, if the signs were independent.
    dfs = totals**2 / np.maximum(_sum_pair_products(values**2, codes), 1e-12 * totals**2 + 1e-300)
    p_values = scipy.special.chdtrc(dfs, np.maximum(1 + products / totals, 0) * dfs)
    p_values[1:] *= len(units.influence)
    # Moulton's factor, where it applies, has lower variance than the ratio of the scores.
    shared_variance = products[0] / (_sum_pair_products(units.weights[None], codes)[0] + 1e-300)
    moulton = shared_variance * _sum_pair_products(units.exposure, codes) / units.variances
    excess = np.r_[moulton.max(), products[1:] / totals[1:]] / units.fraction
    best = np.argmin(p_values)
    inflation = 1 + excess[p_values <= max(p_values[best], 1e-3)].max(initial=0)
    return Evidence(float(min(2 * p_values[best], 1)), float(inflation))


def measure_added_grouping(scores: UnitScores, units: np.ndarray, codes: np.ndarray) -> Evidence:
    """Test the groups `codes` for dependence beyond that within `units`, which may cross them."""
    cells = encode_values(units * (codes.max() + 1) + codes)
    cell_groups = np.zeros(cells.max() + 1, int)
    cell_groups[cells] = codes
    by_cell = scores.aggregate_groups(cells)
    evidence = measure_grouping(by_cell, cell_groups)
    share = min((by_cell.variances / scores.aggregate_groups(units).variances).max(), 1)
    return Evidence(evidence.p_value, 1 + (evidence.inflation - 1) * float(share))


def _sum_pair_products(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row of `values`, sum the products over ordered pairs of units in one group."""
    return (sum_by_group(values, codes) ** 2).sum(axis=1) - (values**2).sum(axis=1)
