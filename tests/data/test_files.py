"""Globs, partitions, zip archives, incomplete files, and the limits on lines and quoted cells."""

import io
import zipfile

import pandas as pd
import pytest

from plainfit.config.schema import Dataset
from plainfit.core.table import TextFile
from plainfit.data import limits, shards
from plainfit.data.merge_shards import merge_summaries

SALES = "shop,sales\na,1200\nb,950\na,1310\nb,1100\n"


def write_files(directory, contents):
    for name, text in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_recursive_glob_skips_hidden_directories(read_table, tmp_path):
    names = ["a/1.csv", "a/.ipynb_checkpoints/1-checkpoint.csv", "__MACOSX/1.csv"]
    write_files(tmp_path / ".cache", dict.fromkeys(names, SALES))
    assert read_table(tmp_path / ".cache/**/*.csv").table.rows_read == 4


def test_identical_files_are_rejected_unless_empty(read_table, read_error, tmp_path):
    write_files(tmp_path, {"1.csv": SALES, "2.csv": "shop,sales\n", "3.csv": "shop,sales\n"})
    assert read_table(tmp_path / "*.csv").table.rows_read == 4
    write_files(tmp_path, {"4.csv": SALES})
    assert "4.csv is identical to 1.csv" in read_error(tmp_path / "*.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_partition_directories_are_columns(read_table, tmp_path, suffix):
    for directory in ["year=2023/city=New%20York", "year=2024/city=__HIVE_DEFAULT_PARTITION__"]:
        (tmp_path / directory).mkdir(parents=True)
        write = getattr(pd.DataFrame({"y": [1, 2]}), f"to_{suffix}")
        write(tmp_path / directory / f"part.{suffix}", index=False)
    path = tmp_path / f"**/*.{suffix}"
    assert read_table(path).values == {
        "y": [1, 2, 1, 2],
        "year": [2023, 2023, 2024, 2024],
        "city": ["New York", "New York", None, None],
    }
    assert read_table(path, ["year"], filter="year > 2023").values == {"year": [2024, 2024]}


def test_shards_have_the_partition_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 1)
    write_files(tmp_path, {"city=Bern/part.csv": SALES, "city=Genf/part.csv": SALES})
    dataset = Dataset(path=tmp_path / "*/*.csv")
    request = shards.build_shard_request("sales", dataset, ["city"], False)
    results = [shards.read_shard(request, ["city"], shard) for shard in shards.plan_shards(dataset)]
    table = merge_summaries("sales", dataset, [summary for summary, _ in results])[0]
    assert table.columns["city"].levels == ["Bern", "Genf"]
    assert [file.name for file in table.text_files] == ["city=Bern/part.csv", "city=Genf/part.csv"]
    write_files(tmp_path, {"city=Bern/copy.csv": SALES})
    with pytest.raises(shards.ShardingError, match="identical"):
        shards.plan_shards(dataset)


def test_zipped_text_file_is_read(read_table):
    members = {"export/sales.csv": SALES, "__MACOSX/._sales.csv": "x", "README.txt": "x"}
    result = read_table(build_zip(members))
    assert result["sales"] == [1200, 950, 1310, 1100]
    assert "Read sales.csv, one of 2 files" in result.notes


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"1.csv": SALES, "2.csv": SALES}, "holds 2 files"),
        ({}, "holds 0 files"),
        ({"a.parquet": "PAR1"}, "is not text"),
    ],
)
def test_zip_without_single_text_file_is_rejected(read_error, members, message):
    assert message in read_error(build_zip(members))


def test_truncated_zip_is_rejected(read_error, tmp_path):
    (tmp_path / "sales.csv.zip").write_bytes(build_zip({"sales.csv": SALES})[:-30])
    assert "cut short" in read_error(tmp_path / "sales.csv.zip")


@pytest.mark.parametrize(("cut", "is_flagged"), [(0, False), (1, False), (3, True), (5, True)])
def test_truncated_last_cell_is_flagged(read_table, cut, is_flagged):
    result = read_table(SALES[: len(SALES) - cut])
    assert result.table.text_files == (TextFile("data.csv", len(SALES) - cut, cut > 0),)
    assert ("data.csv may be incomplete" in result.notes) == is_flagged


def test_truncated_text_or_quoted_cell_is_detected(read_table, read_error):
    assert "may be incomplete" in read_table("n,region\n1,North\n2,South\n3,Nor").notes
    assert "line 3 is never closed" in read_error('shop,sales\na,"1,200"\nb,"1,1')


def test_line_limit_is_exact(read_table, read_error, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    assert read_table("a,b\n1," + "x" * 998 + "\n2,y\n")["a"] == [1, 2]
    assert "data.csv:2: a line is longer" in read_error("a,b\n1," + "x" * 999 + "\n2,y\n")


@pytest.mark.parametrize("rows_before", [2, 16_000])
def test_quoted_cell_limit_is_exact(read_table, read_error, small_blocks, monkeypatch, rows_before):
    monkeypatch.setattr(limits, "QUOTED_BYTES", 20_000)
    template = "a,b\n" + "1,x\n" * rows_before + '2,"{}"\n' + "3,y\n" * 20_000
    assert (
        read_table(template.format("xxx\n" * 5000), ["a"]).table.rows_read == rows_before + 20_001
    )
    message = read_error(template.format("xxx\n" * 5000 + "x"), ["a"])
    assert f"line {rows_before + 2:,} is not closed within the limit" in message


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        (
            "ID,Age,Rate these,,\n,Open-Ended Response,Speed,Price,Staff",
            "{0},3{0},1,2,3",
            ["ID", "Age", "Speed", "Price", "Staff"],
        ),
        (
            "Return?,Rate these,,,,\nResponse,A,B,C,D,E",
            "Yes,Good,Bad,Good,Bad,Good",
            ["Return?", "A", "B", "C", "D", "E"],
        ),
        (
            "ID,Shop,Town,Rate these,\n,,,Speed,Price",
            "p{0},a,b,Good,Bad",
            ["ID", "Shop", "Town", "Speed", "Price"],
        ),
        (
            "ID,Before,,After,\n,Speed,Price,Speed,Price",
            "{0},1,2,3,4",
            ["ID", "Before: Speed", "Before: Price", "After: Speed", "After: Price"],
        ),
    ],
)
def test_subheadings_become_column_names(read_table, header, row, expected):
    table = read_table("\n".join([header, *map(row.format, range(5)), ""])).table
    assert (list(table.columns), table.rows_read) == (expected, 5)
