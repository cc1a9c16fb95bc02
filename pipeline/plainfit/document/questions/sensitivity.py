"""The analyst's section on confounding, with the specification chart."""

from collections.abc import Sequence

from plainfit.document.slides import Slide
from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain
from plainfit.document.tree import Block, Paragraph, Section
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions import sensitivity as wording
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import sensitivity as text
from plainfit.narrative.variants.shapes import get_shape_title
from plainfit.results.questions.sensitivity import MAX_SEGMENTS, Sensitivity, Specification

MAX_CHART_ROWS, MAX_SEGMENT_ROWS = 9, 10
MAX_FINDING_WIDTH, FINDINGS_WIDTH, TABLE_WIDTH = 60, 132, 174
MAX_DOMAIN_RATIO = 4  # to the quoted interval's far end, so that one wide interval hides no other
CONFOUNDER_TITLES = (text.ROBUSTNESS_VALUE, text.BENCHMARK, text.BENCHMARK_SHARES, text.MULTIPLE)


def build_summary_blocks(subject: FittedSubject, size: int) -> list[Block]:
    """Page 1 has only the sentence of `describe_answer`."""
    return []


def build_slides(subject: FittedSubject) -> list[Slide]:
    """The analyst's pages have no slides."""
    return []


def build_section(subject: FittedSubject, anchor: str) -> Section:
    if isinstance(subject, SegmentNarrator):
        return _build_segments_section(subject, anchor)
    findings = subject.model.sensitivity
    confidence = numbers.format_exact(100 * subject.model.confidence)
    titles, is_cut = _select_chart_rows(subject, findings)
    note = join_sentences(
        wording.build_notes(subject, findings, is_cut), text.CHART_NOTE(confidence=confidence)
    )
    blocks: list[Block] = [_build_table(subject, findings, titles), Paragraph(note, "caption")]
    return Section(anchor, text.LABEL, wording.build_title(subject), "", blocks)


def _select_chart_rows(
    labels: ModelLabels, findings: Sequence[Sensitivity]
) -> tuple[list[str], bool]:
    """Return the titles of the specifications that differ most, and whether there are others."""
    pairs = [(each, finding.quoted) for finding in findings for each in finding.specifications]
    keys: dict[str, tuple[bool, bool, float]] = {}
    for each, quoted in sorted(pairs, key=lambda pair: pair[0].kind == "omitted"):
        change = abs(each.interval.estimate / quoted.interval.estimate - 1)
        title, key = (
            _get_title(labels, each),
            (each is quoted, each.direction != quoted.direction, change),
        )
        keys[title] = max(keys.get(title, key), key)
    selected = sorted(keys, key=keys.__getitem__, reverse=True)[:MAX_CHART_ROWS]
    return [title for title in keys if title in selected], len(keys) > MAX_CHART_ROWS


def _build_table(labels: ModelLabels, findings: Sequence[Sensitivity], titles: list[str]) -> Table:
    """One column for each finding: its confounder's figures, then a row for each specification."""
    header = [Cell(text.FINDING), *(Cell(labels.get_heading(each.variable)) for each in findings)]
    columns = [_build_confounder_cells(labels, finding) for finding in findings]
    row_count = len(CONFOUNDER_TITLES) if any(each.benchmark for each in findings) else 1
    rows = [
        Row([Cell(title), *cells])
        for title, *cells in zip(CONFOUNDER_TITLES[:row_count], *columns, strict=False)
    ]
    charts = [_build_chart_cells(labels, finding) for finding in findings]
    for title in titles:
        cells = [Cell(title), *(chart.get(title, Cell()) for chart in charts)]
        rows.append(Row(cells, "highlight" if title == text.QUOTED else "body"))
    width = min(FINDINGS_WIDTH / len(findings), MAX_FINDING_WIDTH)
    widths = [TABLE_WIDTH - width * len(findings), *[width] * len(findings)]
    return Table("fit_statistics", widths, header, rows, keep_together=True)


def _build_confounder_cells(labels: ModelLabels, finding: Sensitivity) -> list[Cell]:
    """Return a cell for each of `CONFOUNDER_TITLES`."""
    value, benchmark = Cell(wording.format_r_squared(finding.robustness_value)), finding.benchmark
    if benchmark is None:
        return [value, *[Cell(text.NO_VALUE)] * 3]
    return [
        value,
        Cell(labels.get_heading(benchmark.variable)),
        Cell(wording.format_benchmark_shares(benchmark)),
        Cell(
            wording.format_multiple(benchmark),
            tone="caution" if wording.is_vulnerable(finding) else "normal",
        ),
    ]


def _get_title(labels: ModelLabels, specification: Specification) -> str:
    if specification.kind == "omitted":
        return text.WITHOUT(name=labels.get_label(specification.name))
    if specification.kind == "shape":
        return text.SHAPE(name=get_shape_title(labels, specification.name))
    return text.QUOTED


def _build_chart_cells(labels: ModelLabels, finding: Sensitivity) -> dict[str, Cell]:
    """Return each specification's point and interval on one domain, by the title of its row."""
    quoted = finding.quoted
    limit = MAX_DOMAIN_RATIO * max(-quoted.interval.low, quoted.interval.high)
    low, high = compute_domain(
        max(-limit, min(value, limit))
        for each in finding.specifications
        for value in (each.interval.low, each.interval.high)
    )
    gutter = 0.12 * (high - low)
    return {
        _get_title(labels, each): Cell(
            bar=Bar(
                each.interval.estimate,
                each.interval.low,
                each.interval.high,
                domain=(low, high + gutter),
                role="segment",
                tone="normal" if each.direction == quoted.direction else "muted",
            )
        )
        for each in finding.specifications
    }


def _build_segments_section(segmented: SegmentNarrator, anchor: str) -> Section:
    entries = [
        (ModelLabels(model), finding)
        for model in segmented.fitted_models
        for finding in model.sensitivity
    ]
    findings, is_cut = [finding for _, finding in entries], len(entries) > MAX_SEGMENT_ROWS
    if is_cut:
        entries.sort(key=lambda entry: (wording.is_robust(entry[1]), entry[1].robustness_value))
    rows = []
    for labels, finding in entries[:MAX_SEGMENT_ROWS]:
        directions = [each.direction for each in finding.specifications]
        agreement = text.COUNT_OF(count=directions.count(directions[0]), total=len(directions))
        cells = [
            Cell(segmented.format_name(labels.model.segment)),
            Cell(labels.get_heading(finding.variable)),
            *_build_confounder_cells(labels, finding),
            Cell(agreement, tone="normal" if finding.holds_in_all else "caution"),
        ]
        rows.append(Row(cells))
    by = label_text.get_heading(segmented.segment_variable)
    header = [Cell(title) for title in (by, text.FINDING, *CONFOUNDER_TITLES, text.CLEAR_IN)]
    note = join_sentences(
        wording.build_notes(segmented.labels, findings),
        text.SEGMENTS_NOTE,
        text.LARGEST_SEGMENTS_NOTE(count=numbers.spell_count(MAX_SEGMENTS))
        * (len(segmented.models) > MAX_SEGMENTS),
        text.WEAKEST_NOTE(count=numbers.spell_count(MAX_SEGMENT_ROWS)) * is_cut,
    )
    title = text.TITLE_SEGMENTS(count=sum(map(wording.is_robust, findings)), total=len(findings))
    table = Table("numbers", [24, 29, 20, 29, 25, 24, 23], header, rows, keep_together=True)
    return Section(anchor, text.LABEL, title, "", [table, Paragraph(note, "caption")])
