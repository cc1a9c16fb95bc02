"""Validation that involves several keys. It runs even if other keys are invalid."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from plainfit.config import option_compatibility
from plainfit.config.formula import parse_formula, uses_dot
from plainfit.config.problem_codes import ConfigProblem
from plainfit.config.schema import Dataset, Model, Variable
from plainfit.config.section import Section
from plainfit.config.unattended_schema import Delivery, find_delivery_problems
from plainfit.config.validation_errors import find_misspelled_keys
from plainfit.config.value_types import quote_value
from plainfit.core.problems import ConfigError, Key, Problem
from plainfit.core.terms import Formula
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import RAW, VARIANTS

S = TypeVar("S", bound=Section)


def find_cross_key_problems(
    tree: Any, error_keys: Collection[Key], frame_names: Collection[str]
) -> Iterator[Problem]:
    """`error_keys` failed validation. A check that depends on one of them is skipped."""
    invalid_keys = {key[:3] for key in error_keys}
    datasets: dict[str, Dataset] = {}
    for name, entry in _get_entries(tree, "datasets").items():
        datasets[name], unresolved = _parse_valid_keys(
            Dataset, entry, ("datasets", name), invalid_keys
        )
        if not unresolved & {"path", "url", "query"}:
            yield from _find_source_problems(name, datasets[name], name in frame_names)
        if "time" not in unresolved:
            yield from _find_max_age_problems(name, datasets[name])
    models: dict[str, Model] = {}
    for name, entry in _get_entries(tree, "models").items():
        model, unresolved = _parse_valid_keys(
            Model, entry, ("models", name), invalid_keys, formula="unread"
        )
        models[name] = model
        if datasets and "dataset" not in unresolved:
            yield from _find_dataset_problems(name, model, datasets)
        if "formula" not in unresolved:
            dataset = datasets.get(resolve_dataset_name(model, datasets))
            yield from _find_formula_problems(name, model, dataset.variables if dataset else {})
        yield from _find_headline_problems(name, model)
        if "family" in unresolved:
            yield from option_compatibility.find_option_conflicts(name, model)
        elif model.family:
            yield from option_compatibility.find_option_problems(name, model, model.family)
        else:
            yield from option_compatibility.find_default_family_problems(name, model)
    yield from _find_ignored_references(models, datasets)
    for name, entry in _get_entries(tree, "deliver").items():
        if not any(key[:2] == ("deliver", name) for key in error_keys):
            yield from find_delivery_problems(name, Delivery.model_validate(entry))


def resolve_dataset_name(model: Model, datasets: Collection[str]) -> str:
    """Return the dataset name of `model`, or "" if it is unset and there are several datasets."""
    return model.dataset or (next(iter(datasets)) if len(datasets) == 1 else "")


def _get_entries(tree: Any, name: str) -> dict[str, Any]:
    return tree[name] if isinstance(tree, dict) and isinstance(tree.get(name), dict) else {}


def _parse_valid_keys(
    section: type[S], entry: Any, key: Key, invalid_keys: Collection[Key], **defaults: str
) -> tuple[S, set[str]]:
    """Return `section` parsed without `invalid_keys`, and the keys whose values are unknown."""
    if not isinstance(entry, dict | None):
        return section.model_validate(defaults), set(section.model_fields)
    entry = entry or {}
    unresolved = {name for name in section.model_fields if (*key, name) in invalid_keys}
    valid = {name: value for name, value in entry.items() if (*key, name) not in invalid_keys}
    return section.model_validate(defaults | valid), unresolved | (
        find_misspelled_keys(entry, section) - {*valid}
    )


def _find_source_problems(name: str, dataset: Dataset, has_frame: bool) -> Iterator[Problem]:
    def locate_problem(problem: Problem, *key: str) -> Problem:
        return replace(problem, key=("datasets", name, *key))

    if dataset.path and dataset.url:
        yield locate_problem(ConfigProblem.PATH_AND_URL(name=name), "url")
    elif dataset.url and not dataset.query:
        yield locate_problem(ConfigProblem.URL_WITHOUT_QUERY(name=name), "url")
    elif dataset.query and not dataset.url:
        yield locate_problem(ConfigProblem.QUERY_WITHOUT_URL(name=name), "query")
    elif not (dataset.path or dataset.url or has_frame):
        yield locate_problem(ConfigProblem.NO_DATA_SOURCE(name=name))


def _find_max_age_problems(name: str, dataset: Dataset) -> Iterator[Problem]:
    if dataset.checks.max_age and dataset.query and not dataset.time:
        yield ConfigProblem.MAX_AGE_WITHOUT_TIME(
            name=name, key=("datasets", name, "checks", "max_age")
        )


def _find_dataset_problems(name: str, model: Model, datasets: Collection[str]) -> Iterator[Problem]:
    key, dataset_name = ("models", name, "dataset"), resolve_dataset_name(model, datasets)
    if not dataset_name:
        yield ConfigProblem.DATASET_NOT_SET(name=name, datasets=datasets, key=key)
    elif dataset_name not in datasets:
        yield ConfigProblem.UNKNOWN_DATASET(
            value=quote_value(dataset_name), choices=datasets, dataset_name=dataset_name, key=key
        )


def _find_formula_problems(
    name: str, model: Model, variables: Mapping[str, Variable]
) -> Iterator[Problem]:
    key = ("models", name, "formula")
    try:
        formula = parse_formula(model.formula)
    except ConfigError as error:
        yield from (replace(problem, key=key) for problem in error.problems)
        return
    for factor in dict.fromkeys(f for term in ((formula.outcome,), *formula.terms) for f in term):
        variable = variables.get(factor.variable)
        if variable and variable.type == "categorical" and factor.is_transformed:
            yield ConfigProblem.TRANSFORMED_CATEGORY(
                factor=factor.name, variable=factor.variable, key=key
            )
    if not uses_dot(model.formula):
        yield from _find_control_problems(name, model, formula)
        yield from _find_question_problems(name, model, formula)


def _find_ignored_references(
    models: Mapping[str, Model], datasets: Mapping[str, Dataset]
) -> Iterator[Problem]:
    """Find an outcome's `reference` that its model overrides, and that no predictor needs."""
    formulas = {}
    for name, model in models.items():
        with suppress(ConfigError):
            formulas[name] = parse_formula(model.formula)
    for name, formula in formulas.items():
        model, outcome = models[name], formula.outcome.variable
        dataset = datasets.get(resolve_dataset_name(model, datasets))
        reference = dataset.variables.get(outcome, Variable()).reference if dataset else None
        others = (other for other in formulas if formulas[other].outcome.variable != outcome)
        if not reference or any(
            outcome in formulas[other].predictors or uses_dot(models[other].formula)
            for other in others
        ):
            continue
        if reference.casefold() == (model.event or "").casefold():
            yield ConfigProblem.EVENT_IS_REFERENCE(
                value=quote_value(reference), outcome=outcome, key=("models", name, "event")
            )
        elif model.family and FAMILIES[model.family].outcome == "ordered":
            yield ConfigProblem.ORDINAL_REFERENCE(outcome=outcome, key=("models", name, "family"))


def _find_control_problems(name: str, model: Model, formula: Formula) -> Iterator[Problem]:
    predictors = formula.predictors
    for position, control in enumerate(model.controls):
        if control not in predictors:
            yield ConfigProblem.CONTROL_NOT_IN_FORMULA(
                value=quote_value(control),
                choices=predictors,
                control=control,
                key=("models", name, "controls", position),
            )


def _find_question_problems(name: str, model: Model, formula: Formula) -> Iterator[Problem]:
    keys = ("decompose", "experiment", "priorities")
    sections = {(key,): getattr(model, key) for key in keys}
    scenarios = {("scenarios", key): scenario for key, scenario in model.scenarios.items()}
    for key, section in (*sections.items(), *scenarios.items()):
        if section is not None:
            yield from section.find_problems(formula, ("models", name, *key))


def _find_headline_problems(name: str, model: Model) -> Iterator[Problem]:
    shape = model.headline
    if isinstance(model.variants, tuple) and shape in VARIANTS.keys() - {RAW, *model.variants}:
        yield ConfigProblem.HEADLINE_NOT_IN_VARIANTS(shape=shape, key=("models", name, "headline"))
