"""The functions of the formula language. Their implementations are imported only on demand."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class FormulaFunction:
    """`kind` is what a call means, and determines the protocol of `implementation`.

    transform: columns that are functions of the source variable, in whose units effects are given.
    derivation: a new variable, with its own effect.
    category, identity: markers that the parser resolves, with no implementation.
    """

    kind: Literal["transform", "derivation", "category", "identity"]
    implementation: str = ""  # "module:name", within `plainfit.design.transforms`
    argument_count: int = 0  # of positive integers after the column's name
    needs_dates: bool = False


FORMULA_FUNCTIONS = {
    "log": FormulaFunction("transform", "elementary:Log"),
    "spline": FormulaFunction("transform", "spline:NaturalSpline"),
    "C": FormulaFunction("category"),
    "I": FormulaFunction("identity"),
    "lag": FormulaFunction("derivation", "lag:add_lag", argument_count=1),
    "trend": FormulaFunction("derivation", "calendar_terms:add_trend", needs_dates=True),
    "month": FormulaFunction("derivation", "calendar_terms:add_cycle", needs_dates=True),
    "weekday": FormulaFunction("derivation", "calendar_terms:add_cycle", needs_dates=True),
}
