"""Separated data: Firth's fit if the family supports it, otherwise an error with the cause."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize

from oracles import draw_random_case, get_estimates
from plainfit.estimators.solvers import separation
from support import (
    analyze_formula,
    assert_contains_in_order,
    get_check,
    get_failure_message,
    get_raised_codes,
)

FAMILIES = {
    "logistic": sm.families.Binomial(),
    "probit": sm.families.Binomial(sm.families.links.Probit()),
    "poisson": sm.families.Poisson(),
}


def fit_firth_numerically(family: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = sm.GLM(y, x, FAMILIES[family])

    def compute_loss(b: np.ndarray) -> float:
        information = -model.hessian(b, observed=False)
        return -model.loglike(b) - np.linalg.slogdet(information)[1] / 2

    return optimize.minimize(compute_loss, np.zeros(x.shape[1]), jac="3-point", tol=1e-9).x


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("exact_curvature", [True, False])
def test_quasi_separation_uses_firth_estimates(
    family: str, exact_curvature: bool, monkeypatch
) -> None:
    if not exact_curvature:
        monkeypatch.setattr(separation, "MAX_EXACT_CURVATURE_OPERATIONS", 0)
    frame = draw_random_case(0, family, row_count=120).frame.assign(plan="basic")
    frame.loc[:7, ["plan", "y"]] = "gold", int(family != "poisson")
    model = analyze_formula(frame, "y ~ u + plan", family=family)
    x = np.column_stack([np.ones(120), frame.u, frame.plan == "gold"])
    raw = model.get_variant("raw")
    assert list(get_estimates(raw).values()) == approx(
        fit_firth_numerically(family, x, frame.y), abs=1e-5
    )
    assert raw.separated and raw.get_coefficient("plan[gold]").std_error > 0.6
    separation_check = get_check(model, "separation")
    assert (separation_check.variables, separation_check.levels) == (("plan",), (("plan", "gold"),))
    assert separation_check.figures == {"plan[gold]": -8 if family == "poisson" else 8}
    assert (
        model.get_variable_effect("plan").withheld,
        model.get_variable_effect("u").withheld,
    ) == ("separated", None)


def test_firth_adds_half_to_each_contingency_cell() -> None:
    frame = pd.DataFrame({"g": np.repeat([0, 0, 1], [30, 10, 8]), "y": np.repeat([0, 1], [30, 18])})
    expected = {"Intercept": np.log(10.5 / 30.5), "g": np.log(8.5 / 0.5 * 30.5 / 10.5)}
    assert get_estimates(analyze_formula(frame, "y ~ g").get_variant("raw")) == approx(expected)


@pytest.mark.filterwarnings("ignore:overflow:RuntimeWarning:statsmodels")
@pytest.mark.parametrize("row_count", [30, 3_000])
def test_separation_is_detected_only_without_overlap(row_count: int) -> None:
    frame = pd.DataFrame({"x": np.linspace(-1, 1, row_count)}).eval("y = x > 0")
    assert get_check(analyze_formula(frame, "y ~ x"), "separation").variables == ("x",)
    frame.loc[row_count // 2 + 1, "y"] = False
    model = analyze_formula(frame, "y ~ x", variants=["raw"])
    expected = sm.Logit(frame.y, sm.add_constant(frame.x)).fit(disp=0, maxiter=100)
    assert "separation" not in get_raised_codes(model)
    assert model.get_variant("raw").get_coefficient("x").estimate == approx(
        expected.params["x"], rel=1e-5
    )


@pytest.mark.parametrize(
    ("family", "max_outcome", "message"),
    [
        ("multinomial", 1, "no row where g is b has y 2"),
        ("ordinal", 0, "every row where g is b has y 0"),
        ("negative_binomial", 0, "every row where g is b has y 0"),
    ],
)
def test_convergence_error_names_empty_cell(family: str, max_outcome: int, message: str) -> None:
    frame = draw_random_case(0, family).frame
    frame["y"] = frame.y.mask(frame.g == "b", frame.y.clip(upper=max_outcome))
    error = get_failure_message(frame, "y ~ x + g", family=family)
    assert_contains_in_order(
        error, "the fit did not converge", "estimates grow without end", message
    )


def test_ordinal_fit_converges_with_empty_cell() -> None:
    frame = draw_random_case(0, "ordinal").frame
    analyze_formula(frame[(frame.g != "b") | (frame.y < 2)], "y ~ x + g", family="ordinal")


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_separation_by_numeric_predictor_fails(family: str) -> None:
    frame = draw_random_case(0).frame.eval("y = floor(z)")
    assert "z can rule out some outcomes exactly" in get_failure_message(
        frame, "y ~ z", family=family
    )


@pytest.mark.parametrize("seed", range(12))
def test_negative_binomial_fails_only_without_overdispersion(seed: int) -> None:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=300)})
    frame["y"] = rng.poisson(np.exp(seed % 4 * 2 - 1 + frame.x / 2))
    mean = sm.Poisson(frame.y, sm.add_constant(frame.x)).fit(disp=0).predict()
    # The slope of the likelihood in 1 / theta, at the Poisson model.
    if ((frame.y - mean) ** 2 - frame.y).sum() > 0:
        analyze_formula(frame, "y ~ x", family="negative_binomial")
    else:
        assert "use family: poisson" in get_failure_message(
            frame, "y ~ x", family="negative_binomial"
        )


def test_unbounded_contrasts_are_withheld() -> None:
    # Every row in b and c has the event, so the contrast between b and c is unbounded too.
    frame = draw_random_case(0, "logistic", row_count=200).frame
    frame["k"] = np.repeat(list("abc"), [140, 30, 30])
    frame.loc[frame.k != "a", "y"] = 1
    model = analyze_formula(frame, "y ~ u + k", family="logistic")
    assert (model.get_variable_effect("k").withheld, model.get_variable_effect("u").withheld) == (
        "separated",
        None,
    )
    # Under complete separation, no rows remain to estimate any effect.
    model = analyze_formula(frame.eval("y = k == 'a'"), "y ~ u + k")
    assert {effect.withheld for effect in model.variable_effects} == {"separated"}
