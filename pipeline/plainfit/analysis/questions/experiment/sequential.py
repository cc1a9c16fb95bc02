"""The error rate of each look at accumulating data, such that all looks together keep a level.

The first look is an ordinary test at `first_share` of the level. Later looks use Robbins's (1970)
normal-mixture boundary with a flat prior. With t the size relative to the first look,
exp(Z²/2) / √t is a martingale under the null. Its expectation at t = 1, over the outcomes that did
not reject at ±z₁, is 2 z₁ φ(0). Ville's inequality then bounds the rate of any later rejection.
"""

from dataclasses import replace
from math import isclose, log, pi, sqrt

from scipy import special

from plainfit.results.questions.experiment import Looks

FINGERPRINT_TOLERANCE = 1e-9  # sums differ by rounding error if the rows are reordered


def record_look(looks: Looks, size: int, fingerprint: tuple[float, ...]) -> Looks:
    """Count a look, unless `fingerprint` is that of the last one."""
    is_unchanged = len(fingerprint) == len(looks.fingerprint) and all(
        isclose(current, previous, rel_tol=FINGERPRINT_TOLERANCE, abs_tol=1e-12)
        for current, previous in zip(fingerprint, looks.fingerprint, strict=True)
    )
    if is_unchanged:
        return looks
    return replace(
        looks, count=looks.count + 1, first_size=looks.first_size or size, fingerprint=fingerprint
    )


def compute_look_level(level: float, looks: Looks, size: int) -> float:
    """Return the two-sided error rate of the current look, of `size` units or cases."""
    first_level = looks.first_share * level
    if looks.count <= 1:
        return first_level
    # Rows that are replaced give new chances without growth, so each look also advances time.
    time = max(size / looks.first_size, looks.count)
    initial_value = -2 * special.ndtri(first_level / 2) / sqrt(2 * pi)
    boundary = sqrt(log(time) + 2 * log(initial_value / (level - first_level)))
    return float(2 * special.ndtr(-boundary))
