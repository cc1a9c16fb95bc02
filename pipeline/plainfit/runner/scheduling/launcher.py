"""Runs a command once per day, for schedulers that load no environment file and keep no output.

Usage: python -m plainfit.runner.scheduling.launcher JOB_ID HH:MM ENVIRONMENT_FILE COMMAND...

Installed entries depend on this module's name and arguments.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from pathlib import Path

from plainfit.config.document import read_text
from plainfit.core.problems import ConfigError
from plainfit.runner.history.atomic_files import read_bytes_or_empty
from plainfit.runner.run_result import ExitStatus
from plainfit.runner.scheduling.problem_codes import ScheduleProblem

# A trigger can fire just before its time, as when the clock is corrected.
_EARLY_START_TOLERANCE = timedelta(minutes=1)


def read_environment_file(path: Path) -> dict[str, str]:
    """Parse `NAME=value` lines. A quoted value follows shell quoting; any other is literal."""
    variables = {}
    lines = read_text(path).splitlines() if path.exists() else []
    for line_number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        try:
            assignment, value = line.split("=", 1)
            [name] = re.findall(r"^(?:export\s+)?(\w+)$", assignment)
            if value.startswith(("'", '"')):
                [value] = shlex.split(value, comments=True)
        except ValueError:
            raise ConfigError(
                ScheduleProblem.INVALID_ASSIGNMENT(location=f"{path}:{line_number}")
            ) from None
        variables[name] = value
    return variables


def get_last_due_time(start_time: time, now: datetime) -> datetime:
    latest = now + _EARLY_START_TOLERANCE
    due_time = datetime.combine(latest.date(), start_time)
    return due_time if due_time <= latest else due_time - timedelta(days=1)


def run_if_due(arguments: Sequence[str], now: datetime) -> int:
    """Run the command unless it has completed since the last due time; return its exit status."""
    job_id, time_text, environment_file, *command = arguments
    state_directory = Path.home() / ".plainfit"
    state_directory.mkdir(mode=0o700, exist_ok=True)
    marker = state_directory / f"{job_id}-{time_text.replace(':', '')}.done"
    due_time = get_last_due_time(time.fromisoformat(time_text), now).isoformat().encode()
    if read_bytes_or_empty(marker) == due_time:
        return ExitStatus.SUCCESS
    with (state_directory / f"{job_id}.log").open("w", encoding="utf-8") as log_file:
        try:
            variables = read_environment_file(Path(environment_file))
            exit_status = subprocess.call(
                command,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"} | variables,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except (ConfigError, OSError) as error:
            print(error, file=log_file)
            return ExitStatus.from_error(error)
    if exit_status in list(ExitStatus):  # a killed run is still due
        marker.write_bytes(due_time)
    return exit_status


if __name__ == "__main__":
    sys.exit(run_if_due(sys.argv[1:], datetime.now()))
