"""Quantile regression: the exact minimizer of the check loss, by linear programming.

Standard errors are the sandwich of Hendricks and Koenker (1992), which estimates each row's
density from fits at two neighbouring quantiles.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import WEIGHT
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.base_fit import BaseFit, BaseRows, Sums
from plainfit.estimators.evaluation import SandwichEstimator
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.estimators.problem_codes import FitProblem
from plainfit.estimators.solvers.qr_factorization import solve_design
from plainfit.methods.links import compute_normal_density

MIN_TAIL_CASES = 10  # expected on each side of the quantile
MAX_TIED_SHARE = 0.25  # of the cases, beyond those that any solution interpolates
TIE_TOLERANCE = 1e-9  # relative to the outcome's spread
# Solving at this / case_count below the quantile selects the lowest of several minimizers.
TIE_BREAK = 1e-4
MIN_RELATIVE_SPARSITY = 0.1
NORMAL_IQR = 1.349


@dataclass(frozen=True)
class CheckLoss:
    """Twice the usual check function, so that it is the absolute error at the median."""

    quantile: float
    degree = 1

    def compute_losses(self, errors: np.ndarray) -> np.ndarray:
        return 2 * errors * (self.quantile - (errors < 0))

    def fit_constant(self, y: np.ndarray, weights: np.ndarray) -> float:
        order = np.argsort(y)
        totals = np.cumsum(weights[order])
        return float(y[order[np.searchsorted(totals, (self.quantile - 1e-12) * totals[-1])]])


@dataclass(frozen=True, kw_only=True)
class QuantileFit(BaseFit):
    """Linearized with a constant density, so only `sandwich_factor` has the rows' own densities."""

    loss: CheckLoss
    sparsity: float  # the reciprocal of the mean density at the quantile
    bread: np.ndarray
    tie_tolerance: float  # a residual below this counts as zero
    tie_coefficients: np.ndarray  # the score of a row with zero residual is these @ x
    robust_sd: float  # of the outcome, on its original scale

    @property
    def sandwich_factor(self) -> np.ndarray:
        return self.bread

    @property
    def outcome_spread(self) -> float:
        return self.robust_sd

    def add_statistics(self, sums: Sums) -> Self:
        previous = self.original_scale_statistics
        statistics = {
            "pseudo_r_squared": 1 - sums["loss"] / self.frame.case_count / previous["null_loss"],
            "loo_loss": sums["loo_loss"] / sums["loo_weight"],
        }
        return replace(self, original_scale_statistics=previous | statistics)

    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> "QuantileRows":
        return QuantileRows(self, block, matrix, y)


class QuantileRows(BaseRows[QuantileFit]):
    @property
    def _unfiltered_residuals(self) -> np.ndarray:
        fit, residuals = self.fit, self.y - self.linear_predictor[0]
        return fit.sparsity * np.where(
            np.abs(residuals) <= fit.tie_tolerance,
            self.matrix.multiply(fit.tie_coefficients[None])[0],
            fit.loss.quantile - (residuals < 0),
        )

    @property
    def loo_residual_sds(self) -> np.ndarray:
        return np.full(len(self.y), np.sqrt(self.fit.dispersion))

    def compute_outlier_p_values(self) -> np.ndarray:
        """No outcome is an outlier: the fit depends only on each residual's sign."""
        return np.ones(len(self.y))

    def sum_statistics(self) -> Sums:
        return {"loss": self.compute_original_scale_losses(self.linear_predictor).sum()}


class QuantileRegression(SandwichEstimator):
    """Holds all rows in memory, within the family's `max_rows` and `max_cells`."""

    @lazy_property
    def _block(self) -> Block:
        return self.frame.collect_rows(lambda block: np.ones(len(block), bool))

    @lazy_property
    def _loss(self) -> CheckLoss:
        return CheckLoss(self.frame.family.resolve_options(self.frame.spec.model)["quantile"])

    @lazy_property
    def _effective_count(self) -> float:
        """Kish's effective number of cases."""
        weights = self._block[WEIGHT]
        return float(weights.sum() ** 2 / (weights**2 / get_frequencies(self._block)).sum())

    def fit_design(self, design: DesignMatrix) -> QuantileFit:
        frame, block, loss = self.frame, self._block, self._loss
        solution, weights = solve_design(self.factorization, design), block[WEIGHT]
        kept, factor = solution.kept_indices, solution.covariance_factor
        self._check_tail_count(design, len(kept))
        x = design.build_matrix(block).to_dense()[kept]
        y = get_outcome_values(design.formula.outcome, block)
        program = _LinearProgram(x, y, weights, design.formula.intercept)
        coefficients = self._solve_program(program, loss.quantile)
        residuals = y - coefficients @ x
        tolerance = TIE_TOLERANCE * program.scale + 1e-13 * abs(program.center)
        is_tied = np.abs(residuals) <= tolerance
        tied_count = (get_frequencies(block) * is_tied).sum() - len(kept)
        self._check_tied_count(design, tied_count)

        whitened = factor[kept].T @ x
        sparsities = self._estimate_sparsities(program, (whitened**2).sum(axis=0))
        sparsities *= self._compute_rounding_inflation(y, y - residuals, sparsities, tied_count)
        sparsity = 1 / np.average(1 / sparsities, weights=weights)
        information = (whitened * (weights * sparsity / sparsities)) @ whitened.T
        # Tied rows get the smallest scores that make all the scores sum to zero.
        imbalance = whitened @ (weights * (loss.quantile - (residuals < 0)) * ~is_tied)
        tied_gram = (whitened * (weights * is_tied)) @ whitened.T
        parameters = np.zeros(len(design.columns), np.longdouble)
        parameters[kept] = coefficients
        null_loss = loss.compute_losses(y - loss.fit_constant(y, weights)) @ weights
        outcome = block[design.formula.outcome.variable]
        constant = loss.fit_constant(outcome, weights)
        return QuantileFit(
            frame=frame,
            design=design,
            factorization=self.factorization,
            extended_parameters=parameters,
            covariance_factor=factor,
            aliases=solution.aliases,
            df_residual=frame.case_count - len(kept),
            dispersion=loss.quantile * (1 - loss.quantile) * sparsity**2,
            statistics={
                "df_residual": frame.case_count - len(kept),
                "pseudo_r_squared": 1 - loss.compute_losses(residuals) @ weights / null_loss,
            },
            original_scale_statistics={
                "outcome_quantile": constant,
                "null_loss": np.average(loss.compute_losses(outcome - constant), weights=weights),
            },
            loss=loss,
            sparsity=sparsity,
            bread=factor @ np.linalg.inv(information),
            tie_tolerance=tolerance,
            tie_coefficients=-factor @ np.linalg.lstsq(tied_gram, imbalance, rcond=None)[0],
            robust_sd=_estimate_robust_sd(outcome, weights),
        )

    def _solve_program(self, program: "_LinearProgram", quantile: float) -> np.ndarray:
        coefficients = program.solve_coefficients(quantile - TIE_BREAK / self.frame.case_count)
        if coefficients is None:
            raise self.frame.spec.build_error(FitProblem.NOT_CONVERGED())
        return coefficients

    def _estimate_sparsities(self, program: "_LinearProgram", leverages: np.ndarray) -> np.ndarray:
        """Return each row's reciprocal density, inflated for its own sampling error."""
        quantile, count = self._loss.quantile, self._effective_count
        bandwidth = _compute_bandwidth(quantile, count)
        lower, upper = (self._solve_program(program, quantile + h) for h in (-bandwidth, bandwidth))
        local = (upper - lower) @ program.x / (2 * bandwidth)
        is_positive = local > TIE_TOLERANCE * program.scale
        if not is_positive.any():
            self._check_tied_count(self.factorization.columns.designs[0], np.inf)
        pooled = CheckLoss(0.5).fit_constant(local[is_positive], program.weights[is_positive])
        # A row with high leverage has few neighbours between the two fits, so a value far below
        # `pooled` is probably sampling error.
        neighbour_counts = 2 * bandwidth / (leverages + 1e-300)
        floors = pooled * np.maximum(2 / (2 + neighbour_counts), MIN_RELATIVE_SPARSITY)
        # The sparsity has about bandwidth × count degrees of freedom, but tests use the normal.
        t_ratio = compute_critical_value(0.95, bandwidth * count) / compute_critical_value(
            0.95, np.inf
        )
        return np.where(is_positive, np.maximum(local, floors), pooled) * t_ratio

    def _compute_rounding_inflation(
        self, y: np.ndarray, fitted: np.ndarray, sparsities: np.ndarray, tied_count: float
    ) -> float:
        """On a rounded outcome the estimate moves in steps, which an interval must span."""
        quantile, weights = self._loss.quantile, self._block[WEIGHT]
        step = np.median(np.diff(np.unique(y)))
        fitted_sd = np.sqrt(np.cov(fitted, aweights=weights, ddof=0))
        # The steps average out as the fitted values spread over several of them.
        step_share = np.average(step / sparsities, weights=weights) * step / max(fitted_sd, step)
        rank_sd = np.sqrt(quantile * (1 - quantile) / self._effective_count)
        return max(max(step_share, tied_count / self.frame.case_count) / (2 * rank_sd), 1)

    def _check_tail_count(self, design: DesignMatrix, coefficient_count: int) -> None:
        quantile = self._loss.quantile
        tail_share = min(quantile, 1 - quantile)
        required = int(np.ceil(max(MIN_TAIL_CASES, coefficient_count) / tail_share - 1e-6))
        if self.frame.case_count >= required:
            return
        if design is not self.factorization.columns.designs[0]:
            raise VariantSkipped(SkipReason.VARIANT_LACKS_TAIL_ROWS())
        raise self.frame.spec.build_error(
            FitProblem.TOO_FEW_TAIL_ROWS(
                quantile=quantile, required=required, count=self.frame.case_count
            ),
            "family",
        )

    def _check_tied_count(self, design: DesignMatrix, tied_count: float) -> None:
        if tied_count <= MAX_TIED_SHARE * self.frame.case_count:
            return
        if design is not self.factorization.columns.designs[0]:
            raise VariantSkipped(SkipReason.VARIANT_HAS_TIES())
        raise self.frame.spec.build_error(
            FitProblem.TOO_MANY_TIES(name=design.formula.outcome.variable),
            "family",
        )


class _LinearProgram:
    """The dual program, which has one constraint for each column of `x`."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, has_intercept: bool):
        self.x, self.weights = x, weights
        self.center = float(np.median(y)) if has_intercept else 0.0
        self.scale = _estimate_robust_sd(y, weights)
        self._costs = (self.center - y) / self.scale

    def solve_coefficients(self, quantile: float) -> np.ndarray | None:
        """Return the coefficients, which are the constraints' multipliers, or None on failure."""
        result = scipy.optimize.linprog(
            self._costs,
            A_eq=scipy.sparse.csc_array(self.x),
            b_eq=np.zeros(len(self.x)),
            bounds=np.outer(self.weights, [quantile - 1, quantile]),
            method="highs-ipm",  # its crossover ends at a vertex
            options={
                "presolve": False,
                "primal_feasibility_tolerance": 1e-10,
                "dual_feasibility_tolerance": 1e-10,
            },
        )
        if not result.success:
            return None
        coefficients = -result.eqlin.marginals * self.scale
        coefficients[0] += self.center
        return coefficients


def _estimate_robust_sd(y: np.ndarray, weights: np.ndarray) -> float:
    """Return the SD that the interquartile range implies, or the plain SD if that is zero."""
    low, high = (CheckLoss(level).fit_constant(y, weights) for level in (0.25, 0.75))
    return (high - low) / NORMAL_IQR or float(y.std())


def _compute_bandwidth(quantile: float, count: float) -> float:
    """The bandwidth of Hall and Sheather (1988), limited to keep both neighbours inside (0, 1)."""
    z = scipy.special.ndtri(quantile)
    shape = 1.5 * compute_normal_density(z) ** 2 / (2 * z**2 + 1)
    bandwidth = (compute_critical_value(0.95, np.inf) ** 2 * shape / count) ** (1 / 3)
    return float(min(bandwidth, 0.9 * quantile, 0.9 * (1 - quantile)))
