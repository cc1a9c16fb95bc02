"""Heuristics that infer a column's role from its name."""

import re

_KEY_WORDS = frozenset(
    {"id", "uid", "uuid", "guid", "key", "code", "no", "nr", "number", "ref", "sku", "cluster"}
)
_IDENTIFIER_WORDS = frozenset(
    _KEY_WORDS
    | {"customer", "client", "user", "account", "member", "employee", "household", "family"}
    | {"patient", "subject", "participant", "respondent", "person", "student", "teacher"}
    | {"store", "shop", "branch", "site", "firm", "company", "school", "hospital", "clinic"}
    | {"device", "session", "product", "supplier", "vendor", "village", "zip", "postcode"}
)
_TIME_WORDS = frozenset(
    {"date", "datetime", "time", "timestamp", "day", "week", "month", "quarter", "year", "period"}
    | {"created", "updated", "datum", "fecha"}
)
_PERIOD_NAMES = frozenset({"t", "time", "day", "week", "month", "quarter", "year", "period"})
_ATTRIBUTE_DATE_WORD = re.compile("birth|born|dob$|hire|join|sign|built|founded|open|expir|renew")
_WORD_BOUNDARY = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def is_identifier_name(name: str) -> bool:
    """Whether a word of `name` suggests an identifier: `store_id`, `CustomerNo`, `userid`."""
    words = _split_words(name)
    # "No of rooms" and "number_of_visits" are counts.
    return "of" not in words and any(
        word in _IDENTIFIER_WORDS or word.removesuffix("id") in _IDENTIFIER_WORDS for word in words
    )


def is_key_name(name: str) -> bool:
    """Whether all of `name` is an identifier's: `store` or `store_id`, but not `store_size`."""
    words = [word for word in _split_words(name) if word]
    return is_identifier_name(name) and (len(words) == 1 or words[-1] in _KEY_WORDS)


def is_time_name(name: str) -> bool:
    """Whether a word of `name` suggests a date or a time: `order_date`, `createdAt`."""
    return not _TIME_WORDS.isdisjoint(_split_words(name))


def is_attribute_date_name(name: str) -> bool:
    """Whether `name` suggests a date that describes a case, and not when it was observed."""
    return any(_ATTRIBUTE_DATE_WORD.match(word) for word in _split_words(name))


def is_period_name(name: str) -> bool:
    """Whether a numeric column called `name` numbers periods: `year`, but not `days_absent`."""
    return name.casefold() in _PERIOD_NAMES


def _split_words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD_BOUNDARY.split(name)]
