"""Whether a predictor is nearly a linear combination of the others."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import Template
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MAX_VIF = 10  # of the generalized VIF, to the power 1 / df
PRECISE_P_VALUE = 1e-9
TOGETHER = Template("{names:^} move closely together, so it is hard to tell which of them matters.")
WITH_OTHERS = Template(
    "{names:^} {names:moves|move} closely with other factors in the model, so {names:its|their} "
    "separate {names:link is|links are} hard to measure."
)


def run_check(context: DiagnosticContext) -> Check | None:
    adjusted: dict[str, float] = {}
    for base, (vif, df) in context.inflation_factors.items():
        adjusted[base.variable] = max(vif ** (1 / df), adjusted.get(base.variable, 0))
    if len(adjusted) < 2:
        return None
    ranked = sorted(adjusted, key=lambda name: (-round(adjusted[name], 6), name))
    collinear = [name for name in ranked if adjusted[name] > MAX_VIF]
    # A control has no figure, and a very precise estimate is not in doubt.
    doubtful = {
        e.variable for e in context.effects if (e.p_value or 0) > PRECISE_P_VALUE or e.withheld
    }
    is_serious = not doubtful.isdisjoint(collinear)
    return build_check(
        "collinear", collinear, collinear or ranked[:1], is_serious, vif=adjusted[ranked[0]]
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, names = "Can factors be told apart?", check.variables
    ridge_advice = f", or add the variant {mark_strong('ridge')}"
    technical_detail = (
        f"The highest VIF is {numbers.format_significant(check.figures['vif'], 2)}, for "
        f"{labels.get_label(names[0])}."
    )
    if not check.raised:
        return Verdict(question, "Yes.", technical_detail)
    effects = filter(None, map(labels.model.get_variable_effect, names))
    names = (
        tuple(e.variable for e in effects if (e.p_value or 0) > PRECISE_P_VALUE or e.withheld)
        or names
    )
    return Verdict(
        question,
        "Not well.",
        (TOGETHER if len(names) == len(labels.model.variables) else WITH_OTHERS)(
            names=labels.join_phrase(names)
        ),
        "some factors overlap heavily",
        "Keep one of each overlapping set"
        f"{ridge_advice if labels.family.capabilities.has_closed_form else ''}.",
        technical_detail,
    )
