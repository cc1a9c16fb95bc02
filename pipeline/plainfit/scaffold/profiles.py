"""The rows that `init` examines, and cached statistics of each column over them."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plainfit.core.table import Block, Column, Table
from plainfit.design.column_statistics import MAX_OUTCOME_LEVELS
from plainfit.scaffold import name_patterns

SAMPLE_ROWS = 20_000
MAX_CATEGORY_CODES = 30


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    column: Column
    values: np.ndarray

    @property
    def name(self) -> str:
        return self.column.name

    def matches_name(self, *patterns: re.Pattern[str]) -> bool:
        """Whether the name, or the label that the file gives it, matches one of `patterns`."""
        return any(pattern.search(name) for pattern in patterns for name in self.normalized_names)

    @cached_property
    def normalized_names(self) -> list[str]:
        names = (self.name, self.column.label)
        return [name_patterns.normalize_name(name) for name in names if name]

    @cached_property
    def present(self) -> np.ndarray:
        return self.column.is_present(self.values)

    @cached_property
    def present_values(self) -> np.ndarray:
        return self.values[self.present]

    @cached_property
    def _value_counts(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.present_values, return_counts=True)

    @property
    def distinct(self) -> np.ndarray:
        return self._value_counts[0]

    @property
    def counts(self) -> np.ndarray:
        return self._value_counts[1]

    @property
    def distinct_count(self) -> int:
        return len(self.distinct)

    @property
    def levels(self) -> list[str]:
        return [self.column.format_level(value) for value in self.distinct]

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's index in `distinct`, or -1 where the value is missing."""
        codes = np.full(len(self.values), -1)
        codes[self.present] = np.unique(self.present_values, return_inverse=True)[1]
        return codes

    @property
    def is_unique(self) -> bool:
        return self.distinct_count == len(self.present_values)

    @cached_property
    def is_whole(self) -> bool:
        return self.column.kind == "number" and not (self.distinct % 1).any()

    @property
    def is_count(self) -> bool:
        return self.is_whole and self.distinct_count > 0 and self.distinct[0] >= 0

    @cached_property
    def is_labelled(self) -> bool:
        """Whether the values are text, or codes with value labels in the source."""
        if self.column.kind == "text":
            return True
        labels = self.column.level_labels
        return 0 < self.distinct_count <= len(labels) and set(self.levels) <= labels.keys()

    @cached_property
    def is_coded(self) -> bool:
        """Whether the values are unlabelled numbers that, by the name, stand for groups."""
        if self.is_labelled or not self.is_whole or self.distinct_count <= 2:
            return False
        is_repeated = self.distinct_count <= len(self.present_values) / 2
        for pattern, length in name_patterns.CYCLE_LENGTHS.items():
            if self.matches_name(pattern):
                return is_repeated and self.distinct[0] >= 0 and self.distinct[-1] <= length
        if self.matches_name(name_patterns.IDENTIFIER):
            return not self.matches_name(name_patterns.PERIOD)
        if self.matches_name(name_patterns.UNIT, name_patterns.GROUP):
            # A right-skewed `doctor` with many zeros is a count of visits, not an id.
            return not (self.distinct[0] == 0 and self.counts[0] > 3 * np.median(self.counts))
        if self.matches_name(name_patterns.AMBIGUOUS_UNIT):
            return self.distinct_count > MAX_CATEGORY_CODES or self.distinct[0] > 100
        return is_repeated and self.matches_name(name_patterns.CATEGORY_CODE)

    @property
    def is_categorical(self) -> bool:
        return self.is_labelled or self.is_coded

    @property
    def term_count(self) -> int:
        return self.distinct_count - 1 if self.is_categorical else 1

    def is_constant_within(self, groups: "ColumnProfile") -> bool:
        rows = self.present & groups.present
        codes, values = groups.codes[rows], self.values[rows]
        last_values = np.zeros(groups.distinct_count, values.dtype)
        last_values[codes] = values
        return bool(rows.any() and (last_values[codes] == values).all())


def count_combinations(profiles: list[ColumnProfile]) -> int:
    """Count the distinct rows of `profiles`, with missing as one more value."""
    keys = np.zeros(len(profiles[0].values), int)
    for profile in profiles:
        keys = keys * (profile.distinct_count + 1) + profile.codes + 1
        keys = np.unique(keys, return_inverse=True)[1]
    return int(keys.max()) + 1


def is_row_key(profiles: list[ColumnProfile]) -> bool:
    return count_combinations(profiles) == len(profiles[0].values)


@dataclass(frozen=True)
class TableSample:
    """A seeded sample of the rows that have an outcome; all of them in a small table."""

    table: Table
    rows: Block
    outcome: ColumnProfile
    others: dict[str, ColumnProfile]
    # The number of the table's rows that each sampled row represents.
    expansion: np.ndarray
    _full_profiles: dict[str, ColumnProfile] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return bool((self.expansion == 1).all())

    def load_full(self, profile: ColumnProfile) -> ColumnProfile:
        """Return the profile of the same column over every row that has an outcome."""
        if self.is_complete:
            return profile
        if profile.name not in self._full_profiles:
            self._full_profiles[profile.name] = _load_column(
                self.table, profile.name, self.outcome.name
            )
        return self._full_profiles[profile.name]


def draw_table_sample(table: Table, outcome: str) -> TableSample:
    """Sample each level of a discrete `outcome` separately, so that a rare one keeps its rows."""
    full = _load_column(table, outcome, outcome)
    row_count = len(full.values)
    expansion = np.full(row_count, max(row_count / SAMPLE_ROWS, 1))
    if row_count > SAMPLE_ROWS and full.distinct_count <= MAX_OUTCOME_LEVELS:
        level_expansion = np.maximum(full.counts * full.distinct_count / SAMPLE_ROWS, 1)
        expansion = level_expansion[np.searchsorted(full.distinct, full.values)]
    is_sampled = np.random.default_rng(0).random(row_count) * expansion < 1
    blocks, start = [], 0
    for block in table.iter_blocks():
        indices = np.flatnonzero(full.column.is_present(block[outcome]))
        blocks.append(block.take(indices[is_sampled[start : start + len(indices)]]))
        start += len(indices)
    rows = Block.concatenate(blocks)
    others = {name: ColumnProfile(column, rows[name]) for name, column in table.columns.items()}
    return TableSample(
        table, rows, others.pop(outcome), others, expansion[is_sampled], {outcome: full}
    )


def _load_column(table: Table, name: str, outcome: str) -> ColumnProfile:
    is_present = table.columns[outcome].is_present
    parts = [block[name][is_present(block[outcome])] for block in table.iter_blocks()]
    return ColumnProfile(table.columns[name], np.concatenate(parts))
