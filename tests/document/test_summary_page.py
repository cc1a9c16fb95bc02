"""Page 1: its rows, tiles and callouts, the analyst's notes, and the choice of sections."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import plainfit
from narrative.sentence_parsing import parse_key_figure, parse_signed_differences
from plainfit.config.loader import load_config_mapping
from plainfit.document.tables import Table
from plainfit.document.tree import Callout, PanelGrid, Paragraph
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.runner.build_outputs import build_outputs
from renderers.configs import EXAMPLES, generate_shops
from renderers.office_support import render_text
from support import NOW, assert_contains_in_order

MODEL = {"formula": "sales ~ area + staff + parking", "variants": ["raw"]}
FAILING_MODEL = {"formula": "sales ~ footfall", "title": "By footfall"}
NOTES = {"headline": "Grow floors", "summary": "Rents fell.", "recommendation": "Lease more."}
VARIABLE_NOTE = "Surveyed twice."


def build_run(models=None, frame=None, variables=None, previous_tracks=(), **report):
    config = {"datasets": {"d": {"variables": variables or {}}}, "models": models or {"m": MODEL}}
    loaded = load_config_mapping(config | {"report": report}, Path.cwd(), frame_names=["d"])
    frames = {"d": generate_shops() if frame is None else frame}
    return build_outputs(loaded, NOW, True, previous_tracks, frames)


def get_page(outputs):
    return outputs.render_context.document.chapters[0].summary


def select_blocks(section, block_type):
    return [block for block in section.blocks if isinstance(block, block_type)]


def get_tiles(outputs):
    (grid,) = select_blocks(get_page(outputs), PanelGrid)
    return {panel.title: panel for panel in grid.panels}


@pytest.fixture(scope="module")
def outputs():
    variables = {"area": {"per": 25, "note": VARIABLE_NOTE}}
    return build_run(variables=variables, notes=NOTES, sections=["summary", "findings"])


def test_sentence_figure_bar_and_conclusion_show_one_contrast(outputs):
    (table,) = select_blocks(get_page(outputs), Table)
    conclusions = outputs.results.models[0].conclusions
    assert len(conclusions) == 3
    for row, conclusion in zip(table.rows, conclusions, strict=True):
        finding, chart, figure = row.cells
        sentence = strip_emphasis(finding.notes[0])
        assert conclusion.on_summary and conclusion.text == f"{finding.text}. {sentence}"
        assert parse_signed_differences(sentence) == [parse_key_figure(figure.text)]
        assert parse_key_figure(figure.text) == pytest.approx(conclusion.estimate, rel=0.02)
        assert (chart.bar.low, chart.bar.high) == (conclusion.ci_low, conclusion.ci_high)
        assert chart.bar.value_label == figure.text


def test_rate_per_step_is_on_page_1_only_with_per(outputs):
    (table,) = select_blocks(get_page(outputs), Table)
    (findings,) = outputs.render_context.document.chapters[0].sections
    (grid,) = select_blocks(findings, PanelGrid)
    rows = {row.cells[0].text: " ".join(row.cells[0].notes) for row in table.rows}
    panels = {panel.title: panel.paragraphs[0] for panel in grid.panels}
    assert "per 25 units" in rows["Area"] and "per 25 units" in panels["Area"]
    assert " per " not in rows["Staff"] and " per " in panels["Staff"]


def test_each_level_of_the_only_variable_has_a_row():
    frame = generate_shops().eval("sales = sales + 9000 * (region == 'south')")
    model = {"formula": "sales ~ region + area", "controls": ["area"], "variants": ["raw"]}
    page = get_page(
        build_run({"m": model}, frame, {"region": {"reference": "west"}}, sections=["summary"])
    )
    (table,) = select_blocks(page, Table)
    assert [(row.cells[1].text, row.cells[2].tone) for row in table.rows] == [
        ("north vs west", "muted"),
        ("south vs west", "normal"),
    ]
    assert all(row.cells[2].text[0] in "+−" for row in table.rows)


@pytest.mark.parametrize(("row_count", "roles"), [(400, []), (12, ["caution"])])
def test_callout_needs_a_caution(row_count, roles):
    page = get_page(build_run(frame=generate_shops(row_count), sections=["summary"]))
    assert [callout.role for callout in select_blocks(page, Callout)] == roles
    assert page.status.needs_attention == bool(roles)


def test_change_tile_needs_an_earlier_run(outputs):
    assert "What changed?" not in get_tiles(outputs) and "First run" in get_page(outputs).facts
    second = build_run(previous_tracks=outputs.results.tracks, sections=["summary"])
    assert "What changed?" in get_tiles(second) and "First run" not in get_page(second).facts


def test_ranking_accuracy_is_a_share_of_pairs():
    frame = generate_shops().eval("closed = sales < 65000")
    model = {"formula": "closed ~ area", "variants": ["raw"]}
    run = build_run({"m": model}, frame, {"closed": {"verb": "close"}}, sections=["summary"])
    share = np.less.outer(*(frame.area[frame.closed == v].to_numpy() for v in (True, False))).mean()
    (text,) = get_tiles(run)["How well does the model predict?"].paragraphs
    assert text == f"It ranks cases that close above the others {share:.0%} of the time."


def test_tie_is_stated_in_words():
    frame = generate_shops().eval("staff = staff * 800 / 90")
    frame = pd.concat([frame, frame.assign(area=frame.staff, staff=frame.area)])
    (table,) = select_blocks(get_page(build_run(frame=frame, sections=["summary"])), Table)
    assert "the order of the first two is uncertain" in table.header[0].notes[0]
    assert {row.cells[0].text for row in table.rows} == {"Area", "Staff", "Parking"}


def test_several_models_open_with_the_first_fitted_one_and_one_table():
    models = {"a": FAILING_MODEL, "b": MODEL | {"title": "Full"}, "c": MODEL | {"title": "Other"}}
    document = build_run(models, sections=["summary"]).render_context.document
    page, sections = document.chapters[0].summary, document.chapters[0].sections
    assert (page.label, page.title) == ("Full", "Sales rise with area")
    assert page.status.text == "Run incomplete: one model failed"
    assert "By footfall" in select_blocks(page, Callout)[0].text
    findings, table = (t for section in (page, *sections) for t in select_blocks(section, Table))
    assert findings.role == "findings"
    assert [row.cells[0].text for row in table.rows] == ["Full", "By footfall", "Other"]


@pytest.mark.parametrize("name", ["html", "pdf", "docx", "pptx", "md", "json"])
def test_notes_are_in_every_report_format(outputs, name):
    text = " ".join(render_text(name, outputs.render_context).split())
    assert [note for note in (*NOTES.values(), VARIABLE_NOTE) if note not in text] == []
    assert name == "json" or ("Sales rise with area" in text and "recommendation" in text.lower())


@pytest.mark.parametrize("name", ["html", "docx", "pptx", "md"])
def test_failed_run_has_no_notes(name):
    text = render_text(name, build_run({"m": FAILING_MODEL}, notes=NOTES).render_context)
    assert "no column" in text and [note for note in NOTES.values() if note in text] == []


@pytest.mark.parametrize(
    ("sections", "expected"),
    [(["summary"], []), (["data", "checks"], ["Can I trust it?", "Data"])],
)
def test_sections_are_selected_and_summary_is_kept(sections, expected):
    document = build_run(sections=sections).render_context.document
    (chapter,) = document.chapters
    assert [
        section.label for section in (*chapter.sections, *document.closing_sections)
    ] == expected
    assert [section.label for section in document.contents] == expected
    (note,) = select_blocks(chapter.summary, Paragraph)
    assert_contains_in_order(note.text, "typical low and a typical high", "associations")


def test_doctor_visits_example_has_clear_findings():
    model = plainfit.run(EXAMPLES / "doctor_visits.yaml").results.models[0]
    assert model.errors.cluster is None
    findings = {conclusion.variable for conclusion in model.conclusions if conclusion.on_summary}
    assert findings >= {"chronic", "health", "insurance", "school"}
