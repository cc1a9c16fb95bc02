"""Writes the document tree as a Word file, with its header, footer and properties."""

import io
from datetime import UTC
from functools import partial

from docx.document import Document as WordDocument
from docx.section import _Footer, _Header

from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.renderers.context import RenderContext
from plainfit.renderers.docx import base_document, markup
from plainfit.renderers.docx.body import BodyWriter
from plainfit.renderers.docx.pictures import PictureStore
from plainfit.renderers.docx.styles import LANGUAGE, StyleSheet
from plainfit.renderers.docx.tables import TableWriter
from plainfit.renderers.office import load_reference
from plainfit.renderers.office_logo import load_office_logo
from plainfit.renderers.theme import load_theme

REFERENCE_FILE = "reference.docx"
MAX_PROPERTY_LENGTH = 255  # python-docx rejects longer ones
HEADER_CHARACTERS_PER_MM = 0.55


def render(context: RenderContext) -> list[bytes]:
    settings, document, theme = context.settings, context.document, load_theme(context.settings)
    open_reference = partial(base_document.open_reference_document, paper=settings.paper)
    output = load_reference(settings, REFERENCE_FILE, open_reference)
    output = output or base_document.create_default_document(settings.paper)
    styles, pictures = StyleSheet(output.styles.element, theme), PictureStore(output.part)
    section, width = output.sections[-1], base_document.measure_text_width(output)
    # Where the reference file has its own header or footer, their text moves to the body.
    label, credit = f"{document.title} · {document.date}", document.credit
    if _is_empty(section.header):
        date = markup.format_run(document.date)
        _write_margin_line(section.header, styles, "header", width, document.title, date)
        label = label if section.different_first_page_header_footer else ""
    if _is_empty(section.footer):
        pages = markup.format_run(" of ").join(map(markup.format_field, ("PAGE", "NUMPAGES")))
        _write_margin_line(section.footer, styles, "footer", width, credit, pages)
        credit = ""
    logo_image = load_office_logo(settings)
    logo = pictures.add_logo(logo_image) if logo_image else ""
    body = BodyWriter(TableWriter(styles, pictures), width)
    content = body.format_document(document, label, logo, credit)
    output.element.body[:0] = markup.parse_elements(content)
    _set_properties(output, context)
    buffer = io.BytesIO()
    output.save(buffer)
    return [buffer.getvalue()]


def _is_empty(container: _Header | _Footer) -> bool:
    content = ".//w:t | .//w:drawing | .//w:pict | .//w:fldSimple | .//w:instrText"
    return container.is_linked_to_previous or not container.part.element.xpath(content)


def _write_margin_line(
    container: _Header | _Footer,
    styles: StyleSheet,
    style_name: str,
    width: float,
    left_text: str,
    right_runs: str,
) -> None:
    text = truncate_text(markup.clean_text(left_text), int(width * HEADER_CHARACTERS_PER_MM))
    # A reference file's style may have tab stops of its own.
    tabs = "".join(
        f'<w:tab w:val="clear" w:pos="{position}"/>'
        for position in styles.list_tab_positions(style_name)
    )
    tabs = f'<w:tabs>{tabs}<w:tab w:val="right" w:pos="{markup.to_twips(width)}"/></w:tabs>'
    runs = f"{markup.format_run(text)}<w:r><w:tab/></w:r>{right_runs}"
    paragraph = styles.format_paragraph(style_name, runs, properties=tabs)
    container.part.element[:] = markup.parse_elements(paragraph)


def _set_properties(output: WordDocument, context: RenderContext) -> None:
    properties = output.core_properties
    properties.title = markup.clean_text(context.document.title)[:MAX_PROPERTY_LENGTH]
    properties.subject = markup.clean_text(context.abstract.headline)[:MAX_PROPERTY_LENGTH]
    properties.author = properties.last_modified_by = "plainfit"
    properties.created = properties.modified = context.results.created.astimezone(UTC)
    properties.language = LANGUAGE
