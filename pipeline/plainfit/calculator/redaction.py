"""Rewrites a stored fit so that it holds only what the permitted predictions determine.

The result has no coefficient or covariance of a small group, even where that group is the
reference, and no exact mean or standard deviation of a predictor.
"""

from dataclasses import replace
from math import floor, log10

import numpy as np

from plainfit.core.table import Block
from plainfit.design.basis import Basis
from plainfit.estimators.stored_model import StoredModel
from plainfit.results.variants import FactorScaling, StoredFit

# Relative to the size of a column or a constraint.
DEPENDENCE_TOLERANCE = 1e-9


def redact_fit(fit: StoredModel, probes: Block, shifted_probes: Block) -> StoredFit:
    """Return `fit.record` on those columns that are independent over `probes`.

    `probes` must span the permitted inputs. `shifted_probes` are the same rows as the new fit
    will receive them, with trends that count from another origin.
    """
    record = fit.record
    scalings = tuple(
        _round_scaling(scaling, shifted_probes[name][0] - probes[name][0])
        for scaling in record.scalings
        for name in [scaling.factor.variable]
    )
    shifts = {scaling.factor: (scaling.center, scaling.scale) for scaling in scalings}
    basis = Basis(fit.basis.levels, shifts, fit.basis.states)
    candidates = basis.build_matrix(record.columns, shifted_probes.columns, len(probes)).to_dense()
    kept = _find_independent_rows(candidates)
    # On permitted inputs, the fit's columns equal `mapping` times the kept columns.
    mapping = np.linalg.lstsq(candidates[kept].T, fit.build_columns(probes).T)[0].T
    mapping[np.abs(mapping) < 1e-12] = 0
    aliases = [
        weights / np.abs(weights).max()
        for alias in record.aliases
        if np.abs(weights := alias @ mapping).max() > DEPENDENCE_TOLERANCE * np.abs(alias).max()
    ]
    if aliases:
        # An inestimable prediction is arbitrary, and can depend on a small group. Project it out.
        mapping -= mapping @ np.linalg.pinv(aliases, DEPENDENCE_TOLERANCE) @ aliases
    coefficients = (fit.coefficients @ mapping).ravel().tolist()
    covariance = None
    if record.covariance and len(fit.coefficients) == 1:
        matrix = (mapping.T @ fit.covariance @ mapping).tolist()
        covariance = tuple(tuple(row[: index + 1]) for index, row in enumerate(matrix))
    noise_scale = record.noise_scale
    if noise_scale:
        constant, *slopes = noise_scale.coefficients
        noise_scale = replace(noise_scale, coefficients=(constant, *(slopes @ mapping).tolist()))
    return replace(
        record,
        columns=tuple(record.columns[index] for index in kept),
        scalings=scalings,
        parameters=(*coefficients, *record.parameters[fit.coefficients.size :]),
        covariance=covariance,
        aliases=tuple(tuple(weights.tolist()) for weights in aliases),
        noise_scale=noise_scale,
    )


def count_fitted_numbers(record: StoredFit, with_intervals: bool) -> int:
    """Return how many numbers that were estimated from the rows a calculator would hold."""
    width = len(record.columns)
    count = len(record.parameters) + record.outcome.log + width * len(record.aliases)
    if box_cox := record.outcome.box_cox:
        count += 3 + 2 * len(box_cox.residuals)
    if with_intervals:
        count += width * (width + 1) // 2 + 1 + (width + 2 if record.noise_scale else 0)
    return count


def _round_scaling(scaling: FactorScaling, offset: float) -> FactorScaling:
    """A center of zero stays, since another would change the column space."""
    exponent = floor(log10(scaling.scale))
    center = round(float(scaling.center + offset), -exponent) if scaling.center else 0.0
    return replace(scaling, center=center, scale=10.0**exponent)


def _find_independent_rows(matrix: np.ndarray) -> list[int]:
    """Return the indices of the rows that are not linear combinations of earlier rows."""
    indices: list[int] = []
    orthonormal = np.empty_like(matrix)
    for index, row in enumerate(matrix):
        previous, residual = orthonormal[: len(indices)], row
        for _ in range(2):  # the second pass removes the rounding error of the first
            residual = residual - (previous @ residual) @ previous
        if (norm := np.linalg.norm(residual)) > DEPENDENCE_TOLERANCE * np.linalg.norm(row):
            orthonormal[len(indices)] = residual / norm
            indices.append(index)
    return indices
