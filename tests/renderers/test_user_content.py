"""User text is escaped, template overrides apply, and a report contains no data rows."""

import re

import numpy as np
import pytest

from plainfit.renderers.html.calculator import load_script
from renderers.configs import MARKUP, generate_shops, run_configs, write_config, write_markup_config
from renderers.inspection import find_margin_violations, find_overlaps, read_pages
from support import extract_text, parse_html, run_cli

MODEL = {"m": {"formula": "sales ~ area + staff"}}


@pytest.fixture(scope="module")
def markup_output(tmp_path_factory):
    directory = tmp_path_factory.mktemp("markup")
    return run_configs(directory, write_markup_config(directory))


def read_html(path):
    return parse_html(path.read_text(encoding="utf-8"))


def normalize_text(text):
    return "".join(text.split()).casefold()


def test_html_escapes_markup(markup_output):
    html = read_html(markup_output / "markup" / "report.html")
    text = extract_text(html.find("body"))
    assert [name for name, value in MARKUP.items() if value not in text] == []
    assert html.find(".//title").text == MARKUP["title"]
    assert [script.text for script in html.iter("script")] == [load_script().source]
    assert not [*html.iter("hr"), *html.find("body").iter("style")]
    assert all(image.get("src").startswith("data:") for image in html.iter("img"))
    assert not [name for element in html.iter() for name in element.attrib if name.startswith("on")]
    assert "color:red" not in "".join(element.text for element in html.iter("style"))
    assert any(MARKUP["outcome"] in image.get("alt") for image in html.iter("img"))


def test_index_escapes_markup(markup_output):
    html = read_html(markup_output / "index.html")
    assert MARKUP["title"] in extract_text(html) and MARKUP["outcome"] in extract_text(html)
    assert not [*html.iter("script"), *html.iter("img")]


def test_pdf_escapes_markup(markup_output):
    pdf = markup_output / "markup" / "report.pdf"
    pages = read_pages(pdf)
    text = normalize_text(pages[0].header + "".join(page.body for page in pages))
    assert [name for name, value in MARKUP.items() if normalize_text(value) not in text] == []
    for page in pages:
        assert normalize_text(MARKUP["title"]) in normalize_text(page.header)
        assert MARKUP["credit"] in page.footer
        assert not [link["uri"] for link in page.links if link["uri"]]
    assert find_margin_violations(pdf) + find_overlaps(pdf) == []


def test_report_contains_no_data_rows(tmp_path):
    configs = []
    for rows in (2_000, 20_000):
        frame = generate_shops(rows).assign(owner=[f"person-{i}" for i in range(rows)])
        configs.append(write_config(tmp_path, f"rows{rows}", frame, MODEL))
    output_directory = run_configs(tmp_path, *configs, formats="html")
    for file in ("report.html", "results.json"):
        small, large = (
            (output_directory / config.stem / file).read_text("utf-8") for config in configs
        )
        assert "person-" not in large and len(large) < 1.2 * len(small)
        figures = np.array(re.findall(r"\d+\.\d{6,}", large), dtype=float)
        # The minimum, median and maximum are values of real rows.
        assert np.isin(frame.sales.round(6), figures.round(6)).sum() <= 3


def test_template_override_applies_and_syntax_error_is_located(tmp_path):
    templates = {
        "good": "<p>{{ title }}: {{ results.models[0].rows_used }}</p>",
        "bad": "\n{% if %}",
    }
    for name, template in templates.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "report.html").write_text(template)
        write_config(
            tmp_path, name, generate_shops(), MODEL, title="<Ours>", report={"templates": name}
        )
    configs = [tmp_path / f"{name}.yaml" for name in templates]
    process = run_cli("run", *configs, "--out", tmp_path / "out", "--formats", "html", "--jobs", 1)
    assert (tmp_path / "out/good/report.html").read_text() == "<p>&lt;Ours&gt;: 400</p>"
    assert (
        process.returncode == 1
        and "report.html:2" in process.stderr
        and "Traceback" not in process.stderr
    )
