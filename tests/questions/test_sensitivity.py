"""Robustness values, benchmarks and specifications, against statsmodels and the reference case."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import plainfit
from plainfit.results.run import parse_results, serialize_results
from support import (
    SHARED_DIRECTORY,
    analyze_formula,
    extract_text,
    parse_html,
    requires_shared_directory,
    run_cli,
)

RAW_ONLY = {"variants": ["raw"], "headline": "raw"}


def build_table(row_count=400):
    rng = np.random.default_rng(3)
    firm = rng.integers(40, size=row_count)
    z = rng.normal(size=40)[firm] + 0.5 * rng.normal(size=row_count)
    x = 0.6 * z + rng.normal(size=row_count)
    group = np.array(list("abc"))[np.digitize(0.5 * z + rng.normal(size=row_count), [-0.5, 0.5])]
    predictor = 0.8 * x + 1.2 * z + 1.5 * (group == "c")
    return pd.DataFrame(
        {
            "firm": firm,
            "x": x,
            "z": z,
            "g": group,
            "w": rng.uniform(0.5, 2, row_count),
            "y": predictor + rng.normal(size=row_count) * (1 + abs(x) / 2),
            "event": (predictor + rng.logistic(size=row_count) > 0.5).astype(int),
            "visits": rng.poisson(np.exp(predictor / 4)),
        }
    )


TABLE = build_table()


def get_finding(model, variable):
    return next(finding for finding in model.sensitivity if finding.variable == variable)


def get_omitted_interval(finding, name):
    return next(each.interval for each in finding.specifications if each.name == name)


def compute_partial_r_squared(full, reduced):
    return 1 - smf.ols(full, TABLE).fit().ssr / smf.ols(reduced, TABLE).fit().ssr


@requires_shared_directory
def test_robustness_values_match_reference():
    directory = SHARED_DIRECTORY / "reference" / "extended" / "questions-scenarios"
    expected = json.loads((directory / "expected.json").read_text())["models"][0]["effects"]
    formula = "price ~ log(sqrft) + bdrms + lotsize + colonial"
    model = analyze_formula(pd.read_csv(directory / "data.csv"), formula, **RAW_ONLY)
    actual = {effect.variable: effect.robustness_value for effect in model.effects}
    for effect in expected:
        assert actual[effect["variable"]] == pytest.approx(effect["robustness_value"], rel=1e-9)


def test_robustness_value_needs_one_linear_coefficient():
    linear = analyze_formula(TABLE, "y ~ x + x^2 + z + g", **RAW_ONLY)
    assert [e.variable for e in linear.effects if e.robustness_value] == ["z"]
    logistic = analyze_formula(TABLE, "event ~ x + z", **RAW_ONLY)
    assert [effect.robustness_value for effect in logistic.effects] == [None, None]


def test_benchmark_matches_auxiliary_regressions():
    benchmark = get_finding(analyze_formula(TABLE, "y ~ x + z + g", **RAW_ONLY), "x").benchmark
    outcome = compute_partial_r_squared("y ~ x + z + g", "y ~ x + g")
    predictor = compute_partial_r_squared("x ~ z + g", "x ~ g")
    assert benchmark.variable == "z"
    assert benchmark.outcome_r_squared == pytest.approx(outcome)
    assert benchmark.predictor_r_squared == pytest.approx(predictor)
    # The bound of Cinelli and Hazlett's section 4.4 equals the estimate at `multiple`.
    k, fit = benchmark.multiple, smf.ols("y ~ x + z + g", TABLE).fit()
    r2_dz = k * predictor / (1 - predictor)
    r2_zx = k * predictor**2 / ((1 - k * predictor) * (1 - predictor))
    r2_yz = (k**0.5 + r2_zx**0.5) ** 2 / (1 - r2_zx) * outcome / (1 - outcome)
    bias = fit.bse["x"] * np.sqrt(fit.df_resid * r2_yz * r2_dz / (1 - r2_dz))
    assert bias == pytest.approx(fit.params["x"], rel=1e-3)


def test_category_contrast_has_the_robustness_value_of_its_coefficient():
    finding = get_finding(analyze_formula(TABLE, "y ~ x + z + g", **RAW_ONLY), "g")
    fit = smf.ols(f"y ~ x + z + C(g, Treatment('{finding.start}'))", TABLE).fit()
    f = abs(fit.tvalues.filter(like=f"T.{finding.end}").item()) / np.sqrt(fit.df_resid)
    assert finding.robustness_value == pytest.approx((np.sqrt(f**4 + 4 * f**2) - f**2) / 2)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({"errors": "classical"}, {}),
        ({"errors": "HC3", "weights": "w"}, {"cov_type": "HC3"}),
        ({"errors": "HC0"}, {"cov_type": "HC0"}),
    ],
)
@pytest.mark.parametrize(("omitted", "formula"), [("z", "y ~ x + g"), ("g", "y ~ x + z")])
def test_linear_specification_matches_refit(keys, options, omitted, formula):
    finding = get_finding(analyze_formula(TABLE, "y ~ x + z + g", **keys, **RAW_ONLY), "x")
    fit = smf.wls(formula, TABLE, weights=TABLE.w if "weights" in keys else 1.0).fit(
        use_t=True, **options
    )
    interval, width = get_omitted_interval(finding, omitted), finding.end - finding.start
    assert interval.estimate == pytest.approx(width * fit.params["x"])
    assert [interval.low, interval.high] == pytest.approx(
        list(width * fit.conf_int().loc["x"]), rel=1e-4
    )
    assert not finding.is_approximate


def test_clustered_specification_includes_the_omitted_variance():
    keys = {"errors": {"cluster": "firm"}, **RAW_ONLY}
    finding = get_finding(analyze_formula(TABLE, "y ~ x + z + g", **keys), "x")
    fit = smf.ols("y ~ x + g", TABLE).fit("pinv", "cluster", {"groups": TABLE.firm}, use_t=True)
    interval = get_omitted_interval(finding, "z")
    expected = (finding.end - finding.start) * np.ptp(fit.conf_int().loc["x"])
    # CR2 is somewhat wider than the CR1 of statsmodels.
    assert 1 < (interval.high - interval.low) / expected < 1.15


def test_logistic_specification_matches_refit():
    model = analyze_formula(TABLE, "event ~ x + z + g", errors="classical", **RAW_ONLY)
    finding, fit = get_finding(model, "g"), smf.logit("event ~ x + g", TABLE).fit(disp=0)
    estimate, gradient = 0, 0
    for sign, level in ((-1, finding.start), (1, finding.end)):
        design = np.column_stack(np.broadcast_arrays(1, level == "b", level == "c", TABLE.x))
        probabilities = fit.predict(TABLE.assign(g=level)).to_numpy()
        estimate += sign * probabilities.mean()
        gradient += sign * (probabilities * (1 - probabilities)) @ design / len(TABLE)
    half_width = 1.959964 * np.sqrt(gradient @ fit.cov_params() @ gradient)
    interval = get_omitted_interval(finding, "z")
    assert [interval.estimate, interval.high] == pytest.approx(
        [estimate, estimate + half_width], rel=1e-3
    )


def test_poisson_specification_is_a_relative_change():
    keys = {"family": "poisson", "errors": "HC0", **RAW_ONLY}
    finding = get_finding(analyze_formula(TABLE, "visits ~ x + z", **keys), "x")
    fit = smf.poisson("visits ~ x", TABLE).fit(disp=0, cov_type="HC0")
    interval = get_omitted_interval(finding, "z")
    expected = np.expm1((finding.end - finding.start) * fit.conf_int().loc["x"])
    assert finding.scale == "relative"
    assert [interval.low, interval.high] == pytest.approx(list(expected), rel=1e-3)


def test_summary_agrees_with_a_reversal():
    rng = np.random.default_rng(1)
    size = rng.normal(size=300)
    discount = size + 0.5 * rng.normal(size=300)
    margin = 3 * size - discount + rng.normal(size=300)
    table = pd.DataFrame({"size": size, "discount": discount, "margin": margin})
    report = plainfit.fit(table, "margin ~ size + discount")
    text = extract_text(parse_html(report.html()))
    assert "In part The link with discount depends on adjusting for size." in text
    assert "The link with discount depends on adjusting for size" in text
    assert "only if it mattered" not in text and "that we tried" not in text
    rows = report.sensitivity.query("variable == 'discount' and specification == 'omitted'")
    assert list(rows.holds) == [False]
    assert parse_results(serialize_results(report.results)) == report.results


def test_only_the_largest_segments_are_assessed():
    table = build_table(900).assign(shop=np.repeat(list("abcdefghij"), [100] * 8 + [50] * 2))
    report = plainfit.fit(table, "y ~ x + z", by="shop", **RAW_ONLY)
    assert set(report.sensitivity.segment) == set("abcdefgh")
    assert "Only the eight largest groups are assessed" in report.html()


def test_cli_writes_the_sentence_and_the_table(tmp_path):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "y"])
    table.assign(y=table.sum(axis=1)).to_csv(tmp_path / "d.csv", index=False)
    config = "datasets: {d: {path: d.csv}}\nmodels: {m: {formula: y ~ a + b}}"
    (tmp_path / "c.yaml").write_text(config)
    process = run_cli("run", "c.yaml", "--formats", "csv,md", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "these links, but only if it mattered" in (tmp_path / "outputs/c/summary.md").read_text(
        "utf-8"
    )
    rows = pd.read_csv(tmp_path / "outputs/c/sensitivity.csv").query("specification == 'quoted'")
    assert dict(zip(rows.variable, rows.benchmark, strict=True)) == {"a": "b", "b": "a"}


def test_randomized_arm_is_not_assessed():
    experiment = {"arm": "g", "control": "a"}
    model = analyze_formula(TABLE, "y ~ x + z + g", experiment=experiment, **RAW_ONLY)
    assert model.get_variable_effect("g").passes_holm_correction
    assert "g" not in [finding.variable for finding in model.sensitivity]
