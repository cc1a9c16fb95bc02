"""Queries on SQLite, and on a PostgreSQL server that the tests start on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import psycopg
import pytest

from plainfit.config.loader import load_config_mapping
from plainfit.data.dataset_reader import read_dataset

PASSWORD = "s3cret@/:%word"


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server_port():
    """The port of a new server. PostgreSQL rejects root, so root runs it as `postgres`."""
    executables = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if not executables[0]:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL is missing")
    user, port = "postgres" if os.geteuid() == 0 else None, find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "password").write_text(PASSWORD)
        if user:
            shutil.chown(directory, user)

        def run_pg_ctl(*arguments):
            command = [executables[0], "-D", "data", "-s", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True)

        run_pg_ctl("init", "-o", "-U ann --pwfile=password -A scram-sha-256 -E UTF8 --no-sync")
        run_pg_ctl("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield port
        run_pg_ctl("stop", "-m", "immediate")


@pytest.fixture
def postgres(server_port, sales_data, monkeypatch):
    options = {"host": "127.0.0.1", "port": server_port, "user": "ann", "dbname": "postgres"}
    with psycopg.connect(**options, password=PASSWORD) as database:
        database.execute(
            "DROP TABLE IF EXISTS sales; DROP SEQUENCE IF EXISTS runs; CREATE SEQUENCE runs;"
            "CREATE TABLE sales (price numeric, units int, region text, code text, day date)"
        )
        rows = zip(*sales_data.typed.values(), strict=True)
        database.cursor().executemany("INSERT INTO sales VALUES (%s, %s, %s, %s, %s)", rows)
    monkeypatch.setenv("SALES_PASSWORD", PASSWORD)
    return f"postgresql://ann:${{SALES_PASSWORD}}@127.0.0.1:{server_port}/postgres"


@pytest.fixture
def sqlite(tmp_path, sales_data):
    with closing(sqlite3.connect(tmp_path / "shop #1.db")) as database:
        pd.DataFrame(sales_data.expected).to_sql("sales", database, index=False)
    return f"sqlite:///{tmp_path}/shop #1.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def build_counter_cte(stop):
    return f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {stop}) "


def test_query_returns_expected_table(read_table, url, sales_data):
    query = "SELECT * FROM sales WHERE code NOT LIKE '%:x%';"
    assert read_table(url=url, query=query).values == sales_data.expected


def test_level_in_last_block_is_read(read_table, url):
    query = build_counter_cte(70_000) + "SELECT n, CASE WHEN n = 70000 THEN 'late' END AS g FROM c"
    result = read_table(url=url, query=query)
    assert result["n"] == list(range(1, 70_001))
    assert result["g"][-2:] == [None, "late"]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales",
        "DELETE FROM sales RETURNING units",
        "WITH gone AS (DELETE FROM sales RETURNING units) SELECT * FROM gone",
        "SELECT 1; COMMIT; DROP TABLE sales",
        "SELECT nextval('runs')",
        "SELECT * FROM nowhere",
    ],
)
def test_query_cannot_write(read_table, read_error, url, query):
    assert "read-only" in read_error(url=url, query=query)
    assert read_table(url=url, query="SELECT units FROM sales")["units"] == [3, 14, 6, 9]


def test_sqlite_creates_no_file(read_error, sqlite, tmp_path):
    assert "read-only" in read_error(url=sqlite, query=f"VACUUM INTO '{tmp_path}/copy.db'")
    assert "no database" in read_error(url=f"sqlite:///{tmp_path}/none.db", query="SELECT 1")
    assert [file.name for file in tmp_path.iterdir()] == ["shop #1.db"]


def test_slow_query_times_out(read_error, url):
    started = time.monotonic()
    message = read_error(
        url=url, query=build_counter_cte(10**9) + "SELECT max(n) FROM c", timeout=0.3
    )
    assert "longer than 0.3 seconds" in message
    assert time.monotonic() - started < 5


def test_empty_result_is_rejected(read_error, url):
    assert "the table is empty" in read_error(url=url, query="SELECT * FROM sales WHERE 1 = 0")


def test_sqlite_may_mix_types_in_a_column(read_table, sqlite):
    query = "SELECT 1.5 AS a, 1 AS b UNION ALL SELECT '2', 2 UNION ALL SELECT 'NA', 'x'"
    result = read_table(url=sqlite, query=query)
    assert result["a"] == [1.5, 2, None]
    assert "in row 3" in result.get_problem("b")


def test_postgresql_types_are_converted(read_table, postgres):
    query = "SELECT true a, timestamptz '2024-01-31 02:00+02' b, interval '36h' c, 2::int8 ^ 3 d"
    expected = {"a": ["true"], "b": ["2024-01-31"], "c": [1.5], "d": [8]}
    assert read_table(url=postgres, query=query).values == expected


def test_messages_omit_password(read_table, read_error, postgres, monkeypatch):
    assert read_table(url=postgres, query="SELECT 1 a").table.source.endswith(
        "postgres on 127.0.0.1"
    )
    messages = [read_error(url=postgres, query=f"SELECT '{PASSWORD}'::int")]
    monkeypatch.setenv("SALES_PASSWORD", "s3cret-but-wrong")
    messages.append(read_error(url=postgres, query="SELECT 1"))
    for url in [
        "postgresql://ann:a@s3cret@127.0.0.1/x",
        "postgresql://ann:s3cret/x",
        "x://a:s3cret@",
    ]:
        monkeypatch.setenv("SALES_URL", url)
        messages.append(read_error(url="${SALES_URL}", query="SELECT 1"))
    assert "authentication failed" in messages[1]
    assert not [message for message in messages if "s3cret" in message]


def test_unset_environment_variable_is_reported(read_error, monkeypatch):
    monkeypatch.delenv("SALES_URL", raising=False)
    assert "SALES_URL is not set" in read_error(url="${SALES_URL}", query="SELECT 1")


@pytest.mark.parametrize("name", ["shop.db", "${RELATIVE}", "${ABSOLUTE}"])
def test_sqlite_path_is_relative_to_config(tmp_path, monkeypatch, name):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE t AS SELECT 1 AS y UNION SELECT 2")
    monkeypatch.setenv("RELATIVE", "shop.db")
    monkeypatch.setenv("ABSOLUTE", str(tmp_path / "shop.db"))
    source = {"url": f"sqlite:///{name}", "query": "SELECT * FROM t"}
    config = {"datasets": {"d": source}, "models": {"m": {"formula": "y ~ ."}}}
    dataset = load_config_mapping(config, tmp_path).config.datasets["d"]
    assert read_dataset("d", dataset).rows_read == 2


def test_postgresql_keeps_long_ids_and_local_time(read_table, postgres):
    query = "SELECT 9007199254740993::numeric AS id, timestamptz '2024-01-05 23:00Z' AS sent"
    result = read_table(url=f"{postgres}?options=-ctimezone=Europe/Berlin", query=query)
    assert result.values == {"id": ["9007199254740993"], "sent": ["2024-01-06"]}
    assert "time zone Europe/Berlin" in result.notes
