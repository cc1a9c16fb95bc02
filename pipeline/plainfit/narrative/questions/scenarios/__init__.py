"""The headline, lead and messages of the question `scenarios`."""

from collections.abc import Sequence

from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import AnswerText, FittedSubject
from plainfit.narrative.questions.scenarios.narrator import ScenarioNarrator, list_narrators
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import scenarios as text

# Page 1 has ordinary findings only beside a few scenarios whose descriptions are short.
FINDING_COUNTS, MAX_DESCRIPTION_LENGTH = {1: 3, 2: 2, 3: 1}, 480


def describe_answer(subject: FittedSubject) -> AnswerText:
    """The headline is about the config's first scenario that has a figure."""
    groups = list_narrators(subject)
    first = next((group for group in groups if any(each.formatter for each in group)), None)
    labels = groups[0][0].labels
    if first is None:
        headline = text.NO_ANSWER(count=spell_quantity(len(groups)))
        lead = _describe_scenario(subject, groups[0])
    elif isinstance(subject, ModelLabels):
        headline, lead = first[0].build_headline(), first[0].describe_result()
    else:
        headline, lead = _build_segment_headline(subject, first), _compare_segments(subject, first)
    notes = [text.METHOD(nouns=labels.plural_noun)]
    if labels.quantile is not None:
        notes.append(text.QUANTILE_METHOD(noun=labels.noun, statistic=labels.statistic_name))
    length = sum(len(group[0].describe_change() + group[0].describe_limits()) for group in groups)
    finding_count = FINDING_COUNTS.get(len(groups), 0) * (length <= MAX_DESCRIPTION_LENGTH)
    return AnswerText(
        headline=headline,
        lead=lead,
        sentences=[_describe_scenario(subject, group) for group in groups],
        method_notes=notes,
        disclaimer=text.DISCLAIMER,
        max_findings=finding_count if isinstance(subject, ModelLabels) else 0,
    )


def describe_measure(groups: Sequence[Sequence[ScenarioNarrator]], index: int) -> str:
    """Name the outcome levels of the scenario at `index`, if the scenarios differ in them."""
    levels = {group[0].scenario.outcome_levels for group in groups} - {()}
    narrator = groups[index][0]
    is_needed = len(levels) > 1 and narrator.scenario.outcome_levels
    return text.MEASURE(subject=narrator.subject) if is_needed else ""


def _describe_scenario(subject: FittedSubject, group: Sequence[ScenarioNarrator]) -> str:
    first = group[0]
    if isinstance(subject, ModelLabels):
        results = [first.describe_result(), first.describe_changed_rows(), first.describe_limits()]
    else:
        results = [_compare_segments(subject, group)]
    is_level_chosen = len(first.labels.outcome.levels) > 2 and first.scenario.outcome_levels
    measure = text.MEASURE(subject=first.subject) if is_level_chosen else ""
    description = first.describe_change(is_shared=True)
    return text.TITLED(title=first.title, text=join_sentences(description, measure, *results))


def _build_segment_headline(segmented: SegmentNarrator, group: Sequence[ScenarioNarrator]) -> str:
    formatters = [each.formatter for each in group if each.formatter]
    directions = [formatter.contrast.direction for formatter in formatters]
    first, by = next(each for each in group if each.formatter), segmented.segment_label
    clear_count, count = sum(map(abs, directions)), len(segmented.models)
    segments = (text.EVERY_SEGMENT if clear_count == count else text.SOME_SEGMENTS)(
        by=by, count=numbers.spell_count(clear_count), total=numbers.spell_count(count)
    )
    template = text.SEGMENT_HEADLINES[-1 in directions, 1 in directions]
    if not clear_count and len(formatters) < count:
        template = text.PARTIAL_SEGMENT_HEADLINE
    edits = first.format_brief_edits()
    if first.scenario.where:
        edits = text.FOR_ROWS(edits=edits, rows=first.format_brief_rows())
    headline = template(edits=edits, subject=first.subject, by=by, segments=segments)
    is_rough = any(each.is_rough for each in group)
    return text.PARTLY_BEYOND_DATA(headline=headline) if is_rough else headline


def _compare_segments(segmented: SegmentNarrator, group: Sequence[ScenarioNarrator]) -> str:
    def format_name(narrator: ScenarioNarrator) -> str:
        return segmented.format_qualified_name(narrator.labels.model.segment)

    ranked = sorted(
        ((each.formatter, format_name(each)) for each in group if each.formatter),
        key=lambda pair: pair[0].values[0],
    )
    if not ranked:
        return join_sentences(*dict.fromkeys(each.describe_missing_figure() for each in group))
    (low, lowest), (high, highest) = ranked[0], ranked[-1]
    template = text.SEGMENT_RANGE if len(ranked) > 1 else text.ONE_SEGMENT
    names = {"lowest": lowest, "highest": highest}
    sentences = [template(low=low.format_signed(), high=high.format_signed(), **names)]
    if not (low.contrast.clear and high.contrast.clear):
        unclear = {name: None for each, name in (ranked[0], ranked[-1]) if not each.contrast.clear}
        sentences.append(text.UNCLEAR_SEGMENTS(segments=join_items(unclear)))
    failed = [model.segment for model in segmented.models if model.status == "failed"]
    withheld = [format_name(each) for each in group if each.scenario.withheld]
    if withheld := [*withheld, *map(segmented.format_qualified_name, failed)]:
        sentences.append(text.SEGMENTS_WITHOUT_FIGURE(segments=join_items(withheld, 4)))
    if rough := [format_name(each) for each in group if each.is_rough]:
        sentences.append(text.ROUGH_SEGMENTS(segments=join_items(rough, 4)))
    return join_sentences(*sentences)
