"""Data, models and expected values for the calculator's tests."""

import io

import numpy as np
import pandas as pd
import pytest

from plainfit.core.expression_graph import evaluate_graph
from plainfit.methods.families import FAMILIES
from plainfit.prediction import predict_csv

HOSTILE_LEVEL = "</script><b a='\"*?"
OUTCOME_COLUMNS = {
    "number": "amount",
    "amount": "cost",
    "share": "portion",
    "two_levels": "event",
    "count": "claims",
    "ordered": "rating",
    "unordered": "brand",
}
# One model for every registered family, then one for each remaining feature.
MODELS = {
    **{
        name: {
            "formula": f"{OUTCOME_COLUMNS[family.outcome]} ~ log(size) + age * region + age^2",
            "family": name,
            **({"exposure": "years"} if family.can_use_exposure else {}),
        }
        for name, family in FAMILIES.items()
    },
    "smeared": {"formula": "log(cost) ~ size + dose", "errors": {"cluster": "store"}},
    "floored": {"formula": "cost ~ size + age"},
    "dated": {"formula": "amount ~ trend(day) + month(day) + weekday(day)", "errors": "HC3"},
    "segmented": {"formula": "amount ~ size + dose", "by": "region"},
    "powered": {"formula": "cost ~ spline(size)", "variants": ["box_cox"], "headline": "box_cox"},
    "reshaped": {"formula": "cost ~ size", "variants": ["raw", "log_log"], "headline": "log_log"},
}
CASES = pd.DataFrame(
    {
        "size": [35.5, 0.01, 400],
        "age": [41, 25, 90],
        "region": ["north", HOSTILE_LEVEL, "1-2"],
        "dose": [2.5, 10, 10],
        "years": [3, 0.5, 12],
        "day": ["2024-02-29", "2023-12-31", "2100-03-01"],
    }
)


def generate_rows(row_count=500):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "size": rng.uniform(5, 60, row_count),
            "age": rng.integers(20, 70, row_count),
            "region": rng.choice(CASES.region, row_count),
            "dose": rng.choice([2.5, 10], row_count),
            "years": rng.uniform(1, 4, row_count),
            "store": rng.integers(25, size=row_count),
            "day": pd.Timestamp("2022-03-17")
            + pd.to_timedelta(rng.integers(900, size=row_count), "D"),
        }
    )
    signal = (frame["size"] - 30) / 20 + (frame.age - 45) / 30 + 0.5 * (frame.region == "north")
    noise = rng.logistic(size=row_count)
    return frame.assign(
        amount=100 + 10 * signal + 3 * noise,
        cost=frame["size"] ** 2 * np.exp(0.2 * noise),
        portion=1 / (1 + np.exp(-signal - noise)),
        event=(signal + noise > 0).astype(int),
        claims=rng.poisson(frame.years * np.exp(signal / 2) * rng.gamma(2, 0.5, row_count)),
        rating=np.digitize(signal + noise, [-1, 0, 1.5]) + 1,
        brand=np.array(["ash", "elm", "oak"])[np.digitize(signal + noise, [-0.5, 1])],
    )


def predict_cases(outputs, name, cases=CASES):
    """Return the columns that `plainfit predict` adds to each of `cases`."""
    path = outputs.loaded_config.path.with_name("cases.csv")
    cases.to_csv(path, index=False)
    variant = next(model.ranked_by for model in outputs.results.models if model.name == name)
    predict_csv(outputs.loaded_config, outputs.results, name, variant, path, out := io.StringIO())
    frame = pd.read_csv(io.StringIO(out.getvalue())).drop(columns=cases.columns)
    if any(column.startswith("probability_") for column in frame):
        frame["prediction"] = frame.prediction.astype(str)
    return frame.to_dict("records")


def approximate_outputs(expected):
    return {
        name: value if isinstance(value, str) else pytest.approx(value, rel=1e-8, abs=1e-14)
        for name, value in expected.items()
    }


def evaluate_calculator(calculator, **case):
    """Return the results by name and the messages. Omitted inputs keep their defaults."""
    inputs = [
        field.default
        if field.name not in case
        else field.choices.index(case[field.name])
        if field.choices
        else case[field.name]
        for field in calculator.inputs
    ]
    values = evaluate_graph(calculator.nodes, inputs)
    messages = [message for message in calculator.messages if values[message.condition]]
    if blockers := [message.text for message in messages if message.is_blocking]:
        return {}, blockers[:1]
    results = {
        name: float(values[index])
        for result in calculator.results
        for name, index in zip(result.names, result.nodes, strict=True)
        if values[result.condition]
    }
    return results, [message.text for message in messages]
