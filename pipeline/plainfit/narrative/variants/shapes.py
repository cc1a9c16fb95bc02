"""Text for the comparison of model shapes."""

from plainfit.core.terms import BoxCox
from plainfit.methods.variants import RAW, VARIANTS
from plainfit.narrative.adjustments import (
    describe_adjustments,
    describe_clusters,
    get_cluster_column,
)
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import Template
from plainfit.results.models import ShapeComparison

# A margin below this fraction of the prediction error, or this AIC difference, is narrow.
MIN_ERROR_MARGIN, MIN_AIC_MARGIN = 0.05, 10
POWER = Template(
    "The {title} shape raises the outcome to the power {power} (Box-Cox), and its ranges take "
    "that power as known."
)
POWER_AT_LIMIT = Template(
    "The {title} shape raises the outcome to the power {power} (Box-Cox). That is the limit of "
    "the powers tried, so none of them may suit these data."
)
# Large samples give very narrow intervals, so estimates must also differ by this fraction.


def get_shape_title(labels: ModelLabels, name: str) -> str:
    if name != RAW:
        return VARIANTS[name].title
    raw = labels.model.get_variant(RAW)
    stored = raw.stored if raw else None
    is_nonlinear = stored and (
        stored.outcome.log
        or any(factor.is_transformed for column in stored.columns for factor in column)
    )
    return "Original" if is_nonlinear else "Straight"


def get_criterion_name(labels: ModelLabels) -> str:
    return "QAIC" if labels.family.capabilities.has_quasi_likelihood else "AIC"


def list_directions(shapes: ShapeComparison, variable: str) -> list[int]:
    """Return the sign of the contrast of `variable` in each shape, or 0 where it is not clear."""
    return [
        shape_score.contrasts[variable].direction
        for shape_score in shapes.scores
        if variable in shape_score.contrasts
    ]


def format_robustness_label(directions: list[int]) -> tuple[str, bool]:
    """Return the text of the shape table's last column, and whether it is a caution."""
    if 1 in directions and -1 in directions:
        return "▲ It reverses", True
    clear_count = sum(map(abs, directions))
    if clear_count in (0, len(directions)):
        return "✓ Yes" if clear_count else "Clear in none", False
    return f"▲ Clear in {clear_count} of {len(directions)}", True


def build_title(labels: ModelLabels, shapes: ShapeComparison, variables: list[str]) -> str:
    model = labels.model
    if model.ranked_by != model.headline:
        return f"The findings come from the {get_shape_title(labels, model.ranked_by)} shape"
    directions = {name: signs for name in variables if any(signs := list_directions(shapes, name))}
    findings = [e.variable for e in model.variable_effects if e.clear and e.variable in directions]
    if not directions:
        return "No shape shows a clear difference between these values"
    if not findings:
        return "Only some shapes show a clear difference"
    if unstable := [name for name in findings if len(set(directions[name])) > 1]:
        return f"Not every shape confirms the finding for {labels.join_labels(unstable, 3)}"
    if len(findings) == 1:
        return f"For {labels.get_label(findings[0])}, the direction holds in every shape"
    if any(e.clear and e.variable not in findings for e in model.variable_effects):
        return f"For {labels.join_labels(findings, 3)}, the direction holds in every shape"
    return "Each finding keeps its direction in every shape"


def build_lead(labels: ModelLabels, shapes: ShapeComparison) -> str:
    best, raw_score = get_shape_title(labels, shapes.best), shapes.scores[0]
    tied = [get_shape_title(labels, score.name) for score in shapes.scores if score.tied]
    tie = f"Which predicts best is too close to call between the {join_items(tied)} shapes."
    if raw_score.tied or shapes.best == RAW:
        return tie if len(tied) > 1 else "The model as written predicts best."
    if labels.family.capabilities.has_identity_link:
        measure, gain = "prediction error", numbers.format_share(raw_score.excess_loss)
        is_narrow = raw_score.excess_loss < MIN_ERROR_MARGIN
    else:
        measure, gain = get_criterion_name(labels), numbers.format_fixed(raw_score.excess_loss, 1)
        is_narrow = raw_score.excess_loss <= MIN_AIC_MARGIN
    margin = f"{measure} is {gain} lower than that of the model as written."
    if len(tied) > 1:
        return f"{tie} The {best} shape’s {margin}"
    return f"The {best} shape predicts best{', narrowly' * is_narrow}: its {margin}"


def build_example(labels: ModelLabels, shapes: ShapeComparison) -> str:
    """Describe the first clear effect whose form differs in the best shape other than `raw`."""
    names = [
        shape_score.name
        for shape_score in sorted(shapes.scores, key=lambda shape_score: shape_score.score)
        if shape_score.name != RAW
    ]
    if names[0] == labels.model.ranked_by:
        return ""
    variant = labels.model.get_variant(names[0])
    assert variant is not None
    title = get_shape_title(labels, variant.name)
    effects = {effect.variable: effect for effect in variant.variable_effects}
    for reported_effect in labels.model.variable_effects:
        effect = effects[reported_effect.variable]
        has_different_form = (
            effect.proportional or effect.local_steps or effect.scale != reported_effect.scale
        )
        if (
            effect.clear
            and reported_effect.clear
            and has_different_form
            and not labels.model.get_variable(effect.variable).levels
        ):
            shape = mark_strong(f"{labels.get_heading(effect.variable)}, in the {title} shape.")
            return f"{shape} {EffectNarrator(labels, effect).describe_briefly()}"
    return ""


def build_notes(labels: ModelLabels) -> str:
    model = labels.model
    sentences = [
        f"Differences are averaged over all {labels.plural_noun}.",
        "Uncertain: the range includes zero.",
    ]
    if unlogged := list(dict.fromkeys(n for variant in model.variants for n in variant.unchanged)):
        reason = (
            "dates and values" if any(model.get_variable(n).is_date for n in unlogged) else "values"
        )
        sentences.append(
            f"No shape takes the log of {labels.join_labels(unlogged)}, since {reason} of zero or "
            "less have none."
        )
    sentences.append(describe_adjustments(labels))
    for score in model.shapes.scores if model.shapes else ():
        if (power := score.outcome_power) is not None:
            template = POWER_AT_LIMIT if abs(power) == BoxCox.MAX_POWER else POWER
            title = get_shape_title(labels, score.name)
            sentences.append(template(title=title, power=numbers.format_fixed(power, 2)))
    if labels.family.capabilities.has_identity_link:
        holdout_text = "that period" if model.errors.periods else f"that {labels.noun}"
        if model.accuracy and model.accuracy.validation == "groups":
            holdout_text = f"all {describe_clusters(labels, get_cluster_column(labels))}"
        source = "comes from" if labels.quantile is None else "approximates that of"
        autoregression_note = ", and knew the errors just before" * bool(
            model.errors.autoregressive_order
        )
        sentences.append(
            f"Each prediction error {source} a fit that left {holdout_text} out"
            f"{autoregression_note}. Shapes within one standard error of the best are tied."
        )
    elif model.errors.autoregressive_order:
        criterion = get_criterion_name(labels)
        sentences.append(f"Each {criterion} is approximate, from the errors one period ahead.")
    elif model.shapes and labels.family.capabilities.has_quasi_likelihood:
        sentences.append(
            "Each QAIC is the deviance divided by "
            f"{numbers.format_significant(model.shapes.inflation, 3)}, the dispersion or its "
            "robust equivalent, plus 2 for each coefficient."
        )
    elif model.shapes and model.shapes.inflation > 1:
        sentences.append(
            f"The rows carry less information than the model assumes, so each AIC has its "
            f"log-likelihood divided by {numbers.format_significant(model.shapes.inflation, 2)}."
        )
    return " ".join(filter(None, sentences))
