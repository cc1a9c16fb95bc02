"""Calendar periods. A week starts on Monday, and is numbered as in ISO 8601."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

PERIOD_UNITS = ("day", "week", "month", "quarter", "year")
_DAY_COUNTS, _MONTH_COUNTS = {"day": 1, "week": 7}, {"month": 1, "quarter": 3, "year": 12}
# Both neighbors of a period in these years are representable.
_VALID_YEARS = range(2, 9999)


@dataclass(frozen=True)
class Period:
    unit: str
    first_day: date

    @staticmethod
    def from_day(unit: str, day: date) -> "Period":
        """Return the period that contains `day`."""
        if unit in _DAY_COUNTS:
            return Period(unit, day - timedelta(day.weekday() * (unit == "week")))
        return Period(unit, date(day.year, day.month - (day.month - 1) % _MONTH_COUNTS[unit], 1))

    @staticmethod
    def parse_name(unit: str, text: str) -> "Period | None":
        """Parse a `name`, or any ISO date in the period. Return None if `text` is neither."""
        try:
            day = _parse_first_day(unit, text.upper())
        except ValueError:
            return None
        return Period.from_day(unit, day) if day.year in _VALID_YEARS else None

    @property
    def name(self) -> str:
        """`2024`, `2024-Q1`, `2024-03`, or the ISO date of a day or of a week's Monday."""
        text = self.first_day.isoformat()
        names = {"year": text[:4], "quarter": f"{text[:4]}-Q{self.quarter}", "month": text[:7]}
        return names.get(self.unit, text)

    @property
    def quarter(self) -> int:
        return (self.first_day.month + 2) // 3

    def add_periods(self, count: int) -> "Period":
        if self.unit in _DAY_COUNTS:
            return Period(self.unit, self.first_day + timedelta(count * _DAY_COUNTS[self.unit]))
        return Period(self.unit, add_months(self.first_day, count * _MONTH_COUNTS[self.unit]))


def add_months(day: date, count: int) -> date:
    """Return the first day of the month that is `count` months after that of `day`."""
    year, month_index = divmod(12 * day.year + day.month - 1 + count, 12)
    return date(year, month_index + 1, 1)


def _parse_first_day(unit: str, text: str) -> date:
    if unit == "year" and re.fullmatch(r"\d{4}", text):
        return date(int(text), 1, 1)
    if unit == "quarter" and (match := re.fullmatch(r"(\d{4})[- ]?Q(\d)", text)):
        return date(int(match[1]), 3 * int(match[2]) - 2, 1)
    if unit == "month" and (match := re.fullmatch(r"(\d{4})-(\d\d?)", text)):
        return date(int(match[1]), int(match[2]), 1)
    if "W" in text and unit != "week":
        raise ValueError(f"{text!r} names a week, but the unit is {unit}")
    return date.fromisoformat(text.removesuffix(" 00:00:00"))
