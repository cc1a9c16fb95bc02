"""Finds a presentation's layouts by their placeholders, and the styles that those inherit."""

from dataclasses import dataclass
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import namespaces
from pptx.util import Pt

from plainfit.core.problems import RunError
from plainfit.renderers.pptx.drawing import Box
from plainfit.renderers.pptx.text import Font
from plainfit.renderers.problem_codes import RenderProblem

TITLE_TYPES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
BODY_TYPES = (PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.SUBTITLE)
FOOTER_TYPES = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
# PowerPoint's defaults, in points.
DEFAULT_INSETS = {"lIns": 7.2, "rIns": 7.2, "tIns": 3.6, "bIns": 3.6}


@dataclass(frozen=True)
class Layouts:
    title: Any
    one_content: Any
    two_contents: Any  # `one_content`, if the presentation has no such layout


@dataclass(frozen=True)
class InheritedStyle:
    """`inset_width` and `inset_height` are the sums of a placeholder's margins, in points."""

    font: Font
    size: float
    inset_width: float
    inset_height: float


def select_placeholders(slide: Any, types: tuple[PP_PLACEHOLDER, ...]) -> list[Any]:
    """Return the placeholders of a slide, layout or master that have one of `types`."""
    return [shape for shape in slide.placeholders if shape.placeholder_format.type in types]


def list_bodies(slide: Any) -> list[Any]:
    """Return the placeholders for text or a figure, from the largest to the smallest."""
    return sorted(select_placeholders(slide, BODY_TYPES), key=_compute_area, reverse=True)


def find_layouts(presentation: Any) -> Layouts:
    candidates = [
        layout
        for master in presentation.slide_masters
        for layout in master.slide_layouts
        if any(map(_compute_area, select_placeholders(layout, TITLE_TYPES)))
        and any(map(_compute_area, list_bodies(layout)))
        and not layout._element.xpath(".//p:ph[@orient='vert']")
    ]
    cover_types = (PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.SUBTITLE)
    covers = [layout for layout in candidates if select_placeholders(layout, cover_types)]
    if not (contents := [layout for layout in candidates if layout not in covers]):
        raise RunError(RenderProblem.MISSING_SLIDE_LAYOUT(key=("report", "templates")))
    one_content = min(contents, key=lambda layout: _rank_layout(layout, 1))
    pairs = [
        layout
        for layout in contents
        if layout.slide_master == one_content.slide_master and _rank_layout(layout, 2)[:2] == (0, 0)
    ]
    return Layouts([*covers, one_content][0], one_content, [*pairs, one_content][0])


def _compute_area(shape: Any) -> float:
    box = Box.from_shape(shape)
    return box.width * box.height


def _rank_layout(layout: Any, content_count: int) -> tuple[int, int, float]:
    """The best has `content_count` content placeholders, nothing else to fill, and most space."""
    bodies = list_bodies(layout)
    object_count = len(select_placeholders(layout, (PP_PLACEHOLDER.OBJECT,)))
    other_count = len(select_placeholders(layout, TITLE_TYPES + FOOTER_TYPES))
    unused_count = len(layout.placeholders) - other_count - content_count
    return abs(object_count - content_count), abs(unused_count), -_compute_area(bodies[0])


def get_theme_part(master: Any) -> Any:
    return master.part.part_related_by(RELATIONSHIP_TYPE.THEME)


def resolve_style(placeholder: Any, layout: Any) -> InheritedStyle:
    """Each property is from `placeholder`, its layout, or the master's placeholder or styles."""
    is_title, master = placeholder.placeholder_format.type in TITLE_TYPES, layout.slide_master
    shapes = [
        placeholder,
        layout.placeholders.get(idx=placeholder.placeholder_format.idx),
        *select_placeholders(master, TITLE_TYPES if is_title else BODY_TYPES)[:1],
    ]
    bodies = [body for shape in shapes for body in shape._element.xpath("p:txBody")]
    bodies += master._element.xpath(f"p:txStyles/p:{'title' if is_title else 'body'}Style")

    def find_value(path: str, attribute: str, default: object) -> str:
        elements = (e for body in bodies for e in body.iterfind(f".//{path}", namespaces("a")))
        return next((e.get(attribute) for e in elements if attribute in e.attrib), str(default))

    name = find_value("a:lvl1pPr/a:defRPr/a:latin", "typeface", "+mn-lt")
    if name.startswith("+"):
        path = f".//a:{'major' if name.startswith('+mj') else 'minor'}Font/a:latin"
        name = parse_xml(get_theme_part(master).blob).find(path, namespaces("a")).get("typeface")
    spacing = int(find_value("a:lvl1pPr/a:lnSpc/a:spcPct", "val", 100_000)) / 100_000
    is_uppercase = find_value("a:lvl1pPr/a:defRPr", "cap", "none") != "none"
    left, right, top, bottom = (
        int(find_value("a:bodyPr", side, Pt(default))) / Pt(1)
        for side, default in DEFAULT_INSETS.items()
    )
    is_bold = find_value("a:lvl1pPr/a:defRPr", "b", 0) in ("1", "true")
    font = Font(name, Font.line_spacing * spacing, is_uppercase, is_bold)
    size = int(find_value("a:lvl1pPr/a:defRPr", "sz", 1800)) / 100
    return InheritedStyle(font, size, left + right, top + bottom)
