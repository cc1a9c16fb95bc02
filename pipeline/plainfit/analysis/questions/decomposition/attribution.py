"""Each part's Aumann-Shapley share of the gap, averaged over all pairs of rows from the two groups.

For a pair, a part gets its difference times the link's mean slope between the two linear
predictors. The shares sum to the pair's gap in the mean, and nothing is divided by a gap. With the
identity link the slope is 1, which gives the difference in means times the coefficient.
Rows are binned by their linear predictor, so the pairs take two passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import get_group_indices
from plainfit.analysis.questions.decomposition.mean_errors import (
    MeanCovariance,
    build_mean_covariance,
    compute_shares,
    sum_deviations,
)
from plainfit.analysis.questions.decomposition.parts import PartModel, PartRows
from plainfit.core.accumulators import GroupSums
from plainfit.core.table import Block
from plainfit.design.basis import count_stored_columns
from plainfit.design.grouping import Grouping
from plainfit.estimators.linear_predictor import get_outcome_values
from plainfit.methods.links import Link

BIN_EDGE_COUNT = 60  # of equal counts, and as many of equal widths
QUADRATURE_NODES = 16


@dataclass(frozen=True)
class Attribution:
    """The quantities are the parts, then the remainder, then the total."""

    estimates: np.ndarray
    gradients: np.ndarray  # (quantities, parameters)
    mean_covariances: list[MeanCovariance]
    adjustments: np.ndarray  # the part of each estimate that only makes the sum exact


@dataclass(frozen=True)
class PairAverages:
    """For each bin, averages over the other group's rows, signed as `to` minus `from`."""

    kernels: np.ndarray  # (bins,)
    products: np.ndarray  # (parts, bins): of the kernel and the other row's part

    @staticmethod
    def from_kernels(
        kernels: Sequence[np.ndarray], shares: np.ndarray, sums: np.ndarray
    ) -> "PairAverages":
        """Each group has a kernel of shape (its bins, the other group's bins)."""
        return PairAverages(
            np.concatenate([-kernels[0] @ shares[1], kernels[1] @ shares[0]]),
            np.vstack([-kernels[0] @ sums[1], kernels[1] @ sums[0]]).T,
        )

    def average_differences(self, values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Return each row's mean of (kernel × difference in each part) over its pairs."""
        return values * self.kernels[bins] - self.products.take(bins, axis=1)


def attribute_gap(
    model: PartModel,
    sample: Block,
    outcome_means: np.ndarray,
    units: Sequence[Grouping | None],
    is_fixed: np.ndarray,
) -> Attribution:
    """`is_fixed` marks the parts whose means have no sampling error."""
    fit, frame, link = model.fit, model.fit.frame, model.fit.frame.family.link
    edges = _select_bin_edges(model, sample)
    bin_count, width = len(edges) + 1, count_stored_columns(fit.design.columns) + len(model.parts)

    def find_bins(block: Block, rows: PartRows) -> np.ndarray:
        return get_group_indices(block) * bin_count + np.searchsorted(edges, rows.baseline)

    def compute_contrasts(rows: PartRows) -> np.ndarray:
        baseline = rows.baseline[None]
        return link.compute_mean(baseline + model.group_effect) - link.compute_mean(baseline)

    def sum_bins(block: Block) -> GroupSums:
        rows, shares = model.evaluate_block(block), compute_shares(frame, block)
        terms = np.vstack(
            [np.ones(len(block)), rows.baseline, compute_contrasts(rows), rows.values]
        )
        return GroupSums.from_codes(2 * bin_count, find_bins(block, rows), terms * shares)

    totals = frame.fold_blocks(sum_bins, width).to_dense().reshape(2, bin_count, -1)
    bin_shares, sums, unexplained = totals[..., 0], totals[..., 3:], totals[1, :, 2].sum()
    slopes, curvatures = _compute_path_kernels(link, totals[..., 1] / (bin_shares + 1e-300))
    slope_averages = PairAverages.from_kernels(slopes, bin_shares, sums)
    curvature_averages = PairAverages.from_kernels(curvatures, bin_shares, sums)
    contributions = slope_averages.kernels @ sums.reshape(2 * bin_count, -1)

    def sum_errors(block: Block) -> tuple:
        rows, shares = model.evaluate_block(block), compute_shares(frame, block)
        groups, bins = get_group_indices(block), find_bins(block, rows)
        outcomes = get_outcome_values(fit.design.formula.outcome, block)
        deviations = np.vstack(
            [
                slope_averages.average_differences(rows.values, bins) - contributions[:, None],
                groups * (compute_contrasts(rows) - unexplained),
                (2 * groups - 1) * (outcomes - outcome_means[groups]),
            ]
        )
        deviations[-1] -= deviations[:-2][is_fixed].sum(axis=0)
        deviations[:-2][is_fixed] = 0
        before, after = (
            link.compute_gradient(rows.baseline[None] + shift)[0] * shares * groups
            for shift in (0, model.group_effect)
        )
        # The derivatives in each row's baseline, whose indicator column is at its `from` value.
        derivatives = np.vstack(
            [curvature_averages.average_differences(rows.values, bins) * shares, after - before]
        )
        gradients = rows.matrix.multiply_transposed(derivatives)
        gradients[:, model.indicator_index] -= model.indicator_step * (derivatives @ groups)
        gradients[-1, model.indicator_index] += model.indicator_step * after.sum()
        signed_shares = slope_averages.kernels[bins] * shares
        if rows.panel_columns is not None:
            gradients[-2] += rows.panel_columns @ signed_shares
        differences = rows.matrix.multiply_transposed(signed_shares)
        return gradients, differences, sum_deviations(units, block, shares, deviations)

    gradients, differences, unit_sums = frame.fold_blocks(sum_errors, width)
    gradients[:-1] += model.project_gradients(differences)
    total = outcome_means[1] - outcome_means[0]
    adjustments = _allocate_residual(total - unexplained - contributions.sum(), contributions)
    return Attribution(
        np.array([*contributions + adjustments, unexplained, total]),
        np.pad(gradients, [(0, 1), (0, len(fit.auxiliary_parameters))]),
        [build_mean_covariance(each) for each in unit_sums],
        np.pad(adjustments, (0, 2)),
    )


def _select_bin_edges(model: PartModel, sample: Block) -> np.ndarray:
    if model.fit.capabilities.has_identity_link:
        return np.empty(0)
    baseline, steps = model.evaluate_block(sample).baseline, np.linspace(0, 1, BIN_EDGE_COUNT)
    return np.unique([np.quantile(baseline, steps), baseline.min() + steps * np.ptp(baseline)])


def _compute_path_kernels(
    link: Link, centers: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return, by group, the mean slope between two bins, and its derivative in the group's own."""
    nodes, weights = np.polynomial.legendre.leggauss(QUADRATURE_NODES)
    nodes, weights = (nodes + 1) / 2, weights / 2
    path = (centers[0][:, None, None] * (1 - nodes) + centers[1][:, None] * nodes)[None]
    slopes = link.compute_gradient(path)[0] @ weights
    curvatures = link.compute_hessian_product(path, np.ones(1))[0]
    return [slopes, slopes.T], [
        curvatures @ (weights * (1 - nodes)),
        (curvatures @ (weights * nodes)).T,
    ]


def _allocate_residual(residual: float, contributions: np.ndarray) -> np.ndarray:
    """Split `residual` by size. It comes from binning, a noncanonical link or Firth's penalty."""
    sizes = np.abs(contributions) + 1e-300
    return residual * (sizes / sizes.sum())
