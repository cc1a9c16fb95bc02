"""Each row's distance from its expected outcome, and the probability of one at least as large."""

from collections.abc import Mapping

import numpy as np
import scipy

from plainfit.core.table import Block, Column
from plainfit.estimators.hypothesis_tests import compute_two_sided_p
from plainfit.estimators.linear_predictor import transform_outcome_values
from plainfit.prediction.inputs import encode_levels
from plainfit.prediction.predictor import Predictor


def read_outcomes(predictor: Predictor, columns: Mapping[str, Column], block: Block) -> np.ndarray:
    """Return (outcome, trials) for each row. A level is its index, and an invalid value is NaN."""
    model = predictor.model
    assert model.outcome is not None
    values, trials = block[model.outcome.name], np.ones(len(block))
    if model.trials:
        trials = block[model.trials]
        is_valid = (values >= 0) & (values <= trials) & (trials > 0)
    elif predictor.fit.family.has_levels:
        values = encode_levels(model.outcome, columns[model.outcome.name], values)
        is_valid = values >= 0
    else:
        is_valid = ~np.isnan(values)
    return np.array([np.where(is_valid, values, np.nan), trials])


def has_tail_probability(predictor: Predictor) -> bool:
    """A quantile fit describes one point of the outcome's distribution, and not its spread."""
    return predictor.capabilities.has_likelihood


def compute_residuals(
    predictor: Predictor,
    outcomes: np.ndarray,
    prediction: np.ndarray,
    x: np.ndarray,
    linear_predictor: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the residuals and their two-sided tail probabilities, or NaN without an outcome."""
    fit, (y, trials) = predictor.fit, outcomes
    if predictor.levels:
        probabilities = fit.predict_probabilities(linear_predictor)
        observed = probabilities[np.nan_to_num(y).astype(int), np.arange(len(y))]
        observed[np.isnan(y)] = np.nan
        return 1 - observed, (probabilities * (probabilities <= observed)).sum(axis=0) + 0 * y
    if predictor.model.trials:
        events, count = np.nan_to_num(y).astype(int), np.nan_to_num(trials).astype(int)
        lower = scipy.special.bdtr(events, count, prediction)
        upper = scipy.special.bdtr(count - events, count, 1 - prediction)
        tail = np.minimum(2 * np.minimum(lower, upper), 1) + 0 * y
        return y / trials - prediction, tail
    residuals = y - prediction
    if fit.family.has_levels:
        return residuals, np.where(np.abs(residuals) > 0.5, 1 - np.abs(residuals), 1 + 0 * y)
    if not has_tail_probability(predictor):
        return residuals, np.full(len(y), np.nan)
    if predictor.capabilities.has_residual_variance:
        errors = transform_outcome_values(fit.record.outcome, y) - linear_predictor[0]
        sd, df = predictor.compute_case_error(x)
        return residuals, compute_two_sided_p(errors / sd, df)
    return residuals, _compute_deviance_p(predictor, y, linear_predictor)


def _compute_deviance_p(
    predictor: Predictor, y: np.ndarray, linear_predictor: np.ndarray
) -> np.ndarray:
    """Treat the deviance residual as normal, with its variance raised by any overdispersion."""
    fit, is_valid = predictor.fit, y >= 0
    family, auxiliary = fit.family, np.array(fit.record.parameters[fit.coefficients.size :])
    y = np.where(is_valid, np.rint(y) if family.outcome == "count" else y, 0)
    fitted = family.compute_derivatives(linear_predictor, auxiliary, y, np.empty(0)).log_likelihood
    deviance = 2 * np.maximum(family.compute_saturated_log_likelihood(auxiliary, y) - fitted, 0)
    dispersion = max(predictor.variant.fit.get("dispersion") or 1.0, 1.0)
    return np.where(is_valid, compute_two_sided_p(np.sqrt(deviance / dispersion), np.inf), np.nan)
