"""Splits the gap between two groups or two periods into each variable's part and a remainder."""

from dataclasses import replace

from plainfit.analysis.questions import QuestionContext
from plainfit.analysis.questions.decomposition.gap import decompose_gap
from plainfit.analysis.questions.decomposition.group_frame import Comparison
from plainfit.analysis.questions.decomposition.groups import resolve_groups
from plainfit.analysis.questions.decomposition.periods import resolve_periods
from plainfit.design.model_frame import ModelFrame
from plainfit.results.models import Model
from plainfit.results.questions.decomposition import Decomposition


def answer_question(context: QuestionContext, model: Model) -> Model:
    answer, comparison = _resolve_comparison(context.frame)
    if comparison:
        answer = decompose_gap(context.frame, comparison, model, answer)
    return replace(model, decomposition=answer)


def set_default_endpoints(pooled_frame: ModelFrame) -> ModelFrame:
    """Fix `from` and `to` on the rows of all segments, so that each compares the same groups."""
    answer, spec = _resolve_comparison(pooled_frame)[0], pooled_frame.spec
    assert spec.model.decompose
    if not (answer.start.name and answer.end.name):
        return pooled_frame
    config = spec.model.decompose.model_copy(
        update={"from": answer.start.name, "to": answer.end.name}
    )
    model_config = spec.model.model_copy(update={"decompose": config})
    return replace(pooled_frame, spec=replace(spec, model=model_config))


def _resolve_comparison(frame: ModelFrame) -> tuple[Decomposition, Comparison | None]:
    """Return a record that names the groups, and their rows unless that record is `withheld`."""
    config = frame.spec.model.decompose
    assert config
    return (resolve_periods if config.period else resolve_groups)(frame, config)
