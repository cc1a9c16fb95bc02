"""The directory of one config, under --out or at a delivery's `folder`."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from plainfit.core.problems import ConfigError
from plainfit.runner.formats import OUTPUT_FILES
from plainfit.runner.history.atomic_files import (
    LOCK_FILE,
    lock_directory,
    read_bytes_or_empty,
    remove_temporary_files,
    replace_files,
)
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.published_files import (
    FILE_MANIFEST,
    FileHashes,
    PublishedFiles,
    reject_existing_files,
)
from plainfit.runner.history.run_store import STAGING_DIRECTORY, TRASH_DIRECTORY, History
from plainfit.runner.problem_codes import RunnerProblem

RECEIPTS_FILE = ".sent"
_OWNER_FILE = ".config"
_HASH_PREFIX = "xxh3_128:"
_STATE_FILES = (_OWNER_FILE, RECEIPTS_FILE, FILE_MANIFEST)
_WORK_DIRECTORIES = (STAGING_DIRECTORY, TRASH_DIRECTORY)


@dataclass(frozen=True)
class OutputDirectory:
    """The published files are copies from `source`, or else from the directory's own history."""

    path: Path
    source: History | None = None

    @classmethod
    def for_config(
        cls, config_path: Path, parent: Path, source: History | None = None
    ) -> "OutputDirectory":
        if not config_path.stem.strip("."):
            raise ConfigError(RunnerProblem.INVALID_CONFIG_NAME(location=str(config_path)))
        return cls(parent / config_path.stem, source)

    @property
    def history(self) -> History:
        return History(self.path / "history")

    def _read_owner(self) -> str:
        return read_bytes_or_empty(self.path / _OWNER_FILE).decode(errors="surrogateescape")

    def _format_owner(self, config_path: Path) -> str:
        """A relative path, so that a project can move with its outputs. Across drives, a hash."""
        with suppress(ValueError):
            return os.path.relpath(config_path.resolve(), self.path.resolve())
        return _HASH_PREFIX + compute_hash(os.fsencode(config_path.resolve()))

    def _find_owner(self) -> Path | None:
        """The config whose path is recorded, if it still exists."""
        with suppress(OSError, ValueError):
            if (config_path := self.path.resolve() / self._read_owner()).is_file():
                return config_path.resolve()
        return None

    def is_owned_by(self, config_path: Path) -> bool:
        with suppress(OSError):
            if self._read_owner() == self._format_owner(config_path):
                return True
        return self._find_owner() == config_path.resolve()

    def check_owner(self, config_path: Path) -> None:
        owner = self._find_owner()
        if (owner or self._read_owner().startswith(_HASH_PREFIX)) and not self.is_owned_by(
            config_path
        ):
            problem = (
                RunnerProblem.OWNED_BY_OTHER_CONFIG(full_path=self.path, owner_path=owner)
                if owner
                else RunnerProblem.OWNED_BY_UNKNOWN_CONFIG(full_path=self.path / _OWNER_FILE)
            )
            raise ConfigError(replace(problem, location=str(config_path)))

    @contextmanager
    def lock_for(self, config_path: Path, file_names: Iterable[str]) -> Iterator[None]:
        """Lock the directory for `config`, and delete the temporary files of a killed run.

        If plainfit has never used the directory, none of `file_names` may exist in it.
        """
        names = (*file_names, *_STATE_FILES, *_WORK_DIRECTORIES)
        existing_names = [name for name in names if os.path.lexists(self.path / name)]
        # A concurrent first run creates the lock before any of those files.
        if not ((self.path / LOCK_FILE).exists() or self._has_stored_state()):
            reject_existing_files(self.path, existing_names)
        with lock_directory(self.path):
            self.check_owner(config_path)
            for name in _WORK_DIRECTORIES:
                shutil.rmtree(self.path / name, ignore_errors=True)
            remove_temporary_files(self.path, (*OUTPUT_FILES, *_STATE_FILES))
            if not self.is_owned_by(config_path):
                # The manifest comes first: an owner without one identifies release 0.1.0.
                self._published_files.save_hashes(self._published_files.load_hashes())
                owner = self._format_owner(config_path).encode(errors="surrogateescape")
                replace_files(self.path, {_OWNER_FILE: owner})
            yield

    def _has_stored_state(self) -> bool:
        manifest_path = self.path / FILE_MANIFEST
        return bool(manifest_path.exists() or self._find_owner() or self.history.list_run_paths())

    @property
    def _published_files(self) -> PublishedFiles:
        return PublishedFiles(self.path, self._infer_hashes)

    def _infer_hashes(self) -> FileHashes:
        """The files that equal a stored run's. With an owner, those with a stored name too."""
        stored = (self.source or self.history).hash_outputs()
        has_owner = (self.path / _OWNER_FILE).exists()
        hashes: FileHashes = {}
        for name in stored or OUTPUT_FILES:
            if (path := self.path / name).is_file():
                if (file_hash := compute_hash(path.read_bytes())) in stored.get(name, ()):
                    hashes[name] = [file_hash]
                elif has_owner:
                    hashes[name] = []
        return hashes

    def check_collisions(self, file_names: Iterable[str]) -> None:
        self._published_files.check_collisions(file_names)

    def publish_files(self, contents: Mapping[str, bytes]) -> None:
        """Make `contents` the published files, and delete those of any other run."""
        self._published_files.publish_files(contents, OUTPUT_FILES)

    def is_published(self, run: Manifest) -> bool:
        recorded = self._published_files.read_manifest()
        hashes = {name: [run.hashes[name]] for name in OUTPUT_FILES if name in run.hashes}
        return not run.hashes or recorded == hashes
