"""The PDF of one model: an example, a very wide model, and one with a custom theme."""

import json
import re

import pytest
from PIL import Image

from renderers.configs import EXAMPLES, generate_shops, run_configs, write_config, write_wide_config
from renderers.inspection import (
    extract_pdf_text,
    find_causal_words,
    find_defects,
    find_jargon,
    read_pages,
)
from renderers.navigation import read_bookmarks, read_first_page_links
from support import assert_contains_in_order, extract_text, find_by_class, parse_html

SECTIONS = ["Findings", "Estimates", "Other shapes", "Can I trust it?", "How sure?", "Data"]
ACCENT = (0x7A, 0x1F, 0x5C)

for_every_report = pytest.mark.parametrize("name", ["house_prices", "wide", "styled"])


def write_styled_config(directory):
    Image.new("RGB", (311, 97), "teal").save(directory / "logo.png")
    (directory / "ours").mkdir()
    (directory / "ours" / "extra.css").write_text("nav::after { content: 'For the board only' }")
    style = {"paper": "letter", "logo": "logo.png", "accent": "#7A1F5C", "templates": "ours"}
    frame = generate_shops().eval("busy = sales > 72000")
    model = {"formula": "busy ~ area + staff + parking + region", "variants": ["raw", "quadratic"]}
    return write_config(directory, "styled", frame, {"m": model}, title="Busy shops", report=style)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("one_model")
    return run_configs(
        directory,
        EXAMPLES / "house_prices.yaml",
        write_wide_config(directory),
        write_styled_config(directory),
    )


@pytest.fixture
def pdf(output_directory, name):
    return output_directory / name / "report.pdf"


@pytest.fixture
def html(output_directory, name):
    return parse_html((output_directory / name / "report.html").read_text(encoding="utf-8"))


@for_every_report
def test_pdf_has_no_layout_or_text_defects(pdf):
    assert find_defects(pdf) + find_causal_words(extract_pdf_text(pdf)) == []


@for_every_report
def test_summary_is_one_page_without_jargon(pdf):
    first, second, *_ = read_pages(pdf)
    assert_contains_in_order(
        first.body, "summary", "how well does the model", "associations", "appendix"
    )
    assert second.body.startswith("FINDINGS")
    assert find_jargon(first.body) + find_jargon(second.body.partition("\nESTIMATES\n")[0]) == []


@pytest.mark.parametrize("name", ["house_prices"])
def test_first_page_uses_labels_and_matches_html(pdf, html):
    page = read_pages(pdf)[0].body
    assert_contains_in_order(
        page, "546 homes", forbidden=("lotsize", "aircon", "prefer", "stories")
    )
    summary = extract_text(find_by_class(html, "summary")[0])
    amounts = [sorted(re.findall(r"\$[\d,]*\d", text)) for text in (page, summary)]
    assert amounts[0] == amounts[1] and len(amounts[0]) > 15


@for_every_report
def test_every_page_has_title_date_and_number(pdf, html):
    pages, title = read_pages(pdf), html.find(".//title").text
    for page in pages:
        assert title[:50] in page.header and re.search(r"\d+ [A-Z][a-z]+ \d{4}", page.header)
        assert page.footer.endswith(f"{page.number} of {len(pages)}")


@for_every_report
def test_bookmarks_and_contents_target_their_sections(pdf):
    pages, outline = read_pages(pdf), read_bookmarks(pdf)
    assert [title for title, _ in outline] == ["Summary", *SECTIONS, "Appendix", "Glossary"]
    for title, number in outline:
        assert title.upper().replace(" ", "") in pages[number - 1].body.replace(" ", "").split("\n")
    assert read_first_page_links(pdf) == [(f"{title} {page}", page) for title, page in outline[1:]]


@for_every_report
def test_every_chart_has_unique_alt_text(html):
    texts = [chart.find("img").get("alt") for chart in find_by_class(html, "chart")]
    assert len(set(texts)) == len(texts) >= 5 and min(map(len, texts)) > 30
    assert all(image.get("alt") for image in html.iter("img"))


@pytest.mark.parametrize("name", ["wide"])
def test_pdf_prints_every_estimate_of_wide_model(output_directory, pdf):
    (model,) = json.loads((output_directory / "wide" / "results.json").read_bytes())["models"]
    variants = [variant for variant in model["variants"] if variant["status"] == "ok"]
    assert (len(variants), len(variants[0]["coefficients"])) == (9, 40)
    text = extract_pdf_text(pdf).partition("\nESTIMATES\n")[2]
    text = re.sub("[,()†]", "", text).replace("−", "-")
    printed = list(map(float, re.findall(r"(?<!\S)-?\d+(?:\.\d+)?(?:e-?\d+)?(?!\S)", text)))
    raw_statistics = {row["term"]: row["statistic"] for row in variants[0]["coefficients"]}
    for variant in variants:
        for row in variant["coefficients"]:
            has_raw_t = row["statistic"] == pytest.approx(raw_statistics.get(row["term"]), abs=0.01)
            keys = ["estimate", *["std_error"] * (not has_raw_t)]
            keys += ["std_error", "ci_low", "ci_high"] * (variant["name"] == "raw")
            for value in map(row.get, keys):
                # An error in brackets has two digits in scientific notation.
                is_short = value != row["estimate"] and not 1e-5 <= abs(value) < 1e10
                tolerance = 0.05 if is_short else 0.006
                assert any(abs(number - value) <= tolerance * abs(value) for number in printed), row


@for_every_report
def test_no_figure_is_broken_across_lines(pdf, html):
    cells = [extract_text(cell) for cell in find_by_class(html, "n") if cell.tag == "td"]
    figures = {word for cell in cells for word in cell.split() if re.search(r"\d", word)}
    assert sorted(figures - set(extract_pdf_text(pdf).split())) == []


@pytest.mark.parametrize("name", ["styled"])
def test_pdf_applies_paper_logo_accent_and_extra_css(output_directory, pdf, html):
    pages = read_pages(pdf)
    assert {(round(page.width), round(page.height)) for page in pages} == {(612, 792)}
    assert round(read_pages(output_directory / "house_prices" / "report.pdf")[0].width) == 595
    assert (311, 97) in [drawing["pixels"] for drawing in pages[0].drawings]
    assert "For the board only" in pages[0].body
    colours = {
        tuple(round(255 * part) for part in letter["colour"])
        for page in pages
        for letter in page.letters
    }
    assert ACCENT in colours and (0x0A, 0x62, 0x99) not in colours


@pytest.mark.parametrize("name", ["styled"])
def test_logo_overlaps_no_text(pdf):
    page = read_pages(pdf)[0]
    (logo,) = [drawing for drawing in page.drawings if drawing["pixels"] == (311, 97)]
    beside = [
        drawing for drawing in page.letters if logo["top"] < drawing["bottom"] < logo["bottom"]
    ]
    assert max(drawing["x1"] for drawing in beside) <= logo["x0"]


@for_every_report
def test_only_the_bundled_font_is_used(pdf):
    fonts = {letter["fontname"] for page in read_pages(pdf) for letter in page.letters}
    assert all("Source" in font for font in fonts), fonts
