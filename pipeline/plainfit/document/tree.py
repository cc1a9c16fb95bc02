"""The document tree. Nodes hold final text, data and semantic roles; renderers choose the style."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from plainfit.document.charts.spec import ChartSpec
from plainfit.document.rich_text import RichText
from plainfit.document.slides import Slide
from plainfit.document.tables import Bar, Table

ParagraphRole = Literal[
    "plain",
    "explanation",
    "introduction",  # stays on the page of the next block
    "source",  # has significant line breaks
    "note",  # small type
    "caption",  # a note that stays on the page of the previous block
]


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: RichText
    subtitle: RichText = ""


@dataclass(frozen=True)
class Paragraph:
    text: RichText
    role: ParagraphRole = "plain"


@dataclass(frozen=True)
class Callout:
    """`label` names the kind of callout, and precedes its `title`."""

    role: Literal["caution", "failure", "note"]  # a note is the analyst's own text
    text: RichText
    label: str = ""
    title: RichText = ""


@dataclass(frozen=True)
class Panel:
    """A titled unit of a grid: a key figure, a chart or bars, and paragraphs."""

    title: RichText
    subtitle: RichText = ""
    key_figure: str = ""
    key_figure_note: str = ""
    chart: ChartSpec | None = None
    bars: Sequence[Bar] = ()
    paragraphs: Sequence[RichText] = ()
    role: Literal["normal", "muted", "caution", "alert", "guide"] = "normal"
    headline: str = ""  # a finding of page 1, stated without `title`: the title of its slide


@dataclass(frozen=True)
class PanelGrid:
    """In the `answers` role, a panel's paragraphs precede its bars."""

    column_count: int
    panels: Sequence[Panel]
    role: Literal["charts", "diagnostics", "answers"] = "charts"


Block = Heading | Paragraph | Callout | Table | PanelGrid


@dataclass(frozen=True)
class Section:
    """`label` names it in the contents, `title` states its result, and `anchor` is a unique id."""

    anchor: str
    label: str
    title: RichText
    lead: RichText
    blocks: Sequence[Block]
    starts_page: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class RunStatus:
    text: str
    needs_attention: bool  # a model failed or has a caution


@dataclass(frozen=True)
class Summary(Section):
    """A section that fits on one page, with a line of facts and the status under its lead."""

    facts: Sequence[str]
    status: RunStatus
    is_failed: bool = False
    answer_block_count: int = 0  # the first blocks after the analyst's notes answer questions


@dataclass(frozen=True)
class Chapter:
    """One model of the config."""

    summary: Summary
    sections: Sequence[Section]
    answer_slides: Sequence[Slide] = ()  # for its questions


@dataclass(frozen=True)
class BulletList:
    """`title` and `lead` may be empty."""

    title: str
    lead: str
    items: Sequence[str]


@dataclass(frozen=True)
class Abstract:
    """The summary in plain text, for formats that have no tables or charts."""

    title: str
    headline: str
    date: str
    status: str
    lists: Sequence[BulletList]


@dataclass(frozen=True)
class Document:
    """Page 1 is the first chapter's summary."""

    title: str
    date: str
    credit: str  # of the datasets; may be empty
    abstract: Abstract
    contents: Sequence[Section]  # the sections that page 1 links to
    chapters: Sequence[Chapter]
    closing_sections: Sequence[Section]  # those about all models
