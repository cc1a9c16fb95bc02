"""Generate the starter config that `plainfit init` prints for a table and an outcome."""

from plainfit.scaffold.config import build_starter_config

__all__ = ["build_starter_config"]
