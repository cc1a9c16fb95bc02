"""Recognize an amount or a share. Both the name and the values must support the choice."""

import numpy as np

from plainfit.scaffold import name_patterns
from plainfit.scaffold.naming import infer_label_and_unit
from plainfit.scaffold.profiles import ColumnProfile

MIN_NONZERO_ROWS = 100
MIN_DISTINCT_VALUES = 30
MIN_ZERO_SHARE = 0.2
MIN_TWEEDIE_SKEWNESS, MIN_GAMMA_SKEWNESS = 1.0, 2.0  # of the nonzero values
# A share needs this fraction of its values within BOUND_MARGIN of a bound.
MIN_BOUND_SHARE, BOUND_MARGIN = 0.1, 0.02


def find_bounded_family(outcome: ColumnProfile) -> tuple[str, str] | None:
    """Return the family's name and the reason, or None if a linear model is adequate."""
    values = outcome.present_values
    nonzero = values[values > 0]
    if values.min() < 0 or len(nonzero) < MIN_NONZERO_ROWS:
        return None
    if outcome.distinct_count < MIN_DISTINCT_VALUES:
        return None
    if _is_share(outcome):
        return "fractional", "the outcome is a share, with many values at or near a bound"
    if not outcome.matches_name(name_patterns.COST):
        return None
    if outcome.is_count and outcome.matches_name(name_patterns.COUNT_PREFIX):
        return None
    skewness = (((nonzero - nonzero.mean()) / nonzero.std()) ** 3).mean()
    if len(nonzero) <= (1 - MIN_ZERO_SHARE) * len(values) and skewness > MIN_TWEEDIE_SKEWNESS:
        return "tweedie", "the outcome is a skewed amount, with many zeros"
    if len(nonzero) == len(values) and skewness > MIN_GAMMA_SKEWNESS:
        return "gamma", "the outcome is a positive, strongly skewed amount"
    return None


def _is_share(outcome: ColumnProfile) -> bool:
    is_percent = infer_label_and_unit(outcome.column)[1] == "%"
    if not (is_percent or outcome.matches_name(name_patterns.SHARE)):
        return False
    shares = outcome.present_values / (100 if is_percent else 1)
    is_near_bound = np.minimum(shares, 1 - shares) <= BOUND_MARGIN
    return bool(0.5 < shares.max() <= 1 and is_near_bound.mean() >= MIN_BOUND_SHARE)
