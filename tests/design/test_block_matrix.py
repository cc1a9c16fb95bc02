"""The operations on coded categories equal NumPy's on independently built dense columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx

from plainfit.core.terms import Factor
from plainfit.design import basis as basis_module
from plainfit.design.basis import Basis, count_stored_columns
from support import analyze_formula

LEVELS = {"g": [f"g{i}" for i in range(40)], "h": list("abc"), "copy": [f"c{i}" for i in range(40)]}
SHIFTS = {Factor("x"): (1.5, 2.0), Factor("x", log=True): (0.25, 0.5), Factor("z"): (0.0, 4.0)}
NUMERIC_PRODUCTS = [
    (Factor("x"),),
    (Factor("x", power=3),),
    (Factor("x", log=True, power=2),),
    (Factor("z"), Factor("x", log=True)),
]


def draw_values(rng, row_count):
    # A negative code is an unseen or missing level. `copy` makes its columns aliased with g's.
    g = rng.integers(-2, 40, row_count)
    x, z = rng.uniform(0.5, 3, (2, row_count))
    return {"g": g, "copy": g, "h": rng.integers(0, 3, row_count), "x": x, "z": z}


def draw_columns(rng):
    g, h, copy = (
        [Factor(name, level=level) for level in levels[rng.integers(2) :]]
        for name, levels in LEVELS.items()
    )
    terms = [
        [()],
        NUMERIC_PRODUCTS,
        *([(factor,) for factor in factors] for factors in (g, h, copy)),
        [(*NUMERIC_PRODUCTS[1], factor) for factor in g],
        [(a, b, *NUMERIC_PRODUCTS[3]) for a in g for b in h],
        [(*NUMERIC_PRODUCTS[2], factor) for factor in h],
    ]
    chosen = rng.choice(len(terms), rng.integers(1, 6), replace=False)
    columns = [column for index in chosen for column in terms[index]]
    return [columns[i] for i in rng.permutation(len(columns))]


def compute_dense(columns, values):
    dense = np.ones((len(columns), len(values["x"])))
    for row, column in zip(dense, columns, strict=True):
        for factor in column:
            variable = values[factor.variable]
            if factor.level is not None:
                row *= variable == LEVELS[factor.variable].index(factor.level)
            else:
                center, scale = SHIFTS[Factor(factor.variable, factor.log)]
                variable = np.log(variable) if factor.log else variable
                row *= ((variable - center) / scale) ** factor.power
    return dense


@pytest.mark.parametrize("seed", range(60))
def test_operations_match_dense_numpy(seed):
    rng = np.random.default_rng(seed)
    row_count = int(rng.choice([0, 1, 150, 150]))
    columns, values = draw_columns(rng), draw_values(rng, row_count)
    extra_columns = list(rng.normal(size=(seed % 3, row_count)))
    matrix = Basis(LEVELS, SHIFTS).build_matrix(
        columns, values, row_count, extra_columns=extra_columns
    )
    x = np.vstack([compute_dense(columns, values), *extra_columns])
    indices = rng.permutation(len(x))[: rng.integers(1, len(x) + 1)].tolist()
    for actual, expected in (matrix, x), (matrix.select_columns(indices), x[indices]):
        factor, rows = rng.normal(size=(len(expected), 9)), rng.normal(size=(2, row_count))
        weights, whitened = rows[0] if seed % 2 else np.abs(rows[0]), factor.T @ expected
        pairs = [
            (actual.to_dense(), expected),
            (actual.multiply(factor.T), whitened),
            (actual.multiply(factor[:, 0]), whitened[0]),
            (actual.multiply_transposed(rows), rows @ expected.T),
            (actual.multiply_transposed(rows[0]), expected @ rows[0]),
            (actual.compute_gram(), expected @ expected.T),
            (actual.compute_gram(weights), expected * weights @ expected.T),
            (actual.compute_quadratic_form(factor), (whitened**2).sum(axis=0)),
            (actual.compute_whitened_gram(factor, weights), whitened * weights @ whitened.T),
        ]
        for result, reference in pairs:
            assert_allclose(result, reference, atol=1e-9, strict=True)


@pytest.mark.parametrize("seed", range(10))
def test_derivatives_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    columns = [c for c in draw_columns(rng) if any(f.variable == "x" for f in c)]
    values = draw_values(rng, 50)
    low, high = (compute_dense(columns, values | {"x": values["x"] + d}) for d in (-1e-6, 1e-6))
    actual = Basis(LEVELS, SHIFTS).build_matrix(columns, values, 50, "x").to_dense()
    assert_allclose(actual, (high - low) / 2e-6, atol=1e-6)


def test_only_large_categories_are_stored_as_codes():
    columns = [(), *((Factor(name, level=level),) for name in "gh" for level in LEVELS[name])]
    matrix = Basis(LEVELS, {}).build_matrix(columns, draw_values(np.random.default_rng(0), 9), 9)
    assert (matrix.dense.shape, len(matrix.coded_terms)) == ((4, 9), 1)
    assert count_stored_columns(columns) == 6


def draw_table(row_count):
    rng = np.random.default_rng(0)
    codes, (x, noise) = rng.integers(0, 36, row_count), rng.normal(size=(2, row_count))
    frame = pd.DataFrame({"g": [f"g{code:02}" for code in codes], "x": x})
    frame["y"] = x + np.sin(codes) + noise * np.exp(x / 3)
    return frame.assign(event=(frame.y > rng.logistic(size=row_count)).astype(int))


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x * g", "y ~ g + x - 1", "event ~ x + g"])
def test_coded_fit_matches_statsmodels(formula):
    frame, is_linear = draw_table(6_000), formula.startswith("y")
    errors = "HC3" if is_linear else "HC0"
    model = (
        smf.ols(formula, frame)
        if is_linear
        else smf.glm(formula, frame, family=sm.families.Binomial())
    )
    expected = model.fit(cov_type=errors)
    raw = analyze_formula(
        frame, formula, {"g": {"reference": "g00"}}, variants=["raw"], errors=errors
    ).get_variant("raw")
    actual = [
        (row.estimate, row.std_error) for row in map(raw.get_coefficient, list_term_names(expected))
    ]
    assert np.array(actual) == approx(np.column_stack([expected.params, expected.bse]), rel=1e-6)


def list_term_names(fit):
    return [name.replace("[T.", "[") for name in fit.params.index]


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x + g + copy", "event ~ x * g"])
def test_codes_and_dense_columns_give_equal_results(formula, monkeypatch):
    frame = draw_table(3_000)
    if formula.startswith("y"):
        frame.loc[0, "g"] = "singleton"  # its leverage is 1, and its residual is 0

    def compute_results():
        model = analyze_formula(frame.assign(copy=frame.g), formula, variants=["raw"], errors="HC0")
        rows = [*model.get_variant("raw").coefficients, *model.effects]
        return np.array([(row.estimate, row.std_error) for row in rows], float)

    coded = compute_results()
    monkeypatch.setattr(basis_module, "MIN_CODED_COLUMNS", 10_000)
    assert coded == approx(compute_results(), rel=1e-7, nan_ok=True)
