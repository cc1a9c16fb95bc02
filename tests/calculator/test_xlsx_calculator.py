"""The calculator's sheets: their cached values, and their formulas in LibreOffice."""

import io
import subprocess
from datetime import datetime

import openpyxl
import pytest

from calculator.calculator_support import CASES, MODELS, approximate_outputs, predict_cases
from plainfit.core.expression_graph import OPERATIONS
from plainfit.renderers.xlsx import build_workbook
from plainfit.renderers.xlsx_formulas import FORMULAS
from renderers.office_support import find_program

FIRST_INPUT_ROW = 4
# Each is (model, changes to the first case, message).
INVALID_CASES = [
    ("linear", {"size": None}, "Floor area: enter a number."),
    ("linear", {"size": -1}, "Floor area: enter a number above zero."),
    ("segmented", {"region": "NORTH"}, "Region: choose from the list."),
    ("smeared", {"size": 1e9}, "No prediction: these values are too far outside the data."),
]


@pytest.fixture(scope="module")
def calculators(outputs):
    return {each.model: each for each in outputs.render_context.build_calculators(False)}


def read_results(sheet, calculator):
    """Return the results by name, and the message."""
    first_row = FIRST_INPUT_ROW + len(calculator.inputs) + 1
    values = {
        name: sheet.cell(row, column).value
        for row, result in enumerate(calculator.results, first_row)
        for name, column in zip(result.names, (2, 4), strict=False)
    }
    return values, sheet.cell(first_row + len(calculator.results), 1).value or ""


def test_every_operation_has_a_formula():
    assert {*FORMULAS, "vector"} == set(OPERATIONS)


def test_cached_values_match_predict(outputs, calculators):
    content = build_workbook(outputs.results, [], list(calculators.values()))
    workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    for sheet, name in zip(workbook, MODELS, strict=True):
        fields = list(enumerate(calculators[name].inputs, FIRST_INPUT_ROW))
        case = CASES[:1].assign(**{field.name: sheet.cell(row, 2).value for row, field in fields})
        actual, message = read_results(sheet, calculators[name])
        assert actual == approximate_outputs(predict_cases(outputs, name, case)[0]) and not message
        lists = {str(rule.sqref): rule.formula1 for rule in sheet.data_validations.dataValidation}
        assert {
            cell: tuple(c.value for (c,) in sheet[source]) for cell, source in lists.items()
        } == {f"B{row}": field.choices for row, field in fields if field.choices}


def test_recalculated_sheets_match_predict(outputs, calculators, tmp_path):
    soffice = find_program("localc")
    cases = [
        {**case, "day": datetime.fromisoformat(case["day"])} for case in CASES.to_dict("records")
    ]
    entries = [(name, cases[1]) for name in MODELS]
    entries += [(name, cases[0] | changes) for name, changes, _ in INVALID_CASES]
    content = build_workbook(outputs.results, [], [calculators[name] for name, _ in entries])
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    for sheet, (name, case) in zip(workbook, entries, strict=True):
        for row, field in enumerate(calculators[name].inputs, FIRST_INPUT_ROW):
            sheet.cell(row, 2).value = case[field.name]
    workbook.save(tmp_path / "changed.xlsx")  # without cached values
    command = [soffice, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", tmp_path / "out", tmp_path / "changed.xlsx"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    sheets = openpyxl.load_workbook(tmp_path / "out/changed.xlsx", data_only=True).worksheets
    for sheet, name in zip(sheets, MODELS, strict=False):
        actual, message = read_results(sheet, calculators[name])
        assert actual == approximate_outputs(predict_cases(outputs, name)[1]), name
        assert ("so low a value" in message) == (name != "dated")
    for sheet, (name, _, expected) in zip(sheets[len(MODELS) :], INVALID_CASES, strict=True):
        actual, message = read_results(sheet, calculators[name])
        assert set(actual.values()) == {"–"} and message == expected
