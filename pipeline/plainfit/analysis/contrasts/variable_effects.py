"""One `VariableEffect` for each variable of a fit, over all the terms that contain it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator, Setting
from plainfit.analysis.contrasts.curves import add_curve
from plainfit.analysis.contrasts.unadjusted import add_unadjusted_contrast
from plainfit.analysis.variants.coefficients import list_omitted_variables
from plainfit.design.design_matrix import list_interacting_variables
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import apply_holm_correction, compute_conservative_p
from plainfit.estimators.predictive_margins import MarginEstimator
from plainfit.results.variable_effects import Contrast, VariableEffect, WithheldReason
from plainfit.results.variables import Cell, Level, Value, Variable

MAX_LISTED_LEVELS = 12
MAX_MODERATOR_LEVELS = 6
PROPORTIONAL_STEP = 1.1


def build_contrast_estimators(
    fit: FittedModel, variables: Mapping[str, Variable], small_cells: Sequence[Cell]
) -> list[ContrastEstimator]:
    margins, frame = MarginEstimator(fit, fit.frame.subsample), fit.frame
    return [
        ContrastEstimator(margins, view, variables, small_cells)
        for view in frame.family.build_outcome_views(frame.level_weights)
    ]


def estimate_variable_effects(
    shape: str, estimators: list[ContrastEstimator]
) -> tuple[VariableEffect, ...]:
    narrated = [variable for variable in estimators[0].variables.values() if not variable.control]
    return correct_for_multiplicity(
        [_estimate_variable_effect(shape, estimators, variable) for variable in narrated],
        estimators[0].fit,
    )


def correct_for_multiplicity(
    effects: Sequence[VariableEffect], fit: FittedModel
) -> tuple[VariableEffect, ...]:
    """Flag the effects that pass Holm's correction, which counts the `screened` columns too."""
    model = fit.config
    p_values = {effect.variable: effect.p_value for effect in effects if effect.p_value is not None}
    screened = set(model.screened) - set(fit.frame.predictors)
    significant = apply_holm_correction(p_values, 1 - model.confidence, len(screened))
    return tuple(
        replace(effect, passes_holm_correction=effect.clear and effect.variable in significant)
        for effect in effects
    )


def _estimate_variable_effect(
    shape: str, estimators: list[ContrastEstimator], variable: Variable
) -> VariableEffect:
    fit, name = estimators[0].fit, variable.name
    effect = VariableEffect(
        variable=name,
        shape=shape,
        scale=estimators[0].scale,
        outcome_levels=estimators[0].outcome_levels,
    )
    if reason := _find_withheld_reason(fit, variable):
        return replace(effect, withheld=reason)
    columns = fit.design.columns_by_variable[name]
    factors = {f for i in columns for f in fit.design.columns[i] if f.variable == name}
    is_logged = not variable.levels and all(factor.log for factor in factors)
    # A 10% step is meaningless for a small count, so its log is reported as a curve.
    is_small_count = (
        variable.counted and fit.frame.predictors[name].is_integer and (variable.start or 0) < 10
    )
    is_proportional = is_logged and not is_small_count
    steps = [_estimate_step(candidate, variable, is_proportional) for candidate in estimators]
    # With several outcome views, report the one with the largest change.
    view_index = max(
        range(len(estimators)), key=lambda i: (steps[i].clear, abs(steps[i].difference.estimate))
    )
    estimator, step = estimators[view_index], steps[view_index]
    moderation = _find_moderator(estimator, name)
    condition: Setting = ()
    if moderation and (step.withheld == "aliased" or (len(variable.levels) > 2 and not step.clear)):
        step = _find_conditional_step(estimator, variable, step, moderation[0])
        condition = () if step.given is None else ((moderation[0].name, step.given),)
    if step.withheld:
        return replace(effect, withheld=step.withheld)
    span = step
    if not variable.levels:
        span = estimator.estimate_contrast(
            name, variable.summary_statistics.low, variable.summary_statistics.high, condition, True
        )
        step = replace(step, verdict="same") if span.verdict == "same" and not step.clear else step
    if fit.is_exact and _is_rounding_error(fit, columns):
        return replace(effect, withheld="unneeded")
    # Segments have different ranges, so only one step is comparable between them.
    is_segment = fit.frame.spec.segment is not None
    quoted = step if is_segment else span
    effect = replace(
        effect,
        outcome_levels=estimator.outcome_levels,
        p_value=compute_conservative_p(fit, columns),
        proportional=is_proportional,
        step=step,
        span=quoted,
        levels=_compare_with_reference(estimator, variable, step)
        if len(variable.levels) > 2
        else (),
        other_outcomes=tuple(
            (
                candidate.outcome_levels[0],
                candidate.estimate_contrast(name, quoted.start, quoted.end, condition),
            )
            for candidate in estimators
            if len(estimators) > 1
        ),
    )
    is_curved = (
        len(factors) > 1 or any(f.is_nonlinear for f in factors) or (is_logged and is_small_count)
    )
    is_curved = is_curved or fit.design.formula.outcome.box_cox is not None
    if is_curved and not (variable.levels or condition):
        effect = add_curve(effect, estimator, variable)
        if is_segment and effect.step:
            effect = replace(effect, span=(quoted := effect.step))
    if moderation:
        effect = _add_moderator(effect, estimator, quoted, *moderation)
    reported_contrasts = [quoted, *effect.levels, *effect.local_steps, *effect.moderated]
    reported_contrasts += (
        [effect.turning_point.left_contrast, effect.turning_point.right_contrast]
        if effect.turning_point
        else []
    )
    is_clear = (effect.p_value or 0) < 1 - estimator.confidence and any(
        contrast.clear for contrast in reported_contrasts
    )
    range_contrasts = (
        [effect.turning_point.left_contrast, effect.turning_point.right_contrast]
        if effect.turning_point
        else [span, *effect.levels]
    )
    is_small = (
        is_clear
        and not effect.moderation_clear
        and any(contrast.clear for contrast in range_contrasts)
    )
    is_small = is_small and all(map(estimator.is_small, range_contrasts))
    return add_unadjusted_contrast(replace(effect, clear=is_clear, small=is_small), estimator)


def _find_withheld_reason(fit: FittedModel, variable: Variable) -> WithheldReason | None:
    if len(variable.levels) == 1:
        return "constant"
    if variable.name in list_omitted_variables(fit):
        return "absorbed" if fit.has_fixed_effects else "aliased"
    frame = fit.frame
    is_binary = frame.family.outcome == "two_levels"
    effective_count = min(fit.df_residual, frame.outcome.case_counts.min() if is_binary else np.inf)
    effective_count = min(effective_count, fit.statistics.get("nonzero_cases", np.inf))
    return "few_rows" if effective_count < thresholds.MIN_NARRATED_COUNT else None


def _is_rounding_error(fit: FittedModel, columns: list[int]) -> bool:
    """Whether the coefficients of `columns` in an exact fit are zero up to rounding error."""
    magnitudes = np.abs(fit.coefficients[0])
    return bool(
        magnitudes[columns].max()
        < thresholds.ROUNDING_TOLERANCE * magnitudes[fit.slope_indices].max()
    )


def _estimate_step(
    estimator: ContrastEstimator, variable: Variable, is_proportional: bool
) -> Contrast:
    if variable.levels:
        return _select_level_contrast(estimator, variable)
    assert variable.start is not None and variable.step is not None
    end = variable.start * PROPORTIONAL_STEP if is_proportional else variable.start + variable.step
    return estimator.estimate_contrast(variable.name, variable.start, end)


def list_largest_levels(variable: Variable, limit: int) -> list[str]:
    """Return the names of the `limit` most frequent levels, in display order."""
    largest = sorted(variable.levels, key=lambda level: -level.rows)[:limit]
    return [level.name for level in variable.levels if level in largest]


def _select_level_contrast(estimator: ContrastEstimator, variable: Variable) -> Contrast:
    """Contrast two levels from the reference. Of more, return the largest significant increase.

    A significant contrast with a reference that the config sets takes precedence.
    """
    name, levels = variable.name, [level.name for level in variable.levels]

    def compare_levels(start: Value, end: Value) -> Contrast:
        return estimator.estimate_contrast(name, start, end, is_full_range=True)

    if endpoints := _find_decomposed_levels(estimator.fit, name):
        return compare_levels(*endpoints)
    if len(levels) == 2:
        return compare_levels(*sorted(levels, key=lambda level: level != variable.reference))
    predictions = dict(
        zip(
            levels,
            (m.value for m in estimator.predict_margins(((name, v),) for v in levels)),
            strict=True,
        )
    )
    common_levels = [level.name for level in variable.levels if not _is_rare(level)]
    pairs = [
        (
            min(common_levels or levels, key=predictions.__getitem__),
            max(common_levels or levels, key=predictions.__getitem__),
        )
    ]
    pairs += sorted(
        permutations(list_largest_levels(variable, MAX_LISTED_LEVELS), 2),
        key=lambda pair: predictions[pair[0]] - predictions[pair[1]],
    )
    pairs = [(start, end) for start, end in pairs if predictions[start] <= predictions[end]]
    if variable.has_configured_reference and (reference := variable.reference):
        distances = {level: abs(predictions[level] - predictions[reference]) for level in levels}
        others = list_largest_levels(variable, MAX_LISTED_LEVELS)
        pairs[:0] = [(reference, end) for end in sorted(others, key=lambda end: -distances[end])]
    contrasts = []
    for start, end in pairs:
        if start != end:
            contrasts.append(compare_levels(start, end))
            if contrasts[-1].clear:
                return contrasts[-1]
    return next((contrast for contrast in contrasts if not contrast.withheld), contrasts[0])


def _find_decomposed_levels(fit: FittedModel, name: str) -> list[str]:
    """Return `from` and `to` of `decompose`, if they are two levels of the predictor `name`."""
    config, profile = fit.config.decompose, fit.frame.predictors[name]
    if not config or config.by != name:
        return []
    indices = [profile.find_level_index(text) if text else None for text in config.endpoints]
    if len(profile.levels) == 2 and indices.count(None) == 1:
        known = next(index for index in indices if index is not None)
        indices = [1 - known if index is None else index for index in indices]
    levels = [profile.levels[index] for index in indices if index is not None]
    return levels if len(set(levels)) == 2 else []


def _compare_with_reference(
    estimator: ContrastEstimator, variable: Variable, step: Contrast
) -> tuple[Contrast, ...]:
    """Compare the most frequent levels and those of `step`. A rare reference level is replaced."""
    reference = variable.get_level(variable.reference)
    baseline = list_largest_levels(variable, 1)[0] if _is_rare(reference) else reference.name
    listed = {*list_largest_levels(variable, MAX_LISTED_LEVELS), step.start, step.end} - {baseline}
    return tuple(
        estimator.estimate_contrast(variable.name, baseline, level.name, is_full_range=True)
        for level in variable.levels
        if level.name in listed
    )


def _is_rare(level: Level) -> bool:
    return level.is_small or level.rows < thresholds.RARE_LEVEL_ROWS


def _find_moderator(estimator: ContrastEstimator, name: str) -> tuple[Variable, float] | None:
    """Return the variable whose interaction with `name` is most significant, and its p-value."""
    fit = estimator.fit
    p_values = {
        other: compute_conservative_p(fit, shared)
        for other in list_interacting_variables(fit.design, name)
        if fit.get_parameter_indices(
            shared := sorted(
                set(fit.design.columns_by_variable[name])
                & set(fit.design.columns_by_variable[other])
            )
        )
    }
    other = min(sorted(p_values), key=p_values.__getitem__, default=None)
    return None if other is None else (estimator.variables[other], p_values[other])


def _list_moderator_values(moderator: Variable) -> Sequence[Value]:
    return (
        list_largest_levels(moderator, MAX_MODERATOR_LEVELS)
        or moderator.summary_statistics.quartiles
    )


def _find_conditional_step(
    estimator: ContrastEstimator, variable: Variable, average: Contrast, moderator: Variable
) -> Contrast:
    """Return the largest significant contrast at one value of `moderator`, or else `average`.

    An empty cell makes `average` inestimable, and a crossover interaction makes it near zero.
    """
    pairs: list[tuple[Value, Value]] = [(average.start, average.end)]
    if len(variable.levels) > 2:
        pairs = list(permutations(list_largest_levels(variable, MAX_LISTED_LEVELS), 2))
    contrasts = [
        estimator.estimate_contrast(variable.name, start, end, ((moderator.name, value),))
        for start, end in pairs
        for value in _list_moderator_values(moderator)
    ]
    usable = [
        contrast
        for contrast in contrasts
        if contrast.clear or (average.withheld and not contrast.withheld)
    ]
    return max(
        usable,
        key=lambda contrast: (
            contrast.clear,
            abs(contrast.difference.estimate),
            contrast.difference.estimate,
        ),
        default=average,
    )


def _add_moderator(
    effect: VariableEffect,
    estimator: ContrastEstimator,
    step: Contrast,
    moderator: Variable,
    p_value: float,
) -> VariableEffect:
    """Estimate `step` at each level or quartile of `moderator`."""
    return replace(
        effect,
        moderator=moderator.name,
        moderated=tuple(
            estimator.estimate_contrast(
                effect.variable, step.start, step.end, ((moderator.name, value),)
            )
            for value in _list_moderator_values(moderator)
        ),
        moderation_clear=p_value < 1 - estimator.confidence,
    )
