"""The lasso on a Gram matrix, by an active-set method that gives exact zeros."""

import numpy as np

# Keeps the system solvable where a training fold has constant or collinear columns.
DIAGONAL_JITTER = 1e-12
OPTIMALITY_TOLERANCE = 1e-10
MAX_ITERATIONS = 1_000
PATH_LENGTH = 60
# The smallest penalty is this share of the noise level, within these ratios to the largest.
NOISE_SHARE, PENALTY_RATIO_BOUNDS = 0.01, (1e-9, 1e-3)


def build_penalty_grid(covariances: np.ndarray, noise_level: float) -> np.ndarray:
    """Return decreasing penalties, from the smallest one at which every slope is zero.

    `noise_level` is the standard error of an element of `covariances`.
    """
    largest = np.abs(covariances).max() or 1.0
    ratio = np.clip(NOISE_SHARE * noise_level / largest, *PENALTY_RATIO_BOUNDS)
    return largest * np.geomspace(1, ratio, PATH_LENGTH)


def solve_lasso_path(
    gram: np.ndarray, covariances: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Minimize b'Gb / 2 - c'b + penalty × Σ|b| for each of the decreasing `penalties`.

    `gram` is Z'Z / n and `covariances` is Z'y / n. The result has shape (penalties, columns).
    Raise `LinAlgError` if a solution does not converge.
    """
    gram = gram + DIAGONAL_JITTER * np.eye(len(gram))
    path = np.zeros((len(penalties) + 1, len(gram)))
    for index, penalty in enumerate(penalties):
        path[index + 1] = _solve_lasso(gram, covariances, penalty, path[index])
    return path[1:]


def _solve_lasso(
    gram: np.ndarray, covariances: np.ndarray, penalty: float, slopes: np.ndarray
) -> np.ndarray:
    """Start at `slopes`, and activate the columns that violate optimality until none does."""
    signs = np.sign(slopes)
    threshold = penalty + OPTIMALITY_TOLERANCE * np.abs(covariances).max()
    for _ in range(MAX_ITERATIONS):
        slopes = _minimize_with_signs(gram, covariances - penalty * signs, signs, slopes)
        gradient = covariances - gram @ slopes
        is_violated = (slopes == 0) & (np.abs(gradient) > threshold)
        if not is_violated.any():
            return slopes
        signs = np.sign(np.where(is_violated, gradient, slopes))
    raise np.linalg.LinAlgError(f"the lasso did not converge at penalty={penalty}")


def _minimize_with_signs(
    gram: np.ndarray, right_side: np.ndarray, signs: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """Move toward the minimizer under `signs`, and deactivate each slope that reaches zero."""
    active, slopes = np.flatnonzero(signs), slopes.copy()
    while len(active):
        start = slopes[active]
        target = np.linalg.solve(gram[np.ix_(active, active)], right_side[active])
        is_crossing = target * signs[active] < 0
        if not is_crossing.any():
            slopes[active] = target
            break
        fractions = np.full(len(active), np.inf)
        fractions[is_crossing] = start[is_crossing] / (start - target)[is_crossing]
        is_kept = fractions > fractions.min()
        slopes[active] = np.where(is_kept, start + fractions.min() * (target - start), 0)
        active = active[is_kept]
    return slopes
