"""plainfit replaces and deletes only the files that it wrote."""

from pathlib import Path

import pytest

import plainfit
from plainfit.runner.history.index_page import update_index
from plainfit.runner.run_result import ExitStatus, RunOptions
from runner.project import Project, generate_homes


def write_user_files(directory: Path, *names: str) -> list[Path]:
    paths = [directory / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    return paths


def test_files_with_the_names_of_other_formats_are_kept(project: Project) -> None:
    paths = write_user_files(project.output_directory, "summary.md", "history/notes.txt")
    paths += write_user_files(project.root / "share/homes", "fit.csv", "run.log", "history/a.txt")
    data_path = project.data_path.rename(project.output_directory / "models.csv")
    project.write_config({"path": str(data_path)}, deliver={"share": {"folder": "share"}})
    assert [project.run(force=force).status for force in (False, False, True)] == [
        ExitStatus.SUCCESS
    ] * 3
    assert {path.read_text() for path in paths} == {"mine"}
    assert project.load_results().models[0].rows_used == 300


@pytest.mark.parametrize("name", ["summary.md", "run.log", ".config", ".scratch/notes.txt"])
def test_collision_in_a_new_directory_writes_nothing(project: Project, name: str) -> None:
    (path,) = write_user_files(project.output_directory, name)
    run_result = project.run("md")
    assert run_result.status == ExitStatus.FAILED
    assert run_result.errors[0].startswith(
        f"{project.output_directory / Path(name).parts[0]}: plainfit did not"
    )
    assert path.read_text() == "mine" and len(list(project.output_directory.iterdir())) == 1


def test_collision_with_a_new_format_stops_before_fitting(project: Project) -> None:
    project.run()
    (path,) = write_user_files(project.output_directory, "summary.md")
    assert str(path) in project.run("md").errors[0]
    assert path.read_text() == "mine" and len(project.list_run_paths()) == 1


def test_collision_at_a_destination_defers_its_delivery(project: Project) -> None:
    (path,) = write_user_files(project.root / "share/homes", "summary.md")
    project.write_config(deliver={"share": {"folder": "share"}, "archive": {"folder": "archive"}})
    run_result = project.run("md")
    assert str(path) in run_result.errors[0] and run_result.delivered == ["archive"]
    assert path.read_text() == "mine"
    path.unlink()
    assert project.run("md").delivered == ["share"]


def test_user_written_index_is_kept(project: Project) -> None:
    (path,) = write_user_files(project.output_root, "index.html")
    run_results = [project.run()]
    assert update_index(RunOptions(project.output_root, ("json",)), run_results) is None
    with pytest.raises(plainfit.RunError, match=r"index\.html: plainfit did not write"):
        update_index(RunOptions(project.output_root, ("html",)), run_results)
    assert path.read_text() == "mine"


def test_edited_files_are_backed_up_or_kept(project: Project, caplog) -> None:
    project.write_config(history={"keep": 1})
    project.run("md,csv")
    write_user_files(project.output_directory, "summary.md", "fit.csv")
    project.run("md", force=True)
    assert project.list_published_files() == {"results.json", "summary.md", "fit.csv"}
    (backup,) = project.output_directory.glob(".backup/*")
    assert backup.read_text() == "mine" and str(backup) in caplog.text
    assert (project.output_directory / "summary.md").read_text().startswith("# Home prices")


def test_pruning_retains_a_run_with_an_edited_file(project: Project) -> None:
    for _ in range(3):
        project.run("md", force=True)
    write_user_files(project.list_run_paths()[0], "summary.md")
    project.write_config(history={"keep": 1})
    project.run()
    assert [path.name[:6] for path in project.list_run_paths()] == ["000001", "000004"]


def test_save_replaces_only_its_own_files(tmp_path: Path) -> None:
    report = plainfit.fit(generate_homes(), "price ~ lot", variants=["raw"])
    (path,) = write_user_files(tmp_path, "models.csv")
    with pytest.raises(plainfit.RunError, match=r"models\.csv: plainfit did not write"):
        report.save(tmp_path, "csv")
    assert list(tmp_path.iterdir()) == [path]
    report.save(tmp_path, "md")
    plainfit.fit(generate_homes(), "price ~ age", title="Second").save(tmp_path, "md")
    assert "# Second" in (tmp_path / "summary.md").read_text()
    assert path.read_text() == "mine" and not (tmp_path / ".backup").exists()
