"""The table of scenarios: on page 1, in full in its own section, and on slides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from plainfit.document.slides import Slide
from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain, split_evenly
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions.scenarios import describe_answer, describe_measure
from plainfit.narrative.questions.scenarios.narrator import ScenarioNarrator, list_narrators
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import scenarios as text

# Of the name, now, then, the bar, the difference and the total.
COLUMN_WIDTHS = (64, 16, 16, 19, 31, 28)
MIN_LISTED_SCENARIOS, SEGMENT_ROWS_PER_SIZE = 4, 3  # on page 1
MIN_LISTED_SEGMENTS = 6  # of each scenario on page 1
MAX_SLIDE_ROWS = 4
MAX_SLIDES = 4


@dataclass(frozen=True)
class _Entry:
    """One scenario, with its result in the model or in each listed segment."""

    narrators: Sequence[ScenarioNarrator]
    measure: str


def build_summary_blocks(subject: FittedSubject, size: int) -> list[Block]:
    entries = _list_entries(subject)
    shown = _select_entries(subject, entries, size)
    shown_count, count = (sum(len(e.narrators) for e in each) for each in (shown, entries))
    blocks: list[Block] = [_build_table(subject, shown)]
    if shown_count < count:
        blocks.append(Paragraph(text.OMITTED(shown=shown_count, count=count), "note"))
    return blocks


def build_section(subject: FittedSubject, anchor: str) -> Section | None:
    """Return None if page 1 has every result at any size."""
    entries = _list_entries(subject)
    if _select_entries(subject, entries, 1) == entries:
        return None
    blocks: list[Block] = [_build_table(subject, entries), Paragraph(text.SECTION_NOTE, "caption")]
    return Section(anchor, text.SECTION_LABEL, text.SECTION_TITLE, "", blocks)


def build_slides(subject: FittedSubject) -> list[Slide]:
    answer, entries = describe_answer(subject), _list_entries(subject)
    groups: list[Sequence[_Entry]] = list(split_evenly(entries, MAX_SLIDE_ROWS))
    if isinstance(subject, SegmentNarrator):
        groups = [[_limit_segments(entry, 2 * MAX_SLIDE_ROWS)] for entry in entries]
    notes = [*answer.sentences, *answer.method_notes]
    return [
        Slide(
            text.MORE_SCENARIOS if index else answer.headline,
            answer.disclaimer,
            _build_table(subject, group),
            speaker_notes=notes,
        )
        for index, group in enumerate(groups[:MAX_SLIDES])
    ]


def _list_entries(subject: FittedSubject) -> list[_Entry]:
    groups = list_narrators(subject)
    return [_Entry(group, describe_measure(groups, index)) for index, group in enumerate(groups)]


def _select_entries(subject: FittedSubject, entries: list[_Entry], size: int) -> list[_Entry]:
    """Return what fits on page 1, which always includes the scenario of the headline."""
    segment_count, max_rows = len(entries[0].narrators), SEGMENT_ROWS_PER_SIZE * size + 1
    count = MIN_LISTED_SCENARIOS + size - 1
    if isinstance(subject, SegmentNarrator):
        count = max(max_rows // (min(segment_count, MIN_LISTED_SEGMENTS) + 1), 1)
    first = next((e for e in entries if any(each.formatter for each in e.narrators)), entries[0])
    shown = entries[:count] if first in entries[:count] else [*entries[: count - 1], first]
    limit = max(max_rows // len(shown) - 1, MIN_LISTED_SEGMENTS)
    return [_limit_segments(entry, limit) for entry in shown]


def _limit_segments(entry: _Entry, limit: int) -> _Entry:
    """Past `limit`, keep the segments with the highest and the lowest differences."""
    if len(entry.narrators) <= limit or _has_uniform_reason(entry):
        return entry
    ranked = sorted(
        entry.narrators, key=lambda each: -each.formatter.values[0] if each.formatter else inf
    )
    del ranked[max(sum(bool(each.formatter) for each in ranked), limit) :]
    del ranked[(limit + 1) // 2 : len(ranked) - limit // 2]
    return replace(entry, narrators=ranked)


def _build_table(subject: FittedSubject, entries: Sequence[_Entry]) -> Table:
    narrators = [narrator for entry in entries for narrator in entry.narrators]
    formatters = [narrator.formatter for narrator in narrators if narrator.formatter]
    domain = compute_domain(value for formatter in formatters for value in formatter.values)
    has_totals = any(narrator.total_formatter for narrator in narrators)
    widths = list(COLUMN_WIDTHS if has_totals else COLUMN_WIDTHS[:-1])
    widths[0] += sum(COLUMN_WIDTHS) - sum(widths)
    header = _build_header(narrators, any(entry.measure for entry in entries))[: len(widths) - 1]
    rows = []
    for entry in entries:
        first = entry.narrators[0]
        if isinstance(subject, ModelLabels):
            notes = _list_notes(first, join_sentences(first.describe_change(), entry.measure))
            figures = _build_figure_cells(first, domain, has_totals)
            rows.append(Row([Cell(first.title, "group_heading", "strong", notes=notes), *figures]))
            continue
        notes = [join_sentences(first.describe_change(is_shared=True), entry.measure)]
        rows.append(Row([Cell(first.title, notes=notes, column_span=len(widths))], "subheading"))
        is_uniform = _has_uniform_reason(entry)
        for narrator in entry.narrators[: 1 if is_uniform else None]:
            name = _format_segment_name(subject, None if is_uniform else narrator)
            figures = _build_figure_cells(narrator, domain, has_totals)
            rows.append(Row([Cell(name, notes=_list_notes(narrator)), *figures]))
    return Table("prose" if isinstance(subject, ModelLabels) else "levels", widths, header, rows)


def _has_uniform_reason(entry: _Entry) -> bool:
    """Whether several segments all lack a figure for one reason, so that one row can say it."""
    if len(entry.narrators) == 1 or any(each.formatter for each in entry.narrators):
        return False
    return len({each.describe_missing_figure() for each in entry.narrators}) == 1


def _format_segment_name(segmented: SegmentNarrator, narrator: ScenarioNarrator | None) -> str:
    if narrator is None:
        return text.EVERY_SEGMENT_ROW(by=segmented.segment_label)
    segment = narrator.labels.model.segment
    name = segmented.format_name(segment)
    return name if any(map(str.isalpha, name)) else segmented.format_qualified_name(segment)


def _list_notes(narrator: ScenarioNarrator, description: str = "") -> list[str]:
    changed_rows = narrator.describe_changed_rows() if description else ""
    remarks = join_sentences(changed_rows, narrator.describe_limits())
    remarks = mark_strong(remarks) if narrator.is_rough else remarks
    return list(filter(None, [description, remarks]))


def _build_header(narrators: Sequence[ScenarioNarrator], has_several_measures: bool) -> list[Cell]:
    first = next((each for each in narrators if each.formatter), narrators[0])
    labels, is_share = first.labels, first.labels.family.has_levels
    is_named = not has_several_measures and (first.scenario.outcome_levels or not is_share)
    is_in_points = is_share or (labels.outcome.unit or "")[-1:] == ("%",)
    has_affix = is_in_points or label_text.get_currency(labels.outcome)
    unit = "" if has_affix else label_text.format_difference_unit(labels.outcome)
    note = text.TABLE_NOTE(subject=first.subject) if is_named else ""
    legend = (text.POINTS_NOTE if is_in_points else text.AVERAGE_NOTE)(
        noun=labels.noun, confidence=numbers.format_exact(100 * labels.model.confidence)
    )
    total_note = (text.EVENT_TOTAL_NOTE if is_share else text.TOTAL_NOTE)(nouns=first.nouns)
    return [
        Cell(text.SECTION_LABEL, notes=[text.WITH_UNIT(note=note, unit=unit) if unit else note]),
        Cell(text.NOW, "number"),
        Cell(text.THEN, "number"),
        Cell(text.DIFFERENCE, "number", notes=[legend], column_span=2),
        Cell(text.TOTAL, "number", notes=[total_note]),
    ]


def _build_figure_cells(
    narrator: ScenarioNarrator, domain: tuple[float, float], has_totals: bool
) -> list[Cell]:
    if not (formatter := narrator.formatter):
        verdict = text.NO_FIGURE if narrator.scenario.withheld else text.NO_CHANGE
        reason = join_sentences(mark_strong(verdict), narrator.describe_missing_figure())
        return [Cell(reason, "comment", column_span=4 + has_totals)]
    is_clear, (figure, interval) = narrator.scenario.is_clear, formatter.format_cell()
    tone: Literal["normal", "muted"] = "normal" if is_clear else "muted"
    bar = Bar(*formatter.values, domain=domain, role="coefficient", tone=tone, name=narrator.title)
    cells = [
        *(Cell(level, "number") for level in formatter.format_levels()),
        Cell(role="comment", bar=bar),
        Cell(
            figure,
            "number",
            "positive" if is_clear else "muted",
            notes=[interval, *[text.NOT_CLEAR] * (not is_clear)],
        ),
    ]
    if total := narrator.total_formatter:
        figure, interval = total.format_cell()
        return [*cells, Cell(figure, "number", tone, notes=[interval])]
    return [*cells, *[Cell("–", "number")] * has_totals]
