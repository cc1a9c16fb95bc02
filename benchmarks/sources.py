"""Time each source against its usual pandas reader: sources.py [--rows SMALL LARGE] [SOURCE...]

Both sides read the same file, first in one warm process and then each in a process of its own, with
its imports. The best of a few turns counts. Ours also types every column.
PostgreSQL is timed if --postgres names a database to put a table in.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat
import sqlalchemy

from plainfit.config.schema import Dataset
from plainfit.data.dataset_reader import read_dataset

REPEAT_COUNT = 3
# Writing a workbook takes a minute for this many rows.
MAX_SHEET_ROWS = 50_000
TABLE = "plainfit_benchmark"
GERMAN: dict[str, Any] = {"sep": ";", "decimal": ","}
to_csv = partial(pd.DataFrame.to_csv, index=False)

# Each file's suffix, its writer, and its usual reader.
FILES: dict[str, tuple[str, Callable, Callable]] = {
    "csv": ("csv", to_csv, pd.read_csv),
    "german-csv": ("csv", partial(to_csv, **GERMAN), partial(pd.read_csv, **GERMAN)),
    "gzip": ("csv.gz", to_csv, pd.read_csv),
    "parquet": ("parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": ("xlsx", partial(pd.DataFrame.to_excel, index=False), pd.read_excel),
    "spss": ("sav", pyreadstat.write_sav, pd.read_spss),
    "stata": ("dta", partial(pd.DataFrame.to_stata, write_index=False), pd.read_stata),
    "sas": ("xpt", partial(pyreadstat.write_xport, file_format_version=5), pd.read_sas),
}
SOURCES = [*FILES, "sqlite", "postgres"]


def generate_table(row_count: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    values = rng.lognormal(3, 1, (row_count, 12)).round(4)
    table = pd.DataFrame(values, columns=[f"x{i}" for i in range(1, 13)])
    return table.assign(
        region=rng.choice(["north", "south", "east", "west"], row_count),
        event=rng.integers(0, 2, row_count),
    )


@contextmanager
def save_source(
    source: str, table: pd.DataFrame, url: str | None
) -> Iterator[tuple[Dataset, Callable]]:
    """Save `table` in the format `source`, and yield its Dataset and its pandas reader."""
    with tempfile.TemporaryDirectory() as directory:
        if source in FILES:
            suffix, write, read = FILES[source]
            path = Path(directory, f"table.{suffix}")
            write(table, path)
            yield Dataset(path=path), partial(read, path)
            return
        url = url if url and source == "postgres" else f"sqlite:///{directory}/table.db"
        engine, query = sqlalchemy.create_engine(url), f"SELECT * FROM {TABLE}"
        table.to_sql(TABLE, engine, index=False, chunksize=50_000)
        try:
            yield Dataset(url=url, query=query), partial(pd.read_sql, query, url)
        finally:
            with engine.begin() as connection:
                connection.exec_driver_sql(f"DROP TABLE {TABLE}")


def measure_min_seconds(function: Callable) -> float:
    return min(timeit.repeat(function, number=1, repeat=REPEAT_COUNT))


def call_in_subprocess(function: Callable) -> None:
    call = "import pickle, sys; pickle.load(sys.stdin.buffer)()"
    subprocess.run(
        [sys.executable, "-Wignore", "-c", call], input=pickle.dumps(function), check=True
    )


def compare_readers(reader: Callable, baseline_reader: Callable) -> str:
    seconds, baseline_seconds = measure_min_seconds(reader), measure_min_seconds(baseline_reader)
    return f"{seconds:>10.3f}s{baseline_seconds:>10.3f}s{seconds / baseline_seconds:>8.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=SOURCES, help=", ".join(SOURCES))
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 200_000])
    parser.add_argument("--postgres", metavar="URL", help="postgresql+psycopg://...")
    arguments = parser.parse_args()
    if unknown := set(arguments.sources) - set(SOURCES):
        parser.error(f"unknown source: {', '.join(unknown)}")
    columns = f"{'plainfit':>11}{'pandas':>11}{'ratio':>8}"
    print(f"{'':22}{'warm':>30}{'as a process':>30}\n{'source':12}{'rows':>10}{columns * 2}")
    for source in arguments.sources:
        for row_count in arguments.rows if source != "postgres" or arguments.postgres else ():
            table = generate_table(
                min(row_count, MAX_SHEET_ROWS) if source == "xlsx" else row_count
            )
            with save_source(source, table, arguments.postgres) as (dataset, pandas_reader):
                reads = partial(read_dataset, "bench", dataset), pandas_reader
                warm, cold = (
                    compare_readers(*reads),
                    compare_readers(*(partial(call_in_subprocess, read) for read in reads)),
                )
            print(f"{source:12}{len(table):>10,}{warm}{cold}", flush=True)


if __name__ == "__main__":
    main()
