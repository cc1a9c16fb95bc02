"""Effects of a nonlinear predictor: its slope at three points, and its turning point."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.analysis.variables import choose_step_start, round_within
from plainfit.estimators.hypothesis_tests import compute_conservative_p
from plainfit.results.variable_effects import TurningPoint, VariableEffect
from plainfit.results.variables import Variable

GRID_SIZE = 41


def add_curve(
    effect: VariableEffect, estimator: ContrastEstimator, variable: Variable
) -> VariableEffect:
    """Curvature that a shape adds to the formula is reported only if it is significant."""
    fit, name, distribution = estimator.fit, variable.name, variable.summary_statistics
    assert variable.step is not None and variable.start is not None
    curvature_columns = [
        i
        for i in fit.design.columns_by_variable[name]
        if any(f.variable == name and f.adds_curvature for f in fit.design.columns[i])
    ]
    is_curvature_clear = (
        not fit.get_parameter_indices(curvature_columns)
        or compute_conservative_p(fit, curvature_columns) < 1 - estimator.confidence
    )
    specified_factors = (f for term in fit.frame.spec.formula.terms for f in term)
    is_specified = any(f.variable == name and f.is_transformed for f in specified_factors)
    if not (is_curvature_clear or is_specified):
        return effect
    is_integer, step = fit.frame.predictors[name].is_integer, variable.step
    low, high = (
        choose_step_start(distribution, point, step, is_integer)
        for point in (distribution.low, distribution.high - step)
    )
    # Omit a start close to `variable.start`, whose contrast would be redundant.
    distinct_starts = [
        point for point in (low, high) if abs(point - variable.start) > (high - low) / 5
    ]
    starts = sorted({variable.start, *distinct_starts})
    effect = replace(
        effect,
        proportional=False,
        step=estimator.estimate_contrast(name, variable.start, variable.start + step),
        local_steps=tuple(
            estimator.estimate_contrast(name, start, start + step) for start in starts
        ),
        curvature_clear=is_curvature_clear,
    )
    return _add_turns(effect, estimator, variable) if is_curvature_clear else effect


def _add_turns(
    effect: VariableEffect, estimator: ContrastEstimator, variable: Variable
) -> VariableEffect:
    """Search the range that leaves enough rows on both sides for changes of direction."""
    fit, name = estimator.fit, variable.name
    values = np.sort(fit.frame.subsample[name])
    tail_count = max(int(thresholds.TURN_SHARE * len(values)), thresholds.TURN_ROWS)
    if 2 * tail_count >= len(values) or values[tail_count] >= values[-tail_count - 1]:
        return effect
    grid = np.linspace(values[tail_count - 1], values[-tail_count], GRID_SIZE)
    margins = estimator.predict_margins(((name, float(x)),) for x in grid)
    predictions = np.array(
        [
            m.column_means @ fit.coefficients[0] if fit.linear_predictor_count == 1 else m.value
            for m in margins
        ]
    )
    increments = np.diff(predictions)
    # The grid indices that bound each monotonic section.
    bounds = [0, *(np.flatnonzero(np.diff(increments > 0)) + 1), GRID_SIZE - 1]
    min_change = thresholds.MIN_TURN_RATIO * np.ptp(predictions)

    def get_direction(start: int, end: int) -> int:
        contrast = estimator.estimate_contrast(name, float(grid[start]), float(grid[end]))
        return contrast.direction if abs(predictions[end] - predictions[start]) > min_change else 0

    if len(bounds) > 3:
        sections = [(end, d) for start, end in pairwise(bounds) if (d := get_direction(start, end))]
        turns = [end for (end, first), (_, second) in pairwise(sections) if first != second]
        if len(turns) != 1:
            return replace(effect, has_several_turns=len(turns) > 1)
        bounds = [0, *turns, GRID_SIZE - 1]
    if len(bounds) < 3:
        return effect
    turn = _build_turning_point(estimator, variable, grid, increments, bounds[1] - 1)
    return replace(effect, turning_point=turn)


def _build_turning_point(
    estimator: ContrastEstimator,
    variable: Variable,
    grid: np.ndarray,
    increments: np.ndarray,
    i: int,
) -> TurningPoint | None:
    """Return the turn between `increments[i]` and the next, if either side is significant."""
    fit, name, distribution = estimator.fit, variable.name, variable.summary_statistics
    low, high = grid[0], grid[-1]
    # The vertex of the parabola through the three nearest grid points.
    vertex = grid[i] + (0.5 + increments[i] / (increments[i] - increments[i + 1])) * (
        grid[1] - grid[0]
    )
    is_integer, usual_range = (
        fit.frame.predictors[name].is_integer,
        distribution.high - distribution.low,
    )
    turning_point = round_within(vertex, usual_range / 15, low, high, is_integer)
    # Each side ends at `low` or `high` of the distribution, or beyond if the vertex is near it.
    first = (
        distribution.low
        if distribution.low < turning_point - usual_range / 10
        else round_within(low, usual_range / 15, distribution.minimum, turning_point, is_integer)
    )
    last = (
        distribution.high
        if distribution.high > turning_point + usual_range / 10
        else round_within(high, usual_range / 15, turning_point, distribution.maximum, is_integer)
    )
    if not first < turning_point < last:
        return None
    before_turn, after_turn = (
        estimator.estimate_contrast(name, first, turning_point),
        estimator.estimate_contrast(name, turning_point, last),
    )
    # A parabola has a vertex even if the data only flattens, so a small side counts as flat.
    min_change = thresholds.MIN_TURN_RATIO * max(
        abs(side.difference.estimate) for side in (before_turn, after_turn)
    )
    before_turn, after_turn = (
        replace(side, verdict="same") if abs(side.difference.estimate) < min_change else side
        for side in (before_turn, after_turn)
    )
    if not (before_turn.clear or after_turn.clear):
        return None
    return TurningPoint(
        location=turning_point,
        peak=bool(increments[i] > 0),
        left_contrast=before_turn,
        right_contrast=after_turn,
    )
