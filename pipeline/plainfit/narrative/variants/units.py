"""Explanations of centering and scaling, with the model's own estimates as examples."""

from math import hypot

from plainfit.methods.variants import COMPARISON_COLUMNS
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants.coefficients import (
    describe_intercept,
    describe_unit_step,
    format_coefficient_unit,
    has_higher_order_terms,
    list_factors,
    select_single_terms,
)
from plainfit.results.variants import Coefficient, Variant


def _find_standardized_variant(labels: ModelLabels) -> Variant | None:
    return next(filter(None, map(labels.model.get_variant, COMPARISON_COLUMNS[-1])), None)


def _rank_slopes(labels: ModelLabels, variant: Variant) -> list[tuple[str, Coefficient]]:
    """Return each continuous variable that has a single term, by descending size of its slope."""
    rows = select_single_terms(labels, variant).items()
    slopes = [(name, row) for name, row in rows if not labels.model.get_variable(name).levels]
    return sorted(slopes, key=lambda slope: -abs(slope[1].estimate or 0))


def _is_tied(first: Coefficient, second: Coefficient) -> bool:
    difference = abs(abs(first.estimate or 0) - abs(second.estimate or 0))
    return difference < hypot(first.std_error or 0, second.std_error or 0)


def _is_clear(raw: Variant, name: str) -> bool:
    return any(effect.clear for effect in raw.variable_effects if effect.variable == name)


def build_title(labels: ModelLabels, raw: Variant) -> str:
    """Name the largest standardized slope only if every continuous variable has one."""
    standardized = _find_standardized_variant(labels)
    slopes = _rank_slopes(labels, standardized) if standardized else []
    continuous_count = sum(not variable.levels for variable in labels.model.variables)
    if len(slopes) < max(continuous_count, 2) or not _is_clear(raw, slopes[0][0]):
        return "The model as written"
    names = [slopes[0][0], *(name for name, row in slopes[1:] if _is_tied(slopes[0][1], row))]
    if len(names) == len(slopes):
        return "The model as written"
    scope = " among numeric factors" * (continuous_count < len(labels.model.variables))
    noun = "slopes" if len(names) > 1 else "slope"
    return f"Largest standardized {noun}{scope}: {labels.join_labels(names, 3)}"


def explain_standardization(labels: ModelLabels, raw: Variant) -> str:
    variant = _find_standardized_variant(labels)
    slopes = _rank_slopes(labels, variant) if variant else []
    example = next(((name, row) for name, row in slopes if _is_clear(raw, name)), None)
    if not (variant and example):
        return ""
    name, row = example
    step = describe_unit_step(labels, variant, labels.model.terms[row.term].factors[0])
    estimate = numbers.format_significant(row.estimate or 0, 2)
    unit = format_coefficient_unit(labels, variant)
    meaning = f"The slope of {estimate} is the difference over that step, {unit}."
    outcome = variant.transforms.get(labels.outcome.name)
    if outcome and labels.family.capabilities.has_identity_link:
        sd, size = (
            label_text.format_amount(labels.outcome, amount * outcome.scale, is_difference=True)
            for amount in (1, abs(row.estimate or 0))
        )
        meaning = (
            f"That of {label_text.get_label(labels.outcome)} is {sd}. So the slope of {estimate} "
            f"means a difference of about {size} over that step."
        )
    return (
        f"{mark_strong('Standardizing puts numeric factors on one scale.')} A slope as measured "
        "depends on its unit, so its size cannot rank factors. The standard deviation of "
        f"{labels.get_label(name)} is a step of {step}. {meaning}"
    )


def explain_centering(labels: ModelLabels) -> str:
    if not (centered := labels.model.get_variant("centered")):
        return ""
    sentences = [
        mark_strong("Centering moves each numeric factor’s zero to its average."),
        "Like scaling, it changes no prediction.",
        "A term that is also in a product or a square becomes the slope at the average."
        if has_higher_order_terms(labels, centered)
        else "",
        describe_intercept(labels, centered),
        "A spline is neither centered nor scaled."
        if any(factor.call for factor in list_factors(labels, centered))
        else "",
    ]
    return " ".join(filter(None, sentences))


def explain_large_beta(labels: ModelLabels) -> str:
    """Explain each reason for which a standardized coefficient in the tables is beyond ±1."""
    model, has_identity_link = labels.model, labels.family.capabilities.has_identity_link
    reasons: dict[str, str] = {}

    def add_reason(reason: str, name: str, beta: float | None) -> None:
        if beta and abs(beta) > 1:
            figure = numbers.format_significant(beta)
            reasons.setdefault(reason, f"It is {figure} for “{name}”. {reason}")

    overlap = (
        "Unlike a correlation, a beta has no limit. It usually passes 1 where terms overlap and "
        "partly cancel each other, so read such terms together."
    )
    for variant in filter(None, map(model.get_variant, ("standardized", "beta"))):
        for row in variant.coefficients:
            if not (factors := model.terms[row.term].factors):
                continue
            reason = overlap
            if variant.name == "beta" and not has_identity_link:
                reason = "Beta is scaled by the latent error alone, so a strong factor can pass 1."
            elif variant.name != "beta" and any(
                model.get_variable(f.variable).levels for f in factors
            ):
                reason = "That compares two groups, which can be over one standard deviation apart."
            add_reason(reason, labels.format_term(row.term), row.estimate)
    if has_standardized_outcome(labels) and len(model.ranking) > 1:
        for entry in model.ranking:
            add_reason(overlap, labels.get_heading(entry.variable), entry.beta)
    title = mark_strong("A standardized coefficient beyond ±1 is not an error.")
    return " ".join([title, *reasons.values()]) if reasons else ""


def has_standardized_outcome(labels: ModelLabels) -> bool:
    """Whether `Importance.beta` is in standard deviations of the outcome or the latent outcome."""
    return labels.family.capabilities.has_identity_link or bool(labels.family.latent_variance)
