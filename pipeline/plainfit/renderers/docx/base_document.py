"""The empty document that the report is written into: the default one, or a reference file."""

import docx
from docx.document import Document as WordDocument
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm

from plainfit.renderers.docx.styles import reset_styles

PAPER_SIZES_MM = {"A4": (210, 297), "letter": (215.9, 279.4)}
MARGINS_MM = {"top_margin": 21, "bottom_margin": 18, "left_margin": 18, "right_margin": 18}
HEADER_DISTANCE_MM = 10
MIN_TEXT_WIDTH_MM = 60
# The last segment of the types of relationship that a document needs without its body.
_RETAINED_RELATIONSHIPS = {
    *("styles", "numbering", "settings", "webSettings", "fontTable", "theme"),
    *("customXml", "glossaryDocument"),
}


def create_default_document(paper: str) -> WordDocument:
    document = docx.Document()
    reset_styles(document.styles.element)
    for element in document.element.xpath("//w:pgSz | //w:pgMar"):
        element.getparent().remove(element)
    # The numbering definitions refer to the removed styles.
    document.part.numbering_part.element[:] = []
    # Below version 15, Word opens a document in compatibility mode.
    for setting in document.settings.element.xpath("//*[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    return _prepare_document(document, paper)


def open_reference_document(path: str, paper: str) -> WordDocument:
    """`paper` applies only if the file has no page size. Raise ValueError if it is unusable."""
    document = _prepare_document(docx.Document(path), paper)
    if measure_text_width(document) < MIN_TEXT_WIDTH_MM:
        raise ValueError("the margins leave no space for the report")
    return document


def measure_text_width(document: WordDocument) -> float:
    """Return the width between the margins, in millimetres."""
    section = document.sections[-1]
    margins = (section.left_margin, section.right_margin, section.gutter)
    return ((section.page_width or 0) - sum(filter(None, margins))) / Mm(1)


def _prepare_document(document: WordDocument, paper: str) -> WordDocument:
    _clear_body(document)
    _drop_unused_parts(document)
    section = document.sections[-1]
    if not (section.page_width and section.page_height):
        section.page_width, section.page_height = map(Mm, PAPER_SIZES_MM[paper])
    distances = dict.fromkeys(("header_distance", "footer_distance"), HEADER_DISTANCE_MM)
    for name, length in (MARGINS_MM | distances | {"gutter": 0}).items():
        if getattr(section, name) is None:
            setattr(section, name, Mm(length))
    return document


def _clear_body(document: WordDocument) -> None:
    """Retain the last section, in one column, with the headers and footers that it inherits."""
    body = document.element.body
    section = body.get_or_add_sectPr()
    references = {
        (reference.tag, reference.get(qn("w:type"))): reference
        for reference in body.xpath(".//w:headerReference | .//w:footerReference")
    }
    for element in section.xpath("w:headerReference | w:footerReference | w:cols"):
        section.remove(element)
    section[:0] = list(references.values())
    body[:] = [section]


def _drop_unused_parts(document: WordDocument) -> None:
    """Drop the images, comments, notes and thumbnail of the removed body."""
    used_ids, relationships = document.element.xpath("//@r:*"), document.part.rels
    for relationship_id, relationship in list(relationships.items()):
        is_retained = relationship.reltype.rpartition("/")[2] in _RETAINED_RELATIONSHIPS
        if not (is_retained or relationship_id in used_ids):
            del relationships[relationship_id]
    for separator in document.settings.element.xpath("*/w:footnote | */w:endnote"):
        separator.getparent().remove(separator)
    package_relationships = document.part.package.rels
    for relationship_id, relationship in list(package_relationships.items()):
        if relationship.reltype in (
            RELATIONSHIP_TYPE.THUMBNAIL,
            RELATIONSHIP_TYPE.CORE_PROPERTIES,
            RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
        ):
            del package_relationships[relationship_id]
