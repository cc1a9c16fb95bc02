"""Excel and OpenDocument workbooks. A sheet is held in memory while it is read."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from plainfit.core.messages import quote_text
from plainfit.core.problems import Problem
from plainfit.data import limits
from plainfit.data.cells import from_python
from plainfit.data.cleaning.data_rows import TableLayout
from plainfit.data.cleaning.header import HEAD_ROWS, Header, find_header
from plainfit.data.cleaning.non_data_rows import EMPTY_ROW
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.archives import repack_workbook
from plainfit.data.readers.sheet_markup import (
    Markup,
    Position,
    format_position,
    parse_column,
    read_markup,
)
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan
from plainfit.data.text_formatting import normalize_name

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FORMAT_ERRORS = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    NotImplementedError,
    ParseError,
    ExpatError,
)


@dataclass(frozen=True, slots=True)
class _Sheet:
    cells: Any
    head: list[list[str]]
    header: Header
    merged: list[tuple[Position, Position]]


def read_file(path: Path, source: str, request: ReadRequest) -> Iterator[Job]:
    sheet, markup = _load_sheet(path, source, request)
    rows = sheet.cells.to_python(preserve_errors=True, empty_as_none=True)
    first_row, first_column = sheet.cells.start
    uncalculated = _clear_uncalculated(rows, sheet, markup)
    row_numbers = range(first_row + 1, first_row + 1 + len(rows))
    layout = TableLayout.from_header(
        sheet.header, sheet.head, RowSpan(source, row_numbers), request
    )
    if filled_count := _fill_merged_cells(rows, sheet, markup):
        request.notes.append(ReadNote.FILLED_MERGED_CELLS(count=filled_count))
    starts = range(sheet.header.end, len(rows), BLOCK_ROWS)
    # A short remainder joins the previous block, so that the footer is not split.
    starts = starts[:-1] if len(starts) > 1 and len(rows) - starts[-1] < HEAD_ROWS else starts
    is_hidden = np.zeros(row_numbers.stop, bool)  # by row number
    for hidden in markup.hidden_rows:
        is_hidden[hidden.start + 1 : hidden.stop + 1] = True

    def read_batch(block: slice) -> Batch:
        columns = [from_python(column) for column in zip(*rows[block], strict=True)]
        batch = layout.build_batch(columns, RowSpan(source, row_numbers[block]), block.stop is None)
        problems = {
            name: _build_formula_problem(name, row, first_column + index, source, request)
            for name, index in layout.column_indices.items()
            if (row := _find_uncalculated_row(batch, uncalculated.get(index, [])))
        }
        hidden_count = int(is_hidden[batch.span.numbers].sum()) if markup.hidden_rows else 0
        return replace(batch, column_problems=problems, hidden_count=hidden_count)

    for start in starts:
        yield partial(read_batch, slice(start, None if start == starts[-1] else start + BLOCK_ROWS))


def _load_sheet(path: Path, source: str, request: ReadRequest) -> tuple[_Sheet, Markup]:
    def parse_workbook(file: IO[bytes]) -> tuple[_Sheet, Markup]:
        sheet = _select_sheet(CalamineWorkbook.from_filelike(file), source, request)
        if not is_zip:
            return sheet, Markup()
        with zipfile.ZipFile(file) as archive:
            return sheet, read_markup(archive, sheet.cells.name)

    with path.open("rb") as file:
        is_zip = file.peek(2).startswith(b"PK")
        try:
            _check_size(path, source, request)
            try:
                return parse_workbook(file)
            except CalamineError:
                if not is_zip:
                    raise
            # calamine is stricter about an archive than the programs that write them are.
            with tempfile.TemporaryFile() as copy:
                repack_workbook(path, copy)
                return parse_workbook(copy)
        except _FORMAT_ERRORS as error:
            problem = ReadProblem.INVALID_WORKBOOK(error=error, location=source)
            if isinstance(error, PasswordError) or _is_encrypted(file):
                problem = ReadProblem.ENCRYPTED_WORKBOOK(error=error, location=source)
            raise request.build_error(problem) from None


def _is_encrypted(file: IO[bytes]) -> bool:
    """An encrypted `.xlsx` is a compound file that names this stream in its directory."""
    file.seek(0)
    return "EncryptedPackage".encode("utf-16-le") in file.read(2**24)


def _clear_uncalculated(
    rows: list[list[Any]], sheet: _Sheet, markup: Markup
) -> dict[int, list[int]]:
    """Empty the uncalculated cells. Returns their row numbers, by index of the column in `rows`."""
    (first_row, first_column), width = sheet.cells.start, sheet.cells.width
    row_numbers = {}
    for column, sheet_rows in markup.uncalculated.items():
        index, below_header = column - first_column, first_row + sheet.header.end
        if 0 <= index < width:
            row_numbers[index] = [row + 1 for row in sheet_rows if row >= below_header]
            for number in row_numbers[index]:
                # calamine's range ends at the last cell that has a value.
                rows += ([None] * width for _ in range(number - first_row - len(rows)))
                rows[number - first_row - 1][index] = None
    return row_numbers


def _find_uncalculated_row(batch: Batch, row_numbers: list[int]) -> int | None:
    """The first of `row_numbers` in a data row. A single formula in an empty row is a total."""
    if not row_numbers:
        return None
    empty_rows = batch.skipped_rows.get(EMPTY_ROW, ()) if len(row_numbers) > 1 else ()
    data_rows = np.intersect1d(row_numbers, [*batch.span.numbers, *empty_rows])
    return int(data_rows[0]) if len(data_rows) else None


def _build_formula_problem(
    name: str, row_number: int, column: int, source: str, request: ReadRequest
) -> Problem:
    return request.locate_problem(
        ReadProblem.UNCALCULATED_FORMULA(
            position=format_position(row_number - 1, column), name=name, location=source
        )
    )


def _check_size(path: Path, source: str, request: ReadRequest) -> None:
    """A small file can expand to a huge sheet, so sizes are checked before it is opened."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise request.build_error(
                ReadProblem.WORKBOOK_TOO_LARGE(
                    megabytes=limits.WORKBOOK_BYTES // 2**20, location=source
                )
            )
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as member:
                    dimension = _DIMENSION.search(member.read(4096))
                if dimension and _count_cells(*dimension.groups()) > limits.SHEET_CELLS:
                    raise request.build_error(
                        ReadProblem.SHEET_TOO_LARGE(limit=limits.SHEET_CELLS, location=source)
                    )


def _count_cells(column: bytes, row: bytes) -> int:
    return int(row) * (parse_column(column) + 1)


def _select_sheet(workbook: CalamineWorkbook, source: str, request: ReadRequest) -> _Sheet:
    """The configured sheet, or else the single best match for the requested columns."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if (configured_name := request.dataset.sheet) is not None:
        names = [
            name
            for name in workbook.sheet_names
            if normalize_name(name) == normalize_name(configured_name)
        ]
        if not names:
            raise request.build_error(
                ReadProblem.UNKNOWN_SHEET(
                    name=configured_name, choices=workbook.sheet_names, location=source
                ),
                "sheet",
            )
    sheets = [sheet for name in names if (sheet := _open_sheet(workbook, name))]
    if not sheets:
        raise request.build_error(ReadProblem.EMPTY_SHEET(location=source))
    requested_keys = set(
        map(normalize_name, [*(request.requested_columns or ()), *request.sheet_hints])
    )
    match_counts = [
        len(requested_keys & set(map(normalize_name, sheet.header.names))) for sheet in sheets
    ]
    candidates = [
        sheet
        for sheet, count in zip(sheets, match_counts, strict=True)
        if count == max(match_counts)
    ]
    if request.read_all_columns or not max(match_counts):
        # Without matching names, exclude cover and notes sheets by their size.
        largest = max(map(_compute_area, candidates))
        candidates = [sheet for sheet in candidates if _compute_area(sheet) > largest / 4]
    if len(candidates) > 1:
        sheet_names = [quote_text(sheet.cells.name) for sheet in candidates]
        raise request.build_error(
            ReadProblem.AMBIGUOUS_SHEET(
                sheet_names=sheet_names, example=sheet_names[0], location=source
            )
        )
    if len(workbook.sheet_names) > 1:
        request.sheet = candidates[0].cells.name
        request.notes.append(
            ReadNote.SELECTED_SHEET(
                name=candidates[0].cells.name, sheet_count=len(workbook.sheet_names)
            )
        )
    return candidates[0]


def _compute_area(sheet: _Sheet) -> int:
    return sheet.cells.height * sheet.cells.width


def _open_sheet(workbook: CalamineWorkbook, name: str) -> _Sheet | None:
    try:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = cells.merged_cell_ranges or []
    except MergedCellsNotSupported:
        cells, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    head_rows = [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in cells.to_python(nrows=HEAD_ROWS)
    ]
    header = find_header(head_rows)
    return _Sheet(cells, head_rows, header, merged) if header else None


def _fill_merged_cells(rows: list[list[Any]], sheet: _Sheet, markup: Markup) -> int:
    """Copy each vertically merged value from its first row down. Returns the number of copies."""
    first_row, first_column = sheet.cells.start
    filled_count = 0
    for (top, left), (bottom, right) in (*sheet.merged, *markup.merged):
        start, column = top - first_row, left - first_column
        is_in_body = sheet.header.end <= start < len(rows) and 0 <= column < len(rows[0])
        if is_in_body and left == right and rows[start][column] is not None:
            for row in rows[start + 1 : bottom - first_row + 1]:
                row[column] = rows[start][column]
                filled_count += 1
    return filled_count
