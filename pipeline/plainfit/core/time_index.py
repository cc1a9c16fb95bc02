"""Infers the length of a period, and finds the row some periods before each row of a series.

`series` and `times` have one float for each row, in any order, with NaN for missing.
"""

from dataclasses import replace

import numpy as np

from plainfit.core.terms import DAYS_PER_YEAR, TimeIndex

# A time matches within this fraction of a period, which covers unequal months and clock changes.
PERIOD_TOLERANCE = 0.25
UNIT_TOLERANCE = 0.025  # relative, within which a period is a whole number of calendar units
UNIT_DAYS = {
    "year": DAYS_PER_YEAR,
    "month": DAYS_PER_YEAR / 12,
    "week": 7.0,
    "day": 1.0,
    "hour": 1 / 24,
    "minute": 1 / 1_440,
}
MAX_UNIT_COUNT = 6
EPOCH_WEEKDAY, WEEKDAY_COUNT = 3, 5


def infer_period(index: TimeIndex, series: np.ndarray, times: np.ndarray) -> TimeIndex:
    """Set the period of `index` to the usual gap near the lower quartile of those in a series."""
    order = np.lexsort([times, series])
    gaps = np.diff(times[order])
    gaps = gaps[(np.diff(series[order]) == 0) & (gaps > 0)]
    if not len(gaps):
        return index
    quartile = np.quantile(gaps, 0.25, method="lower")
    step = float(gaps[np.abs(gaps - quartile) < PERIOD_TOLERANCE * quartile].mean())
    for unit, days in UNIT_DAYS.items() if index.is_date else ():
        count = round(step / days)
        if 0 < count <= MAX_UNIT_COUNT and abs(step / (count * days) - 1) < UNIT_TOLERANCE:
            if (unit, count) == ("day", 1) and not _split_weeks(times)[1].any():
                return replace(index, unit="weekday")
            return replace(index, step=count * days, unit=unit, unit_count=count)
    return replace(index, step=step)


def find_earlier_rows(
    index: TimeIndex, series: np.ndarray, times: np.ndarray, count: int
) -> np.ndarray:
    """Return the index of the row `count` periods before each row, or -1 if there is none.

    Of several rows with one series and time it is the first, so `count=0` finds duplicates.
    """
    if index.unit == "weekday":
        weeks, is_weekend = _split_weeks(times)
        times = np.where(is_weekend, np.nan, times - (7 - WEEKDAY_COUNT) * weeks)
    earlier, valid_indices = np.full(len(times), -1), np.flatnonzero(~np.isnan(times + series))
    if len(valid_indices):
        positions = (times[valid_indices] - np.nanmin(times)) / index.step
        # The series are laid end to end, more than `count` periods apart.
        codes = np.unique(series[valid_indices], return_inverse=True)[1]
        positions += codes * np.ceil(positions.max() + count + 1)
        distinct, first_indices = np.unique(positions, return_index=True)
        targets = positions - count
        nearest = np.searchsorted((distinct[1:] + distinct[:-1]) / 2, targets)
        is_match = np.abs(distinct[nearest] - targets) < PERIOD_TOLERANCE
        earlier[valid_indices[is_match]] = valid_indices[first_indices[nearest[is_match]]]
    return earlier


def _split_weeks(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the week number of `days` since 1970, and whether each is a Saturday or a Sunday."""
    weeks = np.floor((days + EPOCH_WEEKDAY) / 7)
    return weeks, days + EPOCH_WEEKDAY - 7 * weeks >= WEEKDAY_COUNT
