"""All that analysis and diagnostics may know about a fit."""

from typing import Protocol, runtime_checkable

import numpy as np

from plainfit.config import schema
from plainfit.core.table import Block
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.grouping import Grouping
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.cross_products import CrossProducts
from plainfit.estimators.time_series.error_process import ErrorProcess
from plainfit.methods.capabilities import Capabilities
from plainfit.methods.losses import Loss

EXACT_FIT_DISPERSION = 1e-12


class FittedModel(Protocol):
    """Parameters are one coefficient vector per linear predictor, then auxiliary parameters.

    An aliased column is zero in every vector and matrix.
    """

    # The inputs.
    @property
    def frame(self) -> ModelFrame: ...
    @property
    def design(self) -> DesignMatrix: ...
    @property
    def config(self) -> schema.Model: ...
    @property
    def capabilities(self) -> Capabilities: ...
    @property
    def loss(self) -> Loss: ...
    @property
    def cross_products(self) -> CrossProducts: ...

    # The estimates.
    @property
    def parameters(self) -> np.ndarray: ...
    @property
    def coefficients(self) -> np.ndarray:
        """Of shape (linear predictors, columns)."""

    @property
    def auxiliary_parameters(self) -> np.ndarray: ...
    @property
    def linear_predictor_count(self) -> int: ...
    @property
    def column_count(self) -> int: ...
    @property
    def estimated_count(self) -> int:
        """The number of parameters that are not aliased."""

    @property
    def slope_indices(self) -> list[int]:
        """The indices of the estimated coefficients other than the intercept."""

    @property
    def aliases(self) -> dict[int, np.ndarray]:
        """A null-space vector for each aliased column."""

    @property
    def separation_directions(self) -> np.ndarray | None:
        """The directions that are unidentified under separation."""

    @property
    def smearing(self) -> float:
        """Converts exp(linear predictor) to a prediction, if the outcome is logged."""

    @property
    def has_fixed_effects(self) -> bool: ...
    @property
    def error_process(self) -> ErrorProcess | None:
        """Set by `SerialFit.refit_with_filter`."""

    @property
    def error_coefficients(self) -> dict[str, float]:
        """The named coefficients of `error_process`."""

    # Their uncertainty. `Estimator.add_covariances` sets the last two.
    @property
    def dispersion(self) -> float: ...
    @property
    def df_residual(self) -> int: ...
    @property
    def covariance_factor(self) -> np.ndarray:
        """F, where F @ F' is the classical covariance / `dispersion`."""

    @property
    def classical_covariance(self) -> Covariance: ...
    @property
    def table_covariance(self) -> Covariance | None: ...
    @property
    def covariances(self) -> tuple[Covariance, ...]:
        """A conclusion reports the widest interval."""

    # The goodness of fit.
    @property
    def statistics(self) -> dict[str, float]: ...
    @property
    def original_scale_statistics(self) -> dict[str, float]: ...
    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding error."""

    @property
    def outcome_spread(self) -> float:
        """The scale against which an effect counts as small."""

    @property
    def influential_rows(self) -> Block | None:
        """The rows with the largest influence."""

    def get_parameter_indices(self, columns: list[int]) -> list[int]:
        """Return the indices of the estimated parameters for the design `columns`."""

    def combine_parameters(self, weights: np.ndarray) -> np.ndarray:
        """Return `weights` @ `parameters`, in extended precision."""

    def evaluate_block(self, block: Block) -> "EvaluatedBlock": ...


class EvaluatedBlock(Protocol):
    """A block of rows under a fit. The last axis of each array is the rows.

    Weights and scores are totals over a row's cases. Influence is that of one case.
    """

    @property
    def fit(self) -> FittedModel: ...
    @property
    def block(self) -> Block: ...
    @property
    def x(self) -> np.ndarray: ...
    @property
    def y(self) -> np.ndarray: ...
    @property
    def weights(self) -> np.ndarray: ...
    @property
    def linear_predictor(self) -> np.ndarray: ...
    # On the scale of the first linear predictor. Their product is the row's score.
    @property
    def working_residuals(self) -> np.ndarray: ...
    @property
    def working_weights(self) -> np.ndarray: ...
    # `x` and `linear_predictor` given the earlier residuals, if the fit has an `error_process`.
    @property
    def regressors(self) -> np.ndarray: ...
    @property
    def conditional_linear_predictor(self) -> np.ndarray: ...

    # The effects of omitting each row: exact for least squares, else after one Newton step.
    @property
    def loo_linear_predictor(self) -> np.ndarray: ...
    @property
    def loo_residual_sds(self) -> np.ndarray: ...
    @property
    def dfbeta(self) -> np.ndarray: ...
    @property
    def influence(self) -> np.ndarray:
        """The squared change in the parameters, in standard errors."""

    @property
    def leverage_inflation(self) -> np.ndarray:
        """1 / (1 - leverage), and zero for a row with leverage 1."""

    def compute_outlier_p_values(self) -> np.ndarray:
        """Test each row against the fit that omits it."""

    def compute_whitened_scores(self, multiplier: np.ndarray | float = 1.0) -> np.ndarray:
        """Return `covariance_factor`' @ scores × `multiplier`, of shape (estimated, rows)."""

    def compute_group_information(self, codes: np.ndarray, count: int) -> np.ndarray:
        """Return each group's whitened information, of shape (count, estimated, estimated)."""

    def to_original_scale(self, linear_predictor: np.ndarray) -> np.ndarray:
        """Convert `linear_predictor` to a prediction of a numeric outcome."""


@runtime_checkable
class ClosedFormFit(Protocol):
    """The further methods that `Capabilities.has_closed_form` promises."""

    def refit_within_groups(self) -> FittedModel:
        """Refit with the `panel` groups' means removed, or raise `VariantSkipped`."""

    def refit_robustly(self, errors: ErrorKind) -> FittedModel:
        """Refit by Huber's M-estimator, with the covariance `errors`, or raise `VariantSkipped`."""

    def substitute_parameters(
        self, parameters: np.ndarray, dispersion: float, rss: float
    ) -> tuple[FittedModel, float]:
        """Return the fit at `parameters`, and their `rss` on the outcome's original scale."""


@runtime_checkable
class SerialFit(Protocol):
    """The further methods that `Capabilities.has_serial_filter` promises."""

    def select_error_process(self, times: Grouping, order: int) -> ErrorProcess: ...

    def refit_with_filter(self, times: Grouping, process: ErrorProcess) -> FittedModel | None:
        """Refit with errors that follow `process` over `times`. Return None if that fails."""
