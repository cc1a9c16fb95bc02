"""Fits a model with the covariance and time adjustment that its rows' dependence requires."""

from dataclasses import dataclass, replace

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.dependence.clusters import (
    examine_clusters,
    measure_trial_dispersion,
    select_cluster,
)
from plainfit.analysis.dependence.scores import (
    UnitScores,
    encode_values,
    map_groups,
    measure_grouping,
)
from plainfit.analysis.dependence.series import SeriesEvidence, examine_series, list_time_columns
from plainfit.analysis.dependence.time_adjustment import (
    PERIOD_LIMITS,
    TimeAdjustment,
    adjust_for_time,
)
from plainfit.analysis.diagnostics import residual_tests
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.design.grouping import Grouping, group_by_column, group_by_interval
from plainfit.design.model_frame import ModelFrame
from plainfit.design.skip_reasons import SkipReason
from plainfit.estimators.covariance.error_plan import (
    ErrorPlan,
    plan_automatic_errors,
    plan_explicit_errors,
)
from plainfit.estimators.cross_validation import Folds, split_by_group, split_by_time
from plainfit.estimators.fitted_model import EXACT_FIT_DISPERSION, EvaluatedBlock, FittedModel
from plainfit.estimators.variant_fits import VariantFits, add_covariances, fit_model
from plainfit.results.models import Check
from plainfit.results.standard_errors import StandardErrorSpec


@dataclass(frozen=True)
class StructuredFits:
    """Tables use `specified` and conclusions use `narrated`. They differ only if `time` refits."""

    specified: VariantFits
    narrated: VariantFits
    plan: ErrorPlan  # of `narrated`
    table_plan: ErrorPlan  # of `specified`
    clusters: Grouping | None
    time: TimeAdjustment | None
    errors: StandardErrorSpec
    checks: tuple[Check, ...]

    @property
    def units(self) -> Grouping | None:
        """The groups that can be taken as independent, or None if the rows can."""
        return self.clusters or (self.time.periods if self.time else None)

    def split_folds(self, fit: FittedModel) -> Folds | None:
        """Return validation folds for `fit`, one of `specified`, or None for leave-one-out."""
        by_group = split_by_group(fit, self.clusters) if self.clusters else None
        if (
            (by_group and self.clusters and self.clusters.column)
            or fit.has_fixed_effects
            or not self.time
        ):
            return by_group
        return split_by_time(fit, self.time.column)


def fit_with_structure(frame: ModelFrame) -> StructuredFits:
    fits, explicit = fit_model(frame), frame.spec.model.errors
    rows, declared = fits.base.evaluate_block(frame.subsample), _get_declared_clusters(frame)
    detected, series, checks = (
        _examine_rows(rows, declared) if _has_residuals(rows) else (None, None, [])
    )
    groupings = _combine_groupings(rows, declared, detected)
    clusters, time = next(iter(groupings), None), None
    if (
        series
        and _is_serial(frame, series)
        and (not explicit or _is_beyond_hac_lags(series, explicit.hac))
    ):
        time = adjust_for_time(fits, series, clusters)
    if time and time.is_insufficient:
        checks = [
            replace(check, raised=True, caution=True)
            if check and check.code == "autocorrelated"
            else check
            for check in checks
        ]

    if time and time.is_refitted:
        plan = _plan_errors(time.fits, groupings, time.periods)
        periods = group_by_interval(frame, time.column, *PERIOD_LIMITS)
        table_plan = _plan_errors(fits, groupings, periods)
        common_shapes = [name for name in fits.by_name if name in time.fits.by_name]
        specified = add_covariances(_keep_shapes(fits, common_shapes), table_plan)
        narrated = add_covariances(_keep_shapes(time.fits, common_shapes), plan)
    else:
        plan = table_plan = _plan_errors(fits, groupings, time.periods if time else None)
        specified = narrated = add_covariances(fits, plan)
    errors = _record_errors(frame, table_plan, plan, time)
    errors = replace(errors, detected=detected.column if detected and not explicit else None)
    return StructuredFits(
        specified, narrated, plan, table_plan, clusters, time, errors, tuple(filter(None, checks))
    )


def _examine_rows(
    rows: EvaluatedBlock, declared: Grouping | None
) -> tuple[Grouping | None, SeriesEvidence | None, list[Check | None]]:
    """Return the detected clusters, the evidence of dependence over time, and their checks."""
    frame, checks = rows.fit.frame, list[Check | None]()
    candidates = examine_clusters(rows, _encode_groups(declared, rows))
    candidate = select_cluster(candidates)
    detected = _select_clusters(frame, candidate.column if candidate else None)
    if frame.spec.model.trials and not (declared or detected):
        detected, check = _examine_trials(rows)
        checks.append(check)
    clusters = next(iter(_combine_groupings(rows, declared, detected)), None)
    if series := _find_series(rows, _encode_groups(clusters, rows)):
        explicit = frame.spec.model.errors
        is_ignored = explicit is not None and explicit.hac is None
        figures = {"correlation": series.correlation}
        checks.append(
            build_check(
                "autocorrelated", series.is_dependent, [series.column], is_ignored, **figures
            )
        )
        # Groups such as quarters show the same dependence, which the time adjustment covers.
        if (
            candidate
            and series.is_dependent
            and map_groups(series.codes, candidate.codes) is not None
        ):
            detected = None
    checks.append(_check_clusters(rows, detected or declared, declared, bool(candidates)))
    return detected, series, checks


def _combine_groupings(
    rows: EvaluatedBlock, declared: Grouping | None, detected: Grouping | None
) -> list[Grouping]:
    """`detected` replaces a `declared` grouping that it contains, and joins one that it crosses."""
    if declared and detected:
        inner, outer = (
            encode_values(grouping.encode_groups(rows.block)) for grouping in (declared, detected)
        )
        return [declared, detected] if map_groups(inner, outer) is None else [detected]
    return [grouping for grouping in (declared, detected) if grouping]


def _encode_groups(grouping: Grouping | None, rows: EvaluatedBlock) -> np.ndarray | None:
    return encode_values(grouping.encode_groups(rows.block)) if grouping else None


def _has_residuals(rows: EvaluatedBlock) -> bool:
    """An exact fit's residuals are rounding error, and a separated fit's are unusable."""
    fit = rows.fit
    is_count = fit.capabilities.has_fixed_dispersion
    is_exact = (
        residual_tests.compute_dispersion(rows) < EXACT_FIT_DISPERSION if is_count else fit.is_exact
    )
    return not is_exact and fit.separation_directions is None


def _get_declared_clusters(frame: ModelFrame) -> Grouping | None:
    spec = frame.spec
    panel = sorted(spec.model.panel, key=lambda name: name == spec.dataset.time)
    for name in filter(None, [spec.cluster, *panel[:1], spec.dataset.id]):
        grouping = group_by_column(frame, name)
        if name == spec.cluster or (grouping.has_repeats and grouping.group_count > 1):
            return grouping
    return None


def _select_clusters(frame: ModelFrame, detected_column: str | None) -> Grouping | None:
    """The column that the previous run detected is kept while it still groups the rows."""
    previous = frame.spec.previous_errors
    previous_column = (
        previous.detected
        if previous.detected in frame.context_columns and previous.detected != frame.spec.dataset.id
        else None
    )
    groupings = (
        group_by_column(frame, name) for name in (previous_column, detected_column) if name
    )
    return next(
        (grouping for grouping in groupings if grouping.has_repeats and grouping.group_count > 1),
        None,
    )


def _check_clusters(
    rows: EvaluatedBlock, clusters: Grouping | None, declared: Grouping | None, is_tested: bool
) -> Check | None:
    """A declared grouping needs a check only where explicit `errors` ignore it."""
    explicit = rows.fit.config.errors
    is_ignored = bool(clusters and explicit and explicit.cluster != clusters.column)
    if clusters is None or clusters.column is None:
        return build_check("clustered", False) if is_tested else None
    if clusters is declared and not is_ignored:
        return None
    evidence = measure_grouping(
        UnitScores.from_rows(rows), encode_values(clusters.encode_groups(rows.block))
    )
    is_raised = clusters is not declared or evidence.is_material(thresholds.DEPENDENCE_LEVEL)
    names = [clusters.column]
    return build_check("clustered", is_raised, names, is_ignored, clusters=clusters.group_count)


def _examine_trials(rows: EvaluatedBlock) -> tuple[Grouping | None, Check]:
    """The trials of one source row form a cluster if the rows are overdispersed."""
    frame = rows.fit.frame
    source_rows = group_by_column(frame, None)
    evidence = measure_trial_dispersion(rows.fit, source_rows)
    is_raised = evidence.is_material(thresholds.DECLARED_LEVEL)
    is_ignored = frame.spec.model.errors is not None
    check = build_check("overdispersed", is_raised, (), is_ignored, dispersion=evidence.inflation)
    return source_rows if is_raised else None, check


def _find_series(rows: EvaluatedBlock, clusters: np.ndarray | None) -> SeriesEvidence | None:
    """Of several date columns, return the previous run's, or else the most dependent."""
    frame = rows.fit.frame
    columns = list_time_columns(frame)
    level = thresholds.DECLARED_LEVEL if frame.spec.dataset.time else thresholds.DEPENDENCE_LEVEL
    candidates = (examine_series(rows, name, clusters, level / len(columns)) for name in columns)
    previous = frame.spec.previous_errors.time
    return max(
        filter(None, candidates),
        key=lambda evidence: (
            evidence.column == previous,
            evidence.is_dependent,
            abs(evidence.correlation),
        ),
        default=None,
    )


def _is_serial(frame: ModelFrame, series: SeriesEvidence) -> bool:
    was_detected = series.column == frame.spec.previous_errors.time
    return series.is_dependent or series.may_have_trend or was_detected


def _is_beyond_hac_lags(series: SeriesEvidence, lags: int | None) -> bool:
    """Newey-West errors cannot correct for a trend, or for autocorrelation beyond `lags`."""
    if lags is None:
        return False
    return series.has_trend or abs(series.correlation) ** (lags + 1) > thresholds.HAC_REMAINDER


def _plan_errors(
    fits: VariantFits, clusters: list[Grouping], periods: Grouping | None
) -> ErrorPlan:
    fit = fits.base
    if fit.config.errors:
        return plan_explicit_errors(fit.frame)
    rows, family = fit.evaluate_block(fit.frame.subsample), fit.frame.family
    is_unequal = (
        not (clusters or periods)
        and _has_residuals(rows)
        and (
            residual_tests.is_heteroskedastic(rows)
            if family.capabilities.has_residual_variance
            else family.capabilities.has_fixed_dispersion
            and residual_tests.compute_dispersion(rows) > thresholds.DISPERSION
        )
    )
    return plan_automatic_errors(fit.frame, clusters, periods, is_unequal)


def _keep_shapes(fits: VariantFits, names: list[str]) -> VariantFits:
    skipped = dict.fromkeys(fits.by_name.keys() - names, SkipReason.TIME_ADJUSTMENT_FAILED())
    return replace(
        fits, by_name={name: fits.by_name[name] for name in names}, skipped=fits.skipped | skipped
    )


def _record_errors(
    frame: ModelFrame, table_plan: ErrorPlan, plan: ErrorPlan, time: TimeAdjustment | None
) -> StandardErrorSpec:
    table, process = table_plan.table, time.fits.base.error_process if time else None
    clusters = next((grouping for grouping in plan.groupings if not grouping.is_interval), None)
    periods = next((grouping for grouping in table_plan.groupings if grouping.is_interval), None)
    return StandardErrorSpec(
        kind=table.kind,
        cluster=clusters.column if clusters else None,
        clusters=clusters.group_count if clusters else None,
        lags=table.lags,
        file_order=table.lags is not None and not frame.spec.dataset.time,
        secondary_kind=next(
            (estimator.kind for estimator in plan.conclusions if estimator.kind != table.kind), None
        ),
        automatic=frame.spec.model.errors is None,
        time=time.column if time else None,
        periods=periods.group_count if periods else None,
        trend=bool(time and time.trend),
        autoregressive_order=process.order if process else 0,
        process=process.kind if process else None,
    )
