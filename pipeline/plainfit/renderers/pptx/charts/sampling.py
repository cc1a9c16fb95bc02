"""The coordinates that a chart embeds. They reveal no more than the report's images do."""

import numpy as np
from numpy.typing import ArrayLike

from plainfit.document.charts.spec import Band, ChartSpec, Intervals, Limits, Line, Points, Series

# Positions along each axis: fewer than the pixels of a chart in the PDF.
RESOLUTION = 250
MAX_POINT_COUNT = 300
BAND_STRIP_COUNT = 140


def sample_series(series: Series, chart: ChartSpec) -> np.ndarray:
    """Return rows of (x, y), or of (x, low, high) for a `Band` or `Intervals`.

    Marks that may be cases are rounded, and sorted so that their order cannot link two charts.
    """
    columns = [series.y] if isinstance(series, Line | Points) else [series.low, series.high]
    rows = np.column_stack([series.x, *columns]).astype(float)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if isinstance(series, Line) or not len(rows):
        return rows
    if isinstance(series, Band):
        x = np.linspace(rows[0, 0], rows[-1, 0], BAND_STRIP_COUNT)
        rows = np.column_stack([x, *(np.interp(x, rows[:, 0], rows[:, i]) for i in (1, 2))])
    if isinstance(series, Band | Intervals):
        rows[:, 1:] = rows[:, 1:].clip(*chart.y_axis.limits)
    else:
        rows = rows[_is_within(rows[:, 1], chart.y_axis.limits)]
    rows = rows[_is_within(rows[:, 0], chart.x_axis.limits)]
    is_estimate = chart.x_axis.is_categorical and series.color != "data"
    if isinstance(series, Band) or is_estimate:
        return rows
    x, y = _round_to_grid(rows[:, 0], chart.x_axis.limits), rows[:, 1:]
    rows = np.unique(np.column_stack([x, _round_to_grid(y, chart.y_axis.limits)]), axis=0)
    if isinstance(series, Points) and len(rows) > MAX_POINT_COUNT:
        return rows[np.linspace(0, len(rows) - 1, MAX_POINT_COUNT).round().astype(int)]
    return rows


def trace_band(rows: np.ndarray, inset: float) -> np.ndarray:
    """Return the (x, y) of a path that runs up and down between the bounds of a sampled `Band`.

    It turns `inset` short of each bound, which is half the width of the line that draws it.
    """
    centers = rows[:, 1:].mean(axis=1)
    y = np.column_stack(
        [np.minimum(rows[:, 1] + inset, centers), np.maximum(rows[:, 2] - inset, centers)]
    )
    y[1::2] = y[1::2, ::-1].copy()
    return np.column_stack([rows[:, 0].repeat(2), y.ravel()])


def _is_within(values: np.ndarray, limits: Limits) -> np.ndarray:
    return (limits[0] <= values) & (values <= limits[1])


def _round_to_grid(values: ArrayLike, limits: Limits) -> np.ndarray:
    step = float(f"{(limits[1] - limits[0]) / RESOLUTION:.2g}")
    return (np.round(np.divide(values, step)) * step).round(2 - int(np.floor(np.log10(step))))
