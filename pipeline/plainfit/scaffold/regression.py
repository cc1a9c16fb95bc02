"""Least-squares statistics on sampled rows, by which columns are compared."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from plainfit.scaffold.profiles import ColumnProfile

RIDGE = 1e-11
TRANSFORM_TOLERANCE = 1e-5


def build_design(profiles: Sequence[ColumnProfile], rows: np.ndarray) -> np.ndarray:
    """Return standardized design columns for the mask `rows`, with 0 for a missing value."""
    return np.hstack([build_columns(profile, rows) for profile in profiles])


def build_columns(profile: ColumnProfile, rows: np.ndarray) -> np.ndarray:
    present = profile.present[rows]
    if profile.is_categorical:
        columns = build_dummies(profile.codes[rows][present])
    else:
        columns = profile.values[rows][present, None]
    filled = np.zeros((len(present), columns.shape[1]))
    filled[present] = standardize_columns(columns)
    return filled


def build_dummies(codes: np.ndarray) -> np.ndarray:
    """Return an indicator for each code but the most frequent."""
    distinct, counts = np.unique(codes, return_counts=True)
    return (codes[:, None] == distinct[np.argsort(-counts, kind="stable")[1:]]).astype(float)


def compute_ranks(values: np.ndarray) -> np.ndarray:
    """Return midranks, as one column."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[codes, None]


def standardize_columns(columns: np.ndarray) -> np.ndarray:
    """Center each column and scale it to unit norm. A constant column becomes zeros."""
    if not len(columns):
        return columns
    # Scaling first avoids overflow, and subtracting a row makes a constant column exactly zero.
    scaled = columns / np.maximum(abs(columns).max(axis=0), 1e-300)
    scaled -= scaled[0].copy()
    scaled -= scaled.mean(axis=0)
    return scaled / np.maximum(np.sqrt(np.einsum("ij,ij->j", scaled, scaled)), 1e-300)


def solve_least_squares(responses: np.ndarray, design: np.ndarray) -> np.ndarray:
    gram = design.T @ design + RIDGE * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ responses)


def compute_r_squared(responses: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Return the R² of each column of `responses`. Both arguments are standardized."""
    return ((design.T @ responses) * solve_least_squares(responses, design)).sum(axis=0)


def find_transform(source: np.ndarray, target: np.ndarray) -> str | None:
    """Return the name of the function of `source` that gives `target`, up to its units."""
    with np.errstate(all="ignore"):
        transforms = {
            "logarithm": np.log(source if source.min() > 0 else source + 1),
            "square": source**2,
            "cube": source**3,
            "reciprocal": 1 / source,
        }
    response = standardize_columns(target[:, None])
    linear_error = 1 - compute_r_squared(response, standardize_columns(source[:, None]))[0]
    for name, values in transforms.items():
        if np.isfinite(values).all():
            error = 1 - compute_r_squared(response, standardize_columns(values[:, None]))[0]
            if error < min(TRANSFORM_TOLERANCE, linear_error / 100):
                return name
    return None


def compute_tolerances(blocks: list[np.ndarray]) -> list[tuple[float, float]]:
    """Return, for each block of standardized columns, the range of its tolerance.

    The tolerance of a combination of a block's columns is the share of its variance that the other
    blocks leave unexplained: 1 / VIF.
    """
    design = np.hstack(blocks)
    gram = design.T @ design + RIDGE * np.eye(design.shape[1])
    inverse = np.linalg.inv(gram)
    ranges = []
    for end, block in zip(accumulate(columns.shape[1] for columns in blocks), blocks, strict=True):
        indices = slice(end - block.shape[1], end)
        factor = np.linalg.cholesky(gram[indices, indices])
        inflation = np.linalg.eigvalsh(factor.T @ inverse[indices, indices] @ factor).clip(1)
        ranges.append((float(1 / inflation.max()), float(1 / inflation.min())))
    return ranges
