"""The Python API. Nothing is published, delivered or added to a history."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from plainfit.config.loader import LoadedConfig, load_config_mapping
from plainfit.config.schema import Dataset
from plainfit.core.problems import ConfigError, RunError
from plainfit.narrative.overview import build_overview
from plainfit.renderers.export_tables import build_export_table
from plainfit.renderers.markdown import format_markdown
from plainfit.results.run import Results, parse_results
from plainfit.runner.build_outputs import RunOutputs, build_outputs
from plainfit.runner.formats import (
    DEFAULT_FORMATS,
    FORMATS,
    OUTPUT_FILES,
    PDF_FILE,
    RESULTS_FILE,
    parse_formats,
)
from plainfit.runner.history.atomic_files import explain_write_error, replace_files
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.published_files import FileHashes, PublishedFiles
from plainfit.runner.problem_codes import RunnerProblem
from plainfit.runner.validate import load_validated_config, validate_expressions

log = logging.getLogger(__name__)


def _build_table_property(name: str, description: str) -> property:
    def build_frame(self: "Report") -> pd.DataFrame:
        table = build_export_table(self.results, name)
        return pd.DataFrame(table.rows, columns=list(table.columns))

    return property(build_frame, doc=description)


class Report:
    """The results of a config. Every table starts with the columns `model` and `segment`."""

    def __init__(self, product: RunOutputs) -> None:
        self._product = product

    models = _build_table_property("models", "Each model's status, rows and error.")
    coefficients = _build_table_property("coefficients", "A row for each variant and term.")
    fit = _build_table_property("fit", "A row for each variant and fit statistic.")
    effects = _build_table_property(
        "effects", "Average slopes and differences, on the outcome's own scale."
    )
    importance = _build_table_property(
        "importance", "Each variable's share of what the model explains."
    )
    sentences = _build_table_property("sentences", "What each variant's terms mean, in words.")
    conclusions = _build_table_property(
        "conclusions", "What the report tells its reader, as figures."
    )
    decomposition = _build_table_property("decomposition", "Each part of the gap of `decompose`.")
    scenarios = _build_table_property("scenarios", "Each scenario's prediction and its range.")
    experiment = _build_table_property("experiment", "Each arm's size, result and lift.")
    priorities = _build_table_property("priorities", "Importance against score, for rated items.")
    sensitivity = _build_table_property("sensitivity", "How sure each finding of page 1 is.")
    findings = _build_table_property("findings", "The checks that were raised.")

    @property
    def results(self) -> Results:
        """The frozen records behind results.json."""
        return self._product.results

    @property
    def headline(self) -> str:
        return build_overview(self.results).headline

    @property
    def summary(self) -> str:
        """The first page, as Markdown."""
        return format_markdown(self._product.render_context.abstract)

    def html(self) -> str:
        return self._product.html

    def pdf(self) -> bytes:
        return self._product.render_files("pdf")[PDF_FILE]

    def save(self, folder: str | PathLike[str], formats: str | None = None) -> list[Path]:
        """Writes one file if the extension of `folder` is a format, replacing any that exists.

        Any other `folder` is a directory, which gets the files of `plainfit run --formats`. Raises
        RunError, and writes nothing, if that would replace a file there that is not plainfit's.
        """
        target = Path(folder)
        try:
            if target.suffix[1:].lower() in FORMATS and not target.is_dir():
                return self._save_file(target, formats)
            return self._save_directory(target, DEFAULT_FORMATS if formats is None else formats)
        except OSError as error:
            raise RunError(explain_write_error(error, target)) from None

    def _save_file(self, path: Path, formats: str | None) -> list[Path]:
        format_name = path.suffix[1:].lower()
        if formats is not None and parse_formats(formats) != parse_formats(format_name):
            raise ConfigError(RunnerProblem.FORMATS_WITH_FILE(name=path.name, formats=formats))
        file_names = FORMATS[format_name]
        file_name = file_names[0] if len(file_names) == 1 else path.name.lower()
        if file_name not in file_names:
            choices = ", ".join(file_names)
            raise ConfigError(RunnerProblem.UNKNOWN_TABLE_FILE(name=path.name, choices=choices))
        content = self._product.render_files(format_name)[file_name]
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_files(path.parent, {path.name: content})
        return [path]

    def _save_directory(self, directory: Path, formats: str) -> list[Path]:
        contents: dict[str, bytes] = {}
        for name in parse_formats(formats):
            contents |= self._product.render_files(name)
        directory.mkdir(parents=True, exist_ok=True)
        PublishedFiles(directory, partial(_infer_saved_hashes, directory)).publish_files(contents)
        return [directory / name for name in contents]

    def __repr__(self) -> str:
        return f"<plainfit.Report: {self.headline}>"

    def _repr_html_(self) -> str:
        # An iframe isolates the report's CSS from the notebook's.
        style = "width: 100%; height: 48rem; border: 0; background: white"
        return f'<iframe title="Report" style="{style}" srcdoc="{escape(self.html())}"></iframe>'


def _infer_saved_hashes(directory: Path) -> FileHashes:
    """Release 0.1.0 saved no manifest, but always a results.json. Other files are unverified."""
    with suppress(OSError, ValueError):
        parse_results(content := (directory / RESULTS_FILE).read_bytes())
        unverified: FileHashes = {name: [] for name in OUTPUT_FILES if (directory / name).is_file()}
        return unverified | {RESULTS_FILE: [compute_hash(content)]}
    return {}


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    frames: Mapping[str, pd.DataFrame] | None = None,
) -> Report:
    """Fits a config, given as a YAML file or a mapping. `frames` replace datasets by name.

    Raises ConfigError for an invalid config, and RunError if every model fails. Where only some do,
    they are in `Report.models`, and each is logged as a warning.
    """
    frames = frames or {}
    if isinstance(config, Mapping):
        loaded = validate_expressions(load_config_mapping(config, Path.cwd(), frames))
    else:
        loaded = load_validated_config(Path(config))
    _check_frames(loaded, frames)
    now = datetime.now(UTC).replace(microsecond=0)
    product = build_outputs(loaded, now, with_plots=True, frames=frames)
    problems = dict.fromkeys(product.problems)
    if len(product.results.failed_models) == len(product.results.models):
        raise RunError(*problems)
    for problem in problems:
        log.warning("%s", problem)
    return Report(product)


def fit(frame: pd.DataFrame, formula: str, **keys: Any) -> Report:
    """Fits one model to a DataFrame.

    `keys` are those of a model, such as `family` and `errors`, or of a dataset, such as
    `variables`, `noun` and `filter`.
    """
    dataset = {key: keys.pop(key) for key in list(keys) if key in Dataset.model_fields}
    config = {
        "title": keys.get("title", formula),
        "datasets": {"data": dataset},
        "models": {"model": {"formula": formula, **keys}},
    }
    return run(config, {"data": frame})


def _check_frames(loaded: LoadedConfig, frames: Mapping[str, Any]) -> None:
    for name, frame in frames.items():
        if name not in loaded.config.datasets:
            raise ConfigError(
                RunnerProblem.UNKNOWN_FRAME_NAME(name=name, choices=loaded.config.datasets)
            )
        if not isinstance(frame, pd.DataFrame):
            raise ConfigError(RunnerProblem.NOT_DATAFRAME(type_name=type(frame).__name__))
