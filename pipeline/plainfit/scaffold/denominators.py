"""Assign `trials` or `exposure`: the column that a count is a share of, or a rate per."""

import numpy as np

from plainfit.scaffold import name_patterns
from plainfit.scaffold.derivations import quote_identifier
from plainfit.scaffold.outcome import FamilyChoice
from plainfit.scaffold.plan import ModelPlan, Role
from plainfit.scaffold.profiles import ColumnProfile, TableSample

MIN_PRESENT_SHARE = 0.9
ELASTICITY_RANGE = (0.7, 1.3)
MIN_ELASTICITY_Z = 4
NAMED_EXPOSURE = "the amount at risk in each row, by its name"
UPPER_BOUND = "by its name, and the outcome never exceeds it"


def assign_denominator(plan: ModelPlan, derived_trials: str | None) -> None:
    sample = plan.sample
    outcome = sample.load_full(sample.outcome)
    if plan.family.name in ("gamma", "tweedie", "fractional"):
        if plan.family.name == "tweedie":
            _assign_amount_exposure(plan)
        return
    if plan.family.has_levels or not outcome.is_count or "frequency" in plan.roles:
        return
    is_named_count = outcome.matches_name(name_patterns.EVENT_COUNT)
    if outcome.matches_name(name_patterns.AMOUNT) and not is_named_count and not derived_trials:
        return
    candidates = [
        other
        for other in plan.list_unassigned()
        if other.column.kind == "number"
        and not other.is_categorical
        and other.present.mean() >= MIN_PRESENT_SHARE
    ]
    # The nearest upper bound is the likeliest denominator: clicks of visits, not of impressions.
    candidates.sort(key=lambda other: (other.name != derived_trials, other.present_values.mean()))
    for profile in candidates:
        if profile.name == derived_trials:
            _set_trials(plan, profile, "the events plus the non-events")
            return
        if profile.matches_name(name_patterns.TRIALS) and _is_upper_bound(sample, profile):
            _set_trials(plan, profile, UPPER_BOUND)
            return
    for profile in candidates:
        if _is_named_exposure(sample, profile):
            _set_exposure(plan, profile, NAMED_EXPOSURE)
            return
    for profile in candidates if is_named_count else ():
        if profile.matches_name(name_patterns.POSSIBLE_TRIALS) and _is_upper_bound(sample, profile):
            _set_trials(plan, profile, UPPER_BOUND)
            return
    if is_named_count or plan.family.name == "poisson":
        scores = {
            other: _score_proportionality(sample, other)
            for other in candidates
            if other.matches_name(name_patterns.POSSIBLE_EXPOSURE)
            and _is_denominator(sample, other)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best and scores[best] >= MIN_ELASTICITY_Z:
            _set_exposure(plan, best, "by its name, and the count is roughly proportional to it")


def _assign_amount_exposure(plan: ModelPlan) -> None:
    for profile in plan.list_unassigned():
        is_numeric = profile.column.kind == "number" and not profile.is_categorical
        if (
            is_numeric
            and profile.present.mean() >= MIN_PRESENT_SHARE
            and _is_named_exposure(plan.sample, profile)
        ):
            _set_exposure(plan, profile, NAMED_EXPOSURE)
            return


def _is_named_exposure(sample: TableSample, profile: ColumnProfile) -> bool:
    is_named = profile.matches_name(name_patterns.EXPOSURE) and profile.distinct_count > 2
    return is_named and _is_denominator(sample, profile)


def _set_trials(plan: ModelPlan, profile: ColumnProfile, reason: str) -> None:
    plan.family = FamilyChoice("logistic", "the outcome counts events out of `trials`")
    plan.roles["trials"] = Role(profile.name, reason)


def _set_exposure(plan: ModelPlan, profile: ColumnProfile, reason: str) -> None:
    if plan.family.name != "tweedie":
        reason_for_family = "the outcome is a count, modelled per unit of `exposure`"
        plan.family = FamilyChoice("poisson", reason_for_family)
    plan.roles["exposure"] = Role(profile.name, reason)
    if plan.sample.load_full(profile).distinct[0] == 0:
        plan.filter = f"{quote_identifier(profile.name)} > 0"


def _is_denominator(sample: TableSample, profile: ColumnProfile) -> bool:
    """Whether `profile` is positive, or zero only in rows without events."""
    full, events = sample.load_full(profile), sample.load_full(sample.outcome).values
    return bool(full.distinct[0] >= 0 and not events[full.values == 0].any())


def _is_upper_bound(sample: TableSample, profile: ColumnProfile) -> bool:
    full, events = sample.load_full(profile), sample.load_full(sample.outcome).values
    return bool(full.is_count and not (events > full.values).any() and (events < full.values).any())


def _score_proportionality(sample: TableSample, profile: ColumnProfile) -> float:
    """Return the quasi-Poisson z of log(`profile`), or 0 if its slope is far from 1."""
    rows = profile.values > 0
    counts, weights = sample.outcome.values[rows], sample.expansion[rows]
    logs = np.log(profile.values[rows])
    if len(np.unique(logs)) < 3 or not counts.any():
        return 0
    logs -= np.average(logs, weights=weights * counts)

    def compute_means(slope: float) -> np.ndarray:
        relative = np.exp(slope * logs)
        return relative * (weights @ counts) / (weights @ relative)

    # The score decreases with the slope, so its signs tell whether the root is in the range.
    low, high = (weights * compute_means(slope) @ logs for slope in ELASTICITY_RANGE)
    if not low < 0 < high:
        return 0
    means = compute_means(1)
    dispersion = max(float(np.mean((counts - means) ** 2 / means)), 1)
    return float(np.sqrt(means @ logs**2 / dispersion))
