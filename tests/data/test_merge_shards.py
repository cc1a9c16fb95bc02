"""The notes of a sharded read."""

import pytest

from plainfit.config.schema import Dataset
from plainfit.data import shards
from plainfit.data.merge_shards import merge_summaries


@pytest.fixture
def merge_notes(tmp_path, monkeypatch):
    """A function that reads each text as one shard, and returns the merged notes."""
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 1)

    def read_shards(*texts):
        for index, text in enumerate(texts):
            (tmp_path / f"{index}.csv").write_text(text, encoding="utf-8")
        dataset = Dataset(path=tmp_path / "*.csv")
        request = shards.build_shard_request("d", dataset, None, False)
        summaries = [
            shards.read_shard(request, None, shard)[0] for shard in shards.plan_shards(dataset)
        ]
        return list(map(str, merge_summaries("d", dataset, summaries)[0].notes))

    return read_shards


def test_counts_are_added_at_every_depth(merge_notes):
    notes = merge_notes(
        "n,2 rows\n1,$5\n2,NA\n", "n,2 rows\n3,$6\n4,$7\n5,NA\n6,NA\n", "n,2 rows\n7,$8\n"
    )
    assert notes == [
        "Read 3 files as one table, in order of name.",
        "In '2 rows', read 4 numbers without the '$'.",
        "In '2 rows', read 3 values as missing: 3 written 'NA'.",
    ]


def test_skipped_rows_are_reported_for_each_file(merge_notes):
    notes = merge_notes("Title\na,b,c\n1,2,3\n,,\n4,5,6\n", "Title\na,b,c\n7,8,9\n,,\n1,2,4\n")
    assert sorted(notes[1:]) == [
        "0.csv: Skipped 1 empty row (line 4).",
        "1.csv: Skipped 1 empty row (line 4).",
        "Skipped 1 line above the column names, on line 2 of 0.csv.",
        "Skipped 1 line above the column names, on line 2 of 1.csv.",
    ]


def test_shards_with_different_date_orders_are_rejected(merge_notes):
    with pytest.raises(shards.ShardingError, match="written in another way"):
        merge_notes("n,day\n1,25/01/2024\n", "n,day\n2,01/25/2024\n")
