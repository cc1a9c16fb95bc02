"""Splits a notable move in the outcome, between the new rows and the earlier ones, by predictor."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import inf, nextafter, sqrt

from plainfit.analysis.drift.arrivals import Arrivals
from plainfit.analysis.drift.forecasts import get_min_difference
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.results.changes import Snapshot
from plainfit.results.models import Model
from plainfit.results.monitoring import Forecast
from plainfit.results.questions.decomposition import MIN_GROUP_ROWS, Decomposition

log = logging.getLogger(__name__)
# No forecast error is notable above this level, and no move is reported.
MOVE_LEVEL = 0.001


def add_decompositions(
    forecasts: Sequence[Forecast],
    frame: ModelFrame,
    model: Model,
    last: Snapshot,
    arrivals: Arrivals,
    may_continue: bool,
) -> tuple[Forecast, ...]:
    """Decompose the windows that may be reported: the newest, and the most significant.

    `may_continue` says that the last run reported a forecast error.
    """
    if not (forecasts and frame.spec.dataset.time and frame.family.has_single_mean):
        return tuple(forecasts)
    candidates = [each for each in forecasts if each.material and each.p_value < MOVE_LEVEL]
    selected = sorted(candidates, key=lambda forecast: forecast.p_value)[:1]
    newest = forecasts[0]
    if (may_continue and newest.material) or _may_have_moved(newest, frame, last):
        selected.append(newest)
    return tuple(
        _decompose_window(forecast, frame, model, last, arrivals)
        if forecast in selected
        and not forecast.whole_table
        and forecast.rows >= max(model.min_group_size, MIN_GROUP_ROWS)
        else forecast
        for forecast in forecasts
    )


def _get_previous_moments(forecast: Forecast, last: Snapshot) -> tuple[float, float]:
    """Return the outcome's mean and SD in the last run."""
    if distribution := (None if forecast.outcome_levels else last.outcome.distribution):
        return distribution.mean, distribution.sd
    share = sum(each.share for each in last.outcome.levels if each.name in forecast.outcome_levels)
    return share, sqrt(share * (1 - share))


def _may_have_moved(forecast: Forecast, frame: ModelFrame, last: Snapshot) -> bool:
    """Test the mean as if rows were independent, which needs no pass over them."""
    mean, sd = _get_previous_moments(forecast, last)
    threshold = compute_critical_value(1 - MOVE_LEVEL, inf) * sd / sqrt(forecast.rows)
    return abs(forecast.actual - mean) >= max(threshold, get_min_difference(frame, last, mean))


def _decompose_window(
    forecast: Forecast, frame: ModelFrame, model: Model, last: Snapshot, arrivals: Arrivals
) -> Forecast:
    from plainfit.analysis.questions.decomposition.gap import decompose_gap
    from plainfit.analysis.questions.decomposition.group_frame import Comparison

    watermark = arrivals.previous[-forecast.run_count]
    position = watermark.time if arrivals.is_by_time else watermark.row
    assert position is not None
    start = nextafter(position, inf)
    comparison = Comparison(
        frame.spec.dataset.time if arrivals.is_by_time else None,
        ((-inf, start), (start, inf)),
        is_temporal=True,
    )
    try:
        answer = decompose_gap(frame, comparison, model, Decomposition())
    except Exception as error:  # the forecast's alert must not depend on its explanation
        log.warning("The move in %s was not split by factor: %r", model.name, error)
        log.debug("decompose_gap failed", exc_info=error)
        return forecast
    total = answer.total_interval
    is_clear = bool(total and total.low * total.high > 0)
    has_moved = is_clear and _may_have_moved(forecast, frame, last)
    return replace(forecast, decomposition=answer, outcome_moved=has_moved)
