"""A real scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import yaml
from distributed import Client
from pytest import approx

from plainfit.runner.formats import parse_formats
from plainfit.runner.job import Job
from plainfit.runner.run_result import RunOptions
from runner.project import CLI_COMMAND, Project
from support import run_cli

ROW_COUNT = 60_000
# Keys of results.json whose values differ between any two runs.
RUN_SPECIFIC_KEYS = ("created", "tracks", "latest")
MODELS = {
    "amount": {"formula": "y ~ x + size + g", "variants": ["raw", "log_linear", "ridge"]},
    "event": {"formula": "event ~ x + g", "errors": {"cluster": "firm"}, "variants": ["raw"]},
    "panel": {"formula": "y ~ x", "panel": ["firm", "g"], "variants": ["within"]},
    "serial": {"formula": "y ~ x", "errors": {"hac": 3}, "weights": "size", "variants": ["raw"]},
    "segments": {"formula": "visits ~ x", "family": "poisson", "by": "g", "variants": ["raw"]},
}


@dataclass
class DaskCluster:
    directory: Path
    address: str = ""
    processes: list[subprocess.Popen] = field(default_factory=list)

    def start_process(self, *arguments: str, **environment: str) -> subprocess.Popen:
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment
        with (self.directory / "dask.log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.directory, env=environment, stderr=log)
        self.processes.append(process)
        return process

    def add_worker(self, **environment: str) -> subprocess.Popen:
        options = ["--no-nanny", "--nthreads=1", f"--local-directory={self.directory}"]
        options += ["--dashboard-address=127.0.0.1:0"]
        return self.start_process("worker", self.address, *options, **environment)

    def connect_client(self, worker_count: int = 2) -> Client:
        client = Client(self.address, timeout=60, set_as_default=False)
        wait_until(lambda: len(client.nthreads()) == worker_count)
        return client

    def run_configs(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return run_cli("run", *arguments, "--cluster", self.address, timeout=200, **options)


def wait_until(condition):
    for _ in range(6_000):
        if result := condition():
            return result
        time.sleep(0.02)
    raise TimeoutError


def find_unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory) -> Iterator[DaskCluster]:
    port = find_unused_port()
    dask_cluster = DaskCluster(tmp_path_factory.mktemp("dask"), f"tcp://127.0.0.1:{port}")
    try:
        dask_cluster.start_process("scheduler", f"--port={port}", "--dashboard-address=127.0.0.1:0")
        dask_cluster.add_worker(), dask_cluster.add_worker()
        dask_cluster.connect_client().close()
        yield dask_cluster
    finally:
        for process in dask_cluster.processes:
            process.kill()
            process.wait()


def generate_sales() -> pd.DataFrame:
    """Has missing values, a level only in late rows, and padding columns to force sharding."""
    rng, is_late_row = np.random.default_rng(5), np.arange(ROW_COUNT) > ROW_COUNT * 0.7
    x, g = rng.normal(size=ROW_COUNT), rng.choice(["b", "c", "a"], ROW_COUNT)
    frame = pd.DataFrame({"x": x, "g": np.where(~is_late_row & (g == "a"), "c", g)})
    return frame.assign(
        y=np.exp(0.3 * x + 0.2 * (frame.g == "b") + rng.normal(0, 0.3, ROW_COUNT)),
        size=np.where(rng.random(ROW_COUNT) < 0.01, np.nan, rng.uniform(1, 3, ROW_COUNT)),
        event=(rng.logistic(size=ROW_COUNT) < x).astype(int),
        visits=rng.poisson(np.exp(0.2 * x)),
        firm=rng.integers(0, 300, ROW_COUNT),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, ROW_COUNT), "D"),
        **{f"unused{i}": "some words of no use" for i in range(12)},
    )


def write_config(directory: Path, models: dict, **dataset: Any) -> Path:
    config_path = directory / "sales.yaml"
    config_path.write_text(yaml.safe_dump({"datasets": {"sales": dataset}, "models": models}))
    return config_path


def flatten_json(node: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(node, dict | list):
        return {path: node}
    items = node.items() if isinstance(node, dict) else enumerate(node)
    children = (
        flatten_json(value, f"{path}/{key}") for key, value in items if key not in RUN_SPECIFIC_KEYS
    )
    return {key: value for child in children for key, value in child.items()}


def assert_matches_local_run(config_path: Path, output_root: Path) -> None:
    local_result = Job(config_path, RunOptions(output_root / "local", parse_formats("json"))).run()
    assert not local_result.errors
    actual, expected = (
        flatten_json(json.loads((directory / config_path.stem / "results.json").read_bytes()))
        for directory in (output_root, output_root / "local")
    )
    assert actual.keys() == expected.keys()
    approximate = {
        k: approx(v, rel=1e-7, abs=1e-9) for k, v in expected.items() if isinstance(v, float)
    }
    assert {
        k: (v, expected[k]) for k, v in actual.items() if v != approximate.get(k, expected[k])
    } == {}


def write_csv_parts(directory: Path, frame: pd.DataFrame) -> None:
    for part in range(3):
        rows = frame[part * ROW_COUNT // 3 : (part + 1) * ROW_COUNT // 3]
        rows.to_csv(directory / f"part{part}.csv", index=False, na_rep="NA", float_format="%.5f")


@pytest.mark.simulation
def test_parquet_results_match_local_run_after_worker_is_killed(
    cluster: DaskCluster, tmp_path
) -> None:
    generate_sales().to_parquet(tmp_path / "sales.parquet", row_group_size=ROW_COUNT // 5)
    config_path = write_config(tmp_path, MODELS, path="sales.parquet", time="day")
    command = [*CLI_COMMAND, "run", config_path, "--out", tmp_path, "--formats=json"]

    def list_partition_workers(dask_scheduler) -> list[str]:
        """The addresses of the workers that hold partitions; empty until fitting has started."""
        tasks = dask_scheduler.tasks.values()
        is_fitting = any(str(task.key).startswith("_summarize_partition") for task in tasks)
        partitions = [
            task for task in tasks if is_fitting and str(task.key).startswith("_align_partition")
        ]
        return [worker.address for task in partitions for worker in task.who_has or ()]

    with cluster.connect_client() as client:
        cli_process = subprocess.Popen(
            [*command, "--cluster", cluster.address], stderr=subprocess.PIPE
        )
        worker_address = wait_until(lambda: client.run_on_scheduler(list_partition_workers))[0]
        pid = client.run(os.getpid)[worker_address]
        next(process for process in cluster.processes if process.pid == pid).kill()
        assert cli_process.poll() is None
        cluster.add_worker()
        assert cli_process.communicate(timeout=200)[1] == b"" and cli_process.returncode == 0
    assert "read sales in 3 pieces" in (tmp_path / "sales/run.log").read_text()
    assert_matches_local_run(config_path, tmp_path)


def test_derive_and_filter_run_on_workers(cluster: DaskCluster, tmp_path) -> None:
    write_csv_parts(tmp_path, generate_sales())
    models = {"m": {"formula": "event ~ x + double + g", "family": "probit", "variants": ["raw"]}}
    dataset = {"path": "part*.csv", "derive": {"double": "2 * size"}, "filter": "size < 2.9"}
    config_path = write_config(tmp_path, models, **dataset)
    completed_process = cluster.run_configs(config_path, "--out", tmp_path, "--formats=json")
    assert (completed_process.returncode, completed_process.stderr) == (0, "")
    assert "read sales in 3 pieces" in (tmp_path / "sales/run.log").read_text()
    assert_matches_local_run(config_path, tmp_path)


@pytest.mark.simulation
def test_files_with_inconsistent_level_case_are_read_on_one_worker(
    cluster: DaskCluster, tmp_path
) -> None:
    frame = generate_sales()
    write_csv_parts(
        tmp_path,
        frame.assign(g=frame.g.where(frame.index >= ROW_COUNT // 3, frame.g.str.upper())),
    )
    models = {"m": {"formula": "y ~ x + g", "variants": ["raw"]}}
    config_path = write_config(tmp_path, models, path="part*.csv")
    completed_process = cluster.run_configs(config_path, "--out", tmp_path, "--formats=json")
    assert completed_process.returncode == 0 and "is read on one worker" in completed_process.stderr
    assert_matches_local_run(config_path, tmp_path)


def test_configs_execute_remotely_and_are_stored_and_delivered_locally(
    cluster: DaskCluster, tmp_path
) -> None:
    cluster.connect_client().close()
    deliver = {"archive": {"folder": "archive"}}
    projects = [Project(tmp_path, f"homes{i}").create_files(deliver=deliver) for i in range(4)]
    completed_process = cluster.run_configs(
        tmp_path, "--out", projects[0].output_root, "--formats=md"
    )
    assert (completed_process.returncode, completed_process.stderr) == (0, "")
    logs = [(project.output_directory / "run.log").read_text() for project in projects]
    assert all(log.count("on the worker") == log.count("Published") == 1 for log in logs)
    assert len({log.split("on the worker")[1].split()[0] for log in logs}) == 2
    assert all(
        (tmp_path / "archive" / project.name / "summary.md").exists() for project in projects
    )
    assert_matches_local_run(projects[0].config_path, projects[0].output_root)
    assert projects[0].run("md").skipped


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs")
def test_path_missing_on_workers_fails_the_run(cluster: DaskCluster, project: Project) -> None:
    project.write_config(dataset={"path": f"/proc/self/cwd/{project.data_path.name}"})
    completed_process = cluster.run_configs(*project.build_arguments()[1:], cwd=project.root)
    assert completed_process.returncode == 1 and "finds nothing at" in completed_process.stderr
    assert project.load_results_json()["models"][0]["status"] == "failed"


@pytest.mark.simulation
def test_worker_version_mismatch_fails_the_run(
    cluster: DaskCluster, project: Project, tmp_path
) -> None:
    dist_info = tmp_path / "site/plainfit-0.0.1.dist-info"
    dist_info.mkdir(parents=True)
    (dist_info / "METADATA").write_text("Metadata-Version: 2.1\nName: plainfit\nVersion: 0.0.1\n")
    outdated_worker = cluster.add_worker(PYTHONPATH=str(dist_info.parent))
    try:
        cluster.connect_client(worker_count=3).close()
        completed_process = cluster.run_configs(*project.build_arguments()[1:])
    finally:
        outdated_worker.kill()
    assert completed_process.returncode == 1 and "has plainfit 0.0.1" in completed_process.stderr
    assert not project.list_run_paths()


def test_unreachable_scheduler_fails_without_traceback(project: Project) -> None:
    address = f"127.0.0.1:{find_unused_port()}"
    completed_process = run_cli(*project.build_arguments(), "--cluster", address, timeout=60)
    assert (
        completed_process.returncode == 1
        and f"no Dask scheduler answers at {address}" in completed_process.stderr
    )
    assert "Traceback" not in completed_process.stderr and not project.list_run_paths()


def test_missing_cluster_extra_is_named_in_the_error(project: Project) -> None:
    script = "import sys; sys.modules['distributed'] = None; from plainfit.cli import main; main()"
    command = [sys.executable, "-c", script, *project.build_arguments(), "--cluster=127.0.0.1:1"]
    completed_process = subprocess.run(command, capture_output=True, text=True)
    assert completed_process.returncode == 1 and '".[cluster]"' in completed_process.stderr


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:1", "127.0.0.1:99999"])
def test_invalid_scheduler_address_is_rejected(project: Project, address: str) -> None:
    completed_process = run_cli(*project.build_arguments(), "--cluster", address)
    assert (
        completed_process.returncode == 2
        and "not a scheduler's address" in completed_process.stderr
    )


def test_schedule_entry_includes_cluster_address(project: Project) -> None:
    completed_process = run_cli(
        "schedule", project.config_path, "--cluster", "tcp://127.0.0.1:8786"
    )
    assert "--cluster tcp://127.0.0.1:8786" in completed_process.stdout
