"""Validating the arguments of `plainfit schedule` and dispatching to a scheduler's renderer."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from plainfit.core.problems import ConfigError
from plainfit.runner.cluster import check_address
from plainfit.runner.delivery.secrets import list_environment_variables
from plainfit.runner.scheduling import desktop, github, unix
from plainfit.runner.scheduling.plan import SchedulePlan
from plainfit.runner.scheduling.problem_codes import ScheduleProblem
from plainfit.runner.scheduling.start_time import avoid_clock_changes, parse_start_time
from plainfit.runner.validate import find_configs, load_validated_config

_RENDERERS = {
    "cron": unix.render_crontab_line,
    "systemd": unix.render_systemd_units,
    "launchd": desktop.render_launch_agent,
    "windows": desktop.render_windows_task,
    "github": github.render_workflow,
}
# Control characters, line separators, undecodable bytes and GitHub's expression syntax.
_UNQUOTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]|\$\{\{")


def render_schedule_entry(
    config_paths: Sequence[Path],
    time_text: str,
    scheduler: str,
    output_directory: Path,
    formats: str,
    cluster_address: str | None = None,
) -> str:
    """The text that makes `scheduler` run `configs` daily at `at` (HH:MM)."""
    if cluster_address is not None:
        check_address(cluster_address)
    if scheduler not in _RENDERERS:
        raise ConfigError(
            ScheduleProblem.UNKNOWN_SCHEDULER(
                scheduler=scheduler, choices=_RENDERERS, location="--for"
            )
        )
    start_time = parse_start_time(time_text)
    if scheduler != "github":  # whose schedule is in UTC
        start_time = avoid_clock_changes(start_time, date.today())
    secrets = [
        name
        for path in find_configs(config_paths)
        for name in list_environment_variables(load_validated_config(path).config)
    ]
    plan = SchedulePlan(
        config_paths=[path.absolute() for path in config_paths],
        output_directory=output_directory.absolute(),
        working_directory=Path.cwd(),
        formats=",".join(formats.replace(",", " ").split()) or "json",
        start_time=start_time,
        secrets=list(dict.fromkeys(secrets)),
        cluster_address=cluster_address,
    )
    for argument in (*plan.build_command(), str(plan.working_directory)):
        if _UNQUOTABLE.search(argument):
            raise ConfigError(ScheduleProblem.UNQUOTABLE_PATH(argument=argument))
    return _RENDERERS[scheduler](plan)
