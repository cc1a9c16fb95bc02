"""A variable's summary over a model's usable rows, with its configured labels and unit."""

from plainfit.core.terms import FunctionCall
from plainfit.results.base import record

Value = float | str  # a number, or the name of a level
Cell = tuple[tuple[str, str], ...]  # the rows with all of these (variable, level) pairs


@record
class Level:
    name: str
    label: str | None = None
    rows: int
    share: float  # weighted
    is_small: bool = False  # under `report.min_group_size`, so shared documents hide it


@record
class Distribution:
    """`low` and `high` are round values near the 10th and 90th percentiles."""

    mean: float
    sd: float
    minimum: float
    low: float
    median: float
    high: float
    maximum: float
    quartiles: tuple[float, ...] = ()  # round and distinct
    skew: float = 0.0
    log_skew: float | None = None


@record
class Variable:
    """It has `levels` if it is a category or has only two values, and a `step` if continuous."""

    name: str
    label: str | None = None
    unit: tuple[str, str] | None = None  # singular and plural
    counted: bool = False  # the variable is a count of its unit, such as `bathrooms`
    verb: str | None = None
    note: str | None = None  # the analyst's own text
    is_date: bool = False
    derivation: FunctionCall | None = None  # the formula's call that defines the variable
    origin: float | None = None  # the zero of a trend, in days since 1970
    control: bool = False
    levels: tuple[Level, ...] = ()
    reference: str | None = None
    has_configured_reference: bool = False
    distribution: Distribution | None = None
    step: float | None = None
    has_configured_step: bool = False
    start: float | None = None  # a round value near the median, where a step begins

    @property
    def is_calendar(self) -> bool:
        return self.derivation is not None and self.derivation.is_calendar

    @property
    def summary_statistics(self) -> Distribution:
        """`distribution`, for a variable that is known to have one."""
        assert self.distribution is not None
        return self.distribution

    def get_level(self, name: Value | None) -> Level:
        return next(level for level in self.levels if level.name == name)
