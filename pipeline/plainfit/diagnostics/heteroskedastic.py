"""Whether the variance of the residuals differs between rows."""

from plainfit.analysis.diagnostics import residual_tests
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.residual_sizes import compute_residual_trend, format_residual_sizes
from plainfit.narrative.verdicts import AUTOMATIC_ERRORS_REMEDY, Verdict
from plainfit.results.models import Check


def run_check(context: DiagnosticContext) -> Check:
    terciles = residual_tests.compute_tercile_rmse(context.rows)
    return build_check(
        "heteroskedastic",
        residual_tests.is_heteroskedastic(context.rows),
        (),
        context.has_classical_errors,
        low_miss=terciles[0][2],
        high_miss=terciles[-1][2],
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, outcome = "Are errors even in size?", label_text.get_label(labels.outcome)
    if not check.raised:
        return Verdict(
            question, "Yes.", "They are not clearly larger for one kind of row than for another."
        )
    explanation, warning = (
        f"Prediction errors are larger for some {labels.plural_noun} than for others.",
        "some predictions are less precise than others",
    )
    if trend := compute_residual_trend(check):
        low, high = map(mark_strong, format_residual_sizes(labels, check))
        explanation = (
            f"The typical error is about {low} for the {labels.plural_noun} with the lowest "
            f"predicted {outcome}, and {high} for those with the highest."
        )
        warning = (
            f"predictions are less precise where {outcome} "
            f"{label_text.conjugate_be(labels.outcome)} "
            f"{'higher' if trend > 0 else 'lower'}"
        )
    if not check.caution:
        return Verdict(question, "No, but", f"the ranges allow for it. {explanation}")
    return Verdict(
        question,
        "No.",
        f"{explanation} The ranges do not allow for it.",
        warning,
        AUTOMATIC_ERRORS_REMEDY,
    )
