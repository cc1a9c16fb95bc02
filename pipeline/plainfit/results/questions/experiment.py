"""The effect of each arm of a randomized experiment."""

from dataclasses import fields
from typing import Literal

from plainfit.results.base import record

# `win` and `loss` need the config's `better`; without it they are `increase` and `decrease`.
# `too_small` and `no_effect` have intervals within `matters`, that exclude and include zero.
# `no_gain` includes zero, and excludes a gain of `matters`.
Decision = Literal[
    "win",
    "loss",
    "increase",
    "decrease",
    "too_small",
    "no_effect",
    "no_gain",
    "undecided",
    "unreliable",  # a check of the assignment failed
    "withheld",
]
ArmWithheldReason = Literal["no_control", "few_rows", "few_events", "no_variation", "exact_fit"]


@record
class Arm:
    """Figures are on the formula's scale: logs for a logged outcome, rates with `exposure`.

    The fields from `estimate` on compare the arm with the control, so the control has none.
    """

    level: str
    rows: int  # cases, where rows have a `frequency` or `trials`
    units: int | None = None  # clusters, if the errors are clustered
    mean: float | None = None  # as observed
    adjusted_mean: float | None = None  # at the covariates' means over all arms
    estimate: float | None = None
    std_error: float | None = None
    # The interval of the decision: corrected for the comparisons and for the looks.
    ci_low: float | None = None
    ci_high: float | None = None
    unadjusted: float | None = None
    # Corrected for the comparisons alone, so valid only for one look that was planned in advance.
    fixed_ci_low: float | None = None
    fixed_ci_high: float | None = None
    # `estimate` as a share of the control's result, with the interval of the decision.
    relative: float | None = None
    relative_low: float | None = None
    relative_high: float | None = None
    detectable: float | None = None  # the effect for which this look has 80% power
    is_below_matters: bool = False  # `estimate` is, whatever its interval
    decision: Decision | None = None
    previous_decision: Decision | None = None  # of the last successful run
    withheld: ArmWithheldReason | None = None

    @property
    def has_new_decision(self) -> bool:
        """A change between the two states of waiting for data is not one."""
        decisions = {self.decision, self.previous_decision or "undecided"}
        return len(decisions) > 1 and decisions != {"undecided", "withheld"}


@record
class Looks:
    """The state of the sequential test. A look is a run that gave an interval from new data."""

    count: int = 0
    # The most that any run had: each arm against the control, in each segment and over all of them.
    comparisons: int = 1
    # The tuning, which the first look fixes.
    first_size: int = 0  # in units, or else cases
    first_share: float = 0.8  # of the error rate, spent on the first look
    fingerprint: tuple[float, ...] = ()  # each arm's rows and mean at the last look


@record
class Experiment:
    arm: str = ""  # the column
    outcome: str = ""
    outcome_levels: tuple[str, ...] = ()  # whose share is compared
    better: Literal["higher", "lower"] | None = None
    control: Arm | None = None  # None if it has no usable rows
    arms: tuple[Arm, ...] = ()  # without the control
    errors: str = "HC2"  # or `cluster`
    cluster: str | None = None  # None with `cluster` errors means the rows of `trials`
    covariates: tuple[str, ...] = ()
    # Predictors with a column that some arm cannot estimate. No arm is adjusted for that column.
    reduced_covariates: tuple[str, ...] = ()
    is_causal: bool = True  # whether every check of the assignment passed
    looks: Looks = Looks()

    def get_arm(self, level: object) -> Arm:
        return next(arm for arm in self.arms if arm.level == level)


_ARM_FIELDS = tuple(field.name for field in fields(Arm))
TABLE_COLUMNS = ("variable", "is_control", *_ARM_FIELDS, "looks")


def list_table_rows(answer: Experiment) -> list[tuple]:
    return [
        (
            answer.arm,
            arm is answer.control,
            *(getattr(arm, name) for name in _ARM_FIELDS),
            answer.looks.count,
        )
        for arm in (answer.control, *answer.arms)
        if arm
    ]
