"""A short seeded run of benchmarks/calibration.py, which detects only gross miscalibration."""

from importlib import import_module
from pathlib import Path

import pytest
from scipy import stats

REPLICATIONS = 20
# A rate fails if it is this improbable under its target.
TEST_LEVEL = 0.01
SCENARIOS = ["unequal_variance", "groups", "random_walks", "count_groups"]


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.simulation
def test_rates_are_consistent_with_targets(scenario: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    rates = import_module("calibration").measure_rates(scenario, 7, REPLICATIONS)
    # At most 4 of 20 replications may be errors, and at least 7 must detect the true slope.
    max_error_count = stats.binom.isf(TEST_LEVEL, REPLICATIONS, 0.05)
    for rate in (1 - rates.coverage, rates.false_findings, rates.false_nonlinear):
        assert round(rate * REPLICATIONS) <= max_error_count, rates
    assert round(rates.power * REPLICATIONS) >= stats.binom.ppf(TEST_LEVEL, REPLICATIONS, 0.6), (
        rates
    )
