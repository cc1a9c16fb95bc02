"""The problems that `scaffold` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class ScaffoldProblem(ProblemCode):
    """Data for which no config can be written."""

    NO_PREDICTORS = (
        "no column can serve as a predictor of {outcome!r}: {reasons}.",
        "add columns or rows, or choose another outcome.",
    )
    UNKNOWN_OUTCOME = "the data has no column {name!r}.", "{choices:suggest {name}}"
    BACKTICK_IN_OUTCOME = "a formula cannot hold the name {name!r}.", "drop its backtick."
    EVENT_WITHOUT_BINARY_OUTCOME = (
        "an event needs an outcome with two values, and {name!r} has more.",
        "leave out --event.",
    )
    UNKNOWN_EVENT_ARGUMENT = (
        "the event {event!r} is not a value of {name!r}.",
        "{choices:suggest {event}}",
    )
    EMPTY_OUTCOME = (
        "the outcome {name!r} is empty, so it cannot be modelled.",
        "choose a column of numbers, or of a few levels.",
    )
    SINGLE_VALUE_OUTCOME = (
        "the outcome {name!r} has one value, so it cannot be modelled.",
        "choose a column of numbers, or of a few levels.",
        "It is always {cell}.",
    )
    DATE_OUTCOME = (
        "the outcome {name!r} holds dates, so it cannot be modelled.",
        "choose a column of numbers, or of a few levels.",
    )
    FREE_TEXT_OUTCOME = (
        "the outcome {name!r} is text with over {limit} values, so it cannot be modelled.",
        "choose a column of numbers, or of a few levels.",
        "It holds {cells:list 3}.",
    )
    SPARSE_OUTCOME = (
        "the outcome {name!r} has {level_count} values in only {row_count} rows, so it cannot be "
        "modelled.",
        "choose a column of numbers, or of a few levels.",
    )
