"""The table nodes of the document tree, and the bars that cells and panels contain."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeVar

from plainfit.document.rich_text import RichText

T = TypeVar("T")
BarRole = Literal[
    "finding",  # a prominent bar with its interval
    "coefficient",  # a bar with its interval
    "share",  # a bar followed by its `value_label`
    "score",  # the same, with space for a longer label
    "level",  # a point with its interval, for one level of a category
    "segment",  # a point with its interval, for one segment
]
CellRole = Literal[
    "text",
    "number",
    "decimal",  # a number whose decimal point aligns with the others in its column
    "comment",  # text about the numbers to its left
    "comment_lines",  # the same, with significant line breaks
    "group_heading",  # the header of a group of columns
    "finding",  # a variable's name, with its sentence in `notes`
    "bar_caption",
    "key_figure",
    "verdict",  # words in the position of a key figure
]
Tone = Literal["normal", "strong", "muted", "positive", "caution", "caution_detail"]
CurveIcon = Literal["linear", "power", "exponential", "logarithmic", "quadratic"]
TableRole = Literal[
    "findings",
    "ranking",
    "prose",  # cells are sentences
    "numbers",  # cells are single numbers
    "comparison",  # cells may have several lines
    "levels",
    "units",
    "shapes",
    "segments",
    "checks",
    "fit_statistics",
    "glossary",
]


@dataclass(frozen=True)
class Bar:
    """An estimate, with its confidence interval if it has one, in the units of the data.

    Bars that are compared share one `domain`. Values outside it are drawn at its limit.
    A floating bar spans `start` to `estimate`. These and the bounds are positions in `domain`.
    """

    estimate: float
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    domain: tuple[float, float]
    role: BarRole
    start: float = 0.0
    tone: Literal["normal", "strong", "muted", "faint"] = "normal"
    name: str = ""
    value_label: str = ""

    @property
    def is_point(self) -> bool:
        return self.role in ("level", "segment")


@dataclass(frozen=True)
class Cell:
    """Its contents in reading order are `icon`, `text`, `bar` and `notes` (lines of small type)."""

    text: RichText = ""
    role: CellRole = "text"
    tone: Tone = "normal"
    _: KW_ONLY
    notes: Sequence[RichText] = ()
    bar: Bar | None = None
    icon: CurveIcon | None = None
    column_span: int = 1
    starts_group: bool = False  # it is in the first column of a group of columns
    is_highlighted: bool = False
    link: str = ""  # the anchor of the section that `text` names


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    role: Literal["body", "highlight", "caution", "subheading"] = "body"


@dataclass(frozen=True)
class Table:
    role: TableRole
    column_widths: Sequence[float]  # relative to their sum
    header: Sequence[Cell]  # empty for a table without one
    rows: Sequence[Row]
    keep_together: bool = False  # no page break inside


def compute_domain(values: Iterable[float | None]) -> tuple[float, float]:
    """Return the smallest interval that contains zero and every value."""
    numbers = [0.0, *(value for value in values if value is not None)]
    return min(numbers), max(numbers)


def split_evenly(items: Sequence[T], max_size: int) -> Iterator[Sequence[T]]:
    """Yield the fewest groups of at most `max_size` items, in nearly equal sizes."""
    count = -(-len(items) // max_size)
    for i in range(count):
        yield items[-(-i * len(items) // count) : -(-(i + 1) * len(items) // count)]
