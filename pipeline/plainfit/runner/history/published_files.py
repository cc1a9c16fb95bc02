"""Replacing plainfit's files in a directory that can also hold other people's."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from plainfit.core.problems import RunError
from plainfit.runner.history.atomic_files import (
    read_bytes_or_empty,
    read_bytes_or_none,
    replace_files,
)
from plainfit.runner.history.checksums import compute_hash, decode_record, encode_record
from plainfit.runner.problem_codes import RunnerProblem

log = logging.getLogger(__name__)
FILE_MANIFEST = ".plainfit-files.json"
BACKUP_DIRECTORY = ".backup"
# For each file name that plainfit has written, the hashes of the contents that it may have.
FileHashes = dict[str, list[str]]


def reject_existing_files(directory: Path, names: Iterable[str]) -> None:
    paths = [directory / name for name in names if os.path.lexists(directory / name)]
    if paths:
        raise RunError(*(RunnerProblem.FOREIGN_FILE(location=str(path)) for path in paths))


@dataclass(frozen=True)
class PublishedFiles:
    """`infer_hashes` replaces a manifest that is damaged, or absent as in release 0.1.0."""

    directory: Path
    infer_hashes: Callable[[], FileHashes] = dict

    def read_manifest(self) -> FileHashes | None:
        try:
            return decode_record(read_bytes_or_empty(self.directory / FILE_MANIFEST))
        except ValueError:
            return None

    def load_hashes(self) -> FileHashes:
        hashes = self.read_manifest()
        return self.infer_hashes() if hashes is None else hashes

    def save_hashes(self, hashes: FileHashes) -> None:
        if hashes != self.read_manifest():
            replace_files(self.directory, {FILE_MANIFEST: encode_record(hashes)})

    def check_collisions(self, names: Iterable[str]) -> None:
        recorded = self.load_hashes()
        reject_existing_files(self.directory, (name for name in names if name not in recorded))

    def publish_files(self, contents: Mapping[str, bytes], removable: Collection[str] = ()) -> None:
        """Write `contents`, and delete plainfit's other files among `removable`: all or nothing.

        A file that was modified after plainfit wrote it is backed up before it is replaced, and
        is never deleted.
        """
        recorded = self.load_hashes()
        reject_existing_files(self.directory, (name for name in contents if name not in recorded))
        changes: dict[str, bytes | None] = {}
        for name in dict.fromkeys([*contents, *(name for name in recorded if name in removable)]):
            old_content, new_content = read_bytes_or_none(self.directory / name), contents.get(name)
            if old_content == new_content:
                continue
            if old_content is not None and compute_hash(old_content) not in recorded.get(name, ()):
                if new_content is None:
                    continue
                self._back_up_file(name, old_content)
            changes[name] = new_content
        new_hashes = {name: [compute_hash(content)] for name, content in contents.items()}
        if changes:
            # After a kill between two renames, either version of a file is recognized.
            both_versions = {
                name: sorted({*recorded.get(name, ()), *hashes})
                for name, hashes in new_hashes.items()
            }
            self.save_hashes(recorded | both_versions)
            replace_files(self.directory, changes)
        retained = {name: hashes for name, hashes in recorded.items() if name not in removable}
        self.save_hashes(retained | new_hashes)

    def _back_up_file(self, name: str, content: bytes) -> None:
        path = self.directory / BACKUP_DIRECTORY / f"{compute_hash(content)[:12]}-{name}"
        path.parent.mkdir(exist_ok=True)
        replace_files(path.parent, {path.name: content})
        message = "%s may have been edited or damaged since it was written. A copy is kept as %s."
        log.warning(message, self.directory / name, path)
