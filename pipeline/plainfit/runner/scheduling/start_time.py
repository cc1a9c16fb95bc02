"""Choosing a time of day that daylight saving time neither skips nor repeats."""

import logging
import re
from datetime import date, datetime, time, timedelta

from plainfit.core.problems import ConfigError
from plainfit.runner.scheduling.problem_codes import ScheduleProblem

log = logging.getLogger(__name__)
# Every zone in the tz database changes its offset between 22:00 and 04:00 local time. GitHub is
# most likely to delay or drop a scheduled run at the start of an hour.
DEFAULT_START_TIME = "04:30"
_LOOKAHEAD_DAYS = 400


def parse_start_time(text: str) -> time:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise ConfigError(
            ScheduleProblem.INVALID_START_TIME(
                text=text, example=DEFAULT_START_TIME, location="--at"
            )
        )
    return time(int(match[1]), int(match[2]))


def avoid_clock_changes(requested: time, today: date) -> time:
    """The first local time from `requested` onward that occurs once on each day after `today`."""
    candidate = requested
    while find_clock_change(candidate, today):
        candidate = (datetime.combine(today, candidate) + timedelta(minutes=1)).time()
    if candidate != requested:
        log.warning(
            "The clock change on %s skips or repeats %s, so the entry runs at %s every day. "
            "Pass another --at to choose a different time.",
            find_clock_change(requested, today),
            f"{requested:%H:%M}",
            f"{candidate:%H:%M}",
        )
    return candidate


def find_clock_change(start_time: time, today: date) -> date | None:
    """The next date on which the local time zone skips or repeats `start_time`."""
    for offset in range(_LOOKAHEAD_DAYS):
        local = datetime.combine(today + timedelta(days=offset), start_time)
        # By PEP 495, `fold` affects only a missing or an ambiguous time.
        if local.timestamp() != local.replace(fold=1).timestamp():
            return local.date()
    return None
