"""How many terms the rows can support."""

import numpy as np

from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile

# Rows, or events, per term: below the first, columns are screened until the second holds.
MIN_ROWS_PER_TERM, SCREENED_ROWS_PER_TERM = 5, 10
MAX_TERMS = 100
MAX_PREDICTORS, MAX_SCREENED_PREDICTORS = 40, 25
# A model this small is presumed deliberate, and is screened only below this many rows per term.
SMALL_MODEL_PREDICTORS, SMALL_MODEL_ROWS_PER_TERM = 5, 2.5
# Up to this many are kept however few the events are.
MINIMAL_MODEL_PREDICTORS = 3


def get_case_counts(plan: ModelPlan) -> np.ndarray:
    """Return the number of cases in the whole table that each sampled row represents."""
    multiplier = plan.get_role("frequency") or plan.get_role("trials")
    return plan.sample.expansion * (np.nan_to_num(multiplier.values) if multiplier else 1)


def count_observations(plan: ModelPlan, rows: np.ndarray) -> float:
    """Count the cases in the mask `rows`; for a discrete outcome, those on its rarer side."""
    cases, outcome = get_case_counts(plan)[rows], plan.sample.outcome
    if "trials" in plan.roles:
        events = (plan.sample.expansion * outcome.values)[rows].sum()
        return float(min(events, cases.sum() - events))
    if not plan.family.has_levels:
        return float(cases.sum())
    if not plan.family.order:
        return float(np.bincount(outcome.codes[rows], cases, outcome.distinct_count).min())
    # The events of an ordinal outcome are on the smaller side of its most even cut.
    cumulative = np.cumsum(np.bincount(get_ordinal_ranks(plan)[rows] + 1, cases, 2)[1:])
    return float(np.minimum(cumulative, cumulative[-1] - cumulative).max())


def get_ordinal_ranks(plan: ModelPlan) -> np.ndarray:
    """Return each row's index on the outcome's scale, or -1 for an answer that is not on it."""
    ranks = {level: rank for rank, level in enumerate(plan.family.order)}
    outcome = plan.sample.outcome
    return np.array([ranks.get(level, -1) for level in outcome.levels])[outcome.codes]


def find_complete_rows(plan: ModelPlan, predictors: list[ColumnProfile]) -> np.ndarray:
    rows = get_case_counts(plan) > 0
    if plan.family.order:
        rows &= get_ordinal_ranks(plan) >= 0
    for profile in filter(None, map(plan.get_role, ("weights", "exposure"))):
        rows &= profile.values > 0
    for profile in [*predictors, *plan.time_terms]:
        rows &= profile.present
    return rows


def is_within_capacity(
    plan: ModelPlan, predictors: list[ColumnProfile], is_screening: bool = False
) -> bool:
    rows = find_complete_rows(plan, predictors)
    term_count = sum(profile.term_count for profile in predictors)
    max_predictors = MAX_SCREENED_PREDICTORS if is_screening else MAX_PREDICTORS
    if term_count > MAX_TERMS or len(predictors) > max_predictors:
        return False
    row_count = rows.sum() - sum(profile.term_count for profile in plan.time_terms)
    if term_count + 1 >= row_count:
        return False
    if is_screening:
        return SCREENED_ROWS_PER_TERM * term_count <= count_observations(plan, rows)
    observation_count = count_observations(plan, rows)
    if len(predictors) <= MINIMAL_MODEL_PREDICTORS:
        observation_count = max(observation_count, rows.sum())
    is_small = len(predictors) <= SMALL_MODEL_PREDICTORS
    rows_per_term = SMALL_MODEL_ROWS_PER_TERM if is_small else MIN_ROWS_PER_TERM
    return rows_per_term * term_count <= observation_count
