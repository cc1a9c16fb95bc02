"""The sampling error of sums of two groups' weighted means, and its degrees of freedom."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import INDICATOR, get_group_indices
from plainfit.core.accumulators import GroupSums
from plainfit.core.table import Block
from plainfit.design.frequencies import WEIGHT, get_frequencies
from plainfit.design.grouping import Grouping
from plainfit.design.model_frame import ModelFrame

MIN_LEVERAGE_COMPLEMENT = 1e-6
UnitSums = tuple[np.ndarray, np.ndarray] | GroupSums


@dataclass(frozen=True)
class MeanCovariance:
    """Each unit's deviation is divided by √(1 - its share of its group), as in HC2 and CR2."""

    matrix: np.ndarray  # (quantities, quantities)
    group_matrices: np.ndarray  # the same, for each group alone
    group_dfs: np.ndarray

    def compute_variance(self, combination: np.ndarray) -> tuple[float, float]:
        """Return the variance of a combination of the quantities, and Welch's df."""
        group_variances = self.group_matrices @ combination @ combination
        variance = max(float(combination @ self.matrix @ combination), 0.0)
        return variance, combine_dfs(group_variances, self.group_dfs)


def combine_dfs(variances: np.ndarray, dfs: np.ndarray) -> float:
    """Return Satterthwaite's degrees of freedom for the sum of `variances`."""
    if not variances.sum() > 0:
        return np.inf
    inverse = float(((variances / variances.sum()) ** 2 / dfs).sum())
    return 1 / inverse if inverse else np.inf


def compute_shares(frame: ModelFrame, block: Block) -> np.ndarray:
    """Return each row's share of the weight of its group."""
    return block[WEIGHT] / frame.predictors[INDICATOR].weights[get_group_indices(block)]


def sum_deviations(
    units: Sequence[Grouping | None], block: Block, shares: np.ndarray, deviations: np.ndarray
) -> tuple[UnitSums, ...]:
    """`deviations`, of shape (quantities, rows), are from each group's mean, with its sign."""
    groups, terms = get_group_indices(block), deviations * shares

    def sum_cases() -> tuple[np.ndarray, np.ndarray]:
        frequencies = get_frequencies(block)
        case_shares = shares / frequencies
        scaled = terms / np.sqrt(frequencies * _compute_complement(case_shares))
        subsets = (scaled.compress(groups == index, axis=1) for index in (0, 1))
        products = np.array([subset @ subset.T for subset in subsets])
        return products, np.bincount(groups, shares * case_shares, 2)

    return tuple(
        GroupSums.from_codes(
            2 * unit.group_count, 2 * unit.encode_groups(block) + groups, np.vstack([shares, terms])
        )
        if unit
        else sum_cases()
        for unit in units
    )


def build_mean_covariance(sums: UnitSums) -> MeanCovariance:
    if isinstance(sums, GroupSums):
        totals = sums.to_dense().reshape(sums.group_count // 2, 2, -1)
        shares = totals[..., 0]
        scaled = totals[..., 1:] / np.sqrt(_compute_complement(shares))[..., None]
        combined, squared_shares = scaled.sum(axis=1), (shares**2).sum(axis=0)
        group_matrices = np.array([scaled[:, index].T @ scaled[:, index] for index in (0, 1)])
        matrix = combined.T @ combined
    else:
        group_matrices, squared_shares = sums
        matrix = group_matrices.sum(axis=0)
    # Kish's effective number of units, less one for the mean.
    return MeanCovariance(matrix, group_matrices, np.maximum(1 / squared_shares - 1, 1))


def _compute_complement(shares: np.ndarray) -> np.ndarray:
    return np.maximum(1 - shares, MIN_LEVERAGE_COMPLEMENT)
