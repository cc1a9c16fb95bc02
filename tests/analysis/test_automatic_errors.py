"""`errors: auto` for each dependence structure, and cautions on unsuitable explicit errors."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import plainfit
from dependent_tables import (
    compute_elapsed_years,
    draw_grouped_table,
    draw_independent_table,
    draw_series_table,
)
from oracles import (
    assert_coefficients_match,
    build_coefficient_table,
    compute_cr2_table,
    get_estimates,
)
from plainfit.results.models import Model
from support import (
    analyze_and_narrate,
    assert_contains_in_order,
    extract_text,
    get_check,
    get_conclusion,
    get_raised_codes,
    get_slope_interval,
    parse_html,
)

FORMULA = "y ~ x + z"


def fit_raw_variant(frame: pd.DataFrame, formula: str = FORMULA, **config_keys: Any) -> Model:
    return analyze_and_narrate(frame, formula, variants=["raw"], **config_keys)


def draw_heteroskedastic_table() -> pd.DataFrame:
    frame = draw_independent_table(1, 300)
    return frame.assign(
        y=frame.x + np.exp(0.6 * frame.x) * np.random.default_rng(2).normal(size=300)
    )


def test_independent_rows_keep_classical_tables_and_quote_the_wider_interval() -> None:
    quoted_kinds = set()
    for seed in range(4):
        frame = draw_independent_table(seed)
        model, fitted = fit_raw_variant(frame), smf.ols(FORMULA, frame).fit()
        assert not get_raised_codes(model) & {"clustered", "autocorrelated", "heteroskedastic"}
        assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(fitted))
        for effect in model.effects:
            name, conclusion = effect.variable, get_conclusion(model, effect.variable)
            error, kind = max((fitted.bse[name], "classical"), (fitted.HC3_se[name], "HC3"))
            half_width = stats.t.ppf(0.975, fitted.df_resid) * error
            expected = fitted.params[name] + np.array([0, -half_width, half_width])
            assert get_slope_interval(conclusion) == approx(expected)
            assert (conclusion.errors, effect.std_error) == (kind, approx(error))
            quoted_kinds.add(kind)
    assert quoted_kinds == {"classical", "HC3"}


def test_errors_default_to_auto() -> None:
    frame = draw_grouped_table()
    assert fit_raw_variant(frame, errors="auto") == fit_raw_variant(frame)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_unequal_variance_or_weights_give_hc3_throughout(is_weighted: bool) -> None:
    frame = draw_independent_table() if is_weighted else draw_heteroskedastic_table()
    frame["w"] = np.linspace(0.5, 3, len(frame)) if is_weighted else 1.0
    model = fit_raw_variant(frame, **({"weights": "w"} if is_weighted else {}))
    fitted = smf.wls(FORMULA, frame, weights=frame.w).fit(cov_type="HC3", use_t=True)
    assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(fitted))
    for name in "xz":
        conclusion = get_conclusion(model, name)
        assert get_slope_interval(conclusion)[1:] == approx(fitted.conf_int().loc[name].tolist())
        assert conclusion.errors == "HC3"
    assert not get_check(model, "heteroskedastic").caution


@pytest.mark.parametrize(
    "config_keys", [{}, {"dataset": {"id": "store"}}, {"panel": ["store"]}], ids=str
)
def test_grouped_rows_are_clustered(config_keys: dict) -> None:
    frame = draw_grouped_table()
    model, fitted = fit_raw_variant(frame, **config_keys), smf.ols(FORMULA, frame).fit()
    x = pd.DataFrame(fitted.model.exog, columns=fitted.params.index)
    expected = compute_cr2_table(x, fitted.params, fitted.resid, frame.store)
    assert_coefficients_match(model.get_variant("raw"), expected)
    errors = model.errors
    assert (errors.cluster, errors.clusters, errors.detected) == (
        "store",
        25,
        None if config_keys else "store",
    )
    assert {conclusion.errors for conclusion in model.conclusions} == {"cluster"}
    assert not any(result.caution for result in model.checks)


def test_column_derived_from_the_outcome_is_not_a_grouping() -> None:
    frame = draw_independent_table(2, 400)
    frame["band"] = pd.qcut(frame.y, 12, labels=list("abcdefghijkl")).astype(str)
    assert fit_raw_variant(frame).errors.cluster is None


@pytest.mark.parametrize(
    ("frame", "code", "errors"),
    [
        (draw_heteroskedastic_table(), "heteroskedastic", "classical"),
        (draw_grouped_table(), "clustered", "classical"),
        (draw_grouped_table(), "clustered", "HC3"),
        (draw_series_table(), "autocorrelated", "classical"),
        (draw_series_table(), "autocorrelated", "HC1"),
    ],
)
def test_explicit_errors_are_applied_with_caution(frame, code: str, errors: str) -> None:
    report = plainfit.fit(frame, FORMULA, errors=errors, variants=["raw"])
    (model,) = report.results.models
    cov_type = errors.replace("classical", "nonrobust")
    fitted = smf.ols(FORMULA, frame).fit(cov_type=cov_type, use_t=True)
    assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(fitted))
    conclusion = get_conclusion(model, "x")
    assert (conclusion.variant, conclusion.errors) == ("raw", errors)
    assert get_slope_interval(conclusion)[1:] == approx(fitted.conf_int().loc["x"].tolist())
    assert get_check(model, code).caution
    page = extract_text(parse_html(report.html()).find("body"))
    assert_contains_in_order(
        page,
        "errors: auto",
        forbidden=("no cautions", "treated as related", "The figures allow for"),
    )


def test_explicit_classical_errors_on_overdispersed_counts_are_cautioned() -> None:
    frame = draw_independent_table()
    frame["y"] = np.random.default_rng(0).poisson(np.exp(frame.y))
    model = fit_raw_variant(frame, family="poisson", errors="classical")
    assert_coefficients_match(
        model.get_variant("raw"),
        build_coefficient_table(smf.poisson(FORMULA, frame).fit(disp=0)),
        1e-6,
    )
    assert get_check(model, "overdispersed").caution
    automatic = get_check(fit_raw_variant(frame, family="poisson"), "overdispersed")
    assert automatic.raised and not automatic.caution


def build_trend_design(frame: pd.DataFrame) -> pd.DataFrame:
    years = compute_elapsed_years(frame.date)
    return pd.DataFrame({"Intercept": 1.0, "x": frame.x, "z": frame.z, "trend(date)": years})


@pytest.mark.parametrize("dataset", [{}, {"time": "date"}], ids=str)
@pytest.mark.parametrize("lags", [(0.7,), (0.3, 0.45)], ids=str)
def test_time_adjusted_matches_gls_at_its_lag_coefficients(lags: tuple, dataset: dict) -> None:
    frame = draw_series_table(1, lags, trend=2, row_count=300)
    model = fit_raw_variant(frame.sample(frac=1, random_state=0), dataset=dataset)
    variant, x = model.get_variant("time_adjusted"), build_trend_design(frame)
    coefficients = np.array(list(variant.settings.values()))
    # Each has a standard error of about 0.05.
    assert coefficients == approx(lags, abs=0.15)
    gls = sm.GLSAR(frame.y, x, rho=coefficients)
    fitted = gls.fit(cov_type="HC3", use_t=True)
    assert get_estimates(variant) == approx(fitted.params.to_dict(), rel=1e-6)
    assert get_estimates(model.get_variant("raw")) == approx(
        smf.ols(FORMULA, frame).fit().params.to_dict()
    )

    periods = np.searchsorted(np.arange(1, 30) * 300 // 30, frame.index, "right")[len(lags) :]
    filtered = pd.DataFrame(gls.wexog, columns=x.columns)
    clustered = compute_cr2_table(filtered, fitted.params, fitted.wresid, periods)
    assert_coefficients_match(variant, clustered, 1e-6)
    conclusion = get_conclusion(model, "x")
    estimate, _, high = get_slope_interval(conclusion)
    assert (conclusion.variant, estimate) == ("time_adjusted", approx(fitted.params.x))
    assert high == approx(max(clustered.ci_high.x, fitted.conf_int().loc["x", 1]), rel=1e-4)
    assert [effect.estimate for effect in model.effects] == approx(
        fitted.params[["x", "z"]].tolist()
    )
    assert {conclusion.variable for conclusion in model.conclusions} == {"x", "z"}


def test_random_walks_are_differenced() -> None:
    frame = draw_series_table(2, (1.0,))
    variant = fit_raw_variant(frame).get_variant("time_adjusted")
    assert variant.settings == {"lag_1": 1}
    differences = frame[["y", "x", "z"]].diff().dropna()
    expected = smf.ols(FORMULA, differences).fit().params
    actual = get_estimates(variant)
    assert [actual["x"], actual["z"]] == approx([expected.x, expected.z])
    assert actual["trend(date)"] == approx(expected.Intercept * 365.25 / 7)


def test_shared_trend_is_a_control() -> None:
    frame = draw_series_table(3, (0.0,), trend=6)
    frame["y"] -= 0.6 * frame.x
    assert smf.ols(FORMULA, frame).fit().pvalues.x < 1e-10
    model = fit_raw_variant(frame)
    # The errors are white noise, so the serial filter may move an estimate only slightly.
    expected = sm.OLS(frame.y, build_trend_design(frame)).fit()
    actual = pd.Series(get_estimates(model.get_variant("time_adjusted")))
    assert ((actual - expected.params).abs() < expected.bse / 2).all()
    conclusion = get_conclusion(model, "x")
    assert conclusion.verdict != "clear" and not conclusion.on_summary


def test_declared_time_without_dependence_is_not_adjusted() -> None:
    frame = draw_independent_table()
    model = fit_raw_variant(frame, dataset={"time": "date"})
    assert model.get_variant("time_adjusted") is None
    assert model.conclusions == fit_raw_variant(frame.drop(columns="date")).conclusions


@pytest.mark.parametrize(
    ("frame", "column", "code", "allowance"),
    [
        (
            draw_grouped_table(),
            "store",
            "clustered",
            "cases with the same ledger are treated as related",
        ),
        (
            draw_series_table(),
            "date",
            "autocorrelated",
            "allow for the trend over time and the way each period resembles",
        ),
    ],
)
def test_report_names_detected_column(frame, column: str, code: str, allowance: str) -> None:
    report = plainfit.fit(frame.rename(columns={column: "ledger"}), FORMULA, variants=["raw"])
    (finding,) = [finding for finding in report.results.models[0].findings if finding.code == code]
    assert finding.terms == ("ledger",)
    assert_contains_in_order(report.summary, "no cautions", allowance)
    assert_contains_in_order(
        extract_text(parse_html(report.html()).find("body")), "clustered on", "ledger"
    )


@pytest.mark.parametrize("family", ["linear", "logistic", "poisson"])
@pytest.mark.parametrize("draw_table", [draw_grouped_table, draw_series_table])
def test_detection_is_invariant_to_row_order_and_column_names(draw_table, family: str) -> None:
    frame = draw_table(4)
    outcomes = {"linear": frame.y, "logistic": frame.y > 0, "poisson": np.exp(frame.y / 2).round()}
    frame["y"] = outcomes[family]
    expected = analyze_and_narrate(frame, FORMULA, family=family)
    assert expected.errors.cluster or expected.errors.time
    names = {"x": "q", "z": "a", "y": "m", "store": "k7", "date": "k7"}
    renamed = frame.sample(frac=1, random_state=1).rename(columns=names).iloc[:, ::-1]
    actual = analyze_and_narrate(renamed, "m ~ q + a", family=family)
    for name in "xz":
        actual_conclusion, expected_conclusion = (
            get_conclusion(actual, names[name]),
            get_conclusion(expected, name),
        )
        assert (actual_conclusion.verdict, actual_conclusion.variant) == (
            expected_conclusion.verdict,
            expected_conclusion.variant,
        )
        assert get_slope_interval(actual_conclusion) == approx(
            get_slope_interval(expected_conclusion), rel=1e-5
        )
    assert actual.accuracy.model == approx(expected.accuracy.model)


@pytest.mark.parametrize("name", ["copenhagen_date", "adobe_day"])
def test_series_is_detected_whatever_the_date_column_is_named(name: str) -> None:
    model = fit_raw_variant(draw_series_table(trend=3).rename(columns={"date": name}))
    assert model.errors.time == name


def test_declared_time_with_many_missing_dates_is_not_ignored() -> None:
    frame = draw_series_table(trend=3)
    frame.loc[::3, "date"] = pd.NaT
    model = fit_raw_variant(frame, dataset={"time": "date"})
    assert model.errors.is_time_adjusted or any(result.caution for result in model.checks)


@pytest.mark.parametrize(
    "config_keys", [{"dataset": {"id": "batch"}}, {"errors": {"cluster": "batch"}}]
)
def test_grouping_that_crosses_the_declared_one_is_reported(config_keys: dict) -> None:
    frame = draw_grouped_table()
    model = fit_raw_variant(frame.assign(batch=frame.index % 30), **config_keys)
    assert "clustered" in get_raised_codes(model)
    assert "store" in get_check(model, "clustered").variables
