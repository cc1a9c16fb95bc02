"""The log, the scaling and the power, which the basis applies in that order."""

from dataclasses import dataclass

import numpy as np

from plainfit.design.transforms.protocols import Transform


class Log(Transform):
    def apply_in_place(self, values: np.ndarray, component: int) -> None:
        np.log(values, out=values)

    def compute_derivatives(self, values: np.ndarray, component: int) -> np.ndarray:
        return 1 / values


@dataclass
class Scaling(Transform):
    """Centers and scales several variables at once, as an array of shape (variables, rows)."""

    centers: np.ndarray
    scales: np.ndarray

    def apply_in_place(self, values: np.ndarray, component: int) -> None:
        values -= self.centers[:, None]
        values *= 1 / self.scales[:, None]

    def compute_derivatives(self, values: np.ndarray, component: int) -> np.ndarray:
        return 1 / self.scales[:, None]


@dataclass
class Power(Transform):
    exponent: int

    def apply_in_place(self, values: np.ndarray, component: int) -> None:
        values **= self.exponent

    def compute_derivatives(self, values: np.ndarray, component: int) -> np.ndarray:
        return self.exponent * values ** (self.exponent - 1)
