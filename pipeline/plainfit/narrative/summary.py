"""What page 1 reports of one model: its findings, lines of method and cautions."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import combinations

from plainfit.narrative import verdicts
from plainfit.narrative.adjustments import describe_adjustments
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import capitalize_first, join_items, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Check, Model
from plainfit.results.variable_effects import Contrast, VariableEffect

# By measure, the highest skill score of each of `ACCURACY_RATINGS` but the last.
RATING_LIMITS = {
    "miss": (-0.25, 0.02, 0.15, 0.5),
    "ranking": (-0.25, 0.1, 0.4, 0.7),
    "hits": (-0.25, 0.02, 0.25, 0.6),
}
MIN_USEFUL_RATING, MIN_FAVORABLE_RATING = 2, 3
MAX_FINDINGS = 5
MAX_CAUTIONED_FINDINGS = 3  # a caution about a later finding could displace that finding
MAX_EXPLAINED_CAUTIONS = 3
MAX_UNCERTAIN_ROWS = 3  # where there is no finding


def select_findings(model: Model) -> list[VariableEffect]:
    """Return the effects that pass Holm correction, strongest first and small effects last."""
    return sorted(
        (effect for effect in model.variable_effects if effect.passes_holm_correction),
        key=lambda effect: effect.small,
    )


def select_displayed_effects(model: Model, limit: int = MAX_FINDINGS) -> list[VariableEffect]:
    """Return the findings, or else uncertain effects. One that fails only Holm's is neither."""
    if len(model.variable_effects) == 1:
        return list(model.variable_effects[:limit])
    findings = select_findings(model)[:limit]
    uncertain = [effect for effect in model.variable_effects if effect.step and not effect.clear]
    # Variables that determine the outcome would read as uncertain.
    is_determined = bool(_list_determining_variables(model))
    return findings or uncertain[: 0 if is_determined else min(limit, MAX_UNCERTAIN_ROWS)]


def list_summary_contrasts(narrator: EffectNarrator) -> list[Contrast]:
    """Return the main contrast or, for a singled-out category, each level against the reference."""
    effect = narrator.effect
    levels = [contrast for contrast in effect.levels if not contrast.withheld]
    is_listed = (
        narrator.is_singled_out
        and narrator.labels.model.segment is None
        and not effect.moderator
        and 1 < len(levels) <= MAX_FINDINGS
        and (not effect.clear or any(contrast.clear for contrast in levels))
    )
    return levels if is_listed else [effect.main_contrast]


def list_statements(narrator: EffectNarrator) -> list[tuple[Contrast | None, str]]:
    """Return the contrast and the text of each of the variable's rows on page 1."""
    if narrator.effect.withheld:
        return [(None, narrator.describe_briefly())]
    contrasts = list_summary_contrasts(narrator)
    if len(contrasts) == 1:
        return [(contrasts[0], narrator.describe_briefly())]
    return [(contrast, narrator.describe_contrast(contrast)) for contrast in contrasts]


def find_raised_check(model: Model, code: str) -> Check | None:
    return next((check for check in model.checks if check.code == code and check.raised), None)


def _list_determining_variables(model: Model) -> list[str]:
    checks = (find_raised_check(model, code) for code in ("separation", "leakage"))
    return [name for check in checks if check for name in check.variables]


def compute_skill_score(model: Model) -> float:
    """Return the fraction of the naive baseline's out-of-sample error that the model removes."""
    accuracy = model.accuracy
    assert accuracy is not None
    if accuracy.measure == "miss":
        return 1 - accuracy.model / accuracy.naive
    return (accuracy.model - accuracy.naive) / (1 - accuracy.naive)


def rate_accuracy(model: Model) -> int:
    """Return an index of `ACCURACY_RATINGS`."""
    assert model.accuracy is not None
    return bisect_left(RATING_LIMITS[model.accuracy.measure], compute_skill_score(model))


def has_too_few_rows(model: Model) -> bool:
    return bool(model.variable_effects) and all(
        effect.withheld == "few_rows" for effect in model.variable_effects
    )


def is_within_model(model: Model) -> bool:
    variant = model.get_variant(model.headline)
    return bool(model.panel and variant and not variant.stored)


def list_leaders(model: Model) -> list[str]:
    """Return the reported variables that share first place, if all of them are findings."""
    ranking = [entry for entry in model.ranking if model.get_variable_effect(entry.variable)]
    leaders = [entry.variable for entry in ranking if entry.place == ranking[0].place]
    findings = [effect.variable for effect in select_findings(model) if not effect.small]
    # The ranking uses within-group variation, to which a group-level variable contributes nothing.
    is_comparable = not any(effect.between_groups for effect in model.variable_effects)
    return leaders if is_comparable and set(leaders) <= set(findings) else []


def describe_order(model: Model, effects: Sequence[VariableEffect]) -> str:
    ranks = {entry.variable: entry.place for entry in model.ranking}
    if len(effects) < 2 or not effects[1].clear or any(e.between_groups for e in effects):
        return ""
    is_tied = ranks[effects[0].variable] == ranks[effects[1].variable]
    if not is_tied:
        return text.ORDERED
    return text.ORDERED_WITH_TIE if effects[2:] else text.TWO_TIED


def describe_controls(labels: ModelLabels) -> str:
    model = labels.model
    controls = [text.OTHER_FACTORS] * (len(model.variables) > 1)
    if len(model.variables) > len(model.variable_effects) == 1:
        controls = [labels.join_phrase([v.name for v in model.variables if v.control])]
    controls += [text.EXPOSURE(name=label_text.get_label(model.exposure))] if model.exposure else []
    controls += [text.TIME] * model.errors.trend
    if not is_within_model(model):
        template = text.CONTROLS if controls else text.NO_CONTROLS
        return template(nouns=labels.plural_noun, controls=join_items(controls))
    group, *others = map(label_text.get_label_without_article, model.panel)
    template = text.WITHIN_CONTROLS if others or controls else text.WITHIN
    if any(effect.between_groups for effect in model.variable_effects):
        template = text.MOSTLY_WITHIN
    return template(group=group, controls=join_items([*others, *controls]))


def describe_other_variables(labels: ModelLabels, displayed: Sequence[VariableEffect]) -> str:
    """Name every variable that has no row, by its verdict."""
    model, determining = labels.model, _list_determining_variables(labels.model)
    templates = (text.ALSO_CLEAR, text.POSSIBLE, text.UNCERTAIN, text.EQUIVALENT, text.WITHHELD)
    groups: dict = {template: [] for template in (text.DETERMINING, *templates)}
    for effect in model.variable_effects:
        if effect.passes_holm_correction:
            template = text.ALSO_CLEAR
        elif effect.variable in determining:
            template = text.DETERMINING
        elif effect.clear:
            template = text.POSSIBLE
        elif effect.withheld:
            template = text.WITHHELD
        else:
            template = text.EQUIVALENT if effect.is_equivalent else text.UNCERTAIN
        groups[template] += [effect.variable] * (effect not in displayed)
    if len(model.variable_effects) > 1:
        groups[text.CONTROLLED] = [
            variable.name for variable in model.variables if variable.control
        ]
    return join_sentences(
        *(
            template(names=labels.join_phrase(names, 6), topic=label_text.get_label(labels.outcome))
            for template, names in groups.items()
            if names
        )
    )


def list_method_notes(labels: ModelLabels, displayed: Sequence[VariableEffect]) -> Iterator[str]:
    model = labels.model
    narrators = [EffectNarrator(labels, effect) for effect in displayed if effect.step]
    if any(not narrator.variable.levels for narrator in narrators):
        yield text.LOW_TO_HIGH
    if any(
        narrator.effect.levels
        and narrator.effect.clear
        and not list_summary_contrasts(narrator)[1:]
        for narrator in narrators
    ):
        yield text.WIDEST_GAP
    lengths = [
        abs(narrator.build_formatter(narrator.effect.main_contrast).values[0])
        for narrator in narrators
        if narrator.effect.clear
    ]
    if any(later > 1.25 * earlier for earlier, later in combinations(lengths, 2)):
        yield text.ORDER_DIFFERS
    if model.screened:
        count = spell_quantity(len(model.screened))
        yield text.SCREENED(count=count) if count.is_plural else text.ONE_SCREENED
    if model.ranked_by != model.headline:
        yield text.BETTER_SHAPE
    yield describe_adjustments(labels)


def list_cautions(model: Model) -> list[Check]:
    """With too few rows for any figure, the other cautions concern nothing that is reported."""
    cautions = [check for check in verdicts.sort_by_severity(model.checks) if check.caution]
    size_cautions = [check for check in cautions if check.code in ("few_rows", "few_events")]
    return size_cautions[:1] if size_cautions and has_too_few_rows(model) else cautions


def build_caution(labels: ModelLabels) -> tuple[str, str] | None:
    """Return the most severe caution's warning, with no initial capital, and all cautions' text."""
    cautions = [verdicts.describe_check(labels, check) for check in list_cautions(labels.model)]
    if not cautions:
        return None
    first, *others = cautions[:MAX_EXPLAINED_CAUTIONS]
    lines = [first.explanation]
    lines += [
        text.FURTHER_CAUTION(
            title=text.SENTENCE(text=capitalize_first(each.warning)), text=each.explanation
        )
        for each in others
    ]
    if count := len(cautions) - len(lines):
        lines.append(text.OTHER_CAUTIONS(count=spell_quantity(count)))
    return cautions[0].warning, "\n".join(lines)


def describe_rows_used(model: Model) -> str:
    rows = ModelLabels(model).format_row_count(model.rows_used)
    template = (
        text.ALL_ROWS_USED if model.table_rows_used == model.rows_read else text.SOME_ROWS_USED
    )
    return template(
        count=f"{model.table_rows_used:,}",
        total=f"{model.rows_read:,}",
        cases=text.CASES(rows=rows) if model.source_rows_used else "",
    )
