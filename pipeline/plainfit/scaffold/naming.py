"""Column labels, units and formula names, from a column's name or its source label."""

import re

from plainfit.core.table import Column
from plainfit.data.text_formatting import clean_text

_QUESTION_NUMBER = re.compile(r"^[A-Za-z]{0,2}\d+[a-z]?[.:)] +")
_IN_BRACKETS = re.compile(r"(.+?) ?[(\[](?:in )?([^()\[\]]+)[)\]]")
_WORD_BOUNDARY = re.compile(
    r"_|(?<=[A-Za-z]{2})\.(?=[A-Za-z]{2})|(?<=[A-Za-z][a-z])(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])"
)
# Brackets also hold years, scales and remarks, so only these are treated as units.
_UNIT = re.compile(
    r"[$£€¥%]|°[CF]|[kcm]?m[²³2]?|[km]?g|m?l|k?Wh?|km/h|mp[hg]|hp|lbs?|(sq )?ft|USD|EUR|GBP|CHF|"
    r"years|months|weeks|days|hours|minutes|seconds|miles|feet|inches|tonnes|litres"
)


def infer_label_and_unit(column: Column) -> tuple[str, str | None]:
    """Return a label for use inside a sentence, and the unit if the name contains one."""
    text = _QUESTION_NUMBER.sub("", clean_text(column.label or "")) or _split_words(column.name)
    if column.label and text.endswith("?"):
        return f"“{text}”", None
    text, unit = text.rstrip("?: ") or text, None
    if (parts := _IN_BRACKETS.fullmatch(text)) and _UNIT.fullmatch(parts[2]):
        text, unit = parts[1], parts[2]
    if column.is_duration:
        unit = "days"
    # "Sale price" is in sentence case. "GDP growth" and "New York" keep their capitals.
    if text[1:].islower() and text[1:3].isalpha() and len(text.split()[0]) > 2:
        text = text[0].lower() + text[1:]
    return text, unit


def quote_name(name: str) -> str:
    """Return a column's name as a formula writes it."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name) else f"`{name}`"


def build_formula(outcome: str, terms: list[str]) -> str:
    return f"{quote_name(outcome)} ~ {' + '.join(terms)}"


def _split_words(name: str) -> str:
    """`lot_size`, `lot.size`, `Lot_Size` and `LotSize` are all `lot size`."""
    if " " in name:
        return clean_text(name.replace("_", " ")) or name
    words = _WORD_BOUNDARY.sub(" ", name).split()
    if len(words) < 2:
        return clean_text("".join(words)) or name
    return clean_text(" ".join(word.lower() if word[1:].islower() else word for word in words))
