"""Numeric value types: integers, shares, durations and amounts."""

import math
import re
from typing import Any

from plainfit.config.value_types import JsonSchema, ValueType, build_pattern_schema, coerce_text

# A comma is only a thousands separator, so 0,95 and 1,5 are rejected rather than misparsed.
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*)"
_NUMBER = rf"\+?(?:{_DIGITS}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CURRENCY = "[$€£¥₹]"
_SECONDS_PER_UNIT = {
    alias: seconds
    for aliases, seconds in [
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3_600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    ]
    for alias in aliases.split()
}
_AMOUNT_KINDS = {"": "units", "%": "percent", "pp": "points"}


def _parse_quantity(text: str, *units: str) -> tuple[float, str]:
    """Parse `text` as a finite non-negative number followed by one of `units`."""
    match = re.fullmatch(rf"({_NUMBER})\s*(\D*)", text.strip())
    if not match or match[2].lower() not in units:
        raise ValueError
    number = float(match[1].replace(",", ""))
    _check_condition(math.isfinite(number))
    return number, match[2].lower()


def _check_condition(condition: bool) -> None:
    if not condition:
        raise ValueError


def _build_number_schema(bounds: JsonSchema, suffix: str = "") -> JsonSchema:
    return {"anyOf": [{"type": "number", **bounds}, build_pattern_schema(_NUMBER + suffix)]}


def _parse_positive(value: Any) -> float:
    number, _ = _parse_quantity(coerce_text(value), "")
    _check_condition(number > 0)
    return number


def build_integer_type(minimum: int, example: int) -> ValueType:
    def parse_integer(value: Any) -> int:
        number, _ = _parse_quantity(coerce_text(value), "")
        _check_condition(number.is_integer() and minimum <= number < 2**53)
        return int(number)

    schema = _build_number_schema({"type": "integer", "minimum": minimum})
    return ValueType(parse_integer, f"a whole number from {minimum} up", f"`{example}`.", schema)


def _parse_share(value: Any) -> float:
    number, unit = _parse_quantity(coerce_text(value), "", "%")
    # Without a unit, 1 is ambiguous between 1% and 100%.
    _check_condition(number <= 100 if unit else number < 1)
    return number / 100 if unit else number


def _parse_confidence(value: Any) -> float:
    share = _parse_share(value)
    # A value below 0.5 is most likely a significance level instead of a confidence level.
    _check_condition(0.5 <= share < 1)
    return share


def _parse_quantile(value: Any) -> float:
    share = _parse_share(value)
    _check_condition(0 < share < 1)
    return share


def _parse_variance_power(value: Any) -> float:
    power = _parse_positive(value)
    _check_condition(1 <= power <= 2)
    return power


def _parse_seconds(value: Any, *extra_units: str) -> float:
    if isinstance(value, int | float):  # only from a section that is built in Python
        return value
    number, unit = _parse_quantity(coerce_text(value), *_SECONDS_PER_UNIT, *extra_units)
    seconds = number * _SECONDS_PER_UNIT.get(unit, 1)
    _check_condition(0 < seconds < 1e10)
    return seconds


def _parse_amount(value: Any) -> dict[str, Any]:
    text, currency_count = re.subn(
        rf"^{_CURRENCY}|{_CURRENCY}$", "", coerce_text(value).strip(), count=1
    )
    size, unit = _parse_quantity(text, *([""] if currency_count else _AMOUNT_KINDS))
    _check_condition(size > 0 and (unit != "pp" or size < 100))
    return {"size": size, "kind": _AMOUNT_KINDS[unit]}


_ABOVE_ZERO = {"exclusiveMinimum": 0}
_TIME_UNIT = rf" *({'|'.join(_SECONDS_PER_UNIT)})"

POSITIVE = ValueType(
    _parse_positive, "a number above 0", "`10` or `0.5`.", _build_number_schema(_ABOVE_ZERO)
)
SHARE = ValueType(
    _parse_share,
    "a share from 0% to 100%",
    "`10%` or `0.1`.",
    _build_number_schema({"minimum": 0, "exclusiveMaximum": 1}, " *%?"),
)
CONFIDENCE = ValueType(
    _parse_confidence,
    "a share from 50% to just under 100%",
    "`0.95` or `95%`.",
    _build_number_schema({"minimum": 0.5, "exclusiveMaximum": 1}, " *%?"),
)
QUANTILE = ValueType(
    _parse_quantile,
    "a share above 0% and below 100%",
    "`0.9` or `90%`.",
    _build_number_schema({"exclusiveMinimum": 0, "exclusiveMaximum": 1}, " *%?"),
)
VARIANCE_POWER = ValueType(
    _parse_variance_power,
    "a number from 1 to 2",
    "`1.5`.",
    _build_number_schema({"minimum": 1, "maximum": 2}),
)
DURATION = ValueType(
    _parse_seconds,
    "a length of time with its unit (s, min, h, d or w)",
    "`36h` or `7d`.",
    build_pattern_schema(_NUMBER + _TIME_UNIT),
)
SECONDS = ValueType(
    lambda value: _parse_seconds(value, ""),
    "a number of seconds, or a length of time with its unit",
    "`90` or `10min`.",
    _build_number_schema(_ABOVE_ZERO, f"{_TIME_UNIT}?"),
)
AMOUNT = ValueType(
    _parse_amount,
    "an amount above 0, in the outcome's units, percent or percentage points",
    "`2000`, `$2,000`, `5%` or `2pp`.",
    {
        "anyOf": [
            {"type": "number", **_ABOVE_ZERO},
            build_pattern_schema(f"{_CURRENCY}? *{_NUMBER} *(%|pp|{_CURRENCY})?"),
        ]
    },
)
