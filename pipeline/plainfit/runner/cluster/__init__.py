"""Running on Dask distributed. Only this file may be imported where Dask is not installed."""

import re

from plainfit.core.problems import ConfigError, RunError
from plainfit.runner.problem_codes import ClusterProblem

_ADDRESS_PATTERN = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>[0-9]{1,5})")


def check_address(address: str) -> None:
    """Dask would take an empty address as a request to start a local cluster."""
    if not ((match := _ADDRESS_PATTERN.fullmatch(address)) and 0 < int(match["port"]) < 2**16):
        raise ConfigError(
            ClusterProblem.INVALID_SCHEDULER_ADDRESS(address=address, location="--cluster")
        )


def build_killed_worker_error() -> RunError:
    return RunError(ClusterProblem.WORKERS_KILLED(location="--cluster"))
