"""Detects a totals row from the column sums, whatever its label."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import isclose

import numpy as np

from plainfit.data.chunks import ArrayLoader
from plainfit.data.context import TypedColumn
from plainfit.data.request import RowSpan

# The rows above may have been rounded for display, and their total not.
_TOLERANCE = 1e-3
_MIN_TERMS = 4
_MIN_CONCLUSIVE_TERMS = 10


def find_spans_with_totals(
    columns: Mapping[str, TypedColumn], spans: Sequence[RowSpan]
) -> list[int]:
    """The indices of the spans that end a file with the sum of its other rows."""
    spans_by_file = [
        list(span_indices)
        for _, span_indices in groupby(range(len(spans)), lambda i: spans[i].source)
    ]
    return [
        span_indices[-1]
        for span_indices in spans_by_file
        if _has_final_total(list(columns.values()), span_indices)
    ]


def _has_final_total(columns: Sequence[TypedColumn], span_indices: Sequence[int]) -> bool:
    last_blocks = [typed_column.loaders[span_indices[-1]]() for typed_column in columns]
    is_present = [
        bool(t.column.is_present(block[-1:])[0])
        for t, block in zip(columns, last_blocks, strict=True)
    ]
    numeric_indices = [
        i
        for i, typed_column in enumerate(columns)
        if typed_column.column.kind == "number" and is_present[i]
    ]
    # A total exceeds every other value in some column. This check avoids the sums for most files.
    if not any(
        abs(last_blocks[i][-1]) > np.fmax.reduce(abs(last_blocks[i][:-1]), initial=0)
        for i in numeric_indices
    ):
        return False
    term_counts = [
        _count_summed_terms([columns[i].loaders[span] for span in span_indices])
        for i in numeric_indices
    ]
    matching_counts = [count for count in term_counts if count >= _MIN_TERMS]
    is_conclusive = (
        len(matching_counts) > 1 or not all(is_present) or max(term_counts) >= _MIN_CONCLUSIVE_TERMS
    )
    return is_conclusive and 2 * len(matching_counts) >= len(numeric_indices)


@np.errstate(over="ignore", invalid="ignore")
def _count_summed_terms(loaders: Sequence[ArrayLoader]) -> int:
    """The number of nonzero values that sum to the last value, or 0 if the sum differs."""
    total, term_count = 0.0, 0
    for load in loaders:
        values = np.nan_to_num(load())
        total, term_count = total + values.sum(), term_count + int(np.count_nonzero(values))
    last = values[-1]
    return term_count - 1 if last and isclose(total - last, last, rel_tol=_TOLERANCE) else 0
