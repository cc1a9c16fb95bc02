"""Finds the coefficients whose meaning changes when a variable is recoded."""

from plainfit.core.terms import get_term_variables
from plainfit.methods.families import FAMILIES
from plainfit.results.changes import Snapshot
from plainfit.results.models import Model
from plainfit.results.variables import Variable


def is_recoded(model: Model, previous: Snapshot) -> bool:
    """Whether an ordinal scale was reordered, or a predictor became or ceased to be a category."""
    pairs = _pair_predictors(model, previous)
    return _is_reordered(model, previous) or any(_has_type_changed(*pair) for pair in pairs)


def find_comparable_terms(model: Model, previous: Snapshot) -> set[str]:
    """Return the terms of `model` that are defined as the same-named terms of `previous` were."""
    assert model.outcome is not None
    if (
        (model.outcome.name, model.event) != (previous.outcome.name, previous.event)
        or _is_reordered(model, previous)
        or (
            _get_outcome_kind(model) == "unordered" and _is_rebased(model.outcome, previous.outcome)
        )
    ):
        return set()
    pairs = _pair_predictors(model, previous)
    # A trend with a new origin is the slope over a different time interval.
    rebased = {
        current.name
        for current, old in pairs
        if _is_rebased(current, old)
        or _has_type_changed(current, old)
        or current.origin != old.origin
    }
    variables_by_term = {
        term: get_term_variables(parts.factors) for term, parts in model.terms.items()
    }
    # A term is measured at the zero or reference of each variable that multiplies it elsewhere.
    affected = {
        term_variables for term_variables in variables_by_term.values() if term_variables & rebased
    }
    return {
        term
        for term, term_variables in variables_by_term.items()
        if not any(term_variables <= affected_variables for affected_variables in affected)
    }


def _pair_predictors(model: Model, previous: Snapshot) -> list[tuple[Variable, Variable]]:
    previous_variables = {variable.name: variable for variable in previous.variables}
    return [
        (variable, previous_variables[variable.name])
        for variable in model.variables
        if variable.name in previous_variables
    ]


def _get_outcome_kind(model: Model) -> str:
    return FAMILIES[model.family or ""].outcome


def _has_type_changed(current: Variable, previous: Variable) -> bool:
    return (current.distribution is None) != (previous.distribution is None)


def _is_rebased(current: Variable, previous: Variable) -> bool:
    return current.distribution is None and current.reference != previous.reference


def _is_reordered(model: Model, previous: Snapshot) -> bool:
    assert model.outcome is not None
    new, old = (
        [level.name for level in outcome.levels] for outcome in (model.outcome, previous.outcome)
    )
    is_same_order = [name for name in new if name in old] == [name for name in old if name in new]
    return _get_outcome_kind(model) == "ordered" and not is_same_order
