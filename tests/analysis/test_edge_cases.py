"""Edge cases: aliasing, exact fits, rare levels, extreme values and known bugs of other tools."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import plainfit
from oracles import (
    assert_coefficients_match,
    build_coefficient_table,
    draw_random_case,
    get_estimates,
)
from support import (
    analyze_all_segments,
    analyze_formula,
    assert_contains_in_order,
    get_check,
    get_failure_message,
    get_raised_codes,
)


@pytest.fixture
def frame() -> pd.DataFrame:
    return draw_random_case(0, row_count=100).frame


def build_expected_table(fitted) -> pd.DataFrame:
    return build_coefficient_table(fitted).rename(index=lambda name: name.replace("[T.", "["))


def test_aliasing_check_names_sum_and_its_components(frame: pd.DataFrame) -> None:
    model = analyze_formula(frame.eval("total = x + z"), "y ~ u + x + z + total")
    assert get_check(model, "aliased").variables == ("total", "x", "z")
    reduced = analyze_formula(frame, "y ~ u + x + z")
    for name in ("raw", "standardized", "min_max", "beta"):
        expected = get_estimates(reduced.get_variant(name), "ci_low") | {"total": None}
        assert get_estimates(model.get_variant(name), "ci_low") == approx(expected)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_aliasing_is_detected_despite_rounding_and_large_means(
    frame: pd.DataFrame, offset: float
) -> None:
    frame = frame.assign(x=frame.x + offset, total=frame.x + offset + frame.z * 1e-3)
    assert get_check(analyze_formula(frame, "y ~ u + x + z + total"), "aliased").variables == (
        "total",
        "x",
        "z",
    )


def test_aliased_interaction_column_is_dropped(frame: pd.DataFrame) -> None:
    frame.loc[frame.g == "c", "x"] = 2.7
    model = analyze_formula(frame, "y ~ x*g", errors="HC1")
    expected = smf.ols("y ~ x + g + xb", frame.assign(xb=frame.x * (frame.g == "b")))
    expected = build_expected_table(expected.fit(cov_type="HC1", use_t=True)).rename(
        index={"xb": "x:g[b]"}
    )
    assert_coefficients_match(model.get_variant("raw"), expected)
    assert [effect.estimate is None for effect in model.effects] == [True, False, True]


def test_nested_category_drops_redundant_levels(frame: pd.DataFrame) -> None:
    frame["town"] = frame.g + frame.w.astype(str)
    model = analyze_formula(frame, "y ~ g + town + x")
    expected = smf.ols("y ~ town + x", frame).fit()
    raw = model.get_variant("raw")
    assert [term for term, b in get_estimates(raw).items() if b is None] == ["town[b3]", "town[c3]"]
    assert raw.get_coefficient("x").ci_low == approx(expected.conf_int().loc["x", 0])
    assert raw.fit["aic"] == approx(expected.aic)


@pytest.mark.parametrize("right_side", ["b + b^2", "b^2 + b"])
@pytest.mark.parametrize("values", [(0, 1), (-1, 1), (2, 5)])
def test_square_of_binary_predictor_is_aliased(
    frame: pd.DataFrame, right_side: str, values
) -> None:
    frame["b"] = np.where(frame.w == 1, *values)
    raw = get_estimates(analyze_formula(frame, f"y ~ {right_side}").get_variant("raw"))
    assert list(raw.values()).count(None) == 1
    fitted = raw["Intercept"] + (raw["b"] or 0) * frame.b + (raw["b^2"] or 0) * frame.b**2
    assert fitted.to_numpy() == approx(frame.groupby("b").y.transform("mean").to_numpy())


def test_constant_predictors_are_aliased(frame: pd.DataFrame) -> None:
    frame = frame.assign(k=0.1, h="only")
    model = analyze_formula(frame, "y ~ k + x + h")
    assert_coefficients_match(
        model.get_variant("raw"), build_coefficient_table(smf.ols("y ~ x", frame).fit())
    )
    assert set(get_check(model, "aliased").variables) == {"k", "h"}
    assert "no predictor varies" in get_failure_message(frame, "y ~ k + h")


@pytest.mark.parametrize("errors", ["classical", "HC3", {"cluster": "c"}])
def test_exact_fit_recovers_coefficients_and_raises_leakage(frame: pd.DataFrame, errors) -> None:
    frame = frame.assign(x=range(100), y=3 + 2 * np.arange(100))
    model = analyze_formula(frame, "y ~ x + u", errors=errors, variants="all")
    assert get_estimates(model.get_variant("raw")) == approx(
        {"Intercept": 3, "x": 2, "u": 0}, abs=1e-13
    )
    assert model.get_variant("raw").fit["r_squared"] == 1
    assert (model.get_variable_effect("x").clear, model.get_variable_effect("u").clear) == (
        True,
        False,
    )
    assert "leakage" in get_raised_codes(model)


@pytest.mark.parametrize("errors", ["HC2", "HC3"])
def test_singleton_level_is_withheld_and_leaves_errors_unchanged(
    frame: pd.DataFrame, errors: str
) -> None:
    frame.loc[0, "g"] = "d"
    model, other_rows = analyze_formula(frame, "y ~ x + g", errors=errors), frame[1:]
    expected = smf.ols("y ~ x + g", other_rows).fit(cov_type=errors)
    raw = model.get_variant("raw")
    assert raw.get_coefficient("x").std_error == approx(expected.bse["x"])
    press_residuals = expected.get_influence().resid_press
    assert raw.original_scale["loo_rmse"] == approx(np.sqrt(np.mean(press_residuals**2)))
    assert get_check(model, "rare_level").levels == (("g", "d"),)
    assert model.get_variable_effect("g").levels[-1].withheld == "rare"


@pytest.mark.parametrize("family", ["logistic", "probit", "ordinal", "multinomial"])
@pytest.mark.parametrize("code", [9_999, 999_999_999])
def test_correctly_predicted_extreme_value_is_not_separation(family: str, code: int) -> None:
    frame = draw_random_case(1, family).frame
    extreme_row = frame[:1].assign(u=code, y=frame.y.max())
    model = analyze_formula(pd.concat([frame, extreme_row]), "y ~ u + z", family=family)
    reduced = analyze_formula(frame, "y ~ u + z", family=family).get_variant("raw")
    assert get_estimates(model.get_variant("raw")) == approx(get_estimates(reduced), rel=1e-5)
    assert "separation" not in get_raised_codes(model)


@pytest.mark.parametrize("extreme_value", [1e3, 1e6, 1e12])
@pytest.mark.parametrize("family", ["linear", "logistic", "poisson"])
def test_influential_extreme_value_is_reported(family: str, extreme_value: float) -> None:
    frame = draw_random_case(1, family).frame
    frame.loc[17, ["u", "y"]] = extreme_value, 0
    result = get_check(analyze_formula(frame, "y ~ u + z", family=family), "influential")
    assert (result.caution, result.variables, result.figures["row"]) == (True, ("u",), 18)


def test_segment_failure_does_not_affect_other_segments() -> None:
    frame = draw_random_case(0, "ordinal").frame
    frame = frame[(frame.g != "b") | (frame.y != 0)].reset_index(drop=True)
    frame.loc[frame[frame.g == "a"].groupby("y").head(1).index, "g"] = "d"
    models = analyze_all_segments(frame, "y ~ x + z", family="ordinal", by="g").models
    assert [model.status for model in models] == ["ok", "failed", "ok", "failed"]
    assert_contains_in_order(models[1].error, "this segment lacks some values", forbidden=("y 0",))
    assert "fewer than 5 usable rows" in models[3].error
    config = {
        "datasets": {"d": {}},
        "models": {"m": {"formula": "y ~ x + z", "family": "ordinal", "by": "g"}},
        "report": {"min_group_size": 1},
    }
    assert "has only 4 usable rows" in plainfit.run(config, {"d": frame}).results.models[3].error
    separate_model = analyze_formula(frame[frame.g == "c"], "y ~ x + z", family="ordinal")
    assert get_estimates(models[2].get_variant("raw")) == approx(
        get_estimates(separate_model.get_variant("raw"))
    )


def test_interaction_is_built_from_standardized_factors(frame: pd.DataFrame) -> None:
    model = analyze_formula(frame.assign(x=frame.x + 50, z=frame.z + 10), "y ~ x*z")
    raw, standardized = model.get_variant("raw"), model.get_variant("standardized")
    assert standardized.get_coefficient("x:z").p_value == approx(raw.get_coefficient("x:z").p_value)
    assert standardized.original_scale == raw.original_scale


def test_standardized_log_slope_equals_correlation(frame: pd.DataFrame) -> None:
    slope = (
        analyze_formula(frame, "y ~ log(x)")
        .get_variant("standardized")
        .get_coefficient("log(x)")
        .estimate
    )
    assert slope == approx(np.corrcoef(frame.y, np.log(frame.x))[0, 1])


def test_standardization_uses_complete_rows(frame: pd.DataFrame) -> None:
    frame = frame[:20].copy()
    frame.loc[0, "x"], frame.loc[1, ["x", "y"]] = np.nan, (1e6, np.nan)
    model = analyze_formula(frame, "y ~ x")
    transform = model.get_variant("standardized").transforms["x"]
    assert (model.rows_used, transform.center, transform.scale) == approx(
        (18, frame.x[2:].mean(), frame.x[2:].std())
    )


def test_standardization_and_average_effect_use_weights() -> None:
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, 5, 8, 17], "w": [1, 1, 1, 10]})
    config = {
        "datasets": {"d": {}},
        "models": {"m": {"formula": "y ~ x + x^2", "weights": "w"}},
        "report": {"min_group_size": 1},
    }
    (model,) = plainfit.run(config, {"d": frame}).results.models
    transform, b = (
        model.get_variant("standardized").transforms["x"],
        get_estimates(model.get_variant("raw")),
    )
    mean = 46 / 13
    assert (transform.center, transform.scale) == approx(
        (mean, np.sqrt((174 / 13 - mean**2) * 4 / 3))
    )
    assert model.effects[0].estimate == approx(b["x"] + 2 * b["x^2"] * mean)


def test_predictor_with_zeros_is_not_logged(frame: pd.DataFrame) -> None:
    frame.loc[:2, "x"] = 0
    model = analyze_formula(frame, "y ~ x + z")
    shape = model.get_variant("linear_log")
    assert (list(get_estimates(shape)), shape.unchanged) == (["Intercept", "x", "log(z)"], ("x",))
    assert model.rows_used == 100
    assert "zero or less in rows 1, 2, 3" in get_failure_message(frame, "y ~ log(x)")


@pytest.mark.parametrize(
    ("labels", "config_keys"),
    [((0, 1), {}), ((False, True), {}), (("No", "Yes"), {}), (("No", "Yes"), {"event": "Yes"})],
)
def test_binary_outcome_encodings_give_same_odds_ratio(labels: tuple, config_keys: dict) -> None:
    events = np.repeat([0, 1, 0, 1], [50, 50, 20, 80])
    frame = pd.DataFrame({"y": np.array(labels)[events], "g": np.repeat(["a", "b"], 100)})
    model = analyze_formula(frame, "y ~ g", **config_keys)
    assert model.event.casefold() == str(labels[1]).casefold()
    assert np.exp(model.get_variant("raw").get_coefficient("g[b]").estimate) == approx(4)
    assert model.effects[0].estimate == approx(0.3)


def test_event_with_three_outcome_levels_is_rejected(frame: pd.DataFrame) -> None:
    assert_contains_in_order(get_failure_message(frame, "g ~ x", event="a"), "'g' has 3", "a, b, c")


def test_turning_point_is_located() -> None:
    rng = np.random.default_rng(0)
    age = rng.integers(20, 71, 500)
    frame = pd.DataFrame({"age": age, "y": 50 - (age - 45) ** 2 / 20 + rng.normal(size=500)})
    for formula in ("y ~ age + age^2", "y ~ age"):
        (effect,) = analyze_formula(frame, formula).variable_effects
        assert (effect.turning_point.location, effect.turning_point.peak) == (45, True)


@pytest.mark.parametrize(("slope", "ratio"), [(0.7, 2.01), (-0.7, 0.5)])
def test_large_log_coefficient_gives_exact_ratio(
    frame: pd.DataFrame, slope: float, ratio: float
) -> None:
    frame["y"] = np.exp(slope * (frame.b == 5) + frame.u / 1_000)
    assert analyze_formula(frame, "log(y) ~ b").variable_effects[0].step.ratio.estimate == approx(
        ratio, abs=0.005
    )


def test_small_slope_gets_large_step(frame: pd.DataFrame) -> None:
    frame = frame.assign(x=frame.z * 1_200, y=-0.00007 * frame.z * 1_200 + frame.u / 1_000)
    step = analyze_formula(frame, "y ~ x").variable_effects[0].step
    assert (step.end - step.start, step.difference.estimate) == approx((1_000, -0.07), rel=0.01)


def test_special_column_names_and_na_level_are_preserved(frame: pd.DataFrame) -> None:
    names = {"x": "Ad Spend ($)", "z": "class", "u": "2024 sales", "e": "a-b", "t": "C"}
    frame = frame.rename(columns=names).assign(region=np.where(frame.b == 2, "NA", "EU"))
    model = analyze_formula(
        frame, "y ~ log(`Ad Spend ($)`) + class + `2024 sales` + `a-b` + C + region"
    )
    expected = ["Intercept", "log(Ad Spend ($))", "class", "2024 sales", "a-b", "C", "region[NA]"]
    assert (list(get_estimates(model.get_variant("raw"))), model.rows_used) == (expected, 100)


def test_rows_with_missing_cluster_or_zero_weight_are_dropped(frame: pd.DataFrame) -> None:
    frame.loc[3, "x"], frame.loc[8, "c"], frame.loc[9, "w"] = np.nan, np.nan, 0
    model, complete_rows = (
        analyze_formula(frame, "y ~ x", errors={"cluster": "c"}, weights="w"),
        frame.drop([3, 8, 9]),
    )
    options = {
        "cov_type": "cluster",
        "cov_kwds": {"groups": complete_rows.c.astype(int)},
        "use_t": True,
    }
    assert_coefficients_match(
        model.get_variant("raw"),
        build_coefficient_table(
            smf.wls("y ~ x", complete_rows, weights=complete_rows.w).fit(**options)
        ),
    )


def test_clear_verdict_requires_significance_under_robust_errors() -> None:
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=80)
    frame = pd.DataFrame({"x": x, "y": x * rng.normal(size=80)})
    null_fit = smf.ols("y ~ x", frame).fit()
    frame["y"] = null_fit.resid + 2.2 * null_fit.bse["x"] * x
    fits = [smf.ols("y ~ x", frame).fit(cov_type=kind) for kind in ("nonrobust", "HC3")]
    assert fits[0].pvalues["x"] < 0.05 < fits[1].pvalues["x"]
    (effect,) = analyze_formula(frame, "y ~ x", headline="raw").variable_effects
    assert (effect.step.verdict, effect.clear, effect.step.errors) == ("unclear", False, "HC3")
    assert effect.p_value == approx(2 * stats.t.sf(fits[1].tvalues["x"], fits[1].df_resid))


def test_predicted_count_underflow_does_not_fail_contrasts() -> None:
    # Counts are zero beyond the first few values, so the fitted mean underflows 1e-308.
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 4, 300), np.full(100, 300.0), np.full(100, 900.0)]
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(2 - (x - 2) ** 2))})
    model = analyze_formula(frame, "y ~ x + x^2", family="poisson")
    expected = sm.Poisson(frame.y[:300], np.vander(x[:300], 3, increasing=True)).fit(disp=0).params
    assert list(get_estimates(model.get_variant("raw")).values()) == approx(
        list(expected), rel=1e-5
    )
