"""Which of a run's deliveries have been made, and whether its alerts have been raised."""

import json
import logging

from plainfit.runner.history.atomic_files import read_bytes_or_empty, replace_files
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import RECEIPTS_FILE, OutputDirectory

log = logging.getLogger(__name__)
_ALERTS_KEY = " alerts"  # no recipient's key starts with a space


def get_pending_deliveries(directory: OutputDirectory, run: Manifest) -> dict[str, list[str]]:
    receipts = _read_receipts(directory, run)
    return {key: lines for key, lines in run.due.items() if key not in receipts}


def mark_sent(directory: OutputDirectory, run: Manifest, keys: list[str]) -> None:
    receipts = {run.id: [*_read_receipts(directory, run), *keys]}
    try:
        replace_files(directory.path, {RECEIPTS_FILE: json.dumps(receipts).encode()})
    except OSError as error:
        message = "%s: a delivery or an alert may be repeated: %s."
        log.warning(message, directory.path, error.strerror)


def has_pending_alerts(directory: OutputDirectory, run: Manifest) -> bool:
    """Release 0.1.0, whose runs have no hashes, kept no receipt for alerts."""
    has_alerts = bool(run.hashes and (run.alerts or run.earlier_alerts))
    return has_alerts and _ALERTS_KEY not in _read_receipts(directory, run)


def mark_alerts_raised(directory: OutputDirectory, run: Manifest) -> None:
    if has_pending_alerts(directory, run):
        mark_sent(directory, run, [_ALERTS_KEY])


def _read_receipts(directory: OutputDirectory, run: Manifest) -> list[str]:
    """A damaged file counts as empty, which can repeat a delivery but cannot lose one."""
    try:
        return list(json.loads(read_bytes_or_empty(directory.path / RECEIPTS_FILE))[run.id])
    except (OSError, ValueError, LookupError, TypeError):
        return []
