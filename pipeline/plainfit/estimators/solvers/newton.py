"""Maximum likelihood by Newton's method, one pass over the rows for each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import scipy

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.core.terms import Term
from plainfit.design.basis import count_stored_columns
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.model_frame import OFFSET, WEIGHT, ModelFrame
from plainfit.estimators.linear_predictor import compute_linear_predictor, get_outcome_values
from plainfit.estimators.solvers.information import assemble_information
from plainfit.estimators.solvers.qr_factorization import LeastSquaresSolution

T = TypeVar("T")
MAX_STEPS = 200
# The convergence threshold for the root mean square change in the linear predictor.
TOLERANCE = 1e-7
MAX_RELATIVE_STEP = 10
# Curvature along a step, per case and squared step norm, below which the fit may be diverging.
MIN_CURVATURE = 1e-7
# The information squares the condition number, so above this the columns are orthogonalized.
MAX_CONDITION = 1e3


class ObjectiveEvaluation(NamedTuple):
    value: float
    gradient: np.ndarray
    information: np.ndarray


class OptimizationResult(NamedTuple):
    """`flat` means that the next step changes the linear predictor but hardly the objective."""

    status: Literal["converged", "flat", "failed"]
    parameters: np.ndarray
    evaluation: ObjectiveEvaluation


@dataclass(frozen=True)
class Likelihood:
    """A family's likelihood on one design, over all rows or over `subset` if it is given.

    Parameters are coefficients in `search_basis` per linear predictor, then auxiliary parameters.
    """

    frame: ModelFrame
    design: DesignMatrix
    solution: LeastSquaresSolution
    subset: Block | None = None
    # Divides the log-likelihood, so that tolerances and penalties are free of the outcome's units.
    objective_scale: float = 1.0

    @property
    def column_count(self) -> int:
        return len(self.solution.kept_indices)

    @lazy_property
    def _kept_columns(self) -> list[Term]:
        return [self.design.columns[i] for i in self.solution.kept_indices]

    @lazy_property
    def _stored_column_count(self) -> int:
        return count_stored_columns(self._kept_columns)

    @lazy_property
    def _needs_orthogonalization(self) -> bool:
        if self.solution.condition <= MAX_CONDITION:
            return False
        if self._stored_column_count == self.column_count:
            return True
        # Orthogonalized columns are dense, and the 1-norm estimate grows with the level count, so
        # a design with coded terms is judged by its exact 2-norm condition number.
        r = self.solution.r
        return bool(np.linalg.cond(r / np.linalg.norm(r, axis=0)) > MAX_CONDITION)

    @lazy_property
    def search_basis(self) -> np.ndarray:
        """The map from search coordinates to coefficients: (design columns, `column_count`)."""
        if self._needs_orthogonalization:
            return self.solution.covariance_factor * np.sqrt(self.frame.case_count)
        return np.eye(len(self.design.columns))[:, self.solution.kept_indices]

    @property
    def outcome_mean(self) -> float:
        summary_statistics = self.frame.outcome.summary_statistics
        return summary_statistics[False].mean if summary_statistics else 0.0

    @lazy_property
    def _null_parameters(self) -> tuple[np.ndarray, np.ndarray]:
        frame, rows, mean = self.frame, self.frame.subsample, self.outcome_mean
        if OFFSET in rows.columns:
            mean /= np.average(np.exp(rows[OFFSET]), weights=rows[WEIGHT])
        return frame.family.compute_null_parameters(mean, frame.level_weights)

    @property
    def linear_predictor_count(self) -> int:
        return len(self._null_parameters[0])

    def build_initial_parameters(self) -> np.ndarray:
        """Return the parameters of the intercept-only model."""
        intercepts, auxiliary_parameters = self._null_parameters
        coefficients = np.zeros((self.linear_predictor_count, self.column_count))
        if self.design.formula.intercept:
            coefficients[:, 0] = intercepts / self.search_basis[0, 0]
        return np.concatenate([coefficients.ravel(), auxiliary_parameters])

    def split_parameters(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients (linear predictors, columns) and the auxiliary parameters."""
        end = self.linear_predictor_count * self.column_count
        return parameters[:end].reshape(self.linear_predictor_count, -1), parameters[end:]

    def fold_dense(self, map_block: Callable[[np.ndarray, np.ndarray, Block], T]) -> T:
        """Merge `map_block(x, y, block)` over the rows, where `x` is (columns, rows)."""
        return self._fold_matrices(
            lambda matrix, y, block: map_block(matrix.to_dense(), y, block), self.column_count
        )

    def _fold_matrices(
        self, map_block: Callable[[BlockMatrix, np.ndarray, Block], T], width: int
    ) -> T:
        """`width` is the number of arrays per block, which determines the slice length."""
        design, columns = self.design, self._kept_columns
        transform = (
            self.search_basis[self.solution.kept_indices].T
            if self._needs_orthogonalization
            else None
        )

        def process_block(block: Block) -> T:
            matrix = design.basis.build_matrix(columns, block.columns, len(block))
            if transform is not None:
                matrix = BlockMatrix.from_dense(matrix.multiply(transform))
            return map_block(matrix, get_outcome_values(design.formula.outcome, block), block)

        return (
            process_block(self.subset)
            if self.subset
            else self.frame.fold_blocks(process_block, width)
        )

    def evaluate_at(self, parameters: np.ndarray) -> ObjectiveEvaluation:
        coefficients, auxiliary_parameters = self.split_parameters(parameters)

        def accumulate_block(matrix: BlockMatrix, y: np.ndarray, block: Block) -> tuple:
            weights, linear_predictor = (
                block[WEIGHT],
                compute_linear_predictor(coefficients, matrix, block),
            )
            derivatives = self.frame.family.compute_derivatives(
                linear_predictor, auxiliary_parameters, y, self.frame.level_weights
            )
            count, scores = self.linear_predictor_count, derivatives.score
            gradients = [matrix.multiply_transposed(weights * score) for score in scores[:count]]
            gradients += [weights @ score[:, None] for score in scores[count:]]
            weighted = {pair: weights * values for pair, values in derivatives.information.items()}
            information = assemble_information(matrix, weighted, count, len(auxiliary_parameters))
            return derivatives.log_likelihood @ weights, np.concatenate(gradients), information

        width = self.column_count if self._needs_orthogonalization else self._stored_column_count
        sums = self._fold_matrices(accumulate_block, width)
        return ObjectiveEvaluation(*(total / self.objective_scale for total in sums))

    def maximize_objective(
        self,
        parameters: np.ndarray,
        min_curvature: float = MIN_CURVATURE,
        objective: Callable[[np.ndarray], ObjectiveEvaluation] | None = None,
    ) -> OptimizationResult:
        """Run Newton's method. Stop early if a step's curvature is below `min_curvature`."""
        evaluate = objective or self.evaluate_at
        current = evaluate(parameters)
        for _ in range(MAX_STEPS):
            if not (np.isfinite(current.information).all() and np.isfinite(current.gradient).all()):
                break
            step = _compute_ascent_step(current.information, current.gradient)
            step_norm, gain = self._compute_norm(step), float(step @ current.gradient)
            # An extreme outlier makes the linear predictor huge, so only a relative test can pass.
            parameter_norm = max(self._compute_norm(parameters), 1)
            if step_norm < TOLERANCE * (parameter_norm if gain < TOLERANCE**2 else 1):
                maximum = current._replace(value=current.value + gain / 2)
                return OptimizationResult("converged", parameters + step, maximum)
            if gain < min_curvature * step_norm**2 * self.frame.case_count:
                return OptimizationResult("flat", parameters, current)
            step *= min(1.0, MAX_RELATIVE_STEP * parameter_norm / step_norm)
            while not _is_improvement(current, trial := evaluate(parameters + step), step):
                step /= 2
                if self._compute_norm(step) < TOLERANCE:
                    return OptimizationResult("failed", parameters, current)
            parameters, current = parameters + step, trial
        return OptimizationResult("failed", parameters, current)

    def compute_warm_start(self) -> np.ndarray:
        """Return starting parameters. On large data, a subsample fit about halves the passes."""
        if len(self.frame.subsample) * 4 < self.frame.case_count:
            result = replace(self, subset=self.frame.subsample).maximize_objective(
                self.build_initial_parameters()
            )
            if result.status == "converged":
                return result.parameters
        return self.build_initial_parameters()

    @lazy_property
    def _factor(self) -> np.ndarray:
        return self.solution.r @ self.search_basis[self.solution.kept_indices]

    def _compute_norm(self, parameters: np.ndarray) -> float:
        """Return the root mean square of the linear predictors and auxiliary parameters."""
        coefficients, auxiliary_parameters = self.split_parameters(parameters)
        squares = ((coefficients @ self._factor.T) ** 2).sum() / self.frame.case_count
        return float(np.sqrt(squares + auxiliary_parameters @ auxiliary_parameters))


def _is_improvement(
    current: ObjectiveEvaluation, trial: ObjectiveEvaluation, step: np.ndarray
) -> bool:
    """Near the maximum, rounding error in `value` can hide a gain that `gradient` still shows."""
    loss = current.value - trial.value
    has_slope_halved = abs(trial.gradient @ step) < current.gradient @ step / 2
    return bool(loss <= (1e-6 if has_slope_halved else 1e-11) * (1 + abs(current.value)))


def _compute_ascent_step(information: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Return the Newton step, using absolute eigenvalues if `information` is not definite."""
    try:
        return scipy.linalg.cho_solve(
            (np.linalg.cholesky(information), True), gradient, check_finite=False
        )
    except np.linalg.LinAlgError:
        scales = np.sqrt(np.abs(information.diagonal())) + 1e-150
        eigenvalues, eigenvectors = np.linalg.eigh(information / np.outer(scales, scales))
        rotated_step = eigenvectors.T @ (gradient / scales) / np.maximum(np.abs(eigenvalues), 1e-14)
        return eigenvectors @ rotated_step / scales
