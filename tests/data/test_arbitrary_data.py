"""Seeded arbitrary input gives the right values or a clear error, never a traceback."""

import random
import struct
from contextlib import suppress

import pytest

from plainfit.config.schema import Dataset
from plainfit.core.problems import PlainfitError
from plainfit.data.expressions.parsing import check_expressions
from support import select_quick_cases

TOKENS = [
    *"0123456789" * 2,
    *",,,;\t|\n\n\n\r\"' .-+/:()%$€eE#\0é−１٣²",
    *("NA", "Total", "Jan", "2024-01-31", "1.234", "yes", "kg", "inf", "a,b\n", "sep=", "T10:00"),
]


def generate_text(rng, max_tokens, tokens=TOKENS):
    return "".join(rng.choices(tokens, k=rng.randrange(max_tokens)))


def has_consistent_lengths(result):
    rows = result.table.rows_read
    return all(len(result[name]) == rows for name in result.table.columns)


@pytest.mark.parametrize("seed", select_quick_cases(range(3), 3))
def test_arbitrary_files_are_read_or_rejected(read_table, seed):
    rng = random.Random(seed)
    for _ in range(120):
        content = generate_text(rng, 80) if rng.random() < 0.8 else rng.randbytes(rng.randrange(60))
        with suppress(PlainfitError):
            assert has_consistent_lengths(read_table(content)), content


@pytest.mark.parametrize("seed", select_quick_cases(range(3), 3))
def test_arbitrary_cells_give_column_or_problem(read_column, seed):
    rng = random.Random(seed)
    for _ in range(120):
        cells = [generate_text(rng, 5).replace('"', '""') for _ in range(rng.randrange(1, 5))]
        variable_config = rng.choice([None, {"type": "numeric"}, {"type": "categorical"}])
        result = read_column(*cells, sep=rng.choice(",;"), variable_config=variable_config)
        assert "x" in {*result.table.columns, *result.table.column_problems}, cells
        assert has_consistent_lengths(result), cells


def test_arbitrary_expression_problems_have_cause_and_fix():
    rng = random.Random(0)
    tokens = [*"x1'\"`()[],.;*+-<$?#\\\0", " ", "--", "/*", "sum(", " SELECT ", " FROM ", " UNION "]
    for _ in range(300):
        problems = check_expressions("sales", Dataset(filter="x" + generate_text(rng, 8, tokens)))
        assert all(problem.cause and problem.fix for problem in problems)


@pytest.mark.parametrize(
    "write",
    [repr, lambda x: f"${x!r}", lambda x: repr(x).replace(".", ",")],
    ids=["plain", "currency", "comma"],
)
def test_floats_round_trip_exactly(read_column, write):
    rng = random.Random(0)
    arbitrary_floats = [x for x in struct.unpack("500d", rng.randbytes(4000)) if abs(x) < 1e20]
    for values in arbitrary_floats, [rng.uniform(-1e6, 1e6) for _ in range(500)]:
        assert read_column(*map(write, values))["x"] == values
