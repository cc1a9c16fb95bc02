"""Cleans text, and normalizes names for comparison."""

import re
import unicodedata

# ANSI color codes, control characters and zero-width characters.
_INVISIBLE_CHARACTERS = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
)


def clean_text(text: str) -> str:
    """Collapse whitespace, remove invisible characters, and apply NFC normalization."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE_CHARACTERS.sub("", text)).split())


def normalize_name(text: str) -> str:
    return clean_text(unicodedata.normalize("NFKC", text)).casefold()
