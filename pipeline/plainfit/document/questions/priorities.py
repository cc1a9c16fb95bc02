"""The priority chart and list."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.document.charts.priorities import build_priority_chart
from plainfit.document.slides import Slide
from plainfit.document.tables import Bar, Cell, Row, Table, Tone, compute_domain, split_evenly
from plainfit.document.tree import Block, Panel, PanelGrid, Paragraph, Section
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions import priorities as wording
from plainfit.narrative.questions.priorities import PriorityNarrator
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import priorities as text
from plainfit.results.questions.priorities import Priority

# On page 1, by `size`.
ROW_COUNTS = {5: 10, 4: 8, 3: 6, 2: 4, 1: 3}
CHART_HEIGHTS = {5: 66, 4: 62, 3: 58, 2: 54, 1: 46}
SLIDE_CHART_HEIGHT, MAX_SLIDE_ROWS, MAX_SEGMENT_CHARTS = 62, 10, 3
TONES: dict[str, Tone] = {"first": "strong", "ranked": "normal"}


def build_summary_blocks(subject: FittedSubject, size: int) -> list[Block]:
    if not (narrators := wording.list_narrators(subject)):
        return [Paragraph(wording.describe_absence(subject), "explanation")]
    if not wording.is_on_summary(subject):
        return []
    if isinstance(subject, SegmentNarrator):
        return _build_segment_blocks(subject, ROW_COUNTS[size])
    return _build_model_blocks(narrators[0], ROW_COUNTS[size], CHART_HEIGHTS[size])


def build_section(subject: FittedSubject, anchor: str) -> Section | None:
    """A single model has one if page 1 has no list, or cannot have all of it."""
    if not (narrators := wording.list_narrators(subject)):
        return None
    first, blocks = narrators[0], list[Block]()
    if isinstance(subject, SegmentNarrator):
        title = wording.build_segments_headline(subject)
        if len(subject.fitted_models) > ROW_COUNTS[1] or not wording.is_on_summary(subject):
            blocks += _build_segment_blocks(subject, len(subject.fitted_models))
        largest = sorted(narrators, key=lambda each: -each.labels.model.rows_used)
        for narrator in largest[:MAX_SEGMENT_CHARTS]:
            name = subject.format_qualified_name(narrator.labels.model.segment)
            panel = _build_panel(narrator, CHART_HEIGHTS[2])
            blocks.append(PanelGrid(1, [replace(panel, title=text.SEGMENT_CHART(name=name))]))
    elif not wording.is_on_summary(subject):
        title = first.build_headline()
        blocks += _build_model_blocks(first, len(first.answer.items), CHART_HEIGHTS[5])
    elif len(first.answer.items) > ROW_COUNTS[4]:
        title, blocks = text.LIST_TITLE, [_build_list(first, first.answer.items)]
    else:
        return None
    blocks.append(Paragraph(first.describe_method(), "caption"))
    return Section(anchor, text.LABEL, title, "", blocks)


def build_slides(subject: FittedSubject) -> list[Slide]:
    if not (narrators := wording.list_narrators(subject)):
        return []
    narrator, notes = narrators[0], [narrators[0].describe_method()]
    if isinstance(subject, SegmentNarrator):
        table, *omitted = _build_segment_blocks(subject, MAX_SLIDE_ROWS)
        assert isinstance(table, Table)
        subtitle = "".join(block.text for block in omitted if isinstance(block, Paragraph))
        return [Slide(wording.build_segments_headline(subject), subtitle, table, (), notes)]
    chart, table = (
        build_priority_chart(narrator, SLIDE_CHART_HEIGHT),
        _build_list(narrator, narrator.answer.items),
    )
    notes = [narrator.describe_leader(), narrator.describe_exceptions(), *notes]
    return [
        Slide(narrator.build_headline(), _describe_importance(narrator), chart, (), notes),
        *(
            Slide(
                text.LIST_TITLE,
                text.LIST_SUBTITLE(subject=narrator.subject),
                replace(table, rows=rows),
                (),
                notes,
            )
            for rows in split_evenly(table.rows, MAX_SLIDE_ROWS)
        ),
    ]


def _build_model_blocks(narrator: PriorityNarrator, row_count: int, height: float) -> list[Block]:
    items = narrator.answer.items
    names = [item.variable for item in items[row_count:] if item.status != "opposite"]
    note = join_sentences(
        text.UNLISTED(names=narrator.labels.join_phrase(names, 6)) if names else "",
        narrator.describe_exceptions(),
    )
    return [
        PanelGrid(1, [_build_panel(narrator, height)]),
        _build_list(narrator, items[:row_count]),
        *([Paragraph(note, "explanation")] if note else []),
    ]


def _describe_importance(narrator: PriorityNarrator) -> str:
    template = text.SHARE_IMPORTANCE if narrator.answer.outcome_levels else text.IMPORTANCE
    comparative = text.COMPARATIVES[narrator.answer.direction]
    return template(comparative=comparative, subject=narrator.subject)


def _build_panel(narrator: PriorityNarrator, height: float) -> Panel:
    chart = build_priority_chart(narrator, height)
    subtitle = join_sentences(_describe_importance(narrator), text.CHART_GUIDE)
    return Panel(text.CHART_TITLE, subtitle, chart=chart)


def _build_list(narrator: PriorityNarrator, items: Sequence[Priority]) -> Table:
    values = {item.variable: narrator.get_values(item) for item in items if item.per_point}
    domain = compute_domain(value for each in values.values() for value in each)
    rows = []
    for item in items:
        bar, figure = None, ""
        if item.per_point:
            bar = Bar(*values[item.variable], domain=domain, role="coefficient")
            bar = bar if item.is_ranked else replace(bar, tone="muted")
            figure = narrator.format_slope(item)
        style = TONES.get(item.status, "muted")
        cells = [
            Cell(narrator.format_name(item), tone=style),
            Cell(narrator.format_status(item), tone=style),
            Cell(narrator.format_average(item), "number", style),
            Cell(figure, "number", style),
            Cell(role="comment", bar=bar),
        ]
        rows.append(Row(cells, "highlight" if item.status == "first" else "body"))
    confidence = numbers.format_exact(100 * narrator.labels.model.confidence)
    header = [
        Cell(text.RATING_COLUMN),
        Cell(text.VERDICT_COLUMN),
        Cell(text.SCORE_COLUMN, "number"),
        Cell(text.SLOPE_COLUMN, "number"),
        Cell(role="comment", notes=[text.SLOPE_NOTE(confidence=confidence)]),
    ]
    return Table("numbers", [56, 35, 15, 25, 43], header, rows)


def _build_segment_blocks(segmented: SegmentNarrator, row_count: int) -> list[Block]:
    """List the `row_count` largest segments, in their own order."""
    models = segmented.fitted_models
    largest = {m.segment for m in sorted(models, key=lambda model: -model.rows_used)[:row_count]}
    rows = []
    for model in (model for model in models if model.segment in largest):
        cells = [Cell(text.NO_SEGMENT_LIST, tone="muted"), Cell()]
        for narrator in wording.list_narrators(ModelLabels(model)):
            names = (narrator.list_names("first"), narrator.list_names("ranked"))
            first, later = (narrator.labels.join_labels(each, 3, capitalize=True) for each in names)
            notes = [text.TIED] * (len(names[0]) > 1)
            if opposite := narrator.list_names("opposite"):
                notes.append(text.BRIEF_OPPOSITE(names=narrator.labels.join_labels(opposite, 3)))
            cells = [Cell(first, tone="strong", notes=notes), Cell(later or text.NO_OTHERS)]
        rows.append(Row([Cell(segmented.format_name(model.segment)), *cells]))
    titles = (label_text.get_heading(segmented.segment_variable), *text.SEGMENT_COLUMNS)
    table = Table("prose", [34, 70, 70], list(map(Cell, titles)), rows)
    if len(models) <= row_count:
        return [table]
    note = text.SEGMENTS_OMITTED(count=numbers.spell_count(row_count), total=f"{len(models):,}")
    return [table, Paragraph(note, "note")]
