"""The ranking by importance, and a panel for each variable's effect."""

from plainfit.document.charts.relations import build_relation_chart, build_shared_y_axis
from plainfit.document.charts.spec import Axis
from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain
from plainfit.document.tree import Block, Heading, Panel, PanelGrid, Paragraph, Section
from plainfit.narrative import headlines, summary
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong, strip_emphasis
from plainfit.narrative.formatting.grammar import spell_quantity, truncate_text
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.results.plot_data import PlotData
from plainfit.results.variable_effects import VariableEffect

MAX_PANELS = 12
MAX_RANKING_ROWS = 12
# In characters. Longer text needs wider columns.
MAX_SHORT_TEXT_LENGTH = 200


def build_findings_section(labels: ModelLabels, plots: PlotData, anchor: str) -> Section:
    effects = labels.model.variable_effects
    y_axis = build_shared_y_axis(labels, plots.relations.values()) if plots.relations else None
    panels = [_build_panel(labels, effect, plots, y_axis) for effect in effects[:MAX_PANELS]]
    lengths = [len(strip_emphasis(" ".join(panel.paragraphs))) for panel in panels]
    column_count = _select_column_count(len(panels), max(lengths, default=0))
    blocks: list[Block] = [_build_ranking(labels)] if len(labels.model.ranking) > 1 else []
    guide = _describe_chart_marks(labels, plots)
    if len(panels) % column_count:
        guide_panel = Panel(text.GUIDE_TITLE, paragraphs=guide, role="guide")
        blocks.append(PanelGrid(column_count, [*panels, guide_panel]))
    else:
        blocks += [PanelGrid(column_count, panels), Paragraph(join_sentences(*guide), "caption")]
    if others := [EffectNarrator(labels, effect) for effect in effects[MAX_PANELS:]]:
        rows = [
            Row(
                [
                    Cell(labels.get_heading(each.variable.name)),
                    Cell(" ".join(_list_paragraphs(each))),
                ]
            )
            for each in others
        ]
        header = list(map(Cell, text.OTHER_FACTORS_COLUMNS))
        blocks += [Heading(text.OTHER_FACTORS_TITLE), Table("prose", [40, 134], header, rows)]
    title, lead = headlines.build_findings_title(labels), summary.describe_controls(labels)
    return Section(anchor, "Findings", title, lead, blocks)


def _select_column_count(panel_count: int, max_text_length: int) -> int:
    """Use four columns where the text is short, or where that saves a row."""
    if panel_count <= 2:
        return 2
    saves_row = panel_count in (4, 7, 8) and max_text_length <= 1.5 * MAX_SHORT_TEXT_LENGTH
    return 4 if saves_row or (panel_count > 6 and max_text_length <= MAX_SHORT_TEXT_LENGTH) else 3


def _build_ranking(labels: ModelLabels) -> Table:
    model, has_r_squared = labels.model, labels.family.capabilities.has_r_squared
    shares = [entry.share for entry in model.ranking]
    multiplier = (model.explained if has_r_squared else 1) / (sum(shares) or 1)
    rows = []
    for entry in model.ranking[:MAX_RANKING_ROWS]:
        effect, name = model.get_variable_effect(entry.variable), labels.get_heading(entry.variable)
        if effect is None or effect.between_groups:
            role = text.BETWEEN_GROUPS_ROLE if effect else text.CONTROL_ROLE
            name = text.NAME_WITH_ROLE(name=name, role=role)
        bar = Bar(
            entry.share,
            domain=compute_domain(shares),
            role="share",
            tone="strong" if effect and effect.passes_holm_correction else "muted",
            value_label=numbers.format_share(entry.share * multiplier),
        )
        rows.append(Row([Cell(name), Cell(bar=bar)]))
    if other_shares := shares[MAX_RANKING_ROWS:]:
        name = text.OTHER_SHARES(count=spell_quantity(len(other_shares)))
        rows.append(Row([Cell(name), Cell(numbers.format_share(sum(other_shares) * multiplier))]))
    title = text.SHARE_OF_EXPLAINED
    if has_r_squared:
        title = text.SHARE_OF_VARIATION(
            name=truncate_text(label_text.get_label(labels.outcome), 44)
        )
        total = (text.TOTAL_SHARE, numbers.format_share(model.explained))
        rows.append(Row([Cell(mark_strong(cell)) for cell in total]))
    header = [Cell(text.RANKING_TITLE), Cell(title, notes=[text.RANKING_LEGEND])]
    return Table("ranking", [64, 110], header, rows)


def _list_paragraphs(narrator: EffectNarrator, with_levels: bool = True) -> list[str]:
    note = narrator.variable.note
    notes = [text.LABELLED(label=text.NOTE_LABEL, text=note)] if note else []
    return [narrator.describe_fully(with_levels), *notes]


def _build_panel(
    labels: ModelLabels, effect: VariableEffect, plots: PlotData, y_axis: Axis | None
) -> Panel:
    narrator, relation = EffectNarrator(labels, effect), plots.relations.get(effect.variable)
    chart = build_relation_chart(labels, effect, relation, y_axis) if relation and y_axis else None
    subtitle = ""
    if effect.levels and not chart:
        is_subset = len(effect.levels) < len(narrator.variable.levels) - 1
        subtitle = (text.LARGEST_LEVELS if is_subset else text.ALL_LEVELS)(
            reference=narrator.format_value(effect.levels[0].start)
        )
    return Panel(
        labels.get_heading(effect.variable),
        subtitle,
        *narrator.format_key_figure(),
        chart=chart,
        bars=[] if chart else _build_level_bars(narrator),
        paragraphs=_list_paragraphs(narrator, with_levels=chart is not None),
        role="normal" if effect.clear else "muted",
        headline=headlines.build_finding_headline(narrator)
        if effect.passes_holm_correction and not (effect.small or narrator.experiment)
        else "",
    )


def _build_level_bars(narrator: EffectNarrator) -> list[Bar]:
    """Without a chart, a variable with two levels has the bar of its one contrast."""
    effect = narrator.effect
    contrasts = effect.levels or ([effect.step] if effect.step and narrator.variable.levels else [])
    formatters = [narrator.build_formatter(each) for each in contrasts if not each.withheld]
    domain = compute_domain(value for formatter in formatters for value in formatter.values)
    return [
        Bar(
            *formatter.values,
            domain=domain,
            role="level",
            tone="normal" if narrator.is_clear(formatter.contrast) else "muted",
            name=truncate_text(narrator.format_value(formatter.contrast.end), 30),
            value_label=formatter.format_signed(brief=True),
        )
        for formatter in formatters
    ]


def _describe_chart_marks(labels: ModelLabels, plots: PlotData) -> list[str]:
    confidence = numbers.format_exact(100 * labels.model.confidence)
    if not plots.relations:
        return [text.LEVEL_GUIDE(confidence=confidence)]
    template = text.BINNED_DOTS
    if labels.family.capabilities.has_identity_link:
        is_sample = any(len(each.x) < labels.model.rows_used for each in plots.relations.values())
        template = text.SAMPLED_DOTS if is_sample else text.ROW_DOTS
    return [
        template(noun=labels.noun, nouns=labels.plural_noun),
        text.LINE_GUIDE(confidence=confidence),
    ]
