"""The two sides of a model's equation on a block of rows."""

import numpy as np

from plainfit.core.table import Block
from plainfit.core.terms import Factor
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.model_frame import OFFSET
from plainfit.design.transforms.box_cox import apply_box_cox, build_mean_link
from plainfit.methods import links


def get_outcome_values(outcome: Factor, block: Block, dtype: type = np.float64) -> np.ndarray:
    return transform_outcome_values(outcome, np.asarray(block[outcome.variable], dtype))


def transform_outcome_values(outcome: Factor, values: np.ndarray) -> np.ndarray:
    if outcome.box_cox:
        return apply_box_cox(values, outcome.box_cox)
    return np.log(values) if outcome.log else values


def get_mean_link(outcome: Factor, family_link: links.Link) -> links.Link:
    """Return the link to the outcome's original scale. A log also needs the fit's `smearing`."""
    if outcome.box_cox:
        return build_mean_link(outcome.box_cox)
    return links.LOG if outcome.log else family_link


def compute_linear_predictor(
    coefficients: np.ndarray, matrix: BlockMatrix, block: Block
) -> np.ndarray:
    linear_predictor = matrix.multiply(coefficients)
    return linear_predictor + block[OFFSET] if OFFSET in block.columns else linear_predictor
