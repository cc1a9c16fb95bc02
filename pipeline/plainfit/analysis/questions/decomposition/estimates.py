"""The estimates of a decomposition with their intervals, as fields of its record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from plainfit.analysis.questions.decomposition.attribution import Attribution, attribute_gap
from plainfit.analysis.questions.decomposition.group_frame import get_group_indices
from plainfit.analysis.questions.decomposition.mean_errors import (
    build_mean_covariance,
    combine_dfs,
    compute_shares,
    sum_deviations,
)
from plainfit.analysis.questions.decomposition.overlap import FactorSummary
from plainfit.analysis.questions.decomposition.parts import PartModel
from plainfit.core.table import Block
from plainfit.design.grouping import Grouping
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_critical_value, select_covariance
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.results.questions.decomposition import Contribution, Decomposition
from plainfit.results.variable_effects import Interval

ROUNDING_TOLERANCE = 1e-11  # relative to the outcome's SD


def add_total(
    answer: Decomposition, frame: ModelFrame, means: np.ndarray, units: Sequence[Grouping | None]
) -> Decomposition:
    """Add the gap in the outcome's `means` alone, which needs no fit."""

    def sum_block(block: Block) -> tuple:
        groups = get_group_indices(block)
        deviations = get_outcome_values(frame.spec.formula.outcome, block) - means[groups]
        signed_deviations = (deviations * (2 * groups - 1))[None]
        return sum_deviations(units, block, compute_shares(frame, block), signed_deviations)

    candidates = [
        build_mean_covariance(sums).compute_variance(np.ones(1))
        for sums in frame.fold_blocks(sum_block)
    ]
    confidence = frame.spec.model.confidence
    total, error = _build_widest_interval(means[1] - means[0], candidates, confidence)
    return replace(answer, total=total.estimate, total_std_error=error, total_interval=total)


def add_contributions(
    answer: Decomposition,
    model: PartModel,
    sample: Block,
    means: np.ndarray,
    units: Sequence[Grouping | None],
    summaries: Mapping[str, FactorSummary],
    time_column: str | None,
) -> Decomposition:
    """`time_column` is set if the groups are intervals of it."""
    fit, parts, frame = model.fit, model.parts, model.fit.frame
    part_summaries = [
        summaries[part.variables[0]]
        if part.kind == "variable"
        else FactorSummary(is_small=any(summaries[n].is_small for n in part.variables))
        if part.kind == "product"
        else FactorSummary()
        for part in parts
    ]
    # The calendar of a period, like a balanced design, is not sampled.
    calls = frame.spec.formula.derivations
    calendar = {call.name for call in calls if call.is_calendar and call.source == time_column}
    is_fixed = np.array(
        [
            s.is_balanced or {*p.variables} <= calendar
            for p, s in zip(parts, part_summaries, strict=True)
        ]
    )
    attribution = attribute_gap(model, sample, means, units, is_fixed)
    basis = np.eye(len(parts) + 2)
    order = sorted(
        range(len(parts)),
        key=lambda index: (part_summaries[index].is_small, -abs(attribution.estimates[index])),
    )
    tolerance = ROUNDING_TOLERANCE * (
        frame.outcome.summary_statistics[answer.is_logged].sd if not frame.event else 1
    )

    def estimate_sum(indices: list[int]) -> tuple[Interval, float]:
        interval, error = _estimate_combination(fit, attribution, basis[indices].sum(axis=0))
        if max(-interval.low, interval.high) < tolerance:
            return Interval.from_values((0, 0, 0)), 0.0
        return interval, error

    contributions = []
    for index, (part, summary) in enumerate(zip(parts, part_summaries, strict=True)):
        interval, error = estimate_sum([index])
        contributions.append(
            Contribution(
                variable=(" + " if part.kind == "panel" else ":").join(part.variables),
                variables=part.variables,
                kind=part.kind,
                estimate=interval.estimate,
                std_error=error,
                ci_low=interval.low,
                ci_high=interval.high,
                rank=order.index(index),
                is_balanced=summary.is_balanced,
                is_small=summary.is_small,
                means=summary.means,
            )
        )
    cumulative = [estimate_sum(order[rank:]) for rank in range(len(parts))]
    (unexplained, unexplained_error), (total, total_error) = estimate_sum([-2]), estimate_sum([-1])
    return replace(
        answer,
        total=total.estimate,
        total_std_error=total_error,
        total_interval=total,
        explained_std_error=cumulative[0][1],
        unexplained=unexplained.estimate,
        unexplained_std_error=unexplained_error,
        unexplained_interval=unexplained,
        contributions=tuple(contributions),
        cumulative_intervals=tuple(interval for interval, _ in cumulative),
    )


def _estimate_combination(
    fit: FittedModel, attribution: Attribution, combination: np.ndarray
) -> tuple[Interval, float]:
    """Add the variances from the coefficients and from the means, which are uncorrelated."""
    gradient = combination @ attribution.gradients
    variance, df = float(combination @ attribution.adjustments) ** 2, np.inf
    if gradient.any():
        covariance = select_covariance(fit, gradient)
        variance += float(covariance.compute_standard_errors(gradient)) ** 2
        df = covariance.compute_df(gradient)
        # A robust variance of the remainder is no better determined than the groups' own.
        if combination[-2] and fit.config.errors is None and covariance.kind.startswith("HC"):
            total = np.eye(len(combination))[-1]
            df = min(df, attribution.mean_covariances[-1].compute_variance(total)[1])
    candidates = [
        (variance + other, combine_dfs(np.array([variance, other]), np.array([df, other_df])))
        for other, other_df in (
            each.compute_variance(combination) for each in attribution.mean_covariances
        )
    ]
    estimate = combination @ attribution.estimates
    return _build_widest_interval(estimate, candidates, fit.config.confidence)


def _build_widest_interval(
    estimate: float, candidates: Sequence[tuple[float, float]], confidence: float
) -> tuple[Interval, float]:
    """Return the widest interval among the (variance, df) `candidates`, and its standard error."""
    half_width, error = max(
        (compute_critical_value(confidence, df) * variance**0.5, variance**0.5)
        for variance, df in candidates
    )
    return Interval.from_values((estimate, estimate - half_width, estimate + half_width)), error
