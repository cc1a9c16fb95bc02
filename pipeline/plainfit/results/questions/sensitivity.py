"""How a finding depends on unmeasured variables and on the specification."""

from typing import Literal

from plainfit.results.base import record
from plainfit.results.variable_effects import Contrast, Interval
from plainfit.results.variables import Value

# With less than this share of the quoted estimate, an unclear one is not merely less precise.
MIN_RETAINED_SHARE = 0.5
MAX_SEGMENTS = 8  # the largest, which alone are assessed
TABLE_COLUMNS = (
    *("variable", "start", "end", "specification", "name", "scale"),
    *("estimate", "ci_low", "ci_high", "holds", "robustness_value"),
    *("benchmark", "outcome_r_squared", "predictor_r_squared", "multiple", "confounding"),
)


@record
class Benchmark:
    """The measured variable that bounds an equally strong confounder's bias highest."""

    variable: str
    outcome_r_squared: float  # partial, with the outcome
    predictor_r_squared: float  # partial, with the regressor of the finding's contrast
    multiple: float | None = None  # of both, for the estimate to reach zero; None if unreachable
    # What an equally strong confounder could do: the interval, or the estimate, could reach zero.
    verdict: Literal["holds", "uncertain", "erased"]


@record
class Specification:
    """The finding's contrast in another fit. `name` is a shape, or the omitted variable."""

    kind: Literal["quoted", "shape", "omitted"]
    name: str
    interval: Interval  # on the `scale` of its `Sensitivity`
    direction: int  # the sign of the contrast if it is clear, else 0


@record
class Sensitivity:
    variable: str
    start: Value
    end: Value
    scale: Literal["difference", "relative"] = "difference"  # `relative` is the ratio minus 1
    robustness_value: float
    benchmark: Benchmark | None = None
    specifications: tuple[Specification, ...] = ()  # the first is the quoted one
    omissible_count: int = 0  # the variables that could be omitted, whether or not they were
    is_approximate: bool = False  # the `omitted` estimates are not those of a complete refit

    @property
    def quoted(self) -> Specification:
        return self.specifications[0]

    @property
    def holds_in_all(self) -> bool:
        return all(each.direction == self.quoted.direction for each in self.specifications)

    def list_required_variables(self) -> list[str]:
        """Return the variables without which the contrast is unclear and small, or reversed."""
        return [
            each.name
            for each in self.specifications
            if each.kind == "omitted"
            and each.direction != self.quoted.direction
            and each.interval.estimate / self.quoted.interval.estimate < MIN_RETAINED_SHARE
        ]


def get_scaled_interval(contrast: Contrast, scale: str) -> Interval:
    """Return `contrast` on a `Sensitivity.scale`."""
    difference, ratio = contrast.difference, contrast.ratio
    if scale == "difference":
        return difference
    if ratio:
        return Interval.from_values(value - 1 for value in (ratio.estimate, ratio.low, ratio.high))
    values = (difference.estimate, difference.low, difference.high)
    return Interval.from_values(value / (abs(contrast.before) or 1) for value in values)


def list_table_rows(answer: tuple[Sensitivity, ...]) -> list[tuple]:
    """One row for each finding and specification. The `quoted` row has the confounder's columns."""
    return [
        (
            *(finding.variable, finding.start, finding.end, each.kind, each.name, finding.scale),
            *(each.interval.estimate, each.interval.low, each.interval.high),
            each.direction == finding.quoted.direction,
            *(_list_confounder_cells(finding) if each.kind == "quoted" else (None,) * 6),
        )
        for finding in answer
        for each in finding.specifications
    ]


def _list_confounder_cells(finding: Sensitivity) -> tuple:
    names = ("variable", "outcome_r_squared", "predictor_r_squared", "multiple", "verdict")
    return finding.robustness_value, *(getattr(finding.benchmark, name, None) for name in names)
