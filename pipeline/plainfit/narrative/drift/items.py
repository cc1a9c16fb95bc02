"""One sentence for each change since the last run, by type of change."""

from collections.abc import Iterator
from dataclasses import dataclass

from plainfit.narrative.drift.forecast import (
    describe_forecast,
    describe_forecast_verdict,
    get_forecast_title,
    is_reported,
    summarize_forecast,
)
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong, strip_emphasis
from plainfit.narrative.formatting.grammar import (
    capitalize_first,
    format_count,
    format_date,
    join_items,
)
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import findings
from plainfit.narrative.templates.experiment import NEW_VERDICT_TITLE
from plainfit.results.changes import Changes, EffectChange, InputShift, LevelChange
from plainfit.results.variable_effects import Contrast
from plainfit.results.variables import Variable

SECTION_REFERENCE = "See “Since the last run” for what differs."
DATA_SHIFTED = "Data shifted"
MOVE_EXPLAINED = "Why it moved"
# A shift of any other kind suggests an error in the data.
_DISTRIBUTION_SHIFT_KINDS = ("share", "mean")


@dataclass(frozen=True)
class ChangeItem:
    """One change. `text` may contain emphasis markers; `brief` replaces it if it is too long."""

    kind: str
    statement: str
    notable: bool = True
    drift: bool = False
    brief: str = SECTION_REFERENCE
    elaboration: str = ""  # a second sentence, which may be omitted
    is_moved_finding: bool = False

    @property
    def text(self) -> str:
        return f"{self.statement} {self.elaboration}" if self.elaboration else self.statement


def build_change_items(labels: ModelLabels, changes: Changes) -> Iterator[ChangeItem]:
    """Yield the items, with possible causes before their possible consequences."""
    data_quality_items = [
        (shift.variable == labels.outcome.name, _build_shift_item(labels, changes, shift))
        for shift in changes.shifts
        if shift.kind not in _DISTRIBUTION_SHIFT_KINDS
    ]
    if names := changes.truncated_files:
        text = (
            f"The data may be incomplete: {mark_strong(join_items(names, 3))} became shorter, and "
            f"{'stops' if len(names) == 1 else 'stop'} in the middle of a line."
        )
        yield ChangeItem("Check the data", text, drift=True, brief="A file may be incomplete.")
    forecast_items = list(_build_forecast_items(labels, changes))
    yield from (item for is_outcome, item in data_quality_items if not is_outcome)
    yield from (item for item in forecast_items if item.notable)
    yield from _build_move_items(labels, changes)
    yield from (item for is_outcome, item in data_quality_items if is_outcome)
    if changes.edited:
        yield _build_config_edit_item(changes)
    if changes.rows_fell:
        rows, previous_count = (
            labels.format_row_count(labels.model.rows_used),
            f"{changes.rows_before:,}",
        )
        yield ChangeItem(
            "Fewer rows",
            f"Only {mark_strong(rows)} could be used, against {previous_count} last time.",
        )
    yield from _build_decision_items(labels)
    for move in changes.effect_changes:
        yield ChangeItem(
            "After the edit" if changes.edited else "Finding moved",
            _describe_effect_change(labels, changes, move),
            drift=not changes.edited,
            brief=_summarize_effect_change(labels, changes, move),
            is_moved_finding=not changes.edited,
        )
    for shift in changes.shifts:
        if shift.kind in _DISTRIBUTION_SHIFT_KINDS:
            yield _build_shift_item(labels, changes, shift)
    for level_change in changes.levels:
        yield from _build_level_items(labels, level_change)
    yield from (item for item in forecast_items if not item.notable)
    yield from _build_minor_items(labels, changes)


def _build_decision_items(labels: ModelLabels) -> Iterator[ChangeItem]:
    experiment = labels.model.experiment
    if experiment and (effect := labels.model.get_variable_effect(experiment.arm)):
        for arm in (arm for arm in experiment.arms if arm.has_new_decision):
            formatter = EffectNarrator(labels, effect).build_arm_formatter(arm)
            yield ChangeItem(NEW_VERDICT_TITLE, formatter.describe_new_decision())


def _build_forecast_items(labels: ModelLabels, changes: Changes) -> Iterator[ChangeItem]:
    forecast = changes.forecast
    # Next to another drift alert, a non-notable forecast would appear to contradict it.
    if forecast and is_reported(labels, forecast) and (forecast.notable or not changes.drift):
        yield ChangeItem(
            get_forecast_title(forecast),
            describe_forecast(labels, forecast),
            notable=forecast.notable or forecast.continues,
            drift=forecast.notable,
            brief=summarize_forecast(labels, forecast),
            elaboration=describe_forecast_verdict(forecast),
        )


def _build_move_items(labels: ModelLabels, changes: Changes) -> Iterator[ChangeItem]:
    """The item is never notable: it explains another, or a move that the model expected."""
    if changes.move:
        from plainfit.narrative.drift.moves import describe_move

        statement, split = describe_move(labels, changes.move)
        yield ChangeItem(MOVE_EXPLAINED, statement, notable=False, elaboration=split)


def _build_config_edit_item(changes: Changes) -> ChangeItem:
    cause = {
        False: "The data is the same, so any difference comes from the edit.",
        True: "The data changed too, so a difference may come from either.",
        None: "A difference may come from the edit or from the data.",
    }
    statement = f"The config’s {mark_strong(join_items(changes.edited))} changed."
    return ChangeItem("Config edited", statement, elaboration=cause[changes.data_changed])


def _build_shift_item(labels: ModelLabels, changes: Changes, shift: InputShift) -> ChangeItem:
    variable, since = labels.model.get_variable(shift.variable), format_date(changes.since)
    name = label_text.get_label(variable)
    if shift.kind == "units":
        ratio = shift.current / shift.baseline
        ratio_text = numbers.format_significant(max(ratio, 1 / ratio), 2)
        size = mark_strong(f"{ratio_text} times {'larger' if ratio > 1 else 'smaller'}")
        text = f"Values of {name} are about {size} than last time, as if their units had changed."
        return ChangeItem(
            "Check the units", text, drift=True, brief=_describe_affected_variable(variable)
        )
    if shift.kind == "share":
        assert shift.level is not None
        group = (
            f"whose {name} {label_text.conjugate_be(variable)} "
            f"{label_text.quote_value(variable, shift.level)}"
        )
        if label_text.is_presence_indicator(variable):
            group = (
                f"{'with' if label_text.is_present(variable, shift.level) else 'without'} {name}"
            )
        current, previous = (
            numbers.format_share(shift.current),
            numbers.format_share(shift.baseline),
        )
        text = (
            f"{capitalize_first(labels.plural_noun)} {group} are now {mark_strong(current)} of "
            f"all, against {previous} on "
        )
        return ChangeItem(
            DATA_SHIFTED, f"{text}{since}.", drift=True, brief=_describe_affected_variable(variable)
        )
    current, previous = (
        label_text.format_amount(variable, value) for value in (shift.current, shift.baseline)
    )
    if shift.kind == "mean":
        text = (
            f"On average {name} {label_text.conjugate_be(variable)} now {mark_strong(current)}, "
            f"against {previous} on {since}."
        )
        return ChangeItem(
            DATA_SHIFTED, text, drift=True, brief=_describe_affected_variable(variable)
        )
    added_count = labels.model.rows_used - changes.rows_before
    average = f" {mark_strong(current)}," if added_count >= labels.model.min_group_size else ""
    bound_text = "below the lowest" if shift.current < shift.baseline else "above the highest"
    text = (
        f"In {name}, the {added_count:,} new {labels.plural_noun} average{average} {bound_text} "
        "seen before."
    )
    return ChangeItem(
        "Check the data", text, drift=True, brief=_describe_affected_variable(variable)
    )


def _describe_effect_change(labels: ModelLabels, changes: Changes, move: EffectChange) -> str:
    variable, since = labels.model.get_variable(move.variable), format_date(changes.since)
    effect = labels.model.get_variable_effect(move.variable)
    if variable == labels.outcome:
        clause = (
            f"{labels.format_subject(capitalize=True)} "
            f"{labels.conjugate_for_subject('has', 'have')} shifted"
        )
        return f"{clause} since {since}, for otherwise similar {labels.plural_noun}."
    if not (effect and move.baseline and move.current):
        link = (
            f"The link between {mark_strong(label_text.get_label(variable))} and "
            f"{labels.format_subject()}"
        )
        return f"{link} has changed since {since}."
    narrator = EffectNarrator(labels, effect)
    return (
        f"{describe_contrast(narrator, move.current)} "
        f"{_describe_current_and_previous(narrator, move.baseline, move.current, since)}"
    )


def _summarize_effect_change(labels: ModelLabels, changes: Changes, move: EffectChange) -> str:
    effect = labels.model.get_variable_effect(move.variable)
    if not (effect and move.baseline and move.current):
        return _describe_affected_variable(labels.model.get_variable(move.variable))
    clause = _describe_current_and_previous(
        EffectNarrator(labels, effect), move.baseline, move.current, format_date(changes.since)
    )
    return strip_emphasis(f"One gap for {labels.get_label(move.variable)} {clause}")


def describe_contrast(narrator: EffectNarrator, contrast: Contrast) -> str:
    """Uses the word “gap”, since “price is now higher” would imply higher than in the last run."""
    return findings.GAP_NAME(
        subject=narrator.subject,
        name=label_text.get_label(narrator.variable),
        caption=narrator.format_caption(contrast, as_rate=True),
    )


def _describe_current_and_previous(
    narrator: EffectNarrator, previous: Contrast, current: Contrast, since: str
) -> str:
    before, after = (
        narrator.build_formatter(contrast).format_signed() if contrast.clear else "not clear"
        for contrast in (previous, current)
    )
    return f"is now {mark_strong(after)}; on {since} it was {before}."


def _build_level_items(labels: ModelLabels, change: LevelChange) -> Iterator[ChangeItem]:
    variable = labels.model.get_variable(change.variable)
    for names, kind, singular_form, plural_form in (
        (change.added, "New group", "is new", "are new"),
        (change.removed, "Group gone", "no longer appears", "no longer appear"),
    ):
        if names:
            displayed_names = [f"“{name}”" for name in names if name not in change.small]
            hidden_count = len(names) - len(displayed_names)
            displayed_names += [format_count(hidden_count, "small group")] * bool(hidden_count)
            subject, predicate = (
                mark_strong(capitalize_first(join_items(displayed_names))),
                singular_form if len(names) == 1 else plural_form,
            )
            yield ChangeItem(
                kind, f"{subject} {predicate} among the values of {label_text.get_label(variable)}."
            )


def _build_minor_items(labels: ModelLabels, changes: Changes) -> Iterator[ChangeItem]:
    """Yield verdict and rank changes, which are not notable but explain a changed summary page."""
    for names, state in (
        (changes.now_clear, "now clear"),
        (changes.now_unclear, "no longer clear"),
    ):
        if names := tuple(name for name in names if not labels.model.is_arm(name)):
            noun = "links" if len(names) > 1 else "link"
            verb = "are" if len(names) > 1 else "is"
            text = f"The {noun} with {labels.join_labels(names)} {verb} {state}."
            yield ChangeItem(capitalize_first(state), text, notable=False)
    for higher_ranked, lower_ranked in changes.rank_swaps:
        rank_verb = labels.conjugate_verb([higher_ranked], "ranks", "rank")
        text = (
            f"{label_text.get_capitalized_label(labels.model.get_variable(higher_ranked))} now "
            f"{rank_verb} above {labels.get_label(lower_ranked)}."
        )
        yield ChangeItem("New order", text, notable=False)


def _describe_affected_variable(variable: Variable) -> str:
    return f"The change concerns {label_text.get_label(variable)}. {SECTION_REFERENCE}"
