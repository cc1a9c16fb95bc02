"""Whether the rarest outcome has enough rows for the number of coefficients."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import select_findings
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MIN_EVENTS_PER_TERM = (10, 5)  # below which the check is (raised, a caution)
MAX_NONZERO_SHARE = 0.5  # up to which the nonzero values of a numeric outcome count as events


def run_check(context: DiagnosticContext) -> Check | None:
    frame = context.frame
    event_count = context.fit.statistics.get("nonzero_cases", frame.case_count)
    if frame.family.has_levels:
        views = frame.family.build_outcome_views(frame.level_weights)
        counts = [frame.outcome.case_counts[list(view.levels)].sum() for view in views]
        event_count = min(*counts, frame.case_count - max(counts))
    elif event_count > MAX_NONZERO_SHARE * frame.case_count:
        return None
    term_count = context.coefficient_count // context.fit.linear_predictor_count
    is_too_few, is_serious = (event_count < limit * term_count for limit in MIN_EVENTS_PER_TERM)
    return build_check(
        "few_events", is_too_few, (), is_serious, events=event_count, terms=term_count
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    event_count, term_count = check.figures["events"], int(check.figures["terms"])
    subject, question = "The rarest outcome", "Is each outcome common?"
    if not labels.family.has_levels:
        subject, question = "The group with a value above zero", "Are enough values above zero?"
    if labels.family.outcome == "ordered":
        subject = "Split as evenly as it can be, the smaller side of the scale"
    explanation = (
        f"{subject} has {labels.format_row_count(event_count)}, for "
        f"{format_count(term_count, 'estimate')}."
    )
    if not check.caution:
        return Verdict(question, "Only just." if check.raised else "Yes.", explanation)
    name, warning = label_text.get_label(labels.outcome), "there is little data to go on"
    cause = f"One value of {name} occurs in very few {labels.plural_noun}"
    rarest = min(labels.outcome.levels, key=lambda level: level.rows, default=None)
    if rarest is None or not labels.family.has_levels:
        cause = f"Few {labels.plural_noun} have a value above zero for {name}"
    elif labels.outcome.levels[2:]:
        warning = f"some values of {name} are rare"
    if rarest and labels.family.has_levels and not (rarest.is_small or labels.model.trials):
        level = label_text.quote_value(labels.outcome, rarest.name)
        cause = f"Only {labels.format_row_count(rarest.rows)} have {name} recorded as {level}"
    return Verdict(
        question,
        "No.",
        f"{cause}, so differences may look larger than they are."
        if select_findings(labels.model)
        else f"{cause}, so only a very strong link could show clearly.",
        warning,
        "Gather more rows, or study fewer factors.",
        explanation,
    )
