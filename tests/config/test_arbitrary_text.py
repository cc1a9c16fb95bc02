"""Fuzz tests: any input gives a result or a ConfigError, never another exception."""

import random
import re

import pytest

from plainfit.config.formula import parse_formula
from plainfit.config.loader import load_config_mapping
from plainfit.config.schema import Config
from plainfit.config.section import walk_sections
from plainfit.core.problems import ConfigError

KEYS = [name for _, section in walk_sections(Config) for name in section.model_fields]
FORMULA_FRAGMENTS = [*"abxy.~+-:*^()`012 ,é²٣\n", "log(", "C(", "I(", "**", " + ", "^2", "`a b`"]
YAML_FRAGMENTS = [
    *":-[]{},#&*!|>'\"%@`?~\\\t\n\r\0\x85\xa0\u2028\ufeff é😀",
    *["\n  ", ": ", "- ", "&a ", "*a", "<<: ", "---\n", "null", "1e999", '"\\ud800"', '"\\0"'],
]
VALUES = [None, "", " ", "x", "y ~ x", "all", "HC3", "5%", "-1", "1e999", "~x/a", "\0", "\ud800", 3]
CONFIG = """\
title: Sales
datasets:
  d: &d
    path: d.csv
    checks: {min_rows: 5, max_age: 36h}
    variables:
      x: {unit: [a, b], per: 10, levels: {0: no, 1: yes}}
  e: {<<: *d, missing: [NA]}
models:
  m:
    dataset: d
    formula: "y ~ x * `a b`"
    errors: {cluster: g}
    variants:
      - raw
"""


def call_and_check_error(function, *arguments):
    try:
        return function(*arguments)
    except ConfigError as error:
        assert error.problems
        for problem in error.problems:
            assert problem.cause.endswith(".") and problem.fix
            assert not re.search("Input should|pydantic|Value error", str(problem))
        return None


@pytest.mark.parametrize("seed", range(3))
def test_random_formula_parses_or_raises_config_error(seed):
    rng = random.Random(seed)
    for _ in range(3000):
        text = rng.choice(["", "y ~ ", "y ~ a"])
        text += "".join(rng.choices(FORMULA_FRAGMENTS, k=rng.randint(0, 8)))
        if formula := call_and_check_error(parse_formula, text, ["a", "b", "y"]):
            assert len({frozenset(term) for term in formula.terms}) == len(formula.terms) > 0
            assert formula.outcome.variable not in formula.predictors


@pytest.mark.parametrize("seed", range(3))
def test_mutated_config_loads_or_raises_config_error(load_text, seed):
    rng = random.Random(seed)
    for _ in range(200):
        text = CONFIG
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(text) + 1)
            text = text[:index] + rng.choice(YAML_FRAGMENTS) + text[index + rng.choice([0, 1, 9]) :]
        call_and_check_error(load_text, text)
        call_and_check_error(load_text, "".join(rng.choices(YAML_FRAGMENTS, k=rng.randint(0, 6))))
    for _ in range(30):
        call_and_check_error(load_text, rng.randbytes(rng.randint(1, 40)))


@pytest.mark.parametrize("seed", range(3))
def test_random_mapping_loads_or_raises_config_error(tmp_path, seed):
    rng = random.Random(seed)

    def generate_value(depth):
        kind = rng.random()
        if depth and kind < 0.2:
            return [generate_value(depth - 1) for _ in range(rng.randint(0, 3))]
        if depth and kind < 0.5:
            return {rng.choice([*KEYS, *VALUES]): generate_value(depth - 1) for _ in range(2)}
        return rng.choice(VALUES)

    for _ in range(300):
        mapping = {"datasets": {"<name>": {"path": "a"}}, "models": {"<name>": {"formula": "y~x"}}}
        section_path, section = rng.choice(list(walk_sections(Config)))
        entry = mapping
        for name in section_path:
            entry = entry.setdefault(name, {})
        for name in rng.choices(list(section.model_fields), k=2):
            entry[name] = generate_value(2)
        call_and_check_error(load_config_mapping, mapping, tmp_path)
