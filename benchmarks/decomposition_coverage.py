"""Measures how often the intervals of `decompose` contain the population's values.

    python benchmarks/decomposition_coverage.py --seed 1 [--tables 250] [SCENARIO ...]

The population's values are computed from the generating model, independently of plainfit.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtr

from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping

POPULATION_ROWS = 1_000_000
SLOPES = {"x": 0.8, "z": -0.5}
SHIFTS = {"x": 0.5, "z": 0.3}  # of each predictor's mean, in the `to` group
GROUP_EFFECT = -0.4
DAY_COUNT, AUTOCORRELATION = 365, 0.5


@dataclass(frozen=True)
class Scenario:
    row_count: int = 400
    end_share: float = 0.5
    family: str = "linear"
    is_weighted: bool = False
    cluster_count: int = 0
    is_group_clustered: bool = False  # each cluster lies in one group
    end_noise: float = 1.0
    is_series: bool = False
    keys: dict = field(default_factory=dict)


SCENARIOS = {
    "linear": Scenario(),
    "linear_40_rows": Scenario(row_count=40),
    "small_noisy_group": Scenario(end_share=0.04, end_noise=2.0),
    "weighted": Scenario(is_weighted=True, keys={"weights": "weight"}),
    "clustered": Scenario(cluster_count=40),
    "clusters_within_groups": Scenario(cluster_count=20, is_group_clustered=True),
    "panel": Scenario(cluster_count=40, keys={"panel": "site"}),
    "logistic": Scenario(family="logistic"),
    "logistic_weighted": Scenario(family="logistic", is_weighted=True, keys={"weights": "weight"}),
    "logistic_clustered": Scenario(family="logistic", cluster_count=40),
    "poisson": Scenario(family="poisson"),
    "quarters_of_a_series": Scenario(row_count=DAY_COUNT, is_series=True),
}
MEANS: dict[str, Callable] = {"linear": np.asarray, "logistic": expit, "poisson": np.exp}


def generate_table(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    count = scenario.row_count
    sites = np.arange(count) % (scenario.cluster_count or count)
    group = rng.permutation(count) < count * scenario.end_share
    group = sites % 2 == 1 if scenario.is_group_clustered else group
    dates = pd.date_range("2023-01-01", periods=count)

    def draw_normal() -> np.ndarray:
        """Return values of variance 1 with the scenario's dependence."""
        values = rng.normal(size=count)
        if scenario.is_series:
            return lfilter([(1 - AUTOCORRELATION**2) ** 0.5], [1, -AUTOCORRELATION], values)
        return 0.8 * values + 0.6 * rng.normal(size=count)[sites]

    group = dates.quarter == 4 if scenario.is_series else group
    columns = {name: draw_normal() + shift * group for name, shift in SHIFTS.items()}
    predictor = sum(SLOPES[name] * columns[name] for name in SLOPES) + GROUP_EFFECT * group
    if scenario.family == "linear":
        outcome = predictor + draw_normal() * np.where(group, scenario.end_noise, 1)
    elif scenario.family == "poisson":
        outcome = rng.poisson(np.exp(predictor))
    else:
        outcome = (ndtr(draw_normal()) < expit(predictor)).astype(int)
    columns |= {"y": outcome, "group": group.astype(int)}
    columns |= {"site": sites} if scenario.cluster_count else {}
    columns |= {"date": dates} if scenario.is_series else {}
    columns |= {"weight": rng.lognormal(0, 0.7, count)} if scenario.is_weighted else {}
    return pd.DataFrame(columns)


def compute_population_values(family: str, rng: np.random.Generator) -> dict[str, float]:
    mean = MEANS[family]
    start, end = (
        {n: SLOPES[n] * (rng.normal(size=POPULATION_ROWS) + g * SHIFTS[n]) for n in SLOPES}
        for g in (0, 1)
    )
    before, after = sum(start.values()), sum(end.values())
    slopes = (mean(after) - mean(before)) / (after - before)
    values = {name: np.mean((end[name] - start[name]) * slopes) for name in SLOPES}
    remainder = np.mean(mean(after + GROUP_EFFECT) - mean(after))
    explained = sum(values.values())
    return values | {"explained": explained, "remains": remainder, "total": explained + remainder}


def measure_coverage(scenario: Scenario, table_count: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    expected = compute_population_values(scenario.family, rng)
    decompose = {"by": "date", "period": "quarter"} if scenario.is_series else {"by": "group"}
    model = {"formula": "y ~ x + z", "family": scenario.family, "decompose": decompose}
    model |= {} if "panel" in scenario.keys else {"variants": ["raw"]}
    dataset = {"id": "site"} if scenario.cluster_count else {}
    dataset |= {"time": "date"} if scenario.is_series else {}
    mapping = {"datasets": {"d": dataset}, "models": {"m": model | scenario.keys}}
    config = load_config_mapping(mapping, Path.cwd(), frame_names=["d"])
    hits = []
    for _ in range(table_count):
        frames = {"d": generate_table(scenario, rng)}
        results = Analysis(config, datetime.now(UTC), with_plots=False, frames=frames).run()
        answer = results.models[0].decomposition
        assert answer, results.models[0].error
        if answer.withheld:
            continue
        intervals = {each.variable: each.interval for each in answer.contributions}
        intervals |= {"explained": answer.explained_interval, "total": answer.total_interval}
        intervals |= {"remains": answer.unexplained_interval}
        hits.append([intervals[n].low <= v <= intervals[n].high for n, v in expected.items()])
    rates = dict(zip(expected, np.mean(hits, axis=0), strict=True))
    return rates | {"answered": len(hits) / table_count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tables", type=int, default=250)
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        rates = measure_coverage(SCENARIOS[name], arguments.tables, arguments.seed)
        print(f"{name:24}", *(f"{key} {rate:.1%}" for key, rate in rates.items()), flush=True)


if __name__ == "__main__":
    main()
