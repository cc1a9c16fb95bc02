"""Load a config file or mapping as a validated Config. All problems are reported together."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from plainfit.config.cross_key_checks import find_cross_key_problems, resolve_dataset_name
from plainfit.config.document import Document, convert_mapping, parse_yaml, read_text
from plainfit.config.problem_codes import ConfigProblem
from plainfit.config.schema import Config
from plainfit.config.validation_errors import convert_validation_errors
from plainfit.core.problems import ConfigError, Key, Problem

MAX_PROBLEMS = 100


@dataclass(frozen=True, slots=True)
class LoadedConfig:
    """`path` is the config path as passed, and `digest` the SHA-256 of the config text."""

    config: Config
    path: Path | None
    digest: str
    lines: Mapping[Key, int] = field(default_factory=dict, repr=False)

    def locate_problem(self, problem: Problem) -> Problem:
        """Return `problem` with its file and line, or its dotted key if the config has no file."""
        return _add_location(problem, self.path, self.lines)


def load_config(path: Path) -> LoadedConfig:
    text = read_text(path)
    return _validate_document(parse_yaml(text, str(path)), text, path, path.parent, ())


def load_config_mapping(
    mapping: Mapping[str, Any], directory: Path, frame_names: Collection[str] = ()
) -> LoadedConfig:
    """Paths are relative to `directory`. The caller supplies the datasets in `frame_names`."""
    document = convert_mapping(mapping)
    return _validate_document(document, json.dumps(document.tree), None, directory, frame_names)


def _validate_document(
    document: Document, text: str, path: Path | None, directory: Path, frame_names: Collection[str]
) -> LoadedConfig:
    config, errors = None, []
    try:
        config = Config.model_validate(document.tree, context={"directory": directory.absolute()})
    except ValidationError as validation_error:
        errors = validation_error.errors(include_url=False)
    cross_key = find_cross_key_problems(
        document.tree, [error["loc"] for error in errors], frame_names
    )
    numbered_problems = (
        (_find_line_number(problem.key, document.lines), problem)
        for problem in chain(convert_validation_errors(errors), cross_key)
    )
    problems = list(islice(chain(document.problems, numbered_problems), MAX_PROBLEMS + 1))
    if problems or config is None:
        raise ConfigError(*_sort_problems(problems, path, document.lines))
    models = {
        name: model.model_copy(update={"dataset": resolve_dataset_name(model, config.datasets)})
        for name, model in config.models.items()
    }
    digest = hashlib.sha256(text.encode()).hexdigest()
    return LoadedConfig(config.model_copy(update={"models": models}), path, digest, document.lines)


def _sort_problems(
    unsorted: list[tuple[int, Problem]], path: Path | None, lines: Mapping[Key, int]
) -> list[Problem]:
    """Order (line number, problem) pairs by line, and add each problem's location."""
    by_line = sorted(unsorted[:MAX_PROBLEMS], key=itemgetter(0))
    located = [_add_location(problem, path, lines) for _, problem in by_line]
    # A problem under an anchor occurs once per alias, each with another `key`.
    problems = list({replace(problem, key=()): problem for problem in located}.values())
    if len(unsorted) > MAX_PROBLEMS:
        problems.append(
            _add_location(ConfigProblem.TOO_MANY_PROBLEMS(limit=MAX_PROBLEMS), path, lines)
        )
    return problems


def _add_location(problem: Problem, path: Path | None, lines: Mapping[Key, int]) -> Problem:
    if problem.location:
        return problem
    if path is None:
        return replace(problem, location=".".join(map(str, problem.key)))
    line = _find_line_number(problem.key, lines)
    return replace(problem, location=f"{path}:{line}" if line else str(path))


def _find_line_number(key: Key, lines: Mapping[Key, int]) -> int:
    """Return the line of `key` or of its nearest ancestor in `lines`, or else 0."""
    while key and key not in lines:
        key = key[:-1]
    return lines.get(key, 0)
