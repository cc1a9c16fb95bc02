"""A variable's unadjusted contrast, and the covariate that reverses its sign.

Every family uses least squares on the QR factor: with one predictor, the slope has the same sign as
the family's estimate, and a contrast between groups is the difference of their means.
"""

from dataclasses import replace

import numpy as np

from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.design.design_matrix import list_interacting_variables
from plainfit.estimators.cross_products import Regression
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_critical_value, compute_half_width
from plainfit.methods import links
from plainfit.results.variable_effects import Contrast, Interval, SignFlip, VariableEffect


def list_main_columns(fit: FittedModel, name: str) -> list[int]:
    """Return the indices of the non-aliased, non-interaction columns of variable `name`."""
    design = fit.design
    return [
        i
        for i in design.columns_by_variable[name]
        if len(design.columns[i]) == 1 and i not in fit.aliases
    ]


def add_unadjusted_contrast(effect: VariableEffect, estimator: ContrastEstimator) -> VariableEffect:
    fit, name = estimator.fit, effect.variable
    step = effect.step
    others = [other for other in sorted(fit.design.columns_by_variable) if other != name]
    # The QR factor is of the unfiltered rows, so it gives no valid interval for a serial fit.
    if (
        not (others and fit.capabilities.predicts_mean)
        or effect.local_steps
        or list_interacting_variables(fit.design, name)
        or step is None
        or fit.error_process
    ):
        return effect
    columns = list_main_columns(fit, name)
    view_index = estimator.view.levels[0] if fit.linear_predictor_count > 1 else 0
    solution = fit.cross_products.regress_on_columns(columns, view_index)

    def build_contrast_vectors(adjusted: Contrast) -> tuple[np.ndarray, np.ndarray]:
        before, after = estimator.predict_endpoints(name, adjusted.start, adjusted.end)
        return np.r_[1, before.column_means[columns]], np.r_[
            0, (after - before).column_means[columns]
        ]

    effect = replace(
        effect,
        unadjusted=_estimate_unadjusted_contrast(
            estimator, name, solution, step, *build_contrast_vectors(step)
        ),
    )
    for adjusted in (step, *effect.levels) if effect.clear else ():
        base, change = build_contrast_vectors(adjusted)
        unadjusted = _estimate_unadjusted_contrast(
            estimator, name, solution, adjusted, base, change
        )
        if unadjusted.direction * adjusted.direction < 0:
            signed_changes = {
                other: adjusted.direction
                * (
                    fit.cross_products.regress_on_columns(
                        columns + list_main_columns(fit, other), view_index
                    ).coefficients[: len(change)]
                    @ change
                )
                for other in others
            }
            confounder = max(signed_changes, key=signed_changes.__getitem__)
            return replace(
                effect,
                sign_flip=SignFlip(
                    unadjusted=unadjusted,
                    adjusted=adjusted,
                    confounder=confounder if signed_changes[confounder] > 0 else None,
                ),
            )
    return effect


def _estimate_unadjusted_contrast(
    estimator: ContrastEstimator,
    name: str,
    solution: Regression,
    adjusted: Contrast,
    base: np.ndarray,
    change: np.ndarray,
) -> Contrast:
    fit = estimator.fit
    df = (
        fit.df_residual
        + len(fit.get_parameter_indices(list(range(fit.column_count))))
        // fit.linear_predictor_count
        - solution.rank
    )
    before = float(base @ solution.coefficients) + fit.cross_products.outcome_center
    estimate = float(change @ solution.coefficients)
    error = float(
        np.linalg.norm(change @ solution.covariance_factor) * np.sqrt(solution.rss / max(df, 1))
    )
    # Dependence widens this interval by the same ratio as the adjusted interval.
    before_margin, after_margin = estimator.predict_endpoints(name, adjusted.start, adjusted.end)
    gradient = (after_margin - before_margin).gradient
    half_widths = [
        compute_half_width(covariance, gradient, estimator.confidence)
        for covariance in (fit.classical_covariance, *fit.covariances)
    ]
    error *= max(half_widths) / (half_widths[0] or 1)
    interval = estimate + compute_critical_value(
        estimator.confidence, max(df, 1)
    ) * error * np.array([0, -1, 1])
    ratios = None
    if fit.design.formula.outcome.box_cox:
        means = estimator.link.compute_mean(before + np.r_[0, interval][None])
        before, interval = float(means[0]), means[1:] - means[0]
    if estimator.scale == "percent":
        before, ratios = float(links.exp(np.array(before))), links.exp(interval)
        interval = before * (ratios - 1)
    elif estimator.scale == "rate" and before > 0:
        ratios = 1 + interval / before
    return Contrast(
        start=adjusted.start,
        end=adjusted.end,
        before=before,
        after=before + float(interval[0]),
        difference=Interval.from_values(interval),
        ratio=None if ratios is None else Interval.from_values(ratios),
        verdict="clear" if interval[1] * interval[2] > 0 else "unclear",
    )
