"""Regression tables as journals print them: a column for each fit, errors below estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plainfit.document.coefficient_tables import is_rounding_error
from plainfit.document.sections.appendix import STATISTICS
from plainfit.document.tables import split_evenly
from plainfit.methods.variants import RAW, VARIANTS, DifferencedVariant
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.labels import format_value, get_label
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.methods import describe_model
from plainfit.narrative.overview import get_model_title
from plainfit.narrative.templates.estimators import DIFFERENCE_TABLE_NOTE
from plainfit.narrative.variants.captions import SMALL_GROUPS_NOTE
from plainfit.narrative.variants.coefficients import describe_units
from plainfit.results.models import Model
from plainfit.results.run import Results
from plainfit.results.variants import Variant

MAX_COLUMNS = 4
POSTERIOR_NOTE = "These are posterior means, with posterior standard deviations in parentheses."


class TermRow(NamedTuple):
    """Each tuple has an entry for each column. It is empty where the fit has no such figure."""

    name: str
    estimates: tuple[str, ...]
    standard_errors: tuple[str, ...]


@dataclass(frozen=True)
class RegressionTable:
    """`statistics` maps a statistic's heading to its value in each column."""

    caption: str
    headings: Sequence[str]
    terms: Sequence[TermRow]
    statistics: dict[str, tuple[str, ...]]
    notes: str


class _Column(NamedTuple):
    heading: str
    labels: ModelLabels
    variant: Variant


def build_regression_tables(results: Results) -> Iterator[RegressionTable]:
    """Compare models of one outcome, then segments, then variants. `results` must be redacted."""
    models = [model for model in results.models if model.status == "ok"]
    groups: dict[tuple[str, ...], list[_Column]] = {}
    for model in models:
        labels, raw = ModelLabels(model), model.get_variant(RAW)
        if raw and model.segment is None:
            caption = f"Models of {get_label(labels.outcome)}"
            key: tuple[str, ...] = (caption, model.dataset, labels.outcome.name)
            groups.setdefault(key, []).append(_Column(get_model_title(model), labels, raw))
        elif raw and model.by:
            key = (f"{get_model_title(model)}, by {get_label(model.by)}", model.name)
            groups.setdefault(key, []).append(_Column(_get_segment_label(model), labels, raw))
    for (caption, *_), columns in groups.items():
        if len(columns) > 1:
            yield from _build_tables(caption, columns)
    compared_keys = {c.labels.model.key for group in groups.values() if group[1:] for c in group}
    for model in models:
        columns = [
            _Column(VARIANTS[variant.name].title, ModelLabels(model), variant)
            for variant in model.variants
            if variant.status == "ok" and variant.coefficients
        ]
        if len(columns) > 1 or (columns and model.key not in compared_keys):
            yield from _build_tables(f"Variants of {get_full_title(model)}", columns)


def get_full_title(model: Model) -> str:
    return ": ".join(filter(None, (get_model_title(model), _get_segment_label(model))))


def _get_segment_label(model: Model) -> str:
    return format_value(model.by, model.segment) if model.by and model.segment is not None else ""


def _build_tables(caption: str, columns: list[_Column]) -> Iterator[RegressionTable]:
    groups = list(split_evenly(columns, MAX_COLUMNS))
    for number, group in enumerate(groups, start=1):
        yield RegressionTable(
            caption + (f" ({number} of {len(groups)})" if len(groups) > 1 else ""),
            [column.heading for column in group],
            list(_build_term_rows(group)),
            _build_statistics(group),
            _build_notes(group),
        )


def _build_term_rows(columns: Sequence[_Column]) -> Iterator[TermRow]:
    coefficients = [{row.term: row for row in column.variant.coefficients} for column in columns]
    labels_by_term = {row.term: c.labels for c in columns for row in c.variant.coefficients}
    for term, labels in labels_by_term.items():
        rows = [by_term.get(term) for by_term in coefficients]
        estimates = (
            numbers.format_table_cell(0 if is_rounding_error(row) else row.estimate) if row else ""
            for row in rows
        )
        errors = (
            f"({numbers.format_table_cell(row.std_error)})"
            if row and row.std_error is not None
            else ""
            for row in rows
        )
        yield TermRow(labels.format_term(term), tuple(estimates), tuple(errors))


def _build_statistics(columns: Sequence[_Column]) -> dict[str, tuple[str, ...]]:
    counts = (c.variant.fit.get("rows_used") or c.labels.model.table_rows_used for c in columns)
    statistics = {"Observations": tuple(f"{count:,.0f}" for count in counts)}
    for key, (heading, decimals) in STATISTICS.items():
        values = [column.variant.fit.get(key) for column in columns]
        if any(value is not None for value in values):
            statistics[heading] = tuple(
                numbers.format_table_cell(value)
                if decimals is None
                else numbers.format_fixed(value, decimals)
                for value in values
            )
    return statistics


def _build_notes(columns: Sequence[_Column]) -> str:
    """A note that does not apply to every column is preceded by the numbers of its columns."""
    numbers_by_note: dict[str, list[str]] = {}
    for number, (_, labels, variant) in enumerate(columns, start=1):
        for note in (
            describe_model(labels),
            describe_units(labels, variant),
            "These are Firth’s estimates, as the data is separated." * variant.separated,
            POSTERIOR_NOTE * any(row.probability_of_direction for row in variant.coefficients),
            DIFFERENCE_TABLE_NOTE * isinstance(VARIANTS[variant.name], DifferencedVariant),
            SMALL_GROUPS_NOTE * bool(labels.model.small_cells),
        ):
            if note:
                numbers_by_note.setdefault(note, []).append(f"({number})")
    shared = [note for note, found in numbers_by_note.items() if len(found) == len(columns)]
    specific = [
        f"{', '.join(found)} {note}"
        for note, found in numbers_by_note.items()
        if note not in shared
    ]
    return " ".join(["Standard errors are in parentheses.", *shared, *specific])
