"""A kill, a full disk or a concurrent run leaves no partial file and loses no stored run."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from plainfit.runner.formats import FORMATS, OUTPUT_FILES
from plainfit.runner.history.manifest import MANIFEST_FILES
from plainfit.runner.run_result import ExitStatus
from runner.project import CLI_COMMAND, Project, generate_homes
from support import run_cli


def assert_runs_complete(project: Project) -> None:
    """Each stored run has all its files, and each published file equals a stored one."""
    for run in project.list_run_paths():
        names = json.loads((run / "run.json").read_text())["files"]
        assert {path.name for path in run.iterdir()} == {*MANIFEST_FILES, *names}
        assert json.loads((run / "results.json").read_text())["models"]
    for name in project.list_published_files():
        stored = [path.read_bytes() for path in project.output_directory.glob(f"history/*/{name}")]
        assert (project.output_directory / name).read_bytes() in stored


def assert_latest_run_published(project: Project) -> None:
    assert_runs_complete(project)
    latest = project.list_run_paths()[-1]
    assert project.list_published_files() == {path.name for path in latest.iterdir()} & set(
        OUTPUT_FILES
    )
    assert all(
        (project.output_directory / n).read_bytes() == (latest / n).read_bytes()
        for n in project.list_published_files()
    )
    hidden_names = {path.name for path in project.output_directory.glob(".*")} - {".backup"}
    assert hidden_names == {".lock", ".config", ".plainfit-files.json"}


def wait_for_log(
    project: Project, process: subprocess.Popen[str], step: str, log_offset: int
) -> None:
    log_path = project.output_directory / "run.log"
    while step not in log_path.read_text()[log_offset:] and process.poll() is None:
        time.sleep(0.001)


@pytest.mark.simulation
def test_sigkill_loses_no_stored_run(project: Project) -> None:
    """Imports dominate the run time, so most kills are timed to occur during the writes."""
    project.write_config(history={"keep": 3})
    project.run("csv")
    rng, kill_count = random.Random(6), 0
    for day_index in range(8):
        project.write_data(generate_homes(301 + day_index))
        previous_run = project.list_run_paths()[-1]
        log_offset = len((project.output_directory / "run.log").read_text())
        with project.start_process(formats="csv") as process:
            wait_for_log(
                project, process, "writing csv" if day_index % 5 else "plainfit", log_offset
            )
            time.sleep(rng.uniform(0, 0.012) * rng.choice([1, 3]))
            process.kill()
        kill_count += process.returncode == -signal.SIGKILL
        assert_runs_complete(project)
        assert previous_run in project.list_run_paths()
        assert project.run("csv").status == ExitStatus.SUCCESS
        assert_latest_run_published(project)
        assert project.load_results().models[0].rows_used == 301 + day_index
    assert kill_count >= 3


def test_concurrent_runs_are_serialized(project: Project) -> None:
    processes = [project.start_process("--force") for _ in range(2)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert len(project.list_run_paths()) == 2
    assert_latest_run_published(project)
    assert project.load_results().tracks[0].changes is not None


def test_full_disk_fails_the_run_and_preserves_the_history(project: Project) -> None:
    project.run()
    project.write_data(generate_homes(400))
    completed_process = run_cli(
        *project.build_arguments(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert completed_process.returncode == 1
    assert (
        "cannot be written" in completed_process.stderr
        and "Traceback" not in completed_process.stderr
    )
    assert len(project.list_run_paths()) == 1
    assert_latest_run_published(project)
    assert not project.run().skipped


def test_skipped_run_restores_the_published_files(project: Project) -> None:
    project.run("csv")
    (project.output_directory / "results.json").write_text("{}")
    (project.output_directory / "fit.csv").unlink()
    assert project.run().skipped
    assert_latest_run_published(project)


def test_publishing_removes_stale_output_files(project: Project) -> None:
    project.run("csv")
    assert project.list_published_files() == {"results.json", *FORMATS["csv"]}
    (project.output_directory / "notes.txt").write_text("mine")
    project.run(force=True)
    assert project.list_published_files() == {"results.json", "notes.txt"}


def test_pruning_retains_the_last_successful_run_and_user_files(project: Project) -> None:
    project.write_config(history={"keep": 1})
    project.run()
    (project.list_run_paths()[0] / "signed.pdf").write_text("mine")
    (project.output_directory / "history/notes").mkdir()
    project.run(force=True)
    project.run(force=True)
    project.data_path.unlink()
    project.run()
    project.run()
    assert [path.name[:6] for path in project.list_run_paths()] == [
        "000001",
        "000003",
        "000005",
        "notes",
    ]


def test_damaged_run_does_not_prevent_comparison(project: Project) -> None:
    project.run()
    project.run(force=True)
    (project.list_run_paths()[-1] / "results.json").write_text("{")
    assert project.run(force=True).status == ExitStatus.SUCCESS
    assert project.load_results().tracks[0].changes is not None


def test_second_config_with_the_same_name_is_rejected(project: Project) -> None:
    other_project = replace(project, root=project.root / "other").create_files(title="Other")
    completed_process = run_cli(*project.build_arguments(), other_project.config_path)
    assert completed_process.returncode == 2
    assert "another config of this name" in completed_process.stderr
    assert project.load_results().title == "Home prices"
    project.config_path.unlink()
    assert (
        run_cli(
            "run", other_project.config_path, "--out", project.output_root, "--formats", "json"
        ).returncode
        == 0
    )
    assert project.load_results().title == "Other"


def test_each_run_stores_its_log(project: Project) -> None:
    project.run()
    project.run()
    project.data_path.unlink()
    project.run()
    assert "Skipped" in (project.output_directory / "run.log").read_text()
    first, last = ((run / "run.log").read_text() for run in project.list_run_paths())
    assert "fitting price" in first
    assert "homes.csv" in last and "fitting price" not in last


def find_worker(parent_pid: int, directory: Path) -> psutil.Process | None:
    workers = psutil.Process(parent_pid).children()
    log_path = str(directory / "run.log")
    return next((w for w in workers if any(file.path == log_path for file in w.open_files())), None)


def test_killed_worker_fails_only_its_config(project: Project) -> None:
    other_projects = [replace(project, name=name).create_files() for name in ("a", "z")]
    project.run()
    project.write_data(generate_homes(400))
    command = [
        *CLI_COMMAND,
        "run",
        project.root,
        "--out",
        project.output_root,
        "--formats",
        "json",
        "--jobs",
        "2",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as cli_process:
        while not (worker := find_worker(cli_process.pid, project.output_directory)):
            assert cli_process.poll() is None
            time.sleep(0.01)
        os.kill(worker.pid, signal.SIGKILL)
        errors = cli_process.communicate()[1]
    assert cli_process.returncode == 1
    assert "killed by signal 9" in errors
    assert [model.status for model in project.load_results().models] == ["failed"]
    assert not any(other_project.load_results().failed_models for other_project in other_projects)


@pytest.mark.parametrize("name", ["..yaml", "...yaml"])
def test_config_cannot_write_outside_its_output_directory(project: Project, name: str) -> None:
    config = project.config_path.rename(project.root / name)
    assert run_cli("run", config, "--out", project.output_root).returncode == 2
    assert not project.output_root.exists()
