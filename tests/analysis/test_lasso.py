"""The lasso, against its optimality conditions and a direct cross-validation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from oracles import draw_random_case, get_estimates
from plainfit.analysis.variants import lasso
from support import analyze_and_narrate, analyze_formula, assert_contains_in_order


def draw_sparse_table(row_count: int = 80) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=["x", "u", "v"])
    return frame.assign(y=2 * frame.x + rng.normal(size=row_count), unit=np.arange(row_count) % 4)


@pytest.mark.parametrize("seed", range(4))
def test_fixed_penalty_satisfies_optimality_conditions(seed: int) -> None:
    case = draw_random_case(seed, weighted=seed % 2 == 1, row_count=120)
    penalty = 0.05 * case.compute_sd(case.y)
    model = analyze_formula(
        case.frame,
        case.formula,
        variants=["lasso"],
        lasso={"penalty": penalty},
        **case.model_config,
    )
    estimates, x = pd.Series(get_estimates(model.get_variant("lasso"))), case.build_design()
    residuals = (case.y - x @ estimates) * case.weights / case.weights.sum()
    assert residuals.sum() == approx(0, abs=1e-9)
    for term in x.columns.drop("Intercept"):
        gradient = x[term] @ residuals / case.compute_sd(x[term])
        if estimates[term]:
            assert gradient == approx(penalty * np.sign(estimates[term]))
        else:
            assert abs(gradient) <= penalty


def test_penalty_minimizes_error_on_held_out_groups() -> None:
    frame = draw_sparse_table()
    model = analyze_formula(frame, "y ~ x + u + v", dataset={"id": "unit"}, variants=["lasso"])
    variant, x = model.get_variant("lasso"), frame[["x", "u", "v"]]
    z = sm.add_constant((x - x.mean()) / x.std())

    def compute_loss(penalty: float) -> float:
        loss = 0.0
        for _, test in frame.groupby("unit"):
            training = sm.OLS(frame.y.drop(test.index), z.drop(test.index))
            fit = training.fit_regularized(alpha=penalty * np.array([0, 1, 1, 1]))
            loss += ((test.y - z.loc[test.index] @ fit.params) ** 2).sum()
        return loss

    penalty = variant.settings["penalty"]
    assert variant.validation == "groups"
    assert compute_loss(penalty) < min(compute_loss(penalty * ratio) for ratio in (0.5, 2))


@pytest.mark.parametrize(
    ("dataset", "expected"), [({}, "held-out cases"), ({"time": "t"}, "later periods")]
)
def test_sentence_names_the_folds(dataset: dict, expected: str) -> None:
    frame = draw_sparse_table().assign(t=range(80))
    model = analyze_and_narrate(frame, "y ~ x + u", dataset=dataset, variants=["lasso"])
    assert expected in model.get_variant("lasso").sentences[0].text


def test_sentence_names_zero_estimates() -> None:
    model = analyze_and_narrate(
        draw_sparse_table(), "y ~ x + u + v", variants=["lasso"], lasso={"penalty": 0.5}
    )
    text = model.get_variant("lasso").sentences[0].text
    assert_contains_in_order(text, "fixed at 0.500", "zero for u and v", "keeps its direction")


def test_dominant_predictor_does_not_zero_a_clear_one() -> None:
    frame = draw_sparse_table().eval("y = y + 100000 * u")
    model = analyze_formula(frame, "y ~ x + u", variants=["lasso"])
    assert get_estimates(model.get_variant("lasso"))["x"] == approx(2, abs=0.4)


def test_wide_model_needs_fixed_penalty(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(lasso, "MAX_CROSS_VALIDATED_SLOPES", 2)
    model = analyze_formula(draw_sparse_table(), "y ~ x + u + v", variants=["lasso"])
    assert "over 2 slopes" in model.variants[-1].reason
