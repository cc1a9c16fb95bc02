"""The results of one model, or of one segment of it."""

from dataclasses import field
from typing import Literal

from plainfit.methods.families import FAMILIES
from plainfit.methods.family import Family
from plainfit.results.base import record
from plainfit.results.changes import TermChange
from plainfit.results.questions.decomposition import Decomposition
from plainfit.results.questions.experiment import Experiment
from plainfit.results.questions.priorities import Priorities
from plainfit.results.questions.scenarios import Scenario
from plainfit.results.questions.sensitivity import Sensitivity
from plainfit.results.standard_errors import StandardErrorSpec
from plainfit.results.variable_effects import Contrast, VariableEffect
from plainfit.results.variables import Cell, Value, Variable
from plainfit.results.variants import TermParts, Variant

# Large samples give very narrow intervals, so estimates conflict only if they differ by this share.
MIN_CONFLICT_SHARE = 0.25


@record
class Effect:
    variable: str
    level: str | None = None
    outcome_levels: tuple[str, ...] = ()
    estimate: float | None
    std_error: float | None
    robustness_value: float | None = None  # in a linear model, for a variable with one coefficient


@record
class Importance:
    """Sorted by descending importance. The costs are the loss of fit without `variable`."""

    variable: str
    share: float
    place: int
    beta: float | None = None
    adj_r_squared_cost: float | None = None
    aic_cost: float | None = None


@record
class Check:
    """A diagnostic's result. It is a finding if `raised`; only a `caution` affects the status."""

    code: str
    raised: bool = False
    caution: bool = False
    variables: tuple[str, ...] = ()
    figures: dict[str, float] = field(default_factory=dict)
    levels: tuple[tuple[str, str], ...] = ()  # (variable, level)
    shape: str | None = None


@record
class Finding:
    code: str
    terms: tuple[str, ...] = ()
    message: str


@record
class ShapeScore:
    """`excess_loss` is relative to the best shape: a share of the error, or AIC points."""

    name: str
    score: float
    excess_loss: float
    std_error: float | None = None
    tied: bool
    contrasts: dict[str, Contrast]  # by variable, between the values that the summary quotes
    outcome_power: float | None = None  # λ of a Box-Cox outcome


@record
class ShapeComparison:
    scores: tuple[ShapeScore, ...]
    best: str
    clearly_better: bool  # than the `raw` variant
    inflation: float = 1.0  # of the variances, by which each score's likelihood is divided

    def find_conflicting_contrast(self, effect: VariableEffect) -> Contrast | None:
        """Return the best shape's contrast, if it is materially and clearly of another size."""
        scores = {score.name: score for score in self.scores}
        if effect.shape not in scores or scores[effect.shape].tied:
            return None
        best, interval = (
            scores[self.best].contrasts.get(effect.variable),
            effect.main_contrast.difference,
        )
        if best is None or interval.low <= best.difference.estimate <= interval.high:
            return None
        gap = abs(best.difference.estimate - interval.estimate)
        return best if gap > MIN_CONFLICT_SHARE * abs(interval.estimate) else None


@record
class Accuracy:
    """Scores of the model and a naive baseline on held-out rows, groups or later periods."""

    measure: Literal["miss", "ranking", "hits"]
    model: float
    naive: float
    validation: Literal["rows", "groups", "forward"] = "rows"


@record
class Conclusion:
    """The report's statement about one contrast."""

    variable: str
    start: Value | None = None
    end: Value | None = None
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    verdict: Literal["clear", "uncertain", "same", "withheld"]
    on_summary: bool = False
    variant: str
    errors: str
    text: str
    moderator: str | None = None  # a variable that the contrast holds at the value `given`
    given: Value | None = None
    outcome_levels: tuple[str, ...] = ()  # whose probability is compared


@record
class MaterialityThreshold:
    """The config's `matters`: the smallest difference of practical importance."""

    size: float
    kind: Literal["units", "percent", "points"]


@record
class Model:
    name: str
    segment: str | None = None
    title: str | None = None
    dataset: str = ""
    noun: tuple[str, str] = ("case", "cases")
    family: str | None = None
    family_options: dict[str, float] = field(default_factory=dict)
    formula: str = ""
    event: str | None = None
    status: Literal["ok", "failed"] = "ok"
    error: str | None = None
    rows_read: int = 0
    rows_filtered: int = 0
    rows_used: int = 0  # cases, where rows have a `frequency` or `trials`
    source_rows_used: int | None = None  # set only where `rows_used` counts cases
    rows_key: str = ""  # equal for models that use the same rows
    missing: dict[str, int] = field(default_factory=dict)
    zeros: dict[str, int] = field(default_factory=dict)  # rows excluded by a zero weight or count
    confidence: float = 0.95
    errors: StandardErrorSpec = field(default_factory=StandardErrorSpec)
    weights: str | None = None
    frequency: str | None = None
    trials: str | None = None
    exposure: Variable | None = None
    panel: tuple[Variable, ...] = ()
    by: Variable | None = None
    matters: MaterialityThreshold | None = None
    outcome: Variable | None = None
    variables: tuple[Variable, ...] = ()
    added_variables: tuple[Variable, ...] = ()  # the cluster and time columns, and a fitted trend
    min_group_size: int = 1
    small_cells: tuple[Cell, ...] = ()  # under `report.min_group_size`
    unused_columns: tuple[str, ...] = ()
    screened: tuple[str, ...] = ()
    terms: dict[str, TermParts] = field(default_factory=dict)
    variants: tuple[Variant, ...] = ()
    effects: tuple[Effect, ...] = ()
    importance: tuple[Importance, ...] = ()
    vif: dict[str, float | None] = field(default_factory=dict)
    # The checks use the variant `headline`, and the summary the variant `ranked_by`. They differ
    # only if a better-fitting shape changes a finding.
    headline: str = "raw"
    ranked_by: str = "raw"
    explained: float = 0.0
    ranking: tuple[Importance, ...] = ()
    variable_effects: tuple[VariableEffect, ...] = ()  # in the order of `ranking`
    shapes: ShapeComparison | None = None
    accuracy: Accuracy | None = None
    checks: tuple[Check, ...] = ()
    experiment: Experiment | None = None
    decomposition: Decomposition | None = None
    scenarios: tuple[Scenario, ...] = ()
    priorities: Priorities | None = None
    sensitivity: tuple[Sensitivity, ...] = ()
    conclusions: tuple[Conclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    changes: tuple[TermChange, ...] = ()

    @property
    def key(self) -> tuple[str, str | None]:
        return self.name, self.segment

    @property
    def table_rows_used(self) -> int:
        """The number of source rows used, out of `rows_read`."""
        return self.source_rows_used or self.rows_used

    def get_variable(self, name: str) -> Variable:
        candidates = (*self.variables, self.outcome, *self.panel, *self.added_variables)
        return next(variable for variable in candidates if variable and variable.name == name)

    @property
    def has_new_decision(self) -> bool:
        """Whether an arm of its experiment has another decision than in the last run."""
        return bool(self.experiment and any(arm.has_new_decision for arm in self.experiment.arms))

    def is_arm(self, variable: str) -> bool:
        """Whether `variable` was randomized, so that its effect is the experiment's."""
        return self.experiment is not None and self.experiment.arm == variable

    def get_family(self) -> Family:
        unit = self.outcome.unit if self.outcome else None
        return FAMILIES[self.family or ""].configure(self.family_options, unit[1] if unit else None)

    def get_variant(self, name: str) -> Variant | None:
        """Return the variant `name`, or None if it is absent or was skipped."""
        return next((v for v in self.variants if v.name == name and v.status == "ok"), None)

    def get_variable_effect(self, variable: str) -> VariableEffect | None:
        return next(
            (effect for effect in self.variable_effects if effect.variable == variable), None
        )
