"""Atomic writes and directory locks, for safety against kills and concurrent runs."""

import errno
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from plainfit.core.problems import Problem, RunError
from plainfit.runner.problem_codes import RunnerProblem

log = logging.getLogger(__name__)
LOCK_TIMEOUT = 3600  # seconds
LOCK_FILE = ".lock"


def write_and_sync_file(path: Path, content: bytes) -> None:
    """The content is on the disk on return, so a later rename cannot expose an empty file."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_directory(directory: Path) -> None:
    """Make the renames in `directory` survive a power failure. Windows does not support this."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def get_temporary_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def replace_files(directory: Path, contents: Mapping[str, bytes | None]) -> None:
    """Replace each file by one rename, or delete it if its content is None. Hold a lock.

    After an OSError, such as for a file that is open on Windows, the changes are rolled back.
    """
    paths = {directory / name: content for name, content in contents.items()}
    originals: dict[str, bytes | None] = {}
    try:
        for path, content in paths.items():
            if content is not None:
                write_and_sync_file(get_temporary_path(path), content)
        for path, content in paths.items():
            original = read_bytes_or_none(path)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                get_temporary_path(path).replace(path)
            originals[path.name] = original
    except OSError:
        for name, original in originals.items():
            with suppress(OSError):
                replace_files(directory, {name: original})
        raise
    finally:
        remove_temporary_files(directory, contents)
    sync_directory(directory)


def remove_temporary_files(directory: Path, names: Iterable[str]) -> None:
    for name in names:
        if (path := get_temporary_path(directory / name)).exists():
            with suppress(OSError):
                path.unlink()


def read_bytes_or_none(path: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return path.read_bytes()
    return None


def read_bytes_or_empty(path: Path) -> bytes:
    return read_bytes_or_none(path) or b""


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive lock. The OS releases it when the process dies, so it is never stale."""
    directory.mkdir(parents=True, exist_ok=True)
    start_time, has_warned = time.monotonic(), False
    with (directory / LOCK_FILE).open("ab") as file:
        while not _try_lock(file.fileno()):
            elapsed = time.monotonic() - start_time
            if elapsed > LOCK_TIMEOUT:
                raise RunError(
                    RunnerProblem.LOCK_TIMEOUT(minutes=LOCK_TIMEOUT // 60, location=str(directory))
                )
            if elapsed > 1 and not has_warned:
                log.warning("%s: waiting for another run to finish.", directory)
                has_warned = True
            time.sleep(0.05)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def explain_write_error(error: OSError, directory: Path) -> Problem:
    reason = (error.strerror or type(error).__name__).lower()
    location = str(error.filename2 or error.filename or directory)
    if isinstance(error, PermissionError) or error.errno == errno.EBUSY:
        return RunnerProblem.OUTPUT_DENIED(reason=reason, location=location)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return RunnerProblem.DISK_FULL(reason=reason, location=location)
    return RunnerProblem.OUTPUT_UNWRITABLE(reason=reason, location=location)
