"""Detects numbers too large to fit, such as 1e99 as a placeholder for a missing value."""

from collections.abc import Iterator, Sequence

import numpy as np

from plainfit.core.problems import Problem
from plainfit.data import limits
from plainfit.data.chunks import ArrayLoader
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.problem_codes import CellProblem

# A huge value is a placeholder if it is this many times every ordinary value of its column.
_PLACEHOLDER_RATIO = 1e6


def find_huge_value(
    name: str, typed_column: TypedColumn, masks: Sequence[ArrayLoader] | None, context: ReadContext
) -> Problem | None:
    """The problem for the first oversized number in the rows that `masks` select."""
    if not typed_column.has_huge_values:
        return None

    def load_blocks() -> Iterator[np.ndarray]:
        for index, load in enumerate(typed_column.loaders):
            yield load() if masks is None else np.where(masks[index](), load(), np.nan)

    limit = limits.PLACEHOLDER_MAGNITUDE
    ordinary_maximum = max(
        magnitudes[magnitudes < limit].max(initial=0) for magnitudes in map(np.abs, load_blocks())
    )
    if not 0 < ordinary_maximum < limit / _PLACEHOLDER_RATIO:
        limit = limits.MAGNITUDE
    for index, values in enumerate(load_blocks()):
        if (is_huge := np.abs(values) >= limit).any():
            row = int(is_huge.argmax())
            return context.build_cell_error(
                name, (index, row, str(values[row])), CellProblem.HUGE_NUMBER(limit=limit)
            ).problems[0]
    return None
