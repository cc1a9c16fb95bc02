"""Decides whether a model supports a priority list, and in which direction."""

from collections import Counter
from collections.abc import Sequence

from plainfit.analysis.questions import QuestionContext
from plainfit.analysis.questions.priorities.ranking import ItemSlope, estimate_slopes, rank_items
from plainfit.analysis.questions.priorities.scales import RatingScale, detect_scale, force_scale
from plainfit.analysis.questions.priorities.vocabulary import infer_outcome_direction
from plainfit.config.questions import priorities as schema
from plainfit.results.models import Model
from plainfit.results.questions.priorities import Priorities


def build_priorities(context: QuestionContext, model: Model) -> Priorities:
    config, scale = context.fit.config.priorities, _find_scale(context.fit.config.priorities, model)
    if scale is None:
        return Priorities(reason="no_scale")
    if context.frame.family.outcome == "unordered":
        return Priorities(reason="outcome")
    if any(check.code == "leakage" and check.raised for check in model.checks):
        return Priorities(reason="leakage")
    effects_by_name = {effect.variable: effect for effect in model.variable_effects}
    effects = [effects_by_name[item.name] for item in scale.items]
    # An ordinal outcome has several views. All items use the one that most of their findings use.
    (levels, _), *_ = Counter(effect.outcome_levels for effect in effects).most_common()
    estimator = next(e for e in context.estimators[model.ranked_by] if e.outcome_levels == levels)
    assert model.outcome is not None
    direction = infer_outcome_direction(model.outcome, levels)
    if not (config or direction):
        return Priorities(reason="direction")
    slopes = estimate_slopes(estimator, scale, effects, config.reversed if config else ())
    if not any(slope.direction and (config or not slope.effect.small) for slope in slopes):
        return Priorities(reason="no_link")
    majority = _find_majority_direction(slopes)
    if config and config.better:
        direction = 1 if config.better == "higher" else -1
    elif majority == 0 or direction == -majority:
        return Priorities(reason="direction")
    items = rank_items(estimator, slopes, scale.limits, direction or majority)
    if not items[0].is_ranked:
        return Priorities(reason="direction")
    return Priorities(
        items=items,
        scale=scale.limits,
        scale_labels=scale.labels,
        direction=direction or majority,
        outcome_levels=levels,
    )


def _find_scale(config: schema.Priorities | None, model: Model) -> RatingScale | None:
    variables = [variable for variable in model.variables if not variable.control]
    if config is None:
        return detect_scale(variables)
    names = {*config.items, *config.reversed} if config.items else set()
    variables = [variable for variable in variables if variable.name in names or not names]
    min_count = max(len(names), schema.MIN_NAMED_ITEMS)
    return force_scale(variables, config.scale, bool(names), min_count)


def _find_majority_direction(slopes: Sequence[ItemSlope]) -> int:
    total = sum(slope.direction for slope in slopes)
    return (total > 0) - (total < 0)
