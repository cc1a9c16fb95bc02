"""A LaTeX document of booktabs tables, each of which can be copied on its own."""

from collections.abc import Iterable, Iterator
from math import ceil

from plainfit.document.regression_tables import (
    RegressionTable,
    build_regression_tables,
    get_full_title,
)
from plainfit.renderers.context import RenderContext
from plainfit.renderers.latex.escaping import declare_characters, escape_text, estimate_width_mm

PREAMBLE = r"""% Regression tables from plainfit. Compile with pdflatex.
% To copy a table into a paper, load fontenc and the five packages after it there.
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{amsmath,amssymb,array,booktabs,longtable}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"""
TEXT_WIDTH_MM, CELL_PADDING_MM = 170, 4.3
# Fractions of the line's width.
NAME_WIDTH, FIGURE_WIDTH = 0.3, 0.175
# A table with more lines of text does not fit on a page, and is a longtable.
MAX_FLOAT_LINES = 54


def render(context: RenderContext) -> list[bytes]:
    results = context.redacted_results
    title = escape_text(results.title, TEXT_WIDTH_MM / 2)
    blocks = [rf"{{\Large\bfseries\raggedright {title}\par}}\bigskip"]
    for model in results.failed_models:
        message = f"{get_full_title(model)} failed: {model.error}"
        blocks.append(rf"{{\raggedright {escape_text(message, TEXT_WIDTH_MM / 2)}\par}}")
    page_line_count = 0
    for number, table in enumerate(build_regression_tables(results), start=1):
        # LaTeX can defer only a few dozen floats, and a longtable misplaces those on its page.
        line_count = _estimate_line_count(table)
        if page_line_count and page_line_count + line_count > MAX_FLOAT_LINES:
            blocks.append(r"\clearpage")
            page_line_count = 0
        page_line_count += line_count
        blocks.append(_format_table(table, f"tab:plainfit-{number}", line_count > MAX_FLOAT_LINES))
    body = "\n\n".join(blocks)
    lines = [
        PREAMBLE,
        rf"\usepackage[{context.settings.paper.lower()}paper,margin=20mm]{{geometry}}",
        *declare_characters(body),
        *(r"\begin{document}", "", body, "", r"\end{document}"),
    ]
    return [("\n".join(lines) + "\n").encode()]


def _format_table(table: RegressionTable, label: str, is_long: bool) -> str:
    column_count = len(table.headings)
    # A name of several lines ends level with its estimate, so that the error follows directly.
    columns = (
        _format_column("raggedright", "b", NAME_WIDTH)
        + f"*{{{column_count}}}{{{_format_column('centering', 'p', FIGURE_WIDTH)}}}"
    )
    caption = rf"\caption{{{escape_text(table.caption, TEXT_WIDTH_MM / 4)}}}\label{{{label}}}"
    header = [
        r"\toprule",
        _format_row("", (f"({number})" for number in range(1, column_count + 1))),
        _format_row("", table.headings),
        r"\midrule",
    ]
    rows = list(_format_body(table, is_long))
    notes = rf"{{\footnotesize\raggedright {escape_text(table.notes, TEXT_WIDTH_MM / 2)}\par}}"
    if is_long:
        lines = [
            *(r"\begingroup\small", rf"\begin{{longtable}}{{{columns}}}", caption + r"\\"),
            *(*header, r"\endfirsthead", *header, r"\endhead", r"\bottomrule", r"\endfoot"),
            *(*rows, r"\end{longtable}", notes, r"\endgroup"),
        ]
    else:
        lines = [
            *(r"\begin{table}[!htbp]", r"\centering\small", caption, r"\smallskip"),
            *(rf"\begin{{tabular}}{{{columns}}}", *header, *rows, r"\bottomrule"),
            *(r"\end{tabular}\par\smallskip", notes, r"\end{table}"),
        ]
    return "\n".join(lines)


def _format_column(alignment: str, column_type: str, fraction: float) -> str:
    width = rf"\dimexpr{fraction}\linewidth-2\tabcolsep-0.1pt\relax"
    return rf">{{\{alignment}\arraybackslash}}{column_type}{{{width}}}"


def _format_body(table: RegressionTable, is_long: bool) -> Iterator[str]:
    for name, estimates, standard_errors in table.terms:
        if any(standard_errors):
            # In a longtable, `\\*` keeps the errors on the page of their estimates.
            yield _format_row(name, estimates) + "*" * is_long
            yield _format_row("", standard_errors)
        else:
            yield _format_row(name, estimates)
    yield r"\midrule"
    yield from (_format_row(name, values) for name, values in table.statistics.items())


def _format_row(name: str, cells: Iterable[str]) -> str:
    figures = (escape_text(cell, _to_cell_width_mm(FIGURE_WIDTH)) for cell in cells)
    return " & ".join([escape_text(name, _to_cell_width_mm(NAME_WIDTH)), *figures]) + r" \\"


def _to_cell_width_mm(fraction: float) -> float:
    return fraction * TEXT_WIDTH_MM - CELL_PADDING_MM


def _estimate_line_count(table: RegressionTable) -> int:
    def count_lines(text: str, fraction: float) -> int:
        """The factor is for the space that ragged lines leave."""
        line_count = estimate_width_mm(text) / _to_cell_width_mm(fraction)
        return 1 if line_count <= 1 else ceil(1.3 * line_count)

    return (
        count_lines(table.caption, 1)
        + max(count_lines(heading, FIGURE_WIDTH) for heading in table.headings)
        + sum(count_lines(row.name, NAME_WIDTH) + any(row.standard_errors) for row in table.terms)
        + len(table.statistics)
        + count_lines(table.notes, 1)
    )
