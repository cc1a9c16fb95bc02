"""The check `clustered`: finding a column whose groups of rows are not independent."""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.dependence.scores import (
    Evidence,
    UnitScores,
    encode_values,
    map_groups,
    measure_added_grouping,
)
from plainfit.core.accumulators import GroupSums
from plainfit.core.table import Block
from plainfit.data.column_names import is_key_name
from plainfit.design.grouping import Grouping, get_context_values
from plainfit.estimators.fitted_model import EvaluatedBlock, FittedModel
from plainfit.estimators.group_sums import sum_by_group
from plainfit.estimators.hypothesis_tests import compute_joint_p


@dataclass(frozen=True)
class ClusterCandidate:
    column: str
    codes: np.ndarray
    evidence: Evidence
    is_dependent: bool


def examine_clusters(rows: EvaluatedBlock, declared: np.ndarray | None) -> list[ClusterCandidate]:
    """Test each column that could group `rows`.

    If `declared` group codes are given, test only for dependence beyond those groups.
    """
    frame = rows.fit.frame
    excluded = {*frame.predictors, *frame.spec.model.panel}
    columns = sorted(set(frame.context_columns) - excluded)
    encoded = {name: encode_values(get_context_values(rows.block, name)) for name in columns}
    groupings = {name: codes for name, codes in encoded.items() if _is_grouping(rows, name, codes)}
    if not groupings:
        return []
    scores, candidates = UnitScores.from_rows(rows), []
    units = np.arange(len(rows.y)) if declared is None else declared
    for name, codes in groupings.items():
        # Skip a column whose groups are nested in the declared groups.
        if map_groups(codes, units) is None:
            evidence = measure_added_grouping(scores, units, codes)
            is_dependent = evidence.is_material(thresholds.DEPENDENCE_LEVEL / len(groupings))
            candidates.append(ClusterCandidate(name, codes, evidence, is_dependent))
    return candidates


def select_cluster(candidates: list[ClusterCandidate]) -> ClusterCandidate | None:
    """Return the dependent grouping with most groups, unless another has much higher inflation."""
    dependent = [candidate for candidate in candidates if candidate.is_dependent]
    largest = max((candidate.evidence.inflation for candidate in dependent), default=1.0)
    adequate = [
        candidate
        for candidate in dependent
        if candidate.evidence.inflation * thresholds.COARSER_GAIN >= largest
    ]
    return max(
        adequate,
        key=lambda candidate: (candidate.codes.max(), is_key_name(candidate.column)),
        default=None,
    )


def _is_grouping(rows: EvaluatedBlock, name: str, codes: np.ndarray) -> bool:
    """Whether the column could label sampled units, and not an omitted attribute of the rows."""
    frame, group_count = rows.fit.frame, int(codes.max()) + 1
    labelled_count = len(np.unique(codes[~np.isnan(get_context_values(rows.block, name))]))
    # The cases of one row, under `frequency` or `trials`, are not repeats.
    repeat_count = np.count_nonzero(np.diff(rows.block.rows)) + 1 - group_count
    if labelled_count < thresholds.MIN_UNITS or repeat_count < thresholds.MIN_REPEATS:
        return False
    constant = [
        profile
        for predictor, profile in frame.predictors.items()
        if len(profile.levels) != 1 and map_groups(codes, rows.block[predictor]) is not None
    ]
    # A category with the same groups already gives each of them its own level.
    if any(profile.is_categorical and len(profile.levels) == group_count for profile in constant):
        return False
    kind = frame.columns[name].kind
    if kind == "number" and _is_count(get_context_values(rows.block, name)):
        return False
    if is_key_name(name) or any(profile.is_continuous or kind != "number" for profile in constant):
        return True
    if labelled_count < thresholds.MIN_GROUPS and not constant:
        return False
    if kind == "number" and _is_measurement(rows, codes, labelled_count):
        return False
    # Groups that almost determine the outcome were probably derived from it.
    means = np.bincount(codes, rows.y) / np.bincount(codes)
    within = np.mean((rows.y - means[codes]) ** 2) * len(codes) / (len(codes) - group_count)
    return bool(constant) or within > thresholds.DERIVED_SHARE * rows.y.var()


def _is_count(values: np.ndarray) -> bool:
    """Whether 0, 1, 2 and 3 are each much rarer than the last, as for a `hospital` of stays."""
    sizes = np.array([np.count_nonzero(values == value) for value in range(4)])
    return bool(sizes[-1] and np.all(sizes[1:] < thresholds.COUNT_DECAY * sizes[:-1]))


def _is_measurement(rows: EvaluatedBlock, codes: np.ndarray, group_count: int) -> bool:
    """Adjacent values of a measurement such as age have similar rows. Adjacent labels do not."""
    sizes = np.bincount(codes)[:group_count]
    columns = np.vstack(
        [rows.y, rows.working_residuals * rows.working_weights, rows.linear_predictor]
    )
    centered = sum_by_group(columns - columns.mean(axis=1, keepdims=True), codes)[:, :group_count]
    series = np.vstack([np.log(sizes) - np.log(sizes).mean(), centered / np.sqrt(sizes)])
    correlations = (series[:, 1:] * series[:, :-1]).sum(axis=1) / ((series**2).sum(axis=1) + 1e-12)
    return bool(correlations.max() > thresholds.SMOOTHNESS / np.sqrt(group_count))


def measure_trial_dispersion(fit: FittedModel, source_rows: Grouping) -> Evidence:
    """Pearson's test of whether the rows of a `trials` model vary more than binomial counts do."""

    def sum_block(block: Block) -> GroupSums:
        rows = fit.evaluate_block(block)
        information = fit.frame.family.compute_fisher_weights(
            rows.linear_predictor[0], fit.auxiliary_parameters
        )
        columns = np.array(
            [rows.working_residuals * rows.working_weights, information * rows.weights]
        )
        return GroupSums.from_codes(
            source_rows.group_count, source_rows.encode_groups(block), columns
        )

    if (df := source_rows.group_count - fit.estimated_count) < 1:
        return Evidence()
    scores, information = fit.frame.fold_blocks(sum_block, fit.column_count).to_dense().T
    chi_squared = float(np.sum(scores**2 / (information + 1e-300)))
    return Evidence(compute_joint_p(chi_squared, df, np.inf), chi_squared / df)
