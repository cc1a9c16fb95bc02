"""Resolves a dataset's `path` to its files."""

import filecmp
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from plainfit.config.schema import Dataset

# Hidden entries, Excel lock files, and the metadata files of macOS, Hadoop and Spark.
_NOT_DATA = re.compile(r"\.|~\$|(__MACOSX|_temporary|_SUCCESS|(_common)?_metadata)$")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PREFIX_BYTES = 2**16


class DataFile(NamedTuple):
    path: Path
    name: str  # relative to the directory that holds all of the dataset's files
    partition: tuple[tuple[str, str], ...] = ()  # from its `key=value` directories


def list_source_files(dataset: Dataset) -> list[Path]:
    """The files that match `path`, sorted. Empty for a query, or if nothing matches."""
    path = dataset.path
    if path is None:
        return []
    try:
        if path.is_file():
            return [path]
        root = _find_root(path)
        pattern = path.relative_to(root)
        matches = {file for file in root.glob(str(pattern)) if file.is_file()}
    except (OSError, ValueError, StopIteration):
        return []
    return sorted(
        file
        for file in matches
        if all(is_data_name(part) or part in pattern.parts for part in file.relative_to(root).parts)
    )


def is_data_name(name: str) -> bool:
    """Whether a file or directory called `name` may hold data."""
    return not _NOT_DATA.match(name)


def list_data_files(dataset: Dataset) -> list[DataFile]:
    if not dataset.path or not (paths := list_source_files(dataset)):
        return []
    root, common = _find_root(dataset.path), commonpath([path.parent for path in paths])
    return [
        DataFile(path, path.relative_to(common).as_posix(), tuple(_parse_partition(path, root)))
        for path in paths
    ]


def find_duplicates(files: Sequence[DataFile]) -> dict[DataFile, DataFile]:
    """Each file that has the bytes and the partition of an earlier one, and that earlier file."""
    duplicates = {}
    candidates: dict[tuple, list[DataFile]] = defaultdict(list)
    for file in files if len(files) > 1 else ():
        # The reader reports a file that cannot be opened.
        with suppress(OSError), file.path.open("rb") as stream:
            checksum = zlib.crc32(stream.read(_PREFIX_BYTES))
            earlier = candidates[file.partition, file.path.stat().st_size, checksum]
            equal = (other for other in earlier if filecmp.cmp(other.path, file.path, False))
            if original := next(equal, None):
                duplicates[file] = original
            else:
                earlier.append(file)
    return duplicates


def _find_root(pattern: Path) -> Path:
    """The deepest existing parent of `pattern`, which is literal even if it has brackets."""
    return next(parent for parent in pattern.parents if parent.is_dir())


def _parse_partition(path: Path, root: Path) -> Iterator[tuple[str, str]]:
    for directory in path.parent.relative_to(root).parts:
        key, separator, value = directory.partition("=")
        if key and separator:
            yield unquote(key), "" if value == _NULL_PARTITION else unquote(value)
