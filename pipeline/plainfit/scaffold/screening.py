"""Score columns against the outcome, and choose among them when they do not all fit."""

import numpy as np

from plainfit.scaffold.capacity import (
    find_complete_rows,
    get_case_counts,
    get_ordinal_ranks,
    is_within_capacity,
)
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile
from plainfit.scaffold.regression import (
    build_columns,
    build_design,
    build_dummies,
    compute_ranks,
    compute_tolerances,
    solve_least_squares,
)

MAX_POOL_TERMS = 600
# Beyond this many, a column must lower the BIC.
UNCONDITIONAL_PREDICTORS = 10
MIN_TOLERANCE = 0.1
MIN_LEVEL_TOLERANCE = 0.01


class OutcomeScorer:
    """Least squares of the outcome's ranks, rate or indicators, adjusted for the time terms."""

    def __init__(self, plan: ModelPlan) -> None:
        self.rows = find_complete_rows(plan, [])
        weights = (get_case_counts(plan) / plan.sample.expansion)[self.rows]
        self.case_count = float(weights.sum())
        if multiplier := plan.get_role("exposure") or plan.get_role("weights"):
            weights = weights * multiplier.values[self.rows]
        self.root_weights = np.sqrt(weights / weights.sum())[:, None]
        self.response = self._apply_weights(self._build_response(plan))
        if plan.time_terms:
            design = self._apply_weights(build_design(plan.time_terms, self.rows))
            self.response -= design @ solve_least_squares(self.response, design)

    def _build_response(self, plan: ModelPlan) -> np.ndarray:
        outcome = plan.sample.outcome
        if plan.family.order:
            return compute_ranks(get_ordinal_ranks(plan)[self.rows])
        if plan.family.has_levels:
            return build_dummies(outcome.codes[self.rows])
        values = outcome.values[self.rows]
        denominator = plan.get_role("trials") or plan.get_role("exposure")
        return compute_ranks(values / denominator.values[self.rows] if denominator else values)

    def _apply_weights(self, columns: np.ndarray) -> np.ndarray:
        weighted = (columns - self.root_weights.T**2 @ columns) * self.root_weights
        return weighted / np.maximum(np.linalg.norm(weighted, axis=0), 1e-300)

    def build_block(self, profile: ColumnProfile) -> np.ndarray:
        return self._apply_weights(build_columns(profile, self.rows))

    def compute_score(self, gram: np.ndarray, cross: np.ndarray, residual: np.ndarray) -> float:
        """Return the decrease in BIC from adding a block of columns.

        `gram` is the block's cross product with itself, `cross` that with the response, and
        `residual` the response's sums of squares, each after the columns already selected.
        """
        explained = (cross * np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), cross)).sum(axis=0)
        unexplained = np.clip(1 - explained / np.maximum(residual, 1e-12), 1e-12, 1)
        penalty = cross.size * np.log(self.case_count)
        return float(-self.case_count * np.log(unexplained).sum() - penalty)

    def sort_by_strength(self, profiles: list[ColumnProfile]) -> list[ColumnProfile]:
        residual = (self.response**2).sum(axis=0)

        def compute_marginal_score(profile: ColumnProfile) -> float:
            block = self.build_block(profile)
            return round(self.compute_score(block.T @ block, block.T @ self.response, residual), 3)

        return sorted(profiles, key=compute_marginal_score, reverse=True)


def screen_predictors(
    plan: ModelPlan, scorer: OutcomeScorer, candidates: list[ColumnProfile]
) -> list[ColumnProfile]:
    """Select forward from `candidates`, which are sorted by strength, up to the capacity."""
    term_counts = np.cumsum([member.term_count for member in candidates])
    pool = candidates[: np.searchsorted(term_counts, MAX_POOL_TERMS, "right")]
    blocks = [scorer.build_block(member) for member in pool]
    ends = np.cumsum([block.shape[1] for block in blocks])
    slices = {
        member: slice(end - block.shape[1], end)
        for member, block, end in zip(pool, blocks, ends, strict=True)
    }
    design = np.hstack([*blocks, scorer.response])
    gram, response = design.T @ design, slice(ends[-1], None)
    remaining, selected = list(pool), list[ColumnProfile]()

    def score_candidate(profile: ColumnProfile) -> float:
        indices = slices[profile]
        return scorer.compute_score(
            gram[indices, indices], gram[indices, response], gram.diagonal()[response]
        )

    while remaining:
        remaining.sort(key=score_candidate, reverse=True)
        while remaining and not _is_admissible(plan, [*selected, remaining[0]]):
            remaining.pop(0)
        if remaining:
            score = score_candidate(remaining[0])
            if len(selected) >= UNCONDITIONAL_PREDICTORS and score <= 0:
                break
            selected.append(remaining.pop(0))
            # Adjusting for a column that may be noise would select further noise that fits its
            # residuals, and make p-values too small even after Holm's correction.
            if score > 2 * np.log(len(candidates)):
                indices = slices[selected[-1]]
                gram -= gram[:, indices] @ np.linalg.lstsq(gram[indices, indices], gram[indices])[0]
    return selected


def has_enough_complete_rows(plan: ModelPlan, predictors: list[ColumnProfile]) -> bool:
    """Whether half the rows are complete, and the outcome and every predictor vary in them."""
    rows, cases = find_complete_rows(plan, predictors), plan.sample.expansion
    if cases[rows].sum() < cases[find_complete_rows(plan, [])].sum() / 2 or not rows.any():
        return False
    return all(np.ptp(profile.codes[rows]) for profile in [plan.sample.outcome, *predictors])


def _is_admissible(plan: ModelPlan, predictors: list[ColumnProfile]) -> bool:
    if not is_within_capacity(plan, predictors, is_screening=len(predictors) > 1):
        return False
    if not has_enough_complete_rows(plan, predictors):
        return False
    rows = find_complete_rows(plan, predictors)
    tolerances = compute_tolerances([build_columns(profile, rows) for profile in predictors])
    return all(low >= MIN_LEVEL_TOLERANCE and high >= MIN_TOLERANCE for low, high in tolerances)
