"""Clustered covariances: CR1, and CR2 with the degrees of freedom of Bell and McCaffrey (2002).

In whitened coordinates a cluster's leverage is its information matrix M, and CR2 multiplies its
score by (I - M)^(-1/2). No matrix has a row for each data row.
"""

from dataclasses import dataclass

import numpy as np

from plainfit.core.accumulators import GroupSums
from plainfit.design.grouping import Grouping
from plainfit.estimators.base_fit import BaseFit, BaseRows
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.covariance.sandwich import factorize_sandwich
from plainfit.estimators.fixed_effects import is_nested_in

# Above either limit, CR1 with G - 1 degrees of freedom is used.
MAX_CLUSTERS = 500
MAX_OPERATIONS = 2e8
UNIT_LEVERAGE_TOLERANCE = 1e-7


class ClusterRobust:
    def accumulate_meat(
        self, errors: ErrorKind, rows: BaseRows, codes: np.ndarray | None
    ) -> GroupSums:
        assert errors.grouping and codes is not None
        scores = rows.compute_whitened_scores()
        return GroupSums.from_codes(errors.grouping.group_count, codes, scores)

    def compute_covariance(self, errors: ErrorKind, fit: BaseFit, sums: GroupSums) -> Covariance:
        assert errors.grouping
        scores, cluster_count, contrast_df = sums.to_dense(), errors.grouping.group_count, None
        is_t_test = fit.capabilities.has_residual_variance
        if errors.is_corrected and (leverage := compute_cluster_leverage(fit, errors.grouping)):
            meat, contrast_df = leverage.compute_meat(scores, fit.dispersion), leverage.compute_df
        else:
            meat = scores.T @ scores * cluster_count / (cluster_count - 1)
            if is_t_test:
                meat *= (fit.frame.case_count - 1) / _compute_clustered_df(
                    fit, errors.grouping.column
                )
        has_finite_df = errors.is_corrected or np.isfinite(fit.classical_covariance.df)
        df = cluster_count - 1 if has_finite_df else np.inf
        factor = factorize_sandwich(fit, meat, is_full_rank=False)
        return Covariance(factor, df, errors.kind, contrast_df)


@dataclass(frozen=True)
class ClusterLeverage:
    """The eigenvalues (clusters, estimated) and eigenvectors of each cluster's leverage."""

    factor: np.ndarray
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray
    multipliers: np.ndarray  # (1 - eigenvalue)^(-1/2), or zero where the eigenvalue is 1
    max_df: float

    def compute_meat(self, scores: np.ndarray, dispersion: float) -> np.ndarray:
        """Return the meat matrix from cluster `scores` of shape (clusters, estimated)."""
        rotated = np.einsum("gij,gi->gj", self.eigenvectors, scores)
        adjusted = np.einsum("gij,gj->gi", self.eigenvectors, rotated * self.multipliers)
        # A direction with unit leverage has no residual. It gets the variance of the other
        # clusters' means, which lie along the first whitened coordinate.
        expected = (self.eigenvectors[:, 0] ** 2 * self.eigenvalues * (1 - self.eigenvalues)).sum()
        observed = scores[:, 0] @ scores[:, 0]
        pooled = max(dispersion, observed / expected if expected > 1e-3 else 0.0)
        unobserved = self.eigenvectors.transpose(0, 2, 1)[self.multipliers == 0]
        return adjusted.T @ adjusted + pooled * unobserved.T @ unobserved

    def compute_df(self, contrast: np.ndarray) -> float:
        whitened = contrast @ self.factor
        whitened = whitened / (np.linalg.norm(whitened) or 1)
        adjusted = whitened @ self.eigenvectors * self.multipliers
        diagonal = (self.eigenvalues * adjusted**2).sum(axis=1)
        projected = np.einsum("gij,gj->gi", self.eigenvectors, self.eigenvalues * adjusted)
        squares = diagonal @ (diagonal - 2 * (projected**2).sum(axis=1))
        squares += ((projected.T @ projected) ** 2).sum()
        return float(np.clip(1 / max(squares, 1e-300), 1, self.max_df))


def compute_cluster_leverage(fit: BaseFit, grouping: Grouping) -> ClusterLeverage | None:
    """Return None if there are too many clusters or parameters."""
    if (
        grouping.group_count > MAX_CLUSTERS
        or grouping.group_count * fit.estimated_count**3 > MAX_OPERATIONS
    ):
        return None
    block = fit.frame.subsample
    information = fit.evaluate_block(block).compute_group_information(
        grouping.encode_groups(block), grouping.group_count
    )
    # Rescale the subsample's total information to the identity, its value over all rows.
    total_eigenvalues, total_eigenvectors = np.linalg.eigh(information.sum(axis=0))
    is_observed = total_eigenvalues > 1e-10 * total_eigenvalues[-1]
    rescale = (
        total_eigenvectors[:, is_observed]
        / np.sqrt(total_eigenvalues[is_observed])
        @ total_eigenvectors[:, is_observed].T
    )
    eigenvalues, eigenvectors = np.linalg.eigh(rescale @ information @ rescale)
    eigenvalues = eigenvalues.clip(0, 1)
    is_estimable = 1 - eigenvalues > UNIT_LEVERAGE_TOLERANCE
    multipliers = is_estimable / np.sqrt(np.maximum(1 - eigenvalues, UNIT_LEVERAGE_TOLERANCE))
    return ClusterLeverage(
        fit.sandwich_factor, eigenvalues, eigenvectors, multipliers, max(fit.df_residual, 1)
    )


def _compute_clustered_df(fit: BaseFit, cluster: str | None) -> int:
    """Fixed effects nested in `cluster` use no degrees of freedom, as in R's fixest."""
    if not fit.fixed_effects:
        return fit.df_residual
    frame = fit.frame
    is_encoded = cluster in (frame.spec.cluster, *frame.spec.model.panel)
    non_nested_columns = [
        name
        for name in fit.fixed_effects.offsets
        if cluster and is_encoded and not is_nested_in(frame, name, cluster)
    ]
    group_mean_count = sum(frame.count_groups(name) - 1 for name in non_nested_columns)
    return max(frame.case_count - fit.estimated_count - group_mean_count, 1)
