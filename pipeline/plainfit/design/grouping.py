"""Assigning rows to clusters: by the values of a column, or by consecutive intervals of time."""

from dataclasses import dataclass

import numpy as np

from plainfit.core.accumulators import ValueCounts, factorize_values
from plainfit.core.table import Block
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import ModelFrame, get_context_key, get_group_key

# Rows with a missing value are independent, so any partition of them into clusters is valid.
MAX_SINGLETON_CLUSTERS = 4_096
SINGLETON_BASE = -(2.0**52)


@dataclass(frozen=True, eq=False)
class Grouping:
    """`lower_bounds` holds each group's minimum value, or None if blocks already hold codes."""

    column: str | None
    group_count: int
    lower_bounds: np.ndarray | None = None
    is_interval: bool = False
    has_repeats: bool = True  # whether any value has more than one case

    def encode_groups(self, block: Block) -> np.ndarray:
        """Return each row's group code, from 0 to `group_count` - 1."""
        if self.lower_bounds is None:
            return block[get_group_key(self.column or "")]
        if self.is_interval:
            times = get_context_values(block, self.column)
            codes = np.searchsorted(self.lower_bounds[1:], times, side="right")
            return np.where(np.isnan(times), block.rows % self.group_count, codes)
        distinct, inverse = factorize_values(get_cluster_labels(block, self.column))
        return np.searchsorted(self.lower_bounds, distinct)[inverse]


def get_context_values(block: Block, column: str | None) -> np.ndarray:
    """Return a context column as floats, with NaN for missing. No `column` is all missing."""
    if column is None:
        return np.full(len(block), np.nan)
    values = block[get_context_key(column)]
    return values if values.dtype.kind == "f" else np.where(values < 0, np.nan, values)


def get_cluster_labels(block: Block, column: str | None) -> np.ndarray:
    values = get_context_values(block, column)
    return np.where(np.isnan(values), SINGLETON_BASE - block.rows % MAX_SINGLETON_CLUSTERS, values)


def group_by_column(frame: ModelFrame, column: str | None) -> Grouping:
    """Group by the values of `column`, or by source row if it is None."""
    if column and column in (frame.spec.cluster, *frame.spec.model.panel):
        count = frame.count_groups(column)
        return Grouping(column, count, has_repeats=count < frame.case_count)

    def count_labels(block: Block) -> ValueCounts:
        cases = np.ones(len(block)) * get_frequencies(block)
        return ValueCounts.from_values(get_cluster_labels(block, column), cases, np.inf)

    tally = frame.fold_blocks(count_labels)
    has_repeats = bool((tally.weights[tally.values > SINGLETON_BASE] > 1).any())
    return Grouping(column, len(tally.values), tally.values, has_repeats=has_repeats)


def group_by_interval(
    frame: ModelFrame, column: str, max_count: int, min_times: int = 1
) -> Grouping:
    """Split the distinct values of `column` into equal intervals of at least `min_times`."""
    times = np.unique(get_context_values(frame.subsample, column))
    times = times[~np.isnan(times)]
    count = max(min(max_count, len(times) // min_times), 1)
    return Grouping(column, count, times[np.arange(count) * len(times) // count], True)
