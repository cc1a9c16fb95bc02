"""The target pages of a PDF's bookmarks and links."""

import pdfplumber
from pdfminer.pdftypes import resolve1


def read_bookmarks(path):
    with pdfplumber.open(path) as pdf:
        return [
            (title, _resolve_page_number(pdf, destination or resolve1(action)["D"]))
            for _, title, destination, action, _ in pdf.doc.get_outlines()
        ]


def read_first_page_links(path):
    """Each link's text, and the page that it opens."""
    with pdfplumber.open(path) as pdf:
        page, links = pdf.pages[0], []
        for link in page.annots:
            destination = link["data"].get("Dest") or resolve1(link["data"]["A"])["D"]
            left, _, right, _ = link["data"]["Rect"]
            low, high = sorted(page.height - link["data"]["Rect"][i] for i in (1, 3))
            link_region = page.filter(
                lambda c, box=(left, right, low, high): (
                    box[0] <= (c["x0"] + c["x1"]) / 2 <= box[1]
                    and box[2] <= (c["top"] + c["bottom"]) / 2 <= box[3]
                )
            )
            links.append(
                (link_region.extract_text(x_tolerance=1.2), _resolve_page_number(pdf, destination))
            )
        # The page number that follows a link's text is a separate link.
        return [(text, number) for text, number in links if not _is_page_number(text)]


def _is_page_number(text):
    return text.removeprefix("· page").strip().isdigit()


def _resolve_page_number(pdf, destination):
    destination = resolve1(destination)
    if not isinstance(destination, list):
        destination = resolve1(pdf.doc.get_dest(destination))
    page = (destination["D"] if isinstance(destination, dict) else destination)[0]
    return next(
        candidate.page_number for candidate in pdf.pages if candidate.page_obj.pageid == page.objid
    )
