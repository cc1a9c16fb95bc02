"""Parquet files, a block at a time."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from plainfit.data.cells import Cells, from_arrow
from plainfit.data.optional.selection import SAMPLE_ROWS
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan


def read_file(
    path: Path, source: str, request: ReadRequest, row_groups: Sequence[int] | None = None
) -> Iterator[Job]:
    try:
        # With buffering, memory use does not depend on the size of a row group.
        with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            header_names = file.schema_arrow.names
            # pandas stores an unnamed index under a generated name.
            names = [
                "" if header_name.startswith("__index_level_") else header_name
                for header_name in header_names
            ]
            source_names = {
                name: header_names[i] for name, i in request.resolve_columns(names, source).items()
            }
            optional_batches = _read_optional_columns(file, names, request, row_groups)
            start = 1
            for rows in file.iter_batches(
                BLOCK_ROWS, row_groups, sorted(set(source_names.values()))
            ):
                span = RowSpan(source, range(start, start + len(rows)))
                yield partial(_build_batch, rows, source_names, span, next(optional_batches, {}))
                start += len(rows)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowCapacityError) as error:
        raise request.build_error(
            ReadProblem.DAMAGED_PARQUET(error=error, location=source)
        ) from None


def _read_optional_columns(
    file: ParquetFile, names: Sequence[str], request: ReadRequest, row_groups: Sequence[int] | None
) -> Iterator[dict[str, Cells]]:
    """Decodes separately from the required columns, so that an error only ends this iterator."""
    optional, header_names = request.optional, file.schema_arrow.names

    def load_cells(rows: pa.RecordBatch, index: int) -> Cells:
        return from_arrow(rows[header_names[index]])

    def load_sample(index: int) -> Cells:
        return load_cells(
            next(file.iter_batches(SAMPLE_ROWS, row_groups, [header_names[index]])), index
        )

    optional.select_columns(names, load_sample, request.dataset)
    if indices := optional.locate_columns(names):
        selected_names = sorted({header_names[index] for index in indices.values()})
        with suppress(pa.ArrowException, OSError):
            for rows in file.iter_batches(BLOCK_ROWS, row_groups, selected_names):
                yield optional.load_columns(indices, partial(load_cells, rows))


def _build_batch(
    rows: pa.RecordBatch, source_names: dict[str, str], span: RowSpan, optional: dict[str, Cells]
) -> Batch:
    columns = {name: from_arrow(rows[header_name]) for name, header_name in source_names.items()}
    return Batch(span, columns, optional_columns=optional)
