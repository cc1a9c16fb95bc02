"""Formats the sections and blocks of a `Document`."""

from collections.abc import Iterator, Sequence
from itertools import count, zip_longest

from plainfit.document.page_fitting import select_headline_size
from plainfit.document.tables import Table
from plainfit.document.tree import (
    Block,
    Callout,
    Document,
    Heading,
    PanelGrid,
    Paragraph,
    Section,
    Summary,
)
from plainfit.renderers.docx import markup
from plainfit.renderers.docx.panels import format_panel_grid
from plainfit.renderers.docx.tables import TableWriter

PARAGRAPH_STYLES = {"note": "Report Note", "caption": "Report Note"}
# By the result of `select_headline_size`. Zero is the size of the Title style.
HEADLINE_SIZES_PT = (0, 19, 15)
_NO_SPACE_BEFORE = '<w:spacing w:before="0"/>'
_SEPARATOR = "  ·  "


class BodyWriter:
    """`width` is that of the text area, in millimetres."""

    def __init__(self, tables: TableWriter, width: float) -> None:
        self._tables, self._styles, self._width = tables, tables.styles, width
        self._bookmark_ids = count(1_000)

    def format_document(self, document: Document, label: str, logo: str, credit: str) -> str:
        """`label` and the run `logo` precede the headline. `credit` ends the document."""
        styles, first_page = self._styles, document.chapters[0].summary
        label_runs = logo + styles.format_runs(label or first_page.label)
        size = HEADLINE_SIZES_PT[select_headline_size(first_page.title)]
        accent = styles.theme.accent
        links = markup.format_run(_SEPARATOR).join(
            markup.format_link(section.anchor, styles.format_runs(section.label, color=accent))
            for section in document.contents
        )
        parts = [
            styles.format_paragraph("Section Label", label_runs, properties=_NO_SPACE_BEFORE),
            self._format_title(first_page, "Title", size if "Title" in styles.added_names else 0),
            self._format_content(first_page, 1),
            styles.format_paragraph("Report Note", links, properties='<w:spacing w:before="160"/>'),
        ]
        for index, (section, level) in enumerate(_list_sections(document)):
            properties = (
                f"<w:pageBreakBefore/>{_NO_SPACE_BEFORE}"
                if index == 0 or section.starts_page
                else ""
            )
            runs = styles.format_runs(section.label)
            parts += [
                styles.format_paragraph("Section Label", runs, properties=properties),
                self._format_title(section, f"heading {level}", properties=_NO_SPACE_BEFORE),
                self._format_content(section, level),
            ]
        parts.append(styles.format_text("Report Note", credit))
        body = "".join(parts)
        return body if body.endswith("</w:p>") else body + styles.format_paragraph("Table Spacer")

    def _format_title(
        self, section: Section, style_name: str, size_pt: float = 0, properties: str = ""
    ) -> str:
        is_failed = isinstance(section, Summary) and section.is_failed
        color = self._styles.theme.get_color("caution") if is_failed else ""
        runs = self._styles.format_runs(section.title, color=color, size_pt=size_pt)
        bookmark = markup.format_bookmark(section.anchor, next(self._bookmark_ids), runs)
        return self._styles.format_paragraph(style_name, bookmark, True, properties)

    def _format_content(self, section: Section, level: int) -> str:
        styles, blocks = self._styles, self._format_blocks(section.blocks, level + 1)
        if not isinstance(section, Summary):
            return styles.format_text("Section Lead", section.lead) + blocks
        color = styles.theme.get_color("caution") if section.status.needs_attention else ""
        facts = styles.format_runs("".join(fact + _SEPARATOR for fact in section.facts))
        facts += styles.format_runs(section.status.text, bool(color), color)
        lead = styles.format_text("Subtitle", section.lead, True)
        return lead + styles.format_paragraph("Report Note", facts, True) + blocks

    def _format_blocks(self, blocks: Sequence[Block], heading_level: int) -> str:
        parts: list[str] = []
        for block, next_block in zip_longest(blocks, blocks[1:]):
            has_caption = isinstance(next_block, Paragraph) and next_block.role == "caption"
            part = self._format_block(block, heading_level, has_caption)
            # Word merges adjacent tables.
            if part.startswith("<w:tbl>") and parts and parts[-1].endswith("</w:tbl>"):
                parts.append(self._styles.format_paragraph("Table Spacer"))
            parts += [part] if part else []
        return "".join(parts)

    def _format_block(self, block: Block, heading_level: int, keep_next: bool) -> str:
        styles = self._styles
        match block:
            case Heading():
                heading = styles.format_text(f"heading {heading_level}", block.text, True)
                return heading + styles.format_text("Section Lead", block.subtitle)
            case Paragraph():
                style_name = PARAGRAPH_STYLES.get(block.role, "Body Text")
                is_kept = keep_next or block.role == "introduction"
                return styles.format_text(style_name, block.text, is_kept)
            case Callout():
                return self._format_callout(block)
            case Table():
                return self._tables.format_table(block, self._width, keep_next)
            case PanelGrid():
                return format_panel_grid(self._tables, block, self._width)

    def _format_callout(self, callout: Callout) -> str:
        styles, is_warning = self._styles, callout.role in ("caution", "failure")
        color = styles.theme.get_color("caution" if is_warning else "accent")
        label = callout.label and f"{'▲ ' * is_warning}{callout.label}  "
        runs = styles.format_runs(label, True, color)
        runs += styles.format_runs(callout.title and f"{callout.title}\n", bold=True)
        style_name = "Report Warning" if is_warning else "Report Callout"
        return styles.format_paragraph(style_name, runs + styles.format_runs(callout.text))


def _list_sections(document: Document) -> Iterator[tuple[Section, int]]:
    """Yield each section after page 1, with its heading level."""
    for chapter in document.chapters:
        is_first = chapter is document.chapters[0]
        if not is_first:
            yield chapter.summary, 1
        yield from ((section, 1 if is_first else 2) for section in chapter.sections)
    yield from ((section, 1) for section in document.closing_sections)
