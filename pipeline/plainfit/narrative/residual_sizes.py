"""The residual sizes in a `heteroskedastic` check, for its text and its chart."""

from math import expm1

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.models import Check

# Minimum ratio between the residual sizes of the outer prediction terciles to report a trend.
MIN_RESIDUAL_RATIO = 1.25


def format_residual_sizes(labels: ModelLabels, check: Check) -> tuple[str, str]:
    """Format the typical residual in the lowest and highest terciles of the predictions."""
    variant = labels.model.get_variant(labels.model.headline)
    is_log_outcome = (
        variant and variant.variable_effects and variant.variable_effects[0].scale == "percent"
    )
    if variant and "lambda" in variant.fit:
        low, high = (
            f"{numbers.format_significant(size)} (transformed)"
            for size in (check.figures["low_miss"], check.figures["high_miss"])
        )
        return low, high
    low, high = (
        numbers.format_share(expm1(min(residual_size, 9)))
        if is_log_outcome
        else label_text.format_amount(labels.outcome, residual_size, is_difference=True)
        for residual_size in (check.figures["low_miss"], check.figures["high_miss"])
    )
    return low, high


def compute_residual_trend(check: Check) -> int:
    """Return 1 if residuals increase with the prediction, -1 if they decrease, else 0."""
    low, high = check.figures["low_miss"], check.figures["high_miss"]
    return (high > MIN_RESIDUAL_RATIO * low) - (low > MIN_RESIDUAL_RATIO * high)
