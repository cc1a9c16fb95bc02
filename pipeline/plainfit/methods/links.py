"""Inverse link functions, which map linear predictors to the expected outcome.

`linear_predictor` has shape (predictors, rows): one predictor for most families, and one per
non-baseline level for a multinomial. Each link provides the mean, its gradient and its
Hessian-vector product, which suffice for average effects and their standard errors.

The calculator traces `compute_mean`, so that must not branch on its argument or convert it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy

ElementwiseFunction = Callable[[np.ndarray], np.ndarray]


class Link(Protocol):
    def compute_mean(self, linear_predictor: np.ndarray) -> np.ndarray: ...
    def compute_gradient(self, linear_predictor: np.ndarray) -> np.ndarray: ...
    def compute_hessian_product(
        self, linear_predictor: np.ndarray, direction: np.ndarray
    ) -> np.ndarray: ...


@dataclass(frozen=True)
class SingleIndex:
    """An inverse link of one linear predictor, with its first two derivatives."""

    inverse_link: ElementwiseFunction
    first_derivative: ElementwiseFunction
    second_derivative: ElementwiseFunction

    def compute_mean(self, linear_predictor: np.ndarray) -> np.ndarray:
        return self.inverse_link(linear_predictor[0])

    def compute_gradient(self, linear_predictor: np.ndarray) -> np.ndarray:
        return self.first_derivative(linear_predictor)

    def compute_hessian_product(
        self, linear_predictor: np.ndarray, direction: np.ndarray
    ) -> np.ndarray:
        return self.second_derivative(linear_predictor) * direction


@dataclass(frozen=True)
class Softmax:
    """The probability of one level of a multinomial outcome; level 0 is the baseline."""

    level: int

    def compute_mean(self, linear_predictor: np.ndarray) -> np.ndarray:
        return softmax(linear_predictor)[self.level]

    def compute_gradient(self, linear_predictor: np.ndarray) -> np.ndarray:
        probabilities = softmax(linear_predictor)
        return (probabilities[self.level] * self._compute_log_gradient(probabilities))[1:]

    def compute_hessian_product(
        self, linear_predictor: np.ndarray, direction: np.ndarray
    ) -> np.ndarray:
        probabilities = softmax(linear_predictor)
        padded_direction = np.vstack(
            [
                np.zeros(linear_predictor.shape[1]),
                np.broadcast_to(direction, linear_predictor.shape),
            ]
        )
        probability_changes = probabilities * (
            padded_direction - (probabilities * padded_direction).sum(axis=0)
        )
        return (
            probability_changes[self.level] * self._compute_log_gradient(probabilities)
            - probabilities[self.level] * probability_changes
        )[1:]

    def _compute_log_gradient(self, probabilities: np.ndarray) -> np.ndarray:
        return (np.arange(len(probabilities)) == self.level)[:, None] - probabilities


def softmax(linear_predictor: np.ndarray) -> np.ndarray:
    padded = np.vstack([np.zeros(linear_predictor.shape[1]), linear_predictor])
    odds = np.exp(padded - padded.max(axis=0))
    return odds / odds.sum(axis=0)


def exp(linear_predictor: np.ndarray) -> np.ndarray:
    # Clipping keeps squares and ratios of extreme predictions finite.
    return np.exp(np.minimum(np.maximum(linear_predictor, -150.0), 150.0))


def expit(linear_predictor: np.ndarray) -> np.ndarray:
    return 1 / (1 + exp(-linear_predictor))


def compute_logistic_density(linear_predictor: np.ndarray) -> np.ndarray:
    tail = np.exp(-np.abs(linear_predictor))
    return tail / (1 + tail) ** 2


def compute_normal_density(linear_predictor: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * linear_predictor**2) / np.sqrt(2 * np.pi)


IDENTITY = SingleIndex(np.asanyarray, np.ones_like, np.zeros_like)
LOG = SingleIndex(exp, exp, exp)
LOGIT = SingleIndex(
    expit, compute_logistic_density, lambda i: -compute_logistic_density(i) * np.tanh(i / 2)
)
PERCENT_LOGIT = SingleIndex(
    lambda i: 100 * expit(i),
    lambda i: 100 * LOGIT.first_derivative(i),
    lambda i: 100 * LOGIT.second_derivative(i),
)
PROBIT = SingleIndex(
    lambda i: scipy.special.ndtr(i),
    compute_normal_density,
    lambda i: -i * compute_normal_density(i),
)
