"""Simulated processes for drift_calibration.py, each with a change that can be switched on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

NIGHTS = 30
MEAN_RATIO = 0.7  # the changed mean of an amount or a count, as a multiple of the usual one
ODDS_RATIO = 0.5
# Takes a generator and a mask of the rows that the change applies to.
RowGenerator = Callable[[np.random.Generator, np.ndarray], pd.DataFrame]


@dataclass(frozen=True)
class Scenario:
    description: str
    generate_rows: RowGenerator
    model: Mapping[str, Any]
    refresh: Literal["append", "roll", "resample"]
    initial_rows: int
    nightly_rows: int = 0
    dataset: Mapping[str, Any] = field(default_factory=dict)

    def generate_tables(self, seed: int, with_change: bool) -> Iterator[pd.DataFrame]:
        """Yield the first table, then one for each night. A change begins on the first night."""
        rng = np.random.default_rng([seed, *self.description.encode()])
        if self.refresh == "resample":
            for night in range(NIGHTS + 1):
                changed = np.full(self.initial_rows, with_change and night > 0)
                yield self.generate_rows(rng, changed)
            return
        indices = np.arange(self.initial_rows + NIGHTS * self.nightly_rows)
        frame = self.generate_rows(rng, with_change & (indices >= self.initial_rows))
        for night in range(NIGHTS + 1):
            added = night * self.nightly_rows
            yield frame[added * (self.refresh == "roll") : self.initial_rows + added]


def generate_ar1(rng: np.random.Generator, count: int, correlation: float) -> np.ndarray:
    shocks = rng.normal(size=count)
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks)


def generate_dates(count: int, rows_per_day: int = 1) -> pd.DatetimeIndex:
    return pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(count) // rows_per_day, "D")


def generate_predictors(rng: np.random.Generator, count: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "x": rng.normal(size=count),
            "z": rng.uniform(0, 2, count),
            "region": rng.choice(["north", "south", "west"], count, p=[0.5, 0.35, 0.15]),
        }
    )


def generate_daily_sales(
    rng: np.random.Generator, changed: np.ndarray, correlation: float, growth: float = 0.0
) -> pd.DataFrame:
    """About 1,000 a day, with noise of 8%, a weekend peak and a seasonal predictor."""
    count, dates = len(changed), generate_dates(len(changed))
    years = np.arange(count) / 365
    temperature = 15 + 8 * np.sin(2 * np.pi * years) + 3 * generate_ar1(rng, count, 0.7)
    promotion = (rng.random(count) < 0.2).astype(int)
    mean = (
        800 + 8 * temperature + 120 * promotion + 150 * (dates.day_of_week > 4)
    ) + growth * years
    sales = mean * (1 + 0.08 * generate_ar1(rng, count, correlation))
    columns = {"date": dates, "temperature": temperature, "promotion": promotion}
    return pd.DataFrame(columns | {"y": sales * np.where(changed, MEAN_RATIO, 1)})


def generate_skewed_amounts(rng: np.random.Generator, changed: np.ndarray) -> pd.DataFrame:
    """Lognormal noise of 50%, whose spread grows with the mean, and lognormal weights."""
    frame = generate_predictors(rng, len(changed))
    mean = 100 + 10 * frame.x + 60 * frame.z + 20 * (frame.region == "south")
    y = mean * rng.lognormal(0, 0.5, len(frame)) * np.where(changed, MEAN_RATIO, 1)
    return frame.assign(y=y, w=rng.lognormal(0, 0.5, len(frame)))


def generate_steeper_slope(rng: np.random.Generator, changed: np.ndarray) -> pd.DataFrame:
    """The change doubles a slope, and leaves the mean as it is."""
    frame = generate_predictors(rng, len(changed))
    slope = np.where(changed, 10, 5)
    return frame.assign(y=100 + slope * frame.x + 5 * frame.z + rng.normal(0, 10, len(frame)))


def generate_stores(rng: np.random.Generator, changed: np.ndarray, is_panel: bool) -> pd.DataFrame:
    """A panel is 20 stores a day with a shared daily shock. Otherwise each store has 25 rows."""
    frame, indices = generate_predictors(rng, len(changed)), np.arange(len(changed))
    store = indices % 20 if is_panel else indices // 25
    effects, sizes = rng.normal(size=(2, store.max() + 1))
    shocks = 4 * generate_ar1(rng, len(frame), 0.5)[indices // 20] * is_panel
    x = frame.x + sizes[store]
    y = 100 + 5 * x + 5 * frame.z + 15 * effects[store] + shocks + rng.normal(0, 10, len(frame))
    frame = frame.assign(
        x=x, y=y * np.where(changed, MEAN_RATIO, 1), store=[f"s{i}" for i in store]
    )
    return frame.assign(date=generate_dates(len(frame), 20)) if is_panel else frame


def generate_counts(rng: np.random.Generator, changed: np.ndarray) -> pd.DataFrame:
    """About 5 a row, with a variance of mean + mean² / 2."""
    frame = generate_predictors(rng, len(changed))
    exposure = rng.uniform(0.5, 2, len(frame))
    mean = exposure * np.exp(1 + 0.3 * frame.x + 0.3 * frame.z) * np.where(changed, MEAN_RATIO, 1)
    return frame.assign(y=rng.poisson(mean * rng.gamma(2, 0.5, len(frame))), days=exposure)


def generate_levels(
    rng: np.random.Generator, changed: np.ndarray, cuts: tuple[float, ...]
) -> pd.DataFrame:
    frame = generate_predictors(rng, len(changed))
    latent = 0.8 * frame.x + 0.5 * (frame.z - 1) + np.log(ODDS_RATIO) * changed
    return frame.assign(y=np.searchsorted(cuts, latent + rng.logistic(size=len(frame))))


def generate_trials(rng: np.random.Generator, changed: np.ndarray) -> pd.DataFrame:
    """About 200 trials a day, at a rate that varies from day to day."""
    frame = generate_predictors(rng, len(changed))
    visits = rng.poisson(200, len(frame))
    log_odds = -2 + 0.3 * frame.x + 0.2 * generate_ar1(rng, len(frame), 0.5)
    y = rng.binomial(visits, expit(log_odds + np.log(ODDS_RATIO) * changed))
    return frame.assign(y=y, visits=visits, date=generate_dates(len(frame)))


SALES = {"formula": "y ~ temperature + promotion + weekday(date)"}
TRENDING_SALES = {"formula": SALES["formula"] + " + trend(date)"}
BASE_MODEL = {"formula": "y ~ x + z + region"}
COUNTS = BASE_MODEL | {"exposure": "days"}
TIME = {"time": "date"}
generate_events = partial(generate_levels, cuts=(1.5,))
generate_ratings = partial(generate_levels, cuts=(-1.0, 0.8))

SCENARIOS = {
    "daily": Scenario(
        "Daily sales, independent noise",
        partial(generate_daily_sales, correlation=0.0),
        *(SALES, "append", 730, 1, TIME),
    ),
    "persistent": Scenario(
        "Daily sales, autocorrelation 0.8, no `time`",
        partial(generate_daily_sales, correlation=0.8),
        *(SALES, "append", 730, 1),
    ),
    "rolling": Scenario(
        "Daily sales, trend, autocorrelation 0.5",
        partial(generate_daily_sales, correlation=0.5, growth=300),
        *(TRENDING_SALES, "roll", 365, 1, TIME),
    ),
    "skewed": Scenario(
        "Skewed, heteroskedastic, weighted",
        *(generate_skewed_amounts, BASE_MODEL | {"weights": "w"}, "roll", 1000, 20),
    ),
    "slope": Scenario(
        "Linear, slope doubles", generate_steeper_slope, BASE_MODEL, "append", 500, 50
    ),
    "panel": Scenario(
        "Panel of 20 stores, daily shocks",
        partial(generate_stores, is_panel=True),
        *(BASE_MODEL | {"panel": "store"}, "append", 1200, 20, TIME),
    ),
    "counts": Scenario(
        "Poisson, overdispersed, exposure",
        *(generate_counts, COUNTS | {"family": "poisson"}, "append", 1000, 40),
    ),
    "logistic": Scenario("Logistic, 21% events", generate_events, BASE_MODEL, "append", 1500, 60),
    "trials": Scenario(
        "Logistic `trials`, daily shocks",
        *(generate_trials, {"formula": "y ~ x", "family": "logistic", "trials": "visits"}),
        *("append", 200, 1, TIME),
    ),
    "ordinal": Scenario(
        "Ordinal", generate_ratings, BASE_MODEL | {"family": "ordinal"}, "append", 1000, 40
    ),
    "segments": Scenario(
        "Linear, 3 segments, slope doubles",
        *(generate_steeper_slope, {"formula": "y ~ x + z", "by": "region"}, "resample", 900),
    ),
    "fresh": Scenario(
        "Skewed, heteroskedastic", generate_skewed_amounts, BASE_MODEL, "resample", 400
    ),
    "fresh_stores": Scenario(
        "30 new stores of 25 rows, undeclared",
        partial(generate_stores, is_panel=False),
        *(BASE_MODEL, "resample", 750),
    ),
    "fresh_series": Scenario(
        "A new series, autocorrelation 0.8",
        partial(generate_daily_sales, correlation=0.8),
        *(SALES, "resample", 365, 0, TIME),
    ),
    "fresh_counts": Scenario(
        "Negative binomial, exposure",
        *(generate_counts, COUNTS | {"family": "negative_binomial"}, "resample", 500),
    ),
    "fresh_levels": Scenario(
        "Multinomial", generate_ratings, BASE_MODEL | {"family": "multinomial"}, "resample", 800
    ),
}
