"""The loss by which predictions of a numeric outcome are scored."""

from typing import Protocol

import numpy as np


class Loss(Protocol):
    @property
    def degree(self) -> int:
        """The power of the outcome's units in which a loss is measured."""

    def compute_losses(self, errors: np.ndarray) -> np.ndarray:
        """`errors` are observed minus predicted values."""

    def fit_constant(self, y: np.ndarray, weights: np.ndarray) -> float:
        """Return the constant prediction with the smallest weighted loss."""


class SquaredLoss:
    degree = 2

    def compute_losses(self, errors: np.ndarray) -> np.ndarray:
        return errors**2

    def fit_constant(self, y: np.ndarray, weights: np.ndarray) -> float:
        return float(y @ weights / (weights.sum() + 1e-300))


def compute_typical_error(loss: Loss, errors: np.ndarray, weights: np.ndarray) -> float:
    """Return the mean loss in the outcome's units: the RMSE, for squared loss."""
    return float(np.average(loss.compute_losses(errors), weights=weights) ** (1 / loss.degree))
