"""Synthetic tables with a column for every feature, and configs for them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv, parquet

CHUNK_ROWS = 500_000


def list_predictor_names(width: int) -> list[str]:
    return [f"x{i}" for i in range(1, width + 1)]


def generate_table(
    row_count: int, width: int, seed: int, group_count: int = 0, chunk: int = 0
) -> pd.DataFrame:
    """`group_count` is the number of firms. Default: one per ten rows."""
    slopes = np.random.default_rng(seed).normal(0, 1 / np.sqrt(width), width)
    rng = np.random.default_rng([seed, chunk + 1])
    logs = 0.3 * (rng.normal(size=(row_count, width)) + 0.5 * rng.normal(size=(row_count, 1)))
    region = rng.choice(list("ABCDEFGH"), row_count)
    linear_predictor = logs @ slopes + 0.2 * (region == "B")
    latent = linear_predictor + rng.logistic(size=row_count)
    return pd.DataFrame((10 * np.exp(logs)).round(4), columns=list_predictor_names(width)).assign(
        region=region,
        firm=rng.integers(group_count or row_count // 10, size=row_count),
        month=np.arange(row_count) * 60 // row_count,
        year=np.arange(row_count) * 5 // row_count,
        size=rng.uniform(1, 3, row_count).round(2),
        y=np.exp(4 + linear_predictor + rng.normal(0, 0.3, row_count)).round(3),
        event=(latent > 0).astype(int),
        visits=rng.poisson(np.exp(1 + linear_predictor) * rng.gamma(2, 0.5, row_count)),
        rating=np.digitize(latent, [-1, 0, 1]),
    )


def write_table(path: Path, row_count: int, width: int, seed: int, group_count: int = 0) -> Path:
    """Write in chunks, so that the table need not fit in memory."""
    sizes = [min(CHUNK_ROWS, row_count - start) for start in range(0, row_count, CHUNK_ROWS)]
    group_count = group_count or row_count // 10
    schema = pa.Table.from_pandas(generate_table(10, width, seed)).schema
    is_parquet = path.suffix == ".parquet"
    with (parquet.ParquetWriter if is_parquet else csv.CSVWriter)(str(path), schema) as writer:
        for chunk, size in enumerate(sizes):
            table = pa.Table.from_pandas(generate_table(size, width, seed, group_count, chunk))
            writer.write_table(table, 131_072)
    return path


def write_config(table: Path, models: dict[str, dict], name: str = "") -> Path:
    path = table.with_name(f"{name or table.stem}.yaml")
    path.write_text(yaml.safe_dump({"datasets": {"d": {"path": table.name}}, "models": models}))
    return path
