"""Finds, loads and validates configs without fitting any model."""

import logging
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from plainfit.core.problems import ConfigError, RunError
from plainfit.runner.problem_codes import RunnerProblem

if TYPE_CHECKING:
    from plainfit.config.loader import LoadedConfig

log = logging.getLogger(__name__)


def find_configs(paths: Iterable[Path]) -> list[Path]:
    """Expand each directory in `paths` to its YAML files, and remove duplicates.

    A directory without any is kept, for `load_validated_config` to reject.
    """
    config_paths = (file for path in paths for file in list(_list_yaml_files(path)) or [path])
    by_resolved_path: dict[Path, Path] = {}
    for file in config_paths:
        by_resolved_path.setdefault(file.resolve(), file)
    return list(by_resolved_path.values())


def _list_yaml_files(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.glob("*")):
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith("."):
            yield path


def load_validated_config(path: Path) -> "LoadedConfig":
    if path.is_dir():
        raise ConfigError(RunnerProblem.NO_CONFIGS(location=str(path)))
    from plainfit.config.loader import load_config

    return validate_expressions(load_config(path))


def validate_expressions(loaded_config: "LoadedConfig") -> "LoadedConfig":
    from plainfit.data.expressions.parsing import check_expressions
    from plainfit.data.expressions.selections import check_selections

    datasets = loaded_config.config.datasets.items()
    problems = [problem for item in datasets for problem in check_expressions(*item)]
    if problems := [*problems, *check_selections(loaded_config.config)]:
        raise ConfigError(*map(loaded_config.locate_problem, problems))
    return loaded_config


def check_config(path: Path) -> None:
    """Raise ConfigError or RunError with every problem in the config or its data."""
    loaded_config = load_validated_config(path)
    from plainfit.analysis.preflight import find_data_problems
    from plainfit.runner.delivery.secrets import list_unset_variables

    if problems := find_data_problems(loaded_config, datetime.now(UTC)):
        raise RunError(*problems)
    for name in list_unset_variables(loaded_config.config):
        log.warning("%s: the environment variable %s is not set here.", path, name)
