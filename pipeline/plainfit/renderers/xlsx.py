"""An Excel workbook with a sheet for each export table, and for each model's calculator."""

import io
from collections.abc import Iterable, Iterator, Sequence

import xlsxwriter

from plainfit.renderers.context import RenderContext
from plainfit.renderers.export_tables import CellValue, ExportTable, build_export_table
from plainfit.renderers.registry import EXPORT_TABLE_NAMES
from plainfit.renderers.xlsx_calculator import CalculatorSheet
from plainfit.results.calculator import Calculator
from plainfit.results.run import Results

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767  # in UTF-16 code units
_TRUNCATION_NOTE = "… (truncated: results.json has the full text)"


def render(context: RenderContext) -> list[bytes]:
    return [build_workbook(context.results, EXPORT_TABLE_NAMES, context.build_calculators(False))]


def build_workbook(
    results: Results, table_names: Iterable[str], calculators: Sequence[Calculator] = ()
) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"title": results.title, "created": results.created})
        bold = workbook.add_format({"bold": True})
        for name in table_names:
            for sheet_name, table in _split_into_sheets(name, build_export_table(results, name)):
                sheet = workbook.add_worksheet(sheet_name)
                # By default, XlsxWriter converts some strings to formulas and links.
                sheet.add_write_handler(str, type(sheet).write_string)
                sheet.write_row(0, 0, table.columns, bold)
                for row_index, row in enumerate(table.rows, start=1):
                    sheet.write_row(row_index, 0, map(_truncate_cell, row))
                sheet.freeze_panes(1, 0)
                sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
                sheet.autofit(400)
        for number, calculator in enumerate(calculators, start=1):
            sheet_name = "calculator" if number == 1 else f"calculator_{number}"
            CalculatorSheet(workbook, sheet_name, calculator).write_cells()
    return buffer.getvalue()


def _split_into_sheets(name: str, table: ExportTable) -> Iterator[tuple[str, ExportTable]]:
    """Rows past Excel's limit continue on the sheets `name_2`, `name_3` and so on."""
    row_count = MAX_SHEET_ROWS - 1  # below the header
    for number, start in enumerate(range(0, len(table.rows) or 1, row_count), start=1):
        sheet_table = ExportTable(table.columns, table.rows[start : start + row_count])
        yield name if number == 1 else f"{name}_{number}", sheet_table


def _truncate_cell(cell: CellValue) -> CellValue:
    """Past Excel's limit, `write_row` would silently cut the text and drop the rest of its row."""
    if not isinstance(cell, str) or len(units := cell.encode("utf-16-le")) <= 2 * MAX_CELL_LENGTH:
        return cell
    prefix = units[: 2 * (MAX_CELL_LENGTH - len(_TRUNCATION_NOTE))]
    return prefix.decode("utf-16-le", errors="ignore") + _TRUNCATION_NOTE
