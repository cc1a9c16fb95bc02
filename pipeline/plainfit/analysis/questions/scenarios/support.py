"""Finds the rows that a scenario moves beyond the data, or onto an unidentified coefficient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.scenarios.margins import DesignRows, build_design_rows
from plainfit.core.table import Block
from plainfit.design.frequencies import get_frequencies
from plainfit.design.scenario_edits import Edit
from plainfit.design.variable_profile import VariableProfile
from plainfit.estimators.fitted_model import FittedModel

FAR_DISTANCE, CLEAR_DISTANCE = 0.5, 0.15  # beyond a variable's range, in widths of that range
# Multiples of the 99th percentile of the leverage in the data.
UNSEEN_LEVERAGE, FAR_LEVERAGE = 2, 10
LEVERAGE_QUANTILE = 0.99
# An empty pair of levels is not chance if independent variables would give it this many cases.
MIN_EXPECTED_CASES = 5
TOLERANCE = 1e-6

# The key of a mask is its name and its variable, or None if it is about the whole row.
Masks = dict[tuple[str, str | None], np.ndarray]


@dataclass(frozen=True)
class DataSupport:
    """Where the rows of a fit lie. It holds no rows, so it can be sent to workers."""

    fit: FittedModel
    edits: Sequence[Edit]
    whitening: np.ndarray  # F, such that a row's leverage is proportional to |F'x|²
    typical_leverage: float
    unseen_levels: dict[str, np.ndarray]  # by variable: a mask of those that no set level has

    def find_rows(self, before: DesignRows, after: DesignRows) -> Masks:
        masks, is_outside = Masks(), np.zeros(len(before.block), bool)
        for edit in self.edits:
            if not self.fit.frame.predictors[edit.variable].is_categorical:
                masks |= self._compare_with_range(edit.variable, after.block[edit.variable])
                is_outside |= masks["below", edit.variable] | masks["above", edit.variable]
        old, new = (rows.matrix.compute_quadratic_form(self.whitening) for rows in (before, after))
        ratio = np.where(is_outside, 0, new / np.maximum(old, self.typical_leverage))
        is_unseen = ratio > UNSEEN_LEVERAGE
        for name, is_unseen_level in self.unseen_levels.items():
            is_unseen |= is_unseen_level[_encode(self.fit.frame.predictors[name], after.block)]
        masks["unseen", None] = is_unseen & ~is_outside
        masks["outside", None] = is_unseen | is_outside
        masks["far_unseen", None] = ratio > FAR_LEVERAGE
        return masks | self._find_unidentified_rows(before, after)

    def _compare_with_range(self, name: str, values: np.ndarray) -> Masks:
        """A logged variable's distance is on the log scale, as the fit extrapolates on that."""
        fit = self.fit
        is_logged = any(base.log for base in fit.design.base_factors if base.variable == name)
        statistics = fit.frame.predictors[name].summary_statistics
        low, high = statistics[is_logged].low, statistics[is_logged].high
        scaled, width = np.log(values) if is_logged else values, high - low
        is_below, is_above = scaled < low - 1e-9 * width, scaled > high + 1e-9 * width
        distance = np.maximum(low - scaled, scaled - high)
        return {
            ("below", name): is_below,
            ("above", name): is_above,
            ("clearly_outside", name): distance > CLEAR_DISTANCE * width,
            ("far", name): (distance > FAR_DISTANCE * width)
            | ((values < 0) & (statistics[False].low >= 0)),
            ("nonpositive", name): (values <= 0) & (is_logged or name == fit.config.exposure),
        }

    def _find_unidentified_rows(self, before: DesignRows, after: DesignRows) -> Masks:
        fit, masks = self.fit, Masks()
        separation = () if fit.separation_directions is None else fit.separation_directions
        for name, vectors in (("aliased", [*fit.aliases.values()]), ("separated", separation)):
            directions = np.reshape(vectors, (-1, fit.column_count))
            old, new = before.matrix.multiply(directions), after.matrix.multiply(directions)
            tolerance = TOLERANCE * np.abs(directions).sum(axis=1, keepdims=True)
            masks[name, None] = (np.abs(new - old) > tolerance).any(axis=0)
            if name == "separated":
                masks["starts_separated", None] = (np.abs(old) > tolerance).any(axis=0)
        return masks


@dataclass(frozen=True)
class SampleLeverage:
    """The leverage of each row of the subsample, which all the scenarios of a fit share."""

    whitening: np.ndarray
    values: np.ndarray

    @staticmethod
    def from_fit(fit: FittedModel) -> "SampleLeverage":
        matrix = build_design_rows(fit, fit.frame.subsample).matrix
        eigenvalues, eigenvectors = np.linalg.eigh(matrix.compute_gram())
        is_spanned = eigenvalues > 1e-12 * eigenvalues[-1]
        whitening = eigenvectors[:, is_spanned] / np.sqrt(eigenvalues[is_spanned])
        return SampleLeverage(whitening, matrix.compute_quadratic_form(whitening))


def measure_support(
    fit: FittedModel, edits: Sequence[Edit], leverage: SampleLeverage
) -> DataSupport:
    # The rows of an uncommon level all have a high leverage, so those rows set the standard.
    set_levels = [edit for edit in edits if edit.level is not None]
    groups = [leverage.values[fit.frame.subsample[e.variable] == e.value] for e in set_levels]
    typical = max(np.quantile(g, LEVERAGE_QUANTILE) for g in (leverage.values, *groups) if len(g))
    unseen_levels = _find_unseen_levels(fit, set_levels)
    return DataSupport(fit, edits, leverage.whitening, float(typical), unseen_levels)


def _find_unseen_levels(fit: FittedModel, set_levels: Sequence[Edit]) -> dict[str, np.ndarray]:
    frame = fit.frame
    discrete = {name: each for name, each in frame.predictors.items() if not each.is_continuous}
    pairs = [(edit, name) for edit in set_levels for name in discrete if name != edit.variable]

    def count_pairs(block: Block) -> dict[tuple[Edit, str], np.ndarray]:
        return {
            (edit, name): np.bincount(
                _encode(discrete[name], block),
                (block[edit.variable] == edit.value) * get_frequencies(block),
                len(discrete[name].levels),
            )
            for edit, name in pairs
        }

    masks: dict[str, np.ndarray] = {}
    for (_, name), counts in (frame.fold_blocks(count_pairs) if pairs else {}).items():
        expected = discrete[name].case_counts * counts.sum() / frame.case_count
        if (is_unseen := (counts == 0) & (expected >= MIN_EXPECTED_CASES)).any():
            masks[name] = masks.get(name, False) | is_unseen
    return masks


def _encode(profile: VariableProfile, block: Block) -> np.ndarray:
    """Return the level indices. A number that is not one of its two levels gets the first."""
    values = block[profile.column.name]
    return (
        values
        if profile.is_categorical
        else (values == profile.values[-1]) * (len(profile.values) - 1)
    )
