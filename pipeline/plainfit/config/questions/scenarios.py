"""The config of the question `scenarios`."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from plainfit.config.questions.scenario_problem_codes import ScenarioProblem
from plainfit.config.section import Section, describe_key
from plainfit.config.string_types import BOOLEAN, COLUMN, TEXT
from plainfit.config.value_types import InvalidValueError, ValueType, coerce_text
from plainfit.core.problems import Problem
from plainfit.core.terms import Formula

_NUMBER_PATTERN = re.compile(r"[-+]? ?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


def parse_number(text: str) -> float | None:
    """Return None unless `text` is a finite number with a decimal point and no separators."""
    text = text.strip().replace("−", "-")
    number = float(text.replace(" ", "")) if _NUMBER_PATTERN.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


class Change(Section):
    size: float  # as written: 10 for +10%
    is_percent: bool


def _parse_change(value: Any) -> Change:
    text = coerce_text(value).strip()
    if (size := parse_number(text.removesuffix("%"))) is None:
        raise ValueError
    return Change(size=size, is_percent=text.endswith("%"))


def _build_mapping_type(value_type: ValueType, description: str, example: str) -> ValueType:
    """Accept a `value_type` under each of some column names. Every invalid value is reported."""

    def parse_mapping(mapping: Any) -> dict[str, Any]:
        if not isinstance(mapping, dict):
            raise ValueError
        values, problems = {}, []
        for name, value in mapping.items():
            try:
                values[COLUMN.validate_value(name)] = value_type.validate_value(value)
            except InvalidValueError as error:
                problems += [replace(problem, key=(name,)) for problem in error.problems]
        if problems:
            raise InvalidValueError(*problems)
        return values

    schema = {"type": "object", "additionalProperties": value_type.json_schema}
    return ValueType(parse_mapping, description, example, schema)


_CHANGE = ValueType(
    _parse_change,
    "a signed number or percentage",
    "`+10%`, `-2` or `+0.5`.",
    {"type": ["string", "number"]},
)
CHANGES = _build_mapping_type(_CHANGE, "a change for each predictor", "`{price: +10%, rooms: -1}`.")
SET_VALUES = _build_mapping_type(TEXT, "a value for each predictor", "`{plan: premium, rooms: 3}`.")


class Scenario(Section):
    change: Annotated[
        dict[str, Change],
        CHANGES,
        describe_key(
            "What to add to each row's value, in the column's units. A percentage multiplies it, "
            "even if the unit is %."
        ),
    ] = Field(default_factory=dict)
    set: Annotated[
        dict[str, str],
        SET_VALUES,
        describe_key("The value that every selected row gets: a number, a level or a date."),
    ] = Field(default_factory=dict)
    where: Annotated[
        str | None,
        TEXT,
        describe_key("A SQL condition on each row before the change. Default: all rows."),
    ] = None
    outcome_level: Annotated[
        str | None,
        TEXT,
        describe_key(
            "The level whose share is predicted; in an `ordinal` model, with those above it. "
            "Default: that of the findings, or the commonest in a `multinomial` model."
        ),
    ] = None
    total: Annotated[
        bool | None,
        BOOLEAN,
        describe_key(
            "Whether to add up the rows. Default: for events, counts, money and quantities, "
            "without `weights`."
        ),
    ] = None

    def find_problems(self, formula: Formula, key: tuple[str, ...]) -> Iterator[Problem]:
        """`key` is the path of this section."""
        if not (self.change or self.set):
            yield ScenarioProblem.EMPTY_SCENARIO(scenario=key[-1], key=key)
        for name in self.set.keys() & self.change.keys():
            yield ScenarioProblem.CHANGED_AND_SET(name=name, key=(*key, "set", name))
        for section, names in (("change", self.change), ("set", self.set)):
            for name in names:
                if terms := [call.name for call in formula.derivations if call.source == name]:
                    if name not in formula.predictors or {*terms} - {*self.change, *self.set}:
                        yield ScenarioProblem.SCENARIO_CHANGES_SOURCE(
                            name=name, terms=terms, example=terms[0], key=(*key, section, name)
                        )
                elif name not in formula.predictors:
                    yield ScenarioProblem.SCENARIO_NOT_PREDICTOR(
                        name=name, choices=formula.predictors, key=(*key, section, name)
                    )
