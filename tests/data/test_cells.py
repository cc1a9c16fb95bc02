"""Conversion of a column's cells to numbers, dates or levels."""

import pytest


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "+2.5", "-3e2", ".5", "6."], [1, 2.5, -300, 0.5, 6]),
        ([" 1 ", "2\xa0", "'3"], [1, 2, 3]),
        (["1,234.5", "1,000", "12"], [1234.5, 1000, 12]),
        (["1,234", "12,500", "900"], [1234, 12500, 900]),
        (["1.234,5", "1.000", "0,25"], [1234.5, 1000, 0.25]),
        (["1,5", "1,234", "2,5E-03"], [1.5, 1.234, 0.0025]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1 234,5", "2\u202f000"], [1234.5, 2000]),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["$1,200", "-$3.50", "$-4", "($5.25)", "$ (6)", "7"], [1200, -3.5, -4, -5.25, -6, 7]),
        (["12,50 €", "1.200,00 €"], [12.5, 1200]),
        (["Rs.500", "Rs. 20"], [500, 20]),
        (["12%", "7.5 %", "-1%"], [12, 7.5, -1]),
        (["−3", "4-", "–5.5"], [-3, -4, -5.5]),
        (["3 kg", "4.5kg"], [3, 4.5]),
        (["１２．５", "3"], [12.5, 3]),
        (["1", "NA", "n/a", "", " ", "-", ".", "#DIV/0!", "2"], [1, *[None] * 7, 2]),
        (["1", "inf", "-Infinity", "1e999", "NaN"], [1, None, None, None, None]),
        (["9007199254740991", "1e30"], [9007199254740991, 1e30]),
        (["01.5", "10"], [1.5, 10]),
    ],
)
def test_formatted_numbers_are_parsed(read_column, cells, expected):
    assert read_column(*cells)["x"] == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "abc", "4"], "data.csv:4: in line 4, the column 'x' has a stray value"),
        (["1", "<5", "3"], "'<5'"),
        (["900", "5k", "300"], "'5k'"),
        (["12¹", "13", "14"], "'12¹'"),
        (["12,-", "13", "14"], "'12,-'"),
        (["1", "2024-01-31", "3"], "among numbers. The cell holds '2024-01-31'"),
        (["1.5", "2.5", "3,5"], "with a decimal point. The cell holds '3,5'"),
        (["1.234", "2.345", "3.456", "1,5"], "set `decimal"),
        (["$1", "€2", "$3"], "unit differs from that of others. The cell holds '€2'"),
        (["5%", "0.05", "6%"], "unit differs"),
        (["5 kg", "300 g", "6 kg"], "'300 g'"),
        ([*map(str, range(30)), *["refused"] * 40], "among numbers (one of 40"),
        (["01/02/2024", "03/04/2024"], "`dates: day_first`"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "is no date if read day first"),
        (["2024-01-31", "2024-02-30", "2024-03-01"], "is no date. The cell holds '2024-02-30'"),
        (["2024-01-31", "soon", "2024-03-01"], "among dates. The cell holds 'soon'"),
    ],
)
def test_mixed_type_column_does_not_affect_others(read_column, cells, message):
    result = read_column(*cells)
    assert message in result.get_problem("x")
    assert result["id"] == list(range(len(cells)))


@pytest.mark.parametrize(
    ("sep", "cell"), [(",", "1.234"), (";", "1.234"), (";", "1,234"), ("\t", "1,234")]
)
def test_ambiguous_separator_requires_decimal_key(read_column, sep, cell):
    assert "thousands or for decimals" in read_column(cell, "987", sep=sep).get_problem("x")
    for mark in ".,":
        expected = 1.234 if mark in cell else 1234
        assert read_column(cell, "987", sep=sep, decimal=mark)["x"] == [expected, 987]


def test_unused_column_can_determine_decimal_separator(read_table):
    assert read_table("a;b\n1.234;0,5\n2.500;1,5\n", ["a"])["a"] == [1234, 2500]
    assert "thousands or for decimals" in read_table("a;b\n1,234;0,5\n987;1,5\n").get_problem("a")
    assert read_table("a;b\n1.234;0.5\n2.500;1.5\n", ["a"])["a"] == [1.234, 2.5]


def test_missing_values_and_conversions_are_counted(read_column):
    notes = read_column("$1,200", "NA", "NA", "-999", "$3", missing=["-999"]).notes
    assert "read 3 values as missing: 2 written 'NA', 1 listed under `missing`." in notes
    assert "read 2 numbers without the '$'" in notes
    assert "read 1 number with thousands marks" in notes
    assert "1 written 'inf'" in read_column("1", "inf").notes


def test_missing_key_matches_text_in_any_case_and_numbers_by_value(read_column):
    result = read_column("1", "Refused", "-99.0", "2", missing=["refused", "-99"])
    assert result["x"] == [1, None, None, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "90210"],
        ["9007199254740993", "9007199254740992"],
        ["A1", "B2", "3"],
        ["1st", "2nd", "3rd"],
        ["18-24", "25-34"],
        ["0", "1", "3+", "1", "0"] * 3,
        ["50-", "55-"] * 2,
        ["2011-12", "2012-13"],
        ["1.2.10", "1.3.11"],
        ["10 mg", "20 mg", "placebo", "10 mg", "20 mg"],
        ["NA", "EU"],
        ["None", "Some"],
        ["T", "F", "N"],
        ["Yes", "No"],
        ["<b>{{x}}</b>", "'); DROP TABLE t; --"],
    ],
)
def test_text_is_preserved(read_column, cells):
    assert read_column(*cells)["x"] == cells


def test_type_key_overrides_inference(read_column):
    assert read_column("007", "10", variable_config={"type": "numeric"})["x"] == [7, 10]
    assert read_column("1", "2", variable_config={"type": "categorical"})["x"] == [1, 2]
    assert read_column("1.10", "2", "3+", variable_config={"type": "categorical"})["x"] == [
        "1.10",
        "2",
        "3+",
    ]
    assert "among numbers" in read_column(
        "a", "b", variable_config={"type": "numeric"}
    ).get_problem("x")


def test_level_variants_are_merged(read_column):
    result = read_column("North", "north ", "North", "NORTH.", "Cafe\u0301", "Café")
    assert result["x"] == ["North"] * 4 + ["Café"] * 2
    assert "read 3 values under the level's usual spelling" in result.notes
    assert read_column("a", "a", "A", "b", variable_config={"reference": "A"})["x"] == [
        "A",
        "A",
        "A",
        "b",
    ]
    assert read_column("a", "A", variable_config={"levels": {"a": "small", "A": "big"}})["x"] == [
        "a",
        "A",
    ]


def test_yes_no_synonyms_are_merged(read_column):
    assert read_column("Y", "Yes", "TRUE", "n", "No", "Y")["x"] == ["Yes"] * 3 + ["No", "No", "Yes"]
    assert read_column("1", "0", "1", "yes", "no")["x"] == ["yes", "no", "yes", "yes", "no"]
    assert "among numbers. The cell holds 'no'" in read_column("1", "2", "no").get_problem("x")


def test_na_in_text_column_depends_on_context(read_table, read_column):
    assert "kept 'NA' as a level (1 value)" in read_column("NA", "EU").notes
    assert read_column("N/A", "NULL", "NaN", "EU")["x"] == [None, None, None, "EU"]
    assert read_column("yes", "NA", "no")["x"] == ["yes", None, "no"]
    assert read_column("NA", "EU", variable_config={"levels": {"EU": "Europe"}})["x"] == [
        None,
        "EU",
    ]
    content = "x,n\nNA,1\nEU,NA\nEU,2\n"
    assert read_table(content, ["x"])["x"] == [None, "EU", "EU"]
    assert read_table(content, missing=["?"]).values == {"x": ["NA", "EU", "EU"], "n": [1, None, 2]}


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31.01.24"),
        *("1/31/24", "31-01-2024", "31 Jan 2024", "31-Jan-24", "31JAN2024", "January 31st, 2024"),
        *("Wed, 31 Jan 2024", "31. Januar 2024", "2024年1月31日", "2024-01-31T00:00:00.000Z"),
        *("1/31/2024 12:00 AM", "2024-01-31T00:00:00+02:00", "2024-01-31 00:00-0500"),
    ],
)
def test_formatted_dates_are_parsed(read_column, cell):
    assert read_column(cell, "NA")["x"] == ["2024-01-31", None]


def test_times_and_months_are_parsed(read_column):
    assert read_column("31/01/2024 2:05:09 pm")["x"] == ["2024-01-31 14:05:09"]
    assert read_column("2024-03", "Feb 2024")["x"] == ["2024-03-01", "2024-02-01"]


def test_date_order_is_inferred_or_configured(read_table, read_column):
    assert read_column("01/02/2024", "13/02/2024")["x"] == ["2024-02-01", "2024-02-13"]
    assert read_column("01/02/2024", dates="month_first")["x"] == ["2024-01-02"]
    assert read_column("01.02.2024")["x"] == ["2024-02-01"]
    assert read_table("a,b\n01/02/2024,01/13/2024\n", ["a"])["a"] == ["2024-01-02"]
