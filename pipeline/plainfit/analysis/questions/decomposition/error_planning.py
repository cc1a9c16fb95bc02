"""Carries a model's standard errors over to the rows of two groups."""

import numpy as np

from plainfit.analysis.dependence.time_adjustment import PERIOD_LIMITS
from plainfit.analysis.questions.decomposition.group_frame import (
    ROW_NUMBER,
    Comparison,
    get_group_indices,
)
from plainfit.core.table import Block
from plainfit.design.grouping import Grouping, get_context_values, group_by_column
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.covariance.error_plan import (
    ErrorPlan,
    plan_automatic_errors,
    plan_explicit_errors,
)
from plainfit.results.standard_errors import StandardErrorSpec

MIN_INTERVALS = 3
MAX_INTERVALS_PER_PERIOD = 6


def plan_errors(
    frame: ModelFrame, sample: Block, comparison: Comparison, errors: StandardErrorSpec
) -> tuple[ErrorPlan, list[Grouping | None]] | None:
    """Return the plan for the coefficients, and the units for the means. None means single cases.

    Return None if a group lies in one cluster, so that its sampling error is unknown.
    """
    columns = dict.fromkeys([errors.cluster, errors.detected or errors.cluster])
    clusters = []
    for column in columns if errors.clusters else ():
        grouping = group_by_column(frame, column)
        if _has_replicates(grouping, sample):
            clusters.append(grouping)
        # The indicator absorbs the clusters of the compared column, and those that span a period.
        elif frame.spec.cluster or not (comparison.is_temporal or column == comparison.column):
            return None
    intervals = None
    if errors.periods or errors.autoregressive_order or errors.lags is not None:
        column = errors.time or frame.spec.dataset.time or ROW_NUMBER
        intervals = _build_intervals(sample, column, comparison.is_temporal)
    units: list[Grouping | None] = [*clusters, *filter(None, [intervals])]
    if not clusters:
        units.append(None)
    if frame.spec.model.errors:
        return plan_explicit_errors(frame), units
    has_robust_errors = errors.kind != frame.family.default_errors
    return plan_automatic_errors(frame, clusters, intervals, has_robust_errors), units


def _has_replicates(grouping: Grouping, sample: Block) -> bool:
    codes, groups = grouping.encode_groups(sample), get_group_indices(sample)
    return all(np.ptp(codes[groups == index]) > 0 for index in (0, 1))


def _build_intervals(sample: Block, column: str, is_temporal: bool) -> Grouping | None:
    """Cluster consecutive times. Each of two periods is split separately."""
    values, groups = get_context_values(sample, column), get_group_indices(sample)
    max_count, min_times = PERIOD_LIMITS
    if is_temporal:
        max_count = MAX_INTERVALS_PER_PERIOD
    starts = []
    for subset in (values[groups == 0], values[groups == 1]) if is_temporal else (values,):
        times = np.unique(subset[~np.isnan(subset)])
        if len(times) < MIN_INTERVALS:
            return None
        count = min(max(len(times) // min_times, MIN_INTERVALS), max_count)
        starts.append(times[np.arange(count) * len(times) // count])
    lower_bounds = np.unique(np.concatenate(starts))
    intervals = Grouping(column, len(lower_bounds), lower_bounds, is_interval=True)
    return intervals if _has_replicates(intervals, sample) else None
