"""Whether an experiment's arms lose the same share of rows. The question runs the test."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, figures = "Are missing values evenly spread?", check.figures
    if not check.raised:
        return Verdict(question, "Yes.", "No group of the experiment clearly loses more rows.")
    (name, level), finding = check.levels[0], "Some groups lose more rows than others"
    variable = labels.model.get_variable(name)
    is_known = any(level == each.name for each in variable.levels)
    if figures["size"] >= labels.model.min_group_size:
        group = label_text.quote_value(variable, level) if is_known else f"“{level}”"
        share, control_share = (
            numbers.format_fixed(100 * figures[key], 1) for key in ("share", "control_share")
        )
        finding = (
            f"The group {group} loses {share}% of its data to missing values, against "
            f"{control_share}% for the control"
        )
    return Verdict(
        question,
        "No.",
        f"{finding}. Those that remain may no longer be comparable.",
        "one group has more missing values than another",
        "Recover the missing values. If one means that nothing happened, record a zero.",
    )
