"""The estimator for families that specify only a mean and a variance function.

The dispersion is Pearson's. Sandwich covariances and leverage use the observed information, and
the classical covariance uses the expected information, as R's `glm` does.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.frequencies import get_frequencies
from plainfit.estimators.base_fit import Sums
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.fitted_model import EXACT_FIT_DISPERSION
from plainfit.estimators.likelihood_fit import LikelihoodFit, LikelihoodRows
from plainfit.estimators.maximum_likelihood import MaximumLikelihood


@dataclass(frozen=True, kw_only=True)
class QuasiLikelihoodFit(LikelihoodFit):
    # The factor of the inverse expected information, which `covariance_factor` is of the observed.
    expected_factor: np.ndarray | None = None
    null_dispersion: float = 1.0

    @lazy_property
    def classical_covariance(self) -> Covariance:
        # Under a serial filter, `covariance_factor` already comes from the expected information.
        factor = self.expected_factor
        if factor is None or self.serial_filter:
            factor = self.covariance_factor
        return Covariance(np.sqrt(self.dispersion) * factor, self.df_residual)

    @property
    def is_exact(self) -> bool:
        return self.statistics["dispersion"] < EXACT_FIT_DISPERSION * self.null_dispersion

    def add_statistics(self, sums: Sums) -> Self:
        return self

    def _create_rows(self, block: Block, matrix: BlockMatrix, y: np.ndarray) -> LikelihoodRows:
        return QuasiLikelihoodRows(self, block, matrix, y)


class QuasiLikelihoodRows(LikelihoodRows):
    @lazy_property
    def fisher_weights(self) -> np.ndarray:
        return 1e-300 + self.fit.frame.family.compute_fisher_weights(
            self.linear_predictor[0], self.fit.auxiliary_parameters
        )

    @property
    def pearson_terms(self) -> np.ndarray:
        """Each row's weighted squared Pearson residual."""
        return self.derivatives.score[0] ** 2 / self.fisher_weights * self.weights

    @property
    def loo_residual_sds(self) -> np.ndarray:
        """The root of the dispersion without each case, which an outlier would inflate."""
        fit = self.fit
        if fit.serial_filter:
            return np.full(len(self.y), np.sqrt(fit.dispersion))
        total = fit.dispersion * fit.df_residual
        remainder = np.maximum(total - self.pearson_terms / self.frequencies, 1e-12 * total)
        return np.sqrt(remainder / max(fit.df_residual - 1, 1))

    def sum_statistics(self) -> Sums:
        return {}


class _ResidualSums(NamedTuple):
    pearson: float
    nonzero_cases: float
    expected_information: np.ndarray  # whitened by the fit's `covariance_factor`


class QuasiLikelihood(MaximumLikelihood):
    fit_class = QuasiLikelihoodFit

    @lazy_property
    def _objective_scale(self) -> float:
        """The dispersion of the intercept-only model, which carries the outcome's units."""
        frame = self.frame
        summary, family = frame.outcome.summary_statistics[False], frame.family
        intercept, auxiliary = family.compute_null_parameters(summary.mean, frame.level_weights)
        gradient = family.link.compute_gradient(intercept)
        weight = family.compute_fisher_weights(intercept, auxiliary)
        return float((weight * (summary.sd / gradient) ** 2)[0])

    def fit_design(self, design: DesignMatrix) -> QuasiLikelihoodFit:
        fit, scale = super().fit_design(design), self._objective_scale
        assert isinstance(fit, QuasiLikelihoodFit)
        fit = replace(fit, covariance_factor=fit.covariance_factor / np.sqrt(scale))
        sums = _sum_residuals(fit)
        dispersion = max(sums.pearson / max(fit.df_residual, 1), 1e-30 * scale)
        whitening = np.linalg.inv(np.linalg.cholesky(sums.expected_information))
        return replace(
            fit,
            dispersion=dispersion,
            null_dispersion=scale,
            expected_factor=fit.covariance_factor @ whitening.T,
            statistics={
                "df_residual": fit.df_residual,
                "deviance": max(-2 * scale * fit.statistics["log_likelihood"], 0.0),
                "pseudo_r_squared": min(fit.statistics["pseudo_r_squared"], 1.0),
                "dispersion": dispersion,
                "nonzero_cases": round(sums.nonzero_cases),
            },
        )


def _sum_residuals(fit: QuasiLikelihoodFit) -> _ResidualSums:
    def sum_block(block: Block) -> tuple[float, float, np.ndarray]:
        rows = fit.evaluate_block(block)
        assert isinstance(rows, QuasiLikelihoodRows)
        return (
            float(rows.pearson_terms.sum()),
            float(((rows.y > 0) * get_frequencies(block)).sum()),
            rows.matrix.compute_whitened_gram(
                fit.covariance_factor, rows.fisher_weights * rows.weights
            ),
        )

    return _ResidualSums(*fit.frame.fold_blocks(sum_block, fit.column_count))
