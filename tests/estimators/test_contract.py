"""What every registered family, estimator and covariance estimator must satisfy.

The data and the applicable tests follow from each entry's declarations, so a new entry needs no
new test here.
"""

import pickle
from functools import cache
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from plainfit.analysis.datasets import load_model_frame, read_model_columns
from plainfit.config.schema import Errors
from plainfit.core.problems import ConfigError
from plainfit.estimators.covariance.error_plan import plan_explicit_errors
from plainfit.estimators.covariance.registry import COVARIANCE_ESTIMATORS
from plainfit.estimators.fitted_model import ClosedFormFit, EvaluatedBlock, FittedModel, SerialFit
from plainfit.estimators.registry import ESTIMATORS
from plainfit.estimators.stored_model import StoredModel
from plainfit.estimators.variant_fits import add_covariances, fit_model
from plainfit.methods.families import FAMILIES
from support import analyze_and_narrate, analyze_formula, build_analysis, get_conclusion

ROW_COUNT = 600
FORMULA = "y ~ x + z + g"
ERROR_OPTIONS = {"cluster": {"cluster": "c"}, "hac": {"hac": 2}}
for_each_family = pytest.mark.parametrize("family", FAMILIES)


def draw_table(family: str) -> pd.DataFrame:
    """`y` rises with `x`, and is independent of the other columns."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=ROW_COUNT)
    latent = x + rng.logistic(size=ROW_COUNT)
    outcomes = {
        "number": 20 + latent,
        "amount": np.exp(x / 2) * rng.gamma(3, 10, ROW_COUNT),
        "share": 1 / (1 + np.exp(-latent)),
        "count": rng.poisson(np.exp(1 + x / 2) * rng.gamma(3, 1 / 3, ROW_COUNT)),
        "two_levels": np.digitize(latent, [0]),
        "ordered": np.digitize(latent, [-1, 1]),
        "unordered": np.digitize(latent, [-1, 1]),
    }
    return pd.DataFrame(
        {
            "y": outcomes[FAMILIES[family].outcome],
            "x": x,
            "z": rng.uniform(1, 4, ROW_COUNT),
            "g": rng.choice(list("abc"), ROW_COUNT),
            "c": rng.integers(0, 100, ROW_COUNT),
        }
    )


@cache
def fit_family(family: str, errors: str = "HC0") -> FittedModel:
    table = draw_table(family)
    keys = {"formula": FORMULA, "family": family, "errors": ERROR_OPTIONS.get(errors, errors)}
    config = build_analysis(table, {"m": keys | {"variants": ["raw"]}}).loaded.config
    frame = load_model_frame(config, "m", read_model_columns(config, "d", table))
    return add_covariances(fit_model(frame), plan_explicit_errors(frame)).base


def estimate_coefficients(table: pd.DataFrame, family: str, formula: str = FORMULA, **keys):
    """Return each estimable term's (estimate, standard error)."""
    raw = analyze_formula(table, formula, family=family, variants=["raw"], **keys).variants[0]
    return {c.term: (c.estimate, c.std_error) for c in raw.coefficients if c.estimate is not None}


def assert_same_coefficients(actual: dict, expected: dict) -> None:
    assert list(actual) == list(expected)
    np.testing.assert_allclose(list(actual.values()), list(expected.values()), rtol=1e-5)


def test_registries_match_their_declarations():
    assert {family.estimator for family in FAMILIES.values()} == set(ESTIMATORS)
    assert set(get_args(Errors.model_fields["kind"].annotation)) == set(COVARIANCE_ESTIMATORS)


@for_each_family
def test_fit_implements_the_protocols(family):
    fit = fit_family(family)
    rows = fit.evaluate_block(fit.frame.subsample)
    for protocol, instance in ((FittedModel, fit), (EvaluatedBlock, rows)):
        members = [name for name in vars(protocol) if not name.startswith("_")]
        assert members and [name for name in members if not hasattr(instance, name)] == []
    assert isinstance(fit, ClosedFormFit) or not fit.capabilities.has_closed_form
    assert isinstance(fit, SerialFit) or not fit.capabilities.has_serial_filter


@for_each_family
def test_statistics_match_capabilities(family):
    fit = fit_family(family)
    capabilities = fit.capabilities
    assert ("aic" in fit.statistics) == capabilities.has_likelihood
    assert ("r_squared" in fit.statistics) == capabilities.has_r_squared
    assert ("pseudo_r_squared" in fit.statistics) != capabilities.has_r_squared
    is_quasi = capabilities.has_quasi_likelihood
    assert ("dispersion" in fit.statistics) == (capabilities.has_fixed_dispersion or is_quasi)
    has_t_tests = capabilities.has_residual_variance or is_quasi
    assert np.isfinite(fit.classical_covariance.df) == has_t_tests


@for_each_family
def test_scores_sum_to_zero_and_information_to_identity(family):
    fit = fit_family(family)
    rows = fit.evaluate_block(fit.frame.subsample)
    np.testing.assert_allclose(rows.compute_whitened_scores().sum(axis=1), 0, atol=1e-5)
    information = rows.compute_group_information(np.arange(ROW_COUNT) % 7, 7).sum(axis=0)
    np.testing.assert_allclose(information, np.eye(fit.estimated_count), atol=1e-5)


@for_each_family
def test_pickled_fit_evaluates_part_of_the_rows(family):
    fit, indices = fit_family(family), slice(100, 400)
    block = fit.frame.subsample
    rows = pickle.loads(pickle.dumps(fit)).evaluate_block(block.take(indices))
    expected = fit.evaluate_block(block).compute_whitened_scores()[:, indices]
    np.testing.assert_allclose(rows.compute_whitened_scores(), expected, atol=1e-12)


@for_each_family
@pytest.mark.parametrize("errors", COVARIANCE_ESTIMATORS)
def test_covariance_is_near_classical_or_refused_by_name(family, errors):
    try:
        fit = fit_family(family, errors)
    except ConfigError as error:
        assert f"`errors: {errors}`" in str(error)
        return
    # The rows are independent, and only a Poisson model's variance function is wrong for them.
    is_misspecified = errors != "classical" and fit.capabilities.has_fixed_dispersion
    dispersion = fit.statistics["dispersion"] if is_misspecified else 1
    variances = fit.classical_covariance.matrix.diagonal() * dispersion
    assert fit.table_covariance.kind == errors
    ratios = np.sqrt(fit.table_covariance.matrix.diagonal() / variances)
    assert ratios.mean() == pytest.approx(1, abs=0.2)


@for_each_family
def test_stored_model_reproduces_the_fit(family):
    fit = fit_family(family)
    model = analyze_formula(draw_table(family), FORMULA, family=family, errors="HC0")
    stored, block = StoredModel.from_result(model, model.variants[0].stored), fit.frame.subsample
    np.testing.assert_allclose(
        stored.compute_linear_predictor(stored.build_columns(block), block),
        fit.evaluate_block(block).linear_predictor,
        atol=1e-6,
    )
    size = fit.coefficients.size
    expected = fit.table_covariance.matrix[:size, :size]
    np.testing.assert_allclose(stored.covariance, expected, atol=1e-7)


@for_each_family
def test_row_order_and_aliased_column_do_not_change_estimates(family):
    table = draw_table(family)
    shuffled = table.sample(frac=1, random_state=1).assign(copy=lambda rows: 2 * rows["z"])
    assert_same_coefficients(
        estimate_coefficients(shuffled, family, f"{FORMULA} + copy"),
        estimate_coefficients(table, family),
    )


@for_each_family
def test_frequencies_equal_repeated_rows(family):
    table = draw_table(family).drop(columns="c").assign(n=np.arange(ROW_COUNT) % 3 + 1)
    repeated = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    assert_same_coefficients(
        estimate_coefficients(table, family, frequency="n", errors="HC0"),
        estimate_coefficients(repeated, family, errors="HC0"),
    )


@for_each_family
def test_conclusions_find_only_the_true_effect(family):
    model = analyze_and_narrate(
        draw_table(family), FORMULA, family=family, with_plots=True, confidence=0.9999
    )
    assert [c.variable for c in model.conclusions if c.on_summary] == ["x"]
    conclusion = get_conclusion(model, "x")
    assert conclusion.ci_low < conclusion.estimate < conclusion.ci_high
    # A multinomial model may report the lowest level, whose probability falls.
    assert (conclusion.estimate > 0) != (conclusion.outcome_levels == ("0",))
