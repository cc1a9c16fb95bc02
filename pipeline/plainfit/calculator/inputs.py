"""The inputs of a calculator, and the values that they give to the model's variables."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, floor, log10

import numpy as np

from plainfit.analysis.variables import round_within
from plainfit.calculator.tracing import select_value
from plainfit.core.terms import DAYS_PER_YEAR
from plainfit.design.transforms.calendar_terms import CALENDAR_CYCLES, compute_trend
from plainfit.narrative.formatting import labels
from plainfit.narrative.templates import calculator as text
from plainfit.results.calculator import CalculatorInput, InputKind
from plainfit.results.models import Model
from plainfit.results.variables import Distribution, Level, Variable

# Dates that span fewer days than this are entered with a time of day.
MIN_DATE_SPAN = 3
# A shared bound lies on a grid of this many steps between `low` and `high`, and within this many
# steps beyond them.
GRID_DIVISIONS, MAX_GRID_STEPS = 10, 20


class InputSet:
    """The inputs that all of a model's segments share. The first is the segment, if there is one.

    `variables` describe the rows of all segments. With `is_shared`, small levels are not offered,
    and nothing depends on an exact minimum or maximum.
    """

    def __init__(self, models: Sequence[Model], variables: Sequence[Variable], is_shared: bool):
        self.is_shared = is_shared
        self.inputs: list[CalculatorInput] = []
        # Of each categorical variable: the level names that its values index.
        self.levels: dict[str, tuple[str, ...]] = {}
        # Of each continuous variable: the index of its input.
        self.input_indices: dict[str, int] = {}
        self.has_omitted_levels = False
        self._sources: dict[str, tuple[int, Callable[..., np.ndarray]]] = {}
        first = models[0]
        if first.by:
            self._add_choice(first.by, [first.by.get_level(model.segment) for model in models])
        dates = {_get_date_column(v): v for v in variables if _get_date_column(v) and not v.levels}
        for variable in variables:
            call = variable.derivation
            if call and call.function in CALENDAR_CYCLES and call.source in dates:
                self.levels[variable.name], compute_codes = CALENDAR_CYCLES[call.function]
                self._sources[variable.name] = self._add_number(dates[call.source]), compute_codes
            elif variable.levels:
                self._add_levels(variable, models)
            else:
                self.input_indices[variable.name] = index = self._add_number(variable)
                self._sources[variable.name] = index, np.positive
        if first.exposure:
            self._sources[first.exposure.name] = len(self.inputs), np.positive
            self.inputs.append(
                replace(_build_input(first.exposure, "number", 1.0), hint=text.EXPOSURE_HINT)
            )

    def compute_values(
        self, input_values: Sequence[np.ndarray], variables: Sequence[Variable]
    ) -> dict[str, np.ndarray]:
        """Return each variable's values. Trends count from the `origin` in `variables`."""
        values = {
            name: convert(input_values[index]) for name, (index, convert) in self._sources.items()
        }
        for variable in variables:
            if variable.origin is not None and variable.name in self.input_indices:
                values[variable.name] = compute_trend(values[variable.name], variable.origin)
        return values

    def get_input(self, variable_name: str) -> CalculatorInput:
        return self.inputs[self._sources[variable_name][0]]

    def compute_bounds(self, variable: Variable) -> tuple[float, float]:
        """Return the range, in the units of the input, outside which a value gets a warning."""
        distribution = _convert_distribution(variable)
        if not self.is_shared:
            return distribution.minimum, distribution.maximum
        low, high = distribution.low, distribution.high
        grid_step = (high - low) / GRID_DIVISIONS
        if _is_integer(distribution):  # a finer grid would identify the extreme
            grid_step = max(float(round(grid_step)), 2.0)
        offsets = grid_step * np.arange(1, MAX_GRID_STEPS + 1)
        lower, upper = low - offsets, high + offsets
        return (
            float(f"{lower[lower > distribution.minimum].min(initial=low):.12g}"),
            float(f"{upper[upper < distribution.maximum].max(initial=high):.12g}"),
        )

    def _add_levels(self, variable: Variable, models: Sequence[Model]) -> None:
        offered = [
            level
            for level in variable.levels
            if any(self._can_offer(model.get_variable(variable.name), level) for model in models)
        ]
        self.has_omitted_levels |= any(
            level.is_small and level not in offered for level in variable.levels
        )
        convert: Callable[..., np.ndarray] = np.positive
        if variable.distribution:
            values = get_level_values(variable)
            convert = partial(select_value, values=[values[level.name] for level in offered])
        else:
            self.levels[variable.name] = tuple(level.name for level in offered)
        self._sources[variable.name] = len(self.inputs), convert
        self._add_choice(variable, offered)

    def _can_offer(self, variable: Variable, level: Level) -> bool:
        return any(
            each.name == level.name and not (self.is_shared and each.is_small)
            for each in variable.levels
        )

    def _add_choice(self, variable: Variable, levels: Sequence[Level]) -> None:
        visible = replace(
            variable, levels=tuple(replace(v, is_small=False) for v in variable.levels)
        )
        values = (
            get_level_values(variable)
            if variable.distribution and _get_date_column(variable)
            else {}
        )
        texts = [labels.format_value(visible, values.get(each.name, each.name)) for each in levels]
        counts = Counter(texts)
        choices = tuple(
            label if counts[label] == 1 else f"{label} ({level.name})"
            for label, level in zip(texts, levels, strict=True)
        )
        default = max(range(len(levels)), key=lambda index: levels[index].share, default=0)
        self.inputs.append(replace(_build_input(variable, "choice", default), choices=choices))

    def _add_number(self, variable: Variable) -> int:
        """Return the index of the input. The terms of one date column share theirs."""
        name = _get_date_column(variable) or variable.name
        for index, existing in enumerate(self.inputs):
            if existing.name == name and existing.kind != "choice":
                return index
        distribution, bounds = _convert_distribution(variable), self.compute_bounds(variable)
        span, is_integer = distribution.high - distribution.low, _is_integer(distribution)
        step = max(10.0 ** floor(log10(span / 10 or 1) + 1e-9), float(is_integer))
        default = round_within(
            distribution.median, step, distribution.low, distribution.high, is_integer
        )
        if _get_date_column(variable):
            kind: InputKind = "date" if span >= MIN_DATE_SPAN or is_integer else "datetime"
            default = round(default) if kind == "date" else round(24 * default) / 24
            label = variable.label if variable.is_date else None
            variable = Variable(name=name, label=label, is_date=True, distribution=distribution)
            field = _build_input(variable, kind, default)
        else:
            low, high = ceil(round(bounds[0] / step, 6)), floor(round(bounds[1] / step, 6))
            slider_range = float(f"{low * step:.12g}"), float(f"{high * step:.12g}")
            field = _build_input(variable, "number", default)
            field = replace(field, step=step, slider_range=slider_range if low < high else None)
        ends = [
            labels.format_value(variable, v, True) for v in (distribution.low, distribution.high)
        ]
        hint = text.USUAL_RANGE(low=ends[0], high=ends[1]) if ends[0] != ends[1] else ""
        self.inputs.append(replace(field, hint=hint))
        return len(self.inputs) - 1


def get_level_values(variable: Variable) -> Mapping[str, float]:
    """Return the value of each level of a numeric variable that has at most two."""
    statistics = variable.summary_statistics
    names = sorted(
        (level.name for level in variable.levels), key=str if variable.is_date else float
    )
    return dict(zip(names, (statistics.minimum, statistics.maximum), strict=False))


def _build_input(variable: Variable, kind: InputKind, default: float) -> CalculatorInput:
    label = labels.get_heading(variable)
    has_unit = kind == "number" and not labels.has_unit_in_label(variable)
    return CalculatorInput(
        name=variable.name,
        label=label,
        kind=kind,
        default=float(default),
        unit=variable.unit[1] if variable.unit and has_unit else "",
        invalid_message=text.INVALID_INPUT[kind](label=label),
    )


def _get_date_column(variable: Variable) -> str | None:
    """Return the column whose dates are the values of `variable`, or the source of its trend."""
    if variable.derivation and variable.origin is not None:
        return variable.derivation.source
    return variable.name if variable.is_date else None


def _convert_distribution(variable: Variable) -> Distribution:
    """Return the distribution in the units of the input, which for a trend are days since 1970."""
    distribution, origin = variable.summary_statistics, variable.origin
    if origin is None:
        return distribution
    minimum, low, median, high, maximum = (
        round(origin + DAYS_PER_YEAR * getattr(distribution, name), 6)
        for name in ("minimum", "low", "median", "high", "maximum")
    )
    # `low` and `high` are round offsets from the first date, so they are rounded again as dates.
    resolution = (high - low) / 10 or 1
    low, high = (
        round_within(value, resolution, minimum, maximum, minimum.is_integer())
        for value in (low, high)
    )
    return replace(
        distribution, minimum=minimum, low=low, median=median, high=high, maximum=maximum
    )


def _is_integer(distribution: Distribution) -> bool:
    values = distribution.minimum, distribution.median, distribution.maximum
    return all(float(value).is_integer() for value in (*values, *distribution.quartiles))
