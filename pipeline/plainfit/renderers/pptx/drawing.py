"""Positions, colors and text as DrawingML. Lengths are in points.

Colors refer to the presentation's theme, so a company's reference file restyles everything.
"""

from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Length, Pt

from plainfit.document.charts.spec import ColorRole
from plainfit.document.rich_text import RichText, split_spans
from plainfit.document.tables import Bar
from plainfit.renderers.office import replace_invalid_characters
from plainfit.renderers.theme import FIXED_COLORS

NO_FILL = "<a:noFill/>"
NO_LINE = f"<a:ln>{NO_FILL}</a:ln>"
# The fraction by which each shade of the text color is lightened.
_GREY_LIGHTNESS = {"muted": 0.3, "data": 0.52, "grid": 0.83}


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def from_shape(cls, shape: Any) -> "Box":
        return cls(*((getattr(shape, name) or 0) / Pt(1) for name in cls._fields))

    def to_emu(self) -> tuple[Length, Length, Length, Length]:
        return Pt(self.left), Pt(self.top), Pt(self.width), Pt(self.height)

    def apply_to(self, shape: Any) -> None:
        shape.left, shape.top, shape.width, shape.height = self.to_emu()


def parse_fragment(xml: str) -> Any:
    """Parse one element that uses the prefixes `a`, `p` and `r` without declaring them."""
    return parse_xml(f"<root {nsdecls('a', 'p', 'r')}>{xml}</root>")[0]


def escape_text(text: str) -> str:
    return escape(replace_invalid_characters(text), {'"': "&quot;"})


def to_plain_text(text: RichText) -> str:
    return replace_invalid_characters("".join(span.text for span in split_spans(text)))


def set_alt_text(shape: Any, name: str, description: RichText) -> None:
    shape.name = name
    shape._element.xpath(".//p:cNvPr")[0].set("descr", to_plain_text(description))


def build_fill(role: ColorRole, opacity: float = 1, lightness: float = 0) -> str:
    """`lightness` blends the color with white, and unlike `opacity` hides what is behind."""
    lightness = 1 - (1 - lightness) * (1 - _GREY_LIGHTNESS.get(role, 0))
    modifiers = {}
    if lightness:
        saturation = 0.6 if role in ("accent", "caution") else 0.35
        modifiers = {"satMod": saturation, "lumMod": 1 - lightness, "lumOff": lightness}
    if opacity < 1:
        modifiers["alpha"] = opacity
    children = "".join(f'<a:{name} val="{round(1e5 * v)}"/>' for name, v in modifiers.items())
    tag, value = "schemeClr", "accent1" if role == "accent" else "tx1"
    if role == "caution":
        tag, value = "srgbClr", FIXED_COLORS[role][1:]
    return f'<a:solidFill><a:{tag} val="{value}">{children}</a:{tag}></a:solidFill>'


def get_bar_colors(bar: Bar) -> tuple[ColorRole, float]:
    """Return the color of `bar`, and the opacity of its fill, through which an interval shows."""
    color: ColorRole = "data" if bar.tone in ("muted", "faint") else "accent"
    return color, 1 if bar.low is None and bar.tone != "faint" else 0.45


def build_line(fill: str, width: float, dash: str = "solid", tag: str = "ln") -> str:
    return f'<a:{tag} w="{Pt(width)}">{fill}<a:prstDash val="{dash}"/><a:round/></a:{tag}>'


def build_run_properties(
    tag: str, size: float, color: ColorRole | None = None, is_bold: bool | None = None
) -> str:
    """Without `color` or `is_bold`, the text inherits them."""
    attributes = f'lang="en-US" sz="{round(100 * size)}"'
    attributes += "" if is_bold is None else f' b="{int(is_bold)}"'
    return f"<a:{tag} {attributes}>{build_fill(color) if color else ''}</a:{tag}>"


def build_shape(shape_id: int, geometry: str, box: Box, fill: str) -> Any:
    """Return a shape without text or outline. `geometry` is a preset such as `rect`."""
    left, top, width, height = box.to_emu()
    return parse_fragment(
        f'<p:sp><p:nvSpPr><p:cNvPr id="{shape_id}" name="Shape {shape_id}"/><p:cNvSpPr/><p:nvPr/>'
        f'</p:nvSpPr><p:spPr><a:xfrm><a:off x="{left}" y="{top}"/>'
        f'<a:ext cx="{width}" cy="{height}"/></a:xfrm>'
        f'<a:prstGeom prst="{geometry}"><a:avLst/></a:prstGeom>{fill}{NO_LINE}</p:spPr></p:sp>'
    )
