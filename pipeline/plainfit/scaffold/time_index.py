"""Assign `time`, and the trend and season terms that its values support."""

from dataclasses import replace

import numpy as np

from plainfit.core.table import Column
from plainfit.core.terms import FunctionCall
from plainfit.design.transforms.protocols import add_derived_variables
from plainfit.scaffold import name_patterns
from plainfit.scaffold.capacity import count_observations
from plainfit.scaffold.derivations import YEAR_RANGE, find_unused_name, quote_identifier
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.plan import ModelPlan, Role
from plainfit.scaffold.profiles import ColumnProfile, TableSample, count_combinations, is_row_key
from plainfit.scaffold.regression import build_design, compute_r_squared

MIN_PRESENT_SHARE = 0.9
MIN_SERIES_LENGTH = 8
TWO_YEARS = 690  # days, with tolerance for a missing month
THREE_WEEKS = 21
MIN_SHORT_YEAR = 50
MIN_RESIDUAL_DF = 8
MIN_EVENTS_PER_TERM = 5
EXACT_R_SQUARED = 0.9999


def list_time_candidates(plan: ModelPlan) -> list[ColumnProfile]:
    """Return the columns that could order the rows, the likeliest first."""
    candidates = [
        profile
        for profile in plan.list_unassigned()
        if profile.distinct_count > 1
        and profile.present.mean() >= MIN_PRESENT_SHARE
        and _is_time(profile)
    ]
    return sorted(
        candidates,
        key=lambda profile: (
            profile.column.kind != "date",
            not profile.matches_name(name_patterns.PERIOD),
            -profile.present.sum(),
            # Of the dates of an order, its dispatch and its delivery, the first dates the row.
            profile.present_values.mean()
            if profile.column.kind == "date"
            else -profile.distinct_count,
            profile.name,
        ),
    )


def _is_time(profile: ColumnProfile) -> bool:
    if profile.column.kind == "date":
        return not profile.matches_name(name_patterns.ATTRIBUTE_DATE)
    is_named = profile.matches_name(name_patterns.YEAR, name_patterns.PERIOD)
    return profile.column.kind == "number" and is_named and not profile.is_labelled


def assign_time(plan: ModelPlan, candidates: list[ColumnProfile]) -> None:
    sample, unit = plan.sample, plan.get_role("id")
    if unit:
        candidates = sorted(candidates, key=lambda other: other.is_constant_within(unit))
    for profile in candidates:
        if profile.column.kind == "date":
            plan.roles["time"] = Role(profile.name, "the date of each row")
            _add_calendar_terms(plan, profile)
            return
        if profile.is_coded:
            continue
        if _is_regular_series(sample, profile):
            plan.roles["time"] = Role(profile.name, "by its name; one row per period")
            plan.time_terms.append(profile)
            return
        if unit and _is_panel_time(sample, profile, unit):
            plan.roles["time"] = Role(profile.name, f"by its name; it orders each {unit.name!r}")
            # Elapsed study time is a predictor of interest; the calendar year is a control.
            min_year = MIN_SHORT_YEAR if profile.matches_name(name_patterns.YEAR) else YEAR_RANGE[0]
            if min_year <= profile.distinct[0] <= YEAR_RANGE[1]:
                plan.time_terms.append(profile)
            return


def _is_regular_series(sample: TableSample, profile: ColumnProfile) -> bool:
    if not profile.is_unique or profile.distinct_count < MIN_SERIES_LENGTH:
        return False
    # `years` is a duration, where `year` is a period.
    if profile.name.casefold().endswith("s"):
        return False
    full = sample.load_full(profile)
    steps = np.diff(full.distinct)
    return bool(full.is_unique and np.isclose(steps, np.median(steps), rtol=0.05).mean() >= 0.8)


def _is_panel_time(sample: TableSample, profile: ColumnProfile, unit: ColumnProfile) -> bool:
    """Whether units share the values of `profile`, and each has a value at most once."""
    if not is_row_key([unit, profile]):
        return False
    profile, unit = sample.load_full(profile), sample.load_full(unit)
    return profile.distinct_count <= len(profile.values) / 2 and is_row_key([unit, profile])


def _add_calendar_terms(plan: ModelPlan, date: ColumnProfile) -> None:
    sample = plan.sample
    timestamps = sample.load_full(date).distinct
    days = np.unique(np.floor(timestamps))
    step = np.median(np.diff(days)) if len(days) > 1 else 0
    # One mistyped year must not make a month of data span years.
    span = days[-1] - days[0] + step - np.diff(days)[np.diff(days) > max(366, 2 * step)].sum()
    terms = [_build_calendar_term(sample, "trend", date)] if len(timestamps) > 2 else []
    if span >= THREE_WEEKS and step == 1:
        terms.append(_build_calendar_term(sample, "weekday", date))
    if span >= TWO_YEARS and step < 80:
        terms.append(_build_calendar_term(sample, "month", date))
    expressions = {}
    if span >= TWO_YEARS and 80 <= step <= 100:
        quarters = _build_calendar_term(sample, "month", date).values // 3
        terms.append(_build_derived_term(sample, "quarter", np.where(date.present, quarters, -1)))
        expressions[terms[-1].name] = f"quarter({quote_identifier(date.name)})"
    is_hourly = (
        len(days) >= 7 and len(timestamps) >= 4 * len(days) and np.diff(timestamps).min() > 1 / 97
    )
    if is_hourly and not any(
        profile.matches_name(name_patterns.HOUR) for profile in sample.others.values()
    ):
        hours = np.where(date.present, np.floor(date.values % 1 * 24 + 1e-6), -1)
        terms.append(_build_derived_term(sample, "hour", hours))
        expressions[terms[-1].name] = f"hour({quote_identifier(date.name)})"
    for term in terms:
        if "`" in date.name or term.distinct_count < 2 or not _has_capacity(plan, term):
            continue
        if _resolve_duplicates(plan, term, date):
            plan.time_terms.append(term)
            if term.name in expressions:
                plan.derived[term.name] = expressions[term.name]


def _build_calendar_term(sample: TableSample, function: str, date: ColumnProfile) -> ColumnProfile:
    term = FunctionCall(function, date.name)
    table = add_derived_variables(replace(sample.table, parts=[lambda: sample.rows]), [term])
    return ColumnProfile(table.columns[term.name], next(table.iter_blocks())[term.name])


def _build_derived_term(sample: TableSample, name: str, codes: np.ndarray) -> ColumnProfile:
    levels = [str(code) for code in range(int(codes.max()) + 1)]
    return ColumnProfile(Column(find_unused_name(sample, name), "text", levels), codes.astype(int))


def _has_capacity(plan: ModelPlan, term: ColumnProfile) -> bool:
    """Whether there are enough rows for `term`, the earlier time terms and two predictors."""
    if not term.is_categorical:
        return True
    term_count = sum(profile.term_count for profile in [*plan.time_terms, term]) + 2
    observation_count = count_observations(plan, term.present)
    if plan.family.has_levels:
        return observation_count >= MIN_EVENTS_PER_TERM * term_count
    return min(observation_count, len(term.values)) - term_count - 1 >= MIN_RESIDUAL_DF


def _resolve_duplicates(plan: ModelPlan, term: ColumnProfile, date: ColumnProfile) -> bool:
    """Exclude the columns that `term` determines. Return False to omit `term` instead.

    A binary column such as `weekend` is kept, since its effect can be reported.
    """
    duplicates = [other for other in plan.list_unassigned() if _is_determined(other, term, date)]
    for profile in duplicates:
        if term.is_categorical and profile.distinct_count == 2 < term.distinct_count:
            plan.notes.append(f"{term.name} is omitted, since it determines {profile.name!r}.")
            return False
    plan.excluded |= {
        other.name: ExclusionReason.REPLACED_BY_TERM(term=term.name) for other in duplicates
    }
    return True


def _is_determined(profile: ColumnProfile, term: ColumnProfile, date: ColumnProfile) -> bool:
    if profile.distinct_count < 2 or profile.column.kind == "date":
        return False
    if term.is_categorical:
        is_repeated = profile.present.sum() >= 2 * term.distinct_count
        return is_repeated and profile.is_constant_within(term)
    if profile.matches_name(name_patterns.YEAR):
        return count_combinations([profile, date]) <= date.distinct_count + 1
    rows = profile.present & term.present
    if profile.is_categorical or len(np.unique(profile.values[rows])) < 3:
        return False
    r_squared = compute_r_squared(build_design([profile], rows), build_design([term], rows))
    return bool(r_squared[0] > EXACT_R_SQUARED)
