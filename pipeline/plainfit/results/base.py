"""The `record` decorator, and the conversion of numbers for record fields."""

import math
from dataclasses import dataclass
from typing import SupportsFloat, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """Make `cls` a frozen, keyword-only dataclass with slots."""
    return dataclass(frozen=True, slots=True, kw_only=True)(cls)


def to_finite_float(value: SupportsFloat | None) -> float | None:
    """Return `value` as a Python float, or None if it is None, NaN or infinite."""
    return float(value) if value is not None and math.isfinite(value) else None
