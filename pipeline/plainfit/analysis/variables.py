"""Builds each variable's record, and chooses the rounded step size that reports use."""

from dataclasses import replace
from math import ceil, floor, log10

import numpy as np

from plainfit.core.table import Column
from plainfit.core.terms import TREND_STEPS
from plainfit.design.model_frame import WEIGHT, ModelFrame
from plainfit.design.model_spec import ModelSpec
from plainfit.design.variable_profile import VariableProfile
from plainfit.results.variables import Distribution, Level, Variable

# A normal variable's 10th and 90th percentiles are this many SDs apart.
SPAN_IN_SDS = 2.563
DATE_STEPS = (1, 7, 30, 365, 3652)


def build_labelled_variable(spec: ModelSpec, column: Column) -> Variable:
    """Return a `Variable` with its label, unit and other metadata, but no statistics."""
    variable_config = spec.get_variable_config(column.name)
    unit = ("day", "days") if column.kind == "date" or column.is_duration else None
    if column.origin is not None:
        unit = ("year", "years")
    elif variable_config.unit:
        unit = (
            (variable_config.unit, variable_config.unit)
            if isinstance(variable_config.unit, str)
            else variable_config.unit
        )
    return Variable(
        name=column.name,
        label=_select_label(spec, column),
        unit=unit,
        counted=isinstance(variable_config.unit, tuple),
        verb=variable_config.verb,
        note=variable_config.note,
        has_configured_step=variable_config.per is not None,
        has_configured_reference=variable_config.reference is not None,
        is_date=column.kind == "date",
        derivation=next((c for c in spec.formula.derivations if c.name == column.name), None),
        origin=column.origin,
        control=column.name in spec.model.controls,
    )


def _select_label(spec: ModelSpec, column: Column) -> str | None:
    """Columns such as `Class` and `class` would read alike, so each gets its name in quotes."""
    label = spec.get_variable_config(column.name).label or column.label
    configs, text = spec.dataset.variables, (label or column.name).casefold()
    is_ambiguous = any(
        ((name in configs and configs[name].label) or name).casefold() == text
        for name in (spec.formula.outcome.variable, *spec.formula.predictors)
        if name != column.name
    )
    return f"“{column.name}”" if is_ambiguous else label


def add_levels(variable: Variable, profile: VariableProfile, min_group_size: int) -> Variable:
    shares = profile.weights / profile.weights.sum()
    levels = tuple(
        Level(
            name=name,
            label=profile.labels.get(name),
            rows=int(row_count),
            share=float(share),
            is_small=bool(row_count < min_group_size),
        )
        for name, row_count, share in zip(profile.levels, profile.case_counts, shares, strict=True)
    )
    return replace(variable, levels=levels, reference=profile.levels[profile.reference_index])


def describe_variable(
    frame: ModelFrame, profile: VariableProfile, previous: Variable | None = None
) -> Variable:
    """`previous` is the variable in the last run, or pooled over segments. Its step is reused."""
    variable = build_labelled_variable(frame.spec, profile.column)
    if not profile.is_continuous:
        variable = add_levels(variable, profile, frame.spec.min_group_size)
    if profile.is_categorical:
        return variable
    distribution, robust_sd = _compute_distribution(frame, profile)
    variable = replace(variable, distribution=distribution)
    if not profile.is_continuous:
        return variable
    step = frame.spec.get_variable_config(variable.name).per or _choose_round_step(
        robust_sd, profile
    )
    value_range = distribution.maximum - distribution.minimum
    previous_step = (
        previous.step
        if previous and not frame.spec.get_variable_config(variable.name).per
        else None
    )
    if previous_step and (
        frame.spec.segment is not None or robust_sd / 30 <= previous_step <= value_range
    ):
        step = previous_step
    # A curve's step is comparable between segments only if it starts at the same value.
    start = previous.start if previous and frame.spec.segment is not None else None
    if start is None or not distribution.low <= start <= distribution.high:
        start = distribution.median
    return replace(
        variable,
        step=step,
        start=choose_step_start(distribution, start, step, profile.is_integer),
    )


def choose_step_start(
    distribution: Distribution, target: float, step: float, is_integer: bool
) -> float:
    """Return a rounded value near `target` from which one `step` stays within the data."""
    max_start = max(distribution.maximum - step, distribution.minimum)
    return round_within(target, step / 10, distribution.minimum, max_start, is_integer)


def round_within(
    value: float, resolution: float, low: float, high: float, is_integer: bool
) -> float:
    """Round `value` to a power of ten of at most `resolution`, within `low` to `high`."""
    value = min(max(value, low), high)
    max_power = floor(log10(resolution) + 1e-9)
    for power in range(max_power, max_power - 6, -1):
        power = max(power, 0) if is_integer else power
        unit = 10.0**power
        for multiple in (round(value / unit), ceil(value / unit), floor(value / unit)):
            rounded = round(multiple * unit, -power)
            # A positive variable may be logged, so the relative rounding error is limited.
            is_close = low <= 0 or abs(rounded - value) <= value / 4
            if is_close and low <= rounded <= high:
                return float(rounded)
    return float(value)


def _compute_distribution(
    frame: ModelFrame, profile: VariableProfile
) -> tuple[Distribution, float]:
    """Return the distribution summary, and an SD estimate that is robust to outliers."""
    values, weights = frame.subsample[profile.column.name], frame.subsample[WEIGHT]
    moments = profile.summary_statistics[False]
    probabilities = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99]) - 1e-12
    quantile_weights = weights if frame.spec.model.weights else None
    lowest, low, *quartiles, high, highest = _compute_quantiles(
        values, probabilities, quantile_weights
    )
    # If the 10th and 90th percentiles are equal, use the 1st and 99th, then the extremes.
    low, high = next(
        (pair for pair in ((low, high), (lowest, highest)) if pair[0] < pair[1]),
        (moments.low, moments.high),
    )

    def round_quantile(value: float, divisions: int) -> float:
        resolution = (high - low) / divisions or 1
        return round_within(value, resolution, moments.low, moments.high, profile.is_integer)

    bounds = (round_quantile(low, 4), round_quantile(high, 4))
    rounded_quartiles = sorted({round_quantile(value, 10) for value in quartiles})
    distribution = Distribution(
        mean=moments.mean,
        sd=moments.sd,
        minimum=moments.low,
        low=bounds[0],
        median=float(quartiles[1]),
        high=bounds[1],
        maximum=moments.high,
        quartiles=tuple(rounded_quartiles) if len(rounded_quartiles) > 1 else bounds,
        skew=_compute_skewness(values, weights),
        log_skew=_compute_skewness(np.log(values), weights) if moments.low > 0 else None,
    )
    return distribution, min(moments.sd, (high - low) / SPAN_IN_SDS)


def _compute_quantiles(
    values: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    if weights is None:  # np.sort is faster than the argsort that weights need
        return np.sort(values)[np.ceil(probabilities * len(values)).astype(int) - 1]
    return np.quantile(values, probabilities, weights=weights, method="inverted_cdf")


def _choose_round_step(robust_sd: float, profile: VariableProfile) -> float:
    if profile.column.kind == "date" and robust_sd >= 1:
        return float(max(days for days in DATE_STEPS if days <= 1.5 * robust_sd))
    if profile.column.origin is not None:
        return max(years for years in TREND_STEPS if years <= max(3 * robust_sd, TREND_STEPS[0]))
    step = 10.0 ** floor(log10(1.5 * robust_sd))
    if profile.is_integer and step <= 1:
        return 1.0
    return 5 * step if robust_sd >= 5 * step and step != 1 else step


def _compute_skewness(values: np.ndarray, weights: np.ndarray) -> float:
    shares = weights / weights.sum()
    centered = values - values @ shares
    z = centered / (np.sqrt(centered**2 @ shares) or 1)
    return float(z * z * z @ shares)
