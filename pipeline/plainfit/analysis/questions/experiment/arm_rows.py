"""An experiment's rows by arm: the response, the covariates and the independent units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from plainfit.analysis.dependence.scores import encode_values, map_groups
from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.core.table import Block
from plainfit.core.terms import Factor, Term
from plainfit.design.basis import Basis, count_stored_columns
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.frequencies import WEIGHT, get_frequencies
from plainfit.design.grouping import Grouping, group_by_column
from plainfit.design.model_frame import OFFSET, ModelFrame
from plainfit.methods.variants import RAW


@dataclass(frozen=True)
class ArmRows:
    """The rows of one arm in one block. `weights` are totals over each row's `cases`."""

    x: BlockMatrix
    y: np.ndarray
    weights: np.ndarray
    cases: np.ndarray
    units: np.ndarray | None  # cluster codes


@dataclass(frozen=True)
class ArmDesign:
    """The regression that is fitted within each arm. `columns` starts with the intercept."""

    arm: str
    outcome: Factor
    event_codes: tuple[int, ...]  # the outcome levels that count as 1; empty for a number
    basis: Basis
    columns: tuple[Term, ...]
    grouping: Grouping | None

    @property
    def stored_column_count(self) -> int:
        return count_stored_columns(self.columns)

    def select_columns(self, indices: list[int]) -> "ArmDesign":
        return replace(self, columns=tuple(self.columns[index] for index in indices))

    def split_block(self, block: Block) -> Iterator[tuple[int, ArmRows]]:
        """Yield the level index and the rows of each arm that occurs in `block`."""
        for code in np.flatnonzero(np.bincount(block[self.arm])):
            rows = block.take(np.flatnonzero(block[self.arm] == code))
            y, weights = rows[self.outcome.variable], rows[WEIGHT]
            if self.event_codes:
                y = np.isin(y, self.event_codes).astype(float)
            elif self.outcome.log:
                y = np.log(y)
            if OFFSET in rows.columns:
                exposure = np.exp(rows[OFFSET])
                y, weights = y / exposure, weights * exposure
            x = self.basis.build_matrix(self.columns, rows.columns, len(rows))
            units = self.grouping.encode_groups(rows) if self.grouping else None
            cases = np.ones(len(rows)) * get_frequencies(rows)
            yield int(code), ArmRows(x, y, weights, cases, units)


def build_arm_design(
    frame: ModelFrame, structure: StructuredFits, arm: str, event_codes: tuple[int, ...]
) -> ArmDesign:
    """The covariates are the formula's columns, with the arm removed from any product."""
    design = structure.specified.by_name[RAW].design
    terms = (tuple(f for f in column if f.variable != arm) for column in ((), *design.columns))
    columns = tuple({frozenset(term): term for term in terms}.values())
    grouping = _select_grouping(frame, structure.clusters, arm)
    return ArmDesign(arm, design.formula.outcome, event_codes, design.basis, columns, grouping)


def is_nested_in_arms(frame: ModelFrame, grouping: Grouping, arm: str) -> bool:
    block = frame.subsample
    return map_groups(encode_values(grouping.encode_groups(block)), block[arm]) is not None


def _select_grouping(frame: ModelFrame, clusters: Grouping | None, arm: str) -> Grouping | None:
    """A detected grouping that the arms cross is ignored, since randomization accounts for it."""
    spec = frame.spec
    declared = set(filter(None, [spec.cluster, spec.dataset.id, *spec.model.panel]))
    if clusters and (clusters.column in declared or is_nested_in_arms(frame, clusters, arm)):
        return clusters
    units = group_by_column(frame, spec.dataset.id) if spec.dataset.id else None
    return units if units and units.has_repeats else None
