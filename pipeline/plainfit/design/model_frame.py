"""A model's usable rows, encoded for fitting and shared by all its variants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import TypeVar

import numpy as np

from plainfit.config.option_compatibility import find_option_problems
from plainfit.core.accumulators import SortOrder, factorize_values, fold_parts, merge_accumulators
from plainfit.core.lazy_property import lazy_property
from plainfit.core.problems import RunError
from plainfit.core.table import Block, Column, Part, map_parts, store_blocks
from plainfit.data.expressions.selections import is_selection_column
from plainfit.design.column_statistics import (
    ColumnStatistics,
    compute_column_statistics,
    select_usable_rows,
)
from plainfit.design.count_weights import check_weights_are_not_counts
from plainfit.design.frequencies import FREQUENCY, add_frequencies, sample_cases
from plainfit.design.frequencies import WEIGHT as WEIGHT
from plainfit.design.model_spec import ModelSpec
from plainfit.design.outcome_coding import configure_family, resolve_outcome
from plainfit.design.problem_codes import ModelProblem
from plainfit.design.variable_profile import VariableProfile, build_variable_profile
from plainfit.methods.family import Family

T = TypeVar("T")
# Reserved column keys in a frame's blocks. No real column's name starts with NUL.
OFFSET, TIME = "\0offset", "\0time"
SUBSAMPLE_ROWS = 20_000
CELLS_PER_SLICE = 2**18
MAX_SORTED_CELLS = 50_000_000
SORTED_BLOCK_ROWS = 65_536
MAX_LAG_FRACTION = 0.25
INTEGER_CHECK_ROWS = 1_000


def get_group_key(name: str) -> str:
    """Return the block key for the group codes of a cluster or panel column."""
    return "\0group " + name


def get_context_key(name: str) -> str:
    """Return the block key for the stored values of a context or a question column."""
    return "\0context " + name


@dataclass(frozen=True)
class ModelFrame:
    """Levels are encoded as indices, and weights are scaled to a mean of 1 over cases."""

    spec: ModelSpec
    columns: Mapping[str, Column]
    source: Sequence[Part]
    column_statistics: ColumnStatistics
    family_name: str
    outcome: VariableProfile
    predictors: dict[str, VariableProfile]
    context_columns: tuple[str, ...] = ()  # the columns that may group or order the rows

    def __getstate__(self) -> dict[str, object]:
        """Omit the rows: block functions serialize their frame to workers, which need none."""
        return {
            k: v
            for k, v in vars(self).items()
            if k not in ("source", "_parts", "subsample", "family")
        }

    @lazy_property
    def family(self) -> Family:
        return configure_family(self.spec, self.family_name)

    @property
    def case_count(self) -> int:
        return self.column_statistics.case_count

    @property
    def level_weights(self) -> np.ndarray:
        """The weight of each level of the outcome."""
        return self.outcome.weights if self.family.has_levels else np.empty(0)

    @property
    def event(self) -> str | None:
        return self.outcome.levels[1] if self.family.outcome == "two_levels" else None

    @property
    def default_outcome_level(self) -> str | None:
        """Of an ordinal or a multinomial scenario: the first level of the most common view."""
        if self.family.outcome not in ("ordered", "unordered"):
            return None
        views = self.family.build_outcome_views(self.level_weights)
        view = max(views, key=lambda view: self.level_weights[list(view.levels)].sum())
        return self.outcome.levels[view.levels[0]]

    def count_groups(self, name: str) -> int:
        return len(self.column_statistics.tallies[name].values)

    def fold_blocks(self, map_block: Callable[[Block], T], column_count: int = 1) -> T:
        """Merge `map_block` over slices sized so that `column_count` columns fit the CPU cache."""
        slice_length = max(CELLS_PER_SLICE // column_count, 2_048)

        def fold_slices(block: Block) -> T | None:
            starts = range(0, len(block), slice_length)
            return reduce(
                merge_accumulators,
                (map_block(block.take(slice(i, i + slice_length))) for i in starts),
                None,
            )

        total = fold_parts(self._parts, fold_slices)
        assert total is not None
        return total

    def collect_rows(self, predicate: Callable[[Block], np.ndarray]) -> Block:
        return Block.concatenate(self.fold_blocks(lambda block: [block.take(predicate(block))]))

    @lazy_property
    def subsample(self) -> Block:
        """All the cases, or about SUBSAMPLE_ROWS of them chosen by their row numbers."""
        fraction = SUBSAMPLE_ROWS / self.case_count
        return Block.concatenate(self.fold_blocks(lambda block: [sample_cases(block, fraction)]))

    def get_times(self, block: Block) -> np.ndarray:
        """Return the `time` column, or the row numbers if there is none."""
        return block.columns.get(TIME, block.rows)

    def get_series_codes(self, block: Block) -> np.ndarray:
        """Return each row's series code. Each panel group is a separate time series."""
        names = [name for name in self.spec.model.panel if name != self.spec.dataset.time]
        return block[get_group_key(names[0])] if names else np.zeros(len(block), int)

    @lazy_property
    def _parts(self) -> Sequence[Part]:
        parts = map_parts(self.source, self._encode_block)
        if self.column_statistics.row_count <= SUBSAMPLE_ROWS:
            parts = [cache(part) for part in parts]
        return parts if self.spec.lags is None else self._sort_by_time(parts)

    def _sort_by_time(self, parts: Sequence[Part]) -> Sequence[Part]:
        def compute_ordering(block: Block) -> SortOrder | None:
            return (
                SortOrder.from_keys([self.get_series_codes(block), self.get_times(block)])
                if len(block)
                else None
            )

        merged_ordering = fold_parts(parts, compute_ordering)
        if merged_ordering and merged_ordering.is_sorted:
            return parts
        if self.case_count * (len(self.spec.required_columns) + 2) > MAX_SORTED_CELLS:
            raise self.spec.build_error(
                ModelProblem.TOO_MANY_ROWS_TO_SORT(case_count=self.case_count), "errors"
            )
        rows = Block.concatenate([part() for part in parts])
        order = np.lexsort([self.get_times(rows), self.get_series_codes(rows)])
        starts = range(0, len(order), SORTED_BLOCK_ROWS)
        return store_blocks(rows.take(order[start : start + SORTED_BLOCK_ROWS]) for start in starts)

    def _encode_block(self, block: Block) -> Block:
        spec, statistics, time = self.spec, self.column_statistics, self.spec.dataset.time
        names = (*self.context_columns, *spec.question_columns)
        context = {get_context_key(name): block[name] for name in names}
        block = Block(
            block.rows, {n: block[n] for n in [*spec.required_columns, time] if n} | context
        )
        if statistics.usable_row_count < statistics.row_count:
            block = select_usable_rows(spec, self.columns, block)
        block = add_frequencies(spec, block)
        encoded = {
            name: variable_profile.encode_levels(block[name])
            if variable_profile.is_categorical
            else block[name]
            for name, variable_profile in {
                **self.predictors,
                self.outcome.column.name: self.outcome,
            }.items()
        }
        weights = spec.model.weights
        encoded[WEIGHT] = (
            block[weights] * (self.case_count / statistics.total_weight)
            if weights
            else np.ones(len(block))
        )
        if FREQUENCY in block.columns:
            encoded[FREQUENCY] = block[FREQUENCY]
            encoded[WEIGHT] = encoded[WEIGHT] * block[FREQUENCY]
        if spec.model.exposure:
            encoded[OFFSET] = np.log(block[spec.model.exposure])
        for name in filter(None, [spec.cluster, *spec.model.panel]):
            encoded[get_group_key(name)] = _encode_groups(
                statistics.tallies[name].values, block[name]
            )
        if time:
            encoded[TIME] = block[time]
        return Block(block.rows, encoded | {key: block[key] for key in context})


def _encode_groups(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not len(values):
        return np.zeros(0, int)
    # Searching for the sorted distinct values is many times faster than searching for every row.
    distinct, inverse = factorize_values(values)
    return np.searchsorted(groups, distinct)[inverse]


def build_model_frame(
    spec: ModelSpec, columns: Mapping[str, Column], parts: Sequence[Part]
) -> ModelFrame:
    """Compute column statistics and build the frame. Raise if the data cannot support `spec`."""
    _check_column_types(spec, columns)
    statistics = compute_column_statistics(spec, columns, parts)
    formula = spec.formula
    if statistics.case_count < spec.min_group_size:
        raise spec.build_error(
            ModelProblem.BELOW_MIN_GROUP_SIZE(min_group_size=spec.min_group_size)
        )
    family, outcome = resolve_outcome(
        spec, build_variable_profile(spec, columns[formula.outcome.variable], statistics)
    )
    if problems := find_option_problems(spec.name, spec.model, family):
        raise RunError(*problems)
    predictors = {
        name: build_variable_profile(spec, columns[name], statistics) for name in formula.predictors
    }
    for factor in (factor for term in formula.terms for factor in term):
        predictor = predictors[factor.variable]
        if predictor.is_categorical and factor.is_transformed:
            raise spec.build_error(
                ModelProblem.TRANSFORMED_TEXT(factor=factor.name, variable=factor.variable)
            )
    context = _select_context(spec, columns, parts[0]())
    frame = ModelFrame(spec, columns, parts, statistics, family, outcome, predictors, context)
    _check_positive_values(frame)
    check_weights_are_not_counts(spec, columns, parts, statistics)
    if spec.cluster and frame.count_groups(spec.cluster) < 2:
        raise spec.build_error(ModelProblem.SINGLE_CLUSTER(cluster=spec.cluster), "errors")
    if spec.lags and spec.lags > frame.case_count * MAX_LAG_FRACTION:
        limit = int(frame.case_count * MAX_LAG_FRACTION)
        raise spec.build_error(
            ModelProblem.TOO_MANY_LAGS(lags=spec.lags, case_count=frame.case_count, limit=limit),
            "errors",
        )
    return frame


def _select_context(
    spec: ModelSpec, columns: Mapping[str, Column], block: Block
) -> tuple[str, ...]:
    """Return the declared `id` and `time`, and every date, text or integer column."""
    computed = {call.name for call in spec.formula.derivations}
    excluded = {
        spec.formula.outcome.variable,
        spec.model.exposure,
        *spec.multiplier_columns.values(),
    }
    return tuple(
        name
        for name, values in block.columns.items()
        if name in (spec.dataset.id, spec.dataset.time)
        or (
            name not in excluded | computed
            and not is_selection_column(name)
            and (columns[name].kind != "number" or not (values[:INTEGER_CHECK_ROWS] % 1 > 0).any())
        )
    )


def _check_column_types(spec: ModelSpec, columns: Mapping[str, Column]) -> None:
    roles = [*spec.multiplier_columns.items(), ("exposure", spec.model.exposure)]
    roles += [("trials", spec.formula.outcome.variable)] if spec.model.trials else []
    for key, name in roles:
        if name and columns[name].kind != "number":
            raise spec.build_error(ModelProblem.ROLE_NOT_NUMERIC(name=name), key)
    if (time := spec.dataset.time) and columns[time].kind == "text":
        raise spec.build_error(ModelProblem.TIME_IS_TEXT(time=time))


def _check_positive_values(frame: ModelFrame) -> None:
    spec, formula = frame.spec, frame.spec.formula
    factors = [formula.outcome, *(factor for term in formula.terms for factor in term)]
    requirements = {f.variable: ("formula", f"log({f.variable})") for f in factors if f.log}
    for key, name in (("weights", spec.model.weights), ("exposure", spec.model.exposure)):
        if name:
            requirements[name] = (key, f"`{key}: {name}`")
    for name, (key, usage) in requirements.items():
        if frame.column_statistics.moments[name].minimum <= 0:
            rows = _find_nonpositive_rows(frame, name)
            noun = "row" if len(rows) == 1 else "rows"
            if key == "formula":
                raise spec.build_error(
                    ModelProblem.NONPOSITIVE_LOG(usage=usage, name=name, noun=noun, rows=rows)
                )
            raise spec.build_error(
                ModelProblem.NONPOSITIVE_MULTIPLIER(usage=usage, name=name, noun=noun, rows=rows),
                key,
            )


def _find_nonpositive_rows(frame: ModelFrame, name: str) -> np.ndarray:
    def find_in_block(block: Block) -> list[np.ndarray]:
        usable_block = select_usable_rows(frame.spec, frame.columns, block)
        return [usable_block.rows[usable_block[name] <= 0]]

    return np.concatenate(fold_parts(frame.source, find_in_block))


def build_segment_spec(pooled: ModelFrame, segment: str) -> ModelSpec:
    """Return a spec with the family, event and reference levels of `pooled`, for comparability."""
    spec, outcome = pooled.spec, pooled.outcome
    profiles = {**pooled.predictors, outcome.column.name: outcome}
    scenarios = {
        name: scenario.model_copy(
            update={"outcome_level": scenario.outcome_level or pooled.default_outcome_level}
        )
        for name, scenario in spec.model.scenarios.items()
    }
    return replace(
        spec,
        segment=segment,
        model=spec.model.model_copy(update={"family": pooled.family_name, "scenarios": scenarios}),
        references={
            n: variable_profile.levels[variable_profile.reference_index]
            for n, variable_profile in profiles.items()
            if variable_profile.levels
        },
        event=pooled.event,
        outcome_levels=outcome.levels if pooled.family.has_levels else (),
    )
