"""The results of one config's run, and their serialization as results.json."""

from dataclasses import field
from datetime import datetime
from functools import cache

from pydantic import TypeAdapter

from plainfit.results.base import record
from plainfit.results.changes import Track
from plainfit.results.migrations import migrate_field_names
from plainfit.results.models import Model
from plainfit.results.variable_effects import Contrast, Scale
from plainfit.results.variables import Variable

FORMAT = 1


@record
class Dataset:
    name: str
    source: str = ""
    credit: str | None = None
    rows_read: int = 0
    rows_filtered: int = 0
    latest: datetime | None = None  # of the `time` column, or else of the files
    notes: tuple[str, ...] = ()
    file_sizes: dict[str, int] = field(default_factory=dict)  # of its text files, in bytes
    unterminated_files: tuple[str, ...] = ()  # text files with no final newline
    data_hash: str | None = None  # of the files' names and bytes


@record
class NestedTest:
    """An F test for linear models, and a likelihood-ratio test for the others."""

    smaller: str
    larger: str
    added: tuple[str, ...]
    test: str
    statistic: float
    df: int
    p_value: float
    clear: bool


@record
class HeterogeneityTest:
    """One contrast in every segment, with Cochran's Q test of their equality."""

    variable: str
    scale: Scale
    by_ratio: bool
    proportional: bool = False
    outcome_levels: tuple[str, ...] = ()
    contrasts: dict[str, Contrast]
    q: float
    p_value: float
    differs: bool  # after Holm's correction
    # The row-weighted mean of `contrasts`. It is clear only if it passes Holm's correction.
    average: Contrast | None = None

    @property
    def is_finding(self) -> bool:
        return self.differs or bool(self.average and self.average.clear)


@record
class SegmentComparison:
    model: str
    rows_unassigned: int  # with no value in the `by` column
    variables: tuple[Variable, ...] = ()  # the outcome and the predictors, over all segments
    heterogeneity_tests: tuple[HeterogeneityTest, ...]


@record
class AnalystNotes:
    """The config's `report.notes`."""

    headline: str | None = None
    summary: str | None = None
    recommendation: str | None = None


@record
class Results:
    format: int = FORMAT
    title: str
    created: datetime
    versions: dict[str, str] = field(default_factory=dict)
    config_hash: str = ""
    notes: AnalystNotes = field(default_factory=AnalystNotes)
    datasets: tuple[Dataset, ...] = ()
    models: tuple[Model, ...] = ()
    nested: tuple[NestedTest, ...] = ()
    segments: tuple[SegmentComparison, ...] = ()
    tracks: tuple[Track, ...] = ()

    @property
    def failed_models(self) -> list[Model]:
        return [model for model in self.models if model.status == "failed"]

    def get_track(self, model: Model) -> Track | None:
        return next((track for track in self.tracks if track.key == model.key), None)


@cache
def _get_adapter() -> TypeAdapter[Results]:
    return TypeAdapter(Results)


def serialize_results(results: Results) -> bytes:
    return _get_adapter().dump_json(results, indent=1)


def parse_results(content: bytes | str) -> Results:
    """Parse a results.json of any release. Raises ValueError if `content` is invalid."""
    return _get_adapter().validate_json(migrate_field_names(content, Results))
