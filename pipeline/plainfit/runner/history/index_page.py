"""The page that lists every report under --out."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from plainfit import __version__
from plainfit.analysis.failures import format_shared_text, remove_directories
from plainfit.core.problems import RunError
from plainfit.renderers.index_page import Entry, render_index
from plainfit.runner.delivery import outbox
from plainfit.runner.formats import LINKED_FILES, RESULTS_FILE, has_report
from plainfit.runner.history.atomic_files import (
    explain_write_error,
    lock_directory,
    read_bytes_or_empty,
)
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.published_files import FileHashes, PublishedFiles
from plainfit.runner.history.run_store import parse_run_time
from plainfit.runner.run_result import RunOptions, RunResult

INDEX_FILE = "index.html"
_LINK_TEXTS = LINKED_FILES | {RESULTS_FILE: "Numbers"}
_SIGNATURE = b'<meta name="plainfit-contents"'


def update_index(options: RunOptions, run_results: Sequence[RunResult]) -> Path | None:
    """Runs without a report create no index, but update one that plainfit wrote."""
    output_root = options.output_root
    published_files = PublishedFiles(output_root, partial(_infer_hashes, output_root))
    is_requested = has_report(options.formats) and any(run_result.run for run_result in run_results)
    try:
        has_index = (
            output_root / INDEX_FILE
        ).is_file() and INDEX_FILE in published_files.load_hashes()
        if not (is_requested or has_index):
            return None
        with lock_directory(output_root):
            _write_index(published_files, _list_entries(output_root, run_results))
    except OSError as error:
        raise RunError(explain_write_error(error, output_root / INDEX_FILE)) from None
    return output_root / INDEX_FILE


def _infer_hashes(output_root: Path) -> FileHashes:
    content = read_bytes_or_empty(output_root / INDEX_FILE)
    return {INDEX_FILE: [compute_hash(content)]} if _SIGNATURE in content else {}


def _write_index(published_files: PublishedFiles, entries: list[Entry]) -> None:
    # If the page already contains `entries_hash`, it is current and Jinja is not imported.
    entries_hash = hashlib.sha256(ascii((__version__, entries)).encode()).hexdigest()
    content = read_bytes_or_empty(published_files.directory / INDEX_FILE)
    is_intact = compute_hash(content) in (published_files.read_manifest() or {}).get(INDEX_FILE, ())
    if not (is_intact and entries_hash.encode() in content):
        content = render_index(entries, entries_hash).encode(errors="replace")
    published_files.publish_files({INDEX_FILE: content})


def _list_entries(output_root: Path, run_results: Sequence[RunResult]) -> list[Entry]:
    """A config whose result has no stored run is listed as failed, even if it has older runs."""
    errors_by_config = {
        run_result.config_path: [format_shared_text([problem]) for problem in run_result.problems]
        for run_result in run_results
        if run_result.run is None
    }
    entries = []
    for directory in map(
        OutputDirectory, sorted(path.parent for path in output_root.glob("*/history"))
    ):
        if run := directory.history.find_latest_run():
            owner = next(filter(directory.is_owned_by, errors_by_config), None)
            entries.append(
                _build_entry(directory, run, errors_by_config.pop(owner) if owner else [])
            )
    entries += [
        Entry(title=config_path.name, state="failed", errors=errors)
        for config_path, errors in errors_by_config.items()
    ]
    return sorted(entries, key=lambda entry: ("failed", "alert", "ok").index(entry.state))


def _build_entry(directory: OutputDirectory, run: Manifest, new_errors: list[str]) -> Entry:
    """`new_errors` are those of a later call that stored no run."""
    # Release 0.1.0 stored absolute paths.
    errors = new_errors or [remove_directories(error) for error in run.errors]
    last_good_id = run.last_whole if errors else ""
    if not errors and outbox.get_pending_deliveries(directory, run):
        errors = ["The report is complete, but has not reached everyone. The log says why."]
    link_prefix = directory.path.name
    if not directory.is_published(run):
        link_prefix += f"/history/{run.id}"
    files = {} if new_errors else _LINK_TEXTS
    return Entry(
        title=run.title,
        state="failed" if errors else "alert" if run.alerts else "ok",
        headline="" if new_errors else run.headline,
        at=None if new_errors else parse_run_time(run.id),
        errors=errors,
        notes=[] if new_errors else run.alert_messages,
        links={text: f"{link_prefix}/{name}" for name, text in files.items() if name in run.files},
        last_good=parse_run_time(last_good_id) if last_good_id else None,
        last_good_link=_find_report_link(directory, last_good_id) if last_good_id else "",
    )


def _find_report_link(directory: OutputDirectory, run_id: str) -> str:
    """Empty if the run was deleted or quarantined."""
    for name in _LINK_TEXTS:
        if (directory.history.path / run_id / name).exists():
            return f"{directory.path.name}/history/{run_id}/{name}"
    return ""
