"""A column that a run detects as a grouping or a time is kept by the next run."""

from pathlib import Path

import pytest

from dependent_tables import draw_grouped_table, draw_independent_table, draw_series_table
from plainfit.results.standard_errors import StandardErrorSpec
from runner.project import Project, get_run_time


def run_project(project: Project, frame, run_index: int, **model_keys) -> StandardErrorSpec:
    project.write_data(frame)
    project.write_config({"variables": {}}, {"formula": "y ~ x + z", **model_keys})
    project.run(now=get_run_time(run_index))
    (model,) = project.load_results().models
    assert model.status == "ok", model.error
    return model.errors


@pytest.mark.parametrize(
    ("draw_table", "field", "column"),
    [(draw_grouped_table, "cluster", "store"), (draw_series_table, "time", "date")],
)
def test_detected_column_is_kept(tmp_path: Path, draw_table, field: str, column: str) -> None:
    independent = draw_independent_table()
    assert getattr(run_project(Project(tmp_path, "control"), independent, 0), field) is None
    project = Project(tmp_path)
    first = run_project(project, draw_table(), 0)
    assert getattr(first, field) == column
    for run_index in (1, 2):
        later = run_project(project, draw_independent_table(run_index), run_index)
        assert getattr(later, field) == column
        assert later.is_time_adjusted == first.is_time_adjusted
    assert run_project(project, independent, 3, errors="classical").kind == "classical"


@pytest.mark.parametrize("draw_table", [draw_grouped_table, draw_series_table])
def test_removed_column_is_not_retained(tmp_path: Path, draw_table) -> None:
    project = Project(tmp_path)
    assert run_project(project, draw_table(), 0).kind == "cluster"
    errors = run_project(project, draw_independent_table()[["x", "z", "y"]], 1)
    assert (errors.kind, errors.cluster, errors.time) == ("classical", None, None)
