"""Cells stored until the whole source has been read, with plain numbers already converted."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.config.schema import Dataset
from plainfit.core.table import Block, BlockStore
from plainfit.data import arrow_conversion, limits
from plainfit.data.cells import EXACT_INTEGER_LIMIT, Cells, ValueKind
from plainfit.data.cleaning import missing_values
from plainfit.data.inference.cell_patterns import compute_pattern
from plainfit.data.inference.number_parsing import parse_number_format

ArrayLoader = Callable[[], np.ndarray]
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FULL_WIDTH_NUMBER = r"^[ -@\x{FF01}-\x{FF20}]*[０-９][ -@\x{FF01}-\x{FF20}]*$"


def store_array(array: np.ndarray, store: BlockStore) -> ArrayLoader:
    part = store.add_block(Block(array, {}))
    return lambda: part().rows


@dataclass(slots=True)
class Chunk:
    """Typed cells are in `values`. Text cells are `codes` into `distinct_strings`."""

    row_count: int
    kind: ValueKind = "number"
    values: ArrayLoader | None = None
    typed_count: int = 0
    codes: ArrayLoader | None = None
    distinct_strings: Callable[[], pa.Array] | None = None
    # If `values` were parsed from text, which is discarded: its decimal separator, or "" for none.
    fast_path_separator: str | None = None
    # Counts of the cells converted to missing so far.
    missing_counts: Counter[str] = field(default_factory=Counter)
    declared_missing_count: int = 0
    infinite_count: int = 0
    has_huge_values: bool = False
    time_zone: str = ""
    utc_values: ArrayLoader | None = None
    category_order: tuple[str, ...] = ()

    def load_text(self) -> tuple[np.ndarray, pa.Array]:
        assert self.codes and self.distinct_strings
        return self.codes(), self.distinct_strings()

    def mask_missing_values(
        self, values: np.ndarray, missing_markers: Collection[str]
    ) -> np.ndarray:
        """Replace infinities and `missing_markers` in `values` with NaN, and count them."""
        if (np.abs(values) >= limits.PLACEHOLDER_MAGNITUDE).any():
            self.has_huge_values, is_infinite = True, np.isinf(values)
            self.infinite_count += int(is_infinite.sum())
            values = np.where(is_infinite, np.nan, values)
        for marker in missing_markers:
            with suppress(ValueError):
                is_declared = values == float(marker)
                self.declared_missing_count += int(is_declared.sum())
                values = np.where(is_declared, np.nan, values)
        return values


def encode_chunk(
    cells: Cells,
    dataset: Dataset,
    store: BlockStore,
    use_fast_path: bool = False,
    assume_decimal_point: bool = False,
) -> Chunk:
    """`use_fast_path` discards numeric text, so it needs a source that can be read again."""
    values, text = cells.values, cells.text
    chunk = Chunk(
        len(cells), cells.kind, time_zone=cells.time_zone, category_order=cells.category_order
    )
    if cells.utc_values is not None:
        chunk.utc_values = store_array(cells.utc_values, store)
    if text is not None and dataset.missing:
        normalized = pc.utf8_lower(pc.utf8_trim_whitespace(text))
        is_declared = _match_strings(
            normalized, [marker.strip().lower() for marker in dataset.missing]
        )
        chunk.declared_missing_count, text = int(is_declared.sum()), _set_nulls(text, is_declared)
    if text is not None and text.null_count == len(text):
        text = None
    if text is not None and use_fast_path:
        values = _parse_plain_numbers(text, chunk, dataset.decimal, assume_decimal_point)
        text = text if values is None else None
    if values is not None:
        values = chunk.mask_missing_values(
            values, (dataset.missing or ()) if cells.kind == "number" else ()
        )
        chunk.typed_count = len(values) - int(np.count_nonzero(np.isnan(values)))
        chunk.values = store_array(values, store)
    if text is not None:
        codes, distinct_strings = arrow_conversion.encode_dictionary(text)
        offsets, text_bytes = (
            store_array(buffer, store)
            for buffer in arrow_conversion.get_text_buffers(_normalize_full_width(distinct_strings))
        )
        chunk.codes = store_array(codes, store)
        chunk.distinct_strings = lambda: arrow_conversion.from_text_buffers(offsets(), text_bytes())
    return chunk


def _parse_plain_numbers(
    text: pa.Array, chunk: Chunk, decimal: str | None, assume_decimal_point: bool
) -> np.ndarray | None:
    """The values, if every cell is a missing-value marker or an unambiguous plain number."""
    offsets, text_bytes = arrow_conversion.get_text_buffers(text)
    first_cell = text[int(arrow_conversion.get_validity_mask(text).argmax())].as_py()
    if not len(text_bytes) or not (
        missing_values.is_missing_marker(first_cell)
        or parse_number_format(compute_pattern(first_cell))
    ):
        return None
    separators = [separator for separator in ".," if (text_bytes == ord(separator)).any()]
    separator = separators[0] if separators else ""
    if len(separators) > 1 or (
        separator and not _is_decimal_separator(separator, text, decimal, assume_decimal_point)
    ):
        return None
    leading_zero_offsets = offsets[:-1][
        (text_bytes.take(offsets[:-1], mode="clip") == ord("0")) & (np.diff(offsets) > 1)
    ]
    if (text_bytes[leading_zero_offsets + 1] - np.uint8(ord("0")) < 10).any():
        return None
    if separator == ",":
        normalized_bytes = np.where(text_bytes == ord(","), np.uint8(ord(".")), text_bytes)
        text = arrow_conversion.from_text_buffers(
            offsets, normalized_bytes, arrow_conversion.get_validity_mask(text)
        )
    missing_cells: list[str] = []
    values = _cast_to_floats(text) if text_bytes.max() <= ord("9") else None
    if values is None:
        is_missing = _match_strings(text, missing_values.ALL_MARKERS)
        missing_cells = text.filter(arrow_conversion.from_numpy(is_missing)).to_pylist()
        values = _cast_to_floats(_set_nulls(text, is_missing))
    if values is None or np.fmax.reduce(np.abs(values)) >= EXACT_INTEGER_LIMIT:
        return None
    chunk.fast_path_separator, chunk.missing_counts = separator, Counter(missing_cells)
    return values


def _is_decimal_separator(
    separator: str, text: pa.Array, decimal: str | None, assume_decimal_point: bool
) -> bool:
    if decimal:
        return separator == decimal
    has_three_digit_integer = False
    for cell in text[:50].to_pylist():
        if number_format := parse_number_format(compute_pattern(cell or "")):
            if number_format.decimal_separators == {separator}:
                return True
            has_three_digit_integer |= number_format.is_three_digit_integer
    return assume_decimal_point and separator == "." and not has_three_digit_integer


def _cast_to_floats(text: pa.Array) -> np.ndarray | None:
    try:
        return arrow_conversion.to_numpy(text.cast(pa.float64()), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def _match_strings(text: pa.Array, strings: Collection[str]) -> np.ndarray:
    return arrow_conversion.to_boolean_mask(
        pc.is_in(text, arrow_conversion.build_string_array(list(strings)), skip_nulls=True)
    )


def _set_nulls(text: pa.Array, mask: np.ndarray) -> pa.Array:
    return arrow_conversion.from_text_buffers(
        *arrow_conversion.get_text_buffers(text), arrow_conversion.get_validity_mask(text) & ~mask
    )


def _normalize_full_width(distinct_strings: pa.Array) -> pa.Array:
    """Replace the full-width characters of East Asian numbers with ASCII."""
    if arrow_conversion.get_text_buffers(distinct_strings)[1].max(initial=0) < 0xEF:
        return distinct_strings
    full_width_mask = arrow_conversion.to_boolean_mask(
        pc.match_substring_regex(distinct_strings, _FULL_WIDTH_NUMBER)
    )
    pairs = zip(distinct_strings.to_pylist(), full_width_mask, strict=True)
    return arrow_conversion.build_string_array(
        [text.translate(_FULL_WIDTH) if is_full_width else text for text, is_full_width in pairs]
    )
