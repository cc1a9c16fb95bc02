"""Measure how often a scenario's range holds its true difference.

Usage: python benchmarks/scenario_coverage.py [replicates]

The truth is the mean difference of the true expected outcomes over the selected rows. Every
setting is the default, so the shape and the kind of errors are chosen from each sample.
"""

import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping

ROW_COUNT, CLUSTER_COUNT, LOG_SD = 300, 25, 0.6
SCENARIO = {"change": {"price": "+10%"}, "set": {"plan": "gold"}, "where": "age >= 40"}
# The keys of each case's model, and of its dataset.
CASES: dict[str, tuple[dict, dict]] = {
    "linear": ({}, {}),
    "logged": ({"formula": "log(y) ~ price + plan + age"}, {}),
    "logistic": ({}, {}),
    "poisson": ({"family": "poisson"}, {}),
    "weighted": ({"weights": "weight"}, {}),
    "clustered": ({}, {"id": "shop"}),
}


def compute_index(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(2 - 0.2 * rows.price + 0.8 * (rows.plan == "gold") + 0.01 * rows.age)


def compute_expected_outcome(case: str, rows: pd.DataFrame) -> np.ndarray:
    index = compute_index(rows)
    by_case = {"logged": np.exp(index + LOG_SD**2 / 2), "poisson": np.exp(index)}
    return expit(index) if case == "logistic" else by_case.get(case, index)


def draw_table(case: str, rng: np.random.Generator) -> pd.DataFrame:
    shop = rng.integers(CLUSTER_COUNT, size=ROW_COUNT)
    price, noise = rng.uniform(10, 20, ROW_COUNT), rng.normal(size=ROW_COUNT)
    is_gold = rng.random(ROW_COUNT) < 0.4
    if case == "clustered":
        price = (price + rng.uniform(10, 20, CLUSTER_COUNT)[shop]) / 2
        is_gold = (np.arange(CLUSTER_COUNT) % 5 < 2)[shop]
        noise += rng.normal(size=CLUSTER_COUNT)[shop]
    plan, age = np.where(is_gold, "gold", "basic"), rng.uniform(20, 60, ROW_COUNT)
    rows = pd.DataFrame({"price": price, "plan": plan, "age": age})
    mean = compute_expected_outcome(case, rows)
    match case:
        case "logged":
            return rows.assign(y=np.exp(compute_index(rows) + LOG_SD * noise))
        case "logistic":
            return rows.assign(y=rng.binomial(1, mean))
        case "poisson":
            return rows.assign(y=rng.poisson(mean))
        case "weighted":
            return rows.assign(y=mean + noise * price / 15, weight=rng.lognormal(0, 0.6, ROW_COUNT))
        case "clustered":
            return rows.assign(y=mean + noise, shop=shop)
    return rows.assign(y=mean + noise)


def measure_coverage(case: str, replicate_count: int) -> tuple[float, int]:
    """Return the coverage among the replicates that have a figure, and their count."""
    model_keys, dataset = CASES[case]
    model = {"formula": "y ~ price + plan + age", "scenarios": {"s": SCENARIO}, **model_keys}
    mapping = {"datasets": {"d": dataset}, "models": {"m": model}}
    loaded, rng = load_config_mapping(mapping, Path.cwd(), ["d"]), np.random.default_rng(15)
    is_covered = []
    for _ in range(replicate_count):
        table = draw_table(case, rng)
        before = table[table.age >= 40]
        after = before.assign(price=1.1 * before.price, plan="gold")
        differences = compute_expected_outcome(case, after) - compute_expected_outcome(case, before)
        truth = np.average(differences, weights=before.get("weight"))
        results = Analysis(loaded, datetime.now(UTC), False, frames={"d": table}).run()
        (scenario,) = results.models[0].scenarios
        if scenario.ci_low is not None and scenario.ci_high is not None:
            is_covered.append(scenario.ci_low <= truth <= scenario.ci_high)
    return float(np.mean(is_covered)), len(is_covered)


if __name__ == "__main__":
    for name in CASES:
        coverage, count = measure_coverage(name, int(sys.argv[1]) if sys.argv[1:] else 300)
        print(f"{name:10} {coverage:.1%} of {count}", flush=True)
