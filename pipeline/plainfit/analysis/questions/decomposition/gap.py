"""Decomposes the gap between two sets of a frame's rows, or records why the data cannot."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.questions.decomposition import overlap
from plainfit.analysis.questions.decomposition.error_planning import plan_errors
from plainfit.analysis.questions.decomposition.estimates import add_contributions, add_total
from plainfit.analysis.questions.decomposition.group_frame import (
    Comparison,
    build_group_frame,
    sample_groups,
    sum_groups,
)
from plainfit.analysis.questions.decomposition.parts import PartModel
from plainfit.analysis.thresholds import MIN_NARRATED_COUNT
from plainfit.core.problems import RunError
from plainfit.design.model_frame import ModelFrame
from plainfit.design.problem_codes import ModelProblem
from plainfit.estimators.variant_fits import VariantFits, add_covariances, fit_model
from plainfit.methods.variants import RAW
from plainfit.results.models import Model
from plainfit.results.questions.decomposition import MIN_GROUP_ROWS, Decomposition, WithheldReason

_REASONS_BY_PROBLEM: dict[object, WithheldReason] = {
    ModelProblem.CONSTANT_OUTCOME: "constant_outcome",
    ModelProblem.SINGLE_CLUSTER: "few_clusters",
    ModelProblem.MODEL_TOO_LARGE: "few_rows",
    ModelProblem.ONE_LEVEL_PER_ROW: "few_rows",
    ModelProblem.TOO_MANY_LAGS: "few_rows",
}


class SplitWithheld(Exception):
    """The gap cannot be split. `answer` has the reason."""

    def __init__(self, answer: Decomposition, reason: WithheldReason) -> None:
        self.answer = replace(answer, withheld=reason)


def decompose_gap(
    frame: ModelFrame, comparison: Comparison, model: Model, answer: Decomposition
) -> Decomposition:
    """Complete `answer`, which names the groups. `model` is the result of all of `frame`."""
    totals = sum_groups(frame, comparison)
    counts, means = totals.case_counts, totals.outcome_means
    answer = replace(
        answer,
        start=replace(answer.start, rows=round(counts[0])),
        end=replace(answer.end, rows=round(counts[1])),
        rows_missing_by=totals.missing_count,
        is_logged=frame.spec.formula.outcome.log,
    )
    if counts.min() < max(frame.spec.min_group_size, MIN_GROUP_ROWS):
        return replace(answer, withheld="small_group" if counts.min() else "no_rows")
    answer = replace(
        answer,
        start=replace(answer.start, mean=float(means[0])),
        end=replace(answer.end, mean=float(means[1])),
    )
    answer = _try_split(frame, comparison, model, answer, means)
    calendar_terms = [call.name for call in frame.spec.formula.derivations if call.is_calendar]
    omitted = tuple(name for name in calendar_terms if name not in answer.confounded)
    if answer.withheld == "few_rows" and answer.period and omitted:
        answer = replace(answer, withheld=None, omitted=omitted)
        answer = _try_split(frame, comparison, model, answer, means)
    return (
        _add_unsplit_total(frame, comparison, model, answer, means) if answer.withheld else answer
    )


def _try_split(
    frame: ModelFrame,
    comparison: Comparison,
    model: Model,
    answer: Decomposition,
    means: np.ndarray,
) -> Decomposition:
    try:
        return _split_gap(frame, comparison, model, answer, means)
    except SplitWithheld as error:
        return error.answer
    except RunError as error:
        return replace(answer, withheld=_get_reason(error))


def _add_unsplit_total(
    frame: ModelFrame,
    comparison: Comparison,
    model: Model,
    answer: Decomposition,
    means: np.ndarray,
) -> Decomposition:
    try:
        group_frame = build_group_frame(frame, comparison, frame.predictors, ())
    except RunError as error:
        return replace(answer, withheld=_get_reason(error))
    planned = plan_errors(group_frame, sample_groups(group_frame), comparison, model.errors)
    if planned is None:
        return replace(answer, withheld="few_clusters")
    answer = add_total(answer, group_frame, means, planned[1])
    if answer.withheld != "no_factors":
        return answer
    return replace(
        answer,
        unexplained=answer.total,
        unexplained_std_error=answer.total_std_error,
        unexplained_interval=answer.total_interval,
    )


def _get_reason(error: RunError) -> WithheldReason:
    return _REASONS_BY_PROBLEM.get(error.problems[0].code, "not_fitted")


def _split_gap(
    frame: ModelFrame,
    comparison: Comparison,
    model: Model,
    answer: Decomposition,
    means: np.ndarray,
) -> Decomposition:
    if frame.family.capabilities.has_firth_penalty and (
        means.min() == 0 or means.max() > (1 - 1e-12) * frame.family.max_mean
    ):
        raise SplitWithheld(answer, "separated")
    fits, answer = _fit_groups(frame, comparison, model, answer)
    fit, group_frame = fits.base, fits.base.frame
    event_count = group_frame.outcome.case_counts.min() if frame.event else np.inf
    event_count = fit.statistics.get("nonzero_cases", event_count)
    if not PartModel(fit).parts:
        raise SplitWithheld(answer, "no_factors")
    if min(fit.df_residual, event_count) < MIN_NARRATED_COUNT:
        raise SplitWithheld(answer, "few_rows")
    sample, summaries = sample_groups(group_frame), overlap.summarize_factors(group_frame)
    # New rows lack most of the levels of a long history, so only their own new levels count.
    checked = slice(None if answer.by else 1)
    unshared = tuple(name for name, each in summaries.items() if any(each.lacks_level[checked]))
    answer, pooled = replace(answer, unshared=unshared), PartModel(fits.by_name[RAW])
    if pooled.parts:
        share, name = overlap.measure_overlap(pooled, sample)
        answer = replace(answer, overlap=share, separating_variable=name)
    # A factor often moves beyond its range between periods, and is then extrapolated.
    if answer.overlap == 0 and not comparison.is_temporal:
        raise SplitWithheld(answer, "no_overlap")
    if (planned := plan_errors(group_frame, sample, comparison, model.errors)) is None:
        raise SplitWithheld(answer, "few_clusters")
    plan, units = planned
    part_model = PartModel(add_covariances(fits, plan).base)
    time = (comparison.column or frame.spec.dataset.time) if comparison.is_temporal else None
    split = add_contributions(answer, part_model, sample, means, units, summaries, time)
    # A lone small part could be recovered from the total and the remainder.
    if len(split.contributions) == 1 and split.contributions[0].is_small:
        raise SplitWithheld(answer, "few_rows")
    intervals = (*split.cumulative_intervals, split.unexplained_interval)
    # Under separation, an interval can be wider than any difference of probabilities.
    max_width = 2 if frame.event else np.inf
    if not all(each.high - each.low < max_width for each in intervals if each):
        raise SplitWithheld(answer, "imprecise")
    return split


def _fit_groups(
    frame: ModelFrame, comparison: Comparison, model: Model, answer: Decomposition
) -> tuple[VariantFits, Decomposition]:
    """Fit the groups' rows. Between periods, leave out the variables that identify the period."""
    time = frame.spec.dataset.time if comparison.is_temporal else None
    panel = tuple(name for name in frame.spec.model.panel if name not in (comparison.column, time))
    while True:
        excluded = (*comparison.excluded, *answer.confounded, *answer.omitted)
        fits = fit_model(build_group_frame(frame, comparison, excluded, panel))
        if not (names := overlap.list_confounded_variables(fits.by_name[RAW])):
            break
        answer = replace(answer, confounded=(*answer.confounded, *names))
        if not comparison.is_temporal:
            raise SplitWithheld(answer, "no_overlap")
    # As in the findings, a group that is constant within each panel unit is compared across units.
    is_within = (
        model.headline != RAW and PartModel(fits.base).indicator_index not in fits.base.aliases
    )
    return (fits if is_within else replace(fits, by_name={RAW: fits.by_name[RAW]})), answer
