"""Importance against average score, for predictors on one rating scale."""

from typing import Literal

from plainfit.results.base import record
from plainfit.results.variable_effects import Contrast

MIN_DETECTED_ITEMS = 4
TABLE_COLUMNS = (
    *("variable", "rank", "status", "average", "scale_low", "scale_high", "reversed"),
    *("per_point", "ci_low", "ci_high", "priority"),
)
Status = Literal[
    "first",  # no other item's `priority` is clearly higher
    "ranked",
    "possible",  # clear only before Holm's correction, or without the joint test of its terms
    "unclear",
    "uneven",  # a clear link without one direction
    "opposite",  # a higher score goes with a worse outcome
    "withheld",
]
# Why a config that asks for priorities gets none.
Reason = Literal["no_scale", "outcome", "direction", "no_link", "leakage"]


@record
class Priority:
    """One rated item. `average` and `per_point` are after any reversal of its scale."""

    variable: str
    status: Status
    average: float
    is_reversed: bool = False
    per_point: Contrast | None = None  # the difference in the outcome per point of the rating
    # `per_point` towards the better outcome, times the distance of `average` from the scale's top.
    priority: float | None = None
    is_contender: bool = False  # it is not ranked, but its estimate could put it first

    @property
    def is_ranked(self) -> bool:
        return self.status in ("first", "ranked")


@record
class Priorities:
    """The ranked `items` come first, by descending `priority`. `reason` is set if none is."""

    items: tuple[Priority, ...] = ()
    scale: tuple[float, float] = (1, 5)
    scale_labels: tuple[str, str] | None = None  # of the ends of a scale of words
    direction: int = 1  # -1 if a lower outcome is better
    outcome_levels: tuple[str, ...] = ()  # whose probability is compared
    reason: Reason | None = None

    @property
    def leaders(self) -> list[str]:
        return [item.variable for item in self.items if item.status == "first"]


def list_table_rows(answer: Priorities) -> list[tuple]:
    rows = []
    for rank, item in enumerate(answer.items, start=1):
        interval = item.per_point and item.per_point.difference
        values = (interval.estimate, interval.low, interval.high) if interval else (None,) * 3
        labels = (item.variable, rank if item.is_ranked else None, item.status)
        rows.append(
            (*labels, item.average, *answer.scale, item.is_reversed, *values, item.priority)
        )
    return rows
