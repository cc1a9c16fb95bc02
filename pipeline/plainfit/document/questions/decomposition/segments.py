"""The decompositions of a model's segments in one table."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.questions.decomposition.figures import Figure
from plainfit.narrative.questions.decomposition.narrator import GapNarrator
from plainfit.narrative.questions.decomposition.qualifications import describe_reason
from plainfit.narrative.questions.decomposition.segments import SegmentGapNarrator
from plainfit.narrative.templates import decomposition as text

MAX_PART_COLUMNS = 4
NAME_WIDTH, FIGURE_WIDTH, BAR_WIDTH = 28, 22, 26


def list_part_columns(gaps: SegmentGapNarrator) -> dict[str, str]:
    """Map each part's `variable` to its heading, or return nothing if only their sum is shown."""
    parts = [(n.names, part) for n in gaps.narrators for part in n.answer.contributions]
    columns = {part.variable: capitalize_first(names.format_part(part)) for names, part in parts}
    return columns if len(columns) <= MAX_PART_COLUMNS else {}


def select_narrators(gaps: SegmentGapNarrator, max_rows: int) -> list[GapNarrator]:
    """Keep the segments whose remainders are furthest from zero in standard errors, in order."""

    def measure_clarity(index: int) -> float:
        answer = gaps.narrators[index].answer
        error = answer.unexplained_std_error
        return abs(answer.unexplained or 0) / error if error else -1

    indices = sorted(range(len(gaps.narrators)), key=measure_clarity, reverse=True)
    return [gaps.narrators[index] for index in sorted(indices[:max_rows])]


def build_segments_table(gaps: SegmentGapNarrator, narrators: Sequence[GapNarrator]) -> Table:
    columns = list_part_columns(gaps)
    headings = [text.TOTAL_COLUMN, *(columns.values() or [text.EXPLAINED_COLUMN]), text.REMAINDER]
    remainders = [n.figures.remainder for n in narrators if n.answer.unexplained is not None]
    domain = compute_domain(value for each in remainders for value in (each.low, each.high))
    rows = []
    for narrator in narrators:
        answer, labels = narrator.answer, narrator.labels
        notes = [labels.format_row_count(answer.start.rows + answer.end.rows)]
        name = capitalize_first(gaps.segmented.format_name(labels.model.segment))
        cells = [Cell(name, tone="strong", notes=notes * (answer.total is not None))]
        if answer.total is not None:
            cells.append(_build_figure_cell(narrator, narrator.figures.total))
        if answer.unexplained is None:
            span = len(headings) + 2 - len(cells)
            cells.append(
                Cell(describe_reason(narrator.names), "comment", "muted", column_span=span)
            )
        else:
            cells += _build_split_cells(narrator, list(columns), domain)
        rows.append(Row(cells))
    header = [
        Cell(label_text.get_heading(gaps.segmented.segment_variable)),
        *(Cell(heading, "number") for heading in headings),
        Cell(),
    ]
    return Table("segments", [NAME_WIDTH, *[FIGURE_WIDTH] * len(headings), BAR_WIDTH], header, rows)


def _build_split_cells(
    narrator: GapNarrator, variables: Sequence[str], domain: tuple[float, float]
) -> list[Cell]:
    figures, remainder = narrator.figures, narrator.figures.remainder
    parts = {contribution.variable: figure for contribution, figure in figures.parts}
    explained = figures.sum_parts() if parts else None
    shown = [parts.get(name) for name in variables] or [explained]
    bar = Bar(
        remainder.estimate,
        remainder.low,
        remainder.high,
        domain=domain,
        role="segment",
        tone="normal" if remainder.direction else "muted",
    )
    cells = [_build_figure_cell(narrator, figure) for figure in (*shown, remainder)]
    if variables and any(part.is_small for part in narrator.answer.contributions):
        cell = _build_figure_cell(narrator, explained)
        combined = text.COMBINED_PARTS(figure=cell.text)
        cells[:-1] = [replace(cell, text=combined, column_span=len(variables))]
    return [*cells, Cell(bar=bar, starts_group=True)]


def _build_figure_cell(narrator: GapNarrator, figure: Figure | None) -> Cell:
    if figure is None:
        return Cell("–", "number", "muted")
    return Cell(
        narrator.figures.format_figure(figure),
        "number",
        "strong" if figure.direction else "muted",
        notes=[narrator.figures.format_bounds(figure)],
    )
