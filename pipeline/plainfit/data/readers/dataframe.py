"""pandas DataFrames."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from plainfit.data.cells import Cells, from_arrow, from_python
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan


def read_frame(frame: Any, request: ReadRequest) -> Iterator[Job]:
    request.source = "a DataFrame"
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    header_names = [
        " ".join(map(str, t)) if isinstance(t, tuple) else str(t) for t in frame.columns
    ]
    column_indices = request.resolve_columns(header_names, request.source)
    for start in range(0, len(frame), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        load_cells = partial(_load_cells, frame, block)
        columns = {name: load_cells(index) for name, index in column_indices.items()}
        optional = request.optional.load_batch(header_names, load_cells, request.dataset)
        span = RowSpan(request.source, range(1, len(frame) + 1)[block])
        yield partial(Batch, span, columns, optional_columns=optional)


def _load_cells(frame: Any, rows: slice, index: int) -> Cells:
    return convert_series(frame.iloc[:, index].iloc[rows])


def convert_series(series: Any) -> Cells:
    if series.dtype != object:
        try:
            array = pa.chunked_array(pa.array(series)).combine_chunks()
        except pa.ArrowException:
            series = series.astype(object)
        else:
            # Periods and intervals are stored as bare numbers, which would be misread.
            if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
                return from_arrow(array)
    cells = from_python(series.astype(object).where(series.notna(), None).tolist())
    is_ordered = getattr(series.dtype, "ordered", False)
    order = tuple(map(str, series.dtype.categories)) if is_ordered else ()
    return replace(cells, category_order=order)
