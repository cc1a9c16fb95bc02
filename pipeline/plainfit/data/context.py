"""The dataset-wide state that type inference needs for each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from plainfit.config.schema import Dataset, Variable
from plainfit.core.messages import CodedMessage
from plainfit.core.problems import Problem, RunError
from plainfit.core.table import BlockStore, Column
from plainfit.data.cells import Cells
from plainfit.data.chunks import ArrayLoader, encode_chunk
from plainfit.data.inference.column_profile import ColumnProfile, StringPredicate
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.problem_codes import CellProblem
from plainfit.data.request import ReadRequest, RowSpan
from plainfit.data.text_formatting import normalize_name

_SAMPLE_ROWS = 10_000


class TextRereadRequired(Exception):
    """A column that was parsed on the numeric fast path must be read again as text."""


@dataclass(frozen=True, slots=True)
class TypedColumn:
    """A column after type inference, with one array loader for each span."""

    column: Column
    loaders: Sequence[ArrayLoader]
    notes: Sequence[CodedMessage] = ()
    has_huge_values: bool = False  # some reach `limits.PLACEHOLDER_MAGNITUDE`
    utc_loaders: Sequence[ArrayLoader] = ()  # for times with a zone, whose `loaders` are local


@dataclass
class ReadContext:
    request: ReadRequest
    store: BlockStore = field(default_factory=BlockStore)
    spans: list[RowSpan] = field(default_factory=list)
    profiles: dict[str, ColumnProfile] = field(default_factory=dict)
    # The first rows of every column, requested or not.
    sample_columns: Sequence[Cells] = ()
    may_have_totals: bool = False
    # The columns of `request.optional` that could be typed. They are never in `profiles`.
    optional_columns: dict[str, TypedColumn] = field(default_factory=dict)

    @property
    def dataset(self) -> Dataset:
        return self.request.dataset

    @cached_property
    def value_column_profiles(self) -> list[ColumnProfile]:
        """Profiles of the number and date columns, which resolve another column's ambiguity."""
        sampled = [
            ColumnProfile(
                [encode_chunk(cells.take(slice(_SAMPLE_ROWS)), self.dataset, BlockStore())]
            )
            for cells in self.sample_columns
            if cells.text is not None
        ]
        return [
            profile for profile in [*self.profiles.values(), *sampled] if profile.is_mostly_values
        ]

    def get_variable_config(self, name: str) -> Variable:
        variables = self.dataset.variables
        normalized_matches = (
            variable_config
            for other, variable_config in variables.items()
            if normalize_name(other) == normalize_name(name)
        )
        return variables.get(name) or next(normalized_matches, Variable())

    def build_cell_error(self, name: str, cell: tuple[int, int, str], problem: Problem) -> RunError:
        """`cell` is (chunk index, row, text). `problem` is a `CellProblem`."""
        chunk_index, row, text = cell
        span = self.spans[chunk_index]
        problem = problem.bind_parameters(row=span.format_row(row), name=name, cell=text)
        return self.request.build_error(replace(problem, location=span.format_location(row)))

    def build_type_mismatch_error(
        self,
        name: str,
        profile: ColumnProfile,
        predicate: StringPredicate,
        count: int,
        expected_type: str,
    ) -> RunError:
        count_suffix = f" (one of {count:,} such cells)" if count > 1 else ""
        return self.build_cell_error(
            name,
            profile.find_first_cell(predicate),
            CellProblem.STRAY_VALUE(expected_type=expected_type, count_suffix=count_suffix),
        )


def build_missing_notes(
    name: str, profile: ColumnProfile, marker_counts: dict[str, int]
) -> list[CodedMessage]:
    """The note on the non-empty cells that were read as missing, if there are any."""
    causes = [
        NoteClause.MISSING_MARKER(count=count, marker=marker)
        for marker, count in sorted(marker_counts.items())
    ]
    if configured_count := sum(chunk.declared_missing_count for chunk in profile.chunks):
        causes.append(NoteClause.CONFIGURED_MISSING(count=configured_count))
    if infinite_count := sum(chunk.infinite_count for chunk in profile.chunks):
        causes.append(NoteClause.INFINITE(count=infinite_count))
    total = sum(marker_counts.values()) + configured_count + infinite_count
    return [ReadNote.MISSING_VALUES(name=name, count=total, causes=causes)] if causes else []
