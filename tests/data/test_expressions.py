"""`filter` and `derive`."""

import duckdb
import pytest

from plainfit.config.schema import Dataset
from plainfit.data.expressions.parsing import check_expressions, connect_duckdb, depends_on_clock

SALES = """Unit Price,units,region,day,paid,mess
$2.50,4,North,31/01/2024,yes,1
$10,0,south,01/02/2024,no,2
,3,North,15/03/2024,yes,x
$4,5,,16/03/2024,no,4
"""


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ('"unit price" * units', [10, 0, None, 20]),
        ("`Unit Price` -- as in formulas", [2.5, 10, None, 4]),
        ("units / 2", [2, 0, 1.5, 2.5]),
        ("units > 3", ["true", "false", "false", "true"]),
        ("CASE WHEN units > 3 THEN 'many' ELSE 'few' END", ["many", "few", "few", "many"]),
        ("coalesce(region, 'NA')", ["North", "south", "North", "NA"]),
        ("if(paid = 'yes', 1, ifnull(nullif(units, 0), -1))", [1, -1, 1, 5]),
        ("month(day)", [1, 2, 3, 3]),
        ("day - DATE '2024-01-31'", [0, 1, 44, 45]),
        ("day + INTERVAL 1 DAY", ["2024-02-01", "2024-02-02", "2024-03-16", "2024-03-17"]),
        ("make_date(2020 + units, 1, 1)", ["2024-01-01", "2020-01-01", "2023-01-01", "2025-01-01"]),
        ("day::TIMESTAMP - TIMESTAMP '2024-01-30 12:00'", [0.5, 1.5, 44.5, 45.5]),
        ("12 / units", [3, None, 4, 2.4]),
        ("ln(units - 3) * 0", [0, None, None, 0]),
        ("0.1", [0.1] * 4),
    ],
)
def test_derive_computes_expected_values(read_table, sql, expected):
    result = read_table(SALES, ["new"], derive={"new": sql})
    assert result.values == {"new": expected}


def test_derive_precedes_filter_and_can_use_derived_columns(read_table):
    derive = {"units": "units + 1", "twice": "2 * UNITS", "unused": "mess + 1"}
    result = read_table(SALES, ["Twice", "units"], derive=derive, filter="twice > 2", time="day")
    assert result["Twice"] == [10, 8, 12]
    assert list(result.table.columns) == ["Twice", "units", "day"]
    assert result.table.header[-2:] == ("twice", "unused")
    assert list(result.rows.rows) == [1, 3, 4]
    assert (result.table.rows_read, result.table.rows_filtered) == (4, 1)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("day >= '2024-02-01' AND day < current_date", [2, 3, 4]),
        ("day > now() - INTERVAL 500 YEAR AND units BETWEEN 3 AND 4", [1, 3]),
        ("region IN ('South')", [2]),
        ("region LIKE 'N%'", [1, 3]),
        ("paid", [1, 3]),
        ("region IS NULL", [4]),
    ],
)
def test_filter_selects_expected_rows(read_table, sql, rows):
    assert list(read_table(SALES, ["units"], filter=sql).rows.rows) == rows


def test_undefined_results_are_counted(read_table):
    result = read_table(SALES, ["new"], derive={"new": "1 / units"}, filter="region <> 'x'")
    assert "1 infinite" in result.notes
    assert "The filter left out 1 row for lack of a value" in result.notes


def test_failing_derive_does_not_affect_other_columns(read_table):
    derive = {"a": "mess + 1", "b": "unitz", "c": "region + 1", "d": "a + 1", "e": "units"}
    result = read_table(SALES, list(derive), derive=derive)
    assert "among numbers. The cell holds 'x'" in result.get_problem("a")
    assert "did you mean 'units'?" in result.get_problem("b")
    assert "the expression fails" in result.get_problem("c")
    assert result.get_problem("d") == result.get_problem("a")
    assert result["e"] == [4, 0, 3, 5]


def test_failing_filter_rejects_dataset(read_error):
    assert "among numbers. The cell holds 'x'" in read_error(SALES, ["units"], filter="mess > 1")
    assert "'single quotes'" in read_error(SALES, filter='region = "North"')
    assert "none of the 4 rows" in read_error(SALES, filter="units > 9")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("x > avg(x)", "avg() is an aggregate"),
        ("geomean(x)", "geomean() is an aggregate"),
        ("lag(x) OVER ()", "a window function"),
        ("x IN (SELECT 1)", "a subquery"),
        ("random() < 0.5", "random() would give another result"),
        ("log(x)", "write ln() or log10()"),
        ("unnest([1, 2])", "unnest() is not allowed"),
        ("sqrtt(x)", "did you mean 'sqrt'?"),
        ("read_text('notes.txt')", "there is no function read_text()"),
        ("yrs.service > 1", '"yrs.service"'),
        ("x >", "not valid SQL"),
        ("1) FROM 'other.csv' WHERE (1", "more than one expression"),
        ("1); SELECT (1", "more than one expression"),
        ("1), (2", "more than one expression"),
        ("x+" * 6000 + "1", "over 10,000 characters"),
    ],
    ids=lambda text: text[:24],
)
def test_invalid_expression_is_rejected_without_data(sql, message):
    [problem] = check_expressions("sales", Dataset(derive={"new": sql}))
    assert message in str(problem)
    assert problem.key == ("datasets", "sales", "derive", "new")


def test_duckdb_connection_has_no_file_access(tmp_path):
    (tmp_path / "other.csv").write_text("a\n1\n")
    for sql in [
        f"FROM '{tmp_path}/other.csv'",
        f"COPY (SELECT 1) TO '{tmp_path}/new.csv'",
        "SET enable_external_access = true",
    ]:
        with pytest.raises(duckdb.Error, match=r"disabled|locked"):
            connect_duckdb().execute(sql)


def test_clock_dependence_is_detected():
    assert depends_on_clock(Dataset(filter="day > CURRENT_DATE - 30"))
    assert depends_on_clock(Dataset(derive={"old": "date_diff('day', born, now())"}))
    assert not depends_on_clock(Dataset(filter="note = 'now()' AND age > 3"))
    assert not depends_on_clock(Dataset())
