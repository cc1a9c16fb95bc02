"""The raw values of one column in one batch, before type inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.core.table import EPOCH
from plainfit.data import arrow_conversion
from plainfit.data.readers.narrow_floats import widen_floats

ValueKind = Literal["number", "date", "duration"]
EXACT_INTEGER_LIMIT = 2**53
_TICKS_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


@dataclass(frozen=True, slots=True)
class Cells:
    """Typed cells are in `values` (NaN elsewhere), and the rest in `text` (null elsewhere).

    Dates and durations are in days. Timestamps are local times in `time_zone`.
    """

    values: np.ndarray | None = None
    text: pa.Array | None = None
    kind: ValueKind = "number"
    time_zone: str = ""
    category_order: tuple[str, ...] = ()  # of an ordered categorical
    utc_values: np.ndarray | None = None  # with `time_zone`: the same instants, in UTC

    def __len__(self) -> int:
        return len(self.text or ()) if self.values is None else len(self.values)

    def get_presence_mask(self) -> np.ndarray:
        if self.values is None:
            return arrow_conversion.get_validity_mask(self.text)
        is_typed = ~np.isnan(self.values)
        return (
            is_typed
            if self.text is None
            else is_typed | arrow_conversion.get_validity_mask(self.text)
        )

    def get_text(self, row: int) -> str:
        """The stripped text of `row`, or "" if it has none."""
        return "" if self.text is None else (self.text[row].as_py() or "").strip()

    def take(self, rows: np.ndarray | slice) -> "Cells":
        values, text = None if self.values is None else self.values[rows], self.text
        if text is not None:
            text = (
                text[rows]
                if isinstance(rows, slice)
                else text.take(arrow_conversion.from_numpy(rows))
            )
        utc_values = None if self.utc_values is None else self.utc_values[rows]
        return replace(self, values=values, text=text, utc_values=utc_values)


def from_arrow(array: pa.Array) -> Cells:
    arrow_type, types = array.type, pa.types
    if types.is_dictionary(arrow_type):
        order = from_arrow(array.dictionary).text if arrow_type.ordered else None
        categories = () if order is None else tuple(order.drop_null().to_pylist())
        return replace(from_arrow(array.dictionary_decode()), category_order=categories)
    if types.is_float32(arrow_type) or types.is_float16(arrow_type):
        dtype = np.float32 if types.is_float32(arrow_type) else np.float16
        return Cells(widen_floats(arrow_conversion.to_numpy(array, dtype, np.nan)))
    if types.is_floating(arrow_type) or types.is_integer(arrow_type):
        values = _to_floats(array)
        is_inexact = types.is_integer(arrow_type) and (np.abs(values) >= EXACT_INTEGER_LIMIT).any()
        return Cells(text=array.cast(pa.string())) if is_inexact else Cells(values)
    if types.is_decimal(arrow_type):
        # A decimal is rounded correctly only when it is cast through a string.
        text = array.cast(pa.string())
        if not arrow_type.scale:
            return Cells(text=text)
        values = _to_floats(text)
        is_rounded = (np.abs(values) >= EXACT_INTEGER_LIMIT).any()
        return from_python(array.to_pylist()) if is_rounded else Cells(values)
    if types.is_timestamp(arrow_type) and arrow_type.tz:
        local = array if arrow_type.tz == "UTC" else pc.local_timestamp(array)
        cells, utc = (
            from_arrow(timestamps.view(pa.timestamp(arrow_type.unit)))
            for timestamps in (local, array)
        )
        return replace(cells, time_zone=arrow_type.tz, utc_values=utc.values)
    if types.is_date(arrow_type):
        return from_arrow(array.cast(pa.timestamp("s")))
    if types.is_timestamp(arrow_type) or types.is_duration(arrow_type):
        days = arrow_conversion.to_numpy(array, np.int64, np.nan) / _TICKS_PER_DAY[arrow_type.unit]
        return Cells(days, kind="date" if types.is_timestamp(arrow_type) else "duration")
    if arrow_type == pa.month_day_nano_interval():
        durations = [v and timedelta(30 * v.months + v.days, v[2] / 1e9) for v in array.to_pylist()]
        return from_python(durations)
    try:
        return Cells(text=array.cast(pa.string()))
    except pa.ArrowException:
        return from_python(array.to_pylist())


def from_python(items: Sequence[Any]) -> Cells:
    """Convert `items` of mixed types, as spreadsheets and SQLite allow."""
    types = set(map(type, items)) - {NoneType}
    if types <= {str}:
        return Cells(text=arrow_conversion.build_string_array(items))
    if types <= {float, int} and (int not in types or _has_exact_magnitudes(items)):
        return Cells(np.array(items, float))
    kinds = {python_type: _get_value_kind(python_type) for python_type in types}
    # A column has one kind of typed value. Other kinds become text, and are parsed later.
    kind: ValueKind = max((k for k in kinds.values() if k), default="number")
    values, text = np.full(len(items), np.nan), [""] * len(items)
    time_zone, offsets = "", np.zeros(len(items))
    for row, item in enumerate(items):
        if item is None:
            continue
        if kinds[type(item)] != kind:
            text[row] = str(item).lower() if isinstance(item, bool | np.bool_) else str(item)
        elif kind != "number":
            values[row] = _to_days(item)
            if isinstance(item, datetime) and (offset := item.utcoffset()) is not None:
                time_zone, offsets[row] = time_zone or str(item.tzinfo), _to_days(offset)
        elif abs(value := float(item)) >= EXACT_INTEGER_LIMIT and _is_exact_integer(item):
            text[row] = f"{Decimal(int(item)):f}"
        else:
            values[row] = float(str(item)) if isinstance(item, np.float32) else value
    cells = Cells(values, arrow_conversion.build_string_array(text) if any(text) else None, kind)
    return replace(cells, time_zone=time_zone, utc_values=values - offsets) if time_zone else cells


def _is_exact_integer(number: Any) -> bool:
    if isinstance(number, Decimal):
        return number.is_finite() and number == number.to_integral_value()
    return isinstance(number, Integral)


def _get_value_kind(python_type: type) -> ValueKind | None:
    if issubclass(python_type, Real | Decimal) and python_type is not bool:
        return "number"
    if issubclass(python_type, date):
        return "date"
    return "duration" if issubclass(python_type, timedelta) else None


def _has_exact_magnitudes(numbers: Sequence[Any]) -> bool:
    return max(map(abs, filter(None, numbers)), default=0) < EXACT_INTEGER_LIMIT


def _to_floats(array: pa.Array) -> np.ndarray:
    return arrow_conversion.to_numpy(array.cast(pa.float64(), safe=False), np.float64, np.nan)


def _to_days(value: date | timedelta) -> float:
    if isinstance(value, datetime):
        value = value.replace(tzinfo=None) - EPOCH
    elif isinstance(value, date):
        value = value - EPOCH.date()
    return value / timedelta(days=1)
