"""Compares the new rows with the predictions of the last stored fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.drift.arrivals import Arrivals
from plainfit.analysis.drift.prediction import StoredPredictor
from plainfit.analysis.drift.row_layout import RowLayout
from plainfit.analysis.drift.significance import ResidualTest, Significance
from plainfit.analysis.thresholds import SMALL_EFFECT_SIZE
from plainfit.core.accumulators import hash_row_numbers
from plainfit.core.table import Block
from plainfit.design.frequencies import WEIGHT, get_frequencies
from plainfit.design.model_frame import ModelFrame
from plainfit.results.changes import Snapshot
from plainfit.results.monitoring import Forecast

Positions = Callable[[Block], np.ndarray]  # times or row numbers, in order of arrival
WINDOW_RUNS = (1, 2, 4, 7, 14, 28)  # each window holds the rows of this many runs
MIN_HISTORY_ROWS = 12
# The test reads a bounded sample of the most recent rows. The figures come from all new rows.
MAX_TEST_ROWS, MAX_TEST_CELLS = 50_000, 4_000_000
HISTORY_BATCHES = 60


@dataclass(frozen=True)
class Window:
    """The rows whose position is above `start`. With a `run_count` of 0, the whole table."""

    start: float
    run_count: int


def compare_forecasts(
    frame: ModelFrame, layout: RowLayout, last: Snapshot, arrivals: Arrivals
) -> tuple[Forecast, ...]:
    """Return one comparison for each window and view of the outcome, shortest window first."""
    state = last.monitoring
    if not frame.family.capabilities.predicts_mean:  # the test compares means
        return ()
    if not state.fit or state.family != frame.family_name or arrivals.is_unchanged:
        return ()
    predictor = StoredPredictor(frame, state.fit, last.outcome, last.variables)
    if not predictor.is_applicable:
        return ()
    is_by_time = arrivals.is_by_time
    get_positions: Positions = layout.get_times if is_by_time else lambda block: block.rows
    starts = [
        watermark.time if is_by_time else watermark.row for watermark in reversed(arrivals.previous)
    ]
    windows = [
        Window(start, run_count)
        for run_count, start in enumerate(starts, 1)
        if run_count in WINDOW_RUNS and start is not None
    ]
    windows = [window for window in windows if window.start <= windows[0].start]
    block = _gather_test_rows(predictor, get_positions, windows[0] if windows else None)
    prediction = predictor.predict_rows(block)
    positions = get_positions(prediction.block)
    windows = [w for w in windows if np.sum(positions <= w.start) >= MIN_HISTORY_ROWS]
    if not windows and len(positions) >= MIN_HISTORY_ROWS:
        windows = [Window(-np.inf, 0)]
    if not windows or not (positions > windows[0].start).any():
        return ()

    test = ResidualTest(predictor, prediction, layout)
    totals = _sum_windows(predictor, get_positions, windows)
    forecasts = []
    for window, window_totals in zip(windows, totals, strict=True):
        for view_index, view in enumerate(prediction.views):
            if window.run_count:
                significance = test.evaluate_window(
                    view, positions > window.start, window.run_count
                )
            else:
                significance = test.evaluate_table(view, last.rows)
            case_count, weight, actual, expected = window_totals[view_index]
            actual, expected = actual / weight, expected / weight
            forecasts.append(
                Forecast(
                    since=arrivals.previous[-window.run_count].run_time
                    if window.run_count
                    else last.run_time,
                    rows=round(case_count),
                    run_count=window.run_count,
                    whole_table=not window.run_count,
                    outcome_levels=predictor.get_outcome_levels(view_index),
                    actual=float(actual),
                    expected=float(expected),
                    p_value=_adjust_p_value(significance, actual - expected, totals[..., 0].size),
                    material=bool(
                        abs(actual - expected) >= get_min_difference(frame, last, expected)
                    ),
                )
            )
    return tuple(forecast for forecast in forecasts if np.isfinite(forecast.prediction_error))


def _adjust_p_value(significance: Significance, difference: float, test_count: int) -> float:
    """Apply Bonferroni's correction. Return 1 if the test and `difference` disagree in sign."""
    if not (significance.direction * difference > 0 and np.isfinite(significance.p_value)):
        return 1.0
    return min(significance.p_value * test_count, 1.0)


def _gather_test_rows(
    predictor: StoredPredictor, get_positions: Positions, newest: Window | None
) -> Block:
    """Return the latest HISTORY_BATCHES times the rows of `newest`, subsampled to the limit."""
    frame = predictor.frame
    limit = min(MAX_TEST_ROWS, MAX_TEST_CELLS // len(predictor.fit.columns))
    recent_count, start = frame.column_statistics.usable_row_count, -np.inf
    if newest and recent_count > limit:
        new_count = frame.fold_blocks(
            lambda block: int(np.sum(get_positions(block) > newest.start))
        )
        if (needed := max(limit, HISTORY_BATCHES * new_count)) < recent_count:
            positions = get_positions(frame.subsample)
            start = np.nanquantile(positions, 1 - needed / recent_count, method="lower")
            recent_count = needed

    def select_rows(block: Block) -> np.ndarray:
        is_recent = get_positions(block) >= start
        return is_recent & (hash_row_numbers(block.rows) <= limit / recent_count * 2.0**64)

    return frame.collect_rows(select_rows)


def _sum_windows(
    predictor: StoredPredictor, get_positions: Positions, windows: list[Window]
) -> np.ndarray:
    """Return (windows, views, 4): cases, weight, and the weighted actual and expected sums."""
    frame, starts = predictor.frame, np.array([[window.start] for window in windows])

    def sum_block(block: Block) -> np.ndarray | None:
        block = block.take(get_positions(block) > starts.min())
        if not len(block):
            return None
        prediction = predictor.predict_rows(block)
        block = prediction.block
        weights, cases = block[WEIGHT], np.broadcast_to(get_frequencies(block), len(block))
        terms = [
            [cases, weights, weights * view.actual, weights * view.expected]
            for view in prediction.views
        ]
        return np.tensordot(get_positions(block) > starts, terms, (1, 2))

    totals = frame.fold_blocks(sum_block, len(predictor.fit.columns))
    assert totals is not None
    return totals


def get_min_difference(frame: ModelFrame, last: Snapshot, expected: float) -> float:
    """Return `matters`, or its default, in the outcome's units."""
    matters, has_levels = frame.spec.model.matters, frame.family.has_levels
    if matters and matters.kind == "percent":
        return matters.size / 100 * abs(expected)
    if matters:
        in_points = frame.family.max_mean == 1 and (matters.kind == "points" or matters.size >= 1)
        return matters.size / 100 if in_points else matters.size
    if has_levels:
        return SMALL_EFFECT_SIZE * min(expected, 1 - expected)
    distribution = last.outcome.summary_statistics
    return SMALL_EFFECT_SIZE * (
        min(distribution.sd, abs(expected)) if distribution.minimum >= 0 else distribution.sd
    )
