"""Whether there are enough rows for the number of coefficients."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting.grammar import format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import has_too_few_rows
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MIN_ROWS_PER_TERM = (10, 5)  # below which the check is (raised, a caution)
MIN_ROWS = 15  # below which a raised check is always a caution


def run_check(context: DiagnosticContext) -> Check:
    row_count = context.fit.df_residual + context.fit.estimated_count
    term_count = context.coefficient_count
    is_too_few, is_serious = (row_count < limit * term_count for limit in MIN_ROWS_PER_TERM)
    is_serious = is_serious or row_count < MIN_ROWS
    return build_check("few_rows", is_too_few, (), is_serious, rows=row_count, terms=term_count)


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    row_count, term_count = check.figures["rows"], int(check.figures["terms"])
    explanation = (
        f"There are {labels.format_row_count(row_count)} for "
        f"{format_count(term_count, 'estimate')}, or {int(row_count // term_count):,} for each."
    )
    if row_count < labels.model.rows_used:
        explanation = (
            f"After the groups’ own averages, {row_count:,.0f} rows’ worth is left for "
            f"{format_count(term_count, 'estimate')}."
        )
    question = "Are there enough rows?"
    if not check.caution:
        return Verdict(question, "Only just." if check.raised else "Yes.", explanation)
    return Verdict(
        question,
        "No.",
        f"With only {labels.format_row_count(labels.model.rows_used)}"
        + (
            f" for {format_count(len(labels.model.variables), 'factor')}"
            if labels.model.variables[1:]
            else ""
        )
        + (
            ", nothing can be estimated reliably."
            if has_too_few_rows(labels.model)
            else ", the results could change a good deal with more data."
        ),
        "the sample is small",
        "Gather more rows, or study fewer factors.",
        explanation,
    )
