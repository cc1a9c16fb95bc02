"""One variant of a model: its coefficients and fit statistics."""

from dataclasses import field
from typing import Literal

from plainfit.core.terms import Factor, Term
from plainfit.results.base import record
from plainfit.results.variable_effects import VariableEffect


@record
class Coefficient:
    """One term on the fitted scale; None means inestimable."""

    term: str
    estimate: float | None = None
    std_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    probability_of_direction: float | None = None
    classical_std_error: float | None = None  # where `std_error` is of another kind


@record
class TermParts:
    """The structure of a term. An intercept has no factors, and a cut has no column."""

    factors: Term = ()
    outcome_level: str | None = None
    is_cut: bool = False


@record
class Transform:
    center: float
    scale: float


@record
class Sentence:
    terms: tuple[str, ...]
    text: str


@record
class FactorScaling:
    factor: Factor
    center: float
    scale: float
    state: tuple[float, ...] = ()  # of the transform that `factor` calls


@record
class NoiseScale:
    """The residuals' SD, as a linear function of a constant and then the fit's columns."""

    coefficients: tuple[float, ...]
    floor: float


@record
class StoredFit:
    """A fit on its internally scaled columns, sufficient to predict new rows."""

    outcome: Factor
    columns: tuple[Term, ...]
    scalings: tuple[FactorScaling, ...]
    parameters: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...] | None  # the lower triangle
    df: float | None  # None means the normal distribution
    noise_variance: float
    smearing: float
    aliases: tuple[tuple[float, ...], ...]
    noise_scale: NoiseScale | None = None  # replaces `noise_variance` where that is not constant
    unseen_variance: float = 0.0  # the additional variance for a new group or a later time


@record
class RidgePath:
    penalties: tuple[float, ...]
    coefficients: dict[str, tuple[float, ...]]  # per SD of each column, in SDs of the outcome


@record
class Component:
    variance_share: float
    loadings: dict[str, float]


@record
class Variant:
    name: str
    status: Literal["ok", "skipped"] = "ok"
    reason: str | None = None
    coefficients: tuple[Coefficient, ...] = ()
    fit: dict[str, float | None] = field(default_factory=dict)
    original_scale: dict[str, float | None] | None = None
    transforms: dict[str, Transform] = field(default_factory=dict)
    sentences: tuple[Sentence, ...] = ()
    variable_effects: tuple[VariableEffect, ...] = ()
    unchanged: tuple[str, ...] = ()  # continuous predictors that the shape could not log-transform
    separated: bool = False
    settings: dict[str, float] = field(default_factory=dict)
    validation: Literal["rows", "groups", "forward"] | None = None  # the folds that chose a penalty
    path: RidgePath | None = None
    components: tuple[Component, ...] = ()
    prior_dominates: bool = False
    has_influential_row: bool = False  # the row that `influential` names moves this fit too
    stored: StoredFit | None = None

    def get_coefficient(self, term: str) -> Coefficient | None:
        return next((row for row in self.coefficients if row.term == term), None)
