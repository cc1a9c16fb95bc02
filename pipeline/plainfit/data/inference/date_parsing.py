"""Parses formatted dates: `2024-01-31`, `31/01/2024 14:05`, `Jan 31, 2024`."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa

from plainfit.data.inference.cell_patterns import MAX_VALUE_LENGTH, get_byte_range, group_by_pattern

DateOrder = Literal["day_first", "month_first"]
DATE_ORDERS: tuple[DateOrder, ...] = ("day_first", "month_first")

# English, German, French and Spanish.
MONTH_NAMES = (
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär mrz märz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTHS = {name: i for i, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:T|,? +|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d{1,6})\d*)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<utc>Z|UTC|GMT)?"
    r"(?P<offset>[+-](?P<offset_hour>\d\d):?(?P<offset_minute>\d\d)?)?)?"
)
_DATE_REGEXES = [
    re.compile(rf"\s*{match}\s*", re.IGNORECASE)
    for match in (
        rf"(?P<year>9999)(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?){_TIME}",
        rf"(?P<year>9999)年(?P<month>\d\d?)月(?P<day>\d\d?)日{_TIME}",
        rf"(?P<first>\d\d?)(?P<gap>[-/.]) ?(?P<next>\d\d?)(?P=gap) ?(?P<year>9999){_TIME}",
        rf"(?P<first>\d\d?)(?P<gap>/)(?P<next>\d\d?)/(?P<year>\d\d){_TIME}",
        rf"(?P<first>\d\d)(?P<gap>\.)(?P<next>\d\d)\.(?P<year>\d\d){_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?(?P<year>9999|\d\d){_TIME}",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ](?P<year>9999){_TIME}",
        rf"(?P<year>9999)[- ]{_NAME}[- ](?P<day>\d\d?){_TIME}",
        r"(?P<year>9999)-(?P<month>\d\d)",
        rf"{_NAME}[- ](?P<year>9999)",
        rf"(?P<year>9999)[- ]{_NAME}",
    )
]
# The first year of the century that two-digit years lie in.
POSIX_WINDOW, EXCEL_WINDOW = 1969, 1930


@lru_cache(4096)
def match_date(pattern: str) -> re.Match[str] | None:
    if len(pattern) > MAX_VALUE_LENGTH or not ("9" in pattern or "0" in pattern):
        return None
    for regex in _DATE_REGEXES:
        if (match := regex.fullmatch(pattern)) and (
            get_group(match, "name") or "jan"
        ).lower() in _MONTHS:
            return match
    return None


def get_group(match: re.Match[str], name: str) -> str:
    return match.groupdict().get(name) or ""


def parse_dates(
    text: pa.Array, order: DateOrder, window: int = POSIX_WINDOW, in_utc: bool = False
) -> np.ndarray:
    """Days since 1970, in local time or `in_utc`; NaN for an invalid date."""
    values = np.full(len(text), np.nan)
    for pattern, cell_indices, text_bytes in group_by_pattern(text):
        if match := match_date(pattern):
            values[cell_indices] = _compute_days(match, text_bytes, order, window, in_utc)
    return values


def list_short_years(text: pa.Array) -> set[int]:
    """The years that are written with two digits."""
    years: set[int] = set()
    for pattern, _, text_bytes in group_by_pattern(text):
        if (match := match_date(pattern)) and len(match["year"]) == 2:
            digits = text_bytes[:, get_byte_range(match, "year")] - ord("0")
            years.update(np.unique(digits @ [10, 1]).tolist())
    return years


def choose_window(short_years: set[int]) -> int:
    """The century window that minimizes the range of `short_years`: 45, 99 are 1945, 1999."""
    posix, excel = (
        [window + (year - window) % 100 for year in short_years]
        for window in (POSIX_WINDOW, EXCEL_WINDOW)
    )
    is_closer = max(excel) - min(excel) < max(posix) - min(posix)
    return EXCEL_WINDOW if is_closer or min(posix) >= 2040 else POSIX_WINDOW


def count_date_orders(text: pa.Array) -> dict[DateOrder, int]:
    """For each order, the number of cells that are a valid date in that order only."""
    day, month = (~np.isnan(parse_dates(text, order)) for order in DATE_ORDERS)
    return {"day_first": int((day & ~month).sum()), "month_first": int((month & ~day).sum())}


def _compute_days(
    match: re.Match[str], text_bytes: np.ndarray, order: DateOrder, window: int, in_utc: bool
) -> np.ndarray:
    def parse_group(name: str, default: int = 0) -> np.ndarray:
        if not get_group(match, name):
            return np.full(len(text_bytes), default)
        digits = text_bytes[:, get_byte_range(match, name)].astype(np.int64) - ord("0")
        return digits @ 10 ** np.arange(digits.shape[1])[::-1]

    year, day = parse_group("year"), parse_group("day", 1)
    month = parse_group("month", _MONTHS.get(get_group(match, "name").lower(), 0))
    if get_group(match, "first"):
        day, month = (parse_group("first"), parse_group("next"))[
            :: 1 if order == "day_first" else -1
        ]
    if len(match["year"]) == 2:
        year = window + (year - window) % 100
    hour, minute, second = parse_group("hour"), parse_group("minute"), parse_group("second")
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    is_valid = (year >= 1) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    is_valid &= (hour <= 24) & (minute < 60) & (second <= 60)
    if meridiem := get_group(match, "half").lower():
        hour = hour % 12 + 12 * (meridiem == "pm")
    if in_utc:
        sign = -1 if get_group(match, "offset").startswith("-") else 1
        minute = minute - sign * (60 * parse_group("offset_hour") + parse_group("offset_minute"))
    seconds = 86_400 * days.astype(np.int64) + 60 * (60 * hour + minute) + second
    fraction = parse_group("fraction") * 10 ** (6 - len(get_group(match, "fraction")))
    return np.where(is_valid, (seconds * 10**6 + fraction) / 86_400e6, np.nan)
