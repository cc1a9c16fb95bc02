"""Runs a few seeded scenarios of benchmarks/drift_calibration.py."""

from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def calibration(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("drift_calibration")


@pytest.mark.parametrize("name", ["persistent", "fresh", "fresh_series"])
@pytest.mark.simulation
def test_unchanged_scenario_raises_no_drift(calibration, name):
    assert calibration.find_first_alert(calibration.SCENARIOS[name], 0, with_change=False) is None


@pytest.mark.parametrize(
    ("name", "max_alert_day"),
    [("persistent", 7), ("rolling", 7), ("panel", 2), ("slope", 14), ("fresh_counts", 1)],
)
def test_changed_scenario_raises_drift(calibration, name, max_alert_day):
    alert_day = calibration.find_first_alert(calibration.SCENARIOS[name], 0, with_change=True)
    assert alert_day is not None and alert_day <= max_alert_day
