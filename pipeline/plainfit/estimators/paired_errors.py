"""The held-out losses of a model's shapes, for paired comparisons."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PairedPredictionErrors:
    names: list[str]
    means: np.ndarray  # of each shape's losses
    products: np.ndarray  # the mean product of each pair of shapes' losses
    unit_count: int  # independent units: rows, or clusters
    scores: dict[str, float]  # each shape's mean loss, in the outcome's units
    degree: int  # of the loss

    def compute_difference_std_error(self, first: str, second: str) -> float:
        """Return the standard error of the difference between two shapes' `scores`."""
        a, b = self.names.index(first), self.names.index(second)
        square = self.products[a, a] + self.products[b, b] - 2 * self.products[a, b]
        variance = square - (self.means[a] - self.means[b]) ** 2
        # The difference of the mean losses is this multiple of the difference of their roots.
        multiple = sum(
            self.scores[first] ** k * self.scores[second] ** (self.degree - 1 - k)
            for k in range(self.degree)
        )
        return float(np.sqrt(max(variance, 0) / (self.unit_count - 1)) / multiple)
