"""The slide number and the footer, which a new slide does not inherit from its layout."""

from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER

from plainfit.renderers.pptx.drawing import Box, build_run_properties, escape_text, parse_fragment
from plainfit.renderers.pptx.layouts import select_placeholders
from plainfit.renderers.pptx.text import Font

NUMBER_FIELD_ID = "{C1FF6DA9-008F-8B48-92A6-B652298478BF}"
FONT_SIZE = 11


def add_footer(slide: Any, number: int, title: str) -> None:
    """A footer that has text in the layout, such as a confidentiality notice, keeps it."""
    layout = slide.slide_layout
    for source in select_placeholders(layout, (PP_PLACEHOLDER.FOOTER,)):
        footer = _copy_placeholder(slide, source)
        if not footer.text_frame.text.strip():
            text = Font("").truncate_to_width(title, FONT_SIZE, Box.from_shape(source).width)
            run = f"{build_run_properties('rPr', FONT_SIZE)}<a:t>{escape_text(text)}</a:t>"
            _replace_text(footer, f"<a:r>{run}</a:r>")
    field = f'<a:fld id="{NUMBER_FIELD_ID}" type="slidenum"><a:t>{number}</a:t></a:fld>'
    for parent in (layout, layout.slide_master):
        if sources := select_placeholders(parent, (PP_PLACEHOLDER.SLIDE_NUMBER,)):
            _replace_text(_copy_placeholder(slide, sources[0]), field)
            return


def _copy_placeholder(slide: Any, source: Any) -> Any:
    """Copy the position too, since `source` may be on the master alone."""
    slide.shapes.clone_placeholder(source)
    placeholder = slide.shapes[-1]
    Box.from_shape(source).apply_to(placeholder)
    placeholder.text_frame.text = source.text_frame.text
    return placeholder


def _replace_text(placeholder: Any, run: str) -> None:
    body = placeholder.text_frame._txBody
    body.clear_content()
    body.append(parse_fragment(f"<a:p>{run}</a:p>"))
