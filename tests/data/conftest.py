"""Fixtures that read a test's file and expose the result as plain Python values."""

from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from plainfit.config.schema import Dataset
from plainfit.core.problems import PlainfitError
from plainfit.core.table import Block, Table
from plainfit.data.dataset_reader import read_dataset
from plainfit.data.readers import text_lines


@dataclass
class TableView:
    table: Table

    def __getitem__(self, name):
        """Numbers as floats, dates and text as strings, and None for missing."""
        assert name not in self.table.column_problems, self.table.column_problems[name]
        column, values = self.table.columns[name], self.rows[name]
        convert = float if column.kind == "number" else column.format_level
        present = column.is_present(values)
        return [
            convert(v) if is_present else None
            for v, is_present in zip(values, present, strict=True)
        ]

    @property
    def rows(self):
        return Block.concatenate(list(self.table.iter_blocks()))

    @property
    def values(self):
        return {name: self[name] for name in [*self.table.columns, *self.table.column_problems]}

    @property
    def notes(self):
        return "\n".join(map(str, self.table.notes))

    def get_problem(self, name):
        assert name not in self.table.columns
        return str(self.table.column_problems[name])


@pytest.fixture
def read_table(tmp_path):
    """Reads `content` (text or bytes) as a file, or else the given path, url or frame."""

    def read_table(content=None, requested_columns=None, frame=None, **options):
        if isinstance(content, str | bytes):
            path = tmp_path / "data.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        options |= {"path": content} if content else {}
        with np.errstate(all="raise"):
            return TableView(read_dataset("sales", Dataset(**options), requested_columns, frame))

    return read_table


@pytest.fixture
def read_error(read_table):
    def read_error(*args, **options):
        with pytest.raises(PlainfitError) as exception_info:
            read_table(*args, **options)
        return str(exception_info.value)

    return read_error


@pytest.fixture
def read_column(read_table):
    """Reads cells as the column `x` of a small file."""

    def read_column(*cells, sep=",", variable_config=None, **options):
        rows = "".join(f'{i}{sep}"{cell}"{sep}a\n' for i, cell in enumerate(cells))
        variables = {"variables": {"x": variable_config}} if variable_config else {}
        return read_table(f"id{sep}x{sep}z\n{rows}", **variables, **options)

    return read_column


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a file of a few hundred kilobytes span several blocks."""
    monkeypatch.setattr(text_lines, "BLOCK_BYTES", 70_000)


@pytest.fixture
def sales_data():
    """One table as typed Python values, and as every source must give it."""
    expected = {
        "price": [0.1, 1234.5678, None, -1e-9],
        "units": [3, 14, 6, 9],
        "region": ["Zurich", None, "NA", "Bern"],
        "code": ["007", "120", "120", "007"],
        "day": ["2024-01-31", "1999-12-01", "2024-02-29", "2024-03-01"],
    }
    typed = expected | {"day": list(map(date.fromisoformat, expected["day"]))}
    return SimpleNamespace(typed=typed, expected=expected)
