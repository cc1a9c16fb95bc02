"""Seeded tables whose rows are independent, grouped or ordered in time."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

UNBALANCED_GROUP_SIZES = (4, 6, 6, 9, 12, 12, 15, 20, 25, 40)


def draw_independent_table(seed: int = 0, row_count: int = 200) -> pd.DataFrame:
    """`store` and `date` are unrelated to every other column."""
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, row_count))
    frame = pd.DataFrame({"x": x, "z": z, "y": 1 + 0.5 * x - 0.3 * z + noise})
    frame["store"] = [f"store {code}" for code in rng.integers(0, 20, row_count)]
    return frame.assign(date=pd.date_range("2021-03-01", periods=row_count))


def draw_grouped_table(seed: int = 0, sizes: tuple[int, ...] = (12,) * 25) -> pd.DataFrame:
    """Rows of one `store` share most of `x` and half of the error variance."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    group_x, group_error = rng.normal(size=(2, len(sizes)))[:, codes]
    row_x, z, row_error = rng.normal(size=(3, len(codes)))
    frame = pd.DataFrame({"x": group_x + 0.5 * row_x, "z": z})
    frame["y"] = 0.8 * frame.x - 0.3 * z + group_error + row_error
    return frame.assign(store=[f"store {code:02}" for code in codes])


def draw_series_table(
    seed: int = 0, lags: tuple[float, ...] = (0.7,), trend: float = 0.0, row_count: int = 200
) -> pd.DataFrame:
    """`x` and the error are autoregressive with coefficients `lags`, and both rise by `trend`."""
    rng = np.random.default_rng(seed)
    innovations = rng.normal(size=(2, row_count))
    x, error = lfilter([1], [1, *-np.array(lags)], innovations) + np.linspace(0, trend, row_count)
    frame = pd.DataFrame({"x": x, "z": rng.normal(size=row_count)})
    frame["y"] = 0.6 * x - 0.3 * frame.z + error
    return frame.assign(date=pd.date_range("2020-01-06", periods=row_count, freq="7D"))


def compute_elapsed_years(dates: pd.Series, origin: pd.Timestamp | None = None) -> pd.Series:
    return (dates - (origin or dates.min())) / pd.Timedelta(days=365.25)
