"""The config of the question `priorities`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from plainfit.config.numeric_types import build_integer_type
from plainfit.config.section import Section
from plainfit.config.string_types import BOOLEAN, COLUMNS
from plainfit.config.value_types import (
    InvalidValueError,
    ValueType,
    build_keyword_type,
    quote_value,
)
from plainfit.core.problems import Problem, ProblemCode
from plainfit.core.terms import Formula

MIN_NAMED_ITEMS = 2


class PrioritiesProblem(ProblemCode):
    ITEM_NOT_IN_FORMULA = (
        "the rated item {value} is not a predictor in the formula.",
        "add it to the formula; or {choices:suggest {item}}",
    )
    TOO_FEW_RATED_ITEMS = (
        "`priorities` names one item, so there is nothing to rank.",
        "name at least two, or write `priorities: true`.",
    )


class Priorities(Section):
    enabled: bool = True
    items: tuple[str, ...] = ()
    reversed: tuple[str, ...] = ()
    scale: tuple[int, int] | None = None
    better: Literal["higher", "lower"] | None = None

    def find_problems(self, formula: Formula, key: tuple[str, ...]) -> Iterator[Problem]:
        """`key` is the path of this section."""
        for item in dict.fromkeys((*self.items, *self.reversed)):
            if item not in formula.predictors:
                yield PrioritiesProblem.ITEM_NOT_IN_FORMULA(
                    value=quote_value(item), choices=formula.predictors, item=item, key=key
                )
        if self.items and len({*self.items, *self.reversed}) < MIN_NAMED_ITEMS:
            yield PrioritiesProblem.TOO_FEW_RATED_ITEMS(key=key)


_SCALE_END = build_integer_type(0, 5)


def _parse_scale(value: Any) -> tuple[int, int]:
    if not isinstance(value, list | tuple):
        raise ValueError
    low, high = map(_SCALE_END.parse, value)
    if low >= high:
        raise ValueError
    return low, high


_OPTIONS = {
    "items": COLUMNS,
    "reversed": COLUMNS,
    "scale": ValueType(
        _parse_scale,
        "the lowest and the highest rating, as whole numbers",
        "`[1, 5]`.",
        {"type": "array", "items": _SCALE_END.json_schema, "minItems": 2, "maxItems": 2},
    ),
    "better": build_keyword_type("higher", "lower"),
}


def _parse_priorities(value: Any) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        return {"items": COLUMNS.validate_value(value)}
    if not isinstance(value, dict):
        try:
            return {"enabled": BOOLEAN.validate_value(value)}
        except InvalidValueError:
            raise ValueError from None
    options = {}
    for name, option in value.items():
        try:
            keyword = build_keyword_type(*_OPTIONS).validate_value(name)
            options[keyword] = _OPTIONS[keyword].validate_value(option)
        except InvalidValueError as error:
            problems = (replace(each, key=(name, *each.key)) for each in error.problems)
            raise InvalidValueError(*problems) from None
    return options


PRIORITIES = ValueType(
    _parse_priorities,
    "`true`, `false`, a list of predictors, or any of `items`, `reversed`, `scale` and `better`",
    "`{items: [speed, price, wait], reversed: wait, scale: [1, 5], better: lower}`.",
    {
        "anyOf": [
            BOOLEAN.json_schema,
            COLUMNS.json_schema["anyOf"][0],
            {
                "type": "object",
                "properties": {name: option.json_schema for name, option in _OPTIONS.items()},
                "additionalProperties": False,
            },
        ]
    },
)
