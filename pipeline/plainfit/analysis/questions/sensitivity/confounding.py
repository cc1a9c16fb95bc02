"""Omitted-variable bounds (Cinelli and Hazlett, 2020) for any contrast of a fit.

A contrast is one coefficient after a change of basis, so the formulas are exact for least squares.
For other families they apply to the last weighted least-squares step. Its weights can hide the
correlation between predictors, so that share is at least the one without them.
"""

from collections.abc import Sequence
from math import inf, sqrt
from typing import Literal

import numpy as np

from plainfit.analysis.questions.sensitivity.targets import Omission, Target
from plainfit.analysis.robustness_value import compute_robustness_value
from plainfit.design.design_matrix import list_interacting_variables
from plainfit.estimators.fitted_model import FittedModel
from plainfit.results.questions.sensitivity import Benchmark

MAX_MULTIPLE = 1_000
BISECTION_STEPS = 16


def assess_confounding(
    fit: FittedModel, targets: Sequence[Target], omissions: Sequence[Omission]
) -> list[tuple[float, Benchmark | None]]:
    """Return each target's robustness value and benchmark."""
    # The residual sum of squares of the last step. For a count it is Pearson's χ².
    rss = fit.df_residual * fit.statistics.get("dispersion", fit.dispersion)
    vectors = np.array([target.vector for target in targets])
    whitened = vectors @ fit.covariance_factor
    variances = (whitened**2).sum(axis=1)
    outcome_shares, predictor_shares = [], []
    for omission in omissions:
        explained = float(omission.shift @ omission.shift)
        outcome_shares.append(explained / (explained + rss))
        predictor_shares.append((((omission.basis @ whitened.T) ** 2).sum(0) / variances).tolist())
    if not fit.capabilities.has_closed_form and fit.design.formula.intercept:
        unweighted = _compute_design_shares(fit, targets, omissions)
        predictor_shares = np.maximum(predictor_shares, unweighted).tolist()
    assessments = []
    for index, target in enumerate(targets):
        cohen_f = abs(target.value) / sqrt(variances[index] * rss)
        # A variable that interacts with the target is part of its contrast, so is no benchmark.
        partners = list_interacting_variables(fit.design, target.effect.variable)
        candidates = [
            (omission.variable, outcome_shares[i], min(predictor_shares[i][index], 1.0))
            for i, omission in enumerate(omissions)
            if target.can_omit(omission.variable) and omission.variable not in partners
        ]
        assessments.append(
            (compute_robustness_value(cohen_f), _select_benchmark(target, cohen_f, candidates))
        )
    return assessments


def _compute_design_shares(
    fit: FittedModel, targets: Sequence[Target], omissions: Sequence[Omission]
) -> list[np.ndarray]:
    """Return each omission's partial R² with each target's regressor, under the case weights."""
    columns = [index for index in range(1, fit.column_count) if index not in fit.aliases]
    regression = fit.cross_products.regress_on_columns(columns)
    factor = np.zeros((fit.column_count, regression.rank))
    factor[[0, *columns]] = regression.covariance_factor
    whitened = np.array([target.column_change for target in targets]) @ factor
    whitened /= np.linalg.norm(whitened, axis=1, keepdims=True).clip(1e-300)
    bases = (
        np.linalg.qr(factor[[i for i in each.indices if i < fit.column_count]].T)[0]
        for each in omissions
    )
    return [((whitened @ basis) ** 2).sum(axis=1) for basis in bases]


def compute_bias_bound(outcome_share: float, predictor_share: float, multiple: float) -> float:
    """Return the largest bias, in units of Cohen's f, of a confounder with `multiple` × the shares.

    The shares are a benchmark's partial R². The bound is infinite where the confounder would
    explain all that remains of the predictor.
    """
    if predictor_share * (1 + multiple) >= 1:
        return inf
    predictor_r_squared = multiple * predictor_share / (1 - predictor_share)
    collider = predictor_share**2 / ((1 - multiple * predictor_share) * (1 - predictor_share))
    inflation = multiple * (1 + sqrt(collider)) ** 2 / (1 - multiple * collider)
    outcome_r_squared = min(inflation * outcome_share / max(1 - outcome_share, 1e-300), 1)
    return sqrt(outcome_r_squared * predictor_r_squared / (1 - predictor_r_squared))


def _select_benchmark(
    target: Target, cohen_f: float, candidates: list[tuple[str, float, float]]
) -> Benchmark | None:
    if not candidates:
        return None
    bias, outcome_share, predictor_share, name = max(
        (compute_bias_bound(outcome, predictor, 1), outcome, predictor, name)
        for name, outcome, predictor in candidates
    )
    interval = target.contrast.difference
    margin = min(abs(interval.low), abs(interval.high)) / abs(interval.estimate)
    verdict: Literal["holds", "uncertain", "erased"] = (
        "erased" if bias >= cohen_f else "uncertain" if bias >= margin * cohen_f else "holds"
    )
    return Benchmark(
        variable=name,
        outcome_r_squared=outcome_share,
        predictor_r_squared=predictor_share,
        multiple=_solve_multiple(outcome_share, predictor_share, cohen_f),
        verdict=verdict,
    )


def _solve_multiple(outcome_share: float, predictor_share: float, cohen_f: float) -> float | None:
    """Return the multiple whose bound is `cohen_f`, or None if it exceeds `MAX_MULTIPLE`."""
    low, high = 1 / MAX_MULTIPLE, float(MAX_MULTIPLE)
    if compute_bias_bound(outcome_share, predictor_share, high) < cohen_f:
        return None
    for _ in range(BISECTION_STEPS):
        middle = sqrt(low * high)
        is_below = compute_bias_bound(outcome_share, predictor_share, middle) < cohen_f
        low, high = (middle, high) if is_below else (low, middle)
    return high
