"""Whether the predictors separate the outcomes, so that the likelihood has no maximum."""

from dataclasses import replace

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.estimators.separated_levels import list_separating_variables, tabulate_outcomes
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import Template, join_sentences
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check
from plainfit.results.variables import Variable

CONSTANT_LEVEL = Template(
    "{outcome:^} {outcome:is|are} always {value} in the {rows} where {name} {name:is|are} {level}"
)
CONSTANT_FLAG = (
    Template("None of the {rows} where {name} {name:is|are} {level} is marked “{bare_name}”"),
    Template("All {rows} where {name} {name:is|are} {level} are marked “{bare_name}”"),
)
DETERMINED = Template("In this sample, {outcome} can sometimes be worked out exactly from {names}")
MORE_GROUPS = "There are other such groups."


def run_check(context: DiagnosticContext) -> Check:
    """The check's `levels` are those in which every row has the same outcome."""
    fit, frame = context.fit, context.frame
    if fit.separation_directions is None:
        return Check(code="separation")
    separating_variables = list_separating_variables(fit.design, fit.separation_directions)
    pure_levels = {
        (name, level): float(events - non_events)
        for name, table in tabulate_outcomes(frame, separating_variables).items()
        for level, (non_events, events) in zip(frame.predictors[name].levels, table, strict=True)
        if not events or (not non_events and frame.family.has_levels)
    }
    return replace(
        build_check(
            "separation",
            True,
            dict.fromkeys(name for name, _ in pure_levels) or separating_variables,
        ),
        levels=tuple(pure_levels),
        # Each level's row count: positive if all rows are events, negative if none is.
        figures={
            f"{name}[{level}]": signed_count for (name, level), signed_count in pure_levels.items()
        },
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Is the outcome ever certain?"
    if not check.raised:
        return Verdict(question, "No.", "No factor settles it completely.")
    groups = [
        _describe_group(labels, variable, level, check.figures[f"{name}[{level}]"])
        for name, level in check.levels
        if not (variable := labels.model.get_variable(name)).get_level(level).is_small
    ]
    names, outcome = labels.join_phrase(check.variables, 3), label_text.get_phrase(labels.outcome)
    statement = (
        groups[0] if groups else DETERMINED(outcome=outcome, names=names, nouns=labels.plural_noun)
    )
    others = [f"{group}." for group in groups[1:2]] + [MORE_GROUPS] * bool(groups[2:])
    return Verdict(
        question,
        "Yes.",
        join_sentences(f"{statement}.", *others),
        "some links cannot be measured" if check.variables[1:] else "one link cannot be measured",
        "Gather more rows or merge small groups, and check that the factor does not follow from "
        "the outcome.",
        "Separation: the tables show Firth’s fit.",
        statement,
    )


def _describe_group(
    labels: ModelLabels, variable: Variable, level: str, signed_count: float
) -> str:
    """`signed_count` is the level's row count, and positive if every row has the event."""
    outcome, template, value = labels.outcome, CONSTANT_LEVEL, "zero"
    if labels.family.has_levels:
        outcome_level = outcome.levels[signed_count > 0].name
        value = label_text.quote_value(outcome, outcome_level)
        if label_text.is_flag(outcome) and not labels.model.trials:
            template = CONSTANT_FLAG[label_text.is_present(outcome, outcome_level)]
    return template(
        outcome=label_text.get_phrase(outcome),
        bare_name=label_text.get_label_without_article(outcome),
        value=value,
        rows=labels.format_row_count(abs(signed_count)),
        name=label_text.get_phrase(variable),
        level=label_text.quote_value(variable, level),
    )
