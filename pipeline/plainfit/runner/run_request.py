"""The part of a run that needs no output directory, and so can execute on another machine."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from plainfit.analysis.datasets import Reader
from plainfit.analysis.failures import convert_to_problems, format_shared_text
from plainfit.config.loader import LoadedConfig
from plainfit.core.problems import Problem
from plainfit.data.dataset_reader import read_dataset
from plainfit.results.changes import Track
from plainfit.results.run import Results
from plainfit.runner.build_outputs import build_failure_outputs, build_outputs
from plainfit.runner.formats import has_report

# Neither matplotlib nor WeasyPrint is thread-safe.
_RENDER_LOCK = threading.Lock()


@dataclass(frozen=True)
class RunRequest:
    """The inputs of a run. With `prior_failures`, a failed run is rendered without fitting."""

    loaded_config: LoadedConfig
    now: datetime
    previous_tracks: Sequence[Track]
    formats: tuple[str, ...]
    prior_failures: Sequence[Problem] = ()


@dataclass(frozen=True)
class RunArtifacts:
    """`contents` is keyed by file name. `render_errors` is the shareable text of failed formats."""

    results: Results
    contents: dict[str, bytes]
    render_errors: list[str]
    problems: list[Problem]


def execute_request(
    request: RunRequest,
    on_progress: Callable[[str], None],
    render_pdf: Callable[[str], bytes] | None = None,
    reader: Reader = read_dataset,
) -> RunArtifacts:
    """Fit the models and render each format. A failure in one format does not affect others."""
    loaded_config = request.loaded_config
    now = request.now
    previous_tracks = request.previous_tracks
    if request.prior_failures:
        outputs = build_failure_outputs(loaded_config, now, previous_tracks, request.prior_failures)
    else:
        with_plots = has_report(request.formats)
        outputs = build_outputs(
            loaded_config, now, with_plots, previous_tracks, on_progress=on_progress, reader=reader
        )
    contents: dict[str, bytes] = {}
    render_errors = []
    problems = list(outputs.problems)
    for format_name in request.formats:
        on_progress(f"writing {format_name}")
        try:
            with _RENDER_LOCK:
                contents |= outputs.render_files(format_name, render_pdf)
        except Exception as error:
            located_problems = [
                loaded_config.locate_problem(problem) for problem in convert_to_problems(error)
            ]
            render_errors.append(format_shared_text(located_problems))
            problems += located_problems
    return RunArtifacts(outputs.results, contents, list(dict.fromkeys(render_errors)), problems)
