"""The headline, lead and lines of method of an experiment."""

from collections import Counter
from collections.abc import Iterator, Sequence

from plainfit.methods.diagnostics import DIAGNOSTICS
from plainfit.narrative import verdicts
from plainfit.narrative.adjustments import describe_clusters
from plainfit.narrative.effects.arm_formatter import ArmFormatter
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import AnswerText, FittedSubject
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import experiment as text
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import summary as summary_text
from plainfit.results.models import Check, Model
from plainfit.results.run import HeterogeneityTest

MAX_NAMES = 3
MAX_SENTENCES = 8


def list_models(subject: FittedSubject) -> list[Model]:
    return [subject.model] if isinstance(subject, ModelLabels) else subject.fitted_models


def list_arms(subject: FittedSubject) -> list[ArmFormatter]:
    """Return each segment's control, then its other arms."""
    formatters: list[ArmFormatter] = []
    for model in list_models(subject):
        experiment = model.experiment
        effect = model.get_variable_effect(experiment.arm) if experiment else None
        assert experiment and effect
        narrator = EffectNarrator(ModelLabels(model), effect)
        arms = filter(None, [experiment.control, *experiment.arms])
        formatters += map(narrator.build_arm_formatter, arms)
    return formatters


def list_assignment_checks(model: Model) -> list[Check]:
    checks = verdicts.sort_by_severity(model.checks)
    return [check for check in checks if DIAGNOSTICS[check.code].stage == "experiment"]


def describe_answer(subject: FittedSubject) -> AnswerText:
    groups = list_arms(subject)
    arms = [group for group in groups if not group.is_control]
    return AnswerText(
        headline=_build_headline(subject, arms),
        lead=join_sentences(*_list_lead_sentences(subject, groups, arms)),
        sentences=list(_list_message_sentences(subject, groups)),
        method_notes=list(_list_method_notes(groups)),
        disclaimer=_build_disclaimer(groups),
        max_findings=0,
    )


def _select_arms(arms: Sequence[ArmFormatter], *decisions: str) -> list[ArmFormatter]:
    return [each for each in arms if each.arm.decision in decisions]


def _join_arms(arms: Sequence[ArmFormatter], conjunction: str = "and") -> str:
    return join_items(dict.fromkeys(each.name for each in arms), MAX_NAMES, conjunction)


def _join_segments(subject: SegmentNarrator, arms: Sequence[ArmFormatter]) -> str:
    segments = dict.fromkeys(each.labels.model.segment for each in arms)
    return join_items(map(subject.format_qualified_name, segments), MAX_NAMES)


def _covers_all_segments(subject: SegmentNarrator, arms: Sequence[ArmFormatter]) -> bool:
    return len({each.labels.model.segment for each in arms}) == len(subject.models)


def _build_headline(subject: FittedSubject, arms: list[ArmFormatter]) -> str:
    if not arms:
        return text.NO_ARMS_HEADLINE
    if warning := next(_list_warnings(subject), None):
        return text.UNRELIABLE_HEADLINE(warning=warning)
    if isinstance(subject, SegmentNarrator) and (headline := _describe_average(subject, arms)):
        return headline
    if clear := _select_arms(arms, *text.HEADLINES):
        if isinstance(subject, SegmentNarrator):
            return _describe_clear_segments(subject, clear)
        return _describe_clear_arms(clear)
    estimated, outcome = [each for each in arms if each.lift], arms[0].labels.outcome
    if not estimated:
        reason = Counter(each.arm.withheld for each in arms).most_common(1)[0][0]
        return text.WITHHELD_HEADLINES[reason or ""](
            outcome=label_text.get_phrase(outcome), nouns=arms[0].labels.plural_noun
        )
    template = text.NO_GAIN_HEADLINE if _select_arms(arms, "no_gain") else text.NO_EFFECT_HEADLINE
    if undecided := _select_arms(arms, "undecided"):
        template = text.TOO_EARLY_HEADLINE if arms[0].threshold else text.UNCERTAIN_HEADLINE
    named, scope = undecided or estimated, ""
    if isinstance(subject, SegmentNarrator):
        scope = (text.ANY_SEGMENT if _covers_all_segments(subject, named) else text.NAMED_SEGMENTS)(
            by=subject.segment_label, segments=_join_segments(subject, named)
        )
    names, count = _join_arms(named, "or"), len({each.arm.level for each in named})
    if MAX_NAMES < count == len({each.arm.level for each in arms}):
        names = text.ALL_ARMS(count=numbers.spell_count(count))
    return template(arms=names, subject=arms[0].subject, scope=scope)


def _find_arm_test(subject: SegmentNarrator) -> HeterogeneityTest | None:
    model = subject.labels.model
    return next((test for test in subject.comparisons if model.is_arm(test.variable)), None)


def _find_clear_average(
    subject: SegmentNarrator, arms: list[ArmFormatter]
) -> tuple[ArmFormatter, ContrastFormatter] | None:
    """Return the arm and its effect over all segments, if that is clear and they do not differ."""
    test = _find_arm_test(subject)
    if not (test and test.average and test.average.clear) or test.differs:
        return None
    if len(test.contrasts) < len(subject.models):
        return None
    arm = next(each for each in arms if each.arm.level == test.average.end)
    return arm, subject.build_formatter(test, test.average)


def _format_change(group: ArmFormatter, lift: ContrastFormatter) -> str:
    template = text.CHANGE_MULTIPLE if lift.is_multiple else text.CHANGE[lift.values[0] > 0]
    return template(subject=group.subject, size=lift.format_magnitude(), gap=lift.format_estimate())


def _describe_average(subject: SegmentNarrator, arms: list[ArmFormatter]) -> str:
    """Return a headline for the average, or "" if a segment's own result takes precedence."""
    if (average := _find_clear_average(subject, arms)) is None:
        return ""
    group, lift = average
    same_arm = [each for each in arms if each.arm.level == group.arm.level]
    if (
        any(
            each not in same_arm or (each.arm.estimate or 0) * lift.values[0] < 0
            for each in _select_arms(arms, *text.HEADLINES)
        )
        or _select_arms(same_arm, "too_small", "no_effect") == same_arm
    ):
        return ""
    better, decision = group.experiment.better, "increase"
    if better and not any(each.arm.is_below_matters for each in same_arm):
        decision = "win" if (lift.values[0] > 0) == (better == "higher") else "loss"
    change = text.OVERALL_CHANGE(change=_format_change(group, lift))
    return text.HEADLINES[decision](arms=group.name, change=change)


def _list_warnings(subject: FittedSubject) -> Iterator[str]:
    for model in list_models(subject):
        for check in list_assignment_checks(model):
            if check.raised:
                warning = verdicts.describe_check(ModelLabels(model), check).warning
                if isinstance(subject, SegmentNarrator):
                    segment = subject.format_qualified_name(model.segment)
                    warning = summary_text.SEGMENT_WARNING(segment=segment, warning=warning)
                yield warning


def _split_by_direction(arms: list[ArmFormatter]) -> tuple[list[ArmFormatter], list[ArmFormatter]]:
    """Return those whose estimate is negative, and those whose estimate is positive."""
    rising = [each for each in arms if (each.arm.estimate or 0) > 0]
    return [each for each in arms if each not in rising], rising


def _select_leading_arm(clear: list[ArmFormatter]) -> list[ArmFormatter]:
    """Return the segments of the arm that wins, or else is clear, in the most of them."""
    counts = Counter(each.arm.level for each in _select_arms(clear, "win") or clear)
    return [each for each in clear if each.arm.level == max(counts, key=counts.__getitem__)]


def _describe_clear_segments(subject: SegmentNarrator, clear: list[ArmFormatter]) -> str:
    named = _select_leading_arm(clear)
    first, (falling, rising) = named[0], _split_by_direction(named)
    if rising and falling:
        return text.MIXED_HEADLINE(
            **first.build_fields(),
            segments=_join_segments(subject, rising),
            other_segments=_join_segments(subject, falling),
        )
    scope = (text.EVERY_SEGMENT if _covers_all_segments(subject, named) else text.SOME_SEGMENTS)(
        by=subject.segment_label, segments=_join_segments(subject, named)
    )
    change = text.CHANGE_IN_SEGMENTS[bool(rising)](subject=first.subject, scope=scope)
    return text.HEADLINES[first.arm.decision or ""](arms=first.name, change=change)


def _describe_clear_arms(clear: list[ArmFormatter]) -> str:
    falling, rising = _split_by_direction(clear)
    if rising and falling and not clear[0].experiment.better:
        return text.OPPOSITE_HEADLINE(
            arms=_join_arms(rising), other_arms=_join_arms(falling), subject=clear[0].subject
        )
    named = _select_arms(clear, "win") or clear
    largest = max(named, key=lambda each: abs(each.arm.estimate or 0))
    assert largest.lift is not None
    change = _format_change(largest, largest.lift)
    if len(named) > 1:
        change = text.CHANGE_OF_SEVERAL[largest in rising](**largest.build_fields())
    return text.HEADLINES[largest.arm.decision or ""](arms=_join_arms(named), change=change)


def _list_lead_sentences(
    subject: FittedSubject, groups: list[ArmFormatter], arms: list[ArmFormatter]
) -> Iterator[str]:
    labels = groups[0].labels
    rows = labels.format_row_count(sum(model.rows_used for model in list_models(subject)))
    if isinstance(subject, SegmentNarrator):
        yield text.SEGMENTED_DESIGN(rows=rows, by=subject.segment_label)
    else:
        yield text.DESIGN(rows=rows, count=spell_quantity(len(groups)))
    if not all(group.experiment.is_causal for group in groups):
        yield text.CHECK_FAILED
        return
    clear = _select_arms(arms, *text.HEADLINES)
    if isinstance(subject, SegmentNarrator):
        leading = _select_leading_arm(clear)
        others = [each for each in clear if each not in leading]
        if average := _find_clear_average(subject, arms):
            group, lift = average
            change, clear = _format_change(group, lift), [*clear, group]
            yield text.OVERALL(arm=group.name, change=change, interval=lift.format_interval())
        if test := _find_arm_test(subject):
            differs = test.differs or all(_split_by_direction(leading))
            yield (text.SEGMENTS_DIFFER if differs else text.SEGMENTS_ALIKE)(
                by=subject.segment_label
            )
        if others:
            yield text.ALSO_CLEAR(arms=_join_arms(others))
    elif (losses := _select_arms(arms, "loss")) and _select_arms(arms, "win"):
        yield text.ALSO_WORSE(arms=_join_arms(losses))
    withheld = _select_arms(arms, "withheld")
    if isinstance(subject, ModelLabels) and 0 < len(withheld) < len(arms):
        yield text.NOT_JUDGED(arms=_join_arms(withheld, "or"))
    if any(
        len({each.arm.level for each in _select_arms(arms, decision)}) > 1
        for decision in ("win", "increase", "decrease")
    ):
        yield text.NOT_RANKED
    if not clear and _select_arms(arms, "undecided"):
        yield text.STILL_OPEN if groups[0].threshold else text.NOT_DISPROVED


def _list_message_sentences(subject: FittedSubject, groups: list[ArmFormatter]) -> Iterator[str]:
    """With many groups, only the clear ones are listed."""
    if len(groups) > MAX_SENTENCES:
        groups = [each for each in groups if each.lift and each.lift.contrast.clear][:MAX_SENTENCES]
    for group in groups:
        sentence = summary_text.LABELLED(
            label=group.format_heading(), text=join_sentences(*list_arm_lines(group))
        )
        if isinstance(subject, SegmentNarrator):
            segment = subject.format_qualified_name(group.labels.model.segment)
            sentence = text.SEGMENT_SENTENCE(segment=segment, text=sentence)
        yield sentence


def list_arm_lines(group: ArmFormatter) -> list[str]:
    lines = [group.describe_size_and_result()]
    if not group.is_control:
        lines += [group.describe_lift(), group.describe_other_lift()]
    return list(filter(None, lines))


def _list_method_notes(groups: list[ArmFormatter]) -> Iterator[str]:
    estimated = [group for group in groups if group.lift]
    if not estimated:
        return
    first, look_count = estimated[0], max(each.experiment.looks.count for each in estimated)
    if (comparisons := first.experiment.looks.comparisons) > 1:
        yield text.COMPARISONS(count=numbers.spell_count(comparisons))
    yield (
        text.LATER_LOOK(count=numbers.spell_count(look_count))
        if look_count > 1
        else text.FIRST_LOOK
    )
    if first.effect.scale == "percent":
        yield text.TYPICAL
    if first.experiment.errors == "cluster":
        clusters = describe_clusters(first.labels, first.experiment.cluster)
        yield summary_text.ADJUSTED_RANGES(groups=clusters)


def _build_disclaimer(groups: list[ArmFormatter]) -> str:
    is_causal = {group.experiment.is_causal for group in groups}
    claim = text.PARTLY_CAUSAL if True in is_causal else text.NOT_CAUSAL
    if is_causal == {True}:
        claim = text.CAUSAL(name=label_text.get_phrase(groups[0].variable))
    return join_sentences(claim, text.OTHER_FACTORS * (len(groups[0].labels.model.variables) > 1))
