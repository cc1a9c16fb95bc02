"""Computes the deliveries that are due for a run, and sends them.

The run's manifest lists the due deliveries, so they persist after a kill. Each recipient has a
separate key, so a rejected address never causes duplicate messages to the others.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from plainfit.analysis.failures import remove_directories
from plainfit.config.loader import LoadedConfig
from plainfit.config.schema import Config
from plainfit.config.unattended_schema import Delivery
from plainfit.core.problems import Problem
from plainfit.narrative.formatting.grammar import format_date
from plainfit.runner.delivery import outbox
from plainfit.runner.delivery.errors import DeliveryError
from plainfit.runner.delivery.message import Message, build_failure_notice, build_report_message
from plainfit.runner.delivery.problem_codes import DeliveryProblem
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.run_store import parse_run_time

log = logging.getLogger(__name__)
MAX_UNDELIVERED_LINES = 20


def compute_due_deliveries(
    directory: OutputDirectory, config: Config, run: Manifest, previous_run: Manifest | None
) -> dict[str, list[str]]:
    """Map the key of each recipient of `run` to the undelivered lines of earlier runs."""
    pending = outbox.get_pending_deliveries(directory, previous_run) if previous_run else {}
    is_first_success = not run.errors and not (previous_run and previous_run.last_whole)
    due_deliveries = {}
    for name, delivery in config.deliver.items():
        triggers = set(delivery.when)
        # The `news` of a failed run is carried over to the next successful run's message.
        is_triggered = (
            ("failure" in triggers and run.errors)
            or ("always" in triggers and not run.errors)
            or (triggers & {"always", "change"} and (run.news or is_first_success))
        )
        for key in _build_recipient_keys(name, delivery).values():
            if previous_run and key in pending:
                due_deliveries[key] = [
                    *pending[key],
                    *_list_undelivered_lines(previous_run, delivery),
                ][-MAX_UNDELIVERED_LINES:]
            elif is_triggered:
                due_deliveries[key] = []
    return due_deliveries


def send_pending_deliveries(
    directory: OutputDirectory, loaded_config: LoadedConfig, run: Manifest
) -> tuple[list[str], list[Problem]]:
    """Return the names of the successful deliveries, and the problems of the failed ones."""
    pending = outbox.get_pending_deliveries(directory, run)
    message = build_report_message(directory, run)
    delivered, problems = list[str](), list[Problem]()
    for name, delivery in loaded_config.config.deliver.items():
        keys = {
            recipient: key
            for recipient, key in _build_recipient_keys(name, delivery).items()
            if key in pending
        }
        if keys and ("failure" in delivery.when or not run.errors):
            undelivered_lines = dict.fromkeys(
                line for key in keys.values() for line in pending[key]
            )
            delivery_problems = _send_delivery(
                loaded_config,
                name,
                replace(message, undelivered_lines=tuple(undelivered_lines)),
                keys,
                lambda sent_keys: outbox.mark_sent(directory, run, sent_keys),
            )
            delivered += [] if delivery_problems else [name]
            problems += delivery_problems
    return delivered, problems


def send_failure_notice(
    loaded_config: LoadedConfig, problems: Sequence[Problem], stored_run: Manifest | None
) -> tuple[list[str], list[Problem]]:
    """For a failure that no report describes. `stored_run` is a run that could not be published."""
    message = build_failure_notice(loaded_config, problems, stored_run)
    problems_by_name = {
        name: _send_delivery(
            loaded_config,
            name,
            message,
            _build_recipient_keys(name, delivery),
            lambda sent_keys: None,
        )
        for name, delivery in loaded_config.config.deliver.items()
        if "failure" in delivery.when and not delivery.folder
    }
    delivered = [name for name in problems_by_name if not problems_by_name[name]]
    return delivered, [problem for group in problems_by_name.values() for problem in group]


def _build_recipient_keys(name: str, delivery: Delivery) -> dict[str, str]:
    return {recipient: f"{name} {recipient}".strip() for recipient in delivery.email or ("",)}


def _list_undelivered_lines(run: Manifest, delivery: Delivery) -> list[str]:
    errors = map(remove_directories, run.errors)  # release 0.1.0 stored absolute paths
    lines = [*run.news, *(errors if "failure" in delivery.when else ())]
    return [f"{format_date(parse_run_time(run.id))}: {line.splitlines()[0]}" for line in lines]


def _send_delivery(
    loaded_config: LoadedConfig,
    name: str,
    message: Message,
    keys: dict[str, str],
    mark_sent: Callable[[list[str]], None],
) -> list[Problem]:
    from plainfit.runner.delivery.channels import send_message

    def record_acceptance(recipients: list[str]) -> None:
        mark_sent([keys[recipient] for recipient in recipients])
        log.info("Delivered to %s", ", ".join(keys[recipient] for recipient in recipients))

    assert loaded_config.path is not None
    try:
        send_message(
            loaded_config.config.deliver[name],
            message,
            loaded_config.path,
            list(keys),
            record_acceptance,
        )
    except DeliveryError as error:
        problem = loaded_config.locate_problem(
            DeliveryProblem.DELIVERY_FAILED(name=name, reason=error.problem, key=("deliver", name))
        )
        log.info("%s", problem)
        return [problem]
    return []
