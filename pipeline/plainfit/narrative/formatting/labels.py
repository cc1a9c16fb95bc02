"""Display text for a model's variables: labels, units, levels and steps."""

import re
from datetime import timedelta
from decimal import Decimal

from plainfit.core.table import EPOCH
from plainfit.core.terms import BOOLEAN_LEVEL_PAIRS, DAYS_PER_YEAR, TREND_STEPS
from plainfit.narrative.formatting import lexicon, numbers
from plainfit.narrative.formatting.currency import Currency, parse_currency
from plainfit.narrative.formatting.grammar import (
    Phrase,
    capitalize_first,
    format_date,
    is_plural,
    singularize_unit,
)
from plainfit.narrative.templates import phrases
from plainfit.results.variables import Level, Value, Variable

PERCENTAGE_PATTERN = re.compile(r"%|(?<![a-z])(pct|per ?cent(age)?)(?![a-z])", re.IGNORECASE)
MAX_PLAIN_COUNT = 1_000  # larger whole numbers are often money
SMALL_GROUP_LABEL = "a small group"
# A step of a date or a trend, as a count of calendar periods.
DATE_STEP_PERIODS: dict[float, tuple[int, str]] = {
    7: (1, "week"),
    365: (1, "year"),
    3652: (10, "years"),
}
TREND_STEP_PERIODS = dict(
    zip(
        TREND_STEPS,
        ((1, "day"), (1, "week"), (1, "month"), (1, "year"), (10, "years")),
        strict=True,
    )
)


def get_label(variable: Variable) -> str:
    text = variable.label or variable.name
    is_fragment = lexicon.FRAGMENT.search(text) and _normalize_name(text) == _normalize_name(
        variable.name
    )
    return f"“{text}”" if is_fragment or lexicon.FUNCTION_WORD.fullmatch(text) else text


def get_phrase(variable: Variable) -> Phrase:
    return Phrase(get_label(variable), has_plural_label(variable))


def get_quantity_phrase(variable: Variable) -> Phrase:
    """Return the label as the name of an amount: `the number of rooms`, not `rooms`."""
    name, distribution = get_phrase(variable), variable.distribution
    if not (distribution and name.is_plural) or variable.unit or is_yes_or_no(variable):
        return name
    values = (distribution.minimum, distribution.median, distribution.maximum)
    is_count = (
        values[0] >= 0 and values[2] <= MAX_PLAIN_COUNT and all(value % 1 == 0 for value in values)
    )
    return (
        Phrase(phrases.NUMBER_OF(name=name))
        if is_count and not lexicon.MASS_PLURAL.search(name)
        else name
    )


def get_capitalized_label(variable: Variable) -> str:
    return capitalize_first(get_label(variable))


def get_label_without_article(variable: Variable) -> str:
    """Return the label without its article, for use after `each`, `one` or `the`."""
    return re.sub(r"^(an?|the) ", "", variable.label) if variable.label else variable.name


def get_heading(variable: Variable) -> str:
    """Return the label for a chart title or a table cell."""
    return capitalize_first(get_label_without_article(variable))


def has_unit_in_label(variable: Variable) -> bool:
    """Whether the label contains the count unit, as `doctor visits` contains `visit`."""
    return bool(
        variable.counted
        and variable.unit
        and variable.unit[0].casefold() in get_label(variable).casefold()
    )


def has_plural_label(variable: Variable) -> bool:
    """A label that starts with its count unit (`days absent`) is plural despite its last word."""
    starts_with_unit = (
        variable.counted and variable.unit and get_label(variable).startswith(variable.unit[1])
    )
    # A category holds one value, so an unedited name such as `positions` is singular.
    is_column_name = _normalize_name(get_label(variable)) == _normalize_name(variable.name)
    is_category = variable.levels and not variable.distribution and not is_yes_or_no(variable)
    return bool(starts_with_unit) or (
        is_plural(get_label(variable)) and not (is_category and is_column_name)
    )


def conjugate_be(variable: Variable) -> str:
    return "are" if has_plural_label(variable) else "is"


def get_currency(variable: Variable) -> Currency | None:
    return parse_currency(variable.unit[1]) if variable.unit else None


def is_percentage(variable: Variable) -> bool:
    """Test the unit or, if there is none, the label."""
    return bool(
        PERCENTAGE_PATTERN.search(variable.unit[1] if variable.unit else get_label(variable))
    )


def format_with_unit(
    variable: Variable, number: str, is_difference: bool = False, brief: bool = False
) -> str:
    """Attach the unit to `number`.

    With `is_difference`, the unit % becomes points. `brief` keeps only a % or currency affix.
    """
    if variable.unit is None:
        return number
    if unit_currency := get_currency(variable):
        return unit_currency.format_amount(number, brief)
    if variable.unit[1] == "%" and not is_difference:
        return f"{number}%"
    if brief:
        return number
    singular_form, plural_form = _get_unit_forms(variable.unit)
    return f"{number} {singular_form if number.lstrip(numbers.MINUS + '+') == '1' else plural_form}"


def _get_unit_forms(unit: tuple[str, str]) -> tuple[str, str]:
    """Return the singular and the plural that follow a difference."""
    singular_form, plural_form = ("point", "points") if unit[1] == "%" else unit
    return singularize_unit(
        plural_form
    ) if singular_form == plural_form else singular_form, plural_form


def get_difference_unit_name(variable: Variable) -> str:
    """Return `mpg`, `points`, `per 1,000`, or "" if the unit is unknown."""
    return _get_unit_forms(variable.unit)[1] if variable.unit else ""


def format_difference_unit(variable: Variable) -> str:
    """Return the unit of a difference: `in mpg`, `in points`, `per 1,000`, or "" if unknown."""
    unit = get_difference_unit_name(variable)
    return unit if not unit or unit.startswith("per ") else f"in {unit}"


def is_yes_or_no(variable: Variable) -> bool:
    names = sorted((level.label or level.name).casefold() for level in variable.levels)
    return any(names == sorted(pair) for pair in BOOLEAN_LEVEL_PAIRS)


def is_presence_indicator(variable: Variable) -> bool:
    """Whether the two levels can be phrased as `with <label>` and `without <label>`."""
    # `with` needs a noun, and a column's name may be an adjective (`female`) or a code (`am`).
    text = variable.label or variable.name
    is_noun = _normalize_name(text) != _normalize_name(variable.name) or lexicon.NOUN.fullmatch(
        text
    )
    is_excluded = lexicon.NOT_NOUN_PHRASE.search(text) or lexicon.CATEGORY.search(text)
    return bool(is_noun and is_yes_or_no(variable) and not is_excluded)


def is_flag(variable: Variable) -> bool:
    """Whether the two levels can be phrased as `marked “<label>”` and `not marked “<label>”`."""
    text = variable.label or variable.name
    is_property = lexicon.PROPERTY.fullmatch(text) and not lexicon.CATEGORY.search(text)
    return bool(is_property and is_yes_or_no(variable)) and not is_presence_indicator(variable)


def _normalize_name(text: str) -> str:
    return re.sub(r"[ _.]", "", text).casefold()


def is_present(variable: Variable, level_name: Value) -> bool:
    level = variable.get_level(level_name)
    return any((level.label or level.name).casefold() == yes for _, yes in BOOLEAN_LEVEL_PAIRS)


def is_dependent_level(text: str) -> bool:
    return bool(lexicon.DEPENDENT_LEVEL.fullmatch(text))


def is_name_hidden(variable: Variable, level: Level) -> bool:
    """A small level's name may leak a cell value, unless labelled or on a standard scale."""
    is_standard_scale = (
        variable.is_calendar or is_yes_or_no(variable) or re.fullmatch(r"\d\d?", level.name)
    )
    return level.is_small and not (level.label or is_standard_scale)


def format_value(variable: Variable, raw_value: Value, brief: bool = False) -> str:
    """Format `raw_value` as a level label, a date, or an already rounded number with its unit."""
    if isinstance(raw_value, str):
        level = variable.get_level(raw_value)
        if is_presence_indicator(variable) or is_flag(variable):
            return "yes" if is_present(variable, raw_value) else "no"
        if is_name_hidden(variable, level):
            return SMALL_GROUP_LABEL
        return level.label or (
            format_with_unit(variable, raw_value, brief=brief)
            if variable.distribution
            else raw_value
        )
    if variable.is_date or variable.origin is not None:
        days = raw_value if variable.origin is None else variable.origin + raw_value * DAYS_PER_YEAR
        date = EPOCH + timedelta(days=days)
        return f"{date:%B %Y}" if spans_years(variable) else format_date(date)
    return format_with_unit(
        variable, _strip_year_separator(variable, numbers.format_exact(raw_value)), brief=brief
    )


def spans_years(variable: Variable) -> bool:
    """Whether a date or a trend has so long a range that a value needs no day of the month."""
    distribution = variable.summary_statistics
    return distribution.high - distribution.low >= (DAYS_PER_YEAR if variable.is_date else 1)


def _strip_year_separator(variable: Variable, number: str) -> str:
    distribution = variable.distribution
    is_year = (
        distribution
        and not variable.unit
        and distribution.minimum >= 1000
        and distribution.maximum <= 2200
    )
    return number.replace(",", "") if is_year else number


def format_iso_date(days: float) -> str:
    return f"{EPOCH + timedelta(days=days):%Y-%m-%d}"


def quote_value(variable: Variable, raw_value: Value) -> str:
    """Format `raw_value` for use in a sentence, where most level names need quotation marks."""
    text = format_value(variable, raw_value)
    if not isinstance(raw_value, str) or re.fullmatch(r"-?[\d.]+", text):
        return text
    level = variable.get_level(raw_value)
    if is_name_hidden(variable, level) and not is_presence_indicator(variable):
        return text
    is_number = variable.distribution and not (level.label or text.isalpha())
    has_prose_labels = any(other.label and other.label[:1].islower() for other in variable.levels)
    is_unquoted = is_number or variable.is_calendar or has_prose_labels
    return text if is_unquoted or text.startswith("“") else f"“{text}”"


def format_amount(
    variable: Variable, quantity: float, is_difference: bool = False, brief: bool = False
) -> str:
    """Format `quantity` to three significant digits, or more if needed to resolve the SD."""
    if variable.is_date and not is_difference:
        return format_value(variable, quantity)
    exponent = numbers.compute_rounding_exponent(quantity, 3)
    if not is_difference and variable.distribution and variable.distribution.sd:
        exponent = min(exponent, numbers.compute_rounding_exponent(variable.distribution.sd / 5, 1))
    number = numbers.format_decimal(numbers.round_to_exponent(quantity, exponent))
    return format_with_unit(
        variable,
        number if is_difference else _strip_year_separator(variable, number),
        is_difference,
        brief,
    )


def format_step_size(variable: Variable, size: float) -> str:
    """Format `size` as `1,000 sq ft`, `10 points` or `one year`."""
    if periods := _find_calendar_periods(variable, size):
        return f"{numbers.spell_count(periods[0])} {periods[1]}"
    return format_with_unit(
        variable, numbers.format_exact(float(f"{size:.9g}")), is_difference=True
    )


def _find_calendar_periods(variable: Variable, size: float) -> tuple[int, str] | None:
    if variable.origin is not None and size in TREND_STEP_PERIODS:
        return TREND_STEP_PERIODS[size]
    return DATE_STEP_PERIODS.get(float(f"{size:.9g}")) if variable.is_date else None


def format_per_step(variable: Variable, size: float | None) -> str:
    """Format `size` as `per 1,000 sq ft` or `per bathroom`. None gives `per 10% more`."""
    if size is None:
        return "per 10% more"
    if periods := _find_calendar_periods(variable, size):
        return f"per {periods[1] if periods[0] == 1 else format_step_size(variable, size)}"
    step = Decimal(f"{size:.9g}").normalize()
    if variable.unit is None and step != 1:
        return f"per {numbers.format_decimal(step)} units"
    return format_per_amount(variable, step)


def format_per_amount(variable: Variable, amount: Decimal) -> str:
    """Format a rate's denominator with no factor of 1: `per 5 acres`, `per million`, `per acre`."""
    number, unit_currency = numbers.format_decimal(amount), get_currency(variable)
    if not unit_currency or unit_currency.multiplier:  # otherwise `per $1 million`
        names = (name for exponent, name in numbers.MAGNITUDE_NAMES if amount == 10**exponent)
        number = next(names, number)
    if number == "1" and not unit_currency:
        return f"per {_get_unit_forms(variable.unit)[0] if variable.unit else 'unit'}"
    if variable.unit is None:
        return f"per {number} units"
    return f"per {format_with_unit(variable, number, is_difference=True)}"
