"""English grammar utilities: lists, plurals, capitalization and dates."""

import re
from collections.abc import Iterable
from datetime import datetime

from plainfit.narrative.formatting import lexicon
from plainfit.narrative.formatting.numbers import spell_count

SINGULAR_ENDINGS = ("ss", "us", "is", "ics", "news", "series", "species", "diabetes", "gas", "bias")
# Other four-letter names that end in s are mostly abbreviations, such as `cens` and `dens`.
SHORT_PLURALS = (
    *("days", "kids", "cars", "jobs", "bids", "hits", "runs", "wins", "fees", "tips", "beds"),
    *("tons", "eggs", "pets", "bugs", "logs", "laps", "cups", "bags", "ages", "apps", "reps"),
)
IRREGULAR_PLURALS = {
    "children": "child",
    "people": "person",
    "men": "man",
    "women": "woman",
    "feet": "foot",
    "lbs": "lb",
    "calories": "calorie",
    "movies": "movie",
}
_HEAD_NOUN_BOUNDARY = re.compile(r" (?:of|per|in|at|for|on|to|from|with|since|by) |[(,]")


class Phrase(str):
    """Text with a grammatical number, with which a template's verbs agree."""

    is_plural: bool

    def __new__(cls, text: str, is_plural: bool = False) -> "Phrase":
        phrase = super().__new__(cls, text)
        phrase.is_plural = is_plural
        return phrase


def spell_quantity(count: int) -> Phrase:
    return Phrase(spell_count(count), count != 1)


def join_items(items: Iterable[str], limit: int = 6, conjunction: str = "and") -> str:
    names = list(items)
    if len(names) > limit:
        names = [*names[: limit - 1], f"{spell_count(len(names) - limit + 1)} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def is_plural(label: str) -> bool:
    """Test the head noun: `years of service` is plural, and `cost of sales` is not."""
    words = _HEAD_NOUN_BOUNDARY.split(label.casefold())[0].split()
    head = words[-1] if words else ""
    is_regular_plural = (
        (len(head) > 4 or head in SHORT_PLURALS)
        and head.endswith("s")
        and not head.endswith(SINGULAR_ENDINGS)
    )
    return is_regular_plural or head in IRREGULAR_PLURALS


def singularize_unit(unit: str) -> str:
    """Return the singular of a plural `unit`, such as `years` or `miles per hour`."""
    if not is_plural(unit):
        return unit
    head = _HEAD_NOUN_BOUNDARY.split(unit)[0]
    suffix_rules = (
        *(
            (rf"\b{plural_form}$", singular_form)
            for plural_form, singular_form in IRREGULAR_PLURALS.items()
        ),
        (r"(?<=[^aeiou])ies$", "y"),
        (r"(?:(?<=ch)|(?<=sh)|(?<=ss)|(?<=x))es$", ""),
        ("s$", ""),
    )
    singular_form = next(
        (
            re.sub(pattern, replacement, head)
            for pattern, replacement in suffix_rules
            if re.search(pattern, head)
        ),
        head,
    )
    return singular_form + unit[len(head) :]


def capitalize_first(text: str) -> str:
    """Capitalize `text`, unless its first word is a symbol (`x`) or has uppercase (`pH`)."""
    first_word = text.split(" ", 1)[0]
    if (quoted := re.match(r"“([a-z]{2,})”", text)) and lexicon.FUNCTION_WORD.fullmatch(quoted[1]):
        return text[:2].upper() + text[2:]
    is_symbol = len(first_word.rstrip(",")) == 1 and not text.startswith("a ")
    keeps_case = is_symbol or first_word != first_word.lower()
    return text if keeps_case else text[:1].upper() + text[1:]


def format_count(count: int, singular_form: str, plural_form: str | None = None) -> str:
    return (
        f"{spell_count(count)} "
        f"{singular_form if count == 1 else plural_form or singular_form + 's'}"
    )


def format_date(timestamp: datetime) -> str:
    return f"{timestamp.day} {timestamp:%B %Y}"


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1].rstrip() + "…"
