"""Mergeable statistics: a function of one block and an associative merge, run by `fold_parts`."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import scipy

from plainfit.core.table import Block, Part, RemoteParts

T = TypeVar("T")
# Each thread holds one block's design matrix, so more threads would exceed the memory bound.
MAX_THREADS = 8


def fold_parts(parts: Sequence[Part], function: Callable[[Block], T]) -> T:
    """Apply `function` to each of `parts` and merge the results, locally or on a cluster.

    Results are merged in the order of `parts`, so they do not depend on the number of workers.
    """
    if isinstance(parts, RemoteParts):
        return reduce(
            merge_accumulators,
            parts.summarize_parts(lambda blocks: reduce(merge_accumulators, map(function, blocks))),
        )
    if len(parts) == 1:
        return function(parts[0]())
    return reduce(merge_accumulators, _map_on_threads(parts, function))


def _map_on_threads(parts: Sequence[Part], function: Callable[[Block], T]) -> Iterator[T]:
    def process_part(part: Part) -> T:
        with np.errstate(all="ignore"):
            return function(part())

    thread_count = min(_count_cores(), MAX_THREADS)
    with ThreadPoolExecutor(thread_count) as pool:
        pending: deque[Future[T]] = deque()
        for part in parts:
            pending.append(pool.submit(process_part, part))
            if len(pending) > 2 * thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def merge_accumulators(left: Any, right: Any) -> Any:
    """Merge tuples and dicts entrywise, and other values with `+`. None is the identity."""
    if left is None or right is None:
        return right if left is None else left
    if isinstance(left, dict):
        return {key: merge_accumulators(left.get(key), right.get(key)) for key in left | right}
    if isinstance(left, tuple):
        return tuple(map(merge_accumulators, left, right))
    return left + right


@dataclass(frozen=True, slots=True)
class Moments:
    total_weight: float
    mean: float
    sum_of_squares: float  # of the deviations from `mean`
    minimum: float
    maximum: float

    @staticmethod
    def from_values(values: np.ndarray, weights: np.ndarray | None) -> "Moments":
        weight = len(values) if weights is None else weights.sum()
        shifted = values - values[0]
        offset = (shifted.sum() if weights is None else shifted @ weights) / weight
        shifted -= offset
        sum_of_squares = (shifted if weights is None else shifted * weights) @ shifted
        return Moments(weight, values[0] + offset, sum_of_squares, values.min(), values.max())

    def __add__(self, other: "Moments") -> "Moments":
        weight, delta = self.total_weight + other.total_weight, other.mean - self.mean
        return Moments(
            weight,
            self.mean + delta * other.total_weight / weight,
            self.sum_of_squares
            + other.sum_of_squares
            + delta**2 * self.total_weight * other.total_weight / weight,
            min(self.minimum, other.minimum),
            max(self.maximum, other.maximum),
        )


def factorize_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct values and each value's index among them.

    Integers in a small range are counted without a sort.
    """
    minimum = values.min()
    if values.max() - minimum < 8 * len(values):
        offsets = (values - minimum).astype(np.intp)
        if (offsets + minimum == values).all():
            is_observed = np.bincount(offsets) > 0
            return np.flatnonzero(is_observed).astype(values.dtype) + minimum, (
                np.cumsum(is_observed) - 1
            )[offsets]
    return np.unique(values, return_inverse=True)


@dataclass(frozen=True, slots=True)
class ValueCounts:
    """Row counts and weights of the sorted distinct values. Counting stops past `limit` values."""

    values: np.ndarray
    row_counts: np.ndarray
    weights: np.ndarray
    limit: float

    @property
    def is_complete(self) -> bool:
        return len(self.values) <= self.limit

    @staticmethod
    def from_values(
        values: np.ndarray, weights: np.ndarray, limit: float, row_counts: np.ndarray | None = None
    ) -> "ValueCounts":
        # The first rows of most continuous columns already exceed `limit`, which skips the count.
        if limit < len(values) and len(head := np.unique(values[: 4 * int(limit)])) > limit:
            return ValueCounts(head, head, head, limit)
        return ValueCounts._count_values(values, row_counts, weights, limit)

    @staticmethod
    def _count_values(
        values: np.ndarray, row_counts: np.ndarray | None, weights: np.ndarray, limit: float
    ) -> "ValueCounts":
        distinct, indices = factorize_values(values)
        return ValueCounts(
            distinct, np.bincount(indices, row_counts), np.bincount(indices, weights), limit
        )

    def __add__(self, other: "ValueCounts") -> "ValueCounts":
        if not (self.is_complete and other.is_complete):
            return other if self.is_complete else self
        return ValueCounts._count_values(
            np.concatenate([self.values, other.values]),
            np.concatenate([self.row_counts, other.row_counts]),
            np.concatenate([self.weights, other.weights]),
            self.limit,
        )


@dataclass(slots=True)
class GroupSums:
    """Column sums for `group_count` groups. A block stores only the groups that occur in it."""

    group_count: int
    groups: np.ndarray | None
    sums: np.ndarray  # (groups, columns)

    @staticmethod
    def from_codes(group_count: int, codes: np.ndarray, columns: np.ndarray) -> "GroupSums":
        groups, indices = factorize_values(codes)
        return GroupSums(
            group_count, groups, np.array([np.bincount(indices, column) for column in columns]).T
        )

    def to_dense(self) -> np.ndarray:
        if self.groups is not None:
            sums = np.zeros((self.group_count, self.sums.shape[1]))
            sums[self.groups] = self.sums
            self.groups, self.sums = None, sums
        return self.sums

    def __add__(self, other: "GroupSums") -> "GroupSums":
        # In place: copying every group for each block would cost more than the sums.
        self.to_dense()[slice(None) if other.groups is None else other.groups] += other.sums
        return self


@dataclass(frozen=True, slots=True)
class TopRows:
    """The `limit` rows with the highest `scores`."""

    block: Block
    scores: np.ndarray
    limit: int

    @staticmethod
    def from_block(block: Block, scores: np.ndarray, limit: int) -> "TopRows":
        indices = np.sort(np.argpartition(-scores, min(limit, len(scores) - 1))[:limit])
        return TopRows(block.take(indices), scores[indices], limit)

    def __add__(self, other: "TopRows") -> "TopRows":
        joined = Block.concatenate([self.block, other.block])
        return TopRows.from_block(joined, np.concatenate([self.scores, other.scores]), self.limit)


@dataclass(frozen=True, slots=True)
class TriangularFactor:
    """The square R of a QR factorisation: R'R is the columns' weighted cross-product."""

    r: np.ndarray

    def __add__(self, other: "TriangularFactor") -> "TriangularFactor":
        size = len(self.r)
        return TriangularFactor(scipy.linalg.lapack.dtpqrt(size, min(size, 32), self.r, other.r)[0])


def compute_triangular_factor(matrix: np.ndarray) -> np.ndarray:
    """Return the R of the QR factorisation of `matrix`, padded with zero rows to a square."""
    row_count, column_count = matrix.shape
    r = np.zeros((column_count, column_count))
    if row_count and column_count:
        packed = scipy.linalg.lapack.dgeqrt(min(row_count, column_count, 32), matrix)[0]
        r[:row_count] = np.triu(packed[:column_count])
    return r


def hash_row_numbers(rows: np.ndarray) -> np.ndarray:
    """Return a deterministic 64-bit hash of each row number (the SplitMix64 mixer)."""
    mixed = rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


@dataclass(frozen=True, slots=True)
class SortOrder:
    """Whether rows are sorted by their keys, the most significant first."""

    is_sorted: bool
    first: tuple[float, ...]
    last: tuple[float, ...]

    @staticmethod
    def from_keys(keys: Sequence[np.ndarray]) -> "SortOrder":
        is_decreasing = np.zeros(len(keys[0]) - 1, bool)
        for difference in map(np.diff, reversed(keys)):
            is_decreasing = np.where(difference == 0, is_decreasing, difference < 0)
        return SortOrder(
            not is_decreasing.any(), tuple(k[0] for k in keys), tuple(k[-1] for k in keys)
        )

    def __add__(self, other: "SortOrder") -> "SortOrder":
        is_sorted = self.is_sorted and other.is_sorted and self.last <= other.first
        return SortOrder(is_sorted, self.first, other.last)
