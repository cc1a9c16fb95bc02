"""Compares shapes on the outcome's original scale, and selects the one for the summary."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.design.grouping import Grouping
from plainfit.estimators.cross_validation import compare_dependent_fits
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_half_width
from plainfit.estimators.variant_fits import VariantFits
from plainfit.methods.variants import RAW
from plainfit.results.models import ShapeComparison, ShapeScore
from plainfit.results.variable_effects import Contrast, VariableEffect

EstimatorsByShape = Mapping[str, list[ContrastEstimator]]
EffectsByShape = Mapping[str, tuple[VariableEffect, ...]]


def compare_shapes(fits: VariantFits, units: Grouping | None) -> ShapeComparison | None:
    """`units` are the independent groups, if the rows are not independent."""
    # Firth's penalized likelihood is not comparable with the other fits' likelihoods.
    raw = fits.by_name[RAW]
    shapes = {
        n: f
        for n, f in fits.by_name.items()
        if not f.has_fixed_effects and f.separation_directions is None
    }
    if raw.separation_directions is not None or len(shapes) < 2:
        return None
    paired = (
        compare_dependent_fits(shapes, units)
        if fits.paired_errors and units
        else fits.paired_errors
    )
    inflation = 1.0 if paired else _estimate_inflation(shapes, units)
    scores = (
        paired.scores
        if paired
        else {n: _compute_qaic(f, raw, inflation) for n, f in shapes.items()}
    )
    best = min(scores, key=scores.__getitem__)
    if raw.is_exact or (
        paired and scores[RAW] <= 1e-9 * raw.frame.outcome.summary_statistics[False].sd
    ):
        return None
    shape_scores = []
    for name, score in scores.items():
        deficit, error = score - scores[best], None
        is_tied = deficit <= thresholds.AIC_TIE
        if paired:
            deficit /= score
            error = float(paired.compute_difference_std_error(name, best) / score)
            is_tied = deficit <= error
        box_cox = shapes[name].design.formula.outcome.box_cox
        shape_scores.append(
            ShapeScore(
                name=name,
                score=float(score),
                excess_loss=float(deficit),
                std_error=error,
                tied=bool(is_tied),
                contrasts={},
                outcome_power=box_cox.power if box_cox else None,
            )
        )
    min_gain = thresholds.SHAPE_GAIN if paired else _compute_min_deviance_gain(raw) / inflation
    is_clearly_better = bool(
        _is_significantly_worse(shape_scores[0]) and shape_scores[0].excess_loss > min_gain
    )
    return ShapeComparison(
        scores=tuple(shape_scores), best=best, clearly_better=is_clearly_better, inflation=inflation
    )


def _estimate_inflation(shapes: Mapping[str, FittedModel], units: Grouping | None) -> float:
    """The largest ratio of a slope's robust variance to its classical one, where those differ."""
    raw = shapes[RAW]
    is_overdispersed = raw.statistics.get("dispersion", 1) > thresholds.DISPERSION
    is_quasi = raw.capabilities.has_quasi_likelihood
    if not (is_quasi or units or is_overdispersed or raw.config.weights):
        return 1.0
    ratios = [raw.dispersion if raw.error_process else raw.statistics.get("dispersion", 1.0)]
    # An estimated dispersion has units, so 1 is no lower bound for it.
    ratios += [] if is_quasi else [1.0]
    for fit in shapes.values():
        continuous_names = [
            n for n, profile in fit.frame.predictors.items() if profile.is_continuous
        ]
        parameter_indices = fit.get_parameter_indices(
            [i for name in continuous_names for i in fit.design.columns_by_variable[name]]
        )
        for contrast in np.eye(len(fit.parameters))[parameter_indices]:
            robust = max(
                compute_half_width(covariance, contrast, 0.95) for covariance in fit.covariances
            )
            classical = compute_half_width(fit.classical_covariance, contrast, 0.95)
            ratios.append((robust / classical) ** 2 * fit.dispersion)
    return float(max(ratios))


def _get_lack_of_fit(fit: FittedModel) -> float:
    if fit.capabilities.has_quasi_likelihood:
        return fit.statistics["deviance"]
    return -2 * fit.statistics["log_likelihood"]


def _compute_qaic(fit: FittedModel, raw: FittedModel, inflation: float) -> float:
    """A filtered fit has no likelihood, so its one-step-ahead Pearson χ² replaces the deviance."""
    deviance = _get_lack_of_fit(fit)
    penalty = 2 * (fit.frame.case_count - fit.statistics["df_residual"])
    if fit.error_process:
        rows, raw_rows = (candidate.evaluate_block(raw.frame.subsample) for candidate in (fit, raw))
        gradient, raw_gradient = (
            raw.frame.family.link.compute_gradient(r.linear_predictor)[0] for r in (rows, raw_rows)
        )
        squares = (rows.working_residuals * gradient / raw_gradient) ** 2
        deviance = squares @ raw_rows.working_weights * raw.frame.case_count / len(squares)
    return float(penalty + deviance / inflation)


def _compute_min_deviance_gain(fit: FittedModel) -> float:
    statistics, (residual_share, explained_share) = fit.statistics, thresholds.SHAPE_DEVIANCE_GAIN
    share = max(statistics["pseudo_r_squared"], 0)
    explained = _get_lack_of_fit(fit) * share / (1 - share or 1)
    return float(min(residual_share * statistics["deviance"], explained_share * explained))


def _is_significantly_worse(score: ShapeScore) -> bool:
    if score.std_error is None:
        return score.excess_loss > thresholds.SHAPE_AIC
    return score.excess_loss > thresholds.SHAPE_CRITICAL_Z * score.std_error


def add_shape_contrasts(
    shapes: ShapeComparison,
    estimators: EstimatorsByShape,
    effects: EffectsByShape,
    reported_effects: Mapping[str, VariableEffect],
) -> ShapeComparison:
    """Estimate each reported contrast under every shape. It is unclear if its effect there is."""

    def estimate_contrasts(shape: str) -> Iterator[tuple[str, Contrast]]:
        for effect, raw_effect in zip(effects[shape], effects[RAW], strict=True):
            reported = reported_effects[effect.variable]
            # A fit with fixed effects is not among the shapes, and may omit the variable.
            source = reported if reported.step else raw_effect
            if source.step and raw_effect.step:
                contrast = _repeat_contrast(estimators[shape], source, source.main_contrast)
                verdict = contrast.verdict if effect.clear else "unclear"
                yield effect.variable, replace(contrast, verdict=verdict)

    scores = (replace(s, contrasts=dict(estimate_contrasts(s.name))) for s in shapes.scores)
    return replace(shapes, scores=tuple(scores))


def _repeat_contrast(
    estimators: list[ContrastEstimator], effect: VariableEffect, contrast: Contrast
) -> Contrast:
    """Estimate `contrast`, which belongs to `effect` in another fit, with `estimators`."""
    estimator = next(each for each in estimators if each.outcome_levels == effect.outcome_levels)
    condition = () if contrast.given is None else ((effect.moderator or "", contrast.given),)
    return estimator.estimate_contrast(effect.variable, contrast.start, contrast.end, condition)


def is_best_shape_needed(
    shapes: ShapeComparison, estimators: EstimatorsByShape, effects: EffectsByShape
) -> bool:
    """Whether the best shape changes a finding of `raw`, and so replaces it in the summary.

    A turning point or a sign reversal needs only a significant gain. A verdict near the
    significance level changes under any change of shape, so a changed verdict alone needs a large
    gain.
    """
    raw_score = shapes.scores[0]
    if not _is_significantly_worse(raw_score):
        return False
    is_decisive = shapes.clearly_better and (
        raw_score.std_error is None or raw_score.excess_loss > thresholds.SHAPE_DECISIVE_GAIN
    )
    return any(
        _is_direction_changed(raw_effect, best_effect)
        or (is_decisive and _is_verdict_changed(raw_effect, best_effect, estimators[shapes.best]))
        for raw_effect, best_effect in zip(effects[RAW], effects[shapes.best], strict=True)
        if raw_effect.step and best_effect.step
    )


def _is_verdict_changed(
    raw_effect: VariableEffect, best_effect: VariableEffect, estimators: list[ContrastEstimator]
) -> bool:
    """Whether `best_effect` shows a finding that `raw_effect` lacks, or refutes its finding.

    An estimate that is merely less precise is not a refutation.
    """
    assert raw_effect.step
    if not raw_effect.clear:
        return best_effect.passes_holm_correction and not best_effect.small
    best_step = _repeat_contrast(estimators, raw_effect, raw_effect.step)
    is_precise = best_step.std_error <= thresholds.SHAPE_PRECISION * raw_effect.step.std_error
    interval, estimate = best_step.difference, raw_effect.step.difference.estimate
    is_refuted = (
        is_precise and not best_effect.clear and not interval.low <= estimate <= interval.high
    )
    return is_refuted and raw_effect.passes_holm_correction and not raw_effect.small


def _is_direction_changed(raw_effect: VariableEffect, best_effect: VariableEffect) -> bool:
    assert raw_effect.span and best_effect.span
    if (
        not best_effect.passes_holm_correction
        or best_effect.small
        or raw_effect.outcome_levels != best_effect.outcome_levels
    ):
        return False
    if best_effect.has_several_turns:
        return not raw_effect.has_several_turns
    if best_effect.has_clear_turning_point:
        return not raw_effect.has_clear_turning_point
    raw_endpoints, best_endpoints = (
        (span.start, span.end) for span in (raw_effect.span, best_effect.span)
    )
    if raw_endpoints == best_endpoints[::-1]:
        return raw_effect.span.direction * best_effect.span.direction > 0
    return (
        raw_endpoints == best_endpoints
        and raw_effect.span.direction * best_effect.span.direction < 0
    )
