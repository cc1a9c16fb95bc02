"""Selects the shapes to add to a default run when its own shapes leave curvature unresolved."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.design.transforms.shapes import list_spline_predictors
from plainfit.estimators.variant_fits import VariantFits, list_requested_variants
from plainfit.methods.diagnostics import import_diagnostic
from plainfit.methods.variants import SPLINE, VARIANTS
from plainfit.results.models import Check

NONLINEAR = "nonlinear"


def is_spline_needed(
    context: DiagnosticContext, checks: Sequence[Check], fits: VariantFits
) -> bool:
    """Whether `nonlinear` is raised, and either no shape is better or the best is curved too."""
    check = next((each for each in checks if each.code == NONLINEAR and each.raised), None)
    frame = context.frame
    if (
        check is None
        or frame.spec.model.variants
        or SPLINE in list_requested_variants(frame)
        or not VARIANTS[SPLINE].can_apply_to(frame.family)
        or not set(list_spline_predictors(frame)) - {context.trend}
    ):
        return False
    if check.shape is None:
        return True
    remaining = _check_curvature(context, fits, check.shape)
    return bool(remaining and remaining.raised)


def keep_curvature_caution(context: DiagnosticContext, check: Check, fits: VariantFits) -> Check:
    """Replace a `nonlinear` check that names the spline, if that leaves a large curve too."""
    if check.code != NONLINEAR or check.shape != SPLINE:
        return check
    remaining = _check_curvature(context, fits, SPLINE)
    return remaining if remaining and remaining.caution else check


def _check_curvature(context: DiagnosticContext, fits: VariantFits, shape: str) -> Check | None:
    rows = fits.by_name[shape].evaluate_block(context.frame.subsample)
    context = replace(context, headline=shape, rows=rows, shapes=None)
    return import_diagnostic(NONLINEAR).run_check(context) if context.has_residuals else None
