"""Parses formatted durations: `32:15:00`, `-0:05:30.5`, `1 day, 2:00:00`."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa

from plainfit.config.schema import Variable
from plainfit.data.inference.cell_patterns import get_byte_range, group_by_pattern
from plainfit.data.inference.column_profile import ColumnProfile

_DURATION = re.compile(
    r"\s*(?P<sign>-)?(?:(?P<days>[09]{1,6}) days?,? \+?)?(?P<hours>[09]{1,6}):(?P<minutes>[09]9)"
    r"(?::(?P<seconds>[09]9)(?:[.,](?P<fraction>[09]{1,9}))?)?\s*"
)
_MAX_TIME_SLOTS = 24


@lru_cache(4096)
def match_duration(pattern: str) -> re.Match[str] | None:
    return _DURATION.fullmatch(pattern)


def is_duration_column(profile: ColumnProfile, variable: Variable) -> bool:
    """`4:35` could be hours or minutes, so a column of that form needs `type: numeric`."""
    matches = [match for pattern in profile.text_patterns if (match := match_duration(pattern))]
    patterns = [match.string for match in matches]
    count, typed_count = profile.count_cells(patterns), profile.typed_counts["duration"]
    cell_count = (
        profile.count_cells(profile.text_patterns) + profile.number_count + profile.date_count
    )
    if not matches or 2 * (count + typed_count) <= cell_count:
        return False
    if variable.type:
        return variable.type == "numeric"
    if variable.levels or variable.reference or not any(match["seconds"] for match in matches):
        return False
    # A few recurring values, such as 09:00:00 and 13:00:00, are time slots.
    return bool(typed_count) or profile.count_distinct(patterns) > min(_MAX_TIME_SLOTS, count / 2)


def parse_durations(text: pa.Array) -> np.ndarray:
    """Days, or NaN for a cell that is not a valid duration."""
    values = np.full(len(text), np.nan)
    for pattern, cell_indices, text_bytes in group_by_pattern(text):
        if match := match_duration(pattern):
            values[cell_indices] = _compute_days(match, text_bytes)
    return values


def format_duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86_400), 60)
    return f"{'-' * bool(days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _compute_days(match: re.Match[str], text_bytes: np.ndarray) -> np.ndarray:
    def parse_group(group: str) -> np.ndarray:
        digits = text_bytes[:, get_byte_range(match, group) if match[group] else []].astype(
            np.int64
        )
        return (digits - ord("0")) @ 10 ** np.arange(digits.shape[1])[::-1]

    days, hours, minutes, seconds = map(parse_group, ("days", "hours", "minutes", "seconds"))
    fraction = parse_group("fraction") / 10 ** len(match["fraction"] or "")
    time = 3_600 * hours + 60 * minutes + seconds + fraction
    sign = -1 if match["sign"] else 1
    # In `-1 day, 23:00:00` the sign belongs to the days alone.
    total = sign * days * 86_400 + time if match["days"] else sign * time
    return np.where((minutes < 60) & (seconds < 60), total / 86_400, np.nan)
