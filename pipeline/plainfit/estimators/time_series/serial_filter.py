"""A serial filter that needs no sort: it subtracts lagged per-time means from each row."""

from dataclasses import dataclass

import numpy as np

from plainfit.core.table import Block
from plainfit.design.grouping import Grouping, get_context_values
from plainfit.estimators.time_series.error_process import ErrorProcess


@dataclass(frozen=True)
class SerialFilter:
    """Row t of `lagged` is what `process` predicts for time t from the means at earlier times.

    Its columns are those of the design, then the working residual. With one row for each time this
    is the Cochrane-Orcutt transformation.
    """

    times: Grouping
    process: ErrorProcess
    coefficients: np.ndarray
    lagged: np.ndarray | None = None  # None until it is estimated

    def get_lagged(self, block: Block) -> np.ndarray | None:
        """Return an array of shape (columns + 1, rows)."""
        return None if self.lagged is None else self.lagged[self.times.encode_groups(block)].T

    def find_usable_rows(self, block: Block) -> np.ndarray:
        """Return the mask of rows that have a time and all of its lags."""
        assert self.times.lower_bounds is not None
        first_usable_time = self.times.lower_bounds[self.process.order]
        return get_context_values(block, self.times.column) >= first_usable_time
