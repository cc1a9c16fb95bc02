"""Fitting a model once for each shape. Every other variant is derived from these fits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from plainfit.core.messages import CodedMessage
from plainfit.core.problems import RunError
from plainfit.core.terms import Formula
from plainfit.design.design_builder import build_design_matrices, check_size, find_size_problem
from plainfit.design.model_frame import ModelFrame
from plainfit.design.skip_reasons import SkipReason
from plainfit.design.transforms.shapes import VariantSkipped, apply_shape
from plainfit.estimators.box_cox import transform_outcome
from plainfit.estimators.covariance.error_plan import ErrorPlan
from plainfit.estimators.estimator import Estimator
from plainfit.estimators.fitted_model import ClosedFormFit, FittedModel
from plainfit.estimators.paired_errors import PairedPredictionErrors
from plainfit.estimators.problem_codes import FitProblem
from plainfit.estimators.registry import ESTIMATORS
from plainfit.estimators.solvers.qr_factorization import ColumnSet, factorize_columns, solve_design
from plainfit.methods.variants import (
    RAW,
    SELECTABLE_VARIANTS,
    VARIANTS,
    FixedEffectsVariant,
    Shape,
    list_default_variants,
)

T = TypeVar("T")


@dataclass(frozen=True)
class VariantFits:
    estimator: Estimator[Any]
    by_name: dict[str, FittedModel]
    skipped: dict[str, CodedMessage]
    paired_errors: PairedPredictionErrors | None = None

    @property
    def base(self) -> FittedModel:
        """The fit that the summary reports, unless a shape comparison selects another."""
        raw = self.by_name[RAW]
        within = next((fit for fit in self.by_name.values() if fit.has_fixed_effects), raw)
        return self.by_name.get(raw.config.headline, within)


def list_requested_variants(frame: ModelFrame) -> list[str]:
    """Always include `raw`. Keep a variant that the family does not support only if listed."""
    model = frame.spec.model
    if isinstance(model.variants, tuple):
        return list(dict.fromkeys([RAW, *model.variants]))
    names = (
        list(SELECTABLE_VARIANTS) if model.variants else list_default_variants(bool(model.panel))
    )
    selected = {*names, model.headline, *frame.spec.added_shapes}
    names = [name for name in SELECTABLE_VARIANTS if name in selected]
    return [name for name in names if VARIANTS[name].can_apply_to(frame.family)]


def fit_model(frame: ModelFrame) -> VariantFits:
    """Estimate the parameters. `add_covariances` completes the fits."""
    check_size(frame)
    requested = [
        name for name in list_requested_variants(frame) if VARIANTS[name].can_apply_to(frame.family)
    ]
    shapes = [name for name in requested if isinstance(VARIANTS[name], Shape)]
    fixed_effect_variants = [
        name for name in requested if isinstance(VARIANTS[name], FixedEffectsVariant)
    ]
    skipped: dict[str, CodedMessage] = {}

    def build_unless_skipped(names: Iterable[str], build: Callable[[str], T]) -> dict[str, T]:
        results = {}
        for name in names:
            try:
                results[name] = build(name)
            except VariantSkipped as error:
                skipped[name] = error.reason
        return results

    formulas = {RAW: frame.spec.formula} | build_unless_skipped(
        shapes, partial(_build_shape_formula, frame)
    )
    designs = dict(zip(formulas, build_design_matrices(formulas.values(), frame), strict=True))
    factorization = factorize_columns(ColumnSet.from_designs(frame, list(designs.values())))
    if len(solve_design(factorization, designs[RAW]).kept_indices) <= frame.spec.formula.intercept:
        raise frame.spec.build_error(FitProblem.NO_VARYING_PREDICTOR())
    estimator = ESTIMATORS[frame.family.estimator](factorization)
    raw = estimator.fit_design(designs.pop(RAW))

    def fit_variant(name: str) -> FittedModel:
        if name not in designs:
            assert isinstance(raw, ClosedFormFit)
            return raw.refit_within_groups()
        try:
            return estimator.fit_design(designs[name])
        except RunError:
            raise VariantSkipped(SkipReason.VARIANT_NOT_CONVERGED()) from None

    fits = {RAW: raw} | build_unless_skipped([*designs, *fixed_effect_variants], fit_variant)
    return VariantFits(estimator, fits, skipped)


def add_covariances(fits: VariantFits, plan: ErrorPlan) -> VariantFits:
    # The checks need the influential rows of every fit that the summary may report.
    headline = fits.base.config.headline
    influence_variants = [
        name
        for name, fit in fits.by_name.items()
        if headline == "best" or name in (RAW, headline) or fit.has_fixed_effects
    ]
    evaluated_fits, paired_errors = fits.estimator.add_covariances(
        fits.by_name, influence_variants, plan
    )
    return replace(fits, by_name=evaluated_fits, paired_errors=paired_errors)


def _build_shape_formula(frame: ModelFrame, name: str) -> Formula:
    shape = VARIANTS[name]
    assert isinstance(shape, Shape)
    formula = apply_shape(frame, shape)
    if problem := find_size_problem(frame, formula):
        raise VariantSkipped(SkipReason.VARIANT_TOO_LARGE(clause=problem))
    return transform_outcome(frame, formula) if shape.box_cox else formula
