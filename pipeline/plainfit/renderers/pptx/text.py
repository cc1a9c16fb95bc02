"""Paragraphs: their measured height, the size at which they fit, and their XML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from plainfit.document.charts.spec import ColorRole
from plainfit.document.rich_text import RichText, split_spans
from plainfit.document.text_metrics import MM_PER_POINT, UNITS_PER_EM, TextStyle, measure_width
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.renderers.pptx.drawing import (
    build_run_properties,
    escape_text,
    parse_fragment,
    to_plain_text,
)

MIN_FONT_SIZE = 10
# Text width relative to the bundled font. Any other font is assumed to be as wide as Verdana.
WIDTH_FACTORS = {"Calibri": 1.0, "Calibri Light": 1.0, "Arial": 1.12, "Helvetica": 1.12}
DEFAULT_WIDTH_FACTOR = 1.28


@dataclass(frozen=True)
class TextParagraph:
    """`scale` and `space_before` are multiples of the font size. None inherits from the layout."""

    text: RichText
    color: ColorRole | None = None
    is_bold: bool | None = None
    scale: float = 1
    space_before: float = 0
    alignment: Literal["l", "r"] | None = None


@dataclass(frozen=True)
class Font:
    """Measures text in points, using the bundled font's glyphs scaled to the width of `name`."""

    name: str
    line_spacing: float = 1.22
    is_uppercase: bool = False
    is_bold: bool = False

    @property
    def _width_factor(self) -> float:
        return WIDTH_FACTORS.get(self.name, DEFAULT_WIDTH_FACTOR)

    def measure_width(self, text: RichText, size: float) -> float:
        widths = (measure_width(line, 600) for line in to_plain_text(text).split("\n"))
        return max(widths) / UNITS_PER_EM * size * self._width_factor

    def truncate_to_width(self, text: RichText, size: float, width: float) -> str:
        line = " ".join(to_plain_text(text).split())
        while len(line) > 1 and self.measure_width(line, size) > width:
            line = truncate_text(line, int(0.95 * len(line)))
        return line

    def wrap_text(self, text: RichText, size: float, width: float, max_line_count: int) -> str:
        """Insert line breaks, for labels in a chart. Truncate what does not fit."""
        lines: list[str] = []
        for word in to_plain_text(text).split():
            is_last_line = len(lines) >= max_line_count
            if lines and (is_last_line or self.measure_width(f"{lines[-1]} {word}", size) <= width):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return "\n".join(self.truncate_to_width(line, size, width) for line in lines)

    def measure_height(
        self, paragraphs: Sequence[TextParagraph], size: float, width: float
    ) -> float:
        width_mm, height = max(width, 1) * MM_PER_POINT / self._width_factor, 0.0
        for paragraph in paragraphs:
            weight = 600 if self.is_bold or paragraph.is_bold else 400
            style = TextStyle(size * paragraph.scale, 1, width_mm, weight)
            text = paragraph.text.upper() if self.is_uppercase else paragraph.text
            line_count = sum(map(style.count_lines, text.split("\n")))
            height += line_count * style.size_pt * self.line_spacing + paragraph.space_before * size
        return height

    def fit_text(
        self, paragraphs: Sequence[TextParagraph], max_size: float, width: float, height: float
    ) -> tuple[list[TextParagraph], float]:
        """Return the text and the largest size that fits. At `MIN_FONT_SIZE`, truncate it."""
        fitted, size = list(paragraphs), max_size
        while self.measure_height(fitted, size, width) > height:
            max_length = int(0.9 * max(len(paragraph.text) for paragraph in fitted))
            if size > MIN_FONT_SIZE:
                size -= 1
            elif max_length > 1:
                fitted = [replace(p, text=truncate_text(p.text, max_length)) for p in fitted]
            else:
                break
        return fitted, size


def write_paragraphs(text_frame: Any, paragraphs: Sequence[TextParagraph], size: float) -> None:
    """Replace the text of `text_frame`, without the layout's bullets or paragraph spacing."""
    body = text_frame._txBody
    body.clear_content()
    body.extend(parse_fragment(build_paragraph(paragraph, size)) for paragraph in paragraphs)


def build_paragraph(paragraph: TextParagraph, size: float) -> str:
    runs, run_size = [], size * paragraph.scale
    for text, emphasis in split_spans(paragraph.text):
        color = "muted" if emphasis == "muted" else paragraph.color
        is_bold = emphasis == "strong" or paragraph.is_bold
        properties = build_run_properties("rPr", run_size, color, is_bold)
        lines = (
            f"<a:r>{properties}<a:t>{escape_text(line)}</a:t></a:r>" if line else ""
            for line in text.split("\n")
        )
        runs.append(f"<a:br>{properties}</a:br>".join(lines))
    alignment = f' algn="{paragraph.alignment}"' if paragraph.alignment else ""
    return (
        f'<a:p><a:pPr marL="0" indent="0"{alignment}>'
        f'<a:spcBef><a:spcPts val="{round(100 * paragraph.space_before * size)}"/></a:spcBef>'
        '<a:spcAft><a:spcPts val="0"/></a:spcAft><a:buNone/></a:pPr>'
        f"{''.join(runs)}{build_run_properties('endParaRPr', run_size)}</a:p>"
    )
