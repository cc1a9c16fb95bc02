"""The problems and notes of `predict`."""

from plainfit.core.messages import MessageCode
from plainfit.core.problems import ProblemCode


class PredictionProblem(ProblemCode):
    """A model, a variant or an input that cannot be used to predict."""

    UNKNOWN_MODEL = "the config has no model {name!r}.", "{choices:suggest {name}}"
    MODEL_CHANGED = (
        "the last run did not fit the model {name!r} as the config now has it.",
        "run the config again.",
    )
    MODEL_FAILED = (
        "the model {name!r} failed in the last run.",
        "mend what its report says, and run the config again.",
    )
    UNKNOWN_VARIANT = "there is no variant {name!r}.", "{choices:suggest {name}}"
    VARIANT_NEEDS_HISTORY = (
        "`{name}` cannot predict: it needs the outcome of the periods just before each row.",
        "use --variant {source}.",
    )
    VARIANT_ABSORBS_GROUPS = (
        "`{name}` cannot predict: it removes each group's level, and keeps only the slopes.",
        "use --variant {raw}.",
    )
    VARIANT_SKIPPED = "the last run skipped `{name}`. {reason}", "choose from {available:list}."
    VARIANT_NOT_FITTED = (
        "the last run did not fit `{name}` for the model {model!r}.",
        "add it to `variants`, or choose from {available:list}.",
    )
    INPUT_NOT_FOUND = "there is no file {path}.", "check --data."
    MISSING_INPUT_COLUMN = "the new data has no column {name!r}.", "{choices:suggest {name}}"
    INPUT_NOT_DATES = (
        "{name!r} held dates when the model was fitted, and here it does not.",
        "write them as dates, such as 2024-01-31.",
    )


class PredictionNote(MessageCode):
    """A note on the predicted rows."""

    DUPLICATE_INPUTS = "Left out the columns that share a name: {names:list}."
    RENAMED_INPUT = "The input's {name} is written as {new_name}."
    NO_OUTCOME = "There are no residuals, as the new data has no usable column {name}."
    NO_RESIDUAL = (
        "the outcome is missing or is not one that the model knows, so there is no residual"
    )
    SEPARATED = "The training data was separated, so these predictions are from Firth's fit."
    PRIOR_DOMINATES = "The prior dominates this fit, so its predictions lean toward the average."
    BLANK_ROWS = "Left {count:,} of {row_count:,} rows blank: {reason}."
    ROW_WARNING = "In {count:,} of {row_count:,} rows, {warning}."
    NO_SEGMENT = "no model was fitted for their {name}"
    INESTIMABLE = "the training data had no such combination of values"
    OVERFLOW = "their values are too large"
    MISSING_INPUT = "{name} is missing"
    UNSEEN_LEVEL = "{name} has a level that the model has not seen"
    NONPOSITIVE_INPUT = "{name} is zero or less, so it has no log"
    CLIPPED_AT_ZERO = "a negative prediction is set to 0, as {name} was never negative"
    EXTRAPOLATED = "{name} is outside the range that the model was fitted on"
