"""Which variables and levels separate the outcomes."""

from collections.abc import Collection

import numpy as np

from plainfit.core.table import Block
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.frequencies import FREQUENCY
from plainfit.design.model_frame import ModelFrame


def list_separating_variables(design: DesignMatrix, direction: np.ndarray) -> list[str]:
    return [
        name
        for name, columns in design.columns_by_variable.items()
        if direction[..., columns].any()
    ]


def tabulate_outcomes(frame: ModelFrame, names: Collection[str]) -> dict[str, np.ndarray]:
    """Count cases by level and outcome for the discrete `names`. Numeric outcomes are 0 or > 0."""
    discrete_profiles = {
        n: profile
        for n, profile in frame.predictors.items()
        if n in names and not profile.is_continuous
    }
    class_count = max(len(frame.level_weights), 2)

    def tabulate_block(block: Block) -> dict[str, np.ndarray]:
        outcome = np.ceil(np.minimum(block[frame.outcome.column.name], class_count - 1)).astype(int)
        tables = {}
        for name, profile in discrete_profiles.items():
            codes = block[name] if profile.is_categorical else profile.encode_levels(block[name])
            frequencies = block.columns.get(FREQUENCY)
            cells = np.bincount(
                codes * class_count + outcome, frequencies, len(profile.levels) * class_count
            )
            tables[name] = cells.reshape(-1, class_count)
        return tables

    return frame.fold_blocks(tabulate_block)
