"""Converts spreadsheet serial numbers, such as 45322 for 2024-01-31, to dates."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from plainfit.data.chunks import ArrayLoader
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.note_codes import ReadNote
from plainfit.data.text_formatting import normalize_name

_SERIAL_1910, _SERIAL_1970, _SERIAL_2050, _SERIAL_2100 = 3_654, 25_569, 54_789, 73_051
# `sales_to_date` and `cost_per_day` are amounts.
_DATE_NAME = re.compile(r"(?i:^day$|(?<![a-z])(date|fecha)|datum)(?![a-z])|Date(?![a-z])")
_AMOUNT_NAME = re.compile(r"(?i)(to|per)[\W_]?date")


def is_date_name(name: str) -> bool:
    return bool(_DATE_NAME.search(name)) and not _AMOUNT_NAME.search(name)


def can_be_serial_dates(typed_column: TypedColumn) -> bool:
    """Whether the values lie in 1910 to 2099."""
    low, high = _compute_range(typed_column)
    return _SERIAL_1910 <= low <= high < _SERIAL_2100


def convert_if_dates(name: str, typed_column: TypedColumn, context: ReadContext) -> TypedColumn:
    """Convert the `time` column, or one that is named as a date, if its range fits."""
    has_date_name = is_date_name(name)
    if context.get_variable_config(name).type or not (
        has_date_name or normalize_name(name) == normalize_name(context.dataset.time or "")
    ):
        return typed_column
    low, high = _compute_range(typed_column)
    first, last = (_SERIAL_1910, _SERIAL_2100) if has_date_name else (_SERIAL_1970, _SERIAL_2050)
    # Years and quarters, such as 20241, lie before 1970.
    return (
        convert_serial_dates(typed_column)
        if first <= low and _SERIAL_1970 <= high < last
        else typed_column
    )


def convert_serial_dates(typed_column: TypedColumn) -> TypedColumn:
    """The result has one note, on this conversion."""
    note = ReadNote.SERIAL_DATES(name=typed_column.column.name)
    loaders = [partial(_load_days, load) for load in typed_column.loaders]
    return TypedColumn(replace(typed_column.column, kind="date"), loaders, [note])


def _load_days(load: ArrayLoader) -> np.ndarray:
    # Rounding to milliseconds keeps 45322.99999999999 from falling a day early.
    return np.rint((load() - _SERIAL_1970) * 86_400e3) / 86_400e3


def _compute_range(typed_column: TypedColumn) -> tuple[float, float]:
    """NaN for a column that holds no plain numbers."""
    low = high = np.nan
    if typed_column.column.kind == "number" and not typed_column.column.is_duration:
        for load in typed_column.loaders:
            values = load()
            low, high = np.fmin.reduce(values, initial=low), np.fmax.reduce(values, initial=high)
    return low, high
