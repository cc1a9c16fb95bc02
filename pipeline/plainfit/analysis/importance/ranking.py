"""Ranks variables by their share of the explained variance, and computes their VIFs."""

from dataclasses import replace

import numpy as np
import scipy

from plainfit.analysis.contrasts.unadjusted import list_main_columns
from plainfit.analysis.importance.shapley import compute_shapley_values
from plainfit.analysis.variants.coefficients import build_parameter_map, build_units_map
from plainfit.analysis.variants.rescaling import compute_column_sds, compute_latent_sd
from plainfit.core.accumulators import compute_triangular_factor
from plainfit.core.terms import Factor
from plainfit.estimators.fitted_model import Covariance, Fit
from plainfit.estimators.hypothesis_tests import compute_wald_test
from plainfit.results.base import to_finite_float
from plainfit.results.models import Importance


def rank_variables(fit: Fit, total: float, excluded: str | None = None) -> tuple[Importance, ...]:
    """Divide the explained share `total` among the variables, always adjusting for `excluded`.

    A variable ties with the rank above it if their shares differ by at most two standard errors.
    """
    columns_by_variable = {
        name: columns
        for name, columns in fit.design.columns_by_variable.items()
        if name != excluded
    }
    # Break ties by name, so that the result is independent of the order of terms.
    names = sorted(columns_by_variable, key=lambda name: (-len(columns_by_variable[name]), name))
    contributions = _compute_contributions(fit, names)
    shares = contributions[:, 0] * max(total, 0) / (contributions[:, 0].sum() or 1)
    order = np.argsort(-shares.round(12), kind="stable")
    betas, ranked, tie_start, rank = _compute_standardized_slopes(fit), [], order[0], 1
    for position, i in enumerate(order, start=1):
        difference = contributions[tie_start] - contributions[i]
        if difference[0] > 2 * np.linalg.norm(difference[1:]):
            tie_start, rank = i, position
        name = names[i]
        entry = Importance(variable=name, share=float(shares[i]), place=rank, beta=betas.get(name))
        ranked.append(entry if fit.serial_filter else _add_removal_costs(entry, fit))
    return tuple(ranked)


def _compute_contributions(fit: Fit, names: list[str]) -> np.ndarray:
    """Return each variable's explained sum of squares (column 0), then its error components."""
    parameter_indices = fit.get_parameter_indices(
        sorted({i for name in names for i in fit.design.columns_by_variable[name]})
    )
    targets = np.column_stack([fit.parameters, _get_widest_covariance(fit).factor])
    covariance_factor = fit.covariance_factor
    if not fit.design.formula.intercept:
        # Sub-models without an intercept depend on where each variable's zero is.
        to_raw_units = build_parameter_map(fit, build_units_map(fit, {})).astype(float)
        targets, covariance_factor = to_raw_units @ targets, to_raw_units @ covariance_factor
    # The inverse of the slopes' covariance is their cross-product, adjusted for the other columns.
    inverse = scipy.linalg.solve_triangular(
        compute_triangular_factor(covariance_factor[parameter_indices].T),
        np.eye(len(parameter_indices)),
        check_finite=False,
    )
    gram, player_indices = inverse @ inverse.T, {name: i for i, name in enumerate(names)}
    columns = (
        fit.design.columns[parameter_index % fit.column_count]
        for parameter_index in parameter_indices
    )
    required_players = [
        frozenset(player_indices[factor.variable] for factor in column) for column in columns
    ]
    return compute_shapley_values(
        gram, inverse @ (inverse.T @ targets[parameter_indices]), required_players, len(names)
    )


def _get_widest_covariance(fit: Fit) -> Covariance:
    classical = fit.classical_covariance.matrix.diagonal()[fit.slope_indices]
    return max(
        fit.covariances, key=lambda c: np.mean(c.matrix.diagonal()[fit.slope_indices] / classical)
    )


def get_r_squared(fit: Fit) -> float:
    return fit.statistics.get("r_squared", fit.statistics.get("pseudo_r_squared", 0.0))


def compute_partial_r_squared(fit: Fit, excluded: str | None) -> float:
    """Return the partial R² of the other variables, given `excluded` and any serial filter."""
    columns = sorted(
        {
            i
            for n, indices in fit.design.columns_by_variable.items()
            if n != excluded
            for i in indices
        }
    )
    chi_squared = compute_wald_test(
        fit, fit.get_parameter_indices(columns), fit.classical_covariance
    )[0]
    return chi_squared / (chi_squared + fit.df_residual)


def _compute_standardized_slopes(fit: Fit) -> dict[str, float | None]:
    """Standardized slopes, for continuous variables that have just one column."""
    if fit.linear_predictor_count > 1:
        return {}
    slopes = build_units_map(fit, {}).astype(float) @ fit.coefficients[0]
    betas = slopes * compute_column_sds(fit) / _get_outcome_sd(fit)
    return {
        name: to_finite_float(betas[columns[0]])
        for name, columns in fit.design.columns_by_variable.items()
        if fit.frame.predictors[name].is_continuous
        and len(columns) == 1
        and columns == list_main_columns(fit, name)
    }


def _get_outcome_sd(fit: Fit) -> float:
    """Return the outcome's SD or latent SD, or 1 if the family has neither."""
    if fit.frame.family.capabilities.has_identity_link:
        return fit.outcome_sd
    return compute_latent_sd(fit) if fit.frame.family.latent_variance else 1.0


def _add_removal_costs(entry: Importance, fit: Fit) -> Importance:
    """Exact for least squares. Other families approximate the likelihood ratio by Wald's χ²."""
    chi_squared, parameter_count, _ = compute_wald_test(
        fit,
        fit.get_parameter_indices(fit.design.columns_by_variable[entry.variable]),
        fit.classical_covariance,
    )
    if not fit.frame.family.capabilities.has_r_squared:
        return replace(entry, aic_cost=to_finite_float(chi_squared - 2 * parameter_count))
    df = fit.df_residual
    unexplained = 1 - fit.statistics["adj_r_squared"]
    return replace(
        entry,
        adj_r_squared_cost=to_finite_float(
            unexplained * ((df + chi_squared) / (df + parameter_count) - 1)
        ),
        aic_cost=to_finite_float(
            fit.frame.case_count * np.log1p(chi_squared / df) - 2 * parameter_count
        ),
    )


def compute_inflation_factors(fit: Fit) -> dict[Factor, tuple[float, int]]:
    """Each main effect's generalised VIF, with its number of columns."""
    groups = _group_main_effect_columns(fit)
    if not groups:
        return {}
    x = fit.factorization.get_design_columns(fit.design)[
        1:, [i for group in groups.values() for i in group]
    ]
    x = x / np.linalg.norm(x, axis=0)
    r = compute_triangular_factor(x)
    if not np.abs(r.diagonal()).min() > 1e-12:
        return {}
    r_inverse, inflation, end = np.linalg.inv(r), {}, 0
    for base, group in groups.items():
        group_slice = slice(end, end := end + len(group))
        log_vif = _compute_log_gram_determinant(
            x[:, group_slice].T
        ) + _compute_log_gram_determinant(r_inverse[group_slice])
        inflation[base] = (float(np.exp(min(log_vif, 700))), len(group))
    return inflation


def _group_main_effect_columns(fit: Fit) -> dict[Factor, list[int]]:
    groups: dict[Factor, list[int]] = {}
    for name in fit.design.columns_by_variable:
        columns = list_main_columns(fit, name)
        # Without an intercept a category has a column for every level, so the first is dropped.
        has_every_level = len(columns) == len(fit.design.basis.levels.get(name, ()))
        for i in columns[has_every_level:]:
            if (factor := fit.design.columns[i][0]).power == 1 and not factor.component:
                groups.setdefault(factor.base, []).append(i)
    return groups


def _compute_log_gram_determinant(rows: np.ndarray) -> float:
    return np.linalg.slogdet(rows @ rows.T)[1]
