"""Models of serial correlation in residuals, as one-step-ahead predictors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

MAX_ORDER = 12
TIMES_PER_LAG = 12
# A regression absorbs slow drift, so its residuals understate the smoothing weight.
SMOOTHING_WEIGHTS = np.geomspace(0.15, 1, 10)


@dataclass(frozen=True)
class ErrorProcess:
    """`local_level` is a random walk plus noise. The others are autoregressions of `order`."""

    kind: Literal["stationary", "differenced", "local_level"]
    order: int = 1

    @property
    def is_integrated(self) -> bool:
        return self.kind != "stationary"

    def estimate_coefficients(self, series: np.ndarray) -> np.ndarray:
        """Return the `order` coefficients of the lags, or the one smoothing weight."""
        if self.kind == "local_level":
            candidates = SMOOTHING_WEIGHTS[:, None]
            return min(
                candidates, key=lambda candidate: self.compute_errors(series, candidate).var()
            )
        if self.kind == "differenced":
            difference_coefficients = regress_on_lags(np.diff(series), self.order - 1)[0]
            return -np.convolve([1, -1], np.r_[1, -difference_coefficients])[1:]
        coefficients = regress_on_lags(series, self.order)[0]
        # Least squares understates the persistence of a detrended series by about this much.
        bias = (2 + 4 * coefficients.sum()) / len(series)
        coefficients[0] += min(bias, 1 - 1 / len(series) - coefficients.sum())
        return coefficients

    def predict_series(self, series: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Predict each row of `series` from time `order` on, from the rows before it."""
        if self.kind == "local_level":
            bands = np.ones((2, len(series))) * [[1], [coefficients[0] - 1]]
            sums = scipy.linalg.solve_banded((1, 0), bands, series, check_finite=False)
            totals = np.cumsum((1 - coefficients[0]) ** np.arange(len(series)))
            return (sums.T / totals).T[:-1]
        lag_terms = (c * series[self.order - lag : -lag] for lag, c in enumerate(coefficients, 1))
        return sum(lag_terms, np.zeros_like(series[self.order :]))

    def compute_errors(self, series: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return series[self.order :] - self.predict_series(series, coefficients)

    def name_coefficients(self, coefficients: np.ndarray) -> dict[str, float]:
        if self.kind == "local_level":
            return {"smoothing": float(coefficients[0])}
        return {f"lag_{lag}": value for lag, value in enumerate(coefficients.tolist(), start=1)}


def regress_on_lags(series: np.ndarray, order: int, start: int = 0) -> tuple[np.ndarray, float]:
    """Return the autoregressive coefficients and the RSS, from time `start` + `order` on."""
    series = series[start:] - series.mean()
    if not order:
        return np.empty(0), float(series @ series)
    lags = np.array([series[order - lag : -lag] for lag in range(1, order + 1)])
    coefficients = np.linalg.lstsq(lags.T, series[order:], rcond=None)[0]
    return coefficients, float(((series[order:] - coefficients @ lags) ** 2).sum())


def select_order(series: np.ndarray) -> int:
    """Return the autoregressive order, of at least 1, with the lowest BIC."""
    max_order = int(np.clip(len(series) // TIMES_PER_LAG, 1, MAX_ORDER))
    time_count = len(series) - max_order

    def compute_bic(order: int) -> float:
        rss = regress_on_lags(series, order, max_order - order)[1]
        return float(time_count * np.log(rss + 1e-300) + order * np.log(time_count))

    return min(range(1, max_order + 1), key=compute_bic)
