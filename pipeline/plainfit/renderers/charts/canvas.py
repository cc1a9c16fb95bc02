"""Draws a `ChartSpec` directly on matplotlib's Agg renderer, which is far faster than a figure.

Lengths are in millimetres, from the bottom left corner.
"""

import io
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike
from PIL import Image

from plainfit.document.charts.spec import (
    Annotation,
    Band,
    ChartSpec,
    ColorRole,
    Intervals,
    Line,
    Points,
    Series,
)
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.renderers.theme import Asset, Theme

DEFAULT_DPI = 220
# Of labels in 7.5 pt type.
CHARACTER_WIDTH, LINE_HEIGHT = 1.36, 3.4
TICK_LENGTH, TICK_LABEL_OFFSET = 0.8, 1.1
DASH_PATTERNS: dict[str, list[float] | None] = {
    "solid": None,
    "dashed": [3.5, 2],
    "dotted": [1, 1.6],
}


class ChartLabel(NamedTuple):
    """`left`, `top` and `width` are percentages of the image, from its top left corner."""

    text: str
    left: float
    top: float
    width: float
    alignment: Literal["center", "right"]
    annotation_color: ColorRole | None


@dataclass(frozen=True)
class ChartImage:
    """The image has no text: labels are set over it, so that they are sharp and searchable."""

    image: Asset
    labels: list[ChartLabel]


def draw_chart(
    spec: ChartSpec, width_mm: float, theme: Theme, dpi: int = DEFAULT_DPI
) -> ChartImage:
    with np.errstate(all="ignore"):
        canvas = _Canvas(spec, width_mm, theme, dpi)
        canvas.draw_frame()
        for series in spec.series:
            canvas.draw_series(series)
        if spec.x_axis.is_categorical:
            canvas.add_category_labels()
        else:
            canvas.draw_x_ticks()
        for annotation in spec.annotations:
            canvas.add_annotation(annotation)
    return ChartImage(Asset("image/png", canvas.encode_png()), canvas.labels)


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


class _Canvas:
    """`left`, `right`, `bottom` and `top` are the edges of the plot area."""

    def __init__(self, spec: ChartSpec, width: float, theme: Theme, dpi: int) -> None:
        self.x_axis, self.y_axis, self.theme = spec.x_axis, spec.y_axis, theme
        self.width, self.height = width, spec.height_mm
        label_length = max((len(tick.label) for tick in self.y_axis.ticks), default=0)
        self.left, self.right = min(label_length * CHARACTER_WIDTH + 1.8, width / 2.5), width - 0.3
        self.bottom = LINE_HEIGHT * (1.45 + (self.x_axis.title is not None))
        self.top = self.height - LINE_HEIGHT / 2
        self.labels: list[ChartLabel] = []
        self._occupied_boxes: list[tuple[float, float, float]] = []  # left, right, top
        self._pixels_per_mm = dpi / 25.4
        self._renderer = RendererAgg(
            round(width * self._pixels_per_mm), round(self.height * self._pixels_per_mm), dpi
        )
        self._pixels = np.asarray(self._renderer.buffer_rgba())
        self._pixels[:] = 255

    def draw_frame(self) -> None:
        """Draw the grid lines with their labels, and the x axis with its title."""
        for value, label in self.y_axis.ticks:
            self.draw_series(Line(self.x_axis.limits, [value, value], "grid", 0.5))
            text = truncate_text(label, int(self.left / CHARACTER_WIDTH))
            top = float(self._scale_y(value)) + LINE_HEIGHT / 2
            self._add_label(text, 0, top, self.left - 1, "right")
        self.draw_series(Line(self.x_axis.limits, [self.y_axis.limits[0]] * 2, "data", 0.6))
        if self.x_axis.title:
            width = self.right - self.left
            text = truncate_text(self.x_axis.title, int(width / CHARACTER_WIDTH))
            self._add_label(text, self.left, LINE_HEIGHT, width)

    def draw_series(self, series: Series) -> None:
        color, identity = self.theme.get_color(series.color), Affine2D()
        match series:
            case Line(x=x, y=y):
                pen = self._create_pen(series.color, series.width_pt)
                pen.set_dashes(0, DASH_PATTERNS[series.style])
                self._renderer.draw_path(pen, self._build_path(x, y), identity)
            case Intervals(x=x, low=low, high=high):
                # NaN breaks the path between one interval and the next.
                y = np.column_stack([low, high, np.full(np.shape(x), np.nan)]).ravel()
                self.draw_series(Line(np.repeat(x, 3), y, series.color, series.width_pt))
            case Band(x=x, low=low, high=high):
                path = self._build_path(np.r_[x, np.flip(x)], np.r_[low, np.flip(high)])
                pen, fill = self._create_pen(series.color, 0), to_rgba(color, series.opacity)
                self._renderer.draw_path(pen, path, identity, fill)
            case Points(x=x, y=y):
                pen, fill = self._create_pen(series.color, 0), to_rgba(color, series.opacity)
                size, path = (
                    Affine2D().scale(series.radius_mm * self._pixels_per_mm),
                    self._build_path(x, y),
                )
                self._renderer.draw_markers(pen, Path.unit_circle(), size, path, identity, fill)
        if isinstance(series, Line | Points) and series.label:
            self.add_annotation(series.label)

    def draw_x_ticks(self) -> None:
        """Use the set of ticks that suits the axis's width, less any whose label would overlap."""
        label_length = max((len(tick.label) for tick in self.x_axis.ticks), default=0)
        capacity = (self.right - self.left) / ((label_length + 2) * CHARACTER_WIDTH)
        ticks = self.x_axis.alternative_ticks.get(int(np.clip(capacity, 2, 6)), self.x_axis.ticks)
        pen = self._create_pen("data", 0.6)
        pen.set_clip_rectangle(None)
        for value, label in ticks:
            x = float(self._scale_x(value))
            if self._add_label_if_free(label, x, self.bottom - TICK_LABEL_OFFSET):
                vertices = np.array([[x, self.bottom], [x, self.bottom - TICK_LENGTH]])
                self._renderer.draw_path(pen, Path(vertices * self._pixels_per_mm), Affine2D())

    def add_category_labels(self) -> None:
        width = (self.right - self.left) / len(self.x_axis.ticks)
        for index, label in self.x_axis.ticks:
            text = truncate_text(label, int(width / CHARACTER_WIDTH))
            self._add_label(text, self.left + index * width, self.bottom - TICK_LABEL_OFFSET, width)

    def add_annotation(self, annotation: Annotation) -> None:
        offset = -0.6 if annotation.is_below else LINE_HEIGHT + 0.6
        x, top = float(self._scale_x(annotation.x)), float(self._scale_y(annotation.y)) + offset
        top = min(max(top, self.bottom + LINE_HEIGHT), self.height)
        self._add_label_if_free(annotation.text, x, top, self.left, annotation.color)

    def encode_png(self) -> bytes:
        return encode_png(Image.fromarray(self._pixels).convert("RGB"))

    def _scale_x(self, x: ArrayLike) -> np.ndarray:
        low, high = self.x_axis.limits
        return self.left + (np.asarray(x) - low) / (high - low) * (self.right - self.left)

    def _scale_y(self, y: ArrayLike) -> np.ndarray:
        low, high = self.y_axis.limits
        return self.bottom + (np.asarray(y) - low) / (high - low) * (self.top - self.bottom)

    def _build_path(self, x: ArrayLike, y: ArrayLike) -> Path:
        vertices = np.column_stack([self._scale_x(x), self._scale_y(y)])
        return Path(vertices.clip(-1e4, 1e4) * self._pixels_per_mm)

    def _create_pen(self, color: ColorRole, width_pt: float) -> GraphicsContextBase:
        pen = self._renderer.new_gc()
        pen.set_foreground(self.theme.get_color(color))
        pen.set_linewidth(width_pt)
        pen.set_joinstyle("round")
        corners = np.array([[self.left, self.bottom - 0.2], [self.right, self.top + 0.2]])
        pen.set_clip_rectangle(Bbox(corners * self._pixels_per_mm))
        return pen

    def _add_label_if_free(
        self, text: str, x: float, top: float, min_left: float = 0, color: ColorRole | None = None
    ) -> bool:
        """Center `text` on `x`. Return False if it is too wide, or would overlap another label."""
        width = (len(text) + 0.6) * CHARACTER_WIDTH
        left = min(max(x - width / 2, min_left), self.width - width)
        if left < 0 or any(
            left < other_right and other_left < left + width and abs(top - other_top) < LINE_HEIGHT
            for other_left, other_right, other_top in self._occupied_boxes
        ):
            return False
        self._occupied_boxes.append((left, left + width, top))
        self._add_label(text, left, top, width, "center", color)
        return True

    def _add_label(
        self,
        text: str,
        left: float,
        top: float,
        width: float,
        alignment: Literal["center", "right"] = "center",
        color: ColorRole | None = None,
    ) -> None:
        box = (100 * left / self.width, 100 * (1 - top / self.height), 100 * width / self.width)
        left, top, width = (round(percent, 1) for percent in box)
        self.labels.append(ChartLabel(text, left, top, width, alignment, color))
