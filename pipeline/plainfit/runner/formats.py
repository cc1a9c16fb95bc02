"""The formats that a run can write, and their files."""

from collections.abc import Collection, Iterable

from plainfit.core.problems import ConfigError
from plainfit.renderers.registry import OUTPUT_FORMATS
from plainfit.runner.problem_codes import RunnerProblem

LOG_FILE, ROTATED_LOG_FILE, INPUTS_FILE = "run.log", "run.old.log", "inputs.json"
FORMATS = {name: entry.file_names for name, entry in OUTPUT_FORMATS.items()}
RESULTS_FILE, HTML_FILE, PDF_FILE = FORMATS["json"][0], FORMATS["html"][0], FORMATS["pdf"][0]
OUTPUT_FILES = tuple(name for names in FORMATS.values() for name in names)
DEFAULT_FORMATS = "html,pdf"
# The formats that a reader opens, in order of preference, with the text of their links.
LINK_TEXTS = {"html": "Report", "pdf": "PDF", "docx": "Word", "pptx": "Slides", "tex": "LaTeX"}
LINKED_FILES = {FORMATS[name][0]: text for name, text in LINK_TEXTS.items()}


def parse_formats(text: str) -> tuple[str, ...]:
    requested = {"json", *text.lower().replace(",", " ").split()}
    if unknown := sorted(requested - FORMATS.keys()):
        raise ConfigError(
            *(
                RunnerProblem.UNKNOWN_FORMAT(name=name, choices=FORMATS, location="--formats")
                for name in unknown
            )
        )
    return sort_formats(requested)


def sort_formats(names: Collection[str]) -> tuple[str, ...]:
    """Return `names` in the order of writing, without duplicates."""
    return tuple(name for name in FORMATS if name in names)


def list_file_names(formats: Iterable[str]) -> list[str]:
    return [name for format_name in formats for name in FORMATS[format_name]]


def has_report(formats: tuple[str, ...]) -> bool:
    return any(OUTPUT_FORMATS[name].is_full_report for name in formats)
