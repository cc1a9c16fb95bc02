"""Statistics of a fit's residuals, for diagnostics, covariance selection and prediction."""

import numpy as np

from plainfit.analysis import thresholds
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.estimators.hypothesis_tests import compute_joint_p
from plainfit.results.variants import NoiseScale

ROBUST_RATIO = 1.2  # between robust and classical errors
RESIDUAL_SD_RATIO = 1.5  # between the largest and smallest residual SDs of the terciles
MIN_NOISE_SHARE = 0.2  # of the mean absolute residual


def whiten_residuals(rows: EvaluatedBlock) -> tuple[np.ndarray, np.ndarray]:
    """The square root of each row's weight in the fit, and its residual on that scale."""
    sqrt_weights = np.sqrt(rows.working_weights)
    return sqrt_weights, rows.working_residuals * sqrt_weights


def _solve_least_squares(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each target's coefficients on the columns x, as (targets, columns)."""
    gram = x @ x.T
    norms = np.sqrt(gram.diagonal())[:, None] + 1e-150
    coefficients = np.linalg.lstsq(gram / norms / norms.T, x @ targets.T / norms, rcond=1e-13)[0]
    return (coefficients / norms).T


def compute_projection(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the projection of each of `targets` on the columns `x`."""
    return _solve_least_squares(x, targets) @ x


def remove_projection(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return targets - compute_projection(x, targets)


def standardize_values(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def split_terciles(values: np.ndarray) -> list[np.ndarray]:
    """Return the row indices in each tercile of `values`. Ties can leave fewer than three."""
    values = standardize_values(values).round(9)
    codes = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
    if len(np.unique(codes)) == 1:
        codes = values == values.max()
    return [np.flatnonzero(codes == tercile) for tercile in np.unique(codes)]


def compute_tercile_rmse(rows: EvaluatedBlock) -> list[tuple[float, float, float]]:
    """Return (min prediction, max prediction, leave-one-out RMSE) for each prediction tercile."""
    linear_predictor, residuals, summaries = (
        rows.linear_predictor[0],
        rows.y - rows.loo_linear_predictor[0],
        [],
    )
    for tercile in split_terciles(linear_predictor):
        rmse = np.sqrt(np.average(residuals[tercile] ** 2, weights=rows.weights[tercile]))
        summaries.append(
            (
                float(linear_predictor[tercile].min()),
                float(linear_predictor[tercile].max()),
                float(rmse),
            )
        )
    return summaries


def is_heteroskedastic(rows: EvaluatedBlock) -> bool:
    """Koenker's test, on the predictions and on the predictors, with a minimum effect size."""
    fit, squares = rows.fit, whiten_residuals(rows)[1] ** 2
    prediction_test = _run_koenker_test(squares, standardize_values(rows.linear_predictor), 1)
    predictor_test = _run_koenker_test(squares, rows.x, len(fit.slope_indices))
    p_value, expected = min(prediction_test, predictor_test, key=lambda test: test[0])
    residual_sds = [np.sqrt(squares[tercile].mean()) for tercile in split_terciles(expected)]
    is_large = max(residual_sds) > RESIDUAL_SD_RATIO * min(residual_sds)
    return p_value < thresholds.TEST_LEVEL and (is_large or _has_robust_error_discrepancy(rows))


def _has_robust_error_discrepancy(rows: EvaluatedBlock) -> bool:
    """Whether any slope's HC3 and classical standard errors differ by more than ROBUST_RATIO."""
    fit = rows.fit
    scores = rows.compute_whitened_scores(
        rows.leverage_inflation * np.sqrt(fit.frame.case_count / len(rows.y))
    )
    covariance_factor = fit.covariance_factor[fit.slope_indices]
    robust = ((covariance_factor @ (scores @ scores.T)) * covariance_factor).sum(axis=1)
    ratios = np.sqrt((robust / (fit.dispersion * (covariance_factor**2).sum(axis=1))).clip(1e-12))
    return bool(max(ratios.max(), 1 / ratios.min()) > ROBUST_RATIO)


def _run_koenker_test(squares: np.ndarray, x: np.ndarray, df: int) -> tuple[float, np.ndarray]:
    """Return the p-value, and the projection of the centered `squares` on `x`."""
    centered = squares / squares.mean() - 1
    expected = compute_projection(np.vstack([np.ones(len(squares)), x]), centered[None])[0]
    share = expected @ expected / (centered @ centered + 1e-300)
    return compute_joint_p(len(squares) * share, df, np.inf), expected


def compute_dispersion(rows: EvaluatedBlock) -> float:
    """Pearson's χ² over its degrees of freedom."""
    squares = whiten_residuals(rows)[1] ** 2
    return float(squares.sum() / max(len(squares) - rows.fit.estimated_count, 1))


def estimate_noise_scale(rows: EvaluatedBlock) -> NoiseScale:
    """Fit the residuals' SD as a linear function of the design columns, with a floor."""
    residuals = rows.y - rows.loo_linear_predictor[0]
    x = np.vstack([np.ones(len(residuals)), rows.x])
    floor = MIN_NOISE_SHARE * np.abs(residuals).mean()
    scales = np.ones(len(residuals))
    for _ in range(3):
        coefficients = _solve_least_squares(x / scales, np.abs(residuals)[None] / scales)[0]
        scales = np.maximum(coefficients @ x, floor)
    factor = float(np.sqrt(np.mean((residuals / scales) ** 2)))
    return NoiseScale(
        coefficients=tuple((factor * coefficients).tolist()), floor=float(factor * floor)
    )
