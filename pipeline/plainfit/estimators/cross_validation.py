"""Cross-validation on the subsample, by held-out groups or by forward chaining in time.

Each refit is exact for least squares, and one Newton step for the other families.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from plainfit.design.grouping import Grouping, group_by_interval
from plainfit.design.transforms.box_cox import attach_residuals, build_mean_link
from plainfit.estimators.fitted_model import EvaluatedBlock, FittedModel
from plainfit.estimators.group_sums import split_indices, sum_by_group
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.estimators.paired_errors import PairedPredictionErrors

MAX_GROUP_FOLDS = 20
TIME_FOLDS = 10
RANDOM_FOLDS, RANDOM_SEED = 10, 0
# A direction that the training rows do not determine is shrunk to the average prediction.
RIDGE_PENALTY = 1e-8


@dataclass(frozen=True)
class Folds:
    """`training[f, g]` is True if fold g is in the training set for fold f."""

    kind: Literal["rows", "groups", "forward"]
    codes: np.ndarray
    training: np.ndarray

    @property
    def is_tested(self) -> np.ndarray:
        return self.training.sum(axis=1)[self.codes] > 0


def split_by_group(fit: FittedModel, grouping: Grouping) -> Folds | None:
    """Return None if the groups are predictors, since an unseen group cannot be predicted."""
    if fit.has_fixed_effects or grouping.column in fit.frame.predictors:
        return None
    groups = np.unique(grouping.encode_groups(fit.frame.subsample), return_inverse=True)[1]
    count = min(int(groups.max()) + 1, MAX_GROUP_FOLDS)
    return Folds("groups", groups % count, ~np.eye(count, dtype=bool)) if count > 1 else None


def split_by_time(fit: FittedModel, column: str) -> Folds:
    """Return folds that predict each interval in the later half from all earlier intervals."""
    intervals = group_by_interval(fit.frame, column, TIME_FOLDS)
    training = np.tri(intervals.group_count, k=-1, dtype=bool)
    training[: intervals.group_count // 2] = False
    return Folds("forward", intervals.encode_groups(fit.frame.subsample), training)


def split_at_random(rows: EvaluatedBlock) -> Folds:
    """Return seeded folds of `rows`, which do not depend on the order of the source's rows."""
    values = [rows.block[name] for name in sorted(rows.fit.frame.predictors)]
    ranks = np.lexsort([rows.weights, *values, rows.y]).argsort()
    count = min(RANDOM_FOLDS, len(ranks))
    codes = np.random.default_rng(RANDOM_SEED).permutation(len(ranks))[ranks] % count
    return Folds("rows", codes, ~np.eye(count, dtype=bool))


def predict_held_out(rows: EvaluatedBlock, folds: Folds) -> np.ndarray:
    """Return the out-of-fold linear predictors of `rows`, which must be the subsample."""
    fit, fold_count = rows.fit, len(folds.training)
    information = rows.compute_group_information(folds.codes, fold_count)
    scores = sum_by_group(rows.compute_whitened_scores(), folds.codes, fold_count).T
    penalty = np.full(fit.estimated_count, RIDGE_PENALTY * len(rows.y) / fit.frame.case_count)
    shrinkage = penalty * np.linalg.lstsq(fit.covariance_factor, fit.parameters, rcond=None)[0]
    shrinkage[0] = 0

    def compute_step(is_training: np.ndarray) -> np.ndarray:
        matrix = information[is_training].sum(axis=0) + np.diag(penalty)
        return np.linalg.solve(matrix, scores[is_training].sum(axis=0) - shrinkage)

    # The fit on the subsample differs from the fit on all rows by this step.
    baseline, linear_predictor = (
        compute_step(np.ones(fold_count, bool)),
        rows.conditional_linear_predictor.copy(),
    )
    regressors = rows.regressors
    for is_training, row_indices in zip(
        folds.training, split_indices(folds.codes, fold_count), strict=True
    ):
        if is_training.any():
            step = (fit.covariance_factor @ (compute_step(is_training) - baseline))[
                : fit.coefficients.size
            ]
            linear_predictor[:, row_indices] += (
                step.reshape(fit.linear_predictor_count, -1) @ regressors[:, row_indices]
            )
    return linear_predictor


def compare_dependent_fits(
    fits: dict[str, FittedModel], grouping: Grouping
) -> PairedPredictionErrors:
    """Compare shapes by held-out errors, with `grouping` as the independent unit."""
    block = next(iter(fits.values())).frame.subsample
    codes = np.unique(grouping.encode_groups(block), return_inverse=True)[1]
    losses = []
    for fit in fits.values():
        rows = fit.evaluate_block(block)
        folds = split_by_group(fit, grouping)
        linear_predictor = predict_held_out(rows, folds) if folds else rows.loo_linear_predictor
        weights, outcome = rows.working_weights, fit.design.formula.outcome
        predicted = linear_predictor[0]
        if outcome.box_cox:
            box_cox = attach_residuals(outcome.box_cox, rows.working_residuals, weights)
            predicted = build_mean_link(box_cox).compute_mean(linear_predictor)
        if outcome.log:
            predicted = np.exp(np.minimum(predicted, 300))
        if outcome.log and fit.capabilities.predicts_mean:
            predicted *= np.average(np.exp(rows.working_residuals * (weights > 0)), weights=weights)
        losses.append(fit.loss.compute_losses(block[outcome.variable] - predicted) * weights)
    means, cluster_count = np.sum(losses, axis=1) / weights.sum(), int(codes.max()) + 1
    deviations = (
        sum_by_group(losses - np.outer(means, weights), codes) * cluster_count / weights.sum()
    )
    # With few clusters the standard error is itself uncertain, so scale by the t to z ratio.
    deviations *= compute_critical_value(0.95, max(cluster_count - 1, 1)) / compute_critical_value(
        0.95, np.inf
    )
    products = deviations @ deviations.T / cluster_count + np.outer(means, means)
    degree = fit.loss.degree
    scores = dict(zip(fits, (means ** (1 / degree)).tolist(), strict=True))
    return PairedPredictionErrors(
        list(fits), means, products, max(cluster_count, 2), scores, degree
    )
