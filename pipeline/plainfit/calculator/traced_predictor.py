"""The outputs of `plainfit predict` for one row, as expressions."""

from collections.abc import Mapping
from math import prod

import numpy as np

from plainfit.calculator.tracing import to_traced_array
from plainfit.core.table import Block
from plainfit.core.terms import Term
from plainfit.design.basis import Basis
from plainfit.design.model_frame import OFFSET
from plainfit.prediction.predictor import Predictor


class _TracedBasis(Basis):
    def trace_column(self, column: Term, values: Mapping[str, np.ndarray]) -> np.ndarray:
        factor_values = to_traced_array(np.empty((len(column), 1)))
        for index, factor in enumerate(column):
            self._fill_factors([factor], values, factor_values[index : index + 1])
        return prod(factor_values, start=to_traced_array([1.0]))


class TracedPredictor(Predictor):
    """`outputs` has an entry for each of `output_names`. All values are arrays of one row."""

    outputs: dict[str, np.ndarray]
    is_inestimable: np.ndarray
    is_clipped: np.ndarray | float = 0.0

    def trace_outputs(self, values: Mapping[str, np.ndarray]) -> None:
        basis = _TracedBasis(self.fit.basis.levels, self.fit.basis.shifts, self.fit.basis.states)
        x = np.vstack([basis.trace_column(column, values) for column in self.stored.columns])
        exposure, outcome = self.model.exposure, self.model.outcome
        block = Block(np.ones(1), {OFFSET: np.log(values[exposure.name])} if exposure else {})
        linear_predictor = self.fit.compute_linear_predictor(x, block)
        if self.levels:
            probabilities = to_traced_array(self.fit.predict_probabilities(linear_predictor))
            outputs = np.vstack([_trace_argmax(probabilities), probabilities])
        else:
            outputs = to_traced_array(self._compute_intervals(linear_predictor, x))
        assert outcome
        if self.capabilities.has_identity_link and outcome.summary_statistics.minimum >= 0:
            self.is_clipped, outputs = outputs[0] < 0, np.maximum(outputs, 0)
        self.outputs = dict(zip(self.output_names, outputs, strict=True))
        self.is_inestimable = self.fit.find_inestimable_rows(x)


def _trace_argmax(rows: np.ndarray) -> np.ndarray:
    best_index, best_value = to_traced_array([0.0]), rows[0]
    for index, row in enumerate(rows[1:], start=1):
        best_index = to_traced_array(np.where(row > best_value, index, best_index))
        best_value = np.maximum(best_value, row)
    return best_index
