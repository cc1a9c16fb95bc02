"""Significance tests for the mean residual of a set of rows under a stored fit."""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis.drift.dependence import (
    PeriodSeries,
    estimate_group_variance,
    estimate_mean_design_effect,
)
from plainfit.analysis.drift.prediction import Prediction, Residuals, StoredPredictor
from plainfit.analysis.drift.row_layout import RowLayout, encode_densely
from plainfit.analysis.drift.scores import compress_tails, correct_skewness, fit_variance_model
from plainfit.core.lazy_property import lazy_property
from plainfit.design.frequencies import WEIGHT, get_frequencies
from plainfit.estimators.hypothesis_tests import compute_two_sided_p

# Minimum unconditional z-score of a window, before conditioning on the preceding residuals.
MIN_UNCONDITIONAL_Z = 2.0
# Without a time column, windows overlap two batches and capture 2/3 of a batch's shared variance.
STRADDLE_FACTOR, STRADDLE_ROWS = 1.5, 10
MAX_GROUP_CORRELATION = 0.999
RIDGE = 1e-9


@dataclass(frozen=True)
class Significance:
    direction: int
    p_value: float


@dataclass(frozen=True)
class _Contrast:
    """The new rows' mean score minus the history's, as `coefficients` @ `scores`."""

    is_new: np.ndarray
    scores: np.ndarray  # centered on the history
    scales: np.ndarray  # each row's weight times the SD of its residual
    coefficients: np.ndarray
    dispersion: float  # the variance of one case's score
    variance: float  # for independent rows
    df: float
    fit_ratio: float  # the share by which the error of the stored slopes raises the variance
    skewness: float

    @property
    def z(self) -> float:
        return float(self.coefficients @ self.scores / np.sqrt(self.variance))

    def compute_p_value(self, z: float, variance_ratio: float, df: float) -> float:
        """Under dependence, the skewness is scaled up by the same factor as the SD."""
        sd_ratio = np.sqrt(variance_ratio + 1e-300)
        corrected = correct_skewness(z / sd_ratio, self.skewness * max(sd_ratio, 1))
        return float(compute_two_sided_p(corrected, df)) if z * self.z > 0 else 1.0


@dataclass(frozen=True)
class ResidualTest:
    predictor: StoredPredictor
    prediction: Prediction
    layout: RowLayout

    @lazy_property
    def _periods(self) -> np.ndarray:
        periods = self.layout.get_periods(self.prediction.block)
        return self.prediction.block.rows if periods is None else periods

    @lazy_property
    def _groups(self) -> np.ndarray | None:
        return self.layout.get_groups(self.prediction.block)

    @lazy_property
    def _frequencies(self) -> np.ndarray:
        return np.broadcast_to(get_frequencies(self.prediction.block), len(self.prediction.block))

    def evaluate_table(self, view: Residuals, fitted_row_count: int) -> Significance:
        """Test all rows, as a sample independent of the `fitted_row_count` fitted rows."""
        weights = self.prediction.block[WEIGHT]
        total = float(weights @ view.values)
        terms = weights * (view.values - total / weights.sum())
        periods = encode_densely(self._periods)
        effect, df = estimate_mean_design_effect(terms, periods, self._groups)
        variance = effect * float(terms @ terms)
        if self.predictor.has_frequencies:
            variance = float(terms @ (terms / self._frequencies))
        variance += max(
            self._compute_fit_variance(view, weights),
            variance * self._frequencies.sum() / fitted_row_count,
        )
        z = total / np.sqrt(variance + 1e-300)
        return Significance(int(np.sign(z)), float(compute_two_sided_p(z, df)))

    def evaluate_window(self, view: Residuals, is_new: np.ndarray, run_count: int) -> Significance:
        """Test the rows `is_new`, which arrived over `run_count` runs, against all the others.

        The difference must be significant under two variances: that of independent or grouped rows,
        and that of equally long windows of the history.
        """
        contrast = self._build_contrast(view, is_new)
        p_value = max(self._test_groups(contrast), self._test_periods(contrast, run_count))
        return Significance(int(np.sign(contrast.z)), p_value)

    def _build_contrast(self, view: Residuals, is_new: np.ndarray) -> _Contrast:
        history, frequencies, frame = ~is_new, self._frequencies, self.predictor.frame
        scores, sd, df = self._compute_scores(view, history)
        scales = self.prediction.block[WEIGHT] * sd
        scores = scores - np.average(scores[history], weights=scales[history])
        coefficients = scales * np.where(is_new, 1, -scales[is_new].sum() / scales[history].sum())
        squares = (scales**2 / frequencies)[history]
        dispersion = float(np.average(scores[history] ** 2, weights=squares)) + 1e-100
        if frame.family.has_levels:
            dispersion = max(dispersion, 1.0)  # below 1 only by sampling error, with few events
        # The history's residuals are in-sample, which shrinks them.
        correction = frame.case_count / max(
            frame.case_count - len(self.predictor.model.covariance), 1
        )
        variance = dispersion * correction * float(coefficients @ (coefficients / frequencies))
        if frame.family.has_levels:
            cumulants = (1 - 2 * view.expected[is_new]) / sd[is_new] * dispersion**1.5
        else:
            cumulants = np.average(scores[history] ** 3, weights=frequencies[history])
        return _Contrast(
            is_new=is_new,
            scores=scores,
            scales=scales,
            coefficients=coefficients,
            dispersion=dispersion,
            variance=variance,
            df=df,
            fit_ratio=self._compute_leverage_ratio(view, history, coefficients / sd),
            skewness=np.sum((scales**3 / frequencies**2)[is_new] * cumulants) / variance**1.5,
        )

    def _test_groups(self, contrast: _Contrast) -> float:
        """A group's own effect cancels where it has the same share of new and history rows."""
        groups, history = self._groups, ~contrast.is_new
        if groups is None:
            return contrast.compute_p_value(contrast.z, 1 + contrast.fit_ratio, contrast.df)
        covariance = estimate_group_variance(
            groups[history], contrast.scores[history], self._frequencies[history]
        )
        correlation = min(covariance / contrast.dispersion, MAX_GROUP_CORRELATION)
        sums = np.bincount(groups, contrast.coefficients)
        between = correlation * contrast.dispersion * float(sums @ sums) / contrast.variance
        ratio, group_df = 1 - correlation + between, max(len(np.unique(groups[history])) - 1, 1)
        df = 1 / (1 / contrast.df + (between / ratio) ** 2 / group_df)  # Satterthwaite
        return contrast.compute_p_value(contrast.z, ratio + max(ratio, 1) * contrast.fit_ratio, df)

    def _test_periods(self, contrast: _Contrast, run_count: int) -> float:
        is_new, history, z = contrast.is_new, ~contrast.is_new, contrast.z
        periods, codes = np.unique(self._periods[history], return_inverse=True)
        scales = contrast.scales[history]
        variances = contrast.dispersion * scales**2 / self._frequencies[history]
        series = PeriodSeries.from_rows(codes, scales * contrast.scores[history], variances)
        length = len(np.unique(self._periods[is_new]))
        effect, df = series.estimate_design_effect(length)
        if (
            abs(z) >= MIN_UNCONDITIONAL_Z * np.sqrt(effect)
            and series.limit_length(length) == length
        ):
            predicted_z, effect = _estimate_persistence(series, length)
            z -= predicted_z
        # More rows in a period reduce its independent variance, but not its shared variance.
        factor = max((is_new.sum() / length) / (history.sum() / len(periods)), 1)
        if self._periods is self.prediction.block.rows and length >= STRADDLE_ROWS * run_count:
            factor *= STRADDLE_FACTOR
        effect += max(effect - 1, 0) * (factor - 1)
        ratio = effect + max(effect, 1) * contrast.fit_ratio
        return contrast.compute_p_value(z, ratio, min(df, contrast.df))

    def _compute_scores(
        self, view: Residuals, history: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the standardized residuals, their divisors, and the variance's df."""
        pearson, prediction = view.values / view.model_sd, self.prediction
        if self.predictor.frame.family.has_levels:
            return pearson, view.model_sd, float(self._frequencies[history].sum() - 1)
        log_weights = np.log(prediction.block[WEIGHT] / self._frequencies)
        covariates = np.vstack([prediction.linear_predictor, log_weights])
        model = fit_variance_model(pearson, covariates, prediction.x, history)
        scores = compress_tails(pearson / model.relative_sd, history)
        return scores, view.model_sd * model.relative_sd, model.df

    def _compute_leverage_ratio(
        self, view: Residuals, history: np.ndarray, weights: np.ndarray
    ) -> float:
        """Return the variance of a weighted sum of predictions, over that of the outcomes' sum.

        It comes from the `history` rows' information. A window of several runs is partly inside
        the stored fit, where a real shift inflates the robust covariance and would mask itself.
        """
        x, frequencies = self.prediction.x, self._frequencies
        slopes = np.linalg.norm(view.gradient, axis=0)
        rows = x * (slopes / view.model_sd * np.sqrt(frequencies) * history)
        information = rows @ rows.T
        # The ridge gives a column that is zero in `history` a large but finite variance.
        information[np.diag_indices(len(x))] += RIDGE * (information.diagonal() + 1)
        gradient = x @ (slopes * weights)
        noise_variance = np.sum((weights * view.model_sd) ** 2 / frequencies)
        return float(gradient @ np.linalg.solve(information, gradient) / noise_variance)

    def _compute_fit_variance(self, view: Residuals, weights: np.ndarray) -> float:
        """Return the variance, from the stored covariance, of the weighted sum of predictions."""
        gradient = ((view.gradient * weights) @ self.prediction.x.T).ravel()
        return max(float(gradient @ self.predictor.model.covariance @ gradient), 0.0)


def _estimate_persistence(series: PeriodSeries, length: int) -> tuple[float, float]:
    """Regress each window of `length` periods on the periods just before it.

    Return the prediction for the window that follows the series, and its error variance.
    """
    lag_length = -(-length // 3)
    lags = series.standardize_windows(lag_length)
    windows = series.standardize_windows(length)[lag_length:]
    preceding = lags[: len(windows)]
    slope = max(float(preceding @ windows) / (preceding @ preceding + 1e-300), 0.0)
    leverage = (1 + lags[-1] ** 2 / (np.mean(preceding**2) + 1e-300)) / series.compute_df(length)
    return slope * lags[-1], float(np.mean((windows - slope * preceding) ** 2) * (1 + leverage))
