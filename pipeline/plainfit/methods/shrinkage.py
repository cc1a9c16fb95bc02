"""Ridge, principal components and the conjugate posterior, from one singular value decomposition.

Each multiplies the least-squares coefficient of each principal direction by a shrinkage factor.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

PRIOR_SD = 2.5


@dataclass(frozen=True)
class SpectralDecomposition:
    """Least squares on z-scored columns, in their principal directions."""

    singular_values: np.ndarray
    directions: np.ndarray  # (components, columns)
    projected_outcome: np.ndarray  # the centered outcome on each component
    rss: float
    case_count: int

    def compute_coefficients(self, shrinkage_factors: np.ndarray) -> np.ndarray:
        return (shrinkage_factors * self.projected_outcome / self.singular_values) @ self.directions

    def compute_rss(self, shrinkage_factors: np.ndarray) -> float:
        return self.rss + float((((1 - shrinkage_factors) * self.projected_outcome) ** 2).sum())

    def compute_gcv(self, shrinkage_factors: np.ndarray) -> float:
        return (
            self.compute_rss(shrinkage_factors)
            / (self.case_count - 1 - shrinkage_factors.sum()) ** 2
        )

    def compute_ridge_factors(self, penalty: float) -> np.ndarray:
        return self.singular_values**2 / (self.singular_values**2 + penalty)


@dataclass(frozen=True)
class ShrinkageSolution:
    """A fit on z-scored columns. Only a posterior has a `covariance_factor` F: `variance` × FF'."""

    shrinkage_factors: np.ndarray
    settings: dict[str, float]
    covariance_factor: np.ndarray | None = None
    variance: float = 0.0
    path: tuple[np.ndarray, np.ndarray] | None = None  # penalties, and coefficients at each
    components: int | None = None
    is_prior_dominant: bool = False


def solve_ridge(
    decomposition: SpectralDecomposition, options: Mapping[str, Any]
) -> ShrinkageSolution:
    def compute_log_gcv_ratio(log_penalty: float) -> float:
        """Return log(GCV / least-squares GCV), which is more precise than the GCV itself."""
        removed_fractions = 1 / (1 + eigenvalues / np.exp(log_penalty))
        relative_rss_increase = (
            (removed_fractions * decomposition.projected_outcome) ** 2
        ).sum() / max(decomposition.rss, 1e-300)
        return np.log1p(relative_rss_increase) - 2 * np.log1p(
            removed_fractions.sum() / (decomposition.case_count - 1 - len(removed_fractions))
        )

    eigenvalues = decomposition.singular_values**2
    penalty = options.get("penalty")
    if penalty is None:
        grid = np.linspace(np.log(eigenvalues[-1]) - 18, np.log(eigenvalues[0]) + 9, 200)
        # Grid refinement takes a few milliseconds; importing an optimizer takes about 0.3 s.
        while grid[-1] - grid[0] > 1e-8:
            best_index = int(np.argmin([compute_log_gcv_ratio(point) for point in grid]))
            grid = np.linspace(
                grid[max(best_index - 1, 0)], grid[min(best_index + 1, len(grid) - 1)], 11
            )
        penalty = float(np.exp(grid.mean()))
    low, high = eigenvalues[-1] / 100, eigenvalues[0] * 100
    penalties = np.geomspace(min(low, penalty or low), max(high, penalty), 40)
    path = np.array(
        [
            decomposition.compute_coefficients(decomposition.compute_ridge_factors(path_penalty))
            for path_penalty in penalties
        ]
    )
    return ShrinkageSolution(
        decomposition.compute_ridge_factors(penalty), {"penalty": penalty}, path=(penalties, path)
    )


def solve_principal_components(
    decomposition: SpectralDecomposition, options: Mapping[str, Any]
) -> ShrinkageSolution:
    component_masks = np.tri(len(decomposition.singular_values))
    component_count = options.get("components") or 1 + int(
        np.argmin(
            [decomposition.compute_gcv(shrinkage_factors) for shrinkage_factors in component_masks]
        )
    )
    component_count = min(component_count, len(component_masks))
    return ShrinkageSolution(
        component_masks[component_count - 1],
        {"components": component_count},
        components=component_count,
    )


def solve_posterior(
    decomposition: SpectralDecomposition, options: Mapping[str, Any]
) -> ShrinkageSolution:
    precision = PRIOR_SD**-2
    shrinkage_factors = decomposition.compute_ridge_factors(precision)
    prior_sum_of_squares = precision * float(
        (decomposition.compute_coefficients(shrinkage_factors) ** 2).sum()
    )
    rss = decomposition.compute_rss(shrinkage_factors)
    return ShrinkageSolution(
        shrinkage_factors,
        {"prior_sd": PRIOR_SD},
        covariance_factor=decomposition.directions.T
        / np.sqrt(decomposition.singular_values**2 + precision),
        variance=(rss + prior_sum_of_squares) / (decomposition.case_count - 1),
        is_prior_dominant=prior_sum_of_squares > rss / 10,
    )
