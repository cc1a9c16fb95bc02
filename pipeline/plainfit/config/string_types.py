"""String value types: names, paths, keywords and the `errors` option."""

import logging
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from plainfit.config.numeric_types import build_integer_type
from plainfit.config.problem_codes import ValueProblem
from plainfit.config.value_types import (
    InvalidValueError,
    ValueType,
    build_keyword_type,
    build_list_type,
    build_pattern_schema,
    coerce_text,
    quote_value,
)
from plainfit.methods.variants import RAW, SELECTABLE_VARIANTS, VARIANTS, Shape

log = logging.getLogger(__name__)
# An editor's YAML parser types 6 and true, which the loader keeps as strings.
_SCALAR = {"type": ["string", "number", "boolean"]}
_STRING = {"type": "string"}
_HEX_COLOUR = "#?([0-9a-fA-F]{6}|[0-9a-fA-F]{3})"


def _parse_text(value: Any) -> str:
    if not (text := coerce_text(value).strip()):
        raise ValueError
    return text


def _parse_column(value: Any) -> str:
    """Strip enclosing backticks, which users copy from a formula."""
    text = _parse_text(value)
    return match[1] if (match := re.fullmatch("`([^`]+)`", text)) else text


def _parse_boolean(value: Any) -> bool:
    return build_keyword_type("true", "false").validate_value(value) == "true"


def _parse_noun_pair(value: Any) -> tuple[str, str]:
    if not isinstance(value, list | tuple):
        raise ValueError
    singular, plural = map(_parse_text, value)
    return singular, plural


def _parse_unit(value: Any) -> str | tuple[str, str]:
    return (
        _parse_noun_pair(value) if isinstance(value, list | tuple) else coerce_text(value).strip()
    )


def _parse_path(value: Any) -> Path:
    text = str(value) if isinstance(value, Path) else _parse_text(value)
    if "://" in text:
        raise InvalidValueError(ValueProblem.PATH_IS_URL())
    # In double quotes, YAML reads \N, \L and \P as line breaks too, as in "\\nas\Public".
    if re.search(r"[\x00-\x1f\x85\u2028\u2029]", text):
        raise InvalidValueError(ValueProblem.CONTROL_CHARACTER_IN_PATH())
    if sys.platform != "win32" and re.match(r"\\\\|[A-Za-z]:[\\/]", text):
        log.warning(
            "%s is a Windows path, which this system reads as a local one.\n"
            "  Fix: mount the share or drive, and write the path under its mount point.",
            text,
        )
    path = Path(text.replace("\\", "/"))
    # Expand only a whole `~` component: names such as Excel's lock files also start with ~.
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _parse_url(value: Any) -> str:
    text = _parse_text(value)
    if "://" not in text and "${" not in text:
        raise InvalidValueError(ValueProblem.NOT_DATABASE_URL(example=URL.example))
    return text


def _parse_encoding(value: Any) -> str:
    name = _parse_text(value)
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError from None
    return name


def _parse_delimiter(value: Any) -> str:
    text = coerce_text(value)
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
    text = names.get(text.lower(), text)
    if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n\0':
        raise ValueError
    return text


def _parse_decimal_mark(value: Any) -> str:
    if value not in (".", ","):
        raise ValueError
    return value


def _parse_colour(value: Any) -> str:
    if not (match := re.fullmatch(_HEX_COLOUR, _parse_text(value))):
        raise ValueError
    digits = match[1]
    return "#" + (digits if len(digits) == 6 else "".join(2 * digit for digit in digits))


def _parse_levels(value: Any) -> dict[str, str]:
    if isinstance(value, list | tuple):
        value = {level: level for level in _LEVEL_LIST.validate_value(value)}
    if not isinstance(value, dict) or not value:
        raise ValueError
    labels, problems = {}, []
    for level, label in value.items():
        try:
            labels[coerce_text(level)] = _parse_text(label)
        except ValueError:
            problems.append(ValueProblem.MISSING_LABEL(value=quote_value(level), key=(level,)))
    duplicates = [label for label, count in Counter(labels.values()).items() if count > 1]
    problems += [ValueProblem.DUPLICATE_LABEL(value=quote_value(label)) for label in duplicates]
    if problems:
        raise InvalidValueError(*problems)
    return labels


def _parse_variants(value: Any) -> tuple[str, ...] | str:
    item = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    if isinstance(item, str) and item.strip().lower() == "all":
        return "all"
    if not (names := _VARIANT_LIST.validate_value(value)):
        raise ValueError
    return names


def _parse_errors(value: Any) -> Any:
    if isinstance(value, str):
        if value.strip().lower().startswith(("clu", "hac", "newey", "robust")):
            raise ValueError
        kind = _ERROR_KEYWORDS.validate_value(value)
        return None if kind == "auto" else {"kind": kind}
    if not isinstance(value, dict):
        raise ValueError
    ((name, option),) = value.items()
    kind = build_keyword_type(*_ERROR_OPTIONS).validate_value(name)
    try:
        return {"kind": kind, kind: _ERROR_OPTIONS[kind].validate_value(option)}
    except InvalidValueError as error:
        raise InvalidValueError(
            *(replace(problem, key=(name,)) for problem in error.problems)
        ) from None


TEXT = ValueType(_parse_text, "text", '`"some words"`, in quotes if it holds : # [ or {.', _SCALAR)
BOOLEAN = ValueType(
    _parse_boolean, "`true` or `false`", "`true`.", {"type": "boolean"}, lists_values=True
)
COLUMN = ValueType(_parse_column, "one column's name", "`region`.", _SCALAR)
COLUMNS = build_list_type(COLUMN, "a column's name, or a list of them", "`[firm, year]`.")
MISSING_MARKERS = build_list_type(
    ValueType(coerce_text, "text", "`[NA, -99]`.", {"type": [*_SCALAR["type"], "null"]}),
    "a marker, or a list of them",
    "`[NA, -99]`.",
    allow_duplicates=True,
)
NOUN = ValueType(
    _parse_noun_pair,
    "a singular and a plural",
    "`[home, homes]`.",
    {"type": "array", "items": _STRING, "minItems": 2, "maxItems": 2},
)
UNIT = ValueType(
    _parse_unit,
    "a unit, or its singular and plural",
    "`mpg` or `[bathroom, bathrooms]`.",
    {"anyOf": [_SCALAR, NOUN.json_schema]},
)
PATH = ValueType(_parse_path, "a path", "`data/sales.csv`.", _STRING)
URL = ValueType(
    _parse_url, "a database address", "`postgresql://ann:${PASSWORD}@host/sales`.", _STRING
)
ENCODING = ValueType(
    _parse_encoding, "an encoding's name", "`utf-8`, `cp1250` or `shift_jis`.", _SCALAR
)
DELIMITER = ValueType(
    _parse_delimiter, "one punctuation mark, or `tab`", '`";"` or `tab`.', _STRING
)
DECIMAL = ValueType(
    _parse_decimal_mark,
    '`"."` or `","`',
    '`","`, with the quotes.',
    {"enum": [".", ","]},
    lists_values=True,
)
COLOUR = ValueType(
    _parse_colour,
    "a hex colour",
    '`"#0A6299"`, with the quotes.',
    build_pattern_schema(_HEX_COLOUR),
)

_LEVEL_LIST = build_list_type(TEXT, "", "`[low, medium, high]`.")
LEVELS = ValueType(
    _parse_levels,
    "a label for each value, or a list of the values",
    "`{0: automatic, 1: manual}` or `[low, medium, high]`.",
    {"type": ["object", "array"], "additionalProperties": _SCALAR, "items": _SCALAR},
)

_VARIANT_LIST = build_list_type(
    build_keyword_type(*SELECTABLE_VARIANTS), "", "`[raw, standardized]`."
)
VARIANT_NAMES = ValueType(
    _parse_variants,
    "a list of variants, or `all`",
    _VARIANT_LIST.example,
    {
        "anyOf": [
            *_VARIANT_LIST.json_schema["anyOf"],
            *build_keyword_type("all").json_schema["anyOf"],
        ]
    },
)
HEADLINE = build_keyword_type(
    "auto", "best", RAW, *(n for n, v in VARIANTS.items() if isinstance(v, Shape))
)

_ERROR_KEYWORDS = build_keyword_type("auto", "classical", "HC0", "HC1", "HC2", "HC3")
_ERROR_OPTIONS = {"cluster": COLUMN, "hac": build_integer_type(0, 12)}
ERRORS = ValueType(
    _parse_errors,
    "`auto`, `classical`, `HC0` to `HC3`, `{cluster: column}` or `{hac: lags}`",
    "`HC3`, `{cluster: region}` or `{hac: 12}`.",
    {
        "anyOf": [
            *_ERROR_KEYWORDS.json_schema["anyOf"],
            {
                "type": "object",
                "properties": {name: option.json_schema for name, option in _ERROR_OPTIONS.items()},
                "additionalProperties": False,
                "minProperties": 1,
                "maxProperties": 1,
            },
        ]
    },
    lists_values=True,
)
