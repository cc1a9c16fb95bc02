"""Keeps text in a CSV file from being evaluated by a spreadsheet."""

import re

_FORMULA_START = re.compile(r"(?![-+][\d.]+$)[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    return f"'{text}" if _FORMULA_START.match(text) else text
