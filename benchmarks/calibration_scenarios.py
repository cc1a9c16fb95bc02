"""Seeded tables with a known slope of `x`, for each design that the default errors must handle."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

Generator = np.random.Generator
# A design returns `x`, the error on the scale of the linear predictor, and any further columns.
Design = Callable[[Generator], tuple[np.ndarray, np.ndarray, dict]]


@dataclass(frozen=True)
class Scenario:
    design: Design
    slope: float
    family: str = "linear"
    dataset: dict = field(default_factory=dict)
    model: dict = field(default_factory=dict)


def draw_ar1(rng: Generator, shape: tuple[int, ...], correlation: float) -> np.ndarray:
    values = rng.normal(size=shape)
    for index in range(1, shape[-1]):
        values[..., index] *= np.sqrt(1 - correlation**2)
        values[..., index] += correlation * values[..., index - 1]
    return values


def draw_independent(rng: Generator, row_count: int = 300, noise: float = 1.0) -> tuple:
    columns = {"branch": rng.integers(0, 30, row_count), "date": list_dates(row_count)}
    return rng.normal(size=row_count), noise * rng.normal(size=row_count), columns


def draw_unequal_variance(rng: Generator) -> tuple:
    x = rng.gamma(3, 0.5, 300)
    return x, x * rng.normal(size=300), {}


def draw_groups(
    rng: Generator, sizes: list[int], noise: float = 0.8, between_share: float = 1.0
) -> tuple:
    """`between_share` is the share of the variance of `x` that is between groups."""
    codes = np.repeat(np.arange(len(sizes)), sizes)
    x, error = rng.normal(size=(2, len(sizes)))[:, codes]
    x = np.sqrt(between_share) * x + np.sqrt(1 - between_share) * rng.normal(size=len(codes))
    error = 0.6 * error + noise * rng.normal(size=len(codes))
    return x, error, {"outlet": [f"outlet {code}" for code in codes]}


def draw_random_slopes(rng: Generator) -> tuple:
    codes, x = np.repeat(np.arange(30), 20), rng.normal(size=600)
    error = 0.5 * rng.normal(size=30)[codes] * x + rng.normal(size=600)
    return x, error, {"outlet": codes}


def draw_panel(rng: Generator, trend: float = 0.0) -> tuple:
    series = draw_ar1(rng, (2, 30, 24), 0.8) + rng.normal(size=(2, 30, 1))
    x, error = (series + np.linspace(0, trend, 24)).reshape(2, -1)
    return x, error, {"outlet": np.repeat(np.arange(30), 24), "date": np.tile(list_dates(24), 30)}


def draw_series(rng: Generator, kind: str, row_count: int = 200, noise: float = 1.0) -> tuple:
    steps = rng.normal(size=(2, row_count))
    x, error = {
        "ar1": draw_ar1(rng, (2, row_count), 0.8),
        "random_walk": steps.cumsum(axis=1) / 4,
        "noisy_walk": steps.cumsum(axis=1) / 4 + rng.normal(size=(2, row_count)) * [[0.3], [1]],
        "trend": steps + np.linspace(-2, 2, row_count),
    }[kind]
    return x, noise * error, {"date": list_dates(row_count)}


def draw_daily_transactions(rng: Generator) -> tuple:
    """Eight rows a day share a price and a demand, and both are random walks."""
    days = np.repeat(np.arange(100), 8)
    x, error = rng.normal(size=(2, 100)).cumsum(axis=1)[:, days] / 4
    return x, error + 0.5 * rng.normal(size=800), {"date": list_dates(100)[days]}


def list_dates(count: int) -> np.ndarray:
    return np.datetime64("2022-01-03", "s") + np.arange(count) * np.timedelta64(7, "D")


def draw_table(scenario: Scenario, rng: Generator, slope: float) -> pd.DataFrame:
    """The rows are shuffled. The column `index` is the true linear predictor less `slope` * x."""
    x, error, columns = scenario.design(rng)
    z = rng.normal(size=len(x))
    offset = 0.3 * z + error + (1.5 if scenario.family in ("poisson", "negative_binomial") else 0)
    y = linear_predictor = slope * x + offset
    if "trials" in scenario.model:
        columns |= {"visits": rng.integers(20, 200, len(x))}
        y = rng.binomial(columns["visits"], 1 / (1 + np.exp(-linear_predictor)))
    elif scenario.family == "logistic":
        y = (rng.logistic(size=len(x)) < linear_predictor).astype(int)
    elif scenario.family == "ordinal":
        y = np.digitize(linear_predictor + rng.logistic(size=len(x)), [-1.5, 0, 1.5])
    elif scenario.family != "linear":
        y = rng.poisson(np.exp(linear_predictor))
    table = pd.DataFrame({**columns, "x": x, "z": z, "y": y, "index": offset})
    return table.sample(frac=1, random_state=rng)


UNEVEN_SIZES = [5] * 12 + [20] * 6 + [100, 150]
STORES = partial(draw_groups, sizes=[20] * 40)
LATENT_STORES = partial(draw_groups, sizes=[20] * 40, noise=0)
BY_OUTLET, BY_DATE = {"id": "outlet"}, {"time": "date"}
SCENARIOS = {
    "independent": Scenario(draw_independent, 0.25),
    "unequal_variance": Scenario(draw_unequal_variance, 1.0),
    "groups": Scenario(STORES, 0.5),
    "uneven_groups": Scenario(partial(draw_groups, sizes=UNEVEN_SIZES, between_share=0.7), 0.8),
    "six_groups": Scenario(partial(draw_groups, sizes=[50] * 6), 2.5, dataset=BY_OUTLET),
    "random_slopes": Scenario(draw_random_slopes, 0.4),
    "panel": Scenario(draw_panel, 0.3, model={"panel": "outlet"}),
    "panel_with_trend": Scenario(
        partial(draw_panel, trend=3), 0.4, dataset=BY_DATE, model={"panel": "outlet"}
    ),
    "ar1": Scenario(partial(draw_series, kind="ar1"), 0.4),
    "random_walks": Scenario(partial(draw_series, kind="random_walk"), 0.4),
    "short_random_walks": Scenario(
        partial(draw_series, kind="random_walk", row_count=48), 0.7, dataset=BY_DATE
    ),
    "noisy_random_walks": Scenario(partial(draw_series, kind="noisy_walk"), 0.7),
    "trends": Scenario(partial(draw_series, kind="trend"), 0.4, dataset=BY_DATE),
    "trends_with_hac": Scenario(
        partial(draw_series, kind="trend"), 0.4, dataset=BY_DATE, model={"errors": {"hac": 8}}
    ),
    "daily_transactions": Scenario(draw_daily_transactions, 0.7),
    "logistic_independent": Scenario(partial(draw_independent, noise=0), 0.5, "logistic"),
    "logistic_groups": Scenario(LATENT_STORES, 0.6, "logistic"),
    "logistic_eight_groups": Scenario(
        partial(draw_groups, sizes=[80] * 8, noise=0), 1.5, "logistic", BY_OUTLET
    ),
    "logistic_ar1": Scenario(partial(draw_series, kind="ar1", row_count=500), 0.8, "logistic"),
    "logistic_trends": Scenario(
        partial(draw_series, kind="trend", row_count=500, noise=0.5), 0.5, "logistic", BY_DATE
    ),
    "overdispersed_trials": Scenario(
        partial(draw_independent, row_count=40, noise=0.4),
        0.3,
        "logistic",
        model={"trials": "visits"},
    ),
    "overdispersed_counts": Scenario(partial(draw_independent, noise=0.6), 0.2, "poisson"),
    "count_groups": Scenario(LATENT_STORES, 0.5, "poisson"),
    "count_ar1": Scenario(partial(draw_series, kind="ar1", noise=0.5), 0.3, "poisson"),
    "count_random_walks": Scenario(
        partial(draw_series, kind="random_walk", noise=0.5), 0.5, "poisson", BY_DATE
    ),
    "negative_binomial_groups": Scenario(partial(STORES, noise=0.5), 0.5, "negative_binomial"),
    "ordinal_groups": Scenario(LATENT_STORES, 0.6, "ordinal"),
}
