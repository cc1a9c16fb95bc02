"""Builds a model's result record from its `ModelFrame`."""

from collections.abc import Mapping
from dataclasses import replace

from plainfit.analysis.accuracy import compute_accuracy
from plainfit.analysis.contrasts.average_effects import compute_average_effects
from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.analysis.contrasts.variable_effects import (
    build_contrast_estimators,
    correct_for_multiplicity,
    estimate_variable_effects,
)
from plainfit.analysis.dependence.scores import map_groups
from plainfit.analysis.dependence.structure import StructuredFits, fit_with_structure
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.analysis.diagnostics.run import run_checks
from plainfit.analysis.importance.ranking import (
    compute_inflation_factors,
    compute_partial_r_squared,
    get_r_squared,
    rank_variables,
)
from plainfit.analysis.plot_data import build_plot_data
from plainfit.analysis.questions import QuestionContext, answer_questions
from plainfit.analysis.small_groups import find_small_cells
from plainfit.analysis.variables import build_labelled_variable, describe_variable
from plainfit.analysis.variants.builder import build_variants
from plainfit.analysis.variants.coefficients import build_term_parts, list_omitted_variables
from plainfit.analysis.variants.fallback_shapes import is_spline_needed, keep_curvature_caution
from plainfit.analysis.variants.shape_selection import (
    add_shape_contrasts,
    compare_shapes,
    is_best_shape_needed,
)
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.variant_fits import VariantFits
from plainfit.methods.variants import RAW, SPLINE
from plainfit.results.base import to_finite_float
from plainfit.results.models import Effect, MaterialityThreshold, Model, ShapeComparison
from plainfit.results.plot_data import PlotData
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variables import Variable


def describe_predictors(
    frame: ModelFrame, previous_variables: Mapping[str, Variable]
) -> dict[str, Variable]:
    return {
        name: describe_variable(frame, profile, previous_variables.get(name))
        for name, profile in frame.predictors.items()
    }


def analyze_model(
    base_result: Model,
    frame: ModelFrame,
    previous_variables: Mapping[str, Variable],
    with_plots: bool,
    previous: Model | None = None,
) -> tuple[Model, PlotData | None]:
    """Fit every variant of `frame`, and add its contrasts and checks to `base_result`.

    The step sizes of `previous_variables` are reused, so that contrasts stay comparable.
    `previous` is the last successful result of the same model and segment.
    """
    structure, variables = fit_with_structure(frame), describe_predictors(frame, previous_variables)
    fits, trend = structure.narrated, structure.time.trend if structure.time else None
    narrated_frame = fits.base.frame
    added_variables = (
        {trend: describe_variable(narrated_frame, narrated_frame.predictors[trend])}
        if trend
        else {}
    )
    small_cells = find_small_cells(frame)
    estimators = {
        name: build_contrast_estimators(fit, variables | added_variables, small_cells)
        for name, fit in fits.by_name.items()
    }
    effects = {
        name: estimate_variable_effects(name, view_estimators)
        for name, view_estimators in estimators.items()
    }
    shapes = compare_shapes(fits, structure.units)
    headline = _select_headline(frame.spec.model.headline, fits, shapes)
    reported_effects, ranked_by = _select_reported_effects(
        structure, estimators, effects, shapes, headline
    )
    shapes = shapes and add_shape_contrasts(shapes, estimators, effects, reported_effects)

    raw, ranking_fit = structure.specified.by_name[RAW], fits.by_name[ranked_by]
    ranking = importance = rank_variables(raw, get_r_squared(raw))
    explained, inflation = _get_explained_share(ranking_fit), compute_inflation_factors(raw)
    if structure.errors.is_time_adjusted:
        explained = compute_partial_r_squared(ranking_fit, trend)
        ranking = rank_variables(ranking_fit, explained, trend)
    elif ranking_fit is not raw:
        ranking = rank_variables(ranking_fit, get_r_squared(ranking_fit))
    ranked_effects = tuple(
        reported_effects[entry.variable] for entry in ranking if entry.variable in reported_effects
    )
    rows = fits.by_name[headline].evaluate_block(narrated_frame.subsample)
    specified_fit = structure.specified.by_name[headline]
    headline_inflation = (
        inflation if specified_fit is raw else compute_inflation_factors(specified_fit)
    )
    context = DiagnosticContext(
        headline=headline,
        rows=rows,
        variables=variables | added_variables,
        effects=ranked_effects,
        inflation_factors=headline_inflation,
        shapes=shapes,
        trend=trend,
        units=structure.units,
        cluster_count=structure.errors.clusters,
        has_classical_errors=structure.plan.is_classical,
    )
    checks = (*structure.checks, *run_checks(context))
    if is_spline_needed(context, checks, fits):
        frame = replace(frame, spec=replace(frame.spec, added_shapes=(SPLINE,)))
        return analyze_model(base_result, frame, previous_variables, with_plots, previous)
    checks = tuple(keep_curvature_caution(context, check, fits) for check in checks)
    prediction_fit = structure.specified.by_name[ranked_by]
    prediction_rows = (
        rows if prediction_fit is rows.fit else prediction_fit.evaluate_block(frame.subsample)
    )
    variants = build_variants(
        structure, effects, {headline, *(effect.shape for effect in ranked_effects)}, checks
    )
    all_fits = (*structure.specified.by_name.values(), *fits.by_name.values())
    model = replace(
        _add_frame_summary(base_result, frame),
        errors=structure.errors,
        variables=tuple(variables.values()),
        added_variables=(*added_variables.values(), *_describe_structure_columns(frame, structure)),
        terms={name: parts for fit in all_fits for name, parts in build_term_parts(fit).items()},
        small_cells=small_cells,
        variants=variants,
        effects=_collect_effects(fits, ranked_effects, trend),
        importance=importance,
        vif={base.name: to_finite_float(vif) for base, (vif, _) in inflation.items()},
        headline=headline,
        ranked_by=ranked_by,
        explained=explained,
        ranking=ranking,
        variable_effects=ranked_effects,
        shapes=shapes,
        accuracy=compute_accuracy(prediction_rows, structure.split_folds(prediction_fit)),
        checks=checks,
    )
    question_context = QuestionContext(
        frame=frame, structure=structure, fit=ranking_fit, estimators=estimators, previous=previous
    )
    model = answer_questions(question_context, model)
    # A chart of an experiment's arm would show this fit's means and ranges, not the experiment's.
    charted = tuple(effect for effect in ranked_effects if not model.is_arm(effect.variable))
    return model, build_plot_data(rows, charted, estimators) if with_plots else None


def _describe_structure_columns(frame: ModelFrame, structure: StructuredFits) -> list[Variable]:
    names = [structure.errors.cluster, *(n for check in structure.checks for n in check.variables)]
    return [
        build_labelled_variable(frame.spec, frame.columns[name])
        for name in dict.fromkeys(names)
        if name
    ]


def _select_reported_effects(
    structure: StructuredFits,
    estimators: Mapping[str, list[ContrastEstimator]],
    effects: Mapping[str, tuple[VariableEffect, ...]],
    shapes: ShapeComparison | None,
    headline: str,
) -> tuple[dict[str, VariableEffect], str]:
    """Return each variable's effect for the summary, and the shape that they come from."""
    fit = structure.narrated.by_name[headline]
    reported_effects = {effect.variable: effect for effect in effects[headline]}
    if fit.has_fixed_effects:
        names = _list_group_level_variables(fit, structure)
        between_effects = [
            effect for effect in effects[RAW] if effect.variable in names and effect.step
        ]
        reported_effects |= {
            effect.variable: replace(effect, between_groups=True) for effect in between_effects
        }
        corrected = correct_for_multiplicity(list(reported_effects.values()), fit)
        return {effect.variable: effect for effect in corrected}, headline
    if (
        fit.config.headline == "auto"
        and shapes
        and is_best_shape_needed(shapes, estimators, effects)
    ):
        return {effect.variable: effect for effect in effects[shapes.best]}, shapes.best
    return reported_effects, headline


def _list_group_level_variables(within_fit: FittedModel, structure: StructuredFits) -> list[str]:
    """Return the predictors that are constant within clusters, so inestimable in `within_fit`."""
    if not structure.clusters or structure.clusters.column != structure.errors.cluster:
        return []
    block = within_fit.frame.subsample
    codes = structure.clusters.encode_groups(block)
    return [
        name
        for name in list_omitted_variables(within_fit)
        if map_groups(codes, block[name]) is not None
    ]


def _collect_effects(
    fits: VariantFits, reported_effects: tuple[VariableEffect, ...], trend: str | None
) -> tuple[Effect, ...]:
    """Return the average effects of `raw`, or of `within` if that variant is narrated."""
    raw, between_names = (
        fits.by_name[RAW],
        {effect.variable for effect in reported_effects if effect.between_groups},
    )
    effects = compute_average_effects(fits.base if fits.base.has_fixed_effects else raw)
    if between_names:
        pairs = zip(effects, compute_average_effects(raw), strict=True)
        effects = tuple(
            pooled if within.variable in between_names else within for within, pooled in pairs
        )
    return tuple(effect for effect in effects if effect.variable != trend)


def _add_frame_summary(base_result: Model, frame: ModelFrame) -> Model:
    """Return `base_result` with the fields that do not depend on a fit."""
    spec, model_config = frame.spec, frame.spec.model
    return replace(
        base_result,
        family=frame.family_name,
        family_options=frame.family.resolve_options(model_config),
        event=frame.event,
        rows_used=frame.case_count,
        rows_key=f"{frame.column_statistics.rows_hash % 2**64:016x}",
        missing={
            name: count for name, count in frame.column_statistics.missing_counts.items() if count
        },
        zeros={name: count for name, count in frame.column_statistics.zero_counts.items() if count},
        source_rows_used=frame.column_statistics.usable_row_count
        if model_config.frequency or model_config.trials
        else None,
        frequency=model_config.frequency,
        trials=model_config.trials,
        confidence=model_config.confidence,
        min_group_size=spec.min_group_size,
        screened=model_config.screened,
        unused_columns=spec.unused_columns,
        weights=model_config.weights,
        exposure=build_labelled_variable(spec, frame.columns[model_config.exposure])
        if model_config.exposure
        else None,
        panel=tuple(
            build_labelled_variable(spec, frame.columns[name]) for name in model_config.panel
        ),
        matters=MaterialityThreshold(size=model_config.matters.size, kind=model_config.matters.kind)
        if model_config.matters
        else None,
        outcome=describe_variable(frame, frame.outcome),
    )


def _select_headline(requested: str, fits: VariantFits, shapes: ShapeComparison | None) -> str:
    if requested in fits.by_name:
        return requested
    if requested == "best" and shapes and not shapes.scores[0].tied:
        return shapes.best
    return next((name for name, fit in fits.by_name.items() if fit.has_fixed_effects), RAW)


def _get_explained_share(fit: FittedModel) -> float:
    """Return the centered R² or pseudo-R². Without an intercept, `statistics` is uncentered."""
    if not fit.capabilities.has_r_squared:
        return max(float(fit.statistics["pseudo_r_squared"]), 0.0)
    statistics = fit.statistics if fit.design.formula.intercept else fit.original_scale_statistics
    return max(float(statistics["r_squared"]), 0.0)
