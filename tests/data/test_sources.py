"""Every file format gives the same table; format-specific types and metadata."""

import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from plainfit.config.schema import Dataset
from plainfit.data.source_files import list_source_files

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_returns_expected_table(read_table, tmp_path, sales_data, suffix):
    WRITERS[suffix](pd.DataFrame(sales_data.typed), tmp_path / f"sales.{suffix}")
    assert read_table(tmp_path / f"sales.{suffix}").values == sales_data.expected


def test_dataframe_is_read_without_mutation(read_table, sales_data):
    frame = pd.DataFrame(sales_data.typed)
    assert read_table(frame=frame).values == sales_data.expected
    assert read_table(frame=frame, missing=["3"])["units"][0] is None
    assert frame.equals(pd.DataFrame(sales_data.typed))


def test_dataframe_types_are_converted(read_table):
    frame = pd.DataFrame(
        {
            "flag": pd.array([True, None, False]),
            "count": pd.array([1, None, 3], "Int8"),
            "group": pd.Categorical(["b", None, "a"]),
            "mixed": [1.5, "2.5", pd.NA],
            "wide": [2**53 + 1, 1, 2],
            "endless": [np.inf, 1, 2],
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "band": pd.cut([1, 1, 3], [0, 2, 4]),
            "wait": pd.to_timedelta(["12h", None, "48h"]),
            2024: [1, 2, 3],
        },
        index=pd.Index([7, 8, 9], name="shop"),
    )
    result = read_table(frame=frame)
    assert result.values == {
        "shop": [7, 8, 9],
        "flag": ["true", None, "false"],
        "count": [1, None, 3],
        "group": ["b", None, "a"],
        "mixed": [1.5, 2.5, None],
        "wide": ["9007199254740993", "1", "2"],
        "endless": [None, 1, 2],
        "month": ["2024-01-01", "2024-02-01", "2024-03-01"],
        "band": ["(0, 2]", "(0, 2]", "(2, 4]"],
        "wait": [0.5, None, 2],
        "2024": [1, 2, 3],
    }
    assert "read 1 value as missing: 1 infinite" in result.notes


def test_parquet_types_are_converted(read_table, tmp_path):
    columns = {
        "money": [Decimal("0.10"), Decimal("1234.56")],
        "when": [datetime(2024, 1, 31, 12, tzinfo=UTC), None],
        "day": [date(1960, 2, 29), None],
        "wait": [timedelta(hours=6), None],
        "nothing": [None, None],
        "list": [[1], [2, 3]],
        "large": pa.array(["a", ""], pa.large_string()),
    }
    pq.write_table(pa.table(columns), tmp_path / "types.parquet")
    assert read_table(tmp_path / "types.parquet").values == {
        "money": [0.1, 1234.56],
        "when": ["2024-01-31 12:00:00", None],
        "day": ["1960-02-29", None],
        "wait": [0.25, None],
        "nothing": [None, None],
        "list": ["[1]", "[2, 3]"],
        "large": ["a", None],
    }
    assert read_table(tmp_path / "types.parquet", ["other"]).table.rows_read == 2


def test_spss_labels_and_missing_codes_are_read(read_table, tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 9, 1], "pay": [10, -1, 30, -5], "town": ["a", "x", "b", "a"]}),
        tmp_path / "survey.sav",
        column_labels={"pay": "Weekly pay"},
        variable_value_labels={"sex": {1: "man", 2: "woman"}},
        missing_ranges={"sex": [9], "pay": [{"lo": -9, "hi": -1}], "town": ["x"]},
    )
    result = read_table(tmp_path / "survey.sav")
    assert result.values == {
        "sex": [1, 2, None, 1],
        "pay": [10, None, 30, None],
        "town": ["a", None, "b", "a"],
    }
    assert result.table.columns["pay"].label == "Weekly pay"
    assert result.table.columns["sex"].level_labels == {"1": "man", "2": "woman"}
    assert "In 'pay', read 2 values as missing, as the file declares." in result.notes


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_stata_labels_times_and_missing_codes_are_read(read_table, tmp_path, encoding):
    frame = pd.DataFrame({"pay": [10.0, "a"], "sex": [1, 2], "at": datetime(2024, 1, 31, 8, 30)})
    pyreadstat.write_dta(
        frame,
        tmp_path / "survey.dta",
        variable_value_labels={"sex": {1: "man", 2: "woman"}},
        missing_user_values={"pay": ["a"]},
    )
    result = read_table(tmp_path / "survey.dta", encoding=encoding)
    assert result.values == {"pay": [10, None], "sex": [1, 2], "at": ["2024-01-31 08:30:00"] * 2}
    assert result.table.columns["sex"].level_labels == {"1": "man", "2": "woman"}


@pytest.mark.parametrize("suffix", ["sav", "dta", "sas7bdat", "xpt", "por"])
def test_corrupt_statistical_file_is_rejected(read_error, tmp_path, suffix):
    (tmp_path / f"survey.{suffix}").write_text("nonsense")
    assert "cannot be read" in read_error(tmp_path / f"survey.{suffix}")


def test_missing_driver_is_reported(read_error, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / "survey.sav").touch()
    assert 'pip install ".[stats]"' in read_error(tmp_path / "survey.sav")


def test_glob_files_are_concatenated_by_column_name(read_table, tmp_path):
    directory = tmp_path / "exports [2024]"
    directory.mkdir()
    (directory / "2.csv").write_text("Title\n\nB;A;c\nz;3;1\nTotal;3;1\n")
    (directory / "1.csv").write_text("a,b\n1,x\n2,y\n")
    (directory / "3.csv").write_text("a,b\n")
    (directory / "~$1.csv").write_text("lock")
    files = list_source_files(Dataset(path=directory / "*.csv"))
    assert [file.name for file in files] == ["1.csv", "2.csv", "3.csv"]
    result = read_table(directory / "*.csv", ["a", "b", "c"])
    assert (result["a"], result["b"]) == ([1, 2, 3], ["x", "y", "z"])
    assert "2.csv has the column 'c', and 1.csv does not" in result.get_problem("c")
    assert "Read 3 files" in result.notes
    assert "line 5 of 2.csv" in result.notes
    assert len(result.table.parts) == 1


def test_glob_files_can_differ_in_type(read_table, tmp_path):
    pq.write_table(pa.table({"a": [1.234], "b": [date(2024, 1, 1)]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"a": ["2,5"], "b": [5]}), tmp_path / "2.parquet")
    result = read_table(tmp_path / "*.parquet")
    assert result["a"] == [1.234, 2.5]
    assert "a stray date among numbers" in result.get_problem("b")


@pytest.mark.parametrize(
    ("labels", "variable_config", "expected"),
    [
        ({0: "Not at all", 98: "Don't know"}, {}, [0, 7, None]),
        ({0: "No", 7: "Yes", 98: "Refused"}, {}, [0, 7, 98]),
        ({0: "No", 7: "Yes", 98: "Refused"}, {"levels": ["0", "7"]}, [0, 7, None]),
        ({0: "No", 7: "Yes", 98: "Refused"}, {"levels": ["No", "Yes", "Refused"]}, [0, 7, 98]),
        ({0: "No", 7: "Yes", 98: "Refused"}, {"type": "numeric"}, [0, 7, None]),
        ({98: "98 or more"}, {}, [0, 7, 98]),
    ],
)
def test_nonresponse_code_is_missing_in_numeric_column(
    read_table, tmp_path, labels, variable_config, expected
):
    frame = pd.DataFrame({"q": [0.0, 7, 98]})
    pyreadstat.write_sav(frame, tmp_path / "q.sav", variable_value_labels={"q": labels})
    table = read_table(tmp_path / "q.sav", variables={"q": variable_config})
    assert table["q"] == expected
    assert ("read 1 value as missing: 98 is" in table.notes) == (None in expected)
