"""Columns that restate the outcome, and so cannot explain it."""

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.scaffold import name_patterns
from plainfit.scaffold.capacity import find_complete_rows, get_ordinal_ranks
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile
from plainfit.scaffold.regression import (
    build_columns,
    build_design,
    build_dummies,
    compute_r_squared,
    compute_ranks,
    find_transform,
    solve_least_squares,
    standardize_columns,
)

COPY_R_SQUARED = 0.98
EXACT_R_SQUARED, EXACT_SERIES_R_SQUARED = 0.9999, 1 - 1e-8
MIN_ROWS = 30
# Disjoint groups closer than this many standard deviations are treated as bins of the values.
MAX_BIN_DISTANCE = 0.25
MAX_COMPONENT_TERMS = 200


def explain_leakage(plan: ModelPlan, profile: ColumnProfile) -> CodedMessage | None:
    outcome, rows = plan.sample.outcome, find_complete_rows(plan, [profile])
    if len(np.unique(outcome.codes[rows])) < 2:
        return ExclusionReason.PRESENT_FOR_ONE_OUTCOME()
    if len(np.unique(profile.codes[rows])) < 2:
        return ExclusionReason.CONSTANT_IN_USABLE_ROWS()
    if plan.family.has_levels:
        return _explain_discrete_leakage(plan, profile, rows)
    if _is_subtotal(outcome, profile, rows):
        return ExclusionReason.OUTCOME_SUBTOTAL()
    if denominator := plan.get_role("trials") or plan.get_role("exposure"):
        return _explain_rate_leakage(outcome, denominator, profile, rows)
    if _is_copy(outcome.values[rows], profile, rows) and not _shares_only_trend(
        plan, profile, rows
    ):
        return ExclusionReason.OUTCOME_COPY(limit=COPY_R_SQUARED)
    if profile.distinct_count <= 10 and _is_binned(outcome.values[rows], profile.codes[rows]):
        return ExclusionReason.BINNED_OUTCOME()
    return None


def _is_subtotal(outcome: ColumnProfile, profile: ColumnProfile, rows: np.ndarray) -> bool:
    """Whether `profile` counts some of the outcome's events, as `night_deaths` does of `deaths`."""
    is_named = len(outcome.name) > 3 and outcome.name.casefold() in profile.name.casefold()
    if not (is_named and outcome.is_count and profile.is_count and profile.distinct_count > 2):
        return False
    return bool((profile.values[rows] <= outcome.values[rows]).all())


def _is_copy(values: np.ndarray, profile: ColumnProfile, rows: np.ndarray) -> bool:
    """Whether `profile` determines `values`, or their ranks, almost exactly."""
    design = build_columns(profile, rows)
    if len(values) < design.shape[1] + 10:
        # With so few rows, a near-exact fit can be spurious.
        pair = (values, profile.values[rows])
        is_testable = len(values) > 4 and not profile.is_categorical
        return is_testable and bool(find_transform(*pair) or find_transform(*pair[::-1]))
    ranked = design
    if not profile.is_categorical:
        ranked = standardize_columns(compute_ranks(profile.values[rows]))
    pairs = ((values[:, None], design), (compute_ranks(values), ranked))
    return any(compute_r_squared(standardize_columns(y), x)[0] > COPY_R_SQUARED for y, x in pairs)


def _shares_only_trend(plan: ModelPlan, profile: ColumnProfile, rows: np.ndarray) -> bool:
    """Whether the changes from period to period differ, as they do between two rising series."""
    time, unit = plan.get_role("time"), plan.get_role("id")
    if not time or profile.is_categorical:
        return False
    if profile is time:
        return True
    values = (plan.sample.outcome.values[rows], profile.values[rows])
    if find_transform(*values) or find_transform(*values[::-1]):
        return False
    units = unit.codes[rows] if unit else np.zeros(rows.sum())
    order = np.lexsort([time.values[rows], units])
    pairs = np.column_stack(values)[order]
    changes = standardize_columns(np.diff(pairs, axis=0)[np.diff(units[order]) == 0])
    return bool((changes[:, 0] @ changes[:, 1]) ** 2 < COPY_R_SQUARED)


def _is_binned(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the groups in `codes` are adjacent, disjoint ranges of `values`."""
    groups = sorted((values[codes == code] for code in np.unique(codes)), key=np.min)
    if sum(sorted(map(len, groups))[:-1]) < 10 or len(values) < MIN_ROWS:
        return False
    distances = np.array([group.min() for group in groups[1:]]) - [
        group.max() for group in groups[:-1]
    ]
    max_distance = max(MAX_BIN_DISTANCE * values.std(), np.median(np.diff(np.unique(values))))
    return bool(((distances > 0) & (distances <= max_distance)).all())


def _explain_rate_leakage(
    outcome: ColumnProfile, denominator: ColumnProfile, profile: ColumnProfile, rows: np.ndarray
) -> CodedMessage | None:
    events, totals = outcome.values[rows], denominator.values[rows]
    if profile.is_categorical:
        return None
    if np.array_equal(profile.values[rows], totals - events):
        return ExclusionReason.OUTCOME_COMPLEMENT(denominator=denominator.name)
    values = standardize_columns(profile.values[rows, None])
    targets = standardize_columns(np.column_stack([events, events / totals, totals]))
    count_fit, rate_fit, total_fit = compute_r_squared(targets, values)
    if rate_fit > 0.999 and len(events) >= 10:
        return ExclusionReason.OUTCOME_RATE(denominator=denominator.name)
    if _is_copy(totals, profile, rows) and total_fit > 0.999:
        return ExclusionReason.DENOMINATOR_COPY(denominator=denominator.name)
    return (
        ExclusionReason.OUTCOME_COPY(limit=COPY_R_SQUARED)
        if count_fit > 0.999 and len(events) >= 10
        else None
    )


def _explain_discrete_leakage(
    plan: ModelPlan, profile: ColumnProfile, rows: np.ndarray
) -> CodedMessage | None:
    outcome = plan.sample.outcome
    codes = (get_ordinal_ranks(plan) if plan.family.order else outcome.codes)[rows]
    design, dummies = build_columns(profile, rows), standardize_columns(build_dummies(codes))
    for pair in ((dummies, design), (design, dummies)):
        if compute_r_squared(*pair).min() > COPY_R_SQUARED:
            return ExclusionReason.NESTED_WITH_OUTCOME(limit=COPY_R_SQUARED)
    values = profile.values[rows]
    groups = [values[codes == code] for code in np.unique(codes)]
    if not profile.is_categorical and _is_binned(values, codes):
        return ExclusionReason.OUTCOME_IS_BINNED()
    if "id" not in plan.roles and _is_follow_up_time(outcome, profile):
        return ExclusionReason.FOLLOW_UP_TIME()
    if len(groups) == 2:
        # A binary outcome falls back to Firth's fit, which handles separation.
        return None
    if not profile.is_categorical:
        is_separated = max(group.min() for group in groups) >= min(group.max() for group in groups)
    else:
        if plan.family.order:
            # For an ordinal outcome, only a level confined to one extreme has no finite estimate.
            groups = [values[codes != codes.min()], values[codes != codes.max()]]
        is_separated = any(len(np.unique(group)) <= design.shape[1] for group in groups)
    return ExclusionReason.SEPARATION() if is_separated else None


def _is_follow_up_time(outcome: ColumnProfile, profile: ColumnProfile) -> bool:
    if profile.is_categorical or not profile.matches_name(name_patterns.FOLLOW_UP_TIME):
        return False
    has_status_levels = outcome.column.kind == "number" or any(
        name_patterns.CENSORING.search(level.casefold()) for level in outcome.levels
    )
    return has_status_levels and outcome.matches_name(name_patterns.EVENT_STATUS)


def find_components(plan: ModelPlan, candidates: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return the numeric columns of which the outcome is an exact linear function, if any."""
    numbers = [
        profile
        for profile in candidates
        if not profile.is_categorical and profile.present.mean() > 0.9
    ]
    if plan.family.has_levels or not 2 <= len(numbers) <= MAX_COMPONENT_TERMS:
        return []
    rows = find_complete_rows(plan, numbers)
    if rows.sum() < len(numbers) + 10:
        return []
    design = build_design(numbers, rows)
    outcome = standardize_columns(plan.sample.outcome.values[rows, None])
    # A shared trend alone brings the R² of a series close to 1.
    threshold = EXACT_SERIES_R_SQUARED if "time" in plan.roles else EXACT_R_SQUARED
    if compute_r_squared(outcome, design)[0] < threshold:
        return []
    slopes = solve_least_squares(outcome, design)[:, 0]
    return [profile for profile, slope in zip(numbers, slopes, strict=True) if abs(slope) > 0.01]
