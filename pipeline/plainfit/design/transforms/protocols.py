"""The interfaces of the entries in `FORMULA_FUNCTIONS`, and their loading."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from plainfit.core.formula_functions import FORMULA_FUNCTIONS
from plainfit.core.table import Block, Column, Table, map_parts
from plainfit.core.terms import FunctionCall

State = tuple[float, ...]


class Transform(Protocol):
    """An elementwise function with one or more output columns, which `component` indexes.

    It is constructed as `cls(*state)`, in training and again from the stored fit. `arguments` are
    the integers in the formula's call. Subclass it to inherit one column and no state.
    """

    min_distinct_values: int = 1  # that `learn_state` needs

    @staticmethod
    def count_columns(arguments: tuple[int, ...]) -> int:
        return 1

    @staticmethod
    def learn_state(values: np.ndarray, arguments: tuple[int, ...]) -> State:
        """Return the state, given the variable's `values` in the training subsample."""
        return ()

    def apply_in_place(self, values: np.ndarray, component: int) -> None:
        """Overwrite `values` with the output. A value outside the domain becomes NaN.

        The calculator traces this method, which needs `np.where` in place of branches and masks.
        """

    def compute_derivatives(self, values: np.ndarray, component: int) -> np.ndarray:
        """Return the derivative of the output at each of `values`."""


class Derivation(Protocol):
    def __call__(self, table: Table, call: FunctionCall, origin: float | None) -> Table:
        """Return `table` with the column `call.name`. It may read any rows of `table`.

        `origin` is None in training, and in prediction is the `Column.origin` that training set.
        """


def load_transform(function: str) -> type[Transform]:
    return _load_implementation(function)


def add_derived_variables(
    table: Table,
    calls: Sequence[FunctionCall],
    origins: Mapping[FunctionCall, float | None] | None = None,
) -> Table:
    for call in calls:
        derive: Derivation = _load_implementation(call.function)
        table = derive(table, call, (origins or {}).get(call))
    return table


def add_column(
    table: Table, column: Column, compute_values: Callable[[Block], np.ndarray]
) -> Table:
    def extend_block(block: Block) -> Block:
        return Block(block.rows, {**block.columns, column.name: compute_values(block)})

    return replace(
        table,
        columns={**table.columns, column.name: column},
        parts=map_parts(table.parts, extend_block),
    )


def _load_implementation(function: str) -> Any:
    module_name, name = FORMULA_FUNCTIONS[function].implementation.split(":")
    return getattr(import_module(f"{__package__}.{module_name}"), name)
