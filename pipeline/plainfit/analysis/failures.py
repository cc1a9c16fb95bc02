"""Converts exceptions to problems, and problems to text that is safe to share."""

import logging
import re
from collections.abc import Iterable

from plainfit.analysis.problem_codes import AnalysisProblem
from plainfit.core.problems import Key, PlainfitError, Problem

log = logging.getLogger(__name__)
# The directories of a POSIX, Windows or UNC path. A name may contain a space, but not end with one.
_ABSOLUTE_DIRECTORY = re.compile(
    r"""(?<![^\s'"`(=])(?:[A-Za-z]:[/\\]+|[/\\]+(?=[^\s/\\]+[/\\]))"""
    r"(?:[^/\\\n:]*[^\s/\\:][/\\]+)*"
)


def convert_to_problems(error: Exception, key: Key = ()) -> tuple[Problem, ...]:
    """Return the problems of `error`. An internal error is logged and attributed to `key`.

    The message of an internal error is stored in `detail`, because it can contain a cell value or a
    path.
    """
    if isinstance(error, PlainfitError):
        return error.problems
    log.debug("Internal error", exc_info=error)
    return (
        AnalysisProblem.INTERNAL_ERROR(error_type=type(error).__name__, error=str(error), key=key),
    )


def format_shared_text(problems: Iterable[Problem]) -> str:
    return remove_directories("\n".join(problem.format_shared() for problem in problems))


def remove_directories(text: str) -> str:
    """Reduce each absolute path to its file name, such as one that a library's message quotes."""
    return _ABSOLUTE_DIRECTORY.sub("", text)
