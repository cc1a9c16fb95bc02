"""Estimates of printed size, from which sections decide how much fits on a page.

No other module that builds the tree measures text. Lengths are in millimetres, and the text
styles are those of templates/report.css.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from plainfit.document.tables import Cell, Table
from plainfit.document.text_metrics import TextStyle
from plainfit.document.tree import Block, Callout, Panel, PanelGrid, Paragraph, Summary

# The area inside the margins.
PAGE_WIDTH = 174
PAGE_HEIGHTS = {"A4": 255, "letter": 237}

# From largest to smallest.
HEADLINES = [TextStyle(size, 1.15, PAGE_WIDTH, 600) for size in (25, 20, 15)]
LEAD, BODY, NOTE = (TextStyle(size, 1.32, PAGE_WIDTH) for size in (12, 9.5, 8))
CALLOUT_TITLE, CALLOUT_TEXT = TextStyle(10.5, 1.22, 138, 600), TextStyle(9.5, 1.32, 165)
# By role, the size of a cell's text and of its notes.
CELL_SIZES = {"finding": (10.5, 9.5), "bar_caption": (8.5, 8), "group_heading": (10.5, 8.5)}
DEFAULT_CELL_SIZES, FINDINGS_HEADER_SIZES = (9, 8), (10.5, 8)
# The heights that do not depend on the text.
SUMMARY_BASE, TABLE_BASE, CALLOUT_BASE, ANSWERS_BASE, PARAGRAPH_BASE = 27, 7, 13, 10, 2.5
FINDING_BAR, ANSWER_BAR, PANEL_GUTTER = 7.5, 8.1, 7
ROW_PADDINGS, DEFAULT_ROW_PADDING = {"findings": 4.5, "prose": 2.4}, 1.4
# A table whose row names are taller than this may break across pages.
MAX_UNBROKEN_HEIGHT = 90


def select_headline_size(headline: str) -> int:
    """Return the index of the largest of `HEADLINES` that takes two lines, or of the smallest."""
    indices = (i for i, style in enumerate(HEADLINES) if style.count_lines(headline) <= 2)
    return next(indices, len(HEADLINES) - 1)


def can_fit_summary(summary: Summary, paper: str) -> bool:
    height = SUMMARY_BASE + LEAD.measure_height_mm(summary.lead)
    height += HEADLINES[select_headline_size(summary.title)].measure_height_mm(summary.title)
    return height + sum(map(_estimate_block_height, summary.blocks)) <= PAGE_HEIGHTS[paper]


def can_keep_together(row_names: Iterable[str], column_width: float) -> bool:
    style = TextStyle(9, 1.25, column_width)
    return sum(map(style.measure_height_mm, row_names)) < MAX_UNBROKEN_HEIGHT


def _estimate_block_height(block: Block) -> float:
    match block:
        case Table():
            header_sizes = FINDINGS_HEADER_SIZES if block.role == "findings" else DEFAULT_CELL_SIZES
            height = TABLE_BASE + _estimate_row_height(block, block.header, header_sizes)
            padding = ROW_PADDINGS.get(block.role, DEFAULT_ROW_PADDING)
            return height + sum(
                padding + _estimate_row_height(block, row.cells, DEFAULT_CELL_SIZES)
                for row in block.rows
            )
        case PanelGrid(column_count=count, panels=panels):
            width = (PAGE_WIDTH + PANEL_GUTTER) / count - PANEL_GUTTER
            return ANSWERS_BASE + max(_estimate_answer_height(panel, width) for panel in panels)
        case Callout(title=title, label=label, text=text):
            title_height = CALLOUT_TITLE.measure_height_mm(title or label)
            lines = text.splitlines()
            return CALLOUT_BASE + title_height + sum(map(CALLOUT_TEXT.measure_height_mm, lines))
        case Paragraph(text=text, role=role):
            return PARAGRAPH_BASE + (NOTE if role == "note" else BODY).measure_height_mm(text)
    raise TypeError(f"a summary cannot contain a {type(block).__name__}")


def _estimate_answer_height(panel: Panel, width: float) -> float:
    texts = [(panel.title, 10.5, 600), (panel.key_figure, 14, 600), (panel.subtitle, 8, 400)]
    texts += [(paragraph, 9.5, 400) for paragraph in panel.paragraphs]
    figure_height = ANSWER_BAR * len(panel.bars) + (panel.chart.height_mm if panel.chart else 0)
    return figure_height + sum(
        TextStyle(size, 1.3, width, weight).measure_height_mm(text) for text, size, weight in texts
    )


def _estimate_row_height(table: Table, cells: Sequence[Cell], sizes: tuple[float, float]) -> float:
    widths, heights = iter(table.column_widths), [0.0]
    for cell in cells:
        width = sum(islice(widths, cell.column_span)) * PAGE_WIDTH / sum(table.column_widths)
        width -= 8 if cell.role == "finding" else 3
        text_size, note_size = CELL_SIZES.get(cell.role, sizes)
        heights.append(
            TextStyle(text_size, 1.25, width, 600).measure_height_mm(cell.text)
            + sum(map(TextStyle(note_size, 1.32, width).measure_height_mm, cell.notes))
            + FINDING_BAR * (cell.role == "bar_caption")
        )
    return max(heights)
