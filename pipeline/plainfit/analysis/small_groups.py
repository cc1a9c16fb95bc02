"""Finds the levels and level combinations with fewer rows than `report.min_group_size`."""

import numpy as np

from plainfit.core.table import Block
from plainfit.core.terms import get_term_variables
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import ModelFrame
from plainfit.results.variables import Cell


def find_small_cells(frame: ModelFrame) -> tuple[Cell, ...]:
    """Return the non-empty levels, and interaction cells, below `min_group_size` rows."""
    min_group_size = frame.spec.min_group_size
    discrete = {
        name: profile for name, profile in frame.predictors.items() if not profile.is_continuous
    }
    products = {
        tuple(sorted(get_term_variables(t) & discrete.keys())) for t in frame.spec.formula.terms
    }
    cells: list[Cell] = [
        ((name, level),)
        for name, profile in discrete.items()
        for level, count in zip(profile.levels, profile.case_counts, strict=True)
        if count < min_group_size
    ]
    for names in sorted(product for product in products if len(product) > 1):
        cells += [
            tuple((n, discrete[n].levels[code]) for n, code in zip(names, codes, strict=True))
            for codes, count in sorted(_count_combinations(frame, names).items())
            if count < min_group_size
        ]
    return tuple(cells)


def _count_combinations(frame: ModelFrame, names: tuple[str, ...]) -> dict[tuple[int, ...], float]:
    profiles = [frame.predictors[name] for name in names]
    shape = [len(profile.levels) for profile in profiles]

    def count_block(block: Block) -> dict[int, float]:
        codes = [
            block[name] if profile.is_categorical else profile.encode_levels(block[name])
            for name, profile in zip(names, profiles, strict=True)
        ]
        keys, inverse = np.unique(np.ravel_multi_index(codes, shape), return_inverse=True)
        counts = np.bincount(inverse, np.ones(len(block)) * get_frequencies(block))
        return dict(zip(keys.tolist(), counts.tolist(), strict=True))

    totals = frame.fold_blocks(count_block)
    return {tuple(map(int, np.unravel_index(key, shape))): count for key, count in totals.items()}
