"""The scheduler-independent description of a daily job."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import time
from pathlib import Path

from plainfit.runner.formats import DEFAULT_FORMATS


@dataclass(frozen=True)
class SchedulePlan:
    """Paths are absolute. `secrets` are the environment variables that the configs name."""

    config_paths: Sequence[Path]
    output_directory: Path
    working_directory: Path
    formats: str
    start_time: time
    secrets: Sequence[str]
    cluster_address: str | None

    @property
    def name(self) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", self.config_paths[0].stem.lower()).strip("-")
        return f"plainfit-{slug or 'run'}"

    @property
    def environment_file(self) -> Path:
        first_path = self.config_paths[0]
        return (first_path if first_path.is_dir() else first_path.parent) / "plainfit.env"

    def build_job_id(self, format_path: Callable[[Path], str] = str) -> str:
        """`name` and a hash of the first config's path and of `output_directory`.

        `name` alone is shared by `a/sales.yaml` and `b/sales.yaml`, and by all non-ASCII names.
        """
        paths = f"{format_path(self.config_paths[0])}\0{format_path(self.output_directory)}"
        return f"{self.name}-{hashlib.sha256(os.fsencode(paths)).hexdigest()[:8]}"

    def build_arguments(self, format_path: Callable[[Path], str] = str) -> list[str]:
        formats = ["--formats", self.formats] if self.formats != DEFAULT_FORMATS else []
        cluster = ["--cluster", self.cluster_address] if self.cluster_address else []
        output = ["--out", format_path(self.output_directory)]
        return ["run", *map(format_path, self.config_paths), *output, *formats, *cluster]

    def build_command(self) -> list[str]:
        # -P keeps the working directory, and any `plainfit` in it, off the import path.
        return [sys.executable, "-P", "-m", "plainfit", *self.build_arguments()]

    def describe_secrets(self) -> str:
        """The instruction for filling `environment_file`; empty if there are no `secrets`."""
        assignments = ", ".join(f"{name}='...'" for name in self.secrets)
        return assignments and f"Write {assignments} in {self.environment_file}, one to a line."
