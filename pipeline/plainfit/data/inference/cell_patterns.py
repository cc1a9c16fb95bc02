"""Groups cells by digit pattern: `$1,204.50` has the pattern `$9,999.99`.

A million numbers or dates have only a few patterns. Each pattern is parsed once, in Python,
which gives the byte offsets of its fields. A zero that starts a run of digits stays 0.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from plainfit.data import arrow_conversion

# No number or date is longer, so longer cells are classified as text without parsing.
MAX_VALUE_LENGTH = 80


def compute_pattern(text: str) -> str:
    return re.sub(r"[1-9]|(?<=[0-9])0", "9", text)


def encode_patterns(text: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Vectorized `compute_pattern`: the pattern index of each cell, and the distinct patterns."""
    offsets, text_bytes = arrow_conversion.get_text_buffers(text)
    is_digit = text_bytes - np.uint8(ord("0")) < 10
    follows_digit = np.append(False, is_digit)
    follows_digit[offsets] = False
    is_masked = is_digit & (follows_digit[:-1] | (text_bytes != ord("0")))
    masked = np.where(is_masked, np.uint8(ord("9")), text_bytes)
    codes, patterns = arrow_conversion.encode_dictionary(
        arrow_conversion.from_text_buffers(offsets, masked)
    )
    return codes, patterns.to_pylist()


def group_by_pattern(text: pa.Array) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each pattern, the indices of its cells, and their bytes as the rows of a matrix."""
    offsets, text_bytes = arrow_conversion.get_text_buffers(text)
    codes, patterns = encode_patterns(text)
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())
    for pattern, cell_indices in zip(patterns, groups, strict=False):
        windows = np.lib.stride_tricks.sliding_window_view(text_bytes, len(pattern.encode()))
        yield pattern, cell_indices, windows[offsets[cell_indices]]


def get_byte_range(match: re.Match[str], group: str) -> range:
    start, end = (len(match.string[:i].encode()) for i in match.span(group))
    return range(start, end)
