"""Converts date columns. An unresolved order of day and month raises an error."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from plainfit.core.messages import CodedMessage
from plainfit.core.table import DATE_RANGE, Column
from plainfit.data.chunks import Chunk
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.inference.cell_patterns import encode_patterns
from plainfit.data.inference.column_conversion import (
    build_conversion_notes,
    check_type_mismatches,
    convert_chunks,
)
from plainfit.data.inference.column_profile import ColumnProfile, build_pattern_predicate
from plainfit.data.inference.date_parsing import (
    DATE_ORDERS,
    POSIX_WINDOW,
    DateOrder,
    choose_window,
    get_group,
    list_short_years,
    match_date,
    parse_dates,
)
from plainfit.data.note_codes import NoteClause
from plainfit.data.problem_codes import CellProblem


def convert_to_dates(name: str, profile: ColumnProfile, context: ReadContext) -> TypedColumn:
    mismatched_patterns = [*profile.text_patterns, *profile.number_formats]
    check_type_mismatches(
        name, profile, context, mismatched_patterns, {"number", "duration"}, "dates"
    )
    _check_date_range(name, profile, context)
    _check_swapped_dates(name, profile, context)
    order = _infer_date_order(name, profile, context)
    is_invalid = partial(find_invalid_dates, orders=(order,))
    if any(
        is_invalid(distinct_strings).any()
        for _, _, distinct_strings in profile.iterate_text_chunks()
    ):
        order_suffix = (
            f" if read {order.replace('_', ' ')}" if profile.ambiguous_date_patterns else ""
        )
        raise context.build_cell_error(
            name,
            profile.find_first_cell(is_invalid),
            CellProblem.INVALID_DATE(order_suffix=order_suffix),
        )
    window = _choose_century(profile)
    parse = partial(parse_dates, order=order, window=window)
    loaders = convert_chunks(profile, context, parse, is_numeric=False)
    has_zone = any(chunk.time_zone for chunk in profile.chunks)
    conversion_counts: Counter[CodedMessage] = Counter()
    for chunk in profile.chunks:
        if chunk.time_zone:
            conversion_counts[NoteClause.TIME_ZONE(zone=chunk.time_zone)] += chunk.typed_count
    short_year = NoteClause.TWO_DIGIT_YEAR(first_year=window, last_year=window + 99)
    for pattern in profile.date_patterns:
        match = match_date(pattern)
        assert match
        has_zone |= bool(get_group(match, "offset") or get_group(match, "utc"))
        for conversion, applies in {
            NoteClause.DATE_ORDER(order=order.replace("_", " ")): bool(get_group(match, "first")),
            short_year: len(match["year"]) == 2,
            NoteClause.LOCAL_CLOCK(): bool(get_group(match, "offset")),
            NoteClause.TIME_ZONE(zone="UTC"): bool(get_group(match, "utc") and not match["offset"]),
        }.items():
            conversion_counts[conversion] += profile.pattern_counts[pattern] * applies
    utc_loaders = [partial(_load_utc, chunk, parse) for chunk in profile.chunks if has_zone]
    notes = build_conversion_notes(name, profile, "date", conversion_counts)
    return TypedColumn(Column(name, "date"), loaders, notes, utc_loaders=utc_loaders)


def _load_utc(chunk: Chunk, parse: Callable[..., np.ndarray]) -> np.ndarray:
    load = chunk.utc_values or chunk.values
    values = load() if load else np.full(chunk.row_count, np.nan)
    if chunk.codes is None:
        return values
    codes, distinct_strings = chunk.load_text()
    return np.where(codes < 0, values, parse(distinct_strings, in_utc=True)[codes])


def _choose_century(profile: ColumnProfile) -> int:
    if not any(
        (match := match_date(pattern)) and len(match["year"]) == 2
        for pattern in profile.date_patterns
    ):
        return POSIX_WINDOW
    return choose_window(
        {year for *_, text in profile.iterate_text_chunks() for year in list_short_years(text)}
    )


def _check_date_range(name: str, profile: ColumnProfile, context: ReadContext) -> None:
    for index, chunk in enumerate(profile.chunks):
        days = chunk.values() if chunk.values else np.zeros(0)
        if (is_out_of_range := (days < DATE_RANGE[0]) | (days > DATE_RANGE[1])).any():
            row = int(is_out_of_range.argmax())
            cell = (index, row, f"{days[row]:g} days since 1970")
            raise context.build_cell_error(name, cell, CellProblem.DATE_OUT_OF_RANGE())


def find_invalid_dates(
    distinct_strings: pa.Array, orders: tuple[DateOrder, ...] = DATE_ORDERS
) -> np.ndarray:
    """A mask of the strings that have a date pattern but are invalid in all `orders`."""
    is_unparsed = np.all(
        [np.isnan(parse_dates(distinct_strings, order)) for order in orders], axis=0
    )
    codes, patterns = encode_patterns(distinct_strings)
    return is_unparsed & np.array([bool(match_date(pattern)) for pattern in patterns])[codes]


def _check_swapped_dates(name: str, profile: ColumnProfile, context: ReadContext) -> None:
    """A spreadsheet with the wrong date order swaps days up to 12, and keeps the rest as text."""
    ambiguous_patterns = profile.ambiguous_date_patterns
    if profile.typed_counts["date"] < 3 or not ambiguous_patterns:
        return
    typed_values = np.concatenate([chunk.values() for chunk in profile.chunks if chunk.values])
    days = typed_values[~np.isnan(typed_values)].astype(np.int64).astype("datetime64[D]")
    is_swappable = (days - days.astype("datetime64[M]")).astype(int) < 12
    if (
        is_swappable.all()
        and len(np.unique(days)) > 2
        and profile.date_order_counts.total() >= profile.count_distinct(ambiguous_patterns)
    ):
        raise context.build_cell_error(
            name,
            profile.find_first_cell(build_pattern_predicate(ambiguous_patterns)),
            CellProblem.SWAPPED_DATES(),
        )


def _infer_date_order(name: str, profile: ColumnProfile, context: ReadContext) -> DateOrder:
    ambiguous_patterns = profile.ambiguous_date_patterns
    if context.dataset.dates or not ambiguous_patterns:
        return context.dataset.dates or "day_first"
    if profile.date_order_counts:
        return profile.date_order_counts.most_common(1)[0][0]
    if (
        len(
            orders := {
                order
                for other_profile in context.value_column_profiles
                for order in other_profile.date_order_counts
            }
        )
        == 1
    ):
        return orders.pop()
    # No locale writes the month first with dots.
    if all(
        (match := match_date(pattern)) and match["gap"] == "." for pattern in ambiguous_patterns
    ):
        return "day_first"
    raise context.build_cell_error(
        name,
        profile.find_first_cell(build_pattern_predicate(ambiguous_patterns)),
        CellProblem.AMBIGUOUS_DATE_ORDER(),
    )
