"""The steps that the GitHub workflow runs around `plainfit run`. Inputs are environment variables.

Usage: python -m plainfit.runner.scheduling.github_steps STEP

Committed workflows depend on this module's name, its steps and their variables.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from plainfit.core.problems import RunError
from plainfit.runner.scheduling import git
from plainfit.runner.scheduling.problem_codes import ScheduleProblem


def check_visibility() -> None:
    """Fail in a public repository, where anyone can read the history, the artifact and the log."""
    if os.environ.get("PLAINFIT_ALLOW_PUBLIC", "").lower() == "true":
        return
    if not _run_gh("api", f"repos/{os.environ['GITHUB_REPOSITORY']}")["private"]:
        ref = os.environ["HISTORY_REF"]
        raise RunError(ScheduleProblem.PUBLIC_REPOSITORY(ref=ref))


def restore_history() -> None:
    """Restore `HISTORY_REF`, or else set the output `cache_key` to a 0.1.0 workflow's cache."""
    if git.restore_snapshot(os.environ["HISTORY_REF"]):
        return
    prefix = os.environ["CACHE_PREFIX"]
    filters = ["--key", prefix, "--ref", os.environ["GITHUB_REF"], "--limit", "1000"]
    caches = _run_gh("cache", "list", *filters, "--sort", "created_at", "--json", "key")
    # Only a run id and an attempt may follow the prefix: `sales-` must not match `sales-eu-`.
    pattern = re.escape(prefix) + r"\d+-\d+"
    if keys := [cache["key"] for cache in caches if re.fullmatch(pattern, cache["key"])]:
        print(f"Importing the history from the cache {keys[0]}.")
        with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
            print(f"cache_key={keys[0]}", file=outputs)
    else:
        print(f"::notice::{os.environ['HISTORY_REF']} does not exist, so this is a first run.")


def check_imported_history() -> None:
    """Fail if the imported cache has no run: a 0.1.0 workflow saved one after a failed install."""
    if not any(Path(os.environ["OUTPUT_DIRECTORY"]).glob("*/history/*")):
        raise RunError(ScheduleProblem.EMPTY_CACHE())


def save_history() -> None:
    git.save_snapshot(os.environ["HISTORY_REF"], Path(os.environ["OUTPUT_DIRECTORY"]))


def _run_gh(*arguments: str) -> Any:
    process = subprocess.run(["gh", *arguments], capture_output=True, text=True)
    if process.returncode:
        raise RunError(
            ScheduleProblem.GH_FAILED(command=arguments[0], message=process.stderr.strip())
        )
    return json.loads(process.stdout or "[]")


STEPS = {
    "check-visibility": check_visibility,
    "restore-file-times": git.restore_file_times,
    "restore-history": restore_history,
    "check-imported-history": check_imported_history,
    "save-history": save_history,
}

if __name__ == "__main__":
    try:
        STEPS[sys.argv[1]]()
    except RunError as error:
        sys.exit(str(error))
