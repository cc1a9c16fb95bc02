"""Find incompatible options in a model. Families are checked by their traits, not by name."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from plainfit.config.formula import parse_formula
from plainfit.config.problem_codes import OptionProblem
from plainfit.config.questions.decomposition_problem_codes import DecomposeProblem
from plainfit.config.schema import Model
from plainfit.config.value_types import join_alternatives
from plainfit.core.problems import ConfigError, Problem
from plainfit.core.terms import Formula
from plainfit.methods.families import FAMILIES, get_default_family, list_family_option_keys
from plainfit.methods.family import Family
from plainfit.methods.variants import VARIANTS

# The config key, the option's description, a predicate for supporting families, and the fix.
Requirement = tuple[str, str, Callable[[Family], bool], str]


def find_option_problems(name: str, model: Model, family_name: str) -> list[Problem]:
    """Return the options that `family_name` does not support, and the conflicts between options."""
    return _find_family_problems(name, model, family_name) + find_option_conflicts(name, model)


def find_default_family_problems(name: str, model: Model) -> list[Problem]:
    """Return the problems that occur with either default family."""
    families = [get_default_family(is_binary) for is_binary in (False, True)]
    first, second = (_find_family_problems(name, model, family) for family in families)
    common = [problem for problem in first if problem.key in {other.key for other in second}]
    # Each default family may be incompatible with a different option.
    return (common or (first + second if first and second else [])) + find_option_conflicts(
        name, model
    )


def find_option_conflicts(name: str, model: Model) -> list[Problem]:
    """Return the conflicts between options, which do not depend on the family."""
    return [
        _attribute_problem(problem, name, key)
        for key, problem in _list_conflicts(model, _try_parse_formula(model))
    ]


def _find_family_problems(name: str, model: Model, family_name: str) -> list[Problem]:
    family = f"the {family_name} family" + ("" if model.family else " (no `family` is set)")
    return [
        _attribute_problem(
            OptionProblem.UNSUPPORTED_OPTION(
                option=option, family=family, remedy=fix, families=_format_families(supports)
            ),
            name,
            key,
        )
        for key, option, supports, fix in _list_requirements(model, _try_parse_formula(model))
        if not supports(FAMILIES[family_name])
    ]


def _attribute_problem(problem: Problem, name: str, key: str) -> Problem:
    return replace(problem, key=("models", name, key)).bind_parameters(name=name)


def _format_families(supports: Callable[[Family], bool]) -> str:
    return join_alternatives(name for name, family in FAMILIES.items() if supports(family))


def _try_parse_formula(model: Model) -> Formula | None:
    """Return None for an invalid formula: it is reported elsewhere, and must not mask problems."""
    try:
        return parse_formula(model.formula)
    except ConfigError:
        return None


def _get_leverage_error_kind(model: Model) -> str | None:
    return model.errors.kind if model.errors and model.errors.kind in ("HC2", "HC3") else None


def _has_option(key: str, family: Family) -> bool:
    return key in family.options


def _list_requirements(model: Model, formula: Formula | None) -> Iterator[Requirement]:
    for key in list_family_option_keys():
        if getattr(model, key) is not None:
            yield key, f"`{key}`", partial(_has_option, key), "remove it"
    if model.exposure:
        yield "exposure", "`exposure`", lambda f: f.can_use_exposure, "remove it"
    if model.event is not None:
        yield "event", "`event`", lambda f: f.outcome == "two_levels", "remove it"
    if model.trials:
        yield "trials", "`trials`", lambda f: f.outcome == "two_levels", "remove it"
    if model.decompose:
        yield "decompose", "`decompose`", lambda f: f.has_single_mean, "remove it"
    if model.panel:
        yield "panel", "`panel`", lambda f: f.capabilities.has_closed_form, "remove it"
    if kind := _get_leverage_error_kind(model):
        yield "errors", f"`errors: {kind}`", lambda f: f.capabilities.has_leverage, "use HC0 or HC1"
    if model.matters and model.matters.kind == "points":
        option = "`matters` in percentage points"
        yield (
            "matters",
            option,
            lambda f: f.outcome not in ("count", "amount"),
            "give a percentage or a number",
        )
    if shape := VARIANTS.get(model.headline):
        yield "headline", f"`headline: {model.headline}`", shape.can_apply_to, "remove it"
    if formula and formula.outcome.log:
        yield (
            "formula",
            "the log of the outcome",
            lambda f: f.capabilities.has_identity_link,
            "remove the log()",
        )
    if formula and not formula.intercept:
        option = "a formula with no intercept"
        yield "formula", option, lambda f: not f.needs_intercept, "remove the - 1"


def _list_conflicts(model: Model, formula: Formula | None) -> Iterator[tuple[str, Problem]]:
    if model.panel and (kind := _get_leverage_error_kind(model)):
        yield "errors", OptionProblem.LEVERAGE_ERRORS_WITH_PANEL(kind=kind, column=model.panel[0])
    if len(model.panel) > 2:
        yield "panel", OptionProblem.TOO_MANY_PANEL_COLUMNS(count=len(model.panel))
    for key in ("frequency", "trials"):
        if getattr(model, key) and model.errors and model.errors.hac is not None:
            yield "errors", OptionProblem.HAC_WITH_COUNTS(option=key)
    if model.trials and model.event is not None:
        yield "event", OptionProblem.EVENT_WITH_TRIALS()
    if model.frequency and model.frequency == model.weights:
        yield "frequency", OptionProblem.FREQUENCY_IS_WEIGHTS(column=model.frequency)
    if model.experiment:
        outcome_type = FAMILIES[model.family].outcome if model.family else None
        for problem in model.experiment.find_conflicts(outcome_type, model.by, model.controls):
            yield "experiment", problem
    if model.decompose and model.decompose.by == model.by:
        yield "decompose", DecomposeProblem.BY_IS_SEGMENT(column=model.by)
    if not formula:
        return
    if model.panel and not formula.intercept:
        yield "formula", OptionProblem.PANEL_WITHOUT_INTERCEPT()
    roles = [("by", model.by), ("weights", model.weights), ("exposure", model.exposure)]
    roles += [("frequency", model.frequency), ("trials", model.trials)]
    for key, column in roles + [("panel", column) for column in model.panel]:
        if column == formula.outcome.variable:
            yield key, OptionProblem.OUTCOME_HAS_ROLE(column=column, option=key)
        elif column in formula.predictors and key != "trials":
            yield key, OptionProblem.PREDICTOR_HAS_ROLE(column=column, option=key)
