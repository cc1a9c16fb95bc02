"""Out-of-sample accuracy of a fit and of a naive baseline."""

from dataclasses import replace

import numpy as np

from plainfit.design.model_frame import OFFSET
from plainfit.estimators.auc import compute_auc
from plainfit.estimators.cross_validation import Folds, predict_held_out
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.results.models import Accuracy

MAX_ROWS_PER_CLASS = 700
MAX_PAIRS = MAX_ROWS_PER_CLASS**2


def compute_accuracy(rows: EvaluatedBlock, folds: Folds | None) -> Accuracy:
    """Validate on `folds`, or by leave-one-out if `folds` is None."""
    if folds:
        return _validate_on_folds(rows, folds)
    fit, frame = rows.fit, rows.fit.frame
    family, views = frame.family, frame.family.build_outcome_views(frame.level_weights)
    if fit.fixed_effects:
        rmse = np.sqrt(fit.dispersion)
        return _build_rmse_accuracy(
            rmse, rmse / np.sqrt(max(1 - fit.statistics["adj_r_squared"], 1e-300))
        )
    if family.capabilities.has_identity_link:
        naive_rmse = frame.outcome.summary_statistics[False].sd * np.sqrt(
            frame.case_count / (frame.case_count - 1)
        )
        return _build_rmse_accuracy(fit.original_scale_statistics["loo_rmse"], naive_rmse)
    if not family.has_levels:
        return _compute_count_accuracy(rows)
    if len(views) == 1:
        held_out_auc = _compute_leave_pair_out_auc(rows, views[0].compute_observed_values(rows.y))
        return Accuracy(measure="ranking", model=held_out_auc, naive=0.5)
    predicted_levels = family.compute_predictions(
        rows.loo_linear_predictor, fit.auxiliary_parameters, frame.level_weights
    ).argmax(axis=0)
    hit_rate = float(np.average(predicted_levels == rows.y, weights=rows.weights))
    return Accuracy(
        measure="hits", model=hit_rate, naive=float(frame.level_weights.max() / frame.case_count)
    )


def _validate_on_folds(rows: EvaluatedBlock, folds: Folds) -> Accuracy:
    """The naive baseline is also estimated from each fold's training rows."""
    fit, frame = rows.fit, rows.fit.frame
    family, linear_predictor = frame.family, predict_held_out(rows, folds)
    weights, views = rows.weights * folds.is_tested, family.build_outcome_views(frame.level_weights)

    def compute_training_mean(values: np.ndarray, exposure: np.ndarray | float = 1.0) -> np.ndarray:
        total = folds.sum_training(rows.weights * exposure) + 1e-300
        return exposure * folds.sum_training(rows.weights * values) / total

    if not family.has_levels:
        y = rows.block[fit.design.formula.outcome.variable]
        predicted = (
            rows.to_original_scale(linear_predictor)
            if family.capabilities.has_identity_link
            else family.link.compute_mean(linear_predictor)
        )
        predictions = (
            predicted,
            compute_training_mean(y, np.exp(rows.block.columns.get(OFFSET, 0.0))),
        )
        rmse_values = (
            np.sqrt(np.average((y - predicted) ** 2, weights=weights)) for predicted in predictions
        )
        return replace(_build_rmse_accuracy(*rmse_values), validation=folds.kind)
    if len(views) > 1:
        shares = np.array(
            [compute_training_mean(view.compute_observed_values(rows.y)) for view in views]
        )
        probabilities = (
            family.compute_predictions(
                linear_predictor, fit.auxiliary_parameters, frame.level_weights
            ),
            shares,
        )
        model_hit_rate, naive_hit_rate = (
            float(np.average(candidate.argmax(axis=0) == rows.y, weights=weights))
            for candidate in probabilities
        )
        return Accuracy(
            measure="hits",
            model=model_hit_rate,
            naive=min(naive_hit_rate, 1 - 1e-9),
            validation=folds.kind,
        )
    events = views[0].compute_observed_values(rows.y)
    # Subtract each fold's training event rate, which would bias comparisons across folds.
    scores = views[0].link.compute_mean(linear_predictor) - compute_training_mean(events)
    held_out_auc = (
        compute_auc(scores, events, weights) if 0 < events @ weights < weights.sum() else 0.5
    )
    return Accuracy(measure="ranking", model=held_out_auc, naive=0.5, validation=folds.kind)


def _build_rmse_accuracy(model_rmse: float, naive_rmse: float) -> Accuracy:
    return Accuracy(measure="miss", model=float(model_rmse), naive=float(naive_rmse))


def _compute_count_accuracy(rows: EvaluatedBlock) -> Accuracy:
    """Return the leave-one-out RMSE. The naive baseline is a constant rate."""
    y, weights = rows.y, rows.weights
    exposure = np.exp(rows.block.columns.get(OFFSET, np.zeros(len(y))))
    rate = (y @ weights) / (exposure @ weights)
    predictions = (
        rows.fit.frame.family.link.compute_mean(rows.loo_linear_predictor),
        rate * exposure,
    )
    return _build_rmse_accuracy(
        *(np.sqrt(np.average((y - predicted) ** 2, weights=weights)) for predicted in predictions)
    )


def _compute_leave_pair_out_auc(rows: EvaluatedBlock, events: np.ndarray) -> float:
    """Return the AUC with each (event, non-event) pair held out together.

    Leave-one-out shifts each row's prediction away from its outcome, which makes every tied pair
    discordant.
    """
    event_indices, non_event_indices = np.flatnonzero(events), np.flatnonzero(events == 0)
    if not (len(event_indices) and len(non_event_indices)):
        return rows.fit.statistics.get("auc", 0.5)
    if len(event_indices) * len(non_event_indices) > MAX_PAIRS:
        # With this many rows the optimism is small, so a subset of the pairs estimates it well.
        event_indices, non_event_indices = (
            indices[:: len(indices) // MAX_ROWS_PER_CLASS + 1]
            for indices in (event_indices, non_event_indices)
        )
    linear_predictor, weights, dfbeta = (
        rows.linear_predictor[0],
        rows.weights,
        rows.dfbeta[: rows.fit.column_count],
    )
    differences = linear_predictor[event_indices, None] - linear_predictor[non_event_indices]
    self_influence = (dfbeta * rows.x).sum(axis=0)
    cross_influence = (
        rows.x[:, event_indices].T @ dfbeta[:, non_event_indices]
        - dfbeta[:, event_indices].T @ rows.x[:, non_event_indices]
    )
    held_out_differences = (
        differences
        - self_influence[event_indices, None]
        + self_influence[non_event_indices]
        - cross_influence
    )
    concordance_loss = (
        np.sign(differences.round(10)) - np.sign(held_out_differences.round(10))
    ) / 2
    optimism = (
        weights[event_indices]
        @ concordance_loss
        @ weights[non_event_indices]
        / weights[event_indices].sum()
        / weights[non_event_indices].sum()
    )
    in_sample_auc = rows.fit.statistics.get("auc") or compute_auc(linear_predictor, events, weights)
    return float(np.clip(in_sample_auc - optimism, 0, 1))
