"""An experiment's table of arms, its panels and its slides."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from plainfit.document.slides import BarChart, Slide
from plainfit.document.tables import Bar, BarRole, Cell, Row, Table, compute_domain, split_evenly
from plainfit.document.tree import Block, Panel, PanelGrid, Paragraph, Section
from plainfit.narrative.effects.arm_formatter import ArmFormatter
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft, strip_emphasis
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions import experiment as narrative
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import experiment as text
from plainfit.narrative.templates import findings, join_sentences
from plainfit.narrative.templates import summary as summary_text

MAX_DESCRIBED_GROUPS = 4  # with a sentence each; more get one line each
MIN_SUMMARY_ROWS = 12
MAX_SLIDE_ROWS = 9


def build_summary_blocks(subject: FittedSubject, size: int) -> list[Block]:
    groups = narrative.list_arms(subject)
    blocks: list[Block]
    if isinstance(subject, SegmentNarrator) or len(groups) > min(MAX_DESCRIBED_GROUPS, size + 1):
        listed = _select_groups(groups, MIN_SUMMARY_ROWS + 2 * (size - 1))
        caption = join_sentences(_build_caption(groups), text.ROWS_OMITTED * (listed != groups))
        blocks = [_build_compact_table(subject, listed), Paragraph(caption, "caption")]
    else:
        blocks = [_build_described_table(groups)]
    if note := groups[0].variable.note:
        line = summary_text.LABELLED(label=mark_soft(summary_text.NOTE_LABEL), text=note)
        blocks.append(Paragraph(line, "explanation"))
    return [*blocks, PanelGrid(2, _build_panels(subject, groups), "answers")]


def build_section(subject: FittedSubject, anchor: str) -> Section | None:
    groups = narrative.list_arms(subject)
    if len(groups) <= MIN_SUMMARY_ROWS:
        return None
    table = _build_compact_table(subject, groups)
    return Section(anchor, text.SECTION_LABEL, text.SECTION_TITLE, _build_caption(groups), [table])


def build_slides(subject: FittedSubject) -> list[Slide]:
    answer, groups = narrative.describe_answer(subject), narrative.list_arms(subject)
    notes = [*answer.sentences, *answer.method_notes, answer.disclaimer]
    paragraphs = [answer.lead] + [
        summary_text.ANSWER(question=panel.title, answer=panel.key_figure, text=panel.paragraphs[0])
        for panel in _build_panels(subject, groups)
    ]
    estimated, chart = [group for group in groups if group.lift], None
    if 0 < len(estimated) <= MAX_SLIDE_ROWS:
        domain = _compute_domain(groups)
        bars = [_build_bar(subject, group, domain, "finding") for group in estimated]
        chart = BarChart(bars, strip_emphasis(" ".join(g.describe_lift() for g in estimated)))
    table = _build_compact_table(subject, groups, with_bars=False)
    return [
        Slide(answer.headline, text.LIFT_TITLE * bool(chart), chart, paragraphs, notes),
        *(
            Slide(text.TITLE, _build_caption(groups), replace(table, rows=rows), (), notes)
            for rows in split_evenly(table.rows, MAX_SLIDE_ROWS)
        ),
    ]


def _select_groups(groups: list[ArmFormatter], limit: int) -> list[ArmFormatter]:
    """Keep the clearest arms with their controls, in their order."""

    def compute_clarity(group: ArmFormatter) -> float:
        arm = group.arm
        return abs(arm.estimate or 0) / (arm.detectable or 1)

    selected: set[tuple[str | None, str]] = set()
    for group in sorted(groups, key=compute_clarity, reverse=True):
        arms = filter(None, [group.arm, group.experiment.control])
        extended = selected | {(group.labels.model.segment, arm.level) for arm in arms}
        selected = extended if len(extended) <= limit else selected
    return [group for group in groups if (group.labels.model.segment, group.arm.level) in selected]


def _compute_domain(groups: Sequence[ArmFormatter]) -> tuple[float, float]:
    return compute_domain(value for group in groups if group.lift for value in group.lift.values)


def _build_bar(
    subject: FittedSubject, group: ArmFormatter, domain: tuple[float, float], role: BarRole
) -> Bar:
    assert group.lift is not None
    name = group.format_heading()
    if isinstance(subject, SegmentNarrator):
        segment = subject.format_name(group.labels.model.segment)
        name = summary_text.LABELLED(label=segment, text=name)
    return Bar(
        *group.lift.values,
        domain=domain,
        role=role,
        tone="normal" if group.lift.contrast.clear and group.experiment.is_causal else "muted",
        name=name,
        value_label=group.lift.format_signed(),
    )


def _describe_covariates(groups: Sequence[ArmFormatter]) -> str:
    names = list(dict.fromkeys(name for group in groups for name in group.experiment.covariates))
    return text.ADJUSTED(names=groups[0].labels.join_phrase(names)) if names else ""


def _build_caption(groups: Sequence[ArmFormatter]) -> str:
    confidence = numbers.format_exact(100 * groups[0].labels.model.confidence)
    return join_sentences(
        text.TABLE_CAPTION(subject=groups[0].subject, confidence=confidence),
        _describe_covariates(groups),
    )


def _build_described_table(groups: list[ArmFormatter]) -> Table:
    domain, labels, rows = _compute_domain(groups), groups[0].labels, []
    for group in groups:
        cells = [Cell(group.format_heading(), "finding", notes=narrative.list_arm_lines(group))]
        if group.lift:
            bar = _build_bar(labels, group, domain, "finding")
            verdict = text.VERDICTS[group.arm.decision or ""]
            cells += [
                Cell(verdict, "bar_caption", bar=bar),
                Cell(bar.value_label, "key_figure", "muted" if bar.tone == "muted" else "normal"),
            ]
        else:
            cells += [Cell(), Cell(findings.NO_FIGURE * (not group.is_control), "verdict", "muted")]
        rows.append(Row(cells))
    confidence = numbers.format_exact(100 * labels.model.confidence)
    legend = [summary_text.FIGURES_LEGEND(confidence=confidence)] * any(g.lift for g in groups)
    header = [
        Cell(text.TITLE, notes=list(filter(None, [_describe_covariates(groups)]))),
        Cell(text.LIFT_TITLE, notes=legend, column_span=2),
    ]
    return Table("findings", (100, 48, 26), header, rows)


def _build_compact_table(
    subject: FittedSubject, groups: list[ArmFormatter], with_bars: bool = True
) -> Table:
    domain, rows = _compute_domain(groups), []
    header = [Cell(text.GROUP), Cell(text.SIZE_TITLE, "number"), Cell(text.RESULT, "number")]
    header += [Cell(text.DIFFERENCE, "number"), Cell(text.RANGE, "comment")]
    header += [Cell()] * with_bars + [Cell(text.VERDICT, "comment")]
    widths = [32, 15, 17, 30, 32, *[22] * with_bars, 24]
    if isinstance(subject, SegmentNarrator):
        header, widths = (
            [Cell(label_text.get_heading(subject.segment_variable)), *header],
            [20, *widths],
        )
    for segment, members in groupby(groups, lambda group: group.labels.model.segment):
        for index, group in enumerate(members):
            cells = _build_compact_cells(group)
            if with_bars:
                bar = _build_bar(subject, group, domain, "segment") if group.lift else None
                cells.insert(-1, Cell(bar=bar))
            if isinstance(subject, SegmentNarrator):
                cells.insert(0, Cell("" if index else subject.format_name(segment), tone="strong"))
            rows.append(Row(cells))
    return Table("comparison", widths, header, rows)


def _build_compact_cells(group: ArmFormatter) -> list[Cell]:
    lift, figure, bounds = group.lift, "", ""
    if lift:
        figure, bounds = lift.format_signed(), lift.format_brief_interval()
        if (other := group.other_lift) and other.is_in_percent:
            figure = text.FIGURE_WITH_RELATIVE(figure=figure, relative=other.format_signed())
    is_clear = lift and lift.contrast.clear and group.experiment.is_causal
    return [
        Cell(group.format_heading()),
        Cell(text.NO_VALUE if group.is_small else f"{group.arm.rows:,}", "number"),
        Cell(group.format_result() or text.NO_VALUE, "number"),
        Cell(figure, "number", "strong" if is_clear else "muted"),
        Cell(bounds, "comment"),
        Cell(text.VERDICTS.get(group.arm.decision or "", ""), "comment"),
    ]


def _build_panels(subject: FittedSubject, groups: list[ArmFormatter]) -> list[Panel]:
    panels = []
    if estimated := [group for group in groups if group.lift]:
        weakest = max(estimated, key=lambda group: group.arm.detectable or 0)
        explanation = text.DETECTABLE_IN_ALL if len(estimated) > 1 else text.DETECTABLE_TEXT
        figure = text.DETECTABLE(size=weakest.format_detectable())
        panels.append(Panel(text.DETECTABLE_QUESTION, key_figure=figure, paragraphs=[explanation]))
    checks = [
        c for m in narrative.list_models(subject) for c in narrative.list_assignment_checks(m)
    ]
    codes = {check.code for check in checks}
    passed = [phrase for code, phrase in text.PASSED.items() if code in codes]
    answer, explanation = text.UNFAIR, text.SEE_CAUTION
    if not any(check.raised for check in checks):
        answer = text.FAIR if passed else text.UNCHECKED
        explanation = join_sentences(
            text.PASSED_CHECKS(checks=join_items(passed)) * bool(passed),
            text.NO_SPLIT * ("split_mismatch" not in codes),
        )
    panel = Panel(text.ASSIGNMENT_QUESTION, key_figure=answer, paragraphs=[explanation])
    return [*panels, panel if answer == text.FAIR else replace(panel, role="muted")]
