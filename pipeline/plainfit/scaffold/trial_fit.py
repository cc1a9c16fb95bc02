"""A trial fit, since separation prevents an ordinal or multinomial model from converging."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plainfit.analysis.datasets import load_model_frame
from plainfit.config.loader import load_config_mapping
from plainfit.core.problems import RunError
from plainfit.core.table import Block
from plainfit.estimators.variant_fits import fit_model
from plainfit.methods.variants import RAW
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.naming import build_formula, quote_name
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile


def drop_nonconverging_terms(plan: ModelPlan) -> None:
    """Keep the predictors, strongest first, and then the time terms that let the fit converge."""
    candidates = [*plan.predictors, *plan.time_terms]
    if not candidates or _is_converging(plan, candidates):
        return
    kept: list[ColumnProfile] = []
    for profile in candidates:
        if _is_converging(plan, [*kept, profile]):
            kept.append(profile)
        else:
            plan.excluded[profile.name] = ExclusionReason.NOT_CONVERGING()
    plan.screened += [term.name for term in plan.predictors if term not in kept]
    plan.predictors = [term for term in plan.predictors if term in kept]
    plan.time_terms = [term for term in plan.time_terms if term in kept]


def _is_converging(plan: ModelPlan, predictors: list[ColumnProfile]) -> bool:
    """A fit that converges on the sampled rows does so on all."""
    sample, outcome = plan.sample, plan.sample.outcome.name
    variables: dict[str, object] = {
        profile.name: {"type": "categorical"} for profile in predictors if profile.is_coded
    }
    if plan.family.order:
        variables[outcome] = {"levels": {level: level for level in plan.family.order}}
    model: dict[str, object] = {
        "formula": build_formula(outcome, [quote_name(profile.name) for profile in predictors]),
        "family": plan.family.name,
        "variants": [RAW],
    }
    if "frequency" in plan.roles:
        model["frequency"] = plan.roles["frequency"].column
    mapping = {"datasets": {"d": {"path": "data", "variables": variables}}, "models": {"m": model}}
    config = load_config_mapping(mapping, Path()).config
    # Time terms enter as plain columns.
    columns = {**sample.table.columns, **{profile.name: profile.column for profile in predictors}}
    values = {**sample.rows.columns, **{profile.name: profile.values for profile in predictors}}
    table = replace(sample.table, columns=columns, parts=[lambda: Block(sample.rows.rows, values)])
    try:
        with np.errstate(all="ignore"):
            fit_model(load_model_frame(config, "m", table))
    except RunError:
        return False
    return True
