"""Each variable's contrast between the same values in every shape, and each shape's accuracy."""

from collections.abc import Callable, Sequence

from plainfit.document.page_fitting import can_keep_together
from plainfit.document.tables import Cell, CurveIcon, Row, Table, Tone, split_evenly
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.methods.variants import RAW, VARIANTS, Shape
from plainfit.narrative import summary
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft, mark_strong
from plainfit.narrative.formatting.grammar import format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.variants import estimators, shapes
from plainfit.results.models import ShapeComparison, ShapeScore
from plainfit.results.variable_effects import Scale

MAX_VARIABLES = 16
MAX_SHAPES_PER_TABLE = 5
# A row of statistics: its title, the formatter of its cells, and a note on how to read it.
Statistic = tuple[str, Callable[[ShapeScore], str], str]


def build_shapes_section(
    labels: ModelLabels, comparison: ShapeComparison, anchor: str, is_brief: bool
) -> Section:
    contrasts = comparison.scores[0].contrasts
    names = [
        effect.variable for effect in labels.model.variable_effects if effect.variable in contrasts
    ]
    blocks: list[Block] = [
        _build_table(labels, comparison, scores, names[:MAX_VARIABLES])
        for scores in split_evenly(comparison.scores, MAX_SHAPES_PER_TABLE)
    ]
    title, lead = (
        shapes.build_title(labels, comparison, names),
        shapes.build_lead(labels, comparison),
    )
    if summary.is_within_model(labels.model):
        title = "The pooled model, in other shapes"
        lead = f"{estimators.build_pooled_warning(labels)} {lead}"
    elif not is_brief and (example := shapes.build_example(labels, comparison)):
        blocks.append(Paragraph(example, "explanation"))
    note = shapes.build_notes(labels)
    if omitted_count := len(names[MAX_VARIABLES:]):
        omitted = format_count(omitted_count, "least important factor")
        note = f"The table leaves out the {omitted}. {note}"
    return Section(anchor, "Other shapes", title, lead, [*blocks, Paragraph(note, "caption")])


def _build_table(
    labels: ModelLabels, comparison: ShapeComparison, scores: Sequence[ShapeScore], names: list[str]
) -> Table:
    rows = [_build_variable_row(labels, comparison, scores, name) for name in names]
    cells = [_build_score_cell(score, "") for score in scores]
    rows.append(Row([Cell("How well it predicts", column_span=2), *cells, Cell()], "subheading"))
    for title, format_score, note in _list_statistics(labels):
        cells = [_build_score_cell(score, format_score(score)) for score in scores]
        rows.append(Row([Cell(title, column_span=2), *cells, Cell(role="comment", notes=[note])]))
    score_width = min(94 / len(scores), 26)
    label_width = 146 - score_width * len(scores)
    widths = [label_width * 0.5, label_width * 0.5, *[score_width] * len(scores), 28]
    keep_together = can_keep_together(map(labels.get_heading, names), widths[0])
    return Table("shapes", widths, _build_header(labels, comparison, scores), rows, keep_together)


def _build_score_cell(score: ShapeScore, text: str, tone: Tone = "normal") -> Cell:
    return Cell(text, "number", tone, is_highlighted=score.tied)


def _build_header(
    labels: ModelLabels, comparison: ShapeComparison, scores: Sequence[ShapeScore]
) -> list[Cell]:
    unit = (
        "in percentage points"
        if labels.family.has_levels
        else label_text.format_difference_unit(labels.outcome)
    )
    notes = [unit] if unit and not label_text.get_currency(labels.outcome) else []
    has_subject = labels.focal_levels or not labels.family.has_levels
    subject = labels.format_subject() if has_subject else "chance"
    cells = [Cell(f"Difference in {subject}", notes=notes, column_span=2)]
    best_label = "Best" if sum(score.tied for score in comparison.scores) == 1 else "Tied"
    for score in scores:
        note = "as written" if score.name == RAW else score.name.replace("_", "-")
        notes = [f"{mark_strong(best_label)} · {note}" if score.tied else note]
        title, icon = shapes.get_shape_title(labels, score.name), _select_icon(score.name)
        cells.append(Cell(title, "number", notes=notes, icon=icon, is_highlighted=score.tied))
    return [*cells, Cell("Same direction?", "comment")]


def _select_icon(variant_name: str) -> CurveIcon:
    shape = VARIANTS[variant_name]
    if not isinstance(shape, Shape):
        return "linear"
    if shape.log_outcome or shape.box_cox:
        return "power" if shape.log_predictors else "exponential"
    return "logarithmic" if shape.log_predictors else "quadratic"


def _build_variable_row(
    labels: ModelLabels, comparison: ShapeComparison, scores: Sequence[ShapeScore], name: str
) -> Row:
    variable, step, raw = (
        labels.model.get_variable(name),
        scores[0].contrasts[name],
        labels.model.get_variant(RAW),
    )
    assert raw is not None
    step_text = (
        f"{label_text.format_value(variable, step.start, brief=True)} → "
        + label_text.format_value(variable, step.end, brief=label_text.has_unit_in_label(variable))
    )
    raw_effect = next(effect for effect in raw.variable_effects if effect.variable == name)
    if raw_effect.outcome_levels and not labels.focal_levels:
        step_text += f", for {labels.format_outcome_levels(raw_effect.outcome_levels)}"
    scale: Scale = "chance" if labels.family.has_levels else "amount"
    cells = [Cell(labels.get_heading(name)), Cell(notes=[step_text])]
    for score in scores:
        if (contrast := score.contrasts[name]).clear:
            text = ContrastFormatter(labels, contrast, scale).format_signed(brief=True)
            cells.append(_build_score_cell(score, text))
        else:
            cells.append(_build_score_cell(score, "uncertain", "muted"))
    directions = shapes.list_directions(comparison, name)
    verdict, is_caution = shapes.format_robustness_label(directions)
    tone: Tone = "caution" if is_caution else "positive" if any(directions) else "muted"
    return Row([*cells, Cell(verdict, "comment", tone)])


def _list_statistics(labels: ModelLabels) -> list[Statistic]:
    def get_statistic(score: ShapeScore, key: str) -> float:
        variant = labels.model.get_variant(score.name)
        assert variant is not None
        return (variant.original_scale or variant.fit).get(key) or 0.0

    def format_r_squared(score: ShapeScore) -> str:
        key = "r_squared" if labels.family.capabilities.has_r_squared else "pseudo_r_squared"
        value = get_statistic(score, key)
        return f"{numbers.format_fixed(100 * value, 1)}%" if value > -1 else "below 0"

    def format_difference(score: ShapeScore) -> str:
        if not score.excess_loss:
            return "–"
        if score.std_error is None:
            return numbers.format_fixed(score.excess_loss, 1)
        return (
            f"{numbers.format_fixed(100 * score.excess_loss, 1)}% ± "
            f"{numbers.format_fixed(100 * score.std_error, 1)}"
        )

    def format_error(score: ShapeScore) -> str:
        text = label_text.format_amount(labels.outcome, score.score, is_difference=True, brief=True)
        return mark_strong(text if len(text) < 14 else numbers.format_table_cell(score.score))

    def format_aic(score: ShapeScore) -> str:
        return numbers.format_fixed(get_statistic(score, "aic"), 0)

    if not labels.family.capabilities.has_identity_link:
        return [
            (
                shapes.get_criterion_name(labels),
                lambda score: mark_strong(numbers.format_fixed(score.score, 1)),
                "lower is better",
            ),
            ("Behind the best", format_difference, "within 2 is a tie"),
            ("Pseudo R²", format_r_squared, "higher is better"),
        ]
    errors = labels.model.errors
    suffix = (
        ", one period ahead" if errors.autoregressive_order else f" on unseen {labels.plural_noun}"
    )
    held_out: list[Statistic] = [
        (f"{labels.error_name.capitalize()}{suffix}", format_error, "lower is better"),
        (f"The best is lower by {mark_soft('(± standard error)')}", format_difference, ""),
    ]
    # The variants' own statistics are those of the fits without the time adjustment.
    if errors.is_time_adjusted:
        return held_out
    if not labels.family.capabilities.has_likelihood:
        title = f"Pseudo R² {mark_soft('(on the outcome’s own scale)')}"
        return [*held_out, (title, format_r_squared, "higher is better")]
    return [
        *held_out,
        (f"R² {mark_soft('(on the outcome’s own scale)')}", format_r_squared, "higher is better"),
        (f"AIC {mark_soft('(on the outcome’s own scale)')}", format_aic, "lower is better"),
    ]
