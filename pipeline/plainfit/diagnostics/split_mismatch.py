"""Whether an experiment's arms have their planned sizes. The question runs the test."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, figures = "Are the groups the planned sizes?", check.figures
    detail = f"Binomial test: {numbers.format_p_statement(figures['p_value'])}."
    if not check.raised:
        return Verdict(question, "Yes.", "They are within chance of the plan.", "", "", detail)
    (name, level), planned = check.levels[0], figures["planned_share"]
    variable = labels.model.get_variable(name)
    is_known = any(level == each.name for each in variable.levels)
    group = label_text.quote_value(variable, level) if is_known else f"“{level}”"
    plan = f"{numbers.format_exact(round(100 * planned, 1))}%"
    if 0 < figures["size"] < labels.model.min_group_size:
        finding = "One group is much smaller than planned." if planned else "A group is unplanned."
    elif planned:
        share = numbers.format_fixed(100 * figures["size"] / (figures["total"] or 1), 1)
        finding = (
            f"The group {group} has {figures['size']:,.0f} of {figures['total']:,.0f} ({share}%), "
            f"where {plan} was planned. That is too far off to be chance."
        )
    else:
        finding = f"The group {group} is in the data, but not in the plan."
    return Verdict(
        question,
        "No.",
        f"{finding} Something may have gone wrong in assigning or recording the groups.",
        "the groups are not the planned sizes",
        "Find out how the groups are assigned, logged and filtered. Correct the data or the plan.",
        detail,
    )
