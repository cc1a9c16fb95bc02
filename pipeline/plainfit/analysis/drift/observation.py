"""Collects what drift detection needs from a model's rows, while they are loaded."""

import logging
from dataclasses import dataclass, field
from datetime import datetime

from plainfit.analysis.drift.arrivals import find_arrivals
from plainfit.analysis.drift.forecasts import compare_forecasts
from plainfit.analysis.drift.moves import add_decompositions
from plainfit.analysis.drift.precision import estimate_precision
from plainfit.analysis.drift.prediction import StoredPredictor
from plainfit.analysis.drift.row_layout import RowLayout
from plainfit.design.model_frame import ModelFrame
from plainfit.methods.variants import RAW
from plainfit.results.changes import Track
from plainfit.results.models import Model
from plainfit.results.monitoring import Forecast, MonitoringState

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Observation:
    state: MonitoringState = field(default_factory=MonitoringState)
    forecasts: tuple[Forecast, ...] = ()
    may_be_appended: bool = True  # False if some rows of the last run are known to be removed
    baseline_overlap: float = 0.0  # the share of the baseline's rows that are still present


def observe_model(
    frame: ModelFrame, model: Model, track: Track | None, now: datetime
) -> Observation:
    """`track` is from the previous run. An exception is logged, and does not fail `model`."""
    try:
        return _observe_rows(frame, model, track or Track(name=model.name), now)
    except Exception as error:
        log.warning("The new rows of %s were not checked: %r", model.name, error)
        log.debug("observe_model failed", exc_info=error)
        return Observation()


def _observe_rows(frame: ModelFrame, model: Model, track: Track, now: datetime) -> Observation:
    raw, last = model.get_variant(RAW), track.latest
    assert raw and raw.stored and model.outcome
    last_state = last.monitoring if last else MonitoringState()
    baseline_state = track.baseline.monitoring if track.baseline else last_state
    layout = RowLayout.from_frame(frame, model.errors)
    arrivals = find_arrivals(frame, layout, now, last_state, baseline_state)
    predictor = StoredPredictor(frame, raw.stored, model.outcome, model.variables)
    effective_rows, variance_inflation = estimate_precision(predictor, layout, model.errors)
    forecasts: tuple[Forecast, ...] = ()
    if last:
        reported = track.changes.forecast if track.changes else None
        may_continue = bool(reported and (reported.notable or reported.continues))
        forecasts = compare_forecasts(frame, layout, last, arrivals)
        forecasts = add_decompositions(forecasts, frame, model, last, arrivals, may_continue)
    return Observation(
        state=MonitoringState(
            family=frame.family_name,
            fit=raw.stored,
            time_column=layout.time_column,
            watermarks=arrivals.watermarks,
            fingerprint=arrivals.fingerprint,
            effective_rows=effective_rows,
            variance_inflation=variance_inflation,
        ),
        forecasts=forecasts,
        may_be_appended=arrivals.has_all_previous_rows or last_state.fingerprint is None,
        baseline_overlap=arrivals.baseline_overlap,
    )
