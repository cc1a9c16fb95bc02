"""The labels and formats of a calculator's results, and its notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from plainfit.calculator.segment_graph import SegmentGraph
from plainfit.methods.variants import RAW, VARIANTS
from plainfit.narrative.formatting import labels, numbers
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import calculator as text
from plainfit.results.calculator import NumberFormat
from plainfit.results.variables import Variable

# A number that a unit's text does not contain.
_PLACEHOLDER = "9081726354"


class ResultSpec(NamedTuple):
    """Segments share a result if their specifications are equal."""

    label: str
    names: tuple[str, ...]
    format: NumberFormat


def list_result_specs(graph: SegmentGraph, pooled_outcome: Variable) -> Iterator[ResultSpec]:
    model, predictor = graph.model, graph.predictor
    model_labels, probability_format = ModelLabels(model), NumberFormat(kind="probability")
    if predictor.levels:
        levels = [replace(level, is_small=False) for level in model_labels.outcome.levels]
        outcome = replace(model_labels.outcome, levels=tuple(levels))
        level_texts = tuple(labels.format_value(outcome, name) for name in predictor.levels)
        label = text.LIKELIEST_LEVEL(subject=labels.get_label(outcome))
        yield ResultSpec(label, ("prediction",), NumberFormat(kind="level", levels=level_texts))
        for name in predictor.levels:
            label = text.LEVEL_PROBABILITY(level=labels.quote_value(outcome, name))
            yield ResultSpec(label, (f"probability_{name}",), probability_format)
        return
    is_probability = model_labels.family.has_levels
    number_format = probability_format if is_probability else _build_format(pooled_outcome)
    subject = model_labels.format_subject((model.event,) if model.event else ())
    yield ResultSpec(text.PREDICTION(subject=subject), ("prediction",), number_format)
    if "ci_low" in predictor.outputs:
        is_average = predictor.capabilities.predicts_mean and not is_probability
        label = text.MEAN_INTERVAL(nouns=model.noun[1]) if is_average else text.INTERVAL
        yield ResultSpec(label, ("ci_low", "ci_high"), number_format)
    if "pi_low" in predictor.outputs:
        label = text.CASE_INTERVAL(noun=model.noun[0])
        yield ResultSpec(label, ("pi_low", "pi_high"), number_format)


def _build_format(outcome: Variable) -> NumberFormat:
    """The calculator's counterpart of `labels.format_amount`."""
    prefix, _, suffix = labels.format_with_unit(outcome, _PLACEHOLDER).partition(_PLACEHOLDER)
    currency, statistics = labels.get_currency(outcome), outcome.summary_statistics
    # An outlier inflates the SD, but not the span.
    spread = min(statistics.sd, statistics.high - statistics.low)
    is_year = labels.format_value(outcome, 2000.0) == "2000"
    is_money = currency is not None and not currency.multiplier
    return NumberFormat(
        kind="currency" if is_money else "year" if is_year else "amount",
        prefix=prefix,
        suffix=suffix,
        max_exponent=numbers.compute_rounding_exponent(spread / 5, 1),
    )


def list_notes(graphs: Sequence[SegmentGraph]) -> Iterator[str]:
    model, input_set = graphs[0].model, graphs[0].input_set
    yield text.EXPERIMENT if model.experiment else text.ASSOCIATION
    if any("ci_low" in graph.predictor.outputs for graph in graphs):
        yield text.CONFIDENCE(confidence=f"{100 * model.confidence:.6g}%")
    if not all(map(_has_constant_effects, graphs)):
        yield text.AVERAGED_FINDINGS(nouns=model.noun[1])
    if not model.by and graphs[0].variant.name != RAW:
        yield text.OTHER_SHAPE(shape=VARIANTS[graphs[0].variant.name].title)
    if input_set.has_omitted_levels:
        yield text.OMITTED_LEVELS(count=model.min_group_size, nouns=model.noun[1])
    offered = {graph.model.segment for graph in graphs}
    if model.by and (omitted := [each for each in model.by.levels if each.name not in offered]):
        names = dict.fromkeys(labels.quote_value(model.by, level.name) for level in omitted)
        yield text.OMITTED_SEGMENTS(label=labels.get_heading(model.by), segments=join_items(names))


def _has_constant_effects(graph: SegmentGraph) -> bool:
    """Whether a contrast is the same at all values of the other predictors."""
    stored = graph.predictor.stored
    is_additive = all(len(column) <= 1 for column in stored.columns)
    return graph.predictor.capabilities.has_identity_link and is_additive and not stored.outcome.log
