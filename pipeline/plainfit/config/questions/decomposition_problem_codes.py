"""The problems of a model's `decompose` section: cause and fix."""

from plainfit.core.problems import ProblemCode


class DecomposeProblem(ProblemCode):
    """An invalid `decompose` section."""

    BY_IS_OUTCOME = (
        "`decompose` compares groups of {column!r}, which is the outcome.",
        "set its `by` to the column that holds the two groups, or the dates.",
    )
    BY_IS_SEGMENT = (
        "{column!r} is the `by` of the model and of `decompose`, so no segment has two groups.",
        "remove the model's `by`, or set it to another column.",
    )
    EQUAL_ENDPOINTS = (
        "`from` and `to` of `decompose` both mean {value!r}.",
        "name two different groups or periods.",
    )
    INVALID_PERIOD = (
        "{value!r} does not name a {unit}.",
        "write it as {example}, or remove it to compare the last two complete periods.",
    )
    PERIOD_WITHOUT_DATES = (
        "`period` needs dates, but {column!r} does not hold dates.",
        "remove `period`, and name two of its values as `from` and `to`.",
    )
    DATES_WITHOUT_PERIOD = (
        "{column!r} holds dates, but `decompose` has no `period`.",
        "add `period: week`, or day, month, quarter or year.",
    )
