"""Choose the family and the event for an outcome."""

import re
from dataclasses import dataclass

import numpy as np

from plainfit.core.problems import RunError
from plainfit.core.table import Column
from plainfit.data.cleaning.missing_values import is_nonresponse_label
from plainfit.data.inference.level_scales import (
    RATING_SCALES,
    find_scale_ranks,
    normalize_scale_word,
)
from plainfit.data.inference.text_columns import parse_yes_no
from plainfit.data.text_formatting import normalize_name
from plainfit.design.column_statistics import MAX_OUTCOME_LEVELS
from plainfit.scaffold import name_patterns
from plainfit.scaffold.bounded_outcomes import find_bounded_family
from plainfit.scaffold.problem_codes import ScaffoldProblem
from plainfit.scaffold.profiles import ColumnProfile

# Numbered answers that run from one of these to another are a scale.
_EXTREME = re.compile(r"(very|strongly|extremely|completely|definitely|not at all|much|a lot)\b")
_MAX_MEDIAN_COUNT = 20


@dataclass(frozen=True, slots=True)
class FamilyChoice:
    name: str
    reason: str
    event: str | None = None
    order: tuple[str, ...] = ()
    has_levels: bool = False


def choose_family(
    outcome: ColumnProfile, event: str | None, frequencies: np.ndarray | None = None
) -> FamilyChoice:
    """`frequencies` are the cases in each row of `outcome`. Default: one."""
    column, values, distinct = outcome.column, outcome.present_values, outcome.distinct
    levels = [column.format_level(value) for value in distinct[: MAX_OUTCOME_LEVELS + 1]]
    level_labels = [column.level_labels.get(level, level) for level in levels]
    if len(levels) < 2:
        if not levels:
            raise RunError(ScaffoldProblem.EMPTY_OUTCOME(name=column.name))
        raise RunError(ScaffoldProblem.SINGLE_VALUE_OUTCOME(name=column.name, cell=levels[0]))
    if len(levels) == 2:
        counts = np.bincount(outcome.codes, frequencies)
        return _choose_event(column, levels, level_labels, counts, event)
    if event is not None:
        raise RunError(ScaffoldProblem.EVENT_WITHOUT_BINARY_OUTCOME(name=column.name))
    if column.kind == "date":
        raise RunError(ScaffoldProblem.DATE_OUTCOME(name=column.name))
    is_discrete = outcome.is_labelled or (
        outcome.is_coded and outcome.matches_name(name_patterns.CATEGORY_CODE)
    )
    if column.kind == "number" and not (is_discrete and len(levels) <= MAX_OUTCOME_LEVELS):
        if bounded := find_bounded_family(outcome):
            return FamilyChoice(*bounded)
        if _is_count(outcome):
            return FamilyChoice(
                "poisson", "the outcome looks like a count; if it is not, use linear"
            )
        return FamilyChoice("linear", "the outcome is a number")
    if len(levels) > MAX_OUTCOME_LEVELS:
        raise RunError(
            ScaffoldProblem.FREE_TEXT_OUTCOME(
                name=column.name, limit=MAX_OUTCOME_LEVELS, cells=levels
            )
        )
    if 2 * len(levels) > len(values):
        raise RunError(
            ScaffoldProblem.SPARSE_OUTCOME(
                name=column.name, level_count=len(levels), row_count=len(values)
            )
        )
    labels = dict(zip(levels, level_labels, strict=True))
    order = tuple(levels) if column.ordered else find_scale_order(labels, column.kind == "number")
    if order:
        return FamilyChoice("ordinal", "the outcome's levels have an order", None, order, True)
    reason = "if the outcome's levels have an order, list them under `levels` and use ordinal"
    return FamilyChoice("multinomial", reason, has_levels=True)


def _choose_event(
    column: Column, levels: list[str], labels: list[str], counts: np.ndarray, event: str | None
) -> FamilyChoice:
    answers = [parse_yes_no(label) for label in labels]
    event_index = int(counts[1] <= counts[0])
    reason = "the outcome has two values, and the rarer is taken as the event"
    if counts[0] == counts[1]:
        reason = "the outcome has two equally frequent values"
    # `Admitted` is the event of `Admit`.
    stem = normalize_name(column.name)
    name_matches = [
        i for i in (0, 1) if len(stem) > 2 and normalize_name(labels[i]).startswith(stem)
    ]
    if event is not None:
        named = [
            i
            for i in (0, 1)
            if normalize_name(event) in (normalize_name(levels[i]), normalize_name(labels[i]))
        ]
        if not named:
            raise RunError(
                ScaffoldProblem.UNKNOWN_EVENT_ARGUMENT(
                    event=event, name=column.name, choices=labels
                )
            )
        event_index, reason = named[0], "the outcome has two values"
    elif set(answers) == {"yes", "no"}:
        event_index, reason = answers.index("yes"), "the outcome has two values"
    elif len(name_matches) == 1:
        event_index, reason = name_matches[0], "the outcome has two values"
    return FamilyChoice("logistic", reason, levels[event_index], has_levels=True)


def _is_count(outcome: ColumnProfile) -> bool:
    """Whether `outcome` is small right-skewed integers that start at 0 or have a count's name."""
    values, is_named = outcome.present_values, outcome.matches_name(name_patterns.EVENT_COUNT)
    if not outcome.is_count or np.median(values) > _MAX_MEDIAN_COUNT:
        return False
    if not (is_named or values.min() == 0):
        return False
    return bool((((values - values.mean()) / values.std()) ** 3).mean() > 0.3)


def find_scale_order(labels: dict[str, str], is_coded: bool) -> tuple[str, ...]:
    """Return the levels in ascending order if they form a scale, omitting "Don't know"."""
    keys = {
        level: normalize_scale_word(word)
        for level, word in labels.items()
        if not (is_coded and is_nonresponse_label(word))
    }
    if len(keys) < 3:
        return ()
    if ranks := find_scale_ranks(keys.values(), RATING_SCALES):
        return tuple(sorted(keys, key=lambda level: (ranks[keys[level]], level)))
    first, *_, last = keys.values()
    return tuple(keys) if is_coded and _EXTREME.match(first) and _EXTREME.match(last) else ()
