"""Every catalog of message codes, checked against every call in the source."""

import ast
import importlib
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

from plainfit.core.messages import MessageCode
from plainfit.core.problems import ProblemCode

SOURCE = Path(__file__).parents[2] / "pipeline"
# The parameters that `Problem.bind_parameters` adds after the call, by catalog.
LATE_PARAMETERS = {
    "CellProblem": {"row", "name", "cell"},
    "ValueProblem": {"subject"},
    "OptionProblem": {"name"},
}
# The names of the parameters that hold a cell, an absolute path or a library's raw message.
PRIVATE_PARAMETERS = {"cell", "cells", "full_path", "owner_path", "error"}


def import_catalogs():
    for path in sorted(SOURCE.rglob("*.py")):
        if re.search(r"\((Message|Problem)Code\):", path.read_text(encoding="utf-8")):
            importlib.import_module(".".join(path.relative_to(SOURCE).with_suffix("").parts))
    catalogs = [*MessageCode.__subclasses__(), *ProblemCode.__subclasses__()]
    return [catalog for catalog in catalogs if catalog.__module__.startswith("plainfit.")]


CATALOGS = import_catalogs()
for_each_catalog = pytest.mark.parametrize("catalog", CATALOGS, ids=lambda c: c.__name__)


@cache
def collect_calls():
    """Map the source of each called attribute to the keyword names of each call."""
    calls = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                calls[ast.unparse(node.func)].append({keyword.arg for keyword in node.keywords})
    return calls


def parse_fields(*templates):
    """Map each parameter of `templates` to the format specs that it is used with."""
    specs = defaultdict(set)
    for template in templates:
        for _, field, spec, _ in Formatter().parse(template):
            if field:
                name, _, attribute = field.partition(".")
                specs[name].add("attribute" if attribute else spec)
                for nested_name in parse_fields(spec):
                    specs[nested_name].add("")
    return specs


def list_templates(code):
    return code.value if isinstance(code, ProblemCode) else [code.value]


def build_example(name, specs):
    kinds = {spec.partition(" ")[0] for spec in specs} - {"", "quote"}
    if "attribute" in kinds:
        return SimpleNamespace(location="L", cause="C", fix="F", detail="")
    if kinds & {"list", "suggest"}:
        return [f"<{name}>"]
    return 2 if kinds else f"<{name}>"


def test_codes_are_unique():
    counts = Counter(name for catalog in CATALOGS for name in catalog.__members__)
    assert len(counts) > 200
    assert [name for name, count in counts.items() if count > 1] == []


@for_each_catalog
def test_no_code_is_an_alias(catalog):
    """Enum would merge two members that have the same templates."""
    assert [code.name for code in catalog] == list(catalog.__members__)


@for_each_catalog
def test_every_code_is_called_with_the_parameters_of_its_templates(catalog):
    for code in catalog:
        expected = set(parse_fields(*list_templates(code)))
        expected -= LATE_PARAMETERS.get(catalog.__name__, set())
        reserved = {"key", "location"} if isinstance(code, ProblemCode) else set()
        calls = collect_calls()[f"{catalog.__name__}.{code.name}"]
        assert calls, f"{code} is unused"
        assert [keywords - reserved for keywords in calls] == [expected] * len(calls), code


@for_each_catalog
def test_every_template_formats(catalog):
    for code in catalog:
        fields = parse_fields(*list_templates(code))
        assert str(code(**{name: build_example(name, specs) for name, specs in fields.items()}))


@for_each_catalog
def test_only_detail_uses_private_parameters(catalog):
    for code in catalog:
        shared_fields = set(parse_fields(*list_templates(code)[:2]))
        assert not shared_fields & PRIVATE_PARAMETERS, code
        assert not any("detail}" in template for template in list_templates(code)[:2]), code
