"""Entries of `derive` that a table needs before its roles can be assigned."""

import re
from dataclasses import dataclass, field

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.data.text_formatting import normalize_name
from plainfit.scaffold import name_patterns
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.profiles import ColumnProfile, TableSample

_YEAR_QUARTER = re.compile(r"\d{4}[ -]?Q[1-4]|Q[1-4][ -]\d{4}")
_MONTH_PREFIXES = "jan feb mar apr may jun jul aug sep oct nov dec"
YEAR_RANGE = (1500, 2200)
MIN_PRESENT_SHARE = 0.97


@dataclass
class Derivations:
    expressions: dict[str, str] = field(default_factory=dict)
    # The reason to exclude each column that a derived one replaces.
    replaced: dict[str, CodedMessage] = field(default_factory=dict)
    trials: str | None = None

    def add(self, sample: TableSample, name: str, sql: str, inputs: list[ColumnProfile]) -> str:
        name = find_unused_name(sample, name)
        self.expressions[name] = sql
        self.replaced |= {
            profile.name: ExclusionReason.DERIVATION_INPUT(name=name) for profile in inputs
        }
        return name


def find_derivations(sample: TableSample) -> Derivations:
    derivations = Derivations()
    profiles = [other for other in sample.others.values() if other.distinct_count]
    if not any(other.column.kind == "date" for other in profiles):
        complete = [other for other in profiles if other.present.mean() >= MIN_PRESENT_SHARE]
        date = _parse_date_column(sample, complete) or _join_date_parts(sample, complete)
        if date:
            derivations.add(sample, "date", *date)
    if complement := _find_complement(sample, profiles):
        sql = f"{quote_identifier(sample.outcome.name)} + {quote_identifier(complement.name)}"
        derivations.trials = derivations.add(sample, "trials", sql, [complement])
    for profile in profiles:
        if levels := _find_inapplicable_level(profile, profiles):
            name = quote_identifier(profile.name)
            old, new = ("'" + level.replace("'", "''") + "'" for level in levels)
            derivations.expressions[profile.name] = (
                f"CASE WHEN {name} = {old} THEN {new} ELSE {name} END"
            )
    return derivations


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def find_unused_name(sample: TableSample, name: str) -> str:
    used = set(map(normalize_name, sample.table.header))
    while name in used:
        name = f"derived_{name}"
    return name


def is_in_range(profile: ColumnProfile, low: float, high: float) -> bool:
    return profile.is_whole and low <= profile.distinct[0] and profile.distinct[-1] <= high


def _parse_date_column(
    sample: TableSample, profiles: list[ColumnProfile]
) -> tuple[str, list[ColumnProfile]] | None:
    """Return the SQL and the input for dates written as `20240131`, `202401` or `2024 Q1`."""
    for profile in profiles:
        name = quote_identifier(profile.name)
        if profile.distinct_count < 3 or profile.matches_name(name_patterns.ATTRIBUTE_DATE):
            continue
        if profile.column.kind == "text":
            if all(map(_YEAR_QUARTER.fullmatch, profile.column.levels)):
                year = f"regexp_extract({name}, '[0-9]{{4}}')::INT"
                quarter = f"regexp_extract({name}, 'Q([1-4])', 1)::INT"
                return f"make_date({year}, 3 * {quarter} - 2, 1)", [profile]
        elif profile.matches_name(name_patterns.DATE, name_patterns.PERIOD):
            for scale, date_format in ((10_000, "%Y%m%d"), (100, "%Y%m")):
                if not is_in_range(profile, YEAR_RANGE[0] * scale, YEAR_RANGE[1] * scale):
                    continue
                full = sample.load_full(profile)
                digits = full.distinct * 10_000 / scale + (scale == 100)
                if _are_valid_dates(digits // 10_000, digits // 100 % 100, digits % 100):
                    return f"strptime({name}::BIGINT::VARCHAR, '{date_format}')", [profile]
    return None


def _join_date_parts(
    sample: TableSample, profiles: list[ColumnProfile]
) -> tuple[str, list[ColumnProfile]] | None:
    """Return the SQL and the inputs for a year column with a month or a quarter column."""

    def find_part(pattern: re.Pattern[str], low: int, high: int) -> ColumnProfile | None:
        named = (sample.load_full(profile) for profile in profiles if profile.matches_name(pattern))
        return next((profile for profile in named if is_in_range(profile, low, high)), None)

    if not (year := find_part(name_patterns.YEAR, *YEAR_RANGE)):
        return None
    day = None
    if part := find_part(name_patterns.MONTH, 1, 12):
        month_sql = f"{quote_identifier(part.name)}::INT"
        day = find_part(name_patterns.DAY, 1, 31)
    elif part := next(filter(_has_month_names, profiles), None):
        prefix = f"lower(left({quote_identifier(part.name)}, 3))"
        month_sql = f"(instr('{_MONTH_PREFIXES}', {prefix}) + 3) // 4"
    elif part := find_part(name_patterns.QUARTER, 1, 4):
        month_sql = f"3 * {quote_identifier(part.name)}::INT - 2"
    else:
        return None
    if day:
        rows = year.present & part.present & day.present
        is_day_of_month = day.distinct[-1] > 7
        if not (is_day_of_month and _are_valid_dates(*(p.values[rows] for p in (year, part, day)))):
            day = None
    if year.distinct_count == 1 and not day:
        return None
    day_sql = f"{quote_identifier(day.name)}::INT" if day else "1"
    sql = f"make_date({quote_identifier(year.name)}::INT, {month_sql}, {day_sql})"
    return sql, [year, part, *([day] if day else [])]


def _has_month_names(profile: ColumnProfile) -> bool:
    if profile.column.kind != "text" or not profile.matches_name(name_patterns.MONTH):
        return False
    return {level[:3].lower() for level in profile.column.levels} <= set(_MONTH_PREFIXES.split())


def _are_valid_dates(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> bool:
    first_days = ((years - 1970) * 12 + months - 1).astype(int).astype("datetime64[M]")
    dates = first_days.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    is_in_month = dates.astype("datetime64[M]") == first_days
    return bool(((months >= 1) & (months <= 12) & is_in_month).all())


def _find_complement(sample: TableSample, profiles: list[ColumnProfile]) -> ColumnProfile | None:
    """Return the column that counts the non-events, such as `failures` beside `successes`."""
    outcome = sample.outcome
    if not outcome.is_count or outcome.distinct_count <= 2:
        return None
    for pair in name_patterns.COMPLEMENTS:
        for outcome_pattern, complement_pattern in (pair, pair[::-1]):
            for profile in profiles if outcome.matches_name(outcome_pattern) else ():
                is_named = profile.matches_name(complement_pattern) and not profile.matches_name(
                    outcome_pattern
                )
                if is_named and profile.distinct_count > 2 and sample.load_full(profile).is_count:
                    return profile
    return None


def _find_inapplicable_level(
    profile: ColumnProfile, profiles: list[ColumnProfile]
) -> tuple[str, str] | None:
    """Return a level such as `No internet service`, and the level `No` to merge it into.

    Another column must mark the same rows, so that no information is lost.
    """
    if profile.column.kind != "text" or profile.distinct_count != 3:
        return None
    levels = profile.levels
    targets = [level for level in levels if normalize_name(level) == "no"]
    indices = [index for index, level in enumerate(levels) if _is_inapplicable(level)]
    if not targets or len(indices) != 1:
        return None
    rows = profile.codes == indices[0]
    for other in profiles:
        value = other.values[rows.argmax()]
        if np.array_equal(other.values == value, rows) and not _is_inapplicable(
            other.column.format_level(value)
        ):
            return levels[indices[0]], targets[0]
    return None


def _is_inapplicable(level: str) -> bool:
    return name_patterns.normalize_name(level).startswith(("no ", "not applicable"))
