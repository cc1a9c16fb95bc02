"""`init` sets `id` and `time`, and adds trend and season."""

import numpy as np
import pandas as pd
import pytest


def build_clustered_table(rng, labels, name, size=8):
    """`x` is constant within a unit and has no effect. Rows are shuffled."""
    codes = rng.permutation(np.repeat(np.arange(len(labels)), size))
    x, unit_error = rng.normal(size=(2, len(labels)))[:, codes]
    z, error = rng.normal(size=(2, len(codes)))
    return {name: np.asarray(labels)[codes], "x": x, "z": z, "y": unit_error + z + error}


def build_series(rng, dates, name="date"):
    x, error = rng.normal(size=(2, len(dates))) + np.linspace(0, 6, len(dates))
    return pd.DataFrame({name: dates, "x": x, "y": error}).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("store_id", range(101, 141)),
        ("StoreID", range(6)),
        ("CUSTID", range(5, 300, 7)),
        ("Subject", range(308, 326)),
        ("patientNumber", range(1, 31)),
        ("school", range(1, 16)),
        ("Filiale", range(1, 41)),
        ("Filiale", list("abcdef")),
        ("subject", [*map(str, range(100, 130)), "130a"]),
    ],
)
def test_unit_becomes_id_and_not_a_predictor(run_init, rng, name, labels):
    starter = run_init(build_clustered_table(rng, labels, name), "y", fit=name == "subject")
    assert (starter.dataset.id, starter.reported_predictors) == (name, ["x", "z"])
    assert starter.model.errors is None


def test_unnamed_codes_with_unordered_effects_become_id(run_init, rng):
    table = build_clustered_table(rng, range(1, 41), "q", size=20)
    del table["x"]
    assert run_init(table, "y", fit=False).dataset.id == "q"


def test_amounts_and_row_ids_do_not_become_id(run_init, rng):
    level, school = rng.integers(1, 41, 600), rng.integers(8, 19, 600)
    table = {
        "customer_id": 3 * rng.permutation(600),
        "level": level,
        "band": np.array(list("abcde"))[level // 10],
        "school": school,
        "paid": rng.integers(0, 50, 600),
        "region_id": rng.integers(1, 5, 600),
        "y": level / 10 + school + rng.normal(size=600),
    }
    starter = run_init(table, "y", fit=False)
    assert starter.dataset.id is None
    assert starter.reported_predictors == ["level", "band", "school", "paid", "region_id"]
    typed = [name for name, variable in starter.dataset.variables.items() if variable.type]
    assert typed == ["region_id"]


def test_coarser_of_two_nested_units_becomes_id(run_init, rng):
    table = build_clustered_table(rng, range(1, 31), "school_id", size=12)
    table["student_id"] = table["school_id"] * 10 + rng.integers(0, 4, 360)
    starter = run_init(table, "y", fit=False)
    assert (starter.dataset.id, starter.predictors) == ("school_id", ["x", "z"])


def test_only_column_is_a_predictor_despite_its_name(run_init, rng):
    table = {"store": np.repeat(np.arange(1, 7), 10), "y": rng.normal(size=60)}
    starter = run_init(table, "y")
    assert (starter.dataset.id, starter.reported_predictors) == (None, ["store"])


def test_sparse_id_and_rare_events_are_counted_in_the_whole_table(run_init, rng):
    row_count = 120_000
    table = {f"v{index}": rng.integers(0, 9, row_count) for index in range(12)}
    table |= {"user_id": np.arange(row_count) // 2, "y": rng.random(row_count) < 0.001}
    starter = run_init(table, "y", fit=False)
    assert (starter.dataset.id, len(starter.reported_predictors)) == ("user_id", 12)


@pytest.mark.parametrize(
    ("frequency", "periods", "expected"),
    [
        ("D", 15, ["trend(date)"]),
        ("B", 100, ["trend(date)", "weekday(date)"]),
        ("D", 730, ["trend(date)", "weekday(date)", "month(date)"]),
        ("7D", 60, ["trend(date)"]),
        ("7D", 104, ["trend(date)", "month(date)"]),
        ("MS", 24, ["trend(date)", "month(date)"]),
        ("QS", 40, ["trend(date)", "quarter"]),
        ("YS", 40, ["trend(date)"]),
        ("h", 240, ["trend(date)", "hour"]),
    ],
)
def test_calendar_terms_follow_spacing_and_span(run_init, rng, frequency, periods, expected):
    dates = pd.date_range("1981-01-01", periods=periods, freq=frequency)
    starter = run_init(build_series(rng, dates), "y", fit=frequency in ("QS", "h"))
    assert (starter.dataset.time, starter.reported_predictors) == ("date", ["x"])
    assert list(starter.model.controls) == expected


def test_date_name_with_special_characters_is_accepted(run_init, rng):
    name = "Order date: UTC, #1"
    starter = run_init(build_series(rng, pd.date_range("2020", periods=50), name), "y")
    assert (starter.dataset.time, starter.reported_predictors) == (name, ["x"])


@pytest.mark.parametrize(
    "split_date",
    [
        lambda dates: {"Year": dates.year, "Month": dates.month},
        lambda dates: {"yr": dates.year, "month": dates.month_name()},
        lambda dates: {"year": dates.year, "month": dates.month, "day": 15 + dates.month % 2},
        lambda dates: {"period": dates.strftime("%Y%m")},
        lambda dates: {"SaleDate": dates.strftime("%Y%m%d")},
    ],
)
def test_date_is_derived_from_numbers(run_init, rng, split_date):
    dates = pd.date_range("2020-01-01", periods=48, freq="MS")
    table = {**split_date(dates), "x": rng.normal(size=48), "y": rng.normal(size=48)}
    starter = run_init(table, "y")
    assert starter.predictors == ["x", "trend(date)", "month(date)"]
    assert starter.result.rows_used == 48


def test_columns_determined_by_date_are_deduplicated(run_init, rng):
    table = build_series(rng, pd.date_range("2020-01-01", periods=800))
    dates = table["date"].dt
    table = table.assign(year=dates.year, month=dates.month_name(), weekend=dates.day_of_week > 4)
    starter = run_init(table, "y", fit=False)
    assert starter.predictors == ["x", "weekend", "trend(date)", "month(date)"]


def test_shared_trend_is_not_classified_as_leakage(run_init, rng):
    x, y = rng.normal(size=(2, 100)) + np.arange(100)
    assert np.corrcoef(x, y)[0, 1] ** 2 > 0.99
    table = {"week": np.arange(1, 101), "x": x, "y": y, "y_cents": 100 * y}
    starter = run_init(table, "y")
    assert (starter.dataset.time, starter.reported_predictors) == ("week", ["x"])


@pytest.mark.parametrize(
    ("name", "first", "expected"), [("Year", 2001, ["x"]), ("Days", 0, ["Days", "x"])]
)
def test_panel_reports_elapsed_time_but_not_year(run_init, rng, name, first, expected):
    table = {
        "land": np.repeat([f"L{index}" for index in range(15)], 8),
        name: np.tile(np.arange(8) + first, 15),
        "x": rng.normal(size=120),
        "y": rng.normal(size=120),
    }
    starter = run_init(table, "y")
    assert (starter.dataset.id, starter.dataset.time, starter.reported_predictors) == (
        "land",
        name,
        expected,
    )


def test_separating_calendar_term_is_omitted(run_init, rng):
    dates = pd.date_range("2024-01-01", periods=400)
    kinds = np.where(dates.day_of_week == 6, "closed", rng.choice(["rush", "calm"], 400))
    starter = run_init({"date": dates, "x": rng.normal(size=400), "kind": kinds}, "kind")
    assert starter.predictors == ["x", "trend(date)"]
