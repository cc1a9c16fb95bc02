"""The columns that order and group the rows of a `ModelFrame`."""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis.dependence.series import list_time_columns
from plainfit.core.table import Block
from plainfit.design.grouping import get_cluster_labels, get_context_values
from plainfit.design.model_frame import ModelFrame, get_group_key
from plainfit.results.standard_errors import StandardErrorSpec

MIN_DAYS = 20  # minimum span of the dates for periods to be whole days


@dataclass(frozen=True)
class RowLayout:
    time_column: str | None
    is_date: bool
    group_column: str | None

    @staticmethod
    def from_frame(frame: ModelFrame, errors: StandardErrorSpec) -> "RowLayout":
        """Take the declared or detected columns, or the only column that could be the time."""
        candidates = list_time_columns(frame)
        time = frame.spec.dataset.time or errors.time
        time = time or (candidates[0] if len(candidates) == 1 else None)
        is_date = time is not None and frame.columns[time].kind == "date"
        return RowLayout(time, is_date, errors.cluster if errors.cluster != time else None)

    def get_times(self, block: Block) -> np.ndarray:
        """Return each row's time, with NaN where it has none."""
        return get_context_values(block, self.time_column)

    def get_periods(self, block: Block) -> np.ndarray | None:
        """Return each row's day, or else its time. None if the time does not vary."""
        times = self.get_times(block)
        span = np.fmax.reduce(times) - np.fmin.reduce(times)
        if not span > 0:
            return None
        return np.floor(times) if self.is_date and span >= MIN_DAYS else times

    def get_groups(self, block: Block) -> np.ndarray | None:
        """Return each row's group as a dense code. None without a group column."""
        if self.group_column is None:
            return None
        codes = block.columns.get(get_group_key(self.group_column))
        return encode_densely(
            get_cluster_labels(block, self.group_column) if codes is None else codes
        )


def encode_densely(values: np.ndarray) -> np.ndarray:
    """Return each value's index among the sorted distinct values."""
    return np.unique(values, return_inverse=True)[1]
