"""An expression graph as spreadsheet formulas, with one row for each node."""

import re
from collections.abc import Sequence
from math import isfinite
from typing import Any

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from plainfit.core.expression_graph import CONSTANT, CONSTANTS, INPUT, Node

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\ufffe\uffff]")
# For each of `OPERATIONS` but `vector`, which is a range of cells.
FORMULAS = {
    "add": "{0}+{1}",
    "subtract": "{0}-{1}",
    "multiply": "{0}*{1}",
    "divide": "{0}/{1}",
    "power": "POWER({0},{1})",
    "minimum": "MIN({0},{1})",
    "maximum": "MAX({0},{1})",
    "exp": "EXP({0})",
    "log": "LN({0})",
    "floor": "INT({0})",
    "normal_cdf": "NORMSDIST({0})",
    "less": "IF({0}<{1},1,0)",
    "equal": "IF({0}={1},1,0)",
    "if": "IF({0}<>0,{1},{2})",
    "dot": "SUMPRODUCT({0},{1})",
}


def write_graph(
    sheet: Worksheet,
    first_row: int,
    nodes: Sequence[Node],
    input_formulas: Sequence[str],
    values: Sequence[Any],
) -> list[str]:
    """Write `nodes` with the cached `values`, and return the reference to each."""
    references: list[str] = []
    for row, ((operation, operands), value) in enumerate(
        zip(nodes, values, strict=True), first_row
    ):
        sheet.write_string(row, 0, operation)
        is_vector = operation in (CONSTANTS, "vector")
        if operation in (CONSTANT, CONSTANTS):
            sheet.write_row(row, 1, operands)
        elif is_vector:
            for column, index in enumerate(operands, start=1):
                sheet.write_formula(
                    row, column, references[index], None, to_cached_value(values[index])
                )
        else:
            formula = (
                input_formulas[operands[0]]
                if operation == INPUT
                else FORMULAS[operation].format(*(references[index] for index in operands))
            )
            sheet.write_formula(row, 1, formula, None, to_cached_value(value))
        references.append(
            xl_range_abs(row, 1, row, len(operands)) if is_vector else xl_rowcol_to_cell(row, 1)
        )
    return references


def to_cached_value(value: Any) -> float | str:
    """XlsxWriter does not escape control characters in a formula's value, and XML forbids them."""
    if isinstance(value, str):
        return _CONTROL_CHARACTERS.sub(" ", value)
    return float(value) if isfinite(value) else "#NUM!"
