"""One decomposition as a waterfall: a table with floating bars, or a chart for a slide."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from plainfit.document.slides import BarChart
from plainfit.document.tables import Bar, BarRole, Cell, Row, Table, compute_domain
from plainfit.narrative.formatting import numbers
from plainfit.narrative.questions.decomposition.narrator import GapNarrator, Step
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import summary as summary_text

COLUMN_WIDTHS, DETAIL_COLUMN_WIDTHS = (76, 72, 26), (52, 24, 42, 56)


def _list_rows(narrator: GapNarrator, max_rows: int, role: BarRole) -> list[tuple[Step, Bar]]:
    """Return the parts, the remainder and then the total, each with its bar."""
    figures = narrator.figures
    steps = [*narrator.list_steps(max_rows)]
    starts = [*accumulate((step.figure.estimate for step in steps[:-1]), initial=0.0), 0.0]
    steps.append(Step(narrator.names.headings[1], narrator.describe_groups()[1], figures.total))
    positions = [
        (start + step.figure.estimate, start + step.figure.low, start + step.figure.high)
        for start, step in zip(starts, steps, strict=True)
    ]
    domain = compute_domain(value for values in positions for value in values)
    return [
        (
            step,
            Bar(
                *values,
                start=start,
                domain=domain,
                role=role,
                tone="normal" if step.figure.direction else "muted",
                name=step.name,
                value_label=figures.format_figure(step.figure) * (role == "finding"),
            ),
        )
        for step, start, values in zip(steps, starts, positions, strict=True)
    ]


def build_waterfall_table(narrator: GapNarrator, max_rows: int) -> Table:
    figures, steps = narrator.figures, _list_rows(narrator, max_rows, "finding")
    start = Cell(narrator.names.headings[0], "finding", notes=narrator.describe_groups()[:1])
    rows = [Row([start, Cell(text.START_CAPTION, "bar_caption"), Cell()])]
    for step, bar in steps:
        template = text.TOTAL_CAPTION if step is steps[-1][0] else text.RANGE_CAPTION
        is_exact = step.figure.low == step.figure.high
        caption = text.NO_PART if is_exact else template(bounds=figures.format_bounds(step.figure))
        cells = [
            Cell(step.name, "finding", notes=[step.note] * bool(step.note)),
            Cell(caption, "bar_caption", bar=bar),
            Cell(bar.value_label, "key_figure", "normal" if step.figure.direction else "muted"),
        ]
        rows.append(Row(cells))
    confidence = numbers.format_exact(100 * narrator.labels.model.confidence)
    legend = summary_text.FIGURES_LEGEND(confidence=confidence)
    header = [
        Cell(text.TABLE_TITLE, notes=[text.TABLE_NOTE]),
        Cell(text.FIGURES_TITLE, notes=[legend, text.GREY_LEGEND], column_span=2),
    ]
    return Table("findings", COLUMN_WIDTHS, header, rows)


def build_detail_rows(narrator: GapNarrator, max_rows: int) -> list[Row]:
    """Return the waterfall in compact rows, without the notes."""
    figures, steps = narrator.figures, _list_rows(narrator, max_rows, "coefficient")
    names = [*(step.name for step, _ in steps[:-1]), text.TOTAL_COLUMN]
    return [
        Row(
            [
                Cell(name, tone="strong" if index >= len(steps) - 2 else "normal"),
                Cell(figures.format_figure(step.figure), "number"),
                Cell(figures.format_bounds(step.figure), "comment", "muted"),
                Cell(bar=bar),
            ]
        )
        for index, (name, (step, bar)) in enumerate(zip(names, steps, strict=True))
    ]


def build_detail_table(rows: Sequence[Row]) -> Table:
    part, size, bounds = text.SECTION_COLUMNS
    header = [Cell(part), Cell(size, "number"), Cell(bounds, "comment", column_span=2)]
    return Table("numbers", DETAIL_COLUMN_WIDTHS, header, rows)


def build_waterfall_chart(narrator: GapNarrator, max_rows: int) -> BarChart:
    *bars, total = (bar for _, bar in _list_rows(narrator, max_rows, "finding"))
    bars.append(replace(total, name=text.TOTAL_COLUMN))
    return BarChart(bars, " ".join(narrator.list_part_sentences(max_rows)))
