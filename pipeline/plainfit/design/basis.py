"""Evaluates design columns on rows, with the levels and transform states learned in training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.terms import Factor, Term
from plainfit.design.block_matrix import BlockMatrix, CodedTerm
from plainfit.design.transforms.elementary import Power, Scaling
from plainfit.design.transforms.protocols import State, Transform, load_transform
from plainfit.results.variables import Variable
from plainfit.results.variants import StoredFit

Shifts = Mapping[Factor, tuple[float, float]]  # a base factor to (center, scale)
Values = Mapping[str, np.ndarray | float]
# A term with fewer indicator columns than this is faster as dense columns than as codes.
MIN_CODED_COLUMNS = 32


@dataclass(frozen=True)
class Basis:
    """A numeric factor is its function, if it has one, then its scaling, and then its power.

    A categorical variable's values are indices into `levels`. A negative index matches no level.
    """

    levels: Mapping[str, Sequence[str]]
    shifts: Shifts
    states: Mapping[Factor, State] = field(default_factory=dict)  # of the base factors' functions

    @staticmethod
    def from_stored(fit: StoredFit, variables: Iterable[Variable]) -> "Basis":
        return Basis(
            {v.name: [level.name for level in v.levels] for v in variables if not v.distribution},
            {scaling.factor: (scaling.center, scaling.scale) for scaling in fit.scalings},
            {scaling.factor: scaling.state for scaling in fit.scalings},
        )

    @lazy_property
    def _level_indices(self) -> dict[tuple[str, str | None], int]:
        return {(n, level): i for n, names in self.levels.items() for i, level in enumerate(names)}

    def build_matrix(
        self,
        columns: Sequence[Term],
        values: Values,
        row_count: int,
        derivative_variable: str | None = None,
        dtype: type = np.float64,
        extra_columns: Sequence[np.ndarray] = (),
    ) -> BlockMatrix:
        """Return `columns`, followed by `extra_columns`. A scalar in `values` applies to all rows.

        With `derivative_variable`, which every column must contain, return the derivatives in it.
        """
        column_count = len(columns) + len(extra_columns)
        coded_groups = _group_coded_columns(columns)
        is_dense = np.ones(column_count, bool)
        coded_terms = []
        for indices in coded_groups:
            is_dense[indices] = False
            row_values: np.ndarray | None = None
            if numeric := tuple(f for f in columns[indices[0]] if f.level is None):
                row_values = np.empty(row_count, dtype)
                self._fill_product(numeric, values, row_values, derivative_variable)
            codes = self._encode_rows(columns, indices, values, column_count)
            coded_terms.append(CodedTerm(np.broadcast_to(codes, row_count), row_values))
        dense_indices = is_dense.nonzero()[0]
        dense: np.ndarray = np.empty((len(dense_indices), row_count), dtype)
        dense_columns = [c for c, keep in zip(columns, is_dense.tolist(), strict=False) if keep]
        self._fill_dense(dense_columns, values, dense, derivative_variable)
        for row, extra_column in zip(dense[len(dense_columns) :], extra_columns, strict=True):
            row[:] = extra_column
        return BlockMatrix(dense, dense_indices, tuple(coded_terms), column_count)

    def _encode_rows(
        self, columns: Sequence[Term], indices: list[int], values: Values, column_count: int
    ) -> np.ndarray:
        """Return the one of `indices` whose levels each row has, or else `column_count`."""
        names = [factor.variable for factor in columns[indices[0]] if factor.level is not None]
        # The last position on each axis is for negative level indices.
        lookup = np.full([len(self.levels[name]) + 1 for name in names], column_count)
        for index in indices:
            indicators = (factor for factor in columns[index] if factor.level is not None)
            lookup[tuple(self._level_indices[f.variable, f.level] for f in indicators)] = index
        return lookup[tuple(np.maximum(values[name], -1).astype(np.intp) for name in names)]

    def _fill_dense(
        self, columns: list[Term], values: Values, dense: np.ndarray, variable: str | None
    ) -> None:
        # Threads contend for the GIL at each NumPy call, so adjacent similar columns are batched.
        end = 0
        for batch_key, group in groupby(columns, _get_batch_key):
            batch = list(group)
            rows, end = dense[end : end + len(batch)], end + len(batch)
            if batch_key and variable is None:
                self._fill_factors([column[0] for column in batch], values, rows)
                continue
            for row, column in zip(rows, batch, strict=True):
                self._fill_product(column, values, row, variable)

    def _fill_product(
        self, column: Term, values: Values, row: np.ndarray, derivative_variable: str | None
    ) -> None:
        row[:] = 1
        for factor in column:
            factor_values = np.empty((1, len(row)), row.dtype)
            if factor.variable == derivative_variable:
                factor_values[:] = values[factor.variable]
                for transform in self._list_transforms([factor]):
                    row *= transform.compute_derivatives(factor_values, factor.component)[0]
                    transform.apply_in_place(factor_values, factor.component)
            else:
                self._fill_factors([factor], values, factor_values)
                row *= factor_values[0]

    def _fill_factors(self, factors: list[Factor], values: Values, rows: np.ndarray) -> None:
        """Write `factors`, which have one batch key, to `rows`."""
        first = factors[0]
        if first.level is not None:
            codes = [[self._level_indices[first.variable, factor.level]] for factor in factors]
            rows[:] = np.equal(values[first.variable], np.array(codes, np.int32))
            return
        for row, factor in zip(rows, factors, strict=True):
            row[:] = values[factor.variable]
        for transform in self._list_transforms(factors):
            transform.apply_in_place(rows, first.component)

    def _list_transforms(self, factors: list[Factor]) -> list[Transform]:
        first = factors[0]
        centers, scales = np.array([self.shifts[factor.base] for factor in factors]).T
        transforms: list[Transform] = [Scaling(centers, scales)]
        if first.function:
            transforms.insert(0, load_transform(first.function)(*self.states.get(first.base, ())))
        return [*transforms, Power(first.power)] if first.power > 1 else transforms


def count_stored_columns(columns: Sequence[Term]) -> int:
    """Return the number of arrays that a matrix of `columns` stores, to size slices of rows."""
    return len(columns) - sum(len(indices) - 2 for indices in _group_coded_columns(columns))


def _group_coded_columns(columns: Sequence[Term]) -> list[list[int]]:
    """Return the indices of each large set of `columns` that differ in their levels alone."""
    if len(columns) < MIN_CODED_COLUMNS:
        return []
    groups: dict[tuple, list[int]] = {}
    for index, column in enumerate(columns):
        if any(factor.level is not None for factor in column):
            key = tuple(factor if factor.level is None else factor.variable for factor in column)
            groups.setdefault(key, []).append(index)
    return [indices for indices in groups.values() if len(indices) >= MIN_CODED_COLUMNS]


def _get_batch_key(column: Term) -> tuple | None:
    """Return a key shared by one variable's levels, or by factors with equal `log` and `power`."""
    if len(column) != 1 or column[0].call:
        return None
    (factor,) = column
    return (factor.log, factor.power) if factor.level is None else (factor.variable,)
