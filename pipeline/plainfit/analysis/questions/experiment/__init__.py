"""Estimates each arm's effect in a randomized experiment, and checks the assignment."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.questions import QuestionContext
from plainfit.analysis.questions.experiment import lifts, lin
from plainfit.analysis.questions.experiment.arm_rows import ArmDesign, build_arm_design
from plainfit.analysis.questions.experiment.assignment import CHECK_LEVEL, run_assignment_checks
from plainfit.analysis.questions.experiment.reported_effect import (
    build_withheld_contrast,
    replace_arm_effect,
)
from plainfit.analysis.questions.experiment.sequential import compute_look_level, record_look
from plainfit.design.experiment_levels import find_control_index, find_event_indices
from plainfit.design.model_frame import ModelFrame
from plainfit.methods.variants import RAW
from plainfit.results.models import Model
from plainfit.results.questions.experiment import Arm, ArmWithheldReason, Experiment, Looks
from plainfit.results.variable_effects import Contrast, Scale

MIN_CLUSTERS = 3  # in an arm
EXACT_FIT_TOLERANCE = 1e-20  # of the response's variance, below which a mean's variance is zero
Totals = Mapping[int, lin.ArmTotals]  # by level index


def answer_question(context: QuestionContext, model: Model) -> Model:
    frame, config = context.frame, context.fit.config.experiment
    assert config is not None
    outcome, previous = frame.outcome.column.name, context.previous and context.previous.experiment
    if not previous or (previous.arm, previous.outcome) != (config.arm, outcome):
        previous = Experiment()
    events, control = find_event_indices(frame, previous.outcome_levels), find_control_index(frame)
    design = build_arm_design(frame, context.structure, config.arm, events)
    totals = lin.compute_arm_totals(frame, design)
    levels, size = frame.predictors[config.arm].levels, sum(arm.size for arm in totals.values())
    segment_count = len(model.by.levels) + 1 if model.by else 1  # their average counts as one
    comparisons = (max(len(levels), len(config.split or ())) - 1) * segment_count
    looks = replace(previous.looks, comparisons=max(comparisons, previous.looks.comparisons))
    fingerprint = tuple(
        float(value)
        for code in sorted(totals, key=levels.__getitem__)
        for value in (totals[code].cases, totals[code].response.mean)
    )
    current_looks = record_look(looks, size, fingerprint)
    rules = _build_rules(context, design, totals, current_looks, size)
    experiment = Experiment(
        arm=config.arm,
        outcome=outcome,
        outcome_levels=tuple(frame.outcome.levels[index] for index in events),
        better=config.better,
        errors=rules.errors,
        cluster=design.grouping.column if design.grouping else None,
    )
    experiment, contrasts = _compare_arms(frame, design, totals, control, rules, experiment)
    check_level = compute_look_level(CHECK_LEVEL / segment_count, current_looks, size)
    checks = tuple(run_assignment_checks(frame, design, control, check_level))
    model = replace_arm_effect(model, experiment, contrasts, rules.scale)
    is_causal = not any(check.raised for check in checks)
    previous_decisions = {arm.level: arm.decision for arm in previous.arms}
    arms = tuple(
        replace(
            arm,
            decision=arm.decision if is_causal or arm.withheld else "unreliable",
            previous_decision=previous_decisions.get(arm.level),
        )
        for arm in experiment.arms
    )
    # A run without an interval cannot declare a winner, so it spends none of the error rate.
    looks = current_looks if any(not arm.withheld for arm in arms) else looks
    experiment = replace(experiment, arms=arms, is_causal=is_causal, looks=looks)
    return replace(model, experiment=experiment, checks=(*model.checks, *checks))


def _build_rules(
    context: QuestionContext, design: ArmDesign, totals: Totals, looks: Looks, size: int
) -> lifts.LiftRules:
    frame, config = context.frame, context.fit.config
    assert config.experiment is not None
    scale: Scale = "chance" if design.event_codes else "percent" if design.outcome.log else "amount"
    is_nonnegative = scale != "percent" and all(a.response.minimum >= 0 for a in totals.values())
    is_binary = scale == "chance" or (
        is_nonnegative and not config.exposure and set(frame.outcome.levels) == {"0", "1"}
    )
    is_mostly_zero = sum(arm.nonzero_cases for arm in totals.values()) < frame.case_count / 2
    level = (1 - config.confidence) / looks.comparisons
    moments = frame.column_statistics.moments
    return lifts.LiftRules(
        scale="rate" if config.exposure else scale,
        is_binary=is_binary,
        is_sparse=is_binary or (is_nonnegative and is_mostly_zero),
        is_nonnegative=is_nonnegative,
        mean_exposure=float(moments[config.exposure].mean) if config.exposure else 1.0,
        confidence=config.confidence,
        fixed_level=level,
        look_level=compute_look_level(level, looks, size),
        errors="cluster" if design.grouping else "HC2",
        better=config.experiment.better,
        get_min_effect=context.estimators[RAW][0].get_min_effect,
    )


def _compare_arms(
    frame: ModelFrame,
    design: ArmDesign,
    totals: Totals,
    control: int | None,
    rules: lifts.LiftRules,
    experiment: Experiment,
) -> tuple[Experiment, list[Contrast]]:
    """Add the arms to `experiment`, and return their contrasts in the same order."""
    levels = frame.predictors[design.arm].levels
    min_cases = max(thresholds.RARE_LEVEL_ROWS, frame.spec.min_group_size)
    records = {
        code: Arm(
            level=levels[code],
            rows=arm.cases,
            units=arm.units,
            mean=float(arm.response.mean) if arm.cases >= min_cases else None,
        )
        for code, arm in totals.items()
    }
    if control is None:
        arms = (_withhold_arm(record, "no_control") for record in records.values())
        return replace(experiment, arms=tuple(arms)), []
    small = {c for c, arm in totals.items() if arm.cases < min_cases or arm.size < MIN_CLUSTERS}
    reasons: dict[int, ArmWithheldReason | None] = {
        code: "few_rows"
        if small & {code, control}
        else lifts.find_withheld_reason(arm, totals[control], rules)
        for code, arm in totals.items()
        if code != control
    }
    means: dict[int, lin.AdjustedMean] = {}
    if codes := [code for code, reason in reasons.items() if not reason]:
        indices = lin.select_common_columns([totals[code] for code in (control, *codes)])
        means = lin.estimate_adjusted_means(frame, design, totals, [control, *codes], indices)
        records |= {c: replace(records[c], adjusted_mean=mean.value) for c, mean in means.items()}
        experiment = _add_covariates(experiment, design, totals, indices)
    contrasts = []
    for code, reason in reasons.items():
        response = totals[code].response
        if reason or means[code].variance + means[control].variance <= EXACT_FIT_TOLERANCE * (
            response.sum_of_squares / response.total_weight
        ):
            records[code] = _withhold_arm(records[code], reason or "exact_fit")
            contrast = build_withheld_contrast(records[code], records[control])
        else:
            inflation = lifts.compute_null_inflation(totals[code], totals[control], rules)
            records[code], contrast = lifts.compare_with_control(
                records[code], records[control], (means[code], means[control]), inflation, rules
            )
        contrasts.append(contrast)
    arms = (records[code] for code in reasons)
    return replace(experiment, control=records[control], arms=tuple(arms)), contrasts


def _withhold_arm(record: Arm, reason: ArmWithheldReason) -> Arm:
    return replace(record, decision="withheld", withheld=reason)


def _add_covariates(
    experiment: Experiment, design: ArmDesign, totals: Totals, indices: list[int]
) -> Experiment:
    pooled_gram = np.sum([arm.gram for arm in totals.values()], axis=0)
    dropped = sorted(set(lin.select_estimable_columns([pooled_gram])) - set(indices))
    used, reduced = (
        tuple(dict.fromkeys(factor.variable for i in subset for factor in design.columns[i]))
        for subset in (indices, dropped)
    )
    return replace(experiment, covariates=used, reduced_covariates=reduced)
