"""A model's config, resolved against the columns of its table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plainfit.config import schema
from plainfit.config.formula import parse_formula
from plainfit.core.problems import ConfigError, Problem, RunError
from plainfit.core.table import Table
from plainfit.core.terms import Formula
from plainfit.data.expressions import selections
from plainfit.design.problem_codes import ModelProblem
from plainfit.results.standard_errors import StandardErrorSpec


@dataclass(frozen=True)
class ModelSpec:
    """`references` and `event` come from the last successful run, and apply if still present."""

    name: str
    model: schema.Model
    dataset: schema.Dataset
    formula: Formula
    segment: str | None = None
    references: dict[str, str] = field(default_factory=dict)
    event: str | None = None
    previous_errors: StandardErrorSpec = field(default_factory=StandardErrorSpec)
    outcome_levels: tuple[str, ...] = ()  # over all the segments
    min_group_size: int = 1  # of `report`
    unused_columns: tuple[str, ...] = ()  # of the source, with no role in this model
    added_shapes: tuple[str, ...] = ()  # fitted beside the default variants

    @property
    def cluster(self) -> str | None:
        return self.model.errors.cluster if self.model.errors else None

    @property
    def lags(self) -> int | None:
        return self.model.errors.hac if self.model.errors else None

    @property
    def required_columns(self) -> list[str]:
        """The columns that must be non-missing in a usable row."""
        roles = _get_columns_by_role(self.model, self.dataset)
        del roles["id"]
        if self.lags is None:
            del roles["time"]
        role_columns = [name for names in roles.values() for name in names]
        return list(
            dict.fromkeys([self.formula.outcome.variable, *self.formula.predictors, *role_columns])
        )

    @property
    def question_columns(self) -> list[str]:
        named = [name for names in _get_question_columns(self.model).values() for name in names]
        return [*named, *_get_selection_columns(self.model).values()]

    @property
    def multiplier_columns(self) -> dict[str, str]:
        """The columns in which a zero excludes the row, by config key."""
        keys = ("weights", "frequency", "trials")
        return {key: name for key in keys if (name := getattr(self.model, key))}

    def get_variable_config(self, name: str) -> schema.Variable:
        """A lag without a config of its own has the type, unit and levels of its source."""
        configs = self.dataset.variables
        lag = next((c for c in self.formula.derivations if c.time_index and c.name == name), None)
        if lag and name not in configs and (source := configs.get(lag.source)):
            label = source.label and lag.format_lag_label(source.label)
            return source.model_copy(update={"label": label, "note": None})
        return configs.get(name) or schema.Variable()

    def build_error(self, problem: Problem, key: str = "formula") -> RunError:
        return RunError(replace(problem, key=("models", self.name, key)))

    def build_variable_error(self, name: str, key: str, problem: Problem) -> RunError:
        return RunError(
            replace(problem, key=("datasets", self.model.dataset, "variables", name, key))
        )


def _get_columns_by_role(model: schema.Model, dataset: schema.Dataset) -> dict[str, list[str]]:
    role_columns: dict[str, Sequence[object]] = {
        "weights": [model.weights],
        "frequency": [model.frequency],
        "trials": [model.trials],
        "exposure": [model.exposure],
        "panel": list(model.panel),
        "by": [model.by],
        "errors": [model.errors and model.errors.cluster],
        "time": [dataset.time],
        "id": [dataset.id],
    }
    return {
        key: [name for name in names if isinstance(name, str)]
        for key, names in role_columns.items()
    }


def _get_question_columns(model: schema.Model) -> dict[str, list[str]]:
    """Return, by config key, the columns that questions read. A usable row may lack them."""
    return {"decompose": [model.decompose.by] if model.decompose else []}


def _get_selection_columns(model: schema.Model) -> dict[str, str]:
    """Return the column that holds the result of each scenario's `where`, by scenario name."""
    return {
        name: selections.get_selection_column(scenario.where)
        for name, scenario in model.scenarios.items()
        if scenario.where
    }


def list_named_columns(model: schema.Model, dataset: schema.Dataset) -> set[str]:
    """Return the columns that the config names explicitly, without expanding a formula's dot."""
    formula = parse_formula(model.formula)
    roles = _get_columns_by_role(model, dataset) | _get_question_columns(model)
    return {*formula.source_columns, *(name for names in roles.values() for name in names)}


def build_model_spec(
    name: str, model: schema.Model, dataset: schema.Dataset, table: Table
) -> ModelSpec:
    """Expand the formula's dot. Raise one RunError that lists every column not in `table`."""
    roles = _get_columns_by_role(model, dataset)
    reserved = {column for names in roles.values() for column in names}
    header = [
        column
        for column in (*table.columns, *table.column_problems)
        if not selections.is_selection_column(column)
    ]
    try:
        formula = parse_formula(model.formula, header, reserved)
    except ConfigError as error:
        raise RunError(replace(error.problems[0], key=("models", name, "formula"))) from None
    roles |= _get_question_columns(model)
    roles["formula"] = list(formula.source_columns)
    problems = [
        table.column_problems.get(column)
        or ModelProblem.UNKNOWN_COLUMN(
            column=column,
            choices=table.header,
            key=("datasets", model.dataset, key)
            if key in ("time", "id")
            else ("models", name, key),
        )
        for key, names in roles.items()
        for column in names
        if column not in table.columns
    ]
    problems += [
        ModelProblem.CONTROL_NOT_PREDICTOR(
            control=control, choices=formula.predictors, key=("models", name, "controls")
        )
        for control in model.controls
        if control not in formula.predictors
    ]
    problems += [
        ModelProblem.CALENDAR_TERM_WITHOUT_DATES(
            term=term.name, source=term.source, key=("models", name, "formula")
        )
        for term in formula.derivations
        if term.is_calendar
        and term.source in table.columns
        and table.columns[term.source].kind != "date"
    ]
    problems += [
        replace(table.column_problems[column], key=("models", name, "scenarios", scenario, "where"))
        for scenario, column in _get_selection_columns(model).items()
        if column not in table.columns
    ]
    if model.experiment:  # repeated from the config's checks, which cannot expand a dot
        problems += model.experiment.find_problems(formula, ("models", name, "experiment"))
        formula = replace(formula, categorical=formula.categorical | {model.experiment.arm})
    if model.decompose and model.decompose.by in table.columns:
        key, kind = ("models", name, "decompose"), table.columns[model.decompose.by].kind
        problems += model.decompose.find_problems(formula, key)  # for a formula with a dot
        problems += model.decompose.find_column_problems(kind, key)
    if problems:
        raise RunError(*problems)
    used_columns = {column for names in roles.values() for column in names}
    for where in filter(None, (scenario.where for scenario in model.scenarios.values())):
        used_columns.update(selections.parse_selection(where).columns)
    unused_columns = tuple(column for column in table.header if column not in used_columns)
    return ModelSpec(name, model, dataset, formula, unused_columns=unused_columns)
