"""A chart's embedded workbook, and the references to its cells that the chart's XML holds."""

import io
from collections.abc import Iterable, Sequence

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from plainfit.renderers.pptx.drawing import escape_text, to_plain_text


class ChartWorkbook:
    """One sheet. Each `add_` method appends a named column, and returns a reference to it."""

    def __init__(self, min_row_count: int = 0) -> None:
        """References to numbers span at least `min_row_count` cells, of which some may be blank."""
        self._min_row_count = min_row_count
        self._columns: list[Sequence[str | float]] = []

    def add_numbers(self, name: str, values: Iterable[float]) -> str:
        self._columns.append([to_plain_text(name), *map(float, values)])
        return self._build_reference("num", 1, max(len(self._columns[-1]), self._min_row_count + 1))

    def add_texts(self, name: str, texts: Iterable[str]) -> str:
        self._columns.append([to_plain_text(text) for text in (name, *texts)])
        return self._build_reference("str", 1, len(self._columns[-1]))

    def build_name_reference(self) -> str:
        """Return a reference to the name of the last column."""
        return self._build_reference("str", 0, 1)

    def _build_reference(self, kind: str, start: int, stop: int) -> str:
        letter, values = xl_col_to_name(len(self._columns) - 1), self._columns[-1][start:stop]
        cells = f"${letter}${start + 1}" + f":${letter}${stop}" * (stop - start > 1)
        points = "".join(
            f'<c:pt idx="{index}"><c:v>{escape_text(str(value))}</c:v></c:pt>'
            for index, value in enumerate(values)
        )
        number_format = "<c:formatCode>General</c:formatCode>" * (kind == "num")
        return (
            f"<c:{kind}Ref><c:f>Sheet1!{cells}</c:f><c:{kind}Cache>{number_format}"
            f'<c:ptCount val="{stop - start}"/>{points}</c:{kind}Cache></c:{kind}Ref>'
        )

    def save(self) -> bytes:
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            # By default, XlsxWriter converts some strings to formulas and links.
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.set_column(0, len(self._columns), 18)
            for index, column in enumerate(self._columns):
                sheet.write_column(0, index, column)
        return buffer.getvalue()
