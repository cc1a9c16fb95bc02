"""Zip archives: a text file inside one, and workbooks whose archive is not well formed."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.request import ReadRequest
from plainfit.data.source_files import is_data_name

_ODS_CONTENT = "content.xml"
_ODS_MIMETYPE = "application/vnd.oasis.opendocument.spreadsheet"
_TEXT_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".dat"}
_BINARY_SIGNATURES = (b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0", b"$FL", b"<stata_dta>")


def is_zipped_text(path: Path) -> bool:
    """Whether `path` is a zip archive other than a workbook."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return False
        try:
            names = zipfile.ZipFile(file).namelist()
        except zipfile.BadZipFile:
            return path.suffix.lower() == ".zip"
    return not any(
        name in (_ODS_CONTENT, "[Content_Types].xml") or name[:3] == "xl/" for name in names
    )


def open_text_member(file: IO[bytes], source: str, request: ReadRequest) -> IO[bytes]:
    """The archive's only file, or else its only one with a suffix such as `.csv`."""
    archive = zipfile.ZipFile(file)
    paths = {name: PurePosixPath(name) for name in archive.namelist() if not name.endswith("/")}
    names = [name for name, path in paths.items() if all(map(is_data_name, path.parts))]
    tables = [name for name in names if paths[name].suffix.lower() in _TEXT_SUFFIXES] or names
    if len(tables) != 1:
        raise request.build_error(
            ReadProblem.ARCHIVE_FILE_COUNT(count=len(tables), location=source)
        )
    if len(names) > 1:
        request.notes.append(
            ReadNote.ARCHIVE_MEMBER(
                name=paths[tables[0]].name, file_count=len(names), source=source
            )
        )
    try:
        with archive.open(tables[0]) as member:
            is_binary = member.read(16).startswith(_BINARY_SIGNATURES)
    except RuntimeError as error:  # NotImplementedError is a subclass
        raise request.build_error(
            ReadProblem.ARCHIVE_UNREADABLE(error=error, location=source)
        ) from None
    if is_binary:
        raise request.build_error(ReadProblem.ARCHIVE_NOT_TEXT(location=source))
    return archive.open(tables[0])


def repack_workbook(path: Path, target: IO[bytes]) -> None:
    """Copy the members to `target` under consistent headers, adding a missing `mimetype`."""
    with (
        zipfile.ZipFile(path) as archive,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        names = dict.fromkeys(archive.namelist())
        if _ODS_CONTENT in names and "mimetype" not in names:
            copy.writestr("mimetype", _ODS_MIMETYPE, zipfile.ZIP_STORED)
        for name in names:
            with archive.open(name) as member, copy.open(name, "w") as target_member:
                shutil.copyfileobj(member, target_member)
    target.seek(0)
