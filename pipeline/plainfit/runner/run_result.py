"""The options, result and exit status of a config's run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from plainfit.core.problems import ConfigError, Problem
from plainfit.runner.history.manifest import Manifest


class ExitStatus(IntEnum):
    SUCCESS = 0
    FAILED = 1
    CONFIG_ERROR = 2
    ALERT = 3

    @classmethod
    def from_error(cls, error: Exception) -> "ExitStatus":
        return cls.CONFIG_ERROR if isinstance(error, ConfigError) else cls.FAILED

    @classmethod
    def get_most_severe(cls, statuses: Iterable["ExitStatus"]) -> "ExitStatus":
        severity_order = (cls.SUCCESS, cls.ALERT, cls.FAILED, cls.CONFIG_ERROR)
        return max(statuses, key=severity_order.index, default=cls.SUCCESS)


@dataclass(frozen=True)
class RunOptions:
    output_root: Path
    formats: tuple[str, ...]
    force: bool = False


@dataclass(frozen=True)
class RunResult:
    """`run` is the newest run in the history, or None if the job did not store or verify one.

    `is_published` is False if the published files are those of an older run.
    """

    config_path: Path
    status: ExitStatus
    run: Manifest | None = None
    skipped: bool = False
    problems: Sequence[Problem] = ()
    alerts: list[str] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)
    is_published: bool = True

    @property
    def errors(self) -> list[str]:
        """The full text of each problem, which is not for shared files."""
        return list(dict.fromkeys(map(str, self.problems)))
