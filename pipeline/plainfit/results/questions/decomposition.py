"""Why two groups or two periods differ. A gap is `end` minus `start`, on the formula's scale."""

from typing import Literal

from plainfit.results.base import record
from plainfit.results.variable_effects import Interval
from plainfit.results.variables import Variable

MIN_GROUP_ROWS = 5  # or `report.min_group_size`, if that is larger
TABLE_COLUMNS = (
    *("by", "from", "to", "part", "variable", "estimate", "std_error", "ci_low", "ci_high"),
    "withheld",
)
WithheldReason = Literal[
    # There is no figure.
    "unnamed_groups",  # `from` and `to` have no default
    "too_many_values",
    "same_group",
    "no_complete_periods",
    "no_rows",  # in one of the two groups
    "small_group",
    "constant_outcome",
    # There may be a `total`, but it is not split.
    "no_factors",
    "no_overlap",
    "few_rows",
    "few_clusters",
    "separated",
    "imprecise",
    "not_fitted",
]


@record
class ComparedGroup:
    name: str = ""  # a level, or the `name` of a `Period`
    rows: int = 0  # cases
    mean: float | None = None  # of the outcome
    is_partial: bool = False  # the data start or end inside this period


@record
class FactorMeans:
    """A variable's weighted mean in each group, or the share of its most different `level`."""

    start: float
    end: float
    level: str | None = None


@record
class Contribution:
    variable: str  # a product's variables are joined by colons
    variables: tuple[str, ...] = ()
    kind: Literal["variable", "product", "panel", "exposure"] = "variable"
    estimate: float
    std_error: float
    ci_low: float
    ci_high: float
    rank: int = 0  # by descending size, with `is_small` ones last
    is_balanced: bool = False  # a category with the same shares in both groups
    is_small: bool = False  # it rests on fewer rows than `report.min_group_size`
    means: FactorMeans | None = None

    @property
    def interval(self) -> Interval:
        return Interval(estimate=self.estimate, low=self.ci_low, high=self.ci_high)


@record
class Decomposition:
    by: Variable | None = None  # None for new rows against earlier ones
    period: str | None = None
    start: ComparedGroup = ComparedGroup()
    end: ComparedGroup = ComparedGroup()
    rows_missing_by: int = 0
    is_logged: bool = False
    withheld: WithheldReason | None = None
    total: float | None = None
    total_std_error: float | None = None
    total_interval: Interval | None = None
    explained_std_error: float | None = None
    unexplained: float | None = None
    unexplained_std_error: float | None = None
    unexplained_interval: Interval | None = None
    contributions: tuple[Contribution, ...] = ()
    # At each index, the sum of the contributions of that `rank` and above.
    cumulative_intervals: tuple[Interval, ...] = ()
    # The variables that cannot be separated from the group. Between periods they are left out.
    confounded: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()  # the calendar terms for which two periods have too few rows
    # The variables with a level in only one group, whose rows do not inform `unexplained`.
    unshared: tuple[str, ...] = ()
    overlap: float | None = None  # the share of one group that lies in the other's range
    separating_variable: str | None = None  # the one that tells the groups apart best

    @property
    def explained_interval(self) -> Interval | None:
        return self.cumulative_intervals[0] if self.cumulative_intervals else None


def list_table_rows(answer: Decomposition) -> list[tuple]:
    """The rows `contribution` and `unexplained` sum to `total`. `explained` is a subtotal."""
    parts = [
        ("total", None, answer.total_interval, answer.total_std_error),
        *(("contribution", c.variable, c.interval, c.std_error) for c in answer.contributions),
        ("explained", None, answer.explained_interval, answer.explained_std_error),
        ("unexplained", None, answer.unexplained_interval, answer.unexplained_std_error),
    ]
    comparison = (answer.by and answer.by.name, answer.start.name, answer.end.name)
    return [
        (*comparison, part, variable, each.estimate, std_error, each.low, each.high, None)
        if each
        else (*comparison, part, variable, None, None, None, None, answer.withheld)
        for part, variable, each, std_error in parts
    ]
