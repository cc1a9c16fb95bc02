"""The estimated effects of one variable, from which its sentences are generated."""

from collections.abc import Iterable
from typing import Literal

from plainfit.results.base import record
from plainfit.results.variables import Value

# `fragile` occurs only in stored results, and means `unclear`.
# `same` is an interval that contains zero and lies entirely within `matters`.
Verdict = Literal["clear", "fragile", "unclear", "same"]
WithheldReason = Literal[
    "aliased", "constant", "absorbed", "separated", "rare", "few_rows", "unneeded"
]
# How a contrast is reported: in the outcome's units, in percent, as a probability or as a rate.
Scale = Literal["amount", "percent", "chance", "rate"]


@record
class Interval:
    estimate: float
    low: float
    high: float

    @staticmethod
    def from_values(values: Iterable[float]) -> "Interval":
        estimate, low, high = map(float, values)
        return Interval(estimate=estimate, low=low, high=high)


@record
class Contrast:
    """The average prediction with a variable at `end`, against the same rows at `start`."""

    start: Value
    end: Value
    given: Value | None = None  # the value that the moderator is held at
    before: float
    after: float
    difference: Interval
    ratio: Interval | None = None  # of outcomes, odds or rates
    # The largest of the fit's standard errors, for testing one estimate against another.
    std_error: float = 0.0
    log_ratio_error: float = 0.0
    errors: str = "classical"  # the kind of standard errors of the intervals
    verdict: Verdict
    withheld: WithheldReason | None = None

    @property
    def clear(self) -> bool:
        return self.verdict == "clear" and self.withheld is None

    @property
    def direction(self) -> int:
        """The sign of `difference` if the contrast is clear, else 0."""
        return self.clear * (1 if self.difference.estimate > 0 else -1)


@record
class TurningPoint:
    """A curve's maximum (`peak`) or minimum. The contrast on at least one side is clear."""

    location: float
    peak: bool
    left_contrast: Contrast  # from the low end to `location`
    right_contrast: Contrast  # from `location` to the high end


@record
class SignFlip:
    """A contrast whose sign adjustment reverses. Adjusting for only `confounder` suffices."""

    unadjusted: Contrast
    adjusted: Contrast
    confounder: str | None = None


@record
class VariableEffect:
    """`step` and `span` are None only where the whole variable is `withheld`."""

    variable: str
    shape: str
    scale: Scale
    outcome_levels: tuple[str, ...] = ()  # whose probability is compared
    withheld: WithheldReason | None = None
    between_groups: bool = False  # constant within each `panel` group, so from the pooled fit
    p_value: float | None = None  # of the joint test of its terms
    clear: bool = False
    passes_holm_correction: bool = False  # over the model's variables
    small: bool = False
    proportional: bool = False  # the step is 10% more
    step: Contrast | None = None  # one step up from the median, or the largest between levels
    span: Contrast | None = None  # from low to high; `step` for levels, and in a segment
    levels: tuple[Contrast, ...] = ()  # the most frequent levels, against the reference
    local_steps: tuple[Contrast, ...] = ()  # a curve's step at low, middle and high values
    curvature_clear: bool = True
    turning_point: TurningPoint | None = None
    has_several_turns: bool = False  # the curve clearly changes direction more than once
    moderator: str | None = None
    moderated: tuple[Contrast, ...] = ()  # `span`, at each value of `moderator`
    moderation_clear: bool = False
    other_outcomes: tuple[tuple[str, Contrast], ...] = ()  # `span`, for each outcome level
    unadjusted: Contrast | None = None  # the step, without adjusting for the other variables
    sign_flip: SignFlip | None = None

    @property
    def main_contrast(self) -> Contrast:
        """The contrast that the report quotes: `span`, unless that masks the pattern."""
        assert self.span and self.step
        turn = self.turning_point
        groups = (
            (turn.left_contrast, turn.right_contrast) if turn else (),
            (self.span,),
            self.moderated + self.local_steps + self.levels,
        )
        for group in groups if self.clear else ():
            if candidates := [contrast for contrast in group if contrast.clear]:
                return max(candidates, key=lambda contrast: abs(contrast.difference.estimate))
        return self.step if self.clear or self.span.withheld else self.span

    @property
    def is_equivalent(self) -> bool:
        """Whether every contrast's interval lies within `matters`, with no direction clear."""
        if self.clear or self.step is None or self.local_steps or self.moderated:
            return False
        return all(contrast.verdict == "same" for contrast in (self.step, *self.levels))

    @property
    def has_clear_turning_point(self) -> bool:
        """Whether the contrasts on both sides of `turning_point` are clear."""
        return (
            self.turning_point is not None
            and self.turning_point.left_contrast.clear
            and self.turning_point.right_contrast.clear
        )
