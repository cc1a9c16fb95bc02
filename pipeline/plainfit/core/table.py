"""Typed rows in blocks, kept in memory up to `MEMORY_BYTES` and then in a temporary file."""

import tempfile
import threading
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import IO, Literal, TypeVar

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.core.problems import Problem

T = TypeVar("T")
MEMORY_BYTES = 256 * 2**20
EPOCH = datetime(1970, 1, 1)
DATE_RANGE = (-719_162, 2_932_897)  # the years 1 and 10000, in days since 1970

# After an allocation of this size is freed, glibc reuses smaller ones instead of requesting new
# pages, which took a quarter of a large run's time. The array's pages are never accessed.
np.empty(31 * 2**20, np.uint8)


@dataclass(frozen=True, slots=True)
class Column:
    """Numbers are float64 and dates are float64 days since 1970, with NaN for missing.

    Text is int32 indices into `levels`, with -1 for missing. `label` and `level_labels` come from
    the source's metadata, as in SPSS files.
    """

    name: str
    kind: Literal["number", "text", "date"]
    levels: Sequence[str] = ()
    label: str | None = None
    level_labels: Mapping[str, str] = field(default_factory=dict)
    ordered: bool = False  # `levels` are in their natural order
    origin: float | None = None  # for years since a date: that date, in days since 1970
    is_duration: bool = False  # the values are durations, in days

    def is_present(self, values: np.ndarray) -> np.ndarray:
        return values >= 0 if self.kind == "text" else ~np.isnan(values)

    def format_level(self, value: float) -> str:
        """Format a stored value as a level name: `6`, `2.5`, `2024-01-31` or `north`."""
        if self.kind == "text":
            return self.levels[int(value)]
        if self.kind == "date":
            seconds = min(round(value * 86_400), DATE_RANGE[1] * 86_400 - 1)
            timestamp = EPOCH + timedelta(seconds=seconds)
            return timestamp.isoformat(" ").removesuffix(" 00:00:00")
        return repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True, slots=True)
class Block:
    """A batch of rows. `rows` holds their 1-based data row numbers in the source."""

    rows: np.ndarray
    columns: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def take(self, selector: np.ndarray | slice) -> "Block":
        return Block(self.rows[selector], {name: v[selector] for name, v in self.columns.items()})

    @staticmethod
    def concatenate(blocks: Sequence["Block"]) -> "Block":
        columns = {name: np.concatenate([b[name] for b in blocks]) for name in blocks[0].columns}
        return Block(np.concatenate([b.rows for b in blocks]), columns)


Part = Callable[[], Block]
BlockTransform = Callable[[Block], Block]


class RemoteParts(Sequence[Part]):
    """Parts stored on cluster workers. Calling a part fetches its rows."""

    @abstractmethod
    def map_blocks(self, transform: BlockTransform) -> "RemoteParts": ...

    @abstractmethod
    def summarize_parts(self, function: Callable[[Iterator[Block]], T]) -> Iterator[T]:
        """Apply `function` to each part's blocks on its worker, and yield results in part order."""


def map_parts(parts: Sequence[Part], transform: BlockTransform) -> Sequence[Part]:
    """Return parts that apply `transform` on every read."""
    if isinstance(parts, RemoteParts):
        return parts.map_blocks(transform)
    return [partial(lambda part: transform(part()), part) for part in parts]


class BlockStore:
    """Stores blocks for later passes. The spill file is unlinked, so a kill cannot leak it."""

    def __init__(self) -> None:
        self._byte_count = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def add_block(self, block: Block) -> Part:
        arrays = [block.rows, *block.columns.values()]
        names = list(block.columns)
        with self._lock:
            self._byte_count += sum(array.nbytes for array in arrays)
            if self._byte_count <= MEMORY_BYTES:
                return lambda: block
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            for array in arrays:
                self._file.write(np.ascontiguousarray(array).data)
        dtypes, row_count = [array.dtype for array in arrays], len(block)
        return lambda: self._load_block(offset, row_count, names, dtypes)

    def _load_block(
        self, offset: int, row_count: int, names: list[str], dtypes: list[np.dtype]
    ) -> Block:
        assert self._file is not None
        with self._lock:
            self._file.seek(offset)
            rows, *values = (
                np.frombuffer(self._file.read(row_count * t.itemsize), t) for t in dtypes
            )
        return Block(rows, dict(zip(names, values, strict=True)))


@dataclass(frozen=True, slots=True)
class TextFile:
    """Evidence of truncation: a missing final line end, and a size below the previous run's."""

    name: str  # relative to the directory that holds all of the dataset's files
    byte_count: int  # after decompression
    lacks_final_line_end: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    """A dataset after `derive` and `filter`, with metadata on how it was read."""

    columns: Mapping[str, Column]
    parts: Sequence[Part]
    rows_read: int  # before the filter
    rows_filtered: int = 0
    source: str = ""  # a file's name, or a database without its password
    notes: tuple[CodedMessage, ...] = ()  # on what was skipped, merged or converted
    header: tuple[str, ...] = ()  # all source columns, requested or not, and derived ones
    column_problems: Mapping[str, Problem] = field(default_factory=dict)  # type inference errors
    sheet: str | None = None  # the one that was read, if the workbook has several
    time_offset: float = 0.0  # of the `time` column's latest local clock from UTC, in days
    text_files: tuple[TextFile, ...] = ()

    def iter_blocks(self) -> Iterator[Block]:
        return (part() for part in self.parts)


def store_blocks(blocks: Iterable[Block]) -> list[Part]:
    store = BlockStore()
    return [store.add_block(block) for block in blocks if len(block)]
