"""The runs that one model is compared across, and the false-alarm budget that its tests share."""

from dataclasses import dataclass

from plainfit.analysis.drift.observation import Observation
from plainfit.results.changes import Snapshot
from plainfit.results.monitoring import Forecast

RUNS_PER_MONTH = 30
# Bonferroni bounds on the share of months in which an unchanged process raises `drift`.
FORECAST_BUDGET, MOVE_BUDGET, SHIFT_BUDGET = 0.02, 0.015, 0.005


@dataclass(frozen=True, kw_only=True)
class RunComparison:
    current: Snapshot
    last: Snapshot
    baseline: Snapshot
    observation: Observation
    last_forecast: Forecast | None
    model_count: int  # the config's models and segments

    def compute_test_level(self, budget: float, test_count: int = 1) -> float:
        """Return the two-sided level of each of this model's `test_count` tests in one run."""
        return budget / (RUNS_PER_MONTH * self.model_count * max(test_count, 1))

    def get_effective_rows(self, name: str, snapshot: Snapshot) -> float:
        """Return the effective sample size of `snapshot` for the mean of variable `name`."""
        source = self._get_calibration_run()
        effective_rows = source.monitoring.effective_rows.get(name, source.rows)
        return snapshot.rows * effective_rows / source.rows

    def get_variance_inflation(self, name: str) -> float:
        return self._get_calibration_run().monitoring.variance_inflation.get(name, 1.0)

    def _get_calibration_run(self) -> Snapshot:
        """Prefer the baseline: in the current rows, a real change would count as dependence."""
        return self.baseline if self.baseline.monitoring.effective_rows else self.current
