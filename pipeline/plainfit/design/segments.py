"""Splitting a table's rows by the `by` column, in one pass."""

import numpy as np

from plainfit.core.table import Block, BlockStore, Part
from plainfit.design.model_frame import ModelFrame
from plainfit.design.variable_profile import VariableProfile

# Rows are buffered up to this count, so that small segments get few, large blocks.
MAX_BUFFERED_ROWS = 500_000


def split_segments(pooled: ModelFrame, by: VariableProfile) -> dict[str, list[Part]]:
    """Return the rows of each level of `by`, including unusable ones. Other rows are dropped."""
    names = list(
        filter(
            None,
            {*pooled.spec.required_columns, *pooled.spec.question_columns, *pooled.context_columns},
        )
    )
    parts: dict[str, list[Part]] = {level: [] for level in by.levels}
    store = BlockStore()
    buffered_blocks: list[Block] = []
    for part_number, part in enumerate(pooled.source, start=1):
        block = part()
        has_level = np.isin(block[by.column.name], by.values)
        buffered_blocks.append(
            Block(block.rows, {name: block[name] for name in names}).take(has_level)
        )
        if part_number == len(pooled.source) or sum(map(len, buffered_blocks)) > MAX_BUFFERED_ROWS:
            joined, buffered_blocks = Block.concatenate(buffered_blocks), []
            codes = by.encode_levels(joined[by.column.name])
            order = np.argsort(codes, kind="stable")
            ends = np.cumsum(np.bincount(codes, minlength=len(by.levels)))
            for level, rows in zip(by.levels, np.split(order, ends[:-1]), strict=True):
                if len(rows):
                    parts[level].append(store.add_block(joined.take(rows)))
    return parts
