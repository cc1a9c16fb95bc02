"""The tables of estimates, their layout, and the glossary."""

import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from narrative.sentence_parsing import parse_numbers
from plainfit.config.loader import load_config_mapping
from plainfit.document.table_layout import build_figure_tables, widen_columns
from plainfit.document.tables import Cell, Row, Table
from plainfit.document.text_metrics import TextStyle
from plainfit.document.tree import Paragraph, Section
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.runner.build_outputs import build_outputs
from renderers.configs import generate_shops
from support import NOW


@pytest.fixture(scope="module")
def shops():
    frame, rng = generate_shops(), np.random.default_rng(1)
    frame["shelves"] = frame.area + rng.normal(0, 15, len(frame))
    frame["waste"] = frame.area - 0.8 * frame.shelves + rng.normal(0, 8, len(frame))
    return frame.assign(busy=(frame.sales > 72_000).astype(int))


def build_sections(frame, formula):
    config = {"datasets": {"d": {}}, "models": {"m": {"formula": formula}}}
    loaded = load_config_mapping(config, Path.cwd(), frame_names=["d"])
    outputs = build_outputs(loaded, NOW, with_plots=True, frames={"d": frame})
    document = outputs.render_context.document
    sections = (*document.chapters[0].sections, *document.closing_sections)
    return {section.anchor.removeprefix("m1-"): section for section in sections}


def read_tables(section):
    """Map each table's first heading, then row name and column heading, to the cell's text."""
    return {
        table.header[0].text: {
            strip_emphasis(row.cells[0].text): {
                heading.text: strip_emphasis(cell.text)
                for heading, cell in zip(table.header, row.cells, strict=True)
            }
            for row in table.rows
        }
        for table in section.blocks
        if isinstance(table, Table)
    }


def read_paragraphs(section):
    return " ".join(strip_emphasis(b.text) for b in section.blocks if isinstance(b, Paragraph))


def test_odds_ratios_have_ranges_and_glossary_has_only_used_terms(shops):
    sections = build_sections(shops, "busy ~ area + parking")
    fitted = smf.logit("busy ~ area + parking", shops).fit(disp=0)
    rows = read_tables(sections["units"])["Term"]
    for name, term in (("Area", "area"), ("Parking: yes", "parking[T.yes]")):
        expected = np.exp([fitted.params[term], *fitted.conf_int().loc[term]])
        assert parse_numbers(rows[name]["Odds ratio (range)"]) == approx(expected, rel=0.005)
    assert rows["Starting value"]["Odds ratio (range)"] == "–"
    terms = read_tables(sections["glossary"])["Term"]
    assert "Odds, log-odds" in terms and "Rate ratio" not in terms


def test_variants_share_columns_and_large_beta_is_explained(shops):
    sections = build_sections(shops, "waste ~ area + shelves")
    tables, columns = read_tables(sections["units"]), shops[["waste", "area", "shelves"]]
    fitted = smf.ols("waste ~ area + shelves", columns).fit()
    beta = fitted.params["area"] * columns.area.std() / columns.waste.std()
    row = tables["In other units"]["Area"]
    assert "Centered" not in row and "Beta" not in row
    assert parse_numbers(row["Standardized"]) == approx([beta], rel=0.001) and beta > 1
    centered = tables["In other units"]["Starting value (centered, z_predictors)"]
    assert parse_numbers(centered["As measured"]) == approx([columns.waste.mean()], rel=0.001)
    assert re.search(
        rf"beyond ±1.*{beta:.2f} for “Area”.*overlap", read_paragraphs(sections["units"])
    )

    reduced, importance = smf.ols("waste ~ shelves", columns).fit(), tables["Importance"]["Area"]
    assert float(importance["AIC gained"]) == approx(reduced.aic - fitted.aic, abs=0.06)
    adj_r_squared_cost = fitted.rsquared_adj - reduced.rsquared_adj
    assert float(importance["Adj. R² lost"]) == approx(adj_r_squared_cost, abs=0.0006)

    logged = smf.ols("waste ~ np.log(area) + np.log(shelves)", columns).fit()
    cell = read_tables(sections["appendix"])["Other fits"]["Area"]["Tapering"]
    assert "†" in cell and parse_numbers(cell)[0] == approx(logged.params.iloc[1], rel=0.001)


def test_other_units_of_categories_are_only_in_appendix(shops):
    sections = build_sections(shops, "sales ~ region")
    assert list(read_tables(sections["units"])) == ["Term"]
    assert "In other units" in read_tables(sections["appendix"])
    assert "beyond ±1" not in read_paragraphs(sections["appendix"])


def test_wide_table_is_split_and_keeps_every_figure():
    figures = [f"{index},000,000.25" for index in range(1, 16)]
    header = [Cell("Term"), *(Cell("Variant", "number") for _ in figures)]
    row = Row([Cell("area"), *(Cell(figure, "number") for figure in figures)])
    tables = build_figure_tables("numbers", header, [row])
    assert [table.rows[0].cells[0].text for table in tables] == ["area", "area"]
    assert [cell.text for table in tables for cell in table.rows[0].cells[1:]] == figures


def test_narrow_column_is_widened_for_its_longest_word():
    word = "Northamptonshire_and_Rutland"
    table = Table("prose", [20, 154], [], [Row([Cell(word), Cell("Some short words")])])
    (widened,) = widen_columns(Section("a", "", "", "", [table])).blocks
    assert TextStyle(9, 1, widened.column_widths[0]).count_lines(word) == 1
    assert sum(widened.column_widths) == approx(174)
