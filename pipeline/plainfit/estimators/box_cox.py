"""Estimates the power of the Box-Cox transform by profile likelihood, in one pass per step."""

from dataclasses import replace

import numpy as np
import scipy

from plainfit.core.table import Block
from plainfit.core.terms import BoxCox, Formula
from plainfit.design.design_builder import build_design_matrices
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import WEIGHT, ModelFrame
from plainfit.design.transforms.box_cox import apply_box_cox, attach_residuals
from plainfit.estimators.solvers.qr_factorization import ColumnSet, factorize_columns, solve_design

POWER_TOLERANCE = 1e-6


def transform_outcome(frame: ModelFrame, formula: Formula) -> Formula:
    """Return `formula`, which must have an intercept, with a Box-Cox outcome."""
    (design,) = build_design_matrices([formula], frame)
    factorization = factorize_columns(ColumnSet.from_designs(frame, [design]))
    factor, name = solve_design(factorization, design).covariance_factor, formula.outcome.variable
    log_total = frame.fold_blocks(lambda b: (np.log(b[name]) * get_frequencies(b)).sum())
    geometric_mean = float(np.exp(log_total / frame.case_count))
    # Rounded, so that a shared calculator does not reveal the maximum.
    ceiling = float(f"{2 * frame.outcome.summary_statistics[False].high:.0e}")

    def build_transform(power: float) -> BoxCox:
        # The limit at zero is the log, which a tiny power equals within the tolerance.
        power = power if abs(power) > POWER_TOLERANCE else POWER_TOLERANCE
        return BoxCox(float(power), geometric_mean, ceiling)

    def regress_outcome(power: float) -> tuple[float, np.ndarray]:
        """Return the RSS and the coefficients. The Jacobian is 1, so the least RSS is best."""
        transform = build_transform(power)

        def sum_block(block: Block) -> tuple[float, np.ndarray]:
            y = apply_box_cox(block[name], transform)
            weighted = y * block[WEIGHT]
            return y @ weighted, design.build_matrix(block).multiply_transposed(weighted)

        squares, products = frame.fold_blocks(sum_block, len(design.columns))
        projection = products @ factor
        return squares - projection @ projection, factor @ projection

    limit = BoxCox.MAX_POWER
    power = scipy.optimize.minimize_scalar(
        lambda power: regress_outcome(power)[0],
        bounds=(-limit, limit),
        options={"xatol": POWER_TOLERANCE},
    ).x
    power = np.sign(power) * limit if limit - abs(power) < 10 * POWER_TOLERANCE else power
    transform, rows = build_transform(power), frame.subsample
    fitted = design.build_matrix(rows).multiply(regress_outcome(power)[1])
    residuals = apply_box_cox(rows[name], transform) - fitted
    outcome = replace(formula.outcome, box_cox=attach_residuals(transform, residuals, rows[WEIGHT]))
    return replace(formula, outcome=outcome)
