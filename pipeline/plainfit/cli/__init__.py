"""The command-line interface. Commands import lazily, so that `--help` starts quickly."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from plainfit import __version__
from plainfit.analysis.failures import convert_to_problems
from plainfit.cli import terminal
from plainfit.core.problems import PlainfitError
from plainfit.runner import process
from plainfit.runner.formats import DEFAULT_FORMATS, FORMATS, parse_formats
from plainfit.runner.run_result import ExitStatus, RunOptions
from plainfit.runner.scheduling.start_time import DEFAULT_START_TIME
from plainfit.runner.validate import check_config, find_configs

_EXIT_STATUS_HELP = """\b
Exit status:
  0  all done
  1  something that depends on the data or the machine failed
  2  the call or a config is wrong
  3  done, and an alert tripped"""
_QUICK_START_HELP = """\b
To start:
  plainfit init sales.csv --outcome price > sales.yaml
  plainfit run sales.yaml"""
DEFAULT_OUTPUT_DIRECTORY = Path("outputs")
DEFAULT_REASON_COUNT = 3

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
ConfigsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="CONFIG", help="YAML files, or folders of them.", readable=False),
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Holds a folder for each config.")]
FormatsOption = Annotated[
    str,
    typer.Option(metavar="LIST", help=f"Any of {', '.join(FORMATS)}. JSON is always written."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://host:8786."),
]


def _print_version(is_requested: bool) -> None:
    if is_requested:
        terminal.print_line(f"plainfit {__version__}")
        raise typer.Exit


@app.callback(epilog=_QUICK_START_HELP)
def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Regression reports in plain English, from a YAML file."""


@app.command(epilog=_EXIT_STATUS_HELP)
def run(
    configs: ConfigsArgument,
    out: OutOption = DEFAULT_OUTPUT_DIRECTORY,
    formats: FormatsOption = DEFAULT_FORMATS,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Configs at a time. Default: one a core, up to 8."),
    ] = None,
    cluster: ClusterOption = None,
    force: Annotated[bool, typer.Option("--force", help="Run even if nothing changed.")] = False,
) -> None:
    """Fit each config's models, write its report, and deliver it."""
    from plainfit.runner.history.index_page import update_index
    from plainfit.runner.pool import run_configs

    options, run_results = RunOptions(out, parse_formats(formats), force), []
    with terminal.show_progress() as on_progress:
        for run_result in run_configs(find_configs(configs), options, jobs, on_progress, cluster):
            terminal.print_run_result(run_result, out)
            run_results.append(run_result)
    statuses = [run_result.status for run_result in run_results]
    try:
        if (index_path := update_index(options, run_results)) and len(run_results) > 1:
            terminal.print_line(f"All reports: {index_path}")
    except PlainfitError as error:
        statuses.append(_report_error(error))
    raise typer.Exit(ExitStatus.get_most_severe(statuses))


@app.command(epilog=_EXIT_STATUS_HELP)
def check(configs: ConfigsArgument) -> None:
    """Validate each config against its data, and fit nothing."""
    statuses = []
    for config in find_configs(configs):
        try:
            check_config(config)
            terminal.print_line(f"{config}: ok", "green")
        except Exception as error:
            statuses.append(_report_error(error))
    raise typer.Exit(ExitStatus.get_most_severe(statuses))


@app.command()
def init(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table, such as a CSV file.")],
    outcome: Annotated[str, typer.Option(metavar="COLUMN", help="The column to explain.")],
    event: Annotated[
        str | None, typer.Option(metavar="VALUE", help="Which of its two values is the event.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
) -> None:
    """Print a commented config that runs as it is."""
    from plainfit.scaffold import build_starter_config

    sys.stdout.write(build_starter_config(data, outcome, event, sheet))


@app.command()
def predict(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A config that has been run.")],
    data: Annotated[Path, typer.Option(metavar="FILE", help="The rows to predict.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the config has several.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="The version of it. Default: that of page 1.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each row's top reasons, and its residual.")
    ] = False,
    reasons: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"Explain with this many reasons. Default: {DEFAULT_REASON_COUNT}.",
        ),
    ] = None,
    out: OutOption = DEFAULT_OUTPUT_DIRECTORY,
) -> None:
    """Predict new rows from the last run's fit, as CSV on stdout."""
    from plainfit.runner.history.stored_results import predict_from_last_run

    reason_count = reasons or (DEFAULT_REASON_COUNT if explain else 0)
    with process.enable_garbage_collection():
        notes = predict_from_last_run(config, out, model, variant, data, sys.stdout, reason_count)
    terminal.print_errors(notes)


@app.command()
def schedule(
    configs: ConfigsArgument,
    at: Annotated[
        str, typer.Option(metavar="HH:MM", help="Local time, or UTC for github.")
    ] = DEFAULT_START_TIME,
    scheduler: Annotated[
        str,
        typer.Option("--for", metavar="NAME", help="cron, systemd, launchd, windows or github."),
    ] = "cron",
    out: OutOption = DEFAULT_OUTPUT_DIRECTORY,
    formats: FormatsOption = DEFAULT_FORMATS,
    cluster: ClusterOption = None,
) -> None:
    """Print the entry that runs the configs every day."""
    from plainfit.runner.scheduling.entry import render_schedule_entry

    parse_formats(formats)
    terminal.print_line(render_schedule_entry(configs, at, scheduler, out, formats, cluster))


@app.command()
def schema() -> None:
    """Print the JSON Schema of a config, for editors."""
    from plainfit.config.reference import build_json_schema

    terminal.print_line(json.dumps(build_json_schema(), indent=2, ensure_ascii=False))


def _report_error(error: Exception) -> ExitStatus:
    terminal.print_errors(convert_to_problems(error))
    return ExitStatus.from_error(error)


def main() -> None:
    process.configure_process()
    # Configs and CSV are UTF-8 wherever they are redirected to, and a scheduler sets no locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="plainfit")
    except Exception as error:
        sys.exit(_report_error(error))
