"""`spline()`: a natural cubic spline, in the truncated power basis."""

import numpy as np

from plainfit.design.transforms.protocols import State, Transform

KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)


class NaturalSpline(Transform):
    """Component 0 is the variable itself, so the other components hold all of the curvature."""

    min_distinct_values = len(KNOT_QUANTILES)

    def __init__(self, *knots: float) -> None:
        self.knots = knots

    @staticmethod
    def count_columns(arguments: tuple[int, ...]) -> int:
        return len(KNOT_QUANTILES) - 1

    @staticmethod
    def learn_state(values: np.ndarray, arguments: tuple[int, ...]) -> State:
        """Return the knots. If ties make two coincide, use the quantiles of the distinct values."""
        knots = np.quantile(values, KNOT_QUANTILES)
        if not np.diff(knots).all():
            knots = np.quantile(np.unique(values), KNOT_QUANTILES)
        return tuple(knots.tolist())

    def apply_in_place(self, values: np.ndarray, component: int) -> None:
        if component:
            first, (penultimate, last) = self.knots[component - 1], self.knots[-2:]
            width = last - self.knots[0]
            # Past the last knot the cubes cancel, so the linear tail is computed directly.
            tail_slope = 3 * (last - first) * (penultimate - first) / width**2
            tail = tail_slope * np.maximum(values - last, 0)
            outer, inner, ratio = self._compute_hinges(values, component)
            values[...] = width * (outer * outer * outer - ratio * inner * inner * inner) + tail

    def compute_derivatives(self, values: np.ndarray, component: int) -> np.ndarray:
        if not component:
            return np.ones_like(values)
        outer, inner, ratio = self._compute_hinges(values, component)
        return 3 * (outer * outer - ratio * inner * inner)

    def _compute_hinges(
        self, values: np.ndarray, component: int
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the hinges at the component's knot and the penultimate knot, and their ratio."""
        first, (penultimate, last) = self.knots[component - 1], self.knots[-2:]
        clipped, width = np.minimum(values, last), last - self.knots[0]
        outer, inner = (np.maximum(clipped - knot, 0) / width for knot in (first, penultimate))
        return outer, inner, (last - first) / (last - penultimate)
