"""Runs configs on a cluster. Skipping, history and delivery stay local, one thread per config."""

import logging
from collections import defaultdict
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from plainfit.core.problems import RunError
from plainfit.runner.cluster import check_address
from plainfit.runner.job import Job
from plainfit.runner.problem_codes import ClusterProblem
from plainfit.runner.run_result import RunOptions, RunResult

if TYPE_CHECKING:
    from plainfit.runner.cluster.client import ClusterClient

DEFAULT_MAX_CONCURRENT_JOBS = 128  # each job holds a few file descriptors


def run_on_cluster(
    config_paths: Sequence[Path], options: RunOptions, job_count: int | None, address: str
) -> Generator[RunResult, None, None]:
    """Yield the result of each config, in completion order."""
    check_address(address)
    try:
        cluster = _connect_to_cluster(address)
    except RunError as error:
        yield from (
            Job(config_path, options).report_failure(error.problems) for config_path in config_paths
        )
        return
    # Configs with the same stem run sequentially, so the first owns the output directory.
    jobs_by_name = defaultdict(list)
    for config_path in config_paths:
        jobs_by_name[config_path.stem.casefold()].append(
            Job(config_path, options, remote_executor=cluster.execute_request)
        )
    # Each run restores the original log level on exit, while other runs are still logging.
    logging.getLogger("plainfit").setLevel(logging.DEBUG)
    pool = ThreadPoolExecutor(
        job_count or min(2 * cluster.thread_count, DEFAULT_MAX_CONCURRENT_JOBS)
    )
    try:
        with closing(cluster):
            for future in as_completed(
                [pool.submit(_run_sequentially, jobs) for jobs in jobs_by_name.values()]
            ):
                yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _run_sequentially(jobs: list[Job]) -> list[RunResult]:
    return [job.run() for job in jobs]


def _connect_to_cluster(address: str) -> "ClusterClient":
    if not find_spec("distributed"):
        raise RunError(ClusterProblem.MISSING_DASK(location="--cluster"))
    from plainfit.runner.cluster.client import ClusterClient

    return ClusterClient(address)
