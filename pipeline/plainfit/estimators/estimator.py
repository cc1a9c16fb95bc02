"""The interface of a method of estimation."""

from collections.abc import Collection
from typing import Protocol, TypeVar

from plainfit.design.design_matrix import DesignMatrix
from plainfit.estimators.covariance.error_plan import ErrorPlan
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.paired_errors import PairedPredictionErrors

FitT = TypeVar("FitT", bound=FittedModel)


class Estimator(Protocol[FitT]):
    """Fits the shapes of one model. It is constructed from their joint `QRFactorization`.

    Fitting takes two steps, since the residuals decide which covariances are needed.
    """

    def fit_design(self, design: DesignMatrix) -> FitT:
        """Estimate the parameters, or raise `RunError`."""

    def add_covariances(
        self, fits: dict[str, FitT], influence_variants: Collection[str], plan: ErrorPlan
    ) -> tuple[dict[str, FitT], PairedPredictionErrors | None]:
        """Complete `fits` together, so that they can share passes over the rows.

        The fits named in `influence_variants` get `influential_rows`.
        """
