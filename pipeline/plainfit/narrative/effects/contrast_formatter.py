"""Contrast formatting, shared by sentences, tables and charts so that rounding is consistent."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase
from plainfit.narrative.formatting.labels import format_with_unit, get_currency, is_percentage
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import phrases
from plainfit.results.variable_effects import Contrast, Scale

MIN_MULTIPLE_PERCENT = 100  # from this increase on, a ratio is given as a multiple
MAX_PERCENT = 1_000_000  # a larger bound is given only as exceeding this
MIN_POINTS_EXPONENT = -6
MIN_WHOLE_POINTS = 4.5  # from this difference on, probabilities are whole percentages


@dataclass(frozen=True)
class ContrastFormatter:
    """Formats a contrast in outcome units, in percent, as a multiple, or in percentage points."""

    labels: ModelLabels
    contrast: Contrast
    scale: Scale

    @property
    def is_in_percent(self) -> bool:
        """False for a percentage outcome, where a relative change would be misread as points."""
        is_relative = self.scale in ("percent", "rate") and self.contrast.ratio is not None
        return is_relative and not is_percentage(self.labels.outcome)

    @property
    def is_in_points(self) -> bool:
        unit = self.labels.outcome.unit
        return self.scale == "chance" or (unit is not None and unit[1] == "%")

    @property
    def is_multiple(self) -> bool:
        return self.is_in_percent and self.values[0] >= MIN_MULTIPLE_PERCENT

    @property
    def has_unit(self) -> bool:
        return self.is_in_percent or self.is_in_points or self.labels.outcome.unit is not None

    @property
    def is_rounded_to_zero(self) -> bool:
        return not self._rounded_values[0]

    @property
    def connector(self) -> str:
        """The word between `format_estimate` and the baseline."""
        return phrases.MULTIPLE_CONNECTOR if self.is_multiple else phrases.DIFFERENCE_CONNECTOR

    @cached_property
    def values(self) -> tuple[float, float, float]:
        """The estimate and its lower and upper bounds, in display units."""
        ratio, difference = self.contrast.ratio, self.contrast.difference
        if ratio and self.is_in_percent:
            return 100 * (ratio.estimate - 1), 100 * (ratio.low - 1), 100 * (ratio.high - 1)
        multiplier = 100 if self.scale == "chance" else 1
        return (
            multiplier * difference.estimate,
            multiplier * difference.low,
            multiplier * difference.high,
        )

    @cached_property
    def _rounding_exponent(self) -> int:
        estimate, low, high = self.values
        size = abs(estimate) if self.contrast.verdict == "clear" else max(-low, high)
        if self.is_in_percent:
            size = min(size, max(abs(estimate), MIN_MULTIPLE_PERCENT - 1))
        two_digits, three_digits = (numbers.compute_rounding_exponent(size, n) for n in (2, 3))
        if self.is_in_percent:
            return min(two_digits, max(three_digits, 0))
        if self.scale != "chance":
            first_digit = numbers.round_to_exponent(size, two_digits).as_tuple().digits[0]
            return three_digits if first_digit == 1 else two_digits
        if size >= MIN_WHOLE_POINTS:
            return 0
        return (
            two_digits
            if size >= 0.95
            else max(numbers.compute_rounding_exponent(size, 1), MIN_POINTS_EXPONENT)
        )

    @cached_property
    def _rounded_values(self) -> list[Decimal]:
        rounded_values = numbers.round_with_interval(*self.values, self._rounding_exponent)
        if not self.is_in_percent:
            return rounded_values
        # A positive quantity cannot decrease by 100%.
        return [
            rounded_value if rounded_value > -100 else _round_near_total_decrease(value)
            for rounded_value, value in zip(rounded_values, self.values, strict=True)
        ]

    @property
    def rounded_estimate(self) -> Decimal:
        return self._rounded_values[0]

    @property
    def estimate_exponent(self) -> int:
        """The base-10 exponent of the estimate's last displayed digit."""
        return int(self.rounded_estimate.as_tuple().exponent)

    @property
    def interval_exponent(self) -> int:
        """The same for the interval. An estimate near zero may have more digits."""
        return int(max(self._rounded_values, key=abs).as_tuple().exponent)

    def _format_multiple(self, index: int) -> str:
        """Format one of `values` as a ratio, with enough digits to differ from 1 and the others."""
        ratios = [1 + value / 100 for value in self.values]
        is_distinct = len({numbers.format_significant(ratio, 2) for ratio in ratios}) == 3
        ratio = ratios[index]
        exponent = min(
            numbers.compute_rounding_exponent(ratio, 2 if is_distinct else 3),
            numbers.compute_rounding_exponent(ratio - 1, 1),
        )
        return numbers.format_decimal(numbers.round_to_exponent(ratio, exponent))

    def _format_number(
        self, index: int, brief: bool = False, signed: bool = False, spell_points: bool = False
    ) -> str:
        """Format one of `values`. `brief` keeps only a % or currency affix."""
        number = self._rounded_values[index]
        text = numbers.format_decimal(number if signed else abs(number))
        text = "+" + text if signed and number > 0 else text
        if self.is_in_percent and number > MAX_PERCENT:
            return phrases.OVER(share=f"{'+' * signed}{MAX_PERCENT:,}%")
        if self.is_in_percent:
            return f"{text}%"
        if not self.is_in_points:
            return format_with_unit(self.labels.outcome, text, is_difference=True, brief=brief)
        template = phrases.POINTS if signed and not spell_points else phrases.PERCENTAGE_POINTS
        return text if brief else template(size=Phrase(text, str(abs(number)) != "1"))

    def format_signed(self, brief: bool = False) -> str:
        """Format the estimate with its sign: `+$3,800`, or `2.7×`."""
        if self.is_multiple:
            return f"{self._format_multiple(0)}×"
        return self._format_number(0, brief, signed=True)

    def format_estimate(self, after_verb: bool = False) -> str:
        """Format the estimate as `$3,800 higher`, or with `after_verb` as `$3,800 more`."""
        outcome = self.labels.outcome
        if self.is_multiple:
            return phrases.MULTIPLE(size=self._format_multiple(0))
        if not after_verb:
            return phrases.DIFFERENCE[self.values[0] >= 0](size=self._format_number(0))
        templates = phrases.COUNT_AFTER_VERB if outcome.counted else phrases.AMOUNT_AFTER_VERB
        unit = f" {outcome.unit[1]}" if outcome.unit and self.is_in_percent else ""
        return templates[self.values[0] >= 0](size=self._format_number(0), unit=unit)

    def format_magnitude(self) -> str:
        return self.format_signed() if self.is_multiple else self._format_number(0)

    def format_interval(self) -> str:
        """Format an interval that excludes zero, with the bound nearer to zero first."""
        if self.is_multiple:
            low, high = map(self._format_multiple, (1, 2))
            template = phrases.MULTIPLE_INTERVAL
        else:
            indices = (1, 2) if self.values[0] > 0 else (2, 1)
            low, high = (self._format_number(index, brief=True) for index in indices)
            has_affix = self.is_in_percent or get_currency(self.labels.outcome)
            template = phrases.INTERVAL if has_affix else phrases.NAMED_INTERVAL
        return phrases.NARROW_INTERVAL if low == high else template(low=low, high=high)

    def format_signed_interval(self) -> str:
        """Format the interval as `from −$50 to +$4,300`."""
        low = self._format_number(1, brief=True, signed=True)
        return phrases.SIGNED_INTERVAL(
            low=low, high=self._format_number(2, signed=True, spell_points=True)
        )

    def format_brief_interval(self) -> str:
        """Format the interval for a table cell, as `−$50 to +$4,300`."""
        low, high = (
            f"{self._format_multiple(i)}×"
            if self.is_multiple
            else self._format_number(i, True, True)
            for i in (1, 2)
        )
        return phrases.BRIEF_INTERVAL(low=low, high=high)

    def format_shares(self, has_shared_baseline: bool = False) -> tuple[str, str]:
        """Format the probabilities (after, before) so that they differ by the rounded estimate."""
        after, before = 100 * self.contrast.after, 100 * self.contrast.before
        difference, exponent = self.rounded_estimate, self.estimate_exponent
        rounded_after, rounded_before = (
            numbers.round_to_exponent(value, exponent) for value in (after, before)
        )
        # The one with the larger rounding error is derived, unless other sentences quote it.
        is_after_closer = abs(float(rounded_after) - after) < abs(float(rounded_before) - before)
        if is_after_closer and not has_shared_baseline:
            rounded_before = rounded_after - difference
        else:
            rounded_after = rounded_before + difference
        return format_rounded_share(rounded_after, exponent), format_rounded_share(
            rounded_before, exponent
        )


def _round_near_total_decrease(percent: float) -> Decimal:
    remainder = max(100 + percent, 1e-4)
    return (
        numbers.round_to_exponent(remainder, numbers.compute_rounding_exponent(remainder, 1)) - 100
    )


def format_rounded_share(percent: Decimal, exponent: int) -> str:
    """Never gives exactly 0% or 100%."""
    if 0 < percent < 100:
        return f"{numbers.format_decimal(percent)}%"
    resolution = Decimal(1).scaleb(exponent)
    if percent <= 0:
        return phrases.UNDER(share=f"{resolution:f}%")
    return phrases.OVER(share=f"{100 - resolution:f}%")
