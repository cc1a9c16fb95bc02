"""A fit restored from its record, for `predict`, drift detection and tests between models."""

from collections.abc import Sequence

import numpy as np

from plainfit.core.lazy_property import lazy_property
from plainfit.core.table import Block
from plainfit.design.basis import Basis
from plainfit.design.block_matrix import BlockMatrix
from plainfit.design.transforms.box_cox import build_mean_link, invert_box_cox
from plainfit.estimators.linear_predictor import compute_linear_predictor
from plainfit.methods.family import Family
from plainfit.results.models import Model
from plainfit.results.variables import Variable
from plainfit.results.variants import StoredFit


class StoredModel:
    """`outcome` and `variables` are those of the run that stored `record`.

    Blocks hold levels as indices into `basis.levels`, and the log of any exposure as `OFFSET`.
    """

    def __init__(
        self, record: StoredFit, family: Family, outcome: Variable, variables: Sequence[Variable]
    ) -> None:
        self.record, self.family = record, family
        levels = outcome.levels if family.has_levels else ()
        self.outcome_levels = [level.name for level in levels]
        self._level_weights = np.array([level.share for level in levels])
        self.views = family.build_outcome_views(self._level_weights)
        self.basis = Basis.from_stored(record, variables)
        width = len(record.columns)
        coefficients, self._auxiliary_parameters = np.split(
            np.array(record.parameters), [family.count_linear_predictors(len(levels)) * width]
        )
        self.coefficients = coefficients.reshape(-1, width)
        self._aliases = np.reshape(record.aliases, (-1, width))

    @staticmethod
    def from_result(model: Model, record: StoredFit) -> "StoredModel":
        assert model.family and model.outcome
        return StoredModel(record, model.get_family(), model.outcome, model.variables)

    @lazy_property
    def covariance(self) -> np.ndarray:
        """The covariance of the flattened `coefficients`."""
        assert self.record.covariance is not None
        lower = np.zeros((self.coefficients.size,) * 2)
        for row, values in zip(lower, self.record.covariance, strict=False):
            row[: len(values)] = values
        return lower + np.tril(lower, -1).T

    def build_columns(self, block: Block) -> np.ndarray:
        return self.basis.build_matrix(self.record.columns, block.columns, len(block)).to_dense()

    def find_inestimable_rows(self, x: np.ndarray) -> np.ndarray:
        """Return the mask of rows whose prediction depends on an aliased coefficient."""
        if not len(self._aliases):
            return np.zeros(x.shape[1], bool)
        tolerance = 1e-6 * (np.abs(self._aliases) @ (np.abs(x) + 1))
        return (np.abs(self._aliases @ x) > tolerance).any(axis=0)

    def compute_linear_predictor(self, x: np.ndarray, block: Block) -> np.ndarray:
        return compute_linear_predictor(self.coefficients, BlockMatrix.from_dense(x), block)

    def predict_view(self, linear_predictor: np.ndarray, view_index: int = 0) -> np.ndarray:
        """Return the prediction of one of `views`, on the outcome's original scale."""
        if box_cox := self.record.outcome.box_cox:
            return build_mean_link(box_cox).compute_mean(linear_predictor)
        values = self.views[view_index].link.compute_mean(linear_predictor)
        return np.exp(values) * self.record.smearing if self.record.outcome.log else values

    def invert_outcome(self, values: np.ndarray) -> np.ndarray:
        """Return single outcomes or their quantiles on the original scale, so without smearing."""
        outcome = self.record.outcome
        if outcome.box_cox:
            return invert_box_cox(values, outcome.box_cox)
        return np.exp(values) if outcome.log else values

    def predict_probabilities(self, linear_predictor: np.ndarray) -> np.ndarray:
        """Return the probability of each level of an ordinal or multinomial outcome."""
        return self.family.compute_predictions(
            linear_predictor, self._auxiliary_parameters, self._level_weights
        )
