"""Whether the units of an experiment are each in one arm. The question counts them."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    name = label_text.get_label_without_article(labels.model.get_variable(check.variables[0]))
    question = "Are the groups kept apart?"
    if not check.figures["units"]:
        return Verdict(question, "Yes.", f"No {name} is in two groups of the experiment.")
    share = numbers.format_share(check.figures["units"] / check.figures["total"])
    finding = f"Of the values of {name}, {share} appear in more than one group."
    if not check.raised:
        return Verdict(question, "Nearly.", finding)
    return Verdict(
        question,
        "No.",
        f"{finding} That blurs the comparison, and suggests a fault in the assignment.",
        f"the same {name} appears in more than one group",
        "Find out why, and label each one’s rows with the group that it was first assigned to.",
    )
