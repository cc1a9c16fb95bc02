"""Unused columns that could be a grouping or a time are kept, and affect nothing else."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyreadstat
import pytest

from plainfit.config.schema import Dataset
from plainfit.core.table import Block, store_blocks
from plainfit.data import limits, shards
from plainfit.data.column_names import is_identifier_name
from plainfit.data.dataset_reader import read_dataset
from plainfit.data.merge_shards import merge_summaries
from plainfit.data.optional import selection
from plainfit.data.optional.pruning import prune_optional_columns
from plainfit.data.source_files import list_data_files

REQUIRED = ["y", "x"]
OPTIONAL = {"store_id", "region", "day"}


def build_frame(row_count=120):
    rng, index = np.random.default_rng(1), np.arange(row_count)
    return pd.DataFrame(
        {
            "order_id": index + 1000,
            "comment": [f"free text {i}" for i in index],
            "weight": rng.choice([0.5, 1.25], row_count),
            "constant": "same",
            "y": rng.normal(size=row_count).round(4),
            "x": rng.normal(size=row_count).round(4),
            "store_id": index % 17,
            "region": rng.choice(["north", "south", "east"], row_count),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(index % 3000, "D"),
        }
    )


def join_blocks(table):
    return Block.concatenate(list(table.iter_blocks()))


def get_values(table, name):
    column, values = table.columns[name], join_blocks(table)[name]
    return [column.format_level(value) for value in values[column.is_present(values)]]


def get_optional_names(table):
    return set(table.columns) - set(REQUIRED)


def read_and_compare(frame=None, **options):
    """The table with optional columns, which must otherwise equal the table without them."""
    dataset = Dataset(**options)
    expected = read_dataset("sales", dataset, REQUIRED, frame)
    table = read_dataset("sales", dataset, REQUIRED, frame, keep_optional=True)
    required_columns = {name: table.columns[name] for name in expected.columns}
    assert replace(table, columns=required_columns, parts=()) == replace(expected, parts=())
    for block, expected_block in zip(table.iter_blocks(), expected.iter_blocks(), strict=True):
        assert list(block.columns) == list(table.columns)
        assert {len(values) for values in block.columns.values()} == {len(block)}
        np.testing.assert_array_equal(block.rows, expected_block.rows)
        for name in expected.columns:
            np.testing.assert_array_equal(block[name], expected_block[name])
    return table


def write_csv(directory, frame, name="sales.csv"):
    frame.to_csv(directory / name, index=False)
    return directory / name


def write_source(directory, frame, source):
    """Returns the arguments of `read_and_compare`."""
    path = directory / f"sales.{source}"
    if source == "frame":
        return {"frame": frame}
    if source == "db":
        with closing(sqlite3.connect(path)) as connection:
            frame.to_sql("sales", connection, index=False)
        return {"url": f"sqlite:///{path}", "query": "SELECT * FROM sales"}
    writers = {
        "csv": lambda: frame.to_csv(path, index=False),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path, row_group_size=50),
        "dta": lambda: frame.to_stata(path, write_index=False),
        "sav": lambda: pyreadstat.write_sav(frame, path),
    }
    writers[source]()
    return {"path": path}


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet", "dta", "sav", "db", "frame"])
def test_every_source_keeps_groupings_and_dates(tmp_path, source):
    frame = build_frame()
    table = read_and_compare(**write_source(tmp_path, frame, source))
    assert get_optional_names(table) == OPTIONAL
    assert table.header == tuple(frame.columns)
    for name in OPTIONAL:
        assert get_values(table, name) == frame[name].astype(str).tolist()


@pytest.mark.parametrize("source", ["parquet", "db", "frame"])
def test_optional_columns_stay_aligned_across_batches(tmp_path, source):
    frame = build_frame(70_000)[[*REQUIRED, "store_id", "order_id"]]
    table = read_and_compare(**write_source(tmp_path, frame, source))
    assert get_optional_names(table) == {"store_id"}
    np.testing.assert_array_equal(join_blocks(table)["store_id"], frame.store_id)


def test_filter_inputs_and_unused_derived_columns_are_kept(tmp_path):
    frame = build_frame()
    derive = {
        "doubled": "weight * 2",
        "band": "floor(doubled)",
        "invalid": "absent + 1",
        "failing": "comment::INTEGER",
        "region": "upper(region)",
    }
    table = read_and_compare(path=write_csv(tmp_path, frame), derive=derive, filter="store_id > 3")
    expected = frame[frame.store_id > 3]
    assert get_optional_names(table) == {*OPTIONAL, "band"}
    assert get_values(table, "region") == expected.region.str.upper().tolist()
    np.testing.assert_array_equal(join_blocks(table)["band"], np.floor(expected.weight * 2))


def test_untypable_columns_are_dropped_silently(tmp_path):
    frame = build_frame().assign(
        mixed=[*(str(i % 30) for i in range(119)), "oops"],
        ambiguous=["01/02/2024", "03/04/2024"] * 60,
        respelled=["Red", "red ", "blue", "N/A"] * 30,
        first=1,
        second=[1, 2] * 60,
    )
    frame = frame.rename(columns={"first": "twice", "second": "twice"})
    table = read_and_compare(path=write_csv(tmp_path, frame))
    assert get_optional_names(table) == {*OPTIONAL, "respelled"}
    assert (table.notes, table.column_problems) == ((), {})


@pytest.mark.parametrize("late_value", ["A7", "2.5"])
def test_type_change_in_a_later_batch_drops_the_column(tmp_path, small_blocks, late_value):
    frame = build_frame(6_000).astype({"store_id": str})
    frame.loc[5_000:, "store_id"] = late_value
    table = read_and_compare(path=write_csv(tmp_path, frame))
    assert get_optional_names(table) == {"region", "day"}


def test_totals_row_is_detected_from_required_columns_only(tmp_path):
    frame = build_frame(8).assign(y=range(1, 9), x=range(11, 19), a=[1, 2] * 4, b=[3, 4] * 4)
    frame.loc[8] = frame.loc[0]
    frame.loc[8, REQUIRED] = [36, 116]
    table = read_and_compare(path=write_csv(tmp_path, frame.assign(c=frame.a)))
    assert table.rows_read == 8
    assert get_values(table, "a") == ["1", "2"] * 4


def test_column_missing_from_one_file_is_dropped(tmp_path):
    frame = build_frame()
    write_csv(tmp_path, frame[:60], "part1.csv")
    write_csv(tmp_path, frame[60:].drop(columns="region").iloc[:, ::-1], "part2.csv")
    table = read_and_compare(path=tmp_path / "part*.csv")
    assert get_optional_names(table) == {"store_id", "day"}
    np.testing.assert_array_equal(join_blocks(table)["store_id"], frame.store_id)


def test_corrupt_parquet_column_is_dropped(tmp_path):
    path = write_source(tmp_path, build_frame(), "parquet")["path"]
    chunk = pq.read_metadata(path).row_group(2).column(7)
    assert chunk.path_in_schema == "region"
    with path.open("r+b") as file:
        file.seek(chunk.data_page_offset)
        file.write(b"\xff" * 20)
    assert get_optional_names(read_and_compare(path=path)) == {"store_id", "day"}


def test_declared_missing_codes_apply_without_a_note(tmp_path):
    frame, path = build_frame(), tmp_path / "sales.sav"
    pyreadstat.write_sav(frame, path, missing_ranges={"store_id": [16]})
    table = read_and_compare(path=path)
    assert set(get_values(table, "store_id")) == set(map(str, range(16)))


@pytest.mark.parametrize(("level_limit", "expected"), [(3_000, {"customer"}), (2_999, set())])
def test_identifier_without_early_repeats_is_kept_up_to_the_level_limit(
    tmp_path, monkeypatch, small_blocks, level_limit, expected
):
    monkeypatch.setattr(limits, "OPTIONAL_LEVELS", level_limit)
    monkeypatch.setattr(selection, "SAMPLE_ROWS", 1_000)
    values = [f"C{i % 3_000}" for i in range(9_000)]
    frame = build_frame(9_000)[REQUIRED].assign(customer=values, label=values)
    assert get_optional_names(read_and_compare(path=write_csv(tmp_path, frame))) == expected


def test_wide_table_prefers_dates_and_identifier_names():
    frame = build_frame()
    ratings = pd.DataFrame({f"answer{i}": np.arange(120) % 20 for i in range(300)})
    names = get_optional_names(read_and_compare(frame=pd.concat([ratings, frame], axis=1)))
    assert len(names) <= limits.OPTIONAL_COLUMNS
    assert {"store_id", "day"} < names


def read_shards(path):
    dataset = Dataset(path=path)
    request = shards.build_shard_request("sales", dataset, REQUIRED, True)
    files = list_data_files(dataset)
    results = [shards.read_shard(request, REQUIRED, shards.Shard(f, (0, 0), 0)) for f in files]
    table, mappings = merge_summaries("sales", dataset, [summary for summary, _ in results])
    pairs = zip(mappings, results, strict=True)
    parts = store_blocks(mapping.apply(block) for mapping, (_, blocks) in pairs for block in blocks)
    return prune_optional_columns(replace(table, parts=parts), list(results[0][0].optional_notes))


def test_shards_keep_the_same_columns_as_a_local_read(tmp_path):
    # Within one shard `region` is constant and `customer_id` is unique.
    frame = build_frame().assign(region=["a"] * 60 + ["b"] * 60, customer_id=[*range(60)] * 2)
    write_csv(tmp_path, frame[:60], "part1.csv")
    write_csv(tmp_path, frame[60:], "part2.csv")
    table = read_shards(tmp_path / "part*.csv")
    expected = read_and_compare(path=tmp_path / "part*.csv")
    assert get_optional_names(table) == {*OPTIONAL, "customer_id"}
    assert replace(table, parts=()) == replace(expected, parts=())
    for name in table.columns:
        assert get_values(table, name) == get_values(expected, name)


def test_columns_that_differ_between_shards_are_dropped(tmp_path):
    frame = build_frame(60).drop(columns="order_id")
    write_csv(tmp_path, frame.assign(day=frame.day.dt.strftime("%d/%m/%Y")), "part1.csv")
    second = frame.assign(
        day=frame.day.dt.strftime("%m/%d/%Y"), region=frame.region.str.upper(), store_id="A7"
    )
    write_csv(tmp_path, second, "part2.csv")
    table = read_shards(tmp_path / "part*.csv")
    assert list(table.columns) == list(join_blocks(table).columns) == REQUIRED


@pytest.mark.parametrize("name", ["id", "store_id", "CustomerNo", "storeID", "userid", "Zip Code"])
def test_identifier_names_are_detected(name):
    assert is_identifier_name(name)


@pytest.mark.parametrize("name", ["paid", "width", "monkey", "income", "No of rooms", ""])
def test_other_names_are_not_identifiers(name):
    assert not is_identifier_name(name)
