"""A cached property without a lock."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class lazy_property(cached_property[T]):
    """Python 3.11 shares one lock among all instances, which would serialize the block threads."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
