"""Codes such as 98 for "Don't know", in files that label them but do not declare them missing."""

from dataclasses import replace

import numpy as np

from plainfit.data.chunks import store_array
from plainfit.data.cleaning.missing_values import is_nonresponse_label
from plainfit.data.context import ReadContext, TypedColumn
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.text_formatting import normalize_name


def mask_nonresponse_codes(typed_column: TypedColumn, context: ReadContext) -> TypedColumn:
    """A code is missing in a numeric column, and in a categorical one if `levels` omits it."""
    column, variable_config = (
        typed_column.column,
        context.get_variable_config(typed_column.column.name),
    )
    labels = context.request.level_labels.get(column.name, {})
    configured_levels = {normalize_name(level) for level in variable_config.levels or ()}
    nonresponse_labels = {
        code: label
        for code, label in labels.items()
        if is_nonresponse_label(label) and not configured_levels & {code, normalize_name(label)}
    }
    if not nonresponse_labels:
        return typed_column
    distinct_values = np.unique(
        np.concatenate([np.unique(load()) for load in typed_column.loaders])
    )
    value_by_code = {
        column.format_level(value): value for value in distinct_values[~np.isnan(distinct_values)]
    }
    is_categorical = (
        variable_config.type == "categorical"
        if variable_config.type
        else value_by_code.keys() <= labels.keys()
    )
    codes = [code for code in nonresponse_labels if code in value_by_code]
    if not codes or (is_categorical and not configured_levels):
        return typed_column
    loaders, missing_count = [], 0
    for load in typed_column.loaders:
        is_nonresponse = np.isin(values := load(), [value_by_code[code] for code in codes])
        loaders.append(store_array(np.where(is_nonresponse, np.nan, values), context.store))
        missing_count += int(is_nonresponse.sum())
    causes = [
        NoteClause.NONRESPONSE_CODE(code=code, label=nonresponse_labels[code]) for code in codes
    ]
    note = ReadNote.MISSING_VALUES(name=column.name, count=missing_count, causes=causes)
    return replace(typed_column, loaders=loaders, notes=[*typed_column.notes, note])
