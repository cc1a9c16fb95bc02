"""Read a table, plan its model, and return the text of the config."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plainfit.config.schema import Dataset, Variable
from plainfit.core.problems import RunError
from plainfit.core.table import Table
from plainfit.data.dataset_reader import read_dataset
from plainfit.data.problem_codes import CellProblem
from plainfit.data.text_formatting import clean_text, normalize_name
from plainfit.scaffold import name_patterns
from plainfit.scaffold.denominators import assign_denominator
from plainfit.scaffold.derivations import Derivations, find_derivations
from plainfit.scaffold.exclusion_reasons import ExclusionReason
from plainfit.scaffold.exclusions import explain_no_information
from plainfit.scaffold.outcome import FamilyChoice, choose_family
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.problem_codes import ScaffoldProblem
from plainfit.scaffold.profiles import TableSample, draw_table_sample, is_row_key
from plainfit.scaffold.render import list_exclusions, render_config
from plainfit.scaffold.selection import assign_controls, select_predictors
from plainfit.scaffold.time_index import assign_time, list_time_candidates
from plainfit.scaffold.unit_id import assign_id
from plainfit.scaffold.weights import assign_frequency, assign_weights, note_ambiguous_weights


def build_starter_config(
    data: Path, outcome: str, event: str | None = None, sheet: str | None = None
) -> str:
    """Return a commented config that runs unedited from any directory."""
    path = data.absolute()
    table = read_dataset("data", Dataset(path=path, sheet=sheet), sheet_hints=[outcome])
    sheet = table.sheet or sheet
    outcome = _resolve_outcome(table, outcome)
    sample = draw_table_sample(table, outcome)
    derivations, retyped = find_derivations(sample), _list_mixed_codes(table)
    if derivations.expressions or retyped:
        variables = dict.fromkeys(retyped, Variable(type="categorical"))
        dataset = Dataset(
            path=path, sheet=sheet, derive=derivations.expressions, variables=variables
        )
        sample = draw_table_sample(read_dataset("data", dataset), outcome)
    plan = _plan_model(sample, derivations, event, with_roles=True)
    if not plan.predictors and not plan.time_terms and plan.roles:
        plan = _plan_model(sample, derivations, event, with_roles=False)
    if not plan.predictors and not plan.time_terms:
        reasons = "; ".join(list_exclusions(plan)) or "there is no other column"
        raise RunError(ScaffoldProblem.NO_PREDICTORS(outcome=outcome, reasons=reasons))
    return render_config(replace(plan, retyped=retyped), path, sheet)


def _list_mixed_codes(table: Table) -> list[str]:
    """Return the columns of ids or codes that could not be typed, such as `207` beside `207a`."""
    patterns = (
        *(name_patterns.IDENTIFIER, name_patterns.UNIT, name_patterns.AMBIGUOUS_UNIT),
        *(name_patterns.GROUP, name_patterns.CATEGORY_CODE),
    )
    return [
        name
        for name, problem in table.column_problems.items()
        if problem.code in (CellProblem.STRAY_VALUE, CellProblem.MIXED_UNITS)
        and any(pattern.search(name_patterns.normalize_name(name)) for pattern in patterns)
    ]


def _plan_model(
    sample: TableSample, derivations: Derivations, event: str | None, with_roles: bool
) -> ModelPlan:
    """With `with_roles` false, a column that could be `id` or `exposure` is a predictor."""
    family = choose_family(sample.load_full(sample.outcome), event)
    plan = ModelPlan(sample, family, dict(derivations.expressions))
    plan.excluded |= derivations.replaced
    for profile in plan.list_unassigned():
        if reason := explain_no_information(sample, profile):
            plan.excluded[profile.name] = reason
    if with_roles:
        assign_weights(plan)
        assign_frequency(plan)
        if frequency := plan.get_role("frequency"):
            counts = np.nan_to_num(sample.load_full(frequency).values)
            plan.family = choose_family(sample.load_full(sample.outcome), event, counts)
        assign_denominator(plan, derivations.trials)
        time_candidates = list_time_candidates(plan)
        assign_id(plan, time_candidates)
        assign_time(plan, time_candidates)
    elif derivations.trials:
        plan.excluded[derivations.trials] = ExclusionReason.OUTCOME_SUM()
    select_predictors(plan)
    note_ambiguous_weights(plan)
    if _is_table_of_counts(plan):
        plan.family = FamilyChoice("poisson", "the outcome counts the cases in each combination")
    if plan.family.name in ("ordinal", "multinomial"):
        # Imported here, since the fitting modules take long to load.
        from plainfit.scaffold.trial_fit import drop_nonconverging_terms

        drop_nonconverging_terms(plan)
    assign_controls(plan)
    for name, problem in sample.table.column_problems.items():
        plan.excluded[name] = ExclusionReason.UNREADABLE(problem=problem)
    return plan


def _is_table_of_counts(plan: ModelPlan) -> bool:
    outcome = plan.sample.load_full(plan.sample.outcome)
    is_count = outcome.is_count and outcome.matches_name(name_patterns.FREQUENCY)
    if plan.family.name != "linear" or not is_count or plan.time_terms or not plan.predictors:
        return False
    return all(profile.is_categorical for profile in plan.predictors) and is_row_key(
        plan.predictors
    )


def _resolve_outcome(table: Table, requested: str) -> str:
    matches = [name for name in table.header if normalize_name(name) == normalize_name(requested)]
    name = matches[0] if len(matches) == 1 else clean_text(requested)
    if name in table.column_problems:
        raise RunError(table.column_problems[name])
    if name not in table.columns:
        raise RunError(ScaffoldProblem.UNKNOWN_OUTCOME(name=name, choices=table.header))
    if "`" in name:
        raise RunError(ScaffoldProblem.BACKTICK_IN_OUTCOME(name=name))
    return name
