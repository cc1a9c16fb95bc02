"""Derives each shape's formula, or raises VariantSkipped with the reason."""

from dataclasses import replace

import numpy as np

from plainfit.core.messages import CodedMessage
from plainfit.core.terms import Factor, Formula, FunctionCall
from plainfit.design.model_frame import ModelFrame
from plainfit.design.skip_reasons import SkipReason
from plainfit.methods.variants import Shape

MIN_SPLINE_VALUES = 10


class VariantSkipped(Exception):
    """A variant that does not apply. `reason` is a `SkipReason`."""

    def __init__(self, reason: CodedMessage) -> None:
        super().__init__(reason)
        self.reason = reason


def list_untransformed_predictors(frame: ModelFrame) -> list[str]:
    """Return the continuous predictors that have no function or power in the formula."""
    factors = [factor for term in frame.spec.formula.terms for factor in term]
    transformed = {factor.variable for factor in factors if factor.is_transformed}
    return [
        n
        for n, profile in frame.predictors.items()
        if profile.is_continuous and n not in transformed
    ]


def list_loggable_predictors(frame: ModelFrame) -> list[str]:
    """Return the positive untransformed predictors, except dates, whose origin is arbitrary."""
    untransformed = (frame.predictors[name] for name in list_untransformed_predictors(frame))
    return [
        p.column.name
        for p in untransformed
        if True in p.summary_statistics and p.column.kind != "date"
    ]


def list_spline_predictors(frame: ModelFrame) -> list[str]:
    return [
        name
        for name in list_untransformed_predictors(frame)
        if len(np.unique(frame.subsample[name])) >= MIN_SPLINE_VALUES
    ]


def _replace_factors(formula: Formula, factors: dict[str, Factor]) -> Formula:
    """Replace each variable in `factors`, in every term."""
    terms = tuple(tuple(factors.get(f.variable, f) for f in term) for term in formula.terms)
    return replace(formula, terms=terms)


def _check_box_cox(frame: ModelFrame) -> None:
    if frame.spec.formula.outcome.log:
        raise VariantSkipped(SkipReason.OUTCOME_ALREADY_LOGGED())
    if True not in frame.outcome.summary_statistics:
        raise VariantSkipped(SkipReason.BOX_COX_NONPOSITIVE())
    if not frame.outcome.is_continuous:
        raise VariantSkipped(SkipReason.BOX_COX_TWO_VALUES())
    if not frame.spec.formula.intercept:
        raise VariantSkipped(SkipReason.SHIFT_WITHOUT_INTERCEPT())


def apply_shape(frame: ModelFrame, shape: Shape) -> Formula:
    """A Box-Cox outcome is only validated here, since its power must be estimated."""
    formula = frame.spec.formula
    if shape.log_outcome:
        if formula.outcome.log:
            raise VariantSkipped(SkipReason.OUTCOME_ALREADY_LOGGED())
        if True not in frame.outcome.summary_statistics:
            raise VariantSkipped(SkipReason.NONPOSITIVE_OUTCOME())
        formula = replace(formula, outcome=replace(formula.outcome, log=True))
    if shape.box_cox:
        _check_box_cox(frame)
    if shape.log_predictors:
        if not (names := list_loggable_predictors(frame)):
            raise VariantSkipped(SkipReason.NO_LOGGABLE_PREDICTOR())
        formula = _replace_factors(formula, {name: Factor(name, log=True) for name in names})
    if shape.splines:
        if not (names := list_spline_predictors(frame)):
            raise VariantSkipped(SkipReason.NO_SPLINE_PREDICTOR(minimum=MIN_SPLINE_VALUES))
        splines = {name: Factor(name, call=FunctionCall("spline", name)) for name in names}
        formula = _replace_factors(formula, splines)
    if shape.squares:
        if not (names := list_untransformed_predictors(frame)):
            raise VariantSkipped(SkipReason.NO_UNTRANSFORMED_PREDICTOR())
        squares = tuple((Factor(name, power=2),) for name in names)
        formula = replace(formula, terms=tuple(sorted(formula.terms + squares, key=len)))
    return formula
