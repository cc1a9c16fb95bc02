"""A model's calculator. It is built for the HTML and the workbook, and is not in results.json."""

from typing import Literal

from plainfit.core.expression_graph import Node
from plainfit.results.base import record

InputKind = Literal["number", "date", "datetime", "choice"]


@record
class CalculatorInput:
    """A value is a number, days since 1970, or an index into `choices`."""

    name: str
    label: str
    kind: InputKind
    default: float
    choices: tuple[str, ...] = ()
    unit: str = ""
    hint: str = ""
    step: float = 1.0
    slider_range: tuple[float, float] | None = None
    invalid_message: str


@record
class NumberFormat:
    """A number has three significant digits, or more if its last must be 10^`max_exponent`."""

    kind: Literal["amount", "currency", "year", "probability", "level"]
    prefix: str = ""
    suffix: str = ""
    max_exponent: int = 0
    levels: tuple[str, ...] = ()  # which a value of the kind `level` indexes


@record
class CalculatorResult:
    """One value, or the two ends of a range. `names` are their columns in `plainfit predict`."""

    label: str
    names: tuple[str, ...]
    nodes: tuple[int, ...]
    condition: int  # the node that is 1 where the result applies
    format: NumberFormat


@record
class CalculatorMessage:
    """The first blocking message whose condition holds replaces the results and other messages."""

    text: str
    condition: int
    is_blocking: bool


@record
class Calculator:
    """For a model that has no calculator, `nodes` is empty and `lead` gives the reason."""

    model: str
    title: str
    lead: str
    inputs: tuple[CalculatorInput, ...] = ()
    nodes: tuple[Node, ...] = ()
    results: tuple[CalculatorResult, ...] = ()
    messages: tuple[CalculatorMessage, ...] = ()
    notes: tuple[str, ...] = ()
