"""Parses formatted numbers: `1.234,5`, `($1,200)`, `12%`, `3 kg`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from plainfit.data import arrow_conversion
from plainfit.data.inference.cell_patterns import MAX_VALUE_LENGTH, get_byte_range, group_by_pattern

_CURRENCY = (
    r"(?:US|[ACRS]|AU|CA|NZ|HK)?\$|[€£¥₹₩₽₺₪฿₦₱]|Rs\.?|Fr\.|kr\.?|zł|Kč"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
)
# A suffix needs a space before it, unless it is a known unit: `3a` and `2nd` are labels.
_UNIT = r"(?<=\s)[^\W\d][^\s0-9]*|[kmcµ]?[gm][²³]?|ml|lbs?|oz|ft|mph|km/h|kWh|°[CF]?"
_MINUS = r"\-−–"
_NUMBER = re.compile(
    rf"(?P<before>[\s'(+{_MINUS}]*+)(?P<currency>{_CURRENCY})?+(?P<between>[\s(+{_MINUS}]*+)"
    r"(?P<digits>[09]++(?:[.,'’ \xa0\u202f\u2009][09]++)*+(?:\.$)?|[.,][09]++)"
    rf"(?P<exponent>[eE][+-]?[09]++)?(?P<close>[\s){_MINUS}]*+)"
    rf"(?P<unit>%|{_CURRENCY}|{_UNIT})?(?P<after>[\s){_MINUS}]*+)"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "−": -1, "–": -1, "()": -1}
_GROUPED = r"9{1,3}(?P<mark>%s)[09]99(?:(?P=mark)[09]99)*"
_INDIAN = r"9{1,2}(?:,[09]9)+,[09]99"
_WITH_DECIMAL = {
    ".": re.compile(rf"(?:[09]*|{_GROUPED % '[^.09]'}|{_INDIAN})(?:\.[09]*)?"),
    ",": re.compile(rf"(?:[09]*|{_GROUPED % '[^,09]'})(?:,[09]+)?"),
}


@dataclass(frozen=True, slots=True)
class NumberFormat:
    """The format shared by the numbers that have one digit pattern."""

    digits: str
    # The decimal separators under which the pattern is a valid number.
    decimal_separators: frozenset[str]
    sign: int
    unit: str
    # Whether the sign is written as parentheses, or after the number.
    has_accounting_sign: bool
    # The byte offsets of the digits, their separators and any exponent.
    byte_range: range
    has_exponent: bool

    @property
    def is_ambiguous(self) -> bool:
        """Whether the value depends on the decimal separator, as in 1,234 and 1.234."""
        return len(self.decimal_separators) == 2 and ("." in self.digits or "," in self.digits)

    @property
    def is_integer(self) -> bool:
        return self.digits.isdigit() and not (self.has_exponent or self.unit)

    @property
    def is_three_digit_integer(self) -> bool:
        """987 in the same column as 1.234 suggests that the point is a thousands separator."""
        return self.digits.isdigit() and len(self.digits) == 3

    @property
    def has_currency(self) -> bool:
        return bool(re.fullmatch(_CURRENCY, self.unit))

    @property
    def has_text_unit(self) -> bool:
        return self.unit not in ("", "%") and not self.has_currency


@lru_cache(4096)
def parse_number_format(pattern: str) -> NumberFormat | None:
    match = _NUMBER.fullmatch(pattern) if len(pattern) <= MAX_VALUE_LENGTH else None
    if not match or (match["currency"] and match["unit"]):
        return None
    trailing_sign = (match["close"] + match["after"]).strip()
    signs = "".join((match["before"] + match["between"] + trailing_sign).replace("'", "").split())
    digits, exponent = match["digits"], match["exponent"] or ""
    separators = frozenset(
        separator for separator, regex in _WITH_DECIMAL.items() if regex.fullmatch(digits)
    )
    if exponent and len(separators) == 2:
        separators = separators & set(digits) or separators
    if signs not in _SIGNS or not separators:
        return None
    digit_range = get_byte_range(match, "digits")
    byte_range = range(digit_range.start, digit_range.stop + len(exponent))
    unit = match["currency"] or match["unit"] or ""
    return NumberFormat(
        digits, separators, _SIGNS[signs], unit, bool(trailing_sign), byte_range, bool(exponent)
    )


def parse_numbers(text: pa.Array, separator: str) -> np.ndarray:
    """Correctly rounded values; NaN where a cell is invalid with the decimal `separator`."""
    values = np.full(len(text), np.nan)
    allowed_bytes = f"09eE+-{separator}".encode()
    for pattern, cell_indices, text_bytes in group_by_pattern(text):
        number_format = parse_number_format(pattern)
        if number_format and separator in number_format.decimal_separators:
            pattern_bytes = pattern.encode()
            number_bytes = text_bytes[
                :, [i for i in number_format.byte_range if pattern_bytes[i] in allowed_bytes]
            ]
            number_bytes[number_bytes == ord(",")] = ord(".")
            offsets = np.arange(len(cell_indices) + 1) * number_bytes.shape[1]
            numbers = arrow_conversion.from_text_buffers(offsets, number_bytes.ravel()).cast(
                pa.float64()
            )
            values[cell_indices] = number_format.sign * arrow_conversion.to_numpy(
                numbers, np.float64, np.nan
            )
    return values
