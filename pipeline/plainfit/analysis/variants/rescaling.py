"""Variants that are linear rescalings of the `raw` fit. They need no pass over the rows."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.variants.coefficients import (
    build_coefficient_table,
    build_statistics_variant,
    build_units_map,
    rescale_statistics,
)
from plainfit.design.basis import Shifts
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.fitted_model import FittedModel
from plainfit.methods.variants import NO_RESCALING, RescaledVariant
from plainfit.results.variants import Transform, Variant


def build_rescaled_variant(name: str, units: RescaledVariant, fit: FittedModel) -> Variant:
    if units.by_column:
        return _build_column_scaled_variant(name, fit)
    target, outcome = _compute_target_shifts(units, fit), fit.design.formula.outcome
    transforms = {base.name: Transform(center=c, scale=s) for base, (c, s) in target.items()}
    center, scale, statistics = 0.0, 1.0, fit.statistics
    if units.outcome is not NO_RESCALING:
        if fit.capabilities.has_identity_link:
            center, scale = units.outcome.compute_center_and_scale(
                fit.frame.outcome.summary_statistics[outcome.log]
            )
            statistics = rescale_statistics(fit, scale)
        else:
            scale = compute_latent_sd(fit)
        transforms[outcome.name] = Transform(center=center, scale=scale)
    return replace(
        build_statistics_variant(name, fit, statistics),
        coefficients=build_coefficient_table(
            fit, fit.table_covariance, build_units_map(fit, target), center, scale
        ),
        transforms=transforms,
    )


def _compute_target_shifts(units: RescaledVariant, fit: FittedModel) -> Shifts:
    """Return each continuous variable's center and scale. Skip if they would change the model."""
    design, profiles = fit.design, fit.frame.predictors
    target = {
        base: units.predictors.compute_center_and_scale(
            profiles[base.variable].summary_statistics[base.log]
        )
        for base in design.base_factors
        if units.predictors is not NO_RESCALING
        and profiles[base.variable].is_continuous
        and not base.call
    }
    if not target and units.outcome is NO_RESCALING:
        raise VariantSkipped(SkipReason.NO_CONTINUOUS_PREDICTOR())
    if not design.formula.intercept and (units.predictors.center or units.outcome.center):
        raise VariantSkipped(SkipReason.SHIFT_WITHOUT_INTERCEPT())
    if units.predictors.center and (
        unshiftable := [b.name for b in target if not design.can_shift(b)]
    ):
        raise VariantSkipped(SkipReason.MISSING_LOWER_ORDER_TERM(name=unshiftable[0]))
    return target


def _build_column_scaled_variant(name: str, fit: FittedModel) -> Variant:
    frame, outcome = fit.frame, fit.design.formula.outcome
    latent_variance = frame.family.latent_variance
    scale = (
        float(np.sqrt(latent_variance))
        if latent_variance
        else frame.outcome.summary_statistics[outcome.log].sd
    )
    sds, first_slope = compute_column_sds(fit), int(fit.design.formula.intercept)
    rows = build_coefficient_table(
        fit, fit.table_covariance, build_units_map(fit, {}) * sds[:, None], scale=scale
    )
    scales = {
        **dict(zip(fit.design.names[first_slope:], sds[first_slope:], strict=True)),
        outcome.name: scale,
    }
    return replace(
        build_statistics_variant(name, fit, fit.statistics),
        coefficients=rows[first_slope:],
        transforms={n: Transform(center=0.0, scale=float(sd)) for n, sd in scales.items()},
    )


def compute_centered_factor(fit: FittedModel) -> np.ndarray:
    """Return a factor of the cross-product of the mean-centered columns, in raw units."""
    return fit.cross_products.centered_columns @ fit.design.raw_column_transform


def compute_column_sds(fit: FittedModel) -> np.ndarray:
    return np.linalg.norm(compute_centered_factor(fit), axis=0) / np.sqrt(fit.frame.case_count - 1)


def compute_latent_sd(fit: FittedModel) -> float:
    centered_predictor = fit.cross_products.centered_columns @ fit.coefficients[0]
    error_variance = fit.frame.family.latent_variance or 0
    return float(
        np.sqrt(
            centered_predictor @ centered_predictor / (fit.frame.case_count - 1) + error_variance
        )
    )
