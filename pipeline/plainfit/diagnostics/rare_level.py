"""Whether a level of a categorical predictor has too few rows."""

from dataclasses import replace

from plainfit.analysis import thresholds
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import Template
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

CAUTION_SHARE = 0.2  # of the rows, in the rare levels of one variable
UNASSESSED = Template(
    "We could not assess {names}, because {names:its|their} groups have too few {nouns}."
)
WARNING, REMEDY = "some groups are too small to judge", "Merge small groups with a similar one."


def run_check(context: DiagnosticContext) -> Check | None:
    row_counts = {
        (name, level.name): level.rows
        for name, variable in context.variables.items()
        for level in variable.levels
    }
    if not row_counts:
        return None
    rare = tuple(key for key, count in row_counts.items() if count < thresholds.RARE_LEVEL_ROWS)
    names = dict.fromkeys(name for name, _ in rare)
    # The report withholds a rare level's figures, so only a loss of many rows is a caution.
    rare_counts = (sum(row_counts[key] for key in rare if key[0] == name) for name in names)
    is_serious = max(rare_counts, default=0) > CAUTION_SHARE * context.frame.case_count
    return replace(
        build_check("rare_level", rare, names, is_serious, smallest=min(row_counts.values())),
        levels=rare,
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Is every group large enough?"
    if not check.raised:
        return Verdict(
            question,
            "Yes.",
            f"The smallest has {labels.format_row_count(check.figures['smallest'])}.",
        )
    effects = filter(None, map(labels.model.get_variable_effect, check.variables))
    if names := [effect.variable for effect in effects if effect.withheld == "rare"]:
        explanation = UNASSESSED(names=labels.join_phrase(names, 3), nouns=labels.plural_noun)
        return Verdict(question, "No.", explanation, WARNING, REMEDY)
    groups = []
    for name, level in check.levels:
        variable = labels.model.get_variable(name)
        is_hidden = label_text.is_name_hidden(variable, variable.get_level(level))
        label = labels.get_label(name)
        groups.append(
            f"some values of {label}"
            if is_hidden
            else f"{label} {label_text.quote_value(variable, level)}"
        )
    return Verdict(
        question,
        "No." if check.caution else "Nearly.",
        f"No figure is given for {join_items(dict.fromkeys(groups), 3, 'or')}, because "
        f"{'each has' if is_hidden or groups[1:] else 'it has'} fewer than five "
        f"{labels.plural_noun}.",
        WARNING,
        REMEDY,
    )
