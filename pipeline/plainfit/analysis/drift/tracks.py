"""Tracks each model and segment across runs."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from plainfit.analysis.drift import estimates, inputs
from plainfit.analysis.drift.coding import is_recoded
from plainfit.analysis.drift.comparison import FORECAST_BUDGET, RunComparison
from plainfit.analysis.drift.observation import Observation
from plainfit.config.schema import Config
from plainfit.methods.families import list_family_option_keys
from plainfit.methods.variants import RAW
from plainfit.results.changes import Changes, Snapshot, Track, TrendPoint
from plainfit.results.models import Model
from plainfit.results.monitoring import Forecast, MonitoringState
from plainfit.results.run import Results

ROW_DROP_SHARE = 0.2
CONTINUED_SHARE = 0.5  # of a reported forecast error, which the next rows must show to continue it
TREND_RUNS = 60
MAX_TRACKED_VARIABLES = 6  # variables whose trend and rank are tracked

# The config keys that determine a model's rows and values, and its specification.
_ROW_KEYS = {
    *("query", "sheet", "decimal", "dates", "missing", "filter", "derive"),
    *("weights", "frequency"),
}
_FIT_KEYS = {"formula", "family", "event", "errors", "exposure", "panel", "by", "trials", "id"}
_VARIABLE_KEYS = {"type", "reference"}


def get_last_successful_models(tracks: Sequence[Track]) -> dict[str, Model]:
    """Return each model's previous defaults, from its largest segment if it has several."""
    snapshots = [(track.name, track.latest) for track in tracks if track.latest]
    return {
        name: Model(
            name=name,
            event=last.event,
            errors=last.errors,
            outcome=last.outcome,
            variables=last.variables,
        )
        for name, last in sorted(snapshots, key=lambda pair: pair[1].rows)
    }


def add_changes(
    results: Results,
    config: Config,
    previous_tracks: Sequence[Track],
    observations: Mapping[tuple[str, str | None], Observation] | None = None,
) -> Results:
    """`previous_tracks` are from the previous run, and `observations` are from `Analysis`."""
    tracks_by_key = {track.key: track for track in previous_tracks}
    models, tracks = [], []
    for model in results.models:
        previous_track = tracks_by_key.get(model.key, Track(name=model.name, segment=model.segment))
        if model.status == "failed":
            tracks.append(replace(_carry_forward_track(previous_track), state="failed"))
        else:
            observation = (observations or {}).get(model.key, Observation())
            current, changes = _build_snapshot(results, config, model, observation.state), None
            if previous_track.latest:
                runs = RunComparison(
                    current=current,
                    last=previous_track.latest,
                    baseline=previous_track.baseline or previous_track.latest,
                    observation=observation,
                    last_forecast=previous_track.changes.forecast
                    if previous_track.changes
                    else None,
                    model_count=len(results.models),
                )
                model = replace(model, changes=estimates.compute_term_changes(model, runs))
                changes = _compute_changes(model, runs, config.datasets[model.dataset].time)
            tracks.append(_advance_track(previous_track, model, current, changes))
        models.append(model)
    tracks += _track_absent_segments(results, previous_tracks)
    return replace(results, models=tuple(models), tracks=tuple(tracks))


def _carry_forward_track(previous_track: Track) -> Track:
    last_success_time = previous_track.latest.run_time if previous_track.latest else None
    return replace(previous_track, changes=None, recovered=False, last_good=last_success_time)


def _track_absent_segments(results: Results, previous_tracks: Sequence[Track]) -> Iterator[Track]:
    present = {model.key for model in results.models}
    failed = {model.name for model in results.failed_models if model.segment is None}
    segmented = {model.name for model in results.models if model.segment is not None}
    for previous_track in previous_tracks:
        if (
            previous_track.segment is not None
            and previous_track.key not in present
            and previous_track.state != "gone"
        ):
            if previous_track.name in failed:
                yield replace(_carry_forward_track(previous_track), state="waiting")
            elif previous_track.name in segmented:
                yield Track(name=previous_track.name, segment=previous_track.segment, state="gone")


def _advance_track(
    previous_track: Track, model: Model, current: Snapshot, changes: Changes | None
) -> Track:
    track = replace(
        _carry_forward_track(previous_track),
        state="ok",
        recovered=previous_track.state != "ok",
        latest=current,
        experiment=model.experiment or previous_track.experiment,
    )
    point = () if model.segment is not None else (_build_trend_point(current),)
    if previous_track.latest is None or changes is None:
        return replace(track, trend=point)
    baseline = previous_track.baseline or previous_track.latest
    is_comparable = not changes.edited and all(shift.kind != "units" for shift in changes.shifts)
    resets_baseline = changes.drift or bool(changes.edited)
    if resets_baseline:
        # Rows that were already reported, or that predate an edit, are excluded from later windows.
        state = replace(current.monitoring, watermarks=current.monitoring.watermarks[-1:])
        current = replace(current, monitoring=state)
    return replace(
        track,
        latest=replace(current, was_change=resets_baseline),
        changes=changes,
        trend=(previous_track.trend * is_comparable + point)[-TREND_RUNS:],
        baseline=None if resets_baseline else _add_new_terms(baseline, current),
    )


def _add_new_terms(baseline: Snapshot, current: Snapshot) -> Snapshot:
    """A term that appeared after the baseline is measured from its own first estimate."""
    merged = {
        name: new | baseline.estimates.get(name, {}) for name, new in current.estimates.items()
    }
    state = replace(baseline.monitoring, fit=None, watermarks=())  # read from `latest` alone
    return replace(baseline, estimates=merged, monitoring=state)


def _compute_changes(model: Model, runs: RunComparison, time_column: str | None) -> Changes:
    current, last = runs.current, runs.last
    keys = current.definition | last.definition
    edited = tuple(key for key in keys if current.definition.get(key) != last.definition.get(key))
    if not edited and current.config_hash != last.config_hash and is_recoded(model, last):
        edited = ("levels",)
    data_changed = _has_data_changed(current, last, bool(edited))
    # After a config edit, compare with the last run to isolate the effect of the edit.
    runs = replace(runs, baseline=last) if edited else runs
    baseline = runs.baseline
    is_data_driven = not edited or bool(data_changed and not _ROW_KEYS & set(edited))
    shifts = (
        tuple(inputs.find_input_shifts(runs, time_column, bool(model.weights))) * is_data_driven
    )
    rescaled = {shift.variable for shift in shifts if shift.kind == "units"}
    was_clear = {effect.variable: effect.clear for effect in last.variable_effects}
    changed_effects = [
        effect
        for effect in current.variable_effects
        if was_clear.get(effect.variable, effect.clear) != effect.clear
    ]
    ranked = [name for name in current.ranks if name in last.ranks][:MAX_TRACKED_VARIABLES]
    return Changes(
        since=baseline.run_time,
        since_change=baseline.was_change,
        rows_before=last.rows,
        rows_fell=is_data_driven and current.rows < (1 - ROW_DROP_SHARE) * last.rows,
        # A missing final newline indicates truncation only if the file had one in the last run.
        truncated_files=tuple(
            name
            for name in current.unterminated_files
            if current.file_sizes[name] < last.file_sizes.get(name, 0)
            and name not in last.unterminated_files
        ),
        data_changed=data_changed,
        config_changed=current.config_hash != last.config_hash,
        edited=edited,
        effect_changes=estimates.find_moves(model, runs, rescaled),
        shifts=shifts,
        forecast=None if edited or rescaled else _select_forecast(runs),
        levels=tuple(inputs.find_level_changes(current, last)) * is_data_driven,
        now_clear=tuple(effect.variable for effect in changed_effects if effect.clear),
        now_unclear=tuple(effect.variable for effect in changed_effects if not effect.clear),
        rank_swaps=tuple(
            (a, b)
            for a, b in permutations(ranked, 2)
            if current.ranks[a] < current.ranks[b] and last.ranks[a] > last.ranks[b]
        ),
    )


def _select_forecast(runs: RunComparison) -> Forecast | None:
    forecasts, level = runs.observation.forecasts, runs.compute_test_level(FORECAST_BUDGET)
    if notable := [
        forecast for forecast in forecasts if forecast.material and forecast.p_value < level
    ]:
        return replace(min(notable, key=lambda forecast: forecast.p_value), notable=True)
    newest = [forecast for forecast in forecasts if forecast.rows == forecasts[0].rows]
    if (last := runs.last_forecast) and (last.notable or last.continues):
        for forecast in newest:
            is_comparable = forecast.is_batch and forecast.outcome_levels == last.outcome_levels
            if (
                is_comparable
                and forecast.material
                and forecast.prediction_error / last.prediction_error >= CONTINUED_SHARE
            ):
                return replace(forecast, continues=True)
    return min(newest, key=lambda forecast: forecast.p_value, default=None)


def _has_data_changed(current: Snapshot, last: Snapshot, is_edited: bool) -> bool | None:
    if current.data_hash and last.data_hash:
        return current.data_hash != last.data_hash
    return None if is_edited else (current.rows, current.estimates) != (last.rows, last.estimates)


def _build_snapshot(
    results: Results, config: Config, model: Model, state: MonitoringState
) -> Snapshot:
    assert model.outcome is not None
    variants = dict.fromkeys([RAW, estimates.get_monitored_variant(model)])
    dataset = next(record for record in results.datasets if record.name == model.dataset)
    return Snapshot(
        run_time=results.created,
        rows=model.rows_used,
        data_hash=dataset.data_hash,
        file_sizes=dataset.file_sizes,
        unterminated_files=dataset.unterminated_files,
        config_hash=results.config_hash,
        definition=_hash_definition(config, model),
        event=model.event,
        errors=model.errors,
        outcome=model.outcome,
        variables=model.variables,
        variable_effects=model.variable_effects,
        ranks={entry.variable: entry.place for entry in model.ranking},
        estimates={name: estimates.get_estimates(model, name) for name in variants},
        monitoring=state,
    )


def _hash_definition(config: Config, model: Model) -> dict[str, str]:
    """Hash each setting without its whitespace, because a query may contain confidential text."""
    dataset, keys = (
        config.datasets[model.dataset],
        {*_ROW_KEYS, *_FIT_KEYS, *list_family_option_keys()},
    )
    settings = {
        key: value
        for section in (config.models[model.name], dataset)
        for key, value in section
        if key in keys and value
    }
    for variable in (model.outcome, *model.variables):
        if variable and variable.name in dataset.variables:
            for key, value in dataset.variables[variable.name]:
                if key in _VARIABLE_KEYS and value:
                    settings[key] = f"{settings.get(key, '')}{variable.name}={value};"
    texts = {key: "".join(str(value).split()) for key, value in settings.items()}
    return {key: hashlib.sha256(text.encode()).hexdigest()[:16] for key, text in texts.items()}


def _build_trend_point(current: Snapshot) -> TrendPoint:
    steps = [
        (effect, effect.step)
        for effect in current.variable_effects[:MAX_TRACKED_VARIABLES]
        if effect.step
    ]
    return TrendPoint(
        run_time=current.run_time,
        intervals={
            effect.variable: step.ratio
            if step.ratio and effect.scale in ("percent", "rate")
            else step.difference
            for effect, step in steps
        },
        steps={
            effect.variable: estimates.build_contrast_key(effect, step) for effect, step in steps
        },
    )
