"""Assign `weights` to survey weights, and `frequency` to a count of the cases in each row."""

from math import prod

import numpy as np

from plainfit.scaffold import name_patterns
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.plan import ModelPlan, Role
from plainfit.scaffold.profiles import ColumnProfile, TableSample, count_combinations, is_row_key

NORMALIZED_MEAN_TOLERANCE = 0.02
# The coefficient of variation of adults' body weights is about 0.25.
MIN_SURVEY_VARIATION = 0.35
# The share of all possible combinations that must occur, with and without a count's name.
MIN_NAMED_DENSITY, MIN_UNNAMED_DENSITY = 0.05, 0.75


def assign_weights(plan: ModelPlan) -> None:
    sample = plan.sample
    for profile in plan.list_unassigned():
        if profile.matches_name(name_patterns.REPLICATE_WEIGHT):
            plan.excluded[profile.name] = ExclusionReason.REPLICATE_WEIGHT()
        elif reason := _explain_survey_weight(sample, profile):
            full = sample.load_full(profile)
            if full.distinct[0] < 0 or (full.present_values > 0).sum() < len(full.values) / 2:
                plan.excluded[profile.name] = ExclusionReason.INVALID_WEIGHT()
            elif "weights" in plan.roles:
                plan.excluded[profile.name] = ExclusionReason.SECOND_WEIGHT()
            else:
                plan.roles["weights"] = Role(profile.name, reason)
    for profile in plan.list_unassigned() if "weights" in plan.roles else ():
        if profile.matches_name(name_patterns.STRATUM):
            plan.excluded[profile.name] = ExclusionReason.SURVEY_DESIGN()


def _explain_survey_weight(sample: TableSample, profile: ColumnProfile) -> str | None:
    """Return the evidence that `profile` is a survey weight, if there is enough."""
    if profile.column.kind != "number" or profile.distinct_count < 2 or profile.is_labelled:
        return None
    if profile.matches_name(name_patterns.SURVEY_WEIGHT):
        return "a survey weight, by its name"
    if not profile.matches_name(name_patterns.FINAL_WEIGHT, name_patterns.BARE_WEIGHT):
        return None
    if profile.distinct[0] < 0 or (profile.is_whole and profile.distinct[-1] <= 2):
        return None
    values = sample.load_full(profile).present_values
    if abs(values.mean() - 1) < NORMALIZED_MEAN_TOLERANCE and not profile.is_whole:
        return "a survey weight, by its name and its mean of about 1"
    columns = [sample.outcome, *sample.others.values()]
    if any(column.matches_name(name_patterns.BODY_MEASURE) for column in columns):
        return None
    if profile.matches_name(name_patterns.FINAL_WEIGHT):
        return "a survey weight, by its name"
    design = (name_patterns.SAMPLING_UNIT, name_patterns.STRATUM, name_patterns.RESPONDENT)
    is_too_varied_for_body_weight = values.std() > MIN_SURVEY_VARIATION * values.mean()
    is_outside_body_weights = not 20 < np.median(values) < 300
    if is_too_varied_for_body_weight or is_outside_body_weights:
        for other in columns:
            if other.matches_name(*design):
                return f"a survey weight, by its name and the column {other.name!r}"
    return None


def note_ambiguous_weights(plan: ModelPlan) -> None:
    for profile in plan.predictors if "weights" not in plan.roles else ():
        is_named = profile.matches_name(name_patterns.BARE_WEIGHT, name_patterns.FINAL_WEIGHT)
        if is_named and not profile.is_categorical and profile.distinct[0] >= 0:
            plan.notes.append(
                f"{profile.name!r} is taken as a measurement. If it is a survey weight, move it "
                "from the formula to `weights`."
            )


def assign_frequency(plan: ModelPlan) -> None:
    """Find the count column of a contingency table of which the outcome is one dimension."""
    sample, profiles = plan.sample, plan.list_unassigned()
    candidates = [other for other in profiles if other.is_count and not other.is_categorical]
    named = [other for other in candidates if _has_frequency_name(plan, other)]
    for profile in sorted(
        candidates, key=lambda other: (other not in named, -other.distinct_count)
    ):
        if profile.distinct_count < 3 and profile not in named:
            continue
        if profile in named:
            min_density = MIN_NAMED_DENSITY
        elif plan.family.has_levels and _has_plural_name(profile):
            min_density = MIN_UNNAMED_DENSITY
        else:
            continue
        # A share or a total that is computed from the count is no dimension of the table.
        companions = [
            other
            for other in profiles
            if other is not profile
            and other.column.kind == "number"
            and other.distinct_count > max(len(other.values) / 2, 2)
        ]
        dimensions = [
            other
            for other in profiles
            if other not in (profile, *companions) and not other.is_constant_within(sample.outcome)
        ]
        if any(not _is_proportional(other, profile) for other in companions) or not dimensions:
            continue
        if _is_contingency_table(sample, dimensions, profile, min_density):
            reason = "whole numbers, on rows that are distinct combinations of the other columns"
            plan.roles["frequency"] = Role(profile.name, reason)
            plan.excluded |= {
                other.name: ExclusionReason.PROPORTIONAL_TO_FREQUENCY(name=profile.name)
                for other in companions
            }
            return


def _has_frequency_name(plan: ModelPlan, profile: ColumnProfile) -> bool:
    is_weight = plan.family.has_levels and profile.matches_name(name_patterns.BARE_WEIGHT)
    return is_weight or profile.matches_name(name_patterns.FREQUENCY)


def _has_plural_name(profile: ColumnProfile) -> bool:
    is_plural = profile.name.casefold().endswith(("s", "people"))
    return is_plural and not profile.matches_name(name_patterns.AMOUNT)


def _is_proportional(first: ColumnProfile, second: ColumnProfile) -> bool:
    if not (first.present.all() and second.present.all() and second.distinct_count > 1):
        return False
    return bool(np.corrcoef(first.values, second.values)[0, 1] > 0.999)


def _is_contingency_table(
    sample: TableSample, dimensions: list[ColumnProfile], count: ColumnProfile, min_density: float
) -> bool:
    if not is_row_key([*dimensions, sample.outcome]):
        return False
    dimensions = [sample.load_full(profile) for profile in dimensions]
    outcome, count = sample.load_full(sample.outcome), sample.load_full(count)
    row_count = len(outcome.values)
    if not count.is_count or count.distinct[-1] < 2 or count.distinct_count < 2:
        return False
    # A dimension that another determines adds no combinations.
    independent: list[ColumnProfile] = []
    for dimension in sorted(dimensions, key=lambda profile: -profile.distinct_count):
        if dimension.distinct_count and not any(map(dimension.is_constant_within, independent)):
            independent.append(dimension)
    cell_count = prod(profile.distinct_count for profile in [*independent, outcome])
    # Every group has a row for most values of the outcome, unlike replicates of a measurement.
    rows_per_group = row_count / count_combinations(dimensions)
    return (
        row_count >= min_density * cell_count
        and rows_per_group >= max(1.3, outcome.distinct_count / 3)
        and outcome.distinct_count <= row_count / 2
        and is_row_key([*dimensions, outcome])
    )
