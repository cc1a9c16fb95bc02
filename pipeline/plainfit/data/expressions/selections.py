"""A scenario's `where`, as a derived column of ones and zeros that only the scenario reads."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from plainfit.config.schema import Config, Dataset
from plainfit.core.problems import Problem
from plainfit.data.expressions.parsing import Expression, parse_expressions

_PREFIX = "\0where "  # no real column's name starts with NUL


def get_selection_column(where: str) -> str:
    """Column names match case-insensitively, so the name holds a hash of `where`."""
    return _PREFIX + sha256(where.encode()).hexdigest()[:16]


def is_selection_column(name: str) -> bool:
    return name.startswith(_PREFIX)


def parse_selection(where: str) -> Expression:
    condition = parse_expressions("", Dataset(filter=where))[0]
    assert condition is not None
    return condition


def add_selection_columns(config: Config, dataset_name: str) -> Dataset:
    """Return the dataset with a column for each `where` of its models. A null condition is 0."""
    dataset = config.datasets[dataset_name]
    columns = {
        get_selection_column(where): f"CASE WHEN ({where}\n)::BOOLEAN THEN 1 ELSE 0 END"
        for model in config.models.values()
        for scenario in model.scenarios.values()
        if model.dataset == dataset_name and (where := scenario.where)
    }
    return dataset.model_copy(update={"derive": dataset.derive | columns}) if columns else dataset


def check_selections(config: Config) -> Iterator[Problem]:
    """Yield the problems that can be detected without reading the data."""
    for model_name, model in config.models.items():
        for name, scenario in model.scenarios.items():
            for problem in parse_selection(scenario.where).problems if scenario.where else ():
                yield replace(problem, key=("models", model_name, "scenarios", name, "where"))
