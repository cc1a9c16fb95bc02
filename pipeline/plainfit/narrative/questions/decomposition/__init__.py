"""The text of why two groups or two periods differ."""

from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import AnswerText, FittedSubject
from plainfit.narrative.questions.decomposition.narrator import GapNarrator
from plainfit.narrative.questions.decomposition.segments import SegmentGapNarrator
from plainfit.narrative.templates import decomposition as text

MAX_PART_ROWS = 6
MAX_LISTED_SEGMENTS = 12


def build_narrator(subject: FittedSubject) -> GapNarrator | SegmentGapNarrator:
    if not isinstance(subject, ModelLabels):
        return SegmentGapNarrator(subject)
    assert subject.model.decomposition
    return GapNarrator(subject, subject.model.decomposition)


def describe_answer(subject: FittedSubject) -> AnswerText:
    narrator = build_narrator(subject)
    names, answer = narrator.names, narrator.names.answer
    if isinstance(narrator, GapNarrator):
        sentences = narrator.list_part_sentences(MAX_PART_ROWS) if narrator.is_split else []
        # Without a split, page 1 has the findings, unless they would extrapolate.
        has_findings = not narrator.is_split and answer.withheld != "no_overlap"
    else:
        sentences, has_findings = narrator.list_sentences()[:MAX_LISTED_SEGMENTS], False
    disclaimer = text.PERIOD_DISCLAIMER if names.is_temporal else text.GROUP_DISCLAIMER
    return AnswerText(
        headline=narrator.build_headline(),
        lead=narrator.build_lead(),
        sentences=[*sentences, *narrator.list_qualifications()],
        method_notes=[text.TYPICAL_VALUES] * (answer.is_logged and answer.total is not None),
        disclaimer=disclaimer * bool(answer.contributions),
        max_findings=None if has_findings else 0,
    )
