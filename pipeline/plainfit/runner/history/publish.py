"""Adding a new run to a config's history."""

import io
import json
import logging
from collections.abc import Collection
from dataclasses import replace

from plainfit.config.schema import Config
from plainfit.narrative.drift import list_notable_changes
from plainfit.narrative.formatting.grammar import format_date
from plainfit.narrative.overview import build_overview
from plainfit.results.run import Results
from plainfit.runner.delivery import dispatch, outbox
from plainfit.runner.formats import INPUTS_FILE, LOG_FILE
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.run_store import parse_run_time
from plainfit.runner.run_request import RunArtifacts

log = logging.getLogger(__name__)
WRITE_FAILURE_STATUS = "Run incomplete: a file could not be written"


def store_run(
    directory: OutputDirectory,
    config: Config,
    artifacts: RunArtifacts,
    inputs: dict,
    log_buffer: io.StringIO,
) -> Manifest:
    """Add the run to the history, with the deliveries and alerts that are pending."""
    results = artifacts.results
    model_errors = dict.fromkeys(model.error or "" for model in artifacts.results.failed_models)
    errors = [*model_errors, *artifacts.render_errors]
    previous_run = directory.history.find_latest_run()
    run_id, summary = directory.history.build_run_id(results.created), build_overview(results)
    alerts = _collect_alerts(results, config.alerts)
    new_codes = [
        code
        for code in alerts
        if code != "drift" and not (previous_run and code in previous_run.alerts)
    ]
    run = Manifest(
        id=run_id,
        title=results.title,
        headline=summary.headline,
        status=WRITE_FAILURE_STATUS if errors and not results.failed_models else summary.status,
        errors=errors,
        render_errors=artifacts.render_errors,
        alerts=alerts,
        earlier_alerts=_carry_over_alerts(directory, previous_run, alerts) if previous_run else [],
        news=[
            *list_notable_changes(results),
            *(message for code in new_codes for message in alerts[code]),
        ],
        last_good=_update_last_good_ids(results, run_id, previous_run),
        last_whole=run_id if not errors else previous_run.last_whole if previous_run else "",
    )
    run = replace(run, due=dispatch.compute_due_deliveries(directory, config, run, previous_run))
    for line in (*dict.fromkeys(artifacts.problems), *run.alert_messages):
        log.info("%s", line)
    private_files = {
        LOG_FILE: log_buffer.getvalue().encode(errors="replace"),
        INPUTS_FILE: json.dumps(inputs).encode(),
    }
    return directory.history.add_run(run, artifacts.contents | private_files)


def _carry_over_alerts(
    directory: OutputDirectory, previous_run: Manifest, current_codes: Collection[str]
) -> list[str]:
    """The unraised alerts of `previous_run`: drift, and findings not in `current_codes`."""
    if not outbox.has_pending_alerts(directory, previous_run):
        return []
    dated_alerts = [
        f"{code} in {message} (run of {format_date(parse_run_time(previous_run.id))})"
        for code, messages in previous_run.alerts.items()
        if code == "drift" or code not in current_codes
        for message in messages
    ]
    return [*previous_run.earlier_alerts[-dispatch.MAX_UNDELIVERED_LINES :], *dated_alerts]


def _collect_alerts(results: Results, codes: tuple[str, ...]) -> dict[str, list[str]]:
    alerts: dict[str, list[str]] = {}
    for model in results.models:
        for finding in model.findings:
            if finding.code in codes:
                message = f"{_format_model_label(model.key)}: {finding.message}"
                alerts.setdefault(finding.code, []).append(message)
    return alerts


def _update_last_good_ids(
    results: Results, run_id: str, previous_run: Manifest | None
) -> dict[str, str]:
    previous_ids = previous_run.last_good if previous_run else {}
    return {
        label: run_id if track.state == "ok" else previous_ids[label]
        for track in results.tracks
        if (label := _format_model_label(track.key))
        and track.latest
        and (track.state == "ok" or label in previous_ids)
    }


def _format_model_label(key: tuple[str, str | None]) -> str:
    name, segment = key
    return name if segment is None else f"{name} ({segment})"
