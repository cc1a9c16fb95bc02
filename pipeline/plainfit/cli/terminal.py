"""Terminal output. Results go to stdout, and messages to stderr."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from plainfit.runner.formats import LINKED_FILES, OUTPUT_FILES
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.run_store import parse_run_time
from plainfit.runner.run_result import ExitStatus, RunResult

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STATUS_LABELS = {
    ExitStatus.SUCCESS: ("done", "green"),
    ExitStatus.ALERT: ("alert", "yellow"),
    ExitStatus.FAILED: ("failed", "red"),
    ExitStatus.CONFIG_ERROR: ("not run", "red"),
}


def print_line(text: str, colour: str | None = None, to_stderr: bool = False) -> None:
    """Print `text` with control characters replaced, since labels and cells are untrusted."""
    stream = sys.stderr if to_stderr else sys.stdout
    text = _CONTROL_CHARACTERS.sub("?", text)
    use_colour = colour and stream.isatty() and not os.environ.get("NO_COLOR")
    print(typer.style(text, fg=colour) if use_colour else text, file=stream, flush=True)


def print_errors(messages: Iterable[object]) -> None:
    for message in messages:
        print_line(str(message), to_stderr=True)


def print_run_result(result: RunResult, output_root: Path) -> None:
    """Print the summary, errors and alerts of `result`. A closed stdout must not abort a batch."""
    try:
        _print_summary(result, output_root)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print_errors(
        [*result.errors, *(f"{result.config_path}: alert: {alert}" for alert in result.alerts)]
    )


def _print_summary(result: RunResult, output_root: Path) -> None:
    (state, colour), run = _STATUS_LABELS[result.status], result.run
    if result.skipped and run:
        skip_message = f"skipped, unchanged since {parse_run_time(run.id):%Y-%m-%d %H:%M} UTC"
        state = skip_message if result.status == ExitStatus.SUCCESS else f"{state} ({skip_message})"
    print_line(f"{result.config_path}: {state}", colour)
    if run:
        output = OutputDirectory.for_config(result.config_path, output_root)
        directory = output.path if result.is_published else output.history.path / run.id
        files = sorted(set(OUTPUT_FILES) & set(run.files), key=lambda n: (n not in LINKED_FILES, n))
        for line in (run.headline, run.status, *(str(directory / name) for name in files)):
            print_line(f"  {line}")
    if result.delivered:
        print_line(f"  Delivered: {', '.join(result.delivered)}")


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield a callback that shows the current step in a spinner; a no-op without a TTY."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(soft_wrap=True).status("starting") as spinner:
        yield lambda step: spinner.update(Text(_CONTROL_CHARACTERS.sub("?", step)))
