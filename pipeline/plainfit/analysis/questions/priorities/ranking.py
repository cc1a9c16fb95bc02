"""Each rated item's slope, and their order by slope times distance from the top of the scale."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.analysis.questions.priorities.scales import RatingScale
from plainfit.estimators.hypothesis_tests import (
    compute_critical_value,
    compute_half_width,
    select_covariance,
)
from plainfit.results.questions.priorities import Priority, Status
from plainfit.results.variable_effects import Contrast, Interval, VariableEffect
from plainfit.results.variables import Value, Variable

MIN_CONTENDER_SHARE = 0.8  # of the highest priority


@dataclass(frozen=True)
class ItemSlope:
    """`contrast` and `average` are after any reversal. `contrast` is None if it is withheld."""

    effect: VariableEffect
    average: float
    average_variance: float  # of `average`, as an estimate
    is_reversed: bool
    contrast: Contrast | None
    gradient: np.ndarray

    @property
    def direction(self) -> int:
        """The sign of the slope if the item is a finding with one direction, else 0."""
        effect = self.effect
        is_steady = effect.passes_holm_correction and not (
            effect.has_clear_turning_point or effect.has_several_turns
        )
        return self.contrast.direction if self.contrast and is_steady else 0


def estimate_slopes(
    estimator: ContrastEstimator,
    scale: RatingScale,
    effects: Sequence[VariableEffect],
    reversed_names: Collection[str],
) -> list[ItemSlope]:
    """`effects` are those of `scale.items`."""
    return [
        _estimate_slope(estimator, scale, item, effect, item.name in reversed_names)
        for item, effect in zip(scale.items, effects, strict=True)
    ]


def _estimate_slope(
    estimator: ContrastEstimator,
    scale: RatingScale,
    item: Variable,
    effect: VariableEffect,
    is_reversed: bool,
) -> ItemSlope:
    """Fit a line through the average predictions at a number's low and high, or at each level."""
    fit, points = estimator.fit, list[tuple[Value, float, float]]()
    if item.name in scale.scores:
        scored = [level for level in item.levels if level.name in scale.scores[item.name]]
        scores = np.array([scale.scores[item.name][level.name] for level in scored])
        shares = np.array([level.share for level in scored])
        average = float(np.average(scores, weights=shares))
        variance = float(np.average((scores - average) ** 2, weights=shares))
        modal = max(scored, key=lambda level: level.rows).name
        points += [
            (level.name, score, level.share)
            for level, score in zip(scored, scores, strict=True)
            if level.name == modal
            or not estimator.estimate_contrast(item.name, modal, level.name).withheld
        ]
    else:
        statistics = item.summary_statistics
        average, variance = statistics.mean, statistics.sd**2
        points += [(value, value, 1) for value in (statistics.low, statistics.high)]
    slope = ItemSlope(
        effect,
        sum(scale.limits) - average if is_reversed else average,
        variance / fit.frame.case_count,
        is_reversed,
        None,
        np.zeros(len(fit.parameters)),
    )
    values, scores, shares = (np.array(column, object) for column in zip(*points, strict=True))
    if effect.withheld or effect.between_groups or len(set(scores)) < 2:
        return slope
    deviations = (scores - np.average(scores, weights=shares)).astype(float)
    weights = shares.astype(float) * deviations
    weights *= (-1 if is_reversed else 1) / (weights @ deviations)
    margins = estimator.predict_margins(((item.name, value),) for value in values)
    predictions = np.array([margin.value for margin in margins])
    estimate, gradient = weights @ predictions, weights @ [margin.gradient for margin in margins]
    covariance = select_covariance(fit, gradient)
    half_width = compute_half_width(covariance, gradient, estimator.confidence)
    if not np.isfinite(half_width):
        return slope
    contrast = Contrast(
        start=slope.average - 0.5,
        end=slope.average + 0.5,
        before=float(predictions.mean() - estimate / 2),
        after=float(predictions.mean() + estimate / 2),
        difference=Interval.from_values(estimate + np.array([0, -half_width, half_width])),
        errors=covariance.kind,
        verdict="clear" if abs(estimate) > half_width else "unclear",
    )
    return replace(slope, contrast=contrast, gradient=gradient)


def rank_items(
    estimator: ContrastEstimator,
    slopes: Sequence[ItemSlope],
    limits: tuple[float, float],
    direction: int,
) -> tuple[Priority, ...]:
    """`direction` is -1 if a lower outcome is better."""
    bottom, top = limits

    def compute_priority(slope: ItemSlope) -> float:
        estimate = slope.contrast.difference.estimate if slope.contrast else 0.0
        return direction * estimate * (top - slope.average)

    ordered = sorted(
        slopes,
        key=lambda each: (
            _get_status(each, direction) != "ranked",
            -round(compute_priority(each), 12),
            each.effect.variable,
        ),
    )
    items = []
    for slope in ordered:
        status, priority = _get_status(slope, direction), compute_priority(slope)
        highest = compute_priority(ordered[0])
        is_tied = (
            status in ("ranked", "possible")
            and priority > 0
            and (
                highest - priority
                <= _compute_difference_half_width(estimator, ordered[0], slope, top)
            )
        )
        if status == "opposite" and slope.contrast:
            # Its priority if the scale were reversed.
            priority = abs(slope.contrast.difference.estimate) * (slope.average - bottom)
        is_contender = status != "ranked" and (is_tied or priority >= MIN_CONTENDER_SHARE * highest)
        status = "first" if status == "ranked" and is_tied else status
        items.append(
            Priority(
                variable=slope.effect.variable,
                status=status,
                average=slope.average,
                is_reversed=slope.is_reversed,
                per_point=slope.contrast,
                priority=priority if status in ("first", "ranked") else None,
                is_contender=is_contender,
            )
        )
    return tuple(items)


def _get_status(slope: ItemSlope, direction: int) -> Status:
    if slope.contrast is None:
        return "withheld"
    if not slope.effect.passes_holm_correction:
        return "possible" if slope.effect.clear or slope.contrast.clear else "unclear"
    if slope.direction == -direction:
        return "opposite"
    # An item whose sign is reversed by adjustment may be a reverse-worded suppressor.
    flip = slope.effect.sign_flip
    is_flipped = flip is not None and not slope.effect.levels
    return "ranked" if slope.direction and not is_flipped else "uneven"


def _compute_difference_half_width(
    estimator: ContrastEstimator, first: ItemSlope, second: ItemSlope, top: float
) -> float:
    """Of the difference in priority, from the errors of both slopes and both averages."""
    if first is second:
        return 0.0
    gradient = first.gradient * (top - first.average) - second.gradient * (top - second.average)
    covariance, confidence = select_covariance(estimator.fit, gradient), estimator.confidence
    variance = sum(
        each.contrast.difference.estimate**2 * each.average_variance
        for each in (first, second)
        if each.contrast
    )
    average_half_width = compute_critical_value(confidence, np.inf) * variance**0.5
    return float(np.hypot(compute_half_width(covariance, gradient, confidence), average_half_width))
