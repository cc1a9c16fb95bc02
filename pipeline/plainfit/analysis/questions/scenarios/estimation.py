"""One scenario's record, from one pass over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.questions.scenarios import margins
from plainfit.analysis.questions.scenarios.support import (
    DataSupport,
    SampleLeverage,
    measure_support,
)
from plainfit.analysis.questions.scenarios.totals import get_total_multiplier
from plainfit.analysis.variables import build_labelled_variable
from plainfit.analysis.variants.coefficients import list_omitted_variables
from plainfit.core.table import Block, Column
from plainfit.data.expressions.selections import get_selection_column, parse_selection
from plainfit.design.basis import count_stored_columns
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import WEIGHT, get_context_key
from plainfit.design.scenario_edits import resolve_edits, select_outcome_levels
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_half_width, select_covariance
from plainfit.methods.family import OutcomeView
from plainfit.methods.variants import get_time_adjusted_name
from plainfit.results.models import Model
from plainfit.results.questions.scenarios import Scenario, ScenarioEdit, WithheldReason

# A scenario has no figure if more than this share of its cases are far from the data.
MAX_FAR_SHARE = 0.1
# Nor if more than this share are clearly outside it, or start in a separated group.
MAX_UNSUPPORTED_SHARE = 0.5

# Weighted sums over the selected rows. A key is a name, or a name and a variable.
Sums = dict[Any, Any]
Reason = tuple[WithheldReason, str | None]  # with the variable that it is about


def estimate_scenario(
    fit: FittedModel, model: Model, name: str, leverage: SampleLeverage
) -> Scenario:
    frame, config = fit.frame, fit.config.scenarios[name]
    edits, levels = resolve_edits(frame, config), select_outcome_levels(frame, config)
    is_adjusted = model.errors.is_time_adjusted
    record = Scenario(
        name=name,
        where=config.where,
        where_variables=tuple(
            build_labelled_variable(frame.spec, frame.columns.get(column, Column(column, "number")))
            for column in (parse_selection(config.where).columns if config.where else ())
        ),
        edits=tuple(
            ScenarioEdit(variable=e.variable, kind=e.kind, value=e.level or e.value or 0.0)
            for e in edits
        ),
        outcome_level=config.outcome_level,
        outcome_levels=tuple(frame.outcome.levels[index] for index in levels or ()),
        variant=get_time_adjusted_name(model.ranked_by) if is_adjusted else model.ranked_by,
    )
    unseen = [edit.variable for edit in edits if edit.value is None]

    def withhold_unevaluated(reason: WithheldReason, variable: str | None) -> Scenario:
        count = frame.fold_blocks(lambda block: _count_cases(_select_rows(block, config.where)))
        return replace(record, rows=round(count), withheld=reason, withheld_variable=variable)

    if unseen or levels is None:
        return withhold_unevaluated("unseen_level", next(iter(unseen), frame.outcome.column.name))
    # In one segment, a number whose values there all have labels is a category.
    if any(edit.kind != "set" and frame.predictors[edit.variable].is_categorical for edit in edits):
        return withhold_unevaluated("unseen_combination", None)
    support = measure_support(fit, edits, leverage)
    sums = frame.fold_blocks(
        lambda block: _sum_block(support, levels, _select_rows(block, config.where)),
        fit.column_count if fit.has_fixed_effects else count_stored_columns(fit.design.columns),
    )
    if not sums:
        return replace(record, withheld="no_rows")
    means = {key: value / sums["weight"] for key, value in sums.items()}
    record = replace(record, rows=round(sums["cases"]), rows_changed=round(sums["changed_cases"]))
    reason = next(_list_reasons(fit, model, record, means), None)
    if not reason or reason[0] != "few_rows":
        record = _add_support(record, means)
    if reason:
        return replace(record, withheld=reason[0], withheld_variable=reason[1])
    assert model.outcome is not None
    multiplier = get_total_multiplier(frame, model.outcome, config)
    return _add_estimates(record, fit, means, multiplier and multiplier * sums["weight"])


def _select_rows(block: Block, where: str | None) -> Block:
    return block.take(block[get_context_key(get_selection_column(where))] == 1) if where else block


def _count_cases(block: Block, mask: np.ndarray | bool = True) -> float:
    return float(np.broadcast_to(get_frequencies(block) * mask, len(block)).sum())


def _sum_block(support: DataSupport, levels: tuple[int, ...], block: Block) -> Sums:
    if not len(block):
        return {}
    fit, weights = support.fit, block[WEIGHT]
    values = {edit.variable: edit.apply_to(block[edit.variable]) for edit in support.edits}
    before = margins.build_design_rows(fit, block)
    after = margins.edit_design_rows(fit, before, values)
    is_changed = np.any([new != block[name] for name, new in values.items()], axis=0)
    view = OutcomeView(fit.frame.family.link, levels)
    return {
        "weight": weights.sum(),
        "cases": _count_cases(block),
        "changed_cases": _count_cases(block, is_changed),
        "observed": view.compute_observed_values(block[fit.frame.outcome.column.name]) @ weights,
        "before": margins.sum_predictions(fit, levels, before),
        "after": margins.sum_predictions(fit, levels, after),
        **{("mean_before", name): block[name] @ weights for name in values},
        **{("mean_after", name): new @ weights for name, new in values.items()},
        **{key: weights @ mask for key, mask in support.find_rows(before, after).items()},
    }


def _list_reasons(
    fit: FittedModel, model: Model, record: Scenario, means: Sums
) -> Iterator[Reason]:
    """Yield the reasons to give no figure, with the most informative first."""
    frame, names = fit.frame, [edit.variable for edit in record.edits]
    min_rows = max(model.min_group_size, thresholds.RARE_LEVEL_ROWS)
    if record.rows < min_rows or 0 < record.rows_changed < model.min_group_size:
        yield "few_rows", None
    outcome_counts = frame.outcome.case_counts if frame.family.outcome == "two_levels" else ()
    if min([fit.df_residual, *outcome_counts]) < thresholds.MIN_NARRATED_COUNT:
        yield "small_sample", None
    yield from (("nonpositive_log", name) for name in names if means.get(("nonpositive", name)))
    yield from (("rare_level", name) for name in _list_rare_settings(model, record.edits, min_rows))
    if means["aliased", None]:
        omitted = [name for name in list_omitted_variables(fit) if name in names]
        if omitted and fit.has_fixed_effects:
            yield "absorbed", omitted[0]
        if means["unseen", None] and not omitted:
            yield "unseen_combination", None
        yield "aliased", next(iter(omitted), None)
    if means["separated", None] or means["starts_separated", None] > MAX_UNSUPPORTED_SHARE:
        yield "separated", None
    for key, limit in (("far", MAX_FAR_SHARE), ("clearly_outside", MAX_UNSUPPORTED_SHARE)):
        yield from (("far_outside", name) for name in names if means.get((key, name), 0) > limit)
    if means["far_unseen", None] > MAX_FAR_SHARE or means["unseen", None] > MAX_UNSUPPORTED_SHARE:
        yield "unseen_combination", None
    if not np.isfinite(np.r_[means["before"], means["after"]]).all():
        yield "far_outside", names[0]
    is_nonnegative = (
        not frame.family.has_levels and frame.outcome.summary_statistics[False].low >= 0
    )
    if is_nonnegative and min(means["before"][0], means["after"][0]) < 0:
        yield "negative_prediction", None


def _list_rare_settings(model: Model, edits: Sequence[ScenarioEdit], min_rows: int) -> list[str]:
    """Return the variables that are set to a level, or to a cell, with too few rows."""
    levels = {(edit.variable, edit.value) for edit in edits if isinstance(edit.value, str)}
    return sorted(
        name
        for name, level in levels
        if model.get_variable(name).get_level(level).rows < min_rows
        or any((name, level) in cell and {*cell} <= levels for cell in model.small_cells)
    )


def _add_support(record: Scenario, means: Sums) -> Scenario:
    def describe_edit(edit: ScenarioEdit) -> ScenarioEdit:
        name = edit.variable
        if ("above", name) not in means or not np.isfinite(means["mean_after", name]):
            return edit
        return replace(
            edit,
            mean_before=float(means["mean_before", name]),
            mean_after=float(means["mean_after", name]),
            share_below=float(means["below", name]),
            share_above=float(means["above", name]),
        )

    return replace(
        record,
        edits=tuple(map(describe_edit, record.edits)),
        share_outside=float(means["outside", None]),
        share_unseen_combination=float(means["unseen", None]),
    )


def _add_estimates(
    record: Scenario, fit: FittedModel, means: Sums, total_weight: float | None
) -> Scenario:
    change = means["after"] - means["before"]
    difference, gradient = float(change[0]), change[1:]
    kind, std_error, half_width = fit.covariances[0].kind, 0.0, 0.0
    if gradient.any():
        covariance = select_covariance(fit, gradient)
        kind, std_error = covariance.kind, float(covariance.compute_standard_errors(gradient))
        half_width = compute_half_width(covariance, gradient, fit.config.confidence)
    limit = fit.frame.family.max_mean
    baseline = float(means["before"][0])
    low, high = max(difference - half_width, -limit), min(difference + half_width, limit)
    record = replace(
        record,
        observed=float(means["observed"]) if fit.capabilities.predicts_mean else None,
        baseline=baseline,
        prediction=float(means["after"][0]),
        difference=difference,
        std_error=std_error,
        ci_low=low,
        ci_high=high,
        errors=kind,
    )
    if total_weight is None:
        return record
    return replace(
        record,
        total_baseline=float(total_weight * baseline),
        total_difference=float(total_weight * difference),
        total_ci_low=float(total_weight * low),
        total_ci_high=float(total_weight * high),
    )
