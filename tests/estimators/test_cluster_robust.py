"""CR2 errors and Bell-McCaffrey degrees of freedom, against the formula with dense matrices."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.api import families

from dependent_tables import UNBALANCED_GROUP_SIZES, draw_grouped_table
from oracles import (
    assert_coefficients_match,
    build_coefficient_table,
    compute_cr2_table,
    get_estimates,
)
from plainfit.estimators.covariance import cluster_robust
from support import analyze_and_narrate, analyze_formula, get_conclusion, get_slope_interval

FORMULA = "y ~ x + z"
BY_STORE = {"dataset": {"id": "store"}, "variants": ["raw"]}
INTERVAL = ["estimate", "ci_low", "ci_high"]


def compute_ols_cr2(frame: pd.DataFrame, formula: str = FORMULA, confidence: float = 0.95):
    fitted = smf.ols(formula, frame).fit()
    x = pd.DataFrame(fitted.model.exog, columns=fitted.params.index)
    return compute_cr2_table(x, fitted.params, fitted.resid, frame.store, confidence)


def test_oracle_equals_hc2_for_clusters_of_one_row() -> None:
    frame = draw_grouped_table(sizes=(1,) * 30)
    expected = smf.ols(FORMULA, frame).fit().HC2_se
    assert compute_ols_cr2(frame).std_error.to_dict() == approx(expected.to_dict())


@pytest.mark.parametrize(
    "sizes", [UNBALANCED_GROUP_SIZES, (15,) * 6, (1, 1, 2, 3, 30, 8, 8)], ids=str
)
def test_least_squares_matches_dense_formula(sizes: tuple[int, ...]) -> None:
    frame = draw_grouped_table(1, sizes)
    model = analyze_and_narrate(frame, FORMULA, confidence=0.9, **BY_STORE)
    expected = compute_ols_cr2(frame, confidence=0.9)
    assert_coefficients_match(model.get_variant("raw"), expected)
    classical = smf.ols(FORMULA, frame).fit().bse.to_dict()
    assert get_estimates(model.get_variant("raw"), "classical_std_error") == approx(classical)
    for effect in model.effects:
        interval = get_slope_interval(get_conclusion(model, effect.variable))
        assert interval == approx(expected.loc[effect.variable, INTERVAL].tolist())
        assert effect.std_error == approx(expected.std_error[effect.variable])


def test_within_matches_dense_formula_with_dummies() -> None:
    frame = draw_grouped_table(2, UNBALANCED_GROUP_SIZES)
    model = analyze_and_narrate(frame, FORMULA, panel=["store"], variants=["within"])
    expected = compute_ols_cr2(frame, FORMULA + " + store").loc[["x", "z"]]
    assert_coefficients_match(model.get_variant("within"), expected)
    conclusion = get_conclusion(model, "x")
    assert (conclusion.variant, conclusion.errors) == ("within", "cluster")
    assert get_slope_interval(conclusion) == approx(expected.loc["x", INTERVAL].tolist())
    effects = {effect.variable: (effect.estimate, effect.std_error) for effect in model.effects}
    assert effects["x"] == approx((expected.estimate.x, expected.std_error.x))


@pytest.mark.parametrize("family", ["logistic", "poisson"])
def test_glm_matches_dense_formula_on_working_scale(family: str) -> None:
    frame = draw_grouped_table(3, UNBALANCED_GROUP_SIZES)
    frame["y"] = (frame.y > 0) * 1 if family == "logistic" else np.exp(frame.y / 2).round()
    distribution = families.Binomial() if family == "logistic" else families.Poisson()
    fitted = smf.glm(FORMULA, frame, family=distribution).fit(tol=1e-12)
    x = pd.DataFrame(fitted.model.exog, columns=fitted.params.index)
    x = x.mul(np.sqrt(distribution.variance(fitted.mu)), axis=0)
    expected = compute_cr2_table(x, fitted.params, fitted.resid_pearson, frame.store)
    assert_coefficients_match(
        analyze_formula(frame, FORMULA, family=family, **BY_STORE).get_variant("raw"),
        expected,
        1e-6,
    )


def test_explicit_cluster_keeps_cr1_in_tables_and_concludes_with_cr2() -> None:
    frame = draw_grouped_table(4, UNBALANCED_GROUP_SIZES)
    model = analyze_and_narrate(frame, FORMULA, errors={"cluster": "store"}, variants=["raw"])
    options = {"cov_type": "cluster", "cov_kwds": {"groups": frame.store.factorize()[0]}}
    assert_coefficients_match(
        model.get_variant("raw"),
        build_coefficient_table(smf.ols(FORMULA, frame).fit(use_t=True, **options)),
    )
    expected = compute_ols_cr2(frame).loc["x", INTERVAL].tolist()
    assert get_slope_interval(get_conclusion(model, "x")) == approx(expected)


def test_many_clusters_use_cr1(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(cluster_robust, "MAX_CLUSTERS", 10)
    frame = draw_grouped_table(5)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": frame.store.factorize()[0]}}
    expected = build_coefficient_table(smf.ols(FORMULA, frame).fit(use_t=True, **options))
    assert_coefficients_match(
        analyze_formula(frame, FORMULA, **BY_STORE).get_variant("raw"), expected
    )


@pytest.mark.parametrize("is_numeric", [False, True])
def test_row_with_missing_id_is_singleton_cluster(is_numeric: bool) -> None:
    frame = draw_grouped_table(6, UNBALANCED_GROUP_SIZES)
    is_missing = frame.index % 7 == 0
    ids = pd.Series(frame.store.factorize()[0]) if is_numeric else frame.store
    model = analyze_formula(frame.assign(store=ids.mask(is_missing)), FORMULA, **BY_STORE)
    filled = frame.assign(store=frame.store.mask(is_missing, frame.index.astype(str)))
    assert (model.rows_used, model.missing) == (len(frame), {})
    assert model.errors.clusters == filled.store.nunique()
    assert_coefficients_match(model.get_variant("raw"), compute_ols_cr2(filled))


def test_id_without_repeats_gives_default_errors() -> None:
    frame = draw_grouped_table(7, (1,) * 80)
    model = analyze_formula(frame, FORMULA, **BY_STORE)
    assert model.errors.cluster is None
    assert_coefficients_match(
        model.get_variant("raw"), build_coefficient_table(smf.ols(FORMULA, frame).fit())
    )


def test_level_confined_to_one_cluster_is_not_a_finding() -> None:
    """The contrast equals one store's random error, and the true effect of `pilot` is zero."""
    finding_count = 0
    for seed in range(20):
        frame = draw_grouped_table(seed, (20,) * 12)
        frame["pilot"] = np.where(frame.store == "store 00", "yes", "no")
        model = analyze_and_narrate(frame, "y ~ x + pilot", **BY_STORE)
        finding_count += get_conclusion(model, "pilot").verdict == "clear"
    # At a true rate of 5%, more than 3 of 20 has probability 1.6%.
    assert finding_count <= 3
