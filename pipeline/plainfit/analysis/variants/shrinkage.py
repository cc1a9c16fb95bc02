"""Shrinkage estimators, mapped from z-scored columns back to the units of `raw`."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.variants.coefficients import (
    build_coefficient_table,
    build_stored_fit,
    build_units_map,
    serialize_statistics,
)
from plainfit.analysis.variants.rescaling import compute_centered_factor, compute_column_sds
from plainfit.design.model_frame import ModelFrame
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.fitted_model import ClosedFormFit, FittedModel
from plainfit.methods.shrinkage import ShrinkageSolution, SpectralDecomposition
from plainfit.methods.variants import ShrinkageVariant
from plainfit.results.variants import Coefficient, Component, RidgePath, Variant

MAX_LISTED_COMPONENTS = 50


def build_shrinkage_variant(name: str, method: ShrinkageVariant, raw: FittedModel) -> Variant:
    z_scored, sds = standardize_columns(raw)
    left_vectors, singular_values, directions = np.linalg.svd(z_scored, full_matrices=False)
    spectrum = SpectralDecomposition(
        singular_values,
        directions,
        raw.cross_products.centered_response @ left_vectors,
        raw.dispersion * raw.df_residual,
        raw.frame.case_count,
    )
    options = getattr(raw.config, name, None)
    solution = method.solve(spectrum, options.model_dump() if options else {})
    factors = solution.shrinkage_factors
    variant = build_penalized_variant(
        name,
        raw,
        spectrum.compute_coefficients(factors) / sds,
        spectrum.compute_rss(factors),
        factors.sum(),
        _build_posterior_covariance(raw, sds, solution),
        solution.variance,
    )
    names = [raw.design.names[i] for i in raw.slope_indices]
    return replace(
        variant,
        settings=solution.settings,
        path=_build_ridge_path(solution, names, raw.cross_products.outcome_sd),
        components=_build_components(spectrum, names) if solution.components else (),
        prior_dominates=bool(solution.is_prior_dominant),
    )


def standardize_columns(raw: FittedModel) -> tuple[np.ndarray, np.ndarray]:
    """Return a factor of the cross-product of the z-scored slope columns, and their SDs."""
    if not raw.design.formula.intercept:
        raise VariantSkipped(SkipReason.SHRINKAGE_WITHOUT_INTERCEPT())
    sds = compute_column_sds(raw)[raw.slope_indices]
    return compute_centered_factor(raw)[:, raw.slope_indices] / sds, sds


def build_penalized_variant(
    name: str,
    raw: FittedModel,
    slopes: np.ndarray,
    rss: float,
    effective_df: float,
    covariance: Covariance | None = None,
    variance: float = 0.0,
) -> Variant:
    """Return the record of `slopes`, in raw units. `variance` applies only with `covariance`."""
    frame, response = raw.frame, raw.cross_products.centered_response
    parameters = (_build_slope_map(raw) @ slopes).astype(np.longdouble)
    parameters[0] += raw.cross_products.outcome_center
    assert isinstance(raw, ClosedFormFit)
    fit, original_rss = raw.substitute_parameters(
        parameters, variance if covariance else raw.dispersion, rss
    )
    return Variant(
        name=name,
        coefficients=tuple(
            map(
                _replace_test_with_probability,
                build_coefficient_table(fit, covariance, build_units_map(fit, {})),
            )
        ),
        fit=serialize_statistics(
            {"r_squared": 1 - rss / (response @ response), "effective_df": float(effective_df)}
        ),
        original_scale=serialize_statistics(compute_original_scale_statistics(frame, original_rss)),
        stored=build_stored_fit(fit, covariance),
    )


def compute_original_scale_statistics(frame: ModelFrame, rss: float) -> dict[str, float]:
    """`rss` is on the outcome's original scale."""
    tss = frame.outcome.summary_statistics[False].sd ** 2 * (frame.case_count - 1)
    return {"r_squared": 1 - rss / tss, "rmse": np.sqrt(rss / frame.case_count)}


def _build_slope_map(raw: FittedModel) -> np.ndarray:
    """Map raw-unit slopes to the design columns, with the intercept set to fit the means."""
    slope_map = raw.design.raw_column_transform[:, raw.slope_indices]
    slope_map[0] = -raw.cross_products.column_means[1:] @ slope_map[1:]
    return slope_map


def _build_posterior_covariance(
    raw: FittedModel, sds: np.ndarray, solution: ShrinkageSolution
) -> Covariance | None:
    if solution.covariance_factor is None:
        return None
    row_count = raw.frame.case_count
    covariance_factor = np.column_stack(
        [
            np.eye(raw.column_count, 1) / np.sqrt(row_count),
            _build_slope_map(raw) / sds @ solution.covariance_factor,
        ]
    )
    return Covariance(np.sqrt(solution.variance) * covariance_factor, row_count - 1)


def _replace_test_with_probability(row: Coefficient) -> Coefficient:
    probability = None if row.p_value is None else 1 - row.p_value / 2
    return replace(row, statistic=None, p_value=None, probability_of_direction=probability)


def _build_ridge_path(
    solution: ShrinkageSolution, names: list[str], outcome_sd: float
) -> RidgePath | None:
    if solution.path is None:
        return None
    penalties, path = solution.path
    lines = map(tuple, (path.T / outcome_sd).tolist())
    return RidgePath(
        penalties=tuple(penalties.tolist()), coefficients=dict(zip(names, lines, strict=True))
    )


def _build_components(spectrum: SpectralDecomposition, names: list[str]) -> tuple[Component, ...]:
    shares = spectrum.singular_values**2 / (spectrum.singular_values**2).sum()
    # A component's sign is arbitrary: make its largest loading positive.
    loadings = (row * np.sign(row[np.abs(row).argmax()]) for row in spectrum.directions)
    return tuple(
        Component(variance_share=float(share), loadings=dict(zip(names, row.tolist(), strict=True)))
        for share, row in zip(shares[:MAX_LISTED_COMPONENTS], loadings, strict=False)
    )
