"""Time zones, serial dates, two-digit years and durations."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

MIDNIGHTS = ["2024-01-06", "2024-07-06"]  # Saturdays, in winter and summer time
BERLIN = [datetime.fromisoformat(d).replace(tzinfo=ZoneInfo("Europe/Berlin")) for d in MIDNIGHTS]
SERIALS = "sold,pay\n45322.75,30000\n45323.25,41000\n"
TIMESTAMPS = ["2024-01-31 18:00:00", "2024-02-01 06:00:00"]


def test_zoned_timestamps_keep_their_local_date(read_table, tmp_path):
    pq.write_table(pa.table({"at": BERLIN}), tmp_path / "zoned.parquet")
    sources = [
        {"content": tmp_path / "zoned.parquet"},
        {"content": "at\n" + "".join(f"{timestamp.isoformat()}\n" for timestamp in BERLIN)},
        {"frame": pd.DataFrame({"at": BERLIN})},
        {"frame": pd.DataFrame({"at": BERLIN}, dtype=object)},
    ]
    for source in sources:
        result = read_table(**source, derive={"weekday": 'isodow("at")'})
        assert result.values == {"at": MIDNIGHTS, "weekday": [6, 6]}
        assert "time zone" in result.notes


def test_difference_of_zoned_times_is_elapsed_time(read_table):
    start, end = BERLIN[0].replace(month=3, day=31), BERLIN[0].replace(month=4, day=1)
    frame = pd.DataFrame({"a": [start], "b": [end]})
    derive = {
        "hours": "epoch(b - a) / 3600",
        "minutes": "date_diff('minute', a, b)",
        "months": "month(b) - month(a)",
    }
    for source in [
        {"frame": frame},
        {"frame": pd.DataFrame({"a": [start], "b": [end]}, dtype=object)},
        {"content": "a,b\n2024-03-31T00:00+01:00,2024-04-01T00:00+02:00\n"},
    ]:
        result = read_table(**source, derive=derive)
        assert [result[name] for name in derive] == [[23], [23 * 60], [1]]


def test_derive_converts_utc_to_local_time(read_table):
    sql = "timezone('Europe/Berlin', timezone('UTC', sent))"
    result = read_table("sent\n2024-01-05T23:00:00Z\n2024-07-05T22:00:00Z\n", derive={"local": sql})
    assert result["local"] == MIDNIGHTS
    assert "2 dates by the clock of the time zone UTC" in result.notes


@pytest.mark.parametrize(
    ("years", "expected"),
    [
        (["45", "70", "05"], [1945, 1970, 2005]),
        (["50", "65"], [1950, 1965]),
        (["99", "24", "54"], [1999, 2024, 2054]),
        (["30", "35"], [2030, 2035]),
    ],
)
def test_two_digit_years_use_narrowest_range(read_column, years, expected):
    assert read_column(*(f"1/31/{year}" for year in years))["x"] == [f"{y}-01-31" for y in expected]


def test_serial_numbers_as_time_are_dates(read_table):
    result = read_table(SERIALS, time="sold", filter="sold > 45000")
    assert result.values == {"sold": TIMESTAMPS, "pay": [30_000, 41_000]}
    assert "'sold' as a spreadsheet's dates" in result.notes
    assert (
        read_table(SERIALS, time="sold", variables={"sold": {"type": "numeric"}})["sold"][0]
        == 45322.75
    )


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("sale_date", 45322, "date"),
        ("SaleDate", 45322, "date"),
        ("updates", 45322, "number"),
        ("sales_to_date", 45322, "number"),
        ("cost_per_day", 45322, "number"),
        ("day", 7, "number"),
        ("date", 20241, "number"),
    ],
)
def test_serial_number_conversion_depends_on_name_and_range(read_table, name, value, kind):
    assert read_table(f"{name},x\n{value},1\n{value + 1},2\n").table.columns[name].kind == kind


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("isodow(sold)", [3, 4]),
        ("hour(sold) + pay", [30_018, 41_006]),
        ("sold::DATE", ["2024-01-31", "2024-02-01"]),
        ("DATE '1899-12-30' + sold::INTEGER", ["2024-01-31", "2024-02-01"]),
        ("sold - 45322", [0.75, 1.25]),
    ],
)
def test_serial_numbers_are_converted_as_expression_requires(read_table, sql, expected):
    assert read_table(SERIALS, derive={"result": sql})["result"] == expected


def test_serial_numbers_compare_with_dates_in_filter(read_table):
    assert read_table(SERIALS, filter="sold >= DATE '2024-02-01'")["pay"] == [41_000]


def test_durations_are_days(read_column):
    result = read_column(
        "36:00:00", "0:45:00", "-6:00:00", "1 day, 12:00:00", "-1 days +18:00:00", "NA"
    )
    assert result["x"] == [1.5, 1 / 32, -0.25, 1.5, -0.25, None]
    assert result.table.columns["x"].is_duration
    assert "5 values as lengths of time, in days" in result.notes
    assert read_column("0:00:21.6", "6:00:00")["x"] == pytest.approx([0.00025, 0.25])


def test_ambiguous_durations_are_not_guessed(read_column):
    assert read_column("4:30", "6:00")["x"] == ["4:30", "6:00"]
    assert read_column("4:30", "6:00", variable_config={"type": "numeric"})["x"] == [0.1875, 0.25]
    assert "line 3" in read_column("1:02:10", "59:30", "1:10:00").get_problem("x")
    assert "over 59" in read_column("1:02:10", "1:75:00").get_problem("x")
    assert read_column(*["09:00:00", "13:00:00"] * 2)["x"] == ["09:00:00", "13:00:00"] * 2


def test_duration_is_number_or_text_in_expression(read_table):
    derive = {"hours": "24 * start", "hour": "hour(start::TIME)"}
    result = read_table("start,n\n06:00:00,1\n13:30:00,2\n,3\n", derive=derive)
    assert (result["hours"], result["hour"]) == ([6, 13.5, None], [6, 13, None])


def test_out_of_range_date_fails_only_its_column(read_table, tmp_path):
    seconds = (datetime(2024, 1, 31) - datetime(1582, 10, 14)) / timedelta(seconds=1)
    frame = pd.DataFrame({"far": [seconds, 7e12], "near": seconds, "worked": [129_600.0, 0]})
    formats = {"far": "DATETIME20", "near": "EDATE10", "worked": "TIME8"}
    pyreadstat.write_sav(frame, tmp_path / "far.sav", variable_format=formats)
    result = read_table(tmp_path / "far.sav")
    assert "row 2, the column 'far' has a date outside the years 1 to 9999" in result.get_problem(
        "far"
    )
    assert (result["near"], result["worked"]) == (["2024-01-31"] * 2, [1.5, 0])
    pq.write_table(pa.table({"far": pa.array([0, 4_000_000], pa.date32())}), tmp_path / "f.parquet")
    assert "row 2" in read_table(tmp_path / "f.parquet").get_problem("far")
