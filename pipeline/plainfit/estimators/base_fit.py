"""The shared implementation of `FittedModel`, for estimators that solve a sum of row scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

import numpy as np

from plainfit.config import schema
from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import WEIGHT, ModelFrame
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.cross_products import CrossProducts
from plainfit.estimators.fixed_effects import FixedEffects
from plainfit.estimators.group_sums import split_indices
from plainfit.estimators.linear_predictor import (
    compute_linear_predictor,
    get_mean_link,
    get_outcome_values,
)
from plainfit.estimators.solvers.qr_factorization import QRFactorization
from plainfit.estimators.time_series.error_process import ErrorProcess
from plainfit.estimators.time_series.serial_filter import SerialFilter
from plainfit.methods.capabilities import Capabilities
from plainfit.methods.losses import Loss, SquaredLoss

Sums = dict[str, Any]
# A row with leverage this close to 1 determines its own fitted value.
UNIT_LEVERAGE_TOLERANCE = 1e-11


@dataclass(frozen=True, kw_only=True)
class BaseFit(ABC):
    """`FittedModel` documents the members."""

    frame: ModelFrame
    design: DesignMatrix
    factorization: QRFactorization
    extended_parameters: np.ndarray  # the parameters, in extended precision
    linear_predictor_count: int = 1
    covariance_factor: np.ndarray
    aliases: dict[int, np.ndarray]
    df_residual: int
    dispersion: float = 1.0
    statistics: dict[str, float]
    separation_directions: np.ndarray | None = None
    fixed_effects: FixedEffects | None = None
    loss: Loss = field(default_factory=SquaredLoss)
    smearing: float = 1.0
    serial_filter: SerialFilter | None = None
    table_covariance: Covariance | None = None
    covariances: tuple[Covariance, ...] = ()
    original_scale_statistics: dict[str, float] = field(default_factory=dict)
    influential_rows: Block | None = None

    @lazy_property
    def parameters(self) -> np.ndarray:
        return self.extended_parameters.astype(float)

    @property
    def column_count(self) -> int:
        return len(self.design.columns)

    @property
    def coefficients(self) -> np.ndarray:
        return self.parameters[: self.linear_predictor_count * self.column_count].reshape(
            self.linear_predictor_count, -1
        )

    @property
    def auxiliary_parameters(self) -> np.ndarray:
        return self.parameters[self.linear_predictor_count * self.column_count :]

    @lazy_property
    def classical_covariance(self) -> Covariance:
        df = self.df_residual if self.capabilities.has_residual_variance else np.inf
        return Covariance(np.sqrt(self.dispersion) * self.covariance_factor, df)

    @property
    def estimated_count(self) -> int:
        return self.covariance_factor.shape[1]

    @lazy_property
    def slope_indices(self) -> list[int]:
        return self.get_parameter_indices(
            [i for i, column in enumerate(self.design.columns) if column]
        )

    @property
    def config(self) -> schema.Model:
        return self.frame.spec.model

    @property
    def capabilities(self) -> Capabilities:
        return self.frame.family.capabilities

    @property
    def cross_products(self) -> CrossProducts:
        return CrossProducts(self.factorization, self.design)

    @property
    def has_fixed_effects(self) -> bool:
        return self.fixed_effects is not None

    @property
    def error_process(self) -> ErrorProcess | None:
        return self.serial_filter.process if self.serial_filter else None

    @property
    def error_coefficients(self) -> dict[str, float]:
        serial = self.serial_filter
        return serial.process.name_coefficients(serial.coefficients) if serial else {}

    @property
    def is_exact(self) -> bool:
        return False

    @property
    def outcome_spread(self) -> float:
        return self.frame.outcome.summary_statistics[False].sd

    @property
    def sandwich_factor(self) -> np.ndarray:
        """B, where a sandwich covariance is B @ (the meat of the whitened scores) @ B'."""
        return self.covariance_factor

    def combine_parameters(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.extended_parameters

    def get_parameter_indices(self, columns: list[int]) -> list[int]:
        estimable_columns = [i for i in columns if i not in self.aliases]
        return [
            predictor_index * self.column_count + i
            for predictor_index in range(self.linear_predictor_count)
            for i in estimable_columns
        ]

    def evaluate_block(self, block: Block, matrix: BlockMatrix | None = None) -> "BaseRows[Any]":
        matrix = matrix or self.design.build_matrix(block)
        return self._create_rows(
            block, matrix, get_outcome_values(self.design.formula.outcome, block)
        )

    def has_same_leverage(self, other: Self) -> bool:
        """Whether rows evaluated under this fit can be the `leverage_source` of `other`."""
        return False

    @abstractmethod
    def add_statistics(self, sums: Sums) -> Self:
        """Complete the statistics, given the total of `sum_statistics`."""

    @abstractmethod
    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> "BaseRows[Any]": ...


def compute_likelihood_statistics(
    log_likelihood: float, estimated_count: int, case_count: int
) -> dict[str, float]:
    return {
        "df_residual": case_count - estimated_count,
        "log_likelihood": log_likelihood,
        "aic": 2 * estimated_count - 2 * log_likelihood,
        "bic": np.log(case_count) * estimated_count - 2 * log_likelihood,
    }


FitT = TypeVar("FitT", bound=BaseFit)


@dataclass(frozen=True)
class BaseRows(ABC, Generic[FitT]):
    """An `EvaluatedBlock`, linearized as weighted least squares. Each statistic is lazy."""

    fit: FitT
    block: Block
    matrix: BlockMatrix
    y: np.ndarray
    # The same rows under a fit with equal columns, weights and covariance factor, for reuse.
    leverage_source: "BaseRows[Any] | None" = None

    @lazy_property
    def x(self) -> np.ndarray:
        """The dense design columns, for work on a subsample. Prefer the operations of `matrix`."""
        return self.matrix.to_dense()

    @property
    def weights(self) -> np.ndarray:
        return self.block[WEIGHT]

    @property
    def frequencies(self) -> np.ndarray | float:
        return get_frequencies(self.block)

    @lazy_property
    def linear_predictor(self) -> np.ndarray:
        return compute_linear_predictor(self.fit.coefficients, self.matrix, self.block)

    @lazy_property
    def _lagged(self) -> np.ndarray | None:
        return self.fit.serial_filter.get_lagged(self.block) if self.fit.serial_filter else None

    @property
    def regressors(self) -> np.ndarray:
        return self.x if self._lagged is None else self.x - self._lagged[:-1]

    @property
    def conditional_linear_predictor(self) -> np.ndarray:
        return (
            self.linear_predictor
            if self._lagged is None
            else self.linear_predictor + self._lagged[-1]
        )

    @property
    @abstractmethod
    def _unfiltered_residuals(self) -> np.ndarray:
        """Each case's score over its information."""

    @lazy_property
    def working_residuals(self) -> np.ndarray:
        residuals = self._unfiltered_residuals
        return residuals if self._lagged is None else residuals - self._lagged[-1]

    @property
    def _filtered_weights(self) -> np.ndarray:
        if self._lagged is not None and self.fit.serial_filter:
            return self.weights * self.fit.serial_filter.find_usable_rows(self.block)
        return self.weights

    @lazy_property
    def working_weights(self) -> np.ndarray:
        return self._filtered_weights

    @lazy_property
    def whitened_design(self) -> np.ndarray:
        if self.leverage_source:
            return self.leverage_source.whitened_design
        matrix = self.matrix if self._lagged is None else BlockMatrix.from_dense(self.regressors)
        return matrix.multiply(self.fit.covariance_factor[: self.fit.column_count].T)

    @property
    def _uses_codes(self) -> bool:
        """Whether the coded operations are faster than one shared `whitened_design`."""
        return len(self.matrix.coded_terms) == 1 and self._lagged is None

    @lazy_property
    def leverage(self) -> np.ndarray:
        if self.leverage_source:
            return self.leverage_source.leverage
        case_weights = self.working_weights / self.frequencies
        if self._uses_codes:
            return self.matrix.compute_quadratic_form(self.fit.covariance_factor) * case_weights
        return np.einsum("ij,ij->j", self.whitened_design, self.whitened_design) * case_weights

    @lazy_property
    def leverage_inflation(self) -> np.ndarray:
        complement = 1 - self.leverage
        return (complement > UNIT_LEVERAGE_TOLERANCE) / np.maximum(
            complement, UNIT_LEVERAGE_TOLERANCE
        )

    def compute_whitened_scores(self, multiplier: np.ndarray | float = 1.0) -> np.ndarray:
        return self.whitened_design * (self.working_residuals * self.working_weights * multiplier)

    def compute_score_products(self, multiplier: np.ndarray | float) -> np.ndarray:
        """Return S @ S', where S is `compute_whitened_scores(multiplier)`."""
        if self._uses_codes:
            weights = (self.working_residuals * self.working_weights * multiplier) ** 2
            return self.matrix.compute_whitened_gram(self.fit.covariance_factor, weights)
        scores = self.compute_whitened_scores(multiplier)
        return scores @ scores.T

    def compute_group_information(self, codes: np.ndarray, count: int) -> np.ndarray:
        design = self.whitened_design * np.sqrt(self.working_weights)
        return np.array([design[:, g] @ design[:, g].T for g in split_indices(codes, count)])

    @lazy_property
    def dfbeta(self) -> np.ndarray:
        return self.fit.covariance_factor @ self.compute_whitened_scores(
            self.leverage_inflation / self.frequencies
        )

    @lazy_property
    def loo_linear_predictor(self) -> np.ndarray:
        return (
            self.conditional_linear_predictor
            - self.leverage * self.leverage_inflation * self.working_residuals
        )

    @lazy_property
    def influence(self) -> np.ndarray:
        loo_residuals = self.working_residuals * self.leverage_inflation
        case_weights = self.working_weights / self.frequencies
        return loo_residuals * case_weights * loo_residuals * self.leverage / self.fit.dispersion

    @property
    @abstractmethod
    def loo_residual_sds(self) -> np.ndarray: ...

    @abstractmethod
    def compute_outlier_p_values(self) -> np.ndarray: ...

    @abstractmethod
    def sum_statistics(self) -> Sums:
        """Return this block's part of the sums that `BaseFit.add_statistics` needs."""

    def to_original_scale(self, linear_predictor: np.ndarray) -> np.ndarray:
        outcome = self.fit.design.formula.outcome
        prediction = get_mean_link(outcome, self.fit.frame.family.link).compute_mean(
            linear_predictor
        )
        return prediction * self.fit.smearing if outcome.log else prediction

    def compute_original_scale_losses(self, linear_predictor: np.ndarray) -> np.ndarray:
        observed = self.block[self.fit.design.formula.outcome.variable]
        errors = observed - self.to_original_scale(linear_predictor)
        return self.fit.loss.compute_losses(errors) * self.weights
