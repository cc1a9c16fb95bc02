"""Renders the HTML for print, and converts it."""

from plainfit.renderers.context import RenderContext
from plainfit.renderers.html.renderer import render_html
from plainfit.renderers.pdf.conversion import render_pdf


def render(context: RenderContext) -> list[bytes]:
    convert_html = context.pdf_converter or render_pdf
    return [convert_html(render_html(context, for_pdf=True))]
