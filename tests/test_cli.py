"""The CLI's output and exit statuses."""

import io
import json
import os
import pty
import subprocess
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

from plainfit.runner.run_result import ExitStatus
from runner.project import CLI_COMMAND, Project, generate_homes
from support import run_cli


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path).create_files()


def list_imported_modules(*arguments: object) -> set[str]:
    process = run_cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert process.returncode == 0
    return {line.rpartition("| ")[2].strip() for line in process.stderr.splitlines()}


def test_help_and_version_print_without_slow_imports() -> None:
    assert run_cli("--version").stdout == f"plainfit {version('plainfit')}\n"
    assert "an alert tripped" in run_cli("run", "--help").stdout
    assert not list_imported_modules("--help") & {"numpy", "pydantic", "yaml", "rich"}


def test_json_only_run_imports_no_report_library(project: Project) -> None:
    imported = list_imported_modules(*project.build_arguments())
    assert "numpy" in imported
    assert not imported & {"matplotlib", "weasyprint", "jinja2", "pandas"}
    assert project.list_published_files() == {"results.json"}


def test_run_prints_headline_and_output_paths(project: Project) -> None:
    process = run_cli("run", "homes.yaml", cwd=project.root, timeout=200)
    assert (process.returncode, process.stderr) == (0, "")
    state, headline, _, *paths = (line.strip() for line in process.stdout.splitlines())
    assert state == "homes.yaml: done"
    assert "lot size" in headline.lower()
    assert paths == [f"outputs/homes/{n}" for n in ("report.html", "report.pdf", "results.json")]
    assert (project.output_directory / "report.pdf").read_bytes().startswith(b"%PDF")
    assert (project.output_root / "index.html").exists()


def test_run_shows_progress_on_tty(project: Project) -> None:
    master_fd, slave_fd = pty.openpty()
    command, output = [*CLI_COMMAND, *project.build_arguments()], b""
    with subprocess.Popen(
        command, stdout=slave_fd, stderr=slave_fd, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(slave_fd)
        with pytest.raises(OSError):  # reading a pty raises EIO once its other end is closed
            while True:
                output += os.read(master_fd, 4096)
    os.close(master_fd)
    assert b"starting" in output and b"results.json" in output


def test_run_without_pango_writes_other_formats(project: Project) -> None:
    (project.root / "weasyprint.py").write_text("raise OSError('cannot load library libpango')")
    environment = os.environ | {"PYTHONPATH": str(project.root)}
    process = run_cli(*project.build_arguments("html,pdf"), env=environment)
    assert process.returncode == 1
    assert "pango" in process.stderr.lower() and "Traceback" not in process.stderr
    assert project.list_published_files() == {"results.json", "report.html"}


@pytest.mark.parametrize(
    ("keys", "status", "expected"),
    [
        ({"dataset": {"path": "lost.csv"}}, 1, "lost.csv"),
        ({"model": {"formula": "price ~ lott"}}, 1, "did you mean 'lot'?"),
        ({"model": {"famly": "linear"}}, 2, "did you mean 'family'?"),
        ({"dataset": {"filter": "lot > avg(lot)"}}, 2, "aggregate"),
    ],
)
def test_run_and_check_report_same_error(
    project: Project, keys: dict, status: int, expected: str
) -> None:
    project.write_config(**keys)
    check_process = run_cli("check", project.config_path)
    assert not project.output_root.exists()
    result = project.run()
    assert check_process.returncode == result.status == status
    assert expected in check_process.stderr and check_process.stderr.startswith(
        f"{project.config_path}:"
    )
    assert check_process.stderr.strip() == result.errors[0]
    assert project.output_root.exists() == (status == 1)


def test_batch_continues_after_failed_config(project: Project) -> None:
    replace(project, name="alerting").create_files(alerts="rows_dropped").write_data(
        generate_homes().replace({"age": {7: None}})
    )
    replace(project, name="failing").create_files().data_path.unlink()
    process = run_cli(
        "run", project.root, "--out", project.output_root, "--formats", "json", "--jobs", 1
    )
    assert process.returncode == 1
    assert "alert: rows_dropped" in process.stderr
    states = [line.rpartition(": ")[2] for line in process.stdout.splitlines() if line[0] != " "]
    assert states == ["alert", "failed", "done"]
    assert [
        ExitStatus.get_most_severe(map(ExitStatus, codes)) for codes in ([0, 3], [3, 1], [1, 2, 3])
    ] == [3, 1, 2]


@pytest.mark.parametrize(
    "arguments",
    [["run", "."], ["run", "lost.yaml"], ["run", "a.yaml", "--formats", "odt"], ["run"], ["nope"]],
)
def test_invalid_arguments_write_no_files(tmp_path: Path, arguments: list[str]) -> None:
    process = run_cli(*arguments, cwd=tmp_path)
    assert process.returncode == 2
    assert process.stderr and "Traceback" not in process.stderr
    assert not list(tmp_path.iterdir())


def test_init_check_run_and_predict_succeed_in_sequence(project: Project) -> None:
    options = {"cwd": project.root}
    project.config_path.write_text(
        run_cli("init", "homes.csv", "--outcome", "price", **options).stdout
    )
    assert run_cli("check", "homes.yaml", **options).stdout == "homes.yaml: ok\n"
    predict = ("predict", "homes.yaml", "--data", "homes.csv")
    before_run = run_cli(*predict, **options)
    assert (before_run.returncode, before_run.stdout) == (
        1,
        "",
    ) and "run it first" in before_run.stderr
    project.run()
    rows = pd.read_csv(io.StringIO(run_cli(*predict, **options).stdout))
    assert rows.prediction.mean() == pytest.approx(generate_homes().price.mean())


def test_closed_stdout_does_not_abort_batch(project: Project) -> None:
    other = replace(project, name="other").create_files()
    with project.start_process(other.config_path, "--jobs", 1) as batch:
        assert batch.stdout
        batch.stdout.close()
    assert batch.returncode == 0
    assert other.list_published_files() == {"results.json"}


def test_schema_command_prints_json_schema() -> None:
    assert "deliver" in json.loads(run_cli("schema").stdout)["properties"]
