"""`lag()`: a column's value some periods earlier, in the same series."""

from dataclasses import replace

import numpy as np

from plainfit.core.problems import RunError
from plainfit.core.table import Block, Table
from plainfit.core.terms import FunctionCall, TimeIndex
from plainfit.core.time_index import find_earlier_rows, infer_period
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem
from plainfit.design.transforms.protocols import add_column

MAX_LAG_ROWS = 5_000_000


def bind_lags(spec: ModelSpec, table: Table) -> ModelSpec:
    """Return `spec` with the `time_index` of each lag set."""
    calls, time = spec.formula.derivations, spec.dataset.time
    if not (first := next((call for call in calls if call.is_lag), None)):
        return spec
    if time is None:
        raise spec.build_error(ModelProblem.LAG_WITHOUT_TIME(term=first.name))
    if table.columns[time].kind == "text":
        raise spec.build_error(ModelProblem.TIME_IS_TEXT(time=time))
    if (count := table.rows_read - table.rows_filtered) > MAX_LAG_ROWS:
        raise spec.build_error(ModelProblem.TOO_MANY_ROWS_TO_LAG(limit=MAX_LAG_ROWS, count=count))
    if not table.parts:
        raise spec.build_error(ModelProblem.NO_COMPLETE_ROWS(counts="no rows"))
    series = _select_series_column(spec, table, time)
    index = TimeIndex(time, series, is_date=table.columns[time].kind == "date")
    rows = _collect_columns(table, time, series)
    index = infer_period(index, _encode_series(table, rows, series), rows[time])
    calls = tuple(replace(call, time_index=index) if call.is_lag else call for call in calls)
    return replace(spec, formula=replace(spec.formula, derivations=calls))


def add_lag(table: Table, call: FunctionCall, origin: float | None) -> Table:
    """Rows of one series and time must agree on the value, or the lag would be ambiguous."""
    index, source = call.time_index, table.columns[call.source]
    assert index is not None
    column = replace(source, name=call.name, label=call.format_lag_label(source.label))
    if not table.parts:
        return add_column(table, column, lambda block: block[call.source])
    rows = _collect_columns(table, call.source, index.time, index.series)
    rows = rows.take(np.argsort(rows.rows, kind="stable"))
    series, times = _encode_series(table, rows, index.series), rows[index.time]
    row_numbers, values = rows.rows, rows[call.source]
    # The index -1, of a row with no match, selects the appended missing value.
    padded = np.append(values, np.array(-1 if source.kind == "text" else np.nan, values.dtype))
    first_indices = find_earlier_rows(index, series, times, 0)
    first_values = padded[first_indices]
    has_value = source.is_present(values) | source.is_present(first_values)
    if (is_ambiguous := (first_indices >= 0) & has_value & (values != first_values)).any():
        raise RunError(
            ModelProblem.AMBIGUOUS_LAG(
                term=call.name,
                source=call.source,
                keys=[name for name in (index.series, index.time) if name],
                first_row=int(row_numbers[first_indices[is_ambiguous][0]]),
                second_row=int(row_numbers[is_ambiguous][0]),
            )
        )
    lagged = padded[find_earlier_rows(index, series, times, call.arguments[0])]
    return add_column(table, column, lambda block: lagged[np.searchsorted(row_numbers, block.rows)])


def _select_series_column(spec: ModelSpec, table: Table, time: str) -> str | None:
    """Without `panel` or `id`, segments are separate series only if they share times."""
    declared = (name for name in (*spec.model.panel, spec.dataset.id) if name and name != time)
    if (name := next(declared, None)) or not spec.model.by:
        return name
    times = np.sort(_collect_columns(table, time)[time])
    return spec.model.by if (times[1:] == times[:-1]).any() else None


def _collect_columns(table: Table, *names: str | None) -> Block:
    return Block.concatenate(
        [Block(b.rows, {name: b[name] for name in names if name}) for b in table.iter_blocks()]
    )


def _encode_series(table: Table, rows: Block, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros(len(rows))
    return np.where(table.columns[name].is_present(rows[name]), rows[name], np.nan)
