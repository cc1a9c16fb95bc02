"""Counts the cells of a whole column by digit pattern."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from plainfit.data import limits
from plainfit.data.chunks import Chunk
from plainfit.data.cleaning import missing_values
from plainfit.data.inference.cell_patterns import encode_patterns
from plainfit.data.inference.date_parsing import DateOrder, count_date_orders, get_group, match_date
from plainfit.data.inference.number_parsing import NumberFormat, parse_number_format
from plainfit.data.text_formatting import clean_text

# Returns a boolean mask over a chunk's distinct strings.
StringPredicate = Callable[[pa.Array], np.ndarray]


class ColumnProfile:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self.typed_counts: Counter[str] = Counter()
        self.missing_counts: Counter[str] = Counter()
        self.pattern_counts: Counter[str] = Counter()
        # For each pattern, the maximum number of distinct strings in one chunk.
        self.distinct_counts: Counter[str] = Counter()
        for chunk in chunks:
            self.typed_counts[chunk.kind] += chunk.typed_count
            self.missing_counts += chunk.missing_counts
        for _, codes, distinct_strings in self.iterate_text_chunks():
            pattern_codes, patterns = encode_patterns(distinct_strings)
            cell_counts = (
                np.bincount(pattern_codes, np.bincount(codes + 1)[1:]).astype(int).tolist()
            )
            self.pattern_counts.update(dict(zip(patterns, cell_counts, strict=True)))
            self.distinct_counts |= Counter(
                dict(zip(patterns, np.bincount(pattern_codes).tolist(), strict=True))
            )
            if len(self.pattern_counts) > limits.LEVELS:
                break
        self.number_formats: dict[str, NumberFormat] = {}
        self.date_patterns: list[str] = []
        self.text_patterns: list[str] = []
        for pattern, count in self.pattern_counts.items():
            if missing_values.is_missing_marker(pattern):
                self.missing_counts[pattern.strip()] += count
            elif match_date(pattern):
                self.date_patterns.append(pattern)
            elif number_format := parse_number_format(pattern):
                self.number_formats[pattern] = number_format
            elif clean_text(pattern):
                self.text_patterns.append(pattern)

    def iterate_text_chunks(self) -> Iterator[tuple[int, np.ndarray, pa.Array]]:
        return ((i, *chunk.load_text()) for i, chunk in enumerate(self.chunks) if chunk.codes)

    def count_cells(self, patterns: Iterable[str]) -> int:
        return sum(self.pattern_counts[pattern] for pattern in patterns)

    def count_distinct(self, patterns: Iterable[str]) -> int:
        """A lower bound on the number of distinct strings, exact within one chunk."""
        return sum(self.distinct_counts[pattern] for pattern in patterns)

    @property
    def number_count(self) -> int:
        return (
            self.typed_counts["number"]
            + self.typed_counts["duration"]
            + self.count_cells(self.number_formats)
        )

    @property
    def date_count(self) -> int:
        return self.typed_counts["date"] + self.count_cells(self.date_patterns)

    @property
    def is_mostly_values(self) -> bool:
        return self.number_count + self.date_count > self.count_cells(self.text_patterns)

    @cached_property
    def distinct_value_count(self) -> int:
        largest_chunk = max(self.chunks, key=lambda chunk: chunk.typed_count)
        typed_count = (
            len(np.unique(largest_chunk.values()))
            if largest_chunk.values and largest_chunk.typed_count
            else 0
        )
        return typed_count + self.count_distinct([*self.number_formats, *self.date_patterns])

    def list_unambiguous_patterns(self, separator: str) -> list[str]:
        """The patterns that are numbers only if `separator` is the decimal separator."""
        return [
            pattern
            for pattern, number_format in self.number_formats.items()
            if number_format.decimal_separators == {separator}
        ]

    @property
    def ambiguous_date_patterns(self) -> list[str]:
        """The date patterns in which either the day or the month could come first."""
        return [
            pattern
            for pattern in self.date_patterns
            if (match := match_date(pattern)) and get_group(match, "first")
        ]

    @cached_property
    def date_order_counts(self) -> Counter[DateOrder]:
        counts: Counter[DateOrder] = Counter()
        for _, _, distinct_strings in (
            self.iterate_text_chunks() if self.ambiguous_date_patterns else ()
        ):
            counts.update(count_date_orders(distinct_strings))
        return +counts

    def find_first_cell(self, predicate: StringPredicate) -> tuple[int, int, str]:
        """The chunk index, row and text of the first match of `predicate`, which must exist."""
        for index, codes, distinct_strings in self.iterate_text_chunks():
            if (is_match := np.append(predicate(distinct_strings), False)[codes]).any():
                row = int(is_match.argmax())
                return index, row, distinct_strings[int(codes[row])].as_py()
        raise LookupError


def build_pattern_predicate(target_patterns: Collection[str]) -> StringPredicate:
    def match_patterns(distinct_strings: pa.Array) -> np.ndarray:
        codes, patterns = encode_patterns(distinct_strings)
        targets = set(target_patterns)
        return np.array([pattern in targets for pattern in patterns])[codes]

    return match_patterns
