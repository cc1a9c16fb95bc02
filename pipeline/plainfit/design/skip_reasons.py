"""The reasons for skipping a variant."""

from plainfit.core.messages import MessageCode


class SkipReason(MessageCode):
    """The reason for which a variant is not fitted."""

    OUTCOME_ALREADY_LOGGED = "The formula already takes the log of the outcome."
    NONPOSITIVE_OUTCOME = "The outcome is zero or below in some rows, so it has no log."
    BOX_COX_NONPOSITIVE = "The outcome is zero or below in some rows, and it must be positive."
    BOX_COX_TWO_VALUES = "The outcome has only two values, so every power fits alike."
    NO_LOGGABLE_PREDICTOR = (
        "No continuous predictor is always positive and free of logs and powers."
    )
    NO_UNTRANSFORMED_PREDICTOR = "No continuous predictor is free of logs and powers."
    NO_SPLINE_PREDICTOR = "No predictor has {minimum} or more values and no log or power."
    UNSUPPORTED_FAMILY = "It is not for {family} models."
    TIME_ADJUSTMENT_FAILED = "It could not be refitted to allow for time."
    DISCONNECTED_GROUPS = "The two sets of groups overlap too little for their means to be found."
    VARIANT_LACKS_TAIL_ROWS = "It has too many coefficients for this quantile."
    VARIANT_HAS_TIES = "Too many rows lie exactly on its fitted quantile."
    LASSO_TOO_WIDE = "With over {limit:,} slopes, it needs a fixed `penalty`."
    HUBER_ZERO_SCALE = "Over half of the rows lie exactly on its fit, so it has no scale."
    VARIANT_TOO_MANY_ROWS = "It is limited to {limit:,} rows."
    TOO_LARGE_UNLESS_REQUESTED = "In a model this large, it is fitted only if `variants` names it."
    NO_TIME = "The dataset has no `time`."
    REPEATED_TIMES = (
        "Most rows share their `time` with another, and no `panel` or `id` separates them."
    )
    TOO_FEW_PAIRS = "Too few rows have a row one period earlier."
    NO_CHANGES = "The changes from one period to the next vary too little to fit."
    DIFFERENCES_WITHOUT_INTERCEPT = "The formula has no intercept, and this method needs one."
    DIFFERENCES_OF_LAGGED_OUTCOME = "The formula has a lag of the outcome, which would bias it."
    NO_PANEL = "The model has no `panel`."
    NO_WITHIN_PREDICTOR = "No predictor varies within a group."
    NO_WITHIN_OUTCOME = "The outcome never varies within a group."
    NO_WITHIN_ROWS = "The groups are so small that no rows are left to estimate from."
    VARIANT_TOO_LARGE = "It {clause}."
    VARIANT_NOT_CONVERGED = "Its fit did not converge."
    NO_CONTINUOUS_PREDICTOR = "There is no continuous predictor, so it would equal raw."
    SHIFT_WITHOUT_INTERCEPT = (
        "The formula has no intercept, so moving a zero would change the model."
    )
    MISSING_LOWER_ORDER_TERM = (
        "The formula lacks a lower-order term, so moving the zero of {name} would change the model."
    )
    SHRINKAGE_WITHOUT_INTERCEPT = (
        "The formula has no intercept, and this method centers every column."
    )
