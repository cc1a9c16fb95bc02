"""What the Word and PowerPoint renderers share: a company's reference file, and XML-safe text."""

import re
from collections.abc import Callable
from typing import TypeVar

from plainfit.config.schema import Report
from plainfit.core.problems import RunError
from plainfit.renderers.problem_codes import RenderProblem

T = TypeVar("T")
MAX_REFERENCE_BYTES = 50 * 2**20
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def replace_invalid_characters(text: str) -> str:
    """Replace each character that XML 1.0 forbids, and a carriage return, with a space."""
    return _INVALID_XML_CHARACTER.sub(" ", text)


def load_reference(settings: Report, file_name: str, open_file: Callable[[str], T]) -> T | None:
    """Open `file_name` in `report.templates`. Return None if the config has no such file."""
    directory = settings.templates
    if directory is None:
        return None
    key = ("report", "templates")
    if not directory.is_dir():
        raise RunError(RenderProblem.TEMPLATE_DIRECTORY_NOT_FOUND(name=directory.name, key=key))
    if not (path := directory / file_name).is_file():
        return None
    problem = RenderProblem.INVALID_REFERENCE_FILE(name=file_name, key=key)
    if path.stat().st_size > MAX_REFERENCE_BYTES:
        raise RunError(problem)
    try:
        return open_file(str(path))
    except Exception:  # zipfile, lxml and both libraries each raise their own types
        raise RunError(problem) from None
