"""Parse text into YAML nodes, and convert the parser's errors to `Problem` records.

No message quotes a line of the file, since it might contain a password.
"""

import re
from dataclasses import replace

import yaml

from plainfit.config.problem_codes import SyntaxProblem
from plainfit.core.problems import ConfigError, Problem

MAX_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_DEPTH = 20
TOO_LARGE = SyntaxProblem.TOO_LARGE(max_values=MAX_VALUES, max_characters=MAX_BYTES)
TOO_DEEP = SyntaxProblem.TOO_DEEP(max_depth=MAX_DEPTH)

# The C parser is faster, and accepts the tabs that YAML allows between and after values.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ALLOWED_TAGS = {
    None,
    *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map")),
}
# Parser message pattern to the problem, and whether to report the line of `context_mark`.
_SYNTAX_ERRORS = {
    "nesting depth": (TOO_DEEP, False),
    "escape|hexdec": (SyntaxProblem.BACKSLASH_ESCAPE(), False),
    "quoted scalar": (SyntaxProblem.UNCLOSED_YAML_QUOTE(), True),
    "flow": (SyntaxProblem.UNCLOSED_BRACKET(), True),
    "simple key": (SyntaxProblem.NOT_KEY_VALUE(), True),
    "mapping values": (SyntaxProblem.MISPLACED_COLON(), False),
    "duplicate anchor": (SyntaxProblem.DUPLICATE_ANCHOR(), False),
    "alias": (SyntaxProblem.UNKNOWN_ALIAS(), False),
    "cannot start any token|block node|block scalar|anchor|tag|entries are not": (
        SyntaxProblem.RESERVED_CHARACTER(),
        False,
    ),
}


def normalize_yaml(text: str) -> str:
    """Remove Markdown fences, no-break spaces and tab indentation. Line numbers are preserved."""
    text = re.sub("(?m)^```(ya?ml)?(?=\r?$)", "", text)
    text = re.sub("(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text)
    text = re.sub(r"(?m)^([ \t]*(-|[\w.-]+:))\xa0", r"\1 ", text)
    # If other lines are indented with spaces, the width of a tab is ambiguous.
    if not re.search(r"(?m)^\t* ++[^\r\n#]", text):
        text = re.sub(r"(?m)^\t+", lambda indent: "  " * len(indent[0]), text)
    return text


def compose_document(text: str, file: str) -> yaml.Node | None:
    """Return the root node of the only document in `text`, or None if it is empty."""

    def build_error(line: int, problem: Problem) -> ConfigError:
        return ConfigError(replace(problem, location=f"{file}:{line + 1}"))

    if match := yaml.reader.Reader.NON_PRINTABLE.search(text):
        raise build_error(
            text.count("\n", 0, match.start()),
            SyntaxProblem.CONTROL_CHARACTER(code_point=ord(match[0])),
        )
    try:
        # Composing recurses, so the limits are checked first, on the stream of events.
        depth = 0
        for count, event in enumerate(yaml.parse(text, _LOADER)):
            line = event.start_mark.line if event.start_mark else 0
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise build_error(line, TOO_DEEP)
            if count > 3 * MAX_VALUES:  # a key, a start and an end
                raise build_error(line, TOO_LARGE)
            if getattr(event, "tag", None) not in _ALLOWED_TAGS:
                raise build_error(line, SyntaxProblem.YAML_TAG())
        documents = [node for node in yaml.compose_all(text, _LOADER) if node.value]
    except yaml.MarkedYAMLError as error:
        raise build_error(*_describe_yaml_error(error, text.splitlines())) from None
    if len(documents) > 1:
        raise build_error(documents[1].start_mark.line, SyntaxProblem.SECOND_DOCUMENT())
    return documents[0] if documents else None


def _describe_yaml_error(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, Problem]:
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if re.match(" *\t", lines[line]):
        return line, SyntaxProblem.MIXED_INDENTATION()
    for pattern, (problem, uses_context_line) in _SYNTAX_ERRORS.items():
        if re.search(pattern, f"{error.context} {error.problem}"):
            return (
                error.context_mark.line if uses_context_line and error.context_mark else line,
                problem,
            )
    return line, SyntaxProblem.INVALID_YAML()
