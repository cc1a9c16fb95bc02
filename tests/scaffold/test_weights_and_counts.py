"""`init` sets `weights`, `frequency`, `trials` and `exposure`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

ROW_COUNT = 300


def build_table(rng, **columns):
    return pd.DataFrame(
        {**columns, "x": rng.normal(size=ROW_COUNT), "y": rng.normal(size=ROW_COUNT)}
    )


def build_contingency_table(rng, name):
    cells = product(["Low", "Medium", "High"], ["flat", "tower", "terrace"], ["near", "far"])
    table = pd.DataFrame(cells, columns=["rating", "home", "shops"])
    return table.assign(**{name: rng.integers(5, 90, len(table))}).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("name", "low", "high", "is_weight"),
    [
        ("survey_weight", 4, 17, True),
        ("SamplingWt", 100, 900, True),
        ("PWEIGHT", 1, 9, True),
        ("weight", 0.9, 1.1, True),
        ("weight", 50, 110, False),
        ("Weight", 0.2, 30, False),
        ("birth_weight", 0.9, 1.1, False),
    ],
)
def test_survey_weight_is_distinguished_from_measurement(run_init, rng, name, low, high, is_weight):
    starter = run_init(
        build_table(rng, **{name: rng.uniform(low, high, ROW_COUNT)}), "y", fit=False
    )
    expected = (name, ["x"]) if is_weight else (None, [name, "x"])
    assert (starter.model.weights, starter.reported_predictors) == expected


def test_weight_with_survey_design_columns_becomes_weights(run_init, rng):
    table = build_table(
        rng,
        weight=rng.lognormal(6, 0.5, ROW_COUNT),
        stratum=rng.integers(1, 6, ROW_COUNT),
        repwt1=rng.random(ROW_COUNT),
    )
    starter = run_init(table, "y", fit=False)
    assert (starter.model.weights, starter.predictors) == ("weight", ["x"])


def test_whole_survey_weights_on_distinct_rows_are_confirmed(run_init, rng):
    starter = run_init(build_contingency_table(rng, "survey_weight"), "rating")
    assert (starter.model.weights, starter.model.confirm_weights) == ("survey_weight", True)


@pytest.mark.parametrize("name", ["Freq", "n", "weight", "tenants"])
def test_count_on_distinct_combinations_is_frequency(run_init, rng, name):
    table = build_contingency_table(rng, name)
    starter = run_init(table, "rating", fit=name == "Freq")
    assert (starter.model.frequency, starter.reported_predictors) == (name, ["home", "shops"])
    assert not starter.result or starter.result.rows_used == table[name].sum()


def test_frequency_of_purchase_is_a_predictor(run_init, rng):
    table = build_table(rng, frequency=rng.integers(1, 20, ROW_COUNT))
    starter = run_init(table.assign(y=table["y"] > 0), "y", fit=False)
    assert (starter.model.frequency, starter.reported_predictors) == (None, ["frequency", "x"])


def test_contingency_count_outcome_is_poisson(run_init, rng):
    starter = run_init(build_contingency_table(rng, "Freq"), "Freq", fit=False)
    assert (starter.model.family, len(starter.reported_predictors)) == ("poisson", 3)


@pytest.mark.parametrize(("outcome", "trials"), [("y", "n"), ("Conversions", "Visitors")])
def test_upper_bound_is_trials(run_init, rng, outcome, trials):
    totals = rng.integers(20, 200, ROW_COUNT)
    events = rng.binomial(totals, 0.3)
    table = {outcome: events, trials: totals, "x": rng.normal(size=ROW_COUNT)}
    table |= {"rate": (events / totals).round(4), "rest": totals - events}
    starter = run_init(table, outcome)
    assert (starter.model.family, starter.model.trials) == ("logistic", trials)
    assert (starter.reported_predictors, starter.result.rows_used) == (["x"], totals.sum())


def test_trials_are_derived_from_successes_and_failures(run_init, rng):
    successes, failures = rng.poisson(6, (2, 40))
    table = {"successes": successes, "failures": failures, "x": rng.normal(size=40)}
    starter = run_init(table, "successes")
    assert (starter.reported_predictors, starter.result.rows_used) == (
        ["x"],
        (successes + failures).sum(),
    )


@pytest.mark.parametrize("name", ["PolicyHolders", "person_years", "population", "months"])
def test_amount_at_risk_is_exposure(run_init, rng, name):
    amounts = np.append(rng.integers(10, 900, ROW_COUNT - 1), 0)
    table = {name: amounts, "x": rng.normal(size=ROW_COUNT), "claims": rng.poisson(amounts / 8)}
    starter = run_init(table, "claims", fit=name == "months")
    assert (starter.model.family, starter.model.exposure) == ("poisson", name)
    assert starter.reported_predictors == ["x"]
    assert not starter.result or starter.result.rows_used == ROW_COUNT - 1


def test_exposure_needs_a_proportional_count(run_init, rng):
    area = rng.integers(30, 300, ROW_COUNT)
    unrelated = {"area": area, "claims": rng.poisson(2, ROW_COUNT)}
    price = {"area": area, "price": (area * rng.uniform(900, 1800, ROW_COUNT)).round()}
    for table, outcome in ((unrelated, "claims"), (price, "price")):
        starter = run_init(table, outcome, fit=False)
        assert (starter.model.exposure, starter.reported_predictors) == (None, ["area"])
