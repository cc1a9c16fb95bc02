"""Entries for launchd and Task Scheduler. Both start `launcher.py` daily and at each login."""

import getpass
import html
import logging
import os
import plistlib
import re
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

from plainfit.core.problems import ConfigError
from plainfit.runner.scheduling.plan import SchedulePlan
from plainfit.runner.scheduling.problem_codes import ScheduleProblem

log = logging.getLogger(__name__)
# There is no encoding declaration: Windows PowerShell re-encodes redirected output as UTF-16.
_TASK_TEMPLATE = """\
<?xml version="1.0"?>
<!-- Save as task.xml, then run: schtasks /Create /TN {job_id} /XML task.xml /F -->
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>{description}</Description>
  </RegistrationInfo>
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>{start_boundary}</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
    <LogonTrigger>
      <UserId>{user}</UserId>
      <Delay>PT2M</Delay>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
    </Principal>
  </Principals>
  <Settings>
    <StartWhenAvailable>true</StartWhenAvailable>
    <MultipleInstancesPolicy>Queue</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT23H</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
      <WorkingDirectory>{working_directory}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>"""


def render_launch_agent(plan: SchedulePlan) -> str:
    _log_secrets(plan)
    label = plan.build_job_id()
    agent = {
        "Label": label,
        "ProgramArguments": [sys.executable, *_build_launcher_arguments(plan)],
        "WorkingDirectory": str(plan.working_directory),
        "StartCalendarInterval": {"Hour": plan.start_time.hour, "Minute": plan.start_time.minute},
        # launchd runs a missed job after sleep, but not after a shutdown or a logout.
        "RunAtLoad": True,
    }
    declaration, body = plistlib.dumps(agent, sort_keys=False).decode().split("\n", 1)
    path = f"~/Library/LaunchAgents/{label}.plist"
    comment = f"<!-- Save as {path}, then run:\n     launchctl bootstrap gui/$(id -u) {path} -->"
    return "\n".join([declaration, comment, body.rstrip()])


def render_windows_task(plan: SchedulePlan) -> str:
    _log_secrets(plan)
    # pythonw.exe opens no console window, which a user could close in the middle of a run.
    windowless = Path(sys.executable).with_name("pythonw.exe")
    program = str(windowless) if windowless.is_file() else sys.executable
    arguments = _build_launcher_arguments(plan)
    for text in (program, *arguments, str(plan.working_directory)):
        if match := re.search(r"%[^%\\/]+%", text):
            raise ConfigError(ScheduleProblem.VARIABLE_IN_PATH(variable=match[0], text=text))
    domain = os.environ.get("USERDOMAIN")
    user = os.environ.get("USERNAME") or getpass.getuser()
    fields = {
        "job_id": plan.build_job_id(),
        "description": f"plainfit reports for {plan.config_paths[0]}",
        # Without a UTC offset, the trigger follows local time across clock changes.
        "start_boundary": datetime.combine(date.today(), plan.start_time).isoformat(),
        "user": f"{domain}\\{user}" if domain else user,
        "program": subprocess.list2cmdline([program]),
        "arguments": subprocess.list2cmdline(arguments),
        "working_directory": str(plan.working_directory),
    }
    escaped = {name: html.escape(value, quote=False) for name, value in fields.items()}
    # ASCII is the same in every console code page.
    return _TASK_TEMPLATE.format(**escaped).encode("ascii", "xmlcharrefreplace").decode()


def _build_launcher_arguments(plan: SchedulePlan) -> list[str]:
    options = [plan.build_job_id(), f"{plan.start_time:%H:%M}", str(plan.environment_file)]
    return ["-P", "-m", "plainfit.runner.scheduling.launcher", *options, *plan.build_command()]


def _log_secrets(plan: SchedulePlan) -> None:
    """On stderr, since an XML comment cannot hold a path that contains `--`."""
    if plan.secrets and not plan.environment_file.exists():
        log.warning("%s", plan.describe_secrets())
