"""Splitting and summing rows by integer group codes."""

import numpy as np


def split_indices(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the row indices of each of `count` groups."""
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def sum_by_group(values: np.ndarray, codes: np.ndarray, count: int = 0) -> np.ndarray:
    """Sum each row of `values`, of shape (columns, rows), to shape (columns, groups)."""
    return np.array([np.bincount(codes, column, count) for column in values])
