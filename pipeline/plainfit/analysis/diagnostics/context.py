"""The input of every diagnostic."""

from collections.abc import Mapping
from dataclasses import dataclass

from plainfit.core.terms import Factor
from plainfit.design.grouping import Grouping
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.fitted_model import EvaluatedBlock, Fit
from plainfit.results.models import ShapeComparison
from plainfit.results.variable_effects import VariableEffect
from plainfit.results.variables import Variable


@dataclass(frozen=True, kw_only=True)
class DiagnosticContext:
    headline: str  # the name of the variant that is checked
    rows: EvaluatedBlock  # the subsample, evaluated under that variant's fit
    variables: Mapping[str, Variable]  # the predictors, including `trend`
    effects: tuple[VariableEffect, ...]
    inflation_factors: Mapping[Factor, tuple[float, int]]  # (generalized VIF, df)
    shapes: ShapeComparison | None
    trend: str | None  # the name of the predictor that the time adjustment added
    units: Grouping | None  # the independent groups, or None if the rows are independent
    cluster_count: int | None
    has_classical_errors: bool

    @property
    def fit(self) -> Fit:
        return self.rows.fit

    @property
    def frame(self) -> ModelFrame:
        return self.fit.frame

    @property
    def coefficient_count(self) -> int:
        """The number of estimated coefficients, over all linear predictors."""
        return len(self.fit.get_parameter_indices(list(range(self.fit.column_count))))

    @property
    def has_residuals(self) -> bool:
        """An exact fit's residuals are rounding error, and a separated fit's are unusable."""
        return not self.fit.is_exact and self.fit.separation_directions is None
