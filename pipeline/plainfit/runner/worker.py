"""A reusable process that runs one call at a time.

`ProcessPoolExecutor` is not used, since it fails every pending task when one process dies.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from plainfit.runner.process import configure_process


class WorkerDiedError(Exception):
    pass


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_serve_calls, args=(child_pipe,), daemon=True)
        self._process.start()
        child_pipe.close()

    def submit_call(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(OSError):  # `receive_result` reports a dead worker
            self.pipe.send((function, arguments))

    def receive_result(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            exit_code = self._process.exitcode or 0
            reason = (
                f"was killed by signal {-exit_code}"
                if exit_code < 0
                else f"ended with status {exit_code}"
            )
            raise WorkerDiedError(reason) from None

    def stop(self) -> None:
        """Kill the process. Publishing is crash-safe, so no graceful shutdown is needed."""
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve_calls(pipe: Connection) -> None:
    configure_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            pipe.send(function(*arguments))
            gc.collect()
            gc.freeze()  # the remaining objects come from imports and need no rescanning


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
