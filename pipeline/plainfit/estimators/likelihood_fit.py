"""A maximum-likelihood fit, and its statistics on a block of rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.estimators.auc import bin_scores, compute_auc, compute_binned_auc
from plainfit.estimators.base_fit import BaseRows, Sums
from plainfit.estimators.fitted_model import EXACT_FIT_DISPERSION
from plainfit.estimators.group_sums import split_indices
from plainfit.estimators.hypothesis_tests import compute_two_sided_p
from plainfit.estimators.solvers.information import assemble_information
from plainfit.estimators.time_series.cochrane_orcutt import FilterableFit
from plainfit.methods.family import Derivatives


@dataclass(frozen=True, kw_only=True)
class LikelihoodFit(FilterableFit):
    # The center and scale of the linear predictor's bins, if the rows are too many to sort.
    auc_bins: tuple[float, float] | None = None

    @property
    def is_exact(self) -> bool:
        return self.statistics.get("dispersion", 1) < EXACT_FIT_DISPERSION

    def add_statistics(self, sums: Sums) -> Self:
        statistics = {"deviance": 2 * (sums["saturated"] - self.statistics["log_likelihood"])}
        if "pearson" in sums:
            statistics["dispersion"] = sums["pearson"] / self.df_residual
        if "brier" in sums:
            statistics["brier"] = sums["brier"] / self.frame.case_count
        if "bins" in sums:
            statistics["auc"] = compute_binned_auc(*sums["bins"])
        elif "brier" in sums:
            rows = self.evaluate_block(self.frame.subsample)
            statistics["auc"] = compute_auc(rows.linear_predictor[0], rows.y, rows.weights)
        return replace(self, statistics=self.statistics | statistics)

    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> "LikelihoodRows":
        # A serial filter holds the auxiliary parameters fixed.
        is_single_index = self.capabilities.has_leverage or self.serial_filter
        return (LikelihoodRows if is_single_index else MultiparameterRows)(self, block, matrix, y)


class LikelihoodRows(BaseRows[LikelihoodFit]):
    @lazy_property
    def derivatives(self) -> Derivatives:
        frame = self.fit.frame
        return frame.family.compute_derivatives(
            self.linear_predictor, self.fit.auxiliary_parameters, self.y, frame.level_weights
        )

    @lazy_property
    def _information(self) -> np.ndarray:
        """A serial filter mixes rows, so its weights must not depend on their outcomes."""
        fit = self.fit
        if not fit.serial_filter:
            return self.derivatives.information[0, 0] + 1e-300
        return 1e-300 + fit.frame.family.compute_fisher_weights(
            self.linear_predictor[0], fit.auxiliary_parameters
        )

    @property
    def _unfiltered_residuals(self) -> np.ndarray:
        return self.derivatives.score[0] / self._information

    @lazy_property
    def working_weights(self) -> np.ndarray:
        return self._filtered_weights * self._information

    @property
    def loo_residual_sds(self) -> np.ndarray:
        return np.full(len(self.y), np.sqrt(max(self.fit.statistics.get("dispersion", 1.0), 1.0)))

    def compute_outlier_p_values(self) -> np.ndarray:
        frame, auxiliary_parameters = self.fit.frame, self.fit.auxiliary_parameters
        left_out = frame.family.compute_derivatives(
            self.loo_linear_predictor, auxiliary_parameters, self.y, frame.level_weights
        )
        saturated = frame.family.compute_saturated_log_likelihood(auxiliary_parameters, self.y)
        deviance = np.maximum(2 * (saturated - left_out.log_likelihood), 0)
        return compute_two_sided_p(np.sqrt(deviance) / self.loo_residual_sds, np.inf)

    def sum_statistics(self) -> Sums:
        fit, family, weights = self.fit, self.fit.frame.family, self.weights
        saturated = family.compute_saturated_log_likelihood(fit.auxiliary_parameters, self.y)
        sums: Sums = {"saturated": saturated @ weights}
        if fit.capabilities.has_fixed_dispersion:
            sums["pearson"] = (self.derivatives.score[0] * self.working_residuals) @ weights
        if family.outcome == "two_levels":
            errors = self.y - family.link.compute_mean(self.linear_predictor)
            sums["brier"] = errors**2 @ weights
        if fit.auc_bins:
            sums["bins"] = bin_scores(self.linear_predictor[0], self.y, weights, *fit.auc_bins)
        return sums


class MultiparameterRows(LikelihoodRows):
    """Rows with several linear predictors or with auxiliary parameters, so without leverage."""

    @property
    def _uses_codes(self) -> bool:
        return False

    @lazy_property
    def leverage(self) -> np.ndarray:
        return np.zeros(len(self.y))

    def compute_whitened_scores(self, multiplier: np.ndarray | float = 1.0) -> np.ndarray:
        weighted_scores = [score * (self.weights * multiplier) for score in self.derivatives.score]
        count = self.fit.linear_predictor_count
        return self.fit.covariance_factor.T @ np.vstack(
            [self.x * p for p in weighted_scores[:count]] + weighted_scores[count:]
        )

    def compute_group_information(self, codes: np.ndarray, count: int) -> np.ndarray:
        fit, information = self.fit, self.derivatives.information
        matrices = (
            assemble_information(
                BlockMatrix.from_dense(self.x[:, group]),
                {pair: values[group] * self.weights[group] for pair, values in information.items()},
                fit.linear_predictor_count,
                len(fit.auxiliary_parameters),
            )
            for group in split_indices(codes, count)
        )
        return np.array(
            [fit.covariance_factor.T @ matrix @ fit.covariance_factor for matrix in matrices]
        )

    @lazy_property
    def loo_linear_predictor(self) -> np.ndarray:
        dfbeta = self.dfbeta[: self.fit.coefficients.size]
        return self.linear_predictor - (
            dfbeta.reshape(self.fit.linear_predictor_count, *self.x.shape) * self.x
        ).sum(axis=1)

    @lazy_property
    def influence(self) -> np.ndarray:
        return (self.compute_whitened_scores(1 / self.frequencies) ** 2).sum(axis=0)
