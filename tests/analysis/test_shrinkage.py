"""Ridge, principal components and the conjugate posterior, against direct solutions."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from oracles import ModelCase, assert_coefficients_match, draw_random_case, get_estimates
from support import analyze_formula


class StandardizedDesign:
    def __init__(self, case: ModelCase) -> None:
        x, self.case = case.build_design().drop(columns="Intercept"), case
        self.means, self.sds = x.apply(case.compute_mean), x.apply(case.compute_sd)
        sqrt_weights = np.sqrt(case.weights / case.weights.mean())
        self.x = ((x - self.means) / self.sds).to_numpy() * sqrt_weights[:, None]
        self.y = (case.y - case.compute_mean(case.y)) * sqrt_weights

    def build_ridge_solver(self, penalty: float) -> np.ndarray:
        """Return the matrix that maps the outcome to the coefficients."""
        return np.linalg.solve(self.x.T @ self.x + penalty * np.eye(self.x.shape[1]), self.x.T)

    def build_pcr_solver(self, count: int) -> np.ndarray:
        leading = np.linalg.eigh(self.x.T @ self.x)[1][:, -count:]
        return leading @ np.linalg.pinv(self.x @ leading)

    def compute_gcv(self, solver: np.ndarray) -> float:
        residuals = self.y - self.x @ (solver @ self.y)
        return residuals @ residuals / (len(residuals) - 1 - np.trace(solver @ self.x)) ** 2

    def build_table(self, solver: np.ndarray) -> pd.DataFrame:
        slopes = solver @ self.y / self.sds
        intercept = pd.Series(
            {"Intercept": self.case.compute_mean(self.case.y) - slopes @ self.means}
        )
        return pd.concat([intercept, slopes]).to_frame("estimate")


@pytest.fixture(params=range(6))
def case(request: pytest.FixtureRequest) -> ModelCase:
    return draw_random_case(request.param, weighted=request.param % 2 == 1, row_count=120)


def test_fixed_settings_match_direct_solution(case: ModelCase) -> None:
    options = {"ridge": {"penalty": 7}, "pcr": {"components": 2}}
    model = analyze_formula(
        case.frame, case.formula, variants=["ridge", "pcr"], **options, **case.model_config
    )
    design = StandardizedDesign(case)
    assert_coefficients_match(
        model.get_variant("ridge"), design.build_table(design.build_ridge_solver(7))
    )
    assert_coefficients_match(
        model.get_variant("pcr"), design.build_table(design.build_pcr_solver(2))
    )
    assert set(get_estimates(model.get_variant("ridge"), "p_value").values()) == {None}


def test_selected_setting_minimizes_gcv(case: ModelCase) -> None:
    model, design = (
        analyze_formula(case.frame, case.formula, variants="all", **case.model_config),
        StandardizedDesign(case),
    )
    penalty = model.get_variant("ridge").settings["penalty"]
    best = min(
        design.compute_gcv(design.build_ridge_solver(candidate))
        for candidate in np.geomspace(1e-4, 1e5, 300)
    )
    assert design.compute_gcv(design.build_ridge_solver(penalty)) <= best * (1 + 1e-9)
    assert_coefficients_match(
        model.get_variant("ridge"), design.build_table(design.build_ridge_solver(penalty))
    )
    count = min(
        range(1, design.x.shape[1] + 1),
        key=lambda count: design.compute_gcv(design.build_pcr_solver(count)),
    )
    assert model.get_variant("pcr").settings["components"] == count
    assert_coefficients_match(
        model.get_variant("pcr"), design.build_table(design.build_pcr_solver(count))
    )


def test_posterior_matches_conjugate_formula(case: ModelCase) -> None:
    bayes = analyze_formula(
        case.frame, case.formula, variants=["bayes"], **case.model_config
    ).get_variant("bayes")
    design, precision, row_count = StandardizedDesign(case), 2.5**-2, len(case.frame)
    slopes = design.build_ridge_solver(precision) @ design.y
    variance = (design.y @ design.y - slopes @ design.x.T @ design.y) / (row_count - 1)
    unscaled_covariance = np.linalg.inv(
        design.x.T @ design.x + precision * np.eye(len(slopes))
    ) / np.outer(design.sds, design.sds)
    errors = np.sqrt(
        variance
        * np.r_[
            1 / row_count + design.means @ unscaled_covariance @ design.means,
            unscaled_covariance.diagonal(),
        ]
    )
    expected = design.build_table(design.build_ridge_solver(precision))
    expected["ci_low"] = expected.estimate - stats.t.ppf(0.975, row_count - 1) * errors
    expected["probability_of_direction"] = stats.t.cdf(
        abs(expected.estimate) / errors, row_count - 1
    )
    assert_coefficients_match(bayes, expected)
    assert not bayes.prior_dominates


def test_prior_dominates_nearly_exact_fit() -> None:
    frame = pd.DataFrame({"x": range(12), "y": np.arange(12) + np.tile([0.01, -0.01], 6)})
    assert analyze_formula(frame, "y ~ x", variants=["bayes"]).get_variant("bayes").prior_dominates


def test_aliased_column_leaves_estimates_unchanged() -> None:
    frame = draw_random_case(1).frame.eval("total = x + u")
    models = (
        analyze_formula(frame, f"y ~ x + u {extra_term} + z", variants="all")
        for extra_term in ("+ total", "")
    )
    aliased, baseline = models
    for name in ("ridge", "pcr", "bayes"):
        assert get_estimates(aliased.get_variant(name)) == approx(
            get_estimates(baseline.get_variant(name)) | {"total": None}
        )
