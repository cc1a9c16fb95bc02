"""The stored state for testing the next run's new rows, and the result of that test."""

from dataclasses import field
from datetime import datetime

from plainfit.results.base import record
from plainfit.results.questions.decomposition import Decomposition
from plainfit.results.variants import StoredFit

MIN_SHARE_ROWS = 20


@record
class Watermark:
    """The last usable `time` and `row` of the run at `run_time`; None if no longer known."""

    run_time: datetime
    time: float | None = None
    row: int | None = None  # in the row numbers of the run that stores it


@record
class Fingerprint:
    """Identifies a table's rows: by hashes of unique rows, or by a checksum if rows repeat."""

    row_hashes: dict[int, int] = field(default_factory=dict)  # by row number
    checksum: int | None = None


@record
class MonitoringState:
    family: str = ""
    fit: StoredFit | None = None  # of `raw`
    time_column: str | None = None
    watermarks: tuple[Watermark, ...] = ()  # oldest first
    fingerprint: Fingerprint | None = None
    # By variable: the number of independent rows whose mean would be as precise as its mean.
    effective_rows: dict[str, float] = field(default_factory=dict)
    # By variable: the factor by which dependence raises the variance of its coefficients above
    # that in the tables. The intercept's key is the outcome's name.
    variance_inflation: dict[str, float] = field(default_factory=dict)


@record
class Forecast:
    """The weighted mean outcome of some rows, against the last good run's prediction of it."""

    since: datetime  # the run after which the rows arrived
    rows: int
    run_count: int = 0  # the runs whose new rows these are; 0 if unknown
    whole_table: bool = False  # new rows are indistinguishable from old ones, or all are new
    outcome_levels: tuple[str, ...] = ()  # the levels whose share is compared
    actual: float
    expected: float
    p_value: float  # corrected for the windows and levels tested in this run
    material: bool  # the difference reaches `matters`, or its default
    notable: bool = False  # significant and material, which raises `drift`
    continues: bool = False  # not notable itself, but the last run's error persists
    decomposition: Decomposition | None = None  # of these rows against the earlier ones
    outcome_moved: bool = False  # the mean differs from the earlier rows', expected or not

    @property
    def reported_move(self) -> Decomposition | None:
        """`decomposition`, if it has a figure and the move or the error is worth reporting."""
        has_total = self.decomposition and self.decomposition.total is not None
        is_reported = self.notable or self.continues or self.outcome_moved
        return self.decomposition if has_total and is_reported else None

    @property
    def prediction_error(self) -> float:
        return self.actual - self.expected

    @property
    def is_batch(self) -> bool:
        """Whether it describes new rows, at least `MIN_SHARE_ROWS` if it compares a share."""
        return not self.whole_table and (not self.outcome_levels or self.rows >= MIN_SHARE_ROWS)
