"""Measure how often the default conclusion about `x` is true, on tables with a known slope.

Usage: python benchmarks/calibration.py [--replications 200] [--seed 1] [scenario ...]
"""

import argparse
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from calibration_scenarios import SCENARIOS, Scenario, draw_table

from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping
from plainfit.narrative.narration import narrate_results
from plainfit.results.models import Conclusion, Model


class Rates(NamedTuple):
    coverage: float  # the confidence interval contains the true difference
    false_findings: float  # with a true slope of zero, `x` is a clear finding on page 1
    power: float  # with the scenario's slope, `x` is a clear finding on page 1
    false_nonlinear: float  # `nonlinear` is raised, though the model's shape is right


def analyze_table(scenario: Scenario, table: pd.DataFrame) -> Model:
    model = {"formula": "y ~ x + z", "family": scenario.family, **scenario.model}
    mapping = {"datasets": {"data": scenario.dataset}, "models": {"model": model}}
    loaded = load_config_mapping(mapping, Path.cwd(), frame_names=["data"])
    frames = {"data": table.drop(columns="index")}
    return narrate_results(Analysis(loaded, datetime.now(UTC), False, frames=frames).run()).models[
        0
    ]


def get_conclusion(model: Model) -> Conclusion | None:
    return next((item for item in model.conclusions if item.variable == "x"), None)


def compute_true_difference(
    scenario: Scenario, table: pd.DataFrame, conclusion: Conclusion
) -> float:
    """The difference in the table's average outcome, with each row's own error held fixed."""
    predicted = table["index"].to_numpy() + scenario.slope * np.array(
        [[conclusion.start], [conclusion.end]]
    )
    if scenario.family == "ordinal":
        predicted -= [1.5, 0, -1.5][len(conclusion.outcome_levels) - 1]
    if scenario.family in ("logistic", "ordinal"):
        predicted = 1 / (1 + np.exp(-predicted))
    elif scenario.family != "linear":
        predicted = np.exp(predicted)
    before, after = np.average(predicted, axis=1, weights=table.get("visits"))
    return float(after - before)


def measure_rates(name: str, seed: int, replications: int) -> Rates:
    """A model that fails, or withholds `x`, counts as not covering."""
    scenario, outcomes = SCENARIOS[name], []
    for replication in range(replications):
        key = [seed, zlib.crc32(name.encode()), replication]
        table, null_table = (
            draw_table(scenario, np.random.default_rng(key), slope) for slope in (scenario.slope, 0)
        )
        model = analyze_table(scenario, table)
        alternative, null = (
            get_conclusion(model),
            get_conclusion(analyze_table(scenario, null_table)),
        )
        is_covered = (
            alternative
            and alternative.ci_low is not None
            and (
                alternative.ci_low
                <= compute_true_difference(scenario, table, alternative)
                <= alternative.ci_high
            )
        )
        is_reported = [
            bool(item and item.verdict == "clear" and item.on_summary)
            for item in (null, alternative)
        ]
        is_nonlinear = any(item.code == "nonlinear" for item in model.findings)
        outcomes.append([bool(is_covered), *is_reported, is_nonlinear])
    return Rates(*np.mean(outcomes, axis=0))


def print_rates() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replications", type=int, default=200)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(SCENARIOS)}")
    arguments = parser.parse_args()
    print("| Scenario | Coverage | False findings | Power | False `nonlinear` |")
    print("|---|---|---|---|---|")
    for name in arguments.names or SCENARIOS:
        rates = measure_rates(name, arguments.seed, arguments.replications)
        print(f"| `{name}` | {' | '.join(f'{rate:.0%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    print_rates()
