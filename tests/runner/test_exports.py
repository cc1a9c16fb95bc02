"""Tables, the Markdown summary and the index match the results, and escape user text."""

import codecs
import io
from dataclasses import replace

import openpyxl
import pandas as pd
import pyarrow.csv
import pytest
import xlsxwriter
from markdown_it import MarkdownIt

from plainfit.renderers import xlsx
from plainfit.renderers.registry import EXPORT_TABLE_NAMES
from plainfit.results.models import Model
from plainfit.results.run import Results
from runner.project import Project, generate_homes, get_run_time
from support import run_cli

MARKUP_TEXT = "<script>alert(1)</script> {{ 7 * 7 }} [x](y) *z*"


def test_tables_match_results_and_contain_no_formulas(project: Project) -> None:
    areas = {"north": "=1+1", "south": "{=2+2}", "west": "-1"}
    project.write_data(generate_homes().replace(areas))
    project.write_config(model={"formula": "price ~ lot + age", "by": "area"})
    project.run("csv,xlsx")
    rows = [c for m in project.load_results().models for c in m.variants[0].coefficients]
    table = pd.read_csv(project.output_directory / "coefficients.csv")
    assert list(table.estimate) == pytest.approx([row.estimate for row in rows], rel=1e-14)
    assert set(table.segment) == {"'=1+1", "{=2+2}", "-1"}
    workbook = openpyxl.load_workbook(project.output_directory / "tables.xlsx")
    assert workbook.sheetnames == [*EXPORT_TABLE_NAMES, "calculator"]
    assert {(cell.value, cell.data_type) for cell in workbook["models"]["B"][1:]} == {
        (text, "s") for text in areas.values()
    }


def test_csv_declares_utf8_to_excel(project: Project) -> None:
    project.write_config({"variables": {"price": {"unit": "£"}}})
    project.run("csv")
    path = project.output_directory / "sentences.csv"
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    for frame in (pd.read_csv(path), pyarrow.csv.read_csv(path).to_pandas()):
        assert frame.columns[0] == "model" and frame.text.str.contains("£").any()


def test_rows_over_the_sheet_limit_continue_on_new_sheets(project: Project, monkeypatch) -> None:
    assert xlsxwriter.worksheet.Worksheet().xls_rowmax == xlsx.MAX_SHEET_ROWS
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 3)
    project.run("csv,xlsx")
    sheets = pd.read_excel(
        project.output_directory / "tables.xlsx", sheet_name=None, engine="openpyxl"
    )
    parts = [sheets[f"coefficients{suffix}"] for suffix in ("", "_2", "_3")]
    assert [len(part) for part in parts] == [2, 2, 1]
    assert list(pd.concat(parts).term) == list(
        pd.read_csv(project.output_directory / "coefficients.csv").term
    )


def test_overlong_cell_keeps_the_rest_of_its_row() -> None:
    text = "😀" * 20_000
    model = Model(name="m", segment=text, status="failed", error="the cause")
    content = xlsx.build_workbook(
        Results(title="T", created=get_run_time(0), models=(model,)), ["models"]
    )
    row = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(content))["models"][2]]
    assert row[-1] == "the cause"
    assert row[1].startswith(text[:16_000]) and "truncated" in row[1]


def test_markdown_escapes_markup_in_labels(project: Project) -> None:
    project.write_config({"variables": {"lot": {"label": MARKUP_TEXT}}}, title=MARKUP_TEXT)
    project.run("md")
    page = MarkdownIt().render((project.output_directory / "summary.md").read_text())
    assert page.count("&lt;script&gt;alert(1)&lt;/script&gt; {{ 7 * 7 }} [x](y) *z*") >= 2
    assert not any(tag in page for tag in ("<script", "<a ", "<em>"))


def test_index_lists_each_failure_with_its_last_successful_run(project: Project) -> None:
    invalid_config_project, missing_data_project = (
        replace(project, name=name).create_files() for name in ("broken", "a #1")
    )
    project.write_config(title=MARKUP_TEXT)
    for failing_project in (invalid_config_project, missing_data_project):
        failing_project.run()
    invalid_config_project.config_path.write_text("modles: {}")
    missing_data_project.data_path.unlink()
    completed_process = run_cli(
        "run", project.root, "--out", project.output_root, "--formats", "html", "--jobs", 1
    )
    assert completed_process.returncode == 2
    page = (project.output_root / "index.html").read_text()
    _, first, second, third = page.split("<article")
    assert 'class="failed"' in first and "a #1.csv" in first
    assert (
        f"./a%20%231/history/{missing_data_project.list_run_paths()[0].name}/results.json" in first
    )
    assert "unknown key" in second and "No new report" in second and "Last good run" in second
    assert 'class="ok"' in third and "./homes/report.html" in third
    assert "<script" not in page and "7 * 7" in page
    assert len(invalid_config_project.list_run_paths()) == 1

    project.write_data(generate_homes(400))
    assert run_cli(*project.build_arguments()).returncode == 0
    assert "./homes/report.html" not in (project.output_root / "index.html").read_text()
