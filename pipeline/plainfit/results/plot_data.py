"""Chart data: bins or a seeded sample of rows. It is not stored in results.json."""

from dataclasses import field

import numpy as np

from plainfit.results.base import record
from plainfit.results.variables import Value


@record
class FittedLine:
    given: Value | None = None  # the moderator's value
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray


@record
class Relation:
    """A variable's fitted lines and adjusted data points. For a level, `x` is its index."""

    x: np.ndarray
    y: np.ndarray
    binned: bool  # each point is a group of rows
    lines: tuple[FittedLine, ...]


@record
class PlotData:
    relations: dict[str, Relation] = field(default_factory=dict)
    # Named (x, y) series: predicted, misses, quantiles, influence, calibration, roc.
    series: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    # For each tercile of the predictions: its lower bound, upper bound and typical error.
    tercile_errors: tuple[tuple[float, float, float], ...] = ()
    typical_error: float | None = None
    share_within_typical_error: float = 0.0
