"""Converts between NumPy and Arrow through buffers, since Arrow's converters import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def get_validity_mask(array: pa.Array) -> np.ndarray:
    if not array.null_count:
        return np.ones(len(array), bool)
    return _unpack_bits(array, 0)


def to_boolean_mask(array: pa.Array) -> np.ndarray:
    """Booleans, with false for null."""
    return _unpack_bits(array, 1) & get_validity_mask(array)


def to_numpy(array: pa.Array, dtype: type, fill_value: float) -> np.ndarray:
    """The stored values of a fixed-width array, which must be laid out as `dtype`."""
    values: np.ndarray = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))
    values = values[array.offset :]
    return np.where(get_validity_mask(array), values, fill_value) if array.null_count else values


def from_numpy(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    data = (
        _pack_bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    )
    arrow_type = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(arrow_type, len(values), [_pack_bits(valid), data])


def get_text_buffers(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of the strings, including the end offset, and their UTF-8 bytes."""
    _, offset_buffer, data = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, text.offset + len(text) + 1)[text.offset :]
    text_bytes = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0] if offsets[0] else offsets, text_bytes


def from_text_buffers(
    offsets: np.ndarray, text_bytes: np.ndarray, valid: np.ndarray | None = None
) -> pa.Array:
    offset_buffer = pa.py_buffer(offsets.astype(np.int32, copy=False))
    buffers = [_pack_bits(valid), offset_buffer, pa.py_buffer(np.ascontiguousarray(text_bytes))]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def build_string_array(items: Sequence[str | None]) -> pa.Array:
    """An Arrow string array, with null for None and for the empty string."""
    encoded = [item.encode(errors="replace") if item else b"" for item in items]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    text_bytes = np.frombuffer(b"".join(encoded), np.uint8)
    return from_text_buffers(np.append(0, lengths.cumsum()), text_bytes, lengths > 0)


def encode_dictionary(text: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each cell's index (-1 for null) into the distinct strings, and those strings."""
    encoded = text.dictionary_encode()
    return to_numpy(encoded.indices, np.int32, -1), encoded.dictionary


def _unpack_bits(array: pa.Array, buffer_index: int) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer_index], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def _pack_bits(bits: np.ndarray | None) -> pa.Buffer | None:
    return None if bits is None else pa.py_buffer(np.packbits(bits, bitorder="little"))
