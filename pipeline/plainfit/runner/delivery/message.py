"""Builds the plain-text message of a delivery."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from plainfit.analysis.failures import format_shared_text
from plainfit.config.loader import LoadedConfig
from plainfit.core.problems import Problem
from plainfit.narrative.drift import summarize_changes
from plainfit.narrative.formatting.grammar import format_date
from plainfit.narrative.overview import build_overview
from plainfit.results.run import parse_results
from plainfit.runner.formats import RESULTS_FILE
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.manifest import Manifest
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.run_store import History


@dataclass(frozen=True)
class Message:
    """`id` is the same in every attempt to send one report. `history` is the source of `files`."""

    id: str
    subject: str
    paragraphs: tuple[str, ...]
    files: dict[str, bytes] = field(default_factory=dict)
    undelivered_lines: tuple[str, ...] = ()
    history: History | None = None

    @property
    def text(self) -> str:
        first_paragraph, *rest = self.paragraphs
        if self.undelivered_lines:
            rest.insert(
                0,
                _format_bullet_list(
                    "From earlier reports that did not reach you:", self.undelivered_lines
                ),
            )
        return "\n\n".join([first_paragraph, *rest]) + "\n"


def build_report_message(directory: OutputDirectory, run: Manifest) -> Message:
    files = directory.history.read_outputs(run)
    results = parse_results(files[RESULTS_FILE])
    summary, date = build_overview(results), format_date(results.created)
    subject_prefix = "Failed: " if run.errors else "Alert: " if run.alerts else ""
    # The summary lists the errors of failed models. Older manifests have no `render_errors`.
    errors = run.render_errors if results.failed_models else run.errors
    lines_by_heading = {
        "What went wrong:": errors,
        "Since the last run:": summarize_changes(results),
        "Alerts:": [
            line for code, lines in run.alerts.items() if code != "drift" for line in lines
        ],
    }
    paragraphs = (
        f"{summary.headline}\n{run.status}",
        *(
            _format_bullet_list(heading, lines)
            for heading, lines in lines_by_heading.items()
            if lines
        ),
        *(
            _format_bullet_list(
                "\n".join(_list_headings(block.title, block.headline, summary.headline)),
                block.lines,
            )
            for block in summary.blocks
        ),
    )
    subject = f"{subject_prefix}{results.title} ({date})"
    message_id = compute_hash(run.to_bytes())
    return Message(message_id, subject, paragraphs, files, history=directory.history)


def build_failure_notice(
    loaded_config: LoadedConfig, problems: Sequence[Problem], stored_run: Manifest | None
) -> Message:
    first_paragraph = (
        "The run failed, and no new report was published. Any report that you see is older."
    )
    if stored_run:
        first_paragraph = (
            f"The new report is in history/{stored_run.id}, but could not be published. "
            "The files in the output directory are older."
        )
    subject = (
        f"Failed: {loaded_config.config.title or (loaded_config.path and loaded_config.path.stem)}"
    )
    errors = [format_shared_text([problem]) for problem in problems]
    return Message(
        uuid.uuid4().hex,
        subject,
        (first_paragraph, _format_bullet_list("What went wrong:", errors)),
    )


def _list_headings(title: str, headline: str, report_headline: str) -> list[str]:
    return [line for line in (title, headline) if line and line != report_headline]


def _format_bullet_list(heading: str, lines: tuple[str, ...] | list[str]) -> str:
    return "\n".join([heading, *(f"- {line}" for line in lines)]).strip()
