"""Sums of a fit's predictions before and after a scenario's edits, and their gradient."""

from dataclasses import dataclass

import numpy as np

from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import OFFSET, WEIGHT
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.linear_predictor import (
    compute_linear_predictor,
    get_mean_link,
    get_outcome_values,
)

DIFFERENCE_STEP = 1e-5  # of a central difference, on the scale of the linear predictor


@dataclass(frozen=True)
class DesignRows:
    """With fixed effects, `matrix` is demeaned and `linear_predictor` has each group's level."""

    block: Block
    matrix: BlockMatrix
    linear_predictor: np.ndarray


def build_design_rows(fit: FittedModel, block: Block) -> DesignRows:
    if not fit.has_fixed_effects:
        matrix = fit.design.build_matrix(block)
        return DesignRows(block, matrix, compute_linear_predictor(fit.coefficients, matrix, block))
    rows = fit.evaluate_block(block)
    group_levels = get_outcome_values(fit.design.formula.outcome, block) - rows.y
    return DesignRows(block, BlockMatrix.from_dense(rows.x), rows.linear_predictor + group_levels)


def edit_design_rows(
    fit: FittedModel, before: DesignRows, values: dict[str, np.ndarray]
) -> DesignRows:
    """Return `before` with the predictors in `values` replaced. Each group keeps its level."""
    if (exposure := fit.config.exposure) in values:
        values = values | {OFFSET: np.log(values[exposure])}
    block = Block(before.block.rows, {**before.block.columns, **values})
    if not fit.has_fixed_effects:
        return build_design_rows(fit, block)
    new, old = (fit.design.build_matrix(rows).to_dense() for rows in (block, before.block))
    return DesignRows(
        block,
        BlockMatrix.from_dense(before.matrix.dense + (new - old)),
        before.linear_predictor + fit.coefficients @ (new - old),
    )


def sum_predictions(fit: FittedModel, levels: tuple[int, ...], rows: DesignRows) -> np.ndarray:
    """Return the weighted sum of the predictions, followed by its gradient in the parameters."""
    weights, count = rows.block[WEIGHT], fit.linear_predictor_count
    predictions, derivatives = _predict_with_derivatives(fit, levels, rows.linear_predictor)
    column_gradient = rows.matrix.multiply_transposed(derivatives[:count] * weights)
    auxiliary_gradient = np.zeros(len(fit.auxiliary_parameters))
    auxiliary_gradient[: len(derivatives) - count] = derivatives[count:] @ weights
    return np.concatenate([[predictions @ weights], column_gradient.ravel(), auxiliary_gradient])


def _predict_with_derivatives(
    fit: FittedModel, levels: tuple[int, ...], linear_predictor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives are in the linear predictors, then in any relevant auxiliary parameters."""
    family, level_weights = fit.frame.family, fit.frame.level_weights
    for view in family.build_outcome_views(level_weights):
        if view.levels == levels:
            link = get_mean_link(fit.design.formula.outcome, view.link)
            return (
                link.compute_mean(linear_predictor) * fit.smearing,
                link.compute_gradient(linear_predictor) * fit.smearing,
            )

    def predict_shifted(shift: np.ndarray) -> np.ndarray:
        count = len(linear_predictor)
        probabilities = family.compute_predictions(
            linear_predictor + shift[:count, None],
            fit.auxiliary_parameters + shift[count:],
            level_weights,
        )
        return probabilities[list(levels)].sum(axis=0)

    shifts = DIFFERENCE_STEP * np.eye(len(linear_predictor) + len(fit.auxiliary_parameters))
    differences = np.array([predict_shifted(shift) - predict_shifted(-shift) for shift in shifts])
    return predict_shifted(0 * shifts[0]), differences / (2 * DIFFERENCE_STEP)
