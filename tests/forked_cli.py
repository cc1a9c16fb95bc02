"""Runs the CLI in a fork of a server that has imported its libraries, which saves the start-up."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PRELOADED_MODULES = [
    "pytest",  # each fork runs the parent's main module
    "plainfit.cli",
    "plainfit.runner.job",
    "plainfit.runner.build_outputs",
    "plainfit.document.builder",
    "plainfit.renderers.html.renderer",
    "matplotlib.figure",
    "scipy.linalg",
    "scipy.special",
]
STREAM_NAMES = {1: "stdout", 2: "stderr"}


def run_forked_cli(
    arguments: list[str], cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    with TemporaryDirectory() as directory:
        options = (arguments, cwd or Path.cwd(), dict(os.environ), Path(directory))
        process = context.Process(target=_call_main, args=options)
        process.start()
        process.join()
        streams = [Path(directory, name).read_text("utf-8") for name in STREAM_NAMES.values()]
    return subprocess.CompletedProcess(arguments, process.exitcode, *streams)


def _call_main(
    arguments: list[str], cwd: Path, environment: dict[str, str], stream_directory: Path
) -> None:
    from plainfit.cli import main

    for descriptor, name in STREAM_NAMES.items():
        with (stream_directory / name).open("w") as stream:
            os.dup2(stream.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["plainfit", *arguments]
    main()
