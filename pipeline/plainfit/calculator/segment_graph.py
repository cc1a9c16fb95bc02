"""The expressions of one fit, which are checked against `Predictor` before they are used."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from plainfit.calculator.fit_selection import CalculatorUnavailable
from plainfit.calculator.inputs import InputSet, get_level_values
from plainfit.calculator.redaction import count_fitted_numbers, redact_fit
from plainfit.calculator.traced_predictor import TracedPredictor
from plainfit.calculator.tracing import GraphCompiler, create_input, to_traced_array
from plainfit.core.expression_graph import evaluate_graph
from plainfit.core.table import Block, Column
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.labels import get_label_without_article
from plainfit.narrative.templates import calculator as text
from plainfit.prediction.predictor import Predictor
from plainfit.results.models import Model
from plainfit.results.variables import Cell, Level, Variable
from plainfit.results.variants import Variant

PROBES_PER_COLUMN, VERIFICATION_PROBE_COUNT = 50, 300
RELATIVE_TOLERANCE = 1e-7
Values = Mapping[str, np.ndarray]


class SegmentGraph:
    """`blockers` and `warnings` pair a message with its condition, an array of one row."""

    def __init__(self, model: Model, variant: Variant, input_set: InputSet) -> None:
        self.model, self.variant, self.input_set = model, variant, input_set
        self._reference = Predictor(model, variant)
        self._random = np.random.default_rng(0)
        self._blocked_cells = list(self._list_blocked_cells())
        self._variables = tuple(map(self._adapt_variable, model.variables))
        traced_model = replace(model, variables=self._variables)
        self.has_withheld_intervals = False
        self.predictor = TracedPredictor(
            traced_model, self._redact_variant() if input_set.is_shared else variant
        )
        self._inputs = [create_input(index) for index in range(len(input_set.inputs))]
        values = input_set.compute_values(self._inputs, self._variables)
        self.predictor.trace_outputs(values)
        self.blockers = [
            *self._list_input_blockers(values),
            (text.INESTIMABLE, self.predictor.is_inestimable),
        ]
        self.warnings = list(self._list_warnings())
        self._verify_outputs()

    def _adapt_variable(self, variable: Variable) -> Variable:
        """Return `variable` with the levels of its input. A shared trend hides its first date."""
        if (names := self.input_set.levels.get(variable.name)) is not None:
            return replace(variable, levels=tuple(Level(name=n, rows=0, share=0) for n in names))
        is_trend = variable.origin is not None and variable.name in self.input_set.input_indices
        if is_trend and self.input_set.is_shared:
            return replace(variable, origin=self.input_set.get_input(variable.name).default)
        return variable

    def _list_blocked_cells(self) -> Iterator[Cell]:
        """Yield the selectable levels that the fit has not seen, then those that it must hide."""
        unselectable = set()
        for variable in self.model.variables:
            if (offered := self.input_set.levels.get(variable.name)) is not None:
                fitted = {level.name for level in variable.levels}
                yield from (((variable.name, name),) for name in offered if name not in fitted)
                unselectable |= {(variable.name, name) for name in fitted.difference(offered)}
        small_levels = {cell[0] for cell in self.model.small_cells if len(cell) == 1}
        for cell in self.model.small_cells if self.input_set.is_shared else ():
            if unselectable.isdisjoint(cell) and (len(cell) == 1 or small_levels.isdisjoint(cell)):
                yield cell

    def _match_level(self, values: Values, name: str, level: str) -> Any:
        if name in self.input_set.levels:
            return values[name] == self.input_set.levels[name].index(level)
        # A two-valued number is compared with its other value, so that a small one stays hidden.
        variable = self.model.get_variable(name)
        others = [each for each in variable.levels if each.name != level and not each.is_small]
        return values[name] != get_level_values(variable)[others[0].name] if others else True

    def _list_input_blockers(self, values: Values) -> Iterator[tuple[str, Any]]:
        for cell in self._blocked_cells:
            names = [get_label_without_article(self.model.get_variable(name)) for name, _ in cell]
            matches = (self._match_level(values, name, level) for name, level in cell)
            message = text.TOO_FEW_ROWS(nouns=self.model.noun[1], labels=join_items(names))
            yield message, reduce(np.logical_and, matches)
        logged = [factor.variable for factor in self._reference.fit.basis.shifts if factor.log]
        for name in [*logged, *([self.model.exposure.name] if self.model.exposure else [])]:
            label = self.input_set.get_input(name).label
            yield text.NONPOSITIVE_INPUT(label=label), values[name] <= 0

    def _list_warnings(self) -> Iterator[tuple[str, Any]]:
        fit = self._reference.fit
        used_variables = {
            factor.variable
            for column, coefficients in zip(fit.record.columns, fit.coefficients.T, strict=True)
            for factor in column
            if coefficients.any()
        }
        for variable in self.model.variables:
            if (index := self.input_set.input_indices.get(variable.name)) is not None:
                field, value = self.input_set.inputs[index], self._inputs[index]
                low, high = self.input_set.compute_bounds(variable)
                extremes = text.EXTREMES if field.kind == "number" else text.DATE_EXTREMES
                for extreme, condition in zip(extremes, (value < low, value > high), strict=True):
                    fields = {"label": field.label, "nouns": self.model.noun[1], "extreme": extreme}
                    yield text.OUTSIDE_DATA(**fields), condition
            if variable.name not in used_variables:
                yield text.NO_EFFECT(label=get_label_without_article(variable)), True
        yield text.CLIPPED_AT_ZERO, self.predictor.is_clipped
        yield text.SEPARATED, self.variant.separated
        yield text.INTERVALS_WITHHELD(nouns=self.model.noun[1]), self.has_withheld_intervals

    def _redact_variant(self) -> Variant:
        """A shared calculator must hold fewer fitted numbers than the fit has rows."""
        model, fit = self.model, self._reference.fit
        unavailable = CalculatorUnavailable(text.REVEALS_ROWS(nouns=model.noun[1]))
        assert model.outcome
        if any(level.is_small for level in model.outcome.levels):
            raise unavailable
        probes = self._draw_probes(PROBES_PER_COLUMN * (len(fit.record.columns) + 4))
        if not len(probes[0]):
            raise unavailable
        stored = redact_fit(
            fit,
            self._encode_probes(probes, model.variables),
            self._encode_probes(probes, self._variables),
        )
        has_intervals = self._reference.covariance is not None
        if has_intervals and count_fitted_numbers(stored, with_intervals=True) >= model.rows_used:
            stored, self.has_withheld_intervals = replace(stored, covariance=None), True
        if count_fitted_numbers(stored, with_intervals=False) >= model.rows_used:
            raise unavailable
        return replace(self.variant, stored=stored)

    def _draw_probes(self, count: int) -> list[np.ndarray]:
        """Return random values of each input, without the rows that are blocked."""
        variables = {
            index: self.model.get_variable(name)
            for name, index in self.input_set.input_indices.items()
        }
        blocked_names = {name for cell in self._blocked_cells for name, _ in cell}
        probes = []
        for index, field in enumerate(self.input_set.inputs):
            if field.kind == "choice":
                probes.append(self._random.integers(len(field.choices), size=count).astype(float))
                continue
            variable = variables.get(index)
            if variable and variable.name in blocked_names:
                probes.append(self._random.choice([*get_level_values(variable).values()], count))
                continue
            low, high = self.input_set.compute_bounds(variable) if variable else (1, 1)
            if variable and field.kind == "number":  # an outlier would compress the others
                low, high = variable.summary_statistics.low, variable.summary_statistics.high
            # Dates span every month.
            span = high - low or abs(low) or 1 if field.kind == "number" else max(high - low, 366)
            probes.append(low + span * self._random.random(count))
        values = self.input_set.compute_values(probes, self._variables)
        is_permitted = np.ones(count, bool)
        for _, is_blocked in self._list_input_blockers(values):
            is_permitted &= np.logical_not(is_blocked)
        return [probe[is_permitted] for probe in probes]

    def _encode_probes(self, probes: Sequence[np.ndarray], variables: Sequence[Variable]) -> Block:
        """Return `probes` with levels as indices into the fit's own levels."""
        values = self.input_set.compute_values(probes, variables)
        for name, fitted in self._reference.fit.basis.levels.items():
            codes = [fitted.index(n) if n in fitted else -1 for n in self.input_set.levels[name]]
            values[name] = np.array(codes, np.int32)[values[name].astype(int)]
        return Block(np.arange(len(probes[0])), values)

    def _verify_outputs(self) -> None:
        """Raise ValueError unless the graph gives the outputs of `predict` on new probes."""
        probes = self._draw_probes(VERIFICATION_PROBE_COUNT)
        block, levels = (
            self._encode_probes(probes, self.model.variables),
            self._reference.fit.basis.levels,
        )
        columns = {
            name: Column(name, "text", levels[name]) if name in levels else Column(name, "number")
            for name in block.columns
        }
        expected = self._reference.predict_block(columns, block)
        compiler = GraphCompiler()
        expressions = [self.predictor.is_inestimable, *self.predictor.outputs.values()]
        indices = [compiler.add_expression(to_traced_array(each).item()) for each in expressions]
        node_values = evaluate_graph(compiler.nodes, probes)
        is_inestimable, *outputs = (np.broadcast_to(node_values[i], len(block)) for i in indices)
        is_valid = (is_inestimable == 0) & np.isfinite(outputs).all(axis=0)
        if not len(block) or (is_valid != expected.is_valid).any():
            raise ValueError("the graph and `predict` disagree on which probes are estimable")
        expected_outputs = expected.outputs[: len(outputs), is_valid]
        scale = np.median(np.abs(expected_outputs)) if is_valid.any() else 0
        if not np.allclose(
            np.array(outputs)[:, is_valid],
            expected_outputs,
            RELATIVE_TOLERANCE,
            RELATIVE_TOLERANCE * scale,
        ):
            raise ValueError("the graph and `predict` disagree on the outputs for the probes")
