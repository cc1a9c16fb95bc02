"""Detects shifts in the input data from each variable's summary statistics."""

from collections.abc import Iterator
from math import hypot, log, sqrt

from plainfit.analysis.drift.comparison import SHIFT_BUDGET, RunComparison
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.results.changes import InputShift, LevelChange, Snapshot
from plainfit.results.variables import Distribution, Variable

MIN_SHIFT_SDS = 0.25  # SDs
UNIT_CHANGE_Z = 4
UNIT_CHANGE_RATIO = 1.5  # pounds to kilograms is 2.2, and miles to kilometres 1.6
MIN_NEW_ROWS = 5
DEPENDENT_DESIGN_EFFECT = 4


def find_level_changes(current: Snapshot, last: Snapshot) -> Iterator[LevelChange]:
    for after, before in _pair_variables(current, last):
        if after.levels and before.levels:
            added, removed = (
                _list_exclusive_levels(after, before),
                _list_exclusive_levels(before, after),
            )
            if added or removed:
                levels = (*after.levels, *before.levels)
                small = tuple(level.name for level in levels if level.is_small and not level.label)
                yield LevelChange(variable=after.name, added=added, removed=removed, small=small)


def find_input_shifts(
    runs: RunComparison, time_column: str | None, is_weighted: bool
) -> Iterator[InputShift]:
    """Yield at most one shift per variable. Dates and `time_column` are expected to change."""
    current, last = runs.current, runs.last
    baseline_variables = {
        after.name: before for after, before in _pair_variables(current, runs.baseline)
    }
    pairs = [
        (after, before)
        for after, before in _pair_variables(current, last)
        if not (after.is_date or after.is_calendar or after.name == time_column)
    ]
    test_count = sum(max(len(after.levels) - 1, 1) for after, _ in pairs)
    level = runs.compute_test_level(SHIFT_BUDGET, test_count)
    critical = compute_critical_value(1 - level, min(current.rows, runs.baseline.rows) - 1)
    for after, before in pairs:
        name, shift, baseline = after.name, None, baseline_variables.get(after.name, before)
        rows, last_rows, baseline_rows = (
            runs.get_effective_rows(name, snapshot) for snapshot in (current, last, runs.baseline)
        )
        if after.levels:
            shift = _detect_share_shift(
                after, baseline, critical * sqrt(1 / rows + 1 / baseline_rows)
            )
        elif before.distribution and baseline.distribution:
            distribution, last_distribution = after.summary_statistics, before.summary_statistics
            # Sampling error cannot rescale a mean far from zero, even with dependent rows.
            counts = (
                (current.rows, last.rows)
                if abs(last_distribution.mean) > 2 * last_distribution.sd
                else (rows, last_rows)
            )
            shift = _detect_unit_change(name, distribution, last_distribution, *counts)
            if not (shift or is_weighted) and runs.observation.may_be_appended:
                is_dependent = current.rows > DEPENDENT_DESIGN_EFFECT * rows
                shift = _detect_out_of_range_rows(
                    name, distribution, last_distribution, current.rows, last.rows, is_dependent
                )
            shift = shift or _detect_mean_shift(
                name, distribution, baseline.summary_statistics, rows, baseline_rows, critical
            )
        if shift:
            yield shift


def _pair_variables(current: Snapshot, previous: Snapshot) -> list[tuple[Variable, Variable]]:
    previous_variables = {
        variable.name: variable for variable in (previous.outcome, *previous.variables)
    }
    return [
        (v, previous_variables[v.name])
        for v in (current.outcome, *current.variables)
        if v.name in previous_variables
    ]


def _list_exclusive_levels(variable: Variable, other: Variable) -> tuple[str, ...]:
    names = {level.name for level in other.levels}
    return tuple(level.label or level.name for level in variable.levels if level.name not in names)


def _detect_unit_change(
    name: str, current: Distribution, previous: Distribution, rows: float, previous_rows: float
) -> InputShift | None:
    """Detect that the whole column was multiplied by a constant. An outlier changes only the SD."""
    if not (
        current.sd and previous.sd and current.high > current.low and previous.high > previous.low
    ):
        return None
    ratio, relative_error = current.sd / previous.sd, sqrt(1 / rows + 1 / previous_rows)
    range_ratio = (current.high - current.low) / (previous.high - previous.low)
    has_same_shape = abs(log(range_ratio / ratio)) < log(UNIT_CHANGE_RATIO) and (
        abs(current.mean / ratio - previous.mean)
        < MIN_SHIFT_SDS * previous.sd + 0.1 * abs(previous.mean)
    )
    min_log_ratio = max(
        log(UNIT_CHANGE_RATIO), UNIT_CHANGE_Z * relative_error * (1 + abs(previous.skew)) / sqrt(2)
    )
    if (
        has_same_shape
        and abs(log(ratio)) > min_log_ratio
        and abs(log(range_ratio)) > min_log_ratio / 2
    ):
        return InputShift(variable=name, kind="units", baseline=previous.sd, current=current.sd)
    return None


def _detect_out_of_range_rows(
    name: str,
    current: Distribution,
    previous: Distribution,
    rows: int,
    previous_rows: int,
    is_dependent: bool,
) -> InputShift | None:
    """Detect that the mean of the appended rows is outside the previous range.

    Their mean and variance are derived from the two summaries. If old rows changed too, the derived
    values are infeasible, and the result is None.
    """
    added_count = rows - previous_rows
    if (
        added_count < MIN_NEW_ROWS
        or current.minimum > previous.minimum
        or current.maximum < previous.maximum
    ):
        return None
    difference = (current.mean - previous.mean) * rows / added_count
    mean = previous.mean + difference
    squares = current.sd**2 * (rows - 1)
    added_squares = (
        squares
        - previous.sd**2 * (previous_rows - 1)
        - difference**2 * previous_rows * added_count / rows
    )
    max_squares = added_count * (current.maximum - mean) * (mean - current.minimum)
    tolerance = 1e-9 * squares
    limit = min(max(mean, previous.minimum), previous.maximum)
    # A row counter always exceeds its previous maximum, but by a small margin.
    is_distant = abs(difference) > 2 * previous.sd or abs(mean) < abs(limit) / UNIT_CHANGE_RATIO
    if is_dependent:
        # A new group, or a drifting series, often exceeds the previous range slightly.
        is_distant = is_distant and abs(mean - limit) > 2 * previous.sd
    if mean != limit and is_distant and -tolerance <= added_squares <= max_squares + tolerance:
        return InputShift(variable=name, kind="new_rows", baseline=limit, current=mean)
    return None


def _detect_mean_shift(
    name: str,
    current: Distribution,
    previous: Distribution,
    rows: float,
    previous_rows: float,
    critical: float,
) -> InputShift | None:
    error = hypot(current.sd / sqrt(rows), previous.sd / sqrt(previous_rows))
    if abs(current.mean - previous.mean) > max(MIN_SHIFT_SDS * previous.sd, critical * error):
        return InputShift(variable=name, kind="mean", baseline=previous.mean, current=current.mean)
    return None


def _detect_share_shift(
    current: Variable, previous: Variable, critical_sds: float
) -> InputShift | None:
    """Return the level whose share changed most, among the levels of both runs.

    `critical_sds` is the critical value of the change, in SDs of the level's indicator. An added or
    removed level changes every other share, and is reported as a `LevelChange` instead.
    """
    after, before = (
        _compute_common_level_shares(current, previous),
        _compute_common_level_shares(previous, current),
    )
    min_sds = max(MIN_SHIFT_SDS, critical_sds)
    differences = {
        name: difference
        for name in after
        if (difference := abs(after[name] - before[name]))
        > min_sds * _compute_indicator_sd((after[name] + before[name]) / 2)
        # Of two levels, report the one that is not the reference.
        and (len(after) > 2 or name != current.reference)
    }
    if not differences:
        return None
    name = max(differences, key=differences.__getitem__)
    shares = previous.get_level(name).share, current.get_level(name).share
    return InputShift(
        variable=current.name, kind="share", level=name, baseline=shares[0], current=shares[1]
    )


def _compute_common_level_shares(variable: Variable, other: Variable) -> dict[str, float]:
    names = {level.name for level in other.levels}
    shares = {level.name: level.share for level in variable.levels if level.name in names}
    total = sum(shares.values()) or 1
    return {name: share / total for name, share in shares.items()}


def _compute_indicator_sd(share: float) -> float:
    return sqrt(share * (1 - share))
