"""The text of the checks, their order of severity, and the overall verdict."""

from dataclasses import dataclass
from typing import Protocol

from plainfit.methods.diagnostics import DIAGNOSTICS, import_diagnostic
from plainfit.narrative.formatting.emphasis import mark_soft, mark_strong
from plainfit.narrative.formatting.grammar import capitalize_first, format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.models import Check

AUTOMATIC_ERRORS_REMEDY = f"Let plainfit allow for it: {mark_strong('errors: auto')}"
MIN_ROWS_PER_TERM = 3  # below this, `few_rows` sorts first


@dataclass(frozen=True)
class Verdict:
    """`explanation` follows `answer`. It may appear on the summary page, so it is non-technical."""

    question: str
    answer: str
    explanation: str
    warning: str = ""  # a clause with no initial capital, so that it can continue a sentence
    remedy: str = ""
    technical_detail: str = ""
    statement: str = ""  # the finding alone, where a headline or a lead quotes it


class CheckDescriber(Protocol):
    """A diagnostic's module implements this."""

    def describe_check(self, labels: ModelLabels, check: Check) -> Verdict:
        """Return the text of `check`, from stored records alone."""


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    describer: CheckDescriber = import_diagnostic(check.code)
    return describer.describe_check(labels, check)


def list_validity_checks(checks: tuple[Check, ...]) -> list[Check]:
    """Return the `checks` that test the model's validity, most severe first."""
    return [check for check in sort_by_severity(checks) if DIAGNOSTICS[check.code].tests_validity]


def sort_by_severity(checks: tuple[Check, ...]) -> list[Check]:
    def get_sort_key(check: Check) -> tuple[bool, bool, int]:
        return (
            not check.caution,
            not _has_too_few_rows_per_term(check),
            -DIAGNOSTICS[check.code].severity,
        )

    return sorted(checks, key=get_sort_key)


def _has_too_few_rows_per_term(check: Check) -> bool:
    """Below `MIN_ROWS_PER_TERM`, the sample size is the likely cause of other failed checks."""
    figures = check.figures
    return check.code == "few_rows" and figures["rows"] < MIN_ROWS_PER_TERM * figures["terms"]


def format_verdict(check_verdict: Verdict) -> str:
    return " ".join(
        filter(
            None,
            [
                check_verdict.answer,
                check_verdict.explanation,
                check_verdict.technical_detail and mark_soft(check_verdict.technical_detail),
            ],
        )
    )


def build_checks_title(checks: list[Check]) -> str:
    cautions = [check for check in checks if check.caution]
    if not cautions:
        return f"Yes: all {format_count(len(checks), 'check')} pass"
    is_severe = len(cautions) > 3 or any(DIAGNOSTICS[check.code].is_critical for check in cautions)
    passed_text = format_count(len(checks) - len(cautions), "check passes", "checks pass")
    caution_text = format_count(len(cautions), "calls", "call")
    return capitalize_first(
        f"{'only with care' if is_severe else 'mostly'}: {passed_text} and {caution_text} for "
        "caution"
    )
