"""Reading what earlier runs stored."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from plainfit.core.messages import CodedMessage
from plainfit.core.problems import ConfigError, RunError
from plainfit.results.changes import Track
from plainfit.results.run import Results, parse_results
from plainfit.runner.formats import RESULTS_FILE
from plainfit.runner.history.output_directory import OutputDirectory
from plainfit.runner.history.run_store import parse_run_time, read_manifest
from plainfit.runner.problem_codes import RunnerProblem
from plainfit.runner.validate import load_validated_config

log = logging.getLogger(__name__)


def load_results(directory: OutputDirectory, run_path: Path) -> Results | None:
    """The results of the run at `run_path`, or their published copy. None if both are damaged."""
    run = read_manifest(run_path)
    for parent in (run_path, directory.path):
        with suppress(OSError, ValueError):
            content = (parent / RESULTS_FILE).read_bytes()
            if run and not run.has_matching_hash(RESULTS_FILE, content):
                continue
            results = parse_results(content)
            if parent == run_path or results.created == parse_run_time(run_path.name):
                return results
    return None


def load_previous_tracks(directory: OutputDirectory) -> tuple[Track, ...]:
    for run_path in directory.history.list_run_paths():
        if results := load_results(directory, run_path):
            return results.tracks
        log.warning("%s cannot be read, so it is not compared with.", run_path / RESULTS_FILE)
    return ()


def predict_from_last_run(
    config_path: Path,
    output_root: Path,
    model_name: str | None,
    variant: str | None,
    data_path: Path,
    output_stream: TextIO,
    reason_count: int = 0,
) -> list[CodedMessage]:
    """Write predictions for `data_path` to `output_stream` as CSV; return notes for the user."""
    from plainfit.prediction import predict_csv

    loaded_config = load_validated_config(config_path)
    directory = OutputDirectory.for_config(config_path, output_root)
    model_names = list(loaded_config.config.models)
    if model_name is None and len(model_names) > 1:
        raise ConfigError(
            RunnerProblem.MODEL_NOT_CHOSEN(model_names=model_names, location=str(config_path))
        )
    directory.check_owner(config_path)
    if not (run_paths := directory.history.list_run_paths()):
        raise RunError(RunnerProblem.NO_STORED_RUN(path=directory.path, location=str(config_path)))
    if not (results := load_results(directory, run_paths[0])):
        where = str(run_paths[0] / RESULTS_FILE)
        raise RunError(RunnerProblem.STORED_RESULTS_UNREADABLE(location=where))
    if results.config_hash != loaded_config.digest:
        log.warning("%s has been edited since the run whose fit is used here.", config_path)
    return predict_csv(
        loaded_config,
        results,
        model_name or model_names[0],
        variant,
        data_path,
        output_stream,
        reason_count,
    )
