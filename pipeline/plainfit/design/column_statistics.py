"""The first data pass: the usable rows, and each column's levels, moments and range."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.core.accumulators import Moments, ValueCounts, fold_parts, hash_row_numbers
from plainfit.core.messages import format_truncated_list
from plainfit.core.table import Block, Column, Part
from plainfit.design.frequencies import FREQUENCY, add_frequencies
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem

MAX_LEVELS = 1_000
MAX_OUTCOME_LEVELS = 20


@dataclass(frozen=True)
class ColumnStatistics:
    """`row_count` and `usable_row_count` count table rows. Other statistics are over cases."""

    row_count: int
    usable_row_count: int
    incomplete_count: int
    lagless_count: int  # the incomplete rows that lack only a lag
    missing_counts: dict[str, int]
    zero_counts: dict[
        str, int
    ]  # complete rows that a zero weight, frequency or trial count excludes
    case_count: int
    rows_hash: int
    total_weight: float
    total_log_weight: float
    tallies: dict[str, ValueCounts]
    moments: dict[str, Moments]
    log_moments: dict[str, Moments]  # valid only for strictly positive columns
    fractional_block_counts: dict[str, int]  # blocks with a non-integer value, by column


def _find_exclusions(
    spec: ModelSpec, columns: Mapping[str, Column], block: Block
) -> tuple[np.ndarray, dict[str, int], dict[str, int]]:
    """Return the mask of usable rows, and the counts of missing values and of zeros by column."""
    presence_masks = {name: columns[name].is_present(block[name]) for name in spec.required_columns}
    is_usable = np.all(list(presence_masks.values()), axis=0)
    sources = {call.name: call.source for call in spec.formula.derivations if not call.is_lag}
    missing_counts = {
        sources.get(n, n): len(block) - int(np.count_nonzero(m)) for n, m in presence_masks.items()
    }
    zero_counts: dict[str, int] = {}
    for name in spec.multiplier_columns.values():
        is_zero = is_usable & (block[name] == 0)
        zero_counts[name] = zero_counts.get(name, 0) + int(np.count_nonzero(is_zero))
        is_usable &= ~is_zero
    return is_usable, missing_counts, zero_counts


def _count_lagless_rows(spec: ModelSpec, columns: Mapping[str, Column], block: Block) -> int:
    if not (lags := {call.name for call in spec.formula.derivations if call.is_lag}):
        return 0
    masks = {name: columns[name].is_present(block[name]) for name in spec.required_columns}
    has_lags = np.all([masks.pop(name) for name in lags], axis=0)
    return int(np.count_nonzero(np.all(list(masks.values()), axis=0) & ~has_lags))


def select_usable_rows(spec: ModelSpec, columns: Mapping[str, Column], block: Block) -> Block:
    is_usable = _find_exclusions(spec, columns, block)[0]
    return block if is_usable.all() else block.take(is_usable)


def compute_column_statistics(
    spec: ModelSpec, columns: Mapping[str, Column], parts: Sequence[Part]
) -> ColumnStatistics:
    limits = {name: _get_level_limit(spec, columns[name]) for name in spec.required_columns}

    def summarize_block(block: Block) -> tuple:
        block = Block(block.rows, {name: block[name] for name in limits})
        is_usable, missing_counts, zero_counts = _find_exclusions(spec, columns, block)
        rows = block if is_usable.all() else block.take(is_usable)
        counts = (
            len(block),
            len(rows),
            len(block) - len(rows) - sum(zero_counts.values()),
            _count_lagless_rows(spec, columns, block),
            missing_counts,
            zero_counts,
        )
        if not len(rows):
            return *counts, 0, 0, 0.0, 0.0, {}, {}, {}, {}
        case_block = add_frequencies(spec, rows)
        frequencies = case_block.columns.get(FREQUENCY)
        case_counts = np.ones(len(case_block)) if frequencies is None else frequencies
        # Negative weights are rejected later, with their row numbers.
        case_weights = np.abs(case_block[spec.model.weights]) if spec.model.weights else 1.0
        weights = case_counts * case_weights
        moment_weights = weights if spec.multiplier_columns else None
        numeric_columns = {
            name: case_block[name] for name in limits if columns[name].kind != "text"
        }
        moments = {
            name: Moments.from_values(values, moment_weights)
            for name, values in numeric_columns.items()
        }
        return (
            *counts,
            int(case_counts.sum()),
            int(hash_row_numbers(rows.rows).sum()),
            weights.sum(),
            (case_counts * np.log(case_weights)).sum(),
            {
                n: ValueCounts.from_values(case_block[n], weights, limit, frequencies)
                for n, limit in limits.items()
            },
            moments,
            {
                n: Moments.from_values(np.log(v), moment_weights)
                for n, v in numeric_columns.items()
                if moments[n].minimum > 0
            },
            {name: int(_has_fractions(values)) for name, values in numeric_columns.items()},
        )

    statistics = ColumnStatistics(*fold_parts(parts, summarize_block)) if parts else None
    if statistics is None or not statistics.usable_row_count:
        missing_by_count = (
            sorted(statistics.missing_counts.items(), key=lambda item: -item[1])
            if statistics
            else []
        )
        reasons = [f"{name} lacks {count:,}" for name, count in missing_by_count if count]
        zero_counts = statistics.zero_counts.items() if statistics else ()
        counts = format_truncated_list(
            reasons + [f"{name} is zero in {n:,}" for name, n in zero_counts if n]
        )
        raise spec.build_error(ModelProblem.NO_COMPLETE_ROWS(counts=counts or "no rows"))
    return statistics


def _has_fractions(values: np.ndarray) -> bool:
    return any((subset != np.rint(subset)).any() for subset in (values[:100], values))


def _get_level_limit(spec: ModelSpec, column: Column) -> float:
    """Return the maximum number of distinct values to tally for `column`."""
    if column.name in (spec.cluster, *spec.model.panel):
        return np.inf
    if is_categorical_column(spec, column) or column.level_labels or column.name == spec.model.by:
        return MAX_LEVELS
    return MAX_OUTCOME_LEVELS


def is_categorical_column(spec: ModelSpec, column: Column) -> bool:
    variable_config = spec.get_variable_config(column.name)
    if column.kind == "text" or column.name in spec.formula.categorical:
        return True
    return (
        variable_config.type == "categorical"
        if variable_config.type
        else bool(variable_config.levels or variable_config.reference)
    )
