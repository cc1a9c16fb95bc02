"""`frequency` and `trials` equal the expanded table, and weights that look like counts fail."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from oracles import assert_coefficients_match, build_coefficient_table, draw_random_case
from plainfit.core.problems import ConfigError
from plainfit.methods.families import FAMILIES
from plainfit.narrative.narration import narrate_results
from plainfit.results.models import Model
from support import (
    analyze_all_segments,
    analyze_formula,
    assert_contains_in_order,
    get_check,
    get_failure_message,
    select_quick_cases,
)

# These fields describe the source table, name its rows, or depend on the internal basis.
SOURCE_FIELDS = {
    *("rows_read", "rows_key", "source_rows_used", "frequency", "trials", "zeros"),
    *("unused_columns", "stored", "row", "rows", "findings"),
}
OPTIONS = [
    *((family, {}) for family in FAMILIES),
    *((family, {"weights": "w"}) for family in ("linear", "logistic", "negative_binomial")),
    *((family, {"dataset": {"id": "c"}}) for family in ("linear", "poisson", "ordinal")),
    *(("linear", {"errors": kind}) for kind in ("HC1", "HC2", {"cluster": "c"})),
    ("linear", {"panel": ["c"]}),
    ("linear", {"variants": "all"}),
    ("linear", {"by": "segment"}),
    ("probit", {"by": "segment", "weights": "w", "errors": {"cluster": "c"}}),
]


def flatten_fields(value: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf_path: leaf_value
        for key, child in items
        # A level's `rows` counts cases. A check's `rows` counts source rows.
        if key not in SOURCE_FIELDS or (key == "rows" and "/checks/" not in path)
        for leaf_path, leaf_value in flatten_fields(child, f"{path}/{key}").items()
    }


def assert_equal_fields(actual: Any, expected: Any) -> None:
    actual, expected = flatten_fields(actual), flatten_fields(expected)
    assert actual.keys() == expected.keys()
    differences = {
        path: (actual[path], value)
        for path, value in expected.items()
        if actual[path] != (approx(value, 1e-5, 1e-8) if isinstance(value, float) else value)
    }
    assert differences == {}


def list_records(frame: pd.DataFrame, formula: str, **keys: Any) -> list[dict]:
    results = narrate_results(analyze_all_segments(frame, formula, **keys))
    assert not results.failed_models, results.failed_models[0].error
    return [
        *map(asdict, results.models),
        *(asdict(segment)["heterogeneity_tests"] for segment in results.segments),
    ]


@pytest.mark.parametrize(
    ("seed", "family", "options"), select_quick_cases(((i, *o) for i, o in enumerate(OPTIONS)), 2)
)
def test_frequency_equals_expanded_table(seed: int, family: str, options: dict) -> None:
    case, rng = draw_random_case(200 + seed, family, row_count=150), np.random.default_rng(seed)
    frame = case.frame.drop(columns="t").assign(n=rng.integers(0, 5, 150))
    frame["segment"], frame["w"] = rng.choice(["east", "west"], 150), frame.w + 0.5
    expanded = frame.loc[frame.index.repeat(frame.n)].drop(columns="n").reset_index(drop=True)
    keys = case.model_config | options
    actual = list_records(frame, case.formula, frequency="n", **keys)
    assert_equal_fields(actual, list_records(expanded, case.formula, **keys))


def test_large_frequencies_match_statsmodels() -> None:
    frame = draw_random_case(0, "logistic", row_count=60).frame[["x", "z", "y"]]
    frame["n"] = np.random.default_rng(0).integers(10**7, 10**9, len(frame))
    x = sm.add_constant(frame[["x", "z"]]).rename(columns={"const": "Intercept"})
    expected = sm.GLM(frame.y, x, sm.families.Binomial(), freq_weights=frame.n).fit(tol=1e-13)
    model = analyze_formula(frame, "y ~ x + z", frequency="n", variants=["raw"])
    assert (model.rows_used, model.source_rows_used) == (frame.n.sum(), len(frame))
    assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(expected), 1e-5)


def draw_trials_table(noise_sd: float = 0.0) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.uniform(0, 3, 40), "z": rng.normal(size=40)})
    frame["n"] = rng.integers(1, 80, 40)
    linear_predictor = -1 + 0.6 * frame.x + noise_sd * rng.normal(size=40)
    return frame.assign(y=rng.binomial(frame.n, 1 / (1 + np.exp(-linear_predictor))))


def expand_trials(frame: pd.DataFrame) -> pd.DataFrame:
    expanded = frame.loc[frame.index.repeat(frame.n)]
    is_event = expanded.groupby(level=0).cumcount() < expanded.y
    return expanded.assign(y=is_event.astype(int)).drop(columns="n")


def select_result_fields(model: Model) -> dict[str, Any]:
    names = (
        "rows_used",
        "variants",
        "effects",
        "importance",
        "variable_effects",
        "accuracy",
        "shapes",
    )
    record = asdict(model)
    return {name: record[name] for name in names}


@pytest.mark.parametrize("family", ["logistic", "probit"])
def test_trials_equal_expanded_table(family: str) -> None:
    frame = draw_trials_table()
    actual = analyze_formula(frame, "y ~ x + z", family=family, trials="n")
    expected = analyze_formula(expand_trials(frame), "y ~ x + z", family=family)
    assert_equal_fields(select_result_fields(actual), select_result_fields(expected))


def test_trials_match_binomial_glm() -> None:
    frame = draw_trials_table()
    x = sm.add_constant(frame[["x", "z"]]).rename(columns={"const": "Intercept"})
    counts = np.column_stack([frame.y, frame.n - frame.y])
    expected = sm.GLM(counts, x, sm.families.Binomial()).fit(tol=1e-12)
    model = analyze_formula(frame, "y ~ x + z", family="logistic", trials="n", variants=["raw"])
    assert_coefficients_match(model.get_variant("raw"), build_coefficient_table(expected), 1e-6)
    dispersion = get_check(model, "overdispersed")
    assert not dispersion.raised
    assert dispersion.figures["dispersion"] == approx(expected.pearson_chi2 / expected.df_resid)


def test_overdispersed_trials_are_clustered_on_source_rows() -> None:
    frame, keys = draw_trials_table(0.8), {"family": "logistic", "variants": ["raw"]}
    model = analyze_formula(frame, "y ~ x + z", trials="n", **keys)
    expanded = expand_trials(frame).reset_index(names="source")
    expected = analyze_formula(expanded, "y ~ x + z", dataset={"id": "source"}, **keys)
    assert_equal_fields(*(asdict(result.get_variant("raw")) for result in (model, expected)))
    assert (
        get_check(model, "overdispersed").raised and not get_check(model, "overdispersed").caution
    )
    explicit = analyze_formula(frame, "y ~ x + z", trials="n", errors="classical", **keys)
    assert get_check(explicit, "overdispersed").caution


@pytest.mark.parametrize(
    ("key", "column", "value", "cause"),
    [
        ("frequency", "n", 2.5, "whole numbers"),
        ("frequency", "n", -1, "not negative"),
        ("trials", "n", 90.5, "whole numbers"),
        ("trials", "y", -1, "not negative"),
        ("trials", "y", 500, "more events"),
    ],
)
def test_invalid_count_error_reports_row_number(
    key: str, column: str, value: float, cause: str
) -> None:
    frame = draw_trials_table().astype(float)
    frame.loc[6, column] = value
    family = "logistic" if key == "trials" else "linear"
    assert_contains_in_order(
        get_failure_message(frame, "y ~ x", family=family, **{key: "n"}), cause, "row 7"
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"trials": "n", "family": "poisson"}, "`trials`"),
        ({"trials": "n", "family": "logistic", "event": "1"}, "`event` does not work"),
        ({"frequency": "n", "weights": "n"}, "in `weights` too"),
        ({"frequency": "n", "errors": {"hac": 2}}, "`hac` does not work with `frequency`"),
        ({"frequency": "x"}, "both a predictor and in `frequency`"),
    ],
)
def test_conflicting_keys_are_rejected(keys: dict, message: str) -> None:
    with pytest.raises(ConfigError, match=message):
        analyze_formula(draw_trials_table(), "y ~ x", **keys)


def build_contingency_table(count_column: str) -> pd.DataFrame:
    levels = {"y": ["no", "yes"], "plan": list("abc"), "region": list("pqrs")}
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    return frame.assign(**{count_column: np.random.default_rng(0).integers(5, 60, len(frame))})


@pytest.mark.parametrize("column", ["Freq", "tenants"])
@pytest.mark.parametrize("formula", ["y ~ plan + region", "y ~ plan"])
def test_count_like_weights_error_names_both_keys(column: str, formula: str) -> None:
    frame = build_contingency_table(column)
    message = get_failure_message(frame, formula, weights=column)
    total = f"{frame[column].sum():,}"
    assert_contains_in_order(message, total, "24", f"frequency: {column}", "confirm_weights: true")
    assert analyze_formula(frame, formula, frequency=column).rows_used == frame[column].sum()
    confirmed = analyze_formula(frame, formula, weights=column, confirm_weights=True)
    assert (confirmed.rows_used, confirmed.weights) == (24, column)


def test_fractional_or_repeated_weights_need_no_confirmation() -> None:
    frame = build_contingency_table("w")
    for table in (frame.assign(w=frame.w + 0.5), pd.concat([frame, frame], ignore_index=True)):
        assert analyze_formula(table, "y ~ plan + region", weights="w").rows_used == len(table)


def test_column_with_one_value_per_row_of_trials_is_not_a_grouping() -> None:
    frame = draw_trials_table(0.8).assign(date=pd.date_range("2024-01-01", periods=40))
    model = analyze_formula(frame, "y ~ x + z", family="logistic", trials="n", variants=["raw"])
    assert (model.errors.kind, model.errors.cluster) == ("cluster", None)
    assert get_check(model, "overdispersed").raised
