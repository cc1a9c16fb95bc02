"""Measure how often `drift` is raised without a change, and how soon after one.

python benchmarks/drift_calibration.py [--months 100] [--changes 20] [--seed 0] [SCENARIO ...]
"""

import argparse
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median_high

from drift_scenarios import NIGHTS, SCENARIOS, Scenario

from plainfit.analysis.drift.tracks import add_changes, get_last_successful_models
from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping
from plainfit.results.changes import Track

FIRST_RUN = datetime(2025, 1, 1, tzinfo=UTC)
WEEK = 7


def simulate_runs(scenario: Scenario, seed: int, with_change: bool) -> Iterator[tuple[Track, ...]]:
    """Yield each run's tracks. Only the variants that drift is judged on are fitted."""
    variants = ["raw", "within"] if "panel" in scenario.model else ["raw"]
    model = {**scenario.model, "variants": variants}
    mapping = {"datasets": {"d": dict(scenario.dataset)}, "models": {"m": model}}
    loaded = load_config_mapping(mapping, Path.cwd(), frame_names=["d"])
    tracks: tuple[Track, ...] = ()
    for night, frame in enumerate(scenario.generate_tables(seed, with_change)):
        now = FIRST_RUN + timedelta(days=night)
        analysis = Analysis(loaded, now, False, get_last_successful_models(tracks), {"d": frame})
        analysis.tracks = {track.key: track for track in tracks}
        results = analysis.run()
        if results.failed_models or not all(
            observation.state.fit for observation in analysis.observations.values()
        ):
            raise RuntimeError(f"{scenario.description}: seed {seed} failed on night {night}")
        tracks = add_changes(results, loaded.config, tracks, analysis.observations).tracks
        yield tracks


def find_first_alert(scenario: Scenario, seed: int, with_change: bool) -> int | None:
    """Return the first night, from 1 to NIGHTS, on which any model raises `drift`."""
    for night, tracks in enumerate(simulate_runs(scenario, seed, with_change)):
        if any(track.changes and track.changes.drift for track in tracks):
            return night
    return None


def describe_table(scenario: Scenario) -> str:
    if scenario.refresh == "resample":
        return f"{scenario.initial_rows:,}, fresh"
    rolling = ", rolling" * (scenario.refresh == "roll")
    return f"{scenario.initial_rows:,} + {scenario.nightly_rows}{rolling}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"default: {' '.join(SCENARIOS)}")
    parser.add_argument("--months", type=int, default=100, help="months without a change")
    parser.add_argument("--changes", type=int, default=20, help="months with one")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    names, alert_total = options.scenarios or list(SCENARIOS), 0
    print("| Process | Rows | False alerts | Caught in 7 nights | In 30 | Median night |")
    print("|---|---|---|---|---|---|")
    for scenario in (SCENARIOS[name] for name in names):
        seeds = range(options.seed, options.seed + options.months)
        alert_count = sum(find_first_alert(scenario, seed, False) is not None for seed in seeds)
        seeds = range(seeds.stop, seeds.stop + options.changes)
        nights = [find_first_alert(scenario, seed, True) or NIGHTS + 1 for seed in seeds]
        median = median_high(nights or [NIGHTS + 1])
        cells = [
            scenario.description,
            describe_table(scenario),
            f"{alert_count} of {options.months}",
            *(f"{sum(n <= limit for n in nights)} of {len(nights)}" for limit in (WEEK, NIGHTS)),
            str(median) if median <= NIGHTS else "none",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        alert_total += alert_count
    print(f"\nFalse alerts: {alert_total} of {options.months * len(names)} months.")


if __name__ == "__main__":
    main()
