"""Headings and captions that say how to read the tables of coefficients."""

from collections.abc import Sequence

from plainfit.methods.variants import RAW, VARIANTS, RescaledVariant
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants.coefficients import (
    describe_units,
    format_coefficient_unit,
    has_higher_order_terms,
    has_log_outcome,
    list_factors,
)
from plainfit.results.models import Model
from plainfit.results.variants import Variant

LOG_MARKER = "†"
SHORT_STEPS = {
    "": "unit",
    "one standard deviation": "SD",
    "two standard deviations": "2 SD",
    "the whole range": "range",
}
SMALL_GROUPS_NOTE = (
    "Figures that rest on a very small group are left out, since they could reveal one row. "
    "results.json has them."
)
FIRTH_NOTE = "Where a factor separates the outcomes, the estimates are Firth’s."


def get_statistic_name(model: Model) -> str:
    has_finite_df = model.errors.automatic and model.errors.kind == "cluster"
    capabilities = ModelLabels(model).family.capabilities
    has_dispersion = capabilities.has_residual_variance or capabilities.has_quasi_likelihood
    return "t" if has_dispersion or has_finite_df else "z"


def format_short_units(variant: Variant) -> str:
    """Return a change of units as `per SD`, or as `std., per SD` if the outcome is scaled too."""
    method = VARIANTS[variant.name]
    assert isinstance(method, RescaledVariant)
    step = SHORT_STEPS.get(method.predictors.unit, method.predictors.unit)
    return f"std., per {step}" if method.outcome.scale else f"per {step}"


def format_short_outcome_unit(labels: ModelLabels, variant: Variant) -> str:
    if has_log_outcome(labels, variant):
        return "log of outcome"
    if (power := variant.fit.get("lambda")) is not None:
        return f"Box-Cox, λ = {numbers.format_fixed(power, 2)}"
    return labels.family.linear_predictor_label or "outcome’s units"


def describe_raw_table(models: Sequence[Model]) -> str:
    """`models` is one model, or its segments."""
    labels = ModelLabels(models[0])
    variants = [raw for model in models if (raw := model.get_variant(RAW))]
    raw, factors = variants[0], list_factors(labels, variants[0])
    has_intercept = any(not labels.model.terms[row.term].factors for row in raw.coefficients)
    sentences = [f"Estimates are {format_coefficient_unit(labels, raw)}."]
    if any(factor.level is None for factor in factors):
        sentences = [describe_units(labels, raw)]
    references = [
        {
            label_text.get_label(variable): label_text.quote_value(variable, variable.reference)
            for variable in model.variables
            if variable.reference
            and not (variable.distribution or label_text.is_yes_or_no(variable))
        }
        for model in models
    ]
    if any(other != references[0] for other in references):
        sentences.append("Each segment’s reference level is the one that it does not list.")
    elif references[0] and has_intercept:
        levels = join_items(f"{level} for {name}" for name, level in references[0].items())
        sentences.append(f"Levels are compared with {levels}.")
    if has_higher_order_terms(labels, raw):
        sentences.append("The terms of a product or a curve must be read together.")
    sentences += [FIRTH_NOTE] * any(variant.separated for variant in variants)
    sentences += [SMALL_GROUPS_NOTE] * any(model.small_cells for model in models)
    return " ".join(sentences)


def describe_units_table(labels: ModelLabels, columns: Sequence[Sequence[Variant]]) -> str:
    """Each of `columns` lists the variants that share it."""
    variants = [variant for column in columns for variant in column]
    methods = [
        m for variant in variants if isinstance(m := VARIANTS[variant.name], RescaledVariant)
    ]
    statistic = get_statistic_name(labels.model)
    sentences = [
        f"Each estimate keeps the {statistic} and p of the model as written, so its standard error "
        f"is the estimate ÷ {statistic}, unless one is given in brackets."
    ]
    if shared := [join_items(v.name for v in column) for column in columns if len(column) > 1]:
        sentences.append(f"Variants with the same slopes share a column: {'; '.join(shared)}.")
    if any(method.outcome.scale for method in methods):
        sentences.append(
            "Std.: in standard deviations (SD) of the outcome, as the formula has it."
            if labels.family.capabilities.has_identity_link
            else "Std.: in standard deviations (SD) of the latent outcome; for Beta, of its error."
        )
    if any(variable.levels for variable in labels.model.variables):
        sentences.append(
            "Only Beta rescales a category or a two-valued number."
            if any(method.by_column for method in methods)
            else "Categories and two-valued numbers are not rescaled."
        )
    return " ".join(sentences)


def describe_refit_table(model: Model, variants: Sequence[Variant], has_logs: bool) -> str:
    sentences = ["Standard errors are in brackets."]
    sentences += [f"{LOG_MARKER} Per unit of the factor’s natural log."] * has_logs
    if model.errors.is_time_adjusted:
        sentences.append("A fit allows for time only if its heading says so.")
    return " ".join(sentences + [FIRTH_NOTE] * any(variant.separated for variant in variants))
