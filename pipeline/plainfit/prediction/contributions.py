"""Splits each prediction's difference from that of the average case among the predictors.

The split is the Shapley value on the scale of the linear predictor, where it has a closed form.
The link's average slope between the two predictions converts it to the outcome's units.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from plainfit.core.table import Block
from plainfit.core.terms import Term
from plainfit.estimators.stored_model import StoredModel
from plainfit.results.variables import Variable

# Maps linear predictors, of shape (predictors, rows), to each row's prediction.
Response = Callable[[np.ndarray], np.ndarray]
DIFFERENCE_STEP = 1e-6
LINK_NODE_COUNT = 8  # of the quadrature over a link with several linear predictors


class ContributionSplitter:
    """The average case has each number at its mean, and each level's indicator at its share."""

    def __init__(self, fit: StoredModel, variables: Sequence[Variable]) -> None:
        self.fit, self.variables = fit, {variable.name: variable for variable in variables}
        # A part is the factors of one variable in a column. A column is the product of its parts.
        part_indices: dict[Term, int] = {}
        groups = defaultdict(list)
        for index, column in enumerate(fit.record.columns):
            names = tuple(dict.fromkeys(factor.variable for factor in column))
            parts = (tuple(f for f in column if f.variable == name) for name in names)
            groups[names].append(
                [index, *(part_indices.setdefault(p, len(part_indices)) for p in parts)]
            )
        self._parts = list(part_indices)
        # By the variables of some columns: the column indices, then each variable's part indices.
        self._groups = {names: np.array(rows).T for names, rows in groups.items()}
        self._averages = self._compute_average_parts()

    def _compute_average_parts(self) -> np.ndarray:
        means = {
            n: v.distribution.mean if v.distribution else -1 for n, v in self.variables.items()
        }
        averages = self.fit.basis.build_matrix(self._parts, means, 1).to_dense()
        shares = {
            (n, level.name): level.share for n, v in self.variables.items() for level in v.levels
        }
        for average, (factor, *_) in zip(averages, self._parts, strict=True):
            if factor.level is not None:
                average[:] = shares[factor.variable, factor.level]
        return averages

    def split_linear_predictor(self, block: Block) -> np.ndarray:
        """Return the Shapley values, of shape (variables, linear predictors, rows)."""
        fit, positions = self.fit, {name: index for index, name in enumerate(self.variables)}
        matrix = fit.basis.build_matrix(self._parts, block.columns, len(block)).to_dense()
        deviations = matrix - self._averages
        values = np.zeros((len(positions), len(fit.coefficients), len(block)))
        for names, (columns, *parts) in self._groups.items():
            # A product's Shapley values are its derivatives, averaged along the straight path.
            for position, weight in _get_quadrature(len(names) // 2 + 1):
                for name, own in zip(names, parts, strict=True):
                    products = deviations[own]
                    for other in (indices for indices in parts if indices is not own):
                        products *= self._averages[other] + position * deviations[other]
                    values[positions[name]] += weight * fit.coefficients[:, columns] @ products
        return values


def convert_contributions(
    values: np.ndarray, linear_predictor: np.ndarray, predict: Response
) -> tuple[np.ndarray, np.ndarray]:
    """Return the average case's prediction, and `values` in its units as (variables, rows)."""
    step = values.sum(axis=0)
    start, count = linear_predictor - step, len(step)
    baseline, slopes = predict(start), np.zeros_like(step)
    for position, weight in _get_quadrature(LINK_NODE_COUNT if count > 1 else 1):
        point = start + position * step
        shift = DIFFERENCE_STEP * np.maximum(np.abs(point).max(axis=0), 1)
        for slope, axis in zip(slopes, np.eye(count)[:, :, None] * shift, strict=True):
            slope += weight * (predict(point + axis) - predict(point - axis)) / (2 * shift)
    # Correcting the slope along the path makes the sum exact, unless the path has no length.
    remainder = predict(linear_predictor) - baseline - (slopes * step).sum(axis=0)
    squared_length = (step**2).sum(axis=0)
    has_length = squared_length > (DIFFERENCE_STEP * np.abs(values).max(axis=(0, 1))) ** 2
    slopes += step * np.divide(
        remainder, squared_length, np.zeros_like(remainder), where=has_length
    )
    return baseline, (values * slopes).sum(axis=1)


def _get_quadrature(count: int) -> list[tuple[float, float]]:
    """Return the Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))
