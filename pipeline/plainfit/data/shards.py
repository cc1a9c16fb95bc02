"""Splits a large dataset into independent shards: whole files, or Parquet row groups."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import read_metadata

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage
from plainfit.core.problems import PlainfitError, RunError
from plainfit.core.table import Block, Column, Table
from plainfit.data.column_reader import run_until_selected
from plainfit.data.dataset_reader import build_request, read_source
from plainfit.data.expressions.evaluation import infer_sql_type
from plainfit.data.expressions.parsing import depends_on_clock
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.registry import generate_jobs, read_data_file
from plainfit.data.request import Job, ReadRequest
from plainfit.data.source_files import DataFile, find_duplicates, list_data_files

# Sizes depend on the data alone, so that the size of a cluster never changes a result.
TARGET_SHARD_COUNT = 64
MIN_SHARD_BYTES = 4 * 2**20
MAX_TARGET_BYTES = 128 * 2**20
# A shard is held whole in memory.
MAX_SHARD_BYTES = 2**30


class ShardingError(Exception):
    """A sharded read might differ from a local read. The message gives the reason."""


@dataclass(frozen=True)
class Shard:
    file: DataFile
    file_state: tuple[int, int]  # the file's size and modification time
    size: int  # in bytes
    row_groups: Sequence[int] | None = None

    def check_unchanged(self, dataset: str) -> None:
        """A shard is read again if its worker dies, and must then be the same."""
        if not self.file.path.is_file() or _get_file_state(self.file.path) != self.file_state:
            raise RunError(
                ReadProblem.FILE_CHANGED(name=self.file.name, key=("datasets", dataset, "path"))
            )


@dataclass(frozen=True)
class ShardSummary:
    """A shard without its rows. `source_notes` are those of its notes that are not on columns."""

    file: DataFile
    table: Table
    source_notes: Sequence[CodedMessage]
    columns: Sequence[Column]
    sql_types: Sequence[str]
    # The optional columns of `table` in order of priority, each with its unreported notes.
    optional_notes: Mapping[str, Sequence[CodedMessage]]


@dataclass(frozen=True)
class ShardMapping:
    """Maps a shard's blocks to the merged table's row numbers and level codes."""

    row_offset: int
    codes: Mapping[str, np.ndarray]  # each ends with -1, for missing
    column_names: Sequence[str]  # a shard may have optional columns that the whole table lacks

    def apply(self, block: Block) -> Block:
        recoded = {name: codes[block[name]] for name, codes in self.codes.items()}
        columns = {name: block[name] for name in self.column_names}
        return Block(block.rows + self.row_offset, columns | recoded)


def plan_shards(dataset: Dataset) -> list[Shard]:
    """Empty for data that is small, or not in files."""
    data_files = list_data_files(dataset)
    shards_by_file = [_split_into_row_groups(file) for file in data_files]
    sizes = [shard.size for shards in shards_by_file for shard in shards]
    if sum(sizes) < 2 * MIN_SHARD_BYTES or len(sizes) < 2:
        return []
    if max(sizes) > MAX_SHARD_BYTES:
        raise ShardingError(f"one of its files or row groups is over {MAX_SHARD_BYTES // 2**30} GB")
    if find_duplicates(data_files):
        raise ShardingError("some of its files are identical")
    if depends_on_clock(dataset):
        raise ShardingError("every row must be judged by the same clock")
    target_bytes = min(max(sum(sizes) // TARGET_SHARD_COUNT, MIN_SHARD_BYTES), MAX_TARGET_BYTES)
    return [shard for shards in shards_by_file for shard in _combine_shards(shards, target_bytes)]


def _get_file_state(file: Path) -> tuple[int, int]:
    return file.stat().st_size, int(file.stat().st_mtime)


def _split_into_row_groups(file: DataFile) -> list[Shard]:
    file_shard = Shard(file, _get_file_state(file.path), file.path.stat().st_size)
    try:
        metadata = read_metadata(file.path)
    except (pa.ArrowException, OSError):
        return [file_shard]
    # Every cell takes up to eight bytes once it is read, regardless of compression.
    row_counts = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
    row_bytes = 8 * metadata.num_columns
    return [
        replace(file_shard, size=n * row_bytes, row_groups=[i])
        for i, n in enumerate(row_counts)
        if n
    ] or [file_shard]


def _combine_shards(shards: list[Shard], target_bytes: int) -> Iterator[Shard]:
    pending = shards[0]
    for shard in shards[1:]:
        if pending.size + shard.size > target_bytes:
            yield pending
            pending = shard
        else:
            groups = [*(pending.row_groups or ()), *(shard.row_groups or ())]
            pending = replace(pending, size=pending.size + shard.size, row_groups=groups)
    yield pending


def build_shard_request(
    name: str, dataset: Dataset, requested_columns: Collection[str] | None, keep_optional: bool
) -> ReadRequest:
    """The request for every shard. Its optional columns are selected as in a local read."""
    try:
        request = build_request(name, dataset, requested_columns, keep_optional)
        deque(run_until_selected(generate_jobs(request), request), maxlen=0)
    except PlainfitError:
        raise ShardingError("its first rows cannot be read") from None
    return request.copy_unread()


def read_shard(
    request: ReadRequest, requested_columns: Collection[str] | None, shard: Shard
) -> tuple[ShardSummary, list[Block]]:
    options = {"row_groups": shard.row_groups} if shard.row_groups else {}

    def read_file(shard_request: ReadRequest) -> Iterator[Job]:
        shard_request.source = shard.file.name
        return read_data_file(shard.file, shard_request, **options)

    result = read_source(request, requested_columns, read_file)
    summary = ShardSummary(
        shard.file,
        replace(result.table, parts=()),
        result.request.notes,
        [typed_column.column for typed_column in result.columns],
        [str(infer_sql_type(typed_column)) for typed_column in result.sql_inputs],
        {name: typed_column.notes for name, typed_column in result.optional_columns.items()},
    )
    return summary, list(result.table.iter_blocks())
