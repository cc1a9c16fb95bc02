"""Results are invariant to block size, row order, disk spilling, thread count and scale."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from oracles import (
    assert_coefficients_match,
    build_coefficient_table,
    draw_random_case,
    fit_reference_least_squares,
    fit_reference_likelihood,
    get_estimates,
)
from plainfit.analysis import datasets
from plainfit.core import accumulators, table
from plainfit.design import model_frame
from plainfit.estimators.solvers import qr_factorization
from plainfit.methods.families import FAMILIES
from plainfit.results.models import Model
from support import analyze_formula, get_failure_message, get_raised_codes, select_quick_cases

OPTIONS = [
    *((family, {}) for family in FAMILIES),
    ("linear", {"errors": {"hac": 12}}),
    ("linear", {"errors": {"hac": 2}, "panel": ["c"]}),
    ("linear", {"errors": {"cluster": "c"}, "panel": ["c", "w"]}),
    ("poisson", {"errors": {"cluster": "c"}}),
]


def flatten_model(model: Model) -> dict[str, Any]:
    """Map each leaf's path to its value, except for fields that depend on row order or basis."""

    def iterate_leaves(value: Any, path: str):
        if isinstance(value, dict | list | tuple):
            for key, child in value.items() if isinstance(value, dict) else enumerate(value):
                if key not in ("stored", "row", "findings", "sentences"):
                    yield from iterate_leaves(child, f"{path}/{key}")
        else:
            yield path, value

    return dict(iterate_leaves(asdict(model), ""))


def build_approximate_values(values: dict[str, Any]) -> dict[str, Any]:
    return {
        k: approx(v, rel=2e-6, abs=1e-9) if isinstance(v, float) else v for k, v in values.items()
    }


def patch_block_size(monkeypatch: pytest.MonkeyPatch, block_rows: int) -> None:
    original_read = datasets.read_model_columns

    def read_in_blocks(*arguments: Any) -> table.Table:
        full_table = original_read(*arguments)
        block = table.Block.concatenate(list(full_table.iter_blocks()))
        blocks = (block.take(slice(i, i + block_rows)) for i in range(0, len(block), block_rows))
        return replace(full_table, parts=table.store_blocks(blocks))

    monkeypatch.setattr("plainfit.analysis.datasets.read_model_columns", read_in_blocks)


@pytest.mark.parametrize(("family", "options"), select_quick_cases(OPTIONS, 2), ids=str)
def test_results_are_invariant_to_blocks_order_spilling_and_threads(
    family: str, options: dict, monkeypatch
) -> None:
    case = draw_random_case(11, family, weighted="panel" not in options, row_count=240)
    # Consecutive incomplete rows leave one block empty.
    frame = case.frame.assign(x=case.frame.x.mask((case.frame.index // 40) == 2)).sort_values("t")
    config_keys = {"dataset": {"time": "t"}, "variants": "all", **case.model_config, **options}
    baseline = flatten_model(analyze_formula(frame, case.formula, **config_keys))
    shuffled = flatten_model(analyze_formula(frame.sort_index(), case.formula, **config_keys))
    assert shuffled | {"/rows_key": baseline["/rows_key"]} == build_approximate_values(baseline)

    patch_block_size(monkeypatch, 31)
    monkeypatch.setattr(table, "MEMORY_BYTES", 0)
    monkeypatch.setattr(model_frame, "SORTED_BLOCK_ROWS", 7)
    spilled = flatten_model(analyze_formula(frame.sort_index(), case.formula, **config_keys))
    assert spilled == build_approximate_values(shuffled)
    monkeypatch.setattr(accumulators, "MAX_THREADS", 1)
    assert (
        flatten_model(analyze_formula(frame.sort_index(), case.formula, **config_keys)) == spilled
    )


def test_large_table_matches_statsmodels_with_either_factorization(monkeypatch) -> None:
    case = draw_random_case(3, weighted=True, row_count=90_000)
    frame = case.frame.sort_values("t").reset_index(drop=True)
    case = replace(case, frame=frame)
    expected = build_coefficient_table(
        fit_reference_least_squares(case, case.build_design(), case.y, {"hac": 9})
    )
    for limit in (np.inf, 0):
        monkeypatch.setattr(qr_factorization, "CROSS_PRODUCT_CONDITION", limit)
        model = analyze_formula(
            frame, case.formula, errors={"hac": 9}, variants=["raw"], **case.model_config
        )
        assert_coefficients_match(model.get_variant("raw"), expected.drop(columns="p_value"), 1e-9)


def test_warm_start_converges_to_same_fit() -> None:
    case = draw_random_case(3, "logistic", row_count=90_000)
    model = analyze_formula(case.frame, case.formula, variants=["raw"])
    assert_coefficients_match(
        model.get_variant("raw"), fit_reference_likelihood(case, case.build_design()).table, 1e-6
    )


def test_unsorted_table_above_sort_limit_is_rejected(monkeypatch) -> None:
    monkeypatch.setattr(model_frame, "MAX_SORTED_CELLS", 100)
    frame, config_keys = draw_random_case(0).frame, {"dataset": {"time": "t"}, "errors": {"hac": 2}}
    assert "too many to sort" in get_failure_message(frame, "y ~ x", **config_keys)
    analyze_formula(frame.sort_values("t"), "y ~ x", **config_keys)


def serialize_conclusions(model: Model) -> str:
    verdicts = [
        (r.variable, r.clear, r.passes_holm_correction)
        for r in model.get_variant("raw").variable_effects
    ]
    return json.dumps([verdicts, [entry.variable for entry in model.importance]])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("errors", select_quick_cases(["HC1", "classical"], 2))
def test_results_are_invariant_to_column_scale_and_offset(family: str, errors: str) -> None:
    case = draw_random_case(6, family)
    # Integer multiples of 2⁻²⁰ stay exact when 1e9 is added.
    frame = case.frame.assign(**{n: (case.frame[n] * 2**20).round() / 2**20 for n in "xzuy"})
    config_keys = {"errors": errors, **case.model_config}
    formula = "y ~ x*z + u + u^2 + g"
    baseline = analyze_formula(frame, formula, **config_keys)
    changes = [{"x": frame.x * 1e9, "z": frame.z * 1e-9}, {"x": frame.x + 1e9, "u": frame.u + 1e9}]
    if family == "linear":
        changes += [{"y": y} for y in (frame.y * 1e9, frame.y * 1e-9, frame.y + 1e9)]
    name = "standardized" if baseline.get_variant("standardized") else "z_predictors"
    for change in changes:
        transformed = analyze_formula(frame.assign(**change), formula, **config_keys)
        for field in ("estimate", "std_error"):
            expected = approx(get_estimates(baseline.get_variant(name), field), rel=2e-6, abs=2e-7)
            assert get_estimates(transformed.get_variant(name), field) == expected
        assert [entry.share for entry in transformed.importance] == approx(
            [entry.share for entry in baseline.importance]
        )
        assert serialize_conclusions(transformed) == serialize_conclusions(baseline)
        assert get_raised_codes(transformed) - {"nonlinear"} == get_raised_codes(baseline) - {
            "nonlinear"
        }


@pytest.mark.parametrize("family", ["linear", "logistic", "ordinal"])
def test_nearly_collinear_columns_keep_precision(family: str) -> None:
    """x and x + u/2²⁷ span the same space as x and u, and the second slope scales by 2²⁷."""
    case = draw_random_case(6, family)
    frame = case.frame.assign(**{n: (case.frame[n] * 2**15).round() / 2**15 for n in "xu"})
    config_keys = {"errors": "HC1", "variants": ["raw"], **case.model_config}
    baseline = analyze_formula(frame, "y ~ x + u + z", **config_keys).get_variant("raw")
    collinear = analyze_formula(
        frame.assign(u=frame.x + frame.u / 2**27), "y ~ x + u + z", **config_keys
    )
    for term, multiplier in (("u", 2**27), ("z", 1)):
        actual, expected = (
            collinear.get_variant("raw").get_coefficient(term),
            baseline.get_coefficient(term),
        )
        assert actual.estimate == approx(expected.estimate * multiplier, rel=1e-5)
        assert actual.std_error == approx(expected.std_error * multiplier, rel=1e-5)
    assert collinear.get_variant("raw").fit == approx(baseline.fit, rel=1e-5)
    assert "collinear" in get_raised_codes(collinear)


@pytest.mark.parametrize("family", ["linear", "logistic", "negative_binomial"])
@pytest.mark.parametrize("multiplier", [1e-9, 1e9])
def test_results_are_invariant_to_weight_scale(family: str, multiplier: float) -> None:
    case = draw_random_case(2, family, weighted=True)
    frames = case.frame, case.frame.assign(w=case.frame.w * multiplier)
    baseline, scaled = (
        analyze_formula(frame, case.formula, **case.model_config).get_variant("raw")
        for frame in frames
    )
    assert get_estimates(scaled, "ci_low") == approx(get_estimates(baseline, "ci_low"))


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_large_counts_satisfy_score_equations(family: str) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = (1e9 * np.exp(0.5 * x) * rng.gamma(20, 1 / 20, 300)).round()
    raw = analyze_formula(pd.DataFrame({"x": x, "y": y}), "y ~ x", family=family).get_variant("raw")
    mean = np.exp(raw.get_coefficient("Intercept").estimate + raw.get_coefficient("x").estimate * x)
    scores = (y - mean) / (1 + mean / raw.fit.get("theta", np.inf))
    assert np.array([scores.sum(), scores @ x]) / np.abs(scores).sum() == approx(0, abs=1e-9)
