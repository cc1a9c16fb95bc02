"""Gamma, Tweedie and fractional models, against statsmodels and hand calculations."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy.special import expit

from plainfit.prediction import predict_csv
from runner.project import Project, generate_homes, get_run_time
from support import (
    analyze_and_narrate,
    analyze_formula,
    build_analysis,
    get_check,
    get_conclusion,
    get_failure_message,
    get_raised_codes,
    run_analysis,
)

ROW_COUNT = 500
LOG_LINK = sm.families.links.Log()
PERCENT_UNIT = {"percent": {"unit": "%"}}


def draw_table() -> pd.DataFrame:
    rng = np.random.default_rng(4)
    x, z, years = rng.normal(size=ROW_COUNT), *rng.uniform(0.5, 3, (2, ROW_COUNT))
    share = rng.binomial(6, expit(0.8 * x)) / 6
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "years": years,
            "g": rng.choice(list("abc"), ROW_COUNT),
            "size": np.exp(x / 2) * rng.gamma(2, 50, ROW_COUNT),
            "cost": rng.gamma(rng.poisson(0.2 * years * np.exp(x / 2)), 300),
            "share": share,
            "percent": 100 * share,
        }
    )


TABLE = draw_table()


def fit_reference(formula, distribution, exposure=None, **fit_options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = smf.glm(formula, TABLE, family=distribution, exposure=exposure)
        return model.fit(tol=1e-13, **fit_options)


@pytest.mark.parametrize(
    ("outcome", "keys", "distribution"),
    [
        ("size", {"family": "gamma"}, sm.families.Gamma(LOG_LINK)),
        ("cost", {"family": "tweedie", "power": 1}, sm.families.Poisson()),
        (
            "cost",
            {"family": "tweedie", "power": 1.3, "exposure": "years"},
            sm.families.Tweedie(LOG_LINK, 1.3),
        ),
        ("share", {"family": "fractional"}, sm.families.Binomial()),
    ],
)
def test_classical_fit_matches_statsmodels(outcome, keys, distribution):
    formula = f"{outcome} ~ x + z"
    raw = analyze_formula(TABLE, formula, errors="classical", variants=["raw"], **keys).variants[0]
    exposure = TABLE.years if "exposure" in keys else None
    expected = fit_reference(formula, distribution, exposure, scale="X2", use_t=True)
    actual = np.array([(c.estimate, c.std_error, c.p_value) for c in raw.coefficients])
    assert approx(np.array([expected.params, expected.bse, expected.pvalues]), 1e-4) == actual.T
    assert raw.fit["dispersion"] == approx(expected.scale)
    assert raw.fit["deviance"] == approx(expected.deviance)
    null = fit_reference(f"{outcome} ~ 1", distribution, exposure)
    assert raw.fit["pseudo_r_squared"] == approx(1 - expected.deviance / null.deviance)


def test_hc3_uses_the_observed_information():
    keys = {"family": "gamma", "errors": "HC3", "variants": ["raw"]}
    raw = analyze_formula(TABLE, "size ~ x + z", **keys).variants[0]
    reference = fit_reference("size ~ x + z", sm.families.Gamma(LOG_LINK))
    x, ratios = reference.model.exog, (TABLE["size"] / reference.mu).to_numpy()
    bread = np.linalg.inv(x.T * ratios @ x)
    leverage = (x @ bread * x).sum(axis=1) * ratios
    changes = bread @ x.T * (ratios - 1) / (1 - leverage)
    assert [c.std_error for c in raw.coefficients] == approx(np.linalg.norm(changes, axis=1), 1e-5)


def test_qaic_finds_a_peak_in_any_units():
    peaked = TABLE.assign(size=TABLE["size"] * np.exp(-((TABLE.z - 1.75) ** 2)))
    small, large = (
        analyze_formula(
            peaked.assign(size=peaked["size"] * scale), "size ~ x + z", family="tweedie"
        )
        for scale in (1e-12, 1e9)
    )
    assert small.ranked_by == large.ranked_by == "quadratic"
    assert [s.score for s in small.shapes.scores] == approx([s.score for s in large.shapes.scores])
    deviance = large.get_variant("quadratic").fit["deviance"]
    assert large.shapes.scores[-1].score == approx(deviance / large.shapes.inflation + 2 * 5)


def test_percentages_give_points_and_the_coefficients_of_shares():
    keys = {"family": "fractional", "variants": ["raw"], "matters": "20pp"}
    share = analyze_and_narrate(TABLE, "share ~ x + z", **keys)
    percent = analyze_and_narrate(TABLE, "percent ~ x + z", variables=PERCENT_UNIT, **keys)
    assert [c.estimate for c in percent.variants[0].coefficients] == approx(
        [c.estimate for c in share.variants[0].coefficients]
    )
    conclusion, reference = (
        get_conclusion(percent, "x"),
        fit_reference("share ~ x + z", sm.families.Binomial()),
    )
    before, after = (
        reference.predict(TABLE.assign(x=value)).mean()
        for value in (conclusion.start, conclusion.end)
    )
    assert conclusion.estimate == approx(100 * (after - before))
    assert conclusion.ci_low == approx(100 * get_conclusion(share, "x").ci_low)
    assert "percentage points higher" in conclusion.text
    for model in (share, percent):
        assert get_conclusion(model, "z").verdict == "same"
    assert "within the 0.2 that" in get_conclusion(share, "z").text


def test_stored_model_predicts_percentages(tmp_path):
    model = {"formula": "percent ~ x", "family": "fractional", "variants": ["raw"]}
    analysis, output = (
        build_analysis(TABLE, {"m": model}, {"variables": PERCENT_UNIT}),
        io.StringIO(),
    )
    TABLE.head().to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, run_analysis(analysis), "m", "raw", tmp_path / "new.csv", output)
    reference = fit_reference("share ~ x", sm.families.Binomial())
    actual = pd.read_csv(io.StringIO(output.getvalue()))
    assert actual.prediction.to_numpy() == approx(100 * reference.mu[:5], 1e-5)


def test_level_without_costs_is_withheld_in_any_units():
    slopes = []
    for scale in (1e-6, 1):
        table = TABLE.assign(cost=TABLE.cost * (TABLE.g != "c") * scale)
        model = analyze_and_narrate(table, "cost ~ x + g", family="tweedie", variants=["raw"])
        assert get_check(model, "separation").levels == (("g", "c"),)
        assert [c.verdict for c in model.conclusions if "c" in (c.start, c.end)] == ["withheld"]
        assert not any("three groups could be chance" in c.text for c in model.conclusions)
        slopes.append(model.variants[0].get_coefficient("x").estimate)
    assert slopes[0] == approx(slopes[1])


def test_few_nonzero_costs_raise_a_caution():
    table = TABLE.assign(cost=TABLE["size"] * (TABLE.index < 9))
    check = get_check(analyze_formula(table, "cost ~ x + z", family="tweedie"), "few_events")
    assert check.caution and check.figures["events"] == 9


def test_gross_outlier_is_named_and_its_bounds_stay_readable():
    table = TABLE.assign(size=np.where(TABLE.index == 5, 1e12, TABLE["size"]))
    model = analyze_and_narrate(table, "size ~ x + z", family="gamma", variants=["raw"])
    assert "influential" in get_raised_codes(model)
    assert any("too uncertain to measure" in conclusion.text for conclusion in model.conclusions)
    assert not any(re.search(r"[\d,]{12}", conclusion.text) for conclusion in model.conclusions)


@pytest.mark.parametrize(
    ("outcome", "keys", "expected"),
    [
        ("cost", {"family": "gamma"}, "use family: tweedie"),
        ("cost", {"family": "tweedie", "power": 2}, "has zeros"),
        ("x", {"family": "tweedie"}, "has negative values"),
        ("percent", {"family": "fractional"}, 'unit: "%"'),
        ("cost", {"family": "fractional"}, "outside 0 to 1,"),
    ],
)
def test_outcome_outside_the_support_is_refused(outcome, keys, expected):
    assert expected in get_failure_message(TABLE, f"{outcome} ~ z", **keys)


def test_later_runs_report_a_changed_slope_and_an_edited_power(tmp_path):
    project = Project(tmp_path)

    def run_night(index, table, **keys):
        project.write_data(table)
        project.write_config(model={"family": "tweedie", **keys})
        project.run(now=get_run_time(index))
        return project.load_results().tracks[0].changes

    run_night(0, generate_homes(600))
    assert not run_night(1, generate_homes(600, seed=1)).drift
    steeper = generate_homes(600, seed=2, slope=20)
    assert run_night(2, steeper).drift
    assert run_night(3, steeper, power=1.2).edited == ("power",)
