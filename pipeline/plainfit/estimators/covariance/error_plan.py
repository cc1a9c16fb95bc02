"""Which standard errors a model's tables and conclusions use."""

from collections.abc import Sequence
from dataclasses import dataclass

from plainfit.design.grouping import Grouping, group_by_column
from plainfit.design.model_frame import ModelFrame


@dataclass(frozen=True)
class ErrorKind:
    """`is_corrected` selects the small-sample form: CR2 for `cluster`, fixed-b for `hac`."""

    kind: str
    grouping: Grouping | None = None
    lags: int | None = None
    is_corrected: bool = False


@dataclass(frozen=True)
class ErrorPlan:
    """A conclusion reports the widest interval among the error kinds in `conclusions`."""

    table: ErrorKind
    conclusions: tuple[ErrorKind, ...]

    @property
    def groupings(self) -> list[Grouping]:
        return [error_kind.grouping for error_kind in self.conclusions if error_kind.grouping]

    @property
    def is_classical(self) -> bool:
        return all(error_kind.kind == "classical" for error_kind in self.conclusions)


def plan_explicit_errors(frame: ModelFrame) -> ErrorPlan:
    errors = frame.spec.model.errors
    assert errors is not None
    grouping = group_by_column(frame, errors.cluster) if errors.cluster else None
    is_correctable = errors.kind in ("cluster", "hac")
    conclusions = (ErrorKind(errors.kind, grouping, errors.hac, is_correctable),)
    return ErrorPlan(ErrorKind(errors.kind, grouping, errors.hac), conclusions)


def plan_automatic_errors(
    frame: ModelFrame,
    clusters: Sequence[Grouping],
    periods: Grouping | None,
    has_unequal_variance: bool,
) -> ErrorPlan:
    """The plan for `errors: auto`, given the dependence that is declared or detected."""
    robust = ErrorKind("HC3" if frame.family.capabilities.has_leverage else "HC0")
    clustered = tuple(ErrorKind("cluster", g, is_corrected=True) for g in (*clusters, periods) if g)
    if clustered:
        return ErrorPlan(clustered[0], clustered if clusters else (*clustered, robust))
    if has_unequal_variance or frame.spec.model.weights:
        return ErrorPlan(robust, (robust,))
    default = ErrorKind(frame.family.default_errors)
    return ErrorPlan(default, (default, robust))
