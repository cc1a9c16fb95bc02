"""Lin's (2013) estimator, in two passes over the rows.

Least squares on the arms, the centered covariates and their products is the same as one regression
in each arm, evaluated at the covariates' overall means. Leverages are the same too.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.experiment.arm_rows import ArmDesign, ArmRows
from plainfit.core.accumulators import GroupSums, Moments
from plainfit.core.table import Block
from plainfit.design.model_frame import ModelFrame

RANK_TOLERANCE = 1e-10  # the share of a column's sum of squares that earlier columns must leave
UNIT_LEVERAGE_TOLERANCE = 1e-7
MIN_RESIDUAL_DF = 2  # in an arm; with fewer, no covariate is used
# Above either limit, a cluster's leverage is approximated by its share of the arm's weight.
MAX_EXACT_CLUSTERS = 2_000
MAX_EXACT_OPERATIONS = 2e8


@dataclass(frozen=True)
class ArmTotals:
    cases: int
    units: int | None  # clusters
    nonzero_cases: int
    response: Moments
    gram: np.ndarray
    cross_products: np.ndarray  # of the columns with the response

    @property
    def size(self) -> int:
        """The number of independent observations."""
        return self.units or self.cases


@dataclass(frozen=True)
class AdjustedMean:
    value: float
    variance: float
    df: float
    influence: np.ndarray | None = None  # of each cluster; its squares sum to `variance`

    def compute_covariance(self, other: "AdjustedMean") -> float:
        """Two arms' means are correlated only through the clusters that are in both."""
        if self.influence is None or other.influence is None:
            return 0.0
        return float(self.influence @ other.influence)


@dataclass(frozen=True)
class _ArmFit:
    coefficients: np.ndarray
    factor: np.ndarray  # F, where F F' is the inverse of the Gram matrix
    contrast: np.ndarray  # F' times the overall column means
    totals: ArmTotals


def compute_arm_totals(frame: ModelFrame, design: ArmDesign) -> dict[int, ArmTotals]:
    """Return the totals of each arm, by level index."""
    group_count = design.grouping.group_count if design.grouping else 0

    def summarize_block(block: Block) -> dict[int, tuple]:
        return {
            code: (
                rows.cases.sum(),
                None
                if rows.units is None
                else GroupSums.from_codes(group_count, rows.units, rows.cases[None]),
                rows.cases[rows.y != 0].sum(),
                Moments.from_values(rows.y, rows.weights),
                rows.x.compute_gram(rows.weights),
                rows.x.multiply_transposed(rows.weights * rows.y),
            )
            for code, rows in design.split_block(block)
        }

    sums = frame.fold_blocks(summarize_block, design.stored_column_count)
    return {
        code: ArmTotals(
            int(cases), units and int(np.count_nonzero(units.to_dense())), int(nonzero), *others
        )
        for code, (cases, units, nonzero, *others) in sorted(sums.items())
    }


def select_estimable_columns(grams: list[np.ndarray]) -> list[int]:
    """Return the columns that are independent of the earlier ones in every one of `grams`."""
    remainders, selected = np.array(grams), []
    for index, limits in enumerate(RANK_TOLERANCE * remainders.diagonal(0, 1, 2).T):
        pivots = remainders[:, index, index]
        if (pivots > limits).all():
            selected.append(index)
            row = remainders[:, index, index + 1 :] / np.sqrt(pivots)[:, None]
            remainders[:, index + 1 :, index + 1 :] -= row[:, :, None] * row[:, None, :]
    return selected


def select_common_columns(arms: list[ArmTotals]) -> list[int]:
    """Return the columns that all of `arms` can estimate, or the intercept if one is too small."""
    indices = select_estimable_columns([arm.gram for arm in arms])
    return indices if min(arm.size for arm in arms) - len(indices) >= MIN_RESIDUAL_DF else [0]


def estimate_adjusted_means(
    frame: ModelFrame,
    design: ArmDesign,
    totals: Mapping[int, ArmTotals],
    codes: list[int],
    indices: list[int],
) -> dict[int, AdjustedMean]:
    """Estimate the arms `codes`, adjusted for the design's columns at `indices`."""
    column_sums = np.sum([arm.gram[0, indices] for arm in totals.values()], axis=0)
    column_means, design = column_sums / column_sums[0], design.select_columns(indices)
    fits = {code: _fit_arm(totals[code], indices, column_means) for code in codes}
    group_count = design.grouping.group_count if design.grouping else 0
    operations = len(indices) ** 2 * max(
        frame.column_statistics.usable_row_count, group_count * len(indices)
    )
    is_exact = group_count <= MAX_EXACT_CLUSTERS and operations <= MAX_EXACT_OPERATIONS

    def summarize_block(block: Block) -> dict[int, np.ndarray | GroupSums]:
        return {
            code: _sum_cluster_scores(rows, fits[code], group_count, is_exact)
            if group_count
            else _sum_row_scores(rows, fits[code])
            for code, rows in design.split_block(block)
            if code in fits
        }

    stored_count = len(indices) ** 2 if group_count and is_exact else design.stored_column_count
    means = {}
    for code, sums in frame.fold_blocks(summarize_block, stored_count).items():
        fit = fits[code]
        value = float(column_means @ fit.coefficients)
        if isinstance(sums, GroupSums):
            contrast = fit.contrast if is_exact else np.ones(1)
            means[code] = _build_clustered_mean(value, sums.to_dense(), contrast)
        else:
            means[code] = _build_independent_mean(value, sums, fit)
    return means


def _fit_arm(totals: ArmTotals, indices: list[int], column_means: np.ndarray) -> _ArmFit:
    factor = np.linalg.inv(np.linalg.cholesky(totals.gram[np.ix_(indices, indices)])).T
    coefficients = factor @ (totals.cross_products[indices] @ factor)
    return _ArmFit(coefficients, factor, column_means @ factor, totals)


def _sum_row_scores(rows: ArmRows, fit: _ArmFit) -> np.ndarray:
    """Return the HC2 variance, then the sums that `_build_independent_mean` unpacks."""
    case_weights = rows.weights / rows.cases
    squared_residuals = (rows.y - rows.x.multiply(fit.coefficients)) ** 2
    squared_loadings = (case_weights * rows.x.multiply(fit.factor @ fit.contrast)) ** 2
    remainders = 1 - case_weights * rows.x.compute_quadratic_form(fit.factor)
    has_residual = remainders > UNIT_LEVERAGE_TOLERANCE
    variances = squared_loadings * squared_residuals / np.where(has_residual, remainders, np.inf)
    terms = (squared_loadings * ~has_residual, squared_residuals, squared_loadings)
    return np.array([variances, *terms, squared_loadings**2]) @ rows.cases


def _build_independent_mean(value: float, sums: np.ndarray, fit: _ArmFit) -> AdjustedMean:
    """A case with unit leverage has no residual, so it gets the arm's residual variance."""
    variance, unobserved_loading, residual_sum, loading_sum, loading_squares = sums
    residual_df = fit.totals.cases - len(fit.coefficients)
    effective_share = loading_sum**2 / loading_squares / fit.totals.cases
    return AdjustedMean(
        value,
        float(variance + unobserved_loading * residual_sum / residual_df),
        float(max(effective_share * residual_df, 1)),
    )


def _sum_cluster_scores(rows: ArmRows, fit: _ArmFit, group_count: int, is_exact: bool) -> GroupSums:
    """Return each cluster's whitened score, followed by its flattened leverage matrix."""
    assert rows.units is not None
    scores = rows.weights * (rows.y - rows.x.multiply(fit.coefficients))
    if is_exact:
        whitened = rows.x.multiply(fit.factor.T)
        leverage = (whitened[:, None] * (whitened * rows.weights)).reshape(-1, len(scores))
        columns = np.concatenate([whitened * scores, leverage])
    else:
        loadings = rows.x.multiply(fit.factor @ fit.contrast)
        columns = np.array([loadings * scores, rows.weights / fit.totals.response.total_weight])
    return GroupSums.from_codes(group_count, rows.units, columns)


def _build_clustered_mean(value: float, sums: np.ndarray, contrast: np.ndarray) -> AdjustedMean:
    """CR2, with the degrees of freedom of Bell and McCaffrey (2002)."""
    width = len(contrast)
    scores, leverage = sums[:, :width], sums[:, width:].reshape(-1, width, width)
    eigenvalues, eigenvectors = np.linalg.eigh(leverage)
    remainders = np.where(1 - eigenvalues > UNIT_LEVERAGE_TOLERANCE, 1 - eigenvalues, np.inf)
    adjusted = np.einsum("gij,gj->gi", eigenvectors, contrast @ eigenvectors / np.sqrt(remainders))
    influence = (adjusted * scores).sum(axis=1)
    projected = np.einsum("gij,gj->gi", leverage, adjusted)
    diagonal, overlap = (projected * adjusted).sum(axis=1), (projected**2).sum(axis=1)
    squares = diagonal @ (diagonal - 2 * overlap) + ((projected.T @ projected) ** 2).sum()
    df = (diagonal - overlap).sum() ** 2 / max(squares, 1e-300)
    return AdjustedMean(value, float(influence @ influence), float(max(df, 1)), influence)
