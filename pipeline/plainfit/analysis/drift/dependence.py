"""Design effects: the factor by which dependence between rows raises the variance of a sum.

The functions take each row's centered term of the sum, and that term's variance.
"""

from dataclasses import dataclass

import numpy as np

MIN_WINDOWS = 20  # disjoint windows that a variance is estimated from, where periods allow
CLEAR_DESIGN_EFFECT = 1.5  # independent rows exceed it in about 3% of samples


@dataclass(frozen=True)
class PeriodSeries:
    """Cumulative sums by period, from which any run of consecutive periods is a difference."""

    terms: np.ndarray
    variances: np.ndarray

    @staticmethod
    def from_rows(codes: np.ndarray, terms: np.ndarray, variances: np.ndarray) -> "PeriodSeries":
        """`codes` number the periods densely, in order."""
        return PeriodSeries(
            *(np.append(0, np.bincount(codes, values).cumsum()) for values in (terms, variances))
        )

    @property
    def period_count(self) -> int:
        return len(self.terms) - 1

    def limit_length(self, length: int) -> int:
        return max(min(length, self.period_count // MIN_WINDOWS), 1)

    def compute_df(self, length: int) -> float:
        """Overlapping windows give 1.5 times the degrees of freedom of disjoint ones."""
        return max((self.period_count / length - 1) * (1.5 if length > 1 else 1), 1)

    def standardize_windows(self, length: int) -> np.ndarray:
        """Return the z-score, under independence, of every run of `length` periods."""
        sums = self.terms[length:] - self.terms[:-length]
        variances = self.variances[length:] - self.variances[:-length]
        # The terms are centered, which removes this share of each window's variance.
        variances = variances * max(1 - length / self.period_count, 0.5)
        return sums / np.sqrt(np.maximum(variances, 1e-300))

    def estimate_design_effect(self, length: int) -> tuple[float, float]:
        """Return the variance ratio of a sum over `length` periods, and its degrees of freedom.

        Beyond the longest measurable window, the ratio is extrapolated as a power of `length`, with
        the exponent estimated at that window.
        """
        measured_length = self.limit_length(length)
        effect = float(np.mean(self.standardize_windows(measured_length) ** 2))
        if 1 < measured_length < length and effect > CLEAR_DESIGN_EFFECT:
            half_length_effect = np.mean(self.standardize_windows(measured_length // 2) ** 2)
            power = np.log(effect / half_length_effect) / np.log(
                measured_length / (measured_length // 2)
            )
            effect *= (length / measured_length) ** float(np.clip(power, 0, 1))
        return effect, self.compute_df(measured_length)


def estimate_mean_design_effect(
    terms: np.ndarray, periods: np.ndarray | None, groups: np.ndarray | None
) -> tuple[float, float]:
    """Return the variance ratio of the sum of all `terms`, and its degrees of freedom.

    It is the largest of 1, the ratio over `periods` and that over `groups`, both dense codes.
    """
    estimates = [(1.0, float(len(terms)))]
    if not (total := float(terms @ terms)):
        return estimates[0]
    if periods is not None and periods.max() > 0:
        series = PeriodSeries.from_rows(periods, terms, np.full(len(terms), total / len(terms)))
        estimates.append(series.estimate_design_effect(series.period_count))
    if groups is not None and (df := int(groups.max())):
        sums = np.bincount(groups, terms)
        estimates.append((float(sums @ sums) / total * (df + 1) / df, df))
    return max(estimates)


def estimate_group_variance(
    groups: np.ndarray, scores: np.ndarray, frequencies: np.ndarray
) -> float:
    """Return the covariance of the centered `scores` of two cases of one group."""
    sums, counts = (np.bincount(groups, values) for values in (scores * frequencies, frequencies))
    pair_count = counts @ (counts - 1)
    if not pair_count:
        return 0.0
    group_count = int(np.count_nonzero(counts))
    covariance = (sums @ sums - frequencies @ scores**2) / pair_count
    return max(float(covariance), 0.0) * group_count / max(group_count - 1, 1)
