"""What changed since the last run."""

from plainfit.document.charts.trends import build_trend_grid
from plainfit.document.tables import Cell, Row, Table
from plainfit.document.tree import Block, Heading, Paragraph, Section
from plainfit.narrative import drift
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.questions.decomposition import Decomposition
from plainfit.results.run import Results

MAX_MOVE_ROWS = 6
TREND_CAPTION = (
    "The line is each run’s best estimate, and the band its range of values that fit the data."
)


def build_changes_section(results: Results) -> Section | None:
    """Return None until some model has an earlier run."""
    if (changes := drift.build_change_section(results)) is None:
        return None
    models = {model.name: model for model in results.models}
    blocks: list[Block] = []
    for entry in changes.blocks:
        if len(changes.blocks) > 1:
            blocks.append(Heading(entry.title))
        blocks.append(Paragraph(entry.lead, "introduction"))
        if rows := [
            Row([Cell(item.kind, tone="caution" if item.notable else "muted"), Cell(item.text)])
            for item in entry.items
        ]:
            blocks.append(Table("prose", [20, 80], [Cell("Change"), Cell("What differs")], rows))
        if entry.move and entry.move[1].contributions:
            blocks += _build_move_blocks(*entry.move)
        model = models[entry.model] if entry.model else None
        if model and (grid := build_trend_grid(model, results.get_track(model))):
            blocks += [grid, Paragraph(TREND_CAPTION, "caption")]
    return Section("changes", "Since the last run", changes.title, changes.rule, blocks)


def _build_move_blocks(labels: ModelLabels, move: Decomposition) -> list[Block]:
    from plainfit.document.questions.decomposition import waterfall
    from plainfit.narrative.questions.decomposition.narrator import GapNarrator
    from plainfit.narrative.templates.decomposition import MOVE_CAPTION

    rows = waterfall.build_detail_rows(GapNarrator(labels, move), MAX_MOVE_ROWS)
    return [waterfall.build_detail_table(rows), Paragraph(MOVE_CAPTION, "caption")]
