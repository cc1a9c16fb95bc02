"""`init` keeps every predictor that fits, and screens the rest by strength."""

import numpy as np
import pandas as pd


def build_noise(rng, row_count, column_count):
    names = [f"v{index}" for index in range(column_count)]
    return pd.DataFrame(rng.normal(size=(row_count, column_count)).round(3), columns=names)


def test_null_predictors_are_kept_when_all_fit(run_init, rng):
    table = build_noise(rng, 200, 20).assign(y=rng.normal(size=200))
    starter = run_init(table, "y", fit=False)
    assert (len(starter.reported_predictors), starter.model.screened) == (20, ())


def test_screening_ignores_the_order_of_columns_and_rows(run_init, rng):
    table, area = build_noise(rng, 800, 70), rng.normal(size=800)
    codes = rng.integers(0, 25, 800)
    table["neighborhood"], table["area"] = [f"n{code}" for code in codes], area
    table["y"] = rng.normal(size=25)[codes] + area + rng.normal(size=800)
    starter = run_init(table, "y", fit=False)
    assert {"neighborhood", "area"} <= set(starter.reported_predictors)
    assert sorted([*starter.reported_predictors, *starter.model.screened, "y"]) == sorted(table)
    reversed_starter = run_init(table.iloc[::-1, ::-1], "y", fit=False)
    assert set(reversed_starter.reported_predictors) == set(starter.reported_predictors)


def test_event_count_limits_term_count(run_init, rng):
    table = build_noise(rng, 600, 30).assign(overtime=rng.random(600) < 0.3)
    table["left"] = rng.random(600) < np.where(table["overtime"], 0.3, 0.04)
    starter = run_init(table, "left")
    assert "overtime" in starter.reported_predictors
    assert len(starter.reported_predictors) == table["left"].sum() // 10


def test_inapplicable_level_is_merged_and_no_column_is_lost(run_init, rng):
    internet = rng.choice(["DSL", "Fiber", "No"], 300)
    table = {"internet": internet, "y": rng.normal(size=300)}
    for name in ("backup", "support"):
        table[name] = np.where(internet == "No", "No internet", rng.choice(["Yes", "No"], 300))
    starter = run_init(table, "y")
    assert starter.reported_predictors == ["internet", "backup", "support"]
    assert not any(check.raised for check in starter.result.checks if check.code == "aliased")


def test_outcome_components_and_transforms_are_excluded(run_init, rng):
    members, guests, size = rng.integers(50, 500, (3, 200))
    table = {"log_size": np.log(size), "members": members, "guests": guests, "size": size}
    starter = run_init(table | {"riders": members + guests}, "riders", fit=False)
    assert starter.reported_predictors == ["size"]
    assert "'log_size': the logarithm of 'size'" in starter.text
    assert "'members', 'guests': the outcome is almost exactly a linear function" in starter.text


def test_reference_is_the_lowest_level_unless_it_is_rare(run_init, rng):
    table = {
        "risk": rng.choice(["High", "Low", "Medium"], 300),
        "roof": rng.choice(["clay", "slate", "tile"], 300, p=[0.02, 0.28, 0.7]),
        "y": rng.normal(size=300),
    }
    variables = run_init(table, "y").dataset.variables
    assert list(variables["risk"].levels) == ["Low", "Medium", "High"]
    assert (variables["risk"].reference, variables["roof"].reference) == ("Low", "tile")


def test_total_that_is_a_product_is_excluded(run_init, rng):
    tenure, fee = rng.integers(1, 70, 200), rng.uniform(20, 100, 200)
    table = {"TotalPaid": tenure * fee * rng.normal(1, 0.02, 200), "tenure": tenure, "fee": fee}
    table |= {"total_calls": rng.poisson(9, 200), "y": rng.normal(size=200)}
    assert run_init(table, "y", fit=False).reported_predictors == ["tenure", "fee", "total_calls"]
