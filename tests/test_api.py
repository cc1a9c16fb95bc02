"""The Python API."""

from pathlib import Path

import pytest

import plainfit
from runner.project import Project, generate_homes


def test_fit_returns_report_for_frame_and_formula() -> None:
    labels = {"lot": {"label": '"lot" <size>'}}
    report = plainfit.fit(generate_homes(), "price ~ lot + area", errors="HC3", variables=labels)
    raw = report.coefficients.query("variant == 'raw'").set_index("term")
    assert raw.ci_low["lot"] < 10 < raw.ci_high["lot"]
    assert report.results.models[0].errors.kind == "HC3"
    assert report.importance.variable[0] == "lot"
    assert report.sentences.text.str.contains('"lot" <size>').any()
    assert report.headline in repr(report)
    assert report._repr_html_().count("<") == 2
    assert report.pdf().startswith(b"%PDF")


def test_run_matches_cli_output(tmp_path: Path) -> None:
    project = Project(tmp_path).create_files()
    report = plainfit.run(project.config_path)
    assert not project.output_root.exists()
    project.run("csv")
    assert report.results.models == project.load_results().models
    saved = report.save(tmp_path / "saved", "csv")
    assert {path.name for path in saved} == project.list_published_files()
    assert (tmp_path / "saved/fit.csv").read_bytes() == (
        project.output_directory / "fit.csv"
    ).read_bytes()


def test_save_selects_the_format_by_extension(tmp_path: Path) -> None:
    report = plainfit.fit(generate_homes(), "price ~ lot", variants=["raw"])
    prefixes = {"a.DOCX": b"PK", "a.tex": b"%", "a.json": b"{", "fit.csv": b"\xef\xbb\xbfmodel"}
    (tmp_path / "a.tex").write_text("old")
    for name, prefix in prefixes.items():
        assert report.save(tmp_path / name) == [tmp_path / name]
        assert (tmp_path / name).read_bytes().startswith(prefix)
    with pytest.raises(plainfit.ConfigError, match=r"coefficients\.csv"):
        report.save(tmp_path / "a.csv")
    with pytest.raises(plainfit.ConfigError, match="one file"):
        report.save(tmp_path / "a.md", "pdf")
    with pytest.raises(plainfit.RunError, match="Fix"):
        report.save(tmp_path / "a.tex" / "a.md")
    assert {path.name for path in tmp_path.iterdir()} == set(prefixes)


def test_invalid_input_raises_plainfit_errors() -> None:
    with pytest.raises(plainfit.ConfigError, match="did you mean 'family'"):
        plainfit.fit(generate_homes(), "price ~ lot", famly="linear")
    with pytest.raises(plainfit.RunError, match="Fix: did you mean 'lot'"):
        plainfit.fit(generate_homes(), "price ~ lott")
    with pytest.raises(plainfit.ConfigError, match="DataFrame, not str"):
        plainfit.fit("homes.csv", "price ~ lot")


def test_failed_model_does_not_affect_other_models(caplog: pytest.LogCaptureFixture) -> None:
    models = {"good": {"formula": "price ~ lot"}, "bad": {"formula": "price ~ lott"}}
    report = plainfit.run({"datasets": {"d": {}}, "models": models}, {"d": generate_homes()})
    assert list(report.models.status) == ["ok", "failed"]
    assert "lott" in caplog.text
