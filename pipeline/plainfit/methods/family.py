"""The interface of a model family.

Its parameters are one coefficient vector per linear predictor, then auxiliary parameters.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from plainfit.core.problems import Problem
from plainfit.methods.capabilities import Capabilities
from plainfit.methods.links import Link

Array = np.ndarray
NO_AUXILIARY_PARAMETERS = np.empty(0)


class Derivatives(NamedTuple):
    """Per-row derivatives in the linear predictors, then the auxiliary parameters.

    `information` holds the upper triangle.
    """

    log_likelihood: np.ndarray
    score: list[np.ndarray]
    information: dict[tuple[int, int], np.ndarray]


@dataclass(frozen=True)
class OutcomeView:
    """A reportable scalar: the outcome's mean, or the probability of the outcome `levels`."""

    link: Link
    levels: tuple[int, ...] = ()

    def compute_observed_values(self, y: np.ndarray) -> np.ndarray:
        return sum((y == level for level in self.levels), np.zeros(len(y))) if self.levels else y


class ReportedParameter(NamedTuple):
    """A reported coefficient, as weights on the fitted parameters."""

    name: str
    weights: dict[int, float]
    column: int | None  # the design column that it belongs to
    outcome: str | None = None


@dataclass(frozen=True)
class Family:
    """Outcome levels are encoded 0, 1, …, and `level_weights` is the total weight of each."""

    title: str
    link: Link
    # The required type of the outcome column.
    outcome: Literal["number", "amount", "share", "two_levels", "count", "ordered", "unordered"]
    # The kind of ratio that exp(coefficient) is, if any.
    ratio: Literal["odds", "rate", "mean"] | None = None
    # The unit of a coefficient, as the report prints it.
    linear_predictor_label: str = ""
    estimator: str = "maximum_likelihood"  # a key of `ESTIMATORS`
    # The model keys that only this family takes, with their defaults.
    options: Mapping[str, float] = field(default_factory=dict)
    capabilities: Capabilities = field(default_factory=Capabilities)
    default_errors: Literal["classical", "HC0"] = "classical"
    # The error variance of the latent outcome, used by the `beta` variant.
    latent_variance: float | None = None

    @property
    def has_single_mean(self) -> bool:
        """Whether a prediction is the mean of one number, count or event."""
        return self.capabilities.predicts_mean and self.outcome not in ("ordered", "unordered")

    @property
    def has_levels(self) -> bool:
        return self.outcome not in ("number", "amount", "share", "count")

    @property
    def can_use_exposure(self) -> bool:
        return self.outcome in ("count", "amount")

    @property
    def max_mean(self) -> float:
        """The upper bound of a prediction."""
        return 1.0 if self.has_levels else np.inf

    @property
    def needs_intercept(self) -> bool:
        return self.outcome == "ordered"

    def resolve_options(self, model_config: object) -> dict[str, float]:
        """Return each of `options` as `model_config` sets it, or else its default."""
        values = {key: getattr(model_config, key) for key in self.options}
        return {key: self.options[key] if value is None else value for key, value in values.items()}

    def configure(self, options: Mapping[str, float], outcome_unit: str | None) -> Self:
        """Return the family of one model, given its resolved `options`."""
        return self

    def find_outcome_problem(self, name: str, low: float, high: float) -> Problem | None:
        """Return the problem if a numeric outcome from `low` to `high` is outside the support."""
        return None

    def compute_variance(self, mean: np.ndarray) -> np.ndarray:
        """Return the variance of an outcome view at `mean`, up to a constant factor."""
        if self.capabilities.has_identity_link:
            return np.ones(len(mean))
        return mean * (1 - mean) if self.has_levels else mean

    def count_linear_predictors(self, level_count: int) -> int:
        return 1

    def compute_derivatives(
        self,
        linear_predictor: np.ndarray,
        auxiliary_parameters: np.ndarray,
        y: np.ndarray,
        level_weights: np.ndarray,
    ) -> Derivatives:
        raise NotImplementedError

    def compute_null_parameters(
        self, mean: float, level_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the intercepts and auxiliary parameters of the intercept-only model."""
        raise NotImplementedError

    def build_outcome_views(self, level_weights: np.ndarray) -> list[OutcomeView]:
        return [OutcomeView(self.link, (1,) if self.has_levels else ())]

    def compute_saturated_log_likelihood(
        self, auxiliary_parameters: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        """Return each row's log-likelihood under the saturated model."""
        return np.zeros(len(y))

    def build_separation_constraints(self, y: np.ndarray, level_weights: np.ndarray) -> np.ndarray:
        """Return an array (constraints, linear predictors and auxiliary parameters, rows).

        A row's likelihood does not fall along a direction d if d @ c >= 0 for each constraint c.
        """
        return np.array([[2.0 * y - 1]])

    def compute_expected_information(self, linear_predictor: np.ndarray) -> tuple[np.ndarray, ...]:
        """A row's Fisher weight and the first two derivatives of its log, for Firth's penalty."""
        raise NotImplementedError

    def compute_fisher_weights(
        self, linear_predictor: np.ndarray, auxiliary_parameters: np.ndarray
    ) -> np.ndarray:
        """Return each row's expected information, for a family with one linear predictor."""
        return self.compute_expected_information(linear_predictor)[0]

    def compute_predictions(
        self,
        linear_predictor: np.ndarray,
        auxiliary_parameters: np.ndarray,
        level_weights: np.ndarray,
    ) -> np.ndarray:
        """The expected outcome, as (1, rows), or the probability of each level."""
        return np.array(
            [
                outcome_view.link.compute_mean(linear_predictor)
                for outcome_view in self.build_outcome_views(level_weights)
            ]
        )

    def list_reported_parameters(
        self, columns: list[str], levels: list[str], level_weights: np.ndarray
    ) -> list[ReportedParameter]:
        return [ReportedParameter(name, {i: 1.0}, i) for i, name in enumerate(columns)]

    def compute_auxiliary_statistics(self, auxiliary_parameters: np.ndarray) -> dict[str, float]:
        """Return the auxiliary parameters that are reported as fit statistics."""
        return {}

    def find_boundary_problem(
        self, auxiliary_parameters: np.ndarray, mean: float
    ) -> Problem | None:
        """Return the problem if `auxiliary_parameters` diverge toward a simpler family."""
        return None
