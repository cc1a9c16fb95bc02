"""Workbook layouts: titles, totals, merged cells, formulas and multiple sheets."""

import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter
from openpyxl import Workbook

TABLE = [["region", "price", "units"], ["N", 1.234, 3], ["N", 80.25, 14], ["S", 7, 6], ["S", 2, 1]]
EXPECTED = {"region": ["N", "N", "S", "S"], "price": [1.234, 80.25, 7, 2], "units": [3, 14, 6, 1]}


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(modify_sheet=None, name="book.xlsx", **sheets):
        workbook = Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if modify_sheet:
            modify_sheet(workbook.worksheets[0])
        workbook.save(tmp_path / name)
        return tmp_path / name

    return write_workbook


def test_titles_totals_and_notes_are_skipped(read_table, write_workbook):
    rows = [[], ["Sales report"], ["Made", date(2024, 1, 31)], [], *TABLE[:3], [], *TABLE[3:]]
    rows += [["Total", "=SUM(C6:C10)", 24], [], ["Source: shops"]]
    result = read_table(write_workbook(Sales=[[None, *row] for row in rows]))
    assert result.values == EXPECTED
    assert "Skipped 2 rows above the column names, on row 5" in result.notes
    assert "1 totals row (row 11)" in result.notes


def test_total_in_numeric_column_is_skipped(read_table, write_workbook):
    assert read_table(write_workbook(S=[["id", "n"], [1, 5], [2, 6], ["Total", 11]]))["id"] == [
        1,
        2,
    ]


def test_text_among_typed_numbers_does_not_change_them(read_table, write_workbook):
    result = read_table(write_workbook(S=[*TABLE, ["S", "1.200,5", "#N/A"], ["S", "#DIV/0!", "4"]]))
    assert result["price"] == [*EXPECTED["price"], 1200.5, None]
    assert result["units"] == [*EXPECTED["units"], None, 4]
    assert "1 written '#DIV/0!'" in result.notes


def test_type_mismatch_reports_sheet_row(read_table, write_workbook):
    result = read_table(write_workbook(S=[["Title"], [], *TABLE, ["S", "soon", 1]]))
    assert "book.xlsx: in row 8, the column 'price' has a stray value" in result.get_problem(
        "price"
    )


def test_mixed_cell_types_are_converted(read_table, write_workbook):
    rows = [
        ["day", "paid", "size", 2024],
        [datetime(2024, 1, 31, 8, 30), True, "S", 1],
        ["13/02/2024", False, 10, 2],
        [date(2024, 3, 1), True, "M", 3],
    ]
    assert read_table(write_workbook(S=rows)).values == {
        "day": ["2024-01-31 08:30:00", "2024-02-13", "2024-03-01"],
        "paid": ["true", "false", "true"],
        "size": ["S", "10", "M"],
        "2024": [1, 2, 3],
    }


def test_possibly_swapped_dates_are_rejected(read_table, write_workbook):
    days = [date(2024, 2, 1), date(2024, 5, 1), date(2024, 9, 1), "13/01/2024", "20/01/2024"]
    result = read_table(write_workbook(S=[["day", "n"], *([day, 1] for day in days)]))
    assert "day and month swapped" in result.get_problem("day")


def test_vertically_merged_label_fills_each_row(read_table, write_workbook):
    result = read_table(write_workbook(lambda sheet: sheet.merge_cells("A2:A3"), S=TABLE))
    assert result.values == EXPECTED
    assert "1 merged cell" in result.notes


def test_vertically_merged_number_fills_each_row(read_table, write_workbook):
    rows = [["year", "price"], [2023, 1.5], [None, 2.5], [2024, 3.5], [None, 4.5]]
    result = read_table(
        write_workbook(lambda sheet: [*map(sheet.merge_cells, ["A2:A3", "A4:A5"])], S=rows)
    )
    assert result["year"] == [2023, 2023, 2024, 2024]
    assert "2 merged cells" in result.notes


def test_two_row_header_is_combined(read_table, write_workbook):
    rows = [["region", "Sales", None], [None, "price", "units"], *TABLE[1:]]
    assert read_table(write_workbook(S=rows)).values == EXPECTED


def test_sheet_is_selected_by_size_or_config(read_table, read_error, write_workbook):
    path = write_workbook(Notes=[["Read me"], ["Made by Ann"]], Data=TABLE, Empty=[])
    assert read_table(path).values == read_table(path, list(EXPECTED)).values == EXPECTED
    assert "Read the sheet 'Data', one of 3" in read_table(path).notes
    path = write_workbook(Jan=TABLE, Feb=TABLE[:3])
    assert "any of the sheets 'Jan', 'Feb'" in read_error(path, ["price"])
    assert read_table(path, sheet="feb")["units"] == [3, 14]
    assert "did you mean 'Feb'?" in read_error(path, sheet="Febr")
    assert "the sheet is empty" in read_error(write_workbook(Empty=[]))


def test_file_content_determines_format(read_table, write_workbook, tmp_path):
    assert read_table(write_workbook(name="export.csv", S=TABLE)).values == EXPECTED
    (tmp_path / "export.xls").write_text("a\tb\n1\t2\n")
    assert read_table(tmp_path / "export.xls").values == {"a": [1], "b": [2]}


def test_opendocument_is_read(read_table, tmp_path):
    cells = ['"string"><text:p>price</text:p>', '"float" office:value="1.5">']
    rows = "".join(
        f"<table:table-row><table:table-cell office:value-type={cell}</table:table-cell>"
        "</table:table-row>"
        for cell in cells
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert read_table(tmp_path / "book.ods").values == {"price": [1.5]}


def test_oversized_sheet_is_rejected_before_loading(read_error, write_workbook):
    path = write_workbook(lambda sheet: sheet.cell(1_048_576, 16_384, "x"), S=TABLE)
    assert "limit of 20,000,000 cells" in read_error(path)


@pytest.mark.parametrize("text_cell", ["40,969", "40.969"])
def test_large_typed_integers_determine_separator(read_table, write_workbook, text_cell):
    rows = [["van", "miles"], *([f"v{i}", 30_000 + i * i] for i in range(12)), ["w", text_cell]]
    assert read_table(write_workbook(S=rows))["miles"][-1] == 40_969


def test_small_typed_integers_leave_separator_ambiguous(read_table, write_workbook):
    rows = [["van", "tonnes"], *([f"v{i}", 30 + i] for i in range(12)), ["w", "40,969"]]
    assert "thousands or for decimals" in read_table(write_workbook(S=rows)).get_problem("tonnes")


def test_hidden_rows_are_read_and_counted(read_table, write_workbook):
    def hide_rows(sheet):
        sheet.row_dimensions[1].hidden = sheet.row_dimensions[4].hidden = True

    result = read_table(write_workbook(hide_rows, S=[["Title"], *TABLE]))
    assert result.values == EXPECTED
    assert "Read 1 row that the sheet hides" in result.notes


def test_formulas_with_no_result_fail_their_column(read_table, read_error, write_workbook):
    rows = [["n", "double"], [1, "=2*A2"], [2, "=2*A3"], ["=SUM(A2:A3)"]]
    result = read_table(write_workbook(Notes=[["Read me"]], S=rows), ["n", "double"])
    assert "in cell B2, the column 'double' has a formula" in result.get_problem("double")
    assert result["n"] == [1, 2]
    assert "in cell A2" in read_error(write_workbook(S=[["n"], ["=1"], ["=2"]]))


def test_placeholder_zero_is_distinguished_from_saved_result(read_table, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "script.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(1, 1, ["n", "saved", "unsaved"])
        for n in range(3):
            sheet.write(n + 2, 1, n)
            sheet.write_formula(n + 2, 2, f"=2*B{n + 3}", None, 2 * n)
            sheet.write_formula(n + 2, 3, f"=3*B{n + 3}")
    result = read_table(tmp_path / "script.xlsx")
    assert result["saved"] == [0, 2, 4]
    assert "in cell D3" in result.get_problem("unsaved")


def test_multi_cell_footnotes_are_skipped(read_table, write_workbook):
    notes = [["Checked"], [None, "see also"], [None, "the notes", "overleaf"], [None, None, "end"]]
    result = read_table(write_workbook(S=[*TABLE, *TABLE[1:], *notes]))
    assert result["units"] == EXPECTED["units"] * 2
    assert "Skipped 4 footnotes" in result.notes


def test_archive_with_inconsistent_timestamps_is_read(read_table, write_workbook):
    path = write_workbook(S=TABLE)
    content = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            content[member.header_offset + 10] ^= 1  # the local header's time
    path.write_bytes(content)
    assert read_table(path).values == EXPECTED


def test_opendocument_without_mimetype_keeps_merged_and_hidden_rows(read_table, tmp_path):
    def build_cell(value, attributes=""):
        return (
            f'<table:table-cell office:value-type="string" {attributes}>'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    rows = [
        ("", build_cell("year") + build_cell("n")),
        ("", build_cell(2024, 'table:number-rows-spanned="2"') + build_cell(1)),
        ('table:visibility="filter"', "<table:covered-table-cell/>" + build_cell(2)),
    ]
    body = "".join(f"<table:table-row {a}>{cells}</table:table-row>" for a, cells in rows)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    result = read_table(tmp_path / "book.ods")
    assert result.values == {"year": [2024, 2024], "n": [1, 2]}
    assert "Read 1 row that the sheet hides" in result.notes
