"""The covariance estimators for independent rows."""

from dataclasses import dataclass

import numpy as np

from plainfit.estimators.base_fit import BaseFit, BaseRows
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.covariance.sandwich import factorize_sandwich


class Classical:
    def accumulate_meat(self, errors: ErrorKind, rows: BaseRows, codes: np.ndarray | None) -> None:
        return None

    def compute_covariance(self, errors: ErrorKind, fit: BaseFit, sums: None) -> Covariance:
        return fit.classical_covariance


@dataclass(frozen=True)
class HeteroskedasticityConsistent:
    leverage_power: float = 0  # the power of 1 / (1 - leverage) that scales each row's score
    corrects_df: bool = False

    def accumulate_meat(
        self, errors: ErrorKind, rows: BaseRows, codes: np.ndarray | None
    ) -> np.ndarray:
        inflation = rows.leverage_inflation**self.leverage_power if self.leverage_power else 1.0
        return rows.compute_score_products(inflation / rows.frequencies**0.5)

    def compute_covariance(self, errors: ErrorKind, fit: BaseFit, sums: np.ndarray) -> Covariance:
        meat = sums * (fit.frame.case_count / fit.df_residual if self.corrects_df else 1)
        return Covariance(factorize_sandwich(fit, meat), fit.classical_covariance.df, errors.kind)
