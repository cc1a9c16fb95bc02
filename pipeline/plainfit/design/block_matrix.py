"""The design matrix of one block of rows, with large categories kept as integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True)
class CodedTerm:
    """A set of columns of which at most one is nonzero in each row."""

    codes: np.ndarray  # the index of that column, or the matrix's column count if there is none
    values: np.ndarray | None = None  # its value; None means 1

    def scale_rows(self, row_values: np.ndarray) -> np.ndarray:
        return row_values if self.values is None else row_values * self.values


@dataclass(frozen=True)
class BlockMatrix:
    """A matrix X of shape (columns, rows). A coded term costs about as much as one dense column.

    `dense` holds the columns at `dense_indices`, and every other column is in one coded term.
    Without coded terms, `dense` is X itself.
    """

    dense: np.ndarray
    dense_indices: np.ndarray
    coded_terms: tuple[CodedTerm, ...]
    column_count: int

    @staticmethod
    def from_dense(columns: np.ndarray) -> "BlockMatrix":
        return BlockMatrix(columns, np.arange(len(columns)), (), len(columns))

    @property
    def row_count(self) -> int:
        return self.dense.shape[1]

    def to_dense(self) -> np.ndarray:
        """Return X with every indicator column expanded. The result may share memory with self."""
        if not self.coded_terms:
            return self.dense
        columns = np.zeros((self.column_count + 1, self.row_count), self.dense.dtype)
        columns[self.dense_indices] = self.dense
        for term in self.coded_terms:
            columns[term.codes, np.arange(self.row_count)] = (
                1 if term.values is None else term.values
            )
        return columns[:-1]

    def select_columns(self, indices: Sequence[int]) -> "BlockMatrix":
        """Return the columns at the distinct `indices`, in that order."""
        if not self.coded_terms:
            return BlockMatrix.from_dense(self.dense[list(indices)])
        count = len(indices)
        new_indices = np.full(self.column_count + 1, count)
        new_indices[list(indices)] = range(count)
        dense_indices = new_indices[self.dense_indices]
        is_selected = dense_indices < count
        if np.count_nonzero(is_selected) == count:
            return BlockMatrix.from_dense(self.dense[np.argsort(dense_indices)[:count]])
        terms = tuple(CodedTerm(new_indices[term.codes], term.values) for term in self.coded_terms)
        return BlockMatrix(self.dense[is_selected], dense_indices[is_selected], terms, count)

    def multiply(self, coefficients: np.ndarray) -> np.ndarray:
        """Return `coefficients` @ X: shape (..., columns) to (..., rows)."""
        if not self.coded_terms:
            # `@` is several times slower than `dot` for a single column.
            return (
                np.dot(coefficients, self.dense)
                if self.column_count == 1
                else coefficients @ self.dense
            )
        product = coefficients[..., self.dense_indices] @ self.dense
        padded = np.concatenate([coefficients, np.zeros((*coefficients.shape[:-1], 1))], axis=-1)
        for term in self.coded_terms:
            product += term.scale_rows(padded.take(term.codes, axis=-1))
        return product

    def multiply_transposed(self, row_values: np.ndarray) -> np.ndarray:
        """Return `row_values` @ X': shape (..., rows) to (..., columns)."""
        if not self.coded_terms:
            return row_values @ self.dense.T
        product = self._sum_coded_columns(row_values)
        product[..., self.dense_indices] = row_values @ self.dense.T
        return product

    def compute_gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return X diag(`weights`) X'. The weights default to 1, and may be negative."""
        dense_gram = _compute_dense_gram(self.dense, weights)
        if not self.coded_terms:
            return dense_gram
        weights = np.ones(self.row_count) if weights is None else weights
        size = self.column_count + 1
        off_diagonal = np.zeros((size, size))
        off_diagonal[self.dense_indices, :-1] = self._sum_coded_columns(self.dense * weights)
        for first, second in combinations(self.coded_terms, 2):
            products = first.scale_rows(second.scale_rows(weights))
            np.add.at(off_diagonal.ravel(), first.codes * size + second.codes, products)
        gram = off_diagonal[:-1, :-1] + off_diagonal[:-1, :-1].T
        np.fill_diagonal(gram, self._sum_coded_squares(weights))
        gram[np.ix_(self.dense_indices, self.dense_indices)] = dense_gram
        return gram

    def compute_quadratic_form(self, factor: np.ndarray) -> np.ndarray:
        """Return x' F F' x for each row x, where F is `factor`, of shape (columns, any).

        The result is a sum of squares, since forming F F' would square the condition number.
        """
        if len(self.coded_terms) != 1:
            return _sum_squares(self.multiply(factor.T))
        (term,), (_, coordinates, remainder) = self.coded_terms, self._split_factor(factor)
        remainder_squares = np.append(_sum_squares(remainder.T), 0)[term.codes]
        return _sum_squares(coordinates) + term.scale_rows(term.scale_rows(remainder_squares))

    def compute_whitened_gram(self, factor: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return F' X diag(`weights`) X' F, without squaring the condition number of `factor`."""
        if len(self.coded_terms) != 1:
            return _compute_dense_gram(self.multiply(factor.T), weights)
        axes, coordinates, remainder = self._split_factor(factor)
        cross = axes @ (self._sum_coded_columns(coordinates * weights) @ remainder)
        return (
            axes @ _compute_dense_gram(coordinates, weights) @ axes.T
            + (cross + cross.T)
            + _compute_dense_gram(remainder.T, self._sum_coded_squares(weights))
        )

    def _split_factor(self, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (axes, coordinates, remainder), where F' X = axes @ coordinates + remainder' X.

        The few orthonormal `axes` span the dense columns' rows of F. So the remainder depends on
        the coded terms alone, and the two parts are orthogonal and cannot cancel.
        """
        axes = np.linalg.qr(factor[self.dense_indices].T)[0]
        projected = factor @ axes
        return axes, self.multiply(projected.T), factor - projected @ axes.T

    def _sum_coded_squares(self, weights: np.ndarray) -> np.ndarray:
        """Return the diagonal of the Gram matrix, with zeros for the dense columns."""
        sums = np.zeros(self.column_count + 1)
        for term in self.coded_terms:
            sums += np.bincount(term.codes, term.scale_rows(term.scale_rows(weights)), len(sums))
        return sums[:-1]

    def _sum_coded_columns(self, row_values: np.ndarray) -> np.ndarray:
        """Return `row_values` @ X', with zeros for the dense columns."""
        size = self.column_count + 1
        sums = np.zeros((*row_values.shape[:-1], size))
        for index in np.ndindex(row_values.shape[:-1]):
            for term in self.coded_terms:
                sums[index] += np.bincount(term.codes, term.scale_rows(row_values[index]), size)
        return sums[..., :-1]


def _compute_dense_gram(columns: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    if weights is not None:
        if weights.min(initial=0) < 0:
            return columns @ (columns * weights).T
        # BLAS computes a product with its own transpose in half the operations.
        columns = columns * np.sqrt(weights)
    return columns @ columns.T


def _sum_squares(columns: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", columns, columns)
