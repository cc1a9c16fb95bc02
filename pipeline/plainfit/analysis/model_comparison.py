"""Tests between nested models, and between the segments of one model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from plainfit.estimators.hypothesis_tests import (
    apply_holm_correction,
    compute_critical_value,
    compute_hotelling_p,
    compute_joint_p,
    compute_two_sided_p,
)
from plainfit.estimators.stored_model import StoredModel
from plainfit.methods import links
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import RAW, VARIANTS, Shape
from plainfit.results.models import Model
from plainfit.results.run import HeterogeneityTest, NestedTest
from plainfit.results.variable_effects import Contrast, Interval, VariableEffect
from plainfit.results.variants import StoredFit

NESTED_MODEL_SHARED_FIELDS = (
    "dataset",
    "rows_key",
    "family",
    "family_options",
    "event",
    "weights",
    "frequency",
    "trials",
    "exposure",
)


def run_nested_tests(models: Sequence[Model]) -> Iterator[NestedTest]:
    unsegmented = [model for model in models if model.status == "ok" and model.segment is None]
    for small, large in permutations(unsegmented, 2):
        is_comparable = all(
            getattr(small, key) == getattr(large, key) for key in NESTED_MODEL_SHARED_FIELDS
        )
        if is_comparable and (test := _run_nested_test(small, large)):
            yield test


def _run_nested_test(small: Model, large: Model) -> NestedTest | None:
    """Use the covariance of `large`, so that the test agrees with its coefficient table."""
    small_variant, large_variant = small.get_variant(RAW), large.get_variant(RAW)
    assert (
        small_variant
        and large_variant
        and small_variant.stored
        and large_variant.stored
        and large.family
    )
    small_columns = set(map(frozenset, small_variant.stored.columns))
    added = [
        i
        for i, column in enumerate(large_variant.stored.columns)
        if frozenset(column) not in small_columns
    ]
    is_nested = len(small_columns) + len(added) == len(large_variant.stored.columns)
    df_large = int(large_variant.fit["df_residual"] or 0)
    df = int(small_variant.fit["df_residual"] or 0) - df_large
    # A stored fit is not adjusted for trend or autocorrelation, so its test would be spurious.
    if large.errors.is_time_adjusted or small.errors.is_time_adjusted:
        return None
    if (
        not is_nested
        or df <= 0
        or small_variant.stored.outcome != large_variant.stored.outcome
        or large_variant.separated
    ):
        return None
    capabilities = FAMILIES[large.family].capabilities
    is_f_test = capabilities.has_residual_variance
    if (
        large.errors.kind != "classical"
        or (large.weights and not is_f_test)
        or not capabilities.has_likelihood
    ):
        chi_squared, rank = _compute_wald_statistic(
            small_variant.stored, StoredModel.from_result(large, large_variant.stored), added
        )
        if rank < df:
            return None
        test = "F" if is_f_test else "Wald"
    else:
        small_value, large_value = (
            variant.fit["log_likelihood"] or 0 for variant in (small_variant, large_variant)
        )
        chi_squared, test = 2 * (large_value - small_value), "likelihood ratio"
        if is_f_test:
            chi_squared = float(np.expm1(min(chi_squared / large.rows_used, 600)) * df_large)
            test = "F"
    p_value = compute_joint_p(chi_squared, df, large_variant.stored.df or np.inf)
    if large.errors.kind == "cluster" and large_variant.stored.df:
        if large_variant.stored.df < df:
            return None
        p_value = compute_hotelling_p(chi_squared, df, large_variant.stored.df)
    return NestedTest(
        smaller=small.name,
        larger=large.name,
        added=tuple(
            dict.fromkeys(f.variable for i in added for f in large_variant.stored.columns[i])
        ),
        test=test,
        statistic=max(chi_squared, 0) / (df if is_f_test else 1),
        df=df,
        p_value=p_value,
        clear=p_value < 1 - large.confidence,
    )


def _compute_wald_statistic(
    small: StoredFit, large_model: StoredModel, added: list[int]
) -> tuple[float, int]:
    """Return the Wald χ² of the `added` columns and its rank, or zeros if it is inestimable."""
    large = large_model.record
    centers = {shift.factor: shift.center for shift in large.scalings}
    # With different centers, the same columns may span a different model.
    if large.aliases or any(centers[shift.factor] and not shift.center for shift in small.scalings):
        return 0.0, 0
    covariance, width = large_model.covariance, len(large.columns)
    parameter_indices = [start + i for start in range(0, len(covariance), width) for i in added]
    parameter_indices = [i for i in parameter_indices if covariance[i, i] > 0]
    errors = np.sqrt(covariance.diagonal()[parameter_indices])
    correlation = covariance[np.ix_(parameter_indices, parameter_indices)] / np.outer(
        errors, errors
    )
    z = np.array(large.parameters)[parameter_indices] / errors
    solution, _, rank, _ = np.linalg.lstsq(correlation, z, rcond=1e-12)
    return float(z @ solution), int(rank)


def compare_segments(segments: Sequence[Model]) -> tuple[HeterogeneityTest, ...]:
    """Return each variable's most heterogeneous contrast, or else its most significant one."""
    fitted = [model for model in segments if model.status == "ok"]
    headlines = {model.headline for model in fitted}
    shape = headlines.pop() if len(headlines) == 1 else RAW
    # Each segment has its own Box-Cox power, whose error the test would mistake for a difference.
    if isinstance(method := VARIANTS[shape], Shape) and method.box_cox:
        shape = RAW
    contrasts_by_key: dict[tuple, dict[str, tuple[VariableEffect, Contrast]]] = {}
    for model in fitted:
        variant = model.get_variant(shape)
        assert variant and model.segment is not None
        for effect in variant.variable_effects:
            for key, contrast in _iterate_comparable_contrasts(model, effect):
                contrasts_by_key.setdefault(key, {})[model.segment] = effect, contrast
    comparisons = {
        key: _test_heterogeneity(key, by_segment)
        for key, by_segment in contrasts_by_key.items()
        if len(by_segment) > 1
    }
    confidence, row_counts = segments[0].confidence, {m.segment: m.rows_used for m in fitted}
    averages = {
        key: _average_contrasts(
            comparison,
            np.array([row_counts[segment] for segment in comparison.contrasts]),
            confidence,
        )
        for key, comparison in comparisons.items()
    }
    heterogeneous_keys = apply_holm_correction(
        {key: comparison.p_value for key, comparison in comparisons.items()}, 1 - confidence
    )
    significant_keys = apply_holm_correction(
        {key: p_value for key, (_, p_value) in averages.items()}, 1 - confidence
    )
    best: dict[str, HeterogeneityTest] = {}

    def get_sort_key(key: tuple) -> tuple:
        if key in heterogeneous_keys:
            return 0, comparisons[key].p_value, -comparisons[key].q
        return 1, averages[key][1], 0

    for key in sorted(comparisons, key=get_sort_key):
        average = replace(
            averages[key][0], verdict="clear" if key in significant_keys else "unclear"
        )
        comparison = replace(comparisons[key], differs=key in heterogeneous_keys, average=average)
        best.setdefault(comparison.variable, comparison)
    return tuple(best.values())


def _iterate_comparable_contrasts(
    model: Model, effect: VariableEffect
) -> Iterator[tuple[tuple, Contrast]]:
    """Yield (key, contrast) for the contrasts whose definition is the same in every segment."""
    if effect.step is None:
        return
    has_levels = bool(model.get_variable(effect.variable).levels)
    pairs = [(None, contrast) for contrast in effect.levels or [effect.step]]
    for outcome, contrast in effect.other_outcomes or pairs:
        if not contrast.withheld and contrast.given is None:
            # A line's step is the same from any start, and a curve's is not.
            endpoints = (contrast.start, contrast.end) if has_levels or effect.local_steps else ()
            yield (effect.variable, outcome, effect.proportional, *endpoints), contrast


def _test_heterogeneity(
    key: tuple, by_segment: dict[str, tuple[VariableEffect, Contrast]]
) -> HeterogeneityTest:
    effects, contrasts = zip(*by_segment.values(), strict=True)
    # Ordinal segments may split the outcome at different levels: only odds ratios are comparable.
    has_different_splits = len({effect.outcome_levels for effect in effects}) > 1
    by_ratio = all(contrast.ratio and contrast.log_ratio_error for contrast in contrasts) and (
        effects[0].scale != "chance" or has_different_splits
    )
    values, errors = _stack_estimates_and_errors(contrasts, by_ratio)
    weights = 1 / np.maximum(errors, 1e-12 * np.abs(values).max() + 1e-100) ** 2
    q = float(weights @ (values - np.average(values, weights=weights)) ** 2)
    return HeterogeneityTest(
        variable=key[0],
        scale=effects[0].scale,
        by_ratio=by_ratio,
        proportional=key[2],
        outcome_levels=(key[1],) if key[1] else effects[0].outcome_levels,
        contrasts=dict(zip(by_segment, contrasts, strict=True)),
        q=q,
        p_value=compute_joint_p(q, len(contrasts) - 1, np.inf),
        differs=False,
    )


def _stack_estimates_and_errors(contrasts: Iterable[Contrast], by_ratio: bool) -> np.ndarray:
    """Return the estimates and standard errors, as log ratios if `by_ratio`."""
    return np.transpose(
        [
            (np.log(contrast.ratio.estimate), contrast.log_ratio_error)
            if by_ratio and contrast.ratio
            else (contrast.difference.estimate, contrast.std_error)
            for contrast in contrasts
        ]
    )


def _average_contrasts(
    comparison: HeterogeneityTest, row_counts: np.ndarray, confidence: float
) -> tuple[Contrast, float]:
    """Return the mean contrast, weighted by `row_counts`, and its p-value.

    Precision weights would depend on the unreliable standard errors of small segments.
    """
    values, errors = _stack_estimates_and_errors(comparison.contrasts.values(), comparison.by_ratio)
    mean, error = (
        values @ row_counts / row_counts.sum(),
        np.linalg.norm(errors * row_counts) / row_counts.sum(),
    )
    interval = mean + compute_critical_value(confidence, np.inf) * error * np.array([0, -1, 1])
    first, ratio = next(iter(comparison.contrasts.values())), None
    if comparison.by_ratio:
        ratios = links.exp(interval)
        ratio, interval = Interval.from_values(ratios), first.before * (ratios - 1)
    average = Contrast(
        start=first.start,
        end=first.end,
        before=first.before,
        after=first.before + float(interval[0]),
        difference=Interval.from_values(interval),
        ratio=ratio,
        verdict="unclear",
    )
    return average, float(compute_two_sided_p(mean / (error + 1e-300), np.inf))
