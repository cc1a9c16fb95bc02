"""Convert YAML or a Python mapping to dicts, lists and strings, with the line of every key.

Scalars stay strings, because YAML's implicit typing parses NO as false and 010 as 8.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import yaml

from plainfit.config.problem_codes import SyntaxProblem
from plainfit.config.value_types import quote_value
from plainfit.config.yaml_syntax import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_VALUES,
    TOO_DEEP,
    TOO_LARGE,
    compose_document,
    normalize_yaml,
)
from plainfit.core.problems import ConfigError, Key, Problem

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass
class Document:
    """`problems` are the errors that do not prevent parsing, each with its line number."""

    tree: Any
    lines: dict[Key, int] = field(default_factory=dict)
    problems: list[tuple[int, Problem]] = field(default_factory=list)


def read_text(path: Path) -> str:
    def raise_error(problem: Problem) -> NoReturn:
        raise ConfigError(replace(problem, location=str(path))) from None

    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        reason = (error.strerror or "unknown error").lower()
        raise_error(SyntaxProblem.CONFIG_UNREADABLE(reason=reason))
    if len(content) > MAX_BYTES:
        raise_error(SyntaxProblem.CONFIG_FILE_TOO_LARGE(limit=MAX_BYTES))
    if content.isascii():
        return content.decode()
    import charset_normalizer  # slow to load

    # charset_normalizer ranks Windows-1252 first for a single € in UTF-8, so only its candidates
    # are used. `preemptive_behaviour` is off so that a dataset's `encoding: cp1252` is ignored.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise_error(SyntaxProblem.CONFIG_NOT_TEXT())
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


def parse_yaml(text: str, file: str) -> Document:
    text = normalize_yaml(text)
    root = compose_document(text, file)
    builder = _TreeBuilder(text, file)
    return Document(
        builder.convert_node(root, ()) if root else None, builder.lines, builder.problems
    )


def convert_mapping(mapping: Mapping[str, Any]) -> Document:
    return Document(_TreeBuilder("", "").convert_object(mapping, ()))


class _TreeBuilder:
    def __init__(self, text: str, file: str) -> None:
        self.text_lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text)
        self.file = file
        self.lines: dict[Key, int] = {}
        self.problems: list[tuple[int, Problem]] = []
        self.value_count = 0
        self.character_count = 0

    def count_value(self, depth: int, text: str = "") -> None:
        """Enforce the size limits. Every use of an alias counts, which bounds alias expansion."""
        self.value_count += 1
        self.character_count += len(text)
        if depth > MAX_DEPTH:
            raise ConfigError(replace(TOO_DEEP, location=self.file))
        if self.value_count > MAX_VALUES or self.character_count > MAX_BYTES:
            raise ConfigError(replace(TOO_LARGE, location=self.file))

    def convert_object(self, value: Any, key: Key) -> Any:
        self.count_value(len(key))
        if isinstance(value, Mapping):
            return {_format_scalar(k): self.convert_object(v, (*key, k)) for k, v in value.items()}
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [self.convert_object(item, (*key, i)) for i, item in enumerate(value)]
        return None if value is None else _format_scalar(value)

    def convert_node(self, node: yaml.Node, key: Key) -> Any:
        if isinstance(node, yaml.ScalarNode):
            self.count_value(len(key), node.value)
            return node.value
        self.count_value(len(key))
        if isinstance(node, yaml.SequenceNode):
            self.lines.update(
                {(*key, i): _get_line_number(item) for i, item in enumerate(node.value)}
            )
            return [self.convert_node(item, (*key, i)) for i, item in enumerate(node.value)]
        tree = {}
        for name, (key_node, value) in self.collect_entries(node, len(key)).items():
            self.lines[*key, name] = _get_line_number(key_node)
            tree[name] = self.convert_entry(value, (*key, name))
        return tree

    def convert_entry(self, node: yaml.Node, key: Key) -> Any:
        """Convert a mapping's value. NULL and None stay strings, since they are common in data."""
        value = self.convert_node(node, key)
        if not isinstance(node, yaml.ScalarNode) or node.style or value not in ("", "~", "null"):
            return value
        # In `accent: #0A6299` the value parses as a comment. An empty dict is valid for a section,
        # and is rejected by every other key.
        line_tail = "".join(self.text_lines[_get_line_number(node) - 1 : _get_line_number(node)])[
            node.start_mark.column :
        ]
        return {} if not value and line_tail.lstrip().startswith("#") else None

    def collect_entries(
        self, node: yaml.Node, depth: int
    ) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """Return the entries of `node`. Explicit keys override << merges; the first merge wins."""
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        explicit: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                self.add_problem(key_node, SyntaxProblem.KEY_NOT_TEXT())
            elif key_node.value == "<<" and not key_node.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    self.count_value(depth + 1)
                    if isinstance(source, yaml.MappingNode):
                        for name, entry in self.collect_entries(source, depth + 1).items():
                            self.count_value(depth)
                            merged.setdefault(name, entry)
                    else:
                        self.add_problem(key_node, SyntaxProblem.INVALID_MERGE())
            elif key_node.value in explicit:
                first_line = _get_line_number(explicit[key_node.value][0])
                self.add_problem(
                    key_node,
                    SyntaxProblem.DUPLICATE_KEY(
                        value=quote_value(key_node.value), first_line=first_line
                    ),
                )
            else:
                explicit[key_node.value] = key_node, value
        return merged | explicit

    def add_problem(self, node: yaml.Node, problem: Problem) -> None:
        self.count_value(0)
        line = _get_line_number(node)
        self.problems.append((line, replace(problem, location=f"{self.file}:{line}")))


def _get_line_number(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _format_scalar(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    # A lone surrogate is a valid str, but pydantic rejects it.
    return text.encode(errors="backslashreplace").decode()
