"""False-positive rates of the checks, and their detection rates for injected violations.

The tests use few runs. For the rates in the docs: PYTHONPATH=tests python <this file> RUNS
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
import pytest

from plainfit.results.models import Model
from support import analyze_formula, get_check

FORMULA = "y ~ x + skewed + flat + g"  # six terms
VARIANTS = ["log_linear", "linear_log", "log_log", "quadratic"]
Injector = Callable[[pd.DataFrame, np.random.Generator], None]


def simulate_model(
    seed: int, family: str, row_count: int, inject: Injector | None = None, **config_keys
) -> Model:
    rng = np.random.default_rng([seed, row_count])
    x = rng.normal(size=row_count)
    frame = pd.DataFrame(
        {
            "x": x,
            "skewed": np.exp(0.25 * x + 0.7 * rng.normal(size=row_count)),
            "flat": rng.uniform(1, 5, row_count),
            "g": rng.choice(list("abc"), row_count, p=[0.45, 0.3, 0.25]),
            "t": np.arange(row_count),
        }
    )
    frame["signal"] = 0.8 * x + 0.4 * frame.skewed - 0.3 * frame.flat + 0.5 * (frame.g == "b")
    frame["noise"] = (
        rng.normal(size=row_count) if family == "linear" else rng.logistic(size=row_count)
    )
    if inject:
        inject(frame, rng)
    latent = frame.signal + frame.noise
    frame["y"] = 10 + latent if family == "linear" else latent > 0
    if inject is inject_leakage:
        frame["flat"] = frame.y + 0.1 * frame.y.std() * rng.normal(size=row_count)
    return analyze_formula(frame, FORMULA, variants=VARIANTS, **config_keys)


def inject_curvature(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    frame["signal"] += 0.35 * frame.noise.std() * frame.x**2


def inject_weak_predictor_curvature(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    """Add curvature in a weak predictor, which contributes little to the predictions."""
    frame["signal"] += 0.4 * frame.noise.std() * ((frame.flat - 3) ** 2 - 1.3)


def inject_heteroskedasticity(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    frame["noise"] *= np.exp(0.4 * frame.signal)


def inject_outcome_outlier(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    frame.loc[rng.integers(len(frame)), "noise"] = 20


def inject_predictor_outlier(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    frame.loc[frame.index[frame.signal + frame.noise < 0][0], "x"] = 15


def inject_leakage(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    """A marker only: `simulate_model` injects the leakage after it computes the outcome."""


def inject_autocorrelation(frame: pd.DataFrame, rng: np.random.Generator) -> None:
    frame["noise"] = frame.noise.ewm(alpha=0.5).mean()


VIOLATION_CASES = [
    ("linear", 200, inject_curvature, "nonlinear"),
    ("linear", 200, inject_weak_predictor_curvature, "nonlinear"),
    ("linear", 200, inject_heteroskedasticity, "heteroskedastic"),
    ("linear", 200, inject_outcome_outlier, "influential"),
    ("linear", 200, inject_predictor_outlier, "influential"),
    ("linear", 200, inject_leakage, "leakage"),
    ("linear", 200, inject_autocorrelation, "autocorrelated"),
    ("logistic", 500, inject_curvature, "nonlinear"),
    ("logistic", 500, inject_weak_predictor_curvature, "nonlinear"),
    ("logistic", 500, inject_predictor_outlier, "influential"),
    ("logistic", 500, inject_leakage, "leakage"),
]
WELL_SPECIFIED_CASES = [("linear", n) for n in (60, 120, 500, 3_000)] + [
    ("logistic", n) for n in (90, 150, 1_000)
]
NULL_CASES = [("linear", 200), ("logistic", 500)]


def count_cautions(family: str, row_count: int, run_count: int) -> Counter[str]:
    counts = Counter[str]()
    for seed in range(run_count):
        codes = [
            result.code
            for result in simulate_model(seed, family, row_count).checks
            if result.caution
        ]
        counts.update([*codes, "any"] if codes else [])
    return counts


def count_detections(
    family: str, row_count: int, inject: Injector, code: str, run_count: int
) -> int:
    config_keys = {"dataset": {"time": "t"}} if inject is inject_autocorrelation else {}
    # `errors: auto` corrects these two violations, so only explicit errors get a caution.
    config_keys |= (
        {"errors": "classical"}
        if inject in (inject_heteroskedasticity, inject_autocorrelation)
        else {}
    )
    models = (simulate_model(s, family, row_count, inject, **config_keys) for s in range(run_count))
    checks = (get_check(model, code) for model in models)
    # A curve that another shape fits is reported through that shape, without a caution.
    return sum(check.caution or (check.raised and check.shape is not None) for check in checks)


def count_false_findings(family: str, row_count: int, run_count: int) -> int:
    finding_count = 0
    for seed in range(run_count):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(row_count, 21))).add_prefix("x")
        frame["x0"] = frame.x0 if family == "linear" else frame.x0 > 0
        model = analyze_formula(frame, "x0 ~ .", variants=VARIANTS)
        finding_count += any(effect.passes_holm_correction for effect in model.variable_effects)
    return finding_count


@pytest.mark.parametrize(
    ("family", "row_count"),
    [WELL_SPECIFIED_CASES[0], WELL_SPECIFIED_CASES[2], WELL_SPECIFIED_CASES[5]],
)
@pytest.mark.simulation
def test_well_specified_data_has_low_caution_rate(family: str, row_count: int) -> None:
    assert count_cautions(family, row_count, 40)["any"] <= 4


@pytest.mark.parametrize(("family", "row_count", "inject", "code"), VIOLATION_CASES)
@pytest.mark.simulation
def test_injected_violations_are_detected(
    family: str, row_count: int, inject: Injector, code: str
) -> None:
    assert count_detections(family, row_count, inject, code, 10) >= 9


@pytest.mark.parametrize(("family", "row_count", "inject", "code"), VIOLATION_CASES)
def test_injected_violation_is_detected_in_one_of_two_tables(
    family: str, row_count: int, inject: Injector, code: str
) -> None:
    assert count_detections(family, row_count, inject, code, 2) >= 1


@pytest.mark.parametrize(("family", "row_count"), NULL_CASES)
def test_one_well_specified_table_has_no_caution(family: str, row_count: int) -> None:
    assert not count_cautions(family, row_count, 1)


@pytest.mark.parametrize(("family", "row_count"), NULL_CASES)
@pytest.mark.simulation
def test_null_predictors_have_low_false_finding_rate(family: str, row_count: int) -> None:
    assert count_false_findings(family, row_count, 12) <= 2


@pytest.mark.parametrize("family", ["linear", "logistic"])
@pytest.mark.simulation
def test_large_well_specified_table_raises_no_check(family: str) -> None:
    model = simulate_model(0, family, 1_000_000, dataset={"time": "t"})
    assert [result.code for result in model.checks if result.raised] == []


if __name__ == "__main__":
    run_count = int(sys.argv[1])
    for setting in WELL_SPECIFIED_CASES:
        print("cautions", *setting, dict(count_cautions(*setting, run_count)), flush=True)
    for violation in VIOLATION_CASES:
        print(
            "caught",
            *violation[:2],
            violation[2].__name__,
            count_detections(*violation, run_count),
            flush=True,
        )
    for setting in NULL_CASES:
        print("false findings", *setting, count_false_findings(*setting, run_count), flush=True)
