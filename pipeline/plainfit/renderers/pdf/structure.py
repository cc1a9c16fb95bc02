"""The logical structure of laid-out pages: one node for each HTML element that has a meaning.

Text and images that are not in this tree are artifacts, which a screen reader skips.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from weasyprint.formatting_structure import boxes
from weasyprint.layout.absolute import AbsolutePlaceholder

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
STRUCTURE_TYPES = {
    "section": "Sect",
    "aside": "Div",
    "p": "P",
    "a": "Link",
    "img": "Figure",
    "{http://www.w3.org/2000/svg}svg": "Figure",
    "table": "Table",
    "tr": "TR",
    "th": "TH",
    "td": "TD",
}
# These contain other nodes, and no text of their own.
GROUPING_TYPES = ("Document", "Sect", "Div")
TABLE_PARENT_TYPES = {"TR": "Table", "TH": "TR", "TD": "TR"}


class Content(NamedTuple):
    """A run of text, an image or a link's area."""

    page_index: int
    box: Any
    is_link: bool = False


@dataclass
class StructureNode:
    type: str
    page_index: int  # of its first box
    element: Element | None = None
    children: "list[StructureNode | Content]" = field(default_factory=list)

    def iterate_content(self) -> Iterator[Content]:
        for child in self.children:
            yield from child.iterate_content() if isinstance(child, StructureNode) else [child]


def build_structure(pages: list[Any]) -> StructureNode:
    """An element that spans several of WeasyPrint's `pages`, such as a table, is one node."""
    root = StructureNode("Document", 0)
    nodes: dict[Element, StructureNode] = {}
    header_pages: dict[Element, int] = {}

    def visit_box(box: Any, parent: StructureNode, page_index: int) -> None:
        box = box._box if isinstance(box, AbsolutePlaceholder) else box
        element = box.element
        if isinstance(box, boxes.MarginBox) or _is_decorative(element):
            return
        # A table's header is repeated on each page.
        if (
            box.element_tag == "thead"
            and header_pages.setdefault(element, page_index) != page_index
        ):
            return
        if element in nodes:
            # An element's lines and text are boxes of that element too, and stay in their parent.
            is_text = isinstance(box, boxes.LineBox | boxes.TextBox)
            parent = parent if is_text else nodes[element]
        elif structure_type := _get_structure_type(element, parent):
            parent = nodes[element] = _append_node(parent, structure_type, page_index, element)
        if isinstance(box, boxes.LineBox) and parent.type in GROUPING_TYPES:
            parent = _append_node(parent, "P", page_index)
        if parent.type == "Link":
            parent.children.append(Content(page_index, box, is_link=True))
        is_content = isinstance(box, boxes.TextBox | boxes.ReplacedBox)
        if is_content and box.style["visibility"] == "visible":
            parent.children.append(Content(page_index, box))
        for child in box.children:
            visit_box(child, parent, page_index)

    for page_index, page in enumerate(pages):
        for box in page._page_box.children:
            visit_box(box, root, page_index)
    return root


def _append_node(
    parent: StructureNode, structure_type: str, page_index: int, element: Element | None = None
) -> StructureNode:
    parent.children.append(node := StructureNode(structure_type, page_index, element))
    return node


def _is_decorative(element: Element | None) -> bool:
    return element is not None and (
        element.get("aria-hidden") == "true" or element.get("alt") == ""
    )


def _get_structure_type(element: Element | None, parent: StructureNode) -> str | None:
    if element is None:
        return None
    if element.tag in HEADING_TAGS:
        return f"H{element.get('aria-level') or element.tag[1]}"
    if element.get("role") == "presentation":
        return "P" if element.tag == "table" else None
    structure_type = STRUCTURE_TYPES.get(element.tag)
    if TABLE_PARENT_TYPES.get(structure_type or "", parent.type) != parent.type:
        return None  # a row or cell of a layout table
    return "TH" if element.get("role") == "rowheader" else structure_type
