"""The variables `trend()`, `month()` and `weekday()`, derived from a date column."""

from collections.abc import Callable

import numpy as np

from plainfit.core.accumulators import fold_parts
from plainfit.core.table import Block, Column, Table
from plainfit.core.terms import DAYS_PER_YEAR, FunctionCall
from plainfit.core.time_index import EPOCH_WEEKDAY
from plainfit.design.transforms.protocols import add_column

# Not from `calendar`, whose names depend on the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAYS_FROM_MARCH_OF_YEAR_0 = 719_468  # to 1970-01-01
DAYS_PER_4_YEARS, DAYS_PER_400_YEARS = 1_461, 146_097


def add_trend(table: Table, call: FunctionCall, origin: float | None) -> Table:
    """Add the years since `origin`, which is in days since 1970. Default: the first date."""
    if origin is None and table.parts:
        minima = fold_parts(table.parts, lambda b: [np.fmin.reduce(b[call.source], initial=np.nan)])
        origin = float(np.fmin.reduce(minima))
    column = Column(call.name, "number", label="time", origin=origin)
    return add_column(table, column, lambda b: compute_trend(b[call.source], origin or 0.0))


def add_cycle(table: Table, call: FunctionCall, origin: float | None) -> Table:
    """Add the category that `CALENDAR_CYCLES` defines for the function of `call`."""
    levels, compute_indices = CALENDAR_CYCLES[call.function]

    def compute_codes(block: Block) -> np.ndarray:
        return np.nan_to_num(compute_indices(block[call.source]), nan=-1).astype(np.int32)

    column = Column(call.name, "text", levels, call.function, ordered=True)
    return add_column(table, column, compute_codes)


# The calculator traces the functions below, so they use only arithmetic on days since 1970.
def compute_trend(days: np.ndarray, origin: float) -> np.ndarray:
    return (days - origin) / DAYS_PER_YEAR


def compute_month_indices(days: np.ndarray) -> np.ndarray:
    """Years start in March here, so that a leap day is the last day of its year and century."""
    quarter_days = 4 * (np.floor(days) + DAYS_FROM_MARCH_OF_YEAR_0) + 3
    day_of_century = np.floor(_wrap_values(quarter_days, DAYS_PER_400_YEARS) / 4)
    day_of_year = np.floor(_wrap_values(4 * day_of_century + 3, DAYS_PER_4_YEARS) / 4)
    # From March, every five months have 153 days.
    return _wrap_values(np.floor((5 * day_of_year + 2) / 153) + 2, len(MONTHS))


def compute_weekday_indices(days: np.ndarray) -> np.ndarray:
    return _wrap_values(np.floor(days) + EPOCH_WEEKDAY, len(WEEKDAYS))


def _wrap_values(values: np.ndarray, period: int) -> np.ndarray:
    """Return `values % period`, which NumPy computes several times more slowly for floats."""
    return values - period * np.floor(values / period)


# By function name: the levels, and the function from dates to indices into them.
CALENDAR_CYCLES: dict[str, tuple[tuple[str, ...], Callable[[np.ndarray], np.ndarray]]] = {
    "month": (MONTHS, compute_month_indices),
    "weekday": (WEEKDAYS, compute_weekday_indices),
}
