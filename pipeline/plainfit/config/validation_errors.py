"""Convert pydantic's validation errors to `Problem` records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import zip_longest

from pydantic_core import ErrorDetails

from plainfit.config.problem_codes import ConfigProblem
from plainfit.config.schema import Config
from plainfit.config.section import ANY_NAME, Section, SectionPath, walk_sections
from plainfit.config.value_types import MAX_QUOTED_CHARACTERS, InvalidValueError, quote_value
from plainfit.core.messages import find_closest_choice
from plainfit.core.problems import Key, Problem

_EXAMPLES = {
    "datasets": "datasets: {sales: {path: sales.csv}}",
    "models": "models: {price: {formula: price ~ size + age}}",
    "formula": "formula: price ~ size + age",
    "derive": "derive: {margin: price - cost}",
    "deliver": "deliver: {team: {folder: /srv/reports}}",
    "variables": "variables: {price: {label: sale price}}",
}


def convert_validation_errors(errors: Sequence[ErrorDetails]) -> Iterator[Problem]:
    for error in errors:
        key, kind = error["loc"], error["type"]
        exception = error.get("ctx", {}).get("error")
        if isinstance(exception, InvalidValueError):
            for problem in exception.problems:
                full_key = (*key, *problem.key)
                # The options of `errors` are keys, but the entries of `levels` are data.
                name = full_key[-1] if problem.key and key[-1] == "errors" else key[-1]
                yield replace(problem, key=full_key).bind_parameters(subject=_format_key_name(name))
        elif kind == "extra_forbidden":
            yield _build_unknown_key_problem(key, is_blank=error["input"] is None)
        elif kind == "missing":
            if key[-1] not in find_misspelled_keys(error["input"], _find_section(key[:-1])):
                yield ConfigProblem.MISSING_KEY(
                    subject=_describe_key_path(key[:-1]),
                    option=key[-1],
                    example=_format_example(key),
                    key=key,
                )
        elif kind == "too_short":
            yield ConfigProblem.EMPTY_SECTION(
                subject=_describe_key_path(key), example=_format_example(key), key=key
            )
        else:
            yield _build_non_mapping_problem(key, error["input"])


def find_misspelled_keys(names: Iterable[str], section: type[Section] | None) -> set[str]:
    """Return the keys of `section` that closely match an unknown key in `names`."""
    known = section.model_fields if section else {}
    unknown = [name[:MAX_QUOTED_CHARACTERS].casefold() for name in names if name not in known]
    return {match for name in unknown for match in get_close_matches(name, known, n=1)}


def _build_unknown_key_problem(key: Key, is_blank: bool) -> Problem:
    name, section = str(key[-1]), _find_section(key[:-1])
    assert section is not None
    subject, value = _describe_key_path(key[:-1]), quote_value(name)
    paths = [path for path, other in walk_sections(Config) if name in other.model_fields]
    is_typo = name.rstrip("s") in {known.rstrip("s") for known in section.model_fields}
    if paths and not is_typo:
        sections = " or ".join(map(_describe_section_path, paths))
        return ConfigProblem.MISPLACED_KEY(subject=subject, value=value, sections=sections, key=key)
    name, choices = name[:MAX_QUOTED_CHARACTERS], section.model_fields
    if is_blank and not paths and not find_closest_choice(name, choices):
        return ConfigProblem.UNKNOWN_BLANK_KEY(
            subject=subject, value=value, name=name, choices=choices, key=key
        )
    return ConfigProblem.UNKNOWN_KEY(
        subject=subject, value=value, name=name, choices=choices, key=key
    )


def _build_non_mapping_problem(key: Key, value: object) -> Problem:
    if not (section := _find_section(key)):
        return ConfigProblem.ENTRIES_NOT_MAPPING(
            subject=_describe_key_path(key),
            value=quote_value(value),
            example=_format_example(key),
            key=key,
        )
    first = next(name for name in section.model_fields if name != "dataset")
    return ConfigProblem.SECTION_NOT_MAPPING(
        subject=_describe_key_path(key), value=quote_value(value), first_key=first, key=key
    )


def _find_section(key: Key) -> type[Section] | None:
    for path, section in walk_sections(Config):
        if all(a == b or (a == ANY_NAME and b is not None) for a, b in zip_longest(path, key)):
            return section
    return None


def _describe_section_path(path: SectionPath) -> str:
    if not path:
        return "at the top level"
    if path[-1] == ANY_NAME:
        return f"under a {_get_entry_noun(path[-2])}'s name"
    return f"in `{path[-1]}`"


def _describe_key_path(key: Key) -> str:
    if not key:
        return "the config"
    if _find_section(key[:-1]):
        return f"`{key[-1]}`"
    return f"{_get_entry_noun(str(key[-2]))} {quote_value(key[-1])}"


def _get_entry_noun(plural: str) -> str:
    return "delivery" if plural == "deliver" else plural.removesuffix("s")


def _format_key_name(name: str | int) -> str:
    return f"`{name}`" if str(name).isidentifier() else quote_value(name)


def _format_example(key: Key) -> str:
    return f", like `{_EXAMPLES[key[-1]]}`" if key[-1] in _EXAMPLES else ""
