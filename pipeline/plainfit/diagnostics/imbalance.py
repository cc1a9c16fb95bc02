"""Whether an experiment's arms are alike in the other predictors. The question runs the test."""

from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Are the groups alike otherwise?"
    if not check.raised:
        return Verdict(question, "Yes.", "In the other factors, they differ only as chance would.")
    names = labels.join_labels(check.variables, 3)
    return Verdict(
        question,
        "No.",
        "The difference is larger than random assignment would give, so the groups may also "
        "differ in ways that were not measured.",
        f"the groups differ in {names}",
        "Check the assignment. Leave out any factor that was measured after it.",
    )
