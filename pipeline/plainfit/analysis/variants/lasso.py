"""The `lasso` variant, with its penalty fixed or selected by cross-validation."""

from dataclasses import replace

import numpy as np

from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.analysis.variants.shrinkage import build_penalized_variant, standardize_columns
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.cross_validation import Folds, split_at_random, split_by_time
from plainfit.estimators.fitted_model import EvaluatedBlock, FittedModel
from plainfit.estimators.group_sums import split_indices
from plainfit.methods.lasso import build_penalty_grid, solve_lasso_path
from plainfit.methods.variants import RAW
from plainfit.results.variants import Variant

MAX_CROSS_VALIDATED_SLOPES = 500


def build_lasso_variant(name: str, structure: StructuredFits) -> Variant:
    raw = structure.specified.by_name[RAW]
    z_scored, sds = standardize_columns(raw)
    response, case_count = raw.cross_products.centered_response, raw.frame.case_count
    gram, covariances = z_scored.T @ z_scored / case_count, response @ z_scored / case_count
    grid = build_penalty_grid(covariances, np.sqrt(raw.dispersion / case_count))
    penalty, folds = raw.config.lasso.penalty, None
    if penalty is None and len(sds) > MAX_CROSS_VALIDATED_SLOPES:
        raise VariantSkipped(SkipReason.LASSO_TOO_WIDE(limit=MAX_CROSS_VALIDATED_SLOPES))
    try:
        if penalty is None:
            rows = raw.evaluate_block(raw.frame.subsample)
            folds = _select_folds(structure, raw) or split_at_random(rows)
            penalty = _select_penalty(rows, sds, folds, grid)
        slopes = solve_lasso_path(gram, covariances, np.append(grid[grid > penalty], penalty))[-1]
    except np.linalg.LinAlgError:
        raise VariantSkipped(SkipReason.VARIANT_NOT_CONVERGED()) from None
    rss = float(((response - z_scored @ slopes) ** 2).sum())
    variant = build_penalized_variant(name, raw, slopes / sds, rss, int((slopes != 0).sum()))
    # The map to the design columns and back turns an exact zero into rounding error.
    zero_terms = {raw.design.names[raw.slope_indices[i]] for i in np.flatnonzero(slopes == 0)}
    return replace(
        variant,
        coefficients=tuple(
            replace(row, estimate=0.0) if row.term in zero_terms else row
            for row in variant.coefficients
        ),
        settings={"penalty": penalty},
        validation=folds.kind if folds else None,
    )


def _select_folds(structure: StructuredFits, raw: FittedModel) -> Folds | None:
    """Return folds by group or by time, or None if the rows have neither."""
    folds, time = structure.split_folds(raw), raw.frame.spec.dataset.time
    if folds is None and time:
        folds = split_by_time(raw, time)
    return folds if folds and folds.is_tested.any() else None


def _select_penalty(rows: EvaluatedBlock, sds: np.ndarray, folds: Folds, grid: np.ndarray) -> float:
    """Return the penalty in `grid` with the least held-out squared error on the subsample."""
    fit = rows.fit
    z_scored = (fit.design.raw_column_transform[:, fit.slope_indices] / sds).T @ (
        rows.x - fit.cross_products.column_means[:, None]
    )
    columns = np.vstack([np.ones(len(rows.y)), z_scored, rows.y - rows.y.mean()])
    columns *= np.sqrt(rows.weights)
    indices_by_fold = split_indices(folds.codes, len(folds.training))
    products = np.array([columns[:, i] @ columns[:, i].T for i in indices_by_fold])
    losses = np.zeros(len(grid))
    for is_training, test_indices in zip(folds.training, indices_by_fold, strict=True):
        training = products[is_training].sum(axis=0)
        if not training[0, 0]:
            continue
        means = training[0, 1:] / training[0, 0]
        moments = training[1:, 1:] / training[0, 0] - np.outer(means, means)
        path = solve_lasso_path(moments[:-1, :-1], moments[-1, :-1], grid)
        held_out = columns[1:, test_indices] - np.outer(means, columns[0, test_indices])
        losses += ((held_out[-1] - path @ held_out[:-1]) ** 2).sum(axis=1)
    # Of the penalties that tie to rounding error, the largest is selected.
    penalty = grid[np.argmax(losses <= losses.min() * (1 + 1e-9))]
    # For independent rows, the best penalty is proportional to 1 / √n.
    sampled_share = min(len(rows.y) / fit.frame.case_count, 1) if folds.kind == "rows" else 1
    return float(penalty * np.sqrt(sampled_share))
