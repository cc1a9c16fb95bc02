"""Entries for cron and systemd."""

import re
import shlex

from plainfit.runner.scheduling.plan import SchedulePlan


def render_crontab_line(plan: SchedulePlan) -> str:
    environment_file = shlex.quote(str(plan.environment_file))
    steps = [
        shlex.join(["cd", str(plan.working_directory)]),
        "set -a",
        # A missing file must not stop the run, which reports each unset variable as a failure.
        f"if [ -e {environment_file} ]; then . {environment_file}; fi",
        shlex.join(plan.build_command()),
    ]
    # Cron ends a command at an unescaped %. It mails all output, so stdout is discarded.
    command = " && ".join(steps).replace("%", r"\%") + " >/dev/null"
    line = f"{plan.start_time.minute} {plan.start_time.hour} * * * {command}"
    return "\n".join([*_list_comments(plan), line])


def render_systemd_units(plan: SchedulePlan) -> str:
    program, *arguments = map(_quote_systemd_argument, plan.build_command())
    service = [
        "Type=oneshot",
        f"WorkingDirectory={plan.working_directory}",
        # The value is a glob pattern, and the prefix - makes the file optional.
        "EnvironmentFile=-" + re.sub(r"[\\*?[]", r"\\\g<0>", str(plan.environment_file)),
        " ".join(
            [f"ExecStart={program}", *(argument.replace("$", "$$") for argument in arguments)]
        ),
    ]
    return "\n".join(
        [
            "# Save these two files in ~/.config/systemd/user/, then run:",
            f"#   systemctl --user enable --now {plan.name}.timer && loginctl enable-linger",
            *_list_comments(plan),
            "",
            f"# {plan.name}.service",
            "[Unit]\nDescription=plainfit reports\n\n[Service]",
            *(line.replace("%", "%%") for line in service),
            "",
            f"# {plan.name}.timer",
            "[Unit]\nDescription=plainfit reports, every day\n\n[Timer]",
            f"OnCalendar=*-*-* {plan.start_time:%H:%M:%S}",
            "Persistent=true\n\n[Install]\nWantedBy=timers.target",
        ]
    )


def _quote_systemd_argument(argument: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", argument) + '"'


def _list_comments(plan: SchedulePlan) -> list[str]:
    return [f"# {plan.describe_secrets()}"] if plan.secrets else []
