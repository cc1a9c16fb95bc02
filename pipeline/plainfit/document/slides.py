"""The nodes of a deck."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from plainfit.document.charts.spec import ChartSpec
from plainfit.document.rich_text import RichText
from plainfit.document.tables import Bar, Table


@dataclass(frozen=True)
class BarChart:
    """Horizontal bars from top to bottom, each with a `name` and a `value_label`."""

    bars: Sequence[Bar]
    alt_text: str


@dataclass(frozen=True)
class Slide:
    """`paragraphs` stand beside `figure`, or alone. A `title` slide has only its two headings."""

    title: RichText
    subtitle: RichText = ""
    figure: ChartSpec | BarChart | Table | None = None
    paragraphs: Sequence[RichText] = ()
    speaker_notes: Sequence[RichText] = ()
    role: Literal["title", "content", "caution"] = "content"
