"""Resolves a model's family and event, and validates the outcome against them."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.core.messages import format_truncated_list
from plainfit.core.terms import BOOLEAN_LEVEL_PAIRS
from plainfit.design.column_statistics import MAX_OUTCOME_LEVELS
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem
from plainfit.design.variable_profile import VariableProfile
from plainfit.methods.families import FAMILIES, get_default_family
from plainfit.methods.family import Family


def configure_family(spec: ModelSpec, family_name: str) -> Family:
    family = FAMILIES[family_name]
    unit = spec.get_variable_config(spec.formula.outcome.variable).unit
    return family.configure(
        family.resolve_options(spec.model), unit[1] if isinstance(unit, tuple) else unit
    )


def resolve_outcome(spec: ModelSpec, outcome: VariableProfile) -> tuple[str, VariableProfile]:
    """Return the family name, and `outcome` with its levels in the family's encoding order."""
    name = outcome.column.name
    if len(outcome.levels) == 1:
        raise spec.build_error(ModelProblem.CONSTANT_OUTCOME(name=name, cell=outcome.levels[0]))
    if missing_levels := [level for level in spec.outcome_levels if level not in outcome.levels]:
        raise spec.build_error(ModelProblem.SEGMENT_LACKS_LEVELS(name=name, cells=missing_levels))
    is_binary = len(outcome.levels) == 2 and not spec.formula.outcome.log
    family_name = spec.model.family or get_default_family(is_binary or spec.model.event is not None)
    family = configure_family(spec, family_name)
    if not family.has_levels:
        _check_numeric_outcome(spec, outcome, family)
        return family_name, replace(outcome, is_categorical=False)
    level_count = len(outcome.levels)
    if family.outcome == "two_levels" and level_count != 2:
        level_count_text = level_count or f"over {MAX_OUTCOME_LEVELS}"
        raise spec.build_error(
            ModelProblem.OUTCOME_NOT_BINARY(
                family_name=family_name,
                name=name,
                level_count_text=level_count_text,
                cells=_format_levels(outcome.levels),
            )
        )
    if not 0 < level_count <= MAX_OUTCOME_LEVELS:
        raise spec.build_error(
            ModelProblem.TOO_MANY_OUTCOME_LEVELS(name=name, limit=MAX_OUTCOME_LEVELS)
        )
    outcome = replace(outcome, is_categorical=True)
    if family.outcome == "ordered":
        _check_level_order(spec, outcome)
        return family_name, outcome
    baseline_index = (
        1 - _resolve_event_index(spec, outcome)
        if family.outcome == "two_levels"
        else outcome.reference_index
    )
    return family_name, outcome.reorder_levels(
        [baseline_index, *(i for i in range(level_count) if i != baseline_index)]
    )


def _check_numeric_outcome(spec: ModelSpec, outcome: VariableProfile, family: Family) -> None:
    name = outcome.column.name
    if outcome.column.kind != "number":
        value_type = "dates" if outcome.column.kind == "date" else "words"
        raise spec.build_error(
            ModelProblem.OUTCOME_NOT_NUMERIC(
                name=name,
                value_type=value_type,
                family=family.title.lower(),
                cells=_format_levels(outcome.levels),
            )
        )
    summary = outcome.summary_statistics[False]
    if family.outcome == "count" and (summary.low < 0 or not outcome.is_integer):
        raise spec.build_error(ModelProblem.OUTCOME_NOT_COUNT(name=name))
    if problem := family.find_outcome_problem(name, summary.low, summary.high):
        raise spec.build_error(problem)


def _check_level_order(spec: ModelSpec, outcome: VariableProfile) -> None:
    name = outcome.column.name
    configured_indices = {
        outcome.find_level_index(level) for level in spec.get_variable_config(name).levels or {}
    }
    unordered_levels = [
        level for i, level in enumerate(outcome.levels) if i not in configured_indices
    ]
    is_ordered_by_source = outcome.column.ordered and not configured_indices
    if unordered_levels and outcome.column.kind == "text" and not is_ordered_by_source:
        raise spec.build_variable_error(
            name,
            "levels",
            ModelProblem.UNKNOWN_LEVEL_ORDER(
                name=name, count=len(unordered_levels), cells=_format_levels(unordered_levels)
            ),
        )


def _resolve_event_index(spec: ModelSpec, outcome: VariableProfile) -> int:
    name = outcome.column.name
    disclosable_levels = [
        candidate
        for candidate, row_count in zip(outcome.levels, outcome.case_counts, strict=True)
        if row_count >= spec.min_group_size
    ]
    if configured_event := spec.model.event:
        if (event := outcome.find_level_index(configured_event)) is None:
            cells = _format_levels(outcome.levels)
            problem = (
                ModelProblem.UNKNOWN_EVENT(
                    event=configured_event, name=name, choices=disclosable_levels, cells=cells
                )
                if disclosable_levels
                else ModelProblem.UNKNOWN_RARE_EVENT(event=configured_event, name=name, cells=cells)
            )
            raise spec.build_error(problem, "event")
        return event
    if (reference := spec.get_variable_config(name).reference) and outcome.find_level_index(
        reference
    ) is not None:
        return 1 - outcome.reference_index
    if spec.event in outcome.levels:
        return outcome.levels.index(spec.event)
    casefolded_levels = [level.casefold() for level in outcome.levels]
    for no, yes in BOOLEAN_LEVEL_PAIRS:
        if set(casefolded_levels) == {no, yes}:
            return casefolded_levels.index(yes)
    can_disclose_all = len(disclosable_levels) == len(outcome.levels)
    choices = (
        " or ".join(f"`event: {level}`" for level in disclosable_levels[::-1])
        if can_disclose_all
        else "`event`"
    )
    description = "is " + " or ".join(disclosable_levels) if can_disclose_all else "has two values"
    raise spec.build_error(
        ModelProblem.AMBIGUOUS_EVENT(
            name=name,
            description=description,
            choices=choices,
            cells="" if can_disclose_all else _format_levels(outcome.levels),
        )
    )


def _format_levels(levels: Sequence[str]) -> str:
    return f"The values are {format_truncated_list(levels)}." if levels else ""
