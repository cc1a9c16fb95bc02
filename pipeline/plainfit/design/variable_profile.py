"""A variable's type, ordered levels and summary statistics over the usable rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plainfit.core.accumulators import Moments
from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Column
from plainfit.data.inference.level_order import find_default_reference, sort_levels
from plainfit.data.limits import MIN_QUOTED_ROWS
from plainfit.design.column_statistics import MAX_LEVELS, ColumnStatistics, is_categorical_column
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem
from plainfit.methods.variants import SummaryStatistics

# A text predictor with more levels than both of these has too few rows to estimate them.
_ALWAYS_ALLOWED_LEVELS = 10
_MAX_LEVELS_PER_ROW = 0.75


@dataclass(frozen=True)
class VariableProfile:
    """`values` holds the levels' stored values in display order; empty above the level limit."""

    column: Column
    is_categorical: bool
    values: np.ndarray
    levels: tuple[str, ...]
    labels: dict[str, str]
    case_counts: np.ndarray
    weights: np.ndarray
    reference_index: int
    summary_statistics: dict[
        bool, SummaryStatistics
    ]  # False: untransformed; True: log, if always positive
    is_integer: bool

    @property
    def is_continuous(self) -> bool:
        return not self.is_categorical and not 0 < len(self.levels) <= 2

    def encode_levels(self, stored_values: np.ndarray) -> np.ndarray:
        """Return `stored_values` as indices into `levels`."""
        if self.column.kind == "text":
            return self._positions_by_code.take(stored_values)
        if len(self.values) == 2:
            return (stored_values == self.values[1]).astype(np.intp)
        order = np.argsort(self.values)
        return order[np.searchsorted(self.values[order], stored_values)]

    @lazy_property
    def _positions_by_code(self) -> np.ndarray:
        positions = np.zeros(len(self.column.levels), np.int32)
        positions[self.values] = np.arange(len(self.values))
        return positions

    def get_encoded_value(self, level: str) -> float:
        """Return the value that represents `level` in a frame's blocks."""
        position = self.levels.index(level)
        return position if self.is_categorical else self.values[position]

    def reorder_levels(self, order: Sequence[int]) -> "VariableProfile":
        positions = list(order)
        return replace(
            self,
            values=self.values[positions],
            levels=tuple(self.levels[i] for i in positions),
            case_counts=self.case_counts[positions],
            weights=self.weights[positions],
            reference_index=positions.index(self.reference_index),
        )

    def find_level_index(self, text: str) -> int | None:
        return find_level(text, self.levels, self.labels)


def find_level(text: str, levels: Sequence[str], labels: Mapping[str, str]) -> int | None:
    """Return the index of the level matching `text` by name, label, number or casefolded form."""
    for normalize in (str, _normalize_level):
        for names in (levels, [labels.get(name, name) for name in levels]):
            normalized_names = [normalize(name) for name in names]
            if normalize(text) in normalized_names:
                return normalized_names.index(normalize(text))
    return None


def build_variable_profile(
    spec: ModelSpec, column: Column, statistics: ColumnStatistics, force_categorical: bool = False
) -> VariableProfile:
    name, tally, variable_config = (
        column.name,
        statistics.tallies[column.name],
        spec.get_variable_config(column.name),
    )
    level_count = len(tally.values) if tally.is_complete else 0
    names = tuple(column.format_level(value) for value in tally.values[:level_count])
    # A column with a value label for every code is categorical unless the config sets `type`.
    is_labelled = (
        not variable_config.type
        and level_count > 0
        and all(n in column.level_labels for n in names)
    )
    is_categorical = force_categorical or is_categorical_column(spec, column) or is_labelled
    if is_categorical and not tally.is_complete:
        raise spec.build_error(ModelProblem.TOO_MANY_PREDICTOR_LEVELS(name=name, limit=MAX_LEVELS))
    if column.kind == "text" and name in spec.formula.predictors and not force_categorical:
        _check_rows_per_level(spec, name, level_count, statistics.case_count)
    summary_statistics = {}
    if column.kind != "text":
        summary_statistics[False] = _summarize_moments(
            statistics.moments[name], statistics.case_count
        )
        if summary_statistics[False].low > 0:
            summary_statistics[True] = _summarize_moments(
                statistics.log_moments[name], statistics.case_count
            )
    variable_profile = VariableProfile(
        column=column,
        is_categorical=is_categorical,
        values=tally.values[:level_count],
        levels=names,
        labels=dict(column.level_labels),
        case_counts=tally.row_counts[:level_count],
        weights=tally.weights[:level_count] * statistics.case_count / statistics.total_weight,
        reference_index=0,
        summary_statistics=summary_statistics,
        is_integer=not statistics.fractional_block_counts.get(name),
    )
    return _apply_variable_config(spec, variable_profile) if level_count else variable_profile


def _check_rows_per_level(spec: ModelSpec, name: str, level_count: int, case_count: int) -> None:
    # With trials or an exposure, one row summarises many cases.
    if spec.model.trials or spec.model.exposure:
        return
    if level_count > max(_ALWAYS_ALLOWED_LEVELS, _MAX_LEVELS_PER_ROW * case_count):
        raise spec.build_error(
            ModelProblem.ONE_LEVEL_PER_ROW(
                name=name, level_count=level_count, case_count=case_count
            )
        )


def _apply_variable_config(spec: ModelSpec, variable_profile: VariableProfile) -> VariableProfile:
    name, variable_config = (
        variable_profile.column.name,
        spec.get_variable_config(variable_profile.column.name),
    )
    level_order = (
        list(range(len(variable_profile.levels)))
        if variable_profile.column.ordered
        else sort_levels(variable_profile.levels)
    )
    matches = (
        (variable_profile.find_level_index(text), label)
        for text, label in (variable_config.levels or {}).items()
    )
    configured_labels = {position: label for position, label in matches if position is not None}
    variable_profile = replace(
        variable_profile,
        labels=variable_profile.labels
        | {variable_profile.levels[i]: v for i, v in configured_labels.items()},
    )
    reference = (
        variable_profile.find_level_index(variable_config.reference)
        if variable_config.reference
        else None
    )
    if variable_config.reference and reference is None and spec.segment is None:
        pairs = zip(variable_profile.levels, variable_profile.case_counts, strict=True)
        disclosable_levels = [level for level, row_count in pairs if row_count >= MIN_QUOTED_ROWS]
        text, levels = variable_config.reference, variable_profile.levels
        problem = (
            ModelProblem.UNKNOWN_REFERENCE(
                name=name, reference=text, choices=disclosable_levels, cells=levels
            )
            if disclosable_levels
            else ModelProblem.UNKNOWN_RARE_REFERENCE(name=name, reference=text, cells=levels)
        )
        raise spec.build_variable_error(name, "reference", problem)
    if reference is None and (experiment := spec.model.experiment) and experiment.arm == name:
        reference = variable_profile.find_level_index(experiment.control)
    if reference is None and spec.references.get(name) in variable_profile.levels:
        reference = variable_profile.levels.index(spec.references[name])
    if reference is None:
        is_ordered = variable_profile.column.ordered
        reference = 0 if is_ordered else find_default_reference(variable_profile.levels)
    variable_profile = replace(variable_profile, reference_index=reference)
    return variable_profile.reorder_levels(
        [*configured_labels, *(i for i in level_order if i not in configured_labels)]
    )


def _summarize_moments(moments: Moments, case_count: int) -> SummaryStatistics:
    variance = moments.sum_of_squares / moments.total_weight * case_count / max(case_count - 1, 1)
    return SummaryStatistics(
        *map(float, (moments.mean, np.sqrt(variance), moments.minimum, moments.maximum))
    )


def _normalize_level(name: str) -> object:
    try:
        return float(name)
    except ValueError:
        return name.strip().casefold()
