"""Checks of a rendered report. Each takes a PDF's path, or text, and returns a list of defects."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pdfplumber
from pdfminer.layout import LTChar, LTContainer, LTImage, LTRect
from scipy.spatial import KDTree

MM = 72 / 25.4
SIDE_MARGIN, TOP_MARGIN, BOTTOM_MARGIN = 18 * MM, 23 * MM, 19 * MM
# A glyph may extend slightly outside its line.
TOLERANCE = 1 * MM
SEARCH_RADIUS = 5 * MM
MIN_FILL_FRACTION = 0.15

BAD_TOKENS = {
    "a number that is not one": r"\b(?:nan|NaN|inf|Inf|NaT)\b|\bNone\b(?!\s(?:of|is|[a-z]+s)\b)",
    "a signed zero": r"(?<![\w.,%])[-−+][$€£]?0(?:\.0+)?(?![\w]|[.,]\d)",
    "one of a plural": r"(?<![\w.,/])(?<!to |of |in )1 (?:points|rows|times|models|cautions)\b",
    "a Python value": r"np\.float|<\w+ object|\bdtype\b",
    "a doubled word": r"\b(the|a|an|of|to|and|with|is|than|about) \1\b(?!-)",
    "stray punctuation": r"\( ?\)|““|,,|[a-z]\.\.(?!\.)|[a-z] ,",
}
SCIENTIFIC = r"\d[eE][-−+]?\d+\b|× ?10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹^]"
JARGON = (
    r"\bp[- ]values?\b|\bp ?[<=>]|\b[Bb]etas?\b|β|R²|R-squared|\b[Ll]og(?:s|ged|arithms?)?\b"
    r"|\b[Oo]dds\b|Shapley|\bAIC\b|\b[Ff]eatures?\b"
    rf"|\b[Cc]oefficients?\b|\b[Ss]ignifican|{SCIENTIFIC}"
)
CAUSAL = (
    r"\b(?:(?<!do not show that one thing )causes|caused|drives?|driven|drivers?|raises"
    r"|lowers|boosts|leads to|impacts?|the effect of|times as likely|times more likely)\b"
)


@dataclass(frozen=True)
class Page:
    number: int
    width: float
    height: float
    header: str
    body: str
    footer: str
    letters: list[dict]
    # Images, bars and rules.
    drawings: list[dict]
    links: list[dict]


def read_pages(path):
    return _parse_pages(Path(path).read_bytes())


@lru_cache(maxsize=4)
def _parse_pages(content):
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        return [_parse_page(page) for page in pdf.pages]


def _iterate_elements(container, height):
    """Read pdfminer's layout directly, which takes a third of the time of `page.chars`."""
    for element in container:
        box = {
            "x0": element.x0,
            "x1": element.x1,
            "top": height - element.y1,
            "bottom": height - element.y0,
        }
        if isinstance(element, LTChar):
            style = {"fontname": element.fontname, "colour": element.graphicstate.ncolor}
            yield box | style | {"text": element.get_text()}
        elif isinstance(element, LTImage | LTRect):
            yield box | {"pixels": getattr(element, "srcsize", None)}
        elif isinstance(element, LTContainer):
            yield from _iterate_elements(element, height)


def _parse_page(page):
    elements = list(_iterate_elements(page.layout, page.height))
    letters = [element for element in elements if "text" in element]

    def extract_region(top, bottom):
        in_region = [
            element
            for element in letters
            if top <= (element["top"] + element["bottom"]) / 2 < bottom
        ]
        return "".join(
            _get_separator(*pair) + pair[1]["text"] for pair in pairwise(in_region[:1] + in_region)
        ).strip()

    text_bottom = page.height - BOTTOM_MARGIN + TOLERANCE
    return Page(
        number=page.page_number,
        width=page.width,
        height=page.height,
        header=extract_region(-np.inf, TOP_MARGIN),
        body=extract_region(TOP_MARGIN, text_bottom),
        footer=extract_region(text_bottom, np.inf),
        letters=[element for element in letters if element["text"].strip()],
        drawings=[element for element in elements if "text" not in element],
        links=page.annots,
    )


def _get_separator(previous, current):
    """Glyphs are read in drawing order, so that columns of text do not interleave."""
    if abs(previous["bottom"] - current["bottom"]) > MM:
        return "\n"
    return " " if current["x0"] - previous["x1"] > MM / 2 else ""


def extract_pdf_text(path):
    return "\n".join(page.body for page in read_pages(path))


def find_margin_violations(path):
    """Text or drawings in the side margins, beyond the paper, or running into the footer."""
    defects = []
    for page in read_pages(path):
        misplaced = [
            element
            for element in page.letters
            if _is_outside_margins(element, page) or _is_below_text_area(element, page)
        ]
        if misplaced:
            defects.append(
                f"page {page.number}: text outside the margins: {_join_letters(misplaced)!r}"
            )
        if any(_is_outside_margins(element, page) for element in page.drawings):
            defects.append(f"page {page.number}: a picture, bar or rule outside the margins")
    return defects


def _is_outside_margins(box, page):
    is_in_side_margin = (
        box["x0"] < SIDE_MARGIN - TOLERANCE or box["x1"] > page.width - SIDE_MARGIN + TOLERANCE
    )
    return is_in_side_margin or box["top"] < 0 or box["bottom"] > page.height


def _is_below_text_area(letter, page):
    """Whether `letter` is between the text area and the footer, in the bottom margin."""
    return TOLERANCE < letter["top"] - (page.height - BOTTOM_MARGIN) < BOTTOM_MARGIN / 4


def _join_letters(letters):
    return "".join(element["text"] for element in letters)[:80]


def find_overlaps(path):
    """Overlapping glyphs. Punctuation is excluded, since kerning overlaps its box."""
    defects = []
    for page in read_pages(path):
        letters = [element for element in page.letters if element["text"].isalnum()]
        boxes = [[element[key] for key in ("x0", "top", "x1", "bottom")] for element in letters]
        starts, ends = np.hsplit(np.reshape(boxes, (-1, 4)), 2)
        pairs = KDTree((starts + ends) / 2).query_pairs(SEARCH_RADIUS, output_type="ndarray")
        overlap_sizes = ends[pairs].min(axis=1) - starts[pairs].max(axis=1)
        # Kerning and tight line spacing overlap the boxes slightly, but not the outlines.
        is_overlapping = (overlap_sizes > [0.45, 0.35] * (ends - starts)[pairs].min(axis=1)).all(
            axis=1
        )
        if is_overlapping.any():
            text = _join_letters(letters[i] for i in np.unique(pairs[is_overlapping]))
            defects.append(f"page {page.number}: letters overlap: {text!r}")
    return defects


def find_near_empty_pages(path):
    """A one-page report is exempt: it contains only a failure."""
    pages = read_pages(path)
    return [
        f"page {page.number}: only {_compute_fill_fraction(page):.0%} full"
        for page in pages
        if len(pages) > 1 and _compute_fill_fraction(page) < MIN_FILL_FRACTION
    ]


def _compute_fill_fraction(page):
    text_bottom = page.height - BOTTOM_MARGIN
    ends = [
        element["bottom"]
        for element in page.letters + page.drawings
        if element["top"] < text_bottom
    ]
    return max(max(ends, default=TOP_MARGIN) - TOP_MARGIN, 0) / (text_bottom - TOP_MARGIN)


def _find_matches(kind, pattern, text, flags=0):
    return [
        f"{kind}: {text[max(match.start() - 40, 0) : match.end() + 40]!r}"
        for match in re.finditer(pattern, text, flags)
    ]


def find_bad_tokens(text):
    """A level that is actually named `None` or `inf` is also reported."""
    return [
        defect
        for kind, pattern in BAD_TOKENS.items()
        for defect in _find_matches(kind, pattern, text)
    ]


def find_jargon(text):
    """Technical terms, which the summary must not contain."""
    return _find_matches("jargon", JARGON, " ".join(text.split()))


def find_causal_words(text):
    return _find_matches("causal wording", CAUSAL, " ".join(text.split()), re.IGNORECASE)


def find_defects(path):
    """Every check that applies to any report."""
    return (
        find_margin_violations(path)
        + find_overlaps(path)
        + find_near_empty_pages(path)
        + find_bad_tokens(extract_pdf_text(path))
    )
