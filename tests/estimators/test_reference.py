"""The reference cases: results from R, and NIST's certified values."""

import json
import platform
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config
from support import NOW, SHARED_DIRECTORY, requires_shared_directory, run_analysis, run_cli

pytestmark = requires_shared_directory
REFERENCE_DIRECTORY = SHARED_DIRECTORY / "reference"
CASES = sorted(path.parent.name for path in REFERENCE_DIRECTORY.glob("*/expected.json"))
CASES += ["extended/inference-frequency", "extended/inference-trials", "extended/models-quantile"]
CASES += ["extended/transforms-estimators", "extended/transforms-time"]
CASES += ["extended/models-amounts", "extended/models-fractional"]
CASES += ["extended/transforms-spline"]


def load_expected(case: str) -> dict:
    return json.loads((REFERENCE_DIRECTORY / case / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One command runs every case, each from a config named after it."""
    directory = tmp_path_factory.mktemp("reference")
    for case in CASES:
        config = (REFERENCE_DIRECTORY / case / "config.yaml").read_text(encoding="utf-8")
        name = Path(case).name
        shutil.copy(REFERENCE_DIRECTORY / case / "data.csv", directory / f"{name}.csv")
        (directory / f"{name}.yaml").write_text(config.replace("data.csv", f"{name}.csv"), "utf-8")
    process = run_cli("run", ".", "--formats", "json", "--jobs", 1, cwd=directory)
    # `core-failed` expects one model to fail.
    assert process.returncode == 1, process.stderr
    return directory / "outputs"


@pytest.mark.parametrize("case", CASES)
def test_cli_matches_reference(case: str, output_directory: Path) -> None:
    expected = load_expected(case)
    text = (output_directory / Path(case).name / "results.json").read_text(encoding="utf-8")
    assert "plainfit itself failed" not in text
    tolerance, _ = expected.pop("tolerance"), expected.pop("source")
    find_differences = runpy.run_path(str(REFERENCE_DIRECTORY / "check.py"))["differences"]
    assert list(find_differences(expected, json.loads(text), **tolerance)) == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs 80-bit extended precision")
@pytest.mark.parametrize(
    ("case", "digits"),
    [("longley", 13), ("pontius", 13), ("wampler1", 12), ("wampler4", 11), ("filip", 9)],
)
def test_estimates_match_nist_certified_digits(case: str, digits: int) -> None:
    loaded_config = load_config(REFERENCE_DIRECTORY / f"nist-{case}" / "config.yaml")
    raw = run_analysis(Analysis(loaded_config, NOW, with_plots=False)).models[0].variants[0]
    certified = load_expected(f"nist-{case}")["models"][0]["variants"][0]["coefficients"]
    np.testing.assert_allclose(
        [raw.get_coefficient(coefficient["term"]).estimate for coefficient in certified],
        [coefficient["estimate"] for coefficient in certified],
        rtol=10.0**-digits,
    )
