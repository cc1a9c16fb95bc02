"""One data pass for all shapes: covariances, leave-one-out errors and influential rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plainfit.core.accumulators import TopRows
from plainfit.core.table import Block
from plainfit.design.frequencies import convert_to_single_cases, get_frequencies
from plainfit.design.model_frame import SUBSAMPLE_ROWS, ModelFrame
from plainfit.estimators.base_fit import BaseRows, FitT, Sums
from plainfit.estimators.covariance.error_plan import ErrorKind, ErrorPlan
from plainfit.estimators.covariance.registry import COVARIANCE_ESTIMATORS
from plainfit.estimators.hypothesis_tests import compute_wald_test
from plainfit.estimators.paired_errors import PairedPredictionErrors
from plainfit.estimators.solvers.qr_factorization import ColumnSet, QRFactorization

MAX_INFLUENTIAL_ROWS = 200


@dataclass(frozen=True)
class SandwichEstimator:
    """The base of each `Estimator` whose fits extend `BaseFit`."""

    factorization: QRFactorization

    @property
    def frame(self) -> ModelFrame:
        return self.factorization.columns.frame

    def add_covariances(
        self, fits: dict[str, FitT], influence_variants: Collection[str], plan: ErrorPlan
    ) -> tuple[dict[str, FitT], PairedPredictionErrors | None]:
        return _evaluate_fits(fits, influence_variants, plan)


def _evaluate_fits(
    fits: dict[str, FitT], influence_variants: Collection[str], plan: ErrorPlan
) -> tuple[dict[str, FitT], PairedPredictionErrors | None]:
    """Add covariances and statistics to `fits`, and influential rows to `influence_variants`.

    On large data with classical table errors, the other variants estimate their secondary robust
    covariance from the subsample. The two kinds then differ little, and the pass costs 1/3 less.
    """
    frame = next(iter(fits.values())).frame
    kinds = list(
        dict.fromkeys(replace(k, is_corrected=False) for k in (plan.table, *plan.conclusions))
    )
    fits = fits | _add_smearing_factors(
        {
            n: f
            for n, f in fits.items()
            if f.design.formula.outcome.log and f.capabilities.predicts_mean
        }
    )
    paired_variants = [
        name
        for name, fit in fits.items()
        if fit.capabilities.has_identity_link and not fit.fixed_effects
    ]
    columns = _build_column_set(fits)

    is_large = plan.table.kind == "classical" and frame.case_count > SUBSAMPLE_ROWS
    subsampled_variants = {name for name in fits if is_large and name not in influence_variants}

    def accumulate_block(block: Block) -> tuple[dict[str, Sums], np.ndarray | None]:
        sums_by_variant, losses = {}, []
        codes = {kind: kind.grouping.encode_groups(block) for kind in kinds if kind.grouping}
        for name, rows in _evaluate_block_per_fit(fits, columns, block):
            sums: Sums = {}
            if name not in subsampled_variants:
                sums["meats"] = tuple(
                    COVARIANCE_ESTIMATORS[k.kind].accumulate_meat(k, rows, codes.get(k))
                    for k in kinds
                )
            if name in influence_variants:
                influence = np.where(rows.leverage_inflation > 0, rows.influence, np.inf)
                sums["influential_rows"] = TopRows.from_block(
                    block, influence, MAX_INFLUENTIAL_ROWS
                )
            if name in paired_variants:
                is_predictable = rows.leverage_inflation > 0
                losses.append(
                    rows.compute_original_scale_losses(rows.loo_linear_predictor) * is_predictable
                )
                sums |= {"loo_loss": losses[-1].sum(), "loo_weight": rows.weights @ is_predictable}
            sums |= rows.sum_statistics()
            sums_by_variant[name] = sums
        scaled = np.array(losses) / get_frequencies(block) ** 0.5 if losses else None
        return sums_by_variant, None if scaled is None else scaled @ scaled.T

    sums, products = frame.fold_blocks(accumulate_block, len(columns.terms))
    for name in subsampled_variants:
        rows = fits[name].evaluate_block(frame.subsample)
        meats = (
            COVARIANCE_ESTIMATORS[kind.kind].accumulate_meat(kind, rows, None) for kind in kinds
        )
        sums[name]["meats"] = [
            m if m is None else m * frame.case_count / len(rows.y) for m in meats
        ]
    evaluated_fits = {
        name: _finalize_fit(
            fit, plan, dict(zip(kinds, sums[name]["meats"], strict=True)), sums[name]
        )
        for name, fit in fits.items()
    }
    if products is None:
        return evaluated_fits, None
    means = np.array([sums[name]["loo_loss"] for name in paired_variants]) / frame.case_count
    degree = fits[paired_variants[0]].loss.degree
    scores = {
        name: (sums[name]["loo_loss"] / sums[name]["loo_weight"]) ** (1 / degree)
        for name in paired_variants
    }
    return evaluated_fits, PairedPredictionErrors(
        paired_variants, means, products / frame.case_count, frame.case_count, scores, degree
    )


def _build_column_set(fits: dict[str, FitT]) -> ColumnSet:
    return ColumnSet.from_designs(
        next(iter(fits.values())).frame, [fit.design for fit in fits.values()]
    )


def _evaluate_block_per_fit(
    fits: dict[str, FitT], columns: ColumnSet, block: Block
) -> Iterator[tuple[str, BaseRows[Any]]]:
    matrix = columns.build_matrix(block)
    evaluated_blocks: dict[str, BaseRows[Any]] = {}
    for name, fit in fits.items():
        if leverage_source := next(
            (rows for rows in evaluated_blocks.values() if rows.fit.has_same_leverage(fit)), None
        ):
            yield (
                name,
                replace(
                    fit.evaluate_block(block, leverage_source.matrix),
                    leverage_source=leverage_source,
                ),
            )
        else:
            evaluated_blocks[name] = fit.evaluate_block(
                block, matrix.select_columns(columns.get_term_indices(fit.design.columns))
            )
            yield name, evaluated_blocks[name]


def _add_smearing_factors(log_outcome_fits: dict[str, FitT]) -> dict[str, FitT]:
    """Add Duan's smearing factor, which converts a predicted log to a predicted mean."""
    if not log_outcome_fits:
        return {}
    columns = _build_column_set(log_outcome_fits)

    def sum_block(block: Block) -> dict[str, float]:
        evaluated_blocks = _evaluate_block_per_fit(log_outcome_fits, columns, block)
        return {
            name: np.exp(rows.y - rows.linear_predictor[0]) @ rows.weights
            for name, rows in evaluated_blocks
        }

    totals = columns.frame.fold_blocks(sum_block, len(columns.terms))
    case_count = columns.frame.case_count
    return {
        name: replace(fit, smearing=totals[name] / case_count)
        for name, fit in log_outcome_fits.items()
    }


def _finalize_fit(fit: FitT, plan: ErrorPlan, meats: dict[ErrorKind, Any], sums: Sums) -> FitT:
    # The covariances depend on `is_exact`, which depends on the statistics.
    fit = fit.add_statistics(sums)
    covariances = {
        kind: COVARIANCE_ESTIMATORS[kind.kind].compute_covariance(
            kind, fit, meats[replace(kind, is_corrected=False)]
        )
        for kind in dict.fromkeys([plan.table, *plan.conclusions])
    }
    statistics = fit.statistics
    if fit.capabilities.has_residual_variance:
        chi_squared, rank, _ = compute_wald_test(fit, fit.slope_indices, covariances[plan.table])
        # Fewer clusters than terms cannot test all the terms at once.
        is_testable = rank == len(fit.slope_indices) > 0
        statistics = statistics | {"f_statistic": chi_squared / rank if is_testable else np.nan}
    return replace(
        fit,
        statistics=statistics,
        table_covariance=covariances[plan.table],
        covariances=tuple(covariances[kind] for kind in plan.conclusions),
        influential_rows=convert_to_single_cases(sums["influential_rows"].block)
        if "influential_rows" in sums
        else None,
    )
