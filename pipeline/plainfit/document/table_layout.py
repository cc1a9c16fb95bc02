"""Column widths from the measured text, so that no figure or word breaks across lines.

Lengths are in millimetres, and the type sizes are those of templates/report.css.
"""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.document.page_fitting import PAGE_WIDTH
from plainfit.document.tables import Cell, Row, Table, TableRole, split_evenly
from plainfit.document.text_metrics import MM_PER_POINT, UNITS_PER_EM, measure_width
from plainfit.document.tree import Section
from plainfit.narrative.formatting.emphasis import strip_emphasis

TEXT_SIZE_PT, NOTE_SIZE_PT, HEADING_SIZE_PT = 9, 8, 10.5
PADDING, INSET_PADDING = 2, 5.5
COLUMN_GAP = 3  # between columns of figures, before long names get more than the reserved width
MAX_WORD_WIDTH = 65  # a longer word may break
# The column of names gets up to the first width before a table is split, and the second if free.
RESERVED_NAME_WIDTH, MAX_NAME_WIDTH = 34, 90
# The length to which `decimal` cells may be padded.
MAX_ALIGNED_LENGTH = 11
MAX_UNBROKEN_ROWS = 8


def build_figure_tables(
    role: TableRole, header: Sequence[Cell], rows: Sequence[Row]
) -> list[Table]:
    """Return the fewest tables that fit the page, each with the first column and some of the rest.

    Each row is a name and then figures, or a `subheading` of one cell.
    """
    names, *columns = zip(*(row.cells for row in rows if row.role != "subheading"), strict=True)
    widths = [
        max(_measure_longest_word(heading, 600), _measure_figures(column))
        for heading, column in zip(header[1:], columns, strict=True)
    ]
    name_width = min(max(_measure_text(cell.text) for cell in names) + PADDING, MAX_NAME_WIDTH)
    reserved = max(min(name_width, RESERVED_NAME_WIDTH), *map(_measure_longest_word, names))
    indices = range(len(columns))
    for max_size in range(len(columns), 0, -1):
        groups = list(split_evenly(indices, max_size))
        free_width = PAGE_WIDTH - max(sum(widths[i] for i in group) for group in groups)
        if free_width >= reserved:
            break
    name_width = max(reserved, min(name_width, free_width - COLUMN_GAP * max_size))

    def select_cells(cells: Sequence[Cell], group: Sequence[int]) -> list[Cell]:
        if len(cells) == 1:
            return [replace(cells[0], column_span=len(group) + 1)]
        return [cells[0], *(cells[i + 1] for i in group)]

    tables = []
    for group in groups:
        spare = (PAGE_WIDTH - name_width - sum(widths[i] for i in group)) / (len(group) + 1)
        column_widths = [width + spare for width in (name_width, *(widths[i] for i in group))]
        body = [replace(row, cells=select_cells(row.cells, group)) for row in rows]
        body = [row for row in body if len(row.cells) == 1 or any(c.text for c in row.cells[1:])]
        is_short = len(rows) <= MAX_UNBROKEN_ROWS
        tables.append(Table(role, column_widths, select_cells(header, group), body, is_short))
    return tables


def widen_columns(section: Section) -> Section:
    """Widen each column that is narrower than its longest word, at the cost of the others."""
    blocks = [_widen_table(b) if isinstance(b, Table) else b for b in section.blocks]
    return replace(section, blocks=blocks)


def _widen_table(table: Table) -> Table:
    widths = [width * PAGE_WIDTH / sum(table.column_widths) for width in table.column_widths]
    minima = [0.0] * len(widths)
    for cells in (table.header, *(row.cells for row in table.rows)):
        index = 0
        for cell in cells:
            if cell.column_span == 1:
                width = _measure_longest_word(cell, 600 if cells is table.header else 400)
                minima[index] = max(minima[index], widths[index] if cell.bar else width)
            index += cell.column_span
    slack = [width - minimum for width, minimum in zip(widths, minima, strict=True)]
    deficit, surplus = -sum(s for s in slack if s < 0), sum(s for s in slack if s > 0)
    if not (deficit and surplus):
        return table
    # Where the surplus does not cover the deficit, each short column gets the same fraction.
    moved = min(deficit, surplus)
    changes = [-moved * s / (deficit if s < 0 else surplus) for s in slack]
    return replace(table, column_widths=[w + c for w, c in zip(widths, changes, strict=True)])


def _measure_text(text: str, size_pt: float = TEXT_SIZE_PT, weight: int = 400) -> float:
    return measure_width(strip_emphasis(text), weight) / UNITS_PER_EM * size_pt * MM_PER_POINT


def _measure_longest_word(cell: Cell, weight: int = 400) -> float:
    is_heading = cell.role in ("finding", "group_heading")
    size = HEADING_SIZE_PT if is_heading else TEXT_SIZE_PT
    weight = 600 if is_heading or cell.tone not in ("normal", "muted") else weight
    widths = [_measure_text(word, size, weight) for word in cell.text.split(" ")]
    widths += [_measure_text(word, NOTE_SIZE_PT) for note in cell.notes for word in note.split()]
    padding = INSET_PADDING if cell.role in ("comment", "comment_lines") else PADDING
    return max((width for width in widths if width <= MAX_WORD_WIDTH), default=0) + padding


def _measure_figures(cells: Sequence[Cell]) -> float:
    """Return the width that holds each of `cells` on one line, with its decimal point aligned."""
    widths = [_measure_text(cell.text) for cell in cells]
    widths += [_measure_text(note, NOTE_SIZE_PT) for cell in cells for note in cell.notes]
    if cells[0].role == "decimal":
        integers, _, fractions = zip(*(cell.text.partition(".") for cell in cells), strict=True)
        available = MAX_ALIGNED_LENGTH - 1 - max(map(len, integers))
        padding = "." + "0" * min(max(map(len, fractions)), available)
        widths += [_measure_text(integer + padding) for integer in integers]
    return max(widths) + PADDING
