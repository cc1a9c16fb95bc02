"""Descriptions of each alternative estimator's purpose and its effect on the conclusions."""

from itertools import product

from plainfit.methods.variants import (
    RAW,
    VARIANTS,
    DifferencedVariant,
    FixedEffectsVariant,
    LassoVariant,
    RobustVariant,
    TimeAdjustedVariant,
)
from plainfit.narrative.adjustments import list_time_adjustments
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import format_count, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import estimators as text
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.variants.agreement import (
    describe_agreement,
    get_interval_sign,
    list_disagreements,
)
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variants import Coefficient, Variant

MIN_RELATIVE_DIFFERENCE = 0.25


def describe_purpose(labels: ModelLabels, variant: Variant) -> str:
    if isinstance(VARIANTS[variant.name], TimeAdjustedVariant):
        return (
            f"It allows for {join_items(list_time_adjustments(labels))}. The findings come from it."
        )
    if isinstance(VARIANTS[variant.name], LassoVariant):
        return _describe_lasso(labels, variant)
    if isinstance(VARIANTS[variant.name], RobustVariant):
        share = variant.fit["downweighted_share"] or 0.0
        template = text.HUBER_PURPOSE if share else text.HUBER_KEEPS_ALL_WEIGHTS
        return template(row=labels.noun, rows=labels.plural_noun, share=numbers.format_share(share))
    if isinstance(VARIANTS[variant.name], DifferencedVariant):
        return _describe_differences(labels, variant)
    if variant.variable_effects:
        groups = join_items(
            f"each {label_text.get_label_without_article(group_variable)}"
            for group_variable in labels.model.panel
        )
        first_group = label_text.get_label_without_article(labels.model.panel[0])
        return (
            f"It removes the average of {groups}, so that lasting differences between one "
            f"{first_group} and another play no part."
        )
    if variant.path:
        penalty = numbers.format_significant(variant.settings["penalty"])
        return (
            "It pulls estimates towards zero, which steadies them when factors overlap. The "
            f"penalty is {penalty}."
        )
    if variant.components:
        count = int(variant.settings["components"])
        retained_variance = sum(
            component.variance_share for component in variant.components[:count]
        )
        qualifier = "over " if count > len(variant.components) else ""
        return (
            f"It keeps only the strongest {format_count(count, 'pattern')} among the factors, "
            f"holding {qualifier}{numbers.format_share(retained_variance)} of their variation."
        )
    return (
        "It starts from a weak prior belief that differences are not huge, and gives the "
        "probability of each direction."
    )


def _describe_lasso(labels: ModelLabels, variant: Variant) -> str:
    is_zero: dict[str, bool] = {}
    for row in variant.coefficients:
        for factor in labels.model.terms[row.term].factors if row.estimate is not None else ():
            is_zero[factor.variable] = is_zero.get(factor.variable, True) and row.estimate == 0
    names = [name for name in is_zero if is_zero[name]]
    return join_sentences(
        text.LASSO_PURPOSE,
        text.LASSO_PENALTY[variant.validation](
            penalty=numbers.format_significant(variant.settings["penalty"]), rows=labels.plural_noun
        ),
        text.LASSO_ZEROS(names=labels.join_labels(names)) if names else "",
    )


def _describe_differences(labels: ModelLabels, variant: Variant) -> str:
    used, unpaired, duplicated = (
        int(variant.fit[key] or 0)
        for key in ("rows_used", "rows_without_previous", "rows_duplicated")
    )
    template = text.DIFFERENCE_ROWS_WITH_DUPLICATES if duplicated else text.DIFFERENCE_ROWS
    raw = labels.model.get_variant(RAW)
    assert raw is not None
    estimated = _list_estimated_variables(labels, variant)
    absorbed = [name for name in _list_estimated_variables(labels, raw) if name not in estimated]
    return join_sentences(
        text.DIFFERENCE_PURPOSE,
        template(
            used=format_count(used, "change"),
            unpaired=labels.format_row_count(unpaired),
            duplicated=labels.format_row_count(duplicated),
        ),
        text.DIFFERENCE_ABSORBED(names=labels.join_labels(absorbed)) if absorbed else "",
    )


def _list_estimated_variables(labels: ModelLabels, variant: Variant) -> list[str]:
    terms = (row.term for row in variant.coefficients if row.estimate is not None)
    return list(dict.fromkeys(f.variable for t in terms for f in labels.model.terms[t].factors))


def build_pooled_warning(labels: ModelLabels) -> str:
    group = label_text.get_label_without_article(labels.model.panel[0])
    return (
        f"These figures compare one {group} with another, so they may differ from the findings, "
        f"which compare each {group} with itself."
    )


def list_changed_variables(labels: ModelLabels, variant: Variant) -> list[str]:
    """Return the variables whose verdict or direction in `variant` differs from `raw`."""
    raw = labels.model.get_variant(RAW)
    assert raw is not None
    if isinstance(VARIANTS[variant.name], RobustVariant | DifferencedVariant):
        return [name for names in list_disagreements(labels, variant) for name in names]
    if isinstance(VARIANTS[variant.name], FixedEffectsVariant):
        return [
            variant_result.variable
            for variant_result, raw_result in zip(
                variant.variable_effects, raw.variable_effects, strict=True
            )
            if variant_result.step
            and raw_result.step
            and _has_conflicting_effects(variant_result, raw_result)
        ]
    is_time_adjusted = isinstance(VARIANTS[variant.name], TimeAdjustedVariant)
    changed_variables = [
        factor.variable
        for variant_result in variant.coefficients
        if (raw_result := raw.get_coefficient(variant_result.term))
        if (
            get_interval_sign(variant_result) != get_interval_sign(raw_result)
            and (get_interval_sign(raw_result) or variant_result.ci_low is not None)
        )
        or (is_time_adjusted and _has_different_magnitude(variant_result, raw_result))
        for factor in labels.model.terms[variant_result.term].factors
    ]
    return [
        name for name in dict.fromkeys(changed_variables) if labels.model.get_variable_effect(name)
    ]


def describe_conclusion(labels: ModelLabels, variant: Variant) -> str:
    if variant.prior_dominates:
        return "Here the starting belief outweighs the data, so nothing is concluded from it."
    if isinstance(VARIANTS[variant.name], RobustVariant | DifferencedVariant):
        return describe_agreement(labels, variant)
    absorbed = [
        effect.variable for effect in variant.variable_effects if effect.withheld == "absorbed"
    ]
    absorbed_note = (
        f" It cannot estimate {labels.join_labels(absorbed)}, for lack of variation within groups."
        if absorbed
        else ""
    )
    if names := list_changed_variables(labels, variant):
        return f"It changes the conclusion for {labels.join_labels(names)}.{absorbed_note}"
    return f"Every clear estimate keeps its direction.{absorbed_note}"


def describe_estimator(labels: ModelLabels, variant: Variant) -> str:
    return (
        f"{VARIANTS[variant.name].title}. {describe_purpose(labels, variant)} "
        f"{describe_conclusion(labels, variant)}"
    )


def _has_conflicting_effects(variant_effect: VariableEffect, raw_effect: VariableEffect) -> bool:
    """Whether only one effect is clear, or a clear contrast has opposite signs in the two."""
    if variant_effect.clear != raw_effect.clear:
        return True
    pairs = product(
        *(
            (effect.span, *effect.levels, *effect.moderated)
            for effect in (variant_effect, raw_effect)
        )
    )
    return variant_effect.clear and any(
        (variant_contrast.clear or raw_contrast.clear)
        and variant_contrast.difference.estimate
        * raw_contrast.difference.estimate
        * (1 if variant_contrast.start == raw_contrast.start else -1)
        < 0
        for variant_contrast, raw_contrast in pairs
        if variant_contrast
        and raw_contrast
        and {variant_contrast.start, variant_contrast.end} == {raw_contrast.start, raw_contrast.end}
        and variant_contrast.given == raw_contrast.given
    )


def _has_different_magnitude(variant_row: Coefficient, raw_row: Coefficient) -> bool:
    """Whether `raw_row` is clear, differs materially, and is outside `variant_row`'s interval."""
    if variant_row.estimate is None or raw_row.estimate is None or not get_interval_sign(raw_row):
        return False
    exceeds_threshold = abs(
        raw_row.estimate - variant_row.estimate
    ) > MIN_RELATIVE_DIFFERENCE * abs(raw_row.estimate)
    return exceeds_threshold and not (variant_row.ci_low or 0) <= raw_row.estimate <= (
        variant_row.ci_high or 0
    )
