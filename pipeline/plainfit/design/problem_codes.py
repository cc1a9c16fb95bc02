"""The problems that `design` reports: cause, fix and private detail."""

from plainfit.core.messages import MessageCode
from plainfit.core.problems import ProblemCode


class ModelProblem(ProblemCode):
    """Data that cannot support the model."""

    UNKNOWN_COLUMN = "the data has no column {column!r}.", "{choices:suggest {column}}"
    CONTROL_NOT_PREDICTOR = (
        "the control {control!r} is not a predictor.",
        "{choices:suggest {control}}",
    )
    CALENDAR_TERM_WITHOUT_DATES = (
        "{term} needs dates, and {source!r} does not hold dates.",
        "name a column of dates, or make one with `derive`.",
    )
    NO_COMPLETE_ROWS = (
        "no row is complete in every column that the model uses ({counts}).",
        "take the emptiest column out of the formula, or check the filter.",
    )
    WEIGHTS_ARE_COUNTS = (
        "`weights: {name}` looks like a count of cases: its values are whole numbers, and each "
        "row is a distinct combination. As weights, {total_weight:,.0f} cases would count as "
        "{usable_row_count:,}.",
        "if each row stands for that many cases, write `frequency: {name}` in place of `weights`. "
        "If they are survey or precision weights, add `confirm_weights: true`.",
    )
    MODEL_TOO_LARGE = (
        "the model {clause}.",
        "use fewer predictors or more rows. A category needs one coefficient for each level.",
    )
    TOO_MANY_ROWS = (
        "the {family} family works on up to {limit:,} rows, and there are {count:,}.",
        "keep fewer rows with a `filter`, or set `family` to linear.",
    )
    UNDEFINED_TRANSFORM = (
        "{call} is not defined for every value of {variable!r}.",
        "leave those rows out with a `filter`, or use {variable} as it is.",
    )
    TOO_FEW_DISTINCT_VALUES = (
        "{call} needs at least {minimum} distinct values of {variable!r}.",
        "use {variable} as it is, or as the category C({variable}).",
    )
    LAG_WITHOUT_TIME = (
        "{term} needs the order of the rows, and the dataset has no `time`.",
        "set the dataset's `time` to a column of dates or period numbers.",
    )
    AMBIGUOUS_LAG = (
        "{term} is ambiguous: rows {first_row:,} and {second_row:,} agree in {keys:list}, but "
        "differ in {source!r}.",
        "if the rows are of several series, name their column as the dataset's `id` or in `panel`. "
        "Otherwise remove the duplicates.",
    )
    TOO_MANY_ROWS_TO_LAG = (
        "lag() works on up to {limit:,} rows, and there are {count:,}.",
        "keep fewer rows with a `filter`, or compute the lag in the source.",
    )
    EVENTS_EXCEED_TRIALS = (
        "{outcome!r} counts more events than {trials!r} has trials in {rows}.",
        "correct those rows or leave them out with a `filter`.",
    )
    INVALID_COUNTS = (
        "`{option}` needs whole numbers that are not negative, and {name!r} has another value in "
        "{rows}.",
        "correct those rows, or use `weights` for a column that does not count cases.",
    )
    TOO_MANY_ROWS_TO_SORT = (
        "`hac` needs the rows in time order, and {case_count:,} are too many to sort here.",
        "sort the source by its first `panel` column, if there is one, and then by time.",
    )
    BELOW_MIN_GROUP_SIZE = (
        "there are fewer than {min_group_size} usable rows: a figure could reveal one.",
        "check for missing values, merge small segments, or lower `report.min_group_size`.",
    )
    TRANSFORMED_TEXT = (
        "{factor} needs numbers, and {variable!r} is a category.",
        "use {variable} as it is, or set its type to numeric.",
    )
    SINGLE_CLUSTER = (
        "all usable rows are in one cluster of {cluster!r}.",
        "cluster on a column that varies.",
    )
    TOO_MANY_LAGS = (
        "`hac: {lags}` is too many lags for {case_count:,} rows: the errors would shrink toward "
        "zero.",
        "use at most {limit:,} lags, or remove `errors` to let plainfit allow for time.",
    )
    ROLE_NOT_NUMERIC = "{name!r} does not hold numbers.", "name a numeric column."
    TIME_IS_TEXT = (
        "the `time` column {time!r} holds words, so the rows cannot be put in order.",
        "name a column of dates or numbers, or derive one.",
    )
    CONSTANT_OUTCOME = (
        "the outcome {name!r} is the same in every usable row: there is nothing to explain.",
        "check the data and the filter, or choose another outcome.",
        "It is {cell}.",
    )
    SEGMENT_LACKS_LEVELS = (
        "this segment lacks some values of {name!r}, so its model would not compare with the "
        "others'.",
        "merge rare values of the outcome, or small segments, with `derive`.",
        "No usable row has {name} {cells:list}.",
    )
    OUTCOME_NOT_BINARY = (
        "a {family_name} model needs an outcome with two values, and {name!r} has "
        "{level_count_text}.",
        "filter out or merge the others, or choose another family.",
        "{cells}",
    )
    TOO_MANY_OUTCOME_LEVELS = (
        "{name!r} has more than {limit} values, too many to model as levels.",
        "merge them with `derive`, or choose another family.",
    )
    OUTCOME_NOT_NUMERIC = (
        "the outcome {name!r} holds {value_type}, and a {family} model needs numbers.",
        "choose a family for levels (logistic, ordinal or multinomial), or derive a number.",
        "{cells}",
    )
    OUTCOME_NOT_COUNT = (
        "the outcome {name!r} has negative values or fractions, so it is not a count.",
        "use family: linear, or model the count itself with an `exposure`.",
    )
    UNKNOWN_LEVEL_ORDER = (
        "the order of {name!r} is not known for {count} of its values.",
        "list every level of {name!r} under `levels`, from lowest to highest.",
        "{cells}",
    )
    AMBIGUOUS_EVENT = (
        "{name!r} {description}, and it is not clear which one counts as the event.",
        "add {choices} to the model.",
        "{cells}",
    )
    TOO_MANY_PREDICTOR_LEVELS = (
        "{name!r} has more than {limit:,} levels.",
        "leave it out if it is an id, group its levels, or name it under `panel`.",
    )
    ONE_LEVEL_PER_ROW = (
        "{name!r} is text with {level_count:,} levels in {case_count:,} rows, so nearly every row "
        "would get a coefficient of its own.",
        "leave it out if it is an id or free text, or group its levels with `derive`. If it holds "
        "amounts, or hours and minutes, give it `type: numeric`.",
    )
    NONPOSITIVE_LOG = (
        "{usage} needs values above zero, and {name!r} is zero or less in {noun} {rows:list}.",
        "correct those rows or leave them out with a `filter`, or use the variable without its "
        "log.",
    )
    NONPOSITIVE_MULTIPLIER = (
        "{usage} needs values above zero, and {name!r} is zero or less in {noun} {rows:list}.",
        "correct those rows or leave them out with a `filter`.",
    )
    UNKNOWN_EVENT = (
        "the event {event!r} is not a value of {name!r}.",
        "{choices:suggest {event}}",
        "{cells}",
    )
    UNKNOWN_RARE_EVENT = (
        "the event {event!r} is not a value of {name!r}.",
        "name one of its two values.",
        "{cells}",
    )
    UNKNOWN_REFERENCE = (
        "{name!r} has no level {reference!r} in the usable rows.",
        "{choices:suggest {reference}}",
        "Its levels are {cells:list 20}.",
    )
    UNKNOWN_RARE_REFERENCE = (
        "{name!r} has no level {reference!r} in the usable rows.",
        "name a level that the rows have.",
        "Its levels are {cells:list 20}.",
    )


class SizeClause(MessageCode):
    """The predicate of a sentence on a model that has too many coefficients."""

    EXCEEDS_CELL_LIMIT = (
        "needs {count:,} coefficients, and on {row_count:,} rows the {family} family takes "
        "{limit:,}"
    )
    EXCEEDS_COLUMN_LIMIT = "needs {count:,} coefficients, and the limit is {limit:,}"
    EXCEEDS_ROW_COUNT = "needs {count:,} coefficients and has only {row_count:,} usable rows"
