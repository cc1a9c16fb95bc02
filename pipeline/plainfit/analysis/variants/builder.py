"""The record of each variant that a model reports."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.analysis.diagnostics.residual_tests import estimate_noise_scale, is_heteroskedastic
from plainfit.analysis.variants.coefficients import build_fitted_variant
from plainfit.analysis.variants.first_difference import build_first_difference_variant
from plainfit.analysis.variants.huber import build_huber_variant
from plainfit.analysis.variants.lasso import build_lasso_variant
from plainfit.analysis.variants.rescaling import build_rescaled_variant
from plainfit.analysis.variants.shrinkage import build_shrinkage_variant
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import (
    VariantSkipped,
    list_loggable_predictors,
    list_untransformed_predictors,
)
from plainfit.estimators.cross_validation import predict_held_out
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.variant_fits import list_requested_variants
from plainfit.methods.variants import (
    HUBER,
    RAW,
    VARIANTS,
    DifferencedVariant,
    LassoVariant,
    RescaledVariant,
    RobustVariant,
    Shape,
    ShrinkageVariant,
    get_time_adjusted_name,
)
from plainfit.results.models import Check
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variants import StoredFit, Variant

EffectsByVariant = Mapping[str, tuple[VariableEffect, ...]]


def build_variants(
    structure: StructuredFits,
    effects: EffectsByVariant,
    narrated_shapes: Collection[str],
    checks: Collection[Check],
) -> tuple[Variant, ...]:
    """Return the variants that the config or a check requests, then any time-adjusted fit."""
    frame = structure.specified.base.frame
    names = list_requested_variants(frame)
    influential = next((c for c in checks if c.code == "influential" and c.raised), None)
    if influential and HUBER not in names and VARIANTS[HUBER].can_apply_to(frame.family):
        names.append(HUBER)
    variants = [_build_variant(name, structure, effects, influential) for name in names]
    if structure.errors.is_time_adjusted:
        for name, fit in structure.narrated.by_name.items():
            if name in narrated_shapes:
                variants.append(_build_time_adjusted_variant(name, fit, effects[name]))
    return tuple(variants)


def _build_variant(
    name: str, structure: StructuredFits, effects: EffectsByVariant, influential: Check | None
) -> Variant:
    fits, method = structure.specified, VARIANTS[name]
    raw = fits.by_name[RAW]
    frame = raw.frame
    try:
        if fit := fits.by_name.get(name):
            logs_predictors = isinstance(method, Shape) and method.log_predictors
            unchanged = [
                n
                for n in list_untransformed_predictors(frame)
                if logs_predictors and n not in list_loggable_predictors(frame)
            ]
            variant = build_fitted_variant(name, fit)
            stored = variant.stored and _add_noise_model(variant.stored, fit, structure)
            return replace(
                variant, stored=stored, variable_effects=effects[name], unchanged=tuple(unchanged)
            )
        match method if method.can_apply_to(frame.family) else None:
            case RescaledVariant() as rescaling:
                return build_rescaled_variant(name, rescaling, raw)
            case ShrinkageVariant() as shrinkage:
                return build_shrinkage_variant(name, shrinkage, raw)
            case RobustVariant():
                return build_huber_variant(name, structure, influential)
            case DifferencedVariant():
                return build_first_difference_variant(name, structure)
            case LassoVariant():
                return build_lasso_variant(name, structure)
        raise VariantSkipped(
            fits.skipped.get(name, SkipReason.UNSUPPORTED_FAMILY(family=frame.family.title.lower()))
        )
    except VariantSkipped as skip:
        return Variant(name=name, status="skipped", reason=str(skip.reason))


def _add_noise_model(stored: StoredFit, fit: FittedModel, structure: StructuredFits) -> StoredFit:
    """Add the variance terms that prediction intervals need under non-classical errors."""
    if (
        not fit.capabilities.has_residual_variance
        or fit.is_exact
        or structure.errors.kind == "classical"
    ):
        return stored
    rows = fit.evaluate_block(fit.frame.subsample)
    if not fit.config.weights and is_heteroskedastic(rows):
        stored = replace(stored, noise_scale=estimate_noise_scale(rows))
    if (folds := structure.split_folds(fit)) and fit.table_covariance:
        squared_errors = (rows.y - predict_held_out(rows, folds)[0]) ** 2
        # The prediction interval already includes the variance of the mean.
        modelled_variance = (
            fit.dispersion + fit.table_covariance.compute_standard_errors(rows.x.T) ** 2
        )
        excess = np.average(
            squared_errors - modelled_variance, weights=rows.weights * folds.is_tested
        )
        stored = replace(stored, unseen_variance=max(float(excess), 0.0))
    return stored


def _build_time_adjusted_variant(
    source_name: str, fit: FittedModel, effects: tuple[VariableEffect, ...]
) -> Variant:
    """The variant has no stored fit or statistics: its likelihood is not comparable to others."""
    fitted = build_fitted_variant(source_name, fit)
    return Variant(
        name=get_time_adjusted_name(source_name),
        coefficients=fitted.coefficients,
        fit={key: value for key, value in fitted.fit.items() if key == "lambda"},
        settings=fit.error_coefficients,
        variable_effects=effects,
    )
