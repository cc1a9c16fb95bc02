"""Chart data, whose size is bounded independently of the row count."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.analysis.diagnostics.residual_tests import compute_tercile_rmse
from plainfit.core.accumulators import hash_row_numbers
from plainfit.core.table import Block
from plainfit.design.transforms.box_cox import invert_box_cox
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.estimators.hypothesis_tests import compute_half_width
from plainfit.estimators.predictive_margins import MarginEstimator
from plainfit.results.plot_data import FittedLine, PlotData, Relation
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variables import Value

MAX_CHARTED_VARIABLES = 12
MAX_PLOTTED_LEVELS = 3
MAX_PLOTTED_LINES = 4
MAX_POINTS = 1_000
GRID_SIZE = 21
MAX_BINS = 10


def build_plot_data(
    rows: EvaluatedBlock,
    effects: tuple[VariableEffect, ...],
    estimators: Mapping[str, list[ContrastEstimator]],
) -> PlotData:
    """`rows` is the subsample, evaluated under the fit that the checks use."""
    fit = rows.fit
    point_indices = np.sort(np.argsort(hash_row_numbers(np.arange(len(rows.block))))[:MAX_POINTS])
    point_margins = {
        shape: MarginEstimator(estimators[shape][0].fit, rows.block.take(point_indices))
        for shape in {r.shape for r in effects}
    }
    relations = {}
    for effect in effects[:MAX_CHARTED_VARIABLES]:
        estimator = next(
            candidate
            for candidate in estimators[effect.shape]
            if candidate.outcome_levels == effect.outcome_levels
        )
        # Plotting a small level, or its point on a moderator's line, would disclose its rows.
        plotted_variables = {effect.variable, effect.moderator}
        discloses_small_cell = any(
            effect.variable in dict(cell) and dict(cell).keys() <= plotted_variables
            for cell in estimator.small_cells
        )
        if (
            effect.step
            and not discloses_small_cell
            and len(estimator.variables[effect.variable].levels) <= MAX_PLOTTED_LEVELS
        ):
            relations[effect.variable] = _build_relation(
                estimator, effect, point_margins[effect.shape]
            )
    assert fit.influential_rows is not None
    influence_block = Block.concatenate([rows.block.take(point_indices), fit.influential_rows])
    cooks_distance = fit.evaluate_block(influence_block).influence / len(
        fit.get_parameter_indices(list(range(fit.column_count)))
    )
    top_indices = np.argsort(-cooks_distance)[:MAX_POINTS]
    series = {"influence": (influence_block.rows[top_indices], cooks_distance[top_indices])}
    if fit.frame.family.has_levels:
        return PlotData(relations=relations, series=series | _build_classification_series(rows))
    if not fit.capabilities.has_residual_variance:
        expected = rows.to_original_scale(rows.linear_predictor)
        observed = rows.block[fit.design.formula.outcome.variable]
        if fit.capabilities.predicts_mean:
            series["calibration"] = _compute_binned_means(expected, observed, rows.weights)
        series["predicted"] = (expected[point_indices], observed[point_indices])
        return PlotData(relations=relations, series=series)
    residuals = rows.working_residuals
    # Evenly spaced ranks include both tails, which a random sample would omit.
    ranks = np.linspace(0, len(residuals) - 1, min(MAX_POINTS, len(residuals))).round().astype(int)
    sorted_residuals = np.sort(residuals * np.sqrt(rows.weights))
    normal_quantiles = special.ndtri((ranks + 0.5) / len(residuals)) * sorted_residuals.std()
    outcome = fit.design.formula.outcome
    predicted, actual = (
        rows.to_original_scale(rows.linear_predictor),
        rows.block[outcome.variable]
        if outcome.box_cox
        else rows.to_original_scale(rows.y[None]) / fit.smearing,
    )
    # A filtered fit's `loo_rmse` is conditional on earlier residuals, and `predicted` is not.
    rmse = fit.original_scale_statistics.get("rmse" if fit.error_process else "loo_rmse")
    series |= {
        "predicted": (predicted[point_indices], actual[point_indices]),
        "misses": (rows.linear_predictor[0, point_indices], residuals[point_indices]),
        "quantiles": (normal_quantiles, sorted_residuals[ranks]),
    }
    return PlotData(
        relations=relations,
        series=series,
        tercile_errors=tuple(compute_tercile_rmse(rows)),
        typical_error=rmse,
        share_within_typical_error=float(
            np.average(np.abs(actual - predicted) <= (rmse or 0), weights=rows.weights)
        ),
    )


def _build_classification_series(rows: EvaluatedBlock) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return calibration and ROC series. Each row gives one prediction per outcome view."""
    frame = rows.fit.frame
    views = frame.family.build_outcome_views(frame.level_weights)
    probabilities = np.concatenate(
        [view.link.compute_mean(rows.linear_predictor) for view in views]
    )
    events = np.concatenate([view.compute_observed_values(rows.y) for view in views])
    weights = np.tile(rows.weights, len(views))
    series = {"calibration": _compute_binned_means(probabilities, events, weights)}
    if len(views) == 1 and events.std():
        threshold_codes = np.unique(-probabilities.round(11), return_inverse=True)[1]
        false_positives, true_positives = (
            np.r_[0, np.bincount(threshold_codes, weights * indicator).cumsum()]
            for indicator in (1 - events, events)
        )
        point_indices = (
            np.linspace(0, len(false_positives) - 1, min(MAX_POINTS, len(false_positives)))
            .round()
            .astype(int)
        )
        series["roc"] = (
            false_positives[point_indices] / false_positives[-1],
            true_positives[point_indices] / true_positives[-1],
        )
    return series


def _compute_binned_means(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted means of `x` and `y` in up to MAX_BINS bins of `x`."""
    edges = np.unique(x.round(11))
    if len(edges) > MAX_BINS:
        bin_count = int(np.clip(len(x) // 15, 3, MAX_BINS))
        edges = np.quantile(x, np.arange(1, bin_count) / bin_count)
    bin_codes = np.unique(np.searchsorted(edges, x.round(11)), return_inverse=True)[1]
    totals = np.bincount(bin_codes, weights)
    return np.bincount(bin_codes, weights * x) / totals, np.bincount(
        bin_codes, weights * y
    ) / totals


def _build_relation(
    estimator: ContrastEstimator, effect: VariableEffect, point_margins: MarginEstimator
) -> Relation:
    fit, name = estimator.fit, effect.variable
    variable, profile = estimator.variables[name], fit.frame.predictors[name]
    margins = point_margins if fit.capabilities.has_identity_link else estimator.margins
    x, points = margins.block[name], list[Value](level.name for level in variable.levels)
    if points:
        x = x if profile.is_categorical else profile.encode_levels(x)
        grid: np.ndarray = np.arange(len(points))
    else:
        # Exclude outliers, which would compress the axis range of the other values.
        distribution = variable.summary_statistics
        padding = 2 * (distribution.high - distribution.low)
        inliers = x[(x >= distribution.low - padding) & (x <= distribution.high + padding)]
        # A binned chart does not show that the tails are sparse, so they are trimmed.
        low, high = np.quantile(inliers, [0, 1] if margins is point_margins else [0.01, 0.99])
        grid = np.linspace(min(low, distribution.low), max(high, distribution.high), GRID_SIZE)
        points = [float(point) for point in grid]
    moderator_values = [contrast.given for contrast in effect.moderated if not contrast.withheld][
        :MAX_PLOTTED_LINES
    ]
    lines = [
        _build_line(estimator, effect, points, grid, moderator_value)
        for moderator_value in moderator_values or [None]
    ]
    if fit.capabilities.has_identity_link:
        # Partial residuals: each row's outcome with the other variables at their averages.
        plotted_variables = (
            [name, effect.moderator] if moderator_values and effect.moderator else [name]
        )
        columns = sorted(
            {
                i
                for plotted_name in plotted_variables
                for i in fit.design.columns_by_variable[plotted_name]
            }
        )
        rows = fit.evaluate_block(margins.block)
        contribution = margins.matrix.select_columns(columns).multiply(fit.coefficients[0, columns])
        other_contribution = margins.linear_predictor[0] - contribution
        y = contribution + rows.y - rows.linear_predictor[0]
        is_logged = fit.design.formula.outcome.log
        y = (
            np.exp(y) * (np.exp(other_contribution) @ margins.weights)
            if is_logged
            else y + other_contribution @ margins.weights
        )
        if box_cox := fit.design.formula.outcome.box_cox:
            y = invert_box_cox(y, box_cox)
        return Relation(x=x, y=y, binned=False, lines=tuple(lines))
    observed = estimator.view.compute_observed_values(
        margins.block[fit.design.formula.outcome.variable]
    )
    x, residuals = _compute_binned_means(
        x.astype(float),
        observed - estimator.link.compute_mean(margins.linear_predictor),
        margins.weights,
    )
    average_line = _build_line(estimator, effect, points, grid, None)
    return Relation(
        x=x, y=np.interp(x, grid, average_line.y) + residuals, binned=True, lines=tuple(lines)
    )


def _build_line(
    estimator: ContrastEstimator,
    effect: VariableEffect,
    points: list[Value],
    grid: np.ndarray,
    moderator_value: Value | None,
) -> FittedLine:
    condition = (
        ((effect.moderator, moderator_value),)
        if effect.moderator and moderator_value is not None
        else ()
    )
    margins = estimator.predict_margins(((effect.variable, point), *condition) for point in points)
    fit, y = estimator.fit, np.array([m.value for m in margins])
    half_width = np.array(
        [
            max(compute_half_width(c, m.gradient, estimator.confidence) for c in fit.covariances)
            for m in margins
        ]
    )
    is_signed = (
        not fit.frame.family.has_levels and fit.frame.outcome.summary_statistics[False].low < 0
    )
    low = y - half_width if is_signed else np.maximum(y - half_width, np.minimum(y, 0))
    high = np.minimum(y + half_width, fit.frame.family.max_mean)
    return FittedLine(given=moderator_value, x=grid, y=y, low=low, high=high)
