"""Quantile regression: estimates, coverage, refusals and wording."""

import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import plainfit
from plainfit.core.problems import ConfigError
from plainfit.methods.families import FAMILIES
from plainfit.narrative.formatting.numbers import format_percentile
from plainfit.prediction import predict_csv
from runner.project import Project, generate_homes, get_run_time
from support import (
    analyze_and_narrate,
    analyze_formula,
    build_analysis,
    extract_text,
    get_check,
    get_conclusion,
    get_failure_message,
    parse_html,
    run_analysis,
)

QUANTILE = {"family": "quantile", "variants": ["raw"]}


def draw_table(row_count: int = 400, seed: int = 0) -> pd.DataFrame:
    """The q-th quantile of `y` is 50 + 10 x + (1 + 4 x) Φ⁻¹(q)."""
    rng = np.random.default_rng(seed)
    x, group = rng.uniform(0.1, 1, row_count), rng.choice(["a", "b"], row_count)
    y = 50 + 10 * x + (1 + 4 * x) * rng.normal(size=row_count)
    return pd.DataFrame({"y": y, "x": x, "g": group})


def get_estimates(model) -> list[float]:
    return [coefficient.estimate for coefficient in model.variants[0].coefficients]


@pytest.mark.parametrize("quantile", [0.5, 0.8])
def test_weighted_estimates_match_exhaustive_search(quantile):
    table = draw_table(60).assign(w=np.random.default_rng(1).uniform(0.5, 3, 60))
    x, y = np.column_stack([np.ones(60), table.x]), table.y.to_numpy()
    # A minimizer passes through as many rows as it has coefficients.
    lines = np.array([np.linalg.solve(x[[*ij]], y[[*ij]]) for ij in combinations(range(60), 2)])
    errors = y - lines @ x.T
    losses = np.maximum(quantile * errors, (quantile - 1) * errors) @ table.w
    model = analyze_formula(table, "y ~ x", weights="w", quantile=quantile, **QUANTILE)
    assert get_estimates(model) == approx(lines[losses.argmin()], rel=1e-9)


def test_non_unique_median_is_the_lower_one():
    table = draw_table(40).assign(g=["a", "b"] * 20)
    first, second = table.groupby("g").y.quantile(0.5, interpolation="lower")
    assert get_estimates(analyze_formula(table, "y ~ g", **QUANTILE)) == approx(
        [first, second - first]
    )


def test_standard_errors_approach_the_asymptotic_ones():
    table = draw_table(8_000)
    x = np.column_stack([np.ones(len(table)), table.x])
    densities = stats.norm.pdf(stats.norm.ppf(0.75)) / (1 + 4 * x[:, 1])
    bread = np.linalg.inv((x.T * densities) @ x)
    expected = np.sqrt(np.diag(0.75 * 0.25 * bread @ x.T @ x @ bread))
    raw = analyze_formula(table, "y ~ x", quantile=0.75, **QUANTILE).variants[0]
    assert [row.std_error for row in raw.coefficients] == approx(expected, rel=0.12)


def test_accuracy_matches_refits_without_each_row():
    table = draw_table(120)
    errors = [
        table.y[i] - smf.quantreg("y ~ x", table.drop(i)).fit(p_tol=1e-3).predict(table.loc[[i]])[i]
        for i in table.index
    ]
    accuracy = analyze_formula(table, "y ~ x", **QUANTILE).accuracy
    assert accuracy.model == approx(np.abs(errors).mean(), rel=0.02)
    assert accuracy.naive == approx((table.y - table.y.median()).abs().mean())


@pytest.mark.parametrize(
    ("design", "quantile"),
    [("equal", 0.5), ("unequal", 0.5), ("unequal", 0.9), ("grouped", 0.5), ("wide", 0.9)],
)
@pytest.mark.simulation
def test_intervals_cover_the_true_effect(design, quantile):
    rng, row_count, is_covered = np.random.default_rng(5), 300, []
    controls = [f"z{i}" for i in range(6 * (design == "wide"))]
    for _ in range(100):
        x, flag = rng.uniform(size=row_count), rng.random(row_count) < 0.3
        y = rng.normal(size=row_count) - stats.norm.ppf(quantile)
        columns = {name: rng.normal(size=row_count) for name in controls}
        if design == "unequal":
            y *= 0.2 + 2 * x + 3 * flag
        if design == "grouped":
            codes = columns["store_id"] = np.arange(row_count) % 30
            x, flag = x + rng.uniform(size=30)[codes], codes < 12
            y += rng.normal(size=30)[codes]
        table = pd.DataFrame({"y": y, "x": x, "g": np.where(flag, "b", "a"), **columns})
        formula = " + ".join(["y ~ x + g", *controls])
        model = analyze_formula(table, formula, quantile=quantile, **QUANTILE)
        is_covered += [not model.get_variable_effect(name).step.clear for name in "xg"]
    assert 0.91 <= np.mean(is_covered) <= 0.99


@pytest.mark.simulation
def test_rounded_outcome_gives_no_false_finding():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        # Half of the values are at most 0, so the median jumps between 0 and 1.
        table = draw_table(1_500, seed).assign(y=np.ceil(4 * rng.normal(size=1_500)))
        model = analyze_formula(table, "y ~ x + g", **QUANTILE)
        assert not any(effect.clear for effect in model.variable_effects)


def test_wild_outcome_changes_no_conclusion():
    table = draw_table()
    wild = table.assign(y=table.y.where(table.y < table.y.max(), 1e7))
    models = [analyze_and_narrate(rows, "y ~ x", **QUANTILE) for rows in (table, wild)]
    assert models[0].conclusions[0].text == models[1].conclusions[0].text


def test_wild_predictor_is_a_caution():
    table = draw_table()
    table.loc[7, "x"] = 900
    assert get_check(analyze_formula(table, "y ~ x", **QUANTILE), "influential").caution


def test_random_walk_is_a_caution():
    y, x = np.random.default_rng(2).normal(size=(2, 200)).cumsum(axis=1)
    table = pd.DataFrame({"y": y, "x": x, "t": np.arange(200)})
    model = analyze_and_narrate(table, "y ~ x", dataset={"time": "t"}, **QUANTILE)
    assert get_check(model, "autocorrelated").caution


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"family": "linear", "quantile": 0.9}, "`quantile` does not work with the linear family"),
        ({"quantile": 0.9}, "set `family` to quantile"),
        ({"family": "quantile", "quantile": 90}, "above 0% and below 100%"),
        ({"family": "quantile", "quantile": 0}, "above 0% and below 100%"),
        ({"family": "quantile", "panel": "g"}, "`panel` does not work with the quantile family"),
        ({"family": "quantile", "errors": "HC3"}, "`errors: HC3` does not work"),
    ],
)
def test_unsupported_option_is_refused_by_name(keys, expected):
    with pytest.raises(ConfigError, match=expected):
        build_analysis(draw_table(), {"m": {"formula": "y ~ x", **keys}})


def test_unsuitable_data_is_refused():
    table = draw_table()
    message = get_failure_message(table, "y ~ x", quantile=0.99, **QUANTILE)
    assert "needs at least 1,000 usable rows" in message
    mostly_zero = table.assign(y=(table.y - 58).clip(0))
    assert "exactly on the fitted quantile" in get_failure_message(mostly_zero, "y ~ x", **QUANTILE)


@pytest.mark.parametrize(
    ("limit", "expected"),
    [({"max_rows": 399}, "up to 399 rows, and there are 400"), ({"max_cells": 1_000}, "takes 2")],
)
def test_size_limit_is_refused(monkeypatch, limit, expected):
    family = FAMILIES["quantile"]
    capabilities = replace(family.capabilities, **limit)
    monkeypatch.setitem(FAMILIES, "quantile", replace(family, capabilities=capabilities))
    assert expected in get_failure_message(draw_table(), "y ~ x + g", **QUANTILE)


@pytest.mark.parametrize(
    ("quantile", "subject"), [(0.5, "median pay is"), (0.9, "90th percentile of pay is")]
)
def test_sentence_names_the_quantile(quantile, subject):
    variables = {"y": {"label": "pay", "verb": "earn"}}
    model = analyze_and_narrate(
        draw_table(), "y ~ x * g", variables=variables, quantile=quantile, **QUANTILE
    )
    text = get_conclusion(model, "x").text
    assert subject in text and "average" not in text


def test_percentile_has_its_ordinal_suffix():
    names = [format_percentile(q).split()[0] for q in (0.01, 0.11, 0.22, 0.03, 0.975, 0.07)]
    assert names == ["1st", "11th", "22nd", "3rd", "97.5th", "7th"]


@pytest.mark.parametrize("keys", [{}, {"by": "g"}], ids=["whole", "segments"])
def test_report_omits_statistics_of_the_mean(keys):
    table = draw_table().assign(z=np.random.default_rng(4).uniform(1, 2, 400))
    report = plainfit.fit(table, "y ~ x + z", family="quantile", quantile=0.9, **keys)
    text = extract_text(parse_html(report.html()).find("body"))
    text = text.partition("The terms used in this report")[0].casefold()
    assert "the 90th percentile of y is" in text
    for phrase in (
        "on average",
        "guessing the average",
        "aic",
        "mcfadden",
        "typically off",
        "typical error",
    ):
        assert phrase not in text


def test_log_outcome_prediction_has_no_smearing(tmp_path):
    table, output = draw_table(), io.StringIO()
    analysis = build_analysis(table, {"m": {"formula": "log(y) ~ x", "quantile": 0.9, **QUANTILE}})
    table.head().to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, run_analysis(analysis), "m", "raw", tmp_path / "new.csv", output)
    actual = pd.read_csv(io.StringIO(output.getvalue()))
    expected = np.exp(smf.quantreg("np.log(y) ~ x", table).fit(0.9).predict(table.head()))
    assert list(actual)[-3:] == ["prediction", "ci_low", "ci_high"]
    assert actual.prediction.to_numpy() == approx(expected.to_numpy(), rel=1e-4)


def test_later_runs_report_a_changed_slope_and_an_edited_quantile(tmp_path):
    project = Project(tmp_path)

    def run_night(index, table, **keys):
        project.write_data(table)
        project.write_config(model={"family": "quantile", **keys})
        project.run(now=get_run_time(index))
        return project.load_results().tracks[0].changes

    run_night(0, generate_homes(600))
    assert not run_night(1, generate_homes(600, seed=1)).drift
    steeper = generate_homes(600, seed=2, slope=20)
    assert run_night(2, steeper).drift
    changes = run_night(3, steeper, quantile=0.9)
    assert changes.edited == ("quantile",) and not changes.drift
