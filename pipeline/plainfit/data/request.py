"""The request that a reader receives, and the batches that it returns."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import ModuleType

import numpy as np

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage
from plainfit.core.problems import Problem, RunError
from plainfit.core.table import TextFile
from plainfit.data import limits
from plainfit.data.cells import Cells
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.optional.selection import OptionalColumns
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.text_formatting import clean_text, normalize_name

BLOCK_ROWS = 65_536


@dataclass(frozen=True, slots=True)
class RowSpan:
    """The location of rows in their source: line numbers of a text file, or else row numbers."""

    source: str
    numbers: range | np.ndarray
    unit: str = "row"

    def __len__(self) -> int:
        return len(self.numbers)

    def format_row(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]:,}"

    def format_location(self, row: int) -> str:
        return f"{self.source}:{self.numbers[row]}" if self.unit == "line" else self.source

    def take(self, rows: np.ndarray | slice) -> "RowSpan":
        numbers = self.numbers[rows] if isinstance(rows, slice) else np.asarray(self.numbers)[rows]
        return RowSpan(self.source, numbers, self.unit)


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive rows of the requested columns."""

    span: RowSpan
    columns: Mapping[str, Cells]
    # Every parsed column, requested or not, as evidence of the file's number and date formats.
    parsed_columns: Sequence[Cells] = ()
    notes: Sequence[CodedMessage] = ()
    # The numbers of the non-data rows, by kind.
    skipped_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Whether the source is a text file or a sheet, whose last row may be a total.
    may_have_totals: bool = False
    # Whether there is no evidence that the point in 1.234 is a thousands separator.
    assume_decimal_point: bool = False
    # The cells of the columns in `ReadRequest.optional`.
    optional_columns: Mapping[str, Cells] = field(default_factory=dict)
    hidden_count: int = 0  # the number of rows that the sheet hides
    # The columns that these rows make unusable.
    column_problems: Mapping[str, Problem] = field(default_factory=dict)


# A reader yields jobs, so that parsing can run on a thread pool.
Job = Callable[[], Batch]


@dataclass
class ReadRequest:
    """The parameters of one read of a dataset, and the metadata that readers record during it."""

    name: str
    dataset: Dataset
    requested_columns: Collection[str] | None
    read_all_columns: bool = False
    optional: OptionalColumns = field(default_factory=lambda: OptionalColumns(selected={}))
    sheet_hints: Collection[str] = ()
    source: str = ""
    sheet: str | None = None
    text_files: dict[str, TextFile] = field(default_factory=dict)
    # The current file's `key=value` directories, and the values that `resolve_columns` matched.
    partition: Mapping[str, str] = field(default_factory=dict)
    partition_values: Mapping[str, str] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)
    delimiters: set[str] = field(default_factory=set)
    labels: dict[str, str] = field(default_factory=dict)
    level_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    column_problems: dict[str, Problem] = field(default_factory=dict)
    notes: list[CodedMessage] = field(default_factory=list)
    _first_source: str = ""
    _first_source_columns: Collection[str] = ()

    def copy_unread(self) -> "ReadRequest":
        """A request for the same columns, without the state that readers have recorded."""
        optional = replace(self.optional, dropped_names=frozenset())
        return ReadRequest(
            self.name,
            self.dataset,
            self.requested_columns,
            self.read_all_columns,
            optional,
            self.sheet_hints,
        )

    def locate_problem(self, problem: Problem, *key: str) -> Problem:
        """Attribute `problem` to `key` of the dataset. Default: its `path` or `url`."""
        key = key or ("path" if self.dataset.url is None else "url",)
        return replace(problem, key=("datasets", self.name, *key))

    def build_error(self, problem: Problem, *key: str) -> RunError:
        return RunError(self.locate_problem(problem, *key))

    def import_driver(self, module: str, extra: str) -> ModuleType:
        try:
            return importlib.import_module(module)
        except ImportError:
            raise self.build_error(ReadProblem.MISSING_DRIVER(module=module, extra=extra)) from None

    def check_width(self, column_count: int, source: str) -> None:
        if column_count > limits.COLUMNS:
            raise self.build_error(
                ReadProblem.TOO_MANY_COLUMNS(
                    column_count=column_count, limit=limits.COLUMNS, location=source
                )
            )

    def resolve_columns(self, header_names: Sequence[str], source: str) -> dict[str, int]:
        """The index of each requested column in `header_names`. Unnamed columns are never read."""
        self.check_width(len(header_names), source)
        header_keys = set(map(normalize_name, header_names)) if self.partition else ()
        partition_keys = [key for key in self.partition if normalize_name(key) not in header_keys]
        names = [clean_text(header_name) for header_name in (*header_names, *partition_keys)]
        if not self._first_source:
            self.header = list(dict.fromkeys(filter(None, names)))
        exact_indices, normalized_indices = defaultdict(list), defaultdict(list)
        for position, name in enumerate(names):
            exact_indices[name].append(position)
            normalized_indices[normalize_name(name)].append(position)
        column_indices = {}
        for name in self._list_requested_names():
            matches = exact_indices.get(clean_text(name)) or normalized_indices.get(
                normalize_name(name), []
            )
            if len(matches) > 1:
                self._record_problem(
                    name, ReadProblem.DUPLICATE_COLUMN(count=len(matches), name=name), source
                )
            elif matches:
                column_indices[name] = matches[0]
        if not self._first_source:
            self._first_source, self._first_source_columns = source, column_indices
            self._add_rename_note(
                {name: names[position] for name, position in column_indices.items()}
            )
        for name in column_indices.keys() ^ set(self._first_source_columns):
            source_with, source_without = (source, self._first_source)[
                :: 1 if name in column_indices else -1
            ]
            self._record_problem(
                name,
                ReadProblem.COLUMN_MISSING_IN_FILE(
                    source_with=source_with, name=name, source_without=source_without
                ),
                source_without,
            )
        self.partition_values = {
            name: self.partition[partition_keys[index - len(header_names)]]
            for name, index in column_indices.items()
            if index >= len(header_names)
        }
        return {name: index for name, index in column_indices.items() if index < len(header_names)}

    def _list_requested_names(self) -> list[str]:
        requested_columns = [name for name in self.requested_columns or () if clean_text(name)]
        return (
            list(dict.fromkeys([*self.header, *requested_columns]))
            if self.read_all_columns
            else requested_columns
        )

    def _record_problem(self, name: str, problem: Problem, source: str) -> None:
        self.column_problems.setdefault(
            name, self.locate_problem(replace(problem, location=source))
        )

    def _add_rename_note(self, header_names: Mapping[str, str]) -> None:
        pairs = [
            NoteClause.READ_AS(text=text, name=name)
            for name, text in header_names.items()
            if text != name
        ]
        if pairs:
            self.notes.append(ReadNote.MATCHED_NAMES(count=len(pairs), pairs=pairs))
