"""Whether another estimator with ranges agrees with `raw`, in size and in clarity."""

from collections.abc import Callable

from plainfit.methods.variants import HUBER, RAW, VARIANTS
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import estimators as text
from plainfit.narrative.templates import join_sentences
from plainfit.results.variants import Coefficient, Variant

MIN_MOVE_SHARE = 0.2  # of the smaller estimate


def get_interval_sign(row: Coefficient) -> int:
    """Return the sign of the interval (0 if it contains zero), or of the estimate if none."""
    if row.estimate is None:
        return 0
    low, high = (
        (row.estimate, row.estimate)
        if row.ci_low is None or row.ci_high is None
        else (row.ci_low, row.ci_high)
    )
    return (low > 0) - (high < 0)


def list_disagreements(labels: ModelLabels, variant: Variant) -> tuple[list[str], list[str]]:
    """Return the variables whose estimate moves, and the others that only one fit finds clear."""
    moved = _list_variables(labels, variant, _has_moved)
    changed = _list_variables(
        labels, variant, lambda row, raw_row: get_interval_sign(row) != get_interval_sign(raw_row)
    )
    return moved, [name for name in changed if name not in moved]


def describe_agreement(labels: ModelLabels, variant: Variant) -> str:
    (moved, changed), raw = list_disagreements(labels, variant), VARIANTS[RAW].title
    if moved:
        is_refuted = _list_variables(labels, variant, _has_moved_beyond_range)
        template = text.DISAGREES if is_refuted else text.DIFFERS_WITHIN_RANGE
        verdict = template(raw=raw, names=labels.join_labels(moved))
    elif _list_variables(labels, variant, _is_either_clear):
        verdict = (text.SIZES_AGREE if changed else text.AGREES)(raw=raw)
    else:
        verdict = text.NEITHER_IS_CLEAR(raw=raw)
    return join_sentences(
        verdict,
        text.CLARITY_DIFFERS(names=labels.join_labels(changed)) if changed else "",
        text.ROW_STILL_SWAYS(row=format_influential_row(labels))
        if is_row_influential(labels, variant)
        else "",
    )


def is_row_influential(labels: ModelLabels, variant: Variant) -> bool:
    """An experiment removes the check if it names the arm alone."""
    return variant.has_influential_row and any(c.code == "influential" for c in labels.model.checks)


def format_influential_row(labels: ModelLabels) -> str:
    check = next(check for check in labels.model.checks if check.code == "influential")
    return f"{check.figures['row']:,.0f}"


def describe_robust_check(labels: ModelLabels, names: tuple[str, ...]) -> str:
    """Return what `huber` shows about the variables `names`, if the findings come from `raw`."""
    model, variant = labels.model, labels.model.get_variant(HUBER)
    if not variant or (model.headline, model.ranked_by) != (RAW, RAW):
        return ""
    if model.errors.is_time_adjusted or model.experiment:
        return ""
    if is_row_influential(labels, variant):
        return text.CHECK_STILL_SWAYED
    moved, changed = list_disagreements(labels, variant)
    if moved or changed:
        return text.CHECK_DISAGREES(names=labels.join_labels([*moved, *changed]))
    return (
        text.CHECK_AGREES
        if set(names) & set(_list_variables(labels, variant, _is_either_clear))
        else ""
    )


def _list_variables(
    labels: ModelLabels, variant: Variant, predicate: Callable[[Coefficient, Coefficient], bool]
) -> list[str]:
    """Return the reported variables with a term whose two estimates satisfy `predicate`."""
    raw = labels.model.get_variant(RAW)
    assert raw is not None
    raw_rows = {row.term: row for row in raw.coefficients if row.estimate is not None}
    names = dict.fromkeys(
        factor.variable
        for row in variant.coefficients
        if row.estimate is not None and row.term in raw_rows and predicate(row, raw_rows[row.term])
        for factor in labels.model.terms[row.term].factors
    )
    return [name for name in names if labels.model.get_variable_effect(name)]


def _is_either_clear(row: Coefficient, raw_row: Coefficient) -> bool:
    return bool(get_interval_sign(row) or get_interval_sign(raw_row))


def _has_moved_beyond_range(row: Coefficient, raw_row: Coefficient) -> bool:
    is_inside = (row.ci_low or 0) <= (raw_row.estimate or 0) <= (row.ci_high or 0)
    return _has_moved(row, raw_row) and not is_inside


def _has_moved(row: Coefficient, raw_row: Coefficient) -> bool:
    """Whether a clear estimate moves by a material share, and by the smaller standard error."""
    estimate, raw_estimate = row.estimate or 0.0, raw_row.estimate or 0.0
    return _is_either_clear(row, raw_row) and abs(estimate - raw_estimate) > max(
        MIN_MOVE_SHARE * min(abs(estimate), abs(raw_estimate)),
        min(row.std_error or 0.0, raw_row.std_error or 0.0),
    )
