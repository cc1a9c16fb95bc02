"""The pages and slides of the answers to a model's questions."""

from typing import Protocol

from plainfit.document.slides import Slide
from plainfit.document.tree import Block, Section
from plainfit.methods.questions import import_question
from plainfit.narrative.questions import FittedSubject, list_answered_questions


class AnswerPresenter(Protocol):
    """A question's module implements this. At least one model of `subject` has an answer."""

    def build_summary_blocks(self, subject: FittedSubject, size: int) -> list[Block]:
        """Return the blocks for page 1. `size` falls from 5 to 1 until the page fits."""

    def build_section(self, subject: FittedSubject, anchor: str) -> Section | None:
        """Return what page 1 leaves out, or None if there is nothing."""

    def build_slides(self, subject: FittedSubject) -> list[Slide]: ...


def list_presenters(subject: FittedSubject) -> dict[str, AnswerPresenter]:
    return {name: import_question("document", name) for name in list_answered_questions(subject)}
