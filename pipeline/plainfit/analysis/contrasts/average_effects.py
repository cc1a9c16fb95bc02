"""Average slopes and level differences on the response scale, over every row."""

import numpy as np

from plainfit.analysis.robustness_value import compute_robustness_value
from plainfit.analysis.variants.coefficients import list_alias_constraints, list_omitted_variables
from plainfit.core.terms import Factor
from plainfit.design.basis import count_stored_columns
from plainfit.design.variable_profile import VariableProfile
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import select_covariance
from plainfit.estimators.predictive_margins import Margin, MarginEstimator
from plainfit.results.base import to_finite_float
from plainfit.results.models import Effect

EffectKey = tuple[str, str | None, int]  # variable, level, view


def compute_average_effects(fit: FittedModel) -> tuple[Effect, ...]:
    """Each effect uses the covariance that a conclusion about it would use."""
    frame = fit.frame
    views, order = frame.family.build_outcome_views(frame.level_weights), list(frame.predictors)
    aliases, omitted = (
        np.array(list_alias_constraints(fit)).reshape(-1, fit.column_count),
        list_omitted_variables(fit),
    )
    effects = []
    for (name, level, view_index), margin in _average_over_rows(fit).items():
        is_aliased = np.any(
            np.abs(aliases @ margin.column_means) > 1e-6 * np.abs(margin.column_means).max()
        )
        is_estimable = not is_aliased and name not in omitted
        error = select_covariance(fit, margin.gradient).compute_standard_errors(margin.gradient)
        effects.append(
            Effect(
                variable=name,
                level=level,
                outcome_levels=tuple(frame.outcome.levels[i] for i in views[view_index].levels),
                estimate=to_finite_float(margin.value) if is_estimable else None,
                std_error=to_finite_float(error) if is_estimable else None,
                robustness_value=_compute_robustness_value(fit, name) if is_estimable else None,
            )
        )
    return tuple(sorted(effects, key=lambda effect: order.index(effect.variable)))


def _compute_robustness_value(fit: FittedModel, name: str) -> float | None:
    """Defined for least squares, from the classical t of a variable's only coefficient."""
    columns = fit.design.columns_by_variable[name]
    if not fit.capabilities.has_r_squared or len(columns) != 1:
        return None
    factor = fit.classical_covariance.factor[columns[0]]
    cohen_f = abs(fit.parameters[columns[0]]) / np.sqrt(factor @ factor * fit.df_residual)
    return to_finite_float(compute_robustness_value(cohen_f))


def _average_over_rows(fit: FittedModel) -> dict[EffectKey, Margin]:
    frame, terms = fit.frame, fit.design.formula.terms
    if frame.family.capabilities.has_identity_link and all(
        term == (Factor(term[0].variable),) for term in terms
    ):
        # Linear effects are the same in every row, so one row gives them exactly.
        return _compute_block_effects(MarginEstimator(fit, frame.subsample.take(slice(1))))
    return frame.fold_blocks(
        lambda block: _compute_block_effects(MarginEstimator(fit, block, frame.case_count)),
        count_stored_columns(fit.design.columns),
    )


def _compute_block_effects(margins: MarginEstimator) -> dict[EffectKey, Margin]:
    frame, effects = margins.fit.frame, dict[EffectKey, Margin]()
    continuous = [name for name, profile in frame.predictors.items() if profile.is_continuous]
    discrete = {
        n: p for n, p in frame.predictors.items() if not p.is_continuous and len(p.levels) > 1
    }
    for view_index, view in enumerate(frame.family.build_outcome_views(frame.level_weights)):
        for name, slope in zip(
            continuous, margins.compute_average_slopes(view.link, continuous), strict=True
        ):
            effects[name, None, view_index] = slope
        for name, profile in discrete.items():
            level_margins = margins.compute_margins(
                view.link, [{name: profile.get_encoded_value(level)} for level in profile.levels]
            )
            effects |= {
                (name, level, view_index): contrast
                for level, contrast in _compute_level_contrasts(profile, level_margins).items()
            }
    return effects


def _compute_level_contrasts(
    profile: VariableProfile, level_margins: list[Margin]
) -> dict[str | None, Margin]:
    if profile.is_categorical:
        others = (i for i in range(len(level_margins)) if i != profile.reference_index)
        return {
            profile.levels[i]: level_margins[i] - level_margins[profile.reference_index]
            for i in others
        }
    # A two-valued numeric predictor has a single contrast, which is expressed per unit.
    contrast, width = level_margins[1] - level_margins[0], profile.values[1] - profile.values[0]
    return {None: Margin(contrast.value / width, contrast.gradient / width, contrast.column_means)}
