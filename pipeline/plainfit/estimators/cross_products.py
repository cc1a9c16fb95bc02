"""The weighted cross-products of a design's columns and responses, whatever the estimator."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plainfit.design.design_matrix import DesignMatrix
from plainfit.estimators.solvers.qr_factorization import QRFactorization, solve_least_squares


class Regression(NamedTuple):
    coefficients: np.ndarray
    covariance_factor: np.ndarray  # F, where F @ F' is the inverse of X'X
    rss: float
    rank: int


@dataclass(frozen=True)
class CrossProducts:
    """A factor has the inner products of the data's columns, in far fewer rows."""

    _factorization: QRFactorization
    _design: DesignMatrix

    @property
    def centered_columns(self) -> np.ndarray:
        """A factor of the mean-centered design columns."""
        return self._factorization.get_design_columns(self._design)[1:]

    @property
    def centered_response(self) -> np.ndarray:
        """The mean-centered outcome, in the coordinates of `centered_columns`."""
        return self._factorization.get_response_column(self._design)[1:]

    @property
    def column_means(self) -> np.ndarray:
        return self._factorization.get_design_columns(self._design)[0] / self._factorization.r[0, 0]

    @property
    def outcome_center(self) -> float:
        """The constant that was subtracted from the response."""
        return self._factorization.columns.get_outcome_center(self._design.formula.outcome)

    @property
    def outcome_sd(self) -> float:
        """The SD of the outcome, after any log and any fixed-effect demeaning."""
        case_count = self._factorization.columns.frame.case_count
        return float(np.linalg.norm(self.centered_response) / np.sqrt(case_count - 1))

    def regress_on_columns(self, columns: list[int], view_index: int = 0) -> Regression:
        """Regress the response on an intercept and the design `columns`."""
        r, column_set = self._factorization.r, self._factorization.columns
        x = r[:, column_set.get_term_indices([(), *(self._design.columns[i] for i in columns)])]
        y = r[:, column_set.get_response_index(self._design, view_index)]
        solution = solve_least_squares(x, y, 1e-10 * np.linalg.norm(x, axis=0))
        return Regression(
            solution.coefficients,
            solution.covariance_factor,
            solution.rss,
            len(solution.kept_indices),
        )
