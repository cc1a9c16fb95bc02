"""Simulates experiments that are read every night, and reports false wins and power.

`summaries` applies the decision rule to each arm's running sums. `nightly` runs the whole analysis
on rows, with the history passed from night to night. `coverage` checks one look on harder designs.
"""

import argparse
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from plainfit.analysis.questions.experiment import lifts
from plainfit.analysis.questions.experiment.lin import AdjustedMean, ArmTotals
from plainfit.analysis.questions.experiment.sequential import compute_look_level, record_look
from plainfit.config.loader import LoadedConfig, load_config_mapping
from plainfit.core.accumulators import Moments
from plainfit.results.questions.experiment import Arm, Experiment, Looks
from plainfit.runner.build_outputs import build_outputs

NIGHTS, LEVEL, EVENT_RATE = 30, 0.05, 0.01
START = datetime(2025, 1, 1, tzinfo=UTC)
MIN_CANDIDATE_Z = 1.95  # no look is clear below this, so the rule is not evaluated
CLEAR = ("increase", "decrease")
# (outcome, rows each night in each arm, control first)
SCENARIOS = [
    ("numeric", (50, 50)),
    ("numeric", (50,) * 4),
    ("rare", (1_000, 1_000)),
    ("rare", (1_000,) * 4),
    ("rare", (200, 200)),
    ("rare", (1_800, 200)),
]


def compute_effect(outcome: str, sizes: tuple[int, ...], nights: int) -> float:
    """Return the effect for which one ordinary, corrected test after `nights` has 80% power."""
    sd = 1 if outcome == "numeric" else np.sqrt(EVENT_RATE * (1 - EVENT_RATE))
    z = special.ndtri(0.8) - special.ndtri(LEVEL / 2 / (len(sizes) - 1))
    return float(z * sd * np.sqrt((1 / sizes[0] + 1 / sizes[1]) / nights))


def is_look_clear(
    is_binary: bool, looks: Looks, size: int, pair: list[tuple[int, float, float]]
) -> bool:
    """`pair` holds the rows, mean and sum of squared deviations of an arm and of the control."""
    level = LEVEL / looks.comparisons
    rules = lifts.LiftRules(
        scale="chance" if is_binary else "amount",
        is_binary=is_binary,
        is_sparse=is_binary,
        is_nonnegative=is_binary,
        mean_exposure=1,
        confidence=1 - LEVEL,
        fixed_level=level,
        look_level=compute_look_level(level, looks, size),
        errors="HC2",
        better=None,
        get_min_effect=lambda baseline: None,
    )
    arm, control = (
        ArmTotals(
            n, None, round(n * mean), Moments(n, mean, squares, 0, squares), *np.empty((2, 0))
        )
        for n, mean, squares in pair
    )
    if lifts.find_withheld_reason(arm, control, rules):
        return False
    records = [Arm(level="", rows=n, mean=mean, adjusted_mean=mean) for n, mean, _ in pair]
    first, second = (AdjustedMean(mean, squares / n / (n - 1), n - 1) for n, mean, squares in pair)
    inflation = lifts.compute_null_inflation(arm, control, rules)
    return lifts.compare_with_control(*records, (first, second), inflation, rules)[1].clear


def find_first_clear_night(
    rng: np.random.Generator,
    outcome: str,
    sizes: tuple[int, ...],
    effect: float,
    nights: int,
    first_share: float = Looks().first_share,
) -> float:
    """Return the first night with a clear arm, or infinity. Only arm 1 has `effect`."""
    added, shape = np.array(sizes), (nights, len(sizes))
    shift, counts = effect * (np.arange(len(sizes)) == 1), added * np.arange(1, nights + 1)[:, None]
    if is_binary := outcome == "rare":
        sums = squares = rng.binomial(added, EVENT_RATE + shift, shape).cumsum(axis=0)
    else:
        means = rng.normal(shift, added**-0.5, shape)
        sums = (added * means).cumsum(axis=0)
        squares = (rng.chisquare(added - 1, shape) + added * means**2).cumsum(axis=0)
    means, deviations = sums / counts, squares - sums**2 / counts
    variances = deviations / counts / (counts - 1)
    z = np.abs(means - means[:, :1]) / np.sqrt(variances + variances[:, :1] + 1e-300)
    has_interval = np.ones(nights, bool)
    if is_binary:
        is_estimable = (sums > 0) & (sums[:, :1] > 0) & (sums + sums[:, :1] >= lifts.MIN_EVENTS)
        has_interval = is_estimable[:, 1:].any(axis=1)
    looks = Looks(comparisons=len(sizes) - 1, first_share=first_share)
    for night in np.flatnonzero(has_interval):
        size = int(counts[night].sum())
        looks = record_look(looks, size, (size,))
        for arm in np.flatnonzero(z[night] > MIN_CANDIDATE_Z):
            pair = [(counts[night, i], means[night, i], deviations[night, i]) for i in (arm, 0)]
            if (arm == 1 or not effect) and is_look_clear(is_binary, looks, size, pair):
                return night + 1
    return np.inf


def report_summaries(rng: np.random.Generator, count: int) -> None:
    print("| Outcome | Rows a night | Ever a false win | One-off | Ordinary | By night 15 | 30 |")
    for outcome, sizes in SCENARIOS:
        one_off_sizes = tuple(NIGHTS * size for size in sizes)
        one_off_effect = compute_effect(outcome, sizes, NIGHTS)
        null, one_off, ordinary, nightly = (
            np.array([find_first_clear_night(rng, outcome, *design) for _ in range(repeats)])
            for repeats, *design in (
                (count, sizes, 0, NIGHTS),
                (count // 4, one_off_sizes, one_off_effect, 1),
                (count // 4, one_off_sizes, one_off_effect, 1, 1),
                (count // 16, sizes, compute_effect(outcome, sizes, 10), NIGHTS),
            )
        )
        rates = (null <= NIGHTS, one_off == 1, ordinary == 1, nightly <= 15, nightly <= NIGHTS)
        print(f"| {outcome} | {sizes} |", *(f"{each.mean():.1%} |" for each in rates), flush=True)


def load_config(formula: str, arms: str, dataset: dict, **model_keys: object) -> LoadedConfig:
    experiment = {"arm": "arm", "control": "A", "split": dict.fromkeys(arms, 1)}
    model = {"formula": formula, "variants": ["raw"], "experiment": experiment, **model_keys}
    mapping = {"datasets": {"d": dataset}, "models": {"m": model}}
    return load_config_mapping(mapping, Path.cwd(), frame_names=["d"])


def run_nights(config: LoadedConfig, frames: Iterator[pd.DataFrame]) -> Iterator[Experiment]:
    tracks: tuple = ()
    for night, frame in enumerate(frames):
        now = START + timedelta(days=night)
        results = build_outputs(config, now, False, tracks, {"d": frame}).results
        tracks, model = results.tracks, results.models[0]
        assert model.experiment, model.error
        yield model.experiment


def draw_nights(rng: np.random.Generator, outcome: str, arms: str) -> Iterator[pd.DataFrame]:
    """Numeric rows have a covariate and missing outcomes. Rare events come as a table of counts."""
    if outcome == "numeric":
        added = 50 * len(arms)
        x, noise, missing = rng.normal(size=(3, NIGHTS * added))
        y = np.where(missing > 1.65, np.nan, x + noise)
        table = pd.DataFrame({"arm": rng.choice(list(arms), len(x)), "x": x, "y": y})
        return (table[: added * night] for night in range(1, NIGHTS + 1))
    users = rng.multinomial(1_000 * len(arms), np.ones(len(arms)) / len(arms), NIGHTS)
    totals = zip(rng.binomial(users, EVENT_RATE).cumsum(axis=0), users.cumsum(axis=0), strict=True)
    return (pd.DataFrame({"arm": list(arms), "y": y, "users": n}) for y, n in totals)


def report_nightly(rng: np.random.Generator, count: int, outcome: str, arms: str) -> None:
    config = load_config("y ~ arm + x", arms, {})
    if outcome == "rare":
        config = load_config("y ~ arm", arms, {}, trials="users", family="logistic")
    wins = alarms = 0
    for _ in range(count):
        runs = list(run_nights(config, draw_nights(rng, outcome, arms)))
        wins += any(arm.decision in CLEAR for run in runs for arm in run.arms)
        alarms += not all(run.is_causal for run in runs)
    print(f"{outcome}, {len(arms)} arms: {wins} of {count} ever won; {alarms} ever failed a check")


def draw_design(rng: np.random.Generator, name: str) -> pd.DataFrame:
    """The average effect of arm B is 0.5, and it varies with `x` where units are rows."""
    sizes = rng.integers(2, 40, 16) if name == "16 uneven clusters" else np.ones(120, int)
    unit = np.repeat(np.arange(len(sizes)), sizes)
    is_treated = rng.permutation(np.arange(len(sizes)) % 2)[unit]
    x, noise = rng.normal(size=(2, len(unit)))
    y = x + (1 + is_treated) * noise + rng.normal(size=len(sizes))[unit]
    y += is_treated * (0.5 + x - x.mean())
    weights = rng.lognormal(0, 0.7 * (name == "weights"), len(unit))
    arm = np.array(["A", "B"])[is_treated]
    return pd.DataFrame({"arm": arm, "x": x, "y": y, "unit": unit, "w": weights})


def report_coverage(rng: np.random.Generator, count: int) -> None:
    designs: dict[str, tuple[dict, dict]] = {
        "unequal variances and slopes": ({}, {}),
        "weights": ({}, {"weights": "w"}),
        "16 uneven clusters": ({"id": "unit"}, {}),
    }
    for name, (dataset, model_keys) in designs.items():
        config = load_config("y ~ arm + x", "AB", dataset, **model_keys)
        runs = [next(run_nights(config, iter([draw_design(rng, name)]))) for _ in range(count)]
        covered = np.mean([run.arms[0].ci_low < 0.5 < run.arms[0].ci_high for run in runs])
        alarms = sum(not run.is_causal for run in runs)
        print(f"{name}: coverage {covered:.1%}; {alarms} of {count} failed a check", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["summaries", "nightly", "coverage"])
    parser.add_argument("--count", type=int, help="the number of experiments")
    parser.add_argument("--outcome", choices=["numeric", "rare"], default="numeric")
    parser.add_argument("--arms", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, arms = np.random.default_rng(options.seed), "ABCDEFGH"[: options.arms]
    modes: dict[str, Callable[[], None]] = {
        "summaries": lambda: report_summaries(rng, options.count or 10_000),
        "nightly": lambda: report_nightly(rng, options.count or 60, options.outcome, arms),
        "coverage": lambda: report_coverage(rng, options.count or 500),
    }
    modes[options.mode]()


if __name__ == "__main__":
    main()
