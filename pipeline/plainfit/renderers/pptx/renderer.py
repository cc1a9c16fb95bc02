"""Writes each `Slide` into the placeholders of the layout that suits it."""

import io
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from plainfit.document.charts.spec import ChartSpec, ColorRole
from plainfit.document.deck import build_slides
from plainfit.document.slides import BarChart, Slide
from plainfit.document.tables import Table
from plainfit.renderers.context import RenderContext
from plainfit.renderers.pptx.charts.bar_chart import add_bar_chart
from plainfit.renderers.pptx.charts.elements import ChartFrame
from plainfit.renderers.pptx.charts.scatter_chart import add_scatter_chart
from plainfit.renderers.pptx.drawing import Box, build_fill, parse_fragment, to_plain_text
from plainfit.renderers.pptx.footer import add_footer
from plainfit.renderers.pptx.layouts import (
    TITLE_TYPES,
    InheritedStyle,
    Layouts,
    find_layouts,
    list_bodies,
    resolve_style,
    select_placeholders,
)
from plainfit.renderers.pptx.tables import TableLayout, add_table, split_table
from plainfit.renderers.pptx.template import open_template
from plainfit.renderers.pptx.text import TextParagraph, write_paragraphs

# Upper limits on the layouts' own font sizes, which suit a few words rather than a sentence.
MAX_COVER_SIZE, MAX_TITLE_SIZE, MAX_TEXT_SIZE, MAX_FIGURE_TEXT_SIZE = 40, 28, 22, 18
# Fractions of the content area, for text beside a figure and above it.
TEXT_WIDTH, MAX_TEXT_HEIGHT = 0.31, 0.3
GUTTER, CALLOUT_PADDING = 16, 32  # in points
MAX_COLUMNS_BESIDE_TEXT = 3
MAX_PROPERTY_LENGTH = 255


def render(context: RenderContext) -> list[bytes]:
    presentation = build_presentation(build_slides(context.document), context)
    buffer = io.BytesIO()
    presentation.save(buffer)
    return [buffer.getvalue()]


def build_presentation(slides: Sequence[Slide], context: RenderContext) -> Any:
    presentation, title = open_template(context.settings), context.document.title
    layouts = find_layouts(presentation)
    for slide in slides:
        for target in _add_slides(presentation, layouts, slide):
            if slide.role != "title":
                add_footer(target, len(presentation.slides), title)
    _register_notes_master(presentation)
    properties = presentation.core_properties
    properties._element.clear()
    properties.title = to_plain_text(title)[:MAX_PROPERTY_LENGTH]
    properties.created = properties.modified = context.results.created
    return presentation


def _add_slides(presentation: Any, layouts: Layouts, slide: Slide) -> Iterator[Any]:
    """Yield each slide as it is added: several, if the rows of a table do not fit on one."""
    paragraphs, figure = _build_paragraphs(slide), slide.figure
    layout = layouts.two_contents if figure and paragraphs else layouts.one_content
    layout = layouts.title if slide.role == "title" else layout
    body_count = 2 if figure and layout != layouts.one_content else 1
    bodies = list_bodies(layout)[:body_count]
    style = resolve_style(bodies[0], layout)
    text_box, figure_box = _divide_content_box(_compute_bounds(bodies), slide, paragraphs, style)
    parts = split_table(figure, figure_box, style.font) if isinstance(figure, Table) else [figure]
    for part in parts:
        target = presentation.slides.add_slide(layout)
        notes = [*slide.speaker_notes, *_write_title(target, slide)]
        unused = list_bodies(target)[:body_count]
        if paragraphs:
            body = unused.pop()
            if figure:
                text_box.apply_to(body)
                is_beside = text_box.height == figure_box.height
                body.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE if is_beside else MSO_ANCHOR.TOP
            elif slide.role == "caution":
                _style_as_callout(body, paragraphs, style)
            max_size = MAX_FIGURE_TEXT_SIZE if figure else MAX_TEXT_SIZE
            notes += _fill_placeholder(body, layout, paragraphs, max_size)
        if part:
            frame = ChartFrame.create(figure_box, style.font, slide.subtitle)
            shape = _add_figure(target.shapes, part, frame, slide.title)
            if unused and unused[0].placeholder_format.type == PP_PLACEHOLDER.OBJECT:
                shape._element.xpath(".//p:nvPr")[0].append(deepcopy(unused[0]._element.ph))
        for element in target._element.xpath(".//p:sp[.//p:ph and not(.//a:t)]"):
            element.getparent().remove(element)
        if any(notes) and (notes_frame := target.notes_slide.notes_text_frame):
            notes_frame.text = "\n".join(map(to_plain_text, filter(None, notes)))
        yield target


def _add_figure(
    shapes: Any, figure: ChartSpec | BarChart | TableLayout, frame: ChartFrame, title: str
) -> Any:
    if isinstance(figure, ChartSpec):
        return add_scatter_chart(shapes, figure, frame)
    if isinstance(figure, BarChart):
        return add_bar_chart(shapes, replace(figure, alt_text=figure.alt_text or title), frame)
    return add_table(shapes, figure)


def _build_paragraphs(slide: Slide) -> list[TextParagraph]:
    """A chart shows the subtitle as its caption. Otherwise it is the first paragraph."""
    color: ColorRole | None = None if slide.role == "title" else "muted"
    has_subtitle = slide.subtitle and not isinstance(slide.figure, ChartSpec | BarChart)
    paragraphs = [TextParagraph(slide.subtitle, color)] if has_subtitle else []
    for text in filter(None, slide.paragraphs):
        paragraphs.append(TextParagraph(text, space_before=0.8 if paragraphs else 0))
    return paragraphs


def _style_as_callout(
    body: Any, paragraphs: Sequence[TextParagraph], style: InheritedStyle
) -> None:
    """Tint the placeholder, and reduce its height to that of the text and its padding."""
    box, frame = Box.from_shape(body), body.text_frame
    width = box.width - 2 * CALLOUT_PADDING
    height = style.font.measure_height(paragraphs, MAX_TEXT_SIZE, width) + 3 * CALLOUT_PADDING
    box._replace(height=min(height, box.height)).apply_to(body)
    body._element.spPr.append(parse_fragment(build_fill("caution", 0.09)))
    frame.margin_left = frame.margin_right = Pt(CALLOUT_PADDING)
    frame.vertical_anchor = MSO_ANCHOR.MIDDLE


def _compute_bounds(shapes: Sequence[Any]) -> Box:
    boxes = [Box.from_shape(shape) for shape in shapes]
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right = max(box.left + box.width for box in boxes)
    return Box(left, top, right - left, max(box.top + box.height for box in boxes) - top)


def _divide_content_box(
    box: Box, slide: Slide, paragraphs: Sequence[TextParagraph], style: InheritedStyle
) -> tuple[Box, Box]:
    """Return the boxes of the text and of the figure."""
    figure = slide.figure
    if not (figure and paragraphs):
        return box, box
    is_wide = isinstance(figure, Table) and len(figure.column_widths) > MAX_COLUMNS_BESIDE_TEXT
    if slide.paragraphs and not is_wide:
        width = TEXT_WIDTH * box.width
        text_box = box._replace(left=box.left + box.width - width, width=width)
        return text_box, box._replace(width=box.width - width - GUTTER)
    size, width = min(style.size, MAX_FIGURE_TEXT_SIZE), box.width - style.inset_width
    height = style.font.measure_height(paragraphs, size, width) + style.inset_height + GUTTER / 2
    height = min(height, MAX_TEXT_HEIGHT * box.height)
    figure_box = box._replace(top=box.top + height, height=box.height - height)
    return box._replace(height=height), figure_box


def _write_title(target: Any, slide: Slide) -> list[str]:
    paragraph = TextParagraph(slide.title, "caution" if slide.role == "caution" else None)
    max_size = MAX_COVER_SIZE if slide.role == "title" else MAX_TITLE_SIZE
    placeholder = select_placeholders(target, TITLE_TYPES)[0]
    return _fill_placeholder(placeholder, target.slide_layout, [paragraph], max_size)


def _fill_placeholder(
    placeholder: Any, layout: Any, paragraphs: Sequence[TextParagraph], max_size: float
) -> list[str]:
    """Return the full text of each paragraph that was truncated, for the speaker notes."""
    style, box = resolve_style(placeholder, layout), Box.from_shape(placeholder)
    width, height = box.width - style.inset_width, box.height - style.inset_height
    fitted, size = style.font.fit_text(paragraphs, min(style.size, max_size), width, height)
    write_paragraphs(placeholder.text_frame, fitted, size)
    return [paragraph.text for paragraph in paragraphs if paragraph not in fitted]


def _register_notes_master(presentation: Any) -> None:
    """python-pptx creates the notes master without listing it in the presentation."""
    for key, relationship in presentation.part.rels.items():
        is_listed = presentation.element.xpath("p:notesMasterIdLst")
        if relationship.reltype == RELATIONSHIP_TYPE.NOTES_MASTER and not is_listed:
            xml = f'<p:notesMasterIdLst><p:notesMasterId r:id="{key}"/></p:notesMasterIdLst>'
            presentation.element.sldMasterIdLst.addnext(parse_fragment(xml))
