"""The problems of a model's `scenarios`."""

from plainfit.core.problems import ProblemCode


class ScenarioProblem(ProblemCode):
    """A scenario that no data could answer."""

    EMPTY_SCENARIO = (
        "the scenario {scenario!r} changes nothing.",
        "add `change: {{price: +10%}}` or `set: {{plan: premium}}`.",
    )
    CHANGED_AND_SET = "{name!r} is under both `change` and `set`.", "keep one of them."
    SCENARIO_NOT_PREDICTOR = (
        "a scenario can change only a predictor, and {name!r} is not one.",
        "{choices:suggest {name}}",
    )
    SCENARIO_CHANGES_SOURCE = (
        "the formula uses {name!r} through {terms:list}, which a scenario does not recompute.",
        "name the term itself, as in `set: {{{example}: ...}}`.",
    )
    SCENARIO_SKIPS_DERIVED = (
        "the predictor {derived!r} is derived from {name!r}, and would keep its old values.",
        "change {derived!r} in the scenario too, or write it in the formula, as `x^2` or `x:z`.",
    )
    CHANGE_OF_CATEGORY = (
        "{name!r} is a category, so nothing can be added to it.",
        "use `set` with one of its levels, or declare `type: numeric`.",
    )
    PERCENT_OF_DATE = (
        "{name!r} measures time, so it has no percent change.",
        "write a number of {unit}, such as `+1`.",
    )
    SET_VALUE_NOT_NUMBER = (
        "{name!r} is a number, and {value!r} is not a plain one.",
        "write it as the data hold it, such as `4.5`. An increase or a decrease goes in `change`.",
    )
    SET_VALUE_NOT_DATE = (
        "{name!r} is a date, and {value!r} is not.",
        "write it as year-month-day, such as `2024-01-31`.",
    )
    UNKNOWN_SCENARIO_LEVEL = (
        "no usable row has {value!r} as its {name!r}.",
        "{choices:suggest {value}}",
    )
    OUTCOME_LEVEL_WITHOUT_LEVELS = (
        "`outcome_level` is for an ordinal or a multinomial model, and this one is {family}.",
        "remove it. For an outcome with two values, `event` chooses the level.",
    )
    TOTAL_OF_QUANTILE = (
        "the predictions of a {family} model do not add up to a total.",
        "remove `total`, or use `family: linear`.",
    )
