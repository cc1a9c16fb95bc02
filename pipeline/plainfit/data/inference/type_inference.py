"""Classifies a column of any source as numbers, dates or text."""

import re
from dataclasses import replace

from plainfit.config.schema import Variable
from plainfit.core.messages import CodedMessage
from plainfit.data import limits
from plainfit.data.cells import EXACT_INTEGER_LIMIT
from plainfit.data.cleaning.nonresponse_codes import mask_nonresponse_codes
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.inference.column_profile import ColumnProfile, build_pattern_predicate
from plainfit.data.inference.date_columns import convert_to_dates, find_invalid_dates
from plainfit.data.inference.date_parsing import get_group, match_date
from plainfit.data.inference.duration_parsing import is_duration_column
from plainfit.data.inference.number_parsing import parse_numbers
from plainfit.data.inference.numeric_columns import (
    convert_to_durations,
    convert_to_numbers,
)
from plainfit.data.inference.text_columns import convert_to_text, parse_yes_no
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.problem_codes import CellProblem

_MAX_CATEGORY_LEVELS = 20
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|or (more|less|fewer)|(-|–|to) ?\d+)")
_EXACT_DIGITS = len(str(EXACT_INTEGER_LIMIT))


def infer_column_type(name: str, profile: ColumnProfile, context: ReadContext) -> TypedColumn:
    """Raises RunError if the cells do not have a single type."""
    if oversized_patterns := [
        pattern for pattern in profile.text_patterns if len(pattern) > limits.CELL_CHARACTERS
    ]:
        raise context.build_cell_error(
            name,
            profile.find_first_cell(build_pattern_predicate(oversized_patterns)),
            CellProblem.CELL_TOO_LONG(limit=limits.CELL_CHARACTERS),
        )
    variable_config = context.get_variable_config(name)
    if is_duration_column(profile, variable_config):
        return convert_to_durations(name, profile, context)
    if variable_config.type == "numeric":
        return mask_nonresponse_codes(convert_to_numbers(name, profile, context), context)
    if _is_label_column(profile, variable_config):
        return convert_to_text(name, profile, context)
    if reason := _find_code_reason(profile):
        text_column = convert_to_text(name, profile, context)
        note = ReadNote.KEPT_AS_TEXT(name=name, reason=reason)
        return replace(text_column, notes=[note, *text_column.notes])
    if (
        profile.text_patterns
        and profile.distinct_value_count <= 4
        and all(map(parse_yes_no, profile.text_patterns))
    ):
        # Yes and no, some of them written 1 and 0.
        boolean_column = convert_to_text(name, profile, context)
        if len(boolean_column.column.levels) == 2 and all(
            map(parse_yes_no, boolean_column.column.levels)
        ):
            return boolean_column
    if profile.date_count <= profile.number_count:
        return mask_nonresponse_codes(convert_to_numbers(name, profile, context), context)
    if _has_date_like_codes(profile):
        return convert_to_text(name, profile, context)
    return convert_to_dates(name, profile, context)


def _is_label_column(profile: ColumnProfile, variable_config: Variable) -> bool:
    text_count, value_count = (
        profile.count_cells(profile.text_patterns),
        profile.number_count + profile.date_count,
    )
    unit_patterns = [
        pattern for pattern, number_format in profile.number_formats.items() if number_format.unit
    ]
    is_mixed = text_count or unit_patterns or (profile.number_count and profile.date_count)
    if is_mixed and (
        variable_config.type == "categorical" or variable_config.levels or variable_config.reference
    ):
        return True
    if unit_patterns and profile.count_cells(unit_patterns) == value_count:
        # A few quantities that recur, such as 10 mg, 20 mg and placebo, or 1 year and 2 years.
        units = {profile.number_formats[pattern].unit for pattern in unit_patterns}
        if (text_count or len(units) > 1) and profile.count_distinct(unit_patterns) <= min(
            _MAX_CATEGORY_LEVELS, value_count / 2
        ):
            return True
    # A column with many distinct numbers is not categorical, however many cells are text.
    distinct_limit = max(
        _MAX_CATEGORY_LEVELS / 2, 2 * profile.count_distinct(profile.text_patterns)
    )
    return text_count > value_count and (
        not value_count or profile.distinct_value_count <= distinct_limit
    )


def _find_code_reason(profile: ColumnProfile) -> CodedMessage | None:
    number_formats = profile.number_formats
    if profile.date_count or not all(
        number_format.is_integer for number_format in number_formats.values()
    ):
        return None
    if _has_bands(profile):
        return NoteClause.BANDS()
    padded_patterns = [
        s
        for s, number_format in number_formats.items()
        if number_format.digits[0] == "0" and len(number_format.digits) > 1
    ]
    has_inexact_integers = any(
        len(number_format.digits) >= _EXACT_DIGITS for number_format in number_formats.values()
    ) and any(
        (abs(parse_numbers(distinct_strings, ".")) >= EXACT_INTEGER_LIMIT).any()
        for _, _, distinct_strings in profile.iterate_text_chunks()
    )
    if not (padded_patterns or has_inexact_integers) or any(
        (chunk.values() % 1 > 0).any() for chunk in profile.chunks if chunk.values
    ):
        return None
    if padded_patterns:
        return NoteClause.LEADING_ZEROS(count=profile.count_cells(padded_patterns))
    return NoteClause.LONG_INTEGERS()


def _has_bands(profile: ColumnProfile) -> bool:
    """Whether the values are bands: 0, 1, 2, 3+; or 50-, 55-, whose dashes are not minus signs."""
    if profile.text_patterns:
        is_all_bands = all(_BAND.fullmatch(pattern.strip()) for pattern in profile.text_patterns)
        has_band_syntax = is_all_bands and profile.count_cells(profile.text_patterns) >= 3
    else:
        dashes = [pattern.endswith("-") for pattern in profile.number_formats]
        has_band_syntax = bool(dashes) and all(dashes) and not profile.typed_counts["number"]
    return has_band_syntax and profile.distinct_value_count <= min(
        _MAX_CATEGORY_LEVELS, profile.number_count / 2
    )


def _has_date_like_codes(profile: ColumnProfile) -> bool:
    """School years (2012-13) and bank codes (40.47.84) match date patterns, but are not dates."""
    if profile.typed_counts["date"]:
        return False
    invalid_count = sum(
        int(find_invalid_dates(distinct_strings).sum())
        for _, _, distinct_strings in profile.iterate_text_chunks()
    )
    matches = filter(None, map(match_date, profile.date_patterns))
    lacks_days = not any(get_group(match, "day") or get_group(match, "first") for match in matches)
    return invalid_count > (0 if lacks_days else profile.count_distinct(profile.date_patterns) / 2)
