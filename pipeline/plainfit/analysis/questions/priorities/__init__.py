"""Which rated item to look at first. The other modules load only if ratings are possible."""

from dataclasses import replace

from plainfit.analysis.questions import QuestionContext
from plainfit.results.models import Model
from plainfit.results.questions.priorities import MIN_DETECTED_ITEMS

MAX_DETECTED_RATING = 10


def answer_question(context: QuestionContext, model: Model) -> Model:
    """Without the config key, a model that has no sound list gets no answer and no message."""
    config = context.fit.config.priorities
    if not (config.enabled if config else _has_possible_ratings(model)):
        return model
    from plainfit.analysis.questions.priorities.answer import build_priorities

    priorities = build_priorities(context, model)
    return replace(model, priorities=priorities if config or not priorities.reason else None)


def _has_possible_ratings(model: Model) -> bool:
    count = sum(
        len(variable.levels) > 2
        or (
            variable.distribution is not None
            and variable.distribution.minimum >= 0
            and 1 < variable.distribution.maximum <= MAX_DETECTED_RATING
        )
        for variable in model.variables
        if not variable.control
    )
    return count >= MIN_DETECTED_ITEMS
