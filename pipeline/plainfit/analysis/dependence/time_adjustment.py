"""Refitting every shape with a linear trend as a control, and with autoregressive errors."""

from dataclasses import dataclass, replace

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.dependence.scores import encode_values
from plainfit.analysis.dependence.series import SeriesEvidence, examine_series
from plainfit.core.problems import RunError
from plainfit.core.table import Block, Column, map_parts
from plainfit.core.terms import DAYS_PER_YEAR, Factor, FunctionCall
from plainfit.design.grouping import Grouping, get_context_values, group_by_interval
from plainfit.design.model_frame import SUBSAMPLE_ROWS, ModelFrame, build_model_frame
from plainfit.estimators.fitted_model import SerialFit
from plainfit.estimators.time_series.error_process import select_order
from plainfit.estimators.variant_fits import VariantFits, fit_model
from plainfit.methods.variants import RAW

MIN_FILTER_TIMES = 20
# From this many distinct times, periods are clustered without a test: the power loss is small.
ALWAYS_CLUSTER_TIME_COUNT = 60
# (max periods, min distinct times per period). Filtered residuals allow shorter periods.
PERIOD_LIMITS, FILTERED_PERIOD_LIMITS = (12, 2), (30, 2)


@dataclass(frozen=True)
class TimeAdjustment:
    column: str
    fits: VariantFits
    trend: str | None  # the name of the added predictor
    periods: Grouping | None  # the clusters for the errors of `fits`
    is_insufficient: bool  # whether the intervals may still be too narrow

    @property
    def is_refitted(self) -> bool:
        return bool(self.trend or self.fits.base.error_process)


def adjust_for_time(
    fits: VariantFits, evidence: SeriesEvidence, clusters: Grouping | None
) -> TimeAdjustment:
    """The previous run's adjustments are retained, so that estimates stay comparable."""
    frame, column, trend = fits.base.frame, evidence.column, None
    previous = frame.spec.previous_errors
    needs_trend = evidence.is_dependent or evidence.may_have_trend or previous.trend
    if needs_trend and not evidence.is_time_modelled:
        name = FunctionCall("trend", column).name
        try:
            fits, trend = fit_model(_add_trend(frame, column, name)), name
        except RunError:  # too few rows for one more coefficient, or no convergence
            trend = None
    rows = fits.base.evaluate_block(fits.base.frame.subsample)
    codes = encode_values(clusters.encode_groups(rows.block)) if clusters else None
    remaining = examine_series(rows, column, codes, thresholds.REMAINING_LEVEL) or evidence
    time_count = len(remaining.mean_residuals)
    can_filter = time_count >= MIN_FILTER_TIMES and frame.family.capabilities.has_serial_filter
    # A lag of the outcome and autoregressive errors can exchange roles, so neither is identified.
    can_filter = can_filter and not frame.spec.formula.outcome_lags
    # A trend and a nonstationary predictor can absorb a random walk, so `evidence` counts too.
    is_persistent = remaining.is_dependent or evidence.is_persistent or evidence.has_period_effects
    if can_filter and (is_persistent or previous.autoregressive_order):
        order = select_order(remaining.mean_residuals)
        filtered = _filter_fits(fits, group_by_interval(frame, column, SUBSAMPLE_ROWS), order)
        fits = filtered or fits
    periods = None
    if remaining.is_dependent or time_count >= ALWAYS_CLUSTER_TIME_COUNT or not trend:
        limits = FILTERED_PERIOD_LIMITS if fits.base.error_process else PERIOD_LIMITS
        periods = group_by_interval(frame, column, *limits)
    # A numeric outcome can follow a random walk, which only a serial filter corrects.
    is_insufficient = remaining.is_persistent and not (
        frame.family.capabilities.has_serial_filter or frame.family.has_levels
    )
    return TimeAdjustment(column, fits, trend, periods, is_insufficient)


def _filter_fits(fits: VariantFits, times: Grouping, order: int) -> VariantFits | None:
    """Omit the shapes whose filter fails. Return None if `raw` or the base fit is among them."""
    if fits.base.separation_directions is not None or fits.base.is_exact:
        return None
    assert isinstance(fits.base, SerialFit)
    filtered, process = {}, fits.base.select_error_process(times, order)
    for name, fit in fits.by_name.items():
        assert isinstance(fit, SerialFit)
        if (
            fit.separation_directions is None
            and not fit.is_exact
            and (refitted := fit.refit_with_filter(times, process))
        ):
            filtered[name] = refitted
        elif name == RAW or fit is fits.base:
            return None
    return replace(fits, by_name=filtered)


def _add_trend(frame: ModelFrame, column: str, name: str) -> ModelFrame:
    """Return the same rows with the control `name`. Undated rows get the median time."""
    times = get_context_values(frame.subsample, column)
    is_date = frame.columns[column].kind == "date"
    origin, median = float(np.nanmin(times)), float(np.nanmedian(times))

    def extend_block(block: Block) -> Block:
        elapsed = np.nan_to_num(block[column], nan=median) - origin
        return Block(
            block.rows, {**block.columns, name: elapsed / (DAYS_PER_YEAR if is_date else 1)}
        )

    spec, formula = frame.spec, frame.spec.formula
    model = spec.model.model_copy(update={"controls": (*spec.model.controls, name)})
    terms = tuple(sorted([*formula.terms, (Factor(name),)], key=len))
    derivations = (*formula.derivations, FunctionCall("trend", column))
    spec = replace(
        spec, model=model, formula=replace(formula, terms=terms, derivations=derivations)
    )
    added = Column(name, "number", label="time", origin=origin if is_date else None)
    return build_model_frame(
        spec, {**frame.columns, name: added}, map_parts(frame.source, extend_block)
    )
