"""The wording of the stakeholder's pages, as whole templates. Nothing here selects or calculates.

A template is a `str.format` string with these format specifications:

| Specification | Gives |
|---|---|
| `{name:^}` | The field with an initial capital |
| `{name:is|are}` | The first form, or the second if the field is a plural `Phrase` |
| `{name:strong}`, `{name:soft}` | The field with emphasis |

Users' text enters only as a field, so it is never parsed.
"""

from collections.abc import Callable

from plainfit.narrative.formatting.emphasis import mark_soft, mark_strong
from plainfit.narrative.formatting.grammar import Phrase, capitalize_first

_MODIFIERS: dict[str, Callable[[str], str]] = {
    "": str,
    "^": capitalize_first,
    "strong": mark_strong,
    "soft": mark_soft,
}


class _Field:
    def __init__(self, value: object) -> None:
        self.value = value

    def __format__(self, specification: str) -> str:
        if "|" in specification:
            return specification.split("|")[isinstance(self.value, Phrase) and self.value.is_plural]
        return _MODIFIERS[specification](str(self.value))


class Template(str):
    def __call__(self, **fields: object) -> str:
        return self.format_map({name: _Field(value) for name, value in fields.items()})


def join_sentences(*sentences: str) -> str:
    """Empty strings are omitted."""
    return " ".join(filter(None, sentences))
