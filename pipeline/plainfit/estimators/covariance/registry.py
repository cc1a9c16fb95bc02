"""The covariance estimators, by their name in the config key `errors`."""

from typing import Any, Protocol

import numpy as np

from plainfit.estimators.base_fit import BaseFit, BaseRows
from plainfit.estimators.covariance.base import Covariance
from plainfit.estimators.covariance.cluster_robust import ClusterRobust
from plainfit.estimators.covariance.error_plan import ErrorKind
from plainfit.estimators.covariance.independent_rows import Classical, HeteroskedasticityConsistent
from plainfit.estimators.covariance.newey_west import NeweyWest


class CovarianceEstimator(Protocol):
    """`errors` holds the options: the clusters, the lags, and the small-sample correction."""

    def accumulate_meat(self, errors: ErrorKind, rows: BaseRows, codes: np.ndarray | None) -> Any:
        """Return one block's mergeable sums, which must not depend on `errors.is_corrected`.

        `codes` are the rows' groups in `errors.grouping`, if that is set.
        """

    def compute_covariance(self, errors: ErrorKind, fit: BaseFit, sums: Any) -> Covariance: ...


COVARIANCE_ESTIMATORS: dict[str, CovarianceEstimator] = {
    "classical": Classical(),
    "HC0": HeteroskedasticityConsistent(),
    "HC1": HeteroskedasticityConsistent(corrects_df=True),
    "HC2": HeteroskedasticityConsistent(leverage_power=0.5),
    "HC3": HeteroskedasticityConsistent(leverage_power=1),
    "cluster": ClusterRobust(),
    "hac": NeweyWest(),
}
