"""A calculator as a sheet: input cells and results, above hidden rows of live formulas."""

from math import ceil, isfinite
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from plainfit.core.expression_graph import evaluate_graph
from plainfit.narrative.templates import calculator as text
from plainfit.renderers.xlsx_formulas import to_cached_value, write_graph
from plainfit.results.calculator import Calculator, CalculatorInput, CalculatorResult, NumberFormat

# The spreadsheet's serial number of 1970-01-01.
EPOCH_SERIAL = 25_569
COLUMN_WIDTHS = (46, 22, 4, 22)
LINE_HEIGHT, MESSAGE_LINE_COUNT = 15, 5
DATE_FORMATS = {"date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm"}
FIRST_INPUT_ROW = 3
MUTED_COLOR, CAUTION_COLOR, INPUT_COLOR = "#5A6670", "#A85400", "#FFF8DC"


class CalculatorSheet:
    """Column A has the labels and column B the values. A range ends in column D."""

    def __init__(self, workbook: Workbook, name: str, calculator: Calculator) -> None:
        self.workbook, self.calculator = workbook, calculator
        self.sheet = workbook.add_worksheet(name)
        self._values = evaluate_graph(
            calculator.nodes, [each.default for each in calculator.inputs]
        )
        self._first_result_row = FIRST_INPUT_ROW + len(calculator.inputs) + 1
        self._message_row = self._first_result_row + len(calculator.results)
        self._first_hidden_row = self._next_row = self._message_row + 4

    def write_cells(self) -> None:
        sheet, calculator = self.sheet, self.calculator
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        for column, width in enumerate(COLUMN_WIDTHS):
            sheet.set_column(column, column, width)
        self._write_paragraph(0, calculator.title, bold=True, font_size=15)
        if not calculator.nodes:
            self._write_paragraph(1, calculator.lead)
            return
        self._write_paragraph(1, f"{calculator.lead} {text.SHEET_INSTRUCTION}")
        # Each is (condition formula, cached condition, text).
        blockers: list[tuple[str, bool, str]] = []
        input_formulas = []
        for row, field in enumerate(calculator.inputs, FIRST_INPUT_ROW):
            formula, is_invalid = self._write_input(row, field)
            input_formulas.append(formula)
            blockers.append((is_invalid, False, field.invalid_message))
        references = write_graph(
            sheet, self._next_row, calculator.nodes, input_formulas, self._values
        )
        self._next_row += len(references)
        warnings: list[tuple[str, bool, str]] = []
        for message in calculator.messages:
            condition = references[message.condition], bool(self._values[message.condition])
            (blockers if message.is_blocking else warnings).append((*condition, message.text))
        for result in calculator.results:
            is_error = "+".join(f"ISERROR({references[index]})" for index in result.nodes)
            is_finite = all(isfinite(self._values[index]) for index in result.nodes)
            blockers.append((is_error, not is_finite, text.OVERFLOW))
        blocker, blocker_text = self._write_messages(blockers, is_exclusive=True)
        warning, warning_text = self._write_messages(warnings, is_exclusive=False)
        for row, result in enumerate(calculator.results, self._first_result_row):
            is_shown = bool(self._values[result.condition]) and not blocker_text
            self._write_result(row, result, references, blocker, is_shown)
        style = self._write_paragraph(self._message_row, "", font_color=CAUTION_COLOR)
        formula = f'IF({blocker}="",{warning},{blocker})'
        sheet.write_formula(
            self._message_row, 0, formula, style, to_cached_value(blocker_text or warning_text)
        )
        sheet.set_row(self._message_row, LINE_HEIGHT * MESSAGE_LINE_COUNT)
        for offset, note in ((1, " ".join(calculator.notes)), (3, text.SHEET_WORKINGS)):
            self._write_paragraph(self._message_row + offset, note, font_color=MUTED_COLOR)
        for row in range(self._first_hidden_row, self._next_row):
            sheet.set_row(row, None, None, {"hidden": True, "level": 1})
        sheet.print_area(0, 0, self._message_row + 1, len(COLUMN_WIDTHS) - 1)
        sheet.set_selection(FIRST_INPUT_ROW, 1, FIRST_INPUT_ROW, 1)

    def _add_style(self, **properties: Any) -> Any:
        return self.workbook.add_format({"valign": "vcenter", **properties})

    def _write_paragraph(self, row: int, paragraph: str, **properties: Any) -> Any:
        """Return the cell's style. A merged cell does not grow with its text, so set its height."""
        style = self._add_style(text_wrap=True, valign="top", **properties)
        self.sheet.merge_range(row, 0, row, len(COLUMN_WIDTHS) - 1, "", style)
        self.sheet.write_string(row, 0, paragraph, style)
        scale = properties.get("font_size", 11) / 11
        line_count = max(ceil(len(paragraph) * scale / sum(COLUMN_WIDTHS)), 1)
        self.sheet.set_row(row, LINE_HEIGHT * scale * line_count + 3)
        return style

    def _write_list(self, items: tuple[str, ...]) -> tuple[str, str]:
        """Write `items` in hidden rows, and return their range and the range of their indices."""
        first_row, self._next_row = self._next_row, self._next_row + len(items)
        for index, item in enumerate(items):
            self.sheet.write_string(first_row + index, 0, item)
            self.sheet.write_number(first_row + index, 1, index)
        last_row = self._next_row - 1
        return xl_range_abs(first_row, 0, last_row, 0), xl_range_abs(first_row, 1, last_row, 1)

    def _write_input(self, row: int, field: CalculatorInput) -> tuple[str, str]:
        """Return the formulas of the input's value, and of whether it is invalid."""
        sheet, cell = self.sheet, xl_rowcol_to_cell(row, 1)
        label = f"{field.label} ({field.unit})" if field.unit else field.label
        sheet.write_string(row, 0, label, self._add_style(text_wrap=True))
        sheet.write_string(
            row, 2, field.hint, self._add_style(font_color=MUTED_COLOR, font_size=9, indent=1)
        )
        # The text format stops a level such as `1-2` from becoming a date.
        number_format = "@" if field.choices else DATE_FORMATS.get(field.kind, "General")
        style = self._add_style(
            bg_color=INPUT_COLOR,
            border=1,
            border_color=MUTED_COLOR,
            align="right",
            text_wrap=True,
            num_format=number_format,
        )
        if field.choices:
            choices, indices = self._write_list(field.choices)
            sheet.write_string(row, 1, field.choices[int(field.default)], style)
            sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={choices}"})
            # MATCH would ignore case, and read `*` and `?` as wildcards.
            matches = f"--EXACT({choices},{cell})"
            return f"SUMPRODUCT({matches},{indices})", f"SUMPRODUCT({matches})<>1"
        offset = EPOCH_SERIAL if field.kind in DATE_FORMATS else 0
        sheet.write_number(row, 1, field.default + offset, style)
        return f"{cell}-{offset}" if offset else cell, f"NOT(ISNUMBER({cell}))"

    def _write_messages(
        self, messages: list[tuple[str, bool, str]], is_exclusive: bool
    ) -> tuple[str, str]:
        """Return the cell that has the messages that apply, or the first, and its cached text."""
        previous, cached_text = '""', ""
        for condition, applies, message in messages:
            row, self._next_row = self._next_row, self._next_row + 1
            self.sheet.write_string(row, 0, message + ("" if is_exclusive else " "))
            own = f'IF(IFERROR({condition},0),{xl_rowcol_to_cell(row, 0)},"")'
            if is_exclusive:
                formula = f'IF({previous}="",{own},{previous})'
                cached_text = cached_text or message * applies
            else:
                formula, cached_text = f"{previous}&{own}", cached_text + f"{message} " * applies
            self.sheet.write_formula(row, 1, formula, None, to_cached_value(cached_text))
            previous = xl_rowcol_to_cell(row, 1)
        return previous, cached_text

    def _write_result(
        self,
        row: int,
        result: CalculatorResult,
        references: list[str],
        blocker: str,
        is_shown: bool,
    ) -> None:
        emphasis = {"bold": True, "font_size": 13} if row == self._first_result_row else {}
        self.sheet.write_string(row, 0, result.label, self._add_style(text_wrap=True, **emphasis))
        number_format = _build_number_format(result.format, self._values[result.nodes[0]])
        condition = f'AND({blocker}="",IFERROR({references[result.condition]},0)=1)'
        for position, index in enumerate(result.nodes):
            formula, value = references[index], self._values[index] if is_shown else 0
            if result.format.levels:
                formula = f"INDEX({self._write_list(result.format.levels)[0]},{formula}+1)"
                value = result.format.levels[int(value)]
            alignment = "left" if position else "right"
            style = self._add_style(
                num_format=number_format, align=alignment, shrink=True, **emphasis
            )
            cached_value = to_cached_value(value) if is_shown else "–"
            self.sheet.write_formula(
                row, 1 + 2 * position, f'IF({condition},{formula},"–")', style, cached_value
            )
        if len(result.nodes) > 1:
            self.sheet.write_string(row, 2, "to", self._add_style(align="center"))


def _build_number_format(number_format: NumberFormat, typical_value: float) -> str:
    if number_format.kind == "level":
        return "General"
    if number_format.kind == "probability":
        return "[<0.01]0.000%;0.0%"
    decimal_count = max(-number_format.max_exponent, 0)
    while 0 < abs(typical_value) * 10**decimal_count < 100 and decimal_count < 12:
        decimal_count += 1
    if number_format.kind == "currency" and decimal_count == 1:
        decimal_count = 2
    # Excel rejects a format of more than 255 characters.
    prefix, suffix = (
        "".join(f"\\{character}" for character in affix)
        if len(affix) <= 40 and affix.isprintable()
        else ""
        for affix in (number_format.prefix, number_format.suffix)
    )
    whole_part = "0" if number_format.kind == "year" else "#,##0"
    return f"{prefix}{whole_part}{'.' * bool(decimal_count)}{'0' * decimal_count}{suffix}"
