"""The records as tidy tables, for CSV, Excel and the Python API. Nothing is redacted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import partial

from plainfit.methods.questions import import_question
from plainfit.results.changes import TermChange
from plainfit.results.models import Conclusion, Effect, Finding, Importance, Model
from plainfit.results.run import Results
from plainfit.results.variants import Coefficient

CellValue = str | float | bool | None
ExportRow = tuple[CellValue, ...]
_MODEL_FIELDS = ("status", "family", "formula", "event", "rows_read", "rows_used", "error")


@dataclass(frozen=True)
class ExportTable:
    columns: tuple[str, ...]
    rows: list[ExportRow]


def _get_field_names(record_type: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(record_type))


def _build_row(record: object, field_names: Iterable[str] = ()) -> ExportRow:
    values = (getattr(record, name) for name in field_names or _get_field_names(type(record)))
    return tuple(", ".join(value) if isinstance(value, tuple) else value for value in values)


def _build_coefficient_rows(model: Model) -> Iterator[ExportRow]:
    for variant in model.variants:
        yield from ((variant.name, *_build_row(row)) for row in variant.coefficients)


def _build_fit_rows(model: Model) -> Iterator[ExportRow]:
    for variant in model.variants:
        original = {f"original_{key}": v for key, v in (variant.original_scale or {}).items()}
        yield from ((variant.name, *item) for item in (variant.fit | original).items())


def _build_sentence_rows(model: Model) -> Iterator[ExportRow]:
    for variant in model.variants:
        yield from ((variant.name, *_build_row(sentence)) for sentence in variant.sentences)


# Each table's columns, and the function that builds one model's rows.
_TABLES: dict[str, tuple[tuple[str, ...], Callable[[Model], Iterable[ExportRow]]]] = {
    "models": (_MODEL_FIELDS, lambda model: [_build_row(model, _MODEL_FIELDS)]),
    "coefficients": (("variant", *_get_field_names(Coefficient)), _build_coefficient_rows),
    "fit": (("variant", "statistic", "value"), _build_fit_rows),
    "conclusions": (_get_field_names(Conclusion), lambda model: map(_build_row, model.conclusions)),
    "effects": (_get_field_names(Effect), lambda model: map(_build_row, model.effects)),
    "importance": (_get_field_names(Importance), lambda model: map(_build_row, model.importance)),
    "sentences": (("variant", "terms", "text"), _build_sentence_rows),
    "findings": (_get_field_names(Finding), lambda model: map(_build_row, model.findings)),
    "changes": (_get_field_names(TermChange), lambda model: map(_build_row, model.changes)),
}


def _build_answer_rows(name: str, model: Model) -> Iterable[ExportRow]:
    answer = getattr(model, name)
    return import_question("results", name).list_table_rows(answer) if answer else ()


def build_export_table(results: Results, name: str) -> ExportTable:
    columns, build_rows = _TABLES.get(name) or (
        import_question("results", name).TABLE_COLUMNS,
        partial(_build_answer_rows, name),
    )
    rows = [(*model.key, *row) for model in results.models for row in build_rows(model)]
    return ExportTable(("model", "segment", *columns), rows)
