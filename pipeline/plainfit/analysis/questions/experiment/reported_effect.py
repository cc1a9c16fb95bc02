"""Replaces the model's own effect of the arm, so that every page quotes the experiment's."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.results.models import Check, Model
from plainfit.results.questions.experiment import Arm, Experiment
from plainfit.results.variable_effects import (
    Contrast,
    Interval,
    Scale,
    VariableEffect,
    WithheldReason,
)

# The checks whose text quotes the effects of their variables.
EFFECT_CHECKS = ("sign_flip", "tiny_effect")


def build_withheld_contrast(arm: Arm, control: Arm) -> Contrast:
    return Contrast(
        start=control.level,
        end=arm.level,
        before=0,
        after=0,
        difference=Interval(estimate=0, low=0, high=0),
        verdict="unclear",
        withheld=_convert_withheld_reason(arm),
    )


def _convert_withheld_reason(arm: Arm) -> WithheldReason:
    return "separated" if arm.withheld in ("no_variation", "exact_fit") else "rare"


def replace_arm_effect(
    model: Model, experiment: Experiment, contrasts: Sequence[Contrast], scale: Scale
) -> Model:
    """`contrasts` has one entry for each of `experiment.arms`, or none without a control."""
    name, effect = experiment.arm, _build_effect(experiment, contrasts, scale)

    def replace_effect(effects: tuple[VariableEffect, ...]) -> tuple[VariableEffect, ...]:
        return tuple(replace(effect, shape=e.shape) if e.variable == name else e for e in effects)

    shapes = model.shapes and replace(
        model.shapes,
        scores=tuple(
            replace(score, contrasts={n: c for n, c in score.contrasts.items() if n != name})
            for score in model.shapes.scores
        ),
    )
    return replace(
        model,
        variable_effects=replace_effect(model.variable_effects),
        variants=tuple(
            replace(variant, variable_effects=replace_effect(variant.variable_effects))
            for variant in model.variants
        ),
        shapes=shapes,
        checks=tuple(filter(None, (_remove_variable(check, name) for check in model.checks))),
    )


def _build_effect(
    experiment: Experiment, contrasts: Sequence[Contrast], scale: Scale
) -> VariableEffect:
    effect = VariableEffect(
        variable=experiment.arm, shape="", scale=scale, outcome_levels=experiment.outcome_levels
    )
    estimated = [contrast for contrast in contrasts if not contrast.withheld]
    if not estimated:
        reason = _convert_withheld_reason(experiment.arms[0]) if experiment.arms else "constant"
        return replace(effect, withheld=reason)
    largest = max(estimated, key=lambda each: (each.clear, abs(each.difference.estimate)))
    decisions = {experiment.get_arm(each.end).decision for each in estimated if each.clear}
    return replace(
        effect,
        clear=largest.clear,
        passes_holm_correction=largest.clear,
        small=decisions == {"too_small"},
        step=largest,
        span=largest,
        levels=tuple(contrasts) if len(contrasts) > 1 else (),
    )


def _remove_variable(check: Check, name: str) -> Check | None:
    if check.code not in EFFECT_CHECKS or name not in check.variables:
        return check
    others = tuple(variable for variable in check.variables if variable != name)
    return replace(check, variables=others) if others else None
