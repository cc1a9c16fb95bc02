"""The Box-Cox transform of the outcome, and its inverses for a quantile and for the mean."""

from dataclasses import replace

import numpy as np

from plainfit.core.terms import BoxCox
from plainfit.methods import links

MIN_BASE = 1e-300
QUADRATURE_NODES = 5


def apply_box_cox(values: np.ndarray, box_cox: BoxCox) -> np.ndarray:
    power, scale = box_cox.power, box_cox.scale
    return scale * np.expm1(power * np.log(values / scale)) / power


def invert_box_cox(values: np.ndarray, box_cox: BoxCox, order: int = 0) -> np.ndarray:
    """Return the inverse, or its derivative of `order`. It is constant beyond its bounds."""
    power, scale = box_cox.power, box_cox.scale
    min_base = (box_cox.ceiling / scale) ** power if power < 0 else MIN_BASE
    base = 1 + values * (power / scale)
    inverse = links.exp(np.log(np.maximum(base, min_base)) * (1 / power - order))
    if not order:
        return scale * inverse
    return (base > min_base) * inverse * (1 if order == 1 else (1 - power) / scale)


def attach_residuals(box_cox: BoxCox, residuals: np.ndarray, weights: np.ndarray) -> BoxCox:
    """Store the Gauss nodes and weights of the centered `residuals`, by Golub-Welsch."""
    values = residuals - np.average(residuals, weights=weights)
    powers = np.vander(values / (np.abs(values).max() or 1), QUADRATURE_NODES, increasing=True)
    polynomials = np.linalg.qr(powers * np.sqrt(weights)[:, None])[0]
    nodes, vectors = np.linalg.eigh(polynomials.T * values @ polynomials)
    pairs = zip(nodes.tolist(), (vectors[0] ** 2).tolist(), strict=True)
    return replace(box_cox, residuals=tuple(pairs))


def build_mean_link(box_cox: BoxCox) -> links.SingleIndex:
    """Return Duan's smearing estimator: the inverse, averaged over the residuals."""

    def average_inverse(order: int) -> links.ElementwiseFunction:
        return lambda values: sum(
            (w * invert_box_cox(values + node, box_cox, order) for node, w in box_cox.residuals),
            start=0 * values,
        )

    return links.SingleIndex(*map(average_inverse, range(3)))


def get_standard_units(box_cox: BoxCox) -> tuple[float, float]:
    """Return (center, scale) such that (`apply_box_cox`(y) - center) / scale is (y^λ - 1)/λ."""
    return float(apply_box_cox(np.array(1.0), box_cox)), box_cox.scale ** (1 - box_cox.power)
