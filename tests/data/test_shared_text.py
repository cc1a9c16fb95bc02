"""Problems and notes are shared, so they contain no cell value and no absolute path."""

import sqlite3
from contextlib import closing

import pytest

from plainfit.core.problems import RunError

SECRET = "Ann Roe"


@pytest.mark.parametrize(
    ("cells", "secret"),
    [
        (["1", SECRET, "2"], SECRET),
        (["2024-01-31", SECRET, "2024-02-01"], SECRET),
        (["2024-01-31", "1961-02-30", "2024-02-01"], "1961"),
        (["5 kg", "3 Roe", "6 kg"], "Roe"),
        (["1.234", "987"], "234"),
        (["03/04/1961"], "1961"),
        (["1", "7e99"], "99"),
    ],
)
def test_problem_quotes_cell_only_in_detail(read_column, cells, secret):
    problem = read_column(*cells).table.column_problems["x"]
    assert secret in problem.detail
    assert secret not in problem.format_shared()
    assert "line" in problem.cause


def test_failing_expression_quotes_cell_only_in_detail(read_column):
    problem = read_column(SECRET, "b", derive={"n": "x::INTEGER"}).table.column_problems["n"]
    assert SECRET in problem.detail
    assert SECRET not in problem.format_shared()


def test_paths_and_driver_messages_are_only_in_the_detail(read_table, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute(f"CREATE TABLE t AS SELECT '{SECRET}' AS name")
    query = "SELECT json_extract('{}', name) FROM t"
    for source, secret in [
        ({"content": f"{SECRET},52000\nBo,41000\n", "requested_columns": ["pay"]}, SECRET),
        ({"content": tmp_path}, str(tmp_path)),
        ({"content": tmp_path / "none.csv"}, str(tmp_path)),
        ({"url": f"sqlite:///{tmp_path}/none.db", "query": query}, str(tmp_path)),
        ({"url": f"sqlite:///{tmp_path}/shop.db", "query": query}, SECRET),
    ]:
        with pytest.raises(RunError) as exception_info:
            read_table(**source)
        assert secret in str(exception_info.value)
        assert secret not in exception_info.value.problems[0].format_shared()


def test_notes_quote_only_common_levels(read_table):
    rows = f"{SECRET},1,\n{SECRET.upper()},2,\nTotal (Roe),3,4 Roe\nnorth,4,\n" + "North,5,\n" * 20
    notes = read_table(f"For {SECRET}\n\nwho,n,size\n{rows}\nSource: {SECRET}\n").notes
    assert "read 2 values under the level's usual spelling: 'north' as 'North'." in notes
    assert "roe" not in notes.lower()
