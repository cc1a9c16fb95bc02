"""The rows of the two compared groups, as a frame whose formula ends with their indicator."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from plainfit.core.accumulators import hash_row_numbers
from plainfit.core.table import Block, Column, map_parts
from plainfit.core.terms import Factor, get_term_variables
from plainfit.design.column_statistics import select_usable_rows
from plainfit.design.frequencies import WEIGHT, get_frequencies
from plainfit.design.grouping import get_context_values
from plainfit.design.model_frame import ModelFrame, build_model_frame, build_segment_spec
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.methods.variants import RAW, VARIANTS, FixedEffectsVariant

# Reserved columns: 0 for `from` and 1 for `to`, and the source's row number.
INDICATOR, ROW_NUMBER = "\0indicator", "\0row"
SAMPLE_ROWS_PER_GROUP = 5_000


@dataclass(frozen=True)
class Comparison:
    """Each group is a half-open interval of the values of `column`, or else of row numbers."""

    column: str | None
    bounds: tuple[tuple[float, float], ...]
    excluded: tuple[str, ...] = ()  # the variables whose terms are not fitted
    is_temporal: bool = False

    def find_members(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of shape (2, rows)."""
        return np.array([(values >= low) & (values < high) for low, high in self.bounds])


@dataclass(frozen=True)
class GroupTotals:
    """Each array has the entries of `from` and `to`."""

    case_counts: np.ndarray
    outcome_means: np.ndarray
    missing_count: int  # of the cases without a value in the compared column


def sum_groups(frame: ModelFrame, comparison: Comparison) -> GroupTotals:
    outcome = frame.spec.formula.outcome

    def sum_block(block: Block) -> tuple[np.ndarray, float]:
        values = get_context_values(block, comparison.column) if comparison.column else block.rows
        cases, weights = np.ones(len(block)) * get_frequencies(block), block[WEIGHT]
        terms = np.array([cases, weights, weights * get_outcome_values(outcome, block)])
        return terms @ comparison.find_members(values).T, cases @ np.isnan(values)

    (case_counts, weights, totals), missing_count = frame.fold_blocks(sum_block)
    return GroupTotals(case_counts, totals / weights, round(missing_count))


def build_group_frame(
    frame: ModelFrame, comparison: Comparison, excluded: Collection[str], panel: tuple[str, ...]
) -> ModelFrame:
    """Keep the usable rows of `frame` in either group, and the terms without `excluded`."""
    full_spec, columns = frame.spec, frame.columns
    has_incomplete_rows = (
        frame.column_statistics.usable_row_count < frame.column_statistics.row_count
    )
    names = {*full_spec.required_columns, *full_spec.question_columns, *frame.context_columns}

    def select_rows(block: Block) -> Block:
        block = Block(block.rows, {name: block[name] for name in names})
        block = select_usable_rows(full_spec, columns, block) if has_incomplete_rows else block
        members = comparison.find_members(
            block[comparison.column] if comparison.column else block.rows
        )
        added = {INDICATOR: members[1].astype(float), ROW_NUMBER: block.rows.astype(float)}
        block, is_selected = Block(block.rows, {**block.columns, **added}), members[0] | members[1]
        return block if is_selected.all() else block.take(is_selected)

    spec = build_segment_spec(frame, full_spec.segment or "")
    terms = [term for term in spec.formula.terms if get_term_variables(term).isdisjoint(excluded)]
    within = [name for name, each in VARIANTS.items() if isinstance(each, FixedEffectsVariant)]
    overrides = {
        "variants": (RAW, *within * bool(panel)),
        "panel": panel,
        "headline": "auto",
        "confirm_weights": True,
    }
    spec = replace(
        spec,
        model=spec.model.model_copy(update=overrides),
        # The parts sum to the total only with an intercept.
        formula=replace(spec.formula, terms=(*terms, (Factor(INDICATOR),)), intercept=True),
    )
    added_columns = {name: Column(name, "number") for name in (INDICATOR, ROW_NUMBER)}
    group_frame = build_model_frame(
        spec, {**columns, **added_columns}, map_parts(frame.source, select_rows)
    )
    return replace(group_frame, context_columns=(*frame.context_columns, ROW_NUMBER))


def get_group_indices(block: Block) -> np.ndarray:
    return block[INDICATOR].astype(np.intp)


def sample_groups(group_frame: ModelFrame) -> Block:
    """Return up to about SAMPLE_ROWS_PER_GROUP rows of each group, however unequal their sizes."""
    row_counts = group_frame.fold_blocks(lambda b: np.bincount(get_group_indices(b), minlength=2))
    limits = SAMPLE_ROWS_PER_GROUP / row_counts * 2.0**64
    return group_frame.collect_rows(
        lambda block: hash_row_numbers(block.rows) <= limits[get_group_indices(block)]
    )
