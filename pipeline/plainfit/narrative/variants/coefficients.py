"""Interpretation of a variant's coefficients: their units and the meaning of the intercept."""

from math import exp
from typing import NamedTuple

from plainfit.core.terms import INTERCEPT, Factor, get_term_variables
from plainfit.methods.variants import (
    CENTER,
    RAW,
    VARIANTS,
    AffineScaling,
    RescaledVariant,
    TimeAdjustedVariant,
)
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variants import Coefficient, Sentence, Variant


def group_terms_by_variable(labels: ModelLabels, variant: Variant) -> dict[str, list[str]]:
    """Map each variable to the terms of `variant` that contain it."""
    terms_by_variable: dict[str, list[str]] = {}
    for row in variant.coefficients:
        for name in get_term_variables(labels.model.terms[row.term].factors):
            terms_by_variable.setdefault(name, []).append(row.term)
    return terms_by_variable


def list_factors(labels: ModelLabels, variant: Variant) -> list[Factor]:
    return [f for row in variant.coefficients for f in labels.model.terms[row.term].factors]


def has_higher_order_terms(labels: ModelLabels, variant: Variant) -> bool:
    terms = (labels.model.terms[row.term].factors for row in variant.coefficients)
    return any(len(term) > 1 or term[0].is_nonlinear for term in terms if term)


def select_single_terms(labels: ModelLabels, variant: Variant) -> dict[str, Coefficient]:
    """Map each variable whose only term is a plain slope or level to its estimated coefficient."""
    rows = {}
    for name, (term, *other_terms) in group_terms_by_variable(labels, variant).items():
        factor, *other_factors = labels.model.terms[term].factors
        row, effect = variant.get_coefficient(term), labels.model.get_variable_effect(name)
        is_single = not (other_terms or other_factors or factor.is_nonlinear)
        if is_single and row and row.estimate is not None and not (effect and effect.withheld):
            rows[name] = row
    return rows


class LinearPredictorUnit(NamedTuple):
    """`is_scale` tells `0.2 higher in log-odds` from `0.2 standardized units higher`."""

    name: str
    is_scale: bool = True


def get_linear_predictor_unit(labels: ModelLabels, variant: Variant) -> LinearPredictorUnit | None:
    """Return the unit of the linear predictor, or None if it is the outcome's original unit."""
    method, name = VARIANTS[variant.name], label_text.get_label(labels.outcome)
    if isinstance(method, RescaledVariant) and method.outcome.scale:
        if not labels.family.capabilities.has_identity_link:
            return LinearPredictorUnit("standardized units", False)
        if has_log_outcome(labels, variant):
            return LinearPredictorUnit(f"standard deviations of log {name}", False)
        return LinearPredictorUnit(f"standard deviations of {name}", False)
    if has_log_outcome(labels, variant):
        return LinearPredictorUnit(f"the log of {name}")
    if "lambda" in variant.fit:
        return LinearPredictorUnit(f"the Box-Cox transform of {name}")
    scale_name = labels.family.linear_predictor_label
    if labels.family.outcome == "unordered":
        baseline = label_text.quote_value(labels.outcome, labels.outcome.levels[0].name)
        return LinearPredictorUnit(f"{scale_name} against {baseline}")
    return LinearPredictorUnit(scale_name) if scale_name else None


def format_coefficient_unit(labels: ModelLabels, variant: Variant) -> str:
    """Return the coefficients' unit as a non-empty phrase: `in $`, `in log-odds`."""
    if unit := get_linear_predictor_unit(labels, variant):
        return f"in {unit.name}"
    return (
        label_text.format_difference_unit(labels.outcome)
        or f"in units of {label_text.get_label(labels.outcome)}"
    )


def has_log_outcome(labels: ModelLabels, variant: Variant) -> bool:
    method = VARIANTS[variant.name]
    fallback = method.source if isinstance(method, TimeAdjustedVariant) else RAW
    candidates = (variant, labels.model.get_variant(fallback), labels.model.get_variant(RAW))
    source = next((candidate for candidate in candidates if candidate and candidate.stored), None)
    return bool(source and source.stored and source.stored.outcome.log)


def format_linear_predictor(
    labels: ModelLabels,
    variant: Variant,
    size: float,
    is_difference: bool = True,
    direction: str = "",
) -> str:
    """Format `size` with its unit and `direction`: `$3 higher`, or `0.2 higher in log-odds`."""
    if (unit := get_linear_predictor_unit(labels, variant)) is None:
        parts = [label_text.format_amount(labels.outcome, size, is_difference), direction]
    elif unit.is_scale:
        parts = [numbers.format_significant(size), direction, f"in {unit.name}"]
    else:
        parts = [numbers.format_significant(size), unit.name, direction]
    return " ".join(filter(None, parts))


def describe_unit_step(labels: ModelLabels, variant: Variant, factor: Factor) -> str:
    """Express one unit of `factor` in `variant` on the variable's original scale."""
    variable = labels.model.get_variable(factor.variable)
    transform = variant.transforms.get(factor.base.name)
    scale = transform.scale if transform else 1
    if factor.log:
        return f"{numbers.format_significant(exp(min(scale, 50)))} times as much"
    size = (
        label_text.format_step_size(variable, 1)
        if scale == 1
        else label_text.format_amount(variable, scale, is_difference=True)
    )
    return size if variable.unit else f"{size} unit{'s' if size != '1' else ''}"


def describe_units(labels: ModelLabels, variant: Variant) -> str:
    """Describe the outcome and predictor units of the coefficients of `variant`."""
    method, step = VARIANTS[variant.name], "unit of each numeric factor"
    if isinstance(method, RescaledVariant) and method.predictors.unit:
        noun = "term" if method.by_column else "numeric factor"
        step = f"{method.predictors.unit} of each {noun}"
    if any(factor.log for factor in list_factors(labels, variant)):
        step += " (of its log, where logged)"
    return f"Estimates are {format_coefficient_unit(labels, variant)}, per {step}."


def is_zero_in_data_range(labels: ModelLabels, variant: Variant) -> bool:
    """Whether each numeric factor's zero in `variant` is in the data range. log x = 0 is x = 1."""
    factors = {factor.base for factor in list_factors(labels, variant) if factor.level is None}
    method = VARIANTS[variant.name]
    is_centered = isinstance(method, RescaledVariant) and method.predictors.center is not None
    for factor in factors:
        variable = labels.model.get_variable(factor.variable)
        zero, distribution = int(factor.log), variable.summary_statistics
        is_in_range = (
            zero in (distribution.minimum, distribution.maximum)
            if variable.levels
            else is_centered or distribution.minimum <= zero <= distribution.maximum
        )
        if not is_in_range:
            return False
    return True


def describe_intercept_case(labels: ModelLabels, variant: Variant) -> str:
    """Describe the predictor values at which the prediction equals the intercept."""
    method, variables = VARIANTS[variant.name], labels.model.variables
    rescale = method.predictors if isinstance(method, RescaledVariant) else AffineScaling()
    has_log_terms = any(factor.log for factor in list_factors(labels, variant))
    parts = []
    if any(not variable.levels for variable in variables):
        parts.append(
            f"every numeric factor at {rescale.zero}"
            + (" (one, where logged)" if has_log_terms and not rescale.center else "")
        )
    if any(variable.levels and not variable.distribution for variable in variables):
        parts.append("every category at its reference level")
    if any(variable.levels and variable.distribution for variable in variables):
        parts.append("every two-valued number at zero")
    return f"{labels.plural_noun} with {' and '.join(parts)}"


def describe_intercept(labels: ModelLabels, variant: Variant) -> str | None:
    row = variant.get_coefficient(INTERCEPT)
    if (
        row is None
        or row.estimate is None
        or isinstance(VARIANTS[variant.name], TimeAdjustedVariant)
        # No variant centers a spline, and its columns need not be zero where its variable is.
        or any(factor.call for factor in list_factors(labels, variant))
    ):
        return None
    case = describe_intercept_case(labels, variant)
    if not is_zero_in_data_range(labels, variant):
        return (
            f"The starting value describes {case}. No such {labels.noun} is in the data, so it "
            "means nothing by itself."
        )
    method = VARIANTS[variant.name]
    outcome = method.outcome if isinstance(method, RescaledVariant) else AffineScaling()
    if outcome.center and labels.family.capabilities.has_identity_link:
        direction = "above" if row.estimate > 0 else "below"
        outcome_sd = (
            labels.outcome.summary_statistics.sd
            if not (outcome.scale or has_log_outcome(labels, variant))
            else 1
        )
        if labels.quantile is not None:
            offset_text = format_linear_predictor(
                labels, variant, abs(row.estimate), direction=f"{direction} the subtracted mean"
            )
            return f"For {case}, {labels.format_subject()} is predicted to lie {offset_text}."
        if abs(row.estimate) < 1e-9 * outcome_sd:
            return f"The starting value is zero: {case} are predicted to be exactly average."
        offset_text = format_linear_predictor(
            labels, variant, abs(row.estimate), direction=f"{direction} the average"
        )
        return f"The starting value says that {case} are predicted to lie {offset_text}."
    has_categories = any(variable.levels for variable in labels.model.variables)
    caveat = (
        f" That is not the overall {labels.statistic_name}."
        if has_categories
        and isinstance(method, RescaledVariant)
        and method.predictors.center is CENTER.center
        else ""
    )
    prediction = "prediction" if labels.quantile is None else f"predicted {labels.statistic_name}"
    per_exposure = (
        f", per unit of {label_text.get_label_without_article(labels.model.exposure)}"
        if labels.model.exposure
        else ""
    )
    estimate = 0 if abs(row.estimate) < 1e-9 * (row.std_error or 0) else row.estimate
    return (
        "The starting value, "
        f"{format_linear_predictor(labels, variant, estimate, is_difference=False)}, is the "
        f"{prediction} for {case}{per_exposure}.{caveat}"
    )


def describe_coefficient(
    labels: ModelLabels, variant: Variant, row: Coefficient, effect: VariableEffect
) -> str:
    """Describe the single coefficient of a variable in a `RescaledVariant`."""
    variable, factor = (
        labels.model.get_variable(effect.variable),
        labels.model.terms[row.term].factors[0],
    )
    method = VARIANTS[variant.name]
    assert isinstance(method, RescaledVariant) and row.estimate is not None
    name, unit_note, step_clause = (
        label_text.get_label_without_article(variable),
        "",
        f"per unit of {label_text.get_label_without_article(variable)}",
    )
    if not variable.levels and method.predictors.unit:
        size = describe_unit_step(labels, variant, factor)
        unit_note, step_clause = (
            f"Here one unit of {name} is {method.predictors.unit}, {size}. ",
            "per unit",
        )
    elif not variable.levels and (variable.unit or factor.log):
        unit_note, step_clause = (
            f"Here one unit of {name} is {describe_unit_step(labels, variant, factor)}. ",
            "per unit",
        )
    elif variable.levels and method.by_column:
        step_clause = f"per standard deviation of the column {labels.format_term(row.term)}"
    elif factor.level is not None:
        level, reference = (
            label_text.quote_value(variable, value)
            for value in (factor.level, variable.reference or "")
        )
        step_clause = (
            f"where {name} {label_text.conjugate_be(variable)} {level} rather than {reference}"
        )
    if labels.model.errors.is_time_adjusted:
        return (
            f"{unit_note}The coefficient of {name} is {numbers.format_significant(row.estimate)}, "
            "before allowing for time."
        )
    if not effect.clear:
        return (
            f"{unit_note}The coefficient of {name} is {numbers.format_significant(row.estimate)}, "
            "but its direction is uncertain."
        )
    direction = "higher" if row.estimate > 0 else "lower"
    subject = (
        f"{labels.format_subject(capitalize=True)} {labels.conjugate_for_subject('is', 'are')}"
    )
    if not labels.family.capabilities.has_identity_link:
        subject = "The model’s score is"
    estimate_text = format_linear_predictor(labels, variant, abs(row.estimate), direction=direction)
    return f"{unit_note}{subject} about {estimate_text} {step_clause}."


def build_variant_sentences(labels: ModelLabels, variant: Variant) -> list[Sentence]:
    """A shape variant uses its own effects; a rescaled one uses the verdicts of `raw`."""
    raw = labels.model.get_variant(RAW)
    assert raw is not None
    terms, sentences = group_terms_by_variable(labels, variant), []
    rows = {row.term: row for row in variant.coefficients}
    for effect in variant.variable_effects or raw.variable_effects:
        variable_terms = terms.get(effect.variable, [])
        text = EffectNarrator(labels, effect).describe_fully()
        if not (variant.variable_effects or labels.model.is_arm(effect.variable)) and effect.step:
            factors = labels.model.terms[variable_terms[0]].factors
            if len(variable_terms) == 1 and len(factors) == 1 and not factors[0].is_nonlinear:
                text = describe_coefficient(labels, variant, rows[variable_terms[0]], effect)
            else:
                text = (
                    f"The coefficients of {labels.get_label(effect.variable)} are read together, "
                    f"and say the same in any units. {text}"
                )
        if labels.model.errors.is_time_adjusted and variant.variable_effects:
            text += " This allows for time."
        sentences.append(Sentence(terms=tuple(variable_terms), text=text))
    if intercept := describe_intercept(labels, variant):
        sentences.append(Sentence(terms=(INTERCEPT,), text=intercept))
    return sentences
