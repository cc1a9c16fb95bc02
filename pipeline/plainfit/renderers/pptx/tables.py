"""Native tables. A cell cannot contain a shape, so bars are drawn over their cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from pptx.util import Pt

from plainfit.document.charts.spec import ColorRole
from plainfit.document.tables import Bar, Cell, Row, Table, split_evenly
from plainfit.renderers.html.filters import compute_bar_geometry
from plainfit.renderers.pptx.drawing import (
    NO_FILL,
    Box,
    build_fill,
    build_line,
    build_shape,
    get_bar_colors,
    parse_fragment,
    set_alt_text,
)
from plainfit.renderers.pptx.text import MIN_FONT_SIZE, Font, TextParagraph, write_paragraphs

MAX_FONT_SIZE = 18
NOTE_SCALE = 0.85
# In points. Rows grow by up to `MAX_ROW_PADDING` to fill the space.
SIDE_MARGIN, TOP_MARGIN, MAX_ROW_PADDING = 6, 2, 32
UNSTYLED_TABLE_ID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
RIGHT_ALIGNED_ROLES = ("number", "decimal", "key_figure", "verdict")
BOLD_ROLES = ("rank", "finding", "key_figure", "verdict")
TONE_COLORS: dict[str, ColorRole] = {
    "muted": "muted",
    "positive": "accent",
    "caution": "caution",
    "caution_detail": "caution",
}


@dataclass(frozen=True)
class _GridCell:
    node: Cell
    column_index: int
    left: float  # from the table's left edge
    width: float
    paragraphs: list[TextParagraph]


class TableLayout:
    """The font size and row heights at which `table` fits `box`, if it can."""

    def __init__(self, table: Table, box: Box, font: Font) -> None:
        self.table, self.box, self.font = table, box, font
        self.widths = [box.width * w / sum(table.column_widths) for w in table.column_widths]
        self.rows = [Row(table.header, "subheading")] * bool(table.header) + list(table.rows)
        self.grid = [list(self._build_grid_row(row)) for row in self.rows]
        for size in range(MAX_FONT_SIZE, MIN_FONT_SIZE - 1, -1):
            self.size, self.heights = size, [self._measure_row(row, size) for row in self.grid]
            if sum(self.heights) <= box.height and self._can_fit_words(size):
                break
        padding = min((box.height - sum(self.heights)) / len(self.rows), MAX_ROW_PADDING)
        self.is_overflowing = padding < 0
        self.heights = [height + max(padding, 0) for height in self.heights]

    def _build_grid_row(self, row: Row) -> Iterator[_GridCell]:
        index = 0
        for cell in row.cells:
            left, width = sum(self.widths[:index]), sum(self.widths[index:][: cell.column_span])
            yield _GridCell(cell, index, left, width, _build_paragraphs(cell, row))
            index += cell.column_span

    def _measure_row(self, row: Sequence[_GridCell], size: float) -> float:
        return 2 * TOP_MARGIN + max(
            self.font.measure_height(cell.paragraphs, size, cell.width - 2 * SIDE_MARGIN)
            for cell in row
        )

    def _can_fit_words(self, size: float) -> bool:
        return all(
            self.font.measure_width(word, size * paragraph.scale) <= cell.width - 2 * SIDE_MARGIN
            for row in self.grid
            for cell in row
            for paragraph in cell.paragraphs
            for word in paragraph.text.split()
        )


def split_table(table: Table, box: Box, font: Font) -> list[TableLayout]:
    """Return one layout for each slide that `table` needs."""
    layouts = [TableLayout(table, box, font)]
    max_row_count = len(table.rows)
    while max_row_count > 1 and any(layout.is_overflowing for layout in layouts):
        max_row_count = int(0.8 * max_row_count)
        groups = split_evenly(table.rows, max_row_count)
        layouts = [TableLayout(replace(table, rows=rows), box, font) for rows in groups]
    return layouts


def _build_paragraphs(cell: Cell, row: Row) -> list[TextParagraph]:
    is_bold = row.role == "subheading" or cell.role in BOLD_ROLES or cell.tone == "strong"
    color = TONE_COLORS.get(cell.tone, "accent" if cell.role in ("rank", "key_figure") else None)
    text = TextParagraph(
        cell.text, color, is_bold, alignment="r" if cell.role in RIGHT_ALIGNED_ROLES else "l"
    )
    paragraphs = [text] if cell.text else []
    paragraphs += [
        TextParagraph(note, "muted", scale=NOTE_SCALE, alignment=text.alignment)
        for note in cell.notes
    ]
    if cell.bar:  # it is drawn over this last line
        label = cell.bar.value_label if cell.bar.role in ("share", "score") else ""
        paragraphs.append(TextParagraph(label, alignment="r"))
    return paragraphs or [text]


def add_table(shapes: Any, layout: TableLayout) -> Any:
    """Return the table's graphic frame."""
    frame = shapes.add_table(len(layout.rows), len(layout.widths), *layout.box.to_emu())
    table, has_header = frame.table, bool(layout.table.header)
    table.first_row, table.horz_banding = has_header, False
    frame._element.xpath(".//a:tableStyleId")[0].text = UNSTYLED_TABLE_ID
    for column, width in zip(table.columns, layout.widths, strict=True):
        column.width = Pt(width)
    tops = list(accumulate(layout.heights, initial=layout.box.top))
    for index, (row, height) in enumerate(zip(layout.rows, layout.heights, strict=True)):
        table.rows[index].height = Pt(height)
        for target in table.rows[index].cells:
            # An empty cell, even a merged one, would otherwise need the height of 18 pt text.
            write_paragraphs(target.text_frame, [TextParagraph("")], layout.size)
            _style_cell(target, row)
        for cell in layout.grid[index]:
            target = table.cell(index, cell.column_index)
            if cell.node.column_span > 1:
                target.merge(table.cell(index, cell.column_index + cell.node.column_span - 1))
            write_paragraphs(target.text_frame, cell.paragraphs, layout.size)
            is_above_bar = cell.node.bar is not None and len(cell.paragraphs) > 1
            _style_cell(target, row, cell.node.is_highlighted, is_above_bar)
            if cell.node.bar:
                line_height = layout.size * layout.font.line_spacing
                bottom_gap = TOP_MARGIN if is_above_bar else (height - line_height) / 2
                left, width = layout.box.left + cell.left, cell.width - 2 * SIDE_MARGIN
                top = tops[index + 1] - bottom_gap - line_height
                _add_bar(shapes, cell.node.bar, Box(left + SIDE_MARGIN, top, width, line_height))
    set_alt_text(frame, "Table", ", ".join(cell.text for cell in layout.table.header if cell.text))
    return frame


def _style_cell(
    target: Any, row: Row, is_highlighted: bool = False, is_bottom_aligned: bool = False
) -> None:
    is_heading, fill = row.role == "subheading", NO_FILL
    if row.role == "caution":
        fill = build_fill("caution", 0.1)
    elif row.role == "highlight" or is_highlighted:
        fill = build_fill("accent", 0.1)
    rule = build_fill("accent" if is_heading else "grid")
    properties = parse_fragment(
        f'<a:tcPr marL="{Pt(SIDE_MARGIN)}" marR="{Pt(SIDE_MARGIN)}" marT="{Pt(TOP_MARGIN)}" '
        f'marB="{Pt(TOP_MARGIN)}" anchor="{"b" if is_heading or is_bottom_aligned else "ctr"}">'
        f"{build_line(rule, 1.5 if is_heading else 0.75, tag='lnB')}{fill}</a:tcPr>"
    )
    target._tc.replace(target._tc.get_or_add_tcPr(), properties)


def _add_bar(shapes: Any, bar: Bar, box: Box) -> None:
    position, (color, opacity) = compute_bar_geometry(bar), get_bar_colors(bar)
    group = shapes.add_group_shape()

    def add_mark(
        geometry: str, start: float, extent: float, width: float, height: float, fill: str
    ) -> None:
        """`start` and `extent` are percentages of `box`, and `width` is added around them."""
        left, top = box.left + box.width * start / 100, box.top + (box.height - height) / 2
        mark_box = Box(left - width / 2, top, box.width * extent / 100 + width, height)
        group._element.append(build_shape(shapes._next_shape_id, geometry, mark_box, fill))

    if bar.is_point:
        add_mark("rect", position.zero, 0, 0.75, box.height, build_fill("data"))
    else:
        fill = build_fill(color, opacity)
        add_mark("rect", position.left, position.width, 0.5, 0.7 * box.height, fill)
    if bar.low is not None and bar.high is not None:
        add_mark("rect", position.interval_left, position.interval_width, 0, 1.5, build_fill(color))
    if bar.is_point:
        add_mark("ellipse", position.estimate, 0, 7, 7, build_fill(color))
    group._element.recalculate_extents()
    set_alt_text(group, "Bar", f"Bar for the figure in this row. {bar.value_label}".strip())
