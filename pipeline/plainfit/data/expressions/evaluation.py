"""Evaluates `derive` and `filter`, one block at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from plainfit.config.schema import Dataset
from plainfit.core.messages import CodedMessage, format_truncated_list, quote_text
from plainfit.core.problems import RunError
from plainfit.core.table import Column
from plainfit.data import arrow_conversion
from plainfit.data.cells import EXACT_INTEGER_LIMIT, from_arrow
from plainfit.data.chunks import ArrayLoader, Chunk, encode_chunk, store_array
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.expressions.parsing import Expression, connect_duckdb
from plainfit.data.inference.column_profile import ColumnProfile
from plainfit.data.inference.duration_parsing import format_duration
from plainfit.data.inference.serial_dates import (
    can_be_serial_dates,
    convert_serial_dates,
    is_date_name,
)
from plainfit.data.inference.type_inference import infer_column_type
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ExpressionProblem
from plainfit.data.text_formatting import normalize_name

Result = TypeVar("Result")


def resolve_dependencies(
    requested_columns: Collection[str], derived: Mapping[str, Expression]
) -> tuple[list[str], list[str]]:
    """The source columns, and the derived ones in order, that `requested_columns` depend on."""
    names, derived_names = list(requested_columns), []
    for derived_name in reversed(list(derived)):
        if any(normalize_name(name) == normalize_name(derived_name) for name in names):
            names = [name for name in names if normalize_name(name) != normalize_name(derived_name)]
            names += derived[derived_name].columns
            derived_names.append(derived_name)
    return list(dict.fromkeys(names)), derived_names[::-1]


def derive_column(
    name: str, expression: Expression, columns: Mapping[str, TypedColumn], context: ReadContext
) -> TypedColumn:
    """Infers the result's type as usual, but ignores the dataset's `decimal` and `missing`."""
    dataset = Dataset(variables=context.dataset.variables, missing=(), decimal=".")
    result_context = replace(context, request=replace(context.request, dataset=dataset))

    def encode_result(result: pa.Array) -> tuple[Chunk, int]:
        cells = from_arrow(result)
        undefined_count = int(
            (arrow_conversion.get_validity_mask(result) & ~cells.get_presence_mask()).sum()
        )
        return encode_chunk(cells, dataset, context.store), undefined_count

    results, notes = _evaluate_expression(expression, columns, context, encode_result)
    typed_column = infer_column_type(
        name, ColumnProfile([chunk for chunk, _ in results]), result_context
    )
    if total_undefined := sum(count for _, count in results):
        notes.append(ReadNote.UNDEFINED_RESULTS(name=name, count=total_undefined))
    return replace(typed_column, notes=[*typed_column.notes, *notes])


def evaluate_filter(
    condition: Expression, columns: Mapping[str, TypedColumn], context: ReadContext
) -> tuple[list[ArrayLoader], list[CodedMessage]]:
    """A row mask for each span, and notes, including one on rows where `condition` is null."""

    def store_mask(result: pa.Array) -> tuple[ArrayLoader, int]:
        return store_array(
            arrow_conversion.to_boolean_mask(result), context.store
        ), result.null_count

    condition = replace(condition, sql=f"{condition.sql}::BOOLEAN")
    results, notes = _evaluate_expression(condition, columns, context, store_mask)
    if null_count := sum(count for _, count in results):
        notes.append(ReadNote.NULL_FILTER(count=null_count))
    return [mask for mask, _ in results], notes


def _evaluate_expression(
    expression: Expression,
    columns: Mapping[str, TypedColumn],
    context: ReadContext,
    consume: Callable[[pa.Array], Result],
) -> tuple[list[Result], list[CodedMessage]]:
    """Apply `consume` to each span's result. Also returns the notes on converted inputs."""
    import duckdb

    inputs, errors = _resolve_inputs(expression, columns, context), []
    zoned_inputs = {
        name: typed_column for name, typed_column in inputs.items() if typed_column.utc_loaders
    }
    if expression.is_elapsed_time and len(zoned_inputs) > 1:
        # UTC offsets differ between zones, and change with daylight saving time.
        inputs |= {
            name: replace(typed_column, loaders=typed_column.utc_loaders)
            for name, typed_column in zoned_inputs.items()
        }
    for converted in _list_conversions(inputs):
        try:
            results = list(map(consume, _execute_sql(expression.sql, inputs | converted, context)))
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            errors.append(error)
        else:
            return results, [
                note for typed_column in converted.values() for note in typed_column.notes
            ]
    message = str(errors[0]).splitlines()[0]
    # The binder reads no rows, so only its messages cannot contain cell values.
    if isinstance(errors[0], duckdb.BinderException):
        raise RunError(ExpressionProblem.BINDING_FAILED(message=message, key=expression.key))
    raise RunError(
        ExpressionProblem.EVALUATION_FAILED(
            names=format_truncated_list(map(quote_text, inputs)) or "its own",
            error=message,
            key=expression.key,
        )
    )


def _list_conversions(inputs: Mapping[str, TypedColumn]) -> Iterator[dict[str, TypedColumn]]:
    """The inputs to replace in each attempt: none, then each that has a second type, then all.

    Serial numbers can be dates, and durations can be text.
    """
    yield {}
    converted = {}
    for name in sorted(inputs, key=is_date_name, reverse=True):
        if inputs[name].column.is_duration:
            converted[name] = _format_durations(inputs[name])
        elif can_be_serial_dates(inputs[name]):
            converted[name] = convert_serial_dates(inputs[name])
    yield from ({name: typed_column} for name, typed_column in converted.items())
    if len(converted) > 1:
        yield converted


def _format_durations(typed_column: TypedColumn) -> TypedColumn:
    distinct = np.unique(np.concatenate([np.unique(load()) for load in typed_column.loaders]))
    levels = [format_duration(days) for days in distinct[~np.isnan(distinct)].tolist()]

    def load_codes(load: ArrayLoader) -> np.ndarray:
        return np.where(np.isnan(days := load()), -1, distinct.searchsorted(days))

    loaders = [partial(load_codes, load) for load in typed_column.loaders]
    return TypedColumn(Column(typed_column.column.name, "text", levels), loaders)


def _execute_sql(
    sql: str, inputs: Mapping[str, TypedColumn], context: ReadContext
) -> Iterator[pa.Array]:
    types = {name: infer_sql_type(typed_column) for name, typed_column in inputs.items()}
    levels = {
        name: arrow_conversion.build_string_array(typed_column.column.levels)
        for name, typed_column in inputs.items()
    }
    with connect_duckdb() as connection:
        # One transaction, so that every block sees the same now().
        connection.begin()
        for index, span in enumerate(context.spans):
            block = {
                n: _to_arrow_array(t.loaders[index](), types[n], levels[n])
                for n, t in inputs.items()
            }
            connection.register("block", pa.table(block or {"_": pa.nulls(len(span))}))
            result = connection.sql(f"SELECT {sql} FROM block").arrow()
            yield pa.table(result).column(0).combine_chunks()


def _resolve_inputs(
    expression: Expression, columns: Mapping[str, TypedColumn], context: ReadContext
) -> dict[str, TypedColumn]:
    """The columns of `expression`. SQL identifiers are case-insensitive."""
    inputs: dict[str, TypedColumn] = {}
    for name in expression.columns:
        if problem := context.request.column_problems.get(name):
            raise RunError(problem)
        if name not in columns:
            raise RunError(
                ExpressionProblem.UNKNOWN_EXPRESSION_COLUMN(
                    name=name, choices=context.request.header, key=expression.key
                )
            )
        case_variants = [n for n in expression.columns if n.lower() == name.lower()]
        if sum(other in context.request.header for other in case_variants) > 1:
            raise RunError(
                ExpressionProblem.AMBIGUOUS_LETTER_CASE(
                    names=" from ".join(map(repr, case_variants)), key=expression.key
                )
            )
        if name == case_variants[0]:
            inputs[name] = columns[name]
    return inputs


def infer_sql_type(typed_column: TypedColumn) -> pa.DataType:
    """Integral numbers are int64 and whole days are date32, as SQL functions expect."""
    if typed_column.column.kind == "text":
        return pa.string()
    blocks = (load() for load in typed_column.loaders)
    is_integral = not any(((v % 1 > 0) | (abs(v) >= EXACT_INTEGER_LIMIT)).any() for v in blocks)
    if typed_column.column.kind == "date":
        return pa.date32() if is_integral else pa.timestamp("us")
    return pa.int64() if is_integral else pa.float64()


def _to_arrow_array(values: np.ndarray, arrow_type: pa.DataType, levels: pa.Array) -> pa.Array:
    if arrow_type == pa.string():
        return levels.take(arrow_conversion.from_numpy(values, values >= 0))
    is_present = ~np.isnan(values)
    if arrow_type == pa.float64():
        return arrow_conversion.from_numpy(values, is_present)
    ticks = np.nan_to_num(values) * (86_400e6 if arrow_type == pa.timestamp("us") else 1)
    integers = ticks.round().astype(np.int32 if arrow_type == pa.date32() else np.int64)
    return arrow_conversion.from_numpy(integers, is_present).view(arrow_type)
