"""The likelihoods of an outcome with two levels."""

import numpy as np
import scipy

from plainfit.methods import links
from plainfit.methods.family import NO_AUXILIARY_PARAMETERS, Array, Derivatives, Family
from plainfit.methods.links import exp

NORMAL_TAIL_CUTOFF = 20


class Logistic(Family):
    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        sign = 2.0 * y - 1
        signed_predictor = sign * linear_predictor[0]
        odds_against = exp(-signed_predictor)
        observed_probability = 1 / (1 + odds_against)
        other_probability = odds_against * observed_probability
        # Where `exp` clips the odds, the log-likelihood equals `signed_predictor`.
        log_likelihood = np.minimum(np.log(observed_probability), signed_predictor)
        return Derivatives(
            log_likelihood,
            [sign * other_probability],
            {(0, 0): observed_probability * other_probability},
        )

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log(level_weights[1:] / level_weights[0]), NO_AUXILIARY_PARAMETERS

    def compute_expected_information(self, linear_predictor: Array) -> tuple[Array, ...]:
        return compute_logit_information(linear_predictor)


def compute_logit_information(linear_predictor: Array) -> tuple[Array, ...]:
    density = links.compute_logistic_density(linear_predictor)
    return density, -np.tanh(linear_predictor / 2), -2 * density


class Probit(Family):
    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        sign = 2.0 * y - 1
        log_likelihood, inverse_mills_ratio, curvature = _compute_log_cdf_derivatives(
            sign * linear_predictor[0]
        )
        return Derivatives(log_likelihood, [sign * inverse_mills_ratio], {(0, 0): curvature})

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return scipy.special.ndtri(level_weights[1:] / level_weights.sum()), NO_AUXILIARY_PARAMETERS

    def compute_expected_information(self, linear_predictor: Array) -> tuple[Array, ...]:
        (_, event_ratio, event_curvature), (_, non_event_ratio, non_event_curvature) = (
            _compute_log_cdf_derivatives(linear_predictor),
            _compute_log_cdf_derivatives(-linear_predictor),
        )
        return (
            event_ratio * non_event_ratio,
            non_event_ratio - event_ratio - 2 * linear_predictor,
            event_curvature + non_event_curvature - 2,
        )


def _compute_log_cdf_derivatives(z: Array) -> tuple[Array, Array, Array]:
    """Return the log of the normal CDF at `z`, its derivative, and minus its second derivative."""
    log_cdf = np.log(scipy.special.ndtr(np.maximum(z, -NORMAL_TAIL_CUTOFF)))
    inverse_mills_ratio = np.exp(-0.5 * z**2 - log_cdf) / np.sqrt(2 * np.pi)
    if (is_in_tail := z < -NORMAL_TAIL_CUTOFF).any():
        log_cdf[is_in_tail] = scipy.special.log_ndtr(z[is_in_tail])
        inverse_mills_ratio[is_in_tail] = np.sqrt(2 / np.pi) / scipy.special.erfcx(
            -z[is_in_tail] / np.sqrt(2)
        )
    return (
        log_cdf,
        inverse_mills_ratio,
        np.clip(inverse_mills_ratio * (inverse_mills_ratio + z), 0, 1),
    )
