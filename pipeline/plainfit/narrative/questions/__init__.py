"""The text of the answers to a model's questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from plainfit.methods.questions import QUESTIONS, import_question
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.segments import SegmentNarrator

# One configured model that has results, whole or in segments.
FittedSubject = ModelLabels | SegmentNarrator


@dataclass(frozen=True, kw_only=True)
class AnswerText:
    """What an answer contributes to page 1 and to messages. Empty fields change nothing."""

    headline: str = ""
    lead: str = ""  # replaces the model's lead, with `headline`
    sentences: Sequence[str] = ()  # for messages, in place of the blocks on page 1
    method_notes: Sequence[str] = ()
    findings_note: str = ""  # a method note that is omitted if page 1 has no ordinary findings
    disclaimer: str = ""  # replaces the note that findings are associations
    max_findings: int | None = None  # of the ordinary ones, on page 1


class AnswerDescriber(Protocol):
    """A question's module implements this."""

    def describe_answer(self, subject: FittedSubject) -> AnswerText:
        """At least one model of `subject` has an answer."""


def list_answered_questions(subject: FittedSubject) -> list[str]:
    models = [subject.model] if isinstance(subject, ModelLabels) else subject.fitted_models
    return [name for name in QUESTIONS if any(getattr(model, name) for model in models)]


def describe_answers(subject: FittedSubject) -> AnswerText:
    """Merge the texts of all answers. The first headline and disclaimer take precedence."""
    describers: list[AnswerDescriber] = [
        import_question("narrative", name) for name in list_answered_questions(subject)
    ]
    texts = [describer.describe_answer(subject) for describer in describers]
    first = next((text for text in texts if text.headline), AnswerText())
    has_findings = all(text.max_findings != 0 for text in texts)
    findings_notes = [text.findings_note for text in texts if text.findings_note and has_findings]
    return AnswerText(
        headline=first.headline,
        lead=first.lead,
        sentences=[sentence for text in texts for sentence in text.sentences],
        method_notes=[note for text in texts for note in text.method_notes] + findings_notes,
        disclaimer=next((text.disclaimer for text in texts if text.disclaimer), ""),
        max_findings=min(
            (t.max_findings for t in texts if t.max_findings is not None), default=None
        ),
    )
