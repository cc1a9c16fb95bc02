"""The Jinja filters that translate the tree's roles and data into CSS classes and positions."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from plainfit.document.page_fitting import select_headline_size
from plainfit.document.rich_text import RichText, split_spans
from plainfit.document.tables import Bar, Cell, Row, Table
from plainfit.document.text_metrics import UNITS_PER_EM, measure_width
from plainfit.document.tree import Panel, PanelGrid, Paragraph, Summary
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.renderers.charts.canvas import ChartLabel
from plainfit.renderers.html.embedding import encode_data_url
from plainfit.renderers.html.number_alignment import align_decimals

# Users' extra.css selects on these names. A role that is not listed has no class.
ROLE_CLASSES: dict[type, dict[str, str]] = {
    Paragraph: {
        "explanation": "lesson",
        "introduction": "lesson opening",
        "source": "lesson paragraphs",
        "note": "note",
        "caption": "note attached",
    },
    Table: {
        "findings": "findings",
        "ranking": "ranking",
        "prose": "prose",
        "numbers": "compact",
        "comparison": "top",
        "levels": "compact top",
        "units": "units",
        "shapes": "shapes",
        "segments": "units compact",
        "checks": "prose card",
        "fit_statistics": "small top",
        "glossary": "prose compact small",
    },
    Row: {"highlight": "lit", "caution": "warned", "subheading": "divider"},
    Cell: {
        "number": "n",
        "decimal": "n",
        "comment": "inset",
        "comment_lines": "inset paragraphs",
        "group_heading": "question",
        "finding": "finding",
        "bar_caption": "caption",
        "key_figure": "figure",
        "verdict": "figure long",
    },
    Bar: {"finding": "tall", "level": "dot", "segment": "dot"},
    Panel: {"muted": "muted", "caution": "flagged", "alert": "alert", "guide": "guide"},
    PanelGrid: {"diagnostics": "plots", "answers": "tiles"},
}
CELL_TONE_CLASSES = {
    "strong": "strong",
    "muted": "soft",
    "positive": "accent",
    "caution": "caution",
    "caution_detail": "warning",
}
BAR_TONE_CLASSES = {"strong": "solid", "muted": "grey", "faint": "faint"}
ANNOTATION_CLASSES = {"accent": "accent", "text": "ink", "muted": "grey", "caution": "caution"}
HEADLINE_CLASSES = ("", "long", "longest")
MAX_LEVEL_WORD_WIDTH = 4.6 * UNITS_PER_EM
MAX_LARGE_FIGURE_LENGTH = 12
MAX_TABLE_NAME_LENGTH = 100
# The percentage of its container that a bar's domain spans. A value label needs the remainder.
BAR_EXTENTS = {
    "finding": 98,
    "level": 98,
    "coefficient": 94,
    "segment": 94,
    "share": 80,
    "score": 68,
}
ICON_PATHS = {
    "linear": "M1 11L23 1",
    "power": "M1 11Q8 3 23 1",
    "exponential": "M1 11Q18 11 23 1",
    "logarithmic": "M1 11Q2 1 23 1",
    "quadratic": "M1 11Q14 -7 23 7",
}
_SPAN_MARKUP = {None: "{}", "strong": "<b>{}</b>", "muted": '<span class="soft">{}</span>'}
# A line may otherwise break between the sign and the currency symbol.
_SIGNED_CURRENCY = re.compile("[−+][$£€¥₹]")


class BarGeometry(NamedTuple):
    """Percentages of the container's width."""

    zero: float
    estimate: float
    left: float
    width: float
    interval_left: float
    interval_width: float


def format_rich_text(text: RichText) -> Markup:
    markup = "".join(_SPAN_MARKUP[s.emphasis].format(escape(s.text)) for s in split_spans(text))
    return Markup(_SIGNED_CURRENCY.sub(r'<span class="nowrap">\g<0></span>', markup))


def get_css_classes(node: Paragraph | Table | Row | Cell | Bar | Panel | PanelGrid) -> str:
    classes = [ROLE_CLASSES[type(node)].get(node.role)]
    if isinstance(node, Cell):
        is_long = node.role == "key_figure" and len(node.text) > MAX_LARGE_FIGURE_LENGTH
        is_muted_verdict = node.role in ("verdict", "key_figure") and node.tone == "muted"
        classes += ["long" * is_long, "edge" * node.starts_group, "lit" * node.is_highlighted]
        classes.append("muted" if is_muted_verdict else CELL_TONE_CLASSES.get(node.tone))
    elif isinstance(node, Bar):
        classes.append(BAR_TONE_CLASSES.get(node.tone))
    elif isinstance(node, Table) and node.keep_together:
        classes.append("whole")
    return " ".join(filter(None, classes))


def get_label_classes(label: ChartLabel) -> str:
    if label.annotation_color:
        return f"c mark {ANNOTATION_CLASSES.get(label.annotation_color, '')}"
    return "r" if label.alignment == "right" else "c"


def get_headline_class(summary: Summary) -> str:
    return HEADLINE_CLASSES[select_headline_size(summary.title)]


def compute_bar_geometry(bar: Bar) -> BarGeometry:
    def to_position(value: float) -> float:
        fraction = (value - bar.domain[0]) / ((bar.domain[1] - bar.domain[0]) or 1)
        return round(BAR_EXTENTS[bar.role] * min(max(fraction, 0), 1), 1)

    zero, estimate, low, high = map(to_position, (0, bar.estimate, bar.low or 0, bar.high or 0))
    start = to_position(bar.start)
    width, interval_width = round(abs(estimate - start), 1), round(high - low, 1)
    return BarGeometry(zero, estimate, min(start, estimate), width, low, interval_width)


def compute_column_percentages(table: Table) -> list[float]:
    return [round(100 * width / sum(table.column_widths), 2) for width in table.column_widths]


def find_header_cell(row: Row) -> Cell | None:
    """Return the cell that names `row`: its first with text, unless that is a rank or a number."""
    cell = next((cell for cell in row.cells if cell.text), None)
    return cell if cell and cell.role in ("text", "finding") else None


def build_table_name(table: Table) -> str:
    """Return the name that a screen reader announces when the table's scroll area has focus."""
    cells = table.header or [cell for row in table.rows if (cell := find_header_cell(row))]
    names = ", ".join(strip_emphasis(cell.text) for cell in cells if cell.text)
    return truncate_text(f"Table: {names}", MAX_TABLE_NAME_LENGTH)


def has_long_word(bars: Iterable[Bar]) -> bool:
    """Whether a name would break inside a word in the narrow column beside its bar."""
    words = (word for bar in bars for word in bar.name.split())
    return any(measure_width(word) > MAX_LEVEL_WORD_WIDTH for word in words)


FILTERS: dict[str, Callable[..., Any]] = {
    "rich": format_rich_text,
    "classes": get_css_classes,
    "label_classes": get_label_classes,
    "headline_class": get_headline_class,
    "bar_geometry": compute_bar_geometry,
    "column_percentages": compute_column_percentages,
    "header_cell": find_header_cell,
    "table_name": build_table_name,
    "align_decimals": align_decimals,
    "icon_path": ICON_PATHS.get,
    "data_url": lambda asset: encode_data_url(*asset),
    "node_type": lambda node: type(node).__name__,
    "has_long_word": has_long_word,
    "shorten": truncate_text,
}
