"""Checks that the arms look randomized: their sizes, their losses and their covariates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.questions.experiment.arm_rows import ArmDesign, is_nested_in_arms
from plainfit.core.accumulators import ValueCounts, factorize_values, fold_parts
from plainfit.core.table import Block
from plainfit.design.frequencies import WEIGHT
from plainfit.design.model_frame import ModelFrame
from plainfit.design.variable_profile import find_level
from plainfit.estimators.hypothesis_tests import compute_two_sided_p
from plainfit.results.models import Check

CHECK_LEVEL = 0.002  # the false-alarm rate of one check, over all looks and segments
MIN_LOSS_GAP = 0.005  # between two arms' shares of incomplete rows
# Of the units that are in several arms: the share that is tolerated, and the share above which
# the design is taken to assign rows instead of units, as a crossover does.
MAX_MIXED_SHARE, CROSSOVER_SHARE = 0.01, 0.5
MAX_BALANCE_LEVELS = 20
WINSOR_QUANTILES = (0.01, 0.99)


@dataclass(frozen=True)
class Assigned:
    """The units of one arm, complete or not. Each entry stands for `counts` units."""

    ids: np.ndarray  # NaN for cases that have no unit
    counts: np.ndarray
    lost_shares: np.ndarray  # of the unit's cases, that are incomplete


def run_assignment_checks(
    frame: ModelFrame, design: ArmDesign, control: int | None, level: float
) -> Iterator[Check]:
    """`control` is a level index, and `level` the error rate of each check at this look."""
    config, unit = frame.spec.model.experiment, _select_unit_column(frame, design)
    assert config is not None
    arms = _count_assigned(frame, design.arm, unit)
    ids = np.concatenate([arm.ids for arm in arms.values()])
    distinct, arm_counts = np.unique(ids[~np.isnan(ids)], return_counts=True)
    mixed_ids = distinct[arm_counts > 1]
    mixed_share = len(mixed_ids) / max(len(distinct), 1)
    sizes = {name: arm.counts[~np.isin(arm.ids, mixed_ids)].sum() for name, arm in arms.items()}
    if mixed_share > CROSSOVER_SHARE:
        case_counts = _count_assigned(frame, design.arm, None)
        sizes = {name: arm.counts.sum() for name, arm in case_counts.items()}
    elif unit:
        is_mixed = mixed_share > MAX_MIXED_SHARE
        yield build_check("mixed_arms", is_mixed, [unit], units=len(mixed_ids), total=len(distinct))
    if config.split:
        yield _check_split(frame, design.arm, sizes, config.split, level)
    if control is None or len(arms) < 2:
        return
    if frame.column_statistics.incomplete_count:
        yield _check_losses(frame, design.arm, arms, control, level)
    if tests := list(_test_balance(frame, design, control)):
        names = [name for p_value, name in sorted(tests) if p_value * len(tests) < level]
        p_value = min(min(tests)[0] * len(tests), 1)
        yield build_check("imbalance", names, dict.fromkeys(names), p_value=p_value)


def _select_unit_column(frame: ModelFrame, design: ArmDesign) -> str | None:
    """Return the column whose values were assigned: clusters within arms, or else `id`."""
    grouping = design.grouping
    if grouping and grouping.column and is_nested_in_arms(frame, grouping, design.arm):
        return grouping.column
    return frame.spec.dataset.id


def _count_assigned(frame: ModelFrame, arm: str, unit: str | None) -> dict[str, Assigned]:
    """Read the source's rows, because the frame's own exclude the incomplete ones."""
    spec, columns = frame.spec, frame.columns
    count_columns = list(filter(None, [spec.model.frequency, spec.model.trials]))

    def count_block(block: Block) -> dict[float, tuple]:
        is_lost = ~np.all([columns[n].is_present(block[n]) for n in spec.required_columns], axis=0)
        cases = np.ones(len(block))
        for name in count_columns:
            cases *= np.nan_to_num(block[name]).clip(0)
        is_assigned = columns[arm].is_present(block[arm]) & (cases > 0)
        has_unit = columns[unit].is_present(block[unit]) if unit else np.zeros(len(block), bool)
        totals = {}
        for value in factorize_values(block[arm][is_assigned])[0] if is_assigned.any() else ():
            is_in_arm, tally = is_assigned & (block[arm] == value), None
            if unit and (selected := is_in_arm & has_unit).any():
                lost_cases = (cases * is_lost)[selected]
                tally = ValueCounts.from_values(
                    block[unit][selected], lost_cases, np.inf, cases[selected]
                )
            single = is_in_arm & ~has_unit
            totals[float(value)] = np.bincount(is_lost[single], cases[single], 2), tally
        return totals

    arms = {}
    for value, (single_counts, tally) in fold_parts(frame.source, count_block).items():
        ids, shares = (tally.values, tally.weights / tally.row_counts) if tally else ((), ())
        arms[columns[arm].format_level(value)] = Assigned(
            np.r_[np.nan, np.nan, ids], np.r_[single_counts, np.ones(len(ids))], np.r_[0, 1, shares]
        )
    return arms


def _check_split(
    frame: ModelFrame,
    arm: str,
    sizes: Mapping[str, float],
    split: Mapping[str, float],
    level: float,
) -> Check:
    """Test each arm's size against its planned share: exact binomial, with Bonferroni's bound."""
    names, planned = list(sizes), dict.fromkeys(sizes, 0.0)
    for text, share in split.items():
        index = find_level(text, names, frame.predictors[arm].labels)
        planned[text if index is None else names[index]] = share
    counts = np.array([sizes.get(name, 0) for name in planned], float)
    shares, total = np.array(list(planned.values())), counts.sum()
    at_least = np.where(counts > 0, special.betainc(counts, total - counts + 1, shares), 1)
    at_most = np.where(counts < total, special.betainc(total - counts, counts + 1, 1 - shares), 1)
    p_values = 2 * np.minimum(at_least, at_most) * (len(planned) if len(planned) > 2 else 1)
    # An arm that is absent from the data or from the plan explains the others' deviations.
    index = int(np.lexsort([counts - total * shares, p_values.round(12), shares > 0])[0])
    check = build_check(
        "split_mismatch",
        p_values.min() < level,
        [arm],
        p_value=min(p_values.min(), 1),
        size=counts[index],
        total=total,
        planned_share=shares[index],
    )
    return replace(check, levels=((arm, list(planned)[index]),))


def _check_losses(
    frame: ModelFrame, arm: str, arms: Mapping[str, Assigned], control: int, level: float
) -> Check:
    control_name = frame.predictors[arm].levels[control]
    shares = {n: np.average(each.lost_shares, weights=each.counts) for n, each in arms.items()}
    p_values = {}
    for name in sorted(arms.keys() - {control_name}):
        pair = (arms[name], arms[control_name])
        counts = np.concatenate([each.counts for each in pair])
        values = np.concatenate([each.lost_shares for each in pair])
        is_first = np.arange(len(counts)) < len(pair[0].counts)
        is_material = abs(shares[name] - shares[control_name]) > MIN_LOSS_GAP
        p_values[name] = compare_means(values, is_first, counts, counts) if is_material else 1
    name = min(p_values, key=p_values.__getitem__)
    p_value = min(p_values[name] * len(p_values), 1)
    check = build_check(
        "uneven_loss",
        p_value < level,
        [arm],
        p_value=p_value,
        size=arms[name].counts.sum(),
        share=shares[name],
        control_share=shares[control_name],
    )
    return replace(check, levels=((arm, name), (arm, control_name)))


def _test_balance(
    frame: ModelFrame, design: ArmDesign, control: int
) -> Iterator[tuple[float, str]]:
    """Yield (p-value, predictor) for each arm and each number or level, on the subsample."""
    sample = frame.subsample
    for code in set(np.unique(sample[design.arm])) - {control}:
        block = sample.take(np.isin(sample[design.arm], [code, control]))
        is_first = block[design.arm] == code
        units = design.grouping.encode_groups(block) if design.grouping else None
        for name, profile in frame.predictors.items():
            if name == design.arm:
                continue
            if profile.is_categorical:
                count = MAX_BALANCE_LEVELS if len(profile.levels) > 2 else 1
                columns = [block[name] == i for i in np.argsort(-profile.case_counts)[:count]]
            else:
                columns = [block[name].clip(*np.quantile(block[name], WINSOR_QUANTILES))]
            for values in columns:
                yield (
                    compare_means(values, is_first, block[WEIGHT], np.ones(len(block)), units),
                    name,
                )


def compare_means(
    values: np.ndarray,
    is_first: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    units: np.ndarray | None = None,
) -> float:
    """Return the p-value of equal means in two groups, from the largest of three variances.

    Those are the robust, the pooled and the clustered one, so that neither a rare value nor a
    small group causes false alarms. A row's `weights` is the total over its `counts` cases.
    """
    totals, sizes = np.bincount(is_first, weights, 2), np.bincount(is_first, counts, 2)
    if units is not None:
        sizes = np.array([len(np.unique(units[side])) for side in (is_first, ~is_first)])
    if sizes.min() < 2 or values.min() == values.max():
        return 1.0
    loadings = np.where(is_first, weights / totals[1], -weights / totals[0])
    deviations = values - np.average(values, weights=weights)
    squared_loadings = loadings**2 / np.maximum(counts, 1)
    variance = max(
        squared_loadings @ deviations**2,
        squared_loadings.sum() * np.average(deviations**2, weights=weights),
        0 if units is None else (np.bincount(units, loadings * deviations) ** 2).sum(),
    )
    return float(compute_two_sided_p(loadings @ deviations / np.sqrt(variance), sizes.sum() - 2))
