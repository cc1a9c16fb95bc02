"""User-facing errors: a code with parameters, from which a cause and a fix are formatted."""

from dataclasses import dataclass, field, replace
from enum import Enum

from plainfit.core.messages import Parameters, format_template

Key = tuple[str | int, ...]


class ProblemCode(Enum):
    """The base of a catalog. A member's name is its code, and its value is its templates.

    Only `detail` may use a parameter that holds a data value or an absolute path.
    """

    def __init__(self, cause: str, fix: str, detail: str = "") -> None:
        self.cause, self.fix, self.detail = cause, fix, detail

    def __call__(self, *, key: Key = (), location: str = "", **parameters: object) -> "Problem":
        return Problem(self, Parameters(parameters), key, location)


@dataclass(frozen=True, slots=True)
class Problem:
    """`key` is the invalid config entry, and `location` a file and line.

    `parameters` may be private, so a shared file gets only the text of `format_shared`.
    """

    code: ProblemCode
    parameters: Parameters = field(repr=False)
    key: Key = ()
    location: str = ""

    @property
    def cause(self) -> str:
        return format_template(self.code.cause, self.parameters)

    @property
    def fix(self) -> str:
        return format_template(self.code.fix, self.parameters)

    @property
    def detail(self) -> str:
        return format_template(self.code.detail, self.parameters)

    def bind_parameters(self, **parameters: object) -> "Problem":
        """Add the parameters that were unknown where the problem was detected."""
        return replace(self, parameters=Parameters(self.parameters | parameters))

    def __str__(self) -> str:
        """The full text, for stderr, `run.log` and exceptions."""
        return self._format_message(f" {detail}" if (detail := self.detail) else "")

    def format_shared(self) -> str:
        """The text for reports, `results.json` and messages, which other people read."""
        return self._format_message("")

    def _format_message(self, detail: str) -> str:
        return f"{self.location and f'{self.location}: '}{self.cause}{detail}\n  Fix: {self.fix}"


class PlainfitError(Exception):
    """One or more problems, shown without a traceback."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ConfigError(PlainfitError):
    """The arguments or the config are invalid, regardless of the data."""


class RunError(PlainfitError):
    """A failure that depends on the data or the environment."""
