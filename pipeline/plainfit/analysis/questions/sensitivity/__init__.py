"""How each finding of page 1 depends on unmeasured variables and on the specification."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from plainfit.analysis.questions import QuestionContext
from plainfit.analysis.questions.sensitivity.confounding import assess_confounding
from plainfit.analysis.questions.sensitivity.refits import Refitter
from plainfit.analysis.questions.sensitivity.targets import (
    Omission,
    Target,
    build_target,
    list_omissions,
)
from plainfit.results.models import Model
from plainfit.results.questions.sensitivity import (
    MAX_SEGMENTS,
    Sensitivity,
    Specification,
    get_scaled_interval,
)
from plainfit.results.variable_effects import VariableEffect

MAX_FINDINGS = 5  # as on page 1
MAX_OMISSIONS = 8


def answer_question(context: QuestionContext, model: Model) -> Model:
    # An experiment's page 1 has only its arms, which have no confounder.
    if model.experiment or not _is_assessed(model):
        return model
    findings = sorted(
        (effect for effect in model.variable_effects if effect.passes_holm_correction),
        key=lambda effect: effect.small,
    )[:MAX_FINDINGS]
    findings = [each for each in findings if each.main_contrast.clear]
    answers = {
        answer.variable: answer
        for shape in dict.fromkeys(effect.shape for effect in findings)
        for answer in _assess_findings(context, model, [e for e in findings if e.shape == shape])
    }
    names = (effect.variable for effect in findings if effect.variable in answers)
    return replace(model, sensitivity=tuple(answers[name] for name in names))


def _is_assessed(model: Model) -> bool:
    """Of segments, only the `MAX_SEGMENTS` largest are assessed."""
    if model.by is None or len(model.by.levels) <= MAX_SEGMENTS:
        return True
    largest = sorted(model.by.levels, key=lambda level: -level.rows)[:MAX_SEGMENTS]
    return any(level.name == model.segment for level in largest)


def _assess_findings(
    context: QuestionContext, model: Model, effects: Sequence[VariableEffect]
) -> Iterator[Sensitivity]:
    """All `effects` come from one shape."""
    estimators, time = context.estimators[effects[0].shape], context.structure.time
    fit = estimators[0].fit
    if fit.is_exact:
        return
    targets = [build_target(effect, estimators) for effect in effects]
    omissions = list_omissions(fit, [time.trend if time else None])
    selected = _select_omissions(targets, omissions)
    refitter = Refitter(fit, context.structure.plan)
    refits = [refit for omission in selected if (refit := refitter.refit_without(omission))]
    for target, (robustness_value, benchmark) in zip(
        targets, assess_confounding(fit, targets, omissions), strict=True
    ):
        specifications = list(_list_shape_specifications(model, target))
        for refit in refits:
            if target.can_omit(name := refit.omission.variable):
                interval = refitter.estimate_interval(target, refit)
                direction = (interval.low > 0) - (interval.high < 0)
                specifications.append(
                    Specification(kind="omitted", name=name, interval=interval, direction=direction)
                )
        if not isfinite(robustness_value):
            continue
        yield Sensitivity(
            variable=target.effect.variable,
            start=target.contrast.start,
            end=target.contrast.end,
            scale="relative" if target.is_relative else "difference",
            robustness_value=robustness_value,
            benchmark=benchmark,
            specifications=tuple(
                each for each in specifications if isfinite(each.interval.high - each.interval.low)
            ),
            omissible_count=sum(target.can_omit(each.variable) for each in omissions),
            is_approximate=refitter.is_approximate,
        )


def _select_omissions(targets: Sequence[Target], omissions: list[Omission]) -> list[Omission]:
    """Return the `MAX_OMISSIONS` that move any target by the largest share of its estimate."""
    omissions = [each for each in omissions if any(t.can_omit(each.variable) for t in targets)]
    if len(omissions) <= MAX_OMISSIONS:
        return omissions
    factor = targets[0].estimator.fit.covariance_factor
    vectors = np.array([target.vector / target.value for target in targets]) @ factor
    changes = np.abs(np.array([omission.shift for omission in omissions]) @ vectors.T)
    changes *= [[target.can_omit(each.variable) for target in targets] for each in omissions]
    largest = np.argsort(-changes.max(axis=1), kind="stable")[:MAX_OMISSIONS]
    return [omissions[index] for index in sorted(largest)]


def _list_shape_specifications(model: Model, target: Target) -> Iterator[Specification]:
    """Yield the quoted contrast, then the same one in each other shape of its comparison."""
    effect, scale = target.effect, "relative" if target.is_relative else "difference"
    contrasts = {effect.shape: target.contrast}
    scores = model.shapes.scores if model.shapes else ()
    # The shapes of a model with fixed effects are pooled fits, which answer another question.
    if any(score.name == effect.shape for score in scores):
        for score in scores:
            contrast = score.contrasts.get(effect.variable)
            if contrast and not contrast.withheld:
                contrasts.setdefault(score.name, contrast)
    for name, contrast in contrasts.items():
        yield Specification(
            kind="quoted" if name == effect.shape else "shape",
            name=name,
            interval=get_scaled_interval(contrast, scale),
            direction=contrast.direction,
        )
