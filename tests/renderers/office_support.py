"""Helpers for the tests of formats that other programs open."""

import io
import os
import shutil
import zipfile
from dataclasses import replace

import pdfplumber
import pytest

from plainfit.renderers.context import RenderContext
from plainfit.renderers.registry import OUTPUT_FORMATS
from plainfit.runner.build_outputs import build_outputs
from plainfit.runner.validate import load_validated_config
from support import NOW


def build_context(config_path, with_plots=True):
    loaded = load_validated_config(config_path)
    outputs = build_outputs(loaded, NOW, with_plots=with_plots)
    return RenderContext(outputs.results, outputs.plots, loaded.config.report)


def find_program(name):
    """Skip the test if the program is not installed, or fail it in CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")
    return path


def extract_file_text(content):
    if content.startswith(b"%PDF"):
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            return "\n".join(page.extract_text() for page in pdf.pages)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")


def render_text(name, context):
    """Formats that are not full reports get no plot data, as in a run that has only those."""
    output_format = OUTPUT_FORMATS[name]
    if not output_format.is_full_report:
        context = replace(context, plots={})
    files = output_format.render_files(context)
    assert tuple(files) == output_format.file_names and all(files.values())
    return "\n".join(map(extract_file_text, files.values()))
