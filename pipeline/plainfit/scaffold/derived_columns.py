"""Columns that were computed from other predictors, and so cannot vary while those are fixed."""

from collections import defaultdict
from itertools import combinations, permutations

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.scaffold import name_patterns
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.profiles import ColumnProfile
from plainfit.scaffold.regression import compute_r_squared, find_transform, standardize_columns

MIN_TRANSFORM_VALUES = 5
MAX_FACTOR_CANDIDATES = 30
MIN_PRODUCT_ROWS, PRODUCT_SAMPLE_ROWS = 30, 2_000
PRODUCT_R_SQUARED = 0.995


def find_transforms(profiles: list[ColumnProfile]) -> dict[str, CodedMessage]:
    """Return the reason to drop each column that is a function of another, such as its log."""
    by_ordering = defaultdict(list)
    for profile in profiles:
        if not profile.is_categorical and profile.distinct_count >= MIN_TRANSFORM_VALUES:
            ascending = profile.codes[profile.present]
            descending = profile.distinct_count - 1 - ascending
            by_ordering[
                profile.present.tobytes(), min(ascending.tobytes(), descending.tobytes())
            ].append(profile)
    reasons: dict[str, CodedMessage] = {}
    for group in by_ordering.values():
        for source, target in permutations(
            sorted(group, key=lambda member: len(member.name))[:10], 2
        ):
            is_undecided = source.name not in reasons and target.name not in reasons
            if is_undecided and (
                name := find_transform(source.present_values, target.present_values)
            ):
                reasons[target.name] = ExclusionReason.TRANSFORM(name=name, source=source.name)
    return reasons


def find_products(profiles: list[ColumnProfile]) -> dict[str, CodedMessage]:
    """Return the reason to drop each total that is a product, such as months × monthly charge."""
    amounts = [
        profile for profile in profiles if not profile.is_categorical and profile.distinct_count > 2
    ]
    totals = [profile for profile in amounts if profile.matches_name(name_patterns.TOTAL)]
    factors = [profile for profile in amounts if profile not in totals]
    if len(factors) > MAX_FACTOR_CANDIDATES:
        return {}
    return {
        total.name: ExclusionReason.PRODUCT(first=first.name, second=second.name)
        for total in totals
        for first, second in combinations(factors, 2)
        if _is_product(total, first, second)
    }


def _is_product(total: ColumnProfile, first: ColumnProfile, second: ColumnProfile) -> bool:
    rows = np.flatnonzero(total.present & first.present & second.present)[:PRODUCT_SAMPLE_ROWS]
    if len(rows) < MIN_PRODUCT_ROWS:
        return False
    left, right = (
        profile.values[rows] / abs(profile.distinct).max() for profile in (first, second)
    )
    product_fit, *factor_fits = compute_r_squared(
        standardize_columns(np.column_stack([left * right, left, right])),
        standardize_columns(total.values[rows, None]),
    )
    return bool(product_fit > PRODUCT_R_SQUARED and 1 - max(factor_fits) > 10 * (1 - product_fit))
