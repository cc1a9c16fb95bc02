"""The rows of a Stata file. pandas reads them ten times as fast as ReadStat, and in blocks."""

import struct
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from plainfit.data.cells import Cells
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.dataframe import convert_series
from plainfit.data.readers.time_formats import convert_times
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan


def generate_stata_jobs(
    path: Path, source: str, source_names: Mapping[str, str], metadata: Any, request: ReadRequest
) -> Iterator[Job]:
    """`metadata` is the file's ReadStat metadata."""
    start, header_names, formats = 1, metadata.column_names, metadata.original_variable_types
    try:
        with pd.read_stata(
            path, convert_dates=False, convert_categoricals=False, chunksize=BLOCK_ROWS
        ) as blocks:
            for rows in blocks:
                cells = {
                    name: _build_cells(rows[header_name], formats[header_name])
                    for name, header_name in source_names.items()
                }
                load_cells = partial(_load_cells, rows, metadata)
                optional = request.optional.load_batch(header_names, load_cells, request.dataset)
                span = RowSpan(source, range(start, start + len(rows)))
                yield partial(Batch, span, cells, optional_columns=optional)
                start += len(rows)
    except (ValueError, struct.error) as error:
        raise request.build_error(
            ReadProblem.STATA_FILE_UNREADABLE(error=error, location=source)
        ) from None
    if start <= metadata.number_rows:
        raise request.build_error(ReadProblem.TRUNCATED_FILE(location=source))


def _load_cells(rows: pd.DataFrame, metadata: Any, index: int) -> Cells:
    header_name = metadata.column_names[index]
    return _build_cells(rows[header_name], metadata.original_variable_types[header_name])


def _build_cells(series: pd.Series, display_format: str | None) -> Cells:
    return convert_times(convert_series(series), display_format, ".dta")
