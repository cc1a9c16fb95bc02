"""The diagnostic charts of the checks section. Each title states what its chart shows."""

from collections.abc import Sequence

import numpy as np

from plainfit.document.charts import axes
from plainfit.document.charts.axes import build_x_axis, build_y_axis, compute_limits
from plainfit.document.charts.spec import (
    Annotation,
    Axis,
    Band,
    ChartSpec,
    ColorRole,
    Intervals,
    Line,
    Points,
    Series,
)
from plainfit.document.tree import Panel, PanelGrid
from plainfit.narrative import summary
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.residual_sizes import compute_residual_trend, format_residual_sizes
from plainfit.results.plot_data import PlotData

# A tail is heavy where its mean is this many times that of the normal distribution's tail.
HEAVY_TAIL_RATIO = 1.3
MAX_CHARTS, CHART_HEIGHT_MM = 3, 38


def build_diagnostic_grid(labels: ModelLabels, plots: PlotData) -> PanelGrid:
    builders = {
        "predicted": _build_prediction_panel,
        "calibration": _build_calibration_panel,
        "misses": _build_residual_panel,
        "quantiles": _build_quantile_panel,
        "roc": _build_roc_panel,
        "influence": _build_influence_panel,
    }
    names = [name for name in builders if name in plots.series]
    # One row holds three charts, so the Q-Q plot gives way where a row is influential.
    if len(names) > MAX_CHARTS and summary.find_raised_check(labels.model, "influential"):
        names.remove("quantiles")
    panels = [builders[name](labels, plots) for name in names[:MAX_CHARTS]]
    return PanelGrid(max(len(panels), 2), panels, "diagnostics")


def _build_panel(
    title: str,
    subtitle: str,
    x_axis: Axis,
    y_axis: Axis,
    series: Sequence[Series],
    annotations: Sequence[Annotation] = (),
    is_caution: bool = False,
) -> Panel:
    alt_text = f"{title}. {subtitle}"
    chart = ChartSpec(
        x_axis=x_axis,
        y_axis=y_axis,
        series=series,
        alt_text=alt_text,
        annotations=annotations,
        height_mm=CHART_HEIGHT_MM,
    )
    return Panel(title, subtitle, chart=chart, role="caution" if is_caution else "normal")


def _build_identity_line(x_axis: Axis, y_axis: Axis, name: str) -> Line:
    (x_low, x_high), (y_low, y_high) = x_axis.limits, y_axis.limits
    ends = [max(x_low, y_low), min(x_high, y_high)]
    return Line(ends, ends, "accent", 1.2, label=Annotation(name, x_high, y_low))


def _has_log_outcome(labels: ModelLabels) -> bool:
    variant = labels.model.get_variant(labels.model.headline)
    return bool(variant and any(effect.scale == "percent" for effect in variant.variable_effects))


def _get_transform_prefix(labels: ModelLabels) -> str:
    """Return the words that name the scale of the residuals, or "" for the outcome's own."""
    if (variant := labels.model.get_variant(labels.model.headline)) and "lambda" in variant.fit:
        return "transformed "
    return "log of " * _has_log_outcome(labels)


def _build_residual_formatter(labels: ModelLabels) -> axes.TickFormatter:
    if _get_transform_prefix(labels):
        return numbers.format_exact
    return axes.build_tick_formatter(labels.outcome, signed=True)


def _build_prediction_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    predicted, actual = plots.series["predicted"]
    name, formatter = label_text.get_label(labels.outcome), axes.build_outcome_formatter(labels)
    x_title, line_name, ideal = (
        f"Predicted {name}",
        "Perfect prediction",
        "the dots follow the line",
    )
    if labels.quantile is not None:
        x_title = line_name = f"Predicted {labels.statistic_name}"
        percentage = numbers.format_exact(round(100 * labels.quantile, 6))
        ideal = f"{percentage}% of dots are below the line"
    x_axis = build_x_axis(compute_limits(predicted), formatter, x_title)
    y_axis = build_y_axis(compute_limits(predicted, actual), formatter)
    series: list[Series] = [
        Points(predicted, actual, "data", 0.4, 0.45),
        _build_identity_line(x_axis, y_axis, line_name),
    ]
    title = "Predicted and actual values"
    if (typical_error := plots.typical_error) and labels.model.explained < 1 - 1e-9:
        title = capitalize_first(
            f"{numbers.format_share(plots.share_within_typical_error)} of predictions are within "
            f"{label_text.format_amount(labels.outcome, typical_error, is_difference=True)}"
        )
    subtitle = f"Actual {name}. Ideally {ideal}."
    return _build_panel(title, subtitle, x_axis, y_axis, series)


def _build_residual_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    predicted, residuals = plots.series["misses"]
    check, prefix = (
        summary.find_raised_check(labels.model, "heteroskedastic"),
        _get_transform_prefix(labels),
    )
    edges = np.ravel([tercile[:2] for tercile in plots.tercile_errors])
    half_widths = np.repeat([tercile[2] for tercile in plots.tercile_errors], 2)
    x_axis = build_x_axis(
        compute_limits(predicted),
        numbers.format_exact if prefix else axes.build_outcome_formatter(labels),
        f"Predicted {prefix}{labels.format_subject()}",
    )
    y_limits = compute_limits(residuals, half_widths, -half_widths, margin=0.1)
    y_axis = build_y_axis(y_limits, _build_residual_formatter(labels))
    color: ColorRole = "caution" if check else "accent"
    series: list[Series] = [
        Band(edges, -half_widths, half_widths, color, 0.12),
        Points(predicted, residuals, "data", 0.4, 0.45),
        Line(x_axis.limits, [0, 0], "text", 0.6),
        *(Line(edges, bound, color, 1.1) for bound in (half_widths, -half_widths)),
    ]
    title = "Errors are uneven in size" if check else "No clear change in the size of errors"
    annotations = []
    if check and (direction := compute_residual_trend(check)):
        titles = {1: "Errors grow with the prediction", -1: "Errors shrink as the prediction grows"}
        title = titles[direction]
        annotations = [
            Annotation(f"±{size}", x, y_limits[0], "caution")
            for x, size in zip(x_axis.limits, format_residual_sizes(labels, check), strict=True)
        ]
    subtitle = "Actual minus predicted, and a band of typical errors. Ideally it is level."
    is_caution = bool(check and check.caution)
    return _build_panel(title, subtitle, x_axis, y_axis, series, annotations, is_caution)


def _build_quantile_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    expected, residuals = plots.series["quantiles"]
    formatter = _build_residual_formatter(labels)
    x_axis = build_x_axis(compute_limits(expected), formatter, "Expected from a bell curve")
    y_axis = build_y_axis(compute_limits(expected, residuals), formatter)
    series: list[Series] = [
        Points(expected, residuals, "muted", 0.4, 0.6),
        _build_identity_line(x_axis, y_axis, "Bell curve"),
    ]
    tail_size = max(len(expected) // 100, 2)
    is_lower_heavy, is_upper_heavy = (
        bool(abs(residuals[tail].mean()) > HEAVY_TAIL_RATIO * abs(expected[tail].mean()))
        for tail in (slice(tail_size), slice(-tail_size, None))
    )
    title = {
        (True, True): "Large errors are more common than in a bell curve",
        (False, True): "The largest errors are predictions that are too low",
        (True, False): "The largest errors are predictions that are too high",
        (False, False): "The largest errors are no larger than expected",
    }[is_lower_heavy, is_upper_heavy]
    subtitle = "Errors in order of size (Q-Q plot). Ideally the dots follow the line."
    return _build_panel(title, subtitle, x_axis, y_axis, series)


def _build_calibration_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    predicted, actual = plots.series["calibration"]
    max_error = float(np.abs(actual - predicted).max())
    if labels.family.has_levels:
        noun, tolerance = "chance", 0.015
        error_text = numbers.format_points(numbers.format_fixed(100 * max_error, 0))
    else:
        noun, tolerance = "average", 0.015 * predicted.mean()
        error_text = label_text.format_amount(labels.outcome, max_error, is_difference=True)
    formatter = axes.build_outcome_formatter(labels)
    limits = compute_limits(predicted, actual, [0], margin=0.06)
    x_axis = build_x_axis(limits, formatter, f"Predicted {noun}")
    y_axis = build_y_axis(limits, formatter)
    series: list[Series] = [
        _build_identity_line(x_axis, y_axis, "Perfect"),
        Points(predicted, actual, "text", 0.7, 0.9),
    ]
    verdict = "match the data" if max_error < tolerance else f"are off by up to {error_text}"
    subtitle = "Actual results, in groups (calibration). Ideally the dots follow the line."
    return _build_panel(f"Predicted {noun}s {verdict}", subtitle, x_axis, y_axis, series)


def _build_roc_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    false_positive_rates, true_positive_rates = plots.series["roc"]
    limits, baseline = (-0.02, 1.02), Annotation("Guessing", 0.75, 0.55, "muted", is_below=True)
    sensitivity = float(np.interp(0.1, false_positive_rates, true_positive_rates))
    return _build_panel(
        f"At 10% false alarms, it catches {numbers.format_share(sensitivity)} of events",
        "Events caught (ROC curve). Ideally the curve is near the top left.",
        build_x_axis(limits, axes.format_percent_tick, "False alarms", [0, 0.5, 1]),
        build_y_axis(limits, axes.format_percent_tick),
        [
            Line([0, 1], [0, 1], "muted", 0.8, "dashed", baseline),
            Line(false_positive_rates, true_positive_rates, "accent"),
        ],
    )


def _build_influence_panel(labels: ModelLabels, plots: PlotData) -> Panel:
    rows, distances = plots.series["influence"]
    check = summary.find_raised_check(labels.model, "influential")
    max_row, max_distance = rows[distances.argmax()], distances.max()
    suffixes = numbers.MAGNITUDE_ABBREVIATIONS if rows.max() > 9_999 else ()
    x_axis = build_x_axis(
        compute_limits(rows, margin=0.02),
        lambda row: numbers.format_exact(row, suffixes),
        "Row in the data",
        integer=True,
    )
    y_axis = build_y_axis((0, max(1.2 * max_distance, 0.25)), numbers.format_exact)
    color: ColorRole = "caution" if check else "text"
    annotation = Annotation(f"Largest: row {max_row:,}", max_row, max_distance, color)
    series: list[Series] = [
        Intervals(rows, np.zeros(len(rows)), distances, "muted", 0.6),
        Points([max_row], [max_distance], color, 0.6, label=annotation),
    ]
    title = f"{'One' if check else 'No single'} {labels.noun} sways the result"
    if not any(other.code == "influential" for other in labels.model.checks):
        title = f"How much each {labels.noun} counts"
    subtitle = "Influence (Cook’s distance). Ideally no spike stands out."
    return _build_panel(title, subtitle, x_axis, y_axis, series, is_caution=bool(check))
