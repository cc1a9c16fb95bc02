"""Reasons why a column cannot be a predictor, whatever the outcome."""

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.scaffold import name_patterns
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.profiles import ColumnProfile, TableSample

# A category may have the first number of levels with the second number of rows per level.
LEVEL_LIMITS = ((2, 0), (12, 2), (30, 5), (80, 30))
MIN_SERIAL_ROWS = 30


def explain_no_information(sample: TableSample, profile: ColumnProfile) -> CodedMessage | None:
    """Return the reason if `profile` is empty or identifies rows."""
    if not profile.distinct_count:
        return ExclusionReason.MOSTLY_EMPTY()
    if profile.distinct_count <= 2 or not profile.is_unique or not profile.is_whole:
        return None
    if profile.matches_name(name_patterns.AMOUNT, name_patterns.YEAR, name_patterns.PERIOD):
        return None
    full = sample.load_full(profile)
    if not full.is_unique:
        return None
    is_long = full.distinct_count >= MIN_SERIAL_ROWS
    if np.ptp(full.distinct) == full.distinct_count - 1 and (is_long or full.distinct[0] in (0, 1)):
        return ExclusionReason.ROW_NUMBERS()
    is_serial = is_long and profile.matches_name(name_patterns.SERIAL_NUMBER)
    is_serial = is_serial and not profile.matches_name(name_patterns.FREQUENCY)
    if is_serial or profile.matches_name(name_patterns.IDENTIFIER):
        return ExclusionReason.UNIQUE_ID()
    return None


def explain_unusable(sample: TableSample, profile: ColumnProfile) -> CodedMessage | None:
    """Return the reason if `profile`, which has no role in the config, cannot be a predictor."""
    if "`" in profile.name:
        return ExclusionReason.BACKTICK_IN_NAME()
    if profile.distinct_count < 2:
        is_constant = sample.load_full(profile).distinct_count < 2
        return ExclusionReason.CONSTANT() if is_constant else ExclusionReason.NEARLY_CONSTANT()
    if profile.column.kind == "date":
        return ExclusionReason.OTHER_DATES()
    if profile.matches_name(name_patterns.SAMPLING_UNIT):
        return ExclusionReason.SURVEY_DESIGN()
    if profile.is_categorical and is_category_too_large(sample, profile):
        if profile.is_coded:
            return ExclusionReason.TOO_MANY_CODES()
        full = sample.load_full(profile)
        if full.distinct_count > 0.9 * len(full.present_values):
            return ExclusionReason.FREE_TEXT()
        return ExclusionReason.TOO_MANY_LEVELS()
    if np.average(profile.present, weights=sample.expansion) < 0.5:
        return ExclusionReason.MOSTLY_EMPTY()
    return None


def is_category_too_large(sample: TableSample, profile: ColumnProfile) -> bool:
    if profile.distinct_count > LEVEL_LIMITS[-1][0]:
        return True
    is_text = profile.column.kind == "text"
    level_count = profile.distinct_count
    if not sample.is_complete:
        level_count = (
            len(profile.column.levels) if is_text else sample.load_full(profile).distinct_count
        )
    row_count = sample.expansion[profile.present].sum()
    return not any(
        level_count <= max_levels and row_count >= min_rows * level_count
        for max_levels, min_rows in LEVEL_LIMITS
    )
