"""Builds design matrices from formulas: their columns, and each variable's center and scale."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.core.terms import Factor, Formula, Term
from plainfit.design.basis import Basis
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.model_frame import ModelFrame
from plainfit.design.problem_codes import ModelProblem, SizeClause
from plainfit.design.transforms.protocols import State, load_transform
from plainfit.design.variable_profile import VariableProfile

SHIFT_SAMPLE_ROWS = 1_000
MAX_COLUMNS = 2_000


def expand_term_levels(
    formula: Formula, profiles: Mapping[str, VariableProfile]
) -> list[list[list[Factor]]]:
    """Return each factor's columns by term, omitting reference levels that are already spanned."""
    previous_terms: list[frozenset[Factor]] = [frozenset()] if formula.intercept else []

    def is_spanned(other_factors: frozenset[Factor]) -> bool:
        return any(
            other_factors <= term
            and all(profiles[f.variable].is_categorical for f in term - other_factors)
            for term in previous_terms
        )

    def expand_factor(factor: Factor, term: Term) -> list[Factor]:
        profile = profiles[factor.variable]
        if factor.call:
            count = load_transform(factor.call.function).count_columns(factor.call.arguments)
            return [replace(factor, component=index) for index in range(count)]
        if not profile.is_categorical:
            return [factor]
        omitted_index = profile.reference_index if is_spanned(frozenset(term) - {factor}) else None
        return [
            replace(factor, level=n) for i, n in enumerate(profile.levels) if i != omitted_index
        ]

    expanded_terms = []
    for term in formula.terms:
        expanded_terms.append([expand_factor(factor, term) for factor in term])
        previous_terms.append(frozenset(term))
    return expanded_terms


def find_size_problem(frame: ModelFrame, formula: Formula) -> CodedMessage | None:
    """Return the reason if `formula` exceeds MAX_COLUMNS or the case count, else None."""
    terms = expand_term_levels(formula, frame.predictors)
    coefficient_count = formula.intercept + sum(prod(map(len, term)) for term in terms)
    if frame.family.outcome in ("ordered", "unordered"):
        extra_level_count = len(frame.level_weights) - 2
        coefficient_count = (
            coefficient_count + extra_level_count
            if frame.family.outcome == "ordered"
            else coefficient_count * (extra_level_count + 1)
        )
    if coefficient_count > MAX_COLUMNS:
        return SizeClause.EXCEEDS_COLUMN_LIMIT(count=coefficient_count, limit=MAX_COLUMNS)
    row_count, max_cells = (
        frame.column_statistics.usable_row_count,
        frame.family.capabilities.max_cells,
    )
    if max_cells and row_count * coefficient_count > max_cells:
        return SizeClause.EXCEEDS_CELL_LIMIT(
            count=coefficient_count,
            row_count=row_count,
            family=frame.family_name,
            limit=max_cells // row_count,
        )
    if coefficient_count >= frame.case_count:
        return SizeClause.EXCEEDS_ROW_COUNT(count=coefficient_count, row_count=frame.case_count)
    return None


def check_size(frame: ModelFrame) -> None:
    row_count, max_rows = (
        frame.column_statistics.usable_row_count,
        frame.family.capabilities.max_rows,
    )
    if max_rows and row_count > max_rows:
        raise frame.spec.build_error(
            ModelProblem.TOO_MANY_ROWS(family=frame.family_name, limit=max_rows, count=row_count),
            "family",
        )
    if problem := find_size_problem(frame, frame.spec.formula):
        raise frame.spec.build_error(ModelProblem.MODEL_TOO_LARGE(clause=problem))


def build_design_matrices(formulas: Iterable[Formula], frame: ModelFrame) -> list[DesignMatrix]:
    """Return designs with one shared basis. A variable is centered only if no model changes."""
    profiles = frame.predictors
    levels = {name: profile.levels for name, profile in profiles.items() if profile.is_categorical}
    designs = []
    for formula in formulas:
        columns = [
            column for term in expand_term_levels(formula, profiles) for column in product(*term)
        ]
        intercept = ((),) * formula.intercept
        designs.append(DesignMatrix(formula, intercept + tuple(columns), Basis(levels, {})))
    bases = {base for design in designs for base in design.base_factors}
    states = {base: _learn_state(frame, base) for base in bases}
    shifts = {
        base: _compute_shift(
            frame, base, states[base], can_center=all(design.can_shift(base) for design in designs)
        )
        for base in bases
    }
    basis = Basis(levels, shifts, states)
    return [replace(design, basis=basis) for design in designs]


def _learn_state(frame: ModelFrame, base: Factor) -> State:
    """Return the state of `base.call`. Raise if it is undefined at the variable's extremes."""
    if not base.call:
        return ()
    transform = load_transform(base.call.function)
    values, minimum = frame.subsample[base.variable], transform.min_distinct_values
    if len(np.unique(values)) < minimum:
        raise frame.spec.build_error(
            ModelProblem.TOO_FEW_DISTINCT_VALUES(
                call=base.call.name, variable=base.variable, minimum=minimum
            )
        )
    state = transform.learn_state(values, base.call.arguments)
    moments = frame.column_statistics.moments[base.variable]
    extremes = np.array([moments.minimum, moments.maximum])
    with np.errstate(all="ignore"):
        transform(*state).apply_in_place(extremes, base.component)
    if not np.isfinite(extremes).all():
        raise frame.spec.build_error(
            ModelProblem.UNDEFINED_TRANSFORM(call=base.call.name, variable=base.variable)
        )
    return state


def _compute_shift(
    frame: ModelFrame, base: Factor, state: State, can_center: bool
) -> tuple[float, float]:
    """Return a median-based center and scale for `base`.

    With the mean, one extreme outlier would make the other shifted values nearly equal.
    """
    values = frame.subsample[base.variable]
    values = values[:: len(values) // SHIFT_SAMPLE_ROWS + 1].astype(float)
    if base.function:
        load_transform(base.function)(*state).apply_in_place(values, base.component)
    if base.call:
        sd, value_range = float(values.std()), float(np.ptp(values))
    else:
        statistics = frame.predictors[base.variable].summary_statistics[base.log]
        sd, value_range = statistics.sd, statistics.high - statistics.low
    center = _compute_upper_median(values) if can_center else 0.0
    distances = np.abs(values[values != center] - center)
    typical_distance = _compute_upper_median(distances) if len(distances) else value_range
    if not (typical_distance and sd) and can_center:
        return center, 1.0
    # A power-of-two scale and a center with few significant bits keep the shifted values exact.
    scale = 2.0 ** round(np.log2(max(typical_distance, sd * 2.0**-40) or 1))
    return round(center / scale * 16) / 16 * scale, scale


def _compute_upper_median(values: np.ndarray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
