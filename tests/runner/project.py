"""A test project: a directory with a config, its data file and its outputs."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from plainfit.results.run import Results, parse_results
from plainfit.runner.formats import parse_formats
from plainfit.runner.job import Job
from plainfit.runner.run_result import RunOptions, RunResult

FIRST_RUN_TIME = datetime(2025, 3, 1, 2, tzinfo=UTC)
CLI_COMMAND = [sys.executable, "-m", "plainfit"]
VARIABLES = {
    "price": {"label": "price", "unit": "$"},
    "lot": {"label": "lot size", "unit": "sq ft"},
    "age": {"label": "age", "unit": "years"},
    "area": {"label": "area"},
}


def get_run_time(day_index: int) -> datetime:
    return FIRST_RUN_TIME + timedelta(days=day_index)


def generate_homes(
    row_count: int = 300, seed: object = 0, slope: float = 10, **column_overrides: Any
) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "lot": rng.uniform(2000, 8000, row_count).round(),
            "age": rng.uniform(0, 60, row_count).round(),
            "area": rng.choice(["north", "south", "west"], row_count),
        }
    ).assign(**column_overrides)
    signal = slope * (frame.lot - 5000) - 300 * frame.age + 8000 * (frame.area == "south")
    return frame.assign(price=(200_000 + signal + rng.normal(0, 20_000, row_count)).round())


@dataclass
class Project:
    root: Path
    name: str = "homes"

    @property
    def config_path(self) -> Path:
        return self.root / f"{self.name}.yaml"

    @property
    def data_path(self) -> Path:
        return self.root / f"{self.name}.csv"

    @property
    def output_root(self) -> Path:
        return self.root / "outputs"

    @property
    def output_directory(self) -> Path:
        return self.output_root / self.name

    def create_files(self, **config_keys: Any) -> "Project":
        self.root.mkdir(parents=True, exist_ok=True)
        self.write_data(generate_homes())
        self.write_config(**config_keys)
        return self

    def write_data(self, frame: pd.DataFrame, modified_at: datetime | None = None) -> None:
        frame.to_csv(self.data_path, index=False)
        if modified_at:
            os.utime(self.data_path, (modified_at.timestamp(), modified_at.timestamp()))

    def write_config(self, dataset: Any = (), model: Any = (), **top_level_keys: Any) -> None:
        dataset_defaults = {
            "path": self.data_path.name,
            "noun": ["home", "homes"],
            "variables": VARIABLES,
        }
        model_defaults = {"formula": "price ~ lot + age + area", "variants": ["raw"]}
        config = {
            "title": "Home prices",
            "datasets": {"homes": dataset_defaults | dict(dataset)},
            "models": {"price": model_defaults | dict(model)},
        }
        self.config_path.write_text(yaml.safe_dump(config | top_level_keys, sort_keys=False))

    def run(
        self, formats: str = "json", force: bool = False, now: datetime | None = None
    ) -> RunResult:
        """Run the job in-process, which is faster than the CLI and lets a test set `now`."""
        run_result = Job(
            self.config_path, RunOptions(self.output_root, parse_formats(formats), force), now=now
        ).run()
        assert "plainfit itself failed" not in "".join(run_result.errors), run_result.errors
        return run_result

    def build_arguments(self, formats: str = "json") -> list[str]:
        return ["run", str(self.config_path), "--out", str(self.output_root), "--formats", formats]

    def start_process(
        self, *extra_arguments: object, formats: str = "json"
    ) -> subprocess.Popen[str]:
        command = [*CLI_COMMAND, *self.build_arguments(formats), *map(str, extra_arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def load_results(self) -> Results:
        return parse_results((self.output_directory / "results.json").read_bytes())

    def load_results_json(self) -> dict[str, Any]:
        return json.loads((self.output_directory / "results.json").read_bytes())

    def list_run_paths(self) -> list[Path]:
        return sorted(self.output_directory.glob("history/*"))

    def list_published_files(self) -> set[str]:
        return {path.name for path in self.output_directory.glob("[!.]*") if path.is_file()} - {
            "run.log"
        }
