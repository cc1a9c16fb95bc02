"""Detects the header row below titles, export metadata and group headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from plainfit.data.cleaning.missing_values import is_missing_marker
from plainfit.data.inference.cell_patterns import compute_pattern
from plainfit.data.inference.date_parsing import match_date
from plainfit.data.inference.number_parsing import parse_number_format

HEAD_ROWS = 100
_PREAMBLE_ROWS = 12
# The subheading that survey tools write below a question that has no items.
_PLACEHOLDER = re.compile(r"(Open-Ended )?Response")
_DASHES = re.compile(r"[-–—=\[\]() ]*")
Row = Sequence[str]


@dataclass(frozen=True, slots=True)
class Header:
    """The names are in row `start`, and the data begins at row `end`, counting from 0."""

    names: list[str]
    start: int
    end: int
    name_row_count: int = 1  # from `start`


def find_header(head_rows: Sequence[Row]) -> Header | None:
    rows = [[cell.strip() for cell in row] for row in head_rows]
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        return None
    first_non_comment = next(
        (i for i, row in enumerate(rows) if widths[i] and row[0][:1] != "#"), 0
    )
    if not any(map(is_number_or_date, rows[first_non_comment])):
        # Lines that start with # are comments, unless the row after them already holds values.
        widths[:first_non_comment] = [0] * first_non_comment
    # Use the second widest row, since the widest may be a note with many delimiters.
    sorted_widths = sorted(filter(None, widths))
    table_width = sorted_widths[-2] if len(sorted_widths) > 2 else sorted_widths[-1]
    # The second condition handles a single column next to an unnamed index.
    start = next(
        i
        for i, n in enumerate(widths)
        if n > table_width / 2 or (n and table_width == 2 and not rows[i][0])
    )
    for candidate in range(start + 1, min(start + _PREAMBLE_ROWS, len(rows))):
        if _is_better_header(rows, start, candidate):
            start = candidate
    names, name_row_count = list(rows[start]), 1
    if _has_subheader(rows, start):
        names, name_row_count = _combine_names(names, rows[start + 1], prefer_lower=False), 2
    elif (
        start
        and len(rows[start - 1]) == len(names)
        and (widths[start - 1] > 1 or any(map(_PLACEHOLDER.fullmatch, names)))
    ):
        names = _combine_names(rows[start - 1], names, prefer_lower=True)
    end = start + name_row_count
    while end < start + 3 and _is_description_row(rows, end):
        end += 1
    return Header(names, start, end, name_row_count)


def _has_subheader(rows: Sequence[Row], start: int) -> bool:
    """Whether row `start + 1` names the columns of a heading that spans several."""
    upper, lower, rows_below = rows[start], next(iter(rows[start + 1 :]), []), rows[start + 2 :]
    if len(lower) != len(upper) or any(map(is_number_or_date, lower)):
        return False
    if not any(
        _is_subheading(upper, lower, index) and not upper[index] for index in range(len(upper))
    ):
        return False
    if any(map(_PLACEHOLDER.fullmatch, lower)) or _is_description_row(rows, start + 1):
        return True
    has_repeated_cell = any(
        row[i : i + 1] == [cell] for row in rows_below for i, cell in enumerate(lower) if cell
    )
    return not has_repeated_cell and not lower[0] and bool(upper[0])


def _is_subheading(upper: Row, lower: Row, index: int) -> bool:
    """Whether column `index` is below a heading that also spans an adjacent column."""
    if upper[index]:
        following = slice(index + 1, index + 2)
        return bool(lower[index]) and not any(upper[following]) and any(lower[following])
    return bool(lower[index]) and any(upper[:index])


def _combine_names(upper: Row, lower: Row, prefer_lower: bool) -> list[str]:
    """A subheading that several headings share is named `heading: subheading`."""
    is_lower = [
        bool(cell)
        and not _PLACEHOLDER.fullmatch(cell)
        and (prefer_lower or _is_subheading(upper, lower, i))
        for i, cell in enumerate(lower)
    ]
    names = [
        lower_name if uses_lower else upper_name or lower_name
        for upper_name, lower_name, uses_lower in zip(upper, lower, is_lower, strict=True)
    ]
    counts = Counter(names)
    headings: Iterator[str] = accumulate(upper, lambda last, cell: cell or last)
    return [
        f"{heading}: {name}" if uses_lower and heading and counts[name] > 1 else name
        for name, heading, uses_lower in zip(names, headings, is_lower, strict=True)
    ]


def _is_better_header(rows: Sequence[Row], start: int, candidate: int) -> bool:
    """Whether `candidate` is text above values, and wider than or separated from earlier rows."""
    row, rows_below = rows[candidate], rows[candidate + 1 :]
    if row == rows[start] or not _count_value_column_labels(row, rows_below):
        return False
    name_count = sum(bool(cell) and not is_missing_marker(cell) for cell in row)
    max_width_above = max(len(set(earlier) - {""}) for earlier in rows[start:candidate])
    is_separated = not any(rows[candidate - 1]) and len(rows_below) > candidate
    # Below a horizontally merged heading, the row names a column that had no name.
    adds_name = any(
        cell and not upper for cell, upper in zip(row[1:], rows[start][1:], strict=False)
    )
    spans_table = all(sum(map(bool, other)) <= name_count for other in rows_below[:3])
    return (
        name_count > max_width_above
        or (name_count == max_width_above and adds_name)
        or (is_separated and spans_table)
    )


def _is_description_row(rows: Sequence[Row], index: int) -> bool:
    """Whether row `index`, below the header, holds units or questions instead of data."""
    if index >= len(rows):
        return False
    row, rows_below = rows[index], rows[index + 1 :]
    if len(row) > 1 and any(row) and all(map(_DASHES.fullmatch, row)):
        return True
    label_count = _count_value_column_labels(row, rows_below)
    text_cells = [(i, cell) for i, cell in enumerate(row) if cell and not is_missing_marker(cell)]
    has_repeated_cell = any(
        other[i : i + 1] == [cell] for other in rows_below for i, cell in text_cells
    )
    return not has_repeated_cell and (label_count > 1 or 0 < label_count == len(text_cells))


def _count_value_column_labels(row: Row, rows_below: Sequence[Row]) -> int:
    """Count the text cells of `row` above numbers or dates; 0 if `row` itself has such a value."""
    if any(map(is_number_or_date, row)):
        return 0
    count = 0
    for position, cell in enumerate(row):
        if cell and not is_missing_marker(cell):
            cells_below = [
                r[position] for r in rows_below[:20] if position < len(r) and r[position]
            ]
            count += (
                sum(map(is_number_or_date, cells_below))
                > sum(not is_missing_marker(c) for c in cells_below) / 2
            )
    return count


def is_number_or_date(cell: str) -> bool:
    pattern = compute_pattern(cell)
    number_format = parse_number_format(pattern)
    return bool(match_date(pattern) or (number_format and not number_format.has_text_unit))
