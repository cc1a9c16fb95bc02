"""The problems that `analysis` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class AnalysisProblem(ProblemCode):
    """A failed dataset check, or an unexpected exception."""

    INTERNAL_ERROR = (
        "plainfit itself failed ({error_type}).",
        "report this, with the run's log.",
        "{error}",
    )
    UNKNOWN_AGE = "the data's age is not known.", "name a column of dates as `time`."
    DATA_TOO_OLD = (
        "the data is {age}, and the limit is {limit}.",
        "check that the feed is still running.",
    )
    TOO_FEW_ROWS = (
        "the data has {row_count:,} rows, and at least {min_rows:,} are expected.",
        "check that the feed is complete.",
    )
    TOO_MANY_INCOMPLETE_ROWS = (
        "{dropped_count:,} of {row_count:,} rows are incomplete, and the limit is "
        "{limit_percent:g}%.",
        "check the feed, starting with {column!r}.",
    )
