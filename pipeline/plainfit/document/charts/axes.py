"""Limits, tick positions and tick labels."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from plainfit.core.table import EPOCH
from plainfit.core.terms import DAYS_PER_YEAR
from plainfit.document.charts.spec import Axis, Limits, Tick
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.variables import Variable

TickFormatter = Callable[[float], str]
X_INTERVAL_COUNTS, DEFAULT_X_INTERVAL_COUNT, Y_INTERVAL_COUNT = range(2, 7), 4, 5
# Below this magnitude, a tick label in fixed-point notation is too wide.
MIN_FIXED_POINT = 1e-7


def compute_limits(*series: ArrayLike, margin: float = 0.04) -> Limits:
    """Return the range of all values, extended at each end by the fraction `margin`."""
    values = np.concatenate([np.ravel(array) for array in series])
    low, high = float(values.min()), float(values.max())
    padding = margin * (high - low) or max(abs(high) * 0.1, 1e-12)
    return low - padding, high + padding


def compute_tick_values(limits: Limits, max_intervals: int, integer: bool = False) -> list[float]:
    ticks = MaxNLocator(max_intervals, steps=[1, 2, 5, 10], integer=integer).tick_values(*limits)
    step = ticks[1] - ticks[0]
    return [0.0 if abs(t) < step * 1e-6 else float(t) for t in ticks if limits[0] <= t <= limits[1]]


def build_y_axis(limits: Limits, formatter: TickFormatter) -> Axis:
    values = compute_tick_values(limits, Y_INTERVAL_COUNT)
    return Axis(limits, [Tick(value, formatter(value)) for value in values])


def build_x_axis(
    limits: Limits,
    formatter: TickFormatter,
    title: str | None = None,
    tick_values: Sequence[float] = (),
    integer: bool = False,
) -> Axis:
    """Without `tick_values`, the ticks are round numbers, with alternatives for other widths."""
    build_tick = cache(lambda value: Tick(value, formatter(value)))
    if tick_values:
        return Axis(limits, list(map(build_tick, tick_values)), title)
    alternatives = {
        count: list(map(build_tick, compute_tick_values(limits, count, integer)))
        for count in X_INTERVAL_COUNTS
    }
    ticks = alternatives[DEFAULT_X_INTERVAL_COUNT]
    return Axis(limits, ticks, title, alternative_ticks=alternatives)


def build_tick_formatter(variable: Variable, signed: bool = False) -> TickFormatter:
    """With `signed`, values are differences in `variable`."""

    def format_tick(value: float) -> str:
        if variable.is_date:
            day_count = variable.summary_statistics.maximum - variable.summary_statistics.minimum
            return f"{EPOCH + timedelta(days=value):{'%b %Y' if day_count > 200 else '%d %b'}}"
        if variable.origin is not None:
            date = EPOCH + timedelta(days=variable.origin + value * DAYS_PER_YEAR)
            return f"{date:{'%b %Y' if variable.summary_statistics.maximum > 0.5 else '%d %b'}}"
        if 0 < abs(value) < MIN_FIXED_POINT:
            return numbers.format_table_cell(value, 3)
        distribution = variable.distribution
        is_large = distribution and max(distribution.maximum, -distribution.minimum) >= 10_000
        if not (is_large or signed or label_text.get_currency(variable)):
            return label_text.format_value(variable, value, brief=True)
        number = ("+" if signed and value > 0 else "") + numbers.format_exact(
            value, numbers.MAGNITUDE_ABBREVIATIONS
        )
        return (
            label_text.format_with_unit(variable, number, is_difference=signed, brief=True)
            if value
            else "0"
        )

    return format_tick


def format_percent_tick(value: float) -> str:
    return f"{numbers.format_exact(100 * value)}%"


def build_outcome_formatter(labels: ModelLabels) -> TickFormatter:
    return format_percent_tick if labels.family.has_levels else build_tick_formatter(labels.outcome)
