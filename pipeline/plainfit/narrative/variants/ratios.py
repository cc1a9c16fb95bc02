"""Ratios of odds, rates or means, which are the exponentials of coefficients."""

from math import exp

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft, mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants.coefficients import select_single_terms
from plainfit.results.variants import Coefficient, Variant

MAX_LOG_RATIO = 700  # `exp` overflows above this
MAX_DIGITS = 7


def get_ratio_name(labels: ModelLabels) -> str:
    return f"{(labels.family.ratio or 'odds').capitalize()} ratio"


def format_ratio(labels: ModelLabels, row: Coefficient, step: float = 1) -> str:
    """Return the ratio over `step` units of the term with its range, or "" if it has none."""
    factors = labels.model.terms[row.term].factors
    effects = (labels.model.get_variable_effect(factor.variable) for factor in factors)
    has_ratio = labels.family.ratio or labels.family.outcome == "unordered"
    logs = [step * log for log in (row.estimate, row.ci_low, row.ci_high) if log is not None]
    if not (has_ratio and factors and len(logs) == 3) or max(map(abs, logs)) > MAX_LOG_RATIO:
        return ""
    if any(effect and effect.withheld for effect in effects):
        return ""
    # A ratio near 1 needs more digits to differ from its bounds.
    for digits in range(3, MAX_DIGITS + 1):
        estimate, low, high = (numbers.format_table_cell(exp(log), digits) for log in logs)
        if low != estimate != high:
            break
    return f"{estimate} {mark_soft(f'({low} to {high})')}"


def explain_odds_ratio(labels: ModelLabels, raw: Variant) -> str:
    """Use the first clear factor that has a single term as the example."""
    if labels.family.ratio != "odds":
        return ""
    rows = select_single_terms(labels, raw)
    clear_variables = {effect.variable for effect in raw.variable_effects if effect.clear}
    for name in (effect.variable for effect in labels.model.variable_effects):
        if name not in clear_variables or name not in rows or labels.model.is_arm(name):
            continue
        row, variable = rows[name], labels.model.get_variable(name)
        factor, step = labels.model.terms[row.term].factors[0], variable.step or 1
        if factor.log or not (ratio := format_ratio(labels, row, step)):
            continue
        contrast = label_text.format_per_step(variable, step)
        if factor.level and variable.reference:
            end, start = (
                label_text.quote_value(variable, v) for v in (factor.level, variable.reference)
            )
            contrast = f"for {end} against {start}"
        chance = numbers.format_share(1 / (1 + exp(-step * (row.estimate or 0))))
        return (
            f"{mark_strong('Reading an odds ratio.')} For {labels.get_label(name)}, it is {ratio} "
            f"{contrast}. It multiplies the odds, not the chance: it would turn a chance of 50% "
            f"into {chance}."
        )
    return ""
