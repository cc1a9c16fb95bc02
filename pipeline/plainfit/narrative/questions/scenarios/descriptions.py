"""A scenario's edits and its `where`, in words."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from plainfit.core.table import EPOCH
from plainfit.core.terms import DAYS_PER_YEAR
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase, format_date
from plainfit.narrative.templates import phrases
from plainfit.narrative.templates import scenarios as text
from plainfit.results.models import Model
from plainfit.results.questions.scenarios import Scenario, ScenarioEdit
from plainfit.results.variables import Value, Variable

_COMPARISON = re.compile(
    r"""\s*(?P<name>[^\W\d]\w*|"[^"]+"|`[^`]+`)\s*(?P<operator>[<>!=]=|<>|[<>=])\s*"""
    r"""(?:(?P<number>-?\d{1,15}(?:\.\d+)?)|(?:date\s*)?'(?P<text>[^']*)')\s*""",
    re.IGNORECASE,
)
_OPERATOR_SYNONYMS = {"==": "=", "<>": "!="}


def describe_edit(variable: Variable, edit: ScenarioEdit, with_averages: bool = False) -> str:
    """`with_averages` shows what a percent change does to the variable's average."""
    name, value = label_text.get_label(variable), edit.value
    if edit.kind == "set" or isinstance(value, str):
        return _describe_setting(variable, value)
    is_increase, number = value >= 0, numbers.format_exact(abs(value))
    if edit.kind == "percent":
        # `10% higher` could be read as ten points on a variable that is itself a percentage.
        phrase = (
            text.MULTIPLIED(name=name, factor=numbers.format_exact(1 + value / 100))
            if label_text.is_percentage(variable)
            else text.SHIFTED[is_increase](name=name, size=f"{number}%")
        )
        if not with_averages or edit.mean_before is None or edit.mean_after is None:
            return phrase
        before, after = (
            label_text.format_amount(variable, mean) for mean in (edit.mean_before, edit.mean_after)
        )
        if before == after:
            return phrase
        return text.WITH_AVERAGES(edit=phrase, before=before, after=after)
    if variable.unit and _is_named_by_unit(variable):
        unit = variable.unit[abs(value) != 1]
        return text.COUNT_SHIFTED[is_increase](number=number, unit=unit)
    size = label_text.format_step_size(variable, abs(value))
    if variable.unit and variable.unit[1] == "%":
        size = phrases.PERCENTAGE_POINTS(size=Phrase(number, abs(value) != 1))
    is_time = variable.is_date or variable.origin is not None
    return (text.TIME_SHIFTED if is_time else text.SHIFTED)[is_increase](name=name, size=size)


def _describe_setting(variable: Variable, value: Value) -> str:
    name = label_text.get_label(variable)
    if _is_level(variable, value) and label_text.is_presence_indicator(variable):
        template = text.SET_PRESENCE[label_text.is_present(variable, value)]
        return template(name=name, bare_name=label_text.get_label_without_article(variable))
    if variable.unit and _is_named_by_unit(variable):
        return format_setting(variable, value)
    return text.SET_TO(name=name, value=format_setting(variable, value))


def format_setting(variable: Variable, value: Value) -> str:
    """The config wrote `value`, so it is shown exactly, and even if its level is small."""
    if isinstance(value, str):
        if not _is_level(variable, value):
            return text.QUOTED(text=value)
        levels = tuple(replace(level, is_small=False) for level in variable.levels)
        return label_text.quote_value(replace(variable, levels=levels), value)
    if variable.is_date or variable.origin is not None:
        days = value if variable.origin is None else variable.origin + value * DAYS_PER_YEAR
        with suppress(OverflowError):
            return format_date(EPOCH + timedelta(days=days, seconds=1))
        return numbers.format_exact(value)
    return label_text.format_value(variable, value)


def _is_named_by_unit(variable: Variable) -> bool:
    """Whether an amount needs no label, as in `2 bathrooms`."""
    label = label_text.get_label_without_article(variable)
    return variable.counted and label in (variable.unit or ())


def _is_level(variable: Variable, value: Value) -> bool:
    return any(level.name == value for level in variable.levels)


def describe_where(model: Model, scenario: Scenario) -> str:
    """Put comparisons of columns with constants, joined by AND, in words. Quote any other SQL."""
    where = " ".join((scenario.where or "").split())
    variables = {v.name: v for v in (*scenario.where_variables, *model.variables)}
    matches = [_COMPARISON.fullmatch(part) for part in re.split(r"(?i) and ", where)]
    clauses = [_describe_comparison(variables, match) for match in matches if match]
    if len(clauses) < len(matches):
        return text.WHERE_SQL(condition=where)
    return text.WHERE(condition=" and ".join(clauses))


def _describe_comparison(variables: dict[str, Variable], match: re.Match[str]) -> str:
    name, templates = match["name"].strip('"`'), text.COMPARISONS
    variable, literal = variables.get(name, Variable(name=name)), match["number"] or match["text"]
    if _is_level(variable, literal) or not match["number"]:
        value = format_setting(variable, literal)
        with suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", literal):
                value, templates = (
                    format_date(datetime.fromisoformat(literal)),
                    text.DATE_COMPARISONS,
                )
    elif variable.unit and not variable.is_date:
        number = numbers.format_exact(float(literal))
        value = label_text.format_with_unit(variable, number, brief=_is_named_by_unit(variable))
    else:
        value = literal
    operator = _OPERATOR_SYNONYMS.get(match["operator"], match["operator"])
    return templates[operator](name=label_text.get_phrase(variable), value=value)
