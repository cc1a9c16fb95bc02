"""Design matrix columns on centered and scaled variables, and transforms to other units."""

from dataclasses import dataclass, replace
from itertools import product
from math import comb

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.core.terms import Factor, Formula, Term, format_term_name
from plainfit.design.basis import Basis, Shifts
from plainfit.design.block_matrix import BlockMatrix


@dataclass(frozen=True)
class DesignMatrix:
    """The columns of one shape. The intercept, if any, is the empty term at index 0."""

    formula: Formula
    columns: tuple[Term, ...]
    basis: Basis

    def build_matrix(self, block: Block, dtype: type = np.float64) -> BlockMatrix:
        return self.basis.build_matrix(self.columns, block.columns, len(block), dtype=dtype)

    @lazy_property
    def names(self) -> list[str]:
        return [format_term_name(column) for column in self.columns]

    @lazy_property
    def base_factors(self) -> list[Factor]:
        """The distinct numeric variables and functions of variables that the columns contain."""
        factors = (factor for column in self.columns for factor in column)
        return list(dict.fromkeys(factor.base for factor in factors if factor.level is None))

    @lazy_property
    def columns_by_variable(self) -> dict[str, list[int]]:
        """The indices of the columns that contain each predictor."""
        indices: dict[str, list[int]] = {name: [] for name in self.formula.predictors}
        for position, column in enumerate(self.columns):
            for factor in column:
                indices[factor.variable].append(position)
        return indices

    @lazy_property
    def columns_by_level(self) -> dict[tuple[str, str | None], list[int]]:
        """The indices of the columns that contain each (variable, level) pair."""
        indices: dict[tuple[str, str | None], list[int]] = {}
        for position, column in enumerate(self.columns):
            for factor in column:
                indices.setdefault((factor.variable, factor.level), []).append(position)
        return indices

    @lazy_property
    def _column_indices(self) -> dict[frozenset[Factor], int]:
        return {frozenset(column): i for i, column in enumerate(self.columns)}

    def can_shift(self, base: Factor) -> bool:
        """Whether centering `base` leaves the column space unchanged."""
        return all(
            self._expand_product(_replace_power(column, factor, factor.power - 1)) is not None
            for column in (self.columns[i] for i in self.columns_by_variable.get(base.variable, ()))
            for factor in column
            if factor.base == base
        )

    def compute_unit_transform(self, target: Shifts) -> np.ndarray:
        """Return T such that T @ b are the coefficients of (variable - center) / scale."""
        return self._compute_substitution_matrix(self.basis.shifts, target)

    @lazy_property
    def raw_column_transform(self) -> np.ndarray:
        """The matrix E such that the unshifted columns equal the fitted columns times E."""
        return self._compute_substitution_matrix({}, self.basis.shifts).astype(float)

    def _compute_substitution_matrix(self, old: Shifts, new: Shifts) -> np.ndarray:
        """Expand each column of the `old` variables in the columns of the `new` ones."""
        matrix = np.zeros((len(self.columns),) * 2, np.longdouble)
        for j, column in enumerate(self.columns):
            numeric = [factor for factor in column if factor.level is None]
            affine_maps = [
                _compute_affine_map(old.get(f.base, (0, 1)), new.get(f.base, (0, 1)))
                for f in numeric
            ]
            power_ranges = [
                range(factor.power + 1) if offset else [factor.power]
                for factor, (_, offset) in zip(numeric, affine_maps, strict=True)
            ]
            for powers in product(*power_ranges):
                weight, reduced_column = np.longdouble(1), column
                for factor, (slope, offset), power in zip(
                    numeric, affine_maps, powers, strict=True
                ):
                    weight *= comb(factor.power, power) * slope**power
                    weight *= offset ** (factor.power - power)
                    reduced_column = _replace_power(reduced_column, factor, power)
                for i, count in (self._expand_product(reduced_column) or {}).items():
                    matrix[i, j] += count * weight
        return matrix

    def _expand_product(
        self, column: Term, rewritten: frozenset[str] = frozenset()
    ) -> dict[int, int] | None:
        """Return `column` as multipliers by design column index, or None if it is not spanned."""
        if (position := self._column_indices.get(frozenset(column))) is not None:
            return {position: 1}
        # A variable's indicators sum to 1, which yields an omitted level or the lower-order term.
        for name in self.basis.levels.keys() - rewritten:
            other_factors = tuple(factor for factor in column if factor.variable != name)
            level_factors = [Factor(name, level=level) for level in self.basis.levels[name]]
            if other_factors == column:
                signed_terms = [((*other_factors, factor), 1) for factor in level_factors]
                if frozenset(signed_terms[0][0]) not in self._column_indices:
                    continue
            else:
                signed_terms = [
                    (other_factors, 1),
                    *(((*other_factors, f), -1) for f in level_factors if f not in column),
                ]
            if (total := self._sum_expansions(signed_terms, rewritten | {name})) is not None:
                return total
        return None

    def _sum_expansions(
        self, signed_terms: list[tuple[Term, int]], rewritten: frozenset[str]
    ) -> dict[int, int] | None:
        total: dict[int, int] = {}
        for term, sign in signed_terms:
            if (expansion := self._expand_product(term, rewritten)) is None:
                return None
            for position, count in expansion.items():
                total[position] = total.get(position, 0) + sign * count
        return total


def _compute_affine_map(
    old: tuple[float, float], new: tuple[float, float]
) -> tuple[np.longdouble, np.longdouble]:
    """Return (slope, offset) such that the `old` variable is slope × the `new` one + offset."""
    return np.longdouble(new[1]) / old[1], (np.longdouble(new[0]) - old[0]) / old[1]


def _replace_power(column: Term, factor: Factor, power: int) -> Term:
    other_factors = tuple(other for other in column if other != factor)
    return (*other_factors, replace(factor, power=power)) if power else other_factors


def list_interacting_variables(design: DesignMatrix, variable: str) -> list[str]:
    """Return the variables that occur in an interaction with `variable`."""
    columns = (design.columns[i] for i in design.columns_by_variable[variable])
    other_variables = {factor.variable for column in columns for factor in column} - {variable}
    return [name for name in design.columns_by_variable if name in other_variables]
