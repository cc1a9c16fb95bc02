"""Answers a model's questions, after its fits and checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from plainfit.analysis.contrasts.contrast_estimator import ContrastEstimator
from plainfit.analysis.dependence.structure import StructuredFits
from plainfit.design.model_frame import ModelFrame
from plainfit.estimators.fitted_model import FittedModel
from plainfit.methods.questions import QUESTIONS, import_question
from plainfit.results.models import Model


@dataclass(frozen=True, kw_only=True)
class QuestionContext:
    frame: ModelFrame  # as the config specifies it
    structure: StructuredFits
    fit: FittedModel  # the summary's, which may be another shape or adjusted for time
    estimators: Mapping[str, list[ContrastEstimator]]  # by shape, for each view of the outcome
    previous: Model | None  # the last successful result of this model and segment


class QuestionAnswerer(Protocol):
    """A question's module implements this."""

    def answer_question(self, context: QuestionContext, model: Model) -> Model:
        """Return `model` with the answer. Data that cannot support one give a stored reason."""


def answer_questions(context: QuestionContext, model: Model) -> Model:
    for name, question in QUESTIONS.items():
        if question.config_key is None or getattr(context.fit.config, question.config_key):
            answerer: QuestionAnswerer = import_question("analysis", name)
            model = answerer.answer_question(context, model)
    return model
