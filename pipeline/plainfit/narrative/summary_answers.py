"""The summary page's answers on predictive accuracy and robustness to the method."""

from collections.abc import Sequence
from dataclasses import dataclass

from plainfit.methods.variants import RAW, get_time_adjusted_name
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import (
    MIN_FAVORABLE_RATING,
    MIN_USEFUL_RATING,
    has_too_few_rows,
    is_within_model,
    rate_accuracy,
    select_findings,
)
from plainfit.narrative.templates import Template, join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.narrative.templates.sensitivity import NEEDS_ADJUSTMENT
from plainfit.narrative.variants.estimators import list_changed_variables
from plainfit.narrative.variants.shapes import list_directions
from plainfit.results.models import Accuracy, ShapeComparison
from plainfit.results.variable_effects import VariableEffect

# Of the naive error. A larger one comes from a few extreme predictions, so it is not typical.
MAX_QUOTED_ERROR_RATIO = 3


@dataclass(frozen=True)
class Answer:
    """An answer on the summary page. Each of `bars` is (label, length, formatted value)."""

    answer: str
    text: str
    is_favorable: bool = True
    bars: tuple[tuple[str, float, str], ...] = ()


def build_accuracy_answer(labels: ModelLabels) -> Answer:
    model, accuracy = labels.model, labels.model.accuracy
    assert accuracy is not None
    if has_too_few_rows(model):
        return Answer(text.UNKNOWN, text.TOO_FEW_TO_TELL(nouns=labels.plural_noun), False)
    rating = rate_accuracy(model)
    if accuracy.measure == "miss" and accuracy.model > MAX_QUOTED_ERROR_RATIO * accuracy.naive:
        return Answer(text.ACCURACY_RATINGS[rating], text.EXTREME_ERRORS, False)
    baseline = text.BASELINES[accuracy.measure](statistic=labels.statistic_name)
    model_name = text.SIMPLER_MODEL if model.errors.is_time_adjusted else text.THIS_MODEL
    bars = tuple(
        (name, score, _format_score(labels, accuracy, score, brief=True))
        for name, score in ((model_name, accuracy.model), (baseline, accuracy.naive))
    )
    explanation = join_sentences(
        _describe_accuracy(labels, accuracy),
        _describe_controls_in_accuracy(labels, rating),
        text.AVERAGES_ONLY * (rating < MIN_USEFUL_RATING and bool(select_findings(model))),
        text.BEFORE_TIME_ADJUSTMENT * model.errors.is_time_adjusted,
    )
    return Answer(text.ACCURACY_RATINGS[rating], explanation, rating >= MIN_FAVORABLE_RATING, bars)


def _describe_controls_in_accuracy(labels: ModelLabels, rating: int) -> str:
    """Explain how a model with no finding can predict."""
    controls = [variable.name for variable in labels.model.variables if variable.control]
    if not controls or select_findings(labels.model) or rating < MIN_FAVORABLE_RATING:
        return ""
    return text.WITH_CONTROLS(names=labels.join_phrase(controls))


def _format_score(labels: ModelLabels, accuracy: Accuracy, score: float, brief: bool) -> str:
    if accuracy.measure != "miss":
        return numbers.format_share(score)
    is_exact = score <= 1e-9 * accuracy.naive
    return "0" if is_exact else label_text.format_amount(labels.outcome, score, True, brief)


def _describe_accuracy(labels: ModelLabels, accuracy: Accuracy) -> str:
    model, levels = labels.model, labels.focal_levels
    group = model.panel and label_text.get_label_without_article(model.panel[0])
    rows = text.LATER_ROWS if accuracy.validation == "forward" else text.NEW_ROWS
    score = _format_score(labels, accuracy, accuracy.model, brief=False)
    fields = {
        "rows": rows,
        "nouns": labels.plural_noun,
        "name": label_text.get_phrase(labels.outcome),
        "group": group,
        "score": score,
    }
    if accuracy.measure == "hits":
        return text.HIT_RATE(**fields)
    if accuracy.measure == "miss":
        template = text.TYPICAL_ERROR if labels.quantile in (None, 0.5) else text.WEIGHTED_ERROR
        template = text.WITHIN_ERROR if is_within_model(model) else template
        return text.EXACT if score == "0" else template(**fields)
    fields |= {"noun": labels.noun, "level": labels.format_outcome_levels(levels)}
    template = text.RANKED_PAIRS
    if labels.has_event_noun(levels) and not labels.outcome.verb:
        template = text.RANKED_BY_PRESENCE
    elif labels.is_self_describing(levels) and not labels.outcome.levels[2:]:
        template = text.RANKED_WITH_VERB if labels.outcome.verb else text.RANKED_FLAG
    bare_name = label_text.get_label_without_article(labels.outcome)
    return template(**fields, verb=labels.outcome.verb, bare_name=bare_name)


def build_robustness_answer(
    labels: ModelLabels, findings: Sequence[VariableEffect]
) -> Answer | None:
    """Return None if there is no finding, or no other method to compare it under."""
    model = labels.model
    if not findings:
        return None
    if is_within_model(model) and (within := model.get_variant(model.headline)):
        names = list_changed_variables(labels, within)
        group = label_text.get_label_without_article(model.panel[0])
        pair = text.POOLED_DIFFERS if names else text.POOLED_AGREES
        return _fill_answer(pair, not names, group=group, names=names and labels.join_phrase(names))
    adjusted = model.get_variant(get_time_adjusted_name(RAW))
    if adjusted and (names := list_changed_variables(labels, adjusted)):
        return _fill_answer(text.TIME_MATTERS, False, names=labels.join_phrase(names))
    answer = _compare_shapes(labels, model.shapes, findings) if model.shapes else None
    return _qualify_agreement(labels, findings, answer)


def _qualify_agreement(
    labels: ModelLabels, findings: Sequence[VariableEffect], answer: Answer | None
) -> Answer | None:
    """Replace a favorable `answer` if a finding depends on one other predictor being included."""
    names = [effect.variable for effect in findings]
    for finding in labels.model.sensitivity if answer and answer.is_favorable else ():
        if finding.variable in names and (others := finding.list_required_variables()):
            name, phrase = labels.get_label(finding.variable), labels.join_phrase(others, 3)
            return _fill_answer(NEEDS_ADJUSTMENT, False, name=name, others=phrase)
    return answer


def _compare_shapes(
    labels: ModelLabels, shapes: ShapeComparison, findings: Sequence[VariableEffect]
) -> Answer:
    """A reversed direction takes precedence over an unclear one, and that over another size."""
    signs = {effect.variable: set(list_directions(shapes, effect.variable)) for effect in findings}
    if names := [name for name in signs if signs[name] >= {1, -1}]:
        pair = text.REVERSED if findings[0].variable in names else text.PARTLY_REVERSED
        return _fill_answer(pair, False, names=labels.join_phrase(names))
    if names := [name for name in signs if 0 in signs[name]]:
        return _fill_answer(text.NOT_ALWAYS_CLEAR, False, names=labels.join_phrase(names))
    for effect in findings:
        if fields := format_conflict(labels, effect):
            return _fill_answer(text.AMOUNTS_VARY, False, **fields)
    template = text.ALL_VERSIONS if shapes.scores[2:] else text.BOTH_VERSIONS
    versions = template(count=numbers.spell_count(len(shapes.scores)))
    return _fill_answer(text.AGREE, True, findings=spell_quantity(len(findings)), versions=versions)


def format_conflict(labels: ModelLabels, effect: VariableEffect) -> dict[str, str]:
    """Return the `name`, the `figure` and a better shape's `other_figure`, if those conflict."""
    shapes = labels.model.shapes
    if not (shapes and (contrast := shapes.find_conflicting_contrast(effect))):
        return {}
    # Shapes differ in their scale, so both figures are absolute unless both are ratios.
    scale = effect.scale if contrast.ratio or effect.scale == "chance" else "amount"
    figure, other_figure = (
        ContrastFormatter(labels, each, scale).format_signed()
        for each in (effect.main_contrast, contrast)
    )
    return {
        "name": labels.get_label(effect.variable),
        "figure": figure,
        "other_figure": other_figure,
    }


def _fill_answer(pair: tuple[str, Template], is_favorable: bool, **fields: object) -> Answer:
    return Answer(pair[0], pair[1](**fields), is_favorable)
