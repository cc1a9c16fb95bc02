"""The order of levels: scales by rank, numbers and bands by value, then text alphabetically."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from plainfit.data.cleaning.missing_values import is_nonresponse_label
from plainfit.data.inference.level_scales import CALENDAR_SCALES, RATING_SCALES, find_scale_ranks

_BELOW = r"[<≤]=?|under|below|up to|(?:less|fewer|younger) than"
_ABOVE = r"[>≥]=?|over|above|at least|(?:more|greater|older) than"
_DIGITS = r"\d+(?:[., ']\d{3}(?!\d))*(?:[.,]\d+)?"
_CURRENCY = r"[$£€¥₹]? ?"
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))? ?{_CURRENCY}"
    rf"(?P<low>[-−]?{_DIGITS}) ?(?P<low_unit>(?!to\b)[a-z]*)"
    rf"(?:[ %$£€]*(?:[-–—]|to) ?<?{_CURRENCY}(?P<high>-?{_DIGITS}) ?(?P<high_unit>[a-z]*))?"
    r"(?P<rest>\D*)"
)
# As pandas and R write the intervals of `cut`.
_INTERVAL = re.compile(r"[(\[](?P<low>[^,]+),[^,]+[)\]]")
_ENDS_BELOW = re.compile(r"(?:or|and) (?:less|fewer|under|below|younger)")
_ENDS_ABOVE = re.compile(r"\+|plus|(?:or|and) (?:more|over|above|older|up)")
# Times are in days.
_MULTIPLIERS = {
    **{"k": 1e3, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9},
    **{"second": 1 / 86_400, "min": 1 / 1_440, "minute": 1 / 1_440, "hr": 1 / 24, "hour": 1 / 24},
    **{"week": 7, "month": 365 / 12, "yr": 365, "year": 365},
}


def sort_levels(levels: Sequence[str]) -> list[int]:
    """The indices of `levels`, in display order. Levels such as "Don't know" follow a scale."""
    answers = [
        level for level in levels if level.casefold() != "other" and not is_nonresponse_label(level)
    ]
    ranks = find_scale_ranks(answers, RATING_SCALES + CALENDAR_SCALES) if len(answers) > 1 else {}
    return sorted(_sort_by_value(levels), key=lambda index: ranks.get(levels[index], math.inf))


def find_default_reference(levels: Sequence[str]) -> int:
    """The index of the default reference level. Scales play no part, as in R."""
    return _sort_by_value(levels)[0]


def _sort_by_value(levels: Sequence[str]) -> list[int]:
    texts = [level.strip().casefold() for level in levels]
    # A point is a thousands separator only if no level uses it as a decimal separator.
    has_decimal_point = any(re.search(r"\b0\.\d|\d\.(?!\d{3}\b)\d", text) for text in texts)
    # If a level is written like 500k, 1m is a million; otherwise it may be a metre.
    has_thousands = any(re.search(r"\dk\b", text) for text in texts)
    multipliers = _MULTIPLIERS | ({"m": 1e6} if has_thousands else {})

    def build_key(index: int) -> tuple:
        bound = _parse_lower_bound(texts[index], has_decimal_point, multipliers)
        # Runs of digits compare as numbers, so that week 2 precedes week 10.
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), texts[index])
        return bound is None, bound or (), padded, levels[index]

    return sorted(range(len(levels)), key=build_key)


def _parse_lower_bound(
    text: str, has_decimal_point: bool, multipliers: dict[str, float]
) -> tuple[float, int] | None:
    """The first number of a band, and whether it lies below (-1), from (0) or above (1) that."""
    interval = _INTERVAL.fullmatch(text)
    with suppress(ValueError):
        if not math.isnan(number := float(interval["low"] if interval else text)):
            return number, 0
    if not (band := _BAND.fullmatch(text)):
        return None

    def parse_number(digits: str) -> float:
        separators = "[, ']" if has_decimal_point else "[., ']"
        normalized = re.sub(rf"{separators}(?=\d{{3}}(?!\d))", "", digits).replace(",", ".")
        return float(".".join(normalized.replace("−", "-").split(".")[:2]))

    low, unit = parse_number(band["low"]), band["low_unit"]
    if not unit and band["high"] and low <= parse_number(band["high"]):
        unit = band["high_unit"]
    is_below = bool(band["below"] or _ENDS_BELOW.search(text))
    is_above = bool(band["above"] or _ENDS_ABOVE.search(text))
    return low * multipliers.get(unit.removesuffix("s"), 1), is_above - is_below
