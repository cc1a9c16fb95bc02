"""The sampling variance of each variable's mean and coefficients under dependence."""

import numpy as np

from plainfit.analysis.drift.dependence import CLEAR_DESIGN_EFFECT, estimate_mean_design_effect
from plainfit.analysis.drift.prediction import StoredPredictor
from plainfit.analysis.drift.row_layout import RowLayout, encode_densely
from plainfit.design.frequencies import WEIGHT
from plainfit.design.model_frame import ModelFrame
from plainfit.design.variable_profile import VariableProfile
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.results.standard_errors import StandardErrorSpec

MAX_EXAMINED_LEVELS = 4
TYPICAL_CONFIDENCE = 0.9999  # of one test for drift


def estimate_precision(
    predictor: StoredPredictor, layout: RowLayout, errors: StandardErrorSpec
) -> tuple[dict[str, float], dict[str, float]]:
    """Return the `effective_rows` and `variance_inflation` of `MonitoringState`.

    `predictor` holds the current run's fit, and `errors` describes its standard errors.
    """
    frame = predictor.frame
    prediction = predictor.predict_rows(frame.subsample)
    block, weights = prediction.block, prediction.block[WEIGHT]
    groups, raw_periods = layout.get_groups(block), layout.get_periods(block)
    in_file_order = raw_periods is None
    periods: np.ndarray | None = encode_densely(block.rows if raw_periods is None else raw_periods)
    outcome_name = frame.outcome.column.name
    if in_file_order and (
        frame.spec.model.frequency or _is_sort_key(frame.outcome, block[outcome_name])
    ):
        periods = None

    def estimate_effect(series: list[np.ndarray], periods: np.ndarray | None) -> float:
        centered = (weights * (values - np.average(values, weights=weights)) for values in series)
        effect, df = max(estimate_mean_design_effect(terms, periods, groups) for terms in centered)
        return _scale_design_effect(effect, df, frame, len(block))

    effects = {}
    for name, profile in {**frame.predictors, outcome_name: frame.outcome}.items():
        series = [block[name]]
        if profile.is_categorical:
            largest = np.argsort(-profile.weights, kind="stable")[:MAX_EXAMINED_LEVELS]
            series = [block[name] == level for level in largest]
        is_sorted = in_file_order and _is_sort_key(profile, block[name])
        effects[name] = estimate_effect(series, None if is_sorted else periods)
    kish_rows = frame.case_count * float(weights.mean() ** 2 / np.mean(weights**2))
    effective_rows = {name: kish_rows / effect for name, effect in effects.items()}
    if errors.kind == "cluster" and not errors.periods and groups is not None:
        return effective_rows, {}
    # A slope is affected only as far as its variable and the residuals are both dependent.
    residual_effect = estimate_effect([view.values for view in prediction.views], periods)
    inflation = {name: min(effect, residual_effect) for name, effect in effects.items()}
    return effective_rows, inflation | {outcome_name: residual_effect}


def _scale_design_effect(effect: float, df: float, frame: ModelFrame, sampled_count: int) -> float:
    """Scale a large design effect from the subsample to all rows, and add its estimation error."""
    if effect <= CLEAR_DESIGN_EFFECT:
        return effect
    t_ratio = compute_critical_value(TYPICAL_CONFIDENCE, df) / compute_critical_value(
        TYPICAL_CONFIDENCE, np.inf
    )
    return 1 + (effect - 1) * t_ratio**2 * frame.case_count / sampled_count


def _is_sort_key(profile: VariableProfile, values: np.ndarray) -> bool:
    """Whether the rows are sorted by `values`. Sorted integers may be a time index instead."""
    steps = np.diff(values)
    steps = steps[steps != 0]
    if not profile.is_continuous:
        return len(steps) < len(profile.levels)
    is_monotonic = (steps > 0).all() or (steps < 0).all()
    return bool(is_monotonic and not profile.is_integer)
