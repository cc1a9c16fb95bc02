"""Rows that are not data: empty ones, repeated headers, totals and footnotes."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from plainfit.core.messages import CodedMessage
from plainfit.data import arrow_conversion
from plainfit.data.cells import Cells
from plainfit.data.cleaning.missing_values import is_missing_marker
from plainfit.data.note_codes import ReadNote
from plainfit.data.text_formatting import normalize_name

EMPTY_ROW = "empty row"
_TOTALS_ROW = "totals row"
_MAX_FOOTER_ROWS = 50
_MAX_FOOTER_TEXT_CELLS = 5
_LABEL_COLUMNS = 3
_TOTAL = "totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt|insgesamt|итого|合计|合計|总计"
_UNAMBIGUOUS_TOTAL = (
    "sub[- ]?totals?|grand totals?|sous-total|total général|total general"
    "|zwischensumme|gesamtsumme|gesamtergebnis"
)
_AVERAGE = "average|avg|mean|median|overall|mittelwert|durchschnitt|moyenne"
_OTHER_SUMMARY = r"min(imum)?|max(imum)?|count|n|sd|std?\.? ?dev\w*|standard deviation"
_GROUP_TOTAL = re.compile(rf"(?:{_TOTAL}|subtotal)(?: for| of|:)? (.+)|(.+) (?:{_TOTAL}|subtotal)")
_NOTE = re.compile(r"[*#†]|(notes?|sources?|quelle|generated|exported|printed)\b|[^:]*\D:( |$)")


def find_non_data_rows(
    columns: Sequence[Cells], names: Sequence[str], row_count: int, is_last: bool
) -> tuple[dict[str, np.ndarray], list[CodedMessage]]:
    """The row indices of each kind, and notes on possible totals rows that were kept."""
    cell_counts = np.zeros(row_count, np.int16)
    for cells in columns:
        cell_counts += cells.get_presence_mask()
    label_columns = list(islice(filter(_has_letters, columns), _LABEL_COLUMNS))
    # A spreadsheet may write a million empty rows after the end of the table.
    row_kinds = (
        _find_footer_rows(columns, cell_counts)
        if is_last or not cell_counts[-_MAX_FOOTER_ROWS:].any()
        else {}
    )
    if label_columns and len(columns) > 1:
        single_cell_rows = np.flatnonzero(cell_counts == 1).tolist()
        row_kinds |= {
            row: "comment" for row in single_cell_rows if columns[0].get_text(row).startswith("#")
        }
        row_kinds |= dict.fromkeys(_find_repeated_headers(columns, names), "repeated header")
    notes = []
    for cells in label_columns:
        other_columns = [other for other in label_columns if other is not cells]
        for label, rows, is_unambiguous in _find_total_labels(cells):
            is_first_cell = cells is columns[0] and rows.tolist() == [0]
            # Unlike a level, a subtotal row is blank in the label columns that it aggregates.
            if (
                is_unambiguous
                or is_first_cell
                or any(_is_blank_only_in(other, rows) for other in other_columns)
            ):
                row_kinds |= dict.fromkeys(rows.tolist(), _TOTALS_ROW)
            elif kept_count := len(set(rows.tolist()) - row_kinds.keys()):
                keyword = _normalize_label(label).capitalize()
                notes.append(ReadNote.KEPT_TOTALS(count=kept_count, keyword=keyword))
    rows_by_kind = {EMPTY_ROW: np.flatnonzero(cell_counts == 0)}
    for row_kind in sorted(set(row_kinds.values())):
        rows_by_kind[row_kind] = np.array(
            sorted(row for row in row_kinds if row_kinds[row] == row_kind)
        )
    return {row_kind: rows for row_kind, rows in rows_by_kind.items() if len(rows)}, notes


def is_note(text: str) -> bool:
    return bool(_NOTE.match(normalize_name(text)))


def _has_letters(cells: Cells) -> bool:
    return cells.text is not None and arrow_conversion.get_text_buffers(cells.text)[1].max(
        initial=0
    ) >= ord("A")


def _is_blank_only_in(cells: Cells, rows: np.ndarray) -> bool:
    is_present = cells.get_presence_mask()
    return not is_present[rows].any() and np.delete(is_present, rows).sum() > len(is_present) / 2


def _find_rows_with_text(cells: Cells, text: str) -> np.ndarray:
    trimmed = pc.utf8_trim_whitespace(cells.text)
    return np.flatnonzero(
        arrow_conversion.to_boolean_mask(
            pc.is_in(trimmed, arrow_conversion.build_string_array([text]))
        )
    )


def _find_repeated_headers(columns: Sequence[Cells], names: Sequence[str]) -> list[int]:
    named_columns = [(cells, name) for cells, name in zip(columns, names, strict=True) if name]
    if not all(_has_letters(cells) for cells, name in named_columns if name[0].isalpha()):
        return []
    cells, name = named_columns[-1]
    rows = [] if cells.text is None else _find_rows_with_text(cells, name).tolist()
    return [
        row
        for row in rows
        if all(normalize_name(c.get_text(row)) == normalize_name(n) for c, n in named_columns)
    ]


def _find_total_labels(cells: Cells) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Each label such as `Total` or `North total`, its rows, and whether it must be a total."""
    codes, distinct = arrow_conversion.encode_dictionary(cells.text)
    is_candidate = pc.match_substring_regex(
        distinct, f"{_TOTAL}|{_UNAMBIGUOUS_TOTAL}", ignore_case=True
    )
    candidate_codes = np.flatnonzero(arrow_conversion.to_boolean_mask(is_candidate))
    labels = distinct.to_pylist() if len(candidate_codes) else []
    for code in candidate_codes:
        label, rows = _normalize_label(labels[code]), np.flatnonzero(codes == code)
        is_unambiguous = bool(re.fullmatch(_UNAMBIGUOUS_TOTAL, label))
        if match := _GROUP_TOTAL.fullmatch(label):
            # A group's total is adjacent to the group, unlike a name such as Total Raisin Bran.
            above, below = codes[: rows[0]], codes[rows[0] + 1 :]
            adjacent_codes = [*above[above >= 0][-1:], *below[below >= 0][:1]]
            is_unambiguous |= (match[1] or match[2]) in {
                _normalize_label(labels[c]) for c in adjacent_codes
            }
        if is_unambiguous or re.fullmatch(_TOTAL, label):
            yield labels[code], rows, is_unambiguous


def _normalize_label(text: str) -> str:
    return re.sub(r"\(.*\)$", "", normalize_name(text)).strip(" :*.=-")


def _find_footer_rows(columns: Sequence[Cells], cell_counts: np.ndarray) -> dict[int, str]:
    """The kind of each row in the contiguous totals and notes at the end of the table."""
    footer: dict[int, str] = {}
    pending: dict[int, str] = {}
    table_width = int(cell_counts.max())
    masks = [cells.get_presence_mask() for cells in columns]
    for row in np.flatnonzero(cell_counts)[:-_MAX_FOOTER_ROWS:-1].tolist():
        if row + 1 < len(cell_counts) and not cell_counts[row + 1]:
            # Sparse rows that an empty row separates from the table are notes.
            footer |= {r: row_kind for r, row_kind in pending.items() if row_kind != _TOTALS_ROW}
        present_columns = [cells for cells, mask in zip(columns, masks, strict=True) if mask[row]]
        cells = next(
            (c for c in present_columns if re.search(r"[^\W\d]|[`=*-]{3}", c.get_text(row))), None
        )
        text = cells.get_text(row) if cells is not None else ""
        if cells is None or is_missing_marker(text) or len(_find_rows_with_text(cells, text)) > 1:
            break
        label, is_first_cell, has_empty_cells = (
            _normalize_label(text),
            cells is present_columns[0],
            cell_counts[row] < table_width,
        )
        is_sparse = is_first_cell and cell_counts[row] <= max(
            table_width / 2, min(2, table_width - 1)
        )
        if (
            (re.fullmatch(_TOTAL, label) and (is_first_cell or has_empty_cells))
            or re.fullmatch(_UNAMBIGUOUS_TOTAL, label)
            or (is_first_cell and _is_summary(label, cells, has_empty_cells))
        ):
            footer |= pending | {row: _TOTALS_ROW}
        elif (
            is_sparse
            and (is_note(text) or (cell_counts[row] == 1 and _is_footnote_text(label, cells)))
        ) or (
            has_empty_cells
            and (is_sparse or not masks[0][row])
            and _is_multi_cell_note(present_columns, row)
        ):
            footer |= {r: "footnote" for r in pending if cell_counts[r] == 1} | {row: "footnote"}
        elif is_first_cell and re.fullmatch(f"{_AVERAGE}|{_OTHER_SUMMARY}", label):
            pending[row] = _TOTALS_ROW
        elif is_sparse:
            pending[row] = "footnote"
        else:
            break
    # A truncated row can only be last, so a single-cell row above a footnote is a footnote too.
    return footer | {
        r: "footnote" for r in pending if cell_counts[r] == 1 and footer.get(r + 1) == "footnote"
    }


def _is_multi_cell_note(present_columns: Sequence[Cells], row: int) -> bool:
    """Whether `row` holds only unique text, with at least one cell in a number or date column."""
    text_cells = [(cells, cells.get_text(row)) for cells in present_columns]
    return all(
        re.search(r"[^\W\d]{2}", text)
        and not is_missing_marker(text)
        and len(_find_rows_with_text(cells, text)) == 1
        for cells, text in text_cells
    ) and any(map(_has_few_text_cells, present_columns))


def _is_summary(label: str, cells: Cells, has_empty_cells: bool) -> bool:
    """`Total sales` could be a name, unless the row has empty cells or the column is numeric."""
    if _GROUP_TOTAL.fullmatch(label):
        return has_empty_cells or _has_few_text_cells(cells)
    return bool(re.fullmatch(_AVERAGE, label))


def _is_footnote_text(label: str, cells: Cells) -> bool:
    """A single word in a text column is more likely a truncated row than a footnote."""
    return not label.isalnum() or _has_few_text_cells(cells)


def _has_few_text_cells(cells: Cells) -> bool:
    text_count = arrow_conversion.to_boolean_mask(
        pc.match_substring_regex(cells.text, r"\pL")
    ).sum()
    return bool(
        text_count <= _MAX_FOOTER_TEXT_CELLS and text_count < cells.get_presence_mask().sum() / 2
    )
