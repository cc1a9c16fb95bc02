"""The columns that `predict --explain` adds: each row's top reasons, and its residual."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from plainfit.core.table import Block, Column
from plainfit.data import arrow_conversion
from plainfit.design.model_frame import CELLS_PER_SLICE
from plainfit.prediction import residuals
from plainfit.prediction.contributions import ContributionSplitter, convert_contributions
from plainfit.prediction.output import format_text_values, format_values
from plainfit.prediction.predictor import BlockPrediction, Predictor

# A contribution below this share of the row's largest figure is rounding error, and no reason.
ZERO_TOLERANCE = 1e-9


@dataclass
class BlockExplanation:
    """The last axis is the rows of a block, and a blank row is NaN."""

    baseline: np.ndarray
    effects: np.ndarray  # of each predictor
    residuals: np.ndarray  # and their tail probabilities


class Explainer:
    """Explains the predictions of the segments of one model, which share their predictors."""

    def __init__(
        self, predictors: Sequence[Predictor], reason_count: int, has_outcome: bool
    ) -> None:
        self._splitters = {p: ContributionSplitter(p.fit, p.model.variables) for p in predictors}
        self._first, self._has_outcome = predictors[0], has_outcome
        self._variables = self._first.model.variables
        self._reason_count = min(reason_count, len(self._variables))

    def explain_block(
        self,
        columns: Mapping[str, Column],
        block: Block,
        results: Sequence[tuple[Predictor, np.ndarray, BlockPrediction]],
    ) -> dict[str, np.ndarray | pa.Array]:
        """`results` has each segment's predictor, its row indices in `block` and their result."""
        shapes = (len(block), (len(self._variables), len(block)), (2, len(block)))
        explanation = BlockExplanation(*(np.full(shape, np.nan) for shape in shapes))
        with np.errstate(all="ignore"):
            for predictor, indices, result in results:
                outcomes = None
                if self._has_outcome:
                    outcomes = residuals.read_outcomes(predictor, columns, block.take(indices))
                self._fill_rows(explanation, indices, predictor, result, outcomes)
        return self._label_outputs(explanation, columns, block)

    def _fill_rows(
        self,
        explanation: BlockExplanation,
        indices: np.ndarray,
        predictor: Predictor,
        result: BlockPrediction,
        outcomes: np.ndarray | None,
    ) -> None:
        assert result.encoded is not None
        fit, valid_rows = predictor.fit, np.flatnonzero(result.is_valid)
        chunk_size = CELLS_PER_SLICE // len(fit.record.columns) + 1
        for start in range(0, len(valid_rows), chunk_size):
            rows = valid_rows[start : start + chunk_size]
            chunk, prediction, targets = (
                result.encoded.take(rows),
                result.outputs[0, rows],
                indices[rows],
            )
            x = fit.build_columns(chunk)
            linear_predictor = fit.compute_linear_predictor(x, chunk)
            explanation.baseline[targets], explanation.effects[:, targets] = convert_contributions(
                self._splitters[predictor].split_linear_predictor(chunk),
                linear_predictor,
                partial(_predict_explained_value, predictor, prediction),
            )
            if outcomes is not None:
                explanation.residuals[:, targets] = residuals.compute_residuals(
                    predictor, outcomes[:, rows], prediction, x, linear_predictor
                )

    def _label_outputs(
        self, explanation: BlockExplanation, columns: Mapping[str, Column], block: Block
    ) -> dict[str, np.ndarray | pa.Array]:
        effects, rows = explanation.effects, np.arange(len(block))
        magnitudes = np.abs(effects)
        tolerance = ZERO_TOLERANCE * np.maximum(
            magnitudes.max(axis=0), np.abs(explanation.baseline)
        )
        order = np.argsort(-magnitudes, axis=0, kind="stable")
        names = format_text_values([variable.name for variable in self._variables])
        # A trend's value is its date.
        sources = (
            v.derivation.source if v.derivation and v.origin is not None else v.name
            for v in self._variables
        )
        values = [(columns[name], block[name]) for name in sources]
        outputs: dict[str, np.ndarray | pa.Array] = {"baseline": explanation.baseline}
        for rank, selected in enumerate(order[: self._reason_count], start=1):
            is_reason = magnitudes[selected, rows] > tolerance
            choices = arrow_conversion.from_numpy(selected, is_reason)
            outputs[f"reason_{rank}"] = names.take(choices)
            outputs[f"reason_{rank}_value"] = _select_values(values, selected, is_reason)
            outputs[f"reason_{rank}_effect"] = np.where(is_reason, effects[selected, rows], np.nan)
        others = effects[order[self._reason_count :], rows].sum(axis=0)
        outputs["other_effects"] = np.where(np.isnan(explanation.baseline), np.nan, others)
        return outputs | self._label_residuals(*explanation.residuals)

    def _label_residuals(self, values: np.ndarray, p_values: np.ndarray) -> dict[str, np.ndarray]:
        if not self._has_outcome:
            return {}
        if not residuals.has_tail_probability(self._first):
            return {"residual": values}
        is_unusual = p_values < 1 - self._first.model.confidence
        labels = np.where(np.isnan(p_values), "", np.where(is_unusual, "yes", "no"))
        return {"residual": values, "residual_p": p_values, "unusual": labels}


def _predict_explained_value(
    predictor: Predictor, prediction: np.ndarray, linear_predictor: np.ndarray
) -> np.ndarray:
    """With outcome levels, `prediction` is a level's index, and its probability is explained."""
    if predictor.levels:
        probabilities = predictor.fit.predict_probabilities(linear_predictor)
        return probabilities[prediction.astype(int), np.arange(len(prediction))]
    values = predictor.fit.predict_view(linear_predictor)
    return np.maximum(values, 0) if predictor.is_clipped_at_zero else values


def _select_values(
    values: Sequence[tuple[Column, np.ndarray]], selected: np.ndarray, is_reason: np.ndarray
) -> pa.Array:
    """Return each row's value of its `selected` variable, and format no other value."""
    groups = [np.flatnonzero(is_reason & (selected == index)) for index in range(len(values))]
    texts = [
        format_values(column, v[rows]) for (column, v), rows in zip(values, groups, strict=True)
    ]
    positions = np.zeros(len(selected), np.int64)
    positions[np.concatenate(groups)] = np.arange(np.count_nonzero(is_reason))
    return pa.concat_arrays(texts).take(arrow_conversion.from_numpy(positions, is_reason))
