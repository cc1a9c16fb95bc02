"""A value type defines how a config value is parsed, and described in errors, docs and editors."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from plainfit.config.problem_codes import ValueProblem
from plainfit.core.problems import Problem

JsonSchema = Mapping[str, Any]
MAX_QUOTED_CHARACTERS = 60
_CREDENTIAL_PATTERN = re.compile(r"://|@|(password|pwd)\s*=", re.IGNORECASE)


class InvalidValueError(ValueError):
    """Raised by a parser that has a more specific message than its value type's description.

    Each problem is a `ValueProblem`, whose `key` is the path to the invalid part of the value.
    """

    def __init__(self, *problems: Problem) -> None:
        super().__init__()  # pydantic formats the arguments, and `subject` is not bound yet
        self.problems = problems


@dataclass(frozen=True, eq=False)
class ValueType:
    """A field annotation. `parse` takes a string, list or dict; ValueError rejects the value."""

    parse: Callable[[Any], Any]
    description: str
    example: str
    json_schema: JsonSchema
    lists_values: bool = (
        False  # whether `description` lists the values, so that docs omit `example`
    )

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.validate_value, handler(source))

    def validate_value(self, value: Any) -> Any:
        if isinstance(value, BaseModel):  # built in Python, so already validated
            return value
        try:
            return self.parse(value)
        except InvalidValueError:
            raise
        except ValueError:
            raise InvalidValueError(self._build_problem(value)) from None

    def _build_problem(self, value: Any) -> Problem:
        if value is None or value == {}:
            return ValueProblem.MISSING_VALUE()
        return ValueProblem.INVALID_VALUE(
            description=self.description, value=quote_value(value), example=self.example
        )


def quote_value(value: object) -> str:
    """Format `value` for an error message: truncated, and redacted if it may contain a password."""
    if isinstance(value, list):
        return f"a list of {len(value)}" if value else "an empty list"
    if isinstance(value, dict):
        return "a set of keys"
    text = str(value)
    if _CREDENTIAL_PATTERN.search(text):
        return "(hidden, as it may hold a password)"
    return repr(text if len(text) <= MAX_QUOTED_CHARACTERS else text[:MAX_QUOTED_CHARACTERS] + "…")


def coerce_text(value: Any) -> str:
    """Numbers are accepted too, for sections that are built in Python."""
    if not isinstance(value, str | int | float):
        raise ValueError
    return str(value)


def join_alternatives(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} or {last}" if rest else last


def build_keyword_type(*words: str) -> ValueType:
    """Accept one of `words`, case-insensitively, with a space or a hyphen for an underscore."""
    by_casefold = {word.casefold(): word for word in words}

    def parse_keyword(value: Any) -> str:
        text = coerce_text(value).strip()
        if word := by_casefold.get(re.sub("[ -]", "_", text.casefold())):
            return word
        raise InvalidValueError(
            ValueProblem.UNKNOWN_KEYWORD(
                value=quote_value(text), choices=words, text=text[:MAX_QUOTED_CHARACTERS]
            )
        )

    # JSON Schema has no case-insensitive flag. Editors use the enum for completion.
    pattern = "|".join("".join(map(_build_letter_pattern, word)) for word in words)
    schema = {"anyOf": [{"enum": list(words)}, build_pattern_schema(pattern)]}
    return ValueType(
        parse_keyword,
        join_alternatives(f"`{word}`" for word in words),
        f"`{words[0]}`.",
        schema,
        lists_values=True,
    )


def _build_letter_pattern(letter: str) -> str:
    if letter.isalpha():
        return f"[{letter.lower()}{letter.upper()}]"
    return "[_ -]" if letter == "_" else letter


def build_pattern_schema(pattern: str) -> JsonSchema:
    return {"type": "string", "pattern": f"^({pattern})$"}


def build_list_type(
    item_type: ValueType,
    description: str,
    example: str,
    *,
    allow_duplicates: bool = False,
    lists_values: bool = False,
) -> ValueType:
    """Accept a list of `item_type`, or a single item. Every invalid item is reported."""

    def parse_list(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str) and "," in value:
            raise InvalidValueError(ValueProblem.LIST_WITHOUT_BRACKETS(example=example))
        if not isinstance(value, list | tuple):
            return (item_type.validate_value(value),)
        items: dict[Any, None] = {}
        problems: list[Problem] = []
        for position, raw_item in enumerate(value):
            try:
                item = item_type.validate_value(raw_item)
            except InvalidValueError as error:
                problems += [replace(problem, key=(position,)) for problem in error.problems]
                continue
            if item in items and not allow_duplicates:
                problems.append(
                    ValueProblem.DUPLICATE_ITEM(value=quote_value(item), key=(position,))
                )
            items[item] = None
        if problems:
            raise InvalidValueError(*problems)
        return tuple(items)

    schema = {"anyOf": [{"type": "array", "items": item_type.json_schema}, item_type.json_schema]}
    return ValueType(parse_list, description, example, schema, lists_values)
