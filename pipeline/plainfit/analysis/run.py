"""Computes a config's results. A failed dataset, model or segment does not affect the others."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plainfit.analysis import datasets
from plainfit.analysis.drift.observation import Observation, observe_model
from plainfit.analysis.failures import convert_to_problems, format_shared_text
from plainfit.analysis.model import analyze_model, describe_predictors
from plainfit.analysis.model_comparison import compare_segments, run_nested_tests
from plainfit.analysis.variables import add_levels, build_labelled_variable, describe_variable
from plainfit.config.loader import LoadedConfig
from plainfit.core.problems import Problem
from plainfit.core.table import Table
from plainfit.data.dataset_reader import read_dataset
from plainfit.design.model_frame import ModelFrame, build_model_frame, build_segment_spec
from plainfit.design.segments import split_segments
from plainfit.design.variable_profile import build_variable_profile
from plainfit.methods.questions import import_question
from plainfit.results.changes import Track
from plainfit.results.models import Model
from plainfit.results.plot_data import PlotData
from plainfit.results.run import AnalystNotes, Dataset, Results, SegmentComparison
from plainfit.results.variables import Variable

PlotsByModel = dict[str, PlotData]


@dataclass
class Analysis:
    """`previous` holds each model's last successful result, whose defaults are reused.

    `frames` maps dataset names to DataFrames that replace their sources. `progress` is called with
    a description of each step. If `tracks` (the previous run's, by `Model.key`) is set,
    `observations` gets an entry for each model.
    """

    loaded: LoadedConfig
    now: datetime
    with_plots: bool = True
    previous: Mapping[str, Model] = field(default_factory=dict)
    frames: Mapping[str, Any] = field(default_factory=dict)
    progress: Callable[[str], None] = lambda step: None
    reader: datasets.Reader = read_dataset
    tracks: Mapping[tuple[str, str | None], Track] | None = None
    observations: dict[tuple[str, str | None], Observation] = field(
        default_factory=dict, init=False
    )
    plots: PlotsByModel = field(default_factory=dict, init=False)
    problems: list[Problem] = field(default_factory=list, init=False)  # with their `detail`
    _segments: list[SegmentComparison] = field(default_factory=list, init=False)

    def run(self) -> Results:
        config, path, records, models = self.loaded.config, self.loaded.path, [], []
        # Blocks use plainfit's thread pool, and other matrices are too small for BLAS threads.
        with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
            for name in datasets.list_used_datasets(config):
                record, dataset_models = self._analyze_dataset(name)
                records.append(record)
                models += dataset_models
            models.sort(key=lambda model: list(config.models).index(model.name))
            nested = tuple(run_nested_tests(models))
        return Results(
            title=config.title or (path.stem if path else "Regression report"),
            created=self.now,
            config_hash=self.loaded.digest,
            notes=AnalystNotes(**config.report.notes.model_dump()),
            datasets=tuple(records),
            models=tuple(models),
            nested=nested,
            segments=tuple(self._segments),
        )

    def _build_base_results(self, dataset: str) -> list[Model]:
        config = self.loaded.config
        return [
            Model(
                name=name,
                title=model.title,
                dataset=dataset,
                noun=config.datasets[dataset].noun,
                family=model.family,
                formula=model.formula,
            )
            for name, model in config.models.items()
            if model.dataset == dataset
        ]

    def _analyze_dataset(self, name: str) -> tuple[Dataset, list[Model]]:
        dataset, base_results = self.loaded.config.datasets[name], self._build_base_results(name)
        record = Dataset(name=name, credit=dataset.credit)
        try:
            self.progress(f"reading {name}")
            frame = self.frames.get(name)
            table = datasets.read_model_columns(self.loaded.config, name, frame, self.reader)
            rows_read, rows_filtered = table.rows_read, table.rows_filtered
            base_results = [
                replace(base_result, rows_read=rows_read, rows_filtered=rows_filtered)
                for base_result in base_results
            ]
            latest = datasets.find_latest_timestamp(dataset, table, is_frame=frame is not None)
            notes = tuple(map(str, table.notes))
            record = replace(record, source=table.source, notes=notes, latest=latest)
            record = replace(
                record,
                rows_read=rows_read,
                rows_filtered=rows_filtered,
                file_sizes={file.name: file.byte_count for file in table.text_files},
                unterminated_files=tuple(
                    file.name for file in table.text_files if file.lacks_final_line_end
                ),
            )
            datasets.check_table(name, dataset, table, latest, self.now)
        except Exception as error:
            return record, [
                self._record_failure(base_result, error) for base_result in base_results
            ]
        return record, [
            model for base_result in base_results for model in self._run_model(base_result, table)
        ]

    def _load_frame(self, name: str, table: Table) -> ModelFrame:
        spec_overrides: dict[str, Any] = {}
        if previous_model := self.previous.get(name):
            previous_variables = (*previous_model.variables, previous_model.outcome)
            references = {
                variable.name: variable.reference
                for variable in previous_variables
                if variable and variable.reference
            }
            spec_overrides = {"references": references, "event": previous_model.event}
            spec_overrides["previous_errors"] = previous_model.errors
        return datasets.load_model_frame(self.loaded.config, name, table, **spec_overrides)

    def _run_model(self, base_result: Model, table: Table) -> list[Model]:
        self.progress(f"fitting {base_result.name}")
        previous_model = self.previous.get(base_result.name)
        previous_variables = (
            {variable.name: variable for variable in previous_model.variables}
            if previous_model
            else {}
        )
        try:
            frame = self._load_frame(base_result.name, table)
            if frame.spec.model.by:
                models = list(self._analyze_segments(base_result, frame, previous_variables))
                unassigned_count = frame.column_statistics.row_count - sum(
                    model.rows_read for model in models
                )
                comparisons = compare_segments(models)
                pooled_variables = describe_predictors(frame, previous_variables).values()
                self._segments.append(
                    SegmentComparison(
                        model=base_result.name,
                        rows_unassigned=unassigned_count,
                        variables=(describe_variable(frame, frame.outcome), *pooled_variables),
                        heterogeneity_tests=comparisons,
                    )
                )
                return models
            previous = self._restore_previous(base_result)
            model, plots = analyze_model(
                base_result, frame, previous_variables, self.with_plots, previous
            )
        except Exception as error:
            return [self._record_failure(base_result, error)]
        if plots:
            self.plots[base_result.name] = plots
        return [self._observe_model(frame, model)]

    def _restore_previous(self, base_result: Model) -> Model | None:
        """Return what the history keeps of the last successful result of this model and segment.

        A new or returning segment continues the experiment of its siblings, so that it does not
        get another first look.
        """
        tracks = self.tracks or {}
        track = tracks.get(base_result.key)
        experiment = track.experiment if track else None
        if experiment is None and base_result.segment is not None:
            siblings = (t for t in tracks.values() if t.name == base_result.name and t.segment)
            experiments = (sibling.experiment for sibling in siblings if sibling.experiment)
            longest = max(experiments, key=lambda each: each.looks.count, default=None)
            experiment = longest and replace(longest, control=None, arms=())
        previous = replace(base_result, experiment=experiment)
        if not (track and (last := track.latest)):
            return previous if experiment else None
        return replace(
            previous,
            rows_used=last.rows,
            event=last.event,
            errors=last.errors,
            outcome=last.outcome,
            variables=last.variables,
            variable_effects=last.variable_effects,
        )

    def _observe_model(self, frame: ModelFrame, model: Model) -> Model:
        if self.tracks is not None:
            track = self.tracks.get(model.key)
            self.observations[model.key] = observe_model(frame, model, track, self.now)
        return model

    def _analyze_segments(
        self,
        base_result: Model,
        pooled_frame: ModelFrame,
        previous_variables: Mapping[str, Variable],
    ) -> Iterator[Model]:
        if pooled_frame.spec.model.decompose:
            decomposition = import_question("analysis", "decomposition")
            pooled_frame = decomposition.set_default_endpoints(pooled_frame)
        column = pooled_frame.columns[pooled_frame.spec.model.by or ""]
        segment_profile = build_variable_profile(
            pooled_frame.spec, column, pooled_frame.column_statistics, force_categorical=True
        )
        base_result = replace(
            base_result,
            by=add_levels(
                build_labelled_variable(pooled_frame.spec, column),
                segment_profile,
                pooled_frame.spec.min_group_size,
            ),
            rows_filtered=0,
            family=pooled_frame.family_name,
            family_options=pooled_frame.family.resolve_options(pooled_frame.spec.model),
            confidence=pooled_frame.spec.model.confidence,
        )
        pooled_variables = describe_predictors(pooled_frame, previous_variables)
        for segment, parts in split_segments(pooled_frame, segment_profile).items():
            self.progress(f"fitting {base_result.name}: {segment}")
            segment_result = replace(
                base_result, segment=segment, rows_read=sum(len(part()) for part in parts)
            )
            try:
                frame = build_model_frame(
                    build_segment_spec(pooled_frame, segment), pooled_frame.columns, parts
                )
                previous = self._restore_previous(segment_result)
                model = analyze_model(segment_result, frame, pooled_variables, False, previous)[0]
                yield self._observe_model(frame, model)
            except Exception as error:
                yield self._record_failure(segment_result, error)

    def _record_failure(self, base_result: Model, error: Exception) -> Model:
        """Return a failed result, so that even an internal error does not stop the other models."""
        problems = [
            *map(
                self.loaded.locate_problem, convert_to_problems(error, ("models", base_result.name))
            )
        ]
        self.problems += problems
        return replace(base_result, status="failed", error=format_shared_text(problems))
