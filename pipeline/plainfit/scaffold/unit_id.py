"""Assign `id`: the column that identifies a unit with several rows."""

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.scaffold import name_patterns
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.exclusions import is_category_too_large
from plainfit.scaffold.leakage import COPY_R_SQUARED
from plainfit.scaffold.plan import ModelPlan, Role
from plainfit.scaffold.profiles import ColumnProfile, TableSample, is_row_key

MIN_PRESENT_SHARE = 0.9
MAX_DISTINCT_SHARE = 0.9
MIN_UNITS, MIN_UNNAMED_UNITS = 5, 10
MIN_REPEATED_ROWS = 10
# Up to this many, groups such as regions are compared, unless other columns describe them.
MAX_COMPARED_GROUPS = 12
# With fewer clusters, clustered errors lose much power, so a finer unit is preferred.
PREFERRED_UNITS = 20
MIN_PANEL_DENSITY = 0.5
MIN_CODE_DENSITY = 0.4


def assign_id(plan: ModelPlan, time_candidates: list[ColumnProfile]) -> None:
    """Of several candidates, choose the one whose clustering inflates the errors most."""
    sample, profiles = plan.sample, plan.list_unassigned()
    ranked = []
    for profile in profiles:
        if profile in time_candidates or not _has_repeated_codes(sample, profile):
            continue
        if reason := _explain_unit(plan, profile, profiles, time_candidates):
            rank = (
                _has_unit_name(profile) or profile.matches_name(name_patterns.IDENTIFIER),
                profile.distinct_count >= PREFERRED_UNITS,
                round(_compute_design_effect(sample, profile), 6),
                profile.column.kind == "text",
                profile.name,
            )
            ranked.append((rank, profile, reason))
    if ranked:
        _, profile, reason = max(ranked, key=lambda entry: entry[0])
        full = sample.load_full(profile)
        summary = f"{full.distinct_count:,} values in {len(full.present_values):,} rows"
        plan.roles["id"] = Role(profile.name, f"{summary}; {reason}")
        for _, other, _ in ranked:
            if other is not profile and (
                exclusion := _explain_second_unit(other, profile, profiles)
            ):
                plan.excluded[other.name] = exclusion


def _explain_second_unit(
    profile: ColumnProfile, unit: ColumnProfile, profiles: list[ColumnProfile]
) -> CodedMessage | None:
    """Return the reason to exclude `profile`, a candidate for `id` that ranked below `unit`."""
    if profile.is_constant_within(unit) and unit.is_constant_within(profile):
        return ExclusionReason.DUPLICATE_ID(unit=unit.name) if profile.is_categorical else None
    if profile.is_categorical and profile.distinct_count <= MAX_COMPARED_GROUPS:
        return None
    if attribute := _find_attribute(profile, [other for other in profiles if other is not unit]):
        return ExclusionReason.SECOND_ID(attribute=attribute.name)
    return None


def _has_unit_name(profile: ColumnProfile) -> bool:
    if profile.matches_name(name_patterns.SAMPLING_UNIT):
        return True
    if profile.matches_name(name_patterns.UNIT):
        return profile.is_categorical
    return profile.matches_name(name_patterns.AMBIGUOUS_UNIT) and profile.is_coded


def _has_repeated_codes(sample: TableSample, profile: ColumnProfile) -> bool:
    if not (profile.column.kind == "text" or profile.is_whole) or profile.distinct_count < 3:
        return False
    if profile.present.mean() < MIN_PRESENT_SHARE or profile.counts.max() > len(profile.values) / 2:
        return False
    # In a sample of a large table, most units have one row.
    if profile.distinct_count > MAX_DISTINCT_SHARE * len(profile.present_values):
        if not profile.is_categorical:
            return False
        profile = sample.load_full(profile)
    return profile.distinct_count <= MAX_DISTINCT_SHARE * len(profile.present_values)


def _explain_unit(
    plan: ModelPlan,
    profile: ColumnProfile,
    profiles: list[ColumnProfile],
    time_candidates: list[ColumnProfile],
) -> str | None:
    """Return the evidence that `profile` identifies units, if there is enough."""
    sample, unit_count, is_named = plan.sample, profile.distinct_count, _has_unit_name(profile)
    if profile.matches_name(name_patterns.SAMPLING_UNIT) and unit_count < MIN_UNITS:
        return None
    if is_named and unit_count >= (MIN_UNITS if profile.is_coded else MIN_UNNAMED_UNITS):
        return "a unit, by its name"
    if profile.matches_name(name_patterns.IDENTIFIER) and unit_count > MAX_COMPARED_GROUPS:
        return "a unit, by its name"
    has_name_cue = _has_name_cue(profile)
    # The rows of a contingency table are combinations of categories, and not repeated measures.
    if "frequency" in plan.roles or not (has_name_cue or _could_be_unnamed_unit(profile)):
        return None
    if unit_count >= (MIN_UNITS if has_name_cue else MIN_UNNAMED_UNITS):
        for time in time_candidates:
            if _is_panel(sample, profile, time):
                return f"each has at most one row per {time.name!r}"
    if not is_named and (unit_count < MIN_UNITS or not _could_be_cluster(sample, profile)):
        return None
    if attribute := _find_attribute(profile, profiles):
        return f"{attribute.name!r} is constant within each"
    if not profile.is_categorical and _has_unordered_effects(sample, profile):
        return "the outcome differs between its values, in no relation to their order"
    is_balanced = profile.counts.min() == profile.counts.max()
    is_enough = unit_count >= (MIN_UNNAMED_UNITS if profile.is_categorical else MIN_UNITS)
    is_numbered = profile.is_categorical or profile.distinct[0] == 1
    if (
        is_balanced
        and is_enough
        and is_numbered
        and profile.matches_name(name_patterns.AMBIGUOUS_UNIT)
    ):
        return "a unit, by its name and its equal numbers of rows"
    is_numerous = profile.is_categorical and unit_count > MAX_COMPARED_GROUPS
    if is_numerous and is_category_too_large(sample, profile):
        is_complete = has_name_cue or profile.present.all()
        if is_complete and profile.counts.max() < len(profile.values) / 4:
            return "too many to compare as groups"
    return None


def _has_name_cue(profile: ColumnProfile) -> bool:
    patterns = (name_patterns.AMBIGUOUS_UNIT, name_patterns.GROUP, name_patterns.IDENTIFIER)
    return _has_unit_name(profile) or profile.matches_name(*patterns)


def _could_be_cluster(sample: TableSample, profile: ColumnProfile) -> bool:
    """Whether the groups have two rows on average, and do not restate a numeric outcome."""
    if profile.distinct_count > len(profile.values) / 2:
        profile = sample.load_full(profile)
        return profile.distinct_count <= len(profile.values) / 2
    if sample.outcome.distinct_count <= 2:
        return True
    between, within, _ = _decompose_variance(sample, profile)
    return between < COPY_R_SQUARED * (between + within)


def _could_be_unnamed_unit(profile: ColumnProfile) -> bool:
    """Whether the values are text, or nearly consecutive numbers without the name of an amount."""
    if profile.matches_name(name_patterns.AMOUNT, *name_patterns.CYCLE_LENGTHS):
        return False
    if profile.is_categorical:
        return True
    density = profile.distinct_count / (np.ptp(profile.distinct) + 1)
    return bool(profile.distinct[0] >= 1 and density >= MIN_CODE_DENSITY)


def _is_panel(sample: TableSample, unit: ColumnProfile, time: ColumnProfile) -> bool:
    if not is_row_key([unit, time]):
        return False
    unit, time = sample.load_full(unit), sample.load_full(time)
    density = len(unit.values) / (unit.distinct_count * time.distinct_count)
    return density >= MIN_PANEL_DENSITY and is_row_key([unit, time])


def _has_unordered_effects(sample: TableSample, profile: ColumnProfile) -> bool:
    """Whether group means of the outcome differ, and adjacent codes differ as much as any two."""
    is_consecutive = np.ptp(profile.distinct) < 1.25 * profile.distinct_count
    is_numbering = is_consecutive and (profile.distinct[0] == 1 or profile.distinct[0] >= 100)
    if not is_numbering or profile.distinct_count < PREFERRED_UNITS:
        return False
    between, within, means = _decompose_variance(sample, profile)
    group_df = profile.distinct_count - 1
    f_statistic = between / group_df / max(within / (len(profile.present_values) - group_df), 1e-12)
    # Scaled so that small groups, whose means are noisy, do not hide a smooth trend.
    scores = means * np.sqrt(profile.counts)
    autocorrelation = scores[1:] @ scores[:-1] / max(scores @ scores, 1e-12)
    return bool(f_statistic > max(2.5, 1 + 8 * np.sqrt(2 / group_df)) and autocorrelation < 0.4)


def _decompose_variance(
    sample: TableSample, groups: ColumnProfile
) -> tuple[float, float, np.ndarray]:
    """Return the between and within sums of squares of the outcome's codes, and centered means."""
    outcome = sample.outcome.codes[groups.present].astype(float)
    outcome -= outcome.mean()
    means = np.bincount(groups.codes[groups.present], outcome) / groups.counts
    between = float(groups.counts @ means**2)
    return between, float(outcome @ outcome) - between, means


def _find_attribute(unit: ColumnProfile, profiles: list[ColumnProfile]) -> ColumnProfile | None:
    return next((profile for profile in profiles if _is_unit_attribute(profile, unit)), None)


def _is_unit_attribute(other: ColumnProfile, unit: ColumnProfile) -> bool:
    """Whether `other` is a predictor that one dummy per `unit` would make inestimable."""
    if other is unit or other.distinct_count < 2 or other.column.kind == "date":
        return False
    if other.counts.max() > 0.9 * len(other.present_values) or not other.is_constant_within(unit):
        return False
    rows = other.present & unit.present
    if rows.mean() < 0.5 or rows.sum() - len(np.unique(unit.codes[rows])) < MIN_REPEATED_ROWS:
        return False
    # Text or consecutive numbers that match one to one are an alias of the unit.
    is_consecutive = other.is_whole and np.ptp(other.distinct) <= other.distinct_count
    if other.distinct_count == unit.distinct_count and (other.is_categorical or is_consecutive):
        return False
    if unit.distinct_count < MIN_UNNAMED_UNITS and not _has_name_cue(unit):
        return unit.is_categorical and not (other.is_categorical or other.is_whole)
    if unit.is_categorical:
        return True
    # Bands and powers of an amount change direction at most twice along it, unlike units' traits.
    steps = np.diff(other.codes[rows][np.argsort(unit.values[rows])])
    steps = steps[steps != 0]
    is_banded = other.is_labelled and len(steps) < other.distinct_count
    return not is_banded and int(np.count_nonzero(np.diff(np.sign(steps)))) > 2


def _compute_design_effect(sample: TableSample, unit: ColumnProfile) -> float:
    """Return 1 + (mean cluster size - 1) × the outcome's intraclass correlation."""
    between, within, means = _decompose_variance(sample, unit)
    return float(((means * unit.counts) ** 2).sum() / max(between + within, 1e-12))
