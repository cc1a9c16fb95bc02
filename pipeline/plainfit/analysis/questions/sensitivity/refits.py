"""A finding's contrast with one variable omitted, without a pass over all rows.

The estimate starts as a projection, which is exact for least squares. For logistic, probit and
Poisson fits, Newton's method continues on a sample. The interval is that of the fit's own
covariances, scaled by how much the same kind of standard error grows on the sample.
"""

from dataclasses import dataclass

import numpy as np

from plainfit.analysis.questions.sensitivity.targets import Omission, Target
from plainfit.core.lazy_property import lazy_property
from plainfit.design.model_frame import WEIGHT
from plainfit.estimators.covariance.error_plan import ErrorKind, ErrorPlan
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import compute_half_width
from plainfit.estimators.linear_predictor import compute_linear_predictor
from plainfit.methods import links
from plainfit.results.variable_effects import Interval

MAX_SAMPLE_ROWS, MIN_SAMPLE_ROWS = 4_000, 500
MAX_SAMPLE_OPERATIONS = 1e7  # rows × parameters², the cost of one information matrix
MAX_ITERATIONS, STEP_TOLERANCE = 25, 0.01  # the tolerance is in standard errors
LEVERAGE_POWERS = {"HC2": 0.5, "HC3": 1.0}


@dataclass(frozen=True)
class Refit:
    """The arrays over rows are those of the sample."""

    omission: Omission
    shift: np.ndarray  # of the whitened parameters
    inverse_information: np.ndarray | None  # within the restriction; None if it is the projection
    scores: np.ndarray
    leverage: np.ndarray

    def apply_inverse_information(self, vector: np.ndarray) -> np.ndarray:
        if self.inverse_information is None:
            return self.omission.project_vectors(vector)
        return self.inverse_information @ vector


class Refitter:
    def __init__(self, fit: FittedModel, plan: ErrorPlan) -> None:
        self.fit, self.plan, block = fit, plan, fit.frame.subsample
        budget = MAX_SAMPLE_OPERATIONS / fit.estimated_count**2
        row_count = int(np.clip(budget, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
        if len(block) > row_count:
            indices = np.random.default_rng(0).choice(len(block), row_count, replace=False)
            block = block.take(np.sort(indices))
        self.block, self.rows = block, fit.evaluate_block(block)
        self.case_ratio = fit.frame.case_count / len(block)
        self.is_iterated = (
            fit.capabilities.has_leverage
            and not fit.capabilities.has_closed_form
            and fit.error_process is None
            and fit.separation_directions is None
        )
        self._endpoints: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}

    @property
    def is_approximate(self) -> bool:
        """Whether the estimates can differ from those of a complete refit."""
        if self.fit.capabilities.has_closed_form:
            return bool(self.fit.error_process or self.fit.design.formula.outcome.box_cox)
        return not self.is_iterated or self.case_ratio > 1

    @lazy_property
    def _design(self) -> np.ndarray:
        """The whitened columns, of shape (estimated, rows)."""
        return self.fit.covariance_factor[: self.fit.column_count].T @ self.rows.regressors

    @lazy_property
    def _scores(self) -> np.ndarray:
        return self.rows.working_residuals * self.rows.working_weights

    @lazy_property
    def _leverage(self) -> np.ndarray:
        return (self._design**2).sum(axis=0) * self.rows.working_weights

    @lazy_property
    def _group_codes(self) -> dict[ErrorKind, np.ndarray]:
        kinds = self.plan.conclusions
        return {kind: kind.grouping.encode_groups(self.block) for kind in kinds if kind.grouping}

    def refit_without(self, omission: Omission) -> Refit | None:
        """Return None if Newton's method does not converge."""
        if not self.fit.capabilities.has_leverage:
            return Refit(omission, omission.shift, None, np.empty(0), np.empty(0))
        if self.is_iterated:
            return self._iterate_newton(omission)
        weights = self.rows.working_weights
        scores = self._scores - weights * (omission.shift @ self._design)
        leverage = self._leverage - weights * ((omission.basis @ self._design) ** 2).sum(axis=0)
        return Refit(omission, omission.shift, None, scores, leverage)

    def _iterate_newton(self, omission: Omission) -> Refit | None:
        """The sample supplies only the score's departure from its linear form over all rows."""
        rows, design, shift, frame = self.rows, self._design, omission.shift, self.fit.frame
        identity, restricted = np.eye(len(shift)), omission.basis.T @ omission.basis
        projection = identity - restricted
        for _ in range(MAX_ITERATIONS):
            change = shift @ design
            derivatives = frame.family.compute_derivatives(
                rows.linear_predictor + change, np.empty(0), rows.y, frame.level_weights
            )
            scores = derivatives.score[0] * rows.weights
            weights = derivatives.information[0, 0] * rows.weights
            remainder = scores - self._scores + rows.working_weights * change
            gradient = self.case_ratio * (design @ remainder) - shift
            weight_changes = self.case_ratio * (weights - rows.working_weights)
            information = projection @ (identity + design * weight_changes @ design.T) @ projection
            try:
                factor = np.linalg.inv(np.linalg.cholesky(information + restricted)) @ projection
            except np.linalg.LinAlgError:
                return None
            decrement = factor @ gradient
            shift = shift + factor.T @ decrement
            if decrement @ decrement < STEP_TOLERANCE**2:
                leverage = ((factor @ design) ** 2).sum(axis=0) * weights
                return Refit(omission, shift, factor.T @ factor, scores, leverage)
        return None

    def estimate_interval(self, target: Target, refit: Refit) -> Interval:
        """Return the contrast of `target` under `refit`, on the scale of its `Sensitivity`."""
        fit, factor = self.fit, self.fit.covariance_factor
        is_probability = target.effect.scale == "chance"
        value, vector = target.value, target.vector @ factor
        is_linear = target.effect.scale == "amount" and not fit.design.formula.outcome.box_cox
        if not (target.is_relative or is_linear):
            value, vector = target.contrast.difference.estimate, target.gradient @ factor
        change, refit_vector = vector @ refit.shift, vector
        if is_probability and self.is_iterated:
            change, refit_vector = self._compute_margin_change(target, refit.shift)
        projected = refit.omission.project_vectors(vector)
        half_width = max(
            compute_half_width(covariance, self._to_contrast(projected), fit.config.confidence)
            * self._compute_inflation(kind, refit, projected, refit_vector)
            for kind, covariance in zip(self.plan.conclusions, fit.covariances, strict=True)
        )
        values = value + change + np.array([0, -half_width, half_width])
        return Interval.from_values(links.exp(values) - 1 if target.is_relative else values)

    @lazy_property
    def _inverse_factor(self) -> np.ndarray:
        factor = self.fit.covariance_factor
        indices = np.flatnonzero(factor.any(axis=1))
        inverse = np.zeros(factor.T.shape)
        # A differenced fit has more parameters than estimated directions.
        inverse[:, indices] = np.linalg.pinv(factor[indices])
        return inverse

    def _to_contrast(self, whitened: np.ndarray) -> np.ndarray:
        """Return the contrast c of the parameters for which c @ `covariance_factor` is given."""
        return whitened @ self._inverse_factor

    def _compute_margin_change(self, target: Target, shift: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the change in the difference of average predictions, and its whitened gradient."""
        fit, link = self.fit, target.estimator.link
        weights = self.block[WEIGHT] / self.block[WEIGHT].sum()
        change, gradient = 0.0, np.zeros(fit.column_count)
        for sign, (matrix, linear_predictor) in zip(
            (-1, 1), self._build_endpoints(target), strict=True
        ):
            shifted = linear_predictor + fit.covariance_factor @ shift @ matrix
            means = link.compute_mean(shifted) - link.compute_mean(linear_predictor)
            change += sign * float(means @ weights)
            gradient += sign * (matrix @ (link.compute_gradient(shifted)[0] * weights))
        return change, gradient @ fit.covariance_factor

    def _build_endpoints(self, target: Target) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the design and the linear predictor at the contrast's start and end."""
        name, design, block = target.effect.variable, self.fit.design, self.block
        if name not in self._endpoints:
            self._endpoints[name] = []
            for value in (target.contrast.start, target.contrast.end):
                columns = dict(block.columns)
                for variable, setting in ((name, value), *target.condition):
                    if isinstance(setting, str):
                        setting = self.fit.frame.predictors[variable].get_encoded_value(setting)
                    columns[variable] = np.full(len(block), setting)
                matrix = design.basis.build_matrix(design.columns, columns, len(block))
                linear_predictor = compute_linear_predictor(self.fit.coefficients, matrix, block)
                self._endpoints[name].append((matrix.to_dense(), linear_predictor))
        return self._endpoints[name]

    def _compute_inflation(
        self, kind: ErrorKind, refit: Refit, projected: np.ndarray, vector: np.ndarray
    ) -> float:
        """Return the refit's standard error over that of `projected` under the complete fit."""
        fit, direction = self.fit, refit.apply_inverse_information(vector)
        if not fit.capabilities.has_leverage:
            return 1.0
        if kind.kind == "classical":
            ratio = (direction @ vector) / (projected @ projected)
            if fit.capabilities.has_residual_variance:
                rss_in_variances = fit.df_residual + refit.shift @ refit.shift / fit.dispersion
                ratio *= rss_in_variances / (fit.df_residual + len(refit.omission.indices))
            return float(np.sqrt(ratio))
        before = self._compute_score_norm(kind, projected, self._scores, self._leverage)
        after = self._compute_score_norm(kind, direction, refit.scores, refit.leverage)
        return after / before if before else 1.0

    def _compute_score_norm(
        self, kind: ErrorKind, direction: np.ndarray, scores: np.ndarray, leverage: np.ndarray
    ) -> float:
        influence = direction @ self._design * scores
        if kind.grouping:
            influence = np.bincount(self._group_codes[kind], influence)
        elif power := LEVERAGE_POWERS.get(kind.kind):
            influence = influence / np.maximum(1 - leverage, 1e-6) ** power
        return float(np.sqrt(influence @ influence))
