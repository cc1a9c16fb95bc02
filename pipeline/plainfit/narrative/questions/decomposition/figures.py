"""A decomposition in the reader's units, rounded so that its parts add up to its total."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import exp, expm1

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import phrases
from plainfit.results.questions.decomposition import Contribution, Decomposition
from plainfit.results.variable_effects import Interval

MAX_EXTRA_DIGITS = 2
MAX_LOG_RATIO = 50


@dataclass(frozen=True)
class Figure:
    """An estimate and its bounds in display units."""

    estimate: float
    low: float
    high: float
    rounded: Decimal

    @property
    def direction(self) -> int:
        """The sign if the interval excludes zero, else 0."""
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class GapFigures:
    """`answer` has a total. `common_exponent` rounds the rows of one table alike.

    For a logged outcome, the total and the remainder are exact percentages of the `from` group's
    geometric mean. The contributions share the difference between those two in proportion.
    """

    labels: ModelLabels
    answer: Decomposition
    common_exponent: int | None = None

    @property
    def _is_probability(self) -> bool:
        return self.labels.model.event is not None

    def _convert_gap(self, interval: Interval) -> list[float]:
        values = (interval.estimate, interval.low, interval.high)
        if self.answer.is_logged:
            return [100 * expm1(min(value, MAX_LOG_RATIO)) for value in values]
        return [value * (100 if self._is_probability else 1) for value in values]

    def _convert_part(self, interval: Interval) -> list[float]:
        if not self.answer.is_logged:
            return self._convert_gap(interval)
        total, remainder = (
            min(value or 0, MAX_LOG_RATIO) for value in (self.answer.total, self.answer.unexplained)
        )
        difference = total - remainder
        multiplier = 100 * exp(remainder) * (expm1(difference) / difference if difference else 1)
        return [value * multiplier for value in (interval.estimate, interval.low, interval.high)]

    @cached_property
    def exponent(self) -> int:
        """Keep two digits of the largest figure, and more to resolve the gaps and the levels."""
        if self.common_exponent is not None:
            return self.common_exponent
        answer = self.answer
        intervals = filter(None, (answer.total_interval, answer.unexplained_interval))
        gaps = [self._convert_gap(interval) for interval in intervals]
        parts = [self._convert_part(each.interval) for each in answer.contributions]
        largest = max(abs(values[0]) for values in gaps + parts)
        coarsest = numbers.compute_rounding_exponent(max(largest, (gaps[0][2] - gaps[0][1]) / 2), 2)
        sizes = [((high - low) / 2, 1) for _, low, high in gaps]
        sizes += [(estimate, 2) for estimate, low, high in gaps if low * high > 0]
        if not (answer.is_logged or self._is_probability) and f"{largest:e}".startswith("1"):
            sizes.append((largest, 3))
        sizes += [(level, 2) for level in self._levels if not answer.is_logged]
        exponents = (numbers.compute_rounding_exponent(*pair) for pair in sizes if pair[0])
        return max(min([coarsest, *exponents]), coarsest - MAX_EXTRA_DIGITS)

    def _build_gap(self, interval: Interval | None) -> Figure:
        assert interval
        estimate, low, high = self._convert_gap(interval)
        return Figure(estimate, low, high, numbers.round_to_exponent(estimate, self.exponent))

    @cached_property
    def total(self) -> Figure:
        return self._build_gap(self.answer.total_interval)

    @cached_property
    def remainder(self) -> Figure:
        return self._build_gap(self.answer.unexplained_interval)

    @cached_property
    def parts(self) -> list[tuple[Contribution, Figure]]:
        """By rank. The parts with the largest rounding errors absorb that of their sum."""
        if not self.answer.contributions:
            return []
        ranked = sorted(self.answer.contributions, key=lambda each: each.rank)
        values = [self._convert_part(each.interval) for each in ranked]
        rounded = [numbers.round_to_exponent(each[0], self.exponent) for each in values]
        unit = Decimal(1).scaleb(self.exponent)
        shortfall = round((self.total.rounded - self.remainder.rounded - sum(rounded)) / unit)
        sign = 1 if shortfall > 0 else -1
        order = sorted(range(len(ranked)), key=lambda i: sign * (float(rounded[i]) - values[i][0]))
        for index in order[: abs(shortfall)]:
            rounded[index] += sign * unit
        return [
            (contribution, Figure(estimate, low, high, number))
            for contribution, (estimate, low, high), number in zip(
                ranked, values, rounded, strict=True
            )
        ]

    def sum_parts(self, first_rank: int = 0) -> Figure:
        estimate, low, high = self._convert_part(self.answer.cumulative_intervals[first_rank])
        rounded = sum((figure.rounded for _, figure in self.parts[first_rank:]), Decimal(0))
        return Figure(estimate, low, high, rounded)

    def format_number(self, number: Decimal, signed: bool = True, brief: bool = False) -> str:
        """`brief` keeps only a % or currency affix."""
        digits = numbers.format_decimal(number if signed else abs(number)) if number else "0"
        digits = f"+{digits}" if signed and number > 0 else digits
        if self.answer.is_logged:
            return f"{digits}%"
        outcome = self.labels.outcome
        if not (self._is_probability or (outcome.unit and outcome.unit[1] == "%")):
            return label_text.format_with_unit(outcome, digits, is_difference=True, brief=brief)
        template = phrases.POINTS if signed else phrases.PERCENTAGE_POINTS
        return digits if brief else template(size=Phrase(digits, str(abs(number)) != "1"))

    def format_figure(self, figure: Figure, brief: bool = False) -> str:
        return self.format_number(figure.rounded, brief=brief)

    def format_difference(self, figure: Figure) -> str:
        """Format `figure` as `21% lower`."""
        return phrases.DIFFERENCE[figure.rounded > 0](
            size=self.format_number(figure.rounded, False)
        )

    def format_bounds(self, figure: Figure) -> str:
        """The rounded bounds contain the rounded estimate, and keep their signs."""
        low, high = (
            numbers.round_to_exponent(value, self.exponent)
            or numbers.round_to_exponent(value, numbers.compute_rounding_exponent(value, 1))
            for value in (figure.low, figure.high)
        )
        if figure.rounded:
            low, high = min(low, figure.rounded), max(high, figure.rounded)
        return text.BOUNDS(
            low=self.format_number(low, brief=True), high=self.format_number(high, brief=True)
        )

    def format_range(self, figure: Figure) -> str:
        return text.RANGE(bounds=self.format_bounds(figure))

    @property
    def _levels(self) -> list[float]:
        means = (group.mean or 0.0 for group in (self.answer.start, self.answer.end))
        multiplier = 100 if self._is_probability else 1
        return [exp(mean) if self.answer.is_logged else mean * multiplier for mean in means]

    def format_levels(self) -> list[str]:
        """Format the outcome in `from` and `to`, so that they differ by the rounded total."""
        outcome, (start, end) = self.labels.outcome, self._levels
        if self.answer.is_logged:
            return [label_text.format_amount(outcome, level) for level in (start, end)]
        levels = [numbers.round_to_exponent(level, self.exponent) for level in (start, end)]
        # The level with the larger rounding error is derived from the other.
        if abs(float(levels[0]) - start) < abs(float(levels[1]) - end):
            levels[1] = levels[0] + self.total.rounded
        else:
            levels[0] = levels[1] - self.total.rounded
        return [
            f"{digits}%" if self._is_probability else label_text.format_with_unit(outcome, digits)
            for digits in map(numbers.format_decimal, levels)
        ]
