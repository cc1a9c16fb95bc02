"""Process-wide settings for the CLI process and its workers."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, since the progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {record.getMessage()}", file=sys.stderr)


def configure_process() -> None:
    """Configure threading, garbage collection and logging. Call before any slow import."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports, PDF layout and shutdown allocate many objects but create little garbage.
    # `enable_garbage_collection` turns the collector on for the analysis.
    gc.disable()
    atexit.register(gc.freeze)
    logging.raiseExceptions = False  # a full disk is reported once, not per log record
    logging.getLogger("plainfit").addHandler(_StderrHandler(logging.WARNING))


@contextmanager
def enable_garbage_collection() -> Iterator[None]:
    """Enable the collector while row blocks are processed, if `configure_process` disabled it."""
    if gc.isenabled():
        yield
        return
    if not gc.get_freeze_count():
        gc.freeze()  # existing objects come from imports and need no scanning
    gc.enable()
    try:
        yield
    finally:
        gc.disable()
