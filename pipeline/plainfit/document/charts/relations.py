"""The chart of each finding: the fitted relation over the adjusted data."""

from collections.abc import Iterable, Iterator

import numpy as np

from plainfit.document.charts import axes
from plainfit.document.charts.spec import (
    LEGEND_STYLES,
    Axis,
    Band,
    ChartSpec,
    Intervals,
    Limits,
    Line,
    Points,
    Series,
    Tick,
)
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import findings
from plainfit.results.plot_data import Relation
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variables import Variable

JITTER = 0.17  # as a fraction of the spacing between values
MAX_DISCRETE_VALUES = 12
MAX_LARGE_POINTS = 150


def build_shared_y_axis(labels: ModelLabels, relations: Iterable[Relation]) -> Axis:
    """The limits contain every line, and all but the most extreme points."""
    values = []
    for relation in relations:
        values.append(relation.y if relation.binned else np.quantile(relation.y, [0.005, 0.995]))
        values += [line.y for line in relation.lines]
        if labels.family.has_levels and len(relation.lines[0].x) <= MAX_DISCRETE_VALUES:
            values += [bound for line in relation.lines for bound in (line.low, line.high)]
    low, high = axes.compute_limits(*values, margin=0.07)
    if not labels.family.capabilities.has_identity_link:
        low, high = max(low, 0), min(high, 1.01 * labels.family.max_mean)
    return axes.build_y_axis((low, high), axes.build_outcome_formatter(labels))


def build_relation_chart(
    labels: ModelLabels, effect: VariableEffect, relation: Relation, y_axis: Axis
) -> ChartSpec:
    variable = labels.model.get_variable(effect.variable)
    x, x_limits = _jitter_discrete_values(variable, relation)
    if relation.binned:
        radius, opacity = 0.6, 0.9
    else:
        radius, opacity = (0.28, 0.42) if len(x) > MAX_LARGE_POINTS else (0.45, 0.7)
    legend = []
    if effect.moderator:
        moderator = labels.model.get_variable(effect.moderator)
        legend = [
            f"{label_text.get_heading(moderator)}: {label_text.format_value(moderator, line.given)}"
            for line in relation.lines
            if line.given is not None
        ]
    narrator = EffectNarrator(labels, effect)
    title = findings.CHART_TITLE(subject=narrator.subject, name=label_text.get_label(variable))
    alt_text = findings.CHART_DESCRIPTION(title=title, text=narrator.describe_briefly())
    points = Points(x, relation.y, "data", radius, opacity)
    return ChartSpec(
        x_axis=_build_variable_axis(variable, relation, x_limits),
        y_axis=y_axis,
        series=[points, *_build_fitted_series(variable, effect, relation)],
        alt_text=strip_emphasis(alt_text),
        title=title,
        legend=legend,
    )


def _jitter_discrete_values(variable: Variable, relation: Relation) -> tuple[np.ndarray, Limits]:
    """Return the points' x values, offset where equal ones would overlap, and the axis limits."""
    x, distinct, grid = relation.x.astype(float), np.unique(relation.x), relation.lines[0].x
    if not variable.levels and (relation.binned or len(distinct) > MAX_DISCRETE_VALUES):
        return x, axes.compute_limits(grid)
    spacing = 1.0 if variable.levels or len(distinct) < 2 else float(np.diff(distinct).min())
    if not relation.binned:
        x += JITTER * spacing * np.random.default_rng(0).uniform(-1, 1, len(x))
    if variable.levels:
        return x, (-0.5, len(grid) - 0.5)
    return x, axes.compute_limits(grid, [grid[0] - spacing / 3, grid[-1] + spacing / 3])


def _build_variable_axis(variable: Variable, relation: Relation, limits: Limits) -> Axis:
    if variable.levels:
        names = (_format_level(variable, level.name) for level in variable.levels)
        ticks = [Tick(index, name) for index, name in enumerate(names)]
        return Axis(limits, ticks, "", is_categorical=True)
    unit = variable.unit[1] if variable.unit else ""
    is_unit_implied = (
        unit == "%"
        or label_text.get_currency(variable)
        or label_text.has_unit_in_label(variable)
        or variable.is_date
        or variable.is_calendar
    )
    return axes.build_x_axis(
        limits,
        axes.build_tick_formatter(variable),
        "" if is_unit_implied else unit,
        integer=bool((relation.x == relation.x.round()).all()),
    )


def _format_level(variable: Variable, level: str) -> str:
    if label_text.is_presence_indicator(variable):
        return "with" if label_text.is_present(variable, level) else "without"
    return label_text.format_value(variable, level, brief=True)


def _build_fitted_series(
    variable: Variable, effect: VariableEffect, relation: Relation
) -> Iterator[Series]:
    line_count, styles = len(relation.lines), LEGEND_STYLES
    if line_count == 1 and not effect.clear:
        styles = (("muted", "dashed"),)
    for line, (color, style) in zip(relation.lines, styles, strict=False):
        if variable.levels:
            yield Intervals(line.x, line.low, line.high, color, 0.9)
            yield Points(line.x, line.y, color, 0.75)
        elif line_count <= 2:
            yield Band(line.x, line.low, line.high, color, 0.2 / line_count)
        if len(variable.levels) <= 2 or line_count > 1:
            yield Line(line.x, line.y, color, style=style)
