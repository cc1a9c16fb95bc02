"""WordprocessingML as strings. Lengths are in millimetres.

python-docx's own API searches the whole table or document for each cell and picture that it adds,
so the body is formatted as text and parsed once. Word rejects properties that are out of the
schema's order.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from PIL import ImageColor

from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.renderers.office import replace_invalid_characters

_PRESERVED_TEXT = '<w:t xml:space="preserve">'


def parse_elements(markup: str) -> list[BaseOxmlElement]:
    return list(parse_xml(f"<w:body {nsdecls('w', 'r', 'wp', 'a', 'pic')}>{markup}</w:body>"))


def to_twips(length_mm: float) -> int:
    return round(length_mm * 1440 / 25.4)


def clean_text(text: str) -> str:
    """Return `text` on one line, without emphasis marks or characters that XML forbids."""
    return " ".join(replace_invalid_characters(strip_emphasis(text)).split())


def format_color(color: str) -> str:
    """Convert `#rgb` or `#rrggbb` to `RRGGBB`."""
    return bytes(ImageColor.getrgb(color)).hex().upper()


def format_font(bold: bool | None = None, color: str = "", size_pt: float = 0) -> str:
    """Return run properties. Those at their default are inherited."""
    return (
        ("" if bold is None else f'<w:b w:val="{bold:d}"/>')
        + (f'<w:color w:val="{format_color(color)}"/>' if color else "")
        + (f'<w:sz w:val="{round(2 * size_pt)}"/>' if size_pt else "")
    )


def format_run(text: str, properties: str = "") -> str:
    """A newline in `text` is a line break."""
    if not text:
        return ""
    content = escape(replace_invalid_characters(text).replace("\t", " "), quote=False)
    content = content.replace("\n", f"</w:t><w:br/>{_PRESERVED_TEXT}")
    return f"<w:r>{wrap_properties('rPr', properties)}{_PRESERVED_TEXT}{content}</w:t></w:r>"


def wrap_properties(tag: str, properties: str) -> str:
    return f"<w:{tag}>{properties}</w:{tag}>" if properties else ""


def format_field(instruction: str) -> str:
    """The cached result is 1. The application recomputes page fields during layout."""
    return f'<w:fldSimple w:instr=" {instruction} ">{format_run("1")}</w:fldSimple>'


def format_link(anchor: str, runs: str) -> str:
    return f'<w:hyperlink w:anchor="{_to_bookmark_name(anchor)}">{runs}</w:hyperlink>'


def format_bookmark(anchor: str, bookmark_id: int, runs: str) -> str:
    start = f'<w:bookmarkStart w:id="{bookmark_id}" w:name="{_to_bookmark_name(anchor)}"/>'
    return f'{start}{runs}<w:bookmarkEnd w:id="{bookmark_id}"/>'


def _to_bookmark_name(anchor: str) -> str:
    return re.sub(r"\W", "_", anchor)


def format_border(side: str, color: str, width_pt: float, padding_pt: int = 0) -> str:
    return (
        f'<w:{side} w:val="single" w:sz="{round(8 * width_pt)}" w:space="{padding_pt}" '
        f'w:color="{format_color(color)}"/>'
    )


def format_shading(color: str) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{format_color(color)}"/>' if color else ""


def format_margins(tag: str, **margins: float) -> str:
    """`margins` are keyed by side, in the order top, left, bottom, right."""
    sides = (f'<w:{side} w:w="{to_twips(size)}" w:type="dxa"/>' for side, size in margins.items())
    return wrap_properties(tag, "".join(sides))


def format_cell(content: str, width: float, properties: str = "") -> str:
    """`content` must end with a paragraph."""
    width_property = f'<w:tcW w:w="{to_twips(width)}" w:type="dxa"/>'
    return f"<w:tc><w:tcPr>{width_property}{properties}</w:tcPr>{content}</w:tc>"


def format_row(cells: Iterable[str], is_header: bool = False) -> str:
    properties = "<w:cantSplit/>" + "<w:tblHeader/>" * is_header
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(cells)}</w:tr>"


def format_table(
    style_id: str, widths: Sequence[float], rows: Iterable[str], has_header: bool = False
) -> str:
    columns = "".join(f'<w:gridCol w:w="{to_twips(width)}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style_id}"/>'
        f'<w:tblW w:w="{sum(map(to_twips, widths))}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
        f'<w:tblLook w:val="{"0620" if has_header else "0600"}" w:firstRow="{has_header:d}" '
        f'w:noHBand="1" w:noVBand="1"/></w:tblPr><w:tblGrid>{columns}</w:tblGrid>'
        f"{''.join(rows)}</w:tbl>"
    )
