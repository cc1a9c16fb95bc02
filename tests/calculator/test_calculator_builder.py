"""Which models get a calculator, and what a shared one reveals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from calculator.calculator_support import MODELS, evaluate_calculator, generate_rows
from plainfit.calculator import builder
from plainfit.calculator.builder import build_calculators
from plainfit.calculator.tracing import GraphCompiler, create_input, to_traced_array
from plainfit.core.expression_graph import evaluate_graph
from plainfit.core.formula_functions import FORMULA_FUNCTIONS
from plainfit.design.transforms.calendar_terms import compute_month_indices
from plainfit.design.transforms.elementary import Log
from plainfit.design.transforms.protocols import load_transform
from plainfit.narrative.templates import calculator as text
from support import analyze_all_segments

TRANSFORM_NAMES = [name for name, entry in FORMULA_FUNCTIONS.items() if entry.kind == "transform"]


def build_calculator(frame, formula, is_shared=True, **keys):
    results = analyze_all_segments(frame, formula, **{"variants": ["raw"], **keys})
    (calculator,) = build_calculators(results, is_shared)
    return calculator


def list_constants(calculator):
    nodes = (node for node in calculator.nodes if node.operation.startswith("constant"))
    return np.array([value for node in nodes for value in node.operands])


def evaluate_traced(function, values):
    compiler = GraphCompiler()
    index = compiler.add_expression(to_traced_array(function(create_input(0))).item())
    return evaluate_graph(compiler.nodes, [values])[index]


@pytest.mark.parametrize("is_shared", [True, False])
def test_every_family_has_a_calculator(outputs, is_shared):
    calculators = build_calculators(outputs.results, is_shared)
    assert [each.model for each in calculators if each.nodes] == list(MODELS)


@pytest.mark.parametrize("name", TRANSFORM_NAMES)
def test_every_transform_can_be_traced(name):
    values, arguments = np.linspace(1, 9, 50), (3,) * FORMULA_FUNCTIONS[name].argument_count
    transform_class = load_transform(name)
    transform = transform_class(*transform_class.learn_state(values, arguments))

    def apply_transform(array):
        transform.apply_in_place(array := array[None].copy(), 0)
        return array[0]

    assert evaluate_traced(apply_transform, values) == pytest.approx(apply_transform(values))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.maximum(x - 1, 0) ** 3 - np.clip(x, -1, 2) ** 2,
        lambda x: np.where((x > 0) & ~(x >= 2), np.expm1(0.3 * np.log1p(np.abs(x))) / 0.3, -x),
        lambda x: np.sqrt(np.square(x) + 1) + x % 2 + (x <= 1) + (x != 0),
    ],
)
def test_traced_function_equals_the_numeric_one(function):
    values = np.linspace(-3, 3, 25)
    assert evaluate_traced(function, values) == pytest.approx(function(values))


def test_month_arithmetic_matches_the_calendar():
    days = np.arange(-140_000, 160_000)
    expected = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
    assert (compute_month_indices(days + 0.5) == expected).all()


@pytest.mark.parametrize(
    "transform",
    [
        np.arcsinh,
        lambda x: np.log(x) if x.min() > 0 else x,
        lambda x: np.log(x) + (x.dtype == object),
    ],
    ids=["unknown function", "branch", "different result"],
)
def test_untraceable_transform_gets_no_calculator(monkeypatch, transform):
    monkeypatch.setattr(Log, "apply_in_place", lambda _, x, __: np.copyto(x, transform(x)))
    calculator = build_calculator(generate_rows(), "amount ~ log(size)")
    assert not calculator.nodes and calculator.lead == text.NOT_EXPRESSIBLE


@pytest.mark.parametrize(
    ("formula", "keys"),
    [
        ("amount ~ size + region", {}),
        ("amount ~ size + region", {"variables": {"region": {"reference": "Quillon"}}}),
        ("amount ~ size + rare", {}),
    ],
    ids=["level", "reference", "two-valued number"],
)
def test_shared_calculator_does_not_depend_on_a_small_group(formula, keys):
    frame, calculators = generate_rows().assign(rare=0.0), []
    frame.loc[0, ["region", "rare"]] = "Quillon", 7.25
    for size, amount in ((30.1, 100), (30.7, 140)):
        frame.loc[0, ["size", "amount"]] = size, amount
        calculators.append(build_calculator(frame, formula, errors="classical", **keys))
    first, second = calculators
    assert first.nodes and "Quillon" not in repr(first) and 7.25 not in list_constants(first)
    assert list_constants(first) == pytest.approx(list_constants(second), rel=1e-6, abs=1e-9)
    expected = build_calculator(frame[1:], formula.removesuffix(" + rare"), errors="classical")
    assert evaluate_calculator(first, size=20)[0] == pytest.approx(
        evaluate_calculator(expected, size=20)[0]
    )


def test_small_and_empty_cells_get_no_prediction():
    frame = generate_rows().assign(kind=np.resize(["a", "b", "c"], 500))
    frame = frame.drop(frame.query("kind == 'a' and region == '1-2'").index[1:])
    frame = frame.query("not (kind == 'c' and region == 'north')").copy()
    formula, constants = "amount ~ kind * region", []
    for amount in (90, 150):
        frame.loc[(frame.kind == "a") & (frame.region == "1-2"), "amount"] = amount
        shared = build_calculator(frame, formula, errors="classical")
        constants.append(list_constants(shared))
    assert constants[0] == pytest.approx(constants[1], abs=1e-9)
    results, (message,) = evaluate_calculator(shared, kind="a", region="1-2")
    assert not results and "too few cases, or none, with this choice for kind and region" in message
    assert evaluate_calculator(shared, kind="c", region="north") == ({}, [text.INESTIMABLE])
    assert evaluate_calculator(shared)[0]
    private = build_calculator(frame, formula, is_shared=False, errors="classical")
    assert evaluate_calculator(private, kind="a", region="1-2")[0]["prediction"] == pytest.approx(
        150
    )


def test_segment_blocks_a_level_that_it_lacks_and_omits_a_small_segment():
    frame = generate_rows()
    frame.loc[(frame.region == "north") & (frame.brand == "oak"), "brand"] = "elm"
    frame.loc[:2, "region"] = "Quillon"
    calculator = build_calculator(frame, "amount ~ size + brand", by="region")
    assert "Quillon" not in repr(calculator) and "a small group" in calculator.notes[-1]
    assert evaluate_calculator(calculator, region="1-2", brand="oak")[0]
    assert not evaluate_calculator(calculator, region="north", brand="oak")[0]


def test_shared_calculator_has_no_extreme_or_mean_but_warns_beyond_the_data():
    frame = generate_rows()
    frame.loc[0, "size"] = 9_134.57
    frame["age"] += 3
    calculator = build_calculator(frame, "amount ~ size + age + trend(day)")
    days = (frame.day - pd.Timestamp(0)).dt.days
    numbers = [
        *list_constants(calculator),
        *(e for f in calculator.inputs for e in f.slider_range or ()),
    ]
    for name, values in {"size": frame["size"], "age": frame.age, "day": days}.items():
        assert not np.isclose(
            numbers, values.agg(["min", "max", "mean"]).values[:, None], 1e-7
        ).any()
        for value in (values.min() - 0.01, values.max() + 0.01):
            assert "outside it" in evaluate_calculator(calculator, **{name: value})[1][0]
        assert evaluate_calculator(calculator, **{name: values.median()})[1] == []


@pytest.mark.parametrize(("row_count", "has_intervals"), [(15, False), (16, True)])
def test_intervals_need_more_rows_than_fitted_numbers(row_count, has_intervals):
    # 4 coefficients, 10 covariances and the residual variance.
    frame = generate_rows(row_count)
    calculator = build_calculator(frame, "amount ~ size + age + years", errors="classical")
    results, messages = evaluate_calculator(calculator)
    assert ("ci_low" in results) == has_intervals
    assert any("No range is shown" in message for message in messages) != has_intervals


def test_small_outcome_level_gets_no_shared_calculator():
    frame = generate_rows()
    frame.loc[:3, "rating"] = 5
    assert "could reveal" in build_calculator(frame, "rating ~ size", family="ordinal").lead


@pytest.mark.parametrize("confounding", [0, 3])
def test_panel_calculator_must_agree_with_the_findings(confounding):
    frame = generate_rows()
    frame["size"] += confounding * frame.store
    frame["amount"] -= 3 * confounding * frame.store
    calculator = build_calculator(
        frame, "amount ~ size + age", panel="store", variants=["raw", "within"]
    )
    assert bool(calculator.nodes) == (not confounding)
    statement = calculator.lead if confounding else evaluate_calculator(calculator)[1][0]
    assert "allow for each store’s own level" in statement


def test_spurious_regression_in_time_gets_no_calculator():
    steps, rng = np.arange(200), np.random.default_rng(0)
    frame = pd.DataFrame(steps[:, None] + rng.normal(0, 5, (200, 2)), columns=["x", "y"])
    frame["day"] = pd.date_range("2020-01-01", periods=200)
    calculator = build_calculator(frame, "y ~ x", dataset={"time": "day"})
    assert not calculator.nodes and calculator.lead == text.CONTRADICTS_TIME


def test_time_adjusted_model_with_the_same_slopes_gets_a_caution():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "day": pd.date_range("2020", periods=200)})
    frame["y"] = 2 * frame.x + np.convolve(rng.normal(size=202), [1, 0.6, 0.3], "valid")
    calculator = build_calculator(frame, "y ~ x", dataset={"time": "day"})
    assert evaluate_calculator(calculator)[1] == [text.IGNORES_TIME]


@pytest.mark.parametrize("limit", ["MAX_COLUMNS", "MAX_SEGMENTS", "MAX_COVARIANCE_CELLS"])
def test_large_model_gets_no_calculator(outputs, monkeypatch, limit):
    monkeypatch.setattr(builder, limit, 2)
    models = tuple(model for model in outputs.results.models if model.name == "segmented")
    (calculator,) = build_calculators(replace(outputs.results, models=models), True)
    assert not calculator.nodes and calculator.lead == text.TOO_LARGE
