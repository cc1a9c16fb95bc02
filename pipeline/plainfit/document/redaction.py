"""Removes the figures that depend on a small group, before results become a shared document."""

from dataclasses import replace
from typing import TypeVar

from plainfit.core.terms import Term, get_term_variables
from plainfit.results.models import Model
from plainfit.results.run import Results
from plainfit.results.variables import Cell, Variable
from plainfit.results.variants import Coefficient, Variant

T = TypeVar("T")


def redact_small_groups(results: Results) -> Results:
    """Redact coefficients. Sentences and plot data already withhold small groups."""
    models = tuple(_redact_model(model) if model.small_cells else model for model in results.models)
    return replace(results, models=models)


def _redact_model(model: Model) -> Model:
    products = {get_term_variables(parts.factors) for parts in model.terms.values()}
    redacted_terms = {
        name
        for name, parts in model.terms.items()
        if any(_is_dependent_on(model, parts.factors, cell, products) for cell in model.small_cells)
    }
    redacted_variables = {name for cell in model.small_cells for name, _ in cell}
    return replace(
        model,
        variants=tuple(
            _redact_variant(model, variant, redacted_terms) for variant in model.variants
        ),
        effects=tuple(
            effect for effect in model.effects if effect.variable not in redacted_variables
        ),
        changes=tuple(change for change in model.changes if change.term not in redacted_terms),
    )


def _is_dependent_on(model: Model, term: Term, cell: Cell, products: set[frozenset[str]]) -> bool:
    """Whether the coefficient of `term` is a contrast in which the mean of `cell` takes part."""
    term_levels = {factor.variable: factor.level for factor in term}
    if not any(product >= term_levels.keys() | dict(cell).keys() for product in products):
        return False
    return all(
        _is_baseline(model.get_variable(name), level) or term_levels.get(name, "") in (level, None)
        for name, level in cell
    )


def _is_baseline(variable: Variable, level: str) -> bool:
    """A two-valued number without a zero has both of its levels in the intercept."""
    if variable.distribution is None:
        return level == variable.reference
    return level == "0" or all(other.name != "0" for other in variable.levels)


def _redact_variant(model: Model, variant: Variant, redacted_terms: set[str]) -> Variant:
    """A redacted level's row is dropped. Any other redacted term keeps a row with no figures."""
    coefficients = tuple(
        Coefficient(term=row.term) if row.term in redacted_terms else row
        for row in variant.coefficients
        if not any(
            f.level and model.get_variable(f.variable).get_level(f.level).is_small
            for f in model.terms[row.term].factors
        )
    )

    def filter_terms(values: dict[str, T]) -> dict[str, T]:
        return {term: value for term, value in values.items() if term not in redacted_terms}

    path = variant.path and replace(
        variant.path, coefficients=filter_terms(variant.path.coefficients)
    )
    return replace(
        variant,
        coefficients=coefficients,
        sentences=tuple(
            sentence for sentence in variant.sentences if redacted_terms.isdisjoint(sentence.terms)
        ),
        path=path,
        components=tuple(
            replace(component, loadings=filter_terms(component.loadings))
            for component in variant.components
        ),
    )
