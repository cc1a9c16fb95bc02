"""Shared documents show no figure, and no name, that depends on a small group."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from plainfit.runner.job import Job
from plainfit.runner.run_result import RunOptions
from support import extract_text, parse_html

SMALL_LEVEL = "Quillon Marsh 1971"
SECRET_SALARY = 913_457


@pytest.fixture
def table():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "department": rng.choice(["Sales", "Support"], 120),
            "site": rng.choice(["north", "south"], 120),
            "years": rng.integers(0, 30, 120),
        }
    )
    frame["salary"] = (40_000 + 900 * frame["years"] + rng.normal(0, 3_000, 120)).round()
    frame.loc[7, ["department", "years", "salary"]] = [SMALL_LEVEL, 0, SECRET_SALARY]
    return frame


def run_report(directory, frame, model, **config):
    """Return the text of the shared documents, and the parsed results.json."""
    frame.to_csv(directory / "pay.csv", index=False)
    config |= {"datasets": {"pay": {"path": "pay.csv"}}, "models": {"pay": model}}
    (directory / "pay.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    outcome = Job(
        directory / "pay.yaml", RunOptions(directory / "outputs", ("json", "html", "md"))
    ).run()
    assert "plainfit itself failed" not in "".join(outcome.errors)
    output = directory / "outputs/pay"
    html = parse_html((output / "report.html").read_text(encoding="utf-8"))
    text = extract_text(html.find("body")) + (output / "summary.md").read_text(encoding="utf-8")
    return text, json.loads((output / "results.json").read_bytes())


def find_figures_near(text, value):
    figures = (float(match.replace(",", "")) for match in re.findall(r"\d{1,3}(?:,\d{3})+", text))
    return [figure for figure in figures if abs(figure - value) < 0.002 * value]


def get_estimates(results):
    return {c["term"]: c["estimate"] for c in results["models"][0]["variants"][0]["coefficients"]}


@pytest.mark.parametrize(
    "model",
    [
        {"formula": "salary ~ department + years", "variants": "all"},
        {"formula": "salary ~ department * site"},
        {"formula": "salary ~ years", "by": "department"},
    ],
    ids=["reference", "product", "segment"],
)
def test_one_row_group_is_not_revealed(tmp_path, table, model):
    text, _ = run_report(tmp_path, table, model)
    assert "Quillon" not in text and str(tmp_path) not in text
    assert find_figures_near(text, SECRET_SALARY) == []
    assert find_figures_near(text, SECRET_SALARY - 40_000) == []


def test_coefficient_of_small_level_is_only_in_results_json(tmp_path, table):
    table["department"] = table["department"].replace(SMALL_LEVEL, "Zoning")
    text, results = run_report(tmp_path, table, {"formula": "salary ~ department + years"})
    estimates = get_estimates(results)
    assert find_figures_near(text, estimates["department[Zoning]"]) == []
    assert find_figures_near(text, estimates["Intercept"])


def test_small_cell_of_product_is_hidden(tmp_path, table):
    table = table.drop(7)
    cell = table.index[(table["department"] == "Support") & (table["site"] == "south")]
    table = table.drop(cell[2:])
    table.loc[cell[:2], "salary"] += 500_000
    text, results = run_report(tmp_path, table, {"formula": "salary ~ department * site"})
    assert find_figures_near(text, get_estimates(results)["department[Support]:site[south]"]) == []
    in_cell = [row for row in results["models"][0]["conclusions"] if row["given"] == "south"]
    assert [row["verdict"] for row in in_cell] == ["withheld"]


@pytest.mark.parametrize(("size", "is_shown"), [(1, True), (5, False)])
def test_min_group_size_sets_the_limit(tmp_path, table, size, is_shown):
    model = {"formula": "salary ~ department + years"}
    text, _ = run_report(tmp_path, table, model, report={"min_group_size": size})
    assert (SMALL_LEVEL in text, bool(find_figures_near(text, SECRET_SALARY))) == (is_shown,) * 2


def test_single_new_row_is_not_quoted_as_drift(tmp_path, table):
    model, earlier = {"formula": "salary ~ years + department"}, table.drop(7)
    run_report(tmp_path, earlier, model)
    added = table.loc[[7]].assign(department="Sales")
    text, results = run_report(tmp_path, pd.concat([earlier, added]), model)
    assert results["tracks"][0]["changes"]["forecast"]["actual"] == SECRET_SALARY
    assert find_figures_near(text, SECRET_SALARY) == []
