"""A scenario's `change`, `set` and `outcome_level`, resolved against the variables of a frame."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from plainfit.config.questions.scenario_problem_codes import ScenarioProblem
from plainfit.config.questions.scenarios import Scenario, parse_number
from plainfit.core.problems import Problem, RunError
from plainfit.core.table import EPOCH
from plainfit.core.terms import BOOLEAN_LEVEL_PAIRS, DAYS_PER_YEAR
from plainfit.data.expressions.evaluation import resolve_dependencies
from plainfit.data.expressions.parsing import parse_expressions
from plainfit.data.text_formatting import normalize_name
from plainfit.design.model_frame import ModelFrame
from plainfit.design.variable_profile import VariableProfile


@dataclass(frozen=True)
class Edit:
    """`value` is a size, or a value as blocks encode it. It is None for a level that no row has."""

    variable: str
    kind: Literal["add", "percent", "set"]
    value: float | None
    level: str | None = None  # as the config writes it, if `value` is None

    def apply_to(self, values: np.ndarray) -> np.ndarray:
        assert self.value is not None
        if self.kind == "set":
            return np.full_like(values, self.value)
        return values + self.value if self.kind == "add" else values * (1 + self.value / 100)


def resolve_edits(frame: ModelFrame, scenario: Scenario) -> list[Edit]:
    """`scenario` must have passed `check_scenarios`."""
    return [
        *(
            Edit(name, "percent" if change.is_percent else "add", change.size)
            for name, change in scenario.change.items()
        ),
        *(_resolve_value(frame.predictors[name], text) for name, text in scenario.set.items()),
    ]


def find_level_index(profile: VariableProfile, text: str) -> int | None:
    """Match a name or a label. `yes`, `true`, `y` and `1` are synonyms, as are their opposites."""
    synonyms = next(
        (words for words in zip(*BOOLEAN_LEVEL_PAIRS, strict=True) if text.casefold() in words), ()
    )
    names = sorted(level.casefold() for level in profile.levels)
    is_boolean = any({*names} <= {*pair} for pair in BOOLEAN_LEVEL_PAIRS)
    indices = map(profile.find_level_index, (text, *(synonyms if is_boolean else ())))
    return next((index for index in indices if index is not None), None)


def _resolve_value(profile: VariableProfile, text: str) -> Edit:
    column = profile.column
    if not profile.is_continuous and (index := find_level_index(profile, text)) is not None:
        level = profile.levels[index]
        return Edit(column.name, "set", float(profile.get_encoded_value(level)), level)
    if profile.is_categorical:
        return Edit(column.name, "set", None, text)
    value = None if column.kind == "date" else parse_number(text)
    if value is None and (column.kind == "date" or column.origin is not None):
        with suppress(ValueError):
            value = (datetime.fromisoformat(text).replace(tzinfo=None) - EPOCH) / timedelta(days=1)
            value = value if column.origin is None else (value - column.origin) / DAYS_PER_YEAR
    return Edit(column.name, "set", value, text if value is None else None)


def select_outcome_levels(frame: ModelFrame, scenario: Scenario) -> tuple[int, ...] | None:
    """Return the levels whose probability is predicted, or None if no row has `outcome_level`."""
    family, weights = frame.family, frame.level_weights
    if (level := scenario.outcome_level or frame.default_outcome_level) is None:
        return family.build_outcome_views(weights)[0].levels
    if (index := find_level_index(frame.outcome, level)) is None:
        return None
    # The probability of the lowest level or above is always 1.
    return tuple(range(index, len(weights))) if family.outcome == "ordered" and index else (index,)


def check_scenarios(frame: ModelFrame) -> None:
    """Raise one RunError with the problems that need the columns' types to detect."""
    problems = []
    for name, scenario in frame.spec.model.scenarios.items():
        key = ("models", frame.spec.name, "scenarios", name)
        problems += list(scenario.find_problems(frame.spec.formula, key)) or [
            replace(problem, key=(*key, *problem.key))
            for find_problems in (_find_type_problems, _find_stale_predictors)
            for problem in find_problems(frame, scenario)
        ]
    if problems:
        raise RunError(*problems)


def find_unknown_levels(frame: ModelFrame) -> Iterator[Problem]:
    """Only `plainfit check` fails on these. A run reports them, since levels come and go."""
    for name, scenario in frame.spec.model.scenarios.items():
        key = ("models", frame.spec.name, "scenarios", name)
        unknown: list[tuple[VariableProfile, str | None, tuple[str, ...]]] = [
            (frame.predictors[edit.variable], edit.level, ("set", edit.variable))
            for edit in resolve_edits(frame, scenario)
            if edit.value is None
        ]
        if select_outcome_levels(frame, scenario) is None:
            unknown.append((frame.outcome, scenario.outcome_level, ("outcome_level",)))
        for profile, value, subkey in unknown:
            yield ScenarioProblem.UNKNOWN_SCENARIO_LEVEL(
                name=profile.column.name,
                value=value,
                choices=[*profile.levels, *profile.labels.values()],
                key=(*key, *subkey),
            )


def _find_type_problems(frame: ModelFrame, scenario: Scenario) -> Iterator[Problem]:
    if scenario.outcome_level and frame.default_outcome_level is None:
        yield ScenarioProblem.OUTCOME_LEVEL_WITHOUT_LEVELS(
            family=frame.family_name, key=("outcome_level",)
        )
    if scenario.total and not frame.family.capabilities.predicts_mean:
        yield ScenarioProblem.TOTAL_OF_QUANTILE(family=frame.family_name, key=("total",))
    for edit in resolve_edits(frame, scenario):
        name, profile = edit.variable, frame.predictors[edit.variable]
        is_date = profile.column.kind == "date"
        if edit.kind != "set" and profile.is_categorical:
            yield ScenarioProblem.CHANGE_OF_CATEGORY(name=name, key=("change", name))
        elif edit.kind == "percent" and (is_date or profile.column.origin is not None):
            unit = "days" if is_date else "years"
            yield ScenarioProblem.PERCENT_OF_DATE(name=name, unit=unit, key=("change", name))
        elif edit.value is None and is_date and not profile.is_categorical:
            yield ScenarioProblem.SET_VALUE_NOT_DATE(name=name, value=edit.level, key=("set", name))
        elif edit.value is None and not profile.is_categorical:
            yield ScenarioProblem.SET_VALUE_NOT_NUMBER(
                name=name, value=edit.level, key=("set", name)
            )


def _find_stale_predictors(frame: ModelFrame, scenario: Scenario) -> Iterator[Problem]:
    """Find each unchanged predictor that `derive` computes from a changed one."""
    derived = parse_expressions(frame.spec.model.dataset, frame.spec.dataset)[1]
    sections = dict.fromkeys(scenario.change, "change") | dict.fromkeys(scenario.set, "set")
    for predictor in (name for name in frame.predictors if name not in sections):
        steps = resolve_dependencies([predictor], derived)[1]
        inputs = {normalize_name(column) for step in steps for column in derived[step].columns}
        for name, section in sections.items():
            if normalize_name(name) in inputs:
                yield ScenarioProblem.SCENARIO_SKIPS_DERIVED(
                    derived=predictor, name=name, key=(section, name)
                )
