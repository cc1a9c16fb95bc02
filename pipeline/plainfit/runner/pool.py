"""Runs configs on reusable worker processes. A failure or a crash affects only its own config."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from plainfit.runner.job import Job
from plainfit.runner.problem_codes import RunnerProblem
from plainfit.runner.run_result import RunOptions, RunResult

DEFAULT_MAX_WORKERS = 8  # each worker holds a dataset in memory


def run_configs(
    config_paths: Sequence[Path],
    options: RunOptions,
    job_count: int | None,
    on_progress: Callable[[str], None],
    cluster_address: str | None = None,
) -> Iterator[RunResult]:
    """Yield the result of each config, in completion order."""
    if cluster_address is not None:
        from plainfit.runner.cluster.jobs import run_on_cluster

        run_results = run_on_cluster(config_paths, options, job_count, cluster_address)
    elif len(config_paths) == 1:
        yield Job(
            config_paths[0], options, can_use_pdf_worker=job_count != 1, on_progress=on_progress
        ).run()
        return
    else:
        worker_count = job_count or min(os.cpu_count() or 1, DEFAULT_MAX_WORKERS)
        run_results = _run_on_workers(
            [Job(config_path, options) for config_path in config_paths], worker_count
        )
    with closing(run_results):
        for finished_count in range(len(config_paths)):
            on_progress(f"{finished_count} of {len(config_paths)} configs done")
            yield next(run_results)


def _run_on_workers(pending_jobs: list[Job], worker_count: int) -> Generator[RunResult, None, None]:
    from multiprocessing.connection import wait

    from plainfit.runner.worker import Worker, WorkerDiedError

    idle_workers: list[Worker] = []
    jobs_by_worker: dict[Worker, Job] = {}
    try:
        while pending_jobs or jobs_by_worker:
            while len(jobs_by_worker) < worker_count and (
                job := _pop_next_job(pending_jobs, list(jobs_by_worker.values()))
            ):
                worker = idle_workers.pop() if idle_workers else Worker()
                worker.submit_call(job.run)
                jobs_by_worker[worker] = job
            ready_pipes = wait([worker.pipe for worker in jobs_by_worker])
            worker = next(worker for worker in jobs_by_worker if worker.pipe in ready_pipes)
            job = jobs_by_worker.pop(worker)
            try:
                run_result = worker.receive_result()
                idle_workers.append(worker)
            except WorkerDiedError as error:
                worker.stop()
                problem = RunnerProblem.WORKER_DIED(reason=error, location=str(job.config_path))
                if not job.prior_failure:
                    pending_jobs.insert(0, replace(job, prior_failure=problem))
                    continue
                run_result = job.report_failure([problem])
            yield run_result
    finally:
        for worker in (*idle_workers, *jobs_by_worker):
            worker.stop()


def _pop_next_job(pending_jobs: list[Job], running_jobs: list[Job]) -> Job | None:
    """Configs with the same stem run sequentially, so the first owns the output directory."""
    running_names = {job.config_path.stem.casefold() for job in running_jobs}
    for index, job in enumerate(pending_jobs):
        if job.config_path.stem.casefold() not in running_names:
            return pending_jobs.pop(index)
    return None
