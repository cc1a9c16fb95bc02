"""The GitHub workflow keeps its history, keeps it private, and dates files by their commits."""

import shutil
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import pytest
import yaml

from plainfit.core.problems import ConfigError, RunError
from plainfit.runner.scheduling import git
from plainfit.runner.scheduling.entry import render_schedule_entry
from runner.github_runner import Runner, run_git
from runner.project import Project, generate_homes

REF, OUTPUTS = "refs/plainfit/test", Path("outputs")


@pytest.fixture
def runner(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Runner:
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setattr(git, "PUSH_RETRY_SECONDS", 0)
    return Runner(tmp_path)


@pytest.fixture
def project(runner: Runner, monkeypatch: pytest.MonkeyPatch) -> Project:
    """A pushed repository that ignores its outputs and normalizes line endings."""
    project = Project(runner.root / "clone", "Ann's sales").create_files()
    (project.root / ".gitignore").write_text("outputs/\n")
    (project.root / ".gitattributes").write_text("* text=auto\n")
    run_git(project.root, "init", "-q", "-b", "main")
    run_git(project.root, "remote", "add", "origin", runner.remote)
    push_changes(project, "2018-01-01T00:00:00Z")
    monkeypatch.chdir(project.root)
    return project


def push_changes(project: Project, author_date: str | None = None) -> None:
    run_git(project.root, "add", "-A")
    run_git(project.root, "commit", "-qm", "Update", author_date=author_date)
    run_git(project.root, "push", "-q", "origin", "HEAD")


def build_workflow(project: Project, run_command: str = "", output: Path = OUTPUTS) -> dict:
    """`run_command` replaces `plainfit run`, in a test that needs no fit."""
    entry = render_schedule_entry([project.config_path], "04:30", "github", output, "json")
    workflow = yaml.safe_load(entry)
    if run_command:
        get_run_step(workflow)["run"] = run_command
    return workflow


def get_run_step(workflow: dict) -> dict:
    return next(step for step in workflow["jobs"]["reports"]["steps"] if step.get("id") == "run")


def get_history_ref(workflow: dict) -> str:
    return workflow["jobs"]["reports"]["env"]["HISTORY_REF"]


def list_stored_files(runner: Runner, ref: str) -> list[str]:
    return run_git(runner.remote, "ls-tree", "-r", "--name-only", ref).splitlines()


def write_run(directory: Path, run_id: str, content: bytes = b"{}") -> Path:
    path = directory / "sales" / "history" / run_id / "run.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return path


def test_history_persists_after_stale_data_and_a_failed_install(
    runner: Runner, project: Project
) -> None:
    project.write_config(dataset={"checks": {"max_age": "36h"}})
    push_changes(project)
    workflow = build_workflow(project)
    assert runner.run_job(workflow) == [get_run_step(workflow)["run"]]
    assert "from 2018-01-01 00:00 UTC" in runner.log

    stored_refs = run_git(runner.remote, "for-each-ref")
    [failed_step] = runner.run_job(workflow, PIP_STATUS="1")
    assert failed_step.startswith("pip install")
    assert run_git(runner.remote, "for-each-ref") == stored_refs

    project.write_data(generate_homes(seed=1))
    push_changes(project)
    assert runner.run_job(workflow) == []
    files = list_stored_files(runner, get_history_ref(workflow))
    runs = [Path(name).parent.name[:6] for name in files if name.endswith("/run.json")]
    assert runs == ["000001", "000002"]
    assert run_git(runner.remote, "branch", "--format=%(refname)") == "refs/heads/main"


def test_failed_restore_stops_the_job(runner: Runner, project: Project) -> None:
    write_run(OUTPUTS, "1")
    workflow = build_workflow(project, "touch started")
    git.save_snapshot(get_history_ref(workflow), OUTPUTS)
    shutil.rmtree(OUTPUTS)
    OUTPUTS.write_text("a file, so the directory cannot be created")
    push_changes(project)
    stored_refs = run_git(runner.remote, "for-each-ref")
    assert runner.run_job(workflow) == ["restore-history"]
    assert not (runner.workspace / "started").exists()
    assert run_git(runner.remote, "for-each-ref") == stored_refs


def test_public_repository_needs_consent_and_other_branches_store_nothing(
    runner: Runner, project: Project
) -> None:
    runner.is_private = False
    workflow = build_workflow(project, "mkdir outputs && touch outputs/index.html")
    assert runner.run_job(workflow) == ["check-visibility"]
    assert "PLAINFIT_ALLOW_PUBLIC" in runner.log and not (runner.workspace / OUTPUTS).exists()
    runner.variables["vars.PLAINFIT_ALLOW_PUBLIC"] = "true"
    assert runner.run_job(workflow, branch="trial") == []
    assert (runner.workspace / OUTPUTS).exists()
    assert run_git(runner.remote, "for-each-ref", "refs/plainfit") == ""


def test_history_is_imported_from_the_matching_cache(runner: Runner, project: Project) -> None:
    workflow = build_workflow(project, "true")
    for suffix in ("eu-9-1", "2024-9-1", "8-1", "7-1", "6-1"):
        (directory := runner.root / suffix).mkdir()
        runner.caches[f"{workflow['name']}-{suffix}"] = directory
        if suffix != "8-1":  # saved after a failed install
            write_run(directory, suffix)
    assert runner.run_job(workflow) == ["check-imported-history"]
    del runner.caches[f"{workflow['name']}-8-1"]
    assert runner.run_job(workflow) == []
    expected = ["outputs/sales/history/7-1/run.json"]
    assert list_stored_files(runner, get_history_ref(workflow)) == expected


def test_each_config_has_its_own_ref(runner: Runner, project: Project) -> None:
    write_run(OUTPUTS, "1")
    names = [("", "sales-eu"), ("", "sales"), ("eu", "sales"), ("", "売上"), ("", "在庫")]
    for directory, name in names:
        ref = get_history_ref(
            build_workflow(Project(project.root / directory, name).create_files())
        )
        assert not git.restore_snapshot(ref)
        git.save_snapshot(ref, OUTPUTS)
    assert len(run_git(runner.remote, "for-each-ref", "refs/plainfit").splitlines()) == len(names)


def test_snapshot_keeps_bytes_and_omits_pruned_and_tracked_files(project: Project) -> None:
    contents = {write_run(OUTPUTS, '2 "é"', b"a,b\r\n\0\n"): b"a,b\r\n\0\n"}
    contents[write_run(OUTPUTS, "3", b"a,b\r\n")] = b"a,b\r\n"
    pruned = write_run(OUTPUTS, "1")
    (OUTPUTS / "README.md").write_text("tracked")
    run_git(project.root, "add", "-f", OUTPUTS / "README.md")
    git.save_snapshot(REF, OUTPUTS)
    git.restore_snapshot(REF)
    shutil.rmtree(pruned.parent)
    git.save_snapshot(REF, OUTPUTS)
    shutil.rmtree(OUTPUTS)
    assert git.restore_snapshot(REF)
    assert {path: path.read_bytes() for path in OUTPUTS.rglob("*.*")} == contents


def test_snapshot_is_not_replaced_unless_restored_and_intact(
    runner: Runner, project: Project
) -> None:
    expected = [write_run(OUTPUTS, "1").as_posix()]
    git.save_snapshot(REF, OUTPUTS)
    write_run(OUTPUTS, "2")
    with pytest.raises(RunError, match="stale info"):
        git.save_snapshot(REF, OUTPUTS)
    git.restore_snapshot(REF)
    shutil.rmtree(OUTPUTS / "sales")
    (OUTPUTS / "index.html").touch()
    with pytest.raises(RunError, match="is now empty"):
        git.save_snapshot(REF, OUTPUTS)
    assert list_stored_files(runner, REF) == expected


def test_unreachable_remote_is_not_a_first_run(runner: Runner, project: Project) -> None:
    shutil.rmtree(runner.remote)
    with pytest.raises(RunError, match="ls-remote"):
        git.restore_snapshot(REF)


def test_failed_push_is_retried(runner: Runner, project: Project) -> None:
    hook = runner.remote / "hooks" / "pre-receive"
    hook.write_text('#!/bin/sh\nrm "$0"; exit 1\n')
    hook.chmod(0o755)
    expected = [write_run(OUTPUTS, "1").as_posix()]
    git.save_snapshot(REF, OUTPUTS)
    assert list_stored_files(runner, REF) == expected


def test_only_a_change_of_content_updates_a_file_time(runner: Runner, project: Project) -> None:
    for name in ("moved", "executable", "edited", "merged"):
        Path(name).write_text(name)
    push_changes(project, "2019-06-01T00:00:00Z")
    run_git(project.root, "switch", "-qc", "feed")
    Path("merged").write_text("new rows")
    push_changes(project, "2020-06-01T00:00:00Z")
    run_git(project.root, "switch", "-q", "main")
    Path("moved").rename(":moved é")
    Path("executable").chmod(0o755)
    Path("edited").write_text("more rows")
    push_changes(project, "2021-06-01T00:00:00Z")
    run_git(project.root, "commit", "-q", "--allow-empty", "-m", "Empty")
    run_git(project.root, "merge", "-q", "--no-edit", "feed")
    git.restore_file_times()
    expected = {":moved é": 2019, "executable": 2019, "merged": 2020, "edited": 2021}
    actual = {name: datetime.fromtimestamp(Path(name).stat().st_mtime).year for name in expected}
    assert actual == expected

    run_git(runner.root, "clone", "-q", "--depth=1", runner.remote.as_uri(), runner.workspace)
    with chdir(runner.workspace), pytest.raises(RunError, match="fetch-depth"):
        git.restore_file_times()


def test_secrets_reach_only_the_run_step(project: Project) -> None:
    project.write_config(deliver={"chat": {"webhook": "${WEBHOOK_URL}"}})
    workflow = build_workflow(project)
    assert get_run_step(workflow)["env"] == {"WEBHOOK_URL": "${{ secrets.WEBHOOK_URL }}"}
    assert str(workflow).count("secrets.") == 1


@pytest.mark.parametrize(("output", "message"), [(".", "upload the configs"), ("..", "outside")])
def test_unsafe_output_directory_is_rejected(project: Project, output: str, message: str) -> None:
    with pytest.raises(ConfigError, match=message):
        build_workflow(project, output=Path(output))
