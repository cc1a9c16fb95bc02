"""A scenario's figures, rounded so that `now` plus the difference equals `then`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.labels import format_with_unit
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import scenarios as text
from plainfit.results.questions.scenarios import Scenario
from plainfit.results.variable_effects import Contrast, Interval
from plainfit.results.variables import Variable

MAX_SCALED_DIGITS = 5


@dataclass(frozen=True)
class ScenarioFormatter(ContrastFormatter):
    max_exponent: int | None = None  # shared by a table, so that equal baselines look equal

    @cached_property
    def natural_exponent(self) -> int:
        """The coarsest rounding that resolves both the difference and the baseline."""
        contrast = self.contrast
        own = ContrastFormatter(self.labels, contrast, self.scale)._rounding_exponent
        level = self._multiplier * max(abs(contrast.before), abs(contrast.after))
        if not contrast.clear:
            own = max(own, numbers.compute_rounding_exponent(level, 4))
        return min(own, numbers.compute_rounding_exponent(level, 2))

    @cached_property
    def _rounding_exponent(self) -> int:
        limit = self.natural_exponent if self.max_exponent is None else self.max_exponent
        return min(self.natural_exponent, limit)

    @property
    def _multiplier(self) -> int:
        return 100 if self.scale == "chance" else 1

    def format_levels(self, is_compact: bool = True) -> tuple[str, str]:
        """Format the predictions (before, after). Unless compact, the second has its unit."""
        difference, before = self._rounded_values[0], self._round_level(self.contrast.before)
        if self.scale == "chance" and not (0 < before < 100 and 0 < before + difference < 100):
            return self.format_shares()[::-1]
        return (
            self._format_level(before, is_compact, brief=True),
            self._format_level(before + difference, is_compact, brief=is_compact),
        )

    def format_level(self, value: float) -> str:
        return self._format_level(self._round_level(value), is_compact=False, brief=False)

    def format_bounds(self, with_unit: bool = False) -> str:
        low = self._format_number(1, brief=True, signed=True)
        return text.INTERVAL(low=low, high=self._format_number(2, not with_unit, signed=True))

    def format_cell(self) -> tuple[str, str]:
        """Format the difference and its interval for a table, whose header has the unit."""
        estimate, low, high = (
            format_with_unit(
                self.labels.outcome,
                "+" * (value > 0) + _format_magnitude(value, is_compact=True),
                is_difference=True,
                brief=True,
            )
            for value in self._rounded_values
        )
        return estimate, text.INTERVAL(low=low, high=high)

    def _round_level(self, value: float) -> Decimal:
        exponent = min(self._rounding_exponent, int(self._rounded_values[0].as_tuple().exponent))
        return numbers.round_to_exponent(self._multiplier * value, exponent)

    def _format_level(self, value: Decimal, is_compact: bool, brief: bool) -> str:
        number = _format_magnitude(value, is_compact)
        if self.scale == "chance":
            return f"{number}%"
        return format_with_unit(self.labels.outcome, number, brief=brief)


def _format_magnitude(value: Decimal, is_compact: bool) -> str:
    """Format millions and more as `5.40M` or `5.40 million`, with every significant zero."""
    for exponent, name in numbers.MAGNITUDE_NAMES:
        if abs(value) >= 10**exponent and len(value.as_tuple().digits) <= MAX_SCALED_DIGITS:
            number = numbers.format_decimal(value.scaleb(-exponent), ())
            return number + (
                dict(numbers.MAGNITUDE_ABBREVIATIONS)[exponent] if is_compact else f" {name}"
            )
    return numbers.format_decimal(value, ())


def build_formatter(labels: ModelLabels, scenario: Scenario) -> ScenarioFormatter | None:
    """Return None if the scenario is withheld or changes no row."""
    if scenario.withheld or not scenario.rows_changed:
        return None
    values = scenario.baseline, scenario.difference, scenario.ci_low, scenario.ci_high
    contrast = _build_contrast(scenario, *values)
    return ScenarioFormatter(labels, contrast, "chance" if scenario.outcome_levels else "amount")


def build_total_formatter(labels: ModelLabels, scenario: Scenario) -> ScenarioFormatter | None:
    """The total of a probability is a number of cases, which has no unit."""
    if scenario.total_difference is None or not scenario.rows_changed:
        return None
    if scenario.outcome_levels:
        labels = ModelLabels(replace(labels.model, outcome=Variable(name=labels.outcome.name)))
    values = scenario.total_difference, scenario.total_ci_low, scenario.total_ci_high
    contrast = _build_contrast(scenario, scenario.total_baseline, *values)
    if scenario.outcome_levels and abs(scenario.total_difference) >= 2:
        return _WholeCaseFormatter(labels, contrast, "amount")
    return ScenarioFormatter(labels, contrast, "amount")


class _WholeCaseFormatter(ScenarioFormatter):
    @cached_property
    def _rounding_exponent(self) -> int:
        return max(self.natural_exponent, 0)


def select_shared_exponent(formatters: Sequence[ScenarioFormatter]) -> int | None:
    """Return the finest exponent of the clear differences that adds at most one digit to any."""
    exponents = [formatter.natural_exponent for formatter in formatters if formatter.contrast.clear]
    return max(min(exponents), max(exponents) - 1) if exponents else None


def _build_contrast(scenario: Scenario, *values: float | None) -> Contrast:
    """`values` are the baseline, the difference and its bounds."""
    before, *interval = (value or 0.0 for value in values)
    return Contrast(
        start=scenario.name,
        end=scenario.name,
        before=before,
        after=before + interval[0],
        difference=Interval.from_values(interval),
        verdict="clear" if scenario.is_clear else "unclear",
    )
