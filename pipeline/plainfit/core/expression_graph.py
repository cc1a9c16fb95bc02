"""A graph of arithmetic operations, which NumPy, a browser and a spreadsheet can all evaluate.

`templates/calculator.js` and `renderers/xlsx_formulas.py` implement the same `OPERATIONS`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

# The operands of these are literals: an input's index, a number, and a vector of numbers.
INPUT, CONSTANT, CONSTANTS = LEAF_OPERATIONS = ("input", "constant", "constants")
# A condition is 1 or 0. Only `dot` takes vectors.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "power": np.power,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "exp": np.exp,
    "log": np.log,
    "floor": np.floor,
    "normal_cdf": lambda value: scipy.special.ndtr(value),
    "less": lambda left, right: 1.0 * np.less(left, right),
    "equal": lambda left, right: 1.0 * np.equal(left, right),
    "if": np.where,
    "vector": lambda *values: np.stack(np.broadcast_arrays(*values), axis=-1),
    "dot": lambda left, right: np.einsum("...i,...i", left, right),
}


class Node(NamedTuple):
    """Except in a leaf, `operands` are the indices of earlier nodes."""

    operation: str
    operands: tuple[Any, ...]


def evaluate_graph(nodes: Sequence[Node], inputs: Sequence[Any]) -> list[Any]:
    """Return each node's value. `inputs` are numbers, or arrays of one length."""
    values: list[Any] = []
    with np.errstate(all="ignore"):
        for operation, operands in nodes:
            if operation == INPUT:
                values.append(inputs[operands[0]])
            elif operation in LEAF_OPERATIONS:
                values.append(operands[0] if operation == CONSTANT else np.array(operands))
            else:
                values.append(OPERATIONS[operation](*(values[index] for index in operands)))
    return values
