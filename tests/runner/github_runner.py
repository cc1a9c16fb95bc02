"""Executes a generated workflow against a local bare repository.

Shell steps run in bash. The actions, `gh`, `sudo` and `pip` are fakes.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_FAKE_PROGRAMS = {
    "sudo": "true",
    "pip": 'exit "${PIP_STATUS:-0}"',
    "gh": 'if [ "$1" = api ]; then echo "$GH_API_OUTPUT"; else echo "$GH_CACHE_OUTPUT"; fi',
}


def run_git(directory: Path, *arguments: object, author_date: str | None = None) -> str:
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    environment = os.environ | ({"GIT_AUTHOR_DATE": author_date} if author_date else {})
    command = ["git", "-C", directory, *identity, *arguments]
    return subprocess.check_output(list(map(str, command)), env=environment, text=True).strip()


@dataclass
class Runner:
    """`caches` maps a key to a directory, newest first. `log` holds the last job's stderr."""

    root: Path
    is_private: bool = True
    caches: dict[str, Path] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    log: str = ""

    def __post_init__(self) -> None:
        self.remote, self.workspace = self.root / "remote.git", self.root / "workspace"
        run_git(self.root, "init", "-q", "--bare", "-b", "main", self.remote)
        (self.root / "bin").mkdir()
        for name, script in _FAKE_PROGRAMS.items():
            (self.root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.root / "bin" / name).chmod(0o755)

    def run_job(self, workflow: dict, branch: str = "main", **environment: str) -> list[str]:
        """Return the failed steps' commands."""
        job, failed_commands, self.log = workflow["jobs"]["reports"], [], ""
        context: dict[str, Any] = {
            "github.event_name": "schedule" if branch == "main" else "workflow_dispatch",
            "github.ref_name": branch,
            "github.event.repository.default_branch": "main",
            **self.variables,
        }
        for step in job["steps"]:
            condition = step.get("if", "always()" if not failed_commands else "''")
            step_outcome = "skipped"
            if (not failed_commands or "always()" in condition) and _evaluate_expression(
                condition, context
            ):
                variables = (
                    job["env"] | _substitute_expressions(step.get("env", {}), context) | environment
                )
                if "uses" in step:
                    self._run_action(
                        step["uses"], _substitute_expressions(step.get("with", {}), context)
                    )
                elif not self._run_shell(step, variables, context):
                    failed_commands.append(step["run"].rpartition("github_steps ")[2])
                step_outcome = "failure" if failed_commands else "success"
            context[f"steps.{step.get('id')}.outcome"] = step_outcome
        return failed_commands

    def _run_action(self, action: str, inputs: dict) -> None:
        if action.startswith("actions/checkout@"):
            shutil.rmtree(self.workspace, ignore_errors=True)
            depth = [f"--depth={depth}"] if (depth := inputs.get("fetch-depth", 1)) else []
            run_git(self.root, "clone", "-q", *depth, self.remote.as_uri(), self.workspace)
        elif action.startswith("actions/cache/restore@"):
            target = self.workspace / inputs["path"]
            shutil.copytree(self.caches[inputs["key"]], target, dirs_exist_ok=True)

    def _run_shell(self, step: dict, variables: dict[str, str], context: dict) -> bool:
        search_path = [self.root / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        with tempfile.NamedTemporaryFile("r") as outputs:
            defaults = {
                "PATH": os.pathsep.join(map(str, search_path)),
                "GITHUB_OUTPUT": outputs.name,
                "GITHUB_REPOSITORY": "ann/reports",
                "GITHUB_REF": f"refs/heads/{context['github.ref_name']}",
                "GH_API_OUTPUT": json.dumps({"private": self.is_private}),
                "GH_CACHE_OUTPUT": json.dumps([{"key": key} for key in self.caches]),
            }
            process = subprocess.run(
                ["bash", "-e", "-c", step["run"]],
                cwd=self.workspace,
                env=os.environ | defaults | variables,
                capture_output=True,
                text=True,
            )
            for name, value in re.findall("(.*?)=(.*)", outputs.read()):
                context[f"steps.{step['id']}.outputs.{name}"] = value
        self.log += process.stderr
        return process.returncode == 0


def _evaluate_expression(expression: str, context: dict) -> Any:
    code = re.sub(r"\w+(\.\w+)+", lambda name: repr(context.get(name[0], "")), expression)
    return eval(code.replace("&&", "and").replace("||", "or"), {"always": lambda: True})


def _substitute_expressions(mapping: dict, context: dict) -> dict:
    matches = {key: re.fullmatch(r"\$\{\{ (.*) \}\}", str(value)) for key, value in mapping.items()}
    return mapping | {
        key: _evaluate_expression(match[1], context) for key, match in matches.items() if match
    }
