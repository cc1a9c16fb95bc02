"""Accuracy on left-out groups and later times, against refits; and prediction intervals."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from dependent_tables import (
    UNBALANCED_GROUP_SIZES,
    draw_grouped_table,
    draw_independent_table,
    draw_series_table,
)
from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import analyze_formula, build_analysis, run_analysis

FORMULA = "y ~ x + z"
Splits = Iterator[tuple[pd.DataFrame, pd.DataFrame]]


def split_by_store(frame: pd.DataFrame) -> Splits:
    for _, test in frame.groupby("store"):
        yield frame.drop(test.index), test


def split_forward(frame: pd.DataFrame) -> Splits:
    """Each of the last five tenths of the rows is predicted from all earlier rows."""
    size = len(frame) // 10
    for start in range(5 * size, len(frame), size):
        yield frame[:start], frame[start : start + size]


def compute_refit_residuals(splits: Splits, formula: str, estimator: Any = smf.ols) -> pd.Series:
    options = {} if estimator == smf.ols else {"disp": 0}
    return pd.concat(
        test.y - estimator(formula, training).fit(**options).predict(test)
        for training, test in splits
    )


def compute_rmse(residuals: pd.Series) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


VALIDATIONS = [
    ("groups", draw_grouped_table(1, UNBALANCED_GROUP_SIZES), {"id": "store"}, split_by_store),
    ("forward", draw_series_table(1, trend=2), {"time": "date"}, split_forward),
]


@pytest.mark.parametrize(("kind", "frame", "dataset", "split"), VALIDATIONS)
def test_least_squares_accuracy_equals_refits(kind: str, frame, dataset: dict, split) -> None:
    accuracy = analyze_formula(frame, FORMULA, dataset=dataset, variants=["raw"]).accuracy
    expected = [compute_rmse(compute_refit_residuals(split(frame), f)) for f in (FORMULA, "y ~ 1")]
    assert accuracy.validation == kind
    assert [accuracy.model, accuracy.naive] == approx(expected, rel=1e-5)


@pytest.mark.parametrize(("kind", "frame", "dataset", "split"), VALIDATIONS)
def test_poisson_accuracy_approximates_refits(kind: str, frame, dataset: dict, split) -> None:
    frame = frame.assign(y=np.random.default_rng(0).poisson(np.exp(1 + frame.y / 4)))
    model = analyze_formula(frame, FORMULA, dataset=dataset, family="poisson", variants=["raw"])
    residuals = compute_refit_residuals(split(frame), FORMULA, smf.poisson)
    in_sample = (frame.y - smf.poisson(FORMULA, frame).fit(disp=0).predict())[residuals.index]
    optimism = compute_rmse(residuals) - compute_rmse(in_sample)
    # One Newton step approximates each refit.
    assert model.accuracy.model == approx(compute_rmse(residuals), abs=optimism / 3)
    naive = compute_rmse(compute_refit_residuals(split(frame), "y ~ 1"))
    assert (model.accuracy.validation, model.accuracy.naive) == (kind, approx(naive))


def test_shapes_are_scored_on_left_out_groups() -> None:
    frame = draw_grouped_table(2, UNBALANCED_GROUP_SIZES)
    model = analyze_formula(frame, FORMULA, dataset={"id": "store"}, variants=["quadratic"])
    formulas = {"raw": FORMULA, "quadratic": FORMULA + " + I(x**2) + I(z**2)"}
    expected = {
        name: compute_rmse(compute_refit_residuals(split_by_store(frame), formula))
        for name, formula in formulas.items()
    }
    assert {score.name: score.score for score in model.shapes.scores} == approx(expected, rel=1e-5)


def predict_rows(
    frame: pd.DataFrame, new_rows: pd.DataFrame, directory: Path, dataset: dict | None = None
) -> pd.DataFrame:
    """Return `new_rows` with their predictions and `is_covered`."""
    analysis = build_analysis(frame, {"m": {"formula": FORMULA, "variants": ["raw"]}}, dataset)
    results, output = parse_results(serialize_results(run_analysis(analysis))), io.StringIO()
    new_rows.to_csv(directory / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "raw", directory / "new.csv", output)
    predicted = pd.read_csv(io.StringIO(output.getvalue()))
    return predicted.assign(is_covered=predicted.y.between(predicted.pi_low, predicted.pi_high))


def test_prediction_intervals_cover_under_unequal_variance(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 10, 7_000), "z": rng.normal(size=7_000)})
    frame["y"] = frame.x + frame.x * rng.normal(size=7_000)
    predicted = predict_rows(frame[:1_000], frame[1_000:], tmp_path)
    coverage = predicted.groupby(pd.qcut(predicted.x, 4), observed=True).is_covered.mean()
    # An interval of constant width covers 100% of the first quarter and 83% of the last.
    assert coverage.tolist() == approx([0.95] * 4, abs=0.025)


def test_prediction_interval_includes_variance_of_unseen_groups(tmp_path: Path) -> None:
    frame = draw_grouped_table(3, (25,) * 6)
    model = analyze_formula(frame, FORMULA, dataset={"id": "store"}, variants=["raw"])
    assert model.get_variant("raw").stored.noise_scale is None
    predicted = predict_rows(frame, frame, tmp_path, {"id": "store"})
    stored_df = model.get_variant("raw").stored.df
    mean_width, width = (predicted[end] - predicted.prediction for end in ("ci_high", "pi_high"))
    noise = (width**2 - mean_width**2) / stats.t.ppf(0.975, len(frame) - 3) ** 2
    variance = noise + (mean_width / stats.t.ppf(0.975, stored_df)) ** 2
    expected = compute_rmse(compute_refit_residuals(split_by_store(frame), FORMULA)) ** 2
    assert variance.mean() == approx(expected, rel=1e-5)


@pytest.mark.parametrize("is_signed", [False, True])
def test_bounds_are_negative_only_for_a_signed_outcome(tmp_path: Path, is_signed: bool) -> None:
    frame = draw_independent_table()[["x", "z", "y"]]
    frame["y"] = frame.y if is_signed else frame.y.clip(0)
    new_rows = pd.DataFrame({"x": [-9, -2, 0, 9], "z": 0.0, "y": 0.0})
    expected = smf.ols(FORMULA, frame).fit().predict(new_rows)
    assert expected.min() < 0
    predicted = predict_rows(frame, new_rows, tmp_path)
    bounds = predicted[["pi_low", "ci_low", "prediction", "ci_high", "pi_high"]].to_numpy()
    assert (bounds.min() < 0) == is_signed
    assert (np.diff(bounds) >= 0).all()
    assert bounds[:, 2] == approx(expected.to_numpy().clip(None if is_signed else 0, np.inf))


def test_trials_in_time_are_validated_forward() -> None:
    frame = draw_series_table(trend=3).assign(n=30)
    frame["y"] = np.random.default_rng(0).binomial(frame.n, 1 / (1 + np.exp(-frame.y / 2)))
    config_keys = {"dataset": {"time": "date"}, "family": "logistic", "variants": ["raw"]}
    model = analyze_formula(frame, FORMULA, trials="n", **config_keys)
    assert model.errors.is_time_adjusted
    assert model.accuracy.validation == "forward"
