"""Formats a `Table`. A role that has no entry here gets the default style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plainfit.document.charts.spec import ColorRole
from plainfit.document.tables import Bar, Cell, Row, Table
from plainfit.document.text_metrics import MM_PER_POINT
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.renderers.charts.cell_graphics import draw_bar, draw_icon
from plainfit.renderers.docx import markup
from plainfit.renderers.docx.pictures import PictureStore
from plainfit.renderers.docx.styles import (
    CAUTION_BACKGROUND,
    CELL_PADDING_MM,
    DATA_TABLE,
    StyleSheet,
)


class CellFormat(NamedTuple):
    """Fields at their default are inherited from the paragraph's style."""

    bold: bool | None = None
    color: ColorRole | None = None
    size_pt: float = 0
    is_right_aligned: bool = False
    indents_mm: tuple[float, float] = (0, 0)  # left and right


CELL_FORMATS = {
    "number": CellFormat(is_right_aligned=True),
    "decimal": CellFormat(is_right_aligned=True),
    "comment": CellFormat(indents_mm=(2, 0)),
    "comment_lines": CellFormat(indents_mm=(2, 0)),
    "group_heading": CellFormat(size_pt=10.5),
    "finding": CellFormat(True, size_pt=10.5, indents_mm=(0, 4)),
    "key_figure": CellFormat(True, "accent", 12, is_right_aligned=True),
    "verdict": CellFormat(True, "accent", is_right_aligned=True),
}
NUMBER_ROLES = ("number", "decimal", "key_figure")
TONE_FONTS: dict[str, tuple[bool | None, ColorRole | None]] = {
    "strong": (True, None),
    "muted": (None, "muted"),
    "positive": (True, "accent"),
    "caution": (True, "caution"),
    "caution_detail": (None, "caution"),
}
# By table role: the padding above and below a cell's text.
ROW_PADDING_MM = {"findings": 2, "prose": 0.9, "checks": 0.9}
BAR_HEIGHT_MM, FINDING_BAR_HEIGHT_MM = 2.8, 5
TABLE_TEXT_SIZE_PT = 9
DIGIT_WIDTH_MM = 0.507 * TABLE_TEXT_SIZE_PT * MM_PER_POINT  # of Calibri
RELATIVE_WIDTHS = {".": 0.5, ",": 0.5, "%": 1.5, "+": 1.3, "−": 1.3}  # to that of a digit
MAX_UNBROKEN_ROWS = 12
MIN_TEXT_COLUMN_MM, MAX_NUMBER_LENGTH = 26, 16


@dataclass(frozen=True)
class TableWriter:
    styles: StyleSheet
    pictures: PictureStore

    def format_table(self, table: Table, width: float, keep_next: bool = False) -> str:
        """`width` is in millimetres. `keep_next` keeps the last row with the next paragraph."""
        widths = [width * share / sum(table.column_widths) for share in table.column_widths]
        widths = _widen_number_columns(table, widths, self.styles)
        bars = [cell.bar for row in table.rows for cell in row.cells if cell.bar]
        label_width = measure_label_width(bars, self.styles)
        layout = _TableLayout(table, widths, _count_decimals(table), label_width)
        row_count = len(table.rows)
        is_unbroken = table.keep_together or row_count <= MAX_UNBROKEN_ROWS
        rows = [self._format_row(layout, Row(table.header), True, True)] if table.header else []
        for index, row in enumerate(table.rows):
            is_kept = is_unbroken or index in (0, row_count - 2) or row.role == "subheading"
            rows.append(
                self._format_row(layout, row, keep_next if index == row_count - 1 else is_kept)
            )
        style_id = self.styles.get_style_id(DATA_TABLE)
        return markup.format_table(style_id, widths, rows, bool(table.header)) if rows else ""

    def format_bar(self, bar: Bar, width: float, label_width: float) -> str:
        """Return the runs of `bar` and its value label, for which `label_width` is reserved."""
        theme, label = self.styles.theme, _get_value_label(bar)
        height = FINDING_BAR_HEIGHT_MM if bar.role == "finding" else BAR_HEIGHT_MM
        image = draw_bar(bar, max(width - label_width - 1, width / 3), height, theme)
        runs = self.styles.format_runs(label and f" {label}", bold=bar.tone != "muted")
        return self.pictures.add_image(image) + runs

    def _format_row(
        self, layout: "_TableLayout", row: Row, keep_next: bool, is_header: bool = False
    ) -> str:
        theme, cells = self.styles.theme, []
        row_fill = {"highlight": theme.tint, "caution": CAUTION_BACKGROUND}.get(row.role, "")
        is_subheading = row.role == "subheading"
        style_name = "Table Heading" if is_header or is_subheading else "Table Text"
        padding = ROW_PADDING_MM.get(layout.table.role)
        margins = markup.format_margins("tcMar", top=padding, bottom=padding) if padding else ""
        if is_subheading:
            margins = markup.format_margins("tcMar", top=3)
        missing_count = len(layout.widths) - sum(cell.column_span for cell in row.cells)
        for index, cell in _enumerate_columns([*row.cells, *[Cell()] * missing_count]):
            width = sum(layout.widths[index : index + cell.column_span])
            borders = ""
            if cell.starts_group:
                borders += markup.format_border("left", theme.get_color("grid"), 0.5)
            if is_subheading:
                borders += markup.format_border("bottom", theme.get_color("text"), 0.75)
            alignment = _select_vertical_alignment(layout.table, cell, is_header)
            properties = (
                f'<w:gridSpan w:val="{cell.column_span}"/>' * (cell.column_span > 1)
                + markup.wrap_properties("tcBorders", borders)
                + markup.format_shading(theme.tint if cell.is_highlighted else row_fill)
                + f'{margins}<w:vAlign w:val="{alignment}"/>'
            )
            inner_width = width - 2 * CELL_PADDING_MM
            decimal_count = layout.decimal_counts.get(index, 0)
            placement = _format_placement(cell, inner_width, decimal_count, self.styles)
            content = "".join(
                self.styles.format_paragraph(name, runs, keep_next, placement)
                for name, runs in self._list_lines(cell, style_name, inner_width, layout)
            )
            cells.append(markup.format_cell(content, width, properties))
        return markup.format_row(cells, is_header)

    def _list_lines(
        self, cell: Cell, style_name: str, width: float, layout: "_TableLayout"
    ) -> list[tuple[str, str]]:
        """Return the style name and the runs of each paragraph of `cell`."""
        styles, cell_format = self.styles, CELL_FORMATS.get(cell.role, CellFormat())
        bold, color_role = TONE_FONTS.get(cell.tone, (None, None))
        color_role = color_role or cell_format.color
        color = styles.theme.get_color(color_role) if color_role else ""
        size = cell_format.size_pt
        if cell.role == "key_figure" and len(cell.text) * size * MM_PER_POINT / 2 > width:
            size = 0
        lines = []
        if cell.icon:
            lines.append((style_name, self.pictures.add_image(draw_icon(cell.icon, styles.theme))))
        if cell.text:
            runs = styles.format_runs(cell.text, bold or cell_format.bold, color, size)
            runs = markup.format_link(cell.link, runs) if cell.link else runs
            lines.append((style_name, runs))
        if cell.bar:
            lines.append((style_name, self.format_bar(cell.bar, width, layout.label_width)))
        note_style = "Finding Text" if cell.role == "finding" else "Table Note"
        lines += [(note_style, styles.format_runs(note)) for note in cell.notes if note]
        return lines or [(style_name, "")]


class _TableLayout(NamedTuple):
    table: Table
    widths: list[float]
    decimal_counts: dict[int, int]  # by column index: the most digits after a decimal point
    label_width: float  # the same for every bar, so that all have one scale


def measure_label_width(bars: Sequence[Bar], styles: StyleSheet) -> float:
    labels = (f" {label}" for bar in bars if (label := _get_value_label(bar)))
    return max((_estimate_number_width(label, styles) for label in labels), default=0)


def _get_value_label(bar: Bar) -> str:
    """The figure of a point or a finding is in a cell of its own."""
    return "" if bar.is_point or bar.role == "finding" else bar.value_label


def _enumerate_columns(cells: Sequence[Cell]) -> Iterator[tuple[int, Cell]]:
    """Yield each cell with the index of its first column."""
    index = 0
    for cell in cells:
        yield index, cell
        index += cell.column_span


def _widen_number_columns(table: Table, widths: list[float], styles: StyleSheet) -> list[float]:
    """Word breaks a number that is wider than its cell. The space comes from other columns."""
    minimums = [min(width, MIN_TEXT_COLUMN_MM) for width in widths]
    number_widths: dict[int, float] = {}
    for row in (Row(table.header), *table.rows):
        for index, cell in _enumerate_columns(row.cells):
            if cell.role in NUMBER_ROLES and cell.column_span == 1:
                word = max(strip_emphasis(cell.text).split(), key=len, default="")
                size = CELL_FORMATS[cell.role].size_pt or TABLE_TEXT_SIZE_PT
                width = (
                    _estimate_number_width(word[:MAX_NUMBER_LENGTH], styles)
                    * size
                    / TABLE_TEXT_SIZE_PT
                )
                width += 2 * CELL_PADDING_MM
                number_widths[index] = max(number_widths.get(index, 0), width)
    for index, width in number_widths.items():
        minimums[index] = max(width, 0.8 * widths[index])
    surpluses = [max(width - minimum, 0) for width, minimum in zip(widths, minimums, strict=True)]
    available = sum(widths) - sum(minimums)
    if available <= 0:
        return [minimum * sum(widths) / sum(minimums) for minimum in minimums]
    return [
        minimum + surplus * available / sum(surpluses)
        for minimum, surplus in zip(minimums, surpluses, strict=True)
    ]


def _estimate_number_width(text: str, styles: StyleSheet) -> float:
    digit_count = sum(RELATIVE_WIDTHS.get(character, 1) for character in text)
    return digit_count * DIGIT_WIDTH_MM * styles.text_width_factor


def _count_decimals(table: Table) -> dict[int, int]:
    counts: dict[int, int] = {}
    for row in table.rows:
        for index, cell in _enumerate_columns(row.cells):
            if cell.role == "decimal":
                fraction = strip_emphasis(cell.text).partition(".")[2]
                counts[index] = max(counts.get(index, 0), len(fraction))
    return counts


def _select_vertical_alignment(table: Table, cell: Cell, is_header: bool) -> str:
    if is_header:
        return "top" if cell.role == "group_heading" or table.role == "findings" else "bottom"
    if table.role == "findings":
        return "center" if cell.role in ("key_figure", "verdict") else "top"
    return "center" if table.role in ("units", "segments", "ranking", "shapes") else "top"


def _format_placement(cell: Cell, width: float, decimal_count: int, styles: StyleSheet) -> str:
    """Decimal points align by a right indent, which leaves the text clean to copy and edit."""
    cell_format, properties = CELL_FORMATS.get(cell.role, CellFormat()), ""
    if cell.role == "decimal" and decimal_count and not cell.notes:
        text = strip_emphasis(cell.text)
        _, point, fraction = text.partition(".")
        digit_count = decimal_count - len(fraction) + (0 if point else 0.5)
        indent = min(digit_count * DIGIT_WIDTH_MM, width - _estimate_number_width(text, styles))
        properties = f'<w:ind w:right="{markup.to_twips(indent)}"/>' if indent > 0 else ""
    elif any(cell_format.indents_mm):
        left, right = map(markup.to_twips, cell_format.indents_mm)
        properties = f'<w:ind w:left="{left}" w:right="{right}"/>'
    elif cell.text and cell.bar:
        properties = '<w:spacing w:after="50"/>'
    return properties + '<w:jc w:val="right"/>' * cell_format.is_right_aligned
