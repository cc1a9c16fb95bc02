"""The GitHub Actions workflow. Its steps call `github_steps.py`."""

import json
import logging
import os
import shlex
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from plainfit import __version__
from plainfit.core.problems import ConfigError
from plainfit.renderers.pdf.pango import DEBIAN_PACKAGES
from plainfit.runner.scheduling.plan import SchedulePlan
from plainfit.runner.scheduling.problem_codes import ScheduleProblem

log = logging.getLogger(__name__)
_RUN_STARTED = "always() && steps.run.outcome != 'skipped'"
_ON_DEFAULT_BRANCH = (
    "(github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)"
)


def render_workflow(plan: SchedulePlan) -> str:
    directories = (plan.working_directory, *plan.working_directory.parents)
    root = next((path for path in directories if (path / ".git").exists()), directories[0])

    def format_path(path: Path) -> str:
        return _format_relative_path(path, root)

    output_directory, job_id = format_path(plan.output_directory), plan.build_job_id(format_path)
    if any(Path(format_path(path)).is_relative_to(output_directory) for path in plan.config_paths):
        raise ConfigError(
            ScheduleProblem.CONFIGS_IN_OUTPUT(
                output_directory=plan.output_directory, location="--out"
            )
        )
    job = {
        "runs-on": "ubuntu-latest",
        "env": {"HISTORY_REF": f"refs/plainfit/{job_id}", "OUTPUT_DIRECTORY": output_directory},
        "steps": _build_steps(plan, root, plan.build_arguments(format_path), output_directory),
    }
    schedule = [{"cron": f"{plan.start_time.minute} {plan.start_time.hour} * * *"}]
    workflow = {
        "name": plan.name,
        "on": {"schedule": schedule, "workflow_dispatch": {}},
        "concurrency": job_id,
        "permissions": {"contents": "write", "actions": "read"},
        "jobs": {"reports": job},
    }
    text = yaml.safe_dump(workflow, sort_keys=False, width=1000, allow_unicode=True)
    return f"# Save as .github/workflows/{plan.name}.yml. The time is in UTC.\n{text}".rstrip()


def _build_steps(
    plan: SchedulePlan, root: Path, arguments: list[str], output_directory: str
) -> list[dict[str, object]]:
    requirement = _build_requirement(root, bool(plan.cluster_address))
    token = {"GH_TOKEN": "${{ github.token }}"}
    secrets = {name: f"${{{{ secrets.{name} }}}}" for name in plan.secrets}
    has_cache = {"if": "steps.restore.outputs.cache_key"}
    # Logs can quote cells of the data.
    exclusions = [f"!{output_directory}/*/{name}" for name in ("history", "*.log")]
    return [
        {"uses": "actions/checkout@v5", "with": {"fetch-depth": 0}},
        {"uses": "actions/setup-python@v6", "with": {"python-version": "3.12"}},
        {"run": f"sudo apt-get update && sudo apt-get install -y {DEBIAN_PACKAGES}"},
        {"run": shlex.join(["pip", "install", requirement])},
        _build_step("check-visibility")
        | {"env": token | {"PLAINFIT_ALLOW_PUBLIC": "${{ vars.PLAINFIT_ALLOW_PUBLIC }}"}},
        _build_step("restore-file-times"),
        _build_step("restore-history")
        | {"id": "restore", "env": token | {"CACHE_PREFIX": f"{plan.name}-"}},
        {
            "name": "Import the history that an earlier workflow left in the cache",
            **has_cache,
            "uses": "actions/cache/restore@v5",
            "with": {
                "path": output_directory,
                "key": "${{ steps.restore.outputs.cache_key }}",
                "fail-on-cache-miss": True,
            },
        },
        _build_step("check-imported-history") | has_cache,
        {"id": "run", "run": shlex.join(["plainfit", *arguments])}
        | ({"env": secrets} if secrets else {}),
        # A failed run belongs in the history too; a trial on another branch does not.
        _build_step("save-history") | {"if": f"{_RUN_STARTED} && {_ON_DEFAULT_BRANCH}"},
        {
            "if": _RUN_STARTED,
            "uses": "actions/upload-artifact@v6",
            "with": {"name": "reports", "path": "\n".join([output_directory, *exclusions])},
        },
    ]


def _build_step(command: str) -> dict[str, object]:
    return {
        "name": command.replace("-", " ").capitalize(),
        "run": f"python -P -m plainfit.runner.scheduling.github_steps {command}",
    }


def _format_relative_path(path: Path, root: Path) -> str:
    normalized = Path(os.path.normpath(path))
    if not normalized.is_relative_to(root):
        raise ConfigError(ScheduleProblem.OUTSIDE_REPOSITORY(path=path, root=root))
    relative = normalized.relative_to(root).as_posix()
    return f"./{relative}" if relative.startswith("-") else relative


def _build_requirement(root: Path, needs_cluster: bool) -> str:
    """The pip requirement for this installation's source, with the extras installed here."""
    drivers = {"stats": "pyreadstat", "sql": "sqlalchemy", "postgres": "psycopg"}
    installed = [extra for extra, module in drivers.items() if find_spec(module)]
    extras = ",".join([*installed, "cluster"] if needs_cluster else installed)
    extras = f"[{extras}]" if extras else ""
    origin = json.loads(distribution("plainfit").read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        return f"plainfit{extras} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    if not url.startswith("file:"):
        return f"plainfit{extras}" + (f" @ {url}" if url else f"=={__version__}")
    source = Path(url2pathname(urlsplit(url).path))
    if source.is_relative_to(root):
        return f"./{source.relative_to(root).as_posix()}{extras}"
    log.warning(
        "plainfit was installed from %s, which GitHub cannot see: add a copy to the repository "
        "as vendor/%s, or change the workflow's `pip install` line.",
        source,
        source.name,
    )
    return f"./vendor/{source.name}{extras}"
