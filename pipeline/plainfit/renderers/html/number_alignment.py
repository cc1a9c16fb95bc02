"""Aligns the numbers of a table by padding them with the font's fixed-width spaces."""

from dataclasses import replace

from plainfit.document.tables import Table

# One is as wide as a digit, and two of the other are as wide as a decimal point.
DIGIT_SPACE, THIN_SPACE = "\u2007", "\u202f"
MAX_DECIMALS = 9
MAX_LENGTH = 11


def align_decimals(table: Table) -> Table:
    """Pad the `decimal` cells so that their points align, as far as the column's width allows."""
    indices = [i for row in table.rows[:1] for i, c in enumerate(row.cells) if c.role == "decimal"]
    if not indices:
        return table
    grid = [list(row.cells) for row in table.rows]
    for index in indices:
        parts = [cells[index].text.partition(".") for cells in grid]
        available = max(MAX_LENGTH - max(len(integer) for integer, _, _ in parts) - 1, 0)
        decimal_count = min(max(len(fraction) for *_, fraction in parts), available, MAX_DECIMALS)
        for cells, (_, _, fraction) in zip(grid, parts, strict=True):
            padding = 2 * THIN_SPACE if decimal_count and not fraction else ""
            padding += DIGIT_SPACE * (decimal_count - len(fraction))
            cells[index] = replace(cells[index], text=cells[index].text + padding)
    rows = [replace(row, cells=cells) for row, cells in zip(table.rows, grid, strict=True)]
    return replace(table, rows=rows)
