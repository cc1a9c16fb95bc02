"""Choose the predictors: all usable columns if they fit, and otherwise the strongest."""

from plainfit.core.messages import CodedMessage
from plainfit.scaffold import exclusions, leakage, name_patterns
from plainfit.scaffold.capacity import (
    MAX_PREDICTORS,
    MAX_TERMS,
    find_complete_rows,
    is_within_capacity,
)
from plainfit.scaffold.derived_columns import find_products, find_transforms
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile
from plainfit.scaffold.regression import build_columns, compute_tolerances
from plainfit.scaffold.screening import OutcomeScorer, has_enough_complete_rows, screen_predictors
from plainfit.scaffold.unit_id import MAX_COMPARED_GROUPS

REDUNDANT_TOLERANCE = 0.01
ALIASED_TOLERANCE = 1e-7
# If no predictor remains, a column excluded for one of these reasons is used. Least severe first.
TOLERABLE_REASONS = (
    ExclusionReason.SCREENED_OUT,
    ExclusionReason.INCOMPLETE,
    ExclusionReason.SEPARATION,
    ExclusionReason.MOSTLY_EMPTY,
    ExclusionReason.OUTCOME_COPY,
    ExclusionReason.NESTED_WITH_OUTCOME,
    ExclusionReason.TOO_MANY_LEVELS,
    ExclusionReason.ROW_NUMBERS,
)
MAX_FALLBACK_TERMS = 300


def select_predictors(plan: ModelPlan) -> None:
    """Set `plan.predictors`, strongest first, and give every other column a reason."""
    if candidates := _list_candidates(plan):
        scorer = OutcomeScorer(plan)
        candidates = scorer.sort_by_strength(candidates)
        reasons = _prune_candidates(plan, candidates)
        if reasons is None:
            selected = screen_predictors(plan, scorer, candidates)
            reasons = {
                profile.name: ExclusionReason.SCREENED_OUT()
                for profile in candidates
                if profile not in selected
            }
        plan.predictors = [profile for profile in candidates if profile.name not in reasons]
        plan.excluded |= reasons
        plan.screened = [
            name for name, reason in reasons.items() if reason.code is not ExclusionReason.REDUNDANT
        ]
    if not plan.predictors and not plan.time_terms:
        _select_fallback_predictor(plan)


def assign_controls(plan: ModelPlan) -> None:
    nuisance = [profile.name for profile in plan.predictors if _is_nuisance(profile)]
    if len(nuisance) < len(plan.predictors):
        plan.controls = nuisance


def _is_nuisance(profile: ColumnProfile) -> bool:
    """Whether the levels are too many to narrate, and are ids that mean nothing to a reader."""
    is_id = profile.is_coded or profile.matches_name(name_patterns.IDENTIFIER, name_patterns.UNIT)
    is_cycle = profile.matches_name(*name_patterns.CYCLE_LENGTHS)
    return profile.term_count >= MAX_COMPARED_GROUPS and is_id and not is_cycle


def _list_candidates(plan: ModelPlan) -> list[ColumnProfile]:
    profiles, time = plan.list_unassigned(), plan.get_role("time")
    if time and time.column.kind == "number" and time not in plan.time_terms:
        profiles.append(time)
    for profile in profiles:
        reason = exclusions.explain_unusable(plan.sample, profile)
        if reason := reason or leakage.explain_leakage(plan, profile):
            plan.excluded[profile.name] = reason
    for find_derived in (find_transforms, find_products):
        plan.excluded |= find_derived(
            [other for other in profiles if other.name not in plan.excluded]
        )
    candidates = [other for other in profiles if other.name not in plan.excluded]
    components = leakage.find_components(plan, candidates)
    if len(components) == len(candidates):
        return candidates
    reason = ExclusionReason.OUTCOME_COMPONENT()
    plan.excluded |= {other.name: reason for other in components}
    return [other for other in candidates if other not in components]


def _prune_candidates(
    plan: ModelPlan, candidates: list[ColumnProfile]
) -> dict[str, CodedMessage] | None:
    """Return the reason to drop other incomplete or redundant column; None if too many remain."""
    if len(candidates) > 2 * MAX_PREDICTORS:
        return None
    kept, reasons = list[ColumnProfile](), {}
    for profile in candidates:
        if has_enough_complete_rows(plan, [*kept, profile]):
            kept.append(profile)
        else:
            reasons[profile.name] = ExclusionReason.INCOMPLETE()
    # With nearly as many terms as rows, any column is determined by the others.
    row_count = find_complete_rows(plan, kept).sum()
    term_count = sum(other.term_count for other in kept)
    if term_count > 2 * MAX_TERMS or (
        2 * term_count > row_count and not _is_empty_or_within_capacity(plan, kept)
    ):
        return None
    while len(kept) > 1 and (redundancy := _find_redundancy(plan, kept)):
        profile, reasons[profile.name] = redundancy
        kept.remove(profile)
    return reasons if _is_empty_or_within_capacity(plan, kept) else None


def _is_empty_or_within_capacity(plan: ModelPlan, predictors: list[ColumnProfile]) -> bool:
    return not predictors or is_within_capacity(plan, predictors)


def _find_redundancy(
    plan: ModelPlan, predictors: list[ColumnProfile]
) -> tuple[ColumnProfile, CodedMessage] | None:
    """Return the most redundant of `predictors` and the reason, but never the first."""
    rows = find_complete_rows(plan, predictors)
    tolerances = compute_tolerances([build_columns(other, rows) for other in predictors])
    weakest_first = list(zip(predictors, tolerances, strict=True))[:0:-1]
    lowest = min(high for _, (_, high) in weakest_first)
    for profile, (_, high) in weakest_first:
        if high < REDUNDANT_TOLERANCE and high <= 1.1 * lowest:
            return profile, ExclusionReason.REDUNDANT()
    for profile, (low, _) in weakest_first:
        if low < ALIASED_TOLERANCE:
            return profile, ExclusionReason.PARTLY_ALIASED()
    return None


def _select_fallback_predictor(plan: ModelPlan) -> None:
    outcome = plan.sample.outcome
    equation_count = outcome.distinct_count - 1 if plan.family.name == "multinomial" else 1
    for tolerated in TOLERABLE_REASONS:
        for name in [name for name, reason in plan.excluded.items() if reason.code is tolerated]:
            profile = plan.sample.others[name]
            parameter_count = (profile.term_count + 1) * equation_count
            max_count = min(len(profile.present_values), MAX_FALLBACK_TERMS)
            if profile.distinct_count > 1 and parameter_count < max_count:
                plan.predictors = [profile]
                reason = plan.excluded.pop(name)
                plan.screened = [other for other in plan.screened if other != name]
                plan.notes.append(
                    f"{name!r} is kept for lack of a better column, despite: {reason}."
                )
                return
