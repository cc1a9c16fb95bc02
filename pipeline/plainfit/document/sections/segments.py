"""The segments of one model, compared."""

from collections.abc import Sequence
from math import inf
from typing import Literal

from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain, split_evenly
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.narrative import headlines, summary, verdicts
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import capitalize_first, format_count, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.segments import MAX_SUMMARY_VARIABLES, SegmentNarrator
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import HeterogeneityTest

MAX_VARIABLES = 9
MIN_SUMMARY_ROWS = 4  # the summary lists at least this many segments
# With more segments, they are sorted by estimate, and each has a headline instead of sentences.
MAX_DETAILED_SEGMENTS = 8


def build_segments_section(segmented: SegmentNarrator, anchor: str) -> Section:
    comparisons = segmented.comparisons
    note = (
        "Segments are said to differ only if a test of all of them says so (Cochran’s Q, with "
        "Holm’s correction). One clear gap beside an uncertain one is not a difference."
    )
    if omitted := comparisons[MAX_VARIABLES:]:
        note += f" results.json has the other {format_count(len(omitted), 'factor')}."
    groups = list(split_evenly(comparisons[:MAX_VARIABLES], MAX_SUMMARY_VARIABLES))
    if len(groups) == 1 and len(segmented.fitted_models) <= MIN_SUMMARY_ROWS:
        groups = []  # the summary has the whole table
    rows = [_build_segment_row(segmented, model) for model in segmented.models]
    header = [
        Cell(label_text.get_heading(segmented.segment_variable)),
        Cell("Rows", "number"),
        Cell("What it shows by itself", "comment"),
        Cell("Cautions"),
    ]
    blocks: list[Block] = [
        *(build_comparison_table(segmented, group) for group in groups),
        Table("prose", [24, 13, 102, 35], header, rows),
        Paragraph(note, "caption"),
    ]
    count = spell_quantity(sum(comparison.differs for comparison in comparisons))
    title = (
        text.SOME_LINKS_DIFFER
        if any(each.differs for each in comparisons)
        else text.NO_LINK_DIFFERS
    )(count=count, by=segmented.segment_label)
    return Section(anchor, "Segments", title, summary.describe_controls(segmented.labels), blocks)


def build_comparison_table(
    segmented: SegmentNarrator,
    comparisons: Sequence[HeterogeneityTest],
    max_rows: int | None = None,
) -> Table:
    """Past `max_rows`, only the segments with the highest and the lowest contrasts are listed."""
    segments = [model.segment or "" for model in segmented.fitted_models]
    if len(segments) > min(MAX_DETAILED_SEGMENTS, max_rows or len(segments)):
        first = comparisons[0]
        values = {
            segment: segmented.build_formatter(first, contrast).values[0]
            for segment, contrast in first.contrasts.items()
        }
        segments.sort(key=lambda segment: -values.get(segment, -inf))
        if max_rows and len(segments) > max_rows:
            segments = [segment for segment in segments if segment in values]
            del segments[(max_rows + 1) // 2 : max(len(segments) - max_rows // 2, 0)]
    header = [Cell(label_text.get_heading(segmented.segment_variable))]
    rows = [[Cell(segmented.format_name(segment))] for segment in segments]
    for comparison in comparisons:
        narrator, measure = (
            segmented.build_narrator(comparison),
            segmented.describe_measure(comparison),
        )
        formatters = {
            segment: narrator.build_formatter(contrast)
            for segment, contrast in comparison.contrasts.items()
        }
        domain = _compute_robust_domain([formatter.values for formatter in formatters.values()])
        notes = [text.SEGMENT_VERDICTS[comparison.differs], text.SEGMENT_MEASURE(**measure)]
        title = label_text.get_heading(narrator.variable)
        header.append(Cell(title, "group_heading", notes=notes, column_span=2, starts_group=True))
        for cells, segment in zip(rows, segments, strict=True):
            if formatter := formatters.get(segment):
                tone: Literal["normal", "muted"] = "normal" if formatter.contrast.clear else "muted"
                cells += [
                    Cell(formatter.format_signed(brief=True), "number", tone, starts_group=True),
                    Cell(bar=Bar(*formatter.values, domain=domain, role="segment", tone=tone)),
                ]
            else:
                cells += [Cell("–", "number", starts_group=True), Cell()]
    widths = [36, *[18, 138 / len(comparisons) - 18] * len(comparisons)]
    return Table("segments", widths, header, [Row(cells) for cells in rows])


def _compute_robust_domain(intervals: list[tuple[float, float, float]]) -> tuple[float, float]:
    """Clip each (estimate, low, high), so that one very wide interval cannot compress the rest."""
    estimates = [estimate for estimate, _, _ in intervals]
    median_width = sorted(high - low for _, low, high in intervals)[len(intervals) // 2]
    lower, upper = min(estimates) - median_width, max(estimates) + median_width
    return compute_domain(min(max(value, lower), upper) for values in intervals for value in values)


def _build_segment_row(segmented: SegmentNarrator, model: Model) -> Row:
    name = Cell(segmented.format_name(model.segment), tone="strong")
    if model.status == "failed":
        row_count = (
            "–"
            if segmented.segment_variable.get_level(model.segment).is_small
            else f"{model.rows_read:,}"
        )
        error = Cell(f"{mark_strong('Failed.')} {model.error}", "comment", column_span=2)
        return Row([name, Cell(row_count, "number"), error], "caution")
    labels = ModelLabels(model)
    effects = (
        summary.select_findings(model)[:3] if len(segmented.models) <= MAX_DETAILED_SEGMENTS else []
    )
    narrators = (EffectNarrator(labels, effect) for effect in effects)
    sentences = "\n".join(each.add_title(each.describe_briefly()) for each in narrators)
    warnings = " ".join(
        f"▲ {capitalize_first(verdicts.describe_check(labels, check).warning)}."
        for check in summary.list_cautions(model)
    )
    cells = [
        name,
        Cell(f"{model.table_rows_used:,}", "number"),
        Cell(sentences or f"{headlines.build_headline(labels)}.", "comment_lines"),
        Cell(warnings, tone="caution_detail") if warnings else Cell("No cautions", tone="muted"),
    ]
    return Row(cells)
