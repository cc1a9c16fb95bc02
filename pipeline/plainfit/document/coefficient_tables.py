"""Tables of coefficients: the model as written in full, and its variants side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from plainfit.document.table_layout import build_figure_tables
from plainfit.document.tables import Cell, Row
from plainfit.document.tree import Block, Paragraph
from plainfit.methods.variants import RAW, VARIANTS, RescaledVariant
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft
from plainfit.narrative.formatting.grammar import format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants import captions, ratios, units
from plainfit.results.models import Model
from plainfit.results.variants import Coefficient, Variant

# For every variant but `raw`, further terms are only in results.json.
MAX_TERMS = 100
RANGE_SUFFIX = " (range)"


def get_raw_variant(model: Model) -> Variant:
    raw = model.get_variant(RAW)
    assert raw is not None
    return raw


def list_rescaled_variants(model: Model) -> list[Variant]:
    """Return the fitted changes of units, with `raw` first."""
    variants = (v for v in model.variants if isinstance(VARIANTS[v.name], RescaledVariant))
    return sorted((v for v in variants if v.status == "ok"), key=lambda v: v.name != RAW)


def format_segment_name(model: Model) -> str:
    return label_text.format_value(model.by, model.segment) if model.by and model.segment else ""


def describe_omitted_terms(term_count: int) -> str:
    omitted = format_count(term_count - MAX_TERMS, "term")
    return f"results.json has the other {omitted}." if term_count > MAX_TERMS else ""


def build_caption(*sentences: str) -> Paragraph:
    return Paragraph(" ".join(filter(None, sentences)), "caption")


def is_rounding_error(row: Coefficient) -> bool:
    """Whether the estimate is zero but for rounding, as a demeaned intercept is."""
    return bool(row.std_error and abs(row.estimate or 0) < 1e-9 * row.std_error)


def _format_estimate(row: Coefficient | None) -> str:
    return numbers.format_table_cell(0 if is_rounding_error(row) else row.estimate) if row else "–"


def _format_error(row: Coefficient | None) -> str:
    return f"({numbers.format_table_cell(row.std_error, 3)})" if row and row.std_error else ""


def format_with_error(row: Coefficient | None, marker: str = "") -> str:
    error = _format_error(row)
    return _format_estimate(row) + marker + (f" {mark_soft(error)}" if error else "")


def build_full_blocks(models: Sequence[Model]) -> list[Block]:
    """Every figure of `raw`, for one model or for each of its segments."""
    statistic = " or ".join(sorted({captions.get_statistic_name(model) for model in models}))
    figures = [
        [
            (labels.format_term(row.term), _format_full_row(labels, row, statistic))
            for row in raw.coefficients
        ]
        for labels, raw in ((ModelLabels(model), get_raw_variant(model)) for model in models)
    ]
    all_texts = [texts for model_figures in figures for _, texts in model_figures]
    if not all_texts:
        return [build_caption(captions.SMALL_GROUPS_NOTE)]
    titles = [t for t in all_texts[0] if any(texts[t] != "–" for texts in all_texts)] or [
        "Estimate"
    ]
    rows = []
    for model, model_figures in zip(models, figures, strict=True):
        rows += [Row([Cell(format_segment_name(model))], "subheading")] if model.by else []
        rows += [
            Row(
                [
                    Cell(name),
                    *(
                        Cell(texts[t], "number" if t.endswith(RANGE_SUFFIX) else "decimal")
                        for t in titles
                    ),
                ]
            )
            for name, texts in model_figures
        ]
    header = [Cell("Term"), *(Cell(title, "number") for title in titles)]
    tables = build_figure_tables("numbers", header, rows)
    return [*tables, build_caption(captions.describe_raw_table(models))]


def _format_full_row(labels: ModelLabels, row: Coefficient, statistic_name: str) -> dict[str, str]:
    """Map each column's title to its figure."""
    is_large = abs(row.statistic or 0) >= 1e5
    return {
        "Estimate": _format_estimate(row),
        "Std. error": numbers.format_table_cell(row.std_error),
        "Classical error": numbers.format_table_cell(row.classical_std_error),
        statistic_name: numbers.format_table_cell(row.statistic, 3)
        if is_large
        else numbers.format_fixed(row.statistic, 2),
        "p": numbers.format_p_value(row.p_value),
        f"{numbers.format_exact(100 * labels.model.confidence)}% from": numbers.format_table_cell(
            row.ci_low
        ),
        "to": numbers.format_table_cell(row.ci_high),
        ratios.get_ratio_name(labels) + RANGE_SUFFIX: ratios.format_ratio(labels, row) or "–",
    }


def build_units_blocks(labels: ModelLabels, title: str) -> list[Block]:
    """The changes of units side by side. Variants with the same slopes share a column."""
    model, raw = labels.model, get_raw_variant(labels.model)
    variants = list_rescaled_variants(model)
    if len(variants) < 2 or not raw.coefficients:
        return []
    slopes = [row.term for row in raw.coefficients if model.terms[row.term].factors]
    intercepts = [row.term for row in raw.coefficients if not model.terms[row.term].factors]
    groups: dict[tuple[str, ...], list[Variant]] = {}
    for variant in variants:
        rows = (row for row in variant.coefficients if model.terms[row.term].factors)
        groups.setdefault(tuple(map(format_with_error, rows)), []).append(variant)
    first, *others = zip_longest(*groups.values())
    body = list(_build_units_rows(labels, first, slopes[:MAX_TERMS] + intercepts))
    for layer in others:
        names = ", ".join(v.name for v in layer if v and any(map(v.get_coefficient, intercepts)))
        body += _build_units_rows(labels, layer, intercepts, mark_soft(f" ({names})"))
    header = [Cell(title)]
    for variant, *_ in groups.values():
        notes = [captions.format_short_units(variant)]
        header.append(Cell(VARIANTS[variant.name].title, "number", notes=notes))
    caption = captions.describe_units_table(labels, list(groups.values()))
    return [
        *build_figure_tables("units", header, body),
        build_caption(caption, describe_omitted_terms(len(slopes))),
        *([Paragraph(text, "explanation")] if (text := units.explain_large_beta(labels)) else []),
    ]


def _build_units_rows(
    labels: ModelLabels, variants: Sequence[Variant | None], terms: Iterable[str], suffix: str = ""
) -> Iterator[Row]:
    """A cell has its standard error only where its t differs from that in `raw`."""
    for term in terms:
        rows = [variant.get_coefficient(term) if variant else None for variant in variants]
        raw_row = get_raw_variant(labels.model).get_coefficient(term)
        statistic = numbers.format_fixed(raw_row.statistic if raw_row else None, 2)
        cells = []
        for row in rows:
            has_own_error = row and numbers.format_fixed(row.statistic, 2) != statistic
            notes = [_format_error(row)] if has_own_error else []
            cells.append(Cell(_format_estimate(row) if row else "", "number", notes=notes))
        if any(rows):
            yield Row([Cell(labels.format_term(term) + suffix), *cells])


def build_refit_blocks(labels: ModelLabels, variants: Sequence[Variant], title: str) -> list[Block]:
    """`variants` side by side with their errors. A term and its log share a row."""
    columns = [_index_by_raw_term(labels.model, variant) for variant in variants]
    terms = list(dict.fromkeys(term for column in columns for term in column))
    rows = []
    for term in terms[:MAX_TERMS]:
        texts = (
            format_with_error(row, captions.LOG_MARKER * (row.term != term))
            if (row := column.get(term))
            else ""
            for column in columns
        )
        rows.append(Row([Cell(labels.format_term(term)), *(Cell(t, "number") for t in texts)]))
    if not rows:
        return []
    header = [Cell(title)]
    for variant in variants:
        notes = [variant.name, captions.format_short_outcome_unit(labels, variant)]
        header.append(Cell(VARIANTS[variant.name].title, "number", notes=notes))
    has_logs = any(row.term != term for column in columns for term, row in column.items())
    return [
        *build_figure_tables("numbers", header, rows),
        build_caption(
            captions.describe_refit_table(labels.model, variants, has_logs),
            describe_omitted_terms(len(terms)),
        ),
    ]


def _index_by_raw_term(model: Model, variant: Variant) -> dict[str, Coefficient]:
    """Key each coefficient by the term of `raw` that it replaces with a log, or else by its own."""
    own_terms = {row.term for row in variant.coefficients}
    raw_terms = {row.term for row in get_raw_variant(model).coefficients}

    def remove_logs(term: str) -> object:
        parts = model.terms[term]
        return parts.outcome_level, tuple(replace(factor, log=False) for factor in parts.factors)

    replaced = {remove_logs(term): term for term in raw_terms - own_terms}
    return {
        row.term
        if row.term in raw_terms or not any(f.log for f in model.terms[row.term].factors)
        else replaced.pop(remove_logs(row.term), row.term): row
        for row in variant.coefficients
    }
