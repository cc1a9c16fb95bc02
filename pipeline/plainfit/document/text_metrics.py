"""The width and height of text, from the glyph widths of the bundled font."""

from functools import cache, lru_cache
from typing import NamedTuple

from PIL import ImageFont

from plainfit.document.assets import FONT_PATHS
from plainfit.narrative.formatting.emphasis import strip_emphasis

MM_PER_POINT = 25.4 / 72
UNITS_PER_EM = 1_000
# Emphasis widens a line slightly, and so does a fallback font for missing glyphs.
WIDTH_SAFETY_FACTOR = 1.015


class TextStyle(NamedTuple):
    size_pt: float
    line_spacing: float
    column_width_mm: float
    weight: int = 400

    def count_lines(self, text: str) -> int:
        em_mm = self.size_pt * MM_PER_POINT * WIDTH_SAFETY_FACTOR
        column_width = self.column_width_mm / em_mm * UNITS_PER_EM
        space_width, line_count, line_width = measure_width(" ", self.weight), 1, 0.0
        for word in strip_emphasis(text).split(" "):
            word_width = measure_width(word, self.weight)
            if line_width and line_width + word_width > column_width:
                line_count, line_width = line_count + 1, 0.0
            break_count, line_width = divmod(line_width + word_width, column_width)
            line_count, line_width = line_count + int(break_count), line_width + space_width
        return line_count

    def measure_height_mm(self, text: str) -> float:
        line_count = self.count_lines(text) if text else 0
        return line_count * self.size_pt * self.line_spacing * MM_PER_POINT


@cache
def _load_font(weight: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(
        FONT_PATHS[weight], UNITS_PER_EM, layout_engine=ImageFont.Layout.BASIC
    )


@lru_cache(maxsize=10_000)
def measure_width(text: str, weight: int = 400) -> float:
    """Return the width of one line, in `UNITS_PER_EM`."""
    # East Asian characters, which the font lacks, are a whole em wide.
    wide_count = sum(character >= "\u2e80" for character in text)
    return _load_font(weight).getlength(text) + wide_count * UNITS_PER_EM / 2
