"""Shared files and messages get no raw cell or absolute path. stderr and the log get both."""

from collections.abc import Iterator

import pytest

import plainfit
from plainfit.analysis.failures import remove_directories
from plainfit.core.problems import Problem, RunError
from plainfit.data.problem_codes import ReadProblem
from plainfit.runner.build_outputs import RunOutputs
from plainfit.runner.history.index_page import update_index
from plainfit.runner.job import Job
from plainfit.runner.problem_codes import RunnerProblem
from plainfit.runner.run_result import ExitStatus, RunOptions, RunResult
from runner.faults import lock_file
from runner.project import Project, generate_homes
from runner.servers import HOST, Mailbox, serve_smtp

CELL = "Ann Lee 1984-02-03"
FORMATS = ("json", "html", "csv", "md")


@pytest.fixture
def mailbox(project: Project) -> Iterator[Mailbox]:
    with serve_smtp("none") as mailbox:
        smtp = {"host": HOST, "port": mailbox.port, "security": "none", "sender": "a@example.com"}
        deliver = {
            "analyst": {"email": "ann@example.com", "smtp": smtp, "when": "failure"},
            "share": {"folder": "share", "when": "failure"},
        }
        project.write_config(title=None, deliver=deliver)
        yield mailbox


def run_job(project: Project, prior_failure: Problem | None = None) -> RunResult:
    options = RunOptions(project.output_root, FORMATS)
    run_result = Job(project.config_path, options, prior_failure).run()
    update_index(options, [run_result])
    return run_result


def assert_nothing_private(project: Project, mailbox: Mailbox) -> None:
    texts = {
        str(path): path.read_text()
        for path in (*project.output_root.rglob("*"), *project.root.glob("share/*/*"))
        if path.is_file() and path.name not in ("run.log", "inputs.json")
    }
    for mail in mailbox.mails:
        texts[mail["Message-ID"]] = f"{mail['Subject']} {mail.get_body().get_content()}"
    assert str(project.output_root / "index.html") in texts
    assert [name for name, text in texts.items() if CELL in text or str(project.root) in text] == []
    assert not [*project.root.glob("share/*/run.*"), *project.root.glob("share/*/inputs.json")]


@pytest.mark.parametrize(
    "function",
    [
        "plainfit.analysis.datasets.read_model_columns",
        "plainfit.analysis.run.analyze_model",
        "plainfit.analysis.run.run_nested_tests",
        "plainfit.renderers.markdown.render",
        "plainfit.runner.history.publish.build_overview",
    ],
)
@pytest.mark.parametrize("is_internal", [False, True])
def test_detail_reaches_only_stderr_and_the_log(
    project: Project, mailbox: Mailbox, monkeypatch, function: str, is_internal: bool
) -> None:
    detail = f"{CELL} in {project.data_path}"

    def raise_error(*_: object) -> None:
        if is_internal:
            raise ValueError(detail)
        raise RunError(ReadProblem.DAMAGED_PARQUET(error=detail))

    update_index(RunOptions(project.output_root, FORMATS), [project.run()])
    monkeypatch.setattr(function, raise_error)
    run_result = run_job(project)
    assert run_result.status == ExitStatus.FAILED and detail in run_result.errors[0]
    assert detail in (project.output_directory / "run.log").read_text()
    (mail,) = mailbox.mails
    cause = "plainfit itself failed" if is_internal else "the Parquet file is damaged"
    assert cause in mail.get_body().get_content()
    assert cause in (project.output_root / "index.html").read_text()
    assert_nothing_private(project, mailbox)


def test_message_lists_a_model_error_and_a_render_error_once_each(
    project: Project, mailbox: Mailbox, monkeypatch
) -> None:
    render_files = RunOutputs.render_files

    def fail_on_csv(outputs: RunOutputs, format_name: str, *arguments: object) -> object:
        if format_name == "csv":
            raise ZeroDivisionError
        return render_files(outputs, format_name, *arguments)

    monkeypatch.setattr(RunOutputs, "render_files", fail_on_csv)
    project.data_path.unlink()
    run_job(project)
    (mail,) = mailbox.mails
    text = mail.get_body().get_content()
    assert (text.count("ZeroDivisionError"), text.count("there is no file homes.csv")) == (1, 1)


def test_missing_file_and_invalid_config_leak_no_path(project: Project, mailbox: Mailbox) -> None:
    project.data_path.unlink()
    assert str(project.config_path) in run_job(project).errors[0]
    assert "homes.csv" in (project.load_results().models[0].error or "")
    assert_nothing_private(project, mailbox)
    invalid_project = Project(project.root, "wrong")
    invalid_project.config_path.write_text("modles: {}")
    assert run_job(invalid_project).status == ExitStatus.CONFIG_ERROR
    assert_nothing_private(project, mailbox)


def test_notice_of_an_unpublished_run_leaks_no_path(project: Project, mailbox: Mailbox) -> None:
    project.run()
    with lock_file(project.output_directory / "results.json"):
        run_job(project)
    (mail,) = mailbox.mails
    assert f"is in history/{project.list_run_paths()[-1].name}" in mail.get_body().get_content()
    assert_nothing_private(project, mailbox)


def test_report_of_a_killed_worker_is_rendered(project: Project) -> None:
    prior_failure = RunnerProblem.WORKER_DIED(reason="was killed by signal 9")
    run_result = Job(
        project.config_path, RunOptions(project.output_root, ("json", "html", "pdf")), prior_failure
    ).run()
    assert len(run_result.errors) == 1
    assert "killed by signal 9" in (project.output_directory / "report.html").read_text()
    assert (project.output_directory / "report.pdf").read_bytes().startswith(b"%PDF")


def test_python_api_raises_and_logs_the_detail(monkeypatch, caplog) -> None:
    analyze_model = plainfit.analysis.run.analyze_model

    def fail_one_model(model, *arguments):
        if model.name != "good":
            raise ValueError(CELL)
        return analyze_model(model, *arguments)

    monkeypatch.setattr("plainfit.analysis.run.analyze_model", fail_one_model)
    with pytest.raises(RunError, match=CELL):
        plainfit.fit(generate_homes(), "price ~ lot")
    models = {name: {"formula": "price ~ lot"} for name in ("good", "bad")}
    report = plainfit.run({"datasets": {"d": {}}, "models": models}, {"d": generate_homes()})
    assert CELL in caplog.records[-1].getMessage()
    assert "plainfit itself failed" in report.models.error[1] and CELL not in report.models.error[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no file /home/Ann Lee/data/a.csv.", "no file a.csv."),
        ("/srv/data is a directory, as in /srv/data/*.csv", "data is a directory, as in *.csv"),
        (r"cannot open 'C:\\Users\\ann\\a.csv'", "cannot open 'a.csv'"),
        (r"(\\server\share\a.csv) or D:/a.csv", "(a.csv) or a.csv"),
        *((text, text) for text in ["price / area in km/h", "https://a.org/b/c", "data/a.csv:3"]),
    ],
)
def test_remove_directories_strips_only_absolute_paths(text: str, expected: str) -> None:
    assert remove_directories(text) == expected
