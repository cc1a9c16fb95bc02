"""The reasons that a starter config gives for leaving out a column."""

from plainfit.core.messages import MessageCode


class ExclusionReason(MessageCode):
    """The reason for which a column is not a predictor."""

    MOSTLY_EMPTY = "empty in over half of the rows"
    TOO_MANY_LEVELS = "too many levels for the rows"
    ROW_NUMBERS = "consecutive whole numbers, each once, like row numbers"
    UNIQUE_ID = "an id, by its name, with a different value in each row"
    BACKTICK_IN_NAME = "a formula cannot hold a name with a backtick"
    OTHER_DATES = "dates that are not the dataset's `time`; `derive` can make an age or a duration"
    SURVEY_DESIGN = "part of a survey's design, by its name"
    CONSTANT = "it has one value"
    NEARLY_CONSTANT = "it has one value in nearly every row"
    TOO_MANY_CODES = "an id or a code, by its name, with too many values to compare as groups"
    FREE_TEXT = "text that differs in nearly every row, like an id or a comment"
    OUTCOME_COPY = "a copy or near copy of the outcome, with an R² over {limit}"
    NESTED_WITH_OUTCOME = "it determines the outcome, or the reverse, with an R² over {limit}"
    SEPARATION = "some levels of the outcome never occur with some of its values"
    PRESENT_FOR_ONE_OUTCOME = "filled in for at most one value of the outcome"
    CONSTANT_IN_USABLE_ROWS = "it has one value in the rows that the model can use"
    OUTCOME_SUBTOTAL = "a part of the outcome, by its name and since it never exceeds it"
    BINNED_OUTCOME = "its values are determined by ranges of the outcome"
    OUTCOME_COMPLEMENT = "{denominator!r} minus the outcome"
    OUTCOME_RATE = "a near copy of the outcome divided by {denominator!r}"
    DENOMINATOR_COPY = "a near copy of {denominator!r}"
    OUTCOME_IS_BINNED = "the outcome is determined by ranges of its values"
    FOLLOW_UP_TIME = "a follow-up time, by its name, which the event itself ends"
    REDUNDANT = "the other predictors determine it, with an R² of about 0.99 or more"
    PARTLY_ALIASED = "stronger predictors determine some of its levels"
    INCOMPLETE = "its missing values, with those of stronger predictors, would leave too few rows"
    SCREENED_OUT = (
        "there are too many columns for one model of these rows, and forward selection chose others"
    )
    OUTCOME_COMPONENT = "the outcome is almost exactly a linear function of these columns"
    NOT_CONVERGING = (
        "the fit fails with it, as when it rules out some levels of the outcome exactly"
    )
    UNREADABLE = "{problem.cause} To use it, {problem.fix}"
    OUTCOME_SUM = "a sum that includes the outcome"
    DERIVATION_INPUT = "used to derive {name!r}"
    PRODUCT = "almost exactly a linear function of {first!r} times {second!r}"
    TRANSFORM = "the {name} of {source!r}, up to its units"
    REPLACED_BY_TERM = "its role is taken by {term}"
    SECOND_ID = "probably another id, since {attribute!r} is constant within each value"
    DUPLICATE_ID = "it matches {unit!r} one to one"
    REPLICATE_WEIGHT = "a replicate weight, by its name"
    PROPORTIONAL_TO_FREQUENCY = "proportional to {name!r}"
    INVALID_WEIGHT = "named like a survey weight, but sometimes negative, or mostly zero or empty"
    SECOND_WEIGHT = "another survey weight, which `weights` could name"
