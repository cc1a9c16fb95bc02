"""Chooses the stored fit of a calculator, so that it does not contradict the findings."""

from plainfit.methods.variants import RAW, get_time_adjusted_name
from plainfit.narrative.formatting.labels import get_label_without_article
from plainfit.narrative.templates import calculator as text
from plainfit.results.models import Model
from plainfit.results.variants import Variant


class CalculatorUnavailable(Exception):
    """The message is the report's sentence about the reason."""


def select_variant(model: Model) -> tuple[Variant, str]:
    """Return the variant, and a caution if the findings come from a fit that cannot predict.

    The unadjusted fit replaces a `within` or time-adjusted one only if its slopes lie within
    the intervals of that one.
    """
    variant = reported = model.get_variant(model.ranked_by)
    if model.errors.is_time_adjusted:
        reported = model.get_variant(get_time_adjusted_name(model.ranked_by))
    if variant and variant.stored:
        if not model.errors.is_time_adjusted:
            return variant, ""
        caution, reason = text.IGNORES_TIME, text.CONTRADICTS_TIME
    elif model.panel:
        variant, group = model.get_variant(RAW), get_label_without_article(model.panel[0])
        caution, reason = text.IGNORES_GROUPS(group=group), text.CONTRADICTS_GROUPS(group=group)
    else:
        raise CalculatorUnavailable(text.NOT_EXPRESSIBLE)
    if not (variant and variant.stored and reported and _has_same_slopes(model, variant, reported)):
        raise CalculatorUnavailable(reason)
    return variant, caution


def _has_same_slopes(model: Model, variant: Variant, reported: Variant) -> bool:
    estimates = {row.term: row.estimate for row in variant.coefficients}
    return all(
        row.ci_low <= estimate <= row.ci_high
        for row in reported.coefficients
        if row.ci_low is not None
        and row.ci_high is not None
        and model.terms[row.term].factors
        and (estimate := estimates.get(row.term)) is not None
    )
