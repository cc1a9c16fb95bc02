"""Converts number and duration columns. An unresolved ambiguity raises an error."""

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa

from plainfit.core.table import Column
from plainfit.data import limits
from plainfit.data.context import ReadContext, TextRereadRequired, TypedColumn
from plainfit.data.inference.column_conversion import (
    build_conversion_notes,
    check_type_mismatches,
    convert_chunks,
)
from plainfit.data.inference.column_profile import ColumnProfile, build_pattern_predicate
from plainfit.data.inference.duration_parsing import match_duration, parse_durations
from plainfit.data.inference.number_parsing import parse_numbers
from plainfit.data.note_codes import NoteClause
from plainfit.data.problem_codes import CellProblem

_SEPARATOR_NAMES = {".": "point", ",": "comma"}
_OTHER_SEPARATOR = {".": ",", ",": "."}
_MIN_TYPED_CELLS = 10


def convert_to_numbers(name: str, profile: ColumnProfile, context: ReadContext) -> TypedColumn:
    check_type_mismatches(
        name,
        profile,
        context,
        [*profile.text_patterns, *profile.date_patterns],
        {"date"},
        "numbers",
    )
    unit = _infer_unit(name, profile, context)
    separator = _infer_decimal_separator(name, profile, context)
    if conflicting_patterns := profile.list_unambiguous_patterns(_OTHER_SEPARATOR[separator]):
        expected_type = f"numbers with a decimal {_SEPARATOR_NAMES[separator]}"
        raise context.build_type_mismatch_error(
            name,
            profile,
            build_pattern_predicate(conflicting_patterns),
            profile.count_cells(conflicting_patterns),
            expected_type,
        )
    loaders = convert_chunks(
        profile, context, partial(parse_numbers, separator=separator), is_numeric=True
    )
    decimal_comma_count = sum(
        chunk.typed_count for chunk in profile.chunks if chunk.fast_path_separator == ","
    )
    conversion_counts = Counter({NoteClause.DECIMAL_COMMA(): decimal_comma_count})
    is_quotable = (
        profile.count_cells(profile.number_formats) >= limits.MIN_QUOTED_ROWS or len(unit) == 1
    )
    without_unit = (
        NoteClause.WITHOUT_UNIT(unit=unit) if is_quotable else NoteClause.WITHOUT_PRIVATE_UNIT()
    )
    for pattern, number_format in profile.number_formats.items():
        for conversion, applies in {
            NoteClause.DECIMAL_COMMA(): separator == "," and "," in number_format.digits,
            NoteClause.THOUSANDS_MARKS(): bool(set(number_format.digits) - {"0", "9", separator}),
            without_unit: bool(number_format.unit),
            NoteClause.ACCOUNTING_SIGN(): number_format.has_accounting_sign,
        }.items():
            conversion_counts[conversion] += profile.pattern_counts[pattern] * applies
    conversion_counts[NoteClause.DURATIONS()] = profile.typed_counts["duration"]
    column = Column(name, "number", is_duration=bool(profile.typed_counts["duration"]))
    has_huge_values = any(chunk.has_huge_values for chunk in profile.chunks)
    return TypedColumn(
        column,
        loaders,
        build_conversion_notes(name, profile, "number", conversion_counts),
        has_huge_values,
    )


def convert_to_durations(name: str, profile: ColumnProfile, context: ReadContext) -> TypedColumn:
    matches = [match for pattern in profile.text_patterns if (match := match_duration(pattern))]
    # In a column with 1:02:10, 59:30 may be minutes and seconds.
    patterns = {match.string for match in matches if match["seconds"]} or {
        match.string for match in matches
    }
    mismatched_patterns = [
        s
        for s in (*profile.text_patterns, *profile.number_formats, *profile.date_patterns)
        if s not in patterns
    ]
    check_type_mismatches(
        name, profile, context, mismatched_patterns, {"number", "date"}, "lengths of time"
    )

    def is_invalid(distinct_strings: pa.Array) -> np.ndarray:
        return build_pattern_predicate(patterns)(distinct_strings) & np.isnan(
            parse_durations(distinct_strings)
        )

    if any(
        is_invalid(distinct_strings).any()
        for _, _, distinct_strings in profile.iterate_text_chunks()
    ):
        raise context.build_cell_error(
            name, profile.find_first_cell(is_invalid), CellProblem.INVALID_DURATION()
        )
    loaders = convert_chunks(profile, context, parse_durations, is_numeric=False)
    count = profile.count_cells(patterns) + profile.typed_counts["duration"]
    notes = build_conversion_notes(name, profile, "value", Counter({NoteClause.DURATIONS(): count}))
    return TypedColumn(Column(name, "number", is_duration=True), loaders, notes)


def _infer_unit(name: str, profile: ColumnProfile, context: ReadContext) -> str:
    """The unit that all cells must share. Only a currency sign may be omitted from some."""
    unit_counts = Counter({"": profile.typed_counts["number"]})
    for pattern, number_format in profile.number_formats.items():
        unit_counts[number_format.unit] += profile.pattern_counts[pattern]
    if any(number_format.has_currency for number_format in profile.number_formats.values()):
        del unit_counts[""]
    unit_counts = +unit_counts
    if len(unit_counts) < 2:
        return next(iter(unit_counts), "")
    most_common_unit = unit_counts.most_common(1)[0][0]
    mismatched_patterns = [
        pattern
        for pattern, f in profile.number_formats.items()
        if f.unit != most_common_unit and f.unit in unit_counts
    ]
    mismatched_patterns = mismatched_patterns or [
        pattern for pattern, number_format in profile.number_formats.items() if number_format.unit
    ]
    raise context.build_cell_error(
        name,
        profile.find_first_cell(build_pattern_predicate(mismatched_patterns)),
        CellProblem.MIXED_UNITS(),
    )


def _infer_decimal_separator(name: str, profile: ColumnProfile, context: ReadContext) -> str:
    if context.dataset.decimal:
        return context.dataset.decimal
    evidence_counts = Counter(
        {
            separator: profile.count_cells(profile.list_unambiguous_patterns(separator))
            for separator in ".,"
        }
    )
    fast_path_separators = {
        chunk.fast_path_separator for chunk in profile.chunks if chunk.fast_path_separator
    }
    if fast_path_separators and len(fast_path_separators | set(+evidence_counts)) > 1:
        raise TextRereadRequired
    if fast_path_separators:
        return fast_path_separators.pop()
    ambiguous_patterns = [
        pattern
        for pattern, number_format in profile.number_formats.items()
        if number_format.is_ambiguous
    ]
    column_separator = evidence_counts.most_common(1)[0][0]
    if not ambiguous_patterns or (
        evidence_counts[column_separator]
        and not _is_possible_typo(profile, column_separator, ambiguous_patterns)
    ):
        return column_separator
    separator = _infer_separator_from_typed_cells(
        profile, ambiguous_patterns
    ) or _infer_separator_from_file(profile, context, ambiguous_patterns)
    has_three_digit_integer = any(
        number_format.is_three_digit_integer for number_format in profile.number_formats.values()
    )
    suggests_thousands = has_three_digit_integer and separator in {
        c for s in ambiguous_patterns for c in profile.number_formats[s].digits
    }
    if (
        separator is None
        or suggests_thousands
        or (evidence_counts[column_separator] and separator != column_separator)
    ):
        raise context.build_cell_error(
            name,
            profile.find_first_cell(build_pattern_predicate(ambiguous_patterns)),
            CellProblem.AMBIGUOUS_DECIMAL_MARK(),
        )
    return separator


def _is_possible_typo(
    profile: ColumnProfile, separator: str, ambiguous_patterns: list[str]
) -> bool:
    """One mistyped 1,5 must not make the point in a column of 1.234 a thousands separator."""
    other, unambiguous_patterns = (
        _OTHER_SEPARATOR[separator],
        profile.list_unambiguous_patterns(separator),
    )
    if any(other in profile.number_formats[pattern].digits for pattern in unambiguous_patterns):
        return False
    grouped_patterns = [
        pattern for pattern in ambiguous_patterns if other in profile.number_formats[pattern].digits
    ]
    return profile.count_cells(grouped_patterns) > profile.count_cells(unambiguous_patterns)


def _infer_separator_from_typed_cells(
    profile: ColumnProfile, ambiguous_patterns: list[str]
) -> str | None:
    """If the typed cells are integers above 1000, a text cell such as 40,969 is one too."""
    separators = {
        c for pattern in ambiguous_patterns for c in profile.number_formats[pattern].digits
    } & _OTHER_SEPARATOR.keys()
    if len(separators) > 1 or profile.typed_counts["number"] < max(
        _MIN_TYPED_CELLS, profile.count_cells(ambiguous_patterns)
    ):
        return None
    typed_values = np.concatenate([chunk.values() for chunk in profile.chunks if chunk.values])
    typed_values = abs(typed_values[~np.isnan(typed_values)])
    has_large_integers = not (typed_values % 1).any() and np.quantile(typed_values, 0.1) >= 1000
    return _OTHER_SEPARATOR[separators.pop()] if has_large_integers else None


def _infer_separator_from_file(
    profile: ColumnProfile, context: ReadContext, ambiguous_patterns: list[str]
) -> str | None:
    """The decimal separator that the other columns and the delimiter imply, if they agree."""
    other_profiles = [
        other_profile
        for other_profile in context.value_column_profiles
        if other_profile.pattern_counts.keys() != profile.pattern_counts.keys()
    ]
    evident_separators = {
        separator
        for other_profile in other_profiles
        for separator in ".,"
        if other_profile.list_unambiguous_patterns(separator)
    }
    delimiters, number_formats = context.request.delimiters, profile.number_formats.values()
    if evident_separators:
        # A column of lists, such as "1,2", does not imply a decimal comma if commas delimit fields.
        if delimiters == {","}:
            return "." if "." in evident_separators else None
        return evident_separators.pop() if len(evident_separators) == 1 else None
    if {number_format.unit for number_format in number_formats} & {"$", "£", "¥"}:
        return "."
    if any("," in profile.number_formats[pattern].digits for pattern in ambiguous_patterns):
        return "." if delimiters == {","} else None
    return None if ";" in delimiters else "."
