"""Converts any text to LaTeX source that pdflatex prints as that text."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import get_builtin_uni2latex_dict

from plainfit.document.text_metrics import MM_PER_POINT, UNITS_PER_EM, measure_width
from plainfit.narrative.formatting.emphasis import strip_emphasis

# Outside these inclusive ranges, many of pylatexenc's commands need other packages or encodings.
SUPPORTED_RANGES = (
    *((0x20, 0x148), (0x14A, 0x192), (0x1E7, 0x229)),  # Latin
    *((0x386, 0x38F), (0x391, 0x3D1)),  # Greek
    *((0x2010, 0x2060), (0x20A0, 0x210A), (0x2122, 0x2122)),  # punctuation, currencies and units
    *((0x2190, 0x2195), (0x2200, 0x221E), (0x2248, 0x2248), (0x2260, 0x2265)),  # mathematics
)
# pylatexenc leaves these to form ligatures or curly quotes, or to be read as arguments of `\\`.
_ASCII_COMMANDS = {
    '"': r"\textquotedbl",
    "'": r"\textquotesingle",
    "`": r"\textasciigrave",
    "|": r"\textbar",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LIGATURE_START = re.compile(r"([-,])(?=\1)")
FONT_SIZE_PT = 9
# Computer Modern is wider than the font that `measure_width` measures.
_MM_PER_UNIT = 1.25 * FONT_SIZE_PT * MM_PER_POINT / UNITS_PER_EM


def escape_text(text: str, width_mm: float) -> str:
    """Return one line of source. A word that is wider than `width_mm` may break anywhere.

    A character that has no command is retained, for `declare_characters`.
    """
    words = []
    for word in unicodedata.normalize("NFC", strip_emphasis(text)).split():
        separator = r"\allowbreak{}" if estimate_width_mm(word) > width_mm else ""
        words.append(separator.join(map(_escape_character, word)))
    return _LIGATURE_START.sub(r"\1{}", " ".join(words))


def estimate_width_mm(text: str) -> float:
    printed_text = "".join(
        character if _is_supported(character) else _format_code_point(character)
        for character in text
    )
    return measure_width(printed_text) * _MM_PER_UNIT


def declare_characters(source: str) -> list[str]:
    """Return preamble lines that print each non-ASCII character of `source` as its code point."""
    return [
        rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{{{_format_code_point(character)}}}}}"
        for character in sorted(set(source))
        if not character.isascii()
    ]


def _format_code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def _is_supported(character: str) -> bool:
    code_point = ord(character)
    return " " <= character <= "~" or (
        code_point in get_builtin_uni2latex_dict()
        and any(first <= code_point <= last for first, last in SUPPORTED_RANGES)
    )


@cache
def _escape_character(character: str) -> str:
    if not _is_supported(character):
        return character if character.isprintable() else f"{{{_format_code_point(character)}}}"
    command = _ASCII_COMMANDS.get(character) or get_builtin_uni2latex_dict().get(
        ord(character), character
    )
    # A command's name would absorb the letters or the space that follow it.
    return f"{command}{{}}" if re.search(r"\\[A-Za-z]+$", command) else command
