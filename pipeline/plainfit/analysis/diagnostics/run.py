"""Runs every diagnostic that applies to a fit."""

from collections.abc import Iterator
from typing import Protocol

from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.methods.diagnostics import DIAGNOSTICS, Diagnostic, import_diagnostic
from plainfit.results.models import Check


class CheckRunner(Protocol):
    """A diagnostic's module implements this."""

    def run_check(self, context: DiagnosticContext) -> Check | None:
        """Return the result, passed or raised, or None if there is nothing to report."""


def run_checks(context: DiagnosticContext) -> Iterator[Check]:
    for code, diagnostic in DIAGNOSTICS.items():
        if _is_applicable(diagnostic, context):
            runner: CheckRunner = import_diagnostic(code)
            if check := runner.run_check(context):
                yield check


def _is_applicable(diagnostic: Diagnostic, context: DiagnosticContext) -> bool:
    capabilities = context.frame.family.capabilities
    return (
        diagnostic.stage == "fit"
        and all(getattr(capabilities, name) for name in diagnostic.required_capabilities)
        and (context.has_residuals or not diagnostic.needs_residuals)
    )
