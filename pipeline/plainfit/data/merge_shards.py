"""Merges shard summaries into one table, if their types match those of a local read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage
from plainfit.core.table import Column, Table
from plainfit.data import arrow_conversion, limits
from plainfit.data.cells import Cells
from plainfit.data.column_reader import read_columns
from plainfit.data.note_codes import ReadNote
from plainfit.data.request import Batch, Job, ReadRequest, RowSpan
from plainfit.data.shards import ShardingError, ShardMapping, ShardSummary

# Missing values may occur in only some shards. Any other column note must occur in all of them.
_MISSING_VALUE_CODES = {ReadNote.MISSING_VALUES, ReadNote.UNDEFINED_RESULTS, ReadNote.NULL_FILTER}
# These notes count the rows of one file, so they name it even if every file has the same note.
_SKIPPED_ROW_CODES = {
    ReadNote.SKIPPED_PREAMBLE,
    ReadNote.SKIPPED_DESCRIPTIONS,
    ReadNote.SKIPPED_ROWS,
    ReadNote.SKIPPED_TOTALS,
}


def merge_summaries(
    name: str, dataset: Dataset, shards: Sequence[ShardSummary]
) -> tuple[Table, list[ShardMapping | None]]:
    """The table without its parts, and each shard's mapping into it (None if it has no rows)."""
    shards = _drop_inconsistent_optional_columns(name, dataset, shards)
    _check_same_types(shards)
    for shard_columns in zip(*(shard.columns for shard in shards), strict=True):
        _check_levels(name, dataset, shard_columns)
    tables = [shard.table for shard in shards]
    columns = {
        key: replace(column, levels=_merge_levels([table.columns[key] for table in tables]))
        if column.kind == "text"
        else column
        for key, column in tables[0].columns.items()
    }
    merged_table = replace(
        tables[0],
        columns=columns,
        rows_read=sum(table.rows_read for table in tables),
        rows_filtered=sum(table.rows_filtered for table in tables),
        source=dataset.path.name if dataset.path else "",
        text_files=tuple(file for table in tables for file in table.text_files),
        notes=(*_merge_source_notes(shards), *_merge_column_notes(shards)),
    )
    if merged_table.rows_read == merged_table.rows_filtered:
        raise ShardingError("no row passes the filter")
    positions = {
        key: {level: i for i, level in enumerate(column.levels)}
        for key, column in columns.items()
        if column.kind == "text"
    }
    starts = accumulate((table.rows_read for table in tables), initial=0)
    return merged_table, [
        _build_mapping(*pair, positions) for pair in zip(tables, starts, strict=False)
    ]


def _build_mapping(
    table: Table, start: int, positions: dict[str, dict[str, int]]
) -> ShardMapping | None:
    if table.rows_read == table.rows_filtered:
        return None
    codes = {
        key: np.array(
            [*(level_indices[level] for level in table.columns[key].levels), -1], np.int32
        )
        for key, level_indices in positions.items()
    }
    return ShardMapping(start, codes, list(table.columns))


def _drop_inconsistent_optional_columns(
    name: str, dataset: Dataset, shards: Sequence[ShardSummary]
) -> list[ShardSummary]:
    optional_names = {key for shard in shards for key in shard.optional_notes}
    dropped = {key for key in optional_names if not _is_consistent(name, dataset, key, shards)}

    def drop_columns(table: Table) -> Table:
        return replace(table, columns={k: c for k, c in table.columns.items() if k not in dropped})

    return [replace(shard, table=drop_columns(shard.table)) for shard in shards]


def _is_consistent(name: str, dataset: Dataset, key: str, shards: Sequence[ShardSummary]) -> bool:
    """Whether all `shards` typed the optional column `key` alike, within the limit on levels."""
    if not all(key in shard.optional_notes for shard in shards):
        return False
    shard_columns = [shard.table.columns[key] for shard in shards]
    if any(replace(c, levels=()) != replace(shard_columns[0], levels=()) for c in shard_columns):
        return False
    if shard_columns[0].kind == "date":
        # The notes state the order of day and month.
        return len({_collect_conversions(shard.optional_notes[key]) for shard in shards}) == 1
    levels: set[str] = set()
    for column in shard_columns:
        levels.update(column.levels)
        if len(levels) > limits.OPTIONAL_LEVELS:
            return False
    try:
        _check_levels(name, dataset, shard_columns)
    except ShardingError:
        return False
    return True


def _check_same_types(shards: Sequence[ShardSummary]) -> None:
    def build_type_signature(shard: ShardSummary) -> tuple:
        conversions = _collect_conversions(_list_column_notes(shard))
        columns = [replace(column, levels=()) for column in shard.columns]
        return list(shard.table.columns), columns, shard.sql_types, conversions

    for shard in shards:
        if shard.table.column_problems:
            raise ShardingError(f"{shard.file.name} has a column that cannot be read by itself")
        if build_type_signature(shard) != build_type_signature(shards[0]):
            raise ShardingError(f"columns are written in another way in part of {shard.file.name}")


def _merge_levels(shard_columns: Sequence[Column]) -> list[str]:
    if shard_columns[0].ordered:
        if any(column.levels != shard_columns[0].levels for column in shard_columns):
            raise ShardingError(f"its parts hold different levels of {shard_columns[0].name!r}")
        return list(shard_columns[0].levels)
    return sorted({level for column in shard_columns for level in column.levels})


def _check_levels(name: str, dataset: Dataset, shard_columns: Sequence[Column]) -> None:
    """Check that the union of the shards' levels is still text, and that no levels merge."""
    levels, column = _merge_levels(shard_columns), shard_columns[0].name
    if len(levels) == len(shard_columns[0].levels):
        return

    def generate_jobs(request: ReadRequest) -> Iterator[Job]:
        cells = {column: Cells(text=arrow_conversion.build_string_array(levels))}
        yield partial(Batch, RowSpan("", range(len(levels))), cells)

    typed_column = read_columns(partial(ReadRequest, name, dataset, [column]), generate_jobs)[
        0
    ].get(column)
    if not typed_column or list(typed_column.column.levels) != levels:
        raise ShardingError(f"its parts spell the levels of {column!r} in different ways")


def _merge_source_notes(shards: Sequence[ShardSummary]) -> Iterator[CodedMessage]:
    files: dict[CodedMessage, dict[str, None]] = defaultdict(dict)
    for shard in shards:
        for note in shard.source_notes:
            files[note][shard.file.name] = None
    if (file_count := len({shard.file for shard in shards})) > 1:
        yield ReadNote.MULTIPLE_FILES(file_count=file_count)
    for note, file_names in files.items():
        is_common = len(file_names) == file_count and note.code not in _SKIPPED_ROW_CODES
        if is_common or "source" in note.parameters:
            yield note
        else:
            yield from (ReadNote.IN_FILE(source=name, note=note) for name in file_names)


def _list_column_notes(shard: ShardSummary) -> list[CodedMessage]:
    return [note for note in shard.table.notes if note not in shard.source_notes]


def _collect_conversions(notes: Iterable[CodedMessage]) -> frozenset[CodedMessage]:
    """The notes on which all shards must agree, with their counts set to 0."""
    return frozenset(_clear_counts(n) for n in notes if n.code not in _MISSING_VALUE_CODES)


def _merge_column_notes(shards: Sequence[ShardSummary]) -> list[CodedMessage]:
    groups = defaultdict(list)
    for shard in shards:
        for note in _list_column_notes(shard):
            groups[_clear_counts(note)].append(note)
    return [_reduce_counts(notes, sum) for notes in groups.values()]


def _clear_counts(note: CodedMessage) -> CodedMessage:
    return _reduce_counts([note], lambda counts: 0)


def _reduce_counts(values: Sequence[Any], reduce: Callable[[list[int]], int]) -> Any:
    """Merge notes that differ only in `count` parameters, including those of their clauses."""
    first = values[0]
    if isinstance(first, tuple):
        return tuple(_reduce_counts(items, reduce) for items in zip(*values, strict=True))
    if not isinstance(first, CodedMessage):
        return first
    by_name = {name: [note.parameters[name] for note in values] for name in first.parameters}
    return first.code(
        **{
            name: reduce(items) if name == "count" else _reduce_counts(items, reduce)
            for name, items in by_name.items()
        }
    )
