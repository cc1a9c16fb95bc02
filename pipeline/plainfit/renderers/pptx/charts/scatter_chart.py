"""A `ChartSpec` as an XY chart.

That type has no filled areas, category axes or free text. So a band is one line that runs up and
down, and annotations, categories and dates are the labels of invisible points.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plainfit.document.charts.spec import (
    LEGEND_STYLES,
    Annotation,
    Band,
    ChartSpec,
    Intervals,
    Line,
    Points,
    Series,
    Tick,
)
from plainfit.document.text_metrics import MM_PER_POINT
from plainfit.renderers.pptx.charts import elements
from plainfit.renderers.pptx.charts.elements import X_AXIS_ID, Y_AXIS_ID, DataLabel, build_values
from plainfit.renderers.pptx.charts.sampling import sample_series, trace_band
from plainfit.renderers.pptx.charts.scales import build_scale
from plainfit.renderers.pptx.charts.workbook import ChartWorkbook
from plainfit.renderers.pptx.drawing import NO_LINE, Box, build_fill, build_line
from plainfit.renderers.pptx.text import TextParagraph

# In points.
FONT_SIZE, LINE_HEIGHT, PADDING, LEGEND_KEY_WIDTH = 14, 18, 12, 56
# Marks are this many times as large as on a page.
MARK_SCALE = 2
X_INTERVAL_COUNT = 6
DASH_PRESETS = {"solid": "solid", "dashed": "sysDash", "dotted": "sysDot"}
NO_MARKER = f"<c:marker>{build_values(symbol='none')}</c:marker>"
INVISIBLE_STYLE = f"<c:spPr>{NO_LINE}</c:spPr>{NO_MARKER}"
SERIES_NAMES = {Line: "Line", Points: "Points", Band: "Range", Intervals: "Range"}


def add_scatter_chart(shapes: Any, spec: ChartSpec, frame: elements.ChartFrame) -> Any:
    chart = _ScatterChart(spec, frame)
    plot_area = chart.build_plot_area()
    legend = chart.build_legend()
    return elements.add_chart(shapes, frame, plot_area, chart.workbook, spec.alt_text, legend)


class _ScatterChart:
    def __init__(self, spec: ChartSpec, frame: elements.ChartFrame) -> None:
        box, font = frame.box, frame.font
        x_ticks = spec.x_axis.alternative_ticks.get(X_INTERVAL_COUNT, spec.x_axis.ticks)
        spec = replace(spec, x_axis=replace(spec.x_axis, ticks=x_ticks))
        self.spec, self.box, self.font = spec, box, font
        self.series_elements: list[str] = []
        self.legend_indices: list[int] = []
        self.samples = [(s, rows) for s in spec.series if len(rows := sample_series(s, spec))]
        # LibreOffice loses the earlier series whenever it reads a longer one.
        lengths = [len(rows) * (1 + isinstance(series, Band)) for series, rows in self.samples]
        self.workbook = ChartWorkbook(max(lengths, default=0))
        x_minimum, y_minimum = (
            min((rows[:, i].min() for _, rows in self.samples), default=np.inf) for i in (0, 1)
        )
        self.x_scale = build_scale(spec.x_axis, x_minimum)
        self.y_scale = build_scale(spec.y_axis, y_minimum)
        label_width = max((self._measure(tick.label) for tick in spec.y_axis.ticks), default=0)
        self.y_label_width = min(label_width, box.width / 4)
        left = self.y_label_width + 2 * PADDING + LINE_HEIGHT * bool(spec.y_axis.title)
        self.legend_names = {
            style: font.truncate_to_width(name, FONT_SIZE, box.width - left - 2 * LEGEND_KEY_WIDTH)
            for style, name in zip(LEGEND_STYLES, spec.legend, strict=False)
        }
        entry_widths = [self._measure(n) + LEGEND_KEY_WIDTH for n in self.legend_names.values()]
        is_one_row = len(entry_widths) * max(entry_widths, default=0) <= box.width - left
        legend_height = (LINE_HEIGHT + 4) * (
            bool(entry_widths) if is_one_row else len(entry_widths)
        )
        self.legend_box = Box(left, frame.caption_height, box.width - left, legend_height)
        top = frame.caption_height + legend_height + PADDING
        line_count = 1 + spec.x_axis.is_categorical + bool(spec.x_axis.title)
        height = box.height - top - line_count * LINE_HEIGHT - 1.5 * PADDING
        self.plot_box = Box(left, top, box.width - left - 2 * PADDING, height)

    def _measure(self, text: str) -> float:
        return self.font.measure_width(text, FONT_SIZE)

    def build_plot_area(self) -> str:
        (x_low, _), (y_low, _) = self.x_scale.limits, self.y_scale.limits
        grid = f"<c:spPr>{build_line(build_fill('grid'), 0.75)}</c:spPr>"
        if not self.y_scale.number_format:
            for value, _ in self.spec.y_axis.ticks:
                self._add_series("Grid", self.x_scale.limits, [value, value], grid + NO_MARKER)
        for series, rows in self.samples:
            self._add_marks(series, rows)
        if not self.x_scale.number_format:
            ticks = self._fit_x_ticks()
            self._add_labels([(x, y_low, _build_tick_label(text, "b")) for x, text in ticks])
        if not self.y_scale.number_format:
            ticks = [
                Tick(y, self.font.truncate_to_width(text, FONT_SIZE, self.y_label_width))
                for y, text in self.spec.y_axis.ticks
            ]
            self._add_labels([(x_low, y, _build_tick_label(text, "l")) for y, text in ticks])
        labels = [s.label for s in self.spec.series if isinstance(s, Line | Points) and s.label]
        self._add_labels(list(map(self._position_annotation, [*labels, *self.spec.annotations])))
        grid_lines = f"<c:majorGridlines>{grid}</c:majorGridlines>" * bool(self.y_scale.step)
        return (
            f"{elements.build_layout(self.plot_box, self.box, is_plot_area=True)}<c:scatterChart>"
            f"{build_values(scatterStyle='lineMarker', varyColors=0)}"
            f"{''.join(self.series_elements)}{elements.AXIS_IDS}</c:scatterChart>"
            f"{self._build_axis(X_AXIS_ID)}{self._build_axis(Y_AXIS_ID, grid_lines)}"
        )

    def build_legend(self) -> str:
        if not self.legend_indices:
            return ""
        hidden_entries = "".join(
            f"<c:legendEntry>{build_values(idx=index, delete=1)}</c:legendEntry>"
            for index in range(len(self.series_elements))
            if index not in self.legend_indices
        )
        return (
            f"<c:legend>{build_values(legendPos='t')}{hidden_entries}"
            f"{elements.build_layout(self.legend_box, self.box)}{build_values(overlay=0)}"
            f"{elements.build_text_properties(FONT_SIZE, 'text')}</c:legend>"
        )

    def _build_axis(self, axis_id: int, decorations: str = "") -> str:
        is_x = axis_id == X_AXIS_ID
        axis, scale = (self.spec.x_axis, self.x_scale) if is_x else (self.spec.y_axis, self.y_scale)
        if axis.title:
            length = self.plot_box.width if is_x else self.plot_box.height
            text = self.font.truncate_to_width(axis.title, FONT_SIZE, length)
            # A title's automatic position would cover ticks that are drawn as labelled points.
            center = length / 2 - self._measure(text) / 2
            left, top = self.plot_box.left + center, self.box.height - LINE_HEIGHT - PADDING / 2
            corner = Box(left, top, 0, 0) if is_x else Box(0, self.plot_box.top + center, 0, 0)
            decorations += elements.build_title(
                text, FONT_SIZE, corner, self.box, 0 if is_x else -90
            )
        return elements.build_value_axis(
            axis_id,
            "b" if is_x else "l",
            scale.limits,
            decorations=decorations,
            line=build_line(build_fill("data"), 1) if is_x else NO_LINE,
            number_format=scale.number_format,
            step=scale.step,
            font_size=FONT_SIZE,
        )

    def _add_marks(self, series: Series, rows: np.ndarray) -> None:
        name = SERIES_NAMES[type(series)]
        match series:
            case Line():
                width, dash = MARK_SCALE * series.width_pt, DASH_PRESETS[series.style]
                style = f"<c:spPr>{build_line(build_fill(series.color), width, dash)}</c:spPr>"
                style += NO_MARKER
                if legend_name := self.legend_names.pop((series.color, series.style), ""):
                    name = legend_name
                    self.legend_indices.append(len(self.series_elements))
            case Points():
                size = max(round(2 * MARK_SCALE * series.radius_mm / MM_PER_POINT), 4)
                # LibreOffice ignores the opacity of markers.
                fill = build_fill(series.color, lightness=0.7 * (1 - series.opacity))
                style = (
                    f"<c:spPr>{NO_LINE}</c:spPr><c:marker>"
                    f"{build_values(symbol='circle', size=size)}"
                    f"<c:spPr>{fill}{NO_LINE}</c:spPr></c:marker>"
                )
            case Intervals():
                line = build_line(build_fill(series.color), MARK_SCALE * series.width_pt)
                radii = (rows[:, 2] - rows[:, 1]) / 2
                style = INVISIBLE_STYLE
                style += elements.build_error_bars(self.workbook, radii, radii, line, axis="y")
                rows = np.column_stack([rows[:, 0], rows[:, 1] + radii])
            case Band():
                span = self._to_offset(rows[-1, 0]) - self._to_offset(rows[0, 0])
                width = span / max(len(rows) - 1, 1)
                line = build_line(build_fill(series.color, series.opacity), width)
                style = f"<c:spPr>{line}</c:spPr>{NO_MARKER}"
                y_low, y_high = self.y_scale.limits
                rows = trace_band(rows, width / 2 / self.plot_box.height * (y_high - y_low))
        self._add_series(name, rows[:, 0], rows[:, 1], style)

    def _add_series(self, name: str, x: ArrayLike, y: ArrayLike, style: str) -> None:
        x_values = self.workbook.add_numbers("x", np.ravel(x))
        y_values = self.workbook.add_numbers(name, np.ravel(y))
        index, name_reference = len(self.series_elements), self.workbook.build_name_reference()
        self.series_elements.append(
            f"<c:ser>{elements.build_series_start(index, name_reference)}{style}"
            f"<c:xVal>{x_values}</c:xVal><c:yVal>{y_values}</c:yVal>{build_values(smooth=0)}</c:ser>"
        )

    def _add_labels(self, points: Sequence[tuple[float, float, DataLabel]]) -> None:
        if points:
            x, y, labels = zip(*points, strict=True)
            style = INVISIBLE_STYLE + elements.build_data_labels(labels, FONT_SIZE)
            self._add_series("Label position", x, y, style)

    def _to_offset(self, x: float) -> float:
        """Return the distance of `x` from the plot area's left edge."""
        low, high = self.x_scale.limits
        return (x - low) / (high - low) * self.plot_box.width

    def _fit_x_ticks(self) -> list[Tick]:
        """Wrap categories to two lines. Omit any other tick that would overlap an earlier one."""
        ticks: list[Tick] = []
        for value, label in self.spec.x_axis.ticks:
            if self.spec.x_axis.is_categorical:
                width = self.plot_box.width / len(self.spec.x_axis.ticks) - PADDING / 2
                label = self.font.wrap_text(label, FONT_SIZE, width, max_line_count=2)
            elif any(
                abs(self._to_offset(value) - self._to_offset(other.value))
                < (self._measure(label) + self._measure(other.label) + PADDING) / 2
                for other in ticks
            ):
                continue
            ticks.append(Tick(value, label))
        return ticks

    def _position_annotation(self, annotation: Annotation) -> tuple[float, float, DataLabel]:
        """Move the annotation's point until the text above or below it is inside the plot area."""
        text = self.font.truncate_to_width(annotation.text, FONT_SIZE, self.plot_box.width / 2)
        (x_low, x_high), (y_low, y_high) = self.x_scale.limits, self.y_scale.limits
        x_margin = (self._measure(text) + PADDING) / 2 / self.plot_box.width * (x_high - x_low)
        y_margin = (LINE_HEIGHT + PADDING) / self.plot_box.height * (y_high - y_low)
        x = float(np.clip(annotation.x, x_low + x_margin, x_high - x_margin))
        y_range = (y_low + y_margin, y_high) if annotation.is_below else (y_low, y_high - y_margin)
        paragraph = TextParagraph(text, annotation.color, is_bold=True)
        label = DataLabel(paragraph, "b" if annotation.is_below else "t")
        return x, float(np.clip(annotation.y, *y_range)), label


def _build_tick_label(text: str, position: str) -> DataLabel:
    return DataLabel(TextParagraph(text, "muted"), position)
