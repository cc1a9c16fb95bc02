"""Headlines that state the findings, and their lead paragraphs."""

from plainfit.core.terms import INTERCEPT
from plainfit.methods.variants import RAW
from plainfit.narrative import summary
from plainfit.narrative.effects import conditions
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import Phrase, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import findings, join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.narrative.verdicts import describe_check
from plainfit.results.models import Model
from plainfit.results.variable_effects import Contrast

MAX_UNSUPPORTED_SHARE = 0.1
NEGLIGIBLE_MEAN = 0.002  # of the SD: such a mean of a signed outcome is given as 0
MIN_RAW_SHARE = 0.5  # of the adjusted contrast, below which a headline says that it is adjusted
MAX_NAMED_FACTORS = 4


def build_headline(labels: ModelLabels) -> str:
    model = labels.model
    leakage_check = summary.find_raised_check(model, "leakage")
    if leakage_check and not summary.has_too_few_rows(model):
        return describe_check(labels, leakage_check).statement
    effects = [effect for effect in summary.select_findings(model) if not effect.small]
    if not effects:
        return _describe_absence_of_findings(labels)
    narrators = [EffectNarrator(labels, effect) for effect in effects]
    leaders, slopes = summary.list_leaders(model), set(map(_get_slope_sign, narrators[:2]))
    is_quoted = labels.family.has_levels and not labels.is_self_describing(
        effects[0].outcome_levels
    )
    if len(leaders) == 2 and len(slopes) == 1 and 0 not in slopes and not is_quoted:
        names = labels.join_phrase(leaders)
        templates = text.TIED_LEADERS if model.variable_effects[2:] else text.BOTH_FACTORS
        return templates[slopes.pop()](topic=narrators[0].subject, names=names)
    return build_finding_headline(narrators[0])


def _get_slope_sign(narrator: EffectNarrator) -> int:
    """Return the direction of a monotonic numeric effect on the model's topic, or else 0."""
    effect, variable = narrator.effect, narrator.variable
    is_simple = not (variable.levels or effect.turning_point or effect.moderated)
    is_simple = is_simple and not effect.has_several_turns
    is_time = variable.is_date or conditions.is_time(variable)
    return effect.main_contrast.direction * (
        is_simple and not is_time and not effect.other_outcomes
    )


def build_finding_headline(narrator: EffectNarrator) -> str:
    """State one variable's effect in a line that needs no heading."""
    effect, headline = narrator.effect, _state_effect(narrator)
    if not (effect.clear and effect.step and effect.unadjusted):
        return headline
    # A reader would otherwise take the figure for a plain comparison.
    raw_share = effect.unadjusted.difference.estimate / (effect.step.difference.estimate or 1)
    return findings.ADJUSTED_HEADLINE(headline=headline) if raw_share < MIN_RAW_SHARE else headline


def _state_effect(narrator: EffectNarrator) -> str:
    labels, effect, variable = narrator.labels, narrator.effect, narrator.variable
    names = {"topic": labels.topic, "name": label_text.get_label(variable)}
    if not effect.clear:
        return (
            findings.HEADLINE_EQUIVALENT if effect.is_equivalent else findings.HEADLINE_UNCERTAIN
        )(**names)
    contrast = max(
        summary.list_summary_contrasts(narrator),
        key=lambda contrast: (contrast.clear, abs(contrast.difference.estimate)),
    )
    if contrast.given is not None and not effect.moderation_clear:
        return findings.HEADLINE_CONDITIONAL(**names, given=narrator.format_given(contrast))
    directions = {each.direction for each in narrator.list_quoted_moderated()}
    if contrast.given is not None or -contrast.direction in directions:
        return findings.HEADLINE_MODERATED(
            **names, moderator=label_text.get_label(narrator.moderator)
        )
    if effect.has_several_turns:
        return findings.HEADLINE_SEVERAL_TURNS(subject=narrator.subject, name=names["name"])
    if (turn := effect.turning_point) and effect.has_clear_turning_point:
        if conditions.is_time(variable):
            value = narrator.format_value(turn.location)
            return findings.HEADLINE_TIME_TURN[turn.peak](subject=narrator.subject, value=value)
        location = conditions.format_condition(
            variable, turn.location, labels.plural_noun, is_approximate=True
        )
        return findings.HEADLINE_TURN[turn.peak](subject=narrator.subject, location=location)
    is_share = effect.scale == "chance"
    quotes_levels = (
        is_share and variable.levels and not labels.is_self_describing(effect.outcome_levels)
    )
    if quotes_levels or conditions.is_self_naming(variable, contrast):
        fields = narrator.build_fields(contrast)
        if not is_share:
            return findings.HEADLINE_AMOUNT(**fields)
        if quotes_levels:
            return findings.HEADLINE_LEVEL(**fields)
        has_predicate = fields["predicate"] and not conditions.is_clause(variable, contrast)
        return (findings.HEADLINE_PREDICATE if has_predicate else findings.HEADLINE_SHARES)(
            **fields
        )
    trend, fields = (
        describe_trend(narrator, contrast),
        narrator.build_fields(contrast, is_named=True),
    )
    if is_share and not (variable.levels or conditions.is_time(variable)):
        return findings.SHARE_TRENDS[contrast.direction > 0](
            **fields,
            name=label_text.get_quantity_phrase(variable),
            low=label_text.format_value(variable, contrast.start, brief=True),
            high=label_text.format_value(
                variable, contrast.end, brief=label_text.has_unit_in_label(variable)
            ),
        )
    formatter = narrator.build_formatter(contrast)
    if not (variable.levels or formatter.has_unit) or (formatter.is_multiple and not variable.unit):
        return trend
    if not (variable.levels or variable.unit or conditions.is_time(variable)):
        return findings.HEADLINE_AMOUNT(**narrator.build_fields(contrast))
    template = findings.TREND_WITH_SHARES if is_share else findings.TREND_WITH_AMOUNT
    return template(**fields, trend=trend)


def describe_trend(narrator: EffectNarrator, contrast: Contrast) -> str:
    """Return `Price rises with lot size`, or `Pay differs by occupation`."""
    variable, is_rising = narrator.variable, contrast.difference.estimate > 0
    template = (findings.DATE_TRENDS if variable.is_date else findings.TRENDS)[is_rising]
    if variable.levels:
        template = findings.GROUP_TREND
    elif conditions.is_time(variable):
        template = findings.TIME_TRENDS[is_rising]
    return template(subject=narrator.subject, name=label_text.get_quantity_phrase(variable))


def _describe_absence_of_findings(labels: ModelLabels) -> str:
    model, topic, nouns = labels.model, labels.topic, labels.plural_noun
    effects = [effect for effect in model.variable_effects if not effect.withheld]
    if summary.has_too_few_rows(model):
        return text.TOO_FEW_ROWS(nouns=nouns, topic=topic)
    if separation_check := summary.find_raised_check(model, "separation"):
        return describe_check(labels, separation_check).statement
    if not effects:
        return text.NOT_MEASURABLE(topic=topic)
    if small_effects := summary.select_findings(model):
        names = labels.join_phrase([effect.variable for effect in small_effects], 3)
        return text.ONLY_SMALL(topic=topic, names=names)
    if _is_jointly_predictive(model):
        return text.JOINTLY_PREDICTIVE(topic=topic)
    first, *others = (labels.get_label(effect.variable) for effect in effects)
    if not others:
        is_same = effects[0].is_equivalent
        template = findings.HEADLINE_EQUIVALENT if is_same else findings.HEADLINE_UNCERTAIN
        return template(topic=topic, name=first)
    template = text.NO_CLEAR_LINK if others[1:] else text.NO_CLEAR_LINK_OF_TWO
    return template(topic=topic, first=first, second=others[0])


def _is_jointly_predictive(model: Model) -> bool:
    return (
        len(model.variables) == len(model.variable_effects) > 1
        and not model.errors.is_time_adjusted
        and summary.rate_accuracy(model) >= summary.MIN_FAVORABLE_RATING
    )


def build_findings_title(labels: ModelLabels) -> str:
    effects, count = labels.model.variable_effects, len(summary.select_findings(labels.model))
    if len(effects) == 1:
        return text.ONE_FACTOR_TITLE(topic=labels.topic, name=labels.get_label(effects[0].variable))
    template = text.SOME_FACTORS_TITLE if count else text.NO_CLEAR_LINK
    if count == len(effects):
        template = text.BOTH_FACTORS_TITLE if count == 2 else text.ALL_FACTORS_TITLE
    total = numbers.spell_count(len(effects))
    return template(count=spell_quantity(count), total=total, topic=labels.topic)


def build_lead(labels: ModelLabels) -> str:
    model, zeros_check = labels.model, summary.find_raised_check(labels.model, "many_zeros")
    has_share = labels.family.capabilities.has_r_squared and not summary.has_too_few_rows(model)
    # A large share would seem to contradict a headline that finds no link.
    is_supported = summary.select_findings(model) or _is_jointly_predictive(model)
    has_share = has_share and bool(is_supported or model.explained < MAX_UNSUPPORTED_SHARE)
    leaders = summary.list_leaders(model)
    return join_sentences(
        _describe_outcome(labels),
        describe_check(labels, zeros_check).statement if zeros_check else "",
        _describe_explained_share(labels) if has_share else "",
        text.STRONGEST_LINK(
            count=numbers.spell_count(len(model.variable_effects)), name=labels.join_phrase(leaders)
        )
        if len(leaders) == 1 and len(model.variable_effects) > 2 and not has_share
        else "",
        text.THROUGH_ORIGIN * (has_share and _is_through_origin(model)),
    )


def _describe_outcome(labels: ModelLabels) -> str:
    model, outcome = labels.model, labels.outcome
    fields: dict[str, object] = {
        "rows": labels.format_row_count(model.rows_used),
        "name": label_text.get_phrase(outcome)
        if outcome.levels and labels.family.has_levels
        else label_text.get_quantity_phrase(outcome),
        "weighted": text.WEIGHTED * bool(model.weights),
    }
    if labels.family.has_levels:
        levels = labels.focal_levels or _select_described_levels(labels)
        share = numbers.format_share(sum(outcome.get_level(name).share for name in levels))
        fields["value"] = mark_strong(share)
        if model.trials:
            return text.TRIAL_SHARE(**fields, subject=labels.format_subject(levels))
        if predicate := labels.format_predicate(levels):
            return text.PREDICATE_SHARE(**fields, predicate=predicate)
        if labels.has_event_noun(levels):
            return text.STATISTIC(**fields, subject=labels.format_subject(levels))
        return text.LEVEL_SHARE(**fields, level=labels.format_outcome_levels(levels))
    value, raw = outcome.summary_statistics.mean, model.get_variant(RAW)
    if labels.quantile is not None and raw and raw.original_scale:
        value = raw.original_scale["outcome_quantile"] or 0
    value *= (
        abs(value) > NEGLIGIBLE_MEAN * outcome.summary_statistics.sd
        or outcome.summary_statistics.minimum >= 0
    )
    amount = label_text.format_amount(outcome, value, brief=label_text.has_unit_in_label(outcome))
    template = text.MEAN if labels.quantile is None else text.STATISTIC
    return template(**fields, value=mark_strong(amount), subject=labels.format_subject())


def _select_described_levels(labels: ModelLabels) -> tuple[str, ...]:
    """Return the outcome levels of the leading finding, or else the most frequent level."""
    for effect in summary.select_displayed_effects(labels.model):
        if not any(labels.outcome.get_level(name).is_small for name in effect.outcome_levels):
            return effect.outcome_levels
    return (max(labels.outcome.levels, key=lambda level: level.share).name,)


def _describe_explained_share(labels: ModelLabels) -> str:
    model = labels.model
    omitted = {
        effect.variable
        for effect in model.variable_effects
        if effect.between_groups or effect.withheld in ("constant", "unneeded")
    }
    ranks = {entry.variable: rank for rank, entry in enumerate(model.ranking)}
    names = [variable.name for variable in model.variables if variable.name not in omitted]
    if not names:
        return ""
    names.sort(key=lambda name: ranks.get(name, len(ranks)))
    factors = labels.join_phrase(names, MAX_NAMED_FACTORS)
    if len(names) > MAX_NAMED_FACTORS and not omitted:
        factors = Phrase(text.ALL_FACTORS(count=numbers.spell_count(len(names))), True)
    # The model is overfitted if its out-of-sample R² is under half of its in-sample R².
    held_out_share = 1 - (1 - summary.compute_skill_score(model)) ** 2
    is_overfitted = model.explained >= 0.05 and held_out_share < model.explained / 2
    template = text.EXPLAINED_OVERFITTED if is_overfitted else text.EXPLAINED
    if model.errors.is_time_adjusted:
        template = text.EXPLAINED_AFTER_TIME if model.errors.trend else text.EXPLAINED_AFTER_HISTORY
    elif summary.is_within_model(model):
        template = text.EXPLAINED_WITHIN
    return template(
        factors=factors,
        share=numbers.format_share(model.explained),
        name=label_text.get_label(labels.outcome),
        group=model.panel and label_text.get_label_without_article(model.panel[0]),
    )


def _is_through_origin(model: Model) -> bool:
    """Without an intercept, category levels or panel groups act as intercepts."""
    raw = model.get_variant(RAW)
    has_group_intercepts = model.panel or any(
        not variable.distribution for variable in model.variables
    )
    return bool(raw and not raw.get_coefficient(INTERCEPT) and not has_group_intercepts)
