"""`lag()`, against statsmodels on columns that pandas shifted before any row was removed."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import (
    analyze_all_segments,
    analyze_and_narrate,
    analyze_formula,
    build_analysis,
    get_check,
    get_failure_message,
    get_raised_codes,
    run_analysis,
)

PERIOD_COUNT = 20
FORMULA, DATASET = "y ~ x + lag(x, 2)", {"time": "t", "id": "store"}


def draw_panel(times=range(PERIOD_COUNT)):
    """Return shuffled rows that lack period 9, with the expected lag of x in `earlier`."""
    rng = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product([list("abcd"), times], names=["store", "t"]).to_frame(False)
    frame["x"] = rng.normal(size=len(frame))
    frame["earlier"] = frame.x.where(frame.t != times[9]).groupby(frame.store).shift(2)
    frame["y"] = frame.x + 2 * frame.earlier.fillna(0) + rng.normal(size=len(frame))
    return frame[frame.t != times[9]].sample(frac=1, random_state=0)


def list_estimates(model):
    return [row.estimate for row in model.get_variant("raw").coefficients]


@pytest.mark.parametrize(
    ("times", "offset"),
    [
        (range(1920, 2020, 5), "2 periods"),
        (np.round(1990 + np.arange(PERIOD_COUNT) / 12, 3), "2 periods"),
        *(
            (pd.date_range("2023-01-02", periods=PERIOD_COUNT, freq=frequency), offset)
            for frequency, offset in {
                "ME": "2 months",
                "QS": "6 months",
                "4W": "8 weeks",
                "B": "2 weekdays",
                "h": "2 hours",
            }.items()
        ),
    ],
)
def test_lag_respects_series_gaps_and_calendar(times, offset):
    frame, variables = draw_panel(times), {"x": {"label": "price", "unit": "$"}}
    model = analyze_formula(frame, FORMULA, variables, DATASET, variants=["raw"])
    assert list_estimates(model) == approx(smf.ols("y ~ x + earlier", frame).fit().params.tolist())
    lag = model.get_variable("lag(x, 2)")
    assert (lag.label, lag.unit) == (f"price {offset} earlier", ("$", "$"))


def test_rows_without_a_lag_are_counted_without_a_caution():
    model = analyze_and_narrate(draw_panel(), FORMULA, dataset=DATASET, variants=["raw"])
    assert model.missing == {"lag(x, 2)": 12} and not get_check(model, "rows_dropped").caution
    (message,) = (finding.message for finding in model.findings if finding.code == "rows_dropped")
    assert "12 of 76 rows" in message and "earlier period" in message


def test_segments_that_share_times_are_separate_series():
    frame, keys = draw_panel(), {"by": "store", "variants": ["raw"]}
    results = analyze_all_segments(frame, FORMULA, None, {"time": "t"}, **keys)
    expected = smf.ols("y ~ x + earlier", frame[frame.store == "a"]).fit()
    assert list_estimates(results.models[0]) == approx(expected.params.tolist())


def test_duplicate_times_must_agree():
    frame = draw_panel()
    model = analyze_formula(pd.concat([frame, frame]), FORMULA, None, DATASET, variants=["raw"])
    assert model.rows_used == 2 * frame.earlier.count()
    assert "is ambiguous" in get_failure_message(frame, FORMULA, dataset={"time": "t"})
    assert "has no `time`" in get_failure_message(frame, FORMULA)


def test_lag_of_the_outcome_is_not_leakage_and_replaces_the_serial_filter():
    frame = pd.DataFrame(
        {"t": range(200), "y": np.random.default_rng(0).normal(1, 1, 200).cumsum().cumsum()}
    )
    model = analyze_formula(frame, "y ~ lag(y, 1)", None, {"time": "t"}, variants=["raw"])
    assert model.get_variant("raw").fit["r_squared"] > 0.99
    assert "leakage" not in get_raised_codes(model)
    assert "autocorrelated" in get_raised_codes(model) and not model.errors.autoregressive_order


@pytest.mark.parametrize("is_categorical", [False, True])
def test_prediction_uses_the_training_period(is_categorical, tmp_path):
    frame = draw_panel(pd.date_range("2023-01-01", periods=PERIOD_COUNT, freq="MS"))
    if is_categorical:
        for name in ("x", "earlier"):
            frame[name] = np.sign(frame[name]).map({-1: "low", 1: "high"})
    models = {"m": {"formula": "y ~ lag(x, 2)", "variants": ["raw"]}}
    analysis, output = build_analysis(frame, models, DATASET), io.StringIO()
    results = parse_results(serialize_results(run_analysis(analysis)))
    new_rows = frame[frame.t.dt.month % 2 == 0]
    new_rows[["store", "t", "x"]].to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "raw", tmp_path / "new.csv", output, 1)
    expected = smf.ols("y ~ earlier", frame).fit().fittedvalues.reindex(new_rows.index)
    actual = pd.read_csv(io.StringIO(output.getvalue())).prediction
    assert actual.tolist() == approx(expected.tolist(), nan_ok=True)


def test_scenario_changes_a_variable_and_its_lag():
    scenarios = {"lasting": {"change": {"x": "+1", "lag(x, 2)": "+1"}}}
    model = analyze_formula(draw_panel(), FORMULA, None, DATASET, scenarios=scenarios)
    assert model.scenarios[0].difference == approx(sum(list_estimates(model)[1:]), rel=0.05)
