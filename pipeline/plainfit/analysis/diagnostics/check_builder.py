"""Builds a `Check` record from NumPy values."""

from collections.abc import Iterable

import numpy as np

from plainfit.results.models import Check


def build_check(
    code: str,
    is_raised: object,
    variables: Iterable[str] = (),
    is_serious: object = True,
    /,
    **figures: float,
) -> Check:
    """The check is a caution if both `is_raised` and `is_serious` are true.

    `figures` are made finite: JSON has no NaN or infinity, so the stored run would be unreadable.
    """
    return Check(
        code=code,
        raised=bool(is_raised),
        caution=bool(is_raised and is_serious),
        variables=tuple(variables),
        figures={name: float(np.nan_to_num(value)) for name, value in figures.items()},
    )
