"""Delimited text files. Arrow parses regular blocks, and the csv module irregular ones."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from plainfit.core.messages import CodedMessage
from plainfit.data import arrow_conversion, limits
from plainfit.data.cells import Cells
from plainfit.data.cleaning.data_rows import TableLayout
from plainfit.data.cleaning.header import HEAD_ROWS, find_header
from plainfit.data.cleaning.non_data_rows import is_note
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.text_lines import count_lines, read_line_blocks
from plainfit.data.request import Batch, Job, ReadRequest, RowSpan

# In order of preference: a comma is the likeliest to be part of a value.
_DELIMITERS = "\t;|,"
_MIN_BLOCK_BYTES = 2**16
_HEAD_BYTES = 2**20
csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))


@dataclass(frozen=True, slots=True)
class _FileLayout:
    table: TableLayout
    delimiter: str
    field_count: int  # the most frequent number of fields in a line
    assume_decimal_point: bool


def read_file(path: Path, source: str, request: ReadRequest) -> Iterator[Job]:
    blocks = read_line_blocks(path, source, request)
    first_block = next(blocks, b"")
    if (
        b"\0\0" in first_block[:1024].lstrip(b"\0")
        or first_block[:1024].count(b"\0") > len(first_block[:1024]) / 4
    ):
        raise request.build_error(ReadProblem.FILE_NOT_TEXT(location=source))
    layout, line_offset = _detect_layout(first_block, source, request)
    body = first_block.split(b"\n", line_offset)[-1]
    for block, is_last in _align_to_records(chain([body], blocks), layout.delimiter):
        line_count = count_lines(block)
        span = RowSpan(source, range(line_offset + 1, line_offset + 1 + line_count), "line")
        yield partial(_parse_batch, block, span, is_last, layout, request)
        line_offset += line_count


def _detect_layout(block: bytes, source: str, request: ReadRequest) -> tuple[_FileLayout, int]:
    """The layout of the file, and the number of lines above its data."""
    head_text = block[: block.find(b"\n", _HEAD_BYTES) + 1 or None].decode()
    declaration = re.match(r'"?sep=(.)"?\W*\n', head_text, re.IGNORECASE)
    delimiter = request.dataset.delimiter or (
        declaration[1] if declaration else _detect_delimiter(head_text)
    )
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise request.build_error(ReadProblem.INVALID_DELIMITER(delimiter=delimiter), "delimiter")
    request.delimiters.add(delimiter)
    records = list(islice(_parse_records(head_text, delimiter), HEAD_ROWS))
    rows = [row for row, _ in records]
    if declaration:
        rows[0] = []
    request.check_width(max(map(len, rows), default=0), source)
    header = find_header(rows)
    if header is None:
        raise request.build_error(ReadProblem.EMPTY_FILE(location=source))
    body = [row for row in rows[header.end :] if len(row) > 1]
    field_count = Counter(map(len, body)).most_common(1)[0][0] if body else len(header.names)
    if _has_row_names(head_text, header.names, body):
        header = replace(header, names=["", *header.names])
    span = RowSpan(source, np.array([end for _, end in records]), "line")
    table_layout = TableLayout.from_header(header, rows, span, request)
    # In a comma-delimited file, only a quoted number can have a decimal comma.
    assume_decimal_point = delimiter == "," and not re.search(
        r"\d,\d", " ".join(map(" ".join, body))
    )
    return _FileLayout(table_layout, delimiter, field_count, assume_decimal_point), records[
        header.end - 1
    ][1]


def _detect_delimiter(head_text: str) -> str:
    """The delimiter that splits the most lines into the same number of fields."""

    def score_delimiter(delimiter: str) -> float:
        rows = [row for row, _ in islice(_parse_records(head_text, delimiter), HEAD_ROWS) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # Unevenly split lines get a partial score, so that they are reported as ragged.
        return (max(widths.values(), default=0) + widths.total()) / (2 * len(rows) or 1)

    scores = {
        delimiter: score_delimiter(delimiter) for delimiter in _DELIMITERS if delimiter in head_text
    }
    best = max(scores, key=scores.__getitem__, default=",")
    return " " if scores.get(best, 0) < 0.25 and score_delimiter(" ") > 0.99 else best


def _has_row_names(head_text: str, names: list[str], body: list[list[str]]) -> bool:
    """R's `write.table` starts each line with a quoted name that the header has no field for."""
    has_extra_field = all(len(row) == len(names) + 1 for row in body) and any(
        row[-1] for row in body
    )
    return has_extra_field and all(line.startswith('"') for line in head_text.split("\n", 3)[:-1])


def _parse_records(text: str, delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each record, and the line that it ends on."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((row, reader.line_num) for row in reader)


def _align_to_records(blocks: Iterator[bytes], delimiter: str) -> Iterator[tuple[bytes, bool]]:
    """Blocks that end outside quotes, and whether each is the last. A footer is not split."""
    non_delimiter = rb"[^%s\n]" % re.escape(delimiter.encode())
    balanced_quotes = re.compile(rb'(?:[^"]++|(?<=%s)(?<! )"|"(?:[^"]++|"")*+")*+' % non_delimiter)
    pending = next(blocks)
    for block in blocks:
        has_odd_quotes = b'"' in pending and pending.count(b'"') % 2
        unclosed_length = (
            len(pending) - match.end()
            if has_odd_quotes and (match := balanced_quotes.match(pending))
            else 0
        )
        if (
            0 < unclosed_length <= limits.QUOTED_BYTES + 1
            or len(block) < _MIN_BLOCK_BYTES
            or not pending
        ):
            pending += block
        else:
            yield pending, False
            pending = block
    if pending:
        yield pending, True


def _parse_batch(
    block: bytes, span: RowSpan, is_last: bool, layout: _FileLayout, request: ReadRequest
) -> Batch:
    ragged: dict[int, int] = {}
    last_number = span.numbers[-1]
    columns = _split_regular(block, len(span), layout)
    if columns is None:
        columns, span, ragged = _split_irregular(block, span, layout, request)
    batch = layout.table.build_batch([Cells(text=column) for column in columns], span, is_last)
    data_line_numbers = set(batch.span.numbers) if ragged else set()
    for row, field_count in ragged.items():
        if span.numbers[row] in data_line_numbers:
            raise request.build_error(
                ReadProblem.RAGGED_ROW(
                    row=span.format_row(row),
                    count=field_count,
                    width=layout.table.width,
                    delimiter=layout.delimiter,
                    location=span.format_location(row),
                )
            )
    notes = list(batch.notes)
    if is_last and len(batch.span) and batch.span.numbers[-1] == last_number:
        last_line = block[block.rfind(b"\n", 0, -1) + 1 : -1].decode()
        notes += _check_last_row(last_line, columns[-1], span, layout, request)
    return replace(batch, notes=notes, assume_decimal_point=layout.assume_decimal_point)


def _check_last_row(
    line: str, last_column: pa.Array, span: RowSpan, layout: _FileLayout, request: ReadRequest
) -> list[CodedMessage]:
    """The note on a file that may be truncated in `line`, the last line of `span`."""
    # An unclosed quote makes the following empty line part of the same record.
    if len(list(_parse_records(f"{line}\n\n", layout.delimiter))) == 1:
        raise request.build_error(
            ReadProblem.UNCLOSED_FINAL_QUOTE(
                row=span.format_row(-1), location=span.format_location(-1)
            )
        )
    is_unterminated = request.text_files[span.source].lacks_final_line_end
    if not is_unterminated or line.endswith('"') or not _is_possibly_truncated(last_column):
        return []
    return [
        ReadNote.POSSIBLY_TRUNCATED(
            source=span.source, row=span.format_row(-1), name=layout.table.names[-1]
        )
    ]


def _is_possibly_truncated(column: pa.Array) -> bool:
    """Whether the last cell could be a prefix of a cell like those above it."""
    *above, last = (cell or "" for cell in column[-HEAD_ROWS:].to_pylist())
    if not last:
        return 10 * above.count("") < len(above)
    if not any(map(str.isdigit, last)):
        return last not in above and any(cell.startswith(last) for cell in above)
    # Digits lost after the sixth decimal change no result.
    is_precise = re.search(r"[.,]\d{6,}$", last)
    return not is_precise and 10 * sum(len(cell) > len(last) for cell in above) > len(above)


def _split_regular(block: bytes, line_count: int, layout: _FileLayout) -> list[pa.Array] | None:
    """The columns, if each line is one record with `layout.field_count` fields; else None."""
    width, padded_quote = layout.table.width, layout.delimiter.encode() + b' "'
    if (
        layout.delimiter == " "
        or layout.field_count < width
        or (b'"' in block and padded_quote in block)
    ):
        return None
    names = [str(position) for position in range(layout.field_count)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(block),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", " "],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    if len(table) != line_count or any(extra.null_count < line_count for extra in columns[width:]):
        return None
    return columns[:width]


def _split_irregular(
    block: bytes, span: RowSpan, layout: _FileLayout, request: ReadRequest
) -> tuple[list[pa.Array], RowSpan, dict[int, int]]:
    """The columns, the line of each row, and the number of fields in each row that has too
    many or too few."""
    text, width = block.decode(), layout.table.width
    lines = text.split("\n")
    rows: list[list[str]] = []
    starts, ragged, start = [], {}, 0
    for row, end in _parse_records(text, layout.delimiter):
        if end - start > 1:
            _check_quotes(row, lines[start:end], span.take(slice(start, end)), layout, request)
        if len(row) != width:
            if len(row) < layout.table.named_width or any(map(str.strip, row[width:])):
                ragged[len(rows)] = len(row)
                # A note is one cell, even if it contains delimiters.
                row = [" ".join(row)] if row and is_note(row[0]) else row
            row = row[:width] + [""] * (width - len(row))
        rows.append(row)
        starts.append(start)
        start = end
    columns = [arrow_conversion.build_string_array(column) for column in zip(*rows, strict=True)]
    return columns, span.take(np.array(starts)), ragged


def _check_quotes(
    row: list[str], lines: list[str], span: RowSpan, layout: _FileLayout, request: ReadRequest
) -> None:
    """`row` is a record that spans several `lines`, located at `span`."""
    if any("\n" in cell and len(cell.encode()) > limits.QUOTED_BYTES for cell in row):
        raise request.build_error(
            ReadProblem.QUOTED_CELL_TOO_LONG(
                row=span.format_row(0),
                megabytes=limits.QUOTED_BYTES // 2**20,
                location=span.format_location(0),
            )
        )
    try:
        list(csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise request.build_error(
            ReadProblem.UNCLOSED_QUOTE(row=span.format_row(0), location=span.format_location(0))
        ) from None
