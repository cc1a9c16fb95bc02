"""The stored runs of one config. A run is added by one rename, and verified by its hashes."""

import json
import logging
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from plainfit.core.messages import format_truncated_list
from plainfit.core.problems import RunError
from plainfit.runner.formats import OUTPUT_FILES, RESULTS_FILE
from plainfit.runner.history.atomic_files import sync_directory, write_and_sync_file
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.manifest import MANIFEST_FILES, Manifest
from plainfit.runner.history.published_files import FileHashes
from plainfit.runner.problem_codes import RunnerProblem

log = logging.getLogger(__name__)
# Beside the history: a run that is being added, and one that is being deleted.
STAGING_DIRECTORY, TRASH_DIRECTORY = ".scratch", ".trash"
_QUARANTINE_SUFFIX = ".damaged"
_TIME_FORMAT = "%Y-%m-%dT%H%M%SZ"
_RUN_DIRECTORY = re.compile(rf"(\d{{6,}})-(\d{{4}}-\d\d-\d\dT\d{{6}}Z)(?:\{_QUARANTINE_SUFFIX})?")


def parse_run_time(run_id: str) -> datetime:
    text = run_id.removesuffix(_QUARANTINE_SUFFIX).partition("-")[2]
    return datetime.strptime(text, _TIME_FORMAT).replace(tzinfo=UTC)


def _parse_run_number(run_path: Path) -> int:
    return int(run_path.name.partition("-")[0])


def read_manifest(run_path: Path, names: tuple[str, ...] = MANIFEST_FILES) -> Manifest | None:
    """The first of the manifest files `names` that is intact."""
    for name in names:
        with suppress(OSError, ValueError, TypeError):
            run = Manifest.from_bytes((run_path / name).read_bytes())
            if run.id == run_path.stem:
                return run
    return None


def _is_intact(run: Manifest, path: Path) -> bool:
    try:
        content = path.read_bytes()
        if not run.hashes and path.name == RESULTS_FILE:
            json.loads(content)
    except (OSError, ValueError):
        return False
    return bool(content) and run.has_matching_hash(path.name, content)


def _list_damaged_files(run_path: Path) -> list[str]:
    if not (run := read_manifest(run_path, MANIFEST_FILES[:1])):
        return [MANIFEST_FILES[0]]
    return [name for name in run.files if not _is_intact(run, run_path / name)]


@dataclass(frozen=True)
class History:
    path: Path

    def list_run_paths(self) -> list[Path]:
        """Newest first, quarantined runs included. Runs are numbered, since clocks can go back."""
        paths = (path for path in self.path.glob("*") if _RUN_DIRECTORY.fullmatch(path.name))
        return sorted(paths, key=_parse_run_number, reverse=True)

    def _list_active_paths(self) -> list[Path]:
        return [path for path in self.list_run_paths() if path.suffix != _QUARANTINE_SUFFIX]

    def find_latest_run(self) -> Manifest | None:
        """The newest intact manifest. The run's other files may be damaged."""
        return next(filter(None, map(read_manifest, self.list_run_paths())), None)

    def find_verified_run(self) -> Manifest | None:
        """The newest run, unless it is damaged or has no hashes."""
        for path in self.list_run_paths()[:1]:
            run = read_manifest(path)
            if run and run.hashes and path.name == run.id and not _list_damaged_files(path):
                return run
        return None

    def quarantine_damaged_runs(self) -> None:
        """Rename each damaged run, from the newest back to the first that is intact."""
        for path in self._list_active_paths():
            if not (names := _list_damaged_files(path)):
                return
            target = path.with_suffix(_QUARANTINE_SUFFIX)
            try:
                path.rename(target)
                action = f"The run is set aside as {target.name}"
            except OSError as error:
                action = f"The run cannot be set aside ({error.strerror})"
            log.warning(
                "%s: %s is damaged or missing. %s, and the report is computed again.",
                *(path, format_truncated_list(names), action),
            )

    def build_run_id(self, now: datetime) -> str:
        number = max(map(_parse_run_number, self.list_run_paths()), default=0) + 1
        return f"{number:06}-{now:{_TIME_FORMAT}}"

    def add_run(self, run: Manifest, contents: dict[str, bytes]) -> Manifest:
        """Returns `run` with the names and hashes of `contents`."""
        hashes = {name: compute_hash(content) for name, content in contents.items()}
        run = replace(run, files=list(contents), hashes=hashes)
        staging = self.path.with_name(STAGING_DIRECTORY)
        self.path.mkdir(exist_ok=True)
        try:
            staging.mkdir()
            for name, content in (contents | dict.fromkeys(MANIFEST_FILES, run.to_bytes())).items():
                write_and_sync_file(staging / name, content)
            sync_directory(staging)
            staging.rename(self.path / run.id)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        sync_directory(self.path)
        return run

    def read_file(self, run: Manifest, name: str) -> bytes:
        path = self.path / run.id / name
        if not run.has_matching_hash(name, content := path.read_bytes()):
            raise RunError(RunnerProblem.DAMAGED_STORED_FILE(location=str(path)))
        return content

    def read_outputs(self, run: Manifest) -> dict[str, bytes]:
        """The files that are published and delivered, which excludes the log and the inputs."""
        return {name: self.read_file(run, name) for name in OUTPUT_FILES if name in run.files}

    def hash_outputs(self) -> FileHashes:
        """The hashes of the output files of every run."""
        hashes: FileHashes = {}
        for run_path in self.list_run_paths():
            for name in OUTPUT_FILES:
                with suppress(OSError):
                    content = (run_path / name).read_bytes()
                    hashes.setdefault(name, []).append(compute_hash(content))
        return hashes

    def prune_runs(self, keep_count: int) -> None:
        """Delete all but the newest `keep_count` runs.

        Retains each model's last successful run, and any run with an added or modified file.
        """
        latest, trash = self.find_latest_run(), self.path.with_name(TRASH_DIRECTORY)
        retained_ids = {latest.last_whole, *latest.last_good.values()} if latest else set()
        for path in self._list_active_paths()[keep_count:]:
            try:
                if path.name not in retained_ids and _is_unmodified(path):
                    path.rename(trash)  # so that no partial run is ever in the history
                    shutil.rmtree(trash)
            except OSError as error:
                log.warning("%s: this old run cannot be removed: %s.", path, error.strerror)


def _is_unmodified(run_path: Path) -> bool:
    run = read_manifest(run_path)
    if not run or run_path.is_symlink():
        return False
    paths = (path for path in run_path.iterdir() if path.name not in MANIFEST_FILES)
    return all(path.name in run.files and _is_intact(run, path) for path in paths)
