"""Selects optional columns: those that no model uses, and that could be a grouping or a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from plainfit.config.schema import Dataset
from plainfit.core.table import BlockStore
from plainfit.data import arrow_conversion, limits
from plainfit.data.cells import Cells
from plainfit.data.chunks import encode_chunk
from plainfit.data.cleaning import missing_values
from plainfit.data.column_names import is_identifier_name, is_period_name, is_time_name
from plainfit.data.inference.column_profile import ColumnProfile
from plainfit.data.inference.number_parsing import parse_numbers
from plainfit.data.text_formatting import clean_text, normalize_name

ColumnKind = Literal["number", "text", "date"]
CellLoader = Callable[[int], Cells]  # takes the index of a column in its source
SAMPLE_ROWS = 10_000
# A column has repeated values if distinct values are at most this share of its present values.
MAX_DISTINCT_SHARE = 0.95
_KIND_SAMPLE_ROWS = 100
_PREFERRED_DATE_COUNT = 4


@dataclass(frozen=True, slots=True)
class _SampleProfile:
    kind: ColumnKind
    distinct_count: int
    has_repeats: bool


@dataclass
class OptionalColumns:
    """The optional columns of one read: `select_columns`, `locate_columns`, then `load_columns`."""

    # Normalized names that are never optional: requested columns, and those that `derive` replaces.
    excluded_names: frozenset[str] = frozenset()
    # Derived columns that no model uses, and the source columns that only they need.
    derived_names: Sequence[str] = ()
    derive_inputs: Sequence[str] = ()
    # Each selected column's kind in the sample, by priority. None until `select_columns` runs.
    selected: Mapping[str, ColumnKind] | None = None
    dropped_names: frozenset[str] = frozenset()

    def locate_candidates(self, header_names: Sequence[str]) -> dict[str, int]:
        """The index of each column that `select_columns` inspects; empty once it has run."""
        if self.selected is not None:
            return {}
        names = [
            clean_text(header_name)
            for header_name in header_names
            if normalize_name(header_name) not in self.excluded_names
        ]
        return _locate_names(sort_by_name(names)[: limits.OPTIONAL_CANDIDATES], header_names)

    def select_columns(
        self, header_names: Sequence[str], load_cells: CellLoader, dataset: Dataset
    ) -> None:
        """Select from the source's first rows, which `load_cells` returns. Runs only once."""
        if self.selected is not None:
            return
        profiles = {}
        for name, index in self.locate_candidates(header_names).items():
            with suppress(Exception):  # no failure of an optional column may fail the read
                profile = _profile_sample(load_cells(index).take(slice(SAMPLE_ROWS)), dataset)
                has_suggestive_name = is_identifier_name(name) or is_period_name(name)
                if profile and (
                    profile.kind == "date" or profile.has_repeats or has_suggestive_name
                ):
                    profiles[name] = profile
        # Break ties by distinct count: more values mean more clusters or more periods.
        names = sorted(
            profiles, key=lambda n: (not profiles[n].has_repeats, -profiles[n].distinct_count)
        )
        self.selected = apply_column_limit({name: profiles[name].kind for name in names})

    def load_batch(
        self, header_names: Sequence[str], load_cells: CellLoader, dataset: Dataset
    ) -> dict[str, Cells]:
        """Select, locate and load, for a reader that has every column of a batch in memory."""
        self.select_columns(header_names, load_cells, dataset)
        return self.load_columns(self.locate_columns(header_names), load_cells)

    def locate_columns(self, header_names: Sequence[str]) -> dict[str, int]:
        """The index in `header_names` of each column to read, unless missing or duplicated."""
        return _locate_names([*(self.selected or ()), *self.derive_inputs], header_names)

    def load_columns(self, indices: Mapping[str, int], load_cells: CellLoader) -> dict[str, Cells]:
        """One batch of the columns in `indices`, without those that are dropped or fail to load."""
        columns = {}
        for name, index in indices.items():
            if name not in self.dropped_names:
                with suppress(Exception):
                    columns[name] = load_cells(index)
        return columns


def sort_by_name(names: Iterable[str]) -> list[str]:
    """Names that suggest an identifier or a time first, then alphabetical order."""
    return sorted(names, key=lambda n: (not (is_identifier_name(n) or is_time_name(n)), n))


def apply_column_limit(kinds: Mapping[str, ColumnKind]) -> dict[str, ColumnKind]:
    """The first few dates, then identifier-like names, then the rest. Ties keep their order."""
    dates = [name for name, kind in kinds.items() if kind == "date"][:_PREFERRED_DATE_COUNT]
    names = sorted(kinds, key=lambda name: (name not in dates, not is_identifier_name(name)))
    return {name: kinds[name] for name in names[: limits.OPTIONAL_COLUMNS]}


def has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def exceeds_text_limits(distinct_values: pa.Array) -> bool:
    count, byte_count = (
        len(distinct_values),
        len(arrow_conversion.get_text_buffers(distinct_values)[1]),
    )
    return count > limits.OPTIONAL_LEVELS or byte_count > limits.OPTIONAL_MEAN_BYTES * count


def _locate_names(names: Sequence[str], header_names: Sequence[str]) -> dict[str, int]:
    keys = [normalize_name(header_name) for header_name in header_names] if names else []
    counts = Counter(keys)
    indices = {key: index for index, key in enumerate(keys) if key and counts[key] == 1}
    return {
        name: indices[normalize_name(name)] for name in names if normalize_name(name) in indices
    }


def _profile_sample(cells: Cells, dataset: Dataset) -> _SampleProfile | None:
    """None for a sample that is empty, or holds fractional numbers or long text."""
    cells = cells.take(np.flatnonzero(cells.get_presence_mask()))
    if not len(cells) or not (kind := _infer_kind(cells.take(slice(_KIND_SAMPLE_ROWS)), dataset)):
        return None
    counts: list[np.ndarray] = []
    if cells.values is not None:
        counts.append(np.unique(cells.values[~np.isnan(cells.values)], return_counts=True)[1])
    if cells.text is not None:
        codes, distinct_values = arrow_conversion.encode_dictionary(cells.text)
        if exceeds_text_limits(distinct_values):
            return None
        is_present = [
            value not in missing_values.ALL_MARKERS for value in distinct_values.to_pylist()
        ]
        counts.append(np.bincount(codes + 1)[1:][is_present])
    frequencies = np.concatenate(counts)
    has_repeats = bool(len(frequencies) <= MAX_DISTINCT_SHARE * frequencies.sum())
    return _SampleProfile(kind, len(frequencies), has_repeats)


def _infer_kind(cells: Cells, dataset: Dataset) -> ColumnKind | None:
    """None for fractional numbers. Codes with a leading zero are text."""
    chunk = encode_chunk(cells, dataset, BlockStore())
    profile = ColumnProfile([chunk])
    if profile.date_count > profile.number_count + profile.count_cells(profile.text_patterns):
        return "date"
    if profile.text_patterns and not profile.is_mostly_values:
        return "text"
    numbers = [chunk.values()] if chunk.values else []
    if chunk.codes:
        numbers += [
            parse_numbers(chunk.load_text()[1], separator) for separator in dataset.decimal or ".,"
        ]
    if any(map(has_fractions, numbers)):
        return None
    is_padded = any(
        number_format.digits[:2] in ("00", "09")
        for number_format in profile.number_formats.values()
    )
    return "text" if is_padded or profile.text_patterns else "number"
