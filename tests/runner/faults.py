"""Injecting a fault at one of the file operations of a run."""

import builtins
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

# `fsync` represents the preceding write: it is the last call that can report a full disk.
_OS_FUNCTIONS = ("replace", "rename", "unlink", "rmdir", "mkdir", "fsync")
SPACE_CONSUMING_OPERATIONS = {"open", "mkdir", "fsync"}


@contextmanager
def intercept_file_operations(callback: Callable[[str, tuple], None]) -> Iterator[None]:
    """Call `callback` with the name and arguments before each write, rename and delete."""
    is_in_callback = False

    def wrap_function(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call_function(*arguments: Any, **keywords: Any) -> Any:
            nonlocal is_in_callback
            if not is_in_callback and _is_modification(name, arguments, keywords):
                is_in_callback = True
                try:
                    callback(name, arguments)
                finally:
                    is_in_callback = False
            return function(*arguments, **keywords)

        return call_function

    with pytest.MonkeyPatch.context() as patch:
        for module, name in [(io, "open"), (builtins, "open"), *((os, n) for n in _OS_FUNCTIONS)]:
            patch.setattr(module, name, wrap_function(name, getattr(module, name)))
        yield


def _is_modification(name: str, arguments: tuple, keywords: dict) -> bool:
    if name == "open":
        mode = arguments[1] if len(arguments) > 1 else keywords.get("mode", "r")
        return bool(set(mode) & set("wax+"))
    if name == "fsync":
        return not os.path.isdir(arguments[0])  # noqa: PTH112 (a file descriptor)
    return name != "mkdir" or not Path(arguments[0]).is_dir()


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """As on Windows, where a file that another program has open cannot be replaced or deleted."""

    def reject_operation(name: str, arguments: tuple) -> None:
        paths = [Path(argument) for argument in arguments[:2] if isinstance(argument, str | Path)]
        if path in paths or (name == "rename" and paths[0] in path.parents):
            raise PermissionError(13, "Access is denied", str(path))

    with intercept_file_operations(reject_operation):
        yield
