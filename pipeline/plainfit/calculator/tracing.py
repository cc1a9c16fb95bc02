"""Runs NumPy code on arrays of expressions, and compiles the result to an expression graph.

Code that cannot be traced raises an exception: it uses a function that has no entry in
`_UFUNCS`, or converts an expression to a number, a boolean or an index.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from plainfit.core.expression_graph import CONSTANT, CONSTANTS, INPUT, OPERATIONS, Node

# The operand that leaves the other unchanged, and the positions at which it does so.
_NEUTRAL_OPERANDS = {
    "add": (0, (0, 1)),
    "subtract": (0, (1,)),
    "multiply": (1, (0, 1)),
    "divide": (1, (1,)),
    "power": (1, (1,)),
}


class Expression:
    """`operands` are expressions or floats, or literals if `operation` is a leaf."""

    __slots__ = ("operands", "operation")

    def __init__(self, operation: str, operands: tuple[Any, ...]) -> None:
        self.operation, self.operands = operation, operands

    def __bool__(self) -> bool:
        raise TypeError("cannot trace a branch on an input's value; use np.where")

    def __eq__(self, other: object) -> Any:
        return apply_operation("equal", self, other)

    # NumPy calls these operators on object arrays that are not `TracedArray`s.
    def __add__(self, other: Any) -> Any:
        return apply_operation("add", self, other)

    def __sub__(self, other: Any) -> Any:
        return apply_operation("subtract", self, other)

    def __mul__(self, other: Any) -> Any:
        return apply_operation("multiply", self, other)

    def __truediv__(self, other: Any) -> Any:
        return apply_operation("divide", self, other)

    __radd__, __rmul__ = __add__, __mul__


Scalar = Expression | float


def apply_operation(operation: str, *arguments: Any) -> Scalar:
    """Return the expression, with constants folded."""
    operands = tuple(a if isinstance(a, Expression) else float(a) for a in arguments)
    constants = {i: a for i, a in enumerate(operands) if isinstance(a, float)}
    if len(constants) == len(operands):
        with np.errstate(all="ignore"):
            return float(OPERATIONS[operation](*operands))
    if operation == "if" and 0 in constants:
        return operands[1 if constants[0] else 2]
    neutral_value, positions = _NEUTRAL_OPERANDS.get(operation, (None, ()))
    for position, constant in constants.items():
        if position in positions and constant == neutral_value:
            return operands[1 - position]
        # An ordinal model's outer cutpoints are infinite, and neither JSON nor Excel has infinity.
        if operation in ("add", "subtract") and math.isinf(constant):
            return -constant if operation == "subtract" and position else constant
    return Expression(operation, operands)


def _bind(operation: str) -> Callable[..., Scalar]:
    return partial(apply_operation, operation)


_add, _subtract, _multiply, _divide = map(_bind, ("add", "subtract", "multiply", "divide"))
_minimum, _maximum, _exp, _log, _less = map(_bind, ("minimum", "maximum", "exp", "log", "less"))


def _floor_divide(left: Scalar, right: Scalar) -> Scalar:
    return apply_operation("floor", _divide(left, right))


def _expit(value: Scalar) -> Scalar:
    return _divide(1, _add(1, _exp(_minimum(_subtract(0, value), 700))))


# By the name of the NumPy or SciPy ufunc.
_UFUNCS: dict[str, Callable[..., Scalar]] = {
    **{name: _bind(name) for name, ufunc in OPERATIONS.items() if isinstance(ufunc, np.ufunc)},
    "less": _less,
    "equal": _bind("equal"),
    "ndtr": _bind("normal_cdf"),
    "expit": _expit,
    "positive": lambda a: a,
    "negative": lambda a: _subtract(0, a),
    "absolute": lambda a: _maximum(a, _subtract(0, a)),
    "reciprocal": lambda a: _divide(1, a),
    "square": lambda a: _multiply(a, a),
    "sqrt": lambda a: apply_operation("power", a, 0.5),
    "log1p": lambda a: _log(_add(1, a)),
    "expm1": lambda a: _subtract(_exp(a), 1),
    "clip": lambda a, low, high: _minimum(_maximum(a, low), high),
    "floor_divide": _floor_divide,
    "remainder": lambda a, b: _subtract(a, _multiply(b, _floor_divide(a, b))),
    "greater": lambda a, b: _less(b, a),
    "less_equal": lambda a, b: _subtract(1, _less(b, a)),
    "greater_equal": lambda a, b: _subtract(1, _less(a, b)),
    "not_equal": lambda a, b: _subtract(1, apply_operation("equal", a, b)),
    # These take conditions.
    **dict.fromkeys(("logical_or", "bitwise_or"), _maximum),
    **dict.fromkeys(("logical_and", "bitwise_and"), _minimum),
    **dict.fromkeys(("logical_not", "invert"), lambda a: _subtract(1, a)),
}


class TracedArray(np.ndarray):
    """An object array of `Scalar`s, on which NumPy's functions build expressions."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = [np.asarray(value, object) for value in inputs]
        (out,) = options.pop("out", None) or (None,)
        if options.get("where", True) is not True or "initial" in options:
            raise TypeError(f"cannot trace {ufunc.__name__} with `where` or `initial`")
        if ufunc is np.matmul:
            result = _multiply_matrices(*arrays)
        elif method == "reduce":
            options.pop("dtype", None)
            result = np.frompyfunc(_UFUNCS[ufunc.__name__], 2, 1).reduce(*arrays, **options)
        else:
            result = getattr(np.frompyfunc(_UFUNCS[ufunc.__name__], ufunc.nin, 1), method)(*arrays)
        if out is None:
            return to_traced_array(result)
        out[...] = result
        return out

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.where:
            arrays = [np.asarray(value, object) for value in arguments]
            return to_traced_array(np.frompyfunc(_bind("if"), 3, 1)(*arrays))
        result = super().__array_function__(function, types, arguments, options)
        is_traced = isinstance(result, np.ndarray) and result.dtype == object
        return to_traced_array(result) if is_traced else result


def to_traced_array(values: Any) -> TracedArray:
    return np.asarray(values, object).view(TracedArray)


def create_input(index: int) -> TracedArray:
    """Return the calculator's input `index`, as a column of one row."""
    return to_traced_array([Expression(INPUT, (index,))])


def _multiply_matrices(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    def build_vector(values: np.ndarray) -> Expression:
        if any(isinstance(value, Expression) for value in values):
            return Expression("vector", tuple(values))
        return Expression(CONSTANTS, tuple(map(float, values)))

    rows = [build_vector(row) for row in np.atleast_2d(left)]
    columns = [build_vector(column) for column in np.atleast_2d(right.T)]
    products = [[Expression("dot", (row, column)) for column in columns] for row in rows]
    return np.array(products, object).reshape(left.shape[:-1] + right.shape[1:])


class GraphCompiler:
    """Collects the distinct nodes on which the added expressions depend, and no others."""

    def __init__(self) -> None:
        self._indices_by_node: dict[Node, int] = {}
        # The expression is kept, so that its id is not reused.
        self._compiled: dict[int, tuple[Expression, int]] = {}

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._indices_by_node)

    def add_expression(self, root: Any) -> int:
        """Return the index of the node of `root`, which is a `Scalar`."""
        # A sum can be deeper than the recursion limit.
        stack = [root] if isinstance(root, Expression) else []
        while stack:
            expression = stack[-1]
            children = [each for each in expression.operands if isinstance(each, Expression)]
            if pending := [child for child in children if id(child) not in self._compiled]:
                stack += pending
                continue
            operands = stack.pop().operands
            if expression.operation in OPERATIONS:
                operands = tuple(map(self._get_index, operands))
            index = self._add_node(Node(expression.operation, operands))
            self._compiled[id(expression)] = expression, index
        return self._get_index(root)

    def _get_index(self, value: Scalar) -> int:
        if isinstance(value, Expression):
            return self._compiled[id(value)][1]
        return self._add_node(Node(CONSTANT, (float(value),)))

    def _add_node(self, node: Node) -> int:
        if not all(map(math.isfinite, node.operands)):
            raise ValueError(f"a {node.operation} node has an operand that is not finite")
        return self._indices_by_node.setdefault(node, len(self._indices_by_node))


def select_value(index: np.ndarray, values: Sequence[Any]) -> np.ndarray:
    """Return `values[index]`, for a numeric or a traced `index`."""
    first = np.where(index == 0, values[0], values[0]) if len(values) == 1 else values[0]
    return reduce(
        lambda result, i: np.where(index == i, values[i], result), range(1, len(values)), first
    )
