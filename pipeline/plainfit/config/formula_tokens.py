"""Tokenize a formula into names, numbers and operators."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plainfit.config.formula_problem_codes import FormulaProblem
from plainfit.core.problems import ConfigError

NAME, NUMBER, END = "name", "number", "end"


_LEXEME = re.compile(r"`[^`]*`|\*\*|[-+:*()~^,]|[^-+:*()~^,`\s]+|`")
_SYMBOL_HINTS = {
    "/": "for a ratio, make a new column with `derive`.",
    "|": "for groups, use the model's `panel` or `by`.",
    "=": "write ~ between the outcome and the predictors.",
    "²": "write a square as x^2.",
}


class Token(NamedTuple):
    """`kind` is NAME, NUMBER, END, or the operator itself."""

    kind: str
    text: str
    is_quoted: bool = False


def tokenize_formula(text: str) -> Iterator[Token]:
    for lexeme in _LEXEME.findall(text):
        if lexeme.startswith("`"):
            yield _parse_quoted_name(lexeme)
        elif lexeme in ("**", *"-+:*()~^,."):
            yield Token("^" if lexeme == "**" else lexeme, lexeme)
        elif re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", lexeme):
            yield Token(NUMBER, lexeme)
        else:
            yield _parse_bare_name(lexeme)
    yield Token(END, "")


def _parse_quoted_name(lexeme: str) -> Token:
    if lexeme == "`":
        raise ConfigError(FormulaProblem.UNCLOSED_BACKTICK())
    if not lexeme[1:-1].strip():
        raise ConfigError(FormulaProblem.EMPTY_BACKTICKS())
    return Token(NAME, lexeme[1:-1], is_quoted=True)


def _parse_bare_name(lexeme: str) -> Token:
    # Unlike \w, `isidentifier` accepts combining marks, which many scripts require.
    if lexeme[0] != "." and lexeme.replace(".", "_").isidentifier():
        return Token(NAME, lexeme)
    hint = next((fix for symbol, fix in _SYMBOL_HINTS.items() if symbol in lexeme), None)
    hint = hint or "join names with + - : or *."
    raise ConfigError(FormulaProblem.INVALID_NAME(lexeme=lexeme[:60], hint=hint))
