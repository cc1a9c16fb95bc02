"""The check `autocorrelated`: finding a trend or persistence in the residuals over time."""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.dependence.scores import UnitScores, encode_values, measure_added_grouping
from plainfit.analysis.diagnostics.residual_tests import remove_projection
from plainfit.core.terms import get_term_variables
from plainfit.data.column_names import is_attribute_date_name, is_period_name, is_time_name
from plainfit.design.grouping import get_context_values
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.estimators.hypothesis_tests import compute_two_sided_p

TEST_PERIODS = 20
SHORT_PERIOD_TIMES = 8
MIN_DATED_SHARE = 0.8
MIN_TIME_EXPLAINED = 0.8  # share of time's variance that predictors such as `year` must explain
MIN_REGULARITY = 0.8
MAX_INTERVAL_RATIO = 1.2  # months differ in length
MAX_CYCLE = 53  # weeks of a year


@dataclass(frozen=True)
class SeriesEvidence:
    """Each flag means that the dependence is significant and above its size threshold."""

    column: str
    codes: np.ndarray  # of the subsample's distinct times
    mean_residuals: np.ndarray  # at each time
    correlation: float  # of `mean_residuals` at lag 1
    is_time_modelled: bool
    has_trend: bool
    is_persistent: bool
    has_period_effects: bool
    may_have_trend: bool  # not significant, but it would bias a trending predictor's slope

    @property
    def is_dependent(self) -> bool:
        return self.has_trend or self.is_persistent or self.has_period_effects


def list_time_columns(frame: ModelFrame) -> list[str]:
    """Return the declared `time`, or else the columns that could be it."""
    if time := frame.spec.dataset.time:
        return [] if time in frame.spec.model.panel else [time]
    return [
        name
        for name in sorted(set(frame.context_columns) - set(frame.spec.model.panel))
        if _is_time_column(frame, name)
    ]


def _is_time_column(frame: ModelFrame, name: str) -> bool:
    kind = frame.columns[name].kind
    if kind == "text" or (kind == "number" and not is_period_name(name)):
        return False
    values = get_context_values(frame.subsample, name)
    times = np.unique(values[~np.isnan(values)])
    if len(times) < thresholds.MIN_TIMES:
        return False
    intervals = np.diff(times)
    is_regular = np.mean(intervals < MAX_INTERVAL_RATIO * intervals.min()) > MIN_REGULARITY
    is_one_series = is_regular and len(times) == len(values)
    if kind == "date":
        return bool(is_one_series or not is_attribute_date_name(name))
    # Repeated small numbers could be a cycle, such as the month of the year.
    return bool(is_one_series or (is_regular and times[-1] > MAX_CYCLE))


def examine_series(
    rows: EvaluatedBlock, column: str, clusters: np.ndarray | None, level: float
) -> SeriesEvidence | None:
    """Test `rows` along `column` at the significance `level`. None means too few distinct times.

    `clusters` are the codes of groups whose dependence is already adjusted for.
    """
    times = get_context_values(rows.block, column)
    is_dated = ~np.isnan(times)
    is_sparse = is_dated.mean() < MIN_DATED_SHARE and column != rows.fit.frame.spec.dataset.time
    if is_sparse or len(np.unique(times[is_dated])) < thresholds.MIN_TIMES:
        return None
    all_codes = encode_values(times)
    if not is_dated.all():
        rows, times = rows.fit.evaluate_block(rows.block.take(is_dated)), times[is_dated]
        clusters = None if clusters is None else encode_values(clusters[is_dated])
    codes, scores = all_codes[is_dated], UnitScores.from_rows(rows)
    units = np.arange(len(codes)) if clusters is None else clusters
    variances = scores.aggregate_groups(units).variances
    by_time = scores.aggregate_groups(codes)
    means = by_time.residuals / by_time.weights
    standardized = by_time.residuals / np.sqrt(by_time.weights)
    correlation, p_value = _test_lag_one(standardized)
    # A declared single series is corrected whatever its predictors: forecasts need that too.
    declared = rows.fit.frame.spec.dataset.time
    is_declared = column == declared and clusters is None
    is_material = (is_declared and len(means) == len(codes)) or _compute_serial_inflation(
        by_time, correlation, variances
    ) > thresholds.INFLATION
    is_modelled = _is_time_modelled(rows, times)
    trend_p = 1.0 if is_modelled else _test_trend(rows, times, scores, units, variances)
    # Many short periods detect weak autocorrelation, and a few long ones detect slow cycles.
    period_counts = {TEST_PERIODS, max(len(means) // SHORT_PERIOD_TIMES, TEST_PERIODS)}
    return SeriesEvidence(
        column=column,
        codes=all_codes,
        mean_residuals=means,
        correlation=correlation,
        is_time_modelled=is_modelled,
        has_trend=trend_p < level,
        may_have_trend=trend_p < thresholds.POSSIBLE_TREND_LEVEL and column == declared,
        is_persistent=bool(
            p_value < level and abs(correlation) > thresholds.AUTOCORRELATION and is_material
        ),
        has_period_effects=any(
            measure_added_grouping(scores, units, _split_periods(codes, count)).is_material(
                thresholds.DEPENDENCE_LEVEL
            )
            for count in period_counts
        ),
    )


def _test_lag_one(series: np.ndarray) -> tuple[float, float]:
    """Return the autocorrelation at lag 1, and a p-value that allows for unequal variances."""
    products = series[1:] * series[:-1]
    correlation = float(products.sum() / (series @ series + 1e-300))
    innovations = (series[1:] - correlation * series[:-1]) * series[:-1]
    # Residuals have a mean of zero, which alone makes their correlation about -1 / T.
    statistic = (products.sum() + series @ series / len(series)) / (
        np.linalg.norm(innovations) + 1e-300
    )
    return correlation, float(compute_two_sided_p(statistic, len(series) - 2))


def _compute_serial_inflation(
    by_time: UnitScores, correlation: float, variances: np.ndarray
) -> float:
    """The largest factor by which first-order persistence would multiply a slope's variance."""
    exposure = by_time.exposure / np.sqrt(by_time.weights)
    products = (exposure[:, 1:] * exposure[:, :-1]).sum(axis=1)
    joint = np.minimum(correlation * products / ((exposure**2).sum(axis=1) + 1e-300), 0.99)
    noise = np.mean(by_time.residuals**2 / by_time.weights)
    excess = 2 * correlation * noise * products / (1 - joint) / variances
    return 1 + float(excess.max())


def _is_time_modelled(rows: EvaluatedBlock, times: np.ndarray) -> bool:
    """Whether the formula has time itself. A predictor that merely trends does not count."""
    design, profiles = rows.fit.design, rows.fit.frame.predictors
    calendar = {call.name for call in design.formula.derivations if call.is_calendar}
    time_variables = {
        n for n, p in profiles.items() if is_time_name(n) or p.column.kind == "date"
    } | calendar
    x = design.basis.build_matrix([(), *design.columns], rows.block.columns, len(times)).to_dense()
    is_time_term = [
        True,
        *(get_term_variables(column) <= time_variables for column in design.columns),
    ]
    centered = (times - times.mean())[None] / times.std()
    time_residual_share, full_residual_share = (
        np.mean(remove_projection(columns, centered) ** 2) for columns in (x[is_time_term], x)
    )
    return bool(time_residual_share < 1 - MIN_TIME_EXPLAINED or full_residual_share < 1e-8)


def _test_trend(
    rows: EvaluatedBlock,
    times: np.ndarray,
    scores: UnitScores,
    units: np.ndarray,
    variances: np.ndarray,
) -> float:
    """Return a linear trend's p-value, or 1 if omitting it shifts no slope by over TREND_SHIFT."""
    sqrt_weights = np.sqrt(scores.weights)
    centered = (times - np.average(times, weights=scores.weights)) / times.std()
    residualized_time = (
        remove_projection(rows.x * sqrt_weights, (centered * sqrt_weights)[None])[0] / sqrt_weights
    )
    slope = residualized_time @ scores.residuals / (residualized_time**2 @ scores.weights + 1e-300)
    unit_scores = np.bincount(
        units, residualized_time * (scores.residuals - slope * residualized_time * scores.weights)
    )
    statistic = residualized_time @ scores.residuals / (np.linalg.norm(unit_scores) + 1e-300)
    shifts = np.abs(slope * scores.exposure @ centered) / np.sqrt(variances * scores.fraction)
    p_value = float(compute_two_sided_p(statistic, max(len(unit_scores) - 1, 1)))
    return p_value if shifts.max() > thresholds.TREND_SHIFT else 1.0


def _split_periods(codes: np.ndarray, count: int) -> np.ndarray:
    return codes * min(count, codes.max() + 1) // (codes.max() + 1)
