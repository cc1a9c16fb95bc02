"""The deck, as python-pptx and LibreOffice read it."""

import io
import json
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pdfplumber
import pytest
from PIL import Image
from pptx import Presentation
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.chart.axis import CT_CatAx, CT_ValAx
from pptx.util import Pt

from plainfit.core.problems import RunError
from plainfit.document.charts.spec import (
    Annotation,
    Axis,
    Band,
    ChartSpec,
    Intervals,
    Line,
    Points,
    Tick,
)
from plainfit.document.deck import build_slides
from plainfit.document.slides import BarChart, Slide
from plainfit.document.tables import Bar, Cell, Row, Table
from plainfit.renderers import json as json_renderer
from plainfit.renderers.pptx.charts.sampling import MAX_POINT_COUNT, RESOLUTION
from plainfit.renderers.pptx.charts.scales import build_scale
from plainfit.renderers.pptx.renderer import build_presentation, render
from renderers.configs import generate_shops, write_config
from renderers.office_support import build_context, find_program

SMALL_LEVEL = "Quillon"
SENTENCE = "At 8,000 sq ft of lot size, price is about $18,900 higher than at 3,000 sq ft. "
AXIS = Axis((0, 10), [Tick(value, str(value)) for value in (0, 5, 10)])


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    frame = generate_shops()
    frame.loc[0, "region"] = SMALL_LEVEL
    models = {"m": {"formula": "sales ~ area + staff + parking + region", "variants": ["raw"]}}
    return build_context(write_config(tmp_path_factory.mktemp("pptx"), "shops", frame, models))


@pytest.fixture(scope="module")
def content(context):
    return render(context)[0]


def render_slides(context, *slides, **settings):
    context = replace(context, settings=context.settings.model_copy(update=settings))
    build_presentation(slides, context).save(buffer := io.BytesIO())
    return buffer.getvalue()


def open_deck(content):
    return Presentation(io.BytesIO(content))


def list_charts(content):
    slides = open_deck(content).slides
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]


def open_sheet(chart):
    return openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active


def read_all_parts(content):
    """Return the bytes of every part, including those of embedded workbooks."""
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(read_all_parts(archive.read(name)) for name in archive.namelist())


def read_numbers(chart, path):
    return np.array(chart._chartSpace.xpath(f"{path}//c:v/text()"), dtype=float)


def build_chart(*series, **fields):
    return ChartSpec(**{"x_axis": AXIS, "y_axis": AXIS, "series": series, "alt_text": "a"} | fields)


def build_bar(*values, **fields):
    return Bar(*values, **{"domain": (-5, 5), "role": "finding"} | fields)


def build_table(row_count, text="name"):
    rows = [
        Row([Cell(f"{text} {index}", notes=["note"]), Cell(bar=build_bar(1, 0, 2))])
        for index in range(row_count)
    ]
    return Table("segments", [1, 1], [Cell("header", column_span=2)], rows)


def test_bars_equal_the_conclusions(context, content):
    (model,) = json.loads(json_renderer.render(context)[0])["models"]
    expected = [
        (conclusion["estimate"], conclusion["ci_low"], conclusion["ci_high"])
        for conclusion in model["conclusions"]
        if conclusion["on_summary"] and conclusion["verdict"] == "clear"
    ]
    chart = next(c for c in list_charts(content) if c.chart_type == XL_CHART_TYPE.BAR_CLUSTERED)
    estimates = np.array(chart.series[0].values)
    below, above = read_numbers(chart, "//c:minus"), read_numbers(chart, "//c:plus")
    actual = sorted(zip(estimates, estimates - below, estimates + above, strict=True))
    assert len(expected) == 3 and np.array(actual) == pytest.approx(np.array(sorted(expected)))


def test_slides_use_placeholders_and_have_numbers_notes_and_alt_text(context, content):
    deck, slides = open_deck(content), build_slides(context.document)
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    for index, (target, slide) in enumerate(zip(deck.slides, slides, strict=True)):
        assert target.shapes.title.text
        assert all(s.is_placeholder and s.text for s in target.shapes if s.has_text_frame)
        assert target._element.xpath("//a:fld/a:t/text()") == [str(index + 1)] * bool(index)
        assert target.has_notes_slide == any(slide.speaker_notes)
        descriptions = target._element.xpath("//p:nvGraphicFramePr/p:cNvPr/@descr")
        assert len(descriptions) == bool(slide.figure) and all(descriptions)


def test_charts_match_their_workbooks_and_the_schema_order(content):
    charts = list_charts(content)
    assert len(charts) > 2
    for chart in charts:
        sheet = open_sheet(chart)
        for reference in chart._chartSpace.xpath("//c:numRef"):
            cells = np.ravel(sheet[reference[0].text.removeprefix("Sheet1!").replace("$", "")])
            cached = [float(value.text) for value in reference.iterfind(".//{*}v")]
            assert [c.value for c in cells if c.value is not None] == pytest.approx(cached)
        for axis in chart._chartSpace.xpath("//c:valAx | //c:catAx"):
            assert isinstance(axis, CT_ValAx | CT_CatAx)
            # python-pptx inserts an element at its position in the schema.
            for name in ("majorGridlines", "title", "numFmt", "tickLblPos", "txPr", "crosses"):
                if (element := getattr(axis, name)) is not None:
                    index = axis.index(element)
                    axis.remove(element)
                    assert axis.index(getattr(axis, f"_insert_{name}")(element)) == index


def test_small_group_is_absent_from_slides_and_workbooks(content):
    parts = read_all_parts(content)
    assert b"staff" in parts.lower() and SMALL_LEVEL.encode() not in parts


def test_points_are_rounded_limited_and_in_no_row_order(context):
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 1_000))
    charts = (build_chart(Points(x[::step], y[::step], "data", 0.4)) for step in (1, -1))
    forward, backward = (
        np.array(list(open_sheet(chart).values)[1:])
        for chart in list_charts(render_slides(context, *(Slide("t", "", c) for c in charts)))
    )
    assert forward.shape == (MAX_POINT_COUNT, 2) and (forward == backward).all()
    positions = forward * RESOLUTION / 10
    assert positions == pytest.approx(positions.round())
    assert forward.mean(axis=0) == pytest.approx([x.mean(), y.mean()], abs=0.4)


def test_intervals_band_and_legend_show_their_data(context):
    series = Band([0, 10], [1, 3], [4, 8], "accent"), Intervals([2], [1], [5], "accent", 1)
    spec = build_chart(*series, Line([0, 10], [2, 6], "accent"), legend=["first"])
    (chart,) = list_charts(render_slides(context, Slide("t", "", spec)))
    band, interval, line = chart.series
    assert (min(band.values), max(band.values)) == pytest.approx((1, 8), abs=0.1)
    assert (interval.values[0], *read_numbers(chart, "//c:errBars")) == (3, 2, 2)
    assert line.name == "first" and line.values[:2] == (2, 6)
    assert chart._chartSpace.xpath("//c:legendEntry/c:idx/@val") == ["0", "1"]


@pytest.mark.parametrize(
    ("ticks", "expected"),
    [
        ({0: "0", 5e5: "$500k", 1e6: "$1M"}, '"$"0.0,,"M"'),
        ({0: "0%", 0.25: "25%"}, "0%"),
        ({5: "5%", 10: "10%"}, '0"%"'),
        ({-2: "−2", 0: "0", 2: "+2"}, "+0"),
        ({1990: "1990", 2000: "2000"}, "0"),
        ({1000: '1,000"', 2000: '2,000"'}, '#,##0""\\"""'),
        ({16436: "Jan 2015", 16801: "Jan 2016"}, ""),
        ({1: "1", 2: "2", 5: "5"}, ""),
    ],
)
def test_number_format_reproduces_tick_labels(ticks, expected):
    axis = Axis((min(ticks), max(ticks)), [Tick(*item) for item in ticks.items()])
    assert build_scale(axis, min(ticks)).number_format.split(";")[0] == expected


@pytest.mark.parametrize("text", ["=SUM(A1)", "https://example.com/a", "{=1}", '<a:t>&"\x07\uffff'])
def test_user_text_stays_text(context, text):
    expected = text.replace("\x07\uffff", "").strip()
    chart = build_chart(
        Line([0, 1], [0, 1], "accent", label=Annotation(text, 1, 1)),
        x_axis=Axis((-0.5, 0.5), [Tick(0, text)], text, is_categorical=True),
        legend=[text],
        alt_text=text,
    )
    bars = BarChart([build_bar(-1, name=text, value_label=text)], text)
    figures = chart, bars, build_table(1, text)
    content = render_slides(context, *(Slide(text, text, f, [text], [text]) for f in figures))
    for slide in open_deck(content).slides:
        assert slide.shapes.title.text.strip() == expected
        assert slide.notes_slide.notes_text_frame.text.strip() == expected
    for sheet in map(open_sheet, list_charts(content)):
        (cell,) = (cell for row in sheet for cell in row if cell.value == expected)
        assert cell.data_type == "s" and cell.hyperlink is None


def test_long_table_continues_and_long_text_moves_to_the_notes(context):
    slides = Slide("t", figure=build_table(25)), Slide("t", paragraphs=[200 * SENTENCE])
    *table_slides, text_slide = open_deck(render_slides(context, *slides)).slides
    tables = [s.table for slide in table_slides for s in slide.shapes if s.has_table]
    names = [row.cells[0].text for table in tables for row in list(table.rows)[1:]]
    assert len(tables) > 1 and names == [f"name {index}\nnote" for index in range(25)]
    assert all(table.cell(0, 0).span_width == 2 for table in tables)
    assert text_slide.placeholders[1].text.endswith("…")
    assert text_slide.notes_slide.notes_text_frame.text == 200 * SENTENCE


def test_libreoffice_keeps_all_text_inside_its_shape(context, tmp_path):
    title = (2 * SENTENCE)[:135]
    slides = [
        Slide(title, SENTENCE, role="title"),
        Slide(title, SENTENCE, BarChart([build_bar(1, name=SENTENCE)], "a"), 4 * [2 * SENTENCE]),
        Slide(title, SENTENCE, build_table(10, SENTENCE)),
    ]
    (tmp_path / "deck.pptx").write_bytes(content := render_slides(context, *slides))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [find_program("soffice"), profile, "--headless", "--convert-to", "pdf", "deck.pptx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    with pdfplumber.open(tmp_path / "deck.pdf") as pdf:
        for page, slide in zip(pdf.pages, open_deck(content).slides, strict=True):
            character_count = 0
            for shape in slide.placeholders:
                box = shape.left, shape.top, shape.left + shape.width, shape.top + shape.height
                characters = page.within_bbox([length / Pt(1) for length in box]).chars
                character_count += len(characters)
                if shape.has_text_frame:
                    text = "".join(character["text"] for character in characters)
                    assert "".join(text.split()) == "".join(shape.text.split())
            assert character_count == len(page.chars)


@pytest.mark.parametrize("name", ["logo.png", "logo.svg"])
def test_accent_and_logo_are_in_the_master(context, tmp_path, name):
    Image.new("RGB", (90, 30)).save(tmp_path / "logo.png")
    (tmp_path / "logo.svg").write_text('<svg viewBox="0 0 90 30"/>')
    content = render_slides(context, Slide("t"), logo=tmp_path / name, accent="#936")
    master = open_deck(content).slide_master
    (logo,) = (shape for shape in master.shapes if shape.name == "Logo")
    assert logo.width / logo.height == pytest.approx(3)
    assert (tmp_path / name).read_bytes() in read_all_parts(content)
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob
    assert b'<a:accent1><a:srgbClr val="993366"/>' in theme


def test_reference_supplies_the_design_and_none_of_its_slides(context, tmp_path):
    reference = Presentation()
    old_slide = reference.slides.add_slide(reference.slide_layouts[0])
    old_slide.shapes.title.text = old_slide.notes_slide.notes_text_frame.text = "Obsolete"
    reference.core_properties.subject = "Obsolete"
    layout_list = reference.slide_master._element.sldLayoutIdLst
    layout_list[:] = layout_list[::-1]
    for layout in reference.slide_layouts:
        layout.name = "Renamed"
        layout.shapes[0].click_action.target_slide = old_slide
        for shape in layout.placeholders:
            if shape.placeholder_format.type == PP_PLACEHOLDER.FOOTER:
                shape.text = "Confidential"
    reference.save(tmp_path / "reference.pptx")
    slides = Slide("a", "b", role="title"), Slide("c", "", build_table(2), ["d"]), Slide("e", "f")
    content = render_slides(context, *slides, templates=tmp_path, accent="#123456")
    deck = open_deck(content)
    assert (deck.slide_width, deck.slide_height) == (reference.slide_width, reference.slide_height)
    layout_types = [slide.slide_layout._element.get("type") for slide in deck.slides]
    assert layout_types == ["title", "twoObj", "obj"]
    assert "Confidential" in [shape.text for shape in deck.slides[2].shapes]
    assert all(s.left + s.width <= deck.slide_width for slide in deck.slides for s in slide.shapes)
    parts = read_all_parts(content)
    assert b"Obsolete" not in parts and b'"123456"' not in parts and b"thumbnail" not in parts


def test_unusable_reference_is_an_error(context, tmp_path):
    reference = Presentation()
    for layout in list(reference.slide_layouts)[1:]:
        reference.slide_layouts.remove(layout)
    reference.save(tmp_path / "reference.pptx")
    with pytest.raises(RunError, match="layout"):
        render_slides(context, Slide("t"), templates=tmp_path)
    (tmp_path / "reference.pptx").write_text("text")
    with pytest.raises(RunError, match="damaged"):
        render_slides(context, Slide("t"), templates=tmp_path)
