"""The Dask task for one config. It writes and sends nothing, so Dask can safely retry it."""

import logging
import pickle
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash
from distributed import get_worker

from plainfit import __version__
from plainfit.core.problems import RunError
from plainfit.runner.history.input_fingerprint import find_matching_files
from plainfit.runner.problem_codes import ClusterProblem
from plainfit.runner.run_log import restrict_to_current_thread

if TYPE_CHECKING:
    from plainfit.config.schema import Config

log = logging.getLogger("plainfit")


def execute_pickled_request(client_version: str, pickled_request: bytes) -> bytes:
    """The request and the result are pickled, since Dask traverses dataclasses to find futures."""
    address = get_worker().address
    check_version(f"the worker {address}", __version__, client_version)
    from plainfit.runner.cluster.partitions import DistributedReader
    from plainfit.runner.run_request import execute_request

    log_buffer = restrict_to_current_thread(BufferingHandler(capacity=1_000_000))
    log.setLevel(logging.DEBUG)
    log.addHandler(log_buffer)
    try:
        log.info("on the worker %s", address)
        artifacts = execute_request(
            pickle.loads(pickled_request), log.info, reader=DistributedReader()
        )
    finally:
        log.removeHandler(log_buffer)
    log_records = [
        {"msg": log_buffer.format(record), "levelno": record.levelno, "created": record.created}
        for record in log_buffer.buffer
    ]
    return pickle.dumps((artifacts, log_records))


def check_version(node: str, version: str | None, expected_version: str) -> None:
    if version != expected_version:
        installed = f"plainfit {version}" if version else "no plainfit"
        raise RunError(
            ClusterProblem.VERSION_MISMATCH(
                node=node,
                installed=installed,
                expected_version=expected_version,
                location="--cluster",
            )
        )


def list_input_paths(config: "Config") -> list[Path]:
    dataset_paths = [config.datasets[model.dataset].path for model in config.models.values()]
    return list(
        dict.fromkeys(filter(None, [*dataset_paths, config.report.logo, config.report.templates]))
    )


def hash_file_listings(paths: list[Path]) -> list[str]:
    """For each path, a digest of its files' names and sizes, or "" if it has none."""
    file_lists = (
        sorted(path.iterdir()) if path.is_dir() else find_matching_files(path) for path in paths
    )
    listings = (
        [(file.name, file.stat().st_size) for file in entries if file.is_file()]
        for entries in file_lists
    )
    return [
        xxhash.xxh3_128_hexdigest(ascii(entries).encode()) if entries else ""
        for entries in listings
    ]
