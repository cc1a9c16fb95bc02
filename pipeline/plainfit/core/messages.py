"""Messages as a code with parameters. Text is formatted from them last, and is never parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum
from pathlib import PurePath
from string import Formatter
from typing import Any


class Parameters(dict[str, Any]):
    """The values of a template's fields, converted so that they can be hashed and pickled."""

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__({name: _freeze_value(value) for name, value in values.items()})

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _freeze_value(value: object) -> object:
    if isinstance(value, BaseException | PurePath):
        return str(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_freeze_value, value))
    return value


class MessageCode(Enum):
    """The base of a catalog. A member's name is its code, and its value is its template."""

    def __call__(self, **parameters: object) -> "CodedMessage":
        return CodedMessage(self, Parameters(parameters))


@dataclass(frozen=True, slots=True)
class CodedMessage:
    """A parameter may be another message, or a tuple of them."""

    code: MessageCode
    parameters: Parameters

    def __str__(self) -> str:
        return format_template(self.code.value, self.parameters)


class _TemplateFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        name, _, argument = format_spec.partition(" ")
        match name:
            case "quote":
                return quote_text(value)
            case "count":
                return format_count(value, argument)
            case "list":
                return format_truncated_list(value, int(argument or 5))
            case "suggest":
                return format_suggestion(argument, value)
        return format(value, format_spec)


def format_template(template: str, parameters: Mapping[str, object]) -> str:
    """Like `str.format_map`, with four more format specs.

    `{name:quote}` is `quote_text`, `{count:count row}` is `format_count`, `{names:list 20}` is
    `format_truncated_list`, and `{choices:suggest {name}}` is `format_suggestion`.
    """
    return _TemplateFormatter().vformat(template, (), parameters)


def quote_text(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_truncated_list(items: Iterable[object], limit: int = 5) -> str:
    """Join the first `limit` items, and append the count of the rest."""
    names = [str(item) for item in items]
    suffix = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + suffix


def find_closest_choice(name: str, choices: Iterable[str]) -> str | None:
    """Return the one of `choices` that `name` may misspell, ignoring letter case."""
    by_casefold = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(name.casefold(), by_casefold, n=1)
    return by_casefold[matches[0]] if matches else None


def format_suggestion(name: str, choices: Iterable[str]) -> str:
    """Return the fix for an unknown `name`: the closest of `choices`, or a list of them."""
    distinct_choices = {choice.casefold(): choice for choice in choices}.values()
    if (closest := find_closest_choice(name, distinct_choices)) is not None:
        return f"did you mean {closest!r}?"
    return f"choose from {format_truncated_list(distinct_choices, 20)}."
