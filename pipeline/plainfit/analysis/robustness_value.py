"""The robustness value of Cinelli and Hazlett (2020)."""

from math import sqrt


def compute_robustness_value(cohen_f: float) -> float:
    """Return (√(f⁴ + 4f²) - f²) / 2 for f = |t| / √df, without cancellation at large f."""
    return 2 * cohen_f / (sqrt(cohen_f * cohen_f + 4) + cohen_f)
