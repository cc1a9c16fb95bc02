"""Hypothesis tests and intervals. An infinite `df` selects the normal distribution."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

import numpy as np
import scipy

from plainfit.core.accumulators import compute_triangular_factor
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.fitted_model import FittedModel

K = TypeVar("K")
RANK_TOLERANCE = 1e-12  # relative to the classical variance


@lru_cache(maxsize=1_024)
def compute_critical_value(confidence: float, df: float) -> float:
    tail = (1 - confidence) / 2
    return -float(scipy.special.ndtri(tail) if np.isinf(df) else scipy.special.stdtrit(df, tail))


def compute_half_width(covariance: Covariance, contrast: np.ndarray, confidence: float) -> float:
    """Return the half-width of the `confidence` interval of `contrast`."""
    critical = compute_critical_value(confidence, covariance.compute_df(contrast))
    return critical * float(covariance.compute_standard_errors(contrast))


def select_covariance(fit: FittedModel, contrast: np.ndarray) -> Covariance:
    """Return the covariance in `fit.covariances` with the widest interval for `contrast`."""
    confidence = fit.config.confidence
    return max(
        fit.covariances, key=lambda covariance: compute_half_width(covariance, contrast, confidence)
    )


def compute_two_sided_p(statistic: np.ndarray | float, df: float) -> np.ndarray:
    lower_tail_statistic = -np.abs(statistic)
    return 2 * (
        scipy.special.ndtr(lower_tail_statistic)
        if np.isinf(df)
        else scipy.special.stdtr(df, lower_tail_statistic)
    )


def compute_joint_p(chi_squared: float, rank: int, df: float) -> float:
    if np.isinf(df):
        return float(scipy.special.chdtrc(rank, max(chi_squared, 0)))
    return float(scipy.special.fdtrc(rank, df, max(chi_squared, 0) / rank))


def compute_wald_test(
    fit: FittedModel, parameter_indices: list[int], covariance: Covariance
) -> tuple[float, int, float]:
    """Test that the parameters at `parameter_indices` are all zero. Return (χ², rank, p-value)."""
    if not parameter_indices:
        return 0.0, 0, 1.0
    first = parameter_indices[0]
    variance = covariance.matrix[first, first]
    if (
        len(parameter_indices) == 1
        and variance > RANK_TOLERANCE * fit.classical_covariance.matrix[first, first]
    ):
        chi_squared = float(fit.parameters[first] ** 2 / variance)
        return chi_squared, 1, compute_joint_p(chi_squared, 1, covariance.df)
    # After whitening by the classical covariance, a small eigenvalue means rank deficiency.
    classical_factor = compute_triangular_factor(
        fit.classical_covariance.factor[parameter_indices].T
    )
    right_hand_sides = np.column_stack(
        [fit.parameters[parameter_indices], covariance.factor[parameter_indices]]
    )
    whitened = scipy.linalg.solve_triangular(
        classical_factor, right_hand_sides, trans="T", check_finite=False
    )
    estimates, factor = whitened[:, 0], whitened[:, 1:]
    eigenvalues, eigenvectors = np.linalg.eigh(factor @ factor.T)
    is_nonzero = eigenvalues > RANK_TOLERANCE * max(eigenvalues[-1], 1)
    chi_squared, rank = (
        float(((estimates @ eigenvectors)[is_nonzero] ** 2 / eigenvalues[is_nonzero]).sum()),
        int(is_nonzero.sum()),
    )
    return chi_squared, rank, compute_joint_p(chi_squared, rank, covariance.df) if rank else 1.0


def compute_conservative_p(fit: FittedModel, columns: list[int]) -> float:
    """Return the largest joint p-value for `columns` over the fit's covariances.

    Robust joint tests over-reject when groups are small, so the classical test is included too.
    Clustered tests have a small-sample correction instead.
    """
    parameter_indices = fit.get_parameter_indices(columns)
    clustered = [covariance for covariance in fit.covariances if covariance.kind == "cluster"]
    unclustered = [covariance for covariance in fit.covariances if covariance.kind != "cluster"]
    unclustered += (
        [fit.classical_covariance] if len(parameter_indices) > 1 and not clustered else []
    )
    return max(
        [compute_wald_test(fit, parameter_indices, covariance)[2] for covariance in unclustered]
        + [_compute_clustered_p(fit, parameter_indices, covariance) for covariance in clustered]
    )


def _compute_clustered_p(
    fit: FittedModel, parameter_indices: list[int], covariance: Covariance
) -> float:
    """Hotelling's T² test, or Bonferroni's where the clusters are too few for that."""
    if not parameter_indices:
        return 1.0
    contrasts = np.eye(len(fit.parameters))[parameter_indices]
    dfs = np.array([covariance.compute_df(contrast) for contrast in contrasts])
    chi_squared, rank, _ = compute_wald_test(fit, parameter_indices, covariance)
    df = float(1 / np.mean(1 / dfs))
    if rank == len(parameter_indices) and df >= 2 * (rank - 1):
        return compute_hotelling_p(chi_squared, rank, df)
    statistics = fit.parameters[parameter_indices] / np.maximum(
        covariance.compute_standard_errors(contrasts), 1e-300
    )
    return min(1.0, len(parameter_indices) * float(min(map(compute_two_sided_p, statistics, dfs))))


def compute_hotelling_p(chi_squared: float, rank: int, df: float) -> float:
    """The p-value of a Wald statistic whose covariance is estimated on `df` degrees of freedom."""
    return compute_joint_p(chi_squared * (1 - (rank - 1) / df), rank, df - rank + 1)


def apply_holm_correction(
    p_values: Mapping[K, float], alpha: float, unlisted_count: int = 0
) -> set[K]:
    """Return the keys significant at `alpha`. `unlisted_count` counts tests not in `p_values`."""
    significant_keys: set[K] = set()
    for key in sorted(p_values, key=p_values.__getitem__):
        if p_values[key] * (len(p_values) + unlisted_count - len(significant_keys)) >= alpha:
            break
        significant_keys.add(key)
    return significant_keys
