"""Builds results and file contents from a config, for both the CLI and the Python API."""

import logging
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from plainfit import __version__
from plainfit.analysis.datasets import Reader, list_used_datasets
from plainfit.analysis.drift.observation import Observation
from plainfit.analysis.drift.tracks import add_changes, get_last_successful_models
from plainfit.analysis.failures import convert_to_problems, format_shared_text
from plainfit.analysis.run import Analysis, PlotsByModel
from plainfit.config.loader import LoadedConfig
from plainfit.core.problems import Problem
from plainfit.data.dataset_reader import read_dataset
from plainfit.narrative.drift import add_drift_findings
from plainfit.narrative.narration import narrate_results
from plainfit.renderers.context import RenderContext
from plainfit.renderers.registry import OUTPUT_FORMATS
from plainfit.results.changes import Track
from plainfit.results.models import Model
from plainfit.results.run import Dataset, Results
from plainfit.runner import formats
from plainfit.runner.history.input_fingerprint import hash_datasets
from plainfit.runner.process import enable_garbage_collection

if TYPE_CHECKING:
    from plainfit.results.calculator import Calculator

log = logging.getLogger(__name__)


@dataclass
class RunOutputs:
    """A run's results, rendered to each output format on demand."""

    loaded_config: LoadedConfig
    results: Results
    plots: PlotsByModel = field(default_factory=dict)
    problems: Sequence[Problem] = ()  # of the failed models, with their `detail`

    @cached_property
    def render_context(self) -> RenderContext:
        return RenderContext(
            self.results,
            self.plots,
            self.loaded_config.config.report,
            build_calculators=partial(_build_calculators, self.results),
        )

    @cached_property
    def html(self) -> str:
        return self.render_files("html")[formats.HTML_FILE].decode()

    def render_files(
        self, format_name: str, render_pdf: Callable[[str], bytes] | None = None
    ) -> dict[str, bytes]:
        """Render the files of `format_name`; return their contents by file name."""
        self.render_context.pdf_converter = render_pdf
        return OUTPUT_FORMATS[format_name].render_files(self.render_context)


def _build_calculators(results: Results, is_shared: bool) -> list["Calculator"]:
    # Only the HTML and the workbook need this import.
    from plainfit.calculator.builder import build_calculators

    return build_calculators(results, is_shared)


def build_outputs(
    loaded_config: LoadedConfig,
    now: datetime,
    with_plots: bool,
    previous_tracks: Sequence[Track] = (),
    frames: Mapping[str, Any] | None = None,
    on_progress: Callable[[str], None] = log.info,
    reader: Reader = read_dataset,
) -> RunOutputs:
    """Analyze and narrate every model. `previous_tracks` are the previous run's drift tracks."""
    dataset_hashes = hash_datasets(loaded_config.config, frames or {})
    try:
        previous_models = get_last_successful_models(previous_tracks)
        analysis = Analysis(
            loaded_config, now, with_plots, previous_models, frames or {}, on_progress, reader
        )
        analysis.tracks = {track.key: track for track in previous_tracks}
        with enable_garbage_collection():
            results = analysis.run()
        datasets = tuple(
            replace(dataset, data_hash=dataset_hashes[dataset.name]) for dataset in results.datasets
        )
        results = replace(results, datasets=datasets)
        results = _finalize_results(results, loaded_config, previous_tracks, analysis.observations)
    except Exception as error:
        return build_failure_outputs(
            loaded_config, now, previous_tracks, convert_to_problems(error)
        )
    return RunOutputs(loaded_config, results, analysis.plots, analysis.problems)


def build_failure_outputs(
    loaded_config: LoadedConfig,
    now: datetime,
    previous_tracks: Sequence[Track],
    problems: Sequence[Problem],
) -> RunOutputs:
    """Mark every model as failed with `problems`, so that no stale report stays published."""
    problems = [loaded_config.locate_problem(problem) for problem in problems]
    error = format_shared_text(problems)
    datasets = tuple(
        Dataset(name=name, credit=loaded_config.config.datasets[name].credit)
        for name in list_used_datasets(loaded_config.config)
    )
    models = tuple(
        Model(
            name=name,
            title=model_config.title,
            dataset=model_config.dataset,
            formula=model_config.formula,
            status="failed",
            error=error,
        )
        for name, model_config in loaded_config.config.models.items()
    )
    title = loaded_config.config.title or (
        loaded_config.path.stem if loaded_config.path else "Regression report"
    )
    results = Results(
        title=title, created=now, config_hash=loaded_config.digest, datasets=datasets, models=models
    )
    return RunOutputs(
        loaded_config,
        _finalize_results(results, loaded_config, previous_tracks, {}),
        problems=problems,
    )


def _finalize_results(
    results: Results,
    loaded_config: LoadedConfig,
    previous_tracks: Sequence[Track],
    observations: Mapping[tuple[str, str | None], Observation],
) -> Results:
    versions = {"plainfit": __version__, "python": platform.python_version()}
    versions |= {name: import_module(name).__version__ for name in ("numpy", "scipy", "pyarrow")}
    results = add_changes(
        replace(results, versions=versions), loaded_config.config, previous_tracks, observations
    )
    return narrate_results(add_drift_findings(results))
