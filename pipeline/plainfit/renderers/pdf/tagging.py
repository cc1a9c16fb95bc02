"""Writes a laid-out document as PDF/UA-1.

WeasyPrint marks the content, but the structure tree is written here. Its own has an object for
every box, ignores ARIA attributes, has no header scopes, and splits a table at each page.
"""

from functools import partial
from typing import Any

import pydyf
from weasyprint.pdf import VARIANTS

from plainfit.renderers.pdf.structure import Content, StructureNode, build_structure

# By box: the `mcid` that identifies its content in the page's stream.
PageMarks = dict[Any, dict[str, Any]]


def write_tagged_pdf(document: Any) -> bytes:
    """`document` is a `weasyprint.Document`."""
    root = build_structure(document.pages)
    content_boxes = {content.box for content in root.iterate_content()}
    marks: list[PageMarks] = [{} for _ in document.pages]
    for page, page_marks in zip(document.pages, marks, strict=True):
        page.paint = partial(_paint_page, page.paint, content_boxes, page_marks)
    add_metadata, options = VARIANTS["pdf/ua-1"]

    def add_tags(_: Any, pdf: pydyf.PDF) -> None:
        _StructureWriter(pdf, marks).write_tree(root)
        add_metadata(pdf, document, [], None, compress=True)

    content: bytes = document.write_pdf(finisher=add_tags, pdf_version=options["pdf_version"])
    return content


def _paint_page(
    paint: Any, content_boxes: set[Any], marks: PageMarks, stream: Any, scale: float
) -> None:
    mark_content = stream.marked
    stream._tags = marks
    stream.marked = lambda box, tag: (
        mark_content(box, tag) if box in content_boxes else stream.artifact()
    )
    paint(stream, scale)


class _StructureWriter:
    def __init__(self, pdf: pydyf.PDF, marks: list[PageMarks]) -> None:
        self.pdf, self.marks, self.page_references = pdf, marks, pdf.page_references
        # The parent tree: for each page an array by `mcid`, and then one entry for each link.
        self.parents: list[Any] = [pydyf.Array(["null"] * len(page)) for page in marks]

    def write_tree(self, root: StructureNode) -> None:
        tree = pydyf.Dictionary({"Type": "/StructTreeRoot"})
        self.pdf.add_object(tree)
        tree["K"] = self._write_node(root, tree)
        entries = pydyf.Array(item for entry in enumerate(self.parents) for item in entry)
        tree["ParentTree"] = pydyf.Dictionary({"Nums": entries})
        for page_index, object_number in enumerate(self.pdf.pages["Kids"][::3]):
            self.pdf.objects[object_number].update(Tabs="/S", StructParents=page_index)
        self.pdf.catalog.update(
            StructTreeRoot=tree.reference,
            MarkInfo=pydyf.Dictionary({"Marked": "true"}),
            ViewerPreferences=pydyf.Dictionary({"DisplayDocTitle": "true"}),
        )

    def _write_node(self, node: StructureNode, parent: pydyf.Dictionary) -> bytes:
        page = self.page_references[node.page_index]
        entry = pydyf.Dictionary({"S": f"/{node.type}", "P": parent.reference, "Pg": page})
        entry.update(_build_attributes(node))
        self.pdf.add_object(entry)
        entry["K"] = children = pydyf.Array()
        for child in node.children:
            if isinstance(child, Content):
                link_content = self._link_annotation if child.is_link else self._link_mark
                children.extend(link_content(child, node, entry))
            elif child.type in ("TH", "TD") or any(child.iterate_content()):
                children.append(self._write_node(child, entry))
        return bytes(entry.reference)

    def _link_mark(self, content: Content, node: StructureNode, entry: pydyf.Dictionary) -> list:
        if not (mark := self.marks[content.page_index].get(content.box)):
            return []  # the box was not painted
        self.parents[content.page_index][mark["mcid"]] = entry.reference
        if content.page_index == node.page_index:
            return [mark["mcid"]]
        page = self.page_references[content.page_index]
        return [pydyf.Dictionary({"Type": "/MCR", "Pg": page, "MCID": mark["mcid"]})]

    def _link_annotation(
        self, content: Content, node: StructureNode, entry: pydyf.Dictionary
    ) -> list:
        if not (annotation := content.box.link_annotation):
            return []  # another box of the link has it
        description = pydyf.String("".join(content.box.element.itertext()))
        annotation.update(StructParent=len(self.parents), Contents=description)
        self.parents.append(entry.reference)
        page = self.page_references[content.page_index]
        return [pydyf.Dictionary({"Type": "/OBJR", "Pg": page, "Obj": annotation.reference})]


def _build_attributes(node: StructureNode) -> dict[str, Any]:
    if (element := node.element) is None:
        return {}
    if node.type == "Figure":
        return {"Alt": pydyf.String(element.get("alt") or "".join(element.itertext()))}
    attributes: dict[str, Any] = {}
    if node.type == "TH":
        is_row_header = element.get("role") == "rowheader" or element.get("scope") == "row"
        attributes["Scope"] = "/Row" if is_row_header else "/Column"
    for html_name, pdf_name in (("colspan", "ColSpan"), ("rowspan", "RowSpan")):
        if (span := element.get(html_name, "")).isdecimal():
            attributes[pdf_name] = int(span)
    return {"A": pydyf.Dictionary({"O": "/Table", **attributes})} if attributes else {}
