"""Resolves `from` and `to` to two values of a column."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import Comparison
from plainfit.analysis.variables import add_levels, build_labelled_variable
from plainfit.config.questions.decomposition import Decompose
from plainfit.core.accumulators import Moments, ValueCounts
from plainfit.core.table import Block
from plainfit.design.column_statistics import MAX_LEVELS
from plainfit.design.frequencies import FREQUENCY, WEIGHT
from plainfit.design.model_frame import ModelFrame, get_context_key
from plainfit.design.variable_profile import VariableProfile, build_variable_profile
from plainfit.results.questions.decomposition import ComparedGroup, Decomposition


def resolve_groups(frame: ModelFrame, config: Decompose) -> tuple[Decomposition, Comparison | None]:
    by = build_labelled_variable(frame.spec, frame.columns[config.by])
    tally = _count_values(frame, config.by)
    if tally is None or not tally.is_complete:
        return Decomposition(by=by, withheld="too_many_values" if tally else "unnamed_groups"), None
    profile = _build_profile(frame, config.by, tally)
    answer = Decomposition(by=add_levels(by, profile, frame.spec.min_group_size))
    names = _select_level_names(profile, config)
    if names is None:
        return replace(answer, withheld="unnamed_groups"), None
    start, end = (ComparedGroup(name=name) for name in names)
    answer = replace(answer, start=start, end=end)
    if start == end:
        return replace(answer, withheld="same_group"), None
    values = dict(zip(profile.levels, profile.values.tolist(), strict=True))
    # An absent level has NaN bounds, which match no row.
    bounds = tuple(
        (value, float(np.nextafter(value, np.inf)))
        for value in (float(values.get(name, np.nan)) for name in names)
    )
    terms = frame.spec.formula.derivations
    excluded = (config.by, *(call.name for call in terms if call.source == config.by))
    return answer, Comparison(config.by, bounds, excluded=excluded)


def _select_level_names(profile: VariableProfile, config: Decompose) -> list[str] | None:
    """Return None if `from` or `to` is unset and has no default. An absent level keeps its text."""
    names = []
    for text in config.endpoints:
        index = profile.find_level_index(text) if text else None
        names.append(text or "" if index is None else profile.levels[index])
    if all(names):
        return names
    if len(profile.levels) != 2 or not {*names} <= {"", *profile.levels}:
        return None
    reference = profile.levels[profile.reference_index]
    unused = iter(sorted({*profile.levels} - {*names}, key=lambda level: level != reference))
    return [name or next(unused) for name in names]


def _count_values(frame: ModelFrame, name: str) -> ValueCounts | None:
    """Return None if no usable row has a value."""
    column, key = frame.columns[name], get_context_key(name)

    def count_block(block: Block) -> list[ValueCounts]:
        is_present = column.is_present(block[key])
        if not is_present.any():
            return []
        cases = block[FREQUENCY][is_present] if FREQUENCY in block.columns else None
        values, weights = block[key][is_present], block[WEIGHT][is_present]
        return [ValueCounts.from_values(values, weights, MAX_LEVELS, cases)]

    tallies = frame.fold_blocks(count_block)
    return sum(tallies[1:], tallies[0]) if tallies else None


def _build_profile(frame: ModelFrame, name: str, tally: ValueCounts) -> VariableProfile:
    """Order and label the levels as those of a predictor. Their moments are unused."""
    moments = {name: Moments.from_values(tally.values.astype(float), None)}
    statistics = replace(
        frame.column_statistics, tallies={name: tally}, moments=moments, log_moments=moments
    )
    # In a segment, a configured reference level may be absent.
    spec = replace(frame.spec, segment=frame.spec.segment or "")
    return build_variable_profile(spec, frame.columns[name], statistics, force_categorical=True)
