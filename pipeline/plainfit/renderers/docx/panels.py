"""Formats a `PanelGrid` as a table without borders."""

from collections.abc import Sequence

from plainfit.document.charts.spec import ColorRole
from plainfit.document.tables import Bar, Cell, Row, Table
from plainfit.document.tree import Panel, PanelGrid
from plainfit.renderers.charts.labeled_chart import draw_labeled_chart
from plainfit.renderers.docx import markup
from plainfit.renderers.docx.styles import LAYOUT_TABLE, StyleSheet
from plainfit.renderers.docx.tables import TableWriter, measure_label_width

GUTTER_MM, GUIDE_PADDING_MM = 5, 2
KEY_FIGURE_COLORS: dict[str, ColorRole] = {"muted": "muted", "alert": "caution"}


def format_panel_grid(writer: TableWriter, grid: PanelGrid, width: float) -> str:
    """A row of panels is two table rows, so that charts align under titles of any height."""
    styles, column_count = writer.styles, grid.column_count
    panel_width = (width - GUTTER_MM * (column_count - 1)) / column_count
    widths = ([panel_width, GUTTER_MM] * column_count)[:-1]
    rows = []
    for start in range(0, len(grid.panels), column_count):
        panels = grid.panels[start : start + column_count]
        headings = [_format_heading(styles, panel) for panel in panels]
        bodies = [_format_body(writer, grid, panel, panel_width) for panel in panels]
        for contents, keep_next in ((headings, True), (bodies, False)):
            empty = styles.format_paragraph("Table Spacer", keep_next=keep_next)
            cells = [markup.format_cell(empty, cell_width) for cell_width in widths]
            cells[: 2 * len(panels) : 2] = [
                markup.format_cell(content or empty, panel_width, _format_fill(styles, panel))
                for panel, content in zip(panels, contents, strict=True)
            ]
            rows.append(markup.format_row(cells))
    return markup.format_table(styles.get_style_id(LAYOUT_TABLE), widths, rows) if rows else ""


def _format_fill(styles: StyleSheet, panel: Panel) -> str:
    if panel.role != "guide":
        return ""
    margins = markup.format_margins("tcMar", left=GUIDE_PADDING_MM, right=GUIDE_PADDING_MM)
    return markup.format_shading(styles.theme.tint) + margins


def _format_heading(styles: StyleSheet, panel: Panel) -> str:
    get_color = styles.theme.get_color
    marker = styles.format_runs("▲ " * (panel.role == "caution"), color=get_color("caution"))
    heading = styles.format_paragraph("Panel Title", marker + styles.format_runs(panel.title), True)
    if panel.key_figure:
        color_role = KEY_FIGURE_COLORS.get(panel.role)
        runs = styles.format_runs(
            panel.key_figure, color=get_color(color_role) if color_role else ""
        )
        heading += styles.format_paragraph("Key Figure", runs, True)
        heading += styles.format_text("Table Note", panel.key_figure_note, True)
    return heading + styles.format_text("Table Note", panel.subtitle, True)


def _format_body(writer: TableWriter, grid: PanelGrid, panel: Panel, width: float) -> str:
    styles, chart = writer.styles, ""
    if panel.chart:
        image = draw_labeled_chart(panel.chart, width, styles.theme)
        picture = writer.pictures.add_image(image, panel.chart.alt_text)
        chart = styles.format_paragraph("Panel Text", picture)
    text = "".join(styles.format_text("Panel Text", paragraph) for paragraph in panel.paragraphs)
    bars = _format_bars(writer, panel.bars, width)
    return chart + (text + bars if grid.role == "answers" else bars + text)


def _format_bars(writer: TableWriter, bars: Sequence[Bar], width: float) -> str:
    styles = writer.styles
    if any(bar.is_point for bar in bars):
        rows = [
            Row(
                [Cell(notes=[bar.name]), Cell(bar=bar), Cell("", "number", notes=[bar.value_label])]
            )
            for bar in bars
        ]
        table = writer.format_table(Table("numbers", [40, 30, 30], [], rows), width)
        return table + styles.format_paragraph("Table Spacer")
    label_width = measure_label_width(bars, styles)
    return "".join(
        styles.format_text("Table Note", bar.name)
        + styles.format_paragraph("Table Text", writer.format_bar(bar, width, label_width))
        for bar in bars
    )
