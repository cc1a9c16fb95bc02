"""Multi-block sources: type inference uses every block, and size limits are enforced."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from plainfit.core import table
from plainfit.data import limits

ROW_COUNT = 30_000


def build_csv(repeated_cell, last_cell):
    return (
        "id;x\n"
        + "".join(f"{i};{repeated_cell}\n" for i in range(ROW_COUNT))
        + f"{ROW_COUNT};{last_cell}\n"
    )


@pytest.mark.parametrize(
    ("repeated_cell", "last_cell", "expected"),
    [
        ("2", "2.6", [2, 2.6]),
        ("2", "2,6", [2, 2.6]),
        ("1.234", "1.234,5", [1234, 1234.5]),
        ("2.5", "$1,000", [2.5, 1000]),
        ("1234", "01234", ["1234", "01234"]),
        ("12", "9007199254740993", ["12", "9007199254740993"]),
        ("north", "south", ["north", "south"]),
        ("", "south", [None, "south"]),
        ("NA", "7", [None, 7]),
        ("01/02/2024", "01/13/2024", ["2024-01-02", "2024-01-13"]),
    ],
)
def test_last_row_can_determine_type(read_table, small_blocks, repeated_cell, last_cell, expected):
    values = read_table(build_csv(repeated_cell, last_cell))["x"]
    assert values == [expected[0]] * ROW_COUNT + expected[1:]


def test_numbers_keep_original_text_in_text_column(read_table, small_blocks):
    result = read_table(build_csv("1.10", "x"), variables={"x": {"type": "categorical"}})
    assert result.table.columns["x"].levels == ["1.10", "x"]


def test_problem_in_last_block_reports_line(read_table, read_error, small_blocks):
    assert (
        read_table(build_csv("2.5", "oops"))
        .get_problem("x")
        .startswith(f"data.csv:{ROW_COUNT + 2}:")
    )
    assert f"data.csv:{ROW_COUNT + 2}:" in read_error(build_csv("2", "3;4").replace("\n", "\r\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_non_ascii_in_last_block_determines_encoding(read_table, small_blocks, encoding):
    values = read_table(build_csv("a", "Genève").replace("\n", "\r\n").encode(encoding))
    assert values["x"] == ["a"] * ROW_COUNT + ["Genève"]
    assert "Skipped" not in values.notes


def test_quoted_line_breaks_can_span_blocks(read_table, small_blocks):
    assert read_table(build_csv('"a\n\n;\nb"', "c"))["x"] == ["a ; b"] * ROW_COUNT + ["c"]


def test_total_above_many_empty_rows_is_skipped(read_table, small_blocks):
    result = read_table("g,n\na,1\nb,2\nTotal,3\n" + ",\n" * 200_000)
    assert result["n"] == [1, 2]
    assert "Skipped 200,000 empty rows (line 5, " in result.notes


def test_spilled_blocks_keep_size_and_values(read_table, monkeypatch):
    monkeypatch.setattr(table, "MEMORY_BYTES", 2**20)
    result = read_table("n,g\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(300_000)))
    assert all(30_000 <= len(block) <= 131_072 for block in result.table.iter_blocks())
    assert np.array_equal(result.rows["n"], result.rows.rows - 1)
    assert np.array_equal(result.rows["g"], result.rows["n"] % 2)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_clean_file_does_not_import_pandas_duckdb_or_scipy(tmp_path, suffix):
    frame = pd.DataFrame({"x": [1.5, None], "g": ["a", None], "on": pd.to_datetime(["2024"] * 2)})
    path = tmp_path / f"clean.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    script = (
        "import sys; from plainfit.config.schema import Dataset; before = set(sys.modules);"
        "from plainfit.data.dataset_reader import read_dataset;"
        "read_dataset('d', Dataset(path=sys.argv[1]));"
        "print({'pandas', 'duckdb', 'scipy'} & (sys.modules.keys() - before))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "set()\n"


def test_size_limits_are_enforced(read_table, read_error, monkeypatch):
    wide = ",".join(f"c{i}" for i in range(limits.COLUMNS + 1))
    assert "the limit is 5,000" in read_error(f"{wide}\n{wide}\n")
    assert "a line is longer than" in read_error("a,b\n1," + "x" * 2 * limits.LINE_BYTES)
    long_cell = read_table("a,b\n1," + "x" * (limits.CELL_CHARACTERS + 1) + "\n")
    assert "longer than the limit of 32,767" in long_cell.get_problem("b")
    assert long_cell["a"] == [1]
    monkeypatch.setattr(limits, "LEVELS", 2)
    assert "over 2 different values" in read_table("a,b\n1,x\n2,y\n3,z\n").get_problem("b")
