"""The PDF of several models, of many segments, and of runs that fail."""

import re

import numpy as np
import pytest

from renderers.configs import generate_shops, run_configs, write_config
from renderers.inspection import (
    extract_pdf_text,
    find_causal_words,
    find_defects,
    find_jargon,
    read_pages,
)
from renderers.navigation import read_bookmarks, read_first_page_links
from support import assert_contains_in_order

BRANCHES = [f"branch {i:02}" for i in range(50)]
MODELS = {
    "small": {"title": "Floor area alone", "formula": "sales ~ area", "variants": ["raw"]},
    "large": {
        "title": "With staff and parking",
        "formula": "sales ~ area + staff + parking",
        "variants": ["raw", "ridge", "pcr", "bayes"],
    },
    "broken": {"title": "By footfall", "formula": "sales ~ footfall"},
}


def write_segments_config(directory):
    frame = generate_shops(2_000).assign(branch=np.resize(BRANCHES, 2_000))
    frame.loc[frame.branch == "branch 07", "sales"] += 150 * frame.area
    model = {"formula": "sales ~ area + staff", "by": "branch", "variants": ["raw"]}
    return write_config(directory, "segments", frame, {"m": model})


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("several_models")
    several = write_config(
        directory, "several", generate_shops(), MODELS, title="What goes with sales?"
    )
    failed = write_config(directory, "failed", generate_shops(), {"broken": MODELS["broken"]})
    return run_configs(directory, several, write_segments_config(directory), failed, status=1)


@pytest.mark.parametrize("name", ["several", "segments", "failed"])
def test_pdf_has_no_layout_or_text_defects(output_directory, name):
    pdf = output_directory / name / "report.pdf"
    assert (
        find_defects(pdf)
        + find_causal_words(extract_pdf_text(pdf))
        + find_jargon(read_pages(pdf)[0].body)
        == []
    )


def test_overview_lists_every_model_and_the_failure(output_directory):
    page = read_pages(output_directory / "several" / "report.pdf")[0].body
    assert_contains_in_order(
        page, "one model failed", *(model["title"] for model in MODELS.values())
    )
    assert_contains_in_order(page, "By footfall", "failed", "no column", "footfall", "associations")


def test_table_of_models_links_to_each_chapter(output_directory):
    pdf = output_directory / "several" / "report.pdf"
    outline, links = dict(read_bookmarks(pdf)), read_first_page_links(pdf)
    for title in (model["title"] for model in MODELS.values()):
        link_texts = [text for text, page in links if page == outline[title]]
        assert f"{title}, page {outline[title]}" in " ".join(link_texts)
        assert title.upper().replace(" ", "") in read_pages(pdf)[outline[title] - 1].body.replace(
            " ", ""
        )


def test_comparison_reports_nested_f_test(output_directory):
    frame = generate_shops().assign(one=1, parked=lambda table: table.parking == "yes")
    small, large = (
        np.linalg.lstsq(frame[columns].astype(float), frame.sales)[1][0]
        for columns in (["one", "area"], ["one", "area", "staff", "parked"])
    )
    f_statistic = (small - large) / 2 / (large / (400 - 4))
    text = extract_pdf_text(output_directory / "several" / "report.pdf")
    assert_contains_in_order(
        text, "With staff and parking", "clearly better", f"F = {f_statistic:.3g}"
    )


def test_segments_section_lists_all_fifty_segments(output_directory):
    pdf = output_directory / "segments" / "report.pdf"
    first, second, *_ = read_pages(pdf)
    assert_contains_in_order(
        first.body, "area", "differs by branch", "50 groups", "branch 07", "keep in mind"
    )
    assert_contains_in_order(first.body, "staff", "no clear difference by branch")
    assert second.body.startswith("SEGMENTS")
    section_text = extract_pdf_text(pdf).partition("\nSEGMENTS\n")[2]
    section_text = section_text.partition("Segments are said to differ")[0]
    assert sorted(re.findall(r"^branch \d\d", section_text, re.MULTILINE)) == sorted(2 * BRANCHES)


def test_failed_run_reports_error_on_one_page(output_directory):
    (page,) = read_pages(output_directory / "failed" / "report.pdf")
    assert_contains_in_order(
        page.body, "failed", "no column", "footfall", "fix", forbidden=("predict",)
    )
