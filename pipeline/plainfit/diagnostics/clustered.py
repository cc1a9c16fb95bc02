"""Whether the residuals are correlated within groups. `analysis.dependence` runs the test."""

from plainfit.narrative.adjustments import describe_clusters
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import AUTOMATIC_ERRORS_REMEDY, Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = f"Are the {labels.plural_noun} independent?"
    if not check.raised:
        return Verdict(question, "Yes.", "No grouping that was examined changes the ranges much.")
    groups = describe_clusters(labels, check.variables[0])
    if not check.caution:
        return Verdict(question, "No, but", f"the ranges allow for {groups} being alike.")
    return Verdict(
        question,
        "No.",
        f"{capitalize_first(groups)} are alike, so the ranges may be too narrow, and a gap that "
        "looks clear may be chance.",
        f"some {labels.plural_noun} are not independent",
        AUTOMATIC_ERRORS_REMEDY,
    )
