"""Check the manual's links, configs, commands, Python examples and figures against the code.

A code block whose first line is a comment with a file name is that file's content.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import sqlite3
import textwrap
from contextlib import closing
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.api as sm
import yaml
from scipy.stats import skew
from typer.main import get_command
from typer.testing import CliRunner

import plainfit
from plainfit.cli import app
from plainfit.config.loader import load_config_mapping
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import SELECTABLE_VARIANTS, VARIANTS, RescaledVariant
from support import run_cli

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md")),
]
FENCE = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```")
FILE_NAME_COMMENT = re.compile(r"(?:#|/\*) ([\w/-]+\.\w+)(?: \*/)?\n")
ROW_COUNT = 300


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def extract_code_blocks(page, language=None):
    """Yield each block's language, file name (if any) and code."""
    for _, kind, indented in FENCE.findall(read_page(page)):
        code = textwrap.dedent(indented)
        match = FILE_NAME_COMMENT.match(code)
        if language in (None, kind):
            yield kind, match and match[1], code[match.end() :] if match else code


def extract_commands(code):
    """Yield the arguments of each plainfit command in `code`, and its redirection target."""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("plainfit "):
            command_line, _, target = line.partition(" > ")
            yield shlex.split(command_line, comments=True)[1:], target


def invoke_cli(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def execute_page(page):
    """Execute the code blocks of `page` in order, and return the resulting Python namespace."""
    namespace = {}
    for kind, file, code in extract_code_blocks(page):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(code, encoding="utf-8")
        elif kind == "python":
            Path("example.py").write_text(code, encoding="utf-8")
            namespace = runpy.run_path("example.py", namespace)
        elif kind == "sh":
            for arguments, target in extract_commands(code):
                # A PDF takes seconds, so only the Python API's page makes one.
                is_json_only = arguments[0] == "run" and "--formats" not in arguments
                stdout = invoke_cli(*arguments, *(["--formats", "json"] if is_json_only else []))
                if target:
                    Path(target).write_text(stdout, encoding="utf-8")
    return namespace


def read_results(config):
    return json.loads(Path("outputs", config, "results.json").read_bytes())


@pytest.fixture
def working_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    prose = FENCE.sub("", read_page(page))
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", read_page(target)))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_readme_links_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read_page("README.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_configs_load_and_commands_parse(page):
    for _, _, code in extract_code_blocks(page, "yaml"):
        mapping = yaml.load(code, yaml.BaseLoader)
        if {"datasets", "models"} <= mapping.keys():
            load_config_mapping(mapping, ROOT)
    for _, _, code in extract_code_blocks(page, "sh"):
        for (name, *arguments), _ in extract_commands(code):
            get_command(app).commands[name].make_context(name, arguments)
        for target in re.findall(r"(?m)^make (\w+)", code):
            assert f"\n{target}:" in read_page("Makefile")


def test_readme_runs_and_quotes_generated_sentence(working_copy):
    shutil.copy("configs/data/house_prices.csv", "sales.csv")
    execute_page("README.md")
    assert read_results("sales")["models"][0]["rows_used"] == 546
    sentences = plainfit.run("configs/house_prices.yaml").conclusions["text"]
    sentence = sentences[0].removeprefix("Lot size. ").rstrip(".")
    for page in ["README.md", "docs/report.md"]:
        assert sentence in " ".join(read_page(page).split())


def test_first_report_tutorial_runs(working_copy):
    execute_page("docs/first-report.md")
    raw = read_results("homes")["models"][0]["variants"][0]
    assert any("sell for" in sentence["text"] for sentence in raw["sentences"])


def test_template_override_example_changes_html(working_copy):
    execute_page("docs/report.md")
    html = Path("outputs/branded/report.html").read_text(encoding="utf-8")
    assert ".label { text-transform: none; }" in html and "#7A1F5C" in html


def test_python_api_examples_write_pdf(working_copy):
    execute_page("docs/python.md")
    assert Path("cars/report.pdf").read_bytes().startswith(b"%PDF")


def test_neural_network_example_uses_standardized_inputs(working_copy):
    namespace = execute_page("docs/predict.md")
    measures = namespace["x"][:, :-2]
    assert measures.mean(axis=0) == pytest.approx(0, abs=1e-12)
    assert measures.std(axis=0, ddof=1) == pytest.approx(1)
    assert namespace["prices"] == pytest.approx(
        pd.read_csv("predicted.csv")["prediction"], rel=0.15
    )


def test_documented_result_fields_are_written(working_copy):
    execute_page("docs/results.md")
    invoke_cli("run", "configs/mortgage_denials.yaml", "--formats", "json")
    invoke_cli("run", "configs/mortgage_denials.yaml", "--formats", "json", "--force")
    written = json.dumps([read_results("fuel_economy"), read_results("mortgage_denials")])
    tables = read_page("docs/results.md").split("## Top level")[1].split("## Term names")[0]
    documented = set(re.findall(r"`(\w+)`", tables)) - {"ok", "failed", "skipped", *VARIANTS}
    assert sorted(documented - set(re.findall(r'"(\w+)":', written))) == []


def test_recipe_configs_use_expected_rows(working_copy, rng):
    miles, wait = rng.integers(5_000, 150_000, ROW_COUNT), rng.integers(0, 40, ROW_COUNT)
    vans = {
        "Make": rng.choice(["Ford", "Mercedes", "Iveco"], ROW_COUNT),
        "Mileage (miles)": ["TBC", *miles[1:]],
        "Condition": rng.choice(["Poor", "Fair", "Good"], ROW_COUNT),
        "Sale price (£)": np.exp(10 - miles / 2e5 + rng.normal(0, 0.1, ROW_COUNT)).round(),
    }
    pd.DataFrame(vans).to_excel("vans.xlsx", sheet_name="Sales 2026", startrow=2, index=False)
    wave = {
        "Q1": [8, *np.digitize(rng.logistic(size=ROW_COUNT) - wait / 20, [-3, -2, -1, 0])[1:] + 1],
        "Q4": wait,
        "AGE": rng.integers(18, 80, ROW_COUNT),
        "REGION": rng.choice(["North", "South"], ROW_COUNT),
        "WT": rng.uniform(100, 300, ROW_COUNT),
        "PSU": rng.integers(0, 40, ROW_COUNT),
    }
    pyreadstat.write_sav(pd.DataFrame(wave), "wave.sav", missing_ranges={"Q1": [8]})
    customers = {
        "churned": rng.random(ROW_COUNT) < 0.3,
        "tenure_months": wait + 1,
        "plan": rng.choice(["basic", "plus"], ROW_COUNT),
        "autopay": rng.random(ROW_COUNT) < 0.5,
        "updated_at": pd.Timestamp.now(),
    }
    with closing(sqlite3.connect("crm.db")) as database:
        pd.DataFrame(customers).to_sql("customers", database)
    execute_page("docs/recipes.md")
    churn = Path("churn.yaml")
    churn.write_text(re.sub("postgresql:.*", "sqlite:///crm.db", churn.read_text()))
    for config, rows in {
        "vans": ROW_COUNT - 1,
        "churn": ROW_COUNT,
        "survey": ROW_COUNT - 1,
    }.items():
        invoke_cli("run", f"{config}.yaml", "--formats", "json")
        assert read_results(config)["models"][0]["rows_used"] == rows


def test_units_table_matches_fitted_coefficients():
    table = plainfit.run(ROOT / "configs/house_prices.yaml").coefficients
    fitted = table[table["term"] == "lotsize"].set_index("variant")["estimate"]
    documented = dict(
        re.findall(r"(?m)^\| `(\w+)` .* ([\d,.]+) \|$", read_page("docs/transformations.md"))
    )
    assert list(documented) == [
        name for name, variant in VARIANTS.items() if isinstance(variant, RescaledVariant)
    ]
    for name, value in documented.items():
        assert float(value.replace(",", "")) == pytest.approx(fitted[name], rel=5e-4)


def test_every_family_and_variant_is_documented():
    for page, names in {
        "methods": FAMILIES,
        "transformations": [*SELECTABLE_VARIANTS, "time_adjusted"],
    }.items():
        assert [name for name in names if f"| `{name}` |" not in read_page(f"docs/{page}.md")] == []


def test_documented_limits_match_constants():
    sources = {
        "Bytes": "config.yaml_syntax.MAX_BYTES",
        "Values": "config.yaml_syntax.MAX_VALUES",
        "Levels of nesting": "config.yaml_syntax.MAX_DEPTH",
        "Characters in a formula": "config.formula.MAX_CHARACTERS",
        "Terms in a formula": "config.formula.MAX_TERMS",
        "Variables in one term": "config.formula.MAX_FACTORS",
        "Levels of brackets": "config.formula.MAX_NESTING",
        "Highest power": "config.formula.MAX_POWER",
        "Mistakes": "config.loader.MAX_PROBLEMS",
        "Characters in a `filter`": "data.limits.EXPRESSION_CHARACTERS",
        "Columns": "data.limits.COLUMNS",
        "Megabytes in a line": "data.limits.LINE_BYTES",
        "Megabytes in a quoted": "data.limits.QUOTED_BYTES",
        "Megabytes in a workbook": "data.limits.WORKBOOK_BYTES",
        "Characters in a cell": "data.limits.CELL_CHARACTERS",
        "Different values": "data.limits.LEVELS",
        "Cells in a sheet": "data.limits.SHEET_CELLS",
        "Coefficients": "design.design_builder.MAX_COLUMNS",
        "Levels of a category, or": "design.column_statistics.MAX_LEVELS",
        "Levels of an ordinal": "design.column_statistics.MAX_OUTCOME_LEVELS",
        "Rows, with two": "estimators.fixed_effects.MAX_TWO_WAY_ROWS",
        "Rows ×": "design.model_frame.MAX_SORTED_CELLS",
        "Rows behind": "design.model_frame.SUBSAMPLE_ROWS",
        "Steps": "estimators.solvers.newton.MAX_STEPS",
        "Variables whose importance": "analysis.importance.shapley.MAX_EXACT_PLAYERS",
    }
    rows = re.findall(r"(?m)^\| (.*) \| (?:About )?([\d,]+) \|$", read_page("docs/limits.md"))
    for prefix, source in sources.items():
        [value] = [value for label, value in rows if label.startswith(prefix)]
        module, _, name = source.rpartition(".")
        unit = 2**20 if prefix.startswith("Megabytes") else 1
        limit = getattr(import_module(f"plainfit.{module}"), name)
        assert int(value.replace(",", "")) * unit == limit, prefix


@pytest.mark.parametrize("page", ["docs/architecture.md", "docs/extending.md"])
def test_source_paths_exist(page):
    for name in re.findall(r"`([\w/]+(?:\.py|/))`", read_page(page)):
        assert (ROOT / name).exists() or (ROOT / "pipeline/plainfit" / name).exists(), name


def test_extension_examples_run(working_copy):
    for directory in ["pipeline", "templates"]:
        shutil.copytree(ROOT / directory, directory)
    for _, file, code in extract_code_blocks("docs/extending.md", "python"):
        with Path(file).open("a", encoding="utf-8") as source:
            source.write(code)
    Path("new.yaml").write_text(
        "datasets: {d: {path: configs/data/house_prices.csv}}\n"
        "models:\n"
        "  binary: {formula: aircon ~ lotsize + stories, family: cloglog}\n"
        "  linear: {formula: price ~ sqrt(lotsize), errors: classical}\n"
    )
    process = run_cli(
        "run", "new.yaml", "--formats=html,txt", env=os.environ | {"PYTHONPATH": "pipeline"}
    )
    assert process.returncode == 0, process.stderr
    binary, linear = read_results("new")["models"]
    homes = pd.read_csv("configs/data/house_prices.csv")

    x = homes[["lotsize", "stories"]]
    x = sm.add_constant(2 * (x - x.min()) / (x.max() - x.min()) - 1)
    family = sm.families.Binomial(sm.families.links.CLogLog())
    assert_variant_matches(
        binary, "mid_range", sm.GLM(homes["aircon"] == "yes", x, family).fit(method="newton")
    )

    expected = sm.OLS(homes["price"], sm.add_constant(np.sqrt(homes["lotsize"]))).fit()
    assert_variant_matches(linear, "raw", expected)
    assert skew(expected.resid) > 0.5
    assert "skewed" in [finding["code"] for finding in linear["findings"]]
    assert "Large misses lean one way." in Path("outputs/new/report.html").read_text("utf-8")
    assert "lotsize" in Path("outputs/new/summary.txt").read_text("utf-8")


def assert_variant_matches(model, variant_name, expected):
    [variant] = [v for v in model["variants"] if v["name"] == variant_name]
    actual = pd.DataFrame(variant["coefficients"])
    assert list(actual["estimate"]) == pytest.approx(list(expected.params), rel=1e-5)
    assert list(actual["std_error"]) == pytest.approx(list(expected.bse), rel=1e-5)
