"""One CSV file for each export table."""

import csv
import io

from plainfit.core.spreadsheet_text import escape_formula
from plainfit.renderers.context import RenderContext
from plainfit.renderers.export_tables import CellValue, ExportTable, build_export_table
from plainfit.renderers.registry import EXPORT_TABLE_NAMES


def render(context: RenderContext) -> list[bytes]:
    return [_encode_table(build_export_table(context.results, name)) for name in EXPORT_TABLE_NAMES]


def _encode_table(table: ExportTable) -> bytes:
    """Without the byte order mark, Excel would decode the file with the legacy code page."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([table.columns, *(map(_escape_formula, r) for r in table.rows)])
    return buffer.getvalue().encode("utf-8-sig")


def _escape_formula(value: CellValue) -> CellValue:
    return escape_formula(value) if isinstance(value, str) else value
