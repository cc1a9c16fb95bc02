"""Sandwich covariances: a meat matrix of score products between two inverse information matrices.

The scores are whitened first, so the meat is near the identity even for collinear columns.
"""

from typing import Any

import numpy as np

from plainfit.core.accumulators import GroupSums
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.cluster_robust import compute_cluster_leverage
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.covariance.newey_west import NeweyWestAccumulator, ScoreSequence
from plainfit.estimators.fitted_model import EvaluatedBlock, Fit
from plainfit.estimators.fixed_effects import is_nested_in

# The power of 1 / (1 - leverage) that scales each row's score.
LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 0.5, "HC3": 1}
# A direction with less than this fraction of the classical variance has no residuals.
MIN_VARIANCE_RATIO = 1e-12


def accumulate_meat(errors: ErrorKind, rows: EvaluatedBlock, codes: np.ndarray | None) -> Any:
    """Return one block's contribution to the meat matrix. `codes` are the rows' cluster codes."""
    frame = rows.fit.frame
    if errors.kind == "classical":
        return None
    if errors.grouping and codes is not None:
        return GroupSums.from_codes(
            errors.grouping.group_count, codes, rows.compute_whitened_scores()
        )
    if errors.lags is not None:
        return NeweyWestAccumulator.from_scores(
            ScoreSequence(rows.compute_whitened_scores(), frame.get_series_codes(rows.block)),
            errors.lags,
        )
    power = LEVERAGE_POWERS[errors.kind]
    return rows.compute_score_products(
        (rows.leverage_inflation**power if power else 1.0) / rows.frequencies**0.5
    )


def compute_covariance(errors: ErrorKind, fit: Fit, accumulated: Any) -> Covariance:
    case_count, df, contrast_df = fit.frame.case_count, fit.classical_covariance.df, None
    if errors.kind == "classical":
        return fit.classical_covariance
    if grouping := errors.grouping:
        sums, cluster_count = accumulated.to_dense(), grouping.group_count
        df = (
            cluster_count - 1
            if errors.is_corrected or fit.frame.family.capabilities.has_residual_variance
            else df
        )
        if errors.is_corrected and (leverage := compute_cluster_leverage(fit, grouping)):
            meat, contrast_df = leverage.compute_meat(sums, fit.dispersion), leverage.compute_df
        else:
            meat = sums.T @ sums * cluster_count / (cluster_count - 1)
            if fit.frame.family.capabilities.has_residual_variance:
                meat *= (case_count - 1) / _compute_clustered_df(fit, grouping.column)
    elif errors.lags is not None:
        meat = accumulated.meat * case_count / fit.df_residual
        if errors.is_corrected:
            # The mean and the degrees of freedom of the Bartlett estimator at a fixed bandwidth.
            bandwidth = (errors.lags + 1) / case_count
            meat, df = meat / (1 - bandwidth + bandwidth**2 / 3), min(1.5 / bandwidth, df)
    else:
        meat = accumulated * (case_count / fit.df_residual if errors.kind == "HC1" else 1)
    eigenvalues, eigenvectors = np.linalg.eigh(meat)
    # Exactly fitted rows have zero residuals, which would give standard errors of zero.
    is_unobserved = (eigenvalues < MIN_VARIANCE_RATIO * fit.dispersion) & (grouping is None)
    min_variances = fit.dispersion * (
        is_unobserved | (fit.is_exact or fit.separation_directions is not None)
    )
    factor = fit.covariance_factor @ (
        eigenvectors * np.sqrt(np.maximum(eigenvalues, min_variances))
    )
    return Covariance(factor, df, errors.kind, contrast_df)


def _compute_clustered_df(fit: Fit, cluster: str | None) -> int:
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
