"""Other estimators beside `raw`, in its units."""

from plainfit.document.charts.ridge_path import build_ridge_path_panel
from plainfit.document.coefficient_tables import MAX_TERMS, build_caption, describe_omitted_terms
from plainfit.document.table_layout import build_figure_tables
from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain
from plainfit.document.tree import Block, Heading, Panel, PanelGrid, Paragraph, Section
from plainfit.methods.variants import (
    RAW,
    VARIANTS,
    EstimatorVariant,
    FixedEffectsVariant,
    Shape,
    TimeAdjustedVariant,
)
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import estimators as templates
from plainfit.narrative.variants import agreement, estimators
from plainfit.narrative.variants.coefficients import format_coefficient_unit
from plainfit.results.variants import Coefficient, Variant

MAX_LOADING_ROWS = 20
MAX_VARIANCE_BARS, MAX_LOADING_COLUMNS = 8, 6


def build_estimators_section(labels: ModelLabels, anchor: str) -> Section | None:
    model, raw = labels.model, labels.model.get_variant(RAW)
    variants = [
        variant
        for variant in model.variants
        if variant.status == "ok" and has_raw_units(variant.name)
    ]
    if not (variants and raw):
        return None
    terms = list(dict.fromkeys(row.term for v in (raw, *variants) for row in v.coefficients))
    blocks: list[Block] = [*_build_tables(labels, [raw, *variants], terms[:MAX_TERMS])]
    notes = [describe_omitted_terms(len(terms))]
    if any(variant.original_scale for variant in variants):
        notes.append(templates.R_SQUARED_NOTE(raw=VARIANTS[RAW].title))
    blocks += [build_caption(*notes)] if any(notes) else []
    for variant in variants:
        name = mark_strong(f"{VARIANTS[variant.name].title}.")
        text = (
            f"{estimators.describe_purpose(labels, variant)} "
            f"{estimators.describe_conclusion(labels, variant)}"
        )
        blocks.append(Paragraph(f"{name} {text}", "explanation"))
    component_variants = [variant for variant in variants if variant.components]
    panels = [
        build_ridge_path_panel(labels, variant.path, variant.settings["penalty"])
        for variant in variants
        if variant.path
    ]
    panels += map(_build_variance_panel, component_variants)
    blocks += [PanelGrid(2, panels)] if panels else []
    for variant in component_variants:
        blocks += _build_loading_blocks(labels, variant)
    title = "Other estimators reach the same conclusions"
    if any(agreement.is_row_influential(labels, variant) for variant in variants):
        title = templates.TITLE_STILL_SWAYED(row=agreement.format_influential_row(labels))
    if any(
        not v.prior_dominates and estimators.list_changed_variables(labels, v) for v in variants
    ):
        title = "Some conclusions depend on the estimator"
    lead = f"Estimates are {format_coefficient_unit(labels, raw)}, with any range in grey."
    return Section(anchor, "Other estimators", title, lead, blocks)


def has_raw_units(name: str) -> bool:
    method = VARIANTS[name]
    if isinstance(method, TimeAdjustedVariant):
        return not isinstance(VARIANTS[method.source], Shape)
    return isinstance(method, FixedEffectsVariant | EstimatorVariant)


def _build_tables(labels: ModelLabels, variants: list[Variant], terms: list[str]) -> list[Table]:
    header = [Cell(VARIANTS[variant.name].title, "number") for variant in variants]
    rows = []
    for term in terms:
        cells = [_build_estimate_cell(variant.get_coefficient(term)) for variant in variants]
        rows.append(Row([Cell(labels.format_term(term)), *cells]))
    if rows and any(variant.original_scale for variant in variants[1:]):
        title = templates.R_SQUARED_ROW(scale=templates.R_SQUARED_SCALE)
        rows.append(Row([Cell(title), *map(_build_r_squared_cell, variants)]))
    return build_figure_tables("comparison", [Cell("Term"), *header], rows) if rows else []


def _build_r_squared_cell(variant: Variant) -> Cell:
    value = (variant.original_scale or {}).get("r_squared")
    if value is None:
        return Cell("–", "number", "muted")
    return Cell(f"{numbers.format_fixed(100 * value, 1)}%" if value > -1 else "below 0", "number")


def _build_estimate_cell(row: Coefficient | None) -> Cell:
    if row is None or row.estimate is None:
        return Cell("–", "number", "muted")
    notes = []
    if row.ci_low is not None:
        notes.append(
            f"{numbers.format_table_cell(row.ci_low, 3)} to "
            f"{numbers.format_table_cell(row.ci_high, 3)}"
        )
    if probability := row.probability_of_direction:
        direction = "above" if row.estimate > 0 else "below"
        notes.append(f"{numbers.format_share(probability)} likely {direction} 0")
    return Cell(numbers.format_table_cell(row.estimate, 3), "number", notes=notes)


def _build_variance_panel(variant: Variant) -> Panel:
    shares = [component.variance_share for component in variant.components[:MAX_VARIANCE_BARS]]
    bars = [
        Bar(
            share,
            domain=compute_domain(shares),
            role="share",
            tone="strong" if number <= variant.settings["components"] else "muted",
            name=f"Pattern {number}",
            value_label=numbers.format_share(share),
        )
        for number, share in enumerate(shares, start=1)
    ]
    return Panel(
        f"The first pattern holds {numbers.format_share(shares[0])} of the variation",
        "Variance explained by each principal component. Grey: not kept.",
        bars=bars,
    )


def _build_loading_blocks(labels: ModelLabels, variant: Variant) -> list[Block]:
    components = variant.components[: min(int(variant.settings["components"]), MAX_LOADING_COLUMNS)]
    columns = [component.loadings for component in components]
    terms = sorted(columns[0], key=lambda term: -max(abs(column[term]) for column in columns))
    rows = []
    for term in terms[:MAX_LOADING_ROWS]:
        cells = [Cell(numbers.format_fixed(column[term], 2), "decimal") for column in columns]
        rows.append(Row([Cell(labels.format_term(term)), *cells]))
    header = [Cell("Term"), *(Cell(f"Pattern {i + 1}", "number") for i in range(len(columns)))]
    return [
        Heading("What each pattern is made of", "Loadings on the standardized columns."),
        *build_figure_tables("numbers", header, rows),
    ]
