"""Builds each model's calculator from its results."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plainfit.calculator.fit_selection import CalculatorUnavailable, select_variant
from plainfit.calculator.inputs import InputSet
from plainfit.calculator.segment_graph import SegmentGraph
from plainfit.calculator.tracing import GraphCompiler, create_input, to_traced_array
from plainfit.calculator.wording import ResultSpec, list_notes, list_result_specs
from plainfit.core.expression_graph import evaluate_graph
from plainfit.narrative.templates import calculator as text
from plainfit.results.calculator import Calculator, CalculatorMessage, CalculatorResult
from plainfit.results.models import Model
from plainfit.results.run import Results
from plainfit.results.variables import Variable
from plainfit.results.variants import Variant

log = logging.getLogger(__name__)

MAX_COLUMNS, MAX_SEGMENTS = 100, 60
# Of the squared column counts of all segments, which is the size of their covariance matrices.
MAX_COVARIANCE_CELLS = 20_000
DEFAULT_CANDIDATE_COUNT = 1_000


def build_calculators(results: Results, is_shared: bool) -> list[Calculator]:
    """Return one calculator for each model with a fit. `results` must not be redacted.

    With `is_shared`, the calculators reveal no small group, extreme value or row.
    """
    pooled_variables = {each.model: each.variables for each in results.segments}
    has_several_models = len({model.name for model in results.models}) > 1
    calculators = []
    fitted_models = (model for model in results.models if model.status == "ok")
    for name, group in groupby(fitted_models, lambda model: model.name):
        first, *_ = models = list(group)
        assert first.outcome
        title = text.TITLE_OF_MODEL(model=first.title or name) if has_several_models else text.TITLE
        calculator = Calculator(model=name, title=title, lead=text.LEAD(noun=first.noun[0]))
        variables = pooled_variables.get(name) or (first.outcome, *first.variables)
        try:
            with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
                calculators.append(_add_graph(calculator, models, variables, is_shared))
        except CalculatorUnavailable as reason:
            calculators.append(replace(calculator, lead=str(reason)))
        except Exception:  # tracing unsupported NumPy code can raise an exception of any type
            log.debug("cannot build the calculator of the model %r", name, exc_info=True)
            calculators.append(replace(calculator, lead=text.NOT_EXPRESSIBLE))
    return calculators


def _add_graph(
    calculator: Calculator, models: Sequence[Model], variables: Sequence[Variable], is_shared: bool
) -> Calculator:
    outcome, *predictors = variables
    graphs = _trace_segments(models, predictors, is_shared)
    segment_input = create_input(0)
    # Each is the value of the selected segment, and 0 for a segment that lacks it.
    merged: dict[Any, Any] = {}

    def merge_value(key: Any, segment_index: int, value: Any) -> None:
        if len(graphs) > 1:
            value = np.where(segment_input == segment_index, value, merged.get(key, 0.0))
        merged[key] = to_traced_array(value)

    specs: dict[ResultSpec, None] = {}
    messages: dict[tuple[str, bool], None] = {}
    for index, graph in enumerate(graphs):
        for spec in list_result_specs(graph, outcome):
            specs[spec] = None
            merge_value(spec, index, 1.0)
            for name in spec.names:
                merge_value((spec, name), index, graph.predictor.outputs[name])
        for key, condition in _combine_messages(graph).items():
            messages[key] = None
            merge_value(key, index, condition)
    compiler = GraphCompiler()
    indices = {key: compiler.add_expression(value.item()) for key, value in merged.items()}
    results = tuple(
        CalculatorResult(
            label=spec.label,
            names=spec.names,
            nodes=tuple(indices[spec, name] for name in spec.names),
            condition=indices[spec],
            format=spec.format,
        )
        for spec in specs
    )
    calculator = replace(
        calculator,
        inputs=tuple(graphs[0].input_set.inputs),
        nodes=compiler.nodes,
        results=results,
        messages=tuple(
            CalculatorMessage(text=key[0], condition=indices[key], is_blocking=key[1])
            for key in messages
        ),
        notes=tuple(list_notes(graphs)),
    )
    return _select_estimable_defaults(calculator)


def _check_size(variants: Sequence[Variant]) -> None:
    widths = [len(variant.stored.columns) for variant in variants if variant.stored]
    is_too_wide = max(widths, default=0) > MAX_COLUMNS
    cell_count = sum(width**2 for width in widths)
    if is_too_wide or len(variants) > MAX_SEGMENTS or cell_count > MAX_COVARIANCE_CELLS:
        raise CalculatorUnavailable(text.TOO_LARGE)


def _trace_segments(
    models: Sequence[Model], predictors: Sequence[Variable], is_shared: bool
) -> list[SegmentGraph]:
    """Return the graphs of the segments that can have a calculator, which must be at least one."""
    selections, graphs, reasons = [], [], []
    for model in models:
        try:
            selections.append((model, *select_variant(model)))
        except CalculatorUnavailable as reason:
            reasons.append(reason)
    _check_size([variant for _, variant, _ in selections])
    input_set = InputSet(models, predictors, is_shared)
    if any(field.kind == "choice" and not field.choices for field in input_set.inputs):
        raise CalculatorUnavailable(text.REVEALS_ROWS(nouns=models[0].noun[1]))
    for model, variant, caution in selections:
        try:
            graphs.append(SegmentGraph(model, variant, input_set))
            graphs[-1].warnings.append((caution, bool(caution)))
        except CalculatorUnavailable as reason:
            reasons.append(reason)
    if not graphs:
        raise reasons[0]
    # The inputs depend on which segments are offered.
    offered = [graph.model for graph in graphs]
    return _trace_segments(offered, predictors, is_shared) if reasons else graphs


def _combine_messages(graph: SegmentGraph) -> dict[tuple[str, bool], Any]:
    """Return the condition of each (text, is_blocking), unless it is always false."""
    conditions: dict[tuple[str, bool], Any] = {}
    for is_blocking, messages in ((True, graph.blockers), (False, graph.warnings)):
        for message, condition in messages:
            key, value = (message, is_blocking), to_traced_array(condition).item()
            if not isinstance(value, int | float) or value:
                traced = to_traced_array([value])
                conditions[key] = conditions[key] | traced if key in conditions else traced
    return conditions


def _select_estimable_defaults(calculator: Calculator) -> Calculator:
    """The most frequent levels may form an empty or a small cell. If so, take other levels."""
    blockers = [message.condition for message in calculator.messages if message.is_blocking]
    if not blockers:
        return calculator
    typical = [field.default for field in calculator.inputs]
    candidates, random = np.tile(typical, (DEFAULT_CANDIDATE_COUNT, 1)), np.random.default_rng(0)
    # The first candidate is unchanged, and later ones change ever more choices.
    change_probabilities = np.linspace(0, 1, len(candidates))
    for column, field in zip(candidates.T, calculator.inputs, strict=True):
        if field.choices:
            is_changed = random.random(len(column)) < change_probabilities
            column[is_changed] = random.integers(len(field.choices), size=is_changed.sum())
    values = evaluate_graph(calculator.nodes, list(candidates.T))
    is_blocked = sum((values[index] for index in blockers), np.zeros(len(candidates))) > 0
    change_counts = (candidates != candidates[0]).sum(axis=1)
    defaults = candidates[np.lexsort((change_counts, is_blocked))[0]].tolist()
    pairs = zip(calculator.inputs, defaults, strict=True)
    return replace(calculator, inputs=tuple(replace(f, default=value) for f, value in pairs))
