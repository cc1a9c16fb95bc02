"""Residuals as scores of equal variance and light tails, calibrated on the history rows."""

from dataclasses import dataclass

import numpy as np
import scipy

TAIL_ROWS = 12
MIN_TAIL_SCALE = 0.1  # SDs
ROWS_PER_COVARIATE = 40
MAX_DESIGN_COVARIATES = 30
IRLS_STEPS = 4


@dataclass(frozen=True)
class VarianceModel:
    relative_sd: np.ndarray  # for every row
    df: float


def fit_variance_model(
    residuals: np.ndarray, covariates: np.ndarray, x: np.ndarray, history: np.ndarray
) -> VarianceModel:
    """Regress the absolute `residuals` of the `history` rows on `covariates`, with a log link.

    The design columns `x` are covariates too, where the rows are enough. Both are (columns, rows).
    """
    row_count = int(history.sum())
    if len(x) <= min(MAX_DESIGN_COVARIATES, row_count / ROWS_PER_COVARIATE):
        covariates = np.vstack([covariates, x])
    history_covariates = covariates[:, history]
    center, sd = history_covariates.mean(axis=1), history_covariates.std(axis=1)
    is_varying = sd > 1e-9 * np.abs(center)
    absolute_residuals = np.abs(residuals[history] - residuals[history].mean())
    absolute_residuals = np.minimum(absolute_residuals, np.quantile(absolute_residuals, 0.99))
    if row_count < ROWS_PER_COVARIATE or not absolute_residuals.any():
        return VarianceModel(np.ones(len(residuals)), row_count - 1)
    z = (covariates[is_varying] - center[is_varying, None]) / sd[is_varying, None]
    z = np.vstack([np.ones(len(residuals)), z])
    history_covariates, absolute_residuals = (
        z[:, history],
        absolute_residuals / absolute_residuals.mean(),
    )
    information = history_covariates @ history_covariates.T + np.eye(len(z))
    coefficients = np.zeros(len(z))
    for _ in range(IRLS_STEPS):
        working = (
            np.minimum(absolute_residuals * np.exp(-coefficients @ history_covariates), 10) - 1
        )
        coefficients += np.linalg.solve(information, history_covariates @ working - coefficients)
    log_sd = coefficients @ z
    log_sd = np.clip(log_sd, *np.quantile(log_sd[history], [0.02, 1]))
    return VarianceModel(np.exp(log_sd), row_count / len(z))


def compress_tails(scores: np.ndarray, history: np.ndarray) -> np.ndarray:
    """Shrink each extreme score to the normal quantile of its estimated tail probability.

    Beyond the TAIL_ROWS most extreme `history` scores on each side, that is the predictive
    probability of an exponential tail. An outlier therefore has a low score if `history` has many
    outliers, and a high score otherwise.
    """
    ordered = np.sort(scores[history])
    count, sd = min(TAIL_ROWS, len(ordered) // 4), ordered.std() or 1e-300
    log_share, compressed = np.log(count / len(ordered)), scores.copy()
    for sign, extremes in ((1, ordered[-count - 1 :]), (-1, -ordered[count::-1])):
        threshold = extremes[0]
        scale = max(np.mean(extremes[1:] - threshold), MIN_TAIL_SCALE * sd)
        is_in_tail = sign * scores > threshold
        excess = sign * scores[is_in_tail] - threshold
        log_tail = log_share - count * np.log1p(excess / (count * scale))
        normal_excess = scipy.special.ndtri_exp(log_share) - scipy.special.ndtri_exp(log_tail)
        compressed[is_in_tail] = sign * (threshold + np.minimum(excess, sd * normal_excess))
    return compressed


def correct_skewness(z: float, skewness: float) -> float:
    """Shrink a z-score in the long tail to the signed root deviance of a gamma variable."""
    if (excess := z * skewness / 2) < 1e-6:
        return z
    return float(np.sign(z) * np.sqrt(8 * (excess - np.log1p(excess))) / abs(skewness))
