"""The Word report, as python-docx and LibreOffice read it."""

import io
import re
import subprocess
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pdfplumber
import pytest
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from PIL import Image

from plainfit.core.problems import RunError
from plainfit.document.charts.spec import Axis, ChartSpec, Line, Tick
from plainfit.document.tables import Bar, Cell, Row, Table
from plainfit.renderers.charts.cell_graphics import draw_bar
from plainfit.renderers.charts.labeled_chart import PIXELS_PER_MM, draw_labeled_chart
from plainfit.renderers.docx.renderer import render
from plainfit.renderers.theme import load_theme
from renderers.configs import MARKUP, generate_shops, write_config, write_markup_config
from renderers.office_support import build_context, find_program

MODELS = {"m": {"formula": "sales ~ area + staff + parking", "variants": ["raw", "standardized"]}}
TITLE = "Shops\x07 & </w:t> 売上"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    directory, dataset = tmp_path_factory.mktemp("docx"), {"credit": "Our tills"}
    report = {"paper": "letter", "accent": "#B03"}
    return build_context(
        write_config(directory, "s", generate_shops(), MODELS, dataset, title=TITLE, report=report)
    )


@pytest.fixture(scope="module")
def content(context):
    return render(context)[0]


def open_document(content):
    return docx.Document(io.BytesIO(content))


def read_text(element):
    return "\n".join("".join(p.xpath(".//w:t/text()")) for p in element.iter(qn("w:p")))


def render_first_page(context, blocks=None, **settings):
    """Render page 1 alone, which is faster, with other `report` keys or `blocks`."""
    summary = context.document.chapters[0].summary
    summary = replace(summary, blocks=blocks or summary.blocks)
    chapter = replace(context.document.chapters[0], summary=summary, sections=[])
    changed = replace(context, settings=context.settings.model_copy(update=settings))
    changed.document = replace(context.document, chapters=[chapter], closing_sections=[])
    return render(changed)[0]


def test_first_table_has_the_figures_of_the_conclusions(context, content):
    rows = [read_text(row._tr) for row in open_document(content).tables[0].rows]
    conclusions = [row for row in context.results.models[0].conclusions if row.on_summary]
    assert {row.variable for row in conclusions} == {"area", "staff", "parking"}
    for conclusion in conclusions:
        text = " ".join(row for row in rows if conclusion.variable in row.lower())
        figures = [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]
        assert pytest.approx(conclusion.estimate, rel=0.02) in figures


def test_finding_bar_does_not_repeat_the_key_figure(context):
    bars = [Bar(1, domain=(0, 1), role=role, value_label=role) for role in ("finding", "share")]
    table = Table("findings", [1, 1], [], [Row([Cell(bar=bar) for bar in bars])])
    cells = open_document(render_first_page(context, [table])).tables[0].rows[0].cells
    assert [cell.text.strip() for cell in cells] == ["", "share"]


def test_structure_is_native(context, content):
    document = open_document(content)
    body, section = document.element.body, document.sections[0]
    style_names = [paragraph.style.name for paragraph in document.paragraphs]
    sections = [*context.document.chapters[0].sections, *context.document.closing_sections]
    assert style_names.count("Title") == 1 and style_names.count("Heading 1") == len(sections)
    assert not body.xpath(".//w:tr[not(w:trPr/w:cantSplit)]")
    assert document.tables[0].rows[0]._tr.xpath("w:trPr/w:tblHeader")
    assert not body.xpath(".//w:tbl[following-sibling::*[1][self::w:tbl]]")
    assert not body.xpath(".//w:tc[*[last()][not(self::w:p)]]")
    assert set(body.xpath(".//w:hyperlink/@w:anchor")) <= set(body.xpath(".//@w:name"))
    assert " PAGE " in section.footer.part.element.xpath(".//@w:instr")
    assert round(section.page_width.inches, 2) == 8.5
    assert "BB0033" in body.xpath(".//w:color/@w:val")
    assert document.styles.element.xpath(".//w:lang/@w:val") == ["en-GB"]
    assert document.core_properties.title == "Shops & </w:t> 売上"


def test_charts_have_alt_text_and_cells_have_bars(context, content):
    document = open_document(content)
    blocks = [block for s in context.document.chapters[0].sections for block in s.blocks]
    charts = [p.chart for block in blocks for p in getattr(block, "panels", ()) if p.chart]
    alt_texts = document.element.xpath("//wp:docPr/@descr")
    assert charts and list(filter(None, alt_texts)) == [chart.alt_text for chart in charts]
    assert len(document.tables[0]._tbl.xpath(".//w:drawing")) >= 3


def test_chart_image_includes_labels_and_legend(context):
    def draw(tick_label, legend=()):
        axis = Axis((0, 1), [Tick(0.5, tick_label)])
        line = Line([0, 1], [0, 1], "accent")
        spec = ChartSpec(x_axis=axis, y_axis=axis, series=[line], alt_text="", legend=legend)
        return np.asarray(draw_labeled_chart(spec, 60, load_theme(context.settings)))

    assert (draw("10") != draw("20")).any()
    assert (draw("∑") != draw("⊗")).any(), "glyphs that the bundled font lacks are the same box"
    assert draw("10", ["north"])[len(draw("10")) :].min() < 128


@pytest.mark.parametrize(("estimate", "expected"), [(2, (10, 30)), (-1, (0, 10)), (9, (10, 40))])
def test_bar_spans_zero_to_estimate(context, estimate, expected):
    bar = Bar(estimate, domain=(-1, 3), role="share")
    opacity = np.asarray(draw_bar(bar, 40, 3, load_theme(context.settings)))[0, :, 3]
    assert np.flatnonzero(opacity)[[0, -1]] / PIXELS_PER_MM == pytest.approx(expected, abs=0.2)


def test_user_text_stays_text(tmp_path):
    document = open_document(render(build_context(write_markup_config(tmp_path)))[0])
    section = document.sections[0]
    parts = (document.element, section.header.part.element, section.footer.part.element)
    text = "\n".join(map(read_text, parts))
    assert [name for name, value in MARKUP.items() if value not in text] == []


def test_unknown_roles_and_control_characters_are_rendered(context):
    row = Row([Cell("a\x00\x1b\ufffeb", "new", "new"), Cell("−1,234,567,890", "number")], "new")
    content = render_first_page(context, [Table("new", [95, 5], [], [row])])
    cells = open_document(content).tables[0].rows[0].cells
    assert [cell.text.split() for cell in cells] == [["a", "b"], ["−1,234,567,890"]]
    assert cells[1].width > Mm(21.5), "Word would break the number"


def test_reference_file_keeps_its_design_and_loses_its_body(context, tmp_path):
    reference, picture = docx.Document(), io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    reference.styles["Title"].font.size = Pt(31)
    reference.styles["Title"].style_id = "Titel"
    reference.styles["Normal"].style_id = "Standard"
    reference.styles["Body Text"].style_id = "ReportNote"
    reference.styles["Subtitle"].delete()
    reference.sections[0].header.paragraphs[0].text = "Acme GmbH"
    reference.add_comment(reference.add_paragraph("Confidential").runs, "Confidential")
    reference.add_picture(picture)
    reference.core_properties.keywords = "Confidential"
    reference.add_section().left_margin = Mm(40)
    reference.save(tmp_path / "reference.docx")
    content = render_first_page(context, templates=tmp_path)
    document = open_document(content)
    (section,) = document.sections
    styles = {paragraph.style.name: paragraph.style for paragraph in document.paragraphs}
    assert (styles["Title"].style_id, styles["Title"].font.size) == ("Titel", Pt(31))
    assert styles["Subtitle"].base_style.style_id == "Standard" and "Report Note" in styles
    assert section.header.paragraphs[0].text == "Acme GmbH" and round(section.left_margin.mm) == 40
    assert (
        "売上" in document.paragraphs[0].text and "Our tills" in section.footer.paragraphs[0].text
    )
    text_width = section.page_width - section.left_margin - section.right_margin
    assert sum(c.width for c in document.tables[0].columns) == pytest.approx(text_width, rel=0.001)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = list(map(archive.read, archive.namelist()))
    assert picture.getvalue() not in parts and b"Confidential" not in b"".join(parts)


def test_reference_file_may_lack_styles_and_page_setup(context, tmp_path):
    reference = docx.Document()
    reference.styles.element[:] = reference.element.body[:] = []
    reference.save(tmp_path / "reference.docx")
    document = open_document(render_first_page(context, templates=tmp_path))
    assert document.paragraphs[1].style.name == "Title"
    assert round(document.sections[0].page_width.inches, 2) == 8.5


@pytest.mark.parametrize("name", ["reference.docx", "logo.png", "logo.svg"])
def test_damaged_asset_is_named(context, tmp_path, name):
    (tmp_path / name).write_text("damaged")
    settings = {"logo": tmp_path / name} if "logo" in name else {"templates": tmp_path}
    with pytest.raises(RunError, match=name):
        render_first_page(context, **settings)


@pytest.mark.parametrize("name", ["logo.png", "logo.jpg", "logo.svg"])
def test_logo_is_embedded_in_proportion(context, tmp_path, name):
    path = tmp_path / name
    if path.suffix == ".svg":
        path.write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 20"/>')
    else:
        Image.new("RGB", (60, 20)).save(path)
    document = open_document(render_first_page(context, logo=path))
    (extent,) = document.element.xpath("//wp:anchor/wp:extent")
    assert extent.cx / extent.cy == pytest.approx(3)
    assert path.read_bytes() in [part.blob for part in document.part.related_parts.values()]


def test_libreoffice_fits_the_summary_on_page_1(context, content, tmp_path):
    (tmp_path / "report.docx").write_bytes(content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [find_program("soffice"), profile, "--headless", "--convert-to", "pdf", "report.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    with pdfplumber.open(tmp_path / "report.pdf") as pdf:
        lines = pdf.pages[1].extract_text().splitlines()
        assert lines[1] == context.document.chapters[0].sections[0].label
        assert lines[-1].endswith(f"2 of {len(pdf.pages)}")
