"""Regression tests for tables on which the report once made a false statement."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import plainfit
from dependent_tables import draw_grouped_table, draw_independent_table
from narrative.sentence_parsing import parse_signed_differences
from oracles import compute_cr2_table, get_estimates
from plainfit.core.problems import ConfigError
from support import (
    analyze_and_narrate,
    analyze_formula,
    assert_contains_in_order,
    extract_text,
    get_conclusion,
    get_failure_message,
    get_raised_codes,
    get_slope_interval,
    parse_html,
)

AGREEMENTS = ("the same way", "the same conclusions", "keeps its direction")


def get_page_text(report: plainfit.Report) -> str:
    return extract_text(parse_html(report.html()).find("body"))


def test_empty_cell_withholds_only_its_own_contrast() -> None:
    frame = draw_independent_table(0, 240).assign(plan=["a", "b"] * 120, zone=list("pqr") * 80)
    frame = frame.query("plan == 'a' or zone != 'r'").eval("y = y + 3 * (plan == 'b')")
    model = analyze_and_narrate(frame, "y ~ zone * plan")
    means = frame.groupby(["plan", "zone"]).y.mean()
    actual = {
        conclusion.given: conclusion.estimate
        for conclusion in model.conclusions
        if conclusion.variable == "plan"
    }
    expected = {zone: approx(means["b", zone] - means["a", zone]) for zone in "pq"}
    assert actual == expected | {"r": None}
    conclusion = get_conclusion(model, "plan")
    assert conclusion.verdict == "clear" and conclusion.on_summary


def test_weighted_aic_of_log_outcome_is_a_lognormal_likelihood() -> None:
    frame = draw_independent_table().eval("y = exp(y / 3)").eval("w = y ** 2")
    model = analyze_formula(frame, "y ~ x + z", weights="w", variants=["log_linear"])
    fitted = smf.wls("np.log(y) ~ x + z", frame, weights=frame.w).fit()
    scales = np.sqrt(fitted.ssr / len(frame) / frame.w)
    log_likelihood = stats.lognorm.logpdf(frame.y, scales, scale=np.exp(fitted.fittedvalues)).sum()
    assert model.get_variant("log_linear").original_scale["aic"] == approx(
        2 * 3 - 2 * log_likelihood
    )


@pytest.mark.parametrize(
    ("formula", "options"), [("log(y) ~ x", {}), ("y ~ x", {"headline": "log_linear"})]
)
def test_percent_outcome_differs_in_points(formula: str, options: dict) -> None:
    frame = draw_independent_table().eval("y = exp(2.5 + y / 3)")
    model = analyze_and_narrate(frame, formula, variables={"y": {"unit": "%"}}, **options)
    fitted, conclusion = smf.ols("np.log(y) ~ x", frame).fit(), get_conclusion(model, "x")
    values = pd.DataFrame({"x": [conclusion.start, conclusion.end]})
    before, after = np.exp(fitted.predict(values)) * np.exp(fitted.resid).mean()
    assert "points higher" in conclusion.text and "% higher" not in conclusion.text
    assert parse_signed_differences(conclusion.text)[0] == approx(after - before, rel=0.05)


def test_collinear_shape_does_not_suppress_finding() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(1, 72, 1_500), "fee": rng.uniform(20, 110, 1_500)})
    frame["paid"] = frame.age * frame.fee * rng.lognormal(0, 0.02, 1_500)
    frame["y"] = rng.logistic(size=1_500) < -4 - 1.3 * np.log(frame.age) + 1.7 * np.log(frame.fee)
    model = analyze_formula(frame, "y ~ age + fee + paid")
    assert (model.shapes.best, model.shapes.clearly_better) == ("linear_log", True)
    assert model.get_variant("linear_log").get_coefficient("log(age)").p_value > 0.05
    assert model.get_variant("raw").get_coefficient("age").statistic < -5
    assert model.get_variable_effect("age").passes_holm_correction


@pytest.mark.parametrize("lags", [31, 119, 365])
def test_excessive_hac_lags_fail(lags: int) -> None:
    frame, options = draw_independent_table(0, 120), {"dataset": {"time": "date"}}
    message = get_failure_message(frame, "y ~ x", errors={"hac": lags}, **options)
    assert_contains_in_order(message, f"hac: {lags}", "120 rows", "at most 30")


@pytest.mark.simulation
def test_maximum_hac_lags_preserve_false_positive_rate() -> None:
    options = {"dataset": {"time": "date"}, "errors": {"hac": 30}, "variants": ["raw"]}
    frames = (draw_independent_table(seed, 120).eval("y = y - 0.5 * x") for seed in range(40))
    clear_count = sum(
        analyze_formula(frame, "y ~ x", **options).get_variable_effect("x").clear
        for frame in frames
    )
    # At a true rate of 5%, more than 5 of 40 has probability 1.4%.
    assert clear_count <= 5


def test_exact_poisson_fit_has_clear_verdict() -> None:
    frame = pd.DataFrame({"x": range(1, 41)}).eval("y = 3 * x")
    report = plainfit.fit(frame, "y ~ log(x)", family="poisson")
    conclusion = get_conclusion(report.results.models[0], "x")
    assert conclusion.verdict == "clear" and get_slope_interval(conclusion)[0] == approx(3)
    assert_contains_in_order(report.summary, "exactly", forbidden=("No clear link",))


def draw_panel_with_group_level_predictor() -> pd.DataFrame:
    frame = draw_grouped_table()
    frame["area"] = frame.groupby("store").z.transform("first")
    return frame.eval("y = y + 3 * area")


def test_group_level_predictor_gets_a_labelled_clustered_estimate() -> None:
    frame = draw_panel_with_group_level_predictor()
    model = analyze_and_narrate(frame, "y ~ x + area", panel=["store"])
    fitted = smf.ols("y ~ x + area", frame).fit()
    x = pd.DataFrame(fitted.model.exog, columns=fitted.params.index)
    expected = compute_cr2_table(x, fitted.params, fitted.resid, frame.store).loc["area"]
    conclusion = get_conclusion(model, "area")
    assert get_slope_interval(conclusion) == approx(
        list(expected[["estimate", "ci_low", "ci_high"]])
    )
    assert (conclusion.verdict, conclusion.errors, conclusion.on_summary) == (
        "clear",
        "cluster",
        True,
    )
    assert_contains_in_order(conclusion.text, "compares one store with another")
    assert get_conclusion(model, "x").variant == "within"


def test_between_group_predictor_is_not_ranked_by_within_share() -> None:
    frame = draw_panel_with_group_level_predictor()
    shares = [smf.ols(f"y ~ {name}", frame).fit().rsquared for name in ("area", "x")]
    assert shares[0] > 3 * shares[1]
    summary = plainfit.fit(frame, "y ~ x + area", panel=["store"]).summary
    assert_contains_in_order(
        summary,
        "x explains",
        "area",
        forbidden=(
            "strongest link",
            "most important",
            "closely tied",
            "area explain",
            "and x explain",
        ),
    )


@pytest.mark.parametrize("within_slope", [-1.5, -0.3])
def test_opposite_slope_signs_are_reported_as_disagreement(within_slope: float) -> None:
    frame = draw_grouped_table()
    means = frame.groupby("store").x.transform("mean")
    frame["y"] = 3 * means + within_slope * (frame.x - means) + frame.z
    report = plainfit.fit(frame, "y ~ x", panel=["store"], variants=["within"])
    raw, within = (get_estimates(variant)["x"] for variant in report.results.models[0].variants)
    assert within < 0 < raw
    assert_contains_in_order(
        get_page_text(report), "changes the conclusion for x", forbidden=AGREEMENTS
    )


def test_opposite_level_signs_are_reported_as_disagreement() -> None:
    rng, frame = np.random.default_rng(0), draw_grouped_table(0, (30,) * 20)
    rank = frame.store.factorize()[0] / 19
    frame["plan"] = np.array(list("abc"))[rng.binomial(2, 0.1 + 0.8 * rank)]
    frame["y"] = 20 * rank - 1.5 * frame.plan.map({"a": 0, "b": 1, "c": 2}) + frame.z
    report = plainfit.fit(frame, "y ~ plan", panel=["store"], variants=["within"])
    raw, within = (
        get_estimates(variant)["plan[c]"] for variant in report.results.models[0].variants
    )
    assert within < 0 < raw
    assert_contains_in_order(
        get_page_text(report),
        "a different answer for plan",
        "changes the conclusion for plan",
        forbidden=AGREEMENTS,
    )


def test_singleton_level_hc3_error_includes_residual_variance() -> None:
    frame = draw_independent_table().assign(g=["single", *["a"] * 100, *["b"] * 99])
    frame.loc[0, "y"] = (
        smf.ols("y ~ x + g", frame[1:]).fit().predict(frame[:1].assign(g="a"))[0] + 1
    )
    row = (
        analyze_formula(frame, "y ~ x + g", errors="HC3")
        .get_variant("raw")
        .get_coefficient("g[single]")
    )
    expected = smf.ols("y ~ x + g", frame).fit()
    assert row.std_error == approx(expected.bse["g[T.single]"], rel=0.02)
    assert row.estimate == approx(1) and row.p_value > 0.2


@pytest.mark.parametrize(("reference", "event"), [("no", "yes"), ("yes", "no")])
def test_reference_of_a_logistic_outcome_selects_the_event(reference: str, event: str) -> None:
    frame = draw_independent_table()
    frame["y"] = np.where(frame.y > 1, "yes", "no")
    variables = {"y": {"reference": reference}}
    model = analyze_formula(frame, "y ~ x", variables, variants=["raw"])
    expected = smf.logit("y ~ x", frame.assign(y=(frame.y == event) * 1)).fit(disp=0).params
    assert (model.event, get_estimates(model.get_variant("raw"))) == (
        event,
        approx(expected.to_dict()),
    )
    with pytest.raises(ConfigError, match="both the event and the `reference`"):
        analyze_formula(frame, "y ~ x", variables, event=reference)


def test_zero_weights_are_not_missing_values() -> None:
    frame = draw_independent_table().assign(w=np.linspace(0.5, 2, 200))
    frame.loc[:29, "w"], frame.loc[50:52, "w"] = 0, np.nan
    report = plainfit.fit(frame, "y ~ x", weights="w", variants=["raw"])
    (model,) = report.results.models
    assert (model.rows_used, model.missing, model.zeros) == (167, {"w": 3}, {"w": 30})
    assert_contains_in_order(
        get_page_text(report), "3 without w", "30 where w is zero", forbidden=("33 without",)
    )


@pytest.mark.parametrize("family", ["linear", "poisson"])
def test_outcome_of_mostly_zeros_is_mentioned(family: str) -> None:
    frame = draw_independent_table()
    frame["y"] = np.exp(frame.y).round() + 1
    assert "many_zeros" not in get_raised_codes(
        analyze_formula(frame, "y ~ x", family=family, variants=["raw"])
    )
    frame.loc[18:, "y"] = 0
    summary = plainfit.fit(frame, "y ~ x", family=family, variants=["raw"]).summary
    assert_contains_in_order(summary, "zero for 91% of cases")
