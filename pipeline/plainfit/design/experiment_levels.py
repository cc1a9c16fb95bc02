"""Resolves the levels that a model's `experiment` names against its frame."""

from plainfit.config.questions.experiment_problem_codes import ExperimentProblem
from plainfit.design.model_frame import ModelFrame


def find_control_index(frame: ModelFrame) -> int | None:
    config = frame.spec.model.experiment
    assert config is not None
    return frame.predictors[config.arm].find_level_index(config.control)


def find_event_indices(frame: ModelFrame, previous_levels: tuple[str, ...] = ()) -> tuple[int, ...]:
    """Return the outcome levels whose share is compared, or none for a numeric outcome.

    An ordinal outcome keeps the split `previous_levels`, so that every look tests the same share.
    """
    config, outcome = frame.spec.model.experiment, frame.outcome
    assert config is not None
    is_ordered = frame.family.outcome == "ordered"
    event = config.event
    if event is None and is_ordered and set(previous_levels[:1]) & set(outcome.levels[1:]):
        event = previous_levels[0]
    if event is None:
        return frame.family.build_outcome_views(frame.level_weights)[0].levels
    index = outcome.find_level_index(event)
    if index is None or (is_ordered and index == 0):
        problem = ExperimentProblem.EXPERIMENT_EVENT_NOT_IN_DATA(
            event=event, outcome=outcome.column.name, cells=outcome.levels
        )
        raise frame.spec.build_error(problem, "experiment")
    return tuple(range(index, len(outcome.levels))) if is_ordered else (index,)


def check_experiment_levels(frame: ModelFrame) -> None:
    """Raise if the experiment names an absent level. A run reports an absent control instead."""
    if (config := frame.spec.model.experiment) is None:
        return
    find_event_indices(frame)
    if find_control_index(frame) is None:
        problem = ExperimentProblem.CONTROL_NOT_IN_DATA(
            control=config.control, arm=config.arm, cells=frame.predictors[config.arm].levels
        )
        raise frame.spec.build_error(problem, "experiment")
