"""Predict a file of new rows block by block, and write it as CSV."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from plainfit.config.loader import LoadedConfig
from plainfit.core.messages import CodedMessage
from plainfit.core.problems import ConfigError, RunError
from plainfit.core.table import Block, Column
from plainfit.methods.variants import (
    RAW,
    SELECTABLE_VARIANTS,
    VARIANTS,
    DifferencedVariant,
    FixedEffectsVariant,
    RescaledVariant,
    TimeAdjustedVariant,
)
from plainfit.prediction.explanation import Explainer
from plainfit.prediction.inputs import (
    build_input_dataset,
    encode_levels,
    get_outcome_variables,
    read_inputs,
)
from plainfit.prediction.message_codes import PredictionNote, PredictionProblem
from plainfit.prediction.output import SourceTextReader, write_rows
from plainfit.prediction.predictor import Predictor
from plainfit.results.models import Model
from plainfit.results.run import Results


def predict_csv(
    loaded: LoadedConfig,
    results: Results,
    model: str,
    variant: str | None,
    data: Path,
    out: TextIO,
    reason_count: int = 0,
) -> list[CodedMessage]:
    """Write every row of `data` with its predictions to `out`, and return notes on the rows.

    A positive `reason_count` adds the explanation, with that many reasons for each row.
    """
    segments = _get_fitted_segments(loaded, results, model)
    predictors = (
        _build_predictors(segments, variant) if variant else _build_default_predictors(segments)
    )
    first = next(iter(predictors.values()))
    name = loaded.config.models[model].dataset
    optional = get_outcome_variables(first.model) if reason_count else {}
    dataset = build_input_dataset(loaded.config.datasets[name], segments, data, optional)
    table = read_inputs(name, dataset, segments, optional)
    source_reader, output_names = SourceTextReader(name, dataset), first.output_names
    absent_names = [column for column in optional if column not in table.columns]
    explainer = (
        Explainer([*predictors.values()], reason_count, not absent_names) if reason_count else None
    )
    blank_counts, warning_counts, row_count = Counter[CodedMessage](), Counter[CodedMessage](), 0
    for block in table.iter_blocks():
        outputs = np.full((len(first.output_names), len(block)), np.nan)
        segment_results = []
        for predictor, indices in _assign_rows(predictors, table.columns, block, blank_counts):
            result = predictor.predict_block(table.columns, block.take(indices))
            outputs[:, indices] = result.outputs
            blank_counts += result.blank_counts
            warning_counts += result.warning_counts
            segment_results.append((predictor, indices, result))
        columns = first.label_outputs(outputs)
        if explainer:
            columns |= explainer.explain_block(table.columns, block, segment_results)
            if "residual" in columns:
                is_blank = np.isnan(columns["residual"]) & ~np.isnan(outputs[0])
                warning_counts += Counter({PredictionNote.NO_RESIDUAL(): int(is_blank.sum())})
        write_rows(out, source_reader.read_rows(len(block)), columns, with_header=not row_count)
        output_names = list(columns)
        row_count += len(block)
    return [
        *table.notes,
        *source_reader.build_notes(output_names),
        *(PredictionNote.NO_OUTCOME(name=column) for column in absent_names),
        *_list_caveats(list(predictors.values())),
        *(
            PredictionNote.BLANK_ROWS(count=n, row_count=row_count, reason=reason)
            for reason, n in blank_counts.items()
        ),
        *(
            PredictionNote.ROW_WARNING(count=n, row_count=row_count, warning=warning)
            for warning, n in warning_counts.items()
        ),
    ]


def _get_fitted_segments(loaded: LoadedConfig, results: Results, name: str) -> list[Model]:
    """Return the result of the model `name`, or one for each of its fitted segments."""
    if name not in loaded.config.models:
        raise ConfigError(PredictionProblem.UNKNOWN_MODEL(name=name, choices=loaded.config.models))
    stored = [model for model in results.models if model.name == name]
    if not stored or stored[0].formula != loaded.config.models[name].formula:
        raise RunError(PredictionProblem.MODEL_CHANGED(name=name))
    if not (fitted := [model for model in stored if model.status == "ok"]):
        raise RunError(PredictionProblem.MODEL_FAILED(name=name))
    return fitted


def _build_default_predictors(segments: Sequence[Model]) -> dict[str | None, Predictor]:
    """Use each summary's shape. One with fixed effects has no stored fit, so it gives `raw`."""
    predictors: dict[str | None, Predictor] = {}
    for model in segments:
        variant = model.get_variant(model.ranked_by)
        predictors |= _build_predictors(
            [model], model.ranked_by if variant and variant.stored else RAW
        )
    return predictors


def _build_predictors(segments: Sequence[Model], name: str) -> dict[str | None, Predictor]:
    if name not in VARIANTS:
        raise ConfigError(PredictionProblem.UNKNOWN_VARIANT(name=name, choices=SELECTABLE_VARIANTS))
    if isinstance(method := VARIANTS[name], TimeAdjustedVariant):
        raise ConfigError(PredictionProblem.VARIANT_NEEDS_HISTORY(name=name, source=method.source))
    if isinstance(method, DifferencedVariant):
        raise ConfigError(PredictionProblem.VARIANT_NEEDS_HISTORY(name=name, source=RAW))
    if isinstance(VARIANTS[name], FixedEffectsVariant):
        raise ConfigError(PredictionProblem.VARIANT_ABSORBS_GROUPS(name=name, raw=RAW))
    name = RAW if isinstance(VARIANTS[name], RescaledVariant) else name
    predictors = {
        m.segment: Predictor(m, variant) for m in segments if (variant := m.get_variant(name))
    }
    if predictors:
        return predictors
    model = segments[0]
    available = [v.name for v in model.variants if v.stored]
    if skipped := next((v for v in model.variants if v.name == name), None):
        raise RunError(
            PredictionProblem.VARIANT_SKIPPED(name=name, reason=skipped.reason, available=available)
        )
    raise ConfigError(
        PredictionProblem.VARIANT_NOT_FITTED(name=name, model=model.name, available=available)
    )


def _assign_rows(
    predictors: Mapping[str | None, Predictor],
    columns: Mapping[str, Column],
    block: Block,
    blank_counts: Counter[CodedMessage],
) -> list[tuple[Predictor, np.ndarray]]:
    """Pair each predictor with its row indices. Rows of no fitted segment go to `blank_counts`."""
    by = next(iter(predictors.values())).model.by
    if by is None:
        return [(predictors[None], np.arange(len(block)))]
    codes = encode_levels(by, columns[by.name], block[by.name])
    rows = {level.name: np.flatnonzero(codes == i) for i, level in enumerate(by.levels)}
    assigned = [
        (predictors[n], indices) for n, indices in rows.items() if n in predictors and len(indices)
    ]
    if unassigned_count := len(block) - sum(len(indices) for _, indices in assigned):
        blank_counts[PredictionNote.NO_SEGMENT(name=by.name)] += unassigned_count
    return assigned


def _list_caveats(predictors: Sequence[Predictor]) -> list[CodedMessage]:
    caveats = {
        PredictionNote.SEPARATED(): any(predictor.variant.separated for predictor in predictors),
        PredictionNote.PRIOR_DOMINATES(): any(
            predictor.variant.prior_dominates for predictor in predictors
        ),
    }
    return [caveat for caveat, applies in caveats.items() if applies]
