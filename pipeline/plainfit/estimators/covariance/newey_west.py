"""Newey-West sums over rows in time order, block by block."""

from dataclasses import dataclass

import numpy as np

from plainfit.estimators.base_fit import BaseFit, BaseRows
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.covariance.sandwich import factorize_sandwich


@dataclass(frozen=True, slots=True)
class ScoreSequence:
    """The `scores` of consecutive rows, of shape (parameters, rows), and their `series` codes."""

    scores: np.ndarray
    series: np.ndarray

    def __add__(self, other: "ScoreSequence") -> "ScoreSequence":
        return ScoreSequence(
            np.hstack([self.scores, other.scores]), np.r_[self.series, other.series]
        )

    def take_first(self, row_count: int) -> "ScoreSequence":
        return ScoreSequence(self.scores[:, :row_count].copy(), self.series[:row_count].copy())

    def take_last(self, row_count: int) -> "ScoreSequence":
        start = max(len(self.series) - row_count, 0)
        return ScoreSequence(self.scores[:, start:].copy(), self.series[start:].copy())

    def sum_lag_products(self, lags: int) -> np.ndarray:
        """Return the Bartlett-weighted sum of score products over row pairs within a series."""
        lagged_sums = (
            self._sum_lags_directly(lags) if lags <= 8 else self._sum_lags_cumulatively(lags)
        )
        half = (self.scores / 2 + lagged_sums) @ self.scores.T
        return half + half.T

    def _sum_lags_directly(self, lags: int) -> np.ndarray:
        lagged_sums = np.zeros_like(self.scores)
        for lag in range(1, lags + 1):
            weight = (1 - lag / (lags + 1)) * (self.series[lag:] == self.series[:-lag])
            lagged_sums[:, lag:] += self.scores[:, :-lag] * weight
        return lagged_sums

    def _sum_lags_cumulatively(self, lags: int) -> np.ndarray:
        """Bartlett weights are linear in the lag, so two cumulative sums handle any `lags`."""
        positions = np.arange(len(self.series))
        start = np.maximum(positions - lags, np.searchsorted(self.series, self.series))
        cumulative = np.cumsum(self.scores, axis=1) - self.scores
        double_cumulative = np.cumsum(cumulative, axis=1)
        weighted = (
            double_cumulative
            - double_cumulative[:, start]
            - cumulative[:, start] * (positions - start)
        )
        return cumulative - cumulative[:, start] - weighted / (lags + 1)


@dataclass(frozen=True, slots=True)
class NeweyWestAccumulator:
    """`head` and `tail` keep the `lags` rows at each end, which can pair with other blocks."""

    lags: int
    meat: np.ndarray
    head: ScoreSequence
    tail: ScoreSequence

    @staticmethod
    def from_scores(sequence: ScoreSequence, lags: int) -> "NeweyWestAccumulator":
        return NeweyWestAccumulator(
            lags,
            sequence.sum_lag_products(lags),
            sequence.take_first(lags),
            sequence.take_last(lags),
        )

    def __add__(self, later: "NeweyWestAccumulator") -> "NeweyWestAccumulator":
        lags, boundary = self.lags, self.tail + later.head
        cross_products = (
            boundary.sum_lag_products(lags)
            - self.tail.sum_lag_products(lags)
            - later.head.sum_lag_products(lags)
        )
        return NeweyWestAccumulator(
            lags,
            self.meat + later.meat + cross_products,
            (self.head + later.head).take_first(lags),
            (self.tail + later.tail).take_last(lags),
        )


class NeweyWest:
    def accumulate_meat(
        self, errors: ErrorKind, rows: BaseRows, codes: np.ndarray | None
    ) -> NeweyWestAccumulator:
        assert errors.lags is not None
        series = rows.fit.frame.get_series_codes(rows.block)
        sequence = ScoreSequence(rows.compute_whitened_scores(), series)
        return NeweyWestAccumulator.from_scores(sequence, errors.lags)

    def compute_covariance(
        self, errors: ErrorKind, fit: BaseFit, sums: NeweyWestAccumulator
    ) -> Covariance:
        case_count, df = fit.frame.case_count, fit.classical_covariance.df
        meat = sums.meat * case_count / fit.df_residual
        if errors.is_corrected:
            # The mean and the degrees of freedom of the Bartlett estimator at a fixed bandwidth.
            bandwidth = (sums.lags + 1) / case_count
            meat, df = meat / (1 - bandwidth + bandwidth**2 / 3), min(1.5 / bandwidth, df)
        return Covariance(factorize_sandwich(fit, meat), df, errors.kind)
