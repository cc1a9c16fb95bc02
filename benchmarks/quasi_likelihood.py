"""How often the conclusions of gamma, Tweedie and fractional models cover the true difference.

Usage: python benchmarks/quasi_likelihood.py [--runs 400] [scenario ...]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping
from plainfit.narrative.narration import narrate_results

Generator = np.random.Generator
SLOPE = 0.3


def draw_gamma(rng: Generator, mean: np.ndarray) -> np.ndarray:
    return rng.gamma(2, mean / 2)


def draw_lognormal(rng: Generator, mean: np.ndarray) -> np.ndarray:
    return mean * rng.lognormal(-0.5, 1, len(mean))


def draw_claims(rng: Generator, mean: np.ndarray) -> np.ndarray:
    """Compound Poisson-gamma costs, of which about 90% are zero."""
    return rng.gamma(rng.poisson(0.1 * np.sqrt(mean)), 10 * np.sqrt(mean))


def draw_heavy_claims(rng: Generator, mean: np.ndarray) -> np.ndarray:
    return rng.poisson(0.1 * mean) * draw_lognormal(rng, np.full(len(mean), 10.0))


def draw_shares(rng: Generator, mean: np.ndarray) -> np.ndarray:
    return rng.beta(3 * mean, 3 * (1 - mean))


def draw_bounded_shares(rng: Generator, mean: np.ndarray) -> np.ndarray:
    return rng.binomial(4, mean) / 4


@dataclass(frozen=True)
class Scenario:
    family: str
    draw_outcome: Callable[[Generator, np.ndarray], np.ndarray]
    row_count: int
    dependence: str = ""  # `clusters` or `time`


SCENARIOS = {
    "gamma_50": Scenario("gamma", draw_gamma, 50),
    "gamma_500": Scenario("gamma", draw_gamma, 500),
    "gamma_lognormal": Scenario("gamma", draw_lognormal, 500),
    "gamma_clusters": Scenario("gamma", draw_gamma, 600, "clusters"),
    "gamma_time": Scenario("gamma", draw_gamma, 200, "time"),
    "claims_500": Scenario("tweedie", draw_claims, 500),
    "claims_5000": Scenario("tweedie", draw_claims, 5_000),
    "claims_lognormal": Scenario("tweedie", draw_heavy_claims, 2_000),
    "claims_clusters": Scenario("tweedie", draw_claims, 3_000, "clusters"),
    "shares_50": Scenario("fractional", draw_shares, 50),
    "shares_bounded": Scenario("fractional", draw_bounded_shares, 500),
    "shares_clusters": Scenario("fractional", draw_shares, 600, "clusters"),
}


def run_scenario(scenario: Scenario, seed: int) -> dict[str, float]:
    """`y` depends on `x` and `z`, and is independent of `noise` and the unused column `outlet`."""
    rng, row_count = np.random.default_rng(seed), scenario.row_count
    x, z, noise = rng.normal(size=(3, row_count))
    outlet, shock = rng.integers(0, 30, row_count), np.zeros(row_count)
    if scenario.dependence == "clusters":
        x, shock = (x + rng.normal(size=30)[outlet]) / 2**0.5, rng.normal(0, 0.5, 30)[outlet]
    elif scenario.dependence == "time":
        series = rng.normal(size=(2, row_count))
        for index in range(1, row_count):
            series[:, index] = 0.8 * series[:, index - 1] + 0.6 * series[:, index]
        x, shock = series[0], 0.5 * series[1]
    inverse_link = expit if scenario.family == "fractional" else np.exp
    y = scenario.draw_outcome(rng, inverse_link(SLOPE * x + 0.2 * z + shock))
    table = pd.DataFrame({"y": y, "x": x, "z": z, "noise": noise, "outlet": outlet})
    keys = {"clusters": {"id": "outlet"}, "time": {"time": "period"}}.get(scenario.dependence, {})
    if scenario.dependence == "time":
        table["period"] = np.arange(row_count)
    model = analyze_table(table, keys, scenario.family)
    conclusion, null = (
        next(c for c in model.conclusions if c.variable == n) for n in ("x", "noise")
    )
    # The true difference averages over the rows and over the distribution of the shocks.
    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    offsets = 0.2 * z[:, None] + 0.5 * nodes * bool(scenario.dependence)
    before, after = (
        np.average(inverse_link(SLOPE * value + offsets).mean(axis=0), weights=weights)
        for value in (conclusion.start, conclusion.end)
    )
    return {
        "covered": conclusion.ci_low <= after - before <= conclusion.ci_high,
        "false finding": null.verdict == "clear",
        "other shape": model.ranked_by != "raw",
        "clustered": model.errors.kind == "cluster",
    } | {check.code: True for check in model.checks if check.caution}


def analyze_table(table: pd.DataFrame, dataset_keys: dict, family: str):
    model = {"formula": "y ~ x + z + noise", "family": family}
    mapping = {"datasets": {"d": dataset_keys}, "models": {"m": model}}
    config = load_config_mapping(mapping, Path.cwd(), frame_names=["d"])
    analysis = Analysis(config, datetime.now(UTC), with_plots=False, frames={"d": table})
    return narrate_results(analysis.run()).models[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        runs = pd.DataFrame([run_scenario(SCENARIOS[name], s) for s in range(arguments.runs)])
        rates = runs.astype(float).fillna(0).mean()
        print(name, *(f"{key} {rate:.1%}" for key, rate in rates.items()), sep=", ", flush=True)


if __name__ == "__main__":
    main()
