"""Value labels of SPSS, Stata and SAS files: one code for each label, over all of a glob."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from plainfit.config.schema import Variable
from plainfit.core.table import Column
from plainfit.data import arrow_conversion
from plainfit.data.cells import Cells
from plainfit.data.cleaning.missing_values import is_nonresponse_label
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.request import Batch, Job, ReadRequest
from plainfit.data.text_formatting import clean_text, normalize_name

Labels = Mapping[str, str]  # from a code, written as the name of a level, to its label


def format_code(code: float | str) -> str:
    return clean_text(code) if isinstance(code, str) else Column("", "number").format_level(code)


def disambiguate_labels(labels: Labels) -> dict[str, str]:
    counts = Counter(map(normalize_name, labels.values()))
    return {
        code: f"{label} (code {code})" if counts[normalize_name(label)] > 1 else label
        for code, label in labels.items()
    }


def merge_labels(merged_labels: dict[str, str], labels: Labels) -> dict[str, str]:
    """Add one file's `labels` to `merged_labels`. Returns the new code for each changed code."""
    unmatched = {code: normalize_name(label) for code, label in merged_labels.items()}
    unchanged_codes = {
        code for code, label in labels.items() if unmatched.get(code) == normalize_name(label)
    }
    free_codes = {label: code for code, label in unmatched.items() if code not in unchanged_codes}
    recoding = {}
    # New codes follow those in use, so that the default reference level stays the same.
    highest = max((int(code) for code in (*merged_labels, *labels) if code.isdecimal()), default=0)
    unused_codes = map(str, count(highest + 1))
    for code, label in labels.items():
        if code not in unchanged_codes:
            target = free_codes.pop(normalize_name(label), None) or (
                next(unused_codes) if code in merged_labels else code
            )
            merged_labels.setdefault(target, label)
            if target != code:
                recoding[code] = target
    return recoding


def recode_batch(
    job: Job,
    recodings: Mapping[str, Mapping[str, str]],
    labels: Mapping[str, Labels],
    request: ReadRequest,
) -> Batch:
    """`recodings` come from `merge_labels`, and `labels` are the file's own; both by column."""
    batch = job()
    columns, problems, notes = dict(batch.columns), {}, []
    for name in filter(recodings.__contains__, batch.columns):
        cells, source = columns[name], batch.span.source
        recodes_responses = not all(
            is_nonresponse_label(labels[name][code]) for code in recodings[name]
        )
        is_numeric = request.dataset.variables.get(name, Variable()).type == "numeric"
        if recodes_responses and (is_numeric or _has_unlabelled_numbers(cells, labels[name])):
            problems[name] = request.locate_problem(
                ReadProblem.CONFLICTING_LABELS(source=source, name=name, location=source)
            )
        else:
            columns[name] = _recode_cells(cells, recodings[name])
            notes.append(ReadNote.MATCHED_CODES(name=name, source=source))
    optional = {n: cells for n, cells in batch.optional_columns.items() if n not in recodings}
    return replace(
        batch, columns=columns, optional_columns=optional, column_problems=problems, notes=notes
    )


def _list_numbers(cells: Cells) -> list[float]:
    return [] if cells.values is None else np.unique(cells.values[~np.isnan(cells.values)]).tolist()


def _has_unlabelled_numbers(cells: Cells, labels: Labels) -> bool:
    return any(format_code(number) not in labels for number in _list_numbers(cells))


def _recode_cells(cells: Cells, recoding: Mapping[str, str]) -> Cells:
    if cells.values is None:
        assert cells.text is not None
        codes = map(clean_text, (cell or "" for cell in cells.text.to_pylist()))
        return Cells(
            text=arrow_conversion.build_string_array([recoding.get(code, code) for code in codes])
        )
    values = cells.values.copy()
    for number in _list_numbers(cells):
        if target := recoding.get(format_code(number)):
            values[cells.values == number] = float(target)
    return replace(cells, values=values)
