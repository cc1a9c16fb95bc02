"""Whether most values of a numeric outcome are zero."""

import numpy as np

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MAX_ZERO_SHARE = 0.5


def run_check(context: DiagnosticContext) -> Check | None:
    """Never a caution: with many zeros the means are unbiased, though typical of few rows."""
    rows, outcome = context.rows, context.frame.outcome
    if not outcome.is_continuous or outcome.summary_statistics[False].low > 0:
        return None
    share = np.average(rows.block[outcome.column.name] == 0, weights=rows.weights)
    is_raised = share > MAX_ZERO_SHARE
    return build_check("many_zeros", True, (), False, share=share) if is_raised else None


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    share = numbers.format_share(check.figures["share"])
    statement = (
        f"{label_text.get_capitalized_label(labels.outcome)} "
        f"{label_text.conjugate_be(labels.outcome)} zero for {share} of {labels.plural_noun}."
    )
    explanation = f"{statement} Every figure is an average that includes those zeros."
    return Verdict(
        f"Does the average describe a typical {labels.noun}?",
        "No.",
        explanation,
        statement=statement,
    )
