"""The problems of the question `experiment`."""

from plainfit.core.problems import ProblemCode


class ExperimentProblem(ProblemCode):
    ARM_NOT_PREDICTOR = (
        "the experiment's arm {arm:quote} is not a predictor in the formula.",
        "add it to the formula; or {choices:suggest {arm}}",
    )
    ARM_TRANSFORMED = (
        "the formula has {factor}, but the experiment's arm {arm:quote} is a set of groups.",
        "write the column's name alone in the formula.",
    )
    ARM_IN_CONTROLS = (
        "the experiment's arm {arm:quote} is in `controls`, whose effects are not reported.",
        "remove it from `controls`.",
    )
    CONTROL_NOT_IN_SPLIT = (
        "`split` has no share for the control {control:quote}.",
        "give every arm a share, the control included.",
    )
    CONTROL_NOT_IN_DATA = (
        "the experiment's control {control:quote} is not a value of {arm:quote} in the usable "
        "rows, so no arm can be compared.",
        "set `control` to one of the column's values.",
        "Its values are {cells:list 20}.",
    )
    EXPERIMENT_EVENT_REQUIRED = (
        "an experiment compares the share of one outcome level, and {option} has no default.",
        "name that level as `event`, under `experiment`.",
    )
    EXPERIMENT_EVENT_UNSUPPORTED = (
        "`event` under `experiment` is for the ordinal and multinomial families.",
        "remove it. For an outcome with two values, set the model's own `event`.",
    )
    EXPERIMENT_EVENT_NOT_IN_DATA = (
        "the experiment's event {event:quote} does not split the levels of {outcome:quote}.",
        "name one of its levels; for an ordinal outcome, not the lowest.",
        "Its levels are {cells:list 20}.",
    )
