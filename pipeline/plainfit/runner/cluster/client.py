"""The connection to a Dask scheduler, with checks of the workers' versions and input files."""

import logging
import pickle
import threading
import time
from dataclasses import replace
from importlib import metadata

from distributed import Client, Future, KilledWorker

from plainfit import __version__
from plainfit.core.problems import Problem, RunError
from plainfit.runner.cluster import build_killed_worker_error, task
from plainfit.runner.problem_codes import ClusterProblem
from plainfit.runner.run_request import RunArtifacts, RunRequest

log = logging.getLogger(__name__)
# In seconds.
CONNECT_TIMEOUT = 4
WORKER_TIMEOUT = 120


class ClusterClient:
    def __init__(self, address: str) -> None:
        self._address, self._is_closed = address, False
        # Dask logs tracebacks for errors that this class reports as a `Problem`.
        logging.getLogger("distributed").handlers = [logging.NullHandler()]
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except Exception as error:
            raise self._build_error(
                ClusterProblem.SCHEDULER_UNREACHABLE(
                    address=address, error=str(error.__cause__ or error)
                )
            ) from None
        try:
            self._wait_for_workers()
            self._check_versions()
            self.thread_count = max(sum(self._client.nthreads().values()), 1)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._is_closed = True
        self._client.close()

    def execute_request(self, request: RunRequest) -> RunArtifacts:
        """Execute `request` on a worker. Raises RunError if the cluster fails. Thread-safe."""
        # Workers deliver nothing, so they need not see the recipients.
        config = request.loaded_config.config.model_copy(update={"deliver": {}})
        remote_request = replace(
            request, loaded_config=replace(request.loaded_config, config=config)
        )
        try:
            self._check_files(remote_request)
            future = self._client.submit(
                task.execute_pickled_request, __version__, pickle.dumps(remote_request), pure=False
            )
            artifacts, log_records = pickle.loads(self._wait_for_result(future))
        except Exception as error:
            if self._is_closed:
                raise KeyboardInterrupt from None  # a cancelled run publishes nothing
            raise self._explain_error(error) from None
        for record in log_records:
            log.handle(logging.makeLogRecord(record | {"thread": threading.get_ident()}))
        return artifacts

    def _wait_for_result(self, future: Future) -> bytes:
        """Poll `future`, since Dask blocks indefinitely on a cluster that has no workers left."""
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                if future.done():
                    return future.result()
                self._wait_for_workers()

    def _wait_for_workers(self) -> None:
        start_time, has_warned = time.monotonic(), False
        while not self._client.nthreads():
            if time.monotonic() - start_time > WORKER_TIMEOUT:
                raise self._build_error(
                    ClusterProblem.NO_WORKERS(timeout=WORKER_TIMEOUT, address=self._address)
                )
            if not has_warned:
                log.warning("%s has no workers: waiting for one.", self._address)
                has_warned = True
            time.sleep(0.2)

    def _check_versions(self) -> None:
        """Uses only the standard library remotely, since a node may not have plainfit."""
        versions = self._client.run(metadata.version, "plainfit", on_error="return")
        versions = {f"the worker {address}": version for address, version in versions.items()}
        try:
            versions["the scheduler"] = self._client.run_on_scheduler(metadata.version, "plainfit")
        except metadata.PackageNotFoundError as error:
            versions["the scheduler"] = error
        for node, version in versions.items():
            if not isinstance(version, OSError):  # OSError: the worker has just disconnected
                task.check_version(node, version if isinstance(version, str) else None, __version__)

    def _check_files(self, request: RunRequest) -> None:
        """Require the same input files on every node. A path may be absent on the client."""
        paths = task.list_input_paths(request.loaded_config.config)
        digests_by_worker = self._client.run(task.hash_file_listings, paths, on_error="ignore")
        for i, (path, local_digest) in enumerate(
            zip(paths, task.hash_file_listings(paths), strict=True)
        ):
            worker_digests = {
                f"the worker {address}": digests[i]
                for address, digests in digests_by_worker.items()
            }
            reference_node, reference_digest = next(
                ((k, v) for k, v in ({"this machine": local_digest} | worker_digests).items() if v),
                ("", ""),
            )
            if differing_node := next(
                (node for node, digest in worker_digests.items() if digest != reference_digest),
                None,
            ):
                difference = "other files at" if worker_digests[differing_node] else "nothing at"
                raise self._build_error(
                    ClusterProblem.INCONSISTENT_FILES(
                        differing_node=differing_node,
                        difference=difference,
                        name=path.name,
                        reference_node=reference_node,
                        full_path=path,
                    )
                )

    def _explain_error(self, error: Exception) -> RunError:
        if isinstance(error, RunError):
            return error
        if isinstance(error, KilledWorker):
            return build_killed_worker_error()
        return self._build_error(
            ClusterProblem.CLUSTER_FAILED(
                error_type=type(error).__name__, address=self._address, error=str(error)
            )
        )

    def _build_error(self, problem: Problem) -> RunError:
        return RunError(replace(problem, location="--cluster"))
