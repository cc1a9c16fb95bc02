"""The Jinja environment. Users' text is always escaped, and overrides run in a sandbox."""

from functools import cache
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from plainfit.document.assets import TEMPLATE_DIRECTORY


@cache
def get_environment(override_directory: Path | None = None) -> SandboxedEnvironment:
    """A file in `override_directory` replaces the built-in template of the same name."""
    directories = [override_directory] if override_directory else []
    return SandboxedEnvironment(
        loader=FileSystemLoader([*directories, TEMPLATE_DIRECTORY]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
