"""The covariance of a fit's parameters, with the degrees of freedom of any contrast."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plainfit.core.lazy_property import lazy_property


@dataclass(frozen=True)
class Covariance:
    factor: np.ndarray  # factor @ factor' is the matrix; avoids squaring the condition number
    df: float  # infinite where the normal distribution is used
    kind: str = "classical"  # a value of the config key `errors`
    contrast_df: Callable[[np.ndarray], float] | None = None  # overrides `df`

    @lazy_property
    def matrix(self) -> np.ndarray:
        return self.factor @ self.factor.T

    def compute_standard_errors(self, contrasts: np.ndarray) -> np.ndarray:
        """The standard error of each contrast of the parameters."""
        return np.linalg.norm(contrasts @ self.factor, axis=-1)

    def compute_df(self, contrast: np.ndarray) -> float:
        return self.contrast_df(contrast) if self.contrast_df else self.df
