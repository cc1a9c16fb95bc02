"""The slides for a meeting, selected from the report's tree so that they carry its figures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from plainfit.document.rich_text import RichText
from plainfit.document.slides import BarChart, Slide
from plainfit.document.tables import Table, split_evenly
from plainfit.document.tree import (
    Callout,
    Chapter,
    Document,
    PanelGrid,
    Paragraph,
    Section,
    Summary,
)
from plainfit.narrative.templates import summary as text

T = TypeVar("T")
MAX_FINDING_SLIDES = 5  # over all models
MAX_TABLE_ROWS = 10


def build_slides(document: Document) -> list[Slide]:
    first_page, has_several_models = document.chapters[0].summary, len(document.chapters) > 1
    subtitle = "\n".join(filter(None, [document.date, first_page.status.text, document.credit]))
    slides = [Slide(document.title, subtitle, role="title")]
    for chapter in document.chapters:
        label = chapter.summary.label * has_several_models
        for slide in _build_chapter_slides(chapter, MAX_FINDING_SLIDES // len(document.chapters)):
            subtitle = " · ".join(filter(None, [label, slide.subtitle]))
            slides.append(replace(slide, subtitle=subtitle))
    for section in (first_page, *document.chapters[0].sections):
        for table in filter(_is_models_table, _select_blocks(section, Table)):
            slides += _build_table_slides(
                text.MODELS_TITLE, "", table, _list_method_notes(first_page)
            )
    for callout in _select_blocks(first_page, Callout):
        if callout.role == "note":
            slides.append(Slide(callout.label, paragraphs=callout.text.splitlines()))
    return slides


def _select_blocks(section: Section, node_type: type[T]) -> list[T]:
    return [block for block in section.blocks if isinstance(block, node_type)]


def _list_method_notes(page: Summary) -> list[RichText]:
    tables = [table for table in _select_blocks(page, Table) if table.role == "findings"]
    notes = [note for table in tables for cell in table.header for note in cell.notes]
    notes += [block.text for block in _select_blocks(page, Paragraph) if block.role == "note"]
    return [" · ".join(page.facts), *notes]


def _is_models_table(table: Table) -> bool:
    return any(cell.link for cell in (*table.header, *table.rows[0].cells)) if table.rows else False


def _build_table_slides(
    title: RichText, subtitle: RichText, table: Table, notes: list[RichText]
) -> Iterator[Slide]:
    for rows in split_evenly(table.rows, MAX_TABLE_ROWS):
        yield Slide(title, subtitle, replace(table, rows=rows), speaker_notes=notes)


def _build_chapter_slides(chapter: Chapter, finding_count: int) -> Iterator[Slide]:
    page, notes = chapter.summary, _list_method_notes(chapter.summary)
    yield from chapter.answer_slides
    blocks = [
        block for block in page.blocks if not (isinstance(block, Callout) and block.role == "note")
    ]
    page = replace(page, blocks=blocks[page.answer_block_count :])
    finding_count -= page.answer_block_count and len(chapter.answer_slides)
    paragraphs = _select_blocks(page, Paragraph)
    sentences = [paragraph.text for paragraph in paragraphs if paragraph.role == "explanation"]
    tables = [table for table in _select_blocks(page, Table) if not _is_models_table(table)]
    panels = [
        panel
        for section in chapter.sections
        for grid in _select_blocks(section, PanelGrid)
        for panel in grid.panels
        if panel.headline
    ][: max(finding_count, 0)]
    if tables and tables[0].role == "segments":
        yield from _build_table_slides(page.title, page.lead, tables[0], [*sentences, *notes])
    elif tables or not page.answer_block_count:
        cells = [cell for table in tables for row in table.rows for cell in row.cells]
        bars = [cell.bar for cell in cells if cell.bar]
        findings = [note for cell in cells if cell.role == "finding" for note in cell.notes]
        chart = BarChart(bars, " ".join(findings)) if bars else None
        subtitle = tables[0].header[1].text if bars else ""
        texts = [page.lead, *sentences, *(findings if len(bars) < 2 else ())]
        title = page.title
        # Another slide has the headline.
        if page.answer_block_count or (panels and panels[0].headline == title):
            titles = (each.title for each in chapter.sections if each.anchor.endswith("findings"))
            title = next(titles, text.FINDINGS_TITLE)
        yield Slide(title, subtitle, chart, texts, [*findings, *notes])
    for panel in panels:
        figure = panel.chart or (BarChart(panel.bars, panel.headline) if panel.bars else None)
        subtitle = panel.chart.title if panel.chart else panel.subtitle or panel.title
        yield Slide(panel.headline, subtitle, figure, panel.paragraphs, notes)
    yield from _build_reliability_slides(page, notes, with_answers=finding_count > 1)


def _build_reliability_slides(
    page: Summary, notes: list[RichText], with_answers: bool
) -> Iterator[Slide]:
    """A change that needs attention, a caution and a failure are never left out."""
    answers = [panel for grid in _select_blocks(page, PanelGrid) for panel in grid.panels]
    for panel in answers:
        if panel.role == "alert":
            yield Slide(panel.key_figure, panel.title, None, panel.paragraphs, role="caution")
    if with_answers and answers and answers[0].bars:
        accuracy, *others = answers
        paragraphs = [
            text.ANSWER(question=panel.title, answer=panel.key_figure, text=panel.paragraphs[0])
            for panel in others
            if panel.role != "alert"
        ]
        chart = BarChart(accuracy.bars, accuracy.paragraphs[0])
        title = text.ACCURACY_TITLES[text.ACCURACY_RATINGS.index(accuracy.key_figure)]
        yield Slide(title, "", chart, [*accuracy.paragraphs, *paragraphs], notes)
    for callout in _select_blocks(page, Callout):
        if callout.role != "note":
            title = callout.title or page.status.text
            yield Slide(title, callout.label, None, [callout.text], notes, "caution")
