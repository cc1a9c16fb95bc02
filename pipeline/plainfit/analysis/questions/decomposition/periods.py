"""Resolves `from` and `to` to two calendar periods, by default the last two complete ones."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import Comparison
from plainfit.analysis.variables import build_labelled_variable
from plainfit.config.questions.decomposition import Decompose
from plainfit.core.accumulators import factorize_values
from plainfit.core.periods import Period, add_months
from plainfit.core.table import EPOCH, Block
from plainfit.design.grouping import get_context_values
from plainfit.design.model_frame import ModelFrame
from plainfit.results.questions.decomposition import ComparedGroup, Decomposition

RECENT_DAY_COUNT = 60  # the distinct days that determine the schedule
MIN_WEEKLY_PATTERN_DAYS = 10
DAYS_PER_MONTH, MIN_MONTH_DAYS = 30.44, 28
END_OF_DAY_TOLERANCE = 1 / 24
# Dates outside these years are placeholders, such as 9999-12-31.
DAY_RANGE = tuple((date(year, 1, 1) - EPOCH.date()).days for year in (1000, 9000))
# The periods that contain a whole cycle of each calendar function.
CONTAINING_UNITS = {"weekday": ("week", "month", "quarter", "year"), "month": ("year",)}


@dataclass(frozen=True)
class Schedule:
    """The days on which the data have rows."""

    first_day: date
    last_day: date
    step_days: int  # the median distance between consecutive days
    weekdays: frozenset[int]
    is_last_day_complete: bool

    def find_adjacent_day(self, day: date, direction: int) -> date:
        """Return when the next (1) or the previous (-1) rows are due."""
        if self.step_days >= MIN_MONTH_DAYS:
            return add_months(day, direction * round(self.step_days / DAYS_PER_MONTH))
        day += timedelta(direction * self.step_days)
        while day.weekday() not in self.weekdays:
            day += timedelta(direction)
        return day

    @property
    def first_pending_day(self) -> date:
        is_complete = self.is_last_day_complete
        return self.find_adjacent_day(self.last_day, 1) if is_complete else self.last_day

    def covers_period(self, period: Period) -> bool:
        return (
            self.find_adjacent_day(self.first_day, -1) < period.first_day
            and period.add_periods(1).first_day <= self.first_pending_day
        )

    def find_previous_period(self, period: Period) -> Period:
        """Skip the weekdays that never have rows."""
        previous = period.add_periods(-1)
        while period.unit == "day" and previous.first_day.weekday() not in self.weekdays:
            previous = previous.add_periods(-1)
        return previous


def resolve_periods(
    frame: ModelFrame, config: Decompose
) -> tuple[Decomposition, Comparison | None]:
    unit, schedule = config.period or "", _find_schedule(frame, config.by)
    answer = Decomposition(
        by=build_labelled_variable(frame.spec, frame.columns[config.by]), period=unit
    )
    if schedule is None:
        return replace(answer, withheld="no_complete_periods"), None
    start, end = (Period.parse_name(unit, text or "") for text in config.endpoints)
    end = end or schedule.find_previous_period(Period.from_day(unit, schedule.first_pending_day))
    start = start or schedule.find_previous_period(end)
    if not any(config.endpoints) and not schedule.covers_period(start):
        return replace(answer, withheld="no_complete_periods"), None
    groups = [
        ComparedGroup(name=period.name, is_partial=not schedule.covers_period(period))
        for period in (start, end)
    ]
    answer = replace(answer, start=groups[0], end=groups[1])
    if start == end:
        return replace(answer, withheld="same_group"), None
    bounds = tuple((_count_days(each), _count_days(each.add_periods(1))) for each in (start, end))
    calls = [call for call in frame.spec.formula.derivations if call.source == config.by]
    confounded = tuple(c.name for c in calls if unit not in CONTAINING_UNITS.get(c.function, ()))
    comparison = Comparison(config.by, bounds, (config.by, *confounded), is_temporal=True)
    return replace(answer, confounded=confounded), comparison


def _count_days(period: Period) -> float:
    """Return the start of `period` in days since 1970."""
    return (period.first_day - EPOCH.date()).days


def _find_schedule(frame: ModelFrame, column: str) -> Schedule | None:
    def list_block_times(block: Block) -> list[np.ndarray]:
        times = get_context_values(block, column)
        return [_find_daily_maxima(times[(times >= DAY_RANGE[0]) & (times < DAY_RANGE[1])])]

    times = _find_daily_maxima(np.concatenate(frame.fold_blocks(list_block_times)))
    if len(times) < 2:
        return None
    day_numbers, times_of_day = np.divmod(times[-RECENT_DAY_COUNT:], 1)
    days = [EPOCH.date() + timedelta(number) for number in (times[0] // 1, *day_numbers)]
    step_days = int(np.median(np.diff(day_numbers)))
    has_pattern = len(day_numbers) >= MIN_WEEKLY_PATTERN_DAYS and step_days < MIN_MONTH_DAYS
    usual_end = np.quantile(times_of_day[:-1], 0.1)
    return Schedule(
        first_day=days[0],
        last_day=days[-1],
        step_days=step_days,
        weekdays=frozenset([day.weekday() for day in days[1:]] if has_pattern else range(7)),
        is_last_day_complete=bool(times_of_day[-1] >= usual_end - END_OF_DAY_TOLERANCE),
    )


def _find_daily_maxima(times: np.ndarray) -> np.ndarray:
    """Return the latest of `times` on each distinct day, in ascending order."""
    if not len(times):
        return times
    days, indices = factorize_values(np.floor(times))
    maxima = days.copy()
    np.maximum.at(maxima, indices, times)
    return maxima
