"""A chart with its labels and legend in the image, for formats that cannot set text over one."""

import io
from functools import cache, lru_cache

from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from plainfit.document.assets import FONT_PATHS
from plainfit.document.charts.spec import LEGEND_STYLES, ChartSpec
from plainfit.renderers.charts.canvas import DASH_PATTERNS, LINE_HEIGHT, draw_chart
from plainfit.renderers.theme import Theme

DPI = 300
PIXELS_PER_MM, PIXELS_PER_POINT = DPI / 25.4, DPI / 72
FONT_SIZE_PT = 7.5
LEGEND_KEY_WIDTH_MM, LEGEND_TEXT_OFFSET_MM = 6, 7.5
_LINE_PIXELS = round(LINE_HEIGHT * PIXELS_PER_MM)


def draw_labeled_chart(spec: ChartSpec, width_mm: float, theme: Theme) -> Image.Image:
    """The image has a resolution of `DPI`. Each legend entry adds a line below the chart."""
    chart = draw_chart(spec, width_mm, theme, DPI)
    plot = Image.open(io.BytesIO(chart.image.content))
    image = Image.new("RGB", (plot.width, plot.height + len(spec.legend) * _LINE_PIXELS), "white")
    image.paste(plot)
    draw = ImageDraw.Draw(image)
    for label in chart.labels:
        text, is_centered = " ".join(label.text.split()), label.alignment == "center"
        x = (label.left + label.width / (2 if is_centered else 1)) / 100 * plot.width
        y = label.top / 100 * plot.height + _LINE_PIXELS / 2
        font = _select_font(text, 600 if label.annotation_color else 400)
        color = theme.get_color(label.annotation_color or "muted")
        draw.text((x, y), text, color, font, "mm" if is_centered else "rm")
    for index, (name, (role, style)) in enumerate(zip(spec.legend, LEGEND_STYLES, strict=False)):
        text, y = " ".join(name.split()), plot.height + (index + 0.5) * _LINE_PIXELS
        _draw_legend_key(draw, y, theme.get_color(role), DASH_PATTERNS[style])
        position = (LEGEND_TEXT_OFFSET_MM * PIXELS_PER_MM, y)
        draw.text(position, text, theme.get_color("muted"), _select_font(text, 400), "lm")
    return image


def _draw_legend_key(
    draw: ImageDraw.ImageDraw, y: float, color: str, dash_pattern: list[float] | None
) -> None:
    width = round(LEGEND_KEY_WIDTH_MM * PIXELS_PER_MM)
    dash, gap = (round(length * PIXELS_PER_POINT) for length in dash_pattern or (width, 0))
    for left in range(0, width, dash + gap):
        draw.line((left, y, min(left + dash, width), y), color, round(1.5 * PIXELS_PER_POINT))


@lru_cache(maxsize=1_000)
def _select_font(text: str, weight: int) -> ImageFont.FreeTypeFont:
    """Return the bundled font, unless an installed font has more of the characters of `text`."""

    def count_missing_glyphs(path: str) -> int:
        return len(set(map(ord, text)) - _read_code_points(path))

    path = str(FONT_PATHS[weight])
    if count_missing_glyphs(path):
        path = min([path, *_list_installed_fonts()], key=count_missing_glyphs)
    return _load_font(path)


@cache
def _list_installed_fonts() -> list[str]:
    """Upright sans-serif fonts of regular weight are first."""
    from matplotlib.font_manager import fontManager  # scans the system's fonts on first use

    entries = sorted(
        # Last Resort maps every code point to a placeholder.
        (entry for entry in fontManager.ttflist if not entry.name.startswith("Last Resort")),
        key=lambda e: (e.style != "normal", e.weight != 400, "Sans" not in e.name, e.name, e.fname),
    )
    return [entry.fname for entry in entries]


@cache
def _read_code_points(path: str) -> frozenset[int]:
    """Empty for a font that was removed after matplotlib cached its list, or is not scalable."""
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


@cache
def _load_font(path: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, FONT_SIZE_PT * PIXELS_PER_POINT)
