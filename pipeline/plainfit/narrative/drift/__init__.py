"""Text on changes since the last run, for the summary page, the changes section and alerts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from plainfit.narrative.drift.forecast import is_reported
from plainfit.narrative.drift.items import (
    MOVE_EXPLAINED,
    SECTION_REFERENCE,
    ChangeItem,
    build_change_items,
)
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.grammar import capitalize_first, format_count, format_date
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.changes import Changes, Track
from plainfit.results.models import Finding, Model
from plainfit.results.questions.decomposition import Decomposition
from plainfit.results.run import Results

MAX_TILE_LENGTH = 135
MAX_ALERT_ITEMS = 5
_REMOVED_SEGMENT_TEXT = "This group is no longer in the data."
_MOVE_REFERENCE = "“Since the last run” splits the move by factor."
_RECOVERED_TEXT = "It was missing or had failed in the last run, and now has results."


@dataclass(frozen=True)
class ChangeTile:
    answer: str
    text: str
    notable: bool


@dataclass(frozen=True)
class ChangeBlock:
    """One model or segment. `model` is the key of its trend chart, where it has one."""

    title: str
    model: str | None
    lead: str
    items: tuple[ChangeItem, ...] = ()
    move: tuple[ModelLabels, Decomposition] | None = None  # for a waterfall


@dataclass(frozen=True)
class ChangeSection:
    title: str
    blocks: tuple[ChangeBlock, ...]
    rule: str


def build_change_tile(results: Results, model: Model) -> ChangeTile | None:
    """Return None if `model` has no earlier run to compare with."""
    track = results.get_track(model)
    if model.status == "failed":
        return ChangeTile(
            "Not compared", _describe_failure(find_last_successful_run(results, model)), False
        )
    if track is None or track.changes is None:
        return None
    changes, labels = track.changes, ModelLabels(model)
    items = list(build_change_items(labels, changes))
    notable_items = [item for item in items if item.notable]
    if not notable_items:
        if move := next((item for item in items if item.kind == MOVE_EXPLAINED), None):
            text = _select_tile_text(f"{move.statement} {_MOVE_REFERENCE}", move.statement)
            return ChangeTile("The outcome moved", text, False)
        no_change_text = _describe_no_change(changes)
        return ChangeTile(
            "Nothing notable",
            _select_tile_text(
                f"{no_change_text} {_describe_row_count(labels, changes)}", no_change_text
            ),
            False,
        )
    first_item, answer = notable_items[0], notable_items[0].kind
    if first_item.is_moved_finding:
        moved_count = len(changes.effect_changes)
        answer = f"{moved_count} finding{'s' * (moved_count > 1)} moved"
    remainder_note = (
        f" “Since the last run” has {numbers.spell_count(len(notable_items) - 1)} more."
    )

    texts = [
        strip_emphasis(text) + suffix
        for text in (first_item.text, first_item.statement)
        for suffix in (remainder_note * (len(notable_items) > 1), "")
    ]
    return ChangeTile(answer, _select_tile_text(*texts, first_item.brief), True)


def find_last_successful_run(results: Results, model: Model) -> datetime | None:
    """For a model that failed as a whole, return the latest successful run of any segment."""
    model_tracks = (
        track
        for track in results.tracks
        if track.name == model.name and model.segment in (None, track.segment)
    )
    return max((track.last_good for track in model_tracks if track.last_good), default=None)


def build_change_section(results: Results) -> ChangeSection | None:
    """Return None if no model has an earlier run to compare with."""
    if not any(track.last_good or track.state == "gone" for track in results.tracks):
        return None
    blocks = [
        block
        for _, models in groupby(results.models, lambda model: model.name)
        for block in _build_blocks(results, list(models))
    ]
    blocks += [
        ChangeBlock(_format_removed_title(track), None, _REMOVED_SEGMENT_TEXT)
        for track in _list_removed_tracks(results)
    ]
    rule = (
        "A finding is listed as moved when the difference is both clear and large enough to "
        "matter. It is measured from the last notable change, so that slow drift adds up."
    )
    tracks = ((model, results.get_track(model)) for model in results.models)
    forecasts = (
        (model, track.changes.forecast) for model, track in tracks if track and track.changes
    )
    if any(forecast and is_reported(ModelLabels(model), forecast) for model, forecast in forecasts):
        rule += " “Expected” is what the last run’s model predicts from the other columns."
    notable_count = sum(item.notable for block in blocks for item in block.items) + len(
        _list_removed_tracks(results)
    )
    title = (
        capitalize_first(format_count(notable_count, "notable change"))
        if notable_count
        else "Nothing notable has changed"
    )
    if not notable_count and any(block.move for block in blocks):
        title = "The outcome moved, with no other notable change"
    if results.failed_models and not notable_count:
        title = "Not everything could be compared"
    return ChangeSection(title, tuple(blocks), rule)


def list_notable_changes(results: Results) -> list[str]:
    """Return the changes to report to recipients who are notified only on change."""
    lines = [
        f"{_format_removed_title(track)}: {_REMOVED_SEGMENT_TEXT}"
        for track in _list_removed_tracks(results)
    ]
    for model in results.models:
        if model.status == "ok" and (track := results.get_track(model)):
            items = (
                [*build_change_items(ModelLabels(model), track.changes)] if track.changes else []
            )
            texts = [strip_emphasis(item.text) for item in items if item.notable]
            if texts:
                texts += [strip_emphasis(i.text) for i in items if i.kind == MOVE_EXPLAINED]
            texts += [_RECOVERED_TEXT] if track.recovered else []
            lines += [f"{_format_model_title(model)}: {text}" for text in texts]
    return lines


def summarize_changes(results: Results) -> list[str]:
    """Return plain-text lines: each failed model's last successful run, and notable changes."""
    failure_lines = [
        f"{_format_model_title(model)}: "
        f"{_describe_failure(find_last_successful_run(results, model))}"
        for model in results.failed_models
    ]
    has_comparison = any(track.changes for track in results.tracks)
    return [*failure_lines, *list_notable_changes(results)] or (
        ["Nothing notable has changed."] if has_comparison else []
    )


def add_drift_findings(results: Results) -> Results:
    return replace(
        results, models=tuple(_add_drift_finding(results, model) for model in results.models)
    )


def _add_drift_finding(results: Results, model: Model) -> Model:
    track = results.get_track(model)
    if not (track and track.changes and track.changes.drift):
        return model
    items = [item for item in build_change_items(ModelLabels(model), track.changes) if item.drift]
    terms = [change.term for change in model.changes if change.notable]
    terms += [shift.variable for shift in track.changes.shifts]
    if model.outcome and track.changes.forecast and track.changes.forecast.notable:
        terms.append(model.outcome.name)
    message = " ".join(strip_emphasis(item.text) for item in items[:MAX_ALERT_ITEMS])
    if len(items) > MAX_ALERT_ITEMS:
        message += f" The report lists {len(items) - MAX_ALERT_ITEMS} more."
    finding = Finding(code="drift", terms=tuple(dict.fromkeys(terms)), message=message)
    return replace(model, findings=(*model.findings, finding))


def _list_removed_tracks(results: Results) -> list[Track]:
    return [track for track in results.tracks if track.state == "gone"]


def _format_removed_title(track: Track) -> str:
    """The name of a segment that was never fitted is hidden, as it may leak a cell value."""
    return f"{track.name}: {track.segment if track.latest else label_text.SMALL_GROUP_LABEL}"


def _format_model_title(model: Model) -> str:
    name = model.title or model.name
    return (
        f"{name}: {label_text.format_value(model.by, model.segment)}"
        if model.by and model.segment
        else name
    )


def _build_blocks(results: Results, models: list[Model]) -> Iterator[ChangeBlock]:
    """Yield a block per model, merging the segments without notable changes into one."""
    unchanged_count = 0
    for model in models:
        track = results.get_track(model)
        is_unchanged = track and track.changes and not (track.changes.notable or track.changes.move)
        if model.segment is not None and is_unchanged and not model.has_new_decision:
            unchanged_count += 1
        else:
            yield _build_block(results, model)
    if unchanged_count:
        segments_text = format_count(
            unchanged_count, "segment" if unchanged_count == len(models) else "other segment"
        )
        yield ChangeBlock(
            models[0].title or models[0].name, None, f"Nothing notable in {segments_text}."
        )


def _build_block(results: Results, model: Model) -> ChangeBlock:
    track, title = results.get_track(model), _format_model_title(model)
    if model.status == "failed":
        return ChangeBlock(title, None, _describe_failure(find_last_successful_run(results, model)))
    if not (track and track.changes and track.last_good):
        return ChangeBlock(title, None, "There is no earlier run to compare this one with.")
    changes, labels = track.changes, ModelLabels(model)
    items = tuple(build_change_items(labels, changes))
    sentences = [
        f"Compared with the run of {format_date(track.last_good)}.",
        "Runs since then had no result." if track.recovered else "",
        "" if changes.rows_fell else _describe_row_count(labels, changes),
        "The config was edited, but not what is fitted."
        * (changes.config_changed and not changes.edited),
        _describe_no_change(changes) * (not any(item.notable for item in items)),
    ]
    chart_key = model.name if model.segment is None else None
    move = (labels, changes.move) if changes.move else None
    return ChangeBlock(title, chart_key, " ".join(filter(None, sentences)), items, move)


def _describe_failure(last_success: datetime | None) -> str:
    if last_success is None:
        return "This model failed, and has no earlier good run."
    return f"This model failed. Its last good run was on {format_date(last_success)}."


def _select_tile_text(*texts: str) -> str:
    return next((text for text in texts if len(text) <= MAX_TILE_LENGTH), SECTION_REFERENCE)


def _describe_no_change(changes: Changes) -> str:
    since = ("the last notable change, on " if changes.since_change else "") + format_date(
        changes.since
    )
    return f"No finding has moved enough to matter since {since}."


def _describe_row_count(labels: ModelLabels, changes: Changes) -> str:
    row_count, difference = labels.model.rows_used, labels.model.rows_used - changes.rows_before
    if changes.data_changed is False and not difference:
        return "The data is the same as last time."
    if not difference:
        return f"It uses {labels.format_row_count(row_count)}, as many as last time."
    return (
        f"It uses {labels.format_row_count(row_count)}, {abs(difference):,} "
        f"{'more' if difference > 0 else 'fewer'} than before."
    )
