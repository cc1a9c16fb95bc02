"""Parses `filter` and `derive` expressions to find their columns and disallowed constructs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from plainfit.config.schema import Dataset
from plainfit.core.problems import Key, Problem
from plainfit.data import limits
from plainfit.data.problem_codes import ExpressionProblem

_SANDBOX_CONFIG = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "512MB",
    "threads": 1,
}

_DISALLOWED_CLASSES = {
    "WINDOW": "a window function",
    "SUBQUERY": "a subquery",
    "STAR": "* or COLUMNS()",
    "POSITIONAL_REFERENCE": "a column's position",
    "PARAMETER": "a parameter",
    "LAMBDA": "a lambda",
}
# These functions produce rows or cells of unbounded size.
_GENERATORS = {"unnest", "unlist", "repeat", "range", "generate_series", "list_resize"}
# A cast to an integer rounds, which would move a serial date's afternoon to the next day.
_SERIAL_DATE_CAST = re.compile(r"""(?i)(DATE\s*'1899-12-30'\s*\+\s*)(\w+|"[^"]+")(?=::INT)""")
_SUBTRACTIONS = {"-", "age", "date_diff", "datediff", "date_sub", "datesub"}
_ARITHMETIC = {"+", "*", "/", "//", "abs", "round", "ln", "epoch", "epoch_ms", "date_part"}
# A cast to a date or a time of day, or a unit of a day or more.
_CALENDAR_TERM = re.compile(r"(?i)(::|\bas )\s*(date|time)\b|'(day|week|month|quarter|year)s?'")
_CLOCK_KEYWORDS = {
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
}
_CLOCK_FUNCTIONS = _CLOCK_KEYWORDS | {
    *("now", "today", "ago", "age", "transaction_timestamp"),
    *("get_current_time", "get_current_timestamp", "current_localtime", "current_localtimestamp"),
}


@dataclass(frozen=True, slots=True)
class Expression:
    sql: str
    key: Key
    columns: tuple[str, ...] = ()
    uses_clock: bool = False
    problems: tuple[Problem, ...] = ()
    is_elapsed_time: bool = False  # it subtracts, and reads no calendar field


def check_expressions(name: str, dataset: Dataset) -> list[Problem]:
    """The problems that can be detected without reading the data."""
    condition, derived = parse_expressions(name, dataset)
    return [
        p
        for expression in [*derived.values(), condition]
        if expression
        for p in expression.problems
    ]


def depends_on_clock(dataset: Dataset) -> bool:
    """Whether `filter` or `derive` uses the current date or time."""
    condition, derived = parse_expressions("", dataset)
    return any(
        expression and expression.uses_clock for expression in [*derived.values(), condition]
    )


def parse_expressions(
    name: str, dataset: Dataset
) -> tuple[Expression | None, dict[str, Expression]]:
    """The filter, and each derived column's expression."""
    key = ("datasets", name)
    derived = {
        derived_name: _parse_expression(sql, (*key, "derive", derived_name))
        for derived_name, sql in dataset.derive.items()
    }
    return _parse_expression(dataset.filter, (*key, "filter")) if dataset.filter else None, derived


def connect_duckdb() -> Any:
    """A DuckDB connection with no access to files, the network or Python objects."""
    import duckdb

    connection = duckdb.connect(config=_SANDBOX_CONFIG)  # type: ignore[arg-type]
    # Levels are merged case-insensitively, so comparisons are case-insensitive too.
    connection.execute("SET default_collation = 'nocase'; SET TimeZone = 'UTC'")
    connection.execute("SET lock_configuration = true")
    return connection


@cache
def _parse_expression(text: str, key: Key) -> Expression:
    def build_invalid_expression(problem: Problem) -> Expression:
        return Expression(text, key, problems=(replace(problem, key=key),))

    if len(text) > limits.EXPRESSION_CHARACTERS:
        return build_invalid_expression(
            ExpressionProblem.EXPRESSION_TOO_LONG(limit=limits.EXPRESSION_CHARACTERS)
        )
    sql = _SERIAL_DATE_CAST.sub(r"\1floor(\2)", f"({_convert_backticks(text)}\n)")
    try:
        tree = _parse_syntax_tree(sql)
        if tree["error"]:
            return build_invalid_expression(
                ExpressionProblem.INVALID_SQL(message=tree["error_message"])
            )
        selected = tree["statements"][0]["node"].get("select_list", [])
        if len(selected) != 1 or _strip_select_lists(tree) != _strip_select_lists(
            _parse_syntax_tree("1")
        ):
            return build_invalid_expression(ExpressionProblem.SEVERAL_EXPRESSIONS())
        nodes = list(_iterate_nodes(selected))
    except RecursionError:
        return build_invalid_expression(ExpressionProblem.EXPRESSION_TOO_DEEP())
    names = [".".join(node["column_names"]) for node in nodes if node["class"] == "COLUMN_REF"]
    called_functions = {
        node["function_name"].lower() for node in nodes if node["class"] == "FUNCTION"
    }
    clock_references = (
        called_functions & _CLOCK_FUNCTIONS or {name.lower() for name in names} & _CLOCK_KEYWORDS
    )
    columns = dict.fromkeys(name for name in names if name.lower() not in _CLOCK_KEYWORDS)
    problems = dict.fromkeys(
        replace(violation, key=key) for node in nodes if (violation := _find_violation(node))
    )
    is_elapsed_time = (
        bool(called_functions & _SUBTRACTIONS)
        and called_functions <= _SUBTRACTIONS | _ARITHMETIC
        and not _CALENDAR_TERM.search(sql)
    )
    return Expression(
        sql, key, tuple(columns), bool(clock_references), tuple(problems), is_elapsed_time
    )


def _convert_backticks(text: str) -> str:
    """Replace backticks, which formulas use around names, with double quotes."""

    def convert_quotes(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else '"' + match[1].replace('"', '""') + '"'

    return re.sub(r"""'[^']*'|"[^"]*"|`([^`]*)`""", convert_quotes, text)


def _parse_syntax_tree(sql: str) -> Any:
    statement = f"SELECT {sql}".encode(errors="replace").decode().replace("\0", "?")
    literal = statement.replace("'", "''")
    with _get_parser_connection().cursor() as cursor:
        return json.loads(cursor.execute(f"SELECT json_serialize_sql('{literal}')").fetchone()[0])


def _strip_select_lists(tree: Any) -> list[Any]:
    """The statements of `tree` without their select lists."""
    return [statement["node"] | {"select_list": None} for statement in tree["statements"]]


def _iterate_nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
        if tree["class"] in _DISALLOWED_CLASSES:
            return
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _iterate_nodes(child)


def _find_violation(node: dict[str, Any]) -> Problem | None:
    if construct := _DISALLOWED_CLASSES.get(node["class"]):
        return ExpressionProblem.DISALLOWED_CONSTRUCT(construct=construct)
    if node["class"] == "COLUMN_REF" and len(node["column_names"]) > 1:
        return ExpressionProblem.DOTTED_NAME(name=".".join(node["column_names"]))
    if node["class"] != "FUNCTION" or node["is_operator"]:
        return None
    name, functions = node["function_name"].lower(), _load_function_restrictions()
    if name == "log" and len(node["arguments"]) < 2:
        return ExpressionProblem.AMBIGUOUS_LOG()
    if name in _GENERATORS:
        return ExpressionProblem.DISALLOWED_CONSTRUCT(construct=f"{name}()")
    if name not in functions:
        allowed = (function for function, reason in functions.items() if not reason)
        return ExpressionProblem.UNKNOWN_FUNCTION(
            name=name, choices=filter(str.isidentifier, allowed)
        )
    if restriction := functions[name]:
        return ExpressionProblem.RESTRICTED_FUNCTION(name=name, restriction=restriction)
    return None


@cache
def _get_parser_connection() -> Any:
    return connect_duckdb()


@cache
def _load_function_restrictions() -> dict[str, str]:
    """Map each function name to the reason that it is disallowed, or to "" if it is allowed."""
    query = """
        SELECT lower(function_name), function_type, stability, macro_definition
        FROM duckdb_functions() WHERE function_type IN ('scalar', 'aggregate', 'macro')
    """
    with _get_parser_connection().cursor() as cursor:
        rows = cursor.execute(query).fetchall()
    reasons = dict.fromkeys((row[0] for row in rows), "")
    for name, kind, stability, _ in rows:
        if kind == "aggregate":
            reasons[name] = "is an aggregate, which needs many rows"
        elif stability == "VOLATILE":
            reasons[name] = "would give another result on each run"
    # A macro such as geomean inherits its callees' restrictions. Two passes cover nested macros.
    for name, _, _, body in 2 * [row for row in rows if row[1] == "macro"]:
        called_functions = re.findall(r'(\w+)"?\(', body.lower())
        inherited_reasons = (
            reasons.get(c, "") or "makes rows" * (c in _GENERATORS) for c in called_functions
        )
        reasons[name] = next(filter(None, inherited_reasons), reasons[name])
    return reasons
