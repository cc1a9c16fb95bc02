"""The tree holds data that any renderer can use, and each of its roles has an HTML style."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import get_args, get_type_hints

import numpy as np
import pytest

from plainfit.document.charts.spec import ChartSpec
from plainfit.document.rich_text import Span, split_spans
from plainfit.document.tables import Bar, Table
from plainfit.narrative.formatting.emphasis import mark_soft, mark_strong
from plainfit.renderers.html.filters import BAR_EXTENTS, ROLE_CLASSES
from plainfit.runner.build_outputs import build_outputs
from plainfit.runner.validate import load_validated_config
from renderers.configs import generate_shops, write_config

MODELS = {
    "linear": {"formula": "sales ~ area + parking", "variants": ["raw", "log_log", "ridge", "pcr"]},
    "segmented": {"formula": "sales ~ area", "by": "region", "variants": ["raw"]},
    "failed": {"formula": "sales ~ footfall"},
}


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    loaded = load_validated_config(
        write_config(tmp_path_factory.mktemp("tree"), "shops", generate_shops(), MODELS)
    )
    product = build_outputs(loaded, datetime(2025, 3, 1, tzinfo=UTC), with_plots=True)
    return product.render_context.document


def iterate_values(value):
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    for child in value if isinstance(value, list | tuple) else ():
        yield from iterate_values(child)


def find_nodes(document, node_type):
    nodes = [value for value in iterate_values(document) if isinstance(value, node_type)]
    assert nodes
    return nodes


def test_tree_contains_only_nodes_and_plain_data(document):
    plain_types = str | int | float | list | tuple | dict | np.ndarray | np.generic | None
    for value in iterate_values(document):
        assert isinstance(value, plain_types) or type(value).__module__.startswith(
            "plainfit.document."
        ), value


def test_every_row_spans_every_column(document):
    for table in find_nodes(document, Table):
        for cells in filter(None, [table.header, *(row.cells for row in table.rows)]):
            assert sum(cell.column_span for cell in cells) == len(table.column_widths)


def test_bars_are_in_data_units(document):
    bars = find_nodes(document.chapters[0].summary, Bar)
    parking = [bar for bar in bars if bar.role == "finding"][1]
    assert parking.low < 5_000 < parking.high <= parking.domain[1]


def test_ticks_are_labelled_and_within_limits(document):
    for chart in find_nodes(document, ChartSpec):
        for axis in (chart.x_axis, chart.y_axis):
            low, high = axis.limits
            assert axis.ticks and all(low <= value <= high and text for value, text in axis.ticks)


def test_failed_model_needs_attention(document):
    assert document.chapters[0].summary.status.needs_attention
    assert [chapter.summary.is_failed for chapter in document.chapters] == [False, False, True]


def test_split_spans_separates_emphasis():
    spans = [span for span in split_spans(f"a {mark_strong('b')}{mark_soft('c')}") if span.text]
    assert spans == [Span("a "), Span("b", "strong"), Span("c", "muted")]


def test_html_styles_match_declared_roles():
    roles = {node: set(get_args(get_type_hints(node)["role"])) for node in ROLE_CLASSES}
    assert [node for node in roles if not roles[node] >= ROLE_CLASSES[node].keys()] == []
    assert (roles[Table], roles[Bar]) == (set(ROLE_CLASSES[Table]), set(BAR_EXTENTS))
