"""Whether a single row changes an estimate."""

from collections.abc import Mapping

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.core.terms import Factor, get_term_variables
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.variants.agreement import describe_robust_check
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check
from plainfit.results.variables import Variable

INFLUENCE = 1.0  # standard errors; a caution if also an outlier, or above SEVERE_INFLUENCE
SEVERE_INFLUENCE = 3.0
MIN_MOVE_SHARE = 0.2  # of the estimate
# With or without the row, the z that a finding must reach, and that any other estimate must.
FINDING_Z, HIDDEN_FINDING_Z = 2, 4
OUTLIER_LEVEL, GROSS_OUTLIER_LEVEL = 0.02, 1e-12  # family-wise significance levels over all rows
EXTREME_VALUE_RANGES = 100  # distance from the median, in multiples of `high - low`


def run_check(context: DiagnosticContext) -> Check:
    """Check the largest DFBETAS: a row's effect on an estimate, in leave-one-out errors.

    In a small well-specified table, some row often exceeds INFLUENCE. The check is a caution only
    if that row is also an outlier or exceeds SEVERE_INFLUENCE, and changes a reported estimate
    materially.
    """
    fit, variables = context.fit, context.variables
    assert fit.influential_rows is not None
    rows = fit.evaluate_block(fit.influential_rows)
    if extreme_check := _check_extreme_values(rows, variables):
        return extreme_check
    parameter_indices = [
        i
        for i in fit.slope_indices
        if not _has_rare_level(fit.design.columns[i % fit.column_count], variables)
    ]
    if not parameter_indices:
        return build_check("influential", False, move=0)
    errors = np.outer(
        np.linalg.norm(fit.covariance_factor[parameter_indices], axis=1), rows.loo_residual_sds
    )
    dfbetas = np.abs(rows.dfbeta[parameter_indices]) / errors
    largest = dfbetas.max(axis=0)
    is_raised = largest > INFLUENCE
    outlier_p_values = rows.compute_outlier_p_values() * fit.frame.case_count
    is_outlier = outlier_p_values < OUTLIER_LEVEL
    estimates = fit.parameters[parameter_indices, None]
    sizes = (
        np.maximum(np.abs(estimates), np.abs(estimates - rows.dfbeta[parameter_indices])) / errors
    )
    is_reported = [
        not all(variables[f.variable].control for f in fit.design.columns[i % fit.column_count])
        for i in parameter_indices
    ]
    findings = {effect.variable for effect in context.effects if effect.passes_holm_correction}
    # Deleting an extreme value moves an estimate further than the one-step approximation says.
    findings |= {name for name, each in variables.items() if _find_extreme_rows(rows, each).any()}
    columns = [fit.design.columns[i % fit.column_count] for i in parameter_indices]
    min_sizes = [
        [FINDING_Z if get_term_variables(c) & findings else HIDDEN_FINDING_Z] for c in columns
    ]
    is_material = (sizes > min_sizes) & (dfbetas > np.maximum(INFLUENCE, MIN_MOVE_SHARE * sizes))
    # A gross outlier is probably a mistake in the data, and it widens every range.
    is_material |= (dfbetas > INFLUENCE) & (outlier_p_values < GROSS_OUTLIER_LEVEL)
    is_serious = is_material[is_reported].any(axis=0) & (is_outlier | (largest > SEVERE_INFLUENCE))
    if is_serious.any():
        dfbetas = dfbetas * is_material * np.array(is_reported)[:, None]
        largest = dfbetas.max(axis=0)
    row = (largest * is_serious).argmax() if is_serious.any() else largest.argmax()
    column = fit.design.columns[parameter_indices[dfbetas[:, row].argmax()] % fit.column_count]
    return build_check(
        "influential",
        is_raised.any(),
        [factor.variable for factor in column],
        is_serious.any(),
        move=largest[row],
        row=rows.block.rows[row],
    )


def _find_extreme_rows(rows: EvaluatedBlock, variable: Variable) -> np.ndarray:
    """Return a mask of the `rows` that exceed EXTREME_VALUE_RANGES in `variable`."""
    if variable.levels:
        return np.zeros(len(rows.block), dtype=bool)
    statistics = variable.summary_statistics
    distances = np.abs(rows.block[variable.name] - statistics.median)
    return distances > EXTREME_VALUE_RANGES * (statistics.high - statistics.low)


def _check_extreme_values(rows: EvaluatedBlock, variables: Mapping[str, Variable]) -> Check | None:
    """Detect an extreme predictor value with leverage 1, whose residual is always zero."""
    for name, variable in variables.items():
        indices = np.flatnonzero(
            _find_extreme_rows(rows, variable) & (rows.leverage_inflation == 0)
        )
        if len(indices):
            return build_check("influential", True, [name], row=rows.block.rows[indices[0]])
    return None


def _has_rare_level(column: tuple[Factor, ...], variables: Mapping[str, Variable]) -> bool:
    """A rare level has a separate finding, and each of its rows is influential."""
    column_levels = {factor.variable: factor.level for factor in column}
    return any(
        level.rows < thresholds.RARE_LEVEL_ROWS
        for name, column_level in column_levels.items()
        for level in variables[name].levels
        if column_level is None or level.name in (column_level, variables[name].reference)
    )


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, influence = f"Can one {labels.noun} sway it?", check.figures.get("move")
    if labels.quantile is not None:
        influence = None  # the fit moves in jumps, so one Newton step gives no reliable figure
        if not check.raised:
            return Verdict(question, "No.", "None stands out, by an approximate test.")
    if not check.raised:
        influence_bound = numbers.format_fixed(max((influence or 0) + 0.05, 0.1), 1)
        return Verdict(
            question,
            "No.",
            f"Leaving any one out moves no estimate by over {influence_bound} standard errors.",
        )
    row = f"{check.figures['row']:,.0f}"
    return Verdict(
        question,
        "Yes.",
        f"Without row {row} of the data, the result for {labels.join_labels(check.variables)} "
        "would be noticeably different." + " That row is worth checking." * check.caution,
        f"a single {labels.noun} has a large influence",
        f"Check row {row} for a mistake. If it is right, compare a run without it.",
        join_sentences(
            f"It moves by {numbers.format_significant(influence, 2)} standard errors."
            if influence
            else "",
            describe_robust_check(labels, check.variables),
        ),
    )
