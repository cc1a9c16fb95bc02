"""The fit statistics of every variant, and the coefficients that no earlier section has."""

from collections.abc import Iterator, Sequence

from plainfit.document import coefficient_tables as coefficients
from plainfit.document.coefficient_tables import build_caption, format_segment_name, get_raw_variant
from plainfit.document.sections.estimators import has_raw_units
from plainfit.document.sections.units import has_continuous_variable
from plainfit.document.table_layout import build_figure_tables
from plainfit.document.tables import Cell, Row
from plainfit.document.tree import Block, Heading, Paragraph, Section
from plainfit.methods.variants import RAW, VARIANTS, RescaledVariant
from plainfit.narrative import methods
from plainfit.narrative.adjustments import TIME_WARNING
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.overview import get_model_title
from plainfit.narrative.variants import captions
from plainfit.results.models import Model
from plainfit.results.run import Results
from plainfit.results.variants import Variant

# Figures beyond these limits are only in results.json.
MAX_SEGMENTS_WITH_ALL_VARIANTS, MAX_SEGMENTS_IN_FULL, MAX_SEGMENT_ESTIMATES = 4, 12, 1_000
# Each statistic's heading and decimal count; None for four significant digits.
STATISTICS = {
    "df_residual": ("Resid. df", 0),
    "r_squared": ("R²", 4),
    "adj_r_squared": ("Adj. R²", 4),
    "pseudo_r_squared": ("Pseudo R²", 4),
    "residual_se": ("Resid. SE", None),
    "f_statistic": ("F", None),
    "deviance": ("Deviance", 1),
    "auc": ("AUC", 3),
    "brier": ("Brier", 4),
    "dispersion": ("Dispersion", 2),
    "theta": ("Theta", None),
    "log_likelihood": ("Log-lik.", 1),
    "aic": ("AIC", 1),
    "bic": ("BIC", 1),
}


def build_appendix_section(results: Results) -> Section:
    groups: dict[str, list[Model]] = {}
    for model in results.models:
        if model.status == "ok":
            groups.setdefault(model.name, []).append(model)
    blocks = list(_build_statistics_blocks(list(groups.values())))
    for models in groups.values():
        if models[0].by:
            blocks += _build_segment_blocks(models)
        else:
            blocks += _build_variant_blocks(
                models[0], f": {get_model_title(models[0])}" * (len(groups) > 1)
            )
    lead = "results.json has every figure at full precision."
    return Section("appendix", "Appendix", "Fit statistics and further estimates", lead, blocks)


def _build_variant_blocks(model: Model, title_suffix: str) -> Iterator[Block]:
    """A segment has no sections of its own, so all of its variants are here."""
    labels = ModelLabels(model)
    if model.by or not has_continuous_variable(model):
        yield from coefficients.build_units_blocks(labels, f"In other units{title_suffix}")
    refits = [
        variant
        for variant in model.variants
        if variant.status == "ok" and not isinstance(VARIANTS[variant.name], RescaledVariant)
        if model.by or not has_raw_units(variant.name)
    ]
    yield from coefficients.build_refit_blocks(labels, refits, f"Other fits{title_suffix}")


def _build_segment_blocks(models: list[Model]) -> Iterator[Block]:
    descriptions = dict.fromkeys(methods.describe_model(ModelLabels(model)) for model in models)
    description = next(iter(descriptions))
    if len(descriptions) > 1:
        description = (
            f"For {format_segment_name(models[0])}: {description} Other segments’ errors differ."
        )
    if any(model.errors.is_time_adjusted for model in models):
        description += f" {TIME_WARNING}"
    yield Heading(f"{get_model_title(models[0])}, by segment", description)
    if len(models) <= MAX_SEGMENTS_IN_FULL:
        yield from coefficients.build_full_blocks(models)
    else:
        yield from _build_segment_estimates(models)
    if len(models) > MAX_SEGMENTS_WITH_ALL_VARIANTS:
        yield Paragraph(f"results.json has every variant of all {len(models):,} segments.", "note")
        return
    paragraphs = set()
    for model in models:
        for block in _build_variant_blocks(model, f": {format_segment_name(model)}"):
            if not isinstance(block, Paragraph) or block not in paragraphs:
                yield block
            if isinstance(block, Paragraph):
                paragraphs.add(block)


def _build_segment_estimates(models: list[Model]) -> Iterator[Block]:
    """A row for each segment, with its estimates as written and its R²."""
    variants = list(map(get_raw_variant, models))
    names = {
        row.term: ModelLabels(model).format_term(row.term)
        for model, variant in zip(models, variants, strict=True)
        for row in variant.coefficients
    }
    if len(names) * len(models) > MAX_SEGMENT_ESTIMATES:
        return
    key = "r_squared" if "r_squared" in variants[0].fit else "pseudo_r_squared"
    rows = []
    for model, variant in zip(models, variants, strict=True):
        texts = [coefficients.format_with_error(variant.get_coefficient(term)) for term in names]
        texts.append(_format_statistic(variant, key))
        rows.append(Row([Cell(format_segment_name(model)), *(Cell(t, "number") for t in texts)]))
    titles = [*names.values(), STATISTICS[key][0]]
    header = [Cell("Segment"), *(Cell(title, "number") for title in titles)]
    yield from build_figure_tables("numbers", header, rows)
    yield build_caption("Standard errors are in brackets.", captions.describe_raw_table(models))


def _build_statistics_blocks(groups: list[list[Model]]) -> Iterator[Block]:
    """Models with the same statistics share a table, and variants with the same figures a row."""
    rows_by_keys: dict[tuple[str, ...], list[Row]] = {}
    skipped: dict[str, list[str]] = {}
    for models in (group for group in groups if len(group) <= MAX_SEGMENTS_IN_FULL):
        is_complete = len(models) <= MAX_SEGMENTS_WITH_ALL_VARIANTS
        for model in models:
            names = [get_model_title(model) * (len(groups) > 1), format_segment_name(model)]
            title = ", ".join(filter(None, names))
            variants = [v for v in model.variants if is_complete or v.name == RAW]
            keys = tuple(key for key in STATISTICS if key in get_raw_variant(model).fit)
            rows_by_keys.setdefault(keys, []).extend(_build_statistics_rows(variants, keys, title))
            for sentence in _describe_skipped_variants(variants):
                skipped.setdefault(sentence, []).append(title and f"“{title}”")
    for keys, rows in rows_by_keys.items():
        header = [Cell("Fit statistics"), *(Cell(STATISTICS[key][0], "number") for key in keys)]
        yield from build_figure_tables("fit_statistics", header, rows)
    notes = [
        f"Not fitted{f' for {join_items(titles)}' if any(titles) else ''}: {sentence}"
        for sentence, titles in skipped.items()
    ]
    if any(len(rows) > 1 for rows in rows_by_keys.values()):
        notes.insert(
            0, "Compare rows only if they have the same data, and the outcome on the same scale."
        )
    if notes:
        yield build_caption(*notes)


def _build_statistics_rows(variants: list[Variant], keys: Sequence[str], title: str) -> list[Row]:
    names_by_figures: dict[tuple[str, ...], list[str]] = {}
    for variant in variants:
        if any(variant.fit.get(key) is not None for key in keys):
            figures = tuple(_format_statistic(variant, key) for key in keys)
            names_by_figures.setdefault(figures, []).append(variant.name)
    has_subheading = bool(title) and len(variants) > 1
    rows = [Row([Cell(title)], "subheading")] * has_subheading
    for figures, names in names_by_figures.items():
        name = title if title and not has_subheading else ", ".join(names)
        rows.append(Row([Cell(name), *(Cell(figure, "number") for figure in figures)]))
    return rows


def _format_statistic(variant: Variant, key: str) -> str:
    value, decimals = variant.fit.get(key), STATISTICS[key][1]
    return (
        numbers.format_table_cell(value)
        if decimals is None
        else numbers.format_fixed(value, decimals)
    )


def _describe_skipped_variants(variants: Sequence[Variant]) -> list[str]:
    names_by_reason: dict[str, list[str]] = {}
    for variant in variants:
        if variant.reason:
            names_by_reason.setdefault(variant.reason, []).append(variant.name)
    return [f"{', '.join(names)}. {reason}" for reason, names in names_by_reason.items()]
