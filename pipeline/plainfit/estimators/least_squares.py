"""Least-squares fits, computed from the QR factorization."""

from dataclasses import replace
from typing import Self

import numpy as np

from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.model_frame import WEIGHT
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.base_fit import BaseRows, Sums, compute_likelihood_statistics
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.evaluation import SandwichEstimator
from plainfit.estimators.fixed_effects import FixedEffects, estimate_fixed_effects
from plainfit.estimators.huber import HuberFit, fit_huber
from plainfit.estimators.hypothesis_tests import compute_two_sided_p
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.estimators.solvers.qr_factorization import (
    EPSILON,
    ColumnSet,
    LeastSquaresSolution,
    QRFactorization,
    compute_alias_thresholds,
    factorize_columns,
    solve_design,
    solve_least_squares,
)
from plainfit.estimators.time_series.cochrane_orcutt import FilterableFit

# Refinement is slow, so large data gets it only where the factor is ill-conditioned.
ALWAYS_REFINE_CELLS = 100_000
REFINE_CONDITION = 1e4
# Iteratively solved group means are less precise than the data.
WITHIN_TOLERANCE = 1e-8


class LeastSquares(SandwichEstimator):
    def fit_design(self, design: DesignMatrix) -> "LeastSquaresFit":
        solution = solve_design(self.factorization, design)
        fit = _build_fit(self.factorization, design, solution, None)
        if (
            fit.frame.case_count * fit.column_count <= ALWAYS_REFINE_CELLS
            or solution.condition > REFINE_CONDITION
        ):
            return replace(fit, extended_parameters=_refine_parameters(fit))
        return fit


class LeastSquaresFit(FilterableFit):
    """Also implements `ClosedFormFit`."""

    @property
    def is_exact(self) -> bool:
        return self.statistics["r_squared"] > 1 - 1e-15

    def refit_within_groups(self) -> "LeastSquaresFit":
        factorization, design = self.factorization, self.design
        if not self.config.panel:
            raise VariantSkipped(SkipReason.NO_PANEL())
        columns = ColumnSet.from_designs(self.frame, [design])
        fixed_effects = estimate_fixed_effects(columns)
        within_factorization = factorize_columns(columns, fixed_effects.demean_columns)
        thresholds = compute_alias_thresholds(
            design, factorization.get_design_columns(design), WITHIN_TOLERANCE
        )
        solution = solve_least_squares(
            within_factorization.get_design_columns(design),
            within_factorization.get_response_column(design),
            thresholds,
        )
        if len(solution.kept_indices) == 1:
            raise VariantSkipped(SkipReason.NO_WITHIN_PREDICTOR())
        response = within_factorization.get_response_column(design)[1:]
        if np.linalg.norm(response) <= WITHIN_TOLERANCE * np.linalg.norm(
            factorization.get_response_column(design)
        ):
            raise VariantSkipped(SkipReason.NO_WITHIN_OUTCOME())
        if (
            columns.frame.case_count
            - fixed_effects.parameter_count
            - len(solution.kept_indices)
            + 1
            < 1
        ):
            raise VariantSkipped(SkipReason.NO_WITHIN_ROWS())
        return _build_fit(within_factorization, design, solution, fixed_effects)

    def refit_robustly(self, errors: ErrorKind) -> HuberFit:
        return fit_huber(self, errors)

    def substitute_parameters(
        self, parameters: np.ndarray, dispersion: float, rss: float
    ) -> tuple[Self, float]:
        fit = replace(self, extended_parameters=parameters, dispersion=dispersion)
        if not self.design.formula.outcome.log:
            return fit, rss

        def sum_block(block: Block) -> np.ndarray:
            rows = fit.evaluate_block(block)
            y, predicted = np.exp(rows.y), np.exp(rows.linear_predictor[0])
            return np.array([y / predicted, y * y, y * predicted, predicted**2]) @ rows.weights

        ratios, squares, products, predicted_squares = self.frame.fold_blocks(
            sum_block, self.column_count
        )
        smearing = ratios / self.frame.case_count
        original_rss = squares - 2 * smearing * products + smearing**2 * predicted_squares
        return replace(fit, smearing=smearing), original_rss

    def has_same_leverage(self, other: Self) -> bool:
        """Shapes that differ in the outcome alone have the same leverages."""
        return (
            not (self.fixed_effects or other.fixed_effects or self.serial_filter)
            and np.array_equal(self.covariance_factor, other.covariance_factor)
            and self.design.columns == other.design.columns
        )

    def add_statistics(self, sums: Sums) -> Self:
        if self.fixed_effects:
            return self
        case_count = self.frame.case_count
        tss = self.frame.outcome.summary_statistics[False].sd ** 2 * (case_count - 1)
        # Weights scale each case's variance. They do not enter the Jacobian of the log.
        # A Box-Cox outcome has a Jacobian of 1, and its power is one more parameter.
        jacobian = 2 * sums["outcome_total"] if self.design.formula.outcome.log else 0
        statistics = {
            "r_squared": 1 - sums["rss"] / tss,
            "rmse": np.sqrt(sums["rss"] / case_count),
            "loo_rmse": np.sqrt(sums["loo_loss"] / sums["loo_weight"]),
            "aic": self.statistics["aic"]
            + jacobian
            + 2 * bool(self.design.formula.outcome.box_cox),
        }
        return replace(self, original_scale_statistics=statistics)

    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> "LeastSquaresRows":
        if self.fixed_effects:
            stacked = self.fixed_effects.demean_columns(np.vstack([matrix.to_dense(), y]), block)
            matrix, y = BlockMatrix.from_dense(stacked[:-1]), stacked[-1]
        return LeastSquaresRows(self, block, matrix, y)


class LeastSquaresRows(BaseRows[LeastSquaresFit]):
    @property
    def _unfiltered_residuals(self) -> np.ndarray:
        return self.y - self.linear_predictor[0]

    @property
    def loo_residual_sds(self) -> np.ndarray:
        df = self.fit.df_residual
        rss = self.fit.dispersion * df
        reductions = self.weights * self.working_residuals**2 * self.leverage_inflation
        return np.sqrt(np.maximum(rss - reductions, 1e-12 * rss) / max(df - 1, 1))

    def compute_outlier_p_values(self) -> np.ndarray:
        residuals = self.working_residuals * np.sqrt(self.weights * self.leverage_inflation)
        studentized = residuals / self.loo_residual_sds
        return compute_two_sided_p(studentized, max(self.fit.df_residual - 1, 1))

    def sum_statistics(self) -> Sums:
        if self.fit.fixed_effects:
            return {}
        return {
            "rss": self.compute_original_scale_losses(self.linear_predictor).sum(),
            "outcome_total": (self.y * self.frequencies).sum(),
        }


def _build_fit(
    factorization: QRFactorization,
    design: DesignMatrix,
    solution: LeastSquaresSolution,
    fixed_effects: FixedEffects | None,
) -> LeastSquaresFit:
    frame, intercept = factorization.columns.frame, design.formula.intercept
    case_count, column_statistics = frame.case_count, frame.column_statistics
    parameters = solution.coefficients.astype(np.longdouble)
    if intercept:
        parameters[0] += factorization.columns.get_outcome_center(design.formula.outcome)
    tss = float((factorization.get_response_column(design)[int(intercept) :] ** 2).sum())
    # The RSS of an exact fit is only rounding error, and may be zero.
    rss = max(solution.rss, tss * EPSILON**2)
    baseline_count = fixed_effects.parameter_count if fixed_effects else int(intercept)
    estimated_count = len(solution.kept_indices) - intercept + baseline_count
    df = case_count - estimated_count
    mean_weight = column_statistics.total_weight / case_count
    log_weights = column_statistics.total_log_weight - case_count * np.log(mean_weight)
    log_likelihood = 0.5 * (log_weights - case_count * (np.log(2 * np.pi * rss / case_count) + 1))
    return LeastSquaresFit(
        frame=frame,
        design=design,
        factorization=factorization,
        extended_parameters=parameters,
        covariance_factor=solution.covariance_factor,
        aliases=solution.aliases,
        df_residual=df,
        dispersion=rss / df,
        fixed_effects=fixed_effects,
        statistics={
            **compute_likelihood_statistics(log_likelihood, estimated_count, case_count),
            "r_squared": 1 - rss / tss,
            "adj_r_squared": 1 - rss / tss * (case_count - baseline_count) / df,
            "residual_se": np.sqrt(rss / df * mean_weight),
        },
    )


def _refine_parameters(fit: LeastSquaresFit) -> np.ndarray:
    """One step of iterative refinement, with the residuals in extended precision."""
    design = fit.design

    def compute_gradient(block: Block) -> np.ndarray:
        x = design.build_matrix(block, np.longdouble).to_dense()
        y = get_outcome_values(design.formula.outcome, block, np.longdouble)
        return x @ (block[WEIGHT] * (y - fit.extended_parameters @ x))

    gradient = fit.frame.fold_blocks(compute_gradient, 2 * fit.column_count).astype(float)
    return fit.extended_parameters + fit.covariance_factor @ (fit.covariance_factor.T @ gradient)
