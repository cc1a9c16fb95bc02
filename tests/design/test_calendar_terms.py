"""`trend()`, `month()` and `weekday()` equal the columns that pandas computes from the dates."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from dependent_tables import compute_elapsed_years
from oracles import assert_coefficients_match, build_coefficient_table, get_estimates
from plainfit.core.problems import ConfigError, RunError
from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import (
    analyze_formula,
    assert_contains_in_order,
    build_analysis,
    get_failure_message,
    run_analysis,
)

FORMULA = "y ~ trend(date) + month(date) + weekday(date)"
MONTHS = pd.date_range("2024-01-01", periods=12, freq="MS").month_name().tolist()
WEEKDAYS = pd.date_range("2024-01-01", periods=7).day_name().tolist()


def draw_dated_table(start: str = "2021-05-12", interval: str = "2D") -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"date": pd.date_range(start, periods=400, freq=interval)})
    season = np.sin(frame.date.dt.month) + (frame.date.dt.day_of_week > 4)
    frame["y"] = 50 + 3 * compute_elapsed_years(frame.date) + season + rng.normal(size=400)
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def build_design(dates: pd.Series, origin: pd.Timestamp | None = None) -> pd.DataFrame:
    columns = {"Intercept": 1.0, "trend(date)": compute_elapsed_years(dates, origin)}
    columns |= {f"month(date)[{name}]": dates.dt.month_name() == name for name in MONTHS[1:]}
    columns |= {f"weekday(date)[{name}]": dates.dt.day_name() == name for name in WEEKDAYS[1:]}
    return pd.DataFrame(columns).astype(float)


@pytest.mark.parametrize(("start", "interval"), [("2021-05-12", "2D"), ("1968-11-30 23:00", "53h")])
def test_terms_match_pandas_in_calendar_order(start: str, interval: str) -> None:
    frame = draw_dated_table(start, interval)
    expected = sm.OLS(frame.y, build_design(frame.date)).fit()
    raw = analyze_formula(frame, FORMULA, variants=["raw"]).get_variant("raw")
    assert list(get_estimates(raw)) == list(expected.params.index)
    assert_coefficients_match(raw, build_coefficient_table(expected))


def test_reference_level_is_first_observed_calendar_month() -> None:
    frame = draw_dated_table().query("date.dt.month in (4, 8, 12)")
    means = frame.groupby(frame.date.dt.month).y.mean()
    actual = get_estimates(
        analyze_formula(frame, "y ~ month(date)", variants=["raw"]).get_variant("raw")
    )
    assert list(actual) == ["Intercept", "month(date)[August]", "month(date)[December]"]
    assert list(actual.values()) == approx([means[4], means[8] - means[4], means[12] - means[4]])


def test_rows_without_a_date_are_dropped() -> None:
    frame = draw_dated_table()
    frame.loc[frame.date.dt.day == 20, "date"] = pd.NaT
    dated = frame.dropna()
    model = analyze_formula(frame, FORMULA, variants=["raw"])
    assert model.rows_used == len(dated) < len(frame)
    assert_coefficients_match(
        model.get_variant("raw"),
        build_coefficient_table(sm.OLS(dated.y, build_design(dated.date)).fit()),
    )
    # The report prints these keys as the columns with missing values.
    assert model.missing == {"date": len(frame) - len(dated)}


def test_calendar_term_of_a_number_fails() -> None:
    frame = draw_dated_table().assign(date=range(400))
    assert_contains_in_order(
        get_failure_message(frame, "y ~ month(date)"), "month(date) needs dates"
    )
    assert_contains_in_order(
        get_failure_message(frame, "y ~ trend(dates)"), "no column 'dates'", "date"
    )


@pytest.mark.parametrize(
    "formula", ["month(date) ~ y", "y ~ trend(log(date))", "y ~ month()", "y ~ log(month(date))"]
)
def test_malformed_calendar_term_is_rejected(formula: str) -> None:
    with pytest.raises(ConfigError):
        analyze_formula(draw_dated_table(), formula)


def predict_rows(frame: pd.DataFrame, new_rows: pd.DataFrame, directory: Path) -> pd.DataFrame:
    analysis = build_analysis(frame, {"m": {"formula": FORMULA, "variants": ["raw"]}})
    results, output = parse_results(serialize_results(run_analysis(analysis))), io.StringIO()
    new_rows.to_csv(directory / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "raw", directory / "new.csv", output)
    return pd.read_csv(io.StringIO(output.getvalue()))


def test_predict_uses_the_stored_origin(tmp_path: Path) -> None:
    frame = draw_dated_table()
    dates = pd.Series(pd.to_datetime(["2025-02-03", "2024-02-29", "2024-12-31", "2022-07-09"]))
    fitted = sm.OLS(frame.y, build_design(frame.date)).fit()
    expected = fitted.get_prediction(build_design(dates, frame.date.min())).summary_frame()
    actual = predict_rows(frame, pd.DataFrame({"date": dates}), tmp_path)
    assert actual.iloc[:, 1:].to_numpy() == approx(expected.drop(columns="mean_se").to_numpy())


def test_predict_rejects_values_that_are_not_dates(tmp_path: Path) -> None:
    with pytest.raises(RunError, match="held dates"):
        predict_rows(draw_dated_table(), pd.DataFrame({"date": [3, 4]}), tmp_path)
