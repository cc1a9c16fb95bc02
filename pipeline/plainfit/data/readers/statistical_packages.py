"""SPSS, Stata and SAS files, with their labels and their codes for missing values."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.data.cells import Cells, from_python
from plainfit.data.note_codes import ReadNote
from plainfit.data.optional.selection import SAMPLE_ROWS
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.narrow_floats import widen_floats
from plainfit.data.readers.time_formats import convert_times
from plainfit.data.readers.value_labels import format_code, merge_labels, recode_batch
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan
from plainfit.data.text_formatting import clean_text

# Each format's reader function, and whether it supports user-defined missing values.
_READERS = {
    ".sav": ("read_sav", True),
    ".zsav": ("read_sav", True),
    ".por": ("read_por", False),
    ".dta": ("read_dta", True),
    ".sas7bdat": ("read_sas7bdat", True),
    ".xpt": ("read_xport", False),
}


def read_file(path: Path, source: str, request: ReadRequest) -> Iterator[Job]:
    pyreadstat = request.import_driver("pyreadstat", "stats")
    suffix = path.suffix.lower()
    reader, has_codes = _READERS[suffix]
    options: dict[str, Any] = {"user_missing": True} if has_codes else {}
    if request.dataset.encoding and reader != "read_por":
        options["encoding"] = request.dataset.encoding
    # pyreadstat's conversion fails on one out-of-range date, and wraps times past 24 hours.
    options |= {"output_format": "dict", "disable_datetime_conversion": True}
    read_data = partial(getattr(pyreadstat, reader), path, **options)
    try:
        metadata = read_data(metadataonly=True)[1]
        header_names = metadata.column_names
        source_names = {
            name: header_names[i]
            for name, i in request.resolve_columns(header_names, source).items()
        }
        # SAS stores value labels in a separate catalog file.
        catalog = path.with_suffix(".sas7bcat")
        label_sets = (
            pyreadstat.read_sas7bcat(catalog)[1] if catalog.is_file() else metadata
        ).value_labels
        labels, recodings = {}, {}
        for name, header_name in (
            {clean_text(header_name): header_name for header_name in header_names} | source_names
        ).items():
            if label := metadata.column_names_to_labels.get(header_name):
                request.labels[name] = label
            label_set = label_sets.get(metadata.variable_to_label.get(header_name), {})
            labels[name] = _filter_labels(label_set, header_name, metadata)
            if recoding := merge_labels(request.level_labels.setdefault(name, {}), labels[name]):
                recodings[name] = recoding
        if reader == "read_dta" and not request.dataset.encoding:
            from plainfit.data.readers.stata import generate_stata_jobs

            jobs = generate_stata_jobs(path, source, source_names, metadata, request)
        else:
            table, metadata = _read_table(
                read_data, suffix, header_names, set(source_names.values()), request
            )
            jobs = _generate_jobs(
                table, source, suffix, header_names, source_names, metadata, request
            )
        yield from (partial(recode_batch, job, recodings, labels, request) for job in jobs)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise request.build_error(
            ReadProblem.STATISTICAL_FILE_UNREADABLE(error=error, location=source)
        ) from None


def _filter_labels(label_set: dict, header_name: str, metadata: Any) -> dict[str, str]:
    """The labels of the codes that the file does not declare missing."""
    codes = _remove_missing_codes(list(label_set), header_name, metadata)[0]
    # The letters that label the missing values of a numeric column are not codes.
    is_text = metadata.readstat_variable_types[header_name] == "string"
    return {
        format_code(code): label_set[code]
        for code in codes
        if code is not None and isinstance(code, str) == is_text
    }


def _read_table(
    read_data: Callable[..., Any],
    suffix: str,
    header_names: list[str],
    required_names: set[str],
    request: ReadRequest,
) -> tuple[Any, Any]:
    """The values and metadata of `required_names`, and of the optional columns if they decode."""
    optional = request.optional
    with suppress(Exception):
        if candidates := [
            header_names[i] for i in optional.locate_candidates(header_names).values()
        ]:
            sample, metadata = read_data(usecols=candidates, row_limit=SAMPLE_ROWS)
            load_sample = partial(_load_cells, sample, metadata, suffix, header_names, slice(None))
            optional.select_columns(header_names, load_sample, request.dataset)
        if optional_names := {
            header_names[index] for index in optional.locate_columns(header_names).values()
        }:
            return read_data(usecols=list(required_names | optional_names))
    return read_data(usecols=list(required_names) or header_names[:1])


def _load_cells(
    table: Any, metadata: Any, suffix: str, header_names: list[str], rows: slice, index: int
) -> Cells:
    header_name = header_names[index]
    return _build_cells(
        _remove_missing_codes(table[header_name][rows], header_name, metadata)[0],
        header_name,
        metadata,
        suffix,
    )


def _build_cells(values: list, header_name: str, metadata: Any, suffix: str) -> Cells:
    cells = from_python(values)
    if cells.values is not None and metadata.readstat_variable_types[header_name] == "float":
        cells = Cells(widen_floats(cells.values.astype(np.float32)))
    return convert_times(cells, metadata.original_variable_types[header_name], suffix)


def _generate_jobs(
    table: Any,
    source: str,
    suffix: str,
    header_names: list[str],
    source_names: dict[str, str],
    metadata: Any,
    request: ReadRequest,
) -> Iterator[Job]:
    columns = {}
    for name, header_name in source_names.items():
        columns[name], missing_count = _remove_missing_codes(
            table[header_name], header_name, metadata
        )
        if missing_count is not None:
            request.notes.append(ReadNote.DECLARED_MISSING(name=name, count=missing_count))
    row_numbers = range(1, len(table[metadata.column_names[0]]) + 1)
    for start in range(0, len(row_numbers), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        cells = {
            name: _build_cells(values[block], source_names[name], metadata, suffix)
            for name, values in columns.items()
        }
        load_cells = partial(_load_cells, table, metadata, suffix, header_names, block)
        optional = request.optional.load_batch(header_names, load_cells, request.dataset)
        yield partial(Batch, RowSpan(source, row_numbers[block]), cells, optional_columns=optional)


def _remove_missing_codes(values: list, header_name: str, metadata: Any) -> tuple[list, int | None]:
    """`values` with None for the missing-value codes, and their count (None if there is no code).

    SPSS declares ranges of codes as missing. Stata and SAS have letters, such as `.a`.
    """
    ranges = [(span["lo"], span["hi"]) for span in metadata.missing_ranges.get(header_name, ())]
    codes = set(metadata.missing_user_values.get(header_name, ()))
    if ranges:
        codes |= {v for v in set(values) - {None} if any(lo <= v <= hi for lo, hi in ranges)}
    if not codes:
        return values, None
    count = sum(value in codes for value in values)
    return [None if value in codes else value for value in values], count
