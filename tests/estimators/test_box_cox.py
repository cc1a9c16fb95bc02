"""The `box_cox` variant, against statsmodels on a transformed outcome and exact smearing."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize, special

from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import (
    analyze_all_segments,
    analyze_and_narrate,
    analyze_formula,
    build_analysis,
    get_conclusion,
    run_analysis,
)

KEYS = {"variants": ["box_cox"], "headline": "box_cox", "errors": "classical"}


def draw_table(row_count=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 9, row_count), "z": rng.normal(size=row_count)})
    transformed = 3 + frame.x + frame.z + rng.normal(size=row_count)
    return frame.assign(y=special.inv_boxcox(transformed, 0.4), w=rng.integers(1, 4, row_count))


def build_design(frame):
    return np.column_stack([np.ones(len(frame)), frame.x, frame.z])


def fit_expected(frame, weights=1.0):
    def fit_power(power):
        return sm.WLS(special.boxcox(frame.y, power), build_design(frame), weights).fit()

    power = optimize.minimize_scalar(
        lambda power: -fit_power(power).llf - (power - 1) * np.log(frame.y).sum(), bounds=(-2, 2)
    ).x
    return power, fit_power(power)


def predict_means(power, fit, frame):
    transformed = fit.predict(build_design(frame))[:, None] + fit.resid.to_numpy()
    return special.inv_boxcox(transformed.clip(min=-1 / power), power).mean(axis=1)


@pytest.mark.parametrize("key", ["weights", "frequency"])
def test_estimates_and_aic_match_statsmodels(key):
    frame = draw_table()
    cases = frame.loc[frame.index.repeat(frame.w)] if key == "frequency" else frame
    power, expected = fit_expected(cases, frame.w if key == "weights" else 1.0)
    variant = analyze_formula(frame, "y ~ x + z", **KEYS, **{key: "w"}).get_variant("box_cox")
    assert variant.fit["lambda"] == approx(power, abs=1e-4)
    assert [row.estimate for row in variant.coefficients] == approx(expected.params.tolist(), 1e-3)
    assert [row.std_error for row in variant.coefficients] == approx(expected.bse.tolist(), 1e-3)
    jacobian = (power - 1) * np.log(cases.y).sum()
    assert variant.original_scale["aic"] == approx(expected.aic + 2 - 2 * jacobian)


def test_conclusions_scenarios_and_sensitivity_are_on_the_original_scale():
    frame = draw_table()
    power, fit = fit_expected(frame)
    scenarios = {"more": {"change": {"x": "+1"}}}
    model = analyze_and_narrate(frame, "y ~ x + z", with_plots=True, scenarios=scenarios, **KEYS)
    conclusion = get_conclusion(model, "x")
    start, end, shifted = (
        predict_means(power, fit, frame.assign(x=x)).mean()
        for x in (conclusion.start, conclusion.end, frame.x + 1)
    )
    assert conclusion.estimate == approx(end - start, rel=1e-3)
    assert model.scenarios[0].prediction == approx(shifted, rel=1e-3)
    specifications = model.sensitivity[0].specifications
    assert [s.interval.estimate for s in specifications] == approx([end - start] * 3, rel=0.1)


def test_stored_fit_predicts_means_and_quantiles(tmp_path):
    frame, new_rows = draw_table(), pd.DataFrame({"x": [2, 8], "z": [0, 1]})
    power, fit = fit_expected(frame)
    analysis = build_analysis(frame, {"m": {"formula": "y ~ x + z", **KEYS}})
    results, output = parse_results(serialize_results(run_analysis(analysis))), io.StringIO()
    new_rows.to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "box_cox", tmp_path / "new.csv", output)
    actual = pd.read_csv(io.StringIO(output.getvalue()))
    bounds = special.inv_boxcox(fit.get_prediction(build_design(new_rows)).conf_int(True), power)
    assert actual.prediction.to_numpy() == approx(predict_means(power, fit, new_rows), rel=1e-3)
    assert actual[["pi_low", "pi_high"]].to_numpy() == approx(bounds, rel=1e-3)


def test_power_at_the_limit_keeps_its_digits_for_a_large_outcome():
    frame = draw_table()
    frame = frame.assign(y=frame.y**-0.1)
    small, large = (
        analyze_formula(frame.assign(y=frame.y * scale), "y ~ x + z", **KEYS).get_variant("box_cox")
        for scale in (1, 1e12)
    )
    assert small.fit["lambda"] == large.fit["lambda"] == -2
    assert large.original_scale["rmse"] == approx(1e12 * small.original_scale["rmse"])


@pytest.mark.parametrize(
    ("formula", "reason"),
    [("z ~ x", "must be positive"), ("log(y) ~ x", "already"), ("y ~ x - 1", "no intercept")],
)
def test_unsuitable_formula_skips_the_variant(formula, reason):
    assert reason in analyze_formula(draw_table(), formula, variants=["box_cox"]).variants[1].reason


def test_segments_are_compared_without_their_own_powers():
    frame = draw_table()
    actual, expected = (
        analyze_all_segments(frame, "y ~ x + z", by="w", **KEYS | {"headline": headline}).segments[
            0
        ]
        for headline in ("box_cox", "raw")
    )
    assert actual.heterogeneity_tests == expected.heterogeneity_tests != ()
