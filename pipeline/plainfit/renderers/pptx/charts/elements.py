"""The XML that both kinds of chart share. The schema fixes the order of every element."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

from pptx.oxml.ns import nsdecls

from plainfit.document.charts.spec import ColorRole, Limits
from plainfit.renderers.pptx.charts.workbook import ChartWorkbook
from plainfit.renderers.pptx.drawing import (
    NO_FILL,
    NO_LINE,
    Box,
    build_run_properties,
    escape_text,
    set_alt_text,
)
from plainfit.renderers.pptx.text import Font, TextParagraph, build_paragraph

X_AXIS_ID, Y_AXIS_ID = 1, 2
AXIS_IDS = f'<c:axId val="{X_AXIS_ID}"/><c:axId val="{Y_AXIS_ID}"/>'
INVISIBLE = f"<c:spPr>{NO_FILL}{NO_LINE}</c:spPr>"

CAPTION_SIZE, CAPTION_PADDING = 16, 8  # in points


class ChartFrame(NamedTuple):
    """Where a chart goes, and the lines of text at its top."""

    box: Box
    font: Font
    caption: str

    @classmethod
    def create(cls, box: Box, font: Font, caption: str) -> "ChartFrame":
        width = box.width - 2 * CAPTION_PADDING
        return cls(box, font, font.wrap_text(caption, CAPTION_SIZE, width, max_line_count=2))

    @property
    def caption_height(self) -> float:
        line_height = CAPTION_SIZE * self.font.line_spacing
        return self.caption.count("\n") * line_height + bool(self.caption) * (
            line_height + CAPTION_PADDING
        )


class DataLabel(NamedTuple):
    paragraph: TextParagraph
    position: str  # a value of `c:dLblPos`


def build_values(**values: object) -> str:
    """Return an element with a `val` attribute for each keyword, in the order given."""
    return "".join(f'<c:{name} val="{value}"/>' for name, value in values.items())


def build_series_start(index: int, name_reference: str) -> str:
    return f"{build_values(idx=index, order=index)}<c:tx>{name_reference}</c:tx>"


def build_text_properties(size: float, color: ColorRole) -> str:
    return (
        '<c:txPr><a:bodyPr rot="0" vert="horz"/><a:lstStyle/><a:p><a:pPr>'
        f"{build_run_properties('defRPr', size, color)}</a:pPr></a:p></c:txPr>"
    )


def build_rich_text(paragraph: TextParagraph, size: float, rotation_degrees: int = 0) -> str:
    lines = (replace(paragraph, text=line) for line in paragraph.text.split("\n"))
    return (
        f'<c:tx><c:rich><a:bodyPr rot="{60_000 * rotation_degrees}" vert="horz" wrap="none"/>'
        f"<a:lstStyle/>{''.join(build_paragraph(line, size) for line in lines)}</c:rich></c:tx>"
    )


def build_data_labels(labels: Sequence[DataLabel], size: float) -> str:
    """Return the labels of a series, one for each of its points."""

    def build_flags(is_shown: int) -> str:
        return build_values(showLegendKey=0, showVal=is_shown) + build_values(
            showCatName=0, showSerName=0, showPercent=0, showBubbleSize=0
        )

    points = "".join(
        f"<c:dLbl>{build_values(idx=index)}{build_rich_text(label.paragraph, size)}"
        f"{build_values(dLblPos=label.position)}{build_flags(1)}</c:dLbl>"
        for index, label in enumerate(labels)
        if label.paragraph.text
    )
    return f"<c:dLbls>{points}{build_flags(0)}</c:dLbls>"


def build_error_bars(
    workbook: ChartWorkbook, below: Iterable[float], above: Iterable[float], line: str, axis: str
) -> str:
    """`below` and `above` are lengths. `axis` is empty in a bar chart, which has no choice."""
    minus, plus = (
        workbook.add_numbers("Range below", below),
        workbook.add_numbers("Range above", above),
    )
    return (
        f"<c:errBars>{build_values(errDir=axis) if axis else ''}"
        f"{build_values(errBarType='both', errValType='cust', noEndCap=1)}"
        f"<c:plus>{plus}</c:plus><c:minus>{minus}</c:minus><c:spPr>{line}</c:spPr></c:errBars>"
    )


def build_value_axis(
    axis_id: int,
    position: str,
    limits: Limits,
    *,
    decorations: str = "",
    line: str = NO_LINE,
    number_format: str = "",
    step: float | None = None,
    font_size: float = 12,
    crosses: str = "min",
    cross_between: str = "midCat",
) -> str:
    """`decorations` are the grid lines and the title. Without `number_format` it has no labels."""
    label_position = "low" if number_format else "none"
    return (
        f"<c:valAx>{build_values(axId=axis_id)}<c:scaling>"
        f"{build_values(orientation='minMax', max=limits[1], min=limits[0])}</c:scaling>"
        f"{build_values(delete=0, axPos=position)}{decorations}"
        f'<c:numFmt formatCode="{escape_text(number_format or "General")}" sourceLinked="0"/>'
        f"{build_values(majorTickMark='none', minorTickMark='none', tickLblPos=label_position)}"
        f"<c:spPr>{line}</c:spPr>{build_text_properties(font_size, 'muted')}"
        f"{build_values(crossAx=X_AXIS_ID + Y_AXIS_ID - axis_id, crosses=crosses)}"
        f"{build_values(crossBetween=cross_between)}"
        f"{build_values(majorUnit=step) if step else ''}</c:valAx>"
    )


def build_layout(inner: Box, chart_box: Box, is_plot_area: bool = False) -> str:
    """`inner` is measured from the top left corner of `chart_box`."""
    sizes = (chart_box.width, chart_box.height) * 2
    x, y, w, h = (round(length / size, 4) for length, size in zip(inner, sizes, strict=True))
    return (
        f"<c:layout><c:manualLayout>{build_values(layoutTarget='inner') * is_plot_area}"
        f"{build_values(xMode='edge', yMode='edge', x=x, y=y, w=w, h=h)}"
        "</c:manualLayout></c:layout>"
    )


def build_title(text: str, size: float, corner: Box, box: Box, rotation_degrees: int = 0) -> str:
    """Return the title of a chart or an axis, at the top left of `corner`."""
    paragraph = TextParagraph(text, "muted", is_bold=False, alignment="l")
    return (
        f"<c:title>{build_rich_text(paragraph, size, rotation_degrees)}"
        f"{build_layout(corner, box)}{build_values(overlay=0)}</c:title>"
    )


def add_chart(
    shapes: Any,
    frame: ChartFrame,
    plot_area: str,
    workbook: ChartWorkbook,
    alt_text: str,
    legend: str = "",
) -> Any:
    """Return the chart's graphic frame."""
    title = build_title(frame.caption, CAPTION_SIZE, Box(4, 0, 0, 0), frame.box) * bool(
        frame.caption
    )
    xml = (
        f"<c:chartSpace {nsdecls('c', 'a', 'r')}>{build_values(date1904=0, roundedCorners=0)}"
        f"<c:chart>{title}{build_values(autoTitleDeleted=int(not title))}"
        f"<c:plotArea>{plot_area}{INVISIBLE}</c:plotArea>"
        f"{legend}{build_values(plotVisOnly=1, dispBlanksAs='gap')}</c:chart>{INVISIBLE}"
        "</c:chartSpace>"
    )
    # python-pptx reads only these two members of its `ChartData`.
    chart_data = SimpleNamespace(xml_bytes=lambda _: xml.encode(), xlsx_blob=workbook.save())
    shape = shapes.add_chart(None, *frame.box.to_emu(), chart_data)
    set_alt_text(shape, "Chart", alt_text)
    return shape
