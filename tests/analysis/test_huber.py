"""Huber's M-estimator, against statsmodels, and what the report says about it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from oracles import draw_random_case, get_estimates
from plainfit.analysis.variants import huber as huber_variant
from plainfit.estimators import huber
from support import analyze_and_narrate, analyze_formula, assert_contains_in_order


def draw_line(row_count: int = 40, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x = np.linspace(-2, 2, row_count)
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=row_count)})


def fit_reference(y: pd.Series, x: pd.DataFrame) -> sm.robust.robust_linear_model.RLMResults:
    return sm.RLM(y, x, sm.robust.norms.HuberT(1.345)).fit(maxiter=500, tol=1e-12, conv="coefs")


@pytest.mark.parametrize("seed", range(3))
def test_estimates_and_classical_errors_match_statsmodels(seed: int) -> None:
    case = draw_random_case(seed, weighted=seed == 1, row_count=120)
    keys = case.model_config | {"errors": "classical", "variants": ["huber"]}
    variant = analyze_formula(case.frame, case.formula, **keys).get_variant("huber")
    roots = np.sqrt(case.weights)
    expected = fit_reference(case.y * roots, case.build_design().mul(roots, axis=0))
    assert get_estimates(variant) == approx(expected.params.to_dict(), rel=1e-3)
    assert get_estimates(variant, "std_error") == approx(expected.bse.to_dict(), rel=1e-3)


def test_streamed_frequencies_match_expanded_table() -> None:
    frame = draw_line(200).assign(n=np.arange(200) + 20)
    expanded = frame.loc[frame.index.repeat(frame.n)]
    variant = analyze_formula(frame, "y ~ x", frequency="n", variants=["huber"]).variants[1]
    expected = fit_reference(expanded.y, sm.add_constant(expanded[["x"]])).params
    assert list(get_estimates(variant).values()) == approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("x", "y", "sentence", "finding"),
    [
        (2, -60, "disagrees with “As measured” on the estimate for x", "changes the result for x"),
        (2, 8, "It agrees with", "reaches similar estimates"),
        (500, 0, "Row 40 sways this fit too", "also sways a fit"),
    ],
)
def test_influential_row_adds_variant(x: float, y: float, sentence: str, finding: str) -> None:
    frame = draw_line()
    frame.loc[39] = x, y
    model = analyze_and_narrate(frame, "y ~ x", variants=["raw"])
    assert_contains_in_order(model.get_variant("huber").sentences[0].text, "less weight", sentence)
    assert finding in next(f.message for f in model.findings if f.code == "influential")


def test_estimate_that_moves_by_a_quarter_is_a_disagreement() -> None:
    frame = draw_line(200)
    frame.loc[199, "y"] = 40
    model = analyze_and_narrate(frame, "y ~ x", variants=["raw"])
    raw, robust = (variant.get_coefficient("x").estimate for variant in model.variants)
    assert 0.75 < robust / raw < 0.83
    assert "disagrees" in model.variants[1].sentences[0].text


def test_variant_is_absent_without_influential_row() -> None:
    assert "huber" not in [v.name for v in analyze_formula(draw_line(), "y ~ x").variants]


def test_mostly_zero_outcome_is_skipped() -> None:
    frame = draw_line(100)
    frame["y"] *= frame.index % 10 == 0
    assert "no scale" in analyze_formula(frame, "y ~ x", variants=["huber"]).variants[1].reason


@pytest.mark.parametrize(
    ("module", "limit", "reason"),
    [
        (huber, "MAX_ITERATIONS", "did not converge"),
        (huber, "MAX_ROWS", "limited to 2 rows"),
        (huber_variant, "MAX_AUTOMATIC_OPERATIONS", "only if `variants` names it"),
    ],
)
def test_limit_skips_variant(module, limit: str, reason: str, monkeypatch) -> None:
    monkeypatch.setattr(module, limit, 2)
    frame = draw_line()
    frame.loc[39, "y"] = -60
    assert reason in analyze_formula(frame, "y ~ x", variants=["raw"]).variants[1].reason


@pytest.mark.simulation
@pytest.mark.parametrize("noise", ["heavy_tailed", "heteroskedastic", "clustered"])
def test_ranges_cover_true_slope(noise: str) -> None:
    rng, covered = np.random.default_rng(0), []
    unit = np.arange(150) // 5
    for _ in range(400):
        x, errors = rng.normal(size=150), rng.standard_t(3, 150)
        if noise == "heteroskedastic":
            errors *= np.exp(x / 2)
        if noise == "clustered":
            x, errors = x + rng.normal(size=30)[unit], errors + 2 * rng.normal(size=30)[unit]
        frame = pd.DataFrame({"x": x, "y": x + errors, "unit": unit})
        dataset = {"id": "unit"} if noise == "clustered" else {}
        model = analyze_formula(frame, "y ~ x", dataset=dataset, variants=["huber"])
        row = model.get_variant("huber").get_coefficient("x")
        covered.append(row.ci_low < 1 < row.ci_high)
    assert 0.92 < np.mean(covered) < 0.98
