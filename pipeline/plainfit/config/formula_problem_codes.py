"""The problems of a formula."""

from plainfit.core.problems import ProblemCode

_BACKTICK_HINT = "Put backticks round a column name that has spaces or signs: `Ad Spend ($)`."


class FormulaProblem(ProblemCode):
    """A formula that cannot be parsed or expanded."""

    UNCLOSED_BACKTICK = (
        "the formula has a backtick that is never closed.",
        "put one on each side of the name.",
    )
    EMPTY_BACKTICKS = (
        "the formula has backticks with no name inside.",
        "put a column's name between them.",
    )
    INVALID_NAME = (
        "the formula has {lexeme!r}, which is not a plain name.",
        "{hint} " + _BACKTICK_HINT,
    )
    MISSPELLED_REMOVAL = (
        "the formula removes {name!r}, which is not among the terms before it.",
        "did you mean {closest!r}?",
    )
    UNKNOWN_REMOVAL = (
        "the formula removes {name!r}, which is not among the terms before it.",
        "leave that part out. " + _BACKTICK_HINT,
    )
    INVALID_CATEGORY_CALL = (
        "the formula can have only {allowed} inside {function}().",
        "set `reference` under `variables`. " + _BACKTICK_HINT,
    )
    INVALID_CALL = (
        "the formula can have only {allowed} inside {function}().",
        "make a new column with `derive`. " + _BACKTICK_HINT,
    )
    FORMULA_TOO_LONG = (
        "the formula is longer than {limit:,} characters.",
        "write . for all the other columns, and take some out with -.",
    )
    TILDE_COUNT = (
        "the formula needs an outcome, then one ~, then the predictors.",
        "write it like `price ~ size + age`.",
    )
    INVALID_OUTCOME = (
        "the formula must have one column, or its log(), as the outcome.",
        "for anything else, make a new column with `derive`. " + _BACKTICK_HINT,
    )
    EMPTY_RIGHT_SIDE = "the formula has no predictors.", "name at least one column after the ~."
    OUTCOME_AMONG_PREDICTORS = (
        "the formula has the outcome {name!r} among the predictors.",
        "take it out of the right side.",
    )
    TRANSFORMED_CATEGORICAL = (
        "the formula has both C({name}) and {factor}.",
        "a category has no log or power: remove that, or the C().",
    )
    MIXED_CATEGORICAL = (
        "the formula has {name!r} both inside and outside C().",
        "write C({name}) every time, or never.",
    )
    CONFLICTING_INTERCEPT = (
        "the formula both keeps and removes the intercept.",
        "remove the + 1 or the - 1.",
    )
    POWER_OF_GROUP = (
        "the formula raises a group of terms to a power.",
        "write a * b for both and their interaction, or a^2 + b^2 for their squares.",
    )
    POWER_OF_POWER = "the formula has a power of a power.", "write one power, such as x^4."
    UNKNOWN_FORMULA_FUNCTION = (
        "the formula has the unknown function {function}().",
        "the only functions are {known}: for others, make a new column with `derive`. "
        + _BACKTICK_HINT,
    )
    INVALID_ARGUMENT = (
        "the formula needs a whole number from 1 to {limit:,} after the comma in {function}().",
        "write one, or remove the comma.",
    )
    INVALID_POWER = (
        "the formula has a power that is not a whole number from 1 to {limit}.",
        "for a root or an inverse, make a new column with `derive`.",
    )
    BRACKETS_TOO_DEEP = "the formula nests brackets more than {limit} deep.", "remove some of them."
    UNCLOSED_PARENTHESIS = "the formula has a ( that is never closed.", "add the missing )."
    UNEXPECTED_END = (
        "the formula ends after {previous_text!r}.",
        "add a column's name, or remove that sign.",
    )
    NUMBER_AS_TERM = (
        "the formula has the number {text} as a term.",
        "a number can only be a power, or - 1 for no intercept. " + _BACKTICK_HINT,
    )
    UNEXPECTED_TOKEN = (
        "the formula cannot have {text!r} {position}.",
        "join names with + - : or *. " + _BACKTICK_HINT,
    )
    REPEATED_VARIABLE = (
        "the formula multiplies {first} by {second}.",
        "use a variable once in each term: {first} + {second} gives both.",
    )
    TOO_MANY_FACTORS = (
        "the formula multiplies more than {limit} variables in one term.",
        "join predictors with +, and keep : and * for a few of them.",
    )
    TOO_MANY_TERMS = (
        "the formula multiplies out to more than {limit:,} terms.",
        "use fewer predictors, or + in place of *: each * doubles the terms.",
    )
