"""A history stored by release 0.1.0 must open in every later release.

Never regenerate the archive. `tests/results/make_release_0_1_0.py` describes its contents.
"""

import io
import json
import tarfile
from collections.abc import Iterator
from dataclasses import is_dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

import plainfit
from plainfit.narrative.drift import build_change_tile
from plainfit.results.migrations import RENAMED_FIELDS
from plainfit.results.run import parse_results, serialize_results
from plainfit.runner.formats import RESULTS_FILE
from plainfit.runner.history.index_page import update_index
from plainfit.runner.history.stored_results import predict_from_last_run
from plainfit.runner.run_result import ExitStatus, RunOptions
from runner.project import Project, generate_homes, get_run_time

STORED_RUNS = [("homes", 0), ("homes", 1), ("shops", 0), ("shops", 1), ("shops", 2)]
CURRENT_NAMES = {(owner, old): new for owner, old, new in RENAMED_FIELDS}


@cache
def read_archive() -> dict[str, bytes]:
    """Return the content of each archived file by its relative path."""
    with tarfile.open(Path(__file__).with_name("release_0_1_0.tar.xz")) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def read_stored_results(config_name: str, night_number: int) -> bytes:
    run_id = f"{night_number + 1:06}-{get_run_time(night_number):%Y-%m-%dT%H%M%SZ}"
    return read_archive()[f"outputs/{config_name}/history/{run_id}/{RESULTS_FILE}"]


def extract_project(root: Path, config_name: str) -> Project:
    """Extract the archive, without the output and delivery directories of the other config."""
    other_name = "shops" if config_name == "homes" else "homes"
    for relative_path, content in read_archive().items():
        if f"/{other_name}/" not in relative_path:
            (root / relative_path).parent.mkdir(parents=True, exist_ok=True)
            (root / relative_path).write_bytes(content)
    return Project(root, config_name)


@pytest.fixture
def homes_project(tmp_path: Path) -> Project:
    """Two nights of one model. The second had drift, and reached `share` but not `archive`."""
    return extract_project(tmp_path, "homes")


@pytest.fixture
def shops_project(tmp_path: Path) -> Project:
    """Three nights of every family. The last had drift, a failed model and a pending delivery."""
    return extract_project(tmp_path, "shops")


def find_differences(stored: Any, loaded: Any, path: str = "results") -> Iterator[str]:
    """Yield the path of each JSON value in `stored` that `loaded` lacks or has changed."""
    if is_dataclass(loaded):
        for key, value in stored.items():
            name = key if hasattr(loaded, key) else CURRENT_NAMES.get((type(loaded).__name__, key))
            if name and hasattr(loaded, name):
                yield from find_differences(value, getattr(loaded, name), f"{path}.{key}")
            else:
                yield f"{path}.{key}"
    elif isinstance(loaded, dict) and list(stored) == list(loaded):
        for key, value in stored.items():
            yield from find_differences(value, loaded[key], f"{path}[{key!r}]")
    elif isinstance(loaded, tuple) and len(stored) == len(loaded):
        for index, value in enumerate(stored):
            yield from find_differences(value, loaded[index], f"{path}[{index}]")
    elif loaded != (datetime.fromisoformat(stored) if isinstance(loaded, datetime) else stored):
        yield path


@pytest.mark.parametrize(("config_name", "night_number"), STORED_RUNS)
def test_loading_preserves_every_stored_value(config_name: str, night_number: int) -> None:
    content = read_stored_results(config_name, night_number)
    results = parse_results(content)
    assert results.format == 1
    assert list(find_differences(json.loads(content), results)) == []
    assert parse_results(serialize_results(results)) == results


def test_stored_fit_and_level_change_are_usable() -> None:
    results = parse_results(read_stored_results("shops", 1))
    raw = results.models[0].get_variant("raw")
    assert raw and raw.stored and len(raw.coefficients) == 7
    assert build_change_tile(results, results.models[0]).answer == "New group"


def test_next_run_on_unchanged_data_reports_no_change_and_delivers(shops_project: Project) -> None:
    project = shops_project
    outcome = project.run("json,md", now=get_run_time(3))
    results = project.load_results()
    assert [model.name for model in results.failed_models] == ["failed"]
    assert outcome.run and (outcome.run.news, outcome.alerts) == ([], [])
    *tracks, failed_track = results.tracks
    assert len(tracks) == 14 and failed_track.last_good == get_run_time(0)
    for track in tracks:
        changes = track.changes
        assert changes and track.last_good == get_run_time(2), track.key
        assert not (changes.notable or changes.config_changed or changes.data_changed), track.key
        assert not (changes.now_clear or changes.now_unclear or changes.rank_swaps), track.key
    assert not any(change.notable for model in results.models for change in model.changes)

    assert outcome.delivered == ["share", "archive"]
    assert outcome.run.due["share"] == []
    assert any("3 March 2025" in line and "size" in line for line in outcome.run.due["archive"])
    delivered_path = project.root / "archive/shops" / RESULTS_FILE
    assert delivered_path.read_bytes() == (project.output_directory / RESULTS_FILE).read_bytes()


def test_next_run_detects_drift_from_the_stored_baseline(homes_project: Project) -> None:
    project = homes_project
    project.write_data(generate_homes(slope=50))
    project.run(now=get_run_time(2))
    changes = project.load_results().tracks[0].changes
    assert changes and not changes.edited
    assert (changes.since, changes.effect_changes[0].variable) == (get_run_time(1), "lot")


def test_predictions_match_release_0_1_0(shops_project: Project) -> None:
    project = shops_project
    expected_paths = sorted(project.root.glob("predictions/*.csv"))
    assert len(expected_paths) == 18
    for path in expected_paths:
        model, variant = path.stem.split("-")
        output, data_path = io.StringIO(), project.root / "new_shops.csv"
        predict_from_last_run(
            project.config_path, project.output_root, model, variant, data_path, output
        )
        actual, expected = pd.read_csv(io.StringIO(output.getvalue())), pd.read_csv(path)
        assert actual["prediction"].notna().all()
        if model == "cluster":
            # Release 0.1.0 took the noise's degrees of freedom from the clusters, not the rows,
            # so its prediction intervals were slightly wider.
            actual_width = actual.pop("pi_high") - actual.pop("pi_low")
            expected_width = expected.pop("pi_high") - expected.pop("pi_low")
            assert (actual_width / expected_width).between(0.95, 1).all()
        pd.testing.assert_frame_equal(actual, expected, rtol=1e-9, obj=path.name)


def test_directories_of_release_0_1_0_keep_working(homes_project: Project) -> None:
    project = homes_project
    stored_files = {
        path: path.read_bytes() for path in project.output_directory.glob("history/*/*")
    }
    user_paths = [project.root / parent / "homes/fit.csv" for parent in ("outputs", "share")]
    for path in user_paths:
        path.write_text("user content")
    project.write_data(generate_homes(slope=30))
    outcome = project.run(now=get_run_time(2))
    assert (outcome.status, outcome.delivered) == (ExitStatus.SUCCESS, ["share", "archive"])
    assert outcome.run and "lot size" in outcome.run.due["archive"][0]
    assert project.load_results().tracks[0].last_good == get_run_time(1)
    assert all(path.read_bytes() == content for path, content in stored_files.items())
    for path in user_paths:
        assert path.read_text() == "user content"
        assert (path.parent / "results.json").read_bytes() != stored_files[
            max(stored_files).parent / RESULTS_FILE
        ]
        assert not (path.parent / "summary.md").exists() and not (path.parent / ".backup").exists()
    index_path = update_index(RunOptions(project.output_root, ("json",)), [outcome])
    assert index_path and "3 March 2025" in index_path.read_text()
    assert "Shops" not in index_path.read_text()  # only the archived index lists it
    assert project.run(now=get_run_time(3)).skipped


@pytest.mark.parametrize("name", ["run.json", RESULTS_FILE])
def test_damaged_run_of_release_0_1_0_keeps_its_baseline(homes_project: Project, name: str) -> None:
    project = homes_project
    (project.list_run_paths()[-1] / name).write_text('{"id"')
    project.write_data(generate_homes())
    assert project.run(now=get_run_time(2)).status == ExitStatus.ALERT
    assert project.load_results().tracks[0].last_good == get_run_time(1)
    assert project.list_run_paths()[1].suffix == ".damaged"


def test_pruning_removes_runs_of_release_0_1_0(homes_project: Project) -> None:
    homes_project.create_files(history={"keep": 1}).run()
    assert [path.name[:6] for path in homes_project.list_run_paths()] == ["000003"]


def test_save_into_a_directory_of_release_0_1_0(tmp_path: Path) -> None:
    (tmp_path / RESULTS_FILE).write_bytes(read_stored_results("homes", 1))
    (tmp_path / "summary.md").write_text("# An earlier report")
    plainfit.fit(generate_homes(), "price ~ lot", title="Second").save(tmp_path, "md")
    assert "# Second" in (tmp_path / "summary.md").read_text()
    assert [path.read_text() for path in tmp_path.glob(".backup/*")] == ["# An earlier report"]
