"""The structure tree of a PDF, as a screen reader gets it."""

import io
from collections import defaultdict
from itertools import pairwise

import pdfplumber
import pytest
from pdfminer.pdftypes import resolve1
from pdfplumber.structure import PDFStructTree

from plainfit.renderers.pdf.conversion import render_pdf
from renderers.configs import generate_shops, run_configs, write_config


@pytest.fixture(scope="module")
def pdf(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tags")
    models = {"m": {"formula": "sales ~ area + region", "variants": ["raw"]}}
    config = write_config(directory, "shops", generate_shops(), models, title="Our shops")
    with pdfplumber.open(run_configs(directory, config, formats="pdf") / "shops/report.pdf") as pdf:
        yield pdf


def test_catalog_declares_conformance_language_and_title(pdf):
    catalog = pdf.doc.catalog
    metadata = resolve1(catalog["Metadata"]).get_data()
    assert b"pdfuaid" in metadata and b"Our shops" in metadata
    assert catalog["Lang"] == b"en" and catalog["MarkInfo"]["Marked"]
    assert catalog["ViewerPreferences"]["DisplayDocTitle"] and list(pdf.doc.get_outlines())


def test_headings_figures_and_tables_are_described(pdf):
    tree = PDFStructTree(pdf)
    levels = [int(heading.type[1]) for heading in tree.find_all(lambda n: n.type[1:].isdigit())]
    assert levels[0] == 1 and max(levels) >= 3
    assert all(level <= previous + 1 for previous, level in pairwise(levels))
    figures = list(tree.find_all("Figure"))
    assert len(figures) == sum(len(page.images) for page in pdf.pages) > 0
    assert all(figure.alt_text for figure in figures)
    assert {header.attributes["Scope"] for header in tree.find_all("TH")} == {"Row", "Column"}


def test_all_content_is_tagged_once_or_an_artifact(pdf):
    tagged = defaultdict(list)
    for page_number, mcid in PDFStructTree(pdf).children[0].all_mcids():
        tagged[page_number].append(mcid)
    for page in pdf.pages[:2]:
        content = [item for item in page.chars + page.images if item["tag"] != "Artifact"]
        assert content and {tagged[page.page_number].count(item["mcid"]) for item in content} == {1}
        assert {shape["tag"] for shape in page.rects + page.curves} == {"Artifact"}
        assert "Our shops" in "".join(c["text"] for c in page.chars if c["tag"] == "Artifact")
    links = pdf.pages[0].annots
    assert links and all(link["contents"] and link["data"]["StructParent"] for link in links)


def test_table_over_several_pages_is_one_table_with_one_header():
    html = f"<html lang=en><table><thead><tr><th colspan=2>a</thead>{'<tr><td>b<td>c' * 90}</table>"
    with pdfplumber.open(io.BytesIO(render_pdf(html))) as pdf:
        (table,) = PDFStructTree(pdf).find_all("Table")
        assert len(pdf.pages) > 1
        assert [row.children[0].type for row in table.children] == ["TH"] + 90 * ["TD"]
        assert table.children[0].children[0].attributes["ColSpan"] == 2
