"""Quasi-likelihoods, which specify only a mean and a variance function.

Their `log_likelihood` is minus half the deviance, at a dispersion of 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from plainfit.core.problems import Problem
from plainfit.methods import links
from plainfit.methods.family import NO_AUXILIARY_PARAMETERS, Array, Derivatives, Family
from plainfit.methods.likelihoods.binary import compute_logit_information
from plainfit.methods.problem_codes import FamilyProblem


def _compute_box_cox(log_values: Array, exponent: float) -> Array:
    """Return (values^exponent - 1) / exponent, or its limit `log_values` at an exponent of 0."""
    return np.expm1(exponent * log_values) / exponent if exponent else log_values


@dataclass(frozen=True)
class Tweedie(Family):
    """A log link, with a variance proportional to mean^`power`, where 1 <= `power` <= 2."""

    power: float = 2.0

    def configure(self, options: Mapping[str, float], outcome_unit: str | None) -> Self:
        return replace(self, power=options.get("power", self.power))

    def compute_variance(self, mean: Array) -> Array:
        return mean**self.power

    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        power, ratio = self.power, y * links.exp(-linear_predictor[0])
        weight = self._compute_fisher_weight(linear_predictor[0])
        log_ratio = np.log(np.maximum(ratio, 1e-300))
        # In terms of y / mean, the deviance has no cancellation as `power` nears 1 or 2.
        half_deviance = ratio * _compute_box_cox(log_ratio, 1 - power)
        half_deviance -= _compute_box_cox(log_ratio, 2 - power)
        if power < 2:
            half_deviance[y == 0] = 1 / (2 - power)
        return Derivatives(
            -weight * half_deviance,
            [weight * (ratio - 1)],
            {(0, 0): weight * ((power - 1) * ratio + (2 - power))},
        )

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log([mean]), NO_AUXILIARY_PARAMETERS

    def compute_expected_information(self, linear_predictor: Array) -> tuple[Array, ...]:
        return (
            self._compute_fisher_weight(linear_predictor),
            np.full(len(linear_predictor), 2 - self.power),
            np.zeros(len(linear_predictor)),
        )

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        return np.array([[-np.ones(len(y))], [y > 0]])

    def find_outcome_problem(self, name: str, low: float, high: float) -> Problem | None:
        if low < 0:
            return FamilyProblem.NEGATIVE_AMOUNT(name=name)
        return FamilyProblem.ZERO_AMOUNT(name=name) if low == 0 and self.power == 2 else None

    def _compute_fisher_weight(self, linear_predictor: Array) -> Array:
        return links.exp((2 - self.power) * linear_predictor)


@dataclass(frozen=True)
class Fractional(Family):
    """The Bernoulli quasi-likelihood of the outcome divided by `total`, with a logit link."""

    total: float = 1.0

    @property
    def max_mean(self) -> float:
        return self.total

    def configure(self, options: Mapping[str, float], outcome_unit: str | None) -> Self:
        is_percent = outcome_unit == "%"
        return replace(self, total=100.0, link=links.PERCENT_LOGIT) if is_percent else self

    def compute_variance(self, mean: Array) -> Array:
        return mean * (self.total - mean)

    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        share, log_odds = y / self.total, linear_predictor[0]
        mean, complement = links.expit(log_odds), links.expit(-log_odds)
        entropy = scipy.special.entr(share) + scipy.special.entr(1 - share)
        return Derivatives(
            share * log_odds - np.logaddexp(0, log_odds) + entropy,
            [share * complement - (1 - share) * mean],
            {(0, 0): mean * complement},
        )

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log([mean / (self.total - mean)]), NO_AUXILIARY_PARAMETERS

    def compute_expected_information(self, linear_predictor: Array) -> tuple[Array, ...]:
        return compute_logit_information(linear_predictor)

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        return np.array([[-1.0 * (y < self.total)], [y > 0]])

    def find_outcome_problem(self, name: str, low: float, high: float) -> Problem | None:
        if low >= 0 and high <= self.total:
            return None
        if low >= 0 and high <= 100:
            return FamilyProblem.PERCENTAGE_WITHOUT_UNIT(name=name)
        return FamilyProblem.NOT_A_SHARE(name=name, total=int(self.total))
