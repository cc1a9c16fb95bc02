"""Drops the optional columns that the whole table shows to be constant or unique."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plainfit.core.table import Block, Column, RemoteParts, Table, map_parts
from plainfit.data.optional.selection import MAX_DISTINCT_SHARE, apply_column_limit

_SAMPLED_ROWS = 20_000
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class _ValueSample:
    """One column of one block. Sampling is by value: it has all rows of a value or none."""

    minimum: float
    maximum: float
    distinct_values: np.ndarray
    row_count: int


def prune_optional_columns(table: Table, optional_names: Sequence[str]) -> Table:
    """`optional_names` are in order of priority. At most `limits.OPTIONAL_COLUMNS` remain."""
    columns = {name: table.columns[name] for name in optional_names if name in table.columns}
    if not columns:
        return table
    share = _SAMPLED_ROWS / (table.rows_read - table.rows_filtered)
    sample_blocks = partial(_sample_blocks, columns, share)
    if isinstance(table.parts, RemoteParts):
        samples = [pair for pairs in table.parts.summarize_parts(sample_blocks) for pair in pairs]
    else:
        samples = sample_blocks(table.iter_blocks())
    retained = apply_column_limit(
        {
            name: column.kind
            for name, column in columns.items()
            if _is_informative(column, [sample for key, sample in samples if key == name])
        }
    )
    if len(retained) == len(columns):
        return table
    remaining = {n: c for n, c in table.columns.items() if n in retained or n not in columns}
    parts = map_parts(table.parts, partial(_select_columns, list(remaining)))
    return replace(table, columns=remaining, parts=parts)


def _select_columns(names: Collection[str], block: Block) -> Block:
    return Block(block.rows, {name: block[name] for name in names})


def _sample_blocks(
    columns: Mapping[str, Column], share: float, blocks: Iterable[Block]
) -> list[tuple[str, _ValueSample]]:
    return [pair for block in blocks for pair in _sample_block(columns, share, block)]


def _sample_block(
    columns: Mapping[str, Column], share: float, block: Block
) -> Iterator[tuple[str, _ValueSample]]:
    for name, column in columns.items():
        values = block[name][column.is_present(block[name])]
        if len(values):
            hashes = values.astype(np.int64).view(np.uint64) * _HASH_MULTIPLIER
            sampled = values[hashes <= share * 2.0**64]
            yield name, _ValueSample(values.min(), values.max(), np.unique(sampled), len(sampled))


def _is_informative(column: Column, samples: Sequence[_ValueSample]) -> bool:
    """A column with few distinct values may have none sampled, and then counts as repeated."""
    if not samples or min(s.minimum for s in samples) == max(s.maximum for s in samples):
        return False
    distinct_count = len(np.unique(np.concatenate([s.distinct_values for s in samples])))
    row_count = sum(sample.row_count for sample in samples)
    return column.kind == "date" or distinct_count <= MAX_DISTINCT_SHARE * row_count
