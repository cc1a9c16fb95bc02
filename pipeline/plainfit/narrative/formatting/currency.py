"""Formatting of currency amounts, with the symbol before the number."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from plainfit.narrative.formatting.numbers import MINUS

_MULTIPLIER_PATTERNS = {
    "k": r"k|thousands?|1?[,'’]?000[’']?s?",
    "m": r"mn?|mm|mio\.?|millions?",
    "bn": r"bn?|billions?",
}


class Currency(NamedTuple):
    """A parsed unit: `$m a year` has symbol `$`, multiplier `m` and suffix ` a year`."""

    symbol: str
    multiplier: str
    suffix: str

    def format_amount(self, number: str, brief: bool) -> str:
        digits = number.lstrip(MINUS + "+")
        if self.multiplier and not digits[-1].isdigit():
            text = f"{digits} {self.symbol}{self.multiplier}"  # avoids `$1.2 millionk`
        elif self.multiplier:
            text = self.symbol + digits + self.multiplier
        else:
            text = self.symbol + digits + ("0" if re.search(r"\.\d$", digits) else "")
        return number.removesuffix(digits) + text + ("" if brief else self.suffix)


@cache
def parse_currency(unit: str) -> Currency | None:
    """Return None if `unit` is not a currency, or must follow the number, as `$100s` must."""
    symbol_ends = (
        i + 1 for i, character in enumerate(unit[:3]) if unicodedata.category(character) == "Sc"
    )
    if (end := next(symbol_ends, None)) is None:
        return None
    symbol, suffix = unit[:end], unit[end:]
    for multiplier, pattern in _MULTIPLIER_PATTERNS.items():
        if match := re.match(rf"[ ,(]*(?:in )?(?:{pattern})\)?(?![\w,])", suffix, re.IGNORECASE):
            return Currency(symbol, multiplier, suffix[match.end() :])
    if re.match(r"\W*(\d|hundred|lakh|crore|tr)", suffix, re.IGNORECASE):
        return None
    return Currency(symbol, "", f" {suffix}" if suffix[:1].isalpha() else suffix)
