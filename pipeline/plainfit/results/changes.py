"""A model's changes since earlier runs, and the state that the next run compares with."""

from dataclasses import field
from datetime import datetime
from typing import Literal

from plainfit.results.base import record
from plainfit.results.monitoring import Forecast, MonitoringState
from plainfit.results.questions.decomposition import Decomposition
from plainfit.results.questions.experiment import Experiment
from plainfit.results.standard_errors import StandardErrorSpec
from plainfit.results.variable_effects import Contrast, Interval, VariableEffect
from plainfit.results.variables import Variable


@record
class TermChange:
    """`previous` is from the last good run. `notable` is measured from `baseline`."""

    term: str
    previous: float | None
    current: float | None
    baseline: float | None = None
    notable: bool = False


@record
class EffectChange:
    """A notable change in the effect of `variable`, with a representative contrast, if any."""

    variable: str
    baseline: Contrast | None = None
    current: Contrast | None = None


@record
class InputShift:
    """A change in the distribution of `variable`.

    `baseline` and `current` are means for `mean`, shares of `level` for `share`, and SDs for
    `units`. For `new_rows`, `current` is the mean of the added rows, and `baseline` is the
    previous bound that it exceeds.
    """

    variable: str
    kind: Literal["units", "new_rows", "mean", "share"]
    baseline: float
    current: float
    level: str | None = None


@record
class LevelChange:
    """The levels of `variable` that were added or removed, by label."""

    variable: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    small: tuple[str, ...] = ()  # small groups, which shared documents do not name


@record
class Changes:
    """Effect changes and mean shifts are relative to `since`; the rest, to the last good run."""

    since: datetime
    since_change: bool = False  # `since` is a notable change, and not the first run
    rows_before: int
    rows_fell: bool = False
    truncated_files: tuple[str, ...] = ()  # smaller than before, with no final newline
    data_changed: bool | None = None  # None if indistinguishable from a config edit
    config_changed: bool = False  # by any edit, even of a label
    edited: tuple[str, ...] = ()  # the config keys that changed what is fitted
    effect_changes: tuple[EffectChange, ...] = ()
    shifts: tuple[InputShift, ...] = ()
    forecast: Forecast | None = None  # the most significant notable window, or else the new rows
    levels: tuple[LevelChange, ...] = ()
    now_clear: tuple[str, ...] = ()
    now_unclear: tuple[str, ...] = ()
    rank_swaps: tuple[tuple[str, str], ...] = ()  # the first now ranks above the second

    @property
    def move(self) -> Decomposition | None:
        """The split of a notable move in the outcome."""
        return self.forecast.reported_move if self.forecast else None

    @property
    def drift(self) -> bool:
        has_forecast_error = self.forecast and self.forecast.notable
        has_effect_change = self.effect_changes and not self.edited
        return bool(self.shifts or has_forecast_error or has_effect_change or self.truncated_files)

    @property
    def notable(self) -> bool:
        continues = self.forecast and self.forecast.continues
        return bool(self.drift or continues or self.edited or self.levels or self.rows_fell)


@record
class Snapshot:
    """The state that later runs compare with. Each run stores it, so old runs can be pruned."""

    run_time: datetime
    was_change: bool = False  # it is the baseline of later runs
    rows: int
    data_hash: str | None = None
    config_hash: str = ""
    definition: dict[str, str] = field(default_factory=dict)  # a hash for each config key
    file_sizes: dict[str, int] = field(default_factory=dict)
    unterminated_files: tuple[str, ...] = ()
    event: str | None = None
    errors: StandardErrorSpec = field(default_factory=StandardErrorSpec)
    outcome: Variable
    variables: tuple[Variable, ...] = ()
    variable_effects: tuple[VariableEffect, ...] = ()
    ranks: dict[str, int] = field(default_factory=dict)
    # Each term's estimate and standard error, by variant.
    estimates: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)
    monitoring: MonitoringState = field(default_factory=MonitoringState)


@record
class TrendPoint:
    """The step effects of the top-ranked variables. Only points with equal `steps` compare."""

    run_time: datetime
    intervals: dict[str, Interval]
    steps: dict[str, str]


@record
class Track:
    """The state of one model, or one segment, across runs."""

    name: str
    segment: str | None = None
    # `gone` is a segment that the last run had, and `waiting` one whose whole model failed.
    state: Literal["ok", "failed", "gone", "waiting"] = "ok"
    last_good: datetime | None = None  # before this run
    recovered: bool = False  # it failed in the previous run
    changes: Changes | None = None
    trend: tuple[TrendPoint, ...] = ()
    latest: Snapshot | None = None  # the newest good run, which may be this one
    baseline: Snapshot | None = None  # the last notable change; None where that is `latest`
    experiment: Experiment | None = None  # the newest, kept through runs that have none

    @property
    def key(self) -> tuple[str, str | None]:
        return self.name, self.segment
