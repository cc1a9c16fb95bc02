"""Settings for every test."""

import gc
import logging

import pytest

pytest.register_assert_rewrite("support")


def pytest_collection_finish() -> None:
    """Freeze the imported libraries' objects, so that full garbage collections skip them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def capture_debug_logs(caplog: pytest.LogCaptureFixture) -> None:
    """An exception inside a model is logged, not raised: show its traceback if a test fails."""
    caplog.set_level(logging.DEBUG, "plainfit")
