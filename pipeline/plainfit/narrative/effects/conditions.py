"""Phrases for the rows at one value of a variable: `at 8,000 sq ft`, `on Tuesdays`."""

import re

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import Phrase
from plainfit.narrative.templates import Template, phrases
from plainfit.results.variable_effects import Contrast
from plainfit.results.variables import Value, Variable

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_TIME_LABEL = re.compile(r"year|yr|date|day|time|month|week|quarter", re.IGNORECASE)


def format_conditions(
    variable: Variable, contrast: Contrast, nouns: str, is_named: bool = False
) -> tuple[str, str]:
    """Return the phrases for the end and the start of `contrast`.

    `is_named` says that the same sentence has already named `variable`.
    """
    values = (contrast.end, contrast.start)
    templates = _select_templates(variable, values, is_named)
    end, start = (
        _fill_template(pair[index], variable, value, nouns)
        for index, (pair, value) in enumerate(zip(templates, values, strict=True))
    )
    return end, start


def format_populations(
    variable: Variable, contrast: Contrast, nouns: str, outcome: Variable
) -> tuple[str, str]:
    """Return the phrases that follow the two shares of `contrast`: `of women`, `of men`."""
    values = (contrast.end, contrast.start)
    pairs = _select_templates(variable, values, False)
    if pairs[0] in (phrases.MARKED, phrases.UNMARKED):
        pairs = [phrases.AMONG_MARKED if pairs[0] is phrases.MARKED else phrases.AMONG_UNMARKED] * 2
    elif pairs[0] is phrases.FOR_LEVEL and _find_group_names(variable):
        names = _find_group_names(variable)
        return phrases.OF_NOUN(name=names[values[0]]), phrases.OF_NOUN(name=names[values[1]])
    elif pairs[0] is phrases.FOR_LEVEL:
        if not any(level.name in values for level in outcome.levels):
            end, start = (_fill_template(phrases.OF_GROUP, variable, v, nouns) for v in values)
            return end, start
        pairs = [phrases.WHEN] * 2  # the level alone could be the outcome's
    end, start = (_fill_template(pairs[i][i], variable, v, nouns) for i, v in enumerate(values))
    return phrases.OF_ROWS(nouns=nouns, condition=end), start


def format_condition(
    variable: Variable,
    value: Value,
    nouns: str,
    is_named: bool = False,
    is_approximate: bool = False,
) -> str:
    """Return the phrase for one value, which has no heading to name its variable."""
    (pair,) = _select_templates(variable, (value,), is_named)
    template = phrases.WHEN[0] if pair is phrases.AT_AMOUNT and not is_named else pair[0]
    if is_approximate:
        template = phrases.AROUND_TIME if is_time(variable) else phrases.WHEN_AROUND
    return _fill_template(template, variable, value, nouns)


def is_clause(variable: Variable, contrast: Contrast) -> bool:
    """Whether the phrases for `contrast` are clauses or quotations, which follow the result."""
    pair = _select_templates(variable, (contrast.end, contrast.start), False)[0]
    is_quoted = label_text.quote_value(variable, contrast.end) != label_text.format_value(
        variable, contrast.end
    )
    return pair in (phrases.WHEN, phrases.MARKED, phrases.UNMARKED) or (
        pair is phrases.FOR_LEVEL and is_quoted and not _find_group_names(variable)
    )


def is_self_naming(variable: Variable, contrast: Contrast) -> bool:
    """Whether the phrases for the levels of `contrast` are complete without a heading."""
    pair = _select_templates(variable, (contrast.end, contrast.start), False)[0]
    return bool(variable.levels) and pair not in (phrases.FOR_LEVEL, phrases.AT_AMOUNT)


def format_caption(variable: Variable, contrast: Contrast) -> str:
    """Return `8,000 sq ft vs 3,000`, or `management vs services`."""
    end, start = (
        phrases.PRESENCE_NAMES[label_text.is_present(variable, value)]
        if label_text.is_presence_indicator(variable)
        else label_text.format_value(variable, value, brief=bool(index))
        for index, value in enumerate((contrast.end, contrast.start))
    )
    return phrases.VERSUS(end=end, start=start)


def is_time(variable: Variable) -> bool:
    """Whether `variable` is when the outcome occurred, unlike a year of birth or a date of hire."""
    if variable.origin is not None:
        return True
    distribution = variable.distribution
    is_year = distribution and distribution.minimum >= 1700 and distribution.maximum <= 2100
    return bool(
        _TIME_LABEL.fullmatch(label_text.get_label(variable)) and (variable.is_date or is_year)
    )


def _select_templates(
    variable: Variable, values: tuple[Value, ...], is_named: bool
) -> list[tuple[Template, Template]]:
    if label_text.is_presence_indicator(variable):
        return [(phrases.WITHOUT, phrases.WITH)[label_text.is_present(variable, v)] for v in values]
    if label_text.is_flag(variable):
        pairs = (phrases.UNMARKED, phrases.MARKED)
        return [pairs[label_text.is_present(variable, value)] for value in values]
    pair = phrases.WHEN
    texts = [label_text.format_value(variable, value) for value in values]
    if is_time(variable):
        is_day = (variable.is_date or variable.origin is not None) and not label_text.spans_years(
            variable
        )
        pair = phrases.ON_DATE if is_day else phrases.IN_PERIOD
    elif _find_calendar_names(variable, _WEEKDAYS):
        pair = phrases.ON_WEEKDAY
    elif _find_calendar_names(variable, _MONTHS):
        pair = phrases.IN_PERIOD
    elif variable.distribution and not any(level.label for level in variable.levels):
        if label_text.has_unit_in_label(variable):
            pair = phrases.WITH_NUMBER if is_named else phrases.WITH_COUNT
        # `At 41%, 15% are denied` would confuse the two percentages.
        elif is_named or (variable.unit and variable.unit[1] != "%" and not variable.is_date):
            pair = phrases.AT_AMOUNT
    elif (
        is_named
        or not any(map(label_text.is_dependent_level, texts))
        or _find_group_names(variable)
    ):
        pair = phrases.FOR_LEVEL
    return [pair] * len(values)


def _find_calendar_names(variable: Variable, names: tuple[str, ...]) -> dict[Value, str]:
    """Map each level to the one of `names` that it spells or abbreviates, if all levels do."""
    matches: dict[Value, str] = {}
    for level in variable.levels:
        text = (level.label or level.name).casefold().rstrip(".")
        name = next((name for name in names if name.casefold().startswith(text)), None)
        if name is None or len(text) < 3:
            return {}
        matches[level.name] = name
    return matches


def _find_group_names(variable: Variable) -> dict[Value, str]:
    """Map two levels such as `F` and `M` to the plural nouns of their groups."""
    texts = {level.name: (level.label or level.name).casefold() for level in variable.levels}
    for names in phrases.GROUP_NAMES:
        is_spelled = max(map(len, texts.values()), default=0) > 1
        is_named = is_spelled or re.search(
            "sex|gender", label_text.get_label(variable), re.IGNORECASE
        )
        if is_named and len(texts) == 2 and set(texts.values()) <= names.keys():
            return {level: names[text] for level, text in texts.items()}
    return {}


def _fill_template(template: Template, variable: Variable, value: Value, nouns: str) -> str:
    names = _find_calendar_names(variable, _WEEKDAYS + _MONTHS)
    if template in phrases.FOR_LEVEL:
        names = _find_group_names(variable)
    name, bare_name = (
        label_text.get_quantity_phrase(variable),
        label_text.get_label_without_article(variable),
    )
    if name.is_plural and template in (*phrases.WHEN, phrases.WHEN_AROUND) and not variable.levels:
        name = Phrase(phrases.FIGURE_FOR(name=name))
    is_countable = re.match(r"an? ", name)
    return template(
        name=name,
        bare_name=bare_name,
        pronoun=phrases.COUNTABLE_PRONOUN if is_countable else phrases.PRONOUNS[name.is_plural],
        nouns=nouns,
        value=names.get(value) or label_text.quote_value(variable, value),
        brief_value=phrases.NONE
        if template is phrases.WITH_COUNT[1] and value in (0, "0")
        else label_text.format_value(variable, value, brief=True),
    )
