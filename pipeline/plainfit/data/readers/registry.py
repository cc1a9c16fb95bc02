"""Selects the reader for a source, and imports it lazily."""

import importlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.data import arrow_conversion
from plainfit.data.cells import Cells
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.archives import is_zipped_text
from plainfit.data.request import Batch, Job, ReadRequest
from plainfit.data.source_files import DataFile, find_duplicates, list_data_files

# The file signature takes precedence over the suffix: many `.xls` exports are text.
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}
_STATISTICAL_SUFFIXES = {".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF",
    b"ARROW1": "an Arrow file",
    b'{"': "JSON",
    b"[{": "JSON",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<!DOCTYPE": "a web page",
}


def generate_jobs(request: ReadRequest, frame: object = None) -> Iterator[Job]:
    if frame is not None:
        from plainfit.data.readers.dataframe import read_frame

        yield from read_frame(frame, request)
    elif request.dataset.url is not None:
        from plainfit.data.readers.database import read_query

        yield from read_query(request)
    else:
        yield from _generate_file_jobs(request)


def _generate_file_jobs(request: ReadRequest) -> Iterator[Job]:
    path, files = request.dataset.path or Path(), list_data_files(request.dataset)
    if not files and os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise request.build_error(ReadProblem.PATH_IS_DIRECTORY(name=path.name, full_path=path))
    if not files:
        raise request.build_error(ReadProblem.FILE_NOT_FOUND(name=path.name, full_path=path))
    request.source = path.name
    if len(files) > 1:
        request.notes.append(ReadNote.MULTIPLE_FILES(file_count=len(files)))
    duplicates = find_duplicates(files)
    for file in files:
        for job in read_data_file(file, request):
            # Identical files are allowed if they have no rows.
            if file in duplicates and len(job().span):
                raise request.build_error(
                    ReadProblem.DUPLICATE_FILE(
                        name=file.name, original=duplicates[file].name, location=file.name
                    )
                )
            yield job


def read_data_file(file: DataFile, request: ReadRequest, **options: Any) -> Iterator[Job]:
    """`options` go to the `read_file` of the file's format."""
    request.partition = dict(file.partition)
    try:
        reader = importlib.import_module(
            f"plainfit.data.readers.{_detect_format(file.path, request)}"
        )
        for job in reader.read_file(file.path, file.name, request, **options):
            yield partial(_add_constants, job, request.partition_values)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else "it is damaged"
        raise request.build_error(
            ReadProblem.FILE_UNREADABLE(reason=reason, error=error, location=file.name)
        ) from None


def _add_constants(job: Job, constants: Mapping[str, str]) -> Batch:
    batch = job()
    columns = {
        name: Cells(text=arrow_conversion.build_string_array([value])).take(
            np.zeros(len(batch.span), np.int32)
        )
        for name, value in constants.items()
    }
    return replace(batch, columns={**batch.columns, **columns})


def _detect_format(file: Path, request: ReadRequest) -> str:
    with file.open("rb") as stream:
        prefix = stream.read(16)
    if prefix.startswith(b"SQLite format 3"):
        raise request.build_error(ReadProblem.PATH_IS_DATABASE(name=file.name))
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if prefix.startswith(signature):
            raise request.build_error(
                ReadProblem.UNSUPPORTED_FORMAT(name=file.name, description=description)
            )
    if file.suffix.lower() in _STATISTICAL_SUFFIXES:
        return "statistical_packages"
    if is_zipped_text(file):
        return "delimited"
    return _SIGNATURES.get(prefix[:4], "delimited")
