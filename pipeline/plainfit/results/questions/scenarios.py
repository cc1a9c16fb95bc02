"""The predictions under the config's scenarios."""

from typing import Literal

from plainfit.results.base import record
from plainfit.results.variables import Value, Variable

WithheldReason = Literal[
    "no_rows",
    "few_rows",  # are selected, or are changed
    "small_sample",  # of the whole fit
    "unseen_level",
    "rare_level",
    "nonpositive_log",
    "far_outside",
    "unseen_combination",
    "aliased",
    "absorbed",
    "separated",
    "negative_prediction",
]


@record
class ScenarioEdit:
    """One entry of `change` or `set`. Shares are of the selected cases, with their weights."""

    variable: str
    kind: Literal["add", "percent", "set"]
    value: Value
    mean_before: float | None = None
    mean_after: float | None = None
    share_below: float = 0.0  # the variable's minimum in the data
    share_above: float = 0.0


@record
class Scenario:
    """Averages over the selected cases, in the outcome's units. Null if `withheld` is set."""

    name: str
    where: str | None = None
    where_variables: tuple[Variable, ...] = ()  # with their labels and units alone
    edits: tuple[ScenarioEdit, ...] = ()
    outcome_level: str | None = None  # as the config writes it
    outcome_levels: tuple[str, ...] = ()  # whose probability is predicted
    rows: int = 0  # cases, where rows have a `frequency` or `trials`
    rows_changed: int = 0
    observed: float | None = None  # the mean outcome, to compare with `baseline`
    baseline: float | None = None
    prediction: float | None = None
    difference: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    total_baseline: float | None = None
    total_difference: float | None = None
    total_ci_low: float | None = None
    total_ci_high: float | None = None
    share_outside: float = 0.0  # beyond a variable's range, or in a combination that never occurs
    share_unseen_combination: float = 0.0
    variant: str = ""
    errors: str = ""
    withheld: WithheldReason | None = None
    withheld_variable: str | None = None  # the one that `withheld` is about, if it is one

    @property
    def is_clear(self) -> bool:
        return self.ci_low is not None and not self.ci_low <= 0 <= (self.ci_high or 0)


_EXPORTED_FIELDS = (
    *("name", "where", "rows", "rows_changed", "observed", "baseline", "prediction"),
    *("difference", "std_error", "ci_low", "ci_high"),
    *("total_baseline", "total_difference", "total_ci_low", "total_ci_high"),
    *("share_outside", "variant", "errors", "withheld"),
)
TABLE_COLUMNS = (*_EXPORTED_FIELDS, "outcome_levels")


def list_table_rows(answer: tuple[Scenario, ...]) -> list[tuple]:
    return [
        (*(getattr(each, name) for name in _EXPORTED_FIELDS), ", ".join(each.outcome_levels))
        for each in answer
    ]
