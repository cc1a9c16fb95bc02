"""Widens float32 and float16 to their shortest decimal values: 0.2, not 0.200000003."""

import numpy as np

# For each float32 exponent, the decimals of the finest grid that is coarser than the floats are.
# At most one point of that grid rounds to a given float.
_DECIMALS = np.ceil((150 - np.arange(256)) * np.log10(2)) - 1
# Powers of ten are exact up to 1e22. NaN marks the exponents that need others.
_SCALES = np.array([float(10 ** int(n)) if 0 <= n <= 22 else np.nan for n in _DECIMALS])


def widen_floats(values: np.ndarray) -> np.ndarray:
    """`values` as float64. One with no short decimal form keeps its binary value."""
    if values.dtype != np.float32:
        return _widen_through_text(values)
    scales = _SCALES.take((values.view(np.int32) >> 23) & 0xFF)
    rounded = np.rint(values * scales) / scales
    widened = np.where(rounded.astype(np.float32) == values, rounded, values)
    if (is_unscaled := np.isnan(scales)).any():
        is_unscaled &= np.isfinite(values) & (values != 0)
        widened[is_unscaled] = _widen_through_text(values[is_unscaled])
    return widened


def _widen_through_text(values: np.ndarray) -> np.ndarray:
    distinct, indices = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(np.float64)[indices]
