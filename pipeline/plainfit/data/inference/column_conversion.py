"""The steps that converting number, duration and date columns share."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from plainfit.core.messages import CodedMessage
from plainfit.core.table import DATE_RANGE, Column
from plainfit.data.chunks import ArrayLoader, store_array
from plainfit.data.context import ReadContext, build_missing_notes
from plainfit.data.inference.column_profile import ColumnProfile, build_pattern_predicate
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import CellProblem


def check_type_mismatches(
    name: str,
    profile: ColumnProfile,
    context: ReadContext,
    patterns: list[str],
    kinds: set[str],
    expected_type: str,
) -> None:
    """Raise RunError if the column has text of `patterns`, or typed cells of `kinds`."""
    if patterns:
        raise context.build_type_mismatch_error(
            name,
            profile,
            build_pattern_predicate(patterns),
            profile.count_cells(patterns),
            expected_type,
        )
    for index, chunk in enumerate(profile.chunks):
        if chunk.values and chunk.typed_count and chunk.kind in kinds:
            values = chunk.values()
            row = int(np.isnan(values).argmin())
            is_date = chunk.kind == "date" and DATE_RANGE[0] <= values[row]
            cell = (
                index,
                row,
                Column(name, "date" if is_date else "number").format_level(values[row]),
            )
            raise context.build_cell_error(
                name,
                cell,
                CellProblem.STRAY_TYPED_VALUE(kind=chunk.kind, expected_type=expected_type),
            )


def convert_chunks(
    profile: ColumnProfile,
    context: ReadContext,
    parse: Callable[[pa.Array], np.ndarray],
    is_numeric: bool,
) -> list[ArrayLoader]:
    missing = (context.dataset.missing or ()) if is_numeric else ()
    loaders = []
    for chunk in profile.chunks:
        if chunk.codes is None:
            loaders.append(chunk.values or partial(np.full, chunk.row_count, np.nan))
            continue
        codes, distinct_strings = chunk.load_text()
        values = chunk.mask_missing_values(
            np.append(parse(distinct_strings), np.nan)[codes], missing
        )
        if chunk.values:
            values = np.where(codes < 0, chunk.values(), values)
        loaders.append(store_array(values, context.store))
    return loaders


def build_conversion_notes(
    name: str, profile: ColumnProfile, noun: str, conversion_counts: Counter[CodedMessage]
) -> list[CodedMessage]:
    notes = [
        ReadNote.CONVERTED_VALUES(name=name, count=count, noun=noun, conversion=conversion)
        for conversion, count in (+conversion_counts).items()
    ]
    return notes + build_missing_notes(name, profile, profile.missing_counts)
