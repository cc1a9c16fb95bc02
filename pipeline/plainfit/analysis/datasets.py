"""Reads each dataset once and validates it against its `checks`."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import filterfalse
from typing import Any

import numpy as np

from plainfit.analysis.problem_codes import AnalysisProblem
from plainfit.config.formula import uses_dot
from plainfit.config.schema import Config, Dataset
from plainfit.core.accumulators import fold_parts
from plainfit.core.problems import Problem, RunError
from plainfit.core.table import EPOCH, Table
from plainfit.data.dataset_reader import read_dataset
from plainfit.data.expressions.selections import add_selection_columns, is_selection_column
from plainfit.data.source_files import list_source_files
from plainfit.design.model_frame import ModelFrame, build_model_frame
from plainfit.design.model_spec import build_model_spec, list_named_columns
from plainfit.design.scenario_edits import check_scenarios
from plainfit.design.transforms.lag import bind_lags
from plainfit.design.transforms.protocols import add_derived_variables

# The signature of `read_dataset`.
Reader = Callable[[str, Dataset, Collection[str] | None, Any, bool, Collection[str]], Table]


def list_used_datasets(config: Config) -> list[str]:
    return list(dict.fromkeys(model.dataset for model in config.models.values()))


def read_model_columns(
    config: Config, name: str, frame: Any = None, reader: Reader = read_dataset
) -> Table:
    """Read the columns that the models use, and optional grouping or time candidates."""
    dataset = add_selection_columns(config, name)
    models = [model for model in config.models.values() if model.dataset == name]
    named_columns = sorted(
        {column for model in models for column in list_named_columns(model, dataset)}
    )
    needs_all_columns = any(uses_dot(model.formula) for model in models)
    requested_columns = [*named_columns, *filter(is_selection_column, dataset.derive)]
    table = reader(
        name, dataset, None if needs_all_columns else requested_columns, frame, True, named_columns
    )
    return replace(table, header=tuple(filterfalse(is_selection_column, table.header)))


def load_model_frame(config: Config, name: str, table: Table, **spec_overrides: Any) -> ModelFrame:
    """Build the frame of model `name`. `spec_overrides` are `ModelSpec` fields of a past run."""
    model = config.models[name]
    spec = bind_lags(build_model_spec(name, model, config.datasets[model.dataset], table), table)
    table = add_derived_variables(table, spec.formula.derivations)
    frame = build_model_frame(
        replace(spec, min_group_size=config.report.min_group_size, **spec_overrides),
        table.columns,
        table.parts,
    )
    check_dropped_rows(frame)
    check_scenarios(frame)
    return frame


def find_latest_timestamp(
    dataset: Dataset, table: Table, is_frame: bool = False
) -> datetime | None:
    """Return the maximum `time` (UTC if it has no zone), or else the file modification time."""
    column = table.columns.get(dataset.time or "")
    if column and column.kind == "date":
        block_maxima = fold_parts(table.parts, lambda block: [np.fmax.reduce(block[column.name])])
        days = np.fmax.reduce(block_maxima, initial=np.nan)
        zone = timezone(timedelta(minutes=round(table.time_offset * 1_440)))
        return None if np.isnan(days) else EPOCH.replace(tzinfo=zone) + timedelta(days=float(days))
    return (
        None if is_frame or (column and dataset.checks.max_age) else get_modification_time(dataset)
    )


def get_modification_time(dataset: Dataset) -> datetime | None:
    modification_times = (
        [path.stat().st_mtime for path in list_source_files(dataset)] if dataset.path else []
    )
    return datetime.fromtimestamp(int(max(modification_times)), UTC) if modification_times else None


def check_table(
    name: str, dataset: Dataset, table: Table, latest: datetime | None, now: datetime
) -> None:
    check_row_count(name, dataset, table)
    check_age(name, dataset, latest, now)


def check_age(name: str, dataset: Dataset, latest: datetime | None, now: datetime) -> None:
    limit = dataset.checks.max_age
    if limit is None:
        return
    if latest is None:
        raise _build_check_error(name, "max_age", AnalysisProblem.UNKNOWN_AGE())
    if (age := (now - latest).total_seconds()) > limit:
        age_text = f"{_format_duration(age)} old (from {latest:%Y-%m-%d %H:%M %Z})"
        raise _build_check_error(
            name,
            "max_age",
            AnalysisProblem.DATA_TOO_OLD(age=age_text, limit=_format_duration(limit)),
        )


def check_row_count(name: str, dataset: Dataset, table: Table) -> None:
    row_count, min_rows = table.rows_read - table.rows_filtered, dataset.checks.min_rows
    if min_rows and row_count < min_rows:
        raise _build_check_error(
            name, "min_rows", AnalysisProblem.TOO_FEW_ROWS(row_count=row_count, min_rows=min_rows)
        )


def check_dropped_rows(frame: ModelFrame) -> None:
    spec, survey = frame.spec, frame.column_statistics
    limit, dropped_count = spec.dataset.checks.max_dropped, survey.incomplete_count
    if limit is not None and dropped_count > limit * survey.row_count * (1 + 1e-12):
        most_missing_column = max(survey.missing_counts, key=survey.missing_counts.__getitem__)
        raise _build_check_error(
            spec.model.dataset,
            "max_dropped",
            AnalysisProblem.TOO_MANY_INCOMPLETE_ROWS(
                dropped_count=dropped_count,
                row_count=survey.row_count,
                limit_percent=100 * limit,
                column=most_missing_column,
            ),
        )


def _build_check_error(name: str, key: str, problem: Problem) -> RunError:
    return RunError(replace(problem, key=("datasets", name, "checks", key)))


def _format_duration(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
    unit = next((unit for unit, size in units.items() if seconds >= 2 * size), "seconds")
    return f"{seconds / units[unit]:,.1f}".removesuffix(".0") + f" {unit}"
