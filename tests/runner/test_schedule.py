"""The entries that `plainfit schedule` prints for local schedulers work without editing."""

import glob
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo, available_timezones

import pytest

from plainfit.core.problems import ConfigError
from plainfit.runner.scheduling.entry import render_schedule_entry
from plainfit.runner.scheduling.launcher import read_environment_file, run_if_due
from plainfit.runner.scheduling.start_time import (
    DEFAULT_START_TIME,
    avoid_clock_changes,
    parse_start_time,
)
from runner.project import Project, generate_homes
from support import run_cli

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze") and os.environ.get("CI") != "true", reason="no systemd"
)


@pytest.fixture(autouse=True)
def set_time_zone(tmp_path: Path) -> Iterator[Callable[[str], None]]:
    """Start in UTC, with `tmp_path` as the home directory."""
    with pytest.MonkeyPatch.context() as patch:

        def set_zone(name: str) -> None:
            patch.setenv("TZ", name)
            time.tzset()

        patch.setenv("HOME", str(tmp_path))
        set_zone("UTC")
        yield set_zone
    time.tzset()


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Project:
    """In a directory whose name needs quoting, with a database named by a variable."""
    root = tmp_path / 'Ann\'s 100% "$HOME" é <R&D> -- [x]'
    project = Project(root, "my homes").create_files(
        dataset={"path": None, "url": "sqlite:///${DATABASE}", "query": "SELECT * FROM homes"}
    )
    generate_homes().to_sql("homes", f"sqlite:///{tmp_path}/homes.db")
    (project.root / "plainfit.env").write_text(f"DATABASE='{tmp_path}/homes.db'\n")
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def fake_python(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Replace the interpreter. Return the file in which each call records DATABASE and CONFIG."""
    program = tmp_path / "python"
    program.write_text('#!/bin/sh\necho "$DATABASE $5" | tee -a "$0.calls"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    return program.with_suffix(".calls")


def render_entry(project: Project, scheduler: str, time_text: str = "02:05") -> str:
    return render_schedule_entry(
        [project.config_path], time_text, scheduler, Path("outputs"), "json"
    )


def run_without_environment(command: list[str], working_directory: str) -> int:
    environment = {name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ}
    return subprocess.call(command, cwd=working_directory, env=environment)


def run_crontab_command(line: str) -> int:
    command = re.split(r"(?<!\\)%", line.split(" ", 5)[5])[0].replace(r"\%", "%")
    return run_without_environment(["/bin/sh", "-c", command], "/")


def test_cron_line_runs_with_no_environment(project: Project) -> None:
    process = run_cli("schedule", "my homes.yaml", "--formats", "json")
    line = process.stdout.splitlines()[-1]
    assert line.startswith("30 4 * * * ")
    assert run_crontab_command(line) == 0
    assert project.load_results().models[0].rows_used == 300


def test_cron_line_runs_without_the_environment_file(project: Project, fake_python: Path) -> None:
    (project.root / "plainfit.env").unlink()
    assert run_crontab_command(render_entry(project, "cron").splitlines()[-1]) == 0
    assert fake_python.read_text() == f" {project.config_path}\n"


@needs_systemd
def test_systemd_units_pass_verification(project: Project, tmp_path: Path) -> None:
    entry = render_entry(project, "systemd")
    _, *parts = re.split(r"^# (\S+\.(?:service|timer))$", entry, flags=re.M)
    units = dict(zip(parts[::2], parts[1::2], strict=True))
    for name, text in units.items():
        (tmp_path / name).write_text(text)
    command = ["systemd-analyze", "verify", *(tmp_path / name for name in units)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    service, timer = units.values()
    assert r"""Ann's 100%% \"$$HOME\" é <R&D> -- [x]/my homes.yaml" """ in service
    assert "OnCalendar=*-*-* 02:05:00" in timer
    [pattern] = re.findall("EnvironmentFile=-(.*)", service.replace("%%", "%"))
    assert re.sub(r"\\(.)", r"[\1]", pattern) == glob.escape(str(project.root / "plainfit.env"))


def test_launch_agent_runs_once_for_two_triggers(project: Project, fake_python: Path) -> None:
    agent = plistlib.loads(render_entry(project, "launchd").encode())
    assert agent["StartCalendarInterval"] == {"Hour": 2, "Minute": 5} and agent["RunAtLoad"]
    assert agent["WorkingDirectory"] == str(project.root)
    now = datetime(2025, 3, 1, 9)
    assert [run_if_due(agent["ProgramArguments"][4:], now) for _ in range(2)] == [0, 0]
    log_file = Path.home() / ".plainfit" / f"{agent['Label']}.log"
    expected = f"{project.root.parent}/homes.db {project.config_path}\n"
    assert fake_python.read_text() == log_file.read_text() == expected


def test_windows_task_runs_with_no_environment(
    project: Project, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("USERDOMAIN", "R&D")
    monkeypatch.setenv("USERNAME", "zoë")
    entry = render_entry(project, "windows")
    assert entry.isascii()
    task = ElementTree.fromstring(entry.encode("utf-16"))  # as Windows PowerShell saves it
    fields = {element.tag.partition("}")[2]: element.text for element in task.iter()}
    assert fields["StartBoundary"].endswith("T02:05:00")
    assert (fields["UserId"], fields["StartWhenAvailable"]) == ("R&D\\zoë", "true")
    # Without backslashes in the paths, these are the Windows C runtime's parsing rules.
    lexer = shlex.shlex(f"{fields['Command']} {fields['Arguments']}", posix=True)
    lexer.quotes, lexer.commenters, lexer.whitespace_split = '"', "", True
    assert run_without_environment(list(lexer), fields["WorkingDirectory"]) == 0
    assert project.load_results().models[0].rows_used == 300


def test_windows_task_rejects_a_path_that_would_be_expanded(tmp_path: Path) -> None:
    with pytest.raises(ConfigError, match="expand %TEMP%"):
        render_entry(Project(tmp_path / "%TEMP%").create_files(), "windows")


def test_configs_of_the_same_name_get_different_labels(tmp_path: Path) -> None:
    entries = [render_entry(Project(tmp_path / name).create_files(), "launchd") for name in "ab"]
    assert len({plistlib.loads(entry.encode())["Label"] for entry in entries}) == 2


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("", [True, False, False, True, False, True, False]),
        ("; exit 1", [True, False, False, True, False, True, False]),
        ("; kill $$", [True] * 7),
    ],
)
def test_launcher_runs_a_missed_job_once(tmp_path: Path, suffix: str, expected: list[bool]) -> None:
    triggers = ["01 04:30:00", "01 09:00:00", "02 04:00:00", "02 04:29:59", "02 04:30:01"]
    triggers += ["09 08:00:00", "09 13:00:00"]  # after a week's shutdown
    output = tmp_path / "output"
    arguments = ["job", "04:30", "absent.env", "sh", "-c", f'touch "$0"{suffix}', str(output)]
    actual = []
    for trigger in triggers:
        output.unlink(missing_ok=True)
        run_if_due(arguments, datetime.fromisoformat(f"2025-03-{trigger}"))
        actual.append(output.exists())
    assert actual == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_environment_file_is_read_as_saved(tmp_path: Path, encoding: str) -> None:
    lines = ["# note", "", "A='p$ss \\ #é=' # note", 'export B="it\'s"', r"C=\\nas\bin", "D="]
    (path := tmp_path / "plainfit.env").write_bytes("\r\n".join(lines).encode(encoding))
    expected = {"A": "p$ss \\ #é=", "B": "it's", "C": r"\\nas\bin", "D": ""}
    assert read_environment_file(path) == expected


@pytest.mark.parametrize("line", ["hunter2", "A='hunter2", "A B=hunter2", "A='hunter2' x"])
def test_invalid_environment_file_is_logged_without_its_value(tmp_path: Path, line: str) -> None:
    (path := tmp_path / "plainfit.env").write_text(f"\n{line}\n")
    assert run_if_due(["job", "04:30", str(path), sys.executable], datetime(2025, 3, 1)) == 2
    log_text = (tmp_path / ".plainfit" / "job.log").read_text()
    assert f"{path}:2: " in log_text and "hunter2" not in log_text


def test_default_time_occurs_once_a_day_in_every_zone() -> None:
    first = datetime.combine(date(2025, 1, 1), parse_start_time(DEFAULT_START_TIME))
    days = [first + timedelta(days=offset) for offset in range(365)]
    zones = [ZoneInfo(name) for name in available_timezones()]
    pairs = [(day, day.replace(fold=1)) for day in days]
    assert len(zones) > 300
    assert [z for z in zones if any(z.utcoffset(a) != z.utcoffset(b) for a, b in pairs)] == []


@pytest.mark.parametrize(
    ("zone", "requested", "expected"),
    [
        ("Europe/Berlin", "02:00", "03:00"),
        ("Europe/Berlin", "01:59", "01:59"),
        ("Europe/London", "01:30", "02:00"),
        ("Europe/London", "02:00", "02:00"),
        ("America/New_York", "01:15", "03:00"),
        ("America/Santiago", "23:30", "01:00"),
        ("Australia/Lord_Howe", "02:10", "02:30"),
        ("Asia/Tokyo", "02:00", "02:00"),
    ],
)
def test_skipped_or_repeated_time_is_moved(
    set_time_zone: Callable, caplog: pytest.LogCaptureFixture, zone, requested, expected
) -> None:
    set_time_zone(zone)
    actual = avoid_clock_changes(parse_start_time(requested), date(2025, 1, 1))
    assert f"{actual:%H:%M}" == expected
    assert (f"runs at {expected}" in caplog.text) == (requested != expected)


@needs_systemd
def test_systemd_timer_elapses_once_on_every_day(project: Project, set_time_zone: Callable) -> None:
    set_time_zone("Europe/Berlin")
    [calendar] = re.findall("OnCalendar=(.*)", render_entry(project, "systemd", "02:00"))
    command = ["systemd-analyze", "calendar", "--base-time=2025-01-01", "--iterations=365"]
    output = subprocess.check_output([*command, calendar], text=True)
    first = datetime(2025, 1, 1, tzinfo=UTC)
    expected = [f"{first + timedelta(days=offset):%Y-%m-%d}" for offset in range(365)]
    assert re.findall(r"(\d{4}-\d\d-\d\d) \S+ CES?T", output) == expected


def test_github_time_is_not_moved(project: Project, set_time_zone: Callable) -> None:
    set_time_zone("Europe/Berlin")
    assert "cron: 5 2 * * *" in render_entry(project, "github")


@pytest.mark.parametrize(
    ("scheduler", "time_text"), [("cron", "24:00"), ("cron", "2am"), ("at", "2:00")]
)
def test_invalid_option_is_rejected(project: Project, scheduler: str, time_text: str) -> None:
    with pytest.raises(ConfigError, match=r"--(at|for): "):
        render_entry(project, scheduler, time_text)


@pytest.mark.parametrize("name", ["a\nb", "a\x85b", "${{ github.token }}"])
def test_unquotable_path_is_rejected(tmp_path: Path, name: str) -> None:
    with pytest.raises(ConfigError, match="cannot be given the path"):
        render_entry(Project(tmp_path / name).create_files(), "cron")
