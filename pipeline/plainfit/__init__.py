"""Regression reports in plain English, from a YAML file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plainfit.api import Report, fit, run
    from plainfit.core.problems import ConfigError, PlainfitError, RunError

__version__ = "0.1.0"
__all__ = ["ConfigError", "PlainfitError", "Report", "RunError", "fit", "run"]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'plainfit' has no attribute {name!r}")
    module_name = "core.problems" if name.endswith("Error") else "api"
    return getattr(import_module(f"plainfit.{module_name}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
