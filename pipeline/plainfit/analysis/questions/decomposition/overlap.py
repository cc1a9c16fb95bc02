"""How the two groups differ in each predictor, and whether they have comparable rows."""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.decomposition.group_frame import INDICATOR, get_group_indices
from plainfit.analysis.questions.decomposition.mean_errors import compute_shares
from plainfit.analysis.questions.decomposition.parts import PartModel
from plainfit.core.table import Block
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import ModelFrame
from plainfit.design.variable_profile import VariableProfile
from plainfit.estimators.fitted_model import FittedModel
from plainfit.results.questions.decomposition import FactorMeans

TRIMMED_SHARE = 0.025  # at each end of a group's range
ALIAS_TOLERANCE, BALANCE_TOLERANCE = 1e-6, 1e-10


@dataclass(frozen=True)
class FactorSummary:
    means: FactorMeans | None = None
    is_balanced: bool = False
    is_small: bool = False
    lacks_level: tuple[bool, ...] = (False, False)  # in `from`, and in `to`


def summarize_factors(frame: ModelFrame) -> dict[str, FactorSummary]:
    profiles = {name: each for name, each in frame.predictors.items() if name != INDICATOR}

    def sum_block(block: Block) -> dict[str, np.ndarray]:
        groups, shares, sums = get_group_indices(block), compute_shares(frame, block), {}
        cases = np.ones(len(block)) * get_frequencies(block)
        for name, profile in profiles.items():
            if profile.is_continuous:
                sums[name] = np.bincount(groups, shares * block[name], 2)
                continue
            codes = block[name] if profile.is_categorical else profile.encode_levels(block[name])
            cells, cell_count = 2 * codes + groups, 2 * len(profile.levels)
            sums[name] = np.array([np.bincount(cells, v, cell_count) for v in (shares, cases)])
        return sums

    summaries = {}
    for name, totals in frame.fold_blocks(sum_block).items():
        if profiles[name].is_continuous:
            summaries[name] = FactorSummary(
                FactorMeans(start=totals[0].item(), end=totals[1].item())
            )
        else:
            shares, counts = totals.reshape(2, -1, 2)
            summaries[name] = _summarize_levels(
                profiles[name], shares, counts, frame.spec.min_group_size
            )
    return summaries


def _summarize_levels(
    profile: VariableProfile, shares: np.ndarray, counts: np.ndarray, min_group_size: int
) -> FactorSummary:
    """`shares` and `counts` have the shape (levels, groups)."""
    differences, level_counts = np.abs(shares[:, 1] - shares[:, 0]), counts.sum(axis=1)
    is_disclosable = ((counts == 0) | (counts >= min_group_size)).all(axis=1)
    is_binary, means = len(counts) == 2, None
    index = 1 - profile.reference_index if is_binary else int(differences.argmax())
    if is_disclosable.all() if is_binary else is_disclosable[index]:
        start, end = shares[index].tolist()
        means = FactorMeans(start=start, end=end, level=profile.levels[index])
    return FactorSummary(
        means,
        # Two levels are often balanced by chance.
        is_balanced=bool(len(counts) > 2 and differences.max() < BALANCE_TOLERANCE),
        is_small=bool(level_counts.sum() - level_counts.max() < min_group_size),
        lacks_level=tuple((counts == 0).any(axis=0).tolist()),
    )


def list_confounded_variables(fit: FittedModel) -> list[str]:
    """Return the variables of which the indicator is a linear combination, if it is aliased."""
    design = fit.design
    null_vector = fit.aliases.get(design.columns_by_variable[INDICATOR][0])
    if null_vector is None:
        return []
    is_involved = np.abs(null_vector) > ALIAS_TOLERANCE * np.abs(null_vector).max()
    return [
        name
        for name, indices in design.columns_by_variable.items()
        if name != INDICATOR and is_involved[indices].any()
    ]


def measure_overlap(model: PartModel, sample: Block) -> tuple[float, str | None]:
    """Return the groups' overlap on their linear discriminant, and its largest variable.

    The overlap is the larger share of a group that lies within the trimmed range of the other.
    It is zero only if the untrimmed ranges are disjoint.
    """
    fit, index = model.fit, model.indicator_index
    # A column of the inverse information regresses the indicator on the other columns.
    direction = -fit.covariance_factor[: fit.column_count] @ fit.covariance_factor[index]
    direction[index] = 0
    matrix, groups = fit.design.build_matrix(sample), get_group_indices(sample)
    scores = matrix.multiply(direction)
    start, end = scores[groups == 0], scores[groups == 1]
    if np.ptp(scores) <= ALIAS_TOLERANCE * np.square(fit.covariance_factor[index]).sum():
        return 1.0, None
    differences = matrix.multiply_transposed(np.where(groups, 1 / len(end), -1 / len(start)))
    part = model.parts[int((model.split_coefficients(direction) @ differences).argmax())]
    name = part.variables[0] if part.columns else None
    if start.max() < end.min():
        return 0.0, name
    shares = [1 / len(scores)]
    for inner, outer in ((start, end), (end, start)):
        low = np.quantile(outer, TRIMMED_SHARE, method="lower")
        high = np.quantile(outer, 1 - TRIMMED_SHARE, method="higher")
        shares.append(float(np.mean((inner >= low) & (inner <= high))))
    return max(shares), name
