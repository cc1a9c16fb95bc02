"""The presentation that slides are added to: a company's `reference.pptx`, or the default one."""

import io
import re
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part, XmlPart
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from plainfit.config.schema import Report
from plainfit.renderers.office import load_reference
from plainfit.renderers.office_logo import SVG_EXTENSION, OfficeLogo, load_office_logo
from plainfit.renderers.pptx.drawing import Box, build_fill, build_shape, parse_fragment
from plainfit.renderers.pptx.layouts import find_layouts, get_theme_part, select_placeholders
from plainfit.renderers.theme import Theme, expand_hex_color, load_theme

SLIDE_WIDTH, SLIDE_HEIGHT = 960, 540
MASTER_BOXES = {
    PP_PLACEHOLDER.TITLE: Box(44, 26, 872, 78),
    PP_PLACEHOLDER.BODY: Box(44, 116, 872, 374),
    PP_PLACEHOLDER.FOOTER: Box(84, 502, 560, 24),
    PP_PLACEHOLDER.DATE: Box(650, 502, 130, 24),
    PP_PLACEHOLDER.SLIDE_NUMBER: Box(44, 502, 40, 24),
}
TWO_CONTENT_BOXES = Box(44, 116, 424, 374), Box(492, 116, 424, 374)
COVER_BOXES = Box(132, 120, 760, 200), Box(132, 336, 760, 120)
ACCENT_BOX, COVER_ACCENT_BOX = Box(0, 36, 14, 58), Box(0, 0, 84, SLIDE_HEIGHT)
LOGO_BOX, COVER_LOGO_BOX = Box(799, 498, 110, 30), Box(725, 36, 160, 60)
# The last segments of the relationship types of parts that quote or picture a file's own slides.
SLIDE_DERIVED_PARTS = {
    *("thumbnail", "extended-properties", "printerSettings"),
    *("commentAuthors", "authors", "changesInfo", "revisionInfo"),
}


def open_template(settings: Report) -> Any:
    """Return a presentation without slides."""
    reference = load_reference(settings, "reference.pptx", Presentation)
    presentation = reference or _build_default_template(settings)
    _remove_slides(presentation)
    return presentation


def _remove_slides(presentation: Any) -> None:
    """A part is saved as long as any relationship leads to it, so all of those are removed."""
    package = presentation.part.package
    for element in presentation.element.xpath(
        "p:custShowLst | p:extLst/p:ext[*[local-name() = 'sectionLst']]"
    ):
        element.getparent().remove(element)
    for part in package.iter_parts():
        if part.content_type == CONTENT_TYPE.PML_VIEW_PROPS:  # its outline view lists slides
            part.blob = f"<p:viewPr {nsdecls('p')}/>".encode()
    for source in (package, *package.iter_parts()):
        for key, relationship in list(source._rels.items()):
            is_slide = relationship.reltype == RELATIONSHIP_TYPE.SLIDE
            if is_slide or relationship.reltype.rpartition("/")[2] in SLIDE_DERIVED_PARTS:
                source._rels.pop(key)
                if isinstance(source, XmlPart):
                    for element in source._element.xpath(f".//*[@r:id='{key}']"):
                        element.getparent().remove(element)


def _build_default_template(settings: Report) -> Any:
    """Restyle python-pptx's template, whose font is Calibri."""
    presentation: Any = Presentation()
    presentation.slide_width, presentation.slide_height = Pt(SLIDE_WIDTH), Pt(SLIDE_HEIGHT)
    del presentation.element.sldSz.attrib["type"]
    layouts, master = find_layouts(presentation), presentation.slide_master
    for layout in list(master.slide_layouts):
        if layout not in (layouts.title, layouts.one_content, layouts.two_contents):
            master.slide_layouts.remove(layout)
    _set_theme_colors(master, load_theme(settings))
    for placeholder in master.placeholders:
        MASTER_BOXES[placeholder.placeholder_format.type].apply_to(placeholder)
    for properties in master._element.xpath(".//a:lvl1pPr"):
        properties.set("algn", "l")
    master._element.xpath(".//p:titleStyle//a:defRPr")[0].attrib.update({"sz": "2600", "b": "1"})
    for properties in master._element.xpath(".//p:bodyStyle//a:defRPr"):
        properties.set("sz", "2200")
    for properties in master._element.xpath(".//p:sp//a:defRPr"):
        properties.set("sz", "1100")
        properties[:] = [parse_fragment(build_fill("muted"))]
    contents = select_placeholders(layouts.two_contents, (PP_PLACEHOLDER.OBJECT,))
    for placeholder, box in zip(contents, TWO_CONTENT_BOXES, strict=True):
        _restyle_placeholder(placeholder, box, 18)
    title, subtitle, *_ = layouts.title.placeholders
    _restyle_placeholder(title, COVER_BOXES[0], 40)
    _restyle_placeholder(subtitle, COVER_BOXES[1], 22, build_fill("muted"))
    title._element.txBody.bodyPr.set("anchor", "b")
    layouts.title._element.set("showMasterSp", "0")
    logo = load_office_logo(settings)
    _add_branding(master, logo, ACCENT_BOX, LOGO_BOX)
    _add_branding(layouts.title, logo, COVER_ACCENT_BOX, COVER_LOGO_BOX)
    return presentation


def _set_theme_colors(master: Any, theme: Theme) -> None:
    part = get_theme_part(master)
    xml = part.blob.decode()
    for name, color in (("dk1", theme.get_color("text")), ("accent1", theme.accent)):
        digits = expand_hex_color(color)
        xml = re.sub(f"(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{digits}"/>', xml)
    part.blob = xml.encode()


def _restyle_placeholder(placeholder: Any, box: Box, size: int, fill: str = "") -> None:
    box.apply_to(placeholder)
    style = f'<a:lvl1pPr marL="0" indent="0"><a:buNone/><a:defRPr sz="{100 * size}">{fill}'
    (list_style,) = placeholder._element.xpath(".//a:lstStyle")
    list_style[:] = [parse_fragment(f"{style}</a:defRPr></a:lvl1pPr>")]


def _add_branding(layout: Any, logo: OfficeLogo | None, accent_box: Box, logo_box: Box) -> None:
    """`layout` is a slide layout or a master."""
    tree = layout.shapes._spTree
    accent = build_shape(tree.max_shape_id + 1, "rect", accent_box, build_fill("accent"))
    tree.insert_element_before(accent, "p:extLst")
    if logo:
        _add_logo(layout, logo, logo_box)


def _add_logo(layout: Any, logo: OfficeLogo, box: Box) -> None:
    """Fit `logo` into `box`, at its right edge."""
    _, image_key = layout.part.get_or_add_image_part(io.BytesIO(logo.bitmap.content))
    width, height = logo.fit_size(box.width, box.height)
    box = Box(box.left + box.width - width, box.top + (box.height - height) / 2, width, height)
    tree, package = layout.shapes._spTree, layout.part.package
    picture = tree.add_pic(tree.max_shape_id + 1, "Logo", "Logo", image_key, *box.to_emu())
    if svg := logo.svg:
        part = Part(package.next_image_partname("svg"), svg.media_type, package, svg.content)
        extension = SVG_EXTENSION.format(layout.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE))
        picture.xpath(".//a:blip")[0].append(parse_fragment(extension))
