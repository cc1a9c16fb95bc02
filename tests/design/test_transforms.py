"""A formula function is one implementation and one registry entry, from parsing to `predict`."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from plainfit.config.formula import parse_formula
from plainfit.core.formula_functions import FORMULA_FUNCTIONS, FormulaFunction
from plainfit.core.problems import ConfigError
from plainfit.core.table import Block, Column, store_blocks
from plainfit.design.transforms.protocols import Transform
from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import analyze_and_narrate, build_analysis, get_failure_message, run_analysis


class SquareRoot(Transform):
    def apply_in_place(self, values, component):
        np.sqrt(values, out=values)

    def compute_derivatives(self, values, component):
        return 0.5 / np.sqrt(values)


class LinearSpline(Transform):
    """One hinge column for each knot. The knots are evenly spaced from the minimum."""

    def __init__(self, *knots):
        self.knots = knots

    @staticmethod
    def count_columns(arguments):
        return arguments[0]

    @staticmethod
    def learn_state(values, arguments):
        return tuple(np.linspace(values.min(), values.max(), arguments[0], endpoint=False).tolist())

    def apply_in_place(self, values, component):
        np.maximum(values - self.knots[component], 0, out=values)

    def compute_derivatives(self, values, component):
        return values >= self.knots[component]


def add_shift(table, call, origin):
    """Add the value of `call.arguments[0]` rows earlier, in the order of the source."""
    rows, (lag,) = Block.concatenate(list(table.iter_blocks())), call.arguments
    lagged = np.concatenate([np.full(lag, np.nan), rows[call.source]])[: len(rows)]
    return replace(
        table,
        columns={**table.columns, call.name: Column(call.name, "number")},
        parts=store_blocks([Block(rows.rows, {**rows.columns, call.name: lagged})]),
    )


@pytest.fixture(autouse=True)
def registered_functions(monkeypatch):
    monkeypatch.setitem(sys.modules, "plainfit.design.transforms.examples", sys.modules[__name__])
    entries = {
        "sqrt": FormulaFunction("transform", "examples:SquareRoot"),
        "hinges": FormulaFunction("transform", "examples:LinearSpline", argument_count=1),
        "shift": FormulaFunction("derivation", "examples:add_shift", argument_count=1),
    }
    for name, entry in entries.items():
        monkeypatch.setitem(FORMULA_FUNCTIONS, name, entry)


def draw_table(seed=0, row_count=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.uniform(1, 30, row_count), "z": rng.normal(size=row_count)})
    return frame.assign(y=20 + 4 * np.sqrt(frame.x) + frame.z + rng.normal(size=row_count))


def build_hinges(x):
    low, high = draw_table().x.agg(["min", "max"])
    return [(x - low - (high - low) * i / 3).clip(lower=0) for i in range(3)]


COLUMN_BUILDERS = {
    "sqrt(x)": lambda frame: [frame.x**0.5],
    "x + sqrt(x)^3": lambda frame: [frame.x, frame.x**1.5],
    "sqrt(x) + sqrt(x):z": lambda frame: [frame.x**0.5, frame.x**0.5 * frame.z],
    "hinges(x, 3)": lambda frame: build_hinges(frame.x),
    "x + shift(x, 2)": lambda frame: [frame.x, frame.x.shift(2)],
}


def build_design(terms, frame):
    return np.column_stack([np.ones(len(frame)), frame.z, *COLUMN_BUILDERS[terms](frame)])


@pytest.mark.parametrize("terms", COLUMN_BUILDERS)
def test_stored_fit_predicts_as_statsmodels(terms, tmp_path):
    frame, new_rows = draw_table(), draw_table(seed=1, row_count=8)
    expected = sm.OLS(frame.y, build_design(terms, frame), missing="drop").fit()
    analysis = build_analysis(frame, {"m": {"formula": f"y ~ z + {terms}"}}, with_plots=True)
    results, output = parse_results(serialize_results(run_analysis(analysis))), io.StringIO()
    estimates = [row.estimate for row in results.models[0].get_variant("raw").coefficients]
    assert estimates == approx(expected.params.tolist())
    new_rows.to_csv(tmp_path / "new.csv", index=False)
    predict_csv(analysis.loaded, results, "m", "raw", tmp_path / "new.csv", output)
    actual = pd.read_csv(io.StringIO(output.getvalue())).prediction.tolist()
    assert actual == approx(expected.predict(build_design(terms, new_rows)).tolist(), nan_ok=True)


@pytest.mark.parametrize("terms", list(COLUMN_BUILDERS)[:4])
def test_effects_are_in_the_units_of_the_variable(terms):
    frame = draw_table()
    fit = sm.OLS(frame.y, build_design(terms, frame)).fit()

    def predict_mean(x):
        return fit.predict(build_design(terms, frame.assign(x=x))).mean()

    model = analyze_and_narrate(frame, f"y ~ z + {terms}", headline="raw")
    (slope,) = (effect.estimate for effect in model.effects if effect.variable == "x")
    assert slope == approx((predict_mean(frame.x + 1e-6) - predict_mean(frame.x)) / 1e-6, rel=1e-4)
    (effect,) = (effect for effect in model.variable_effects if effect.variable == "x")
    assert len(effect.local_steps) > 1
    for step in effect.local_steps:
        expected = predict_mean(step.end) - predict_mean(step.start)
        assert step.difference.estimate == approx(expected)


def test_value_outside_the_domain_fails():
    assert "sqrt(z) is not defined" in get_failure_message(draw_table(), "y ~ sqrt(z)")


@pytest.mark.parametrize(
    "formula",
    [
        *("sqrt(y) ~ x", "y ~ sqrt(x, 2)", "y ~ sqrt(x):x", "y ~ C(x) + sqrt(x)", "y ~ lag(x)"),
        *("y ~ lag(x, 0)", "y ~ lag(x, z)", "y ~ lag(x, 1.5)", "y ~ lag(x, 1, 2)", "y ~ lag(x,"),
    ],
)
def test_malformed_call_is_rejected(formula):
    with pytest.raises(ConfigError):
        parse_formula(formula)


def test_parser_imports_neither_numpy_nor_design():
    code = (
        "import sys; from plainfit.config.formula import parse_formula; "
        "parse_formula('y ~ log(x) + trend(date)'); "
        "assert not {'numpy', 'plainfit.design'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
