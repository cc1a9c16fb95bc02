"""One-way and two-way fixed effects by demeaning, without dummy columns."""

from dataclasses import dataclass

import numpy as np
import scipy

from plainfit.core.accumulators import GroupSums
from plainfit.core.table import Block
from plainfit.design.model_frame import WEIGHT, ModelFrame, get_group_key
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped
from plainfit.estimators.problem_codes import FitProblem
from plainfit.estimators.solvers.qr_factorization import ColumnSet

# Two-way fixed effects need a sparse cross-tabulation, which grows with the row count.
MAX_TWO_WAY_ROWS = 10_000_000
MAX_DIRECT_GROUPS = 2_000


@dataclass(frozen=True)
class FixedEffects:
    """Each group's offset from the overall mean, for each design column and then the outcome."""

    offsets: dict[str, np.ndarray]  # (groups, columns)
    parameter_count: int  # of the fit with dummy columns, its intercept included

    def demean_columns(self, columns: np.ndarray, block: Block) -> np.ndarray:
        for name, offsets in self.offsets.items():
            columns = columns - offsets.take(block[get_group_key(name)], axis=0).T
        return columns


def estimate_fixed_effects(columns: ColumnSet) -> FixedEffects:
    frame = columns.frame
    names = sorted(frame.spec.model.panel, key=frame.count_groups, reverse=True)
    if len(names) > 1 and frame.column_statistics.usable_row_count > MAX_TWO_WAY_ROWS:
        raise frame.spec.build_error(
            FitProblem.TOO_MANY_TWO_WAY_ROWS(limit=MAX_TWO_WAY_ROWS), "panel"
        )

    def sum_by_group(block: Block) -> dict[str, GroupSums]:
        weighted = columns.build_with_responses(block).to_dense() * block[WEIGHT]
        return {
            n: GroupSums.from_codes(frame.count_groups(n), block[get_group_key(n)], weighted)
            for n in names
        }

    group_sums = frame.fold_blocks(sum_by_group, len(columns.terms))
    sums = [group_sums[name].to_dense() for name in names]
    # The constant comes first, so its sums are the groups' weights.
    weights = [totals[:, :1] for totals in sums]
    means = sums[0].sum(axis=0) / frame.case_count
    sums = [totals - weight * means for totals, weight in zip(sums, weights, strict=True)]
    if len(names) == 1:
        return FixedEffects({names[0]: sums[0] / weights[0]}, len(sums[0]))
    cross_weights = _compute_cross_weights(frame, *names)
    second_offsets, component_count = _solve_second_offsets(cross_weights, weights, sums)
    first_offsets = (sums[0] - cross_weights @ second_offsets) / weights[0]
    return FixedEffects(
        {names[0]: first_offsets, names[1]: second_offsets},
        len(first_offsets) + len(second_offsets) - component_count,
    )


def is_nested_in(frame: ModelFrame, inner: str, outer: str) -> bool:
    """Whether all the rows of each `inner` group share their `outer` group."""
    if inner == outer:
        return True
    inner_key, outer_key = get_group_key(inner), get_group_key(outer)

    def sum_by_group(block: Block) -> GroupSums:
        stacked = np.array([block[outer_key], np.ones(len(block))])
        return GroupSums.from_codes(frame.count_groups(inner), block[inner_key], stacked)

    totals, row_counts = frame.fold_blocks(sum_by_group).to_dense().T
    means = totals / row_counts
    return not frame.fold_blocks(
        lambda block: np.count_nonzero(means[block[inner_key]] != block[outer_key])
    )


def _compute_cross_weights(frame: ModelFrame, first: str, second: str) -> "scipy.sparse.csr_array":
    """Return the total weight of each pair of a `first` group and a `second` group."""
    triplets = frame.fold_blocks(
        lambda b: [(b[WEIGHT], b[get_group_key(first)], b[get_group_key(second)])]
    )
    weights, *codes = map(np.concatenate, zip(*triplets, strict=True))
    return scipy.sparse.csr_array(
        (weights, codes), (frame.count_groups(first), frame.count_groups(second))
    )


def _solve_second_offsets(
    cross_weights: "scipy.sparse.csr_array", weights: list[np.ndarray], sums: list[np.ndarray]
) -> tuple[np.ndarray, int]:
    """Return the second grouping's offsets, and the number of connected components.

    The first grouping, which has more groups, is eliminated from the normal equations.
    """
    sparse, (first_count, second_count) = scipy.sparse, cross_weights.shape
    component_count, labels = sparse.csgraph.connected_components(
        sparse.block_array([[None, cross_weights], [cross_weights.T, None]]), directed=False
    )
    # One offset per connected component is fixed at zero, so the system is positive definite.
    free_groups = np.delete(
        np.arange(second_count), np.unique(labels[first_count:], return_index=True)[1]
    )
    offsets = np.zeros_like(sums[1])
    if not len(free_groups):
        return offsets, component_count
    free_weights = cross_weights[:, free_groups]
    elimination = (free_weights / weights[0]).T.tocsr()
    diagonal = weights[1][free_groups, 0]
    if len(free_groups) <= MAX_DIRECT_GROUPS:
        system = np.diag(diagonal) - (elimination @ free_weights).toarray()
        offsets[free_groups] = np.linalg.solve(system, sums[1][free_groups] - elimination @ sums[0])
        return offsets, component_count
    operator = sparse.linalg.LinearOperator(
        (len(free_groups),) * 2,
        lambda v: diagonal * v - elimination @ (free_weights @ v),
        dtype=float,
    )
    for column, target in enumerate((sums[1][free_groups] - elimination @ sums[0]).T):
        offsets[free_groups, column], exit_code = sparse.linalg.cg(
            operator, target, rtol=1e-12, M=sparse.diags_array(1 / diagonal)
        )
        if exit_code:
            raise VariantSkipped(SkipReason.DISCONNECTED_GROUPS())
    return offsets, component_count
