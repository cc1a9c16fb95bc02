"""Refitting with autoregressive errors: iterated Cochrane-Orcutt on the working scale."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from plainfit.core.accumulators import GroupSums, compute_triangular_factor
from plainfit.core.table import Block
from plainfit.design.grouping import Grouping, get_context_values
from plainfit.estimators.base_fit import BaseFit
from plainfit.estimators.time_series.error_process import ErrorProcess, regress_on_lags
from plainfit.estimators.time_series.serial_filter import SerialFilter

MAX_ITERATIONS = 50
TOLERANCE = 1e-3  # in standard errors
MAX_STEP = 1.0  # RMS change of the linear predictor, for families other than least squares
# A unit root cannot be rejected while the coefficients sum to within this many / T of 1: about the
# 5% point of the Dickey-Fuller statistic with a trend.
UNIT_ROOT_MARGIN = 20
MIN_UNIT_ROOT_PERSISTENCE = 0.6
# Stationary errors need a deviance this far below a local level's, plus 2 for each lag.
LOCAL_LEVEL_MARGIN = 14


class FilterableFit(BaseFit):
    """Implements `SerialFit` on the working residuals."""

    def select_error_process(self, times: Grouping, order: int) -> ErrorProcess:
        """Prefer a unit root unless rejected: wrongly assuming none gives false findings."""
        stationary = ErrorProcess("stationary", order)
        if not self.design.formula.intercept:
            return stationary
        moments = _TimeMoments(self, times, stationary)
        residuals = moments.compute_residuals(moments.solve_filtered(stationary).step)
        coefficients, rss = regress_on_lags(residuals, order)
        local_level = ErrorProcess("local_level")
        solution = moments.solve_filtered(local_level)
        errors = local_level.compute_errors(
            moments.compute_residuals(solution.step), solution.coefficients
        )
        time_count = times.group_count - order
        deviance_difference = time_count * np.log(
            errors[-time_count:].var() * time_count / (rss + 1e-300) + 1e-300
        )
        is_unit_root = coefficients.sum() > max(
            1 - UNIT_ROOT_MARGIN / time_count, MIN_UNIT_ROOT_PERSISTENCE
        )
        if (
            deviance_difference < 2 * order + (0 if is_unit_root else LOCAL_LEVEL_MARGIN)
            and solution.coefficients[0] < 1
        ):
            return local_level
        return ErrorProcess("differenced", order) if is_unit_root else stationary

    def refit_with_filter(self, times: Grouping, process: ErrorProcess) -> Self | None:
        fit = self
        for _ in range(MAX_ITERATIONS):
            moments = _TimeMoments(fit, times, process)
            step, coefficients, covariance_factor, rss = moments.solve_filtered(process)
            if (
                covariance_factor.shape[1] < moments.basis.shape[1] - process.is_integrated
                or not np.isfinite(step).all()
            ):
                return None
            if process.is_integrated:
                # Differencing leaves the intercept unidentified: set it to center the residuals.
                step[0] += moments.compute_residuals(step) @ moments.weights / moments.weights.sum()
                covariance_factor[0] -= (
                    moments.weights
                    @ moments.means[:, :-1]
                    @ covariance_factor
                    / moments.weights.sum()
                )
            change = np.sqrt(np.mean((moments.means[:, :-1] @ step) ** 2))
            is_final = (
                fit.capabilities.has_closed_form or moments.compute_step_norm(step) < TOLERANCE
            )
            step *= 1 if is_final else min(1, MAX_STEP / (change or 1))
            fit = replace(
                fit,
                extended_parameters=fit.extended_parameters
                + np.r_[step, np.zeros(len(fit.auxiliary_parameters))],
            )
            if is_final:
                series = np.column_stack([moments.means[:, :-1], moments.compute_residuals(step)])
                lagged = np.pad(
                    process.predict_series(series, coefficients), [(process.order, 0), (0, 0)]
                )
                return replace(
                    fit,
                    covariance_factor=np.pad(
                        covariance_factor, [(0, len(fit.auxiliary_parameters)), (0, 0)]
                    ),
                    dispersion=max(rss / max(fit.df_residual - process.order, 1), 1e-300),
                    serial_filter=SerialFilter(times, process, coefficients, lagged),
                )
        return None


class _FilterSolution(NamedTuple):
    step: np.ndarray  # in the coefficients of the design
    coefficients: np.ndarray  # of the error process
    covariance_factor: np.ndarray
    rss: float


class _TimeMoments:
    """Sufficient statistics from one data pass, which determine the fit under any filter."""

    def __init__(self, fit: BaseFit, times: Grouping, process: ErrorProcess) -> None:
        serial_filter = SerialFilter(times, process, np.zeros(process.order))
        fit, kept_indices = (
            replace(fit, serial_filter=serial_filter),
            [i for i in range(fit.column_count) if i not in fit.aliases],
        )
        basis = np.zeros((fit.column_count, len(kept_indices)))
        basis[kept_indices] = compute_triangular_factor(fit.covariance_factor[kept_indices].T).T
        self.start = process.order
        # Whitening by `basis` keeps the cross-products well conditioned.
        whitening = np.pad(basis, [(0, 1), (0, 1)])
        whitening[-1, -1] = 1

        def accumulate_block(block: Block) -> tuple[GroupSums, np.ndarray]:
            rows = fit.evaluate_block(block)
            weights = rows.working_weights * ~np.isnan(get_context_values(block, times.column))
            columns = np.vstack([rows.x, rows.working_residuals])
            totals = np.vstack([columns * weights, weights])
            whitened = (
                whitening.T @ columns * np.sqrt(weights * serial_filter.find_usable_rows(block))
            )
            return GroupSums.from_codes(
                times.group_count, times.encode_groups(block), totals
            ), whitened @ whitened.T

        sums, self.gram = fit.frame.fold_blocks(accumulate_block, fit.column_count)
        self.basis, self.weights = basis, sums.to_dense()[:, -1]
        self.means = sums.to_dense()[:, :-1] / self.weights[:, None]
        self.whitened_means = self.means @ whitening

    def compute_residuals(self, step: np.ndarray) -> np.ndarray:
        """Return the mean residual at each time, after adding `step` to the coefficients."""
        return self.means[:, -1] - self.means[:, :-1] @ step

    def compute_step_norm(self, step: np.ndarray) -> float:
        """Return the length of `step` in classical standard errors."""
        return float(np.linalg.norm(np.linalg.lstsq(self.basis, step, rcond=None)[0]))

    def solve_filtered(self, process: ErrorProcess) -> _FilterSolution:
        """`process` may have a lower order than the one passed to the constructor."""
        step, previous_coefficients = np.zeros(len(self.basis)), np.full(process.order, np.inf)
        means, weights = self.whitened_means[self.start :], self.weights[self.start :, None]
        for _ in range(MAX_ITERATIONS):
            coefficients = process.estimate_coefficients(self.compute_residuals(step))
            lagged = process.predict_series(self.whitened_means, coefficients)[-len(means) :]
            cross_products = (means - lagged / 2).T @ (lagged * weights)
            gram = self.gram - cross_products - cross_products.T
            eigenvalues, eigenvectors = np.linalg.eigh(gram[:-1, :-1])
            is_identified = eigenvalues > 1e-13 * eigenvalues[-1]
            axes = eigenvectors[:, is_identified] / np.sqrt(eigenvalues[is_identified])
            projection = gram[-1, :-1] @ axes
            step = self.basis @ axes @ projection
            if np.abs(coefficients - previous_coefficients).max() < 1e-7:
                break
            previous_coefficients = coefficients
        rss = float(gram[-1, -1] - projection @ projection)
        return _FilterSolution(step, coefficients, self.basis @ axes, rss)
