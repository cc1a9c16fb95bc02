"""Whether the residuals are correlated over time. `analysis.dependence` runs the test."""

from plainfit.narrative.adjustments import list_time_adjustments
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import AUTOMATIC_ERRORS_REMEDY, Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Are errors unrelated over time?"
    order_clause = f" by {labels.get_label(check.variables[0])}" if check.variables else ""
    technical_detail = (
        f"In order{order_clause}, each error correlates "
        f"{numbers.format_fixed(check.figures['correlation'], 2)} with the one before."
    )
    if not check.raised:
        return Verdict(question, "Yes.", technical_detail)
    if not check.caution:
        adjustments = join_items(list_time_adjustments(labels))
        explanation = (
            f"the findings allow for {adjustments}." if adjustments else "the ranges allow for it."
        )
        return Verdict(question, "No, but", explanation, technical_detail=technical_detail)
    remedy = AUTOMATIC_ERRORS_REMEDY
    if not (labels.family.capabilities.has_serial_filter or labels.family.has_levels):
        remedy = f"Compare with {mark_strong('family: linear')}, which allows for it in full."
    return Verdict(
        question,
        "No.",
        "Each period tends to resemble the one before, so the true uncertainty is larger than the "
        "ranges shown.",
        "the results are less certain than they look",
        remedy,
        technical_detail,
    )
