"""`spline()` and the `spline` variant, against SciPy's natural cubic spline basis."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.interpolate import CubicSpline

from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import (
    analyze_and_narrate,
    analyze_formula,
    build_analysis,
    get_check,
    get_conclusion,
    get_failure_message,
    run_analysis,
)


def draw_table(compute_mean=np.sin, row_count=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 7, row_count), "z": rng.normal(size=row_count)})
    return frame.assign(y=compute_mean(frame.x) + rng.normal(0, 0.2, row_count))


def build_design(training, frame):
    """The cardinal splines span the intercept, and are extended linearly past the outer knots."""
    knots = np.quantile(training.x, [0.05, 0.35, 0.65, 0.95])
    basis = CubicSpline(knots, np.eye(4), bc_type="natural")
    x = frame.x.to_numpy()
    clipped = x.clip(knots[0], knots[-1])
    return np.column_stack([basis(clipped) + basis(clipped, 1) * (x - clipped)[:, None], frame.z])


def test_predictions_and_average_slope_match_scipy(tmp_path):
    frame, new_rows = draw_table(), pd.DataFrame({"x": [-5, 1.5, 4, 6.9, 1e6], "z": 1})
    expected = sm.OLS(frame.y, build_design(frame, frame)).fit()
    analysis = build_analysis(frame, {"m": {"formula": "y ~ spline(x) + z", "variants": ["raw"]}})
    results, output = parse_results(serialize_results(run_analysis(analysis))), io.StringIO()
    new_rows.to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "raw", tmp_path / "new.csv", output)
    actual = pd.read_csv(io.StringIO(output.getvalue())).prediction
    assert actual.tolist() == approx(expected.predict(build_design(frame, new_rows)).tolist())
    shifted = expected.predict(build_design(frame, frame.assign(x=frame.x + 1e-6)))
    slope = (shifted - expected.fittedvalues).mean() / 1e-6
    assert results.models[0].effects[0].estimate == approx(slope, rel=1e-4)


def test_unresolved_curvature_adds_the_spline_and_reports_both_turns():
    frame = draw_table()
    model = analyze_and_narrate(frame, "y ~ x + z")
    expected = sm.OLS(frame.y, build_design(frame, frame)).fit()
    assert model.ranked_by == "spline"
    assert model.get_variant("spline").fit["r_squared"] == approx(expected.rsquared, abs=0.01)
    assert "both rises and falls" in get_conclusion(model, "x").text


@pytest.mark.parametrize(
    ("compute_mean", "keys"),
    [(lambda x: x, {}), (lambda x: (x - 2) ** 2, {}), (np.sin, {"variants": ["quadratic"]})],
)
def test_spline_is_not_added_if_resolved_or_variants_are_listed(compute_mean, keys):
    model = analyze_formula(draw_table(compute_mean), "y ~ x", **keys)
    assert "spline" not in [variant.name for variant in model.variants]


def test_variant_keeps_predictors_with_few_values_or_a_log():
    frame = draw_table().assign(w=np.arange(400) % 9, v=np.arange(1, 401))
    model = analyze_formula(frame, "y ~ x + w + log(v)", variants=["spline"])
    terms = {row.term for row in model.get_variant("spline").coefficients}
    assert terms == {"Intercept", "spline(x)", "spline(x)[2]", "spline(x)[3]", "w", "log(v)"}


def test_tied_knots_keep_three_columns():
    frame = draw_table()
    model = analyze_formula(frame.assign(x=frame.x.clip(lower=4)), "y ~ spline(x)")
    assert model.get_variant("raw").fit["df_residual"] == 396


def test_too_few_distinct_values_fail():
    frame = draw_table().assign(x=np.arange(400) % 3)
    assert "at least 4 distinct values" in get_failure_message(frame, "y ~ spline(x)")


def test_curvature_that_the_spline_misses_stays_a_caution():
    frame = draw_table(lambda x: np.where(x > 3.5, 5, 0))
    check = get_check(analyze_formula(frame, "y ~ x"), "nonlinear")
    assert check.caution and check.shape is None
