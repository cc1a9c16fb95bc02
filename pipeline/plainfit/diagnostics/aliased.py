"""Whether a design column is constant, or a linear combination of others."""

import numpy as np

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.core.terms import get_term_variables
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def run_check(context: DiagnosticContext) -> Check | None:
    """The check lists the variables with an aliased column, then those they are collinear with.

    A variable with a between-group effect is excluded, because another fit estimates it.
    """
    columns = context.fit.design.columns
    recovered = {effect.variable for effect in context.effects if effect.between_groups}
    aliases = {
        i: w
        for i, w in context.fit.aliases.items()
        if not get_term_variables(columns[i]) <= recovered
    }
    constant = [n for n, profile in context.frame.predictors.items() if len(profile.levels) == 1]
    if not (aliases or constant):
        return None
    involved = [i for weights in aliases.values() for i in np.flatnonzero(weights)]
    dropped_variables = list(
        dict.fromkeys(constant + [f.variable for i in aliases for f in columns[i]])
    )
    names = dict.fromkeys(dropped_variables + [f.variable for i in involved for f in columns[i]])
    # A constant column changes no other figure, and the report says that it has none itself.
    is_serious = any(name not in constant for name in names)
    return build_check("aliased", True, names, is_serious, lost=len(dropped_variables))


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    aliased_count = int(check.figures["lost"])
    aliased_variables, related_variables = (
        check.variables[:aliased_count],
        check.variables[aliased_count:],
    )
    explanation = (
        f"Some combinations of {labels.join_labels(aliased_variables)} never occur in the data, so "
        "they have no figure."
        if aliased_count > 1 and check.caution
        else f"{labels.join_labels(aliased_variables, capitalize=True)} "
        f"{labels.conjugate_verb(aliased_variables, 'does', 'do')} not vary enough to be measured."
    )
    if labels.model.panel and not related_variables:
        groups = join_items(
            map(label_text.get_label_without_article, labels.model.panel), conjunction="or"
        )
        explanation = (
            f"{labels.join_labels(aliased_variables, capitalize=True)} "
            f"{labels.conjugate_verb(aliased_variables, 'has', 'have')} no variation left within "
            f"one {groups}."
        )
    elif related_variables and any(
        len(labels.model.get_variable(name).levels) > 2 for name in aliased_variables
    ):
        explanation = (
            f"{labels.join_labels((*aliased_variables, *related_variables), capitalize=True)} "
            "hold some of the same information, so a figure for one of them may partly reflect "
            "another."
        )
    elif related_variables:
        explanation = (
            f"{labels.join_labels(aliased_variables, capitalize=True)} can be worked out from "
            f"{(related := labels.join_labels(related_variables))}, so a figure for {related} may "
            f"partly reflect {labels.join_labels(aliased_variables)}."
        )
    return Verdict(
        "Does every factor add something?",
        "No.",
        explanation,
        "some factors cannot be measured separately",
        "Take the repeated or constant factor out of the formula.",
        "Aliased columns.",
    )
