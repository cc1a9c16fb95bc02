"""Narrow floats, long integers, huge numbers, and the order and labels of levels."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import plainfit
from plainfit.data.inference.level_order import sort_levels
from plainfit.data.readers.narrow_floats import widen_floats

SCALE = ["cold", "mild", "hot"]


@pytest.mark.parametrize(
    ("suffix", "encoding"), [("parquet", None), ("dta", None), ("dta", "utf-8")]
)
def test_float32_matches_its_decimal_text(read_table, tmp_path, suffix, encoding):
    frame = pd.DataFrame({"dose": [0.1, 0.2, 0.3], "y": [-99.9, 1.7, np.nan]}, dtype="float32")
    path = tmp_path / f"narrow.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_stata(path, write_index=False)
    result = read_table(path, missing=["-99.9"], filter="dose <= 0.2", encoding=encoding)
    assert result.values == {"dose": [0.1, 0.2], "y": [None, 1.7]}


def test_widening_recovers_six_digits_and_changes_no_float():
    rng = np.random.default_rng(0)
    pairs = zip(rng.integers(-999_999, 999_999, 5000), rng.integers(-30, 30, 5000), strict=True)
    expected = np.array([float(f"{digits}e{exponent}") for digits, exponent in pairs])
    assert np.array_equal(widen_floats(expected.astype(np.float32)), expected)
    floats = np.append(rng.normal(size=5000), [0, np.inf, np.nan]).astype(np.float32)
    assert np.array_equal(widen_floats(floats).astype(np.float32), floats, equal_nan=True)
    assert widen_floats(np.array([0.2], np.float16)) == 0.2


def test_long_decimal_ids_stay_exact(read_table, tmp_path):
    ids = ["9007199254740993", "9007199254740992", "7"]
    array = pa.array(map(Decimal, ids), pa.decimal128(38, 9))
    pq.write_table(pa.table({"id": array}), tmp_path / "ids.parquet")
    assert read_table(tmp_path / "ids.parquet")["id"] == ids


@pytest.mark.parametrize("cell", ["1e99", "1.797e308", "-3.4e38", "1e20"])
def test_huge_number_is_reported_unless_removed(read_column, cell):
    assert "line 3, the column 'x' has a number of size" in read_column("1", cell, "2").get_problem(
        "x"
    )
    assert read_column("1", cell, "2", missing=[cell])["x"] == [1, None, 2]
    assert read_column("1", cell, "2", filter="abs(x) < 10")["x"] == [1, 2]


def test_column_of_large_numbers_is_read(read_column):
    assert read_column("2e30", "0", "6e24")["x"] == [2e30, 0, 6e24]


def test_ordered_categories_keep_their_order(read_table, tmp_path):
    frame = pd.DataFrame(
        {
            "view": pd.Categorical(["hot", "cold", "mild"], SCALE, ordered=True),
            "unordered": pd.Categorical(["hot", "cold", "mild"], SCALE),
        }
    )
    frame.to_parquet(tmp_path / "1.parquet")
    for result in read_table(tmp_path / "1.parquet"), read_table(frame=frame):
        view, unordered = result.table.columns.values()
        assert (view.levels, view.ordered, unordered.ordered) == (SCALE, True, False)
        assert result["view"] == ["hot", "cold", "mild"]
    frame["view"] = frame["view"].cat.reorder_categories(SCALE[::-1])
    frame.to_parquet(tmp_path / "2.parquet")
    assert not read_table(tmp_path / "*.parquet").table.columns["view"].ordered


@pytest.mark.parametrize(
    "expected",
    [
        ["<5", "5-9", "10-19", "20-49", "100+", "Unknown"],
        ["Under 18", "18 to 24", "25", "Over 25"],
        ["Less than $5,000", "$5,000-$9,999", "$10,000 - $24,999", "$100,000 or more"],
        ["unter", "Week 2", "week 10"],
        ["500-1k", "5k-10k", "10-20k", "1m+"],
        ["1-2 weeks", "6-12 months", "1-2 years"],
        ["(-inf, -5.0]", "(-5.0, 2.125]", "(2.125, 100.0]", "(100,200]"],
        ["500-999", "1.000-1.999", "10.000+"],
        ["-10", "-2", "0.125", "0.5", "3"],
        ["JAN", "Feb.", "march", "Sept", "December"],
        ["Mon", "Thur", "Fri", "Sat", "sunday"],
        ["Strongly disagree", "Tend to disagree", "Neutral", "strongly_agree", "Don't know"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["low", "high", "Other"],
        ["never", "sometimes", "always"],
        ["April", "June", "May", "Zoe"],
    ],
)
def test_levels_sort_by_value(expected):
    shuffled = np.random.default_rng(0).permutation(expected).tolist()
    assert [shuffled[index] for index in sort_levels(shuffled)] == expected


def test_scale_order_does_not_change_the_default_reference():
    scale = ["low", "medium", "high"]
    frame = pd.DataFrame({"risk": scale * 10, "y": np.random.default_rng(0).normal(size=30)})
    variable = plainfit.fit(frame, "y ~ risk").results.models[0].variables[0]
    assert ([level.name for level in variable.levels], variable.reference) == (scale, "high")


def test_model_orders_bands_and_rejects_identifier():
    bands = ["<5", "5-9", "10-19", "100+"]
    frame = pd.DataFrame({"band": bands * 10, "y": np.random.default_rng(0).normal(size=40)})
    variable = plainfit.fit(frame, "y ~ band").results.models[0].variables[0]
    assert [level.name for level in variable.levels] == bands
    frame["name"] = [f"person {index % 34}" for index in range(40)]
    with pytest.raises(plainfit.RunError, match="'name' is text with 34 levels in 40 rows"):
        plainfit.fit(frame, "y ~ name")


def write_waves(directory, suffix, *waves):
    write = getattr(pyreadstat, f"write_{suffix}")
    for index, (codes, labels) in enumerate(waves):
        path = directory / f"{index}.{suffix}"
        write(pd.DataFrame({"q": codes}), path, variable_value_labels={"q": labels})
    return directory / f"*.{suffix}"


def list_labels(result):
    column = result.table.columns["q"]
    return [column.level_labels[column.format_level(value)] for value in result.rows["q"]]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_codes_across_files_are_matched_by_label(read_table, tmp_path, suffix):
    first = [1, 2], {1: "North", 2: "South"}
    second = [1, 2, 3], {1: "East", 2: "North", 3: "South"}
    result = read_table(write_waves(tmp_path, suffix, first, second))
    assert list_labels(result) == ["North", "South", "East", "North", "South"]
    assert f"matched the codes of 1.{suffix} to others by label" in result.notes


def test_text_codes_are_matched_by_label(read_table, tmp_path):
    waves = (["a", "b"], {"a": "Yes", "b": "No"}), (["a", "b"], {"a": "No", "b": "Yes"})
    assert list_labels(read_table(write_waves(tmp_path, "sav", *waves))) == [
        "Yes",
        "No",
        "No",
        "Yes",
    ]


def test_partly_labelled_scale_is_not_recoded(read_table, tmp_path):
    waves = ([1, 3, 5], {1: "Bad", 5: "Good"}), ([1, 2, 5], {1: "Good", 5: "Bad"})
    assert "may not be on one scale" in read_table(
        write_waves(tmp_path, "sav", *waves)
    ).get_problem("q")
    waves = ([1, 3, 8], {8: "Refused"}), ([1, 2, 9], {9: "Refused"})
    assert read_table(write_waves(tmp_path, "sav", *waves))["q"] == [1, 3, None, 1, 2, None]


def test_duplicate_labels_are_disambiguated(read_table, tmp_path):
    labels = {1: "Clerk", 2: "Other", 4: "Other"}
    result = read_table(write_waves(tmp_path, "sav", ([1, 2], labels), ([4], labels)))
    assert list_labels(result) == ["Clerk", "Other (code 2)", "Other (code 4)"]
