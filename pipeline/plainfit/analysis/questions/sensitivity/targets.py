"""The findings' contrasts and the omissible variables, in a fit's whitened coordinates.

With F the fit's `covariance_factor`, the parameters are `parameters + F @ u`, and the information
in u is the identity. Omitting a variable is then an orthogonal projection.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator, Setting
from plainfit.estimators.fitted_model import FittedModel
from plainfit.results.variable_effects import Contrast, VariableEffect


@dataclass(frozen=True)
class Target:
    """One finding's quoted contrast. `gradient` and `vector` multiply the fit's parameters."""

    effect: VariableEffect
    contrast: Contrast
    estimator: ContrastEstimator
    condition: Setting
    column_change: np.ndarray  # of the average design row
    gradient: np.ndarray  # of the difference in the average prediction
    vector: np.ndarray  # on the linear predictor's scale, where the fit has one such contrast
    value: float  # the contrast on the scale of `vector`

    @property
    def is_relative(self) -> bool:
        return self.effect.scale in ("percent", "rate") and self.contrast.ratio is not None

    def can_omit(self, name: str) -> bool:
        return name != self.effect.variable and name not in dict(self.condition)


@dataclass(frozen=True)
class Omission:
    """The restriction that every parameter of `variable` is zero."""

    variable: str
    indices: list[int]  # of those parameters
    basis: np.ndarray  # orthonormal rows that span the restricted directions of u
    shift: np.ndarray  # the shortest u that satisfies it: exact for least squares

    def project_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Remove the restricted directions from the last axis of `vectors`."""
        return vectors - vectors @ self.basis.T @ self.basis


def build_target(effect: VariableEffect, estimators: Sequence[ContrastEstimator]) -> Target:
    estimator = next(each for each in estimators if each.outcome_levels == effect.outcome_levels)
    fit, contrast = estimator.fit, effect.main_contrast
    condition = () if contrast.given is None else ((effect.moderator or "", contrast.given),)
    before, after = estimator.predict_endpoints(
        effect.variable, contrast.start, contrast.end, condition
    )
    change, vector = after - before, np.zeros(len(fit.parameters))
    vector[: fit.column_count] = change.column_means
    value = float(vector @ fit.parameters)
    if fit.linear_predictor_count > 1 or value * change.value <= 0:
        vector, value = change.gradient, change.value
    return Target(
        effect, contrast, estimator, condition, change.column_means, change.gradient, vector, value
    )


def list_omissions(fit: FittedModel, excluded: Collection[str | None]) -> list[Omission]:
    """Skip a variable whose omission would change the role of other columns.

    That is one on which an aliased column depends, or a category that replaces the intercept.
    """
    design, omissions = fit.design, []
    for name, columns in design.columns_by_variable.items():
        indices = fit.get_parameter_indices(columns)
        spans_intercept = not design.formula.intercept and name in design.basis.levels
        is_shared = any(
            abs(vector[columns]).max() > 1e-6 * abs(vector).max()
            for index, vector in fit.aliases.items()
            if columns and index not in columns
        )
        if name in excluded or not indices or spans_intercept or is_shared:
            continue
        rows, parameters = fit.covariance_factor[indices], fit.parameters[indices]
        # A serial filter may leave fewer estimated directions than parameters.
        if len(rows) > rows.shape[1] or not rows.any(axis=1).all():
            continue
        if len(indices) == 1:
            norm = (rows[0] @ rows[0]) ** 0.5
            basis, coordinates = rows / norm, parameters / norm
        else:
            orthonormal, triangle = np.linalg.qr(rows.T)
            if not np.all(abs(triangle.diagonal()) > 1e-12 * abs(triangle).max()):
                continue
            basis, coordinates = orthonormal.T, np.linalg.solve(triangle.T, parameters)
        omissions.append(Omission(name, indices, basis, -coordinates @ basis))
    return omissions
