"""The config of the question `experiment`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from plainfit.config.numeric_types import POSITIVE
from plainfit.config.questions.experiment_problem_codes import ExperimentProblem
from plainfit.config.section import Section, describe_key
from plainfit.config.string_types import COLUMN, TEXT
from plainfit.config.value_types import ValueType, build_keyword_type, coerce_text
from plainfit.core.problems import Problem
from plainfit.core.terms import Formula

SPLIT_TOLERANCE = 2  # in percentage points, so that three times 33% is accepted


def _parse_split(value: Any) -> dict[str, float]:
    """Return shares that sum to 1, from percentages or from relative sizes."""
    if not isinstance(value, dict) or len(value) < 2:
        raise ValueError
    texts = {coerce_text(level): coerce_text(size).strip() for level, size in value.items()}
    sizes = {level: POSITIVE.parse(text.removesuffix("%")) for level, text in texts.items()}
    total, is_percent = sum(sizes.values()), {text.endswith("%") for text in texts.values()}
    if len(is_percent) > 1 or (True in is_percent and abs(total - 100) > SPLIT_TOLERANCE):
        raise ValueError
    return {level: size / total for level, size in sizes.items()}


SPLIT = ValueType(
    _parse_split,
    "a size above 0 for each of two or more arms, as percentages that total 100% or as ratios",
    "`{A: 50%, B: 50%}` or `{A: 2, B: 1}`.",
    {"type": "object", "additionalProperties": {"type": ["string", "number"]}},
)


class Experiment(Section):
    arm: Annotated[str, COLUMN, describe_key("The predictor that was assigned at random.")]
    control: Annotated[str, TEXT, describe_key("The arm that the others are compared with.")]
    split: Annotated[
        dict[str, float] | None,
        SPLIT,
        describe_key("The planned allocation, which the arms' sizes are checked against."),
    ] = None
    better: Annotated[
        Literal["higher", "lower"] | None,
        build_keyword_type("higher", "lower"),
        describe_key("The direction that counts as a win. Default: no arm is called a winner."),
    ] = None
    event: Annotated[
        str | None,
        TEXT,
        describe_key(
            "The outcome level whose share is compared: for `multinomial` that level, and for "
            "`ordinal` that level or above. Default for `ordinal` without `by`: the most even "
            "split in the first run."
        ),
    ] = None

    def find_problems(self, formula: Formula, key: tuple[str, ...]) -> Iterator[Problem]:
        """`key` is the path of this section."""
        if self.arm not in formula.predictors:
            yield ExperimentProblem.ARM_NOT_PREDICTOR(
                arm=self.arm, choices=formula.predictors, key=(*key, "arm")
            )
        for factor in dict.fromkeys(factor for term in formula.terms for factor in term):
            if factor.variable == self.arm and factor.is_transformed:
                yield ExperimentProblem.ARM_TRANSFORMED(
                    factor=factor.name, arm=self.arm, key=(*key, "arm")
                )
        if self.split and self.control.casefold() not in map(str.casefold, self.split):
            yield ExperimentProblem.CONTROL_NOT_IN_SPLIT(control=self.control, key=(*key, "split"))

    def find_conflicts(
        self, outcome_type: str | None, by: str | None, controls: tuple[str, ...]
    ) -> Iterator[Problem]:
        """The arguments are the model's keys. `outcome_type` is its family's, if that is set."""
        if self.arm in controls:
            yield ExperimentProblem.ARM_IN_CONTROLS(arm=self.arm)
        if self.event is not None:
            if outcome_type not in ("ordered", "unordered"):
                yield ExperimentProblem.EXPERIMENT_EVENT_UNSUPPORTED()
        elif outcome_type == "unordered":
            yield ExperimentProblem.EXPERIMENT_EVENT_REQUIRED(option="a multinomial outcome")
        elif outcome_type == "ordered" and by:
            yield ExperimentProblem.EXPERIMENT_EVENT_REQUIRED(option="an ordinal outcome with `by`")
