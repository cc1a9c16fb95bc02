"""Builds batches from the rows below the header of a text file or sheet, without non-data rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.data.cells import Cells
from plainfit.data.cleaning.header import Header, Row, is_number_or_date
from plainfit.data.cleaning.non_data_rows import find_non_data_rows
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.request import Batch, ReadRequest, RowSpan


@dataclass(frozen=True, slots=True)
class TableLayout:
    names: Sequence[str]
    column_indices: Mapping[str, int]
    request: ReadRequest

    @staticmethod
    def from_header(
        header: Header, head_rows: Sequence[Row], span: RowSpan, request: ReadRequest
    ) -> "TableLayout":
        """`head_rows` are the first rows of the source, and `span` is their location."""
        header_row = span.format_row(header.start)
        if preamble_row_count := sum(any(map(str.strip, row)) for row in head_rows[: header.start]):
            request.notes.append(
                ReadNote.SKIPPED_PREAMBLE(
                    count=preamble_row_count, unit=span.unit, row=header_row, source=span.source
                )
            )
        if header.name_row_count > 1:
            request.notes.append(
                ReadNote.TWO_ROW_HEADER(unit=span.unit, row=header_row, source=span.source)
            )
        if description_row_count := header.end - header.start - header.name_row_count:
            request.notes.append(
                ReadNote.SKIPPED_DESCRIPTIONS(
                    count=description_row_count, unit=span.unit, row=header_row, source=span.source
                )
            )
        unnamed_indices = [position for position, name in enumerate(header.names) if not name]
        body = head_rows[header.end :]
        if unnamed_count := sum(
            any("".join(row[i : i + 1]).strip() for row in body) for i in unnamed_indices
        ):
            request.notes.append(ReadNote.UNNAMED_COLUMNS(count=unnamed_count))
        column_indices = request.resolve_columns(header.names, span.source)
        is_unmatched = request.requested_columns and not (
            column_indices or request.partition_values or request.column_problems
        )
        if is_unmatched and any(map(is_number_or_date, header.names)):
            # Later errors would otherwise suggest these data cells as column names.
            raise request.build_error(
                ReadProblem.HEADER_IS_DATA(
                    row=header_row,
                    source=span.source,
                    cells=header.names,
                    location=span.format_location(header.start),
                )
            )
        return TableLayout(header.names, column_indices, request)

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def named_width(self) -> int:
        return max(position for position, name in enumerate(self.names, 1) if name)

    def build_batch(self, columns: Sequence[Cells], span: RowSpan, is_last: bool) -> Batch:
        non_data_rows, notes = find_non_data_rows(columns, self.names, len(span), is_last)
        skipped = {
            row_kind: np.asarray(span.numbers)[rows] for row_kind, rows in non_data_rows.items()
        }
        if non_data_rows:
            data_rows = np.delete(
                np.arange(len(span)), np.concatenate(list(non_data_rows.values()))
            )
            columns, span = [cells.take(data_rows) for cells in columns], span.take(data_rows)
        requested_columns = {
            name: columns[position] for name, position in self.column_indices.items()
        }
        request, optional = self.request, {}
        if len(span):
            optional = request.optional.load_batch(self.names, columns.__getitem__, request.dataset)
        return Batch(
            span, requested_columns, columns, notes, skipped, True, optional_columns=optional
        )
