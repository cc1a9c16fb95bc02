"""Renders the PDF in a second process, which imports WeasyPrint while the models are fitted."""

import gc
import logging
from logging.handlers import BufferingHandler

from plainfit.core.problems import PlainfitError, RunError
from plainfit.runner.problem_codes import RunnerProblem
from plainfit.runner.worker import Worker, WorkerDiedError

log = logging.getLogger("plainfit")


class PdfWorker:
    def __init__(self) -> None:
        self._worker = Worker()
        self._worker.submit_call(_preload_renderer)

    def render_pdf(self, html: str) -> bytes:
        try:
            self._worker.receive_result()
            self._worker.submit_call(_render_in_worker, html)
            result, warnings = self._worker.receive_result()
        except WorkerDiedError as error:
            raise RunError(RunnerProblem.PDF_WORKER_DIED(reason=error)) from None
        for warning in warnings:
            log.warning("%s", warning)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._worker.stop()


def _preload_renderer() -> None:
    from plainfit.renderers.pdf.conversion import preload_weasyprint

    preload_weasyprint()
    gc.freeze()  # otherwise the next garbage collection would scan every imported object


def _render_in_worker(html: str) -> tuple[bytes | Exception, list[str]]:
    """Return the PDF or the exception, and the warnings for the parent process to log."""
    from plainfit.renderers.pdf.conversion import render_pdf

    log.handlers = [log_buffer := BufferingHandler(capacity=10_000)]
    result: bytes | Exception
    try:
        result = render_pdf(html)
    except PlainfitError as error:
        result = error
    except Exception as error:  # an arbitrary exception may not be picklable
        result = RuntimeError(f"{type(error).__name__}: {error}")
    return result, [record.getMessage() for record in log_buffer.buffer]
