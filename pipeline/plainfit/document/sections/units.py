"""The model as written, the same model in other units, and each variable's importance."""

from plainfit.document.coefficient_tables import (
    build_caption,
    build_full_blocks,
    build_units_blocks,
    get_raw_variant,
)
from plainfit.document.table_layout import build_figure_tables
from plainfit.document.tables import Cell, Row
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.methods.variants import RAW, VARIANTS
from plainfit.narrative import methods, summary
from plainfit.narrative.adjustments import TIME_WARNING
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants import estimators, ratios, units
from plainfit.results.models import Model


def has_continuous_variable(model: Model) -> bool:
    return any(not variable.levels for variable in model.variables)


def build_units_section(labels: ModelLabels, anchor: str, is_brief: bool) -> Section:
    """With `is_brief`, the worked examples are omitted."""
    model, raw = labels.model, get_raw_variant(labels.model)
    # An example from a fit that the findings do not use would read as a finding.
    has_examples = not (is_brief or model.errors.is_time_adjusted or summary.is_within_model(model))
    blocks = build_full_blocks([model])
    if has_examples:
        blocks += _build_explanations(ratios.explain_odds_ratio(labels, raw))
    # Without a continuous variable, the other units are in the appendix.
    if has_continuous_variable(model):
        blocks += build_units_blocks(labels, "In other units")
        if has_examples:
            blocks += _build_explanations(
                units.explain_standardization(labels, raw), units.explain_centering(labels)
            )
    blocks += _build_importance_blocks(labels) if len(model.ranking) > 1 else []
    title, lead = units.build_title(labels, raw), methods.describe_model(labels)
    if summary.is_within_model(model):
        title, lead = "The pooled model", f"{estimators.build_pooled_warning(labels)} {lead}"
    if model.errors.is_time_adjusted:
        title, lead = "The model before allowing for time", f"{TIME_WARNING} {lead}"
    return Section(anchor, "Estimates", title, lead, blocks)


def _build_explanations(*texts: str) -> list[Block]:
    return [Paragraph(text, "explanation") for text in texts if text]


def _build_importance_blocks(labels: ModelLabels) -> list[Block]:
    model, has_r_squared = labels.model, labels.family.capabilities.has_r_squared
    entries = model.ranking
    scale = (model.explained if has_r_squared else 1) / (sum(e.share for e in entries) or 1)
    beta_title = "|β|" if units.has_standardized_outcome(labels) else "|Slope| per SD"
    columns = {
        "Shapley share": [f"{numbers.format_fixed(100 * scale * e.share, 1)}%" for e in entries],
        beta_title: [numbers.format_fixed(e.beta and abs(e.beta), 2) for e in entries],
        "Adj. R² lost": [numbers.format_fixed(e.adj_r_squared_cost, 3) for e in entries],
        "AIC gained": [numbers.format_fixed(e.aic_cost, 1) for e in entries],
    }
    columns = {title: texts for title, texts in columns.items() if set(texts) != {"–"}}
    rows = []
    for entry, *texts in zip(entries, *columns.values(), strict=True):
        role = mark_soft(" (control)") if model.get_variable(entry.variable).control else ""
        cells = (Cell(text, "number") for text in texts)
        rows.append(Row([Cell(labels.get_heading(entry.variable) + role), *cells]))
    header = [Cell("Importance"), *(Cell(title, "number") for title in columns)]
    notes = [
        f"The shares add up to the {numbers.format_share(model.explained)} of the variation that "
        "the factors explain."
        if has_r_squared
        else "The shares are of what the model explains."
    ]
    if "AIC gained" in columns:
        notes.append(
            "Lost and gained are the cost of leaving the factor out."
            if has_r_squared
            else "AIC gained is the approximate cost of leaving the factor out."
        )
    if model.ranked_by != RAW:
        notes.append(
            f"Like the findings, these come from the “{VARIANTS[model.ranked_by].title}” fit."
        )
    notes += ["These figures allow for time."] * model.errors.is_time_adjusted
    return [*build_figure_tables("numbers", header, rows), build_caption(*notes)]
