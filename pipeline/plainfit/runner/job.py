"""Runs one config: skips or executes the run, then sends the pending deliveries.

Slow imports are deferred until the run is known not to be skipped.
"""

import io
import json
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from plainfit import __version__
from plainfit.analysis.failures import convert_to_problems
from plainfit.core.problems import ConfigError, Problem, RunError
from plainfit.runner.delivery import outbox
from plainfit.runner.formats import (
    INPUTS_FILE,
    LOG_FILE,
    ROTATED_LOG_FILE,
    list_file_names,
    sort_formats,
)
from plainfit.runner.history import input_fingerprint
from plainfit.runner.history.atomic_files import explain_write_error
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.run_log import capture_run_log
from plainfit.runner.run_result import ExitStatus, RunOptions, RunResult
from plainfit.runner.validate import load_validated_config

if TYPE_CHECKING:
    from plainfit.config.loader import LoadedConfig
    from plainfit.runner.run_request import RunArtifacts, RunRequest

log = logging.getLogger(__name__)


@dataclass
class Job:
    """One run of one config.

    With `prior_failure`, a failed run is published without fitting. `can_use_pdf_worker` allows
    a second process for PDF rendering. `remote_executor` executes the request on a cluster.
    """

    config_path: Path
    options: RunOptions
    prior_failure: Problem | None = None
    can_use_pdf_worker: bool = False
    on_progress: Callable[[str], None] | None = None
    now: datetime | None = None
    remote_executor: "Callable[[RunRequest], RunArtifacts] | None" = None
    _exit_stack: ExitStack = field(default_factory=ExitStack, init=False)

    def run(self) -> RunResult:
        try:
            with self._exit_stack:
                return self._run_with_lock()
        except ConfigError as error:
            return RunResult(self.config_path, ExitStatus.CONFIG_ERROR, problems=error.problems)
        except Exception as error:
            return self.report_failure(self._explain_error(error))

    @cached_property
    def _directory(self) -> OutputDirectory:
        return OutputDirectory.for_config(self.config_path, self.options.output_root)

    @cached_property
    def _fingerprint_and_config(self) -> "tuple[list[str | None], LoadedConfig]":
        config_fingerprint = input_fingerprint.compute_config_fingerprint(self.config_path)
        return config_fingerprint, load_validated_config(self.config_path)

    @cached_property
    def _formats(self) -> tuple[str, ...]:
        """`--formats`, and those that the config's deliveries attach."""
        deliveries = self._fingerprint_and_config[1].config.deliver.values()
        attached = (name for delivery in deliveries for name in delivery.attach or ())
        return sort_formats({*self.options.formats, *attached})

    @cached_property
    def _pdf_renderer(self) -> Callable[[str], bytes] | None:
        if not (
            self.can_use_pdf_worker and "pdf" in self.options.formats and (os.cpu_count() or 1) > 1
        ):
            return None
        from plainfit.runner.pdf_worker import PdfWorker

        return self._exit_stack.enter_context(closing(PdfWorker())).render_pdf

    def _prepare_run(self) -> None:
        """Start the PDF worker, then load the config while the worker imports WeasyPrint."""
        _ = self._pdf_renderer, self._fingerprint_and_config

    def _run_with_lock(self) -> RunResult:
        directory, file_names = self._directory, list_file_names(self.options.formats)
        if not directory.is_owned_by(self.config_path):
            self._prepare_run()  # raises for an invalid config before any write
        with directory.lock_for(self.config_path, [*file_names, LOG_FILE, ROTATED_LOG_FILE]):
            now = self.now or datetime.now(UTC).replace(microsecond=0)
            current_run = self._find_current_run(file_names, now)
            if not current_run:
                self._prepare_run()
            with capture_run_log(directory.path / LOG_FILE) as log_buffer:
                log.info("plainfit %s: %s", __version__, self.config_path)
                try:
                    if current_run:
                        log.info("Skipped: nothing has changed since %s", current_run.id)
                        run_result = self._distribute_run(current_run, [], skipped=True)
                    else:
                        directory.check_collisions(list_file_names(self._formats))
                        directory.history.quarantine_damaged_runs()
                        self._prune_history()  # first, in case the disk is full
                        run_result = self._distribute_run(
                            *self._create_run(now, log_buffer), skipped=False
                        )
                        self._prune_history()
                except Exception:
                    log.debug("The run stopped", exc_info=True)
                    raise
                # The last write, so that a kill at any earlier one leaves the alerts pending.
                if run_result.run and run_result.status == ExitStatus.ALERT:
                    outbox.mark_alerts_raised(directory, run_result.run)
                return run_result

    def _find_current_run(self, file_names: list[str], now: datetime) -> Manifest | None:
        """The newest run, if it is verified by its hashes and running again would repeat it."""
        history = self._directory.history
        run = None if self.options.force or self.prior_failure else history.find_verified_run()
        if not run or run.errors or not {*file_names, INPUTS_FILE} <= set(run.files):
            return None
        recorded_inputs = json.loads(history.read_file(run, INPUTS_FILE))
        return (
            run
            if input_fingerprint.are_inputs_unchanged(recorded_inputs, self.config_path, now)
            else None
        )

    def _prune_history(self) -> None:
        if keep_count := self._fingerprint_and_config[1].config.history.keep:
            self._directory.history.prune_runs(keep_count)

    def _create_run(self, now: datetime, log_buffer: io.StringIO) -> tuple[Manifest, list[Problem]]:
        from plainfit.runner.history.publish import store_run
        from plainfit.runner.history.stored_results import load_previous_tracks
        from plainfit.runner.run_request import RunRequest, execute_request

        config_fingerprint, loaded_config = self._fingerprint_and_config
        asset_hashes = input_fingerprint.hash_report_assets(loaded_config.config)
        prior_failures = [self.prior_failure] if self.prior_failure else []
        request = RunRequest(
            loaded_config,
            now,
            load_previous_tracks(self._directory),
            self._formats,
            prior_failures,
        )
        artifacts = None
        if self.remote_executor:
            try:
                artifacts = self.remote_executor(request)
            except RunError as error:
                request = replace(request, prior_failures=error.problems)
        artifacts = artifacts or execute_request(request, self._report_progress, self._pdf_renderer)
        inputs_record = input_fingerprint.build_inputs_record(
            config_fingerprint, asset_hashes, loaded_config.config, artifacts.results
        )
        run = store_run(self._directory, loaded_config.config, artifacts, inputs_record, log_buffer)
        return run, artifacts.problems

    def _distribute_run(self, run: Manifest, problems: list[Problem], skipped: bool) -> RunResult:
        """Publish and deliver a stored run, and raise its alerts. No step depends on another."""
        directory, delivered = self._directory, list[str]()
        publishing_problems = self._publish_run(run)
        problems = [*problems, *publishing_problems]
        if outbox.get_pending_deliveries(directory, run):
            from plainfit.runner.delivery.dispatch import send_pending_deliveries

            self._report_progress("delivering")
            delivered, delivery_problems = send_pending_deliveries(
                directory, self._fingerprint_and_config[1], run
            )
            problems += delivery_problems
        if publishing_problems:
            notified, delivery_problems = self._send_failure_notice(publishing_problems, run)
            delivered = list(dict.fromkeys(delivered + notified))
            problems += delivery_problems
        # A finding alerts for as long as its run is the latest; drift alerts only once.
        is_pending = outbox.has_pending_alerts(directory, run)
        alerts = (run.earlier_alerts if is_pending else []) + [
            f"{code} in {message}"
            for code, messages in run.alerts.items()
            for message in messages
            if is_pending or code != "drift"
        ]
        status = (
            ExitStatus.FAILED if problems else ExitStatus.ALERT if alerts else ExitStatus.SUCCESS
        )
        is_published = not publishing_problems
        return RunResult(
            self.config_path, status, run, skipped, problems, alerts, delivered, is_published
        )

    def _publish_run(self, run: Manifest) -> list[Problem]:
        history = self._directory.history
        try:
            self._directory.publish_files(history.read_outputs(run))
        except (OSError, RunError) as error:
            problems = self._explain_error(error)
            log.info("%s", RunError(*problems))
            return problems
        log.info("Published %s", run.id)
        return []

    def _explain_error(self, error: Exception) -> list[Problem]:
        if isinstance(error, OSError):
            return [explain_write_error(error, self._directory.path)]
        problems = convert_to_problems(error)
        return [
            replace(problem, location=problem.location or str(self.config_path))
            for problem in problems
        ]

    def report_failure(self, problems: Sequence[Problem]) -> RunResult:
        """Notify the `failure` recipients; return the result of a job that stored no run."""
        delivered, delivery_problems = self._send_failure_notice(problems, None)
        return RunResult(
            self.config_path,
            ExitStatus.FAILED,
            problems=[*problems, *delivery_problems],
            delivered=delivered,
        )

    def _send_failure_notice(
        self, problems: Sequence[Problem], stored_run: Manifest | None
    ) -> tuple[list[str], list[Problem]]:
        from plainfit.runner.delivery.dispatch import send_failure_notice

        try:
            return send_failure_notice(self._fingerprint_and_config[1], problems, stored_run)
        except Exception as error:
            return [], list(convert_to_problems(error))

    def _report_progress(self, step: str) -> None:
        log.info("%s", step)
        if self.on_progress:
            self.on_progress(step)
