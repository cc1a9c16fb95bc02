"""A kill, a full disk or a damaged file at any step of a run loses no run, alert or delivery."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest

from plainfit.core.problems import RunError
from plainfit.runner import run_request
from plainfit.runner.history.index_page import update_index
from plainfit.runner.run_result import ExitStatus, RunOptions, RunResult
from runner.faults import SPACE_CONSUMING_OPERATIONS, intercept_file_operations, lock_file
from runner.project import Project, generate_homes, get_run_time
from runner.servers import HOST, Mailbox, serve_smtp

FIRST_DATA, DRIFTED_DATA = generate_homes(), generate_homes(slope=30)
Snapshot = dict[Path, bytes | None]  # None for a directory


def take_snapshot(root: Path) -> Snapshot:
    return {path: path.read_bytes() if path.is_file() else None for path in sorted(root.rglob("*"))}


@dataclass
class Scenario:
    """A project with two stored runs, whose next run has drift, deliveries and a run to prune."""

    project: Project
    mailbox: Mailbox
    initial_state: Snapshot = field(default_factory=dict)

    def restore_state(self, snapshot: Snapshot, mails: list | None = None) -> None:
        shutil.rmtree(self.project.root)
        self.project.root.mkdir()
        for path, content in snapshot.items():
            path.mkdir() if content is None else path.write_bytes(content)
        self.mailbox.mails[:] = mails or []

    def run_on_day(self, day_index: int, formats: str = "json") -> RunResult:
        run_result = self.project.run(formats, now=get_run_time(day_index))
        with suppress(RunError):
            update_index(RunOptions(self.project.output_root, ("html",)), [run_result])
        return run_result

    def assert_recovery(self, was_alert_raised: bool, has_new_data: bool = False) -> RunResult:
        """Assert that the run on day 3 completes the pending work of the drifted run on day 2."""
        project = self.project
        if has_new_data:
            project.write_data(DRIFTED_DATA[1:])
        run_result = self.run_on_day(3)
        assert not run_result.errors
        assert was_alert_raised or run_result.status == ExitStatus.ALERT
        assert any("lot size" in text for text in self.list_mail_texts())
        expected = (project.list_run_paths()[-1] / "results.json").read_bytes()
        assert json.loads(expected)["models"][0]["rows_used"] == 300 - has_new_data
        for directory in (project.output_directory, project.root / "share/homes"):
            assert (directory / "results.json").read_bytes() == expected
            assert run_result.run
            assert (directory / "summary.md").exists() == ("summary.md" in run_result.run.files)
        assert (project.output_root / "index.html").read_text().rstrip().endswith("</html>")
        assert not [*project.root.rglob("*.part"), *project.root.rglob(".scratch")]
        return run_result

    def list_mail_texts(self) -> list[str]:
        return [mail.get_body().get_content() for mail in self.mailbox.mails]


@pytest.fixture(scope="module")
def shared_scenario(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Scenario]:
    cache, execute_request = {}, run_request.execute_request

    def execute_cached(
        request: run_request.RunRequest, *arguments: object
    ) -> run_request.RunArtifacts:
        """Cache by input: hundreds of runs fit the same few inputs, and fitting writes no files."""
        inputs = (
            request.now,
            request.formats,
            request.previous_tracks,
            request.loaded_config.digest,
        )
        if (key := (repr(inputs), project.data_path.read_bytes())) not in cache:
            cache[key] = execute_request(request, *arguments)
        return cache[key]

    with serve_smtp("none") as mailbox, pytest.MonkeyPatch.context() as patch:
        patch.setattr("plainfit.runner.delivery.channels.INITIAL_RETRY_DELAY", 0)
        patch.setattr(os, "fsync", lambda descriptor: None)  # slow, and changes no file
        patch.setattr(run_request, "execute_request", execute_cached)
        smtp = {"host": HOST, "port": mailbox.port, "security": "none", "sender": "a@example.com"}
        deliver = {
            "analyst": {"email": "ann@example.com", "smtp": smtp, "when": "change"},
            "share": {"folder": "share"},
        }
        project = Project(tmp_path_factory.mktemp("faults"))
        project.create_files(alerts=["drift"], history={"keep": 2}, deliver=deliver)
        scenario = Scenario(project, mailbox)
        for day_index in range(2):
            project.write_data(FIRST_DATA[day_index:])
            scenario.run_on_day(day_index, "md")
        project.write_data(DRIFTED_DATA)
        scenario.initial_state = take_snapshot(project.root)
        yield scenario


@pytest.fixture
def scenario(shared_scenario: Scenario) -> Scenario:
    shared_scenario.restore_state(shared_scenario.initial_state)
    return shared_scenario


@pytest.mark.parametrize("has_new_data", [False, True])
def test_run_recovers_from_a_kill_at_every_file_operation(
    scenario: Scenario, has_new_data: bool
) -> None:
    """A kill leaves the disk as it was before an operation, so one run gives every state."""
    project, states = scenario.project, []

    def record_state(name: str, arguments: tuple) -> None:
        state = take_snapshot(project.root), list(scenario.mailbox.mails)
        if state not in states[-1:]:
            states.append(state)

    with intercept_file_operations(record_state):
        assert project.run(now=get_run_time(2)).status == ExitStatus.ALERT
    assert len(states) > 30
    for snapshot, mails in states:
        scenario.restore_state(snapshot, mails)
        scenario.assert_recovery(was_alert_raised=False, has_new_data=has_new_data)
        assert not list(project.root.rglob("*.damaged")) + list(project.root.rglob(".backup"))
        if not has_new_data:
            assert len({mail["Message-ID"] for mail in scenario.mailbox.mails}) == 1


@pytest.mark.parametrize(
    "error_code",
    [errno.ENOSPC, pytest.param(errno.EIO, marks=pytest.mark.simulation)],
    ids=errno.errorcode.get,
)
def test_run_recovers_from_an_error_at_every_file_operation(
    scenario: Scenario, error_code: int
) -> None:
    """ENOSPC persists for every later write of the run. EIO affects one operation."""
    operations: list[str] = []
    with intercept_file_operations(lambda name, _: operations.append(name)):
        scenario.run_on_day(2)
    assert {"open", "fsync", "mkdir", "replace", "rename", "unlink", "rmdir"} == set(operations)

    def inject_error(fault_index: int, seen_operations: list[str], name: str, _: tuple) -> None:
        is_disk_full = error_code == errno.ENOSPC and name in SPACE_CONSUMING_OPERATIONS
        seen_operations.append(name)
        if len(seen_operations) - 1 == fault_index or (
            len(seen_operations) > fault_index and is_disk_full
        ):
            raise OSError(error_code, os.strerror(error_code))

    for fault_index in range(len(operations)):
        scenario.restore_state(scenario.initial_state)
        with intercept_file_operations(partial(inject_error, fault_index, [])):
            run_result = scenario.run_on_day(2)
        scenario.assert_recovery(was_alert_raised=run_result.status == ExitStatus.ALERT)
        assert len({mail["Message-ID"] for mail in scenario.mailbox.mails}) == 1
        assert not list(scenario.project.root.rglob("*.damaged"))


def damage_file(path: Path, damage: str) -> None:
    content = path.read_bytes()
    if damage == "deleted":
        path.unlink()
    elif damage == "truncated":
        path.write_bytes(content[: len(content) // 2])
    else:  # still valid JSON
        path.write_bytes(content.replace(b"1", b"2").replace(b"drift", b"draft"))


@pytest.mark.parametrize(
    ("damage", "is_drift_stored"),
    [("truncated", False), ("truncated", True), ("altered", True), ("deleted", True)],
)
def test_run_recovers_from_damage_to_every_file(
    scenario: Scenario, damage: str, is_drift_stored: bool
) -> None:
    """The damage occurs before the drifted run, or while its mail and alert are pending."""
    project = scenario.project
    if is_drift_stored:
        scenario.mailbox.rejections = {"ann@example.com": ["550 No such user"]}
        assert scenario.run_on_day(2).status == ExitStatus.FAILED
    shutil.rmtree(project.list_run_paths()[0])  # so that no older run can serve as the baseline
    snapshot = take_snapshot(project.root)
    # The files at a destination are its recipient's once they have been delivered.
    parent = project.output_root if is_drift_stored else project.root
    paths = [path for path in parent.rglob("*") if snapshot[path] and path.parent != project.root]
    assert len(paths) > 10
    for path in paths:
        if path.name == "summary.md" and "history" not in path.parts:
            continue  # a modified file is never deleted
        scenario.restore_state(snapshot)
        damage_file(path, damage)
        scenario.assert_recovery(was_alert_raised=False)


@pytest.mark.parametrize("name", ["results.json", "run.json", "summary.md"])
def test_damaged_run_is_quarantined_and_recomputed(project: Project, name: str, caplog) -> None:
    project.run("md")
    (run_path,) = project.list_run_paths()
    (run_path / name).write_bytes(b"")
    run_result = project.run("md")
    assert (run_result.status, run_result.skipped) == (ExitStatus.SUCCESS, False)
    assert f"{name} is damaged" in caplog.text
    assert project.list_run_paths()[0].name == f"{run_path.name}.damaged"
    assert project.load_results().tracks[0].changes is not None
    assert project.run("md").skipped


def test_lower_keep_frees_a_full_disk(project: Project) -> None:
    for _ in range(3):
        project.run(force=True)
    project.write_config(history={"keep": 1})

    def reject_write(name: str, _: tuple) -> None:
        if name == "fsync" and len(project.list_run_paths()) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with intercept_file_operations(reject_write):
        assert project.run().status == ExitStatus.SUCCESS
    assert [path.name[:6] for path in project.list_run_paths()] == ["000004"]


@pytest.mark.parametrize("formats", ["json", "md"], ids=["deleted", "replaced"])
@pytest.mark.parametrize("parent", ["outputs", "share"])
def test_open_file_blocks_only_its_directory(scenario: Scenario, parent: str, formats: str) -> None:
    project = scenario.project
    locked_path = project.root / parent / "homes/summary.md"
    with lock_file(locked_path):
        run_result = scenario.run_on_day(2, formats)
    (error,) = run_result.errors
    assert str(locked_path) in error and "close any program" in error
    assert run_result.alerts and len(scenario.mailbox.mails) == 1
    for directory in (project.output_directory, project.root / "share/homes"):
        path = directory / "results.json"
        is_old = path.read_bytes() == scenario.initial_state[path]
        assert is_old == (directory == locked_path.parent)
    link = f"homes/history/{project.list_run_paths()[-1].name}/results.json"
    assert (link in (project.output_root / "index.html").read_text()) == (parent == "outputs")
    assert scenario.assert_recovery(was_alert_raised=False).skipped
    assert scenario.run_on_day(4).status == ExitStatus.SUCCESS


def test_open_file_prevents_pruning_of_only_its_run(project: Project, caplog) -> None:
    for _ in range(3):
        project.run(force=True)
    project.write_config(history={"keep": 1})
    with lock_file(project.list_run_paths()[1] / "results.json"):
        assert project.run().status == ExitStatus.SUCCESS
    assert [path.name[:6] for path in project.list_run_paths()] == ["000002", "000004"]
    assert "cannot be removed" in caplog.text
