"""The information matrix of a block of rows."""

import numpy as np

from plainfit.design.block_matrix import BlockMatrix


def assemble_information(
    matrix: BlockMatrix,
    information: dict[tuple[int, int], np.ndarray],
    linear_predictor_count: int,
    auxiliary_count: int,
) -> np.ndarray:
    """Sum weighted per-row `information` into a matrix: coefficients, then auxiliary parameters."""
    column_count, end = matrix.column_count, linear_predictor_count * matrix.column_count
    slices = [slice(start, start + column_count) for start in range(0, end, column_count)]
    slices += [slice(i, i + 1) for i in range(end, end + auxiliary_count)]
    total = np.zeros((end + auxiliary_count,) * 2)
    for pair, values in information.items():
        a, b = sorted(pair)
        if b < linear_predictor_count:
            submatrix = matrix.compute_gram(values)
        elif a < linear_predictor_count:
            submatrix = matrix.multiply_transposed(values)[:, None]
        else:
            submatrix = values.sum(keepdims=True)
        total[slices[a], slices[b]], total[slices[b], slices[a]] = submatrix, submatrix.T
    return total
