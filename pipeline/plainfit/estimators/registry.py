"""The estimators, by the name in `Family.estimator`."""

from collections.abc import Callable
from typing import Any

from plainfit.estimators.estimator import Estimator
from plainfit.estimators.least_squares import LeastSquares
from plainfit.estimators.maximum_likelihood import MaximumLikelihood
from plainfit.estimators.quantile import QuantileRegression
from plainfit.estimators.quasi_likelihood import QuasiLikelihood
from plainfit.estimators.solvers.qr_factorization import QRFactorization

ESTIMATORS: dict[str, Callable[[QRFactorization], Estimator[Any]]] = {
    "least_squares": LeastSquares,
    "maximum_likelihood": MaximumLikelihood,
    "quasi_likelihood": QuasiLikelihood,
    "quantile": QuantileRegression,
}
