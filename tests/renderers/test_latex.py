"""The LaTeX tables: their figures, and what pdflatex makes of them."""

import re
import subprocess
from dataclasses import replace

import pdfplumber
import pytest
import statsmodels.formula.api as smf

from plainfit.renderers.latex.escaping import SUPPORTED_RANGES
from plainfit.renderers.latex.renderer import render
from renderers.configs import generate_shops, write_config, write_wide_config
from renderers.office_support import build_context, find_program

LABELS = [
    r"\input{absent} ^^5cbye",
    "[1cm] 5% & #1_a ~ $x$ }{",
    "*star a--b ,,c <<d>> |e|",
    r"\end{tabular} \\ \par",
]


def render_source(config_path):
    return render(build_context(config_path, with_plots=False))[0].decode()


def compile_source(source, directory, *options):
    """Assert that there is no error, no lost character, and nothing past a margin."""
    (directory / "tables.tex").write_text(source, encoding="utf-8")
    command = [find_program("pdflatex"), "-halt-on-error", "-no-shell-escape", *options, "tables"]
    process = subprocess.run(
        command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    log = (directory / "tables.log").read_text(errors="replace")
    assert process.returncode == 0, log[-2_000:]
    assert (
        re.findall(r"(?:Overfull|Missing character|Float too large|invalid in math).*", log) == []
    )


def parse_figures(line):
    cells = line.replace(r"\ensuremath{-}", "-").rstrip("\\* ").split("&")[1:]
    return [float(cell.strip(" ()").replace(",", "")) for cell in cells if cell.strip()]


def test_models_and_variants_are_side_by_side(tmp_path):
    frame, formulas = generate_shops(), ["sales ~ area", "sales ~ area + staff"]
    keys = {"variants": ["raw", "scaled"], "errors": "classical"}
    models = {f"m{i}": {"formula": formula, **keys} for i, formula in enumerate(formulas)}
    lines = render_source(write_config(tmp_path, "shops", frame, models)).splitlines()
    fits = [smf.ols(formula, frame).fit() for formula in formulas]
    comparison, variants, _ = (
        i for i, line in enumerate(lines) if line.lower().startswith("area &")
    )
    adjusted = next(line for line in lines if line.startswith("Adj"))
    expected = {
        lines[comparison]: [fit.params["area"] for fit in fits],
        lines[comparison + 1]: [fit.bse["area"] for fit in fits],
        lines[comparison + 2]: [fits[1].params["staff"]],
        lines[variants]: [fits[0].params["area"] * scale for scale in (1, frame.area.std())],
        adjusted: [fit.rsquared_adj for fit in fits],
    }
    for line, figures in expected.items():
        assert parse_figures(line) == pytest.approx(figures, rel=1e-3)
    assert lines[comparison + 2].lower().startswith("staff &  & ")


def test_user_text_is_printed_as_text(tmp_path):
    frame = generate_shops()
    frame["region"] = [LABELS[i % len(LABELS)] for i in range(len(frame))]
    variables = {"area": {"label": LABELS[1]}, "staff": {"label": LABELS[2]}}
    models = {
        "m": {"formula": "sales ~ area + staff", "by": "region", "variants": ["raw"]},
        "failed": {"formula": "sales ~ absent_column", "title": "β\x07 売 🙂 Ж\u200b"},
    }
    config = write_config(tmp_path, "s", frame, models, {"variables": variables}, title=LABELS[0])
    compile_source(render_source(config), tmp_path)
    with pdfplumber.open(tmp_path / "tables.pdf") as pdf:
        text = "".join(character["text"] for page in pdf.pages for character in page.chars)
    expected = [*LABELS, "β[U+0007][U+58F2][U+1F642][U+0416][U+200B]"]
    assert [label for label in expected if label.replace(" ", "") not in text] == []


def test_every_character_compiles(tmp_path):
    code_points = [*range(1, 0x500), *range(0x2000, 0x2300)]
    assert all(last in code_points for _, last in SUPPORTED_RANGES)
    context = build_context(
        write_config(tmp_path, "s", generate_shops(), {"m": {"formula": "sales ~ absent"}}), False
    )
    context.redacted_results = replace(context.results, title=" ".join(map(chr, code_points)))
    compile_source(render(context)[0].decode(), tmp_path, "-draftmode")


def test_wide_and_long_tables_stay_on_the_page(tmp_path):
    source = render_source(write_wide_config(tmp_path))
    assert r"\begin{longtable}" in source
    compile_source(source, tmp_path, "-draftmode")
