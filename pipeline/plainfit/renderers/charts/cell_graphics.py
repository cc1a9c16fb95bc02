"""The bars and curve icons of table cells, as images with a transparent background."""

import numpy as np
from PIL import Image, ImageDraw

from plainfit.document.tables import Bar
from plainfit.renderers.charts.labeled_chart import PIXELS_PER_MM
from plainfit.renderers.theme import Theme

POINT_RADIUS_MM, INTERVAL_THICKNESS_MM = 0.9, 0.3
ICON_SIZE_MM = (9, 4.5)
# Pillow does not antialias shapes, so round ones are drawn larger and then reduced.
_OVERSAMPLING = 3
# The colors of the fill and of the interval.
_GRAY_TONES = {"muted": ("#B9C2C9", "#7D8992"), "faint": ("#E2E6E9", "#B9C2C9")}
# The control points of a quadratic Bézier curve, in a 24 by 12 box whose y axis points down.
_ICON_CURVES = {
    "linear": ((1, 11), (12, 6), (23, 1)),
    "power": ((1, 11), (8, 3), (23, 1)),
    "exponential": ((1, 11), (18, 11), (23, 1)),
    "logarithmic": ((1, 11), (2, 1), (23, 1)),
    "quadratic": ((1, 11), (14, -7), (23, 7)),
}


def draw_bar(bar: Bar, width_mm: float, height_mm: float, theme: Theme) -> Image.Image:
    """`width_mm` spans the domain. The image ends at the last mark, so that text can follow it."""
    has_point = bar.is_point or bar.role == "finding"
    scale = PIXELS_PER_MM * (_OVERSAMPLING if has_point else 1)
    radius = POINT_RADIUS_MM * scale if has_point else 0

    def to_position(value: float) -> float:
        fraction = (value - bar.domain[0]) / ((bar.domain[1] - bar.domain[0]) or 1)
        return radius + max(width_mm * scale - 2 * radius, 0) * min(max(0, fraction), 1)

    zero, estimate, low, high = map(to_position, (0, bar.estimate, bar.low or 0, bar.high or 0))
    height, thickness = round(height_mm * scale), round(INTERVAL_THICKNESS_MM * scale)
    start = to_position(bar.start)
    image = _create_image(max(zero, start, estimate + radius, high) + thickness, height)
    draw, middle = ImageDraw.Draw(image), height / 2
    accent_fill = theme.accent if bar.tone == "strong" else theme.bars
    fill, stroke = _GRAY_TONES.get(bar.tone, (accent_fill, theme.accent))
    if bar.is_point:
        draw.line((zero, 0, zero, height), theme.get_color("data"), thickness // 2)
    else:
        draw.rectangle((min(start, estimate), 0, max(start, estimate) + 1, height), fill)
        if bar.start:
            draw.line((zero, 0, zero, height), theme.get_color("data"), thickness // 2)
    if bar.low is not None:
        draw.line((low, middle, high, middle), stroke, thickness)
    if not has_point:
        return image
    draw.ellipse((estimate - radius, middle - radius, estimate + radius, middle + radius), stroke)
    return image.reduce(_OVERSAMPLING)


def draw_icon(name: str, theme: Theme) -> Image.Image:
    width, height = (length * PIXELS_PER_MM * _OVERSAMPLING for length in ICON_SIZE_MM)
    image, t = _create_image(width, height), np.linspace(0, 1, 24)
    weights = np.column_stack([(1 - t) ** 2, 2 * t * (1 - t), t**2])
    points = (weights @ _ICON_CURVES[name] * width / 24).ravel().tolist()
    ImageDraw.Draw(image).line(points, theme.get_color("muted"), round(width / 30), "curve")
    return image.reduce(_OVERSAMPLING)


def _create_image(width: float, height: float) -> Image.Image:
    return Image.new("RGBA", (round(width), round(height)), (255, 255, 255, 0))
