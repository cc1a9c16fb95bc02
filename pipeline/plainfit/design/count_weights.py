"""Rejects `weights` that appear to be case counts, which would understate the sample size."""

import re
from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from plainfit.core.table import Column, Part
from plainfit.design.column_statistics import ColumnStatistics, select_usable_rows
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem

COUNT_NAME = re.compile(r"(?<![a-z])(n|freq|frequency|count|counts|cases)(?![a-z])")
# A contingency table has a row for at least this fraction of its level combinations.
MIN_DENSITY = 0.25


def check_weights_are_not_counts(
    spec: ModelSpec,
    columns: Mapping[str, Column],
    parts: Sequence[Part],
    statistics: ColumnStatistics,
) -> None:
    """Raise if `weights` are integers and each row is a distinct combination of values."""
    model, name = spec.model, spec.model.weights
    if not name or model.confirm_weights or model.frequency or model.trials or spec.segment:
        return
    if statistics.fractional_block_counts[name] or statistics.moments[name].maximum <= 1:
        return
    block = select_usable_rows(spec, columns, parts[0]())
    codes = {
        column_name: np.unique(values, return_inverse=True)[1]
        for column_name, values in block.columns.items()
        if column_name != name and len(block)
    }
    variables = {spec.formula.outcome.variable, *spec.formula.predictors}
    discrete_columns = {
        column_name for column_name, values in codes.items() if values.max() < len(block) / 2
    }
    if COUNT_NAME.search(name.casefold()):
        candidates = [variables | discrete_columns]
    else:
        candidates = [
            names
            for names in (variables, discrete_columns)
            if variables <= discrete_columns
            and MIN_DENSITY * prod(int(codes[column_name].max()) + 1 for column_name in names)
            <= len(block)
        ]
    if codes and any(_has_distinct_rows([codes[n] for n in names]) for names in candidates):
        raise spec.build_error(
            ModelProblem.WEIGHTS_ARE_COUNTS(
                name=name,
                total_weight=statistics.total_weight,
                usable_row_count=statistics.usable_row_count,
            ),
            "weights",
        )


def _has_distinct_rows(codes: list[np.ndarray]) -> bool:
    return np.unique(codes, axis=1).shape[1] == len(codes[0])
