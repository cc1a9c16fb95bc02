"""Huber's M-estimator, by iteratively reweighted least squares from the least-squares fit.

A residual is multiplied by the square root of its case's weight before it is compared to the scale.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.basis import count_stored_columns
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import SUBSAMPLE_ROWS
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.base_fit import BaseFit, BaseRows, Sums
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.error_plan import ErrorKind, ErrorPlan
from plainfit.estimators.evaluation import SandwichEstimator
from plainfit.estimators.hypothesis_tests import compute_two_sided_p
from plainfit.estimators.solvers.qr_factorization import EPSILON

TUNING_CONSTANT, NORMAL_MEDIAN_DEVIATION = 1.345, 0.6745
MAX_ROWS = 10_000_000  # the exact median holds each row's residual in memory
MAX_ITERATIONS = 500
# The step at convergence, in standard errors: on the subsample, and in passes over all rows.
TOLERANCE, STREAMING_TOLERANCE = 1e-7, 1e-3
# A scale below this share of the outcome's typical deviation is converging to zero.
MIN_SCALE_RATIO = 1e-7
# A downweighted row keeps this share of its weight in the Hessian, which is then invertible.
MIN_CURVATURE_SHARE = 0.02
FoldBlocks = Callable[[Callable[[Block], Any]], Any]


@dataclass(frozen=True, kw_only=True)
class HuberFit(BaseFit):
    """`covariance_factor` is that of the last reweighted fit, which defines the leverages."""

    scale: float
    least_squares_factor: np.ndarray
    hessian_factor: np.ndarray | None = None

    @lazy_property
    def classical_covariance(self) -> Covariance:
        return Covariance(np.sqrt(self.dispersion) * self.least_squares_factor, self.df_residual)

    @property
    def sandwich_factor(self) -> np.ndarray:
        assert self.hessian_factor is not None
        return self.hessian_factor

    def add_statistics(self, sums: Sums) -> Self:
        """A logged outcome gets no smearing factor, since outliers would dominate it."""
        outcome, case_count = self.frame.outcome, self.frame.case_count
        tss, original_tss = (
            outcome.summary_statistics[is_logged].sd ** 2 * (case_count - 1)
            for is_logged in (self.design.formula.outcome.log, False)
        )
        return replace(
            self,
            smearing=1.0,
            statistics=self.statistics | {"r_squared": 1 - sums["rss"] / tss},
            original_scale_statistics={
                "r_squared": 1 - sums["original_rss"] / original_tss,
                "rmse": np.sqrt(sums["original_rss"] / case_count),
            },
        )

    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> "HuberRows":
        return HuberRows(self, block, matrix, y)


class HuberRows(BaseRows[HuberFit]):
    @property
    def _unfiltered_residuals(self) -> np.ndarray:
        return self.y - self.linear_predictor[0]

    @lazy_property
    def residual_sizes(self) -> np.ndarray:
        return np.abs(self.working_residuals) * np.sqrt(self.weights / self.frequencies)

    @lazy_property
    def robustness_weights(self) -> np.ndarray:
        return 1 / np.maximum(self.residual_sizes / (TUNING_CONSTANT * self.fit.scale), 1)

    @lazy_property
    def working_weights(self) -> np.ndarray:
        return self.weights * self.robustness_weights

    @lazy_property
    def dfbeta(self) -> np.ndarray:
        return self.fit.sandwich_factor @ self.compute_whitened_scores(
            self.leverage_inflation / self.frequencies
        )

    @property
    def loo_residual_sds(self) -> np.ndarray:
        """One row has a negligible effect on the robust dispersion."""
        return np.full(len(self.y), np.sqrt(self.fit.dispersion))

    def compute_outlier_p_values(self) -> np.ndarray:
        return compute_two_sided_p(self.residual_sizes / self.fit.scale, self.fit.df_residual)

    def sum_statistics(self) -> Sums:
        outcome, predicted = self.fit.design.formula.outcome, self.linear_predictor[0]
        errors = self.block[outcome.variable] - (np.exp(predicted) if outcome.log else predicted)
        return {
            "rss": self.working_residuals**2 @ self.weights,
            "original_rss": errors**2 @ self.weights,
        }


def fit_huber(start: BaseFit, errors: ErrorKind) -> HuberFit:
    """Refit the least-squares fit `start`, or raise `VariantSkipped`."""
    frame = start.frame
    if frame.column_statistics.usable_row_count > MAX_ROWS:
        raise VariantSkipped(SkipReason.VARIANT_TOO_MANY_ROWS(limit=MAX_ROWS))
    fit = HuberFit(
        frame=frame,
        design=start.design,
        factorization=start.factorization,
        extended_parameters=start.extended_parameters,
        covariance_factor=start.covariance_factor,
        least_squares_factor=start.covariance_factor,
        aliases=start.aliases,
        df_residual=start.df_residual,
        statistics={},
        scale=np.inf,
    )
    fold_all = partial(frame.fold_blocks, column_count=count_stored_columns(fit.design.columns))
    try:
        fit = _iterate_reweighting(fit, lambda map_block: map_block(frame.subsample), TOLERANCE)
        if frame.case_count > SUBSAMPLE_ROWS:
            fit = _iterate_reweighting(fit, fold_all, STREAMING_TOLERANCE)
        fit = _add_information(fit, fold_all)
    except np.linalg.LinAlgError:
        raise VariantSkipped(SkipReason.VARIANT_NOT_CONVERGED()) from None
    fits, _ = SandwichEstimator(fit.factorization).add_covariances(
        {"": fit}, (), ErrorPlan(errors, (errors,))
    )
    return fits[""]


def _iterate_reweighting(fit: HuberFit, fold_blocks: FoldBlocks, tolerance: float) -> HuberFit:
    """Each pass weights by the previous pass's scale, which leaves the fixed point unchanged."""
    y, factor = fit.evaluate_block(fit.frame.subsample).y, fit.least_squares_factor
    deviations = np.abs(y - np.median(y))
    min_scale = MIN_SCALE_RATIO * np.median(deviations[deviations > 0]) if deviations.any() else 0
    rounding_error = 16 * EPSILON * np.median(np.abs(y)) * np.sqrt(fit.frame.case_count)
    for _ in range(MAX_ITERATIONS):
        gram, gradient, residuals = fold_blocks(partial(_sum_normal_equations, fit))
        median = _compute_median(*map(np.concatenate, zip(*residuals, strict=True)))
        scale = median / NORMAL_MEDIAN_DEVIATION
        if scale <= min_scale:
            raise VariantSkipped(SkipReason.HUBER_ZERO_SCALE())
        # The subsample may lack a level, whose coefficient then stays at its start.
        step = np.linalg.solve(gram + 1e-14 * np.eye(len(gram)), gradient)
        change = max(np.sqrt(abs(step @ gradient)), abs(scale - fit.scale))
        fit = replace(fit, extended_parameters=fit.extended_parameters + factor @ step, scale=scale)
        if change <= tolerance * scale + rounding_error:
            return fit
    raise np.linalg.LinAlgError(f"no convergence in {MAX_ITERATIONS} iterations")


def _evaluate_rows(fit: HuberFit, block: Block) -> HuberRows:
    rows = fit.evaluate_block(block)
    assert isinstance(rows, HuberRows)
    return rows


def _sum_normal_equations(fit: HuberFit, block: Block) -> tuple[np.ndarray, np.ndarray, list]:
    """Return the whitened Gram matrix and gradient, and the residual sizes with their counts."""
    rows, factor = _evaluate_rows(fit, block), fit.least_squares_factor
    return (
        rows.matrix.compute_whitened_gram(factor, rows.working_weights),
        rows.matrix.multiply_transposed(rows.working_weights * rows.working_residuals) @ factor,
        [(rows.residual_sizes, np.broadcast_to(rows.frequencies, len(block)))],
    )


def _compute_median(values: np.ndarray, counts: np.ndarray) -> float:
    """Return the median of `values`, each repeated `counts` times."""
    if counts.max() == 1:
        return float(np.median(values))
    order = values.argsort()
    ends = counts[order].cumsum()
    middle = np.searchsorted(ends, [ends[-1] / 2, (ends[-1] + 1) / 2])
    return float(values[order[middle]].mean())


def _add_information(fit: HuberFit, fold_blocks: FoldBlocks) -> HuberFit:
    """Add the covariance factors, and the dispersion with Huber's small-sample correction."""
    factor, case_count = fit.least_squares_factor, fit.frame.case_count

    def sum_block(block: Block) -> tuple[np.ndarray, np.ndarray, float, float]:
        rows = _evaluate_rows(fit, block)
        is_downweighted = rows.robustness_weights < 1
        curvature = rows.working_weights * np.where(is_downweighted, MIN_CURVATURE_SHARE, 1)
        return (
            rows.matrix.compute_whitened_gram(factor, rows.working_weights),
            rows.matrix.compute_whitened_gram(factor, curvature),
            (rows.working_residuals * rows.robustness_weights) ** 2 @ rows.weights,
            (is_downweighted * rows.frequencies).sum(),
        )

    gram, hessian, clipped_rss, downweighted_count = fold_blocks(sum_block)
    root, inlier_share = np.linalg.cholesky(gram), 1 - downweighted_count / case_count
    correction = 1 + fit.estimated_count / case_count * (1 - inlier_share) / inlier_share
    return replace(
        fit,
        covariance_factor=np.linalg.solve(root, factor.T).T,
        hessian_factor=factor @ np.linalg.solve(hessian, root),
        dispersion=clipped_rss / fit.df_residual * (correction / inlier_share) ** 2,
        statistics={
            "df_residual": fit.df_residual,
            "scale": fit.scale,
            "downweighted_share": 1 - inlier_share,
        },
    )
