"""The pages and slides of why two groups or two periods differ."""

from plainfit.document.questions.decomposition import segments, waterfall
from plainfit.document.slides import Slide
from plainfit.document.tables import Cell, Row, split_evenly
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions.decomposition import (
    MAX_PART_ROWS,
    build_narrator,
    describe_answer,
)
from plainfit.narrative.questions.decomposition.narrator import GapNarrator
from plainfit.narrative.questions.decomposition.qualifications import describe_reason
from plainfit.narrative.questions.decomposition.segments import SegmentGapNarrator
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import join_sentences, phrases

# By the page's `size`.
PART_ROWS = {5: MAX_PART_ROWS, 4: 5, 3: 4, 2: 3, 1: 1}
SEGMENT_ROWS = {5: 14, 4: 11, 3: 8, 2: 5, 1: 3}
MAX_DETAIL_ROWS, MAX_SLIDE_SEGMENTS = 30, 6


def build_summary_blocks(subject: FittedSubject, size: int) -> list[Block]:
    narrator, blocks = build_narrator(subject), list[Block]()
    sentences = narrator.list_qualifications()
    if isinstance(narrator, SegmentGapNarrator):
        shown = segments.select_narrators(narrator, SEGMENT_ROWS[size])
        blocks.append(segments.build_segments_table(narrator, shown))
        is_complete = len(shown) == len(narrator.narrators)
        omission = "" if is_complete else text.SEGMENTS_OMITTED(count=len(shown))
        blocks.append(Paragraph(join_sentences(_describe_legend(narrator), omission), "note"))
        sentences = sentences[:size]
    elif narrator.is_split:
        blocks.append(waterfall.build_waterfall_table(narrator, PART_ROWS[size]))
    return [*blocks, *(Paragraph(sentence, "explanation") for sentence in sentences)]


def _describe_legend(gaps: SegmentGapNarrator) -> str:
    confidence = numbers.format_exact(100 * gaps.names.labels.model.confidence)
    return text.SEGMENTS_LEGEND(confidence=confidence)


def build_section(subject: FittedSubject, anchor: str) -> Section | None:
    """List every part, if a crowded page 1 may have left some out."""
    narrator = build_narrator(subject)
    if isinstance(narrator, GapNarrator):
        if len(narrator.answer.contributions) <= PART_ROWS[3]:
            return None
        rows, sentences = waterfall.build_detail_rows(narrator, MAX_DETAIL_ROWS), []
    else:
        rows = [row for each in narrator.narrators for row in _build_segment_rows(narrator, each)]
        sentences = narrator.list_qualifications()
        is_short = len(narrator.narrators) <= SEGMENT_ROWS[2] and len(sentences) <= 2
        if is_short and (segments.list_part_columns(narrator) or not narrator.split_narrators):
            return None
        sentences.insert(0, text.OWN_SCALES)
    blocks: list[Block] = [waterfall.build_detail_table(rows)]
    blocks += [Paragraph(sentence, "note") for sentence in sentences]
    return Section(anchor, text.SECTION_LABEL, text.SECTION_TITLE, text.SECTION_LEAD, blocks)


def _build_segment_rows(gaps: SegmentGapNarrator, narrator: GapNarrator) -> list[Row]:
    span, name = len(waterfall.DETAIL_COLUMN_WIDTHS), narrator.labels.model.segment
    heading = Cell(capitalize_first(gaps.segmented.format_name(name)), column_span=span)
    if narrator.is_split:
        return [
            Row([heading], "subheading"),
            *waterfall.build_detail_rows(narrator, MAX_DETAIL_ROWS),
        ]
    total = "" if narrator.answer.total is None else narrator.describe_split()
    reason = Cell(join_sentences(total, describe_reason(narrator.names)), column_span=span)
    return [Row([heading], "subheading"), Row([reason])]


def build_slides(subject: FittedSubject) -> list[Slide]:
    narrator, answer = build_narrator(subject), describe_answer(subject)
    qualifications = narrator.list_qualifications()
    notes = [*answer.sentences, *answer.method_notes]
    caveats = [*qualifications[:3], *filter(None, [answer.disclaimer])]
    if isinstance(narrator, SegmentGapNarrator):
        shown = segments.select_narrators(narrator, 3 * MAX_SLIDE_SEGMENTS)
        slides = [
            Slide(
                answer.headline, answer.lead, segments.build_segments_table(narrator, g), (), notes
            )
            for g in split_evenly(shown, MAX_SLIDE_SEGMENTS)
        ]
    elif narrator.is_split:
        start, end = narrator.names.values
        subtitle = text.SLIDE_SUBTITLE(
            subject=narrator.names.subject, caption=phrases.VERSUS(end=end, start=start)
        )
        chart = waterfall.build_waterfall_chart(narrator, MAX_PART_ROWS)
        paragraphs = [answer.lead, *([] if qualifications else caveats)]
        slides = [Slide(answer.headline, subtitle, chart, paragraphs, notes)]
        caveats *= bool(qualifications)
    else:
        return [Slide(answer.headline, "", None, [answer.lead, *caveats], notes)]
    return [*slides, *[Slide(text.CAVEATS_TITLE, paragraphs=caveats)] * bool(caveats)]
