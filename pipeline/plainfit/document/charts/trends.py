"""Charts of a model's leading findings over successive runs."""

from itertools import islice, takewhile

import numpy as np

from plainfit.document.charts import axes
from plainfit.document.charts.spec import Band, ChartSpec, Line, Points
from plainfit.document.tree import Panel, PanelGrid
from plainfit.narrative.drift.items import describe_contrast
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.changes import Track, TrendPoint
from plainfit.results.models import Model

COLUMN_COUNT = 3
MIN_RUN_COUNT = 3


def build_trend_grid(model: Model, track: Track | None) -> PanelGrid | None:
    """Findings that moved come first. Return None if none has `MIN_RUN_COUNT` comparable runs."""
    if not (track and track.changes and track.trend):
        return None
    moved_variables = {move.variable for move in track.changes.effect_changes}
    effects = sorted(
        model.variable_effects, key=lambda effect: effect.variable not in moved_variables
    )
    candidates = (
        _build_panel(EffectNarrator(ModelLabels(model), effect), points)
        for effect in effects
        if len(points := _select_comparable_points(track, effect.variable)) >= MIN_RUN_COUNT
    )
    panels = list(islice(candidates, COLUMN_COUNT))
    return PanelGrid(COLUMN_COUNT, panels) if panels else None


def _select_comparable_points(track: Track, variable: str) -> list[TrendPoint]:
    """Return the latest consecutive runs that used the current step for `variable`."""
    step = track.trend[-1].steps.get(variable)
    points = takewhile(lambda point: point.steps.get(variable) == step, reversed(track.trend))
    return list(points)[::-1] if step else []


def _build_panel(narrator: EffectNarrator, points: list[TrendPoint]) -> Panel:
    effect, step = narrator.effect, narrator.effect.step
    assert step is not None
    is_ratio = narrator.build_formatter(step).is_in_percent
    intervals = [point.intervals[effect.variable] for point in points]
    values = np.array([(interval.estimate, interval.low, interval.high) for interval in intervals])
    is_in_hundredths = is_ratio or effect.scale == "chance"
    estimate, low, high = (values.T - is_ratio) * (100 if is_in_hundredths else 1)

    def format_tick(value: float) -> str:
        if not is_in_hundredths:
            return axes.build_tick_formatter(narrator.labels.outcome, signed=True)(value)
        return (
            ("+" if value > 0 else "") + numbers.format_exact(value) + ("%" if is_ratio else " pts")
        )

    runs, title = np.arange(len(points)), label_text.get_capitalized_label(narrator.variable)
    dates = [f"{point.run_time.day} {point.run_time:%b}" for point in points]
    x_limits, tick_values = axes.compute_limits(runs), [len(runs) - 1, 0, len(runs) // 2]
    chart = ChartSpec(
        x_axis=axes.build_x_axis(x_limits, lambda run: dates[int(run)], None, tick_values),
        y_axis=axes.build_y_axis(axes.compute_limits(low, high, [0]), format_tick),
        series=[
            Line(x_limits, [0, 0], "muted", 0.6),
            Band(runs, low, high, "accent"),
            Line(runs, estimate, "accent"),
            Points(runs[-1:], estimate[-1:], "accent", 0.8),
        ],
        alt_text=f"{title}, over the last {len(points)} runs",
        height_mm=34,
    )
    return Panel(title, describe_contrast(narrator, step), chart=chart)
