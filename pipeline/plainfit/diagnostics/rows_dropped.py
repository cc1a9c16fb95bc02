"""Whether incomplete rows were excluded."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

CAUTION_SHARE = 0.05  # of the rows; any dropped row raises the check
MANY_DROPPED_SHARE = 0.2
LAGLESS_CAUTION_SHARE = 0.5  # higher, since the first periods of every series lack a lag


def run_check(context: DiagnosticContext) -> Check:
    statistics = context.frame.column_statistics
    dropped, missing = statistics.incomplete_count, statistics.missing_counts
    incomplete_columns = sorted(filter(missing.get, missing), key=lambda name: -missing[name])
    lagless = statistics.lagless_count
    is_serious = (
        dropped - lagless > CAUTION_SHARE * statistics.row_count
        or lagless > LAGLESS_CAUTION_SHARE * statistics.row_count
    )
    return build_check(
        "rows_dropped",
        dropped,
        incomplete_columns,
        is_serious,
        dropped=dropped,
        rows=statistics.row_count,
        **({"lagless": lagless} if lagless else {}),
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, dropped_count, row_count = (
        "Are the rows complete?",
        check.figures["dropped"],
        check.figures["rows"],
    )
    if not check.raised:
        return Verdict(question, "Yes.", f"None of the {row_count:,.0f} rows was left out.")
    labels_by_name = {
        variable.name: label_text.get_label(variable)
        for variable in (*labels.model.variables, labels.outcome)
    }
    incomplete_columns = join_items((labels_by_name.get(name, name) for name in check.variables), 4)
    reason = f"of missing values in {incomplete_columns}"
    if check.figures.get("lagless") == dropped_count:
        reason = "the data have no value for an earlier period that the model needs"
    explanation = (
        f"We left out {dropped_count:,.0f} of {row_count:,.0f} rows "
        f"({numbers.format_share(dropped_count / row_count)}) "
        f"because {reason}."
    )
    if not check.caution:
        return Verdict(question, "Nearly.", explanation)
    return Verdict(
        question,
        "No.",
        f"{explanation} If those rows differ from the rest, the findings may not hold for all "
        f"{labels.plural_noun}.",
        f"{'many' if dropped_count > MANY_DROPPED_SHARE * row_count else 'some'} rows are "
        "incomplete",
        "Find out why values are missing, or leave out the emptiest factor.",
    )
