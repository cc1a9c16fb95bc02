"""Models of one outcome, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.document.tables import Cell, Row, Table, Tone, split_evenly
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.methods.variants import RAW
from plainfit.narrative import methods
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.overview import get_model_title
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import Results

MAX_MODELS_PER_TABLE = 4
MAX_VARIABLES = 30
MAX_NESTED_TESTS = 12


def group_by_outcome(results: Results) -> list[list[Model]]:
    """Return each group of several unsegmented models that share a dataset and an outcome."""
    groups: dict[tuple[str, str], list[Model]] = {}
    for model in results.models:
        if model.outcome and model.segment is None:
            groups.setdefault((model.dataset, model.outcome.name), []).append(model)
    return [group for group in groups.values() if len(group) > 1]


def build_comparison_section(results: Results, models: list[Model], anchor: str) -> Section:
    by_name = {model.name: model for model in models}
    blocks: list[Block] = list(map(_build_table, split_evenly(models, MAX_MODELS_PER_TABLE)))
    tests = [test for test in results.nested if test.larger in by_name]
    for test in sorted(tests, key=lambda test: test.df)[:MAX_NESTED_TESTS]:
        titles = get_model_title(by_name[test.smaller]), get_model_title(by_name[test.larger])
        sentence = methods.describe_nested_test(test, ModelLabels(by_name[test.larger]), titles)
        blocks.append(Paragraph(sentence, "explanation"))
    note = (
        "R² always rises with more factors, so compare the adjusted one. AIC compares only "
        "models of one family on the same rows."
    )
    if any("quantile" in model.family_options for model in models):
        note += " A pseudo R² compares only models of the same percentile."
    if any(model.get_family().capabilities.has_quasi_likelihood for model in models):
        note += " A quasi-likelihood has no AIC. Its pseudo R² holds for one family and power."
    if len({model.rows_key for model in models}) > 1:
        note += " These models do not all use the same rows."
    outcome = label_text.get_label(ModelLabels(models[0]).outcome)
    title = f"{numbers.spell_count(len(models)).capitalize()} models of {outcome}"
    lead = (
        "The differences are those of each model’s summary. The fit is that of the model as "
        "written."
    )
    return Section(anchor, "Side by side", title, lead, [*blocks, Paragraph(note, "note")])


def build_effect_table(models: Sequence[Model], anchors: Sequence[str] = ()) -> Table:
    """Set each model's conclusions side by side. The headers link to `anchors`."""
    model_by_variable = {entry.variable: model for model in models for entry in model.ranking}
    rows = []
    for name, source_model in list(model_by_variable.items())[:MAX_VARIABLES]:
        cells = [_build_effect_cell(model, name) for model in models]
        rows.append(Row([Cell(ModelLabels(source_model).get_heading(name)), *cells]))
    header = [Cell(text.FIGURES_TITLE(subject=ModelLabels(models[0]).topic))] + [
        Cell(get_model_title(model), "number", notes=[_describe_family(ModelLabels(model))])
        for model in models
    ]
    header[1 : len(anchors) + 1] = [
        replace(c, link=a) for c, a in zip(header[1:], anchors, strict=False)
    ]
    return Table("comparison", [46, *[128 / len(models)] * len(models)], header, rows)


def _build_table(models: Sequence[Model]) -> Table:
    table = build_effect_table(models)
    rows = list(table.rows)
    variants = [variant for model in models if (variant := model.get_variant(RAW))]
    fits = [variant.fit for variant in variants]
    original_fits = [variant.original_scale or variant.fit for variant in variants]
    rows_used = [Cell(f"{model.table_rows_used:,}", "number") for model in models]
    statistics = [
        ("Adjusted R²", fits, "adj_r_squared", numbers.format_fixed, 3),
        ("Pseudo R²", fits, "pseudo_r_squared", numbers.format_fixed, 3),
        ("Typical error", original_fits, "loo_rmse", numbers.format_table_cell, 3),
        (f"AIC {mark_soft('(lower is better)')}", original_fits, "aic", numbers.format_fixed, 1),
    ]
    rows.append(Row([Cell("How well it fits", column_span=len(models) + 1)], "subheading"))
    rows.append(Row([Cell("Rows used"), *rows_used]))
    rows += [
        Row([Cell(name), *(Cell(format_value(fit.get(key), digits), "number") for fit in sources)])
        for name, sources, key, format_value, digits in statistics
        if any(fit.get(key) is not None for fit in sources)
    ]
    return replace(table, rows=rows)


def _describe_family(labels: ModelLabels) -> str:
    return labels.family.title if labels.quantile is None else labels.statistic_name.capitalize()


def _build_effect_cell(model: Model, name: str) -> Cell:
    if effect := model.get_variable_effect(name):
        figure, note = EffectNarrator(ModelLabels(model), effect).format_key_figure()
        tone: Tone = "strong" if effect.passes_holm_correction else "muted"
        return Cell(figure, "number", tone, notes=[note] if note else [])
    is_control = any(variable.name == name for variable in model.variables)
    return Cell("control" if is_control else "–", "number", "muted")
