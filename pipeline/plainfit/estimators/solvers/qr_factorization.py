"""One QR factorization of the columns of all shapes, and least squares on its R factor."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy

from plainfit.core.accumulators import TriangularFactor, compute_triangular_factor
from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.core.terms import Factor, Term
from plainfit.design.basis import count_stored_columns
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.model_frame import OFFSET, WEIGHT, ModelFrame
from plainfit.estimators.linear_predictor import get_outcome_values

ALIAS_TOLERANCE = 1e-10
# Cross-products square the condition number. Up to this limit, 12 significant digits remain.
CROSS_PRODUCT_CONDITION = 100
CROSS_PRODUCT_ROWS = 5_000
EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class ColumnSet:
    """The constant, the union of the columns of `designs`, and then the responses.

    A least-squares response is the centered outcome or its log. Other families have one response
    per outcome view, divided by the exposure if there is one.
    """

    frame: ModelFrame
    designs: Sequence[DesignMatrix]
    terms: tuple[Term, ...]
    outcomes: tuple[Factor, ...]

    @staticmethod
    def from_designs(frame: ModelFrame, designs: Sequence[DesignMatrix]) -> "ColumnSet":
        terms = dict.fromkeys([(), *(column for design in designs for column in design.columns)])
        outcomes = dict.fromkeys(design.formula.outcome for design in designs)
        return ColumnSet(frame, designs, tuple(terms), tuple(outcomes))

    @lazy_property
    def _term_indices(self) -> dict[Term, int]:
        return {term: i for i, term in enumerate(self.terms)}

    def get_term_indices(self, terms: Sequence[Term]) -> list[int]:
        return [self._term_indices[term] for term in terms]

    def get_response_index(self, design: DesignMatrix, view_index: int = 0) -> int:
        return len(self.terms) + self.outcomes.index(design.formula.outcome) + view_index

    def get_outcome_center(self, outcome: Factor) -> float:
        is_centered = self.frame.family.capabilities.has_identity_link and not outcome.box_cox
        return self.frame.outcome.summary_statistics[outcome.log].mean if is_centered else 0.0

    def build_matrix(self, block: Block, extra_columns: Sequence[np.ndarray] = ()) -> BlockMatrix:
        return self.designs[0].basis.build_matrix(
            self.terms, block.columns, len(block), extra_columns=extra_columns
        )

    def build_with_responses(self, block: Block) -> BlockMatrix:
        outcome_views = self.frame.family.build_outcome_views(self.frame.level_weights)
        responses = [
            outcome_view.compute_observed_values(get_outcome_values(outcome, block))
            - self.get_outcome_center(outcome)
            for outcome in self.outcomes
            for outcome_view in outcome_views
        ]
        if OFFSET in block.columns:
            responses = [response * np.exp(-block[OFFSET]) for response in responses]
        return self.build_matrix(block, responses)


@dataclass(frozen=True)
class QRFactorization:
    """`r` has the constant first, so its other rows are the factor of the centered columns."""

    columns: ColumnSet
    r: np.ndarray

    def get_response_column(self, design: DesignMatrix, view_index: int = 0) -> np.ndarray:
        """Return a response's column of `r`, uncentered if `design` has no intercept."""
        column = self.r[:, self.columns.get_response_index(design, view_index)]
        if design.formula.intercept:
            return column
        return column + self.columns.get_outcome_center(design.formula.outcome) * self.r[:, 0]

    def get_design_columns(self, design: DesignMatrix) -> np.ndarray:
        return self.r[:, self.columns.get_term_indices(design.columns)]


def factorize_columns(
    columns: ColumnSet, transform: Callable[[np.ndarray, Block], np.ndarray] | None = None
) -> QRFactorization:
    """Compute R. Large data tries Cholesky first, several times faster than Householder QR."""
    frame, is_weighted = columns.frame, bool(columns.frame.spec.multiplier_columns)

    def build_matrix(block: Block) -> BlockMatrix:
        matrix = columns.build_with_responses(block)
        return BlockMatrix.from_dense(transform(matrix.to_dense(), block)) if transform else matrix

    def compute_gram(block: Block) -> np.ndarray:
        return build_matrix(block).compute_gram(block[WEIGHT] if is_weighted else None)

    def factorize_block(block: Block) -> TriangularFactor:
        x = build_matrix(block).to_dense()
        x = x * np.sqrt(block[WEIGHT]) if is_weighted else x
        return TriangularFactor(compute_triangular_factor(x.T))

    stored_count = len(columns.terms) if transform else count_stored_columns(columns.terms)
    if frame.case_count > CROSS_PRODUCT_ROWS:
        with suppress(np.linalg.LinAlgError):
            cholesky_factorization = QRFactorization(
                columns, np.linalg.cholesky(frame.fold_blocks(compute_gram, stored_count)).T
            )
            if all(
                _is_well_conditioned(cholesky_factorization, design) for design in columns.designs
            ):
                return cholesky_factorization
    return QRFactorization(columns, frame.fold_blocks(factorize_block, len(columns.terms)).r)


def _is_well_conditioned(factorization: QRFactorization, design: DesignMatrix) -> bool:
    augmented = np.column_stack(
        [factorization.get_design_columns(design), factorization.get_response_column(design)]
    )
    return bool(
        np.linalg.cond(augmented / np.linalg.norm(augmented, axis=0)) <= CROSS_PRODUCT_CONDITION
    )


@dataclass(frozen=True)
class LeastSquaresSolution:
    """A least-squares solution. Columns that depend linearly on earlier ones have coefficient 0."""

    kept_indices: list[int]
    r: np.ndarray  # of the kept columns
    coefficients: np.ndarray
    rss: float
    aliases: dict[int, np.ndarray]  # a null-space vector for each dropped column

    @lazy_property
    def covariance_factor(self) -> np.ndarray:
        """The matrix F such that F @ F' is the inverse of X'X."""
        inverse = np.zeros((len(self.coefficients), len(self.kept_indices)))
        inverse[self.kept_indices] = scipy.linalg.solve_triangular(
            self.r, np.eye(len(self.kept_indices)), check_finite=False
        )
        return inverse

    @lazy_property
    def condition(self) -> float:
        """The estimated condition number of the kept columns, scaled to unit norm."""
        return 1 / scipy.linalg.lapack.dtrcon(self.r / np.linalg.norm(self.r, axis=0))[0]


def compute_alias_thresholds(
    design: DesignMatrix, x: np.ndarray, tolerance: float = ALIAS_TOLERANCE
) -> np.ndarray:
    """Return each column's residual norm below which it is aliased, given input rounding error."""
    shifts = design.basis.shifts
    rounding = [
        sum(abs(shifts[f.base][0]) / shifts[f.base][1] for f in column if f.level is None)
        for column in design.columns
    ]
    return np.linalg.norm(x, axis=0) * (tolerance + 8 * EPSILON * np.array(rounding))


def solve_least_squares(
    x: np.ndarray, y: np.ndarray, thresholds: np.ndarray
) -> LeastSquaresSolution:
    """`x` and `y` are columns of an R factor. `thresholds` are the columns' alias thresholds."""
    kept_indices = np.flatnonzero(np.linalg.norm(x, axis=0) > thresholds).tolist()
    r = compute_triangular_factor(np.column_stack([x[:, kept_indices], y]))
    while len(
        aliased_indices := np.flatnonzero(np.abs(r.diagonal()[:-1]) <= thresholds[kept_indices])
    ):
        index = aliased_indices[0]
        del kept_indices[index]
        r = np.delete(r, index, axis=1)
        r[index:-1, index:] = compute_triangular_factor(r[index:, index:])
        r = r[:-1]
    coefficients = np.zeros(x.shape[1])
    coefficients[kept_indices] = scipy.linalg.solve_triangular(
        r[:-1, :-1], r[:-1, -1], check_finite=False
    )
    return LeastSquaresSolution(
        kept_indices,
        r[:-1, :-1],
        coefficients,
        float(r[-1, -1] ** 2),
        _find_aliases(x, kept_indices, thresholds),
    )


def _find_aliases(
    x: np.ndarray, kept_indices: list[int], thresholds: np.ndarray
) -> dict[int, np.ndarray]:
    dropped_indices = sorted(set(range(x.shape[1])) - set(kept_indices))
    if not dropped_indices:
        return {}
    weights = np.zeros((len(dropped_indices), x.shape[1]))
    triangular_factor = compute_triangular_factor(x[:, kept_indices + dropped_indices])[
        : len(kept_indices)
    ]
    weights[:, kept_indices] = -scipy.linalg.solve_triangular(
        triangular_factor[:, : len(kept_indices)], triangular_factor[:, len(kept_indices) :]
    ).T
    # Zero the weights whose contribution is only rounding error.
    weights[
        np.abs(weights) * np.linalg.norm(x, axis=0) < 10 * thresholds[dropped_indices, None]
    ] = 0
    weights[range(len(dropped_indices)), dropped_indices] = 1
    return dict(zip(dropped_indices, weights, strict=True))


def solve_design(factorization: QRFactorization, design: DesignMatrix) -> LeastSquaresSolution:
    x = factorization.get_design_columns(design)
    return solve_least_squares(
        x, factorization.get_response_column(design), compute_alias_thresholds(design, x)
    )
