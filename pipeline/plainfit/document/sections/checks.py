"""The cautions with their remedies, the checks that pass, and the diagnostic charts."""

from plainfit.document.charts.diagnostics import build_diagnostic_grid
from plainfit.document.tables import Cell, Row, Table
from plainfit.document.tree import Block, Section
from plainfit.narrative import verdicts
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.plot_data import PlotData


def build_checks_section(
    labels: ModelLabels, plots: PlotData, anchor: str, is_brief: bool
) -> Section:
    """With `is_brief`, only a model with a caution has charts."""
    checks = verdicts.list_validity_checks(labels.model.checks)
    rows, passes = [], []
    for check in checks:
        verdict = verdicts.describe_check(labels, check)
        text = verdicts.format_verdict(verdict)
        if check.caution:
            question = Cell(f"▲ {verdict.question}", tone="caution")
            rows.append(Row([question, Cell(text), Cell(verdict.remedy)], "caution"))
        else:
            passes.append(Row([Cell(f"✓ {verdict.question}", tone="strong"), Cell(text)]))
    header = [Cell("Caution"), Cell("What we found"), Cell("What to do")]
    blocks: list[Block] = [Table("checks", [40, 86, 48], header, rows)] if rows else []
    blocks += [Table("levels", [54, 120], [], passes)] if passes else []
    blocks += [build_diagnostic_grid(labels, plots)] if rows or not is_brief else []
    return Section(anchor, "Can I trust it?", verdicts.build_checks_title(checks), "", blocks)
