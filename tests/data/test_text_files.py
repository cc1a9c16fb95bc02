"""Text files with different delimiters, encodings, line endings and non-data rows."""

import bz2
import gzip
import lzma

import pytest

HEADER = "region,price,units\n"
BODY = "Zürich,1200.5,3\nGenève,80.25,14\nBern,-7.75,6\nZürich,15,9\nBern,310.1,2\nGenève,44,11\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "region": ["Zürich", "Genève", "Bern", "Zürich", "Bern", "Genève"],
    "price": [1200.5, 80.25, -7.75, 15, 310.1, 44],
    "units": [3, 14, 6, 9, 2, 11],
}


def map_lines(transform, text=CLEAN):
    return "".join(transform(i, line) + "\n" for i, line in enumerate(text.splitlines()))


EQUIVALENT_FILES = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "  "),
    "space after the separator": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "all quoted": map_lines(lambda _, line: '"' + line.replace(",", '","') + '"'),
    "quoted after spaces": map_lines(lambda _, line: '"' + line.replace(",", '", "') + '"'),
    "trailing separator": map_lines(lambda _, line: line + ","),
    "trailing separator in the header": map_lines(lambda i, line: line + "," * (not i)),
    "trailing separator in the rows": map_lines(lambda i, line: line + "," * bool(i)),
    "spaces in the header": " region , price ,units \n" + BODY,
    "blank lines first": "\n\n" + CLEAN,
}
FILES_WITH_NOTES = {
    "cp1252": (CLEAN.encode("cp1252"), "as Windows-1252"),
    "title": ("Sales, 2024\n\n" + CLEAN, "Skipped 1 line above"),
    "padded title": ("Sales,,\n,,\n" + CLEAN, "Skipped 1 line above"),
    "export details": ("Report:,Sales\nDate:,2024-01-31\n" + CLEAN, "Skipped 2 lines above"),
    "wide export details": ("By,Ann,2024-01-31\n\n" + CLEAN, "Skipped 1 line above"),
    "comments": ("# a, b, c, d\n# e\n" + CLEAN, "Skipped 2 lines above"),
    "declared separator": ("sep=;\n" + CLEAN.replace(",", ";"), ""),
    "group headings": ("Where,Sales,\n" + CLEAN, "Skipped 1 line above"),
    "units": (HEADER + ",CHF,boxes\n" + BODY, "1 line of units"),
    "units of dashes": (HEADER + "-,-,-\n" + BODY, "1 line of units"),
    "ruler": (HEADER + "------,-----,-----\n" + BODY, "1 line of units"),
    "scattered footnotes": (CLEAN + "Checked,,\n,see also,\n,the notes,end\n", "3 footnotes"),
    "empty rows": (CLEAN.replace("Bern", ",,\n \n\nBern", 1), "3 empty rows (line 4, line 5"),
    "total": (CLEAN + "Total,1642.1,45\n", "1 totals row (line 8)"),
    "stale total": (CLEAN + "TOTAL:,1,2\n", "1 totals row"),
    "total with no label": (CLEAN + ",1642.1,45\n", "1 totals row (line 8"),
    "total in Polish": (CLEAN + "Razem,1642.1,45\n", "1 totals row"),
    "summaries": (CLEAN + "Sum,1642.1,45\nAverage,273.7,7.5\nMax,1200.5,14\n", "3 totals rows"),
    "averages": (CLEAN + "\nMean,273.7,7.5\nSD,467.9,4.7\n", "2 totals rows"),
    "total on top": (HEADER + "Total,1642.1,45\n" + BODY, "1 totals row (line 2)"),
    "wider export details": ("From,2024-01-01,to,2024-02-01\n\n" + CLEAN, "1 line above"),
    "subtotal": (CLEAN.replace("Bern", "Genève Total,1,2\nBern", 1), "1 totals row (line 4)"),
    "footnotes": (CLEAN + "\nSource: shops, all\n* draft\n", "2 footnotes"),
    "footnote with commas": (CLEAN + "\nNote: a, b, c, d, e\n", "1 footnote"),
    "row count": (CLEAN + "(6 rows)\n", "1 footnote"),
    "repeated header": (CLEAN.replace("Bern", HEADER + "Bern", 1), "1 repeated header"),
    "index": (map_lines(lambda i, line: f"{i or ''},{line}"), "1 column with no name"),
    "row names from R": (
        map_lines(lambda i, line: f'"{i}",{line}' if i else '"region","price","units"'),
        "1 column with no name",
    ),
    "German": (
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        "4 numbers with a decimal comma",
    ),
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_equivalent_file_gives_same_values_without_notes(read_table, content):
    result = read_table(content)
    assert result.values == EXPECTED
    assert result.notes == ""


@pytest.mark.parametrize(("content", "note"), FILES_WITH_NOTES.values(), ids=FILES_WITH_NOTES)
def test_non_data_rows_are_skipped_and_counted(read_table, content, note):
    result = read_table(content)
    assert result.values == EXPECTED
    assert list(result.rows.rows) == [1, 2, 3, 4, 5, 6]
    assert note in result.notes


@pytest.mark.parametrize("name", ["Total Recall", "Total Bern", "Max", "#1 shop", "Sumner"])
def test_last_row_with_total_like_label_is_kept(read_table, name):
    assert read_table(CLEAN + f"{name},5,1\n")["region"][-1] == name


def test_total_as_level_is_kept_with_note(read_table):
    result = read_table("loss,cost\nTotal,9\nPartial,2\nPartial,3\nTotal,8\n")
    assert result["loss"] == ["Total", "Partial", "Partial", "Total"]
    assert "Kept 2 rows marked 'Total'" in result.notes


def test_subtotals_are_detected_by_blank_labels(read_table):
    rows = "N,a,1\nN,b,2\n,Total,3\nS,a,4\nS,b,5\n,Total,9\nW,a,7\n"
    assert read_table("region,shop,sold\n" + rows)["sold"] == [1, 2, 4, 5, 7]


def test_last_row_with_missing_values_is_kept(read_table):
    assert read_table(CLEAN + "Bern,,\n")["region"][-2:] == ["Genève", "Bern"]


def test_first_row_with_missing_values_is_kept(read_table):
    assert read_table(HEADER + "Basel,NA,NA\n" + BODY)["price"][:2] == [None, 1200.5]


@pytest.mark.parametrize(
    "header", ["country,2019,2020", "#,price,units", "# sold,price,units", "a;b,price,units"]
)
def test_header_with_unusual_names_is_detected(read_table, header):
    assert read_table(header + "\n" + BODY).table.header == tuple(header.split(","))


def test_text_only_table_is_read(read_table):
    assert read_table("a,b\nx,y\n\nu,v\nx,v\nu,y\nx,y\n")["a"] == ["x", "u", "x", "u", "x"]


def test_quoted_cells_can_contain_delimiters_and_line_breaks(read_table):
    result = read_table('name,n\n"Smith, ""J""\nJr",1\n5" pipe,2\nB,x\nC,4\n')
    assert result["name"][:2] == ['Smith, "J" Jr', '5" pipe']
    assert result.get_problem("n").startswith("data.csv:5: in line 5")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("80.25", "80,25"), "data.csv:3: line 3 has 4 fields, and the header has 3"),
        (CLEAN.replace("80.25,", ""), "data.csv:3: line 3 has 2 fields"),
        (CLEAN + "Bern,1", "line 8 has 2 fields"),
        (CLEAN + "Ber", "line 8 has 1 field"),
        ("a,b\n1,2,5\n2,3,5\n3,4,5\n", "line 2 has 3 fields"),
        (CLEAN.replace(",14", ',"14'), "data.csv:3: a quotation mark on line 3 is never closed"),
        ("", "the file is empty"),
        (HEADER, "the table is empty"),
        (HEADER + ",,\n", "the table is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cut short"),
        ('[{"a": 1}]', "is JSON"),
        (b"PK\x03\x04 broken", "does not open as a workbook"),
        (b"PAR1 broken", "Parquet file is damaged"),
        (CLEAN.encode("utf-16-le").replace(b"\xfc", b"u").replace(b"\xe8", b"e"), "encoding"),
    ],
)
def test_malformed_file_is_rejected_with_cause(read_error, content, message):
    assert message in read_error(content)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("start", ["#", "`", "€", "é", "1", "N"])
def test_encoding_detection_is_independent_of_first_character(read_table, encoding, start):
    assert read_table(f"{start} x,y\n1,€–\n2,µ\n".encode(encoding))["y"] == ["€–", "µ"]


def test_isolated_carriage_return_does_not_end_row(read_table):
    result = read_table("note,n\n" + "a b,1\n" * 20 + "a\rb,2\n")
    assert (result["note"][-2:], result["n"][-2:]) == (["a b", "a b"], [1, 2])


def test_encoding_and_delimiter_keys_override_detection(read_table, read_error):
    content = "miasto~n\nŁódź~1\nŻory~2\n".encode("cp1250")
    assert read_table(content, encoding="cp1250", delimiter="~")["miasto"] == ["Łódź", "Żory"]
    assert "is not utf-8 text" in read_error(content, encoding="utf-8")


def test_missing_file_and_directory_are_rejected(read_error, tmp_path):
    assert "there is no file" in read_error(tmp_path / "none.csv")
    assert "is a folder" in read_error(tmp_path)


def test_only_requested_columns_are_typed(read_table):
    result = read_table(
        "Unit  Price ,mess,a,a\n1,2,3,4\n2,oops,3,4\n3,4,3,4\n", ["unit price", "a", "z"]
    )
    assert result.table.header == ("Unit Price", "mess", "a")
    assert list(result.table.columns) == ["unit price"]
    assert list(result.table.column_problems) == ["a"]
    assert "2 columns are called 'a'" in result.get_problem("a")
    assert "Matched 1 column name" in result.notes


def test_exact_name_takes_precedence_over_normalized_name(read_table):
    result = read_table("ab,AB\n1,2\n", ["AB", "Ab"])
    assert result["AB"] == [2]
    assert "2 columns" in result.get_problem("Ab")
