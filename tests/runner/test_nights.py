"""Changes between consecutive runs are classified and reported correctly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plainfit.narrative.drift import (
    ChangeTile,
    build_change_section,
    build_change_tile,
    find_last_successful_run,
)
from plainfit.runner.run_result import ExitStatus
from runner.project import VARIABLES, Project, generate_homes, get_run_time


def get_change_tile(project: Project, model_index: int = 0) -> ChangeTile | None:
    results = project.load_results()
    return build_change_tile(results, results.models[model_index])


def run_with_data(project: Project, frame: pd.DataFrame, day_index: int = 1) -> ChangeTile | None:
    project.write_data(frame)
    project.run(now=get_run_time(day_index))
    return get_change_tile(project)


def list_drifted_models(project: Project) -> list[str | None]:
    models = project.load_results().models
    return [m.segment or m.name for m in models if any(f.code == "drift" for f in m.findings)]


def test_thirty_daily_runs_classify_each_change(project: Project) -> None:
    config_keys = {
        "dataset": {"checks": {"min_rows": 500, "max_age": "36h"}},
        "alerts": ["drift"],
        "history": {"keep": 3},
    }
    project.write_config(**config_keys)
    frame, slope, unit_factor, actual = generate_homes(1000), 10, 1.0, {}
    for day_index in range(30):
        if day_index == 5:  # every price is restated
            slope = 20
            frame = frame.assign(price=frame.price + 10 * (frame.lot - 5000))
        if day_index == 10:
            unit_factor = 0.0929
        if day_index == 26:
            project.write_config(model={"formula": "price ~ lot + area"}, **config_keys)
        if day_index not in (22, 23, 26):
            new_rows = generate_homes(
                20, [1, day_index], slope, **({"area": "east"} if day_index == 14 else {})
            )
            frame = pd.concat([frame, new_rows])
            scaled_frame = frame.assign(lot=frame.lot * unit_factor)
            project.write_data(
                scaled_frame[:0] if day_index == 18 else scaled_frame, get_run_time(day_index)
            )
        run_result = project.run(now=get_run_time(day_index))
        tile = None if run_result.skipped else get_change_tile(project)
        answer = "skipped" if run_result.skipped else tile and tile.answer
        actual[day_index] = (run_result.status, answer)
        assert not tile or len(tile.text) <= 135
        if day_index == 5:
            assert tile and "lot size (per 1,000 sq ft)" in tile.text
            assert "on 1 March 2025 it was" in tile.text
        if day_index == 10:
            assert tile and "lot size are about 11 times smaller" in tile.text
        if day_index == 14:
            assert tile and tile.text.startswith("“east” is new")
            assert project.load_results().models[0].get_variable("area").reference == "north"
        if day_index in (18, 23):
            results = project.load_results()
            assert find_last_successful_run(results, results.models[0]) == get_run_time(
                17 if day_index == 18 else 21
            )
        if day_index == 23:
            assert "2 days old" in run_result.errors[0]
        if day_index == 26:
            assert tile and "formula changed" in tile.text

    expected_by_day = {
        0: (ExitStatus.SUCCESS, None),
        5: (ExitStatus.ALERT, "1 finding moved"),
        10: (ExitStatus.ALERT, "Check the units"),
        14: (ExitStatus.SUCCESS, "New group"),
        18: (ExitStatus.FAILED, "Not compared"),
        22: (ExitStatus.SUCCESS, "skipped"),
        23: (ExitStatus.FAILED, "Not compared"),
        26: (ExitStatus.SUCCESS, "Config edited"),
    }
    assert actual == {
        n: expected_by_day.get(n, (ExitStatus.SUCCESS, "Nothing notable")) for n in range(30)
    }
    assert len(project.list_run_paths()) == 3


def test_gradual_drift_accumulates_across_pruned_runs(project: Project) -> None:
    project.write_config(history={"keep": 1})
    first, *tiles = (
        run_with_data(project, generate_homes(2000, slope=10 + 0.5 * n), n) for n in range(6)
    )
    assert first is None and [tile.notable for tile in tiles] == [False, False, False, True, False]
    lot = next(c for c in project.load_results_json()["models"][0]["changes"] if c["term"] == "lot")
    assert lot["current"] - lot["previous"] == pytest.approx(0.5, abs=1e-3)
    assert not lot["notable"]


def test_significant_but_small_shift_is_not_notable(project: Project) -> None:
    frame = generate_homes(20_000).assign(price=lambda f: 10 * f.lot + f.age % 7)
    run_with_data(project, frame, 0)
    assert not run_with_data(
        project, frame.assign(price=1.01 * frame.price, lot=frame.lot + 17)
    ).notable


@pytest.mark.parametrize(("matters", "notable"), [(2000, True), (50_000, False), ("25%", False)])
def test_matters_sets_the_drift_threshold(project: Project, matters: object, notable: bool) -> None:
    project.write_config(model={"matters": matters})
    project.run(now=get_run_time(0))
    assert run_with_data(project, generate_homes(slope=15)).notable == notable


def test_new_rows_in_other_units_raise_drift(project: Project) -> None:
    project.run(now=get_run_time(0))
    new_rows = generate_homes(46, seed=1)
    tile = run_with_data(
        project, pd.concat([generate_homes(), new_rows.assign(lot=new_rows.lot * 0.0929)])
    )
    assert tile.answer == "Check the data"
    assert tile.text.startswith("In lot size, the 46 new homes average 4")
    assert list_drifted_models(project) == ["price"]


def test_resampling_and_one_outlier_are_not_a_unit_change(project: Project) -> None:
    run_with_data(project, generate_homes(), 0)
    answers = {
        run_with_data(project, generate_homes(300 + 7 * n, seed=n), n).answer for n in range(1, 8)
    }
    outlier_frame = generate_homes(349, seed=7)
    outlier_frame.loc[0, "lot"] = 200_000
    answers.add(run_with_data(project, outlier_frame, 8).answer)
    assert not answers & {"Check the units", "Check the data"}


def test_predictor_distribution_shifts_are_reported(project: Project) -> None:
    run_with_data(project, generate_homes(2000), 0)
    shifted_age = generate_homes(2000).age + 10
    assert (
        "On average age is now 39.6 years"
        in run_with_data(project, generate_homes(2000, age=shifted_age)).text
    )
    area = generate_homes(2000).area.where(np.arange(2000) > 800, "west")
    assert (
        "area is “west” are now"
        in run_with_data(project, generate_homes(2000, age=shifted_age, area=area), 2).text
    )


def test_removed_reference_level_changes_no_effect(project: Project) -> None:
    run_with_data(project, generate_homes(2000), 0)
    run_with_data(project, generate_homes(2000).query("area != 'north'"))
    changes = project.load_results().tracks[0].changes
    assert changes and changes.levels[0].removed == ("north",)
    assert changes.rows_fell and not changes.effect_changes


def test_config_edit_is_not_drift_and_label_change_is_not_an_edit(project: Project) -> None:
    project.run(now=get_run_time(0))
    project.write_config({"variables": VARIABLES | {"lot": {"label": "plot"}}})
    assert not run_with_data(project, generate_homes()).notable
    project.write_config({"derive": {"lot": "lot / 100"}})
    assert "any difference comes from the edit" in run_with_data(project, generate_homes(), 2).text
    assert not list_drifted_models(project)
    project.write_config()
    assert "data changed too" in run_with_data(project, generate_homes(301), 3).text


def test_logistic_effect_change_is_reported_in_percentage_points(project: Project) -> None:
    project.write_config(model={"formula": "dear ~ lot + age"})
    for day_index, slope in enumerate([2, 20]):
        frame = generate_homes(1500, slope=slope)
        tile = run_with_data(project, frame.assign(dear=frame.price > 191_000), day_index)
    assert tile.answer == "1 finding moved" and "points" in tile.text
    assert "points; on 1 March" in project.load_results().models[0].findings[-1].message


def test_segments_are_tracked_independently(project: Project) -> None:
    project.write_config(model={"formula": "price ~ lot + age", "by": "area"})
    frame = generate_homes(1500)
    run_with_data(project, frame, 0)
    run_with_data(project, frame[:0], 1)
    results = project.load_results()
    assert find_last_successful_run(results, results.models[0]) == get_run_time(0)
    drifted_price = frame.price + 15 * (frame.lot - 5000) * (frame.area == "south")
    run_with_data(project, frame.assign(price=drifted_price).query("area != 'west'"), 2)
    assert list_drifted_models(project) == ["south"]
    changes = build_change_section(project.load_results())
    assert changes and [block.lead for block in changes.blocks[1:]] == [
        "Nothing notable in one other segment.",
        "This group is no longer in the data.",
    ]


def test_report_shows_changes_and_their_trend_plot(project: Project) -> None:
    project.run(now=get_run_time(0))
    assert build_change_section(project.load_results()) is None
    run_with_data(project, generate_homes(310), 1)
    project.write_data(generate_homes(310, slope=20))
    project.run("html", now=get_run_time(2))
    page = (
        (project.output_directory / "report.html").read_text().partition('<section id="changes"')[2]
    )
    assert "lot size (per 1,000 sq ft)" in page
    assert "<img" in page.partition("</section>")[0]


def test_identical_inputs_and_history_give_identical_results(project: Project) -> None:
    second_project = replace(project, root=project.root / "elsewhere").create_files()
    for day_index in range(2):
        for current_project in (project, second_project):
            current_project.write_data(generate_homes(300 + day_index), get_run_time(day_index))
            current_project.run(now=get_run_time(day_index))
    assert project.load_results_json() == second_project.load_results_json()
    results = project.load_results()
    assert {"plainfit", "python", "numpy"} <= results.versions.keys()
    assert results.config_hash and results.datasets[0].data_hash
