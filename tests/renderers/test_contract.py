"""What every registered renderer must do. A new format needs no new test here."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from plainfit.renderers.context import RenderContext
from plainfit.renderers.registry import OUTPUT_FORMATS
from plainfit.runner.build_outputs import build_outputs
from plainfit.runner.validate import load_validated_config
from renderers.configs import generate_shops, write_config
from renderers.office_support import render_text

SMALL_LEVEL = "Quillon"
# The analyst's exports, which docs/report.md exempts from redaction.
UNREDACTED_FORMATS = {"json", "csv", "xlsx"}
HEAVY_LIBRARIES = {"numpy", "matplotlib", "PIL", "jinja2", "weasyprint", "xlsxwriter"}

for_every_format = pytest.mark.parametrize("name", OUTPUT_FORMATS)


def build_context(directory, formula):
    frame = generate_shops()
    frame.loc[0, "region"] = SMALL_LEVEL
    models = {"m": {"formula": formula, "variants": ["raw"]}}
    loaded = load_validated_config(write_config(directory, "shops", frame, models))
    product = build_outputs(loaded, datetime(2025, 3, 1, tzinfo=UTC), with_plots=True)
    return RenderContext(product.results, product.plots, loaded.config.report)


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return build_context(tmp_path_factory.mktemp("contract"), "sales ~ staff + region")


@for_every_format
def test_renderer_writes_results_and_redacts_shared_formats(name, context):
    text = render_text(name, context)
    assert "staff" in text
    assert (SMALL_LEVEL in text) == (name in UNREDACTED_FORMATS)
    assert not set(text) & set("\ufdd0\ufdd1\ufdd2"), "an emphasis mark was not converted"


@for_every_format
def test_renderer_reports_failed_run(name, tmp_path):
    assert "no column" in render_text(name, build_context(tmp_path, "sales ~ footfall"))


def test_file_names_are_unique():
    names = [name for entry in OUTPUT_FORMATS.values() for name in entry.file_names]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("modules", "allowed"),
    [
        (["runner.formats", "renderers.index_page", "renderers.pdf.conversion"], set()),
        (["renderers.json", "renderers.csv", "renderers.markdown"], {"numpy"}),
    ],
)
def test_heavy_libraries_are_imported_lazily(modules, allowed):
    imports = ", ".join(f"plainfit.{module}" for module in modules)
    command = [sys.executable, "-c", f"import sys, {imports}; print(*sys.modules)"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert HEAVY_LIBRARIES.intersection(imported) <= allowed
