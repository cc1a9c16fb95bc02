"""Every variant, family and covariance matches statsmodels on explicitly transformed data."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from oracles import (
    ModelCase,
    assert_coefficients_match,
    build_coefficient_table,
    draw_random_case,
    fit_reference_least_squares,
    fit_reference_likelihood,
)
from plainfit.methods.families import FAMILIES
from support import analyze_formula, select_quick_cases

ERRORS = ["classical", "HC0", "HC1", "HC2", "HC3", {"cluster": "c"}, {"hac": 3}, {"hac": 20}]
SHAPES = ["log_linear", "linear_log", "log_log", "quadratic"]


def build_unit_transforms(case: ModelCase) -> dict[str, tuple[Any, Any]]:
    """Return each variant's (predictor transform, outcome transform)."""

    def keep_values(values):
        return values

    def center_values(values):
        return values - case.compute_mean(values)

    def standardize_values(values):
        return center_values(values) / case.compute_sd(values)

    return {
        "raw": (keep_values, keep_values),
        "centered": (center_values, keep_values),
        "demeaned": (center_values, center_values),
        "scaled": (lambda values: values / case.compute_sd(values), keep_values),
        "z_predictors": (standardize_values, keep_values),
        "z_outcome": (keep_values, standardize_values),
        "standardized": (standardize_values, standardize_values),
        "two_sd": (lambda values: standardize_values(values) / 2, keep_values),
        "min_max": (
            lambda values: (values - values.min()) / (values.max() - values.min()),
            keep_values,
        ),
    }


def fit_case(case: ModelCase, errors: Any):
    return analyze_formula(
        case.frame, case.formula, dataset={"time": "t"}, errors=errors, **case.model_config
    )


def rescale_table(table: pd.DataFrame, factor: Any) -> pd.DataFrame:
    return (
        table[["estimate", "std_error", "ci_high"]]
        .mul(factor, axis=0)
        .assign(p_value=table.p_value)
    )


@pytest.mark.parametrize("seed", select_quick_cases(range(32), 3))
def test_linear_variants_match_statsmodels(seed: int) -> None:
    case, errors = draw_random_case(seed, weighted=seed // 8 % 2 == 1), ERRORS[seed % 8]
    model, x = fit_case(case, errors), case.build_design()
    expected_fits = {
        name: fit_reference_least_squares(
            case, case.build_design(transform_x), transform_y(case.y), errors
        )
        for name, (transform_x, transform_y) in build_unit_transforms(case).items()
    }
    for name in SHAPES:
        shaped = case.apply_shape(name)
        expected_fits[name] = fit_reference_least_squares(
            case, shaped.build_design(), shaped.y, errors
        )
    for name, expected in expected_fits.items():
        assert_coefficients_match(model.get_variant(name), build_coefficient_table(expected))
        assert model.get_variant(name).fit == approx(
            {
                "df_residual": expected.df_resid,
                "log_likelihood": expected.llf,
                "aic": expected.aic,
                "bic": expected.bic,
                "r_squared": expected.rsquared,
                "adj_r_squared": expected.rsquared_adj,
                "residual_se": np.sqrt(expected.scale),
                "f_statistic": float(expected.fvalue),
            },
            rel=1e-6,
        )
    betas = rescale_table(
        build_coefficient_table(expected_fits["raw"]),
        x.apply(case.compute_sd) / case.compute_sd(case.y),
    )
    assert_coefficients_match(model.get_variant("beta"), betas[1:])


@pytest.mark.parametrize("seed", range(4))
def test_original_scale_statistics_match_refits(seed: int) -> None:
    case = draw_random_case(seed, weighted=seed % 2 == 1, row_count=90)
    model, y, sqrt_weights = fit_case(case, "classical"), case.y, np.sqrt(case.weights)
    for name in ["raw", *SHAPES]:
        shaped = case if name == "raw" else case.apply_shape(name)
        x = shaped.build_design()
        expected = fit_reference_least_squares(case, x, shaped.y)
        held_out = []
        for i, row in enumerate(x.to_numpy()):
            is_training = np.arange(len(y)) != i
            design, response = (
                x.to_numpy()[is_training] * sqrt_weights[is_training, None],
                (shaped.y * sqrt_weights)[is_training],
            )
            held_out.append(row @ np.linalg.lstsq(design, response)[0])
        predictions = np.array([expected.fittedvalues, held_out])
        if shaped.log_outcome:
            predictions = np.exp(predictions) * case.compute_mean(np.exp(expected.resid))
        in_sample_mse, held_out_mse = (
            case.compute_mean((y - predicted) ** 2) for predicted in predictions
        )
        assert model.get_variant(name).original_scale == approx(
            {
                "r_squared": 1 - in_sample_mse / case.compute_mean((y - case.compute_mean(y)) ** 2),
                "rmse": np.sqrt(in_sample_mse),
                "loo_rmse": np.sqrt(held_out_mse),
                "aic": expected.aic + shaped.log_outcome * 2 * np.log(y).sum(),
            }
        )


def _list_family_error_pairs() -> list[tuple[str, Any]]:
    return [
        (name, errors)
        for name, family in FAMILIES.items()
        for errors in ERRORS[:7]
        if family.estimator == "maximum_likelihood"
        and (family.capabilities.has_leverage or errors not in ("HC2", "HC3"))
    ]


@pytest.mark.parametrize(
    ("seed", "combination"), select_quick_cases(enumerate(_list_family_error_pairs()), 3), ids=str
)
def test_likelihood_families_match_statsmodels(seed: int, combination: tuple[str, Any]) -> None:
    family, errors = combination
    case = draw_random_case(100 + seed, family, weighted=seed % 2 == 1)
    model, transforms = fit_case(case, errors), build_unit_transforms(case)
    variant_inputs = {
        name: (case, transforms[name][0])
        for name in ("raw", "centered", "scaled", "z_predictors", "two_sd", "min_max")
    }
    variant_inputs |= {
        name: (case.apply_shape(name), transforms["raw"][0]) for name in ("linear_log", "quadratic")
    }
    # statsmodels uses finite differences for ordinal models, which is slow and imprecise.
    is_ordinal = family == "ordinal"
    for name in list(variant_inputs)[seed % 4 :: 4] if is_ordinal else variant_inputs:
        shaped, transform_x = variant_inputs[name]
        expected, variant = (
            fit_reference_likelihood(case, shaped.build_design(transform_x), errors),
            model.get_variant(name),
        )
        assert_coefficients_match(variant, expected.table, 2e-3 if is_ordinal else 2e-6)
        assert variant.fit["log_likelihood"] == approx(expected.log_likelihood, rel=1e-9)
        assert variant.fit["aic"] == approx(
            2 * len(expected.parameters) - 2 * expected.log_likelihood
        )


@pytest.mark.parametrize(("family", "latent_variance"), [("logistic", np.pi**2 / 3), ("probit", 1)])
@pytest.mark.parametrize("weighted", [False, True])
def test_latent_scale_variants_and_statistics_match_reference(
    family: str, latent_variance: float, weighted: bool
) -> None:
    case = draw_random_case(7, family, weighted)
    model, x = fit_case(case, "classical"), case.build_design()
    z = case.build_design(build_unit_transforms(case)["z_predictors"][0])
    raw, standardized = fit_reference_likelihood(case, x), fit_reference_likelihood(case, z)
    latent_sd = np.sqrt(case.compute_sd(z @ standardized.parameters) ** 2 + latent_variance)
    assert_coefficients_match(
        model.get_variant("standardized"), rescale_table(standardized.table, 1 / latent_sd), 1e-6
    )
    betas = rescale_table(raw.table, x.apply(case.compute_sd) / np.sqrt(latent_variance))
    assert_coefficients_match(model.get_variant("beta"), betas[1:], 1e-6)

    probability, fit = raw.model.cdf(x.to_numpy() @ raw.parameters), model.get_variant("raw").fit
    event_scores, non_event_scores = (
        np.repeat(probability, case.weights * (case.y == side)) for side in (1, 0)
    )
    assert fit["auc"] == approx(
        stats.mannwhitneyu(event_scores, non_event_scores)[0]
        / len(event_scores)
        / len(non_event_scores)
    )
    assert fit["brier"] == approx(case.compute_mean((case.y - probability) ** 2))
    null = fit_reference_likelihood(case, x[["Intercept"]]).log_likelihood
    assert fit["pseudo_r_squared"] == approx(1 - raw.log_likelihood / null)
    assert fit["deviance"] == approx(-2 * raw.log_likelihood)


def test_poisson_deviance_and_dispersion_match_statsmodels() -> None:
    import statsmodels.api as sm

    case = draw_random_case(3, "poisson")
    x = case.build_design()
    expected = sm.GLM(case.y, x, sm.families.Poisson(), exposure=case.frame["e"]).fit(
        cov_type="HC0"
    )
    raw = analyze_formula(case.frame, case.formula, **case.model_config).get_variant("raw")
    # The counts are overdispersed, so `errors: auto` gives HC3.
    assert_coefficients_match(raw, fit_reference_likelihood(case, x, "HC3").table, 1e-5)
    explicit = analyze_formula(
        case.frame, case.formula, errors="HC0", **case.model_config
    ).get_variant("raw")
    assert_coefficients_match(explicit, build_coefficient_table(expected), 1e-5)
    assert raw.fit["deviance"] == approx(expected.deviance)
    assert raw.fit["dispersion"] == approx(expected.pearson_chi2 / expected.df_resid)
    null = fit_reference_likelihood(case, x[["Intercept"]]).log_likelihood
    assert raw.fit["pseudo_r_squared"] == approx(1 - expected.llf / null)


@pytest.mark.parametrize("family", ["linear", "logistic", "poisson", "multinomial"])
@pytest.mark.parametrize("right_side", ["x + z", "g + x", "x + g:z"])
def test_fit_without_intercept_matches_statsmodels(family: str, right_side: str) -> None:
    case = draw_random_case(5, family)
    frame = case.frame
    dummies = pd.get_dummies(frame["g"], dtype=float).rename(columns="g[{}]".format)
    x = {
        "x + z": frame[["x", "z"]],
        "g + x": dummies.assign(x=frame["x"]),
        "x + g:z": dummies.mul(frame["z"], axis=0).add_suffix(":z").assign(x=frame["x"]),
    }[right_side]
    model = analyze_formula(frame, f"y ~ {right_side} - 1", errors="classical", **case.model_config)
    assert model.get_variant("centered") is None
    if family != "linear":
        assert_coefficients_match(
            model.get_variant("raw"), fit_reference_likelihood(case, x).table, 1e-6
        )
        return
    expected = fit_reference_least_squares(case, x, case.y)
    assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(expected))
    explained, fit = 1 - expected.ssr / (case.y @ case.y), model.get_variant("raw").fit
    assert fit["r_squared"] == approx(explained)
    assert fit["f_statistic"] == approx(
        explained / x.shape[1] / (1 - explained) * expected.df_resid
    )
