"""The chart of importance against average score."""

from math import dist, floor

import numpy as np

from plainfit.document.charts.axes import build_x_axis, compute_limits, compute_tick_values
from plainfit.document.charts.point_labels import POINT_RADIUS, Point, position_labels
from plainfit.document.charts.spec import (
    Annotation,
    Axis,
    ChartSpec,
    ColorRole,
    Limits,
    Line,
    Points,
    Series,
    Tick,
)
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.narrative.questions.priorities import PriorityNarrator
from plainfit.narrative.templates import priorities as text

MAX_POINTS, MAX_LABEL_LENGTH, MAX_TICK_INTERVALS = 16, 32, 9
# In millimetres: the least width of the plot area on a page, and the height of the axis's text.
PLOT_WIDTH, AXIS_HEIGHT = 160, 10.1
COLORS: dict[str, ColorRole] = {"first": "accent", "ranked": "text"}


def build_priority_chart(narrator: PriorityNarrator, height_mm: float) -> ChartSpec:
    """The chart is for a panel of the page's width. It has the first `MAX_POINTS` items."""
    answer = narrator.answer
    items = [item for item in answer.items if item.per_point][:MAX_POINTS]
    x = [item.average for item in items]
    y = [answer.direction * narrator.get_values(item)[0] for item in items]
    # A tenth of the scale is the least span, so that nearly equal averages look so.
    center, half_span = (min(x) + max(x)) / 2, (answer.scale[1] - answer.scale[0]) / 20
    low, high = compute_limits(x, [center - half_span, center + half_span], margin=0.1)
    x_limits, x_ticks = _align_limits((max(low, answer.scale[0]), min(high, answer.scale[1])))
    y_limits, y_ticks = _align_limits(compute_limits(y, [0], margin=0.1))
    x_unit = (x_limits[1] - x_limits[0]) / PLOT_WIDTH
    y_unit = (y_limits[1] - y_limits[0]) / (height_mm - AXIS_HEIGHT)

    def convert_to_data(point: Point) -> Point:
        return x_limits[0] + point[0] * x_unit, y_limits[0] + point[1] * y_unit

    points = [
        ((a - x_limits[0]) / x_unit, (b - y_limits[0]) / y_unit) for a, b in zip(x, y, strict=True)
    ]
    names = [truncate_text(narrator.format_name(item), MAX_LABEL_LENGTH) for item in items]
    boxes = position_labels(
        points, names, (PLOT_WIDTH, height_mm - AXIS_HEIGHT), -y_limits[0] / y_unit
    )
    # A slide's chart needs a series with at least as many points as it has labels.
    zero_line = Line(np.linspace(*x_limits, MAX_POINTS), np.zeros(MAX_POINTS), "data", 0.6)
    series: list[Series] = [zero_line]
    markers, annotations = [], []
    for item, name, point, box in zip(items, names, points, boxes, strict=True):
        color, (point_x, point_y) = COLORS.get(item.status, "muted"), convert_to_data(point)
        radius = 1.3 if item.status == "first" else 1.0
        markers.append(Points([point_x], [point_y], color if item.is_ranked else "data", radius))
        if box is None:
            continue
        anchor = convert_to_data(((box.left + box.right) / 2, box.bottom - 0.2))
        annotations.append(Annotation(name, *anchor, color))
        if dist(point, nearest := box.find_nearest_point(point)) > 1.5 * POINT_RADIUS:
            end_x, end_y = convert_to_data(nearest)
            series.append(Line([point_x, end_x], [point_y, end_y], "data", 0.4))

    def format_importance(value: float) -> str:
        number, outcome = numbers.format_exact(value), narrator.labels.outcome
        if answer.outcome_levels:
            return number
        return label_text.format_with_unit(outcome, number, is_difference=True, brief=True)

    return ChartSpec(
        x_axis=build_x_axis(x_limits, numbers.format_exact, _format_axis_title(narrator), x_ticks),
        y_axis=Axis(y_limits, [Tick(value, format_importance(value)) for value in y_ticks]),
        series=[*series, *reversed(markers)],
        annotations=annotations,
        alt_text=text.CHART_DESCRIPTION(names=narrator.labels.join_phrase(answer.leaders)),
        title=text.CHART_TITLE,
        height_mm=height_mm,
    )


def _align_limits(limits: Limits) -> tuple[Limits, list[float]]:
    """Return `limits` extended down to a tick, where a slide's axis starts, and the ticks."""
    first, second, *_ = compute_tick_values(limits, MAX_TICK_INTERVALS)
    step = second - first
    indices = range(floor(limits[0] / step + 1e-9), floor(limits[1] / step + 1e-9) + 1)
    return (indices[0] * step, limits[1]), [index * step for index in indices]


def _format_axis_title(narrator: PriorityNarrator) -> str:
    low, high = map(numbers.format_exact, narrator.answer.scale)
    if words := narrator.answer.scale_labels:
        return text.WORD_SCORE_AXIS(low=low, high=high, first=words[0], last=words[1])
    return text.SCORE_AXIS(low=low, high=high)
