"""Write the input rows and their predictions as CSV, preserving each cell's source text."""

from collections.abc import Collection, Iterable, Mapping
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage
from plainfit.core.spreadsheet_text import escape_formula
from plainfit.core.table import Column
from plainfit.data import arrow_conversion
from plainfit.data.cells import Cells
from plainfit.data.readers.registry import generate_jobs
from plainfit.data.request import ReadRequest
from plainfit.prediction.message_codes import PredictionNote

RENAMED_INPUT_FORMAT = "{}_input"


class SourceTextReader:
    """Reads the source a second time as text, in batches aligned with the typed blocks."""

    def __init__(self, name: str, dataset: Dataset) -> None:
        self._request = ReadRequest(name, dataset, (), read_all_columns=True)
        self._batches = (job() for job in generate_jobs(self._request))
        self._buffer: dict[str, pa.Array] = {}

    def read_rows(self, row_count: int) -> dict[str, pa.Array]:
        while max(map(len, self._buffer.values()), default=0) < row_count:
            for name, cells in next(self._batches).columns.items():
                buffered = [self._buffer[name]] if name in self._buffer else []
                self._buffer[name] = pa.concat_arrays([*buffered, _format_cells(cells)])
        columns = {name: text[:row_count] for name, text in self._buffer.items()}
        self._buffer = {name: text[row_count:] for name, text in self._buffer.items()}
        return columns

    def build_notes(self, output_names: Collection[str]) -> list[CodedMessage]:
        conflicting = [name for name in self._buffer if name in output_names]
        notes = [
            PredictionNote.RENAMED_INPUT(name=name, new_name=RENAMED_INPUT_FORMAT.format(name))
            for name in conflicting
        ]
        if omitted := [name for name in self._request.header if name not in self._buffer]:
            notes.append(PredictionNote.DUPLICATE_INPUTS(names=omitted))
        return notes


def write_rows(
    stream: TextIO,
    inputs: Mapping[str, pa.Array],
    outputs: Mapping[str, np.ndarray | pa.Array],
    with_header: bool,
) -> None:
    if with_header:
        names = [*(RENAMED_INPUT_FORMAT.format(n) if n in outputs else n for n in inputs), *outputs]
        stream.write(
            ",".join(_quote_cells(arrow_conversion.build_string_array(names)).to_pylist()) + "\n"
        )
    columns = [_quote_cells(text) for text in inputs.values()]
    for values in outputs.values():
        if isinstance(values, pa.Array):
            columns.append(_quote_cells(values))
        elif values.dtype.kind == "U":
            columns.append(_quote_cells(arrow_conversion.build_string_array(values.tolist())))
        else:
            columns.append(_format_numbers(values))
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    stream.write("\n".join(lines.to_pylist()) + "\n")


def format_text_values(texts: Iterable[str]) -> pa.Array:
    return arrow_conversion.build_string_array(list(map(escape_formula, texts)))


def format_values(column: Column, values: np.ndarray) -> pa.Array:
    """Format the stored `values` of `column`. Text values must not be missing."""
    if column.kind == "text":
        codes, indices = np.unique(values, return_inverse=True)
        texts = format_text_values(map(column.format_level, codes))
        return texts.take(arrow_conversion.from_numpy(indices))
    if column.kind == "date":
        days, indices = np.unique(values, return_inverse=True)
        dates = [None if np.isnan(day) else column.format_level(day) for day in days]
        return arrow_conversion.build_string_array(dates).take(arrow_conversion.from_numpy(indices))
    return _format_numbers(values)


def _format_cells(cells: Cells) -> pa.Array:
    if cells.values is None:
        return cells.text
    typed = format_values(Column("", "date" if cells.kind == "date" else "number"), cells.values)
    return typed if cells.text is None else pc.coalesce(typed, cells.text)


def _format_numbers(values: np.ndarray) -> pa.Array:
    """Return the shortest round-trip text. Integers have no exponent, which preserves ids."""
    is_integer = (values == np.rint(values)) & (np.abs(values) < 2**53)
    integers = arrow_conversion.from_numpy(
        np.where(is_integer, values, 0).astype(np.int64), is_integer
    )
    floats = arrow_conversion.from_numpy(values, ~np.isnan(values) & ~is_integer)
    return pc.coalesce(integers.cast(pa.string()), floats.cast(pa.string()))


def _quote_cells(text: pa.Array) -> pa.Array:
    if not np.isin(arrow_conversion.get_text_buffers(text)[1], list(b'",\r\n')).any():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '[",\r\n]'), quoted, text)
