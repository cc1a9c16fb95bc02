"""Average effects, importance, VIF, AUC and model comparisons, against brute-force results."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.tools.numdiff import approx_fprime

from oracles import (
    CONTINUOUS,
    ModelCase,
    draw_random_case,
    fit_reference_least_squares,
    fit_reference_likelihood,
)
from plainfit.analysis.importance import shapley
from plainfit.methods.families import FAMILIES
from support import (
    analyze_all_segments,
    analyze_formula,
    build_analysis,
    get_check,
    run_analysis,
    select_quick_cases,
)


def _fit_reference_model(case: ModelCase):
    """Return a function predict(parameters, x), the fitted parameters and their covariance."""
    if case.family == "linear":
        reference = fit_reference_least_squares(case, case.build_design(), case.y, "HC0")
        return lambda b, x: x @ b, reference.params.to_numpy(), reference.cov_params().to_numpy()
    reference = fit_reference_likelihood(case, case.build_design(), "HC0")

    def predict(b: np.ndarray, x: np.ndarray) -> np.ndarray:
        if case.family == "multinomial":
            return reference.model.predict(b.reshape(2, -1).T, x)
        if case.family == "ordinal":
            return reference.model.predict(b, x[:, 1:])[:, 2:].sum(axis=1)
        exposure = case.frame["e"].to_numpy() if "exposure" in case.model_config else None
        return (
            reference.model.cdf(x @ b)
            if exposure is None
            else exposure * np.exp(x @ b[: x.shape[1]])
        )

    return predict, reference.parameters, reference.covariance


@pytest.mark.parametrize(
    "family", [name for name in FAMILIES if FAMILIES[name].capabilities.has_likelihood]
)
@pytest.mark.parametrize("seed", select_quick_cases([2, 9], 2))
def test_average_effects_match_finite_differences(family: str, seed: int) -> None:
    case = draw_random_case(seed, family, weighted=seed == 9)
    frame, (predict, parameters, covariance) = case.frame, _fit_reference_model(case)
    model = analyze_formula(
        frame, case.formula, errors="HC0", variants=["raw"], **case.model_config
    )
    assert {effect.variable for effect in model.effects} == {t[0].variable for t in case.terms}
    for effect in model.effects:
        name = effect.variable
        endpoints, width = {"g": (("a", effect.level), 1), "b": ((2, 5), 3)}.get(name, (None, 2e-4))
        if name in CONTINUOUS:
            endpoints = frame[name] - 1e-4, frame[name] + 1e-4
        low, high = (
            case.build_design(frame=frame.assign(**{name: end})).to_numpy() for end in endpoints
        )

        def compute_average_effect(b, low=low, high=high, width=width, effect=effect):
            slopes = (predict(b, high) - predict(b, low)) / width
            return case.compute_mean(
                slopes[:, int(effect.outcome_levels[0])] if slopes.ndim > 1 else slopes
            )

        if family == "ordinal":
            assert effect.outcome_levels == ("2", "3")
        gradient = approx_fprime(parameters, compute_average_effect, 1e-4, centered=True).ravel()
        assert effect.estimate == approx(compute_average_effect(parameters), rel=1e-5, abs=1e-7)
        assert effect.std_error == approx(np.sqrt(gradient @ covariance @ gradient), rel=1e-3)


def compute_brute_force_shares(x: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> pd.Series:
    """Return each variable's mean gain in R² over every order of entry."""
    required_variables = {c: {p.removeprefix("log(")[0] for p in c.split(":")} - {"I"} for c in x}
    sqrt_weights, rss_cache = np.sqrt(weights), {}

    def compute_rss(entered: tuple[str, ...]) -> float:
        if (key := frozenset(entered)) not in rss_cache:
            design = (
                x[[c for c in x if required_variables[c] <= key]].to_numpy() * sqrt_weights[:, None]
            )
            rss_cache[key] = (
                (y * sqrt_weights - design @ np.linalg.lstsq(design, y * sqrt_weights)[0]) ** 2
            ).sum()
        return rss_cache[key]

    gains = [
        {name: compute_rss(order[:i]) - compute_rss(order[: i + 1]) for i, name in enumerate(order)}
        for order in permutations(set().union(*required_variables.values()))
    ]
    return pd.DataFrame(gains).mean() / compute_rss(())


def get_importance_shares(model) -> dict[str, float]:
    return {entry.variable: entry.share for entry in model.importance}


@pytest.mark.parametrize("seed", range(10))
def test_shapley_shares_match_brute_force(seed: int, monkeypatch: pytest.MonkeyPatch) -> None:
    case = draw_random_case(seed, weighted=seed % 2 == 1)
    expected = compute_brute_force_shares(case.build_design(), case.y, case.weights)
    config_keys = {"variants": ["raw"], **case.model_config}
    assert get_importance_shares(
        analyze_formula(case.frame, case.formula, **config_keys)
    ) == approx(dict(expected))
    monkeypatch.setattr(shapley, "MAX_EXACT_PLAYERS", 0)
    sampled = get_importance_shares(analyze_formula(case.frame, case.formula, **config_keys))
    assert sampled == approx(dict(expected), abs=0.01 * expected.sum())
    assert sum(sampled.values()) == approx(expected.sum())


def test_shapley_shares_without_intercept_match_brute_force() -> None:
    frame = draw_random_case(0).frame
    x = pd.get_dummies(frame[["g", "x", "z"]], dtype=float)
    expected = compute_brute_force_shares(x, frame["y"].to_numpy(), np.ones(len(x)))
    assert get_importance_shares(analyze_formula(frame, "y ~ g + x + z - 1")) == approx(
        dict(expected)
    )


@pytest.mark.parametrize("seed", range(3))
def test_logistic_shares_use_final_irls_weights(seed: int) -> None:
    case = draw_random_case(seed, "logistic")
    x = case.build_design()
    fitted = sm.Logit(case.y, x).fit(disp=0)
    weights = fitted.predict() * (1 - fitted.predict())
    expected = compute_brute_force_shares(
        x, (fitted.fittedvalues + fitted.resid_response / weights).values, weights
    )
    expected *= fitted.prsquared / expected.sum()
    assert get_importance_shares(analyze_formula(case.frame, case.formula)) == approx(
        dict(expected), rel=1e-5
    )


@pytest.mark.parametrize("right_side", ["x + log(z) + u + g + x:u + u^2", "x + log(z) + u + g - 1"])
def test_generalized_vif_matches_determinant_formula(right_side: str) -> None:
    frame = draw_random_case(0).frame
    x = pd.get_dummies(frame.assign(z=np.log(frame.z))[["x", "z", "u", "g"]], drop_first=True)
    correlation, det = x.corr(), np.linalg.det
    expected = {}
    for name, columns in {"x": ["x"], "log(z)": ["z"], "u": ["u"], "g": ["g_b", "g_c"]}.items():
        other_correlation = correlation.drop(index=columns, columns=columns)
        expected[name] = (
            det(correlation.loc[columns, columns]) * det(other_correlation) / det(correlation)
        )
    assert analyze_formula(frame, f"y ~ {right_side}").vif == approx(expected)


@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (0.002, -3), (8, -20)])
def test_binned_auc_matches_mann_whitney(slope: float, intercept: float) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=40_000)
    y = intercept + slope * x + rng.logistic(size=len(x)) > 0
    raw = analyze_formula(pd.DataFrame({"x": x, "y": y}), "y ~ x", variants=["raw"]).get_variant(
        "raw"
    )
    exact = stats.mannwhitneyu(x[y], x[~y])[0] / y.sum() / (~y).sum()
    is_increasing = raw.get_coefficient("x").estimate > 0
    assert raw.fit["auc"] == approx(exact if is_increasing else 1 - exact, abs=1e-5)


def test_influence_is_the_largest_dfbetas() -> None:
    frame = draw_random_case(0, row_count=60).frame
    dfbetas = np.abs(smf.ols("y ~ x + z", frame).fit().get_influence().dfbetas[:, 1:]).max(axis=1)
    figures = get_check(analyze_formula(frame, "y ~ x + z"), "influential").figures
    assert figures == approx({"move": dfbetas.max(), "row": dfbetas.argmax() + 1})


def run_nested_models(frame: pd.DataFrame, small: str, large: str, **config_keys):
    models = {
        name: {"formula": name, "variants": ["raw"], **config_keys} for name in (small, large)
    }
    models = dict(zip(("small", "large"), models.values(), strict=True))
    return run_analysis(build_analysis(frame, models)).nested


def test_nested_tests_match_statsmodels() -> None:
    small, large = "y ~ x", "y ~ x*u + g"
    frame = draw_random_case(1).frame
    fits = [smf.wls(formula, frame, weights=frame.w).fit() for formula in (small, large)]
    (test,) = run_nested_models(frame, small, large, weights="w", errors="classical")
    assert (test.statistic, test.p_value, test.df) == approx(fits[1].compare_f_test(fits[0]))
    assert (test.test, set(test.added)) == ("F", {"x", "u", "g"})
    robust = fits[1].get_robustcov_results("HC3")
    is_added = ~fits[1].params.index.isin(fits[0].params.index)
    expected = robust.f_test(np.eye(len(is_added))[is_added])
    (test,) = run_nested_models(frame, small, large, weights="w")
    assert (test.statistic, test.p_value) == approx((expected.fvalue, expected.pvalue))

    frame = draw_random_case(1, "logistic").frame
    fits = [smf.logit(formula, frame).fit(disp=0) for formula in (small, large)]
    (test,) = run_nested_models(frame, small, large)
    likelihood_ratio = 2 * (fits[1].llf - fits[0].llf)
    assert (test.statistic, test.p_value) == approx(
        (likelihood_ratio, stats.chi2.sf(likelihood_ratio, 4))
    )


def test_nested_tests_use_the_errors_of_the_tables() -> None:
    small, large, added = "y ~ x", "y ~ x*u", "u = 0, x:u = 0"
    frame = draw_random_case(1, "poisson").frame
    expected = smf.poisson(large, frame).fit(disp=0, cov_type="HC0").wald_test(added, scalar=True)
    (test,) = run_nested_models(frame, small, large, family="poisson", errors="HC0")
    assert (test.test, test.statistic) == ("Wald", approx(expected.statistic, rel=1e-5))
    options = {"cov_type": "cluster", "cov_kwds": {"groups": frame.c}, "use_t": True}
    expected = smf.ols(large, frame).fit(**options).f_test(added)
    (test,) = run_nested_models(frame, small, large, errors={"cluster": "c"})
    # Hotelling's T² for 2 restrictions, with a covariance on G - 1 degrees of freedom.
    df = frame.c.nunique() - 1
    expected_p = stats.f.sf(expected.fvalue * (df - 1) / df, 2, df - 1)
    assert (test.statistic, test.p_value) == approx((expected.fvalue, expected_p))


def test_models_on_other_rows_or_terms_are_not_nested() -> None:
    frame = draw_random_case(1).frame
    assert not run_nested_models(frame, "y ~ z", "y ~ x + u")
    assert not run_nested_models(frame, "log(y) ~ x", "y ~ x + u")
    assert not run_nested_models(
        frame.assign(u=frame.u.mask(frame.index == 3)), "y ~ x", "y ~ x + u"
    )


@pytest.mark.parametrize("slope_difference", [0, 0.6])
def test_segment_comparison_matches_cochrans_q(slope_difference: float) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=900), "g": np.repeat(list("abc"), 300)})
    frame["y"] = frame.x * (1 + slope_difference * (frame.g == "c")) + rng.normal(size=900)
    (comparison,) = (
        analyze_all_segments(frame, "y ~ x", by="g", errors="HC3").segments[0].heterogeneity_tests
    )
    fits = [smf.ols("y ~ x", rows).fit(cov_type="HC3") for _, rows in frame.groupby("g")]
    slopes, errors = np.array([(fit.params.x, fit.bse.x) for fit in fits]).T
    # Each error is widened from t to the normal distribution, which Q assumes.
    weights = (errors * stats.t.ppf(0.975, 298) / stats.norm.ppf(0.975)) ** -2
    q = weights @ (slopes - np.average(slopes, weights=weights)) ** 2
    assert (comparison.q, comparison.p_value) == approx((q, stats.chi2.sf(q, 2)))
    assert comparison.differs == bool(slope_difference)
    step, average = comparison.average.end - comparison.average.start, comparison.average.difference
    half_width = stats.t.ppf(0.975, 298) * np.linalg.norm(errors) / 3
    expected = step * (slopes.mean() + np.array([0, -half_width, half_width]))
    assert [average.estimate, average.low, average.high] == approx(expected)
