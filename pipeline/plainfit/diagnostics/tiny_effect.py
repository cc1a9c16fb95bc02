"""Whether a significant effect is below the materiality threshold."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def run_check(context: DiagnosticContext) -> Check | None:
    names = [effect.variable for effect in context.effects if effect.small]
    return build_check("tiny_effect", True, names, False) if names else None


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    explanation = (
        f"The gap for {labels.join_labels(check.variables)} is clear, but too small to matter much."
    )
    return Verdict("Is every clear gap large enough to matter?", "No.", explanation)
