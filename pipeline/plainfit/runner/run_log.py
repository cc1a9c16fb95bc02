"""The log file of a config's runs. It is written incrementally, so a killed run is logged too."""

import io
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from plainfit.runner.formats import ROTATED_LOG_FILE

log = logging.getLogger("plainfit")
MAX_LOG_BYTES = 1_000_000  # a larger log is rotated
H = TypeVar("H", bound=logging.Handler)


def restrict_to_current_thread(handler: H) -> H:
    """Filter out other threads' records: with a cluster, runs share a process, one per thread."""
    thread_id = threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread_id)
    return handler


@contextmanager
def capture_run_log(path: Path) -> Iterator[io.StringIO]:
    """Log to `path` and to the yielded buffer. An unwritable `path` does not stop the run."""
    with suppress(OSError):
        if path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_name(ROTATED_LOG_FILE))
    log_buffer, original_level = io.StringIO(), log.level
    handlers: list[logging.Handler] = [logging.StreamHandler(log_buffer)]
    try:
        handlers.append(logging.FileHandler(path, encoding="utf-8", errors="replace"))
    except OSError as error:
        log.warning("%s cannot be written: %s.", path, error.strerror)
    formatter = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    log.setLevel(logging.DEBUG)
    for handler in handlers:
        handler.setFormatter(formatter)
        log.addHandler(restrict_to_current_thread(handler))
    try:
        yield log_buffer
    finally:
        log.setLevel(original_level)
        for handler in handlers:
            log.removeHandler(handler)
            with suppress(OSError):
                handler.close()
