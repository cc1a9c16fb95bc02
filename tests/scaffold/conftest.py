"""Run `init` on a table that a test builds, and then run the config that it prints."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from plainfit.analysis.run import Analysis
from plainfit.cli import app
from plainfit.config import schema
from plainfit.config.formula import parse_formula
from plainfit.config.loader import load_config
from plainfit.results.models import Model


@dataclass
class StarterConfig:
    text: str  # on one line, without the indents of wrapped comments
    dataset: schema.Dataset
    model: schema.Model
    result: Model | None

    @property
    def predictors(self):
        return list(parse_formula(self.model.formula).predictors)

    @property
    def reported_predictors(self):
        return [name for name in self.predictors if name not in self.model.controls]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def run_init(tmp_path):
    """`data` is a path, or columns. With `fit`, the config must run from another directory."""

    def run_init(data, outcome, fit=True, **options):
        if not isinstance(data, Path):
            pd.DataFrame(data).to_csv(tmp_path / "my data: #1.csv", index=False)
            data = tmp_path / "my data: #1.csv"
        flags = [f"--{key}={value}" for key, value in {"outcome": outcome, **options}.items()]
        completed = CliRunner().invoke(app, ["init", str(data), *flags], catch_exceptions=False)
        assert completed.exit_code == 0, completed.output
        config_path = tmp_path / "configs" / "starter.yaml"
        config_path.parent.mkdir(exist_ok=True)
        config_path.write_text(completed.stdout, encoding="utf-8")
        loaded, result = load_config(config_path), None
        if fit:
            [result] = Analysis(loaded, datetime.now(UTC), with_plots=False).run().models
            assert result.status == "ok", result.error
        text = " ".join(completed.stdout.replace("#   ", "").split())
        return StarterConfig(
            text, loaded.config.datasets["data"], loaded.config.models["main"], result
        )

    return run_init
