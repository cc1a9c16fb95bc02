"""The `huber` variant, and whether the row that `influential` names still moves it."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.analysis.variants.coefficients import (
    build_coefficient_table,
    build_statistics_variant,
    build_stored_fit,
    build_units_map,
)
from plainfit.design.frequencies import convert_to_single_cases
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.fitted_model import ClosedFormFit, FittedModel
from plainfit.estimators.variant_fits import list_requested_variants
from plainfit.methods.variants import RAW
from plainfit.results.models import Check
from plainfit.results.variants import Variant

# The limit on rows × coefficients², the cost of one iteration, if the config omits the variant.
MAX_AUTOMATIC_OPERATIONS = 5e8
MAX_REMAINING_INFLUENCE = 1.0  # in standard errors


def build_huber_variant(name: str, structure: StructuredFits, influential: Check | None) -> Variant:
    """`influential` is that check, if it is raised."""
    raw = structure.specified.by_name[RAW]
    operation_count = raw.frame.column_statistics.usable_row_count * raw.column_count**2
    is_automatic = name not in list_requested_variants(raw.frame)
    if is_automatic and operation_count > MAX_AUTOMATIC_OPERATIONS:
        raise VariantSkipped(SkipReason.TOO_LARGE_UNLESS_REQUESTED())
    if raw.is_exact:
        raise VariantSkipped(SkipReason.HUBER_ZERO_SCALE())
    assert isinstance(raw, ClosedFormFit)
    fit = raw.refit_robustly(structure.table_plan.table)
    return replace(
        build_statistics_variant(name, fit, fit.statistics),
        coefficients=build_coefficient_table(fit, fit.table_covariance, build_units_map(fit, {})),
        has_influential_row=influential is not None and _is_influenced_by_row(fit, influential),
        # The robust dispersion understates a new case's error, so would flag too many as unusual.
        stored=replace(build_stored_fit(fit, None), noise_variance=float(raw.dispersion)),
    )


def _is_influenced_by_row(fit: FittedModel, check: Check) -> bool:
    """Huber's weights bound a residual, but not the leverage of an extreme predictor value."""
    row_number = check.figures["row"]
    block = fit.frame.collect_rows(lambda block: block.rows == row_number)
    rows = fit.evaluate_block(convert_to_single_cases(block))
    contrasts = np.eye(fit.column_count)[fit.slope_indices]
    errors = fit.classical_covariance.compute_standard_errors(contrasts)
    dfbetas = np.abs(contrasts @ rows.dfbeta[:, 0]) / errors
    return bool(rows.leverage_inflation[0] == 0 or dfbetas.max() > MAX_REMAINING_INFLUENCE)
