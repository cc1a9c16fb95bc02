"""A run is skipped only if repeating it would give the same results."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing

import pytest

from plainfit.runner.run_result import ExitStatus
from runner.project import Project, generate_homes, get_run_time
from support import run_cli


def test_skipped_run_is_reported_and_avoids_slow_imports(project: Project) -> None:
    project.run()
    project.data_path.touch()
    completed_process = run_cli(
        *project.build_arguments(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert completed_process.returncode == 0
    assert "skipped, unchanged since" in completed_process.stdout
    imported = {line.rpartition("| ")[2].strip() for line in completed_process.stderr.splitlines()}
    assert "xxhash" in imported
    assert not imported & {"numpy", "plainfit.config", "yaml", "jinja2", "rich"}
    assert len(project.list_run_paths()) == 1


def edit_data_preserving_stat(project: Project) -> None:
    original_stat = project.data_path.stat()
    project.data_path.write_text(project.data_path.read_text().replace("north", "North"))
    os.utime(project.data_path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))


CHANGES: dict[str, Callable[[Project], object]] = {
    "data": edit_data_preserving_stat,
    "config": lambda project: project.write_config(title="Other"),
    "template": lambda project: (project.root / "looks/extra.css").write_text("p {}"),
    "lost file": lambda project: (project.list_run_paths()[0] / "results.json").unlink(),
    "new file": lambda project: generate_homes(50).to_csv(project.root / "homes2.csv", index=False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_input_change_triggers_a_new_run(project: Project, change: str) -> None:
    (project.root / "looks").mkdir()
    project.write_config({"path": "homes*.csv"}, report={"templates": "looks"})
    assert [project.run().skipped for _ in range(2)] == [False, True]
    CHANGES[change](project)
    run_result = project.run()
    assert (run_result.status, run_result.skipped) == (ExitStatus.SUCCESS, False)


def test_version_change_triggers_a_new_run(
    project: Project, monkeypatch: pytest.MonkeyPatch
) -> None:
    project.run()
    monkeypatch.setattr("plainfit.runner.history.input_fingerprint.__version__", "99.0")
    assert not project.run().skipped


def test_force_or_a_missing_format_triggers_a_new_run(project: Project) -> None:
    project.run()
    assert not project.run(force=True).skipped
    assert not project.run("csv").skipped
    assert project.run().skipped


def test_copied_project_reads_its_own_data(project: Project, tmp_path_factory) -> None:
    project.run()
    copy = Project(tmp_path_factory.mktemp("copy"))
    shutil.copytree(project.root, copy.root, dirs_exist_ok=True)
    copy.write_data(generate_homes(99))
    assert copy.run().status == ExitStatus.SUCCESS
    assert copy.load_results().models[0].rows_used == 99


def test_sql_query_current_date_and_failed_runs_are_never_skipped(project: Project) -> None:
    with closing(sqlite3.connect(project.root / "homes.db")) as connection:
        generate_homes().to_sql("homes", connection)
    query = {
        "path": None,
        "url": f"sqlite:///{project.root}/homes.db",
        "query": "SELECT * FROM homes",
    }
    for dataset, status in [
        (query, ExitStatus.SUCCESS),
        ({"filter": "age < year(current_date)"}, ExitStatus.SUCCESS),
        ({"checks": {"min_rows": 999}}, ExitStatus.FAILED),
    ]:
        project.write_config(dataset)
        run_results = [project.run(), project.run()]
        assert [(run_result.status, run_result.skipped) for run_result in run_results] == 2 * [
            (status, False)
        ]


def test_stale_data_fails_max_age_despite_a_rewritten_file(project: Project) -> None:
    project.write_config({"time": "sold", "checks": {"max_age": "36h"}})
    run_results = []
    for day_index in range(3):
        project.write_data(generate_homes(sold="2025-03-01"), get_run_time(day_index))
        run_results.append(project.run(now=get_run_time(day_index)))
    assert [run_result.skipped for run_result in run_results] == [False, True, False]
    assert "check that the feed is still running" in run_results[2].errors[0]
    assert project.load_results().failed_models


def test_skipped_run_repeats_finding_alerts_but_not_drift(project: Project) -> None:
    project.write_config(alerts=["drift", "rows_dropped"])
    statuses = []
    for frame in (
        generate_homes(),
        generate_homes(slope=30),
        generate_homes(slope=30).replace({"age": {7: None}}),
    ):
        project.write_data(frame)
        statuses += [project.run().status, project.run().status]
    assert statuses == [0, 0, 3, 0, 3, 3]
