"""Reads a dataset once into typed blocks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage
from plainfit.core.problems import ConfigError, RunError
from plainfit.core.table import Block, Part, Table
from plainfit.data import limits
from plainfit.data.chunks import ArrayLoader, store_array
from plainfit.data.cleaning.huge_values import find_huge_value
from plainfit.data.cleaning.totals import find_spans_with_totals
from plainfit.data.column_reader import JobSource, read_columns
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.expressions.evaluation import (
    derive_column,
    evaluate_filter,
    resolve_dependencies,
)
from plainfit.data.expressions.parsing import Expression, check_expressions, parse_expressions
from plainfit.data.inference.serial_dates import convert_if_dates
from plainfit.data.note_codes import ReadNote
from plainfit.data.optional.pruning import prune_optional_columns
from plainfit.data.optional.selection import OptionalColumns, has_fractions, sort_by_name
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.registry import generate_jobs
from plainfit.data.request import BLOCK_ROWS, ReadRequest
from plainfit.data.text_formatting import normalize_name


@dataclass(frozen=True)
class ReadResult:
    """A table, which may be empty after its filter, and the results of type inference."""

    table: Table
    request: ReadRequest
    columns: Sequence[TypedColumn]  # all that were read or derived, requested or not
    sql_inputs: Sequence[TypedColumn]  # the inputs of `derive` and `filter`
    optional_columns: Mapping[
        str, TypedColumn
    ]  # in `table` but not in `columns`, in order of priority


def read_dataset(
    name: str,
    dataset: Dataset,
    requested_columns: Collection[str] | None = None,
    frame: object = None,
    keep_optional: bool = False,
    sheet_hints: Collection[str] = (),
) -> Table:
    """Read `requested_columns` (all, for None) and `time`, and apply `derive` and `filter`.

    `frame` is a pandas DataFrame that replaces the dataset's path or url. `keep_optional` adds
    other columns that could be a grouping or a time; they cause no note, problem or error.
    `sheet_hints` are column names that, like `requested_columns`, select the sheet of a workbook.
    """
    request = replace(
        build_request(name, dataset, requested_columns, keep_optional), sheet_hints=sheet_hints
    )
    result = read_source(request, requested_columns, partial(generate_jobs, frame=frame))
    if (row_count := result.table.rows_read) == result.table.rows_filtered:
        raise result.request.build_error(
            ReadProblem.NO_ROW_PASSES_FILTER(row_count=row_count), "filter"
        )
    return prune_optional_columns(result.table, list(result.optional_columns))


def build_request(
    name: str,
    dataset: Dataset,
    requested_columns: Collection[str] | None,
    keep_optional: bool = False,
) -> ReadRequest:
    """Request the source columns that `requested_columns`, `time` and `filter` depend on."""
    if problems := check_expressions(name, dataset):
        raise ConfigError(*problems)
    derived = parse_expressions(name, dataset)[1]
    output_names, used_names = _list_used_columns(name, dataset, requested_columns)
    inputs = resolve_dependencies(used_names, derived)[0]
    if requested_columns is None or not keep_optional:
        return ReadRequest(name, dataset, inputs, requested_columns is None)
    output_keys = frozenset(map(normalize_name, output_names))
    unused = sort_by_name(
        derived_name for derived_name in derived if normalize_name(derived_name) not in output_keys
    )
    unused = unused[: limits.OPTIONAL_COLUMNS]
    optional = OptionalColumns(
        excluded_names=output_keys.union(map(normalize_name, derived)),
        derived_names=unused,
        derive_inputs=[
            column for column in resolve_dependencies(unused, derived)[0] if column not in inputs
        ],
    )
    return ReadRequest(name, dataset, inputs, optional=optional)


def _compute_latest_offset(typed_column: TypedColumn | None) -> float:
    """Return the local clock minus UTC, in days, at the latest of some times with a zone."""
    latest, offset = -np.inf, 0.0
    for load_local, load_utc in (
        zip(typed_column.loaders, typed_column.utc_loaders, strict=False) if typed_column else ()
    ):
        times = np.nan_to_num(load_utc(), nan=-np.inf, neginf=-np.inf)
        if len(times) and times[index := times.argmax()] > latest:
            latest, offset = times[index], float(load_local()[index] - times[index])
    return offset


def _list_used_columns(
    name: str, dataset: Dataset, requested_columns: Collection[str] | None
) -> tuple[list[str], list[str]]:
    """The columns that the table must have, and those together with the filter's columns."""
    condition, derived = parse_expressions(name, dataset)
    output_names = [
        *(derived if requested_columns is None else requested_columns),
        *([dataset.time] if dataset.time else []),
    ]
    return output_names, [*output_names, *(condition.columns if condition else ())]


def read_source(
    template: ReadRequest, requested_columns: Collection[str] | None, source: JobSource
) -> ReadResult:
    """`template` is from `build_request` with the same `requested_columns`. It is not modified."""
    condition, derived = parse_expressions(template.name, template.dataset)
    output_names, used_names = _list_used_columns(
        template.name, template.dataset, requested_columns
    )
    derived_names = resolve_dependencies(used_names, derived)[1]
    columns, context = read_columns(template.copy_unread, source)
    request = context.request
    if context.may_have_totals:
        _drop_totals(columns, context)
    notes = [note for typed_column in columns.values() for note in typed_column.notes]
    aliases = [
        *used_names,
        *(column for derived_name in derived_names for column in derived[derived_name].columns),
    ]
    source_columns = list(columns.items())
    for derived_name in derived_names:
        notes += _add_derived_column(derived_name, derived[derived_name], aliases, columns, context)
    masks, filter_notes = evaluate_filter(condition, columns, context) if condition else (None, [])
    header = tuple(dict.fromkeys([*request.header, *derived]))
    names = dict.fromkeys([*header, *output_names] if requested_columns is None else output_names)
    output_columns = {}
    for name in filter(columns.__contains__, names):
        if problem := find_huge_value(name, columns[name], masks, context):
            request.column_problems[name] = problem
        else:
            output_columns[name] = convert_if_dates(name, columns[name], context)
            notes += output_columns[name].notes
    reusable = {derived_name: columns.get(derived_name) for derived_name in derived_names}
    optional_columns = _build_optional_columns(dict(source_columns), reusable, derived, context)
    output_columns |= optional_columns
    row_count = sum(map(len, context.spans))
    passed_count = row_count if masks is None else sum(int(mask().sum()) for mask in masks)
    table = Table(
        columns={
            name: replace(typed_column.column, name=name)
            for name, typed_column in output_columns.items()
        },
        parts=list(_build_parts(output_columns, masks, context)),
        rows_read=row_count,
        rows_filtered=row_count - passed_count,
        source=request.source,
        notes=tuple(dict.fromkeys([*request.notes, *notes, *filter_notes])),
        header=header,
        sheet=request.sheet,
        time_offset=_compute_latest_offset(output_columns.get(request.dataset.time or "")),
        text_files=tuple(request.text_files.values()),
        column_problems={
            name: request.column_problems[name] for name in names if name in request.column_problems
        },
    )
    all_columns = [
        *source_columns,
        *(
            (derived_name, columns[derived_name])
            for derived_name in derived_names
            if derived_name in columns
        ),
    ]
    expressions = filter(
        None, [condition, *(derived[derived_name] for derived_name in derived_names)]
    )
    sql_input_keys = {
        normalize_name(column) for expression in expressions for column in expression.columns
    }
    sql_inputs = [
        typed_column for name, typed_column in all_columns if normalize_name(name) in sql_input_keys
    ]
    return ReadResult(
        table,
        request,
        [typed_column for _, typed_column in all_columns],
        sql_inputs,
        optional_columns,
    )


def _build_optional_columns(
    source_columns: Mapping[str, TypedColumn],
    reusable: Mapping[str, TypedColumn | None],
    derived: Mapping[str, Expression],
    context: ReadContext,
) -> dict[str, TypedColumn]:
    """The optional columns, derived ones first. `reusable` holds the results derived so far."""
    optional = context.request.optional
    columns = {**context.optional_columns, **source_columns}
    # A copy of the context receives the problems, which are discarded.
    isolated = replace(context, request=replace(context.request, column_problems={}))
    required = resolve_dependencies(optional.derived_names, derived)[1]
    aliases = [column for derived_name in required for column in derived[derived_name].columns]
    for derived_name in required:
        _add_derived_column(
            derived_name,
            derived[derived_name],
            aliases,
            columns,
            isolated,
            reusable.get(derived_name),
        )
    names = [*optional.derived_names, *(optional.selected or ())]
    return {
        name: columns[name] for name in names if name in columns and _is_discrete(columns[name])
    }


def _is_discrete(typed_column: TypedColumn) -> bool:
    """Whether `typed` holds dates, whole numbers, or text within the limit on levels."""
    if typed_column.column.kind == "number":
        return not (
            typed_column.has_huge_values
            or any(has_fractions(load()) for load in typed_column.loaders)
        )
    return len(typed_column.column.levels) <= limits.OPTIONAL_LEVELS


def _drop_totals(columns: dict[str, TypedColumn], context: ReadContext) -> None:
    for index in find_spans_with_totals(columns, context.spans):
        span = context.spans[index]
        context.spans[index] = span.take(slice(-1))
        context.request.notes.append(
            ReadNote.SKIPPED_TOTALS(row=span.format_row(-1), source=span.source)
        )
        for group in (columns, context.optional_columns):
            for name, typed_column in group.items():
                loaders, utc_loaders = list(typed_column.loaders), list(typed_column.utc_loaders)
                for loader_list in filter(None, (loaders, utc_loaders)):
                    loader_list[index] = store_array(loader_list[index]()[:-1], context.store)
                group[name] = replace(typed_column, loaders=loaders, utc_loaders=utc_loaders)


def _add_derived_column(
    derived_name: str,
    expression: Expression,
    aliases: Sequence[str],
    columns: dict[str, TypedColumn],
    context: ReadContext,
    cached: TypedColumn | None = None,
) -> Sequence[CodedMessage]:
    """Store the column, or its problem, under each alias of its name. Returns its notes."""
    problems = context.request.column_problems
    names = {
        derived_name,
        *(alias for alias in aliases if normalize_name(alias) == normalize_name(derived_name)),
    }
    try:
        typed_column = cached or derive_column(derived_name, expression, columns, context)
    except RunError as error:
        for name in names:
            columns.pop(name, None)
            problems[name] = error.problems[0]
        return ()
    for name in names:
        columns[name] = typed_column
        problems.pop(name, None)
    return typed_column.notes


def _build_parts(
    columns: Mapping[str, TypedColumn], masks: Sequence[ArrayLoader] | None, context: ReadContext
) -> Iterator[Part]:
    """Yield unfiltered spans unchanged, and join short or filtered ones into full-size blocks."""
    sizes = [len(span) for span in context.spans]
    starts = list(accumulate(sizes, initial=1))
    pending_blocks: list[Block] = []
    for index, size in enumerate(sizes):
        loaders = {name: typed_column.loaders[index] for name, typed_column in columns.items()}
        part = partial(_load_block, starts[index], size, loaders)
        is_last = index == len(sizes) - 1
        if masks is None and not pending_blocks and size and (is_last or size >= BLOCK_ROWS // 2):
            yield part
            continue
        pending_blocks.append(part() if masks is None else part().take(masks[index]()))
        row_count = sum(map(len, pending_blocks))
        if row_count >= BLOCK_ROWS // 2 or (is_last and row_count):
            yield context.store.add_block(Block.concatenate(pending_blocks))
            pending_blocks = []


def _load_block(start: int, size: int, loaders: Mapping[str, ArrayLoader]) -> Block:
    return Block(np.arange(start, start + size), {name: load() for name, load in loaders.items()})
