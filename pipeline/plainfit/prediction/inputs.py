"""Read new rows with the settings and column types of the training data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plainfit.config import schema
from plainfit.core.problems import Problem, RunError
from plainfit.core.table import Column, Table
from plainfit.core.terms import TimeIndex
from plainfit.data.dataset_reader import read_dataset
from plainfit.design.transforms.protocols import add_derived_variables
from plainfit.design.variable_profile import find_level
from plainfit.methods.families import FAMILIES
from plainfit.prediction.message_codes import PredictionProblem
from plainfit.results.models import Model
from plainfit.results.variables import Variable

UNSEEN, MISSING = -1, -2
# These keys are specific to a file format, so they are cleared if the new file's format differs.
FILE_FORMAT_KEYS = ("sheet", "encoding", "delimiter", "decimal")


def get_required_variables(segments: Sequence[Model]) -> dict[str, Variable]:
    """Return the input variables that prediction requires, by name."""
    model = segments[0]
    variables = [variable for variable in (*model.variables, model.exposure, model.by) if variable]
    sources = [
        replace(variable, name=call.source, derivation=None)
        if call.is_lag
        else Variable(name=call.source, is_date=call.is_calendar)
        for variable in variables
        if (call := variable.derivation)
    ]
    times = [Variable(name=each.time, is_date=each.is_date) for each in _list_time_indices(model)]
    return {v.name: v for v in (*times, *sources, *variables) if not v.derivation}


def _list_time_indices(model: Model) -> list[TimeIndex]:
    calls = (variable.derivation for variable in model.variables)
    return [call.time_index for call in calls if call and call.time_index]


def get_outcome_variables(model: Model) -> dict[str, Variable]:
    """Return the variables that a residual requires, by name, with the types to read them as."""
    assert model.outcome and model.family
    name, has_levels = model.outcome.name, FAMILIES[model.family].has_levels and not model.trials
    outcome = Variable(name=name, levels=model.outcome.levels if has_levels else ())
    return {name: outcome} | ({model.trials: Variable(name=model.trials)} if model.trials else {})


def build_input_dataset(
    training: schema.Dataset,
    segments: Sequence[Model],
    path: Path,
    optional: Mapping[str, Variable],
) -> schema.Dataset:
    """Return the `training` dataset config with `path` as its source, and without a row filter."""
    if not path.is_file():
        raise RunError(PredictionProblem.INPUT_NOT_FOUND(path=path))
    is_same_format = (
        training.path is not None and training.path.suffix.lower() == path.suffix.lower()
    )
    cleared_keys = [
        "url",
        "query",
        "filter",
        "time",
        "id",
        *(() if is_same_format else FILE_FORMAT_KEYS),
    ]
    variables = dict(training.variables)
    for name, variable in {**optional, **get_required_variables(segments)}.items():
        # Type inference is unreliable on few rows, so each column keeps its training type.
        variable_config = variables.get(name) or schema.Variable()
        if variable.levels and not variable.distribution:
            known = (
                v for model in segments for v in (*model.variables, model.by, model.outcome) if v
            )
            matches = (variable, *(v for v in known if v.name == name))
            levels = {level.name: level.name for v in matches for level in v.levels}
            variables[name] = variable_config.model_copy(
                update={"type": "categorical", "levels": levels}
            )
        elif not variable.is_date:
            variables[name] = variable_config.model_copy(update={"type": "numeric"})
    changes = {**dict.fromkeys(cleared_keys), "path": path.absolute(), "variables": variables}
    return training.model_copy(update=changes)


def read_inputs(
    name: str, dataset: schema.Dataset, segments: Sequence[Model], optional: Collection[str]
) -> Table:
    """An `optional` column that is absent or unreadable is omitted from the table."""
    series = (index.series for index in _list_time_indices(segments[0]))
    required = {n: Variable(name=n) for n in series if n} | get_required_variables(segments)
    table = read_dataset(name, dataset, [*required, *optional])
    candidates = (_find_column_problem(variable, table) for variable in required.values())
    if problems := [problem for problem in candidates if problem]:
        raise RunError(*problems)
    origins = {v.derivation: v.origin for v in segments[0].variables if v.derivation}
    return add_derived_variables(table, list(origins), origins)


def _find_column_problem(variable: Variable, table: Table) -> Problem | None:
    name, column = variable.name, table.columns.get(variable.name)
    if column is None:
        missing_column = PredictionProblem.MISSING_INPUT_COLUMN(
            name=name, choices=table.header, location=table.source
        )
        return table.column_problems.get(name, missing_column)
    is_type_mismatch = (
        variable.is_date
        and (variable.distribution or not variable.levels)
        and column.kind != "date"
    )
    if is_type_mismatch and any(
        column.is_present(block[name]).any() for block in table.iter_blocks()
    ):
        return PredictionProblem.INPUT_NOT_DATES(name=name, location=table.source)
    return None


def encode_levels(variable: Variable, column: Column, values: np.ndarray) -> np.ndarray:
    """Return each value's index in the fitted levels of `variable`, or UNSEEN or MISSING."""
    names = [level.name for level in variable.levels]
    labels = {level.name: level.label for level in variable.levels if level.label}
    index_by_name = {name: find_index for find_index, name in enumerate(names)}

    def find_index(name: str) -> int:
        index = index_by_name[name] if name in index_by_name else find_level(name, names, labels)
        return UNSEEN if index is None else index

    codes, present = np.full(len(values), MISSING), column.is_present(values)
    distinct, indices = np.unique(values[present], return_inverse=True)
    codes[present] = np.array([find_index(column.format_level(value)) for value in distinct], int)[
        indices
    ]
    return codes
