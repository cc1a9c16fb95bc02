"""Collects and types optional columns separately, so that they cannot affect required ones."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import pyarrow as pa

from plainfit.data.chunks import Chunk, encode_chunk
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.inference.column_profile import ColumnProfile
from plainfit.data.inference.type_inference import infer_column_type
from plainfit.data.optional.selection import exceeds_text_limits
from plainfit.data.request import Batch


class OptionalChunks:
    """A column is dropped if any batch lacks it, or if it cannot be typed in a single pass."""

    def __init__(self, context: ReadContext) -> None:
        self._context, self._optional = context, context.request.optional
        self._chunks: dict[str, list[Chunk]] = defaultdict(list)
        self._distinct_values: dict[str, pa.Array] = {}

    def encode_batch(self, batch: Batch) -> dict[str, Chunk]:
        """Thread-safe."""
        context, chunks = self._context, {}
        for name, cells in batch.optional_columns.items():
            use_fast_path = batch.span.unit == "line" and not self._is_text(name)
            with suppress(Exception):  # no failure of an optional column may fail the read
                chunks[name] = encode_chunk(
                    cells, context.dataset, context.store, use_fast_path, batch.assume_decimal_point
                )
        return chunks

    def append_batch(self, chunks: Mapping[str, Chunk], row_count: int) -> None:
        optional = self._optional
        for name in {*(optional.selected or ()), *optional.derive_inputs} - optional.dropped_names:
            chunk = chunks.get(name)
            if chunk and chunk.row_count == row_count and self._track_distinct_values(name, chunk):
                self._chunks[name].append(chunk)
            else:
                optional.dropped_names |= {name}
                self._chunks.pop(name, None)
                self._distinct_values.pop(name, None)

    def infer_types(self) -> dict[str, TypedColumn]:
        """One column at a time, which bounds the memory that text columns need."""
        columns = {}
        self._distinct_values.clear()
        while self._chunks:
            name, chunks = self._chunks.popitem()
            with suppress(Exception):
                columns[name] = infer_column_type(name, ColumnProfile(chunks), self._context)
        return columns

    def _is_text(self, name: str) -> bool:
        return (self._optional.selected or {}).get(name) == "text"

    def _track_distinct_values(self, name: str, chunk: Chunk) -> bool:
        """Whether the column is still within the limits for text."""
        if not (chunk.distinct_strings and self._is_text(name)):
            return True
        values = chunk.distinct_strings()
        if name in self._distinct_values:
            values = pa.concat_arrays([self._distinct_values[name], values]).unique()
        self._distinct_values[name] = values
        return not exceeds_text_limits(values)
