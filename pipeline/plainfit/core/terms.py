"""A parsed formula: an outcome, and terms that are products of factors."""

from dataclasses import dataclass
from typing import ClassVar

from plainfit.core.formula_functions import FORMULA_FUNCTIONS


@dataclass(frozen=True, slots=True)
class TimeIndex:
    """One period is `step` in the column `time`, which sentences call `unit_count` × `unit`."""

    time: str
    series: str | None = None  # the column that identifies each separate series
    is_date: bool = False
    step: float = 1.0
    unit: str = "period"  # with "weekday", Monday follows Friday
    unit_count: int = 1


@dataclass(frozen=True, slots=True)
class FunctionCall:
    """A call of one of `FORMULA_FUNCTIONS` on the data column `source`."""

    function: str
    source: str
    arguments: tuple[int, ...] = ()
    time_index: TimeIndex | None = None  # of a lag, once it is bound to a table

    @property
    def name(self) -> str:
        return f"{self.function}({', '.join([self.source, *map(str, self.arguments)])})"

    @property
    def is_calendar(self) -> bool:
        return FORMULA_FUNCTIONS[self.function].needs_dates

    @property
    def is_lag(self) -> bool:
        return self.function == "lag"

    def format_lag_label(self, source_label: str | None) -> str:
        """Return a label such as `price 2 months earlier`."""
        assert self.time_index is not None
        count, unit = self.arguments[0] * self.time_index.unit_count, self.time_index.unit
        return f"{source_label or self.source} {count} {unit}{'s' * (count > 1)} earlier"


@dataclass(frozen=True, slots=True)
class BoxCox:
    """The outcome as scale × ((y / scale)^power - 1) / power, which loses no digits to y's size."""

    MAX_POWER: ClassVar[float] = 2.0
    power: float
    scale: float  # the geometric mean of y, which makes the Jacobian 1
    ceiling: float  # bounds the inverse, which has a pole if `power` is negative
    residuals: tuple[tuple[float, float], ...] = ()  # their distribution, as (node, weight)


@dataclass(frozen=True, slots=True)
class Factor:
    """A variable as one term uses it. The log or `call` is applied before the power."""

    variable: str
    log: bool = False
    power: int = 1
    level: str | None = None  # set in a design column that marks one level of a category
    call: FunctionCall | None = None  # a transform other than the log
    component: int = 0  # in a design column, the index among the columns of `call`
    box_cox: BoxCox | None = None  # only of an outcome

    @property
    def function(self) -> str | None:
        return self.call.function if self.call else "log" if self.log else None

    @property
    def is_nonlinear(self) -> bool:
        """Whether it is linear in neither the variable nor its log."""
        return self.power > 1 or self.call is not None

    @property
    def adds_curvature(self) -> bool:
        """Whether it is a power, or a column of a transform other than the first."""
        return self.power > 1 or self.component > 0

    @property
    def is_transformed(self) -> bool:
        return self.log or self.is_nonlinear

    @property
    def base(self) -> "Factor":
        return Factor(self.variable, self.log, 1, None, self.call, self.component)

    @property
    def name(self) -> str:
        if self.level is not None:
            return f"{self.variable}[{self.level}]"
        base = f"log({self.variable})" if self.log else self.variable
        if self.call:
            base = self.call.name + (f"[{self.component + 1}]" if self.component else "")
        return base if self.power == 1 else f"{base}^{self.power}"


Term = tuple[Factor, ...]
INTERCEPT = "Intercept"


def format_term_name(term: Term) -> str:
    return ":".join(factor.name for factor in term) or INTERCEPT


def get_term_variables(term: Term) -> frozenset[str]:
    return frozenset(factor.variable for factor in term)


DAYS_PER_YEAR = 365.25
# The steps that sentences quote for a trend, in years.
TREND_STEPS = (1 / DAYS_PER_YEAR, 7 / DAYS_PER_YEAR, 1 / 12, 1.0, 10.0)


@dataclass(frozen=True, slots=True)
class Formula:
    """Terms are distinct and keep their factors in the order written."""

    outcome: Factor
    terms: tuple[Term, ...]
    intercept: bool = True
    categorical: frozenset[str] = frozenset()  # the variables written inside C()
    derivations: tuple[FunctionCall, ...] = ()  # each defines the variable of its name

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.variable for term in self.terms for factor in term))

    @property
    def outcome_lags(self) -> list[str]:
        """The predictors that are earlier values of the outcome."""
        return [c.name for c in self.derivations if c.is_lag and c.source == self.outcome.variable]

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The data columns that the outcome and the predictors are read or computed from."""
        sources = {call.name: call.source for call in self.derivations}
        names = (self.outcome.variable, *self.predictors)
        return tuple(dict.fromkeys(sources.get(name, name) for name in names))


# The (false, true) level names of a binary variable.
BOOLEAN_LEVEL_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))
