"""A chart as data: series, axes and annotations, in the units of the data and with color roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

Limits = tuple[float, float]
ColorRole = Literal["accent", "text", "muted", "data", "grid", "caution"]
LineStyle = Literal["solid", "dashed", "dotted"]
# The styles of the lines that a legend names, in its order.
LEGEND_STYLES: tuple[tuple[ColorRole, LineStyle], ...] = (
    ("accent", "solid"),
    ("text", "dashed"),
    ("text", "dotted"),
    ("data", "solid"),
)


class Tick(NamedTuple):
    value: float
    label: str


@dataclass(frozen=True)
class Axis:
    """`ticks` are in order of priority: of two labels that overlap, the later is omitted."""

    limits: Limits
    ticks: Sequence[Tick]
    # An empty title keeps its space, so that the charts of a grid align. None does not.
    title: str | None = None
    is_categorical: bool = False  # the ticks are categories at 0, 1, 2 and so on
    # Optional replacements for `ticks` on a shorter or longer axis, by maximum interval count.
    alternative_ticks: Mapping[int, Sequence[Tick]] = field(default_factory=dict)


@dataclass(frozen=True)
class Annotation:
    """Text just above the point (`x`, `y`), or just below it."""

    text: str
    x: float
    y: float
    color: ColorRole = "accent"
    is_below: bool = False


@dataclass(frozen=True)
class Line:
    x: ArrayLike
    y: ArrayLike
    color: ColorRole
    width_pt: float = 1.6
    style: LineStyle = "solid"
    label: Annotation | None = None


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    color: ColorRole
    radius_mm: float
    opacity: float = 1
    label: Annotation | None = None


@dataclass(frozen=True)
class Band:
    """The filled area between `low` and `high`."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    color: ColorRole
    opacity: float = 0.2


@dataclass(frozen=True)
class Intervals:
    """A vertical line from `low` to `high` at each `x`."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    color: ColorRole
    width_pt: float


Series = Line | Points | Band | Intervals


@dataclass(frozen=True, eq=False, kw_only=True)
class ChartSpec:
    """`series` are in drawing order, and clipped to the axes. A chart is as wide as its panel."""

    x_axis: Axis
    y_axis: Axis
    series: Sequence[Series]
    alt_text: str
    title: str = ""  # names both axes, for a chart that is shown without its panel
    annotations: Sequence[Annotation] = ()  # those that label no one series
    legend: Sequence[str] = ()  # in the order of `LEGEND_STYLES`
    height_mm: float = 44
