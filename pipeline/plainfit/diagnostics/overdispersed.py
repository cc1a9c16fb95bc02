"""Whether counts vary more than their family allows.

For a model with `trials`, `analysis.dependence` runs the test, because it selects the clusters.
"""

from plainfit.analysis import thresholds
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import AUTOMATIC_ERRORS_REMEDY, Verdict
from plainfit.results.models import Check


def run_check(context: DiagnosticContext) -> Check | None:
    if (dispersion := context.fit.statistics.get("dispersion")) is None:
        return None
    is_raised = dispersion > thresholds.DISPERSION
    return build_check(
        "overdispersed", is_raised, (), context.has_classical_errors, dispersion=dispersion
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Do counts vary as the model expects?"
    technical_detail = (
        f"The dispersion is {numbers.format_significant(check.figures['dispersion'], 2)}."
    )
    if not check.raised:
        return Verdict(
            question,
            "Yes.",
            "They are not much more spread than it allows.",
            technical_detail=technical_detail,
        )
    if not check.caution:
        return Verdict(
            question,
            "No, but",
            "the ranges allow for their wider spread.",
            technical_detail=technical_detail,
        )
    return Verdict(
        question,
        "No.",
        "They vary much more, so the ranges are too narrow.",
        "the counts vary more than the model expects",
        AUTOMATIC_ERRORS_REMEDY,
        technical_detail,
    )
