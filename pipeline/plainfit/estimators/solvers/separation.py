"""Separation: detection by Konis's linear program, and Firth's penalized fit."""

import numpy as np
import scipy

from plainfit.core.accumulators import merge_accumulators
from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import WEIGHT
from plainfit.estimators.linear_predictor import compute_linear_predictor
from plainfit.estimators.solvers.newton import Likelihood, ObjectiveEvaluation, OptimizationResult

FEASIBILITY_TOLERANCE = 1e-8
NULL_SPACE_TOLERANCE = 1e-12  # relative to the largest eigenvalue of the remaining cross-product
MAX_NEW_CONSTRAINTS = 1_000
# The exact Hessian of Firth's penalty costs case_count × column_count³ operations.
MAX_EXACT_CURVATURE_OPERATIONS = 2e9


def find_separation_directions(likelihood: Likelihood) -> np.ndarray | None:
    """Return all unidentified directions, or None if the data are not separated.

    The shape is (directions, linear predictors, columns). One direction is not enough, since a
    contrast orthogonal to it may still be unbounded. Each iteration excludes the rows that a
    direction predicts perfectly, until there are no more such rows.
    """
    separating = np.zeros((0, len(likelihood.build_initial_parameters())))
    while (
        len(separating) < separating.shape[1]
        and (new_direction := _find_separating_direction(likelihood, separating)) is not None
    ):
        separating = np.vstack([separating, new_direction])
    if not len(separating):
        return None

    def compute_cross_product(x: np.ndarray, y: np.ndarray, block: Block) -> np.ndarray:
        constraints = _build_constraints(likelihood, x, y, separating)
        return constraints @ constraints.T

    eigenvalues, eigenvectors = np.linalg.eigh(likelihood.fold_dense(compute_cross_product))
    unidentified = np.vstack(
        [separating, eigenvectors.T[eigenvalues <= NULL_SPACE_TOLERANCE * eigenvalues[-1]]]
    )
    directions = (
        np.array([likelihood.split_parameters(direction)[0] for direction in unidentified])
        @ likelihood.search_basis.T
    )
    return np.where(np.abs(directions) > 10 * FEASIBILITY_TOLERANCE, directions, 0)


def _find_separating_direction(
    likelihood: Likelihood, previous_directions: np.ndarray
) -> np.ndarray | None:
    """Return a direction that lowers no remaining row's likelihood and raises some, or None.

    The linear program starts without constraints, and adds those that its solution violates.
    """
    objective = likelihood.fold_dense(
        lambda x, y, block: _build_constraints(likelihood, x, y, previous_directions).sum(axis=1)
    )
    constraints = np.zeros((1, len(objective)))
    while True:
        solution = scipy.optimize.linprog(
            -objective,
            A_ub=-constraints,
            b_ub=np.zeros(len(constraints)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": FEASIBILITY_TOLERANCE / 100},
        )
        if not solution.success or -solution.fun < 1_000 * FEASIBILITY_TOLERANCE:
            return None
        extended_constraints = np.unique(
            np.vstack(
                [
                    constraints,
                    _find_violated_constraints(likelihood, solution.x, previous_directions),
                ]
            ),
            axis=0,
        )
        if len(extended_constraints) == len(constraints):
            return solution.x
        constraints = extended_constraints


def _build_constraints(
    likelihood: Likelihood, x: np.ndarray, y: np.ndarray, previous_directions: np.ndarray
) -> np.ndarray:
    """Return constraints c, of shape (parameters, constraints), that require direction @ c >= 0.

    Each has unit norm, so outliers get no extra weight. Constraints that one of
    `previous_directions` satisfies strictly are omitted.
    """
    frame, predictor_count = likelihood.frame, likelihood.linear_predictor_count
    constraints = np.hstack(
        [
            np.vstack(
                [
                    *(x * coefficient for coefficient in coefficients[:predictor_count]),
                    coefficients[predictor_count:],
                ]
            )
            for coefficients in frame.family.build_separation_constraints(y, frame.level_weights)
        ]
    )
    constraints /= np.linalg.norm(constraints, axis=0) + 1e-300
    return constraints[
        :, (previous_directions @ constraints <= 10 * FEASIBILITY_TOLERANCE).all(axis=0)
    ]


def _find_violated_constraints(
    likelihood: Likelihood, direction: np.ndarray, previous_directions: np.ndarray
) -> np.ndarray:
    """Return an evenly spaced sample of the constraints that `direction` violates, worst first."""

    def find_in_block(x: np.ndarray, y: np.ndarray, block: Block) -> list[np.ndarray]:
        constraints = _build_constraints(likelihood, x, y, previous_directions)
        products = direction @ constraints
        violated = np.flatnonzero(products < -FEASIBILITY_TOLERANCE)
        return [constraints[:, _downsample_rows(violated[np.argsort(products[violated])])].T]

    return _downsample_rows(np.vstack(likelihood.fold_dense(find_in_block)))


def _downsample_rows(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // MAX_NEW_CONSTRAINTS + 1]


def fit_firth(likelihood: Likelihood) -> OptimizationResult:
    """Maximize the log-likelihood plus half the log-determinant of the expected information."""

    def evaluate_penalized(parameters: np.ndarray) -> ObjectiveEvaluation:
        unpenalized = likelihood.evaluate_at(parameters)
        try:
            penalty = _compute_jeffreys_penalty(likelihood, parameters)
        except np.linalg.LinAlgError:
            return unpenalized._replace(value=-np.inf)
        return ObjectiveEvaluation(*merge_accumulators(unpenalized, penalty))

    result = likelihood.maximize_objective(
        likelihood.build_initial_parameters(), min_curvature=0, objective=evaluate_penalized
    )
    return result._replace(evaluation=likelihood.evaluate_at(result.parameters))


def _compute_jeffreys_penalty(
    likelihood: Likelihood, parameters: np.ndarray
) -> ObjectiveEvaluation:
    """Firth's penalty, with its gradient and curvature."""
    family = likelihood.frame.family
    is_exact = (
        likelihood.frame.case_count * likelihood.column_count**3 <= MAX_EXACT_CURVATURE_OPERATIONS
    )

    def compute_information(x: np.ndarray, y: np.ndarray, block: Block) -> np.ndarray:
        weight = family.compute_expected_information(
            compute_linear_predictor(parameters, BlockMatrix.from_dense(x), block)
        )[0]
        weighted_design = x * np.sqrt(weight * block[WEIGHT])
        return weighted_design @ weighted_design.T

    cholesky_factor = np.linalg.cholesky(likelihood.fold_dense(compute_information))
    whitening = np.linalg.inv(cholesky_factor)

    def compute_penalty_derivatives(x: np.ndarray, y: np.ndarray, block: Block) -> tuple:
        weight, slope, second_derivative = family.compute_expected_information(
            compute_linear_predictor(parameters, BlockMatrix.from_dense(x), block)
        )
        whitened = whitening @ x * np.sqrt(weight * block[WEIGHT])
        leverage = (whitened**2).sum(axis=0)
        # Without the third-order terms, the hat matrix is approximated as diagonal over rows.
        curvature = -leverage * (second_derivative + is_exact * slope**2) / 2
        third_order_terms = (
            np.array([whitened * row @ whitened.T for row in x * slope]) if is_exact else None
        )
        return x @ (leverage * slope / 2), x * curvature @ x.T, third_order_terms

    gradient, curvature, third_order_terms = likelihood.fold_dense(compute_penalty_derivatives)
    if is_exact:
        curvature += np.einsum("aij,bij->ab", third_order_terms, third_order_terms) / 2
    return ObjectiveEvaluation(np.log(cholesky_factor.diagonal()).sum(), gradient, curvature)
