"""A fit's coefficient table under a linear map of its columns, and its `StoredFit` record."""

from dataclasses import replace

import numpy as np

from plainfit.design.basis import Shifts
from plainfit.design.transforms.box_cox import get_standard_units
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_critical_value, compute_two_sided_p
from plainfit.methods.family import ReportedParameter
from plainfit.results.base import to_finite_float
from plainfit.results.variants import Coefficient, FactorScaling, StoredFit, TermParts, Variant


def list_reported_parameters(fit: FittedModel) -> list[ReportedParameter]:
    frame = fit.frame
    parameters = frame.family.list_reported_parameters(
        fit.design.names, list(frame.outcome.levels), frame.level_weights
    )
    return parameters[1:] if fit.has_fixed_effects else parameters


def build_term_parts(fit: FittedModel) -> dict[str, TermParts]:
    return {
        parameter.name: TermParts(
            factors=() if parameter.column is None else fit.design.columns[parameter.column],
            outcome_level=parameter.outcome,
            is_cut=parameter.column is None,
        )
        for parameter in list_reported_parameters(fit)
    }


def build_units_map(fit: FittedModel, target: Shifts) -> np.ndarray:
    """Return the map to coefficients in the units of `target`, with aliased columns at zero."""
    matrix = fit.design.compute_unit_transform(target)
    if fit.aliases:
        dropped = list(fit.aliases)
        null_directions = matrix.astype(float) @ np.array(list(fit.aliases.values())).T
        matrix = matrix - null_directions @ np.linalg.solve(
            null_directions[dropped], matrix[dropped].astype(float)
        )
    return matrix


def build_parameter_map(fit: FittedModel, matrix: np.ndarray) -> np.ndarray:
    """Apply the column map `matrix` to each linear predictor, but not to auxiliary parameters."""
    full_map = np.eye(len(fit.parameters), dtype=np.longdouble)
    for start in range(0, fit.linear_predictor_count * fit.column_count, fit.column_count):
        full_map[start : start + fit.column_count, start : start + fit.column_count] = matrix
    return full_map


def build_coefficient_table(
    fit: FittedModel,
    covariance: Covariance | None,
    matrix: np.ndarray,
    center: float = 0.0,
    scale: float = 1.0,
) -> tuple[Coefficient, ...]:
    """Return the coefficients `matrix` @ b, for the outcome (y - `center`) / `scale`."""
    full_map, parameters = build_parameter_map(fit, matrix), list_reported_parameters(fit)
    rows = np.array(
        [sum(w * full_map[i] for i, w in parameter.weights.items()) for parameter in parameters]
    )
    is_intercept = np.array([parameter.column == 0 for parameter in parameters])
    estimates = ((fit.combine_parameters(rows) - center * is_intercept) / scale).astype(float)
    contrasts, confidence = rows.astype(float), fit.config.confidence
    errors = classical = np.full(len(rows), np.nan)
    dfs = [covariance.compute_df(contrast) if covariance else np.inf for contrast in contrasts]
    if covariance:
        errors = covariance.compute_standard_errors(contrasts) / scale
    if covariance and covariance.kind != "classical":
        classical = fit.classical_covariance.compute_standard_errors(contrasts) / scale
    half_widths = np.array([compute_critical_value(confidence, df) for df in dfs]) * errors
    statistics = estimates / errors
    p_values = list(map(compute_two_sided_p, statistics, dfs))
    return tuple(
        Coefficient(term=parameter.name)
        if parameter.column in fit.aliases
        else Coefficient(
            term=parameter.name,
            estimate=to_finite_float(estimates[i]),
            std_error=to_finite_float(errors[i]),
            statistic=to_finite_float(statistics[i]),
            p_value=to_finite_float(p_values[i]),
            ci_low=to_finite_float(estimates[i] - half_widths[i]),
            ci_high=to_finite_float(estimates[i] + half_widths[i]),
            classical_std_error=to_finite_float(classical[i]),
        )
        for i, parameter in enumerate(parameters)
    )


def build_fitted_variant(name: str, fit: FittedModel) -> Variant:
    center, scale, statistics = 0.0, 1.0, fit.statistics
    if box_cox := fit.design.formula.outcome.box_cox:
        center, scale = get_standard_units(box_cox)
        statistics = rescale_statistics(fit, scale) | {"lambda": box_cox.power}
    units_map = build_units_map(fit, {})
    return replace(
        build_statistics_variant(name, fit, statistics),
        coefficients=build_coefficient_table(fit, fit.table_covariance, units_map, center, scale),
        stored=None if fit.has_fixed_effects else build_stored_fit(fit, fit.table_covariance),
    )


def build_statistics_variant(name: str, fit: FittedModel, statistics: dict[str, float]) -> Variant:
    return Variant(
        name=name,
        fit=serialize_statistics(statistics),
        original_scale=serialize_statistics(fit.original_scale_statistics) or None,
        separated=fit.separation_directions is not None,
    )


def rescale_statistics(fit: FittedModel, scale: float) -> dict[str, float]:
    original, log_jacobian = fit.statistics, fit.frame.case_count * np.log(scale)
    if not fit.capabilities.has_residual_variance:
        return original
    return original | {
        "residual_se": original["residual_se"] / scale,
        "log_likelihood": original["log_likelihood"] + log_jacobian,
        "aic": original["aic"] - 2 * log_jacobian,
        "bic": original["bic"] - 2 * log_jacobian,
    }


def serialize_statistics(statistics: dict[str, float]) -> dict[str, float | None]:
    return {
        n: value if isinstance(value, int) else to_finite_float(value)
        for n, value in statistics.items()
    }


def build_stored_fit(fit: FittedModel, covariance: Covariance | None) -> StoredFit:
    bases, shifts, states = (
        fit.design.base_factors,
        fit.design.basis.shifts,
        fit.design.basis.states,
    )
    record = StoredFit(
        outcome=fit.design.formula.outcome,
        columns=fit.design.columns,
        scalings=tuple(
            FactorScaling(factor=f, center=shifts[f][0], scale=shifts[f][1], state=states[f])
            for f in bases
        ),
        parameters=tuple(fit.parameters.tolist()),
        covariance=None,
        df=None,
        noise_variance=float(fit.dispersion),
        smearing=float(fit.smearing),
        aliases=tuple(tuple(weights.tolist()) for weights in list_alias_constraints(fit)),
    )
    if covariance is None:
        return record
    lower = tuple(tuple(row[: i + 1]) for i, row in enumerate(covariance.matrix.tolist()))
    dfs = [
        covariance.compute_df(contrast)
        for contrast in np.eye(len(fit.parameters))[fit.slope_indices]
    ]
    return replace(record, covariance=lower, df=to_finite_float(np.median(dfs or [covariance.df])))


def list_omitted_variables(fit: FittedModel) -> list[str]:
    """Return the variables whose columns are all aliased, so that the fit omits them."""
    return [
        name
        for name, columns in fit.design.columns_by_variable.items()
        if not fit.get_parameter_indices(columns)
    ]


def list_alias_constraints(fit: FittedModel) -> list[np.ndarray]:
    """Return the vectors to which a contrast must be orthogonal to be estimable."""
    omitted_columns = {
        i for name in list_omitted_variables(fit) for i in fit.design.columns_by_variable[name]
    }
    return [weights for column, weights in fit.aliases.items() if column not in omitted_columns]
