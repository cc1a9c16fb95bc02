"""The `first_difference` variant: least squares on a new table of one-period changes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.analysis.dependence.time_adjustment import PERIOD_LIMITS
from plainfit.analysis.variants.coefficients import build_fitted_variant
from plainfit.config import schema
from plainfit.core.problems import RunError
from plainfit.core.table import Block, Column, store_blocks
from plainfit.core.terms import Factor, Formula, TimeIndex
from plainfit.core.time_index import find_earlier_rows, infer_period
from plainfit.design.frequencies import get_frequencies
from plainfit.design.grouping import get_context_values, group_by_column, group_by_interval
from plainfit.design.model_frame import (
    SORTED_BLOCK_ROWS,
    TIME,
    WEIGHT,
    ModelFrame,
    build_model_frame,
)
from plainfit.design.model_spec import ModelSpec
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.covariance.error_plan import (
    ErrorPlan,
    plan_automatic_errors,
    plan_explicit_errors,
)
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.estimators.variant_fits import add_covariances, fit_model
from plainfit.methods.variants import RAW
from plainfit.results.variants import Coefficient, Variant

MAX_CELLS = 15_000_000  # rows × (coefficients + OVERHEAD_COLUMNS), all held in memory
OVERHEAD_COLUMNS = 5
MIN_CLUSTERED_PAIRS = 24  # a shorter series has too few intervals to cluster on
ROUNDING_TOLERANCE = 1e-12  # relative to a column's largest value


class RowPairs(NamedTuple):
    """Row `earlier[i]` is one period before row `later[i]`."""

    earlier: np.ndarray
    later: np.ndarray
    is_duplicate: np.ndarray  # for each row, whether its series has several cases at its time


def build_first_difference_variant(name: str, structure: StructuredFits) -> Variant:
    raw = structure.specified.by_name[RAW]
    frame, time = raw.frame, raw.frame.spec.dataset.time
    if not time:
        raise VariantSkipped(SkipReason.NO_TIME())
    if not raw.design.formula.intercept:
        raise VariantSkipped(SkipReason.DIFFERENCES_WITHOUT_INTERCEPT())
    if raw.design.formula.outcome_lags:
        raise VariantSkipped(SkipReason.DIFFERENCES_OF_LAGGED_OUTCOME())
    max_rows = MAX_CELLS // (raw.column_count + OVERHEAD_COLUMNS)
    if frame.column_statistics.usable_row_count > max_rows:
        raise VariantSkipped(SkipReason.VARIANT_TOO_MANY_ROWS(limit=max_rows))
    block = Block.concatenate(frame.fold_blocks(lambda part: [part]))
    series, counts = _get_series(frame, block), np.ones(len(block)) * get_frequencies(block)
    index = TimeIndex(time, None, is_date=frame.columns[time].kind == "date")
    pairs = _pair_rows(index, series, block[TIME], counts)
    duplicate_count = int(counts[pairs.is_duplicate].sum())
    if duplicate_count > frame.case_count / 2:
        raise VariantSkipped(SkipReason.REPEATED_TIMES())
    if len(pairs.later) < max(raw.column_count + 1, frame.spec.min_group_size):
        raise VariantSkipped(SkipReason.TOO_FEW_PAIRS())

    roles = {"time": block[TIME], "weight": block[WEIGHT] / counts, "series": series}
    clusters = structure.table_plan.table.grouping if raw.config.errors else structure.clusters
    if clusters and (raw.config.errors or np.ptp(series[pairs.later])):
        roles["cluster"] = clusters.encode_groups(block).astype(float)
    roles = {role: values[pairs.later] for role, values in roles.items()}
    try:
        changes = _build_frame(
            raw, block.rows[pairs.later], _compute_changes(raw, block, pairs), roles
        )
        fit = add_covariances(fit_model(changes), _plan_errors(changes)).by_name[RAW]
    except RunError:
        raise VariantSkipped(SkipReason.NO_CHANGES()) from None
    rows, unidentified = build_fitted_variant(name, fit).coefficients, _find_unidentified(fit, raw)
    return Variant(
        name=name,
        coefficients=tuple(
            Coefficient(term=term) if i in unidentified else replace(rows[i], term=term)
            for i, term in enumerate(raw.design.names)
        ),
        # The other statistics are those of the changes, so not comparable with any other variant's.
        fit={
            "df_residual": fit.df_residual,
            "rows_used": len(pairs.later),
            "rows_duplicated": duplicate_count,
            "rows_without_previous": frame.case_count - duplicate_count - len(pairs.later),
        },
    )


def _pair_rows(
    index: TimeIndex, series: np.ndarray, times: np.ndarray, counts: np.ndarray
) -> RowPairs:
    """Each row stands for `counts` cases. A duplicate is in no pair, since it is ambiguous."""
    index = infer_period(index, series, times)
    first, earlier = (find_earlier_rows(index, series, times, count) for count in (0, 1))
    # The index -1, of a row with no time or series, selects an empty last bin.
    totals = np.bincount(first[first >= 0], counts[first >= 0], len(first) + 1)
    is_duplicate = totals[first] > 1
    later = np.flatnonzero((earlier >= 0) & ~is_duplicate & ~is_duplicate[earlier])
    return RowPairs(earlier[later], later, is_duplicate)


def _find_unidentified(fit: FittedModel, raw: FittedModel) -> set[int]:
    """Return the columns that only differencing makes collinear, such as period indicators."""
    indices = {
        int(index)
        for column, weights in fit.aliases.items()
        if column not in raw.aliases and np.count_nonzero(weights[1:]) > 1
        for index in np.flatnonzero(weights)
    }
    return indices | {0} if indices else indices


def _get_series(frame: ModelFrame, block: Block) -> np.ndarray:
    """Return each row's group in the first `panel` column, or else in an `id` that repeats."""
    series, unit = frame.get_series_codes(block), frame.spec.dataset.id
    if not np.ptp(series) and unit and group_by_column(frame, unit).has_repeats:
        series = get_context_values(block, unit)
    return series.astype(float)


def _compute_changes(raw: FittedModel, block: Block, pairs: RowPairs) -> dict[str, np.ndarray]:
    """Return the changes in the outcome, as `y`, and then in each slope's column, in raw units."""
    design, times = raw.design, block[TIME]
    basis = replace(design.basis, shifts=dict.fromkeys(design.basis.shifts, (0.0, 1.0)))
    columns = basis.build_matrix(design.columns[1:], block.columns, len(block)).to_dense()
    elapsed = times[pairs.later] - times[pairs.earlier]

    def subtract_earlier(values: np.ndarray) -> np.ndarray:
        changes = values[pairs.later] - values[pairs.earlier]
        # The intercept absorbs a constant change, and a trend over periods of unequal length.
        spread = min(np.ptp(changes), np.ptp(changes / elapsed) * elapsed.mean())
        return changes * (spread > ROUNDING_TOLERANCE * np.abs(values).max())

    return {"y": subtract_earlier(get_outcome_values(design.formula.outcome, block))} | {
        f"x{index}": subtract_earlier(column) for index, column in enumerate(columns)
    }


def _build_frame(
    raw: FittedModel,
    rows: np.ndarray,
    changes: Mapping[str, np.ndarray],
    roles: Mapping[str, np.ndarray],
) -> ModelFrame:
    """`roles` holds the later row's `time`, `weight`, `series` and optional `cluster`."""
    config, (outcome, *predictors) = raw.config, changes
    errors = config.errors
    model = schema.Model.model_construct(
        formula=config.formula,
        dataset=config.dataset,
        family=raw.frame.family_name,
        variants=(RAW,),
        confidence=config.confidence,
        errors=errors.model_copy(update={"cluster": "cluster"})
        if errors and errors.cluster
        else errors,
        weights="weight" if config.weights else None,
        panel=("series",) if errors and errors.hac is not None else (),
    )
    dataset = schema.Dataset.model_construct(
        time="time", id="cluster" if "cluster" in roles else None
    )
    formula = Formula(Factor(outcome), tuple((Factor(name),) for name in predictors))
    block = Block(rows, {**changes, **roles})
    starts = range(0, len(block), SORTED_BLOCK_ROWS)
    return build_model_frame(
        ModelSpec(raw.frame.spec.name, model, dataset, formula),
        {name: Column(name, "number") for name in block.columns},
        store_blocks(block.take(slice(start, start + SORTED_BLOCK_ROWS)) for start in starts),
    )


def _plan_errors(changes: ModelFrame) -> ErrorPlan:
    """Consecutive changes share a row, so `errors: auto` clusters them by group or by interval."""
    if changes.spec.model.errors:
        return plan_explicit_errors(changes)
    groupings = [group_by_column(changes, "cluster")] if changes.spec.dataset.id else []
    if changes.case_count >= MIN_CLUSTERED_PAIRS:
        groupings.append(group_by_interval(changes, "time", *PERIOD_LIMITS))
    clusters = [grouping for grouping in groupings if grouping.group_count > 1][:1]
    return plan_automatic_errors(changes, clusters, None, has_unequal_variance=True)
