"""The likelihoods of a count."""

from collections.abc import Callable

import numpy as np
import scipy

from plainfit.core.problems import Problem
from plainfit.methods.family import (
    NO_AUXILIARY_PARAMETERS,
    Array,
    Derivatives,
    Family,
)
from plainfit.methods.links import exp
from plainfit.methods.problem_codes import FamilyProblem


def _evaluate_on_counts(function: Callable[[Array], Array], y: Array) -> Array:
    """Return `function(y)`, by table lookup for small counts, since gamma functions are slow."""
    if (max_count := y.max()) < len(y):
        return function(np.arange(max_count + 1)).take(y.astype(np.intp), axis=-1)
    return function(y)


def _compute_stirling_remainder(y: Array) -> Array:
    """Return log(y!) - y log y + y. Large counts use Stirling's series to avoid cancellation."""
    direct = scipy.special.gammaln(y + 1) - scipy.special.xlogy(y, y) + y
    clipped = np.maximum(y, 1)
    return np.where(y < 1e4, direct, 0.5 * np.log(2 * np.pi * clipped) + 1 / (12 * clipped))


class Poisson(Family):
    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        mean, clipped_y = exp(linear_predictor[0]), np.maximum(y, 1)
        log_likelihood = (
            y * (linear_predictor[0] - np.log(clipped_y))
            + (y - mean)
            - _evaluate_on_counts(_compute_stirling_remainder, y)
        )
        return Derivatives(log_likelihood, [y - mean], {(0, 0): mean})

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log([mean]), NO_AUXILIARY_PARAMETERS

    def compute_saturated_log_likelihood(self, auxiliary_parameters: Array, y: Array) -> Array:
        return self.compute_derivatives(
            np.log(np.maximum(y, 1e-300))[None], auxiliary_parameters, y, NO_AUXILIARY_PARAMETERS
        )[0]

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        return np.array([[-np.ones(len(y))], [y > 0]])

    def compute_expected_information(self, linear_predictor: Array) -> tuple[Array, ...]:
        return (
            exp(linear_predictor),
            np.ones(len(linear_predictor)),
            np.zeros(len(linear_predictor)),
        )


class NegativeBinomial(Poisson):
    """The variance is mean + mean² / theta. The only auxiliary parameter is log theta."""

    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        special, theta, mean = scipy.special, exp(auxiliary_parameters[0]), exp(linear_predictor[0])

        def compute_gamma_terms(count: Array) -> Array:
            return np.array(
                [
                    -special.betaln(count + 1, theta) - np.log(count + theta),
                    special.digamma(count + theta) - special.digamma(theta),
                    special.zeta(2, count + theta) - special.zeta(2, theta),
                ]
            )

        log_binomial, digamma, trigamma = _evaluate_on_counts(compute_gamma_terms, y)
        total, log_variance_ratio = theta + mean, np.log1p(mean / theta)
        scaled_residual = (y - mean) / total
        theta_score = theta * (digamma - log_variance_ratio - scaled_residual)
        curvature = theta**2 * (trigamma + scaled_residual / total) + theta * mean / total
        return Derivatives(
            log_binomial
            - y * np.log1p(exp(auxiliary_parameters[0] - linear_predictor[0]))
            - theta * log_variance_ratio,
            [theta * scaled_residual, theta_score],
            {
                (0, 0): theta * mean * (y + theta) / total**2,
                (0, 1): -theta * mean * scaled_residual / total,
                (1, 1): -curvature - theta_score,
            },
        )

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log([mean]), np.zeros(1)

    def compute_fisher_weights(self, linear_predictor: Array, auxiliary_parameters: Array) -> Array:
        return 1 / (exp(-linear_predictor) + exp(-auxiliary_parameters[0]))

    def compute_auxiliary_statistics(self, auxiliary_parameters: Array) -> dict[str, float]:
        return {"theta": float(exp(auxiliary_parameters[0]))}

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        return np.pad(
            super().build_separation_constraints(y, level_weights), [(0, 0), (0, 1), (0, 0)]
        )

    def find_boundary_problem(self, auxiliary_parameters: Array, mean: float) -> Problem | None:
        if exp(auxiliary_parameters[0]) < 100 * mean:
            return None
        return FamilyProblem.NOT_OVERDISPERSED()
